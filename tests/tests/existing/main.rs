//! Projects and code that were not written for offload.

mod databases;
mod example;
mod headers;
mod ordinary;
mod unsupported;
