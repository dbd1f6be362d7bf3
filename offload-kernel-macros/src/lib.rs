//! The `#[kernel]` attribute. This crate is internal to offload: use `offload-kernel`.
//!
//! Cargo compiles it again for each kind of device in each library, so it has no dependencies. It
//! reads only a function's signature, and passes the types in that on as they are.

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
