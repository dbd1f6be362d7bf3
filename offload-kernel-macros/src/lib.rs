//! The `#[kernel]` attribute. This crate is internal to offload: use `offload-kernel`.
//!
//! ```text
//! #[offload_kernel::kernel]
//! pub fn saxpy(a: f32, #[each] x: &f32, #[each] y: &mut f32) {
//!     *y += a * x;
//! }
//! ```
//!
//! The attribute keeps that function, and adds an entry that runs a block of its iterations.
//!
//! Cargo compiles this crate again for each kind of device in each library, so it has no
//! dependencies. It reads only a function's signature, and passes the types in that on as they are.

mod entry;
mod kernel;
mod syntax;
mod tokens;

use proc_macro::TokenStream;

#[allow(missing_docs, reason = "offload-kernel documents it")]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    // The function stays after an error too, so that its callers add none.
    let (plain, function) = syntax::Function::read(item);
    let added = function
        .and_then(|function| kernel::Kernel::new(function, options))
        .map_or_else(tokens::Error::into_tokens, |it| entry::all(&it));
    TokenStream::from_iter([plain, added])
}
