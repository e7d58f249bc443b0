//! Generates code. `docs/internals/compiler.md` in the repository shows the output for one kernel, and `lang::twin` in the library
//! explains its form.
//!
//! Much of the output is *dead code*: statements after a `break`, which rustc resolves and type-checks but neither
//! borrow-checks nor runs. They tie slots to types, and confirm what the parser read from spelling.

mod body;
mod builtin;
mod call;
mod candidates;
mod coercion;
mod confirm;
mod control;
mod data;
mod derives;
mod device;
mod expression;
mod format;
mod function;
mod indexed;
mod kernel;
mod operator;
mod overload;
mod pattern;
mod place;
mod shadowing;
mod slots;
mod standard;

pub use builtin::{builtin, extension};
pub use candidates::table as earlier_candidates;
pub use data::device_copy;
pub use device::device;
pub use kernel::{function_value, kernel};
pub use shadowing::is_shadowed;

use crate::hygiene::Hygiene;
use crate::parse::spelling;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{ParseStream, Parser};

/// Takes `[answers] { kernel .. }`, or the same with `value` or `function`.
pub fn resume(tokens: TokenStream) -> syn::Result<TokenStream> {
    let resume = |input: ParseStream<'_>| {
        let answers;
        let rest;
        syn::bracketed!(answers in input);
        syn::braced!(rest in input);
        let hygiene = Hygiene::from_answers(answers.parse()?);
        match rest.parse::<Ident>()?.to_string().as_str() {
            "kernel" => kernel::prepare(&rest.parse()?, rest.parse()?, hygiene),
            "value" => kernel::prepare_function(rest.parse()?, hygiene),
            _ => function::resume(&rest, hygiene),
        }
    };
    resume.parse2(tokens)
}

/// The name of a method's twin. rustc may show it in the notes of an error.
fn twin_name(method: &Ident) -> Ident {
    Ident::new(&format!("{}_in_kernels", spelling(method)), method.span())
}

/// A span for our own tokens. Errors point at the user's, while lints see macro output and stay quiet, and no variable of
/// ours can be confused with one of the user's.
fn at(user: Span) -> Span {
    Span::mixed_site().located_at(user)
}

/// A path of ours that errors blame on the user's `span`.
fn blaming(span: Span, path: &TokenStream) -> TokenStream {
    let mut blamed = TokenStream::new();
    for mut token in path.clone() {
        token.set_span(at(span));
        blamed.extend([token]);
    }
    blamed
}

fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|last| spelling(&last.ident)).unwrap_or_default()
}

fn line(span: Span) -> u32 {
    span.unwrap().line() as u32
}

/// An expression worth `value`, whose type is also that of the dead block `dead`.
fn with_dead_code(value: impl ToTokens, dead: impl ToTokens) -> TokenStream {
    quote_spanned!(Span::mixed_site()=> 'dead: { break 'dead #value; #[allow(unreachable_code)] { #dead } })
}

/// One statement that holds dead statements.
fn dead_code(statements: impl ToTokens) -> TokenStream {
    let block = with_dead_code(quote!(), statements);
    quote!(#block;)
}

/// `Some(&tree)` or `None`.
fn child(tree: Option<TokenStream>) -> TokenStream {
    tree.map_or(quote!(None), |tree| quote!(Some(&#tree)))
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

/// The variant of the same name, in an enum of the compiler's tree.
fn variant_name(variant: impl std::fmt::Debug) -> Ident {
    Ident::new(&format!("{variant:?}"), Span::call_site())
}
