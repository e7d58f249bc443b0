//! The macros of sycl-rs. Use them through that crate, which documents them.
//!
//! `parse` turns a body into a tree of its own, with names resolved and sugar gone. `generate` walks that tree once, and
//! gives each node both as native Rust and as the compiler's syntax tree. Whatever `parse` read from spelling, the native
//! code has rustc confirm.

mod environment;
mod fragments;
mod generate;
mod hygiene;
mod parse;
mod source;

use proc_macro::TokenStream;
use syn::parse_macro_input;

fn or_error(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// `docs/kernels.md` in the repository says exactly what a kernel may contain.
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    or_error(generate::kernel(fragments::bracket(input.into())))
}

/// Its body may contain what a kernel may.
#[proc_macro]
pub fn function(input: TokenStream) -> TokenStream {
    or_error(generate::function_value(fragments::bracket(input.into())))
}

/// A marked function is still an ordinary function, and may be in any module or crate.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    or_error(syn::parse2(fragments::bracket(item.into())).map(|item| generate::device(&item)))
}

/// Makes a `#[repr(C)]` struct, whose fields are all `DeviceCopy`, an element of buffers and a value in kernels.
#[proc_macro_derive(DeviceCopy)]
pub fn derive_device_copy(input: TokenStream) -> TokenStream {
    or_error(syn::parse2(fragments::bracket(input.into())).and_then(|input| generate::device_copy(&input)))
}

/// For the other macros' output: goes on with a body, once rustc has said which of its names are the same.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    or_error(generate::resume(input.into()))
}

/// For the output of `#[device]` on a trait's `impl`: whether an unmarked inherent method has the name of one of the trait's.
#[doc(hidden)]
#[proc_macro]
pub fn is_shadowed(input: TokenStream) -> TokenStream {
    or_error(syn::parse::Parser::parse(generate::is_shadowed, input))
}

/// For sycl-rs itself: the table of the types that Rust tries for a method's `self`.
#[doc(hidden)]
#[proc_macro]
pub fn earlier_candidates(_: TokenStream) -> TokenStream {
    generate::earlier_candidates().into()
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
