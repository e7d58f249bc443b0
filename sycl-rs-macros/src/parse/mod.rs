//! Reads what is particular to kernels, and rewrites sugar as plainer Rust.

pub mod desugar;
pub mod format;
mod kernel;

pub use kernel::Kernel;

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, Ident, LitInt, Meta, Result};

pub fn refuse<T>(span: Span, message: impl std::fmt::Display) -> Result<T> {
    Err(syn::Error::new(span, message))
}

/// An identifier as the user means it, without `r#`.
pub fn spelling(ident: &Ident) -> String {
    ident.unraw().to_string()
}

/// A macro sees no definitions, so it tells constants, types and variants from variables by Rust's naming rules.
pub fn is_capitalised(ident: &Ident) -> bool {
    spelling(ident).trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The expression inside any brackets.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// The identifier that is the whole expression.
pub fn lone_ident(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The first run of tokens, at any depth, that passes the test.
pub fn find_tokens(tokens: TokenStream, test: &impl Fn(&[TokenTree]) -> bool) -> Option<Span> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    (0..tokens.len()).find_map(|at| match &tokens[at] {
        token if test(&tokens[at..]) => Some(token.span()),
        TokenTree::Group(group) => find_tokens(group.stream(), test),
        _ => None,
    })
}

pub fn mentions(tokens: TokenStream, names: &[&str]) -> bool {
    find_tokens(tokens, &|run| matches!(&run[0], TokenTree::Ident(ident) if names.iter().any(|name| ident == name)))
        .is_some()
}

/// `#[cfg]` inside a body would have to remove code from the tree too.
pub fn refuse_cfg(body: TokenStream) -> Result<()> {
    let is_cfg = |run: &[TokenTree]| match run {
        [TokenTree::Punct(hash), TokenTree::Group(group), ..] => {
            hash.as_char() == '#' && group.stream().to_string().starts_with("cfg")
        }
        _ => false,
    };
    find_tokens(body, &is_cfg)
        .map_or(Ok(()), |span| refuse(span, "`#[cfg]` is not available inside a kernel; use `if cfg!(..)`"))
}

pub fn is_lint(attribute: &Attribute) -> bool {
    ["allow", "expect", "warn", "deny", "forbid"].iter().any(|name| attribute.path().is_ident(name))
}

/// The factor of a loop's `#[unroll]`, with 0 for all of it.
pub fn unroll(attributes: &[Attribute]) -> Result<Option<u32>> {
    let factor = |attribute: &Attribute| match attribute.meta {
        Meta::Path(_) => Ok(0),
        _ => {
            let factor: LitInt = attribute.parse_args()?;
            match factor.base10_parse() {
                Ok(factor @ 1..=1024) => Ok(factor),
                _ => refuse(factor.span(), "unroll by 1 to 1024"),
            }
        }
    };
    attributes.iter().find(|attribute| attribute.path().is_ident("unroll")).map(factor).transpose()
}
