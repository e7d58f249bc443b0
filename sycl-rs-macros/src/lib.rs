//! The macros of sycl-rs. Use them through that crate, which documents them.
//!
//! `parse` reads what is particular to kernels, and removes sugar. `generate` walks a body once, and gives each node
//! both as native Rust and as a syntax tree, so that the two cannot drift apart.

mod environment;
mod generate;
mod parse;

use proc_macro::TokenStream;
use syn::parse_macro_input;

fn or_error(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// `docs/kernels.md` in the repository says exactly what a kernel may contain.
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    or_error(generate::kernel(parse_macro_input!(input)))
}

/// A marked function is still an ordinary function, and may be in any module or crate.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    or_error(generate::device(parse_macro_input!(item)))
}

/// Makes a `#[repr(C)]` struct, whose fields are all `DeviceCopy`, an element of buffers and a value in kernels.
#[proc_macro_derive(DeviceCopy)]
pub fn derive_device_copy(input: TokenStream) -> TokenStream {
    or_error(generate::device_copy(&parse_macro_input!(input)))
}

/// For sycl-rs itself: adds the twin of each function in an `impl` or a trait, or of one free function.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn builtin(_: TokenStream, item: TokenStream) -> TokenStream {
    or_error(generate::builtin(parse_macro_input!(item)))
}

/// For sycl-rs itself: turns an `impl` of a foreign type into a trait of twins with the given name.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn extension(name: TokenStream, item: TokenStream) -> TokenStream {
    or_error(generate::extension(&parse_macro_input!(name), parse_macro_input!(item)))
}
