//! Kernels for NVIDIA GPUs, AMD GPUs and the CPU, in safe, stable Rust.
//!
//! A [`kernel`](macro@kernel) is one iteration of a parallel loop. Name its file in the build
//! script, with `offload_build::Build::file`, and `offload_runtime::include_kernels!` gives a
//! function that runs all the iterations on a device.
//!
//! ```
//! use offload_kernel::kernel;
//!
//! #[kernel]
//! pub fn saxpy(a: f32, #[each] x: &f32, #[each] y: &mut f32) {
//!     *y += a * x;
//! }
//!
//! // On a device, this is `kernels::saxpy(&device, 2.0, &xs, &mut ys)?`. It also stays a plain function.
//! let mut y = 1.0;
//! saxpy(2.0, &3.0, &mut y);
//! assert_eq!(y, 7.0);
//! ```
//!
//! To build for a GPU, run `cargo offload setup --rust`, from `offload-cli`, with `--cuda` or
//! `--amd`. NVIDIA code has run only on an emulator, and AMD code not at all.

#![no_std]

mod float;

pub use float::Float;

/// Makes a function one iteration of a loop that runs on a device.
///
/// | Parameter | An iteration gets | The wrapper takes |
/// | --- | --- | --- |
/// | `#[each] x: &T`, `&mut T` or `T` | Its own element | A slice or device memory |
/// | `#[each(n)] x: &[T]` or `&mut [T]` | Its own row of `n` elements | The same |
/// | `#[index] i: usize` | Its number | Nothing |
/// | `#[index(n)] i: usize` | Its number, of `n` | Nothing |
/// | `#[index(rows, columns)] at: (usize, usize)` | Its row and column | Nothing |
/// | `x: &[T]` | All of the slice | A slice or device memory |
/// | `x: &[AtomicU32]` | All of the slice | Mutable `u32`s |
/// | `x: T` or `&T` | The value | The same |
///
/// `T` is a number, an array, or a struct that is `bytemuck::Pod`. A size such as `n` is a literal,
/// or another parameter of the type `usize`.
///
/// | Option | Meaning |
/// | --- | --- |
/// | `reduce = sum`, `min` or `max` | The wrapper returns that of the iterations' results. |
/// | `for(f32, f64)` | A function with one type parameter is compiled for these types. |
///
/// ```
/// use offload_kernel::{Float, kernel};
///
/// /// The length of the longest row.
/// #[kernel(reduce = max, for(f32, f64))]
/// pub fn longest<T: Float>(#[each(columns)] row: &[T], columns: usize) -> T {
///     row.iter().map(|&x| x * x).sum::<T>().sqrt()
/// }
///
/// assert_eq!(longest(&[3.0, 4.0], 2), 5.0);
/// ```
///
/// To import it is also to import the methods of [`Float`].
pub use offload_kernel_macros::kernel;

// On the host, `std` has the same methods, so an import of the trait alone would be called unused.
#[doc(hidden)]
pub use Float as kernel;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
