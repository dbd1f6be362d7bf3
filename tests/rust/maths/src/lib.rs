//! Functions with each kind of parameter that C can pass.
#![cfg_attr(not(feature = "std"), no_std)]

pub use bits::{Pair, swap};
use core::ffi::c_void;
use core::ptr::NonNull;

const FACTOR: u32 = if cfg!(feature = "triple") { 3 } else { 1 };

#[repr(i8)]
pub enum Direction {
    Back = -1,
    Forward = 1,
}

#[repr(C)]
pub struct Particle {
    pub steps: u8,
    pub place: Pair<f32>,
    pub history: [[f64; 2]; 2],
}

#[unsafe(no_mangle)]
pub extern "C" fn mix(value: u32) -> u32 {
    value.wrapping_mul(FACTOR).wrapping_add(bits::SEED)
}

#[unsafe(no_mangle)]
pub extern "C" fn advance(particle: &mut Particle, direction: Direction, speed: &f32) -> u32 {
    particle.steps = particle.steps.wrapping_add(1);
    particle.place.0 += f32::from(direction as i8) * speed * 0.1;
    particle.history[1][0] = f64::from(particle.place.0) / 3.0 + particle.history[0][1];
    bytemuck::cast(particle.history[1][0] as f32)
}

macro_rules! export {
    ($name:ident) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(small: i8, default: bool, offset: Option<&i16>) -> i16 {
            (if default { -7 } else { i16::from(small) }).wrapping_add(*offset.unwrap_or(&0))
        }
    };
}
export!(widen);

/// Needs `memcmp` and 128-bit division, which a GPU has no library for.
#[unsafe(no_mangle)]
pub extern "C" fn library_calls(bytes: &[u8; 8], count: usize) -> u32 {
    let is_same = bytes[..count % 5] == bytes[4..][..count % 5];
    ((u128::MAX / (count as u128 + 3)) as u32) ^ u32::from(is_same)
}

#[unsafe(no_mangle)]
pub extern "C" fn checked(value: u32) -> u32 {
    assert!(value != 13, "13 is unlucky");
    value
}

#[repr(C, align(32))]
pub struct Tree {
    pub children: *const [Tree; 2],
    pub forest: Option<NonNull<Forest>>,
    pub value: Value,
}

#[repr(C)]
pub union Value {
    pub whole: u64,
    pub parts: [u8; 3],
}

/// C can only point to this, and to the next.
#[repr(C)]
pub struct Forest {
    pub first: Tree,
    pub visit: extern "C" fn(),
}

#[repr(C, packed)]
pub struct Packed(pub u8, pub u32);

/// It is here for its declaration.
#[unsafe(export_name = "renamed")]
pub extern "C" fn declared(
    tree: &Tree,
    _: *mut Packed,
    _: *mut *const c_void,
    _: &[[u8; 3]; 2],
) -> *const Tree {
    tree
}
