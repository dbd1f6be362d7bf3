//! A CUDA driver for tests, whose GPUs are a PTX interpreter. `docs/emulator.md` is its manual.
//!
//! `driver` is the library's face: contexts, streams and modules. It takes the PTX out of a cubin,
//! `ptx` parses that, `decode` turns it into a `program`, and `machine` runs the program's kernels.

mod decode;
mod driver;
mod machine;
mod memory;
mod program;
mod ptx;
mod softfloat;
mod status;
#[cfg(test)]
mod tests;
