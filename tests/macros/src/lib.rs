//! Stands for another crate's procedural macro that writes parts of a kernel.

use proc_macro::{Group, Ident, Span, TokenStream, TokenTree};

/// Replaces `CALL_SITE` and `MIXED_SITE` with an `x` of that hygiene.
#[proc_macro]
pub fn with_x(input: TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name.to_string() == "CALL_SITE" => Ident::new("x", Span::call_site()).into(),
        TokenTree::Ident(name) if name.to_string() == "MIXED_SITE" => Ident::new("x", Span::mixed_site()).into(),
        TokenTree::Group(group) => Group::new(group.delimiter(), with_x(group.stream())).into(),
        other => other,
    };
    input.into_iter().map(replace).collect()
}
