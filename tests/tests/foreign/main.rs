//! Device code that was built elsewhere, is shared between crates, or is exported.

mod cubins;
mod elsewhere;
mod export;
mod imports;
mod refusals;
mod sharing;
