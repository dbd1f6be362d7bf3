//! Makes the library pass for NVIDIA's.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libcuda.so.1");
    // Another library in the process may define the same names, and must not get our own calls.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
}
