//! A dependency that also exports a function, with a type that both headers have.
#![no_std]

pub const SEED: u32 = 1000;

#[repr(C)]
pub struct Pair<T>(pub T, pub T);

#[unsafe(no_mangle)]
pub extern "C" fn swap(pair: &mut Pair<f32>) {
    *pair = Pair(pair.1, pair.0);
}
