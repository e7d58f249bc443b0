//! Keeps a `macro_rules!` fragment in one piece.
//!
//! rustc hands over `$e` inside invisible brackets, but ignores such brackets in what a macro hands back. With `1 + 1`
//! for `$e`, tokens that are copied to the output would turn `$e * 50` into `1 + 1 * 50`. So a fragment that could fall
//! apart gets real brackets before anything else looks at it.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::{Expr, Pat, UnOp};

pub fn bracket(tokens: TokenStream) -> TokenStream {
    bracketed(&tokens).unwrap_or(tokens)
}

/// `None` if nothing changes, since a group that is made anew loses the spans of its own brackets.
fn bracketed(stream: &TokenStream) -> Option<TokenStream> {
    let mut tokens: Vec<_> = stream.clone().into_iter().collect();
    let mut has_changed = false;
    for at in 0..tokens.len() {
        let TokenTree::Group(group) = &tokens[at] else { continue };
        let previous = tokens[..at].last();
        let falls_apart = group.delimiter() == Delimiter::None && needs_brackets(previous, group, tokens.get(at + 1));
        let inside = bracketed(&group.stream());
        if falls_apart || inside.is_some() {
            let delimiter = if falls_apart { Delimiter::Parenthesis } else { group.delimiter() };
            let mut replacement = Group::new(delimiter, inside.unwrap_or_else(|| group.stream()));
            replacement.set_span(group.span());
            tokens[at] = replacement.into();
            has_changed = true;
        }
    }
    has_changed.then(|| tokens.into_iter().collect())
}

/// Whether a token beside an expression could take a part of it as its operand.
fn binds(neighbour: Option<&TokenTree>) -> bool {
    match neighbour {
        Some(TokenTree::Punct(mark)) => !matches!(mark.as_char(), ',' | ';' | ':'),
        Some(TokenTree::Ident(word)) => word == "as" || word == "mut",
        Some(TokenTree::Group(_)) => true,
        Some(TokenTree::Literal(_)) | None => false,
    }
}

fn needs_brackets(previous: Option<&TokenTree>, fragment: &Group, next: Option<&TokenTree>) -> bool {
    let follows_operator = binds(previous) && !matches!(previous, Some(TokenTree::Group(_)));
    if !follows_operator && !binds(next) {
        return false;
    }
    let Ok(expr) = syn::parse2::<Expr>(fragment.stream()) else {
        return matches!(Pat::parse_multi_with_leading_vert.parse2(fragment.stream()), Ok(Pat::Or(_)));
    };
    let mut expr = &expr;
    while let Expr::Group(inner) = expr {
        expr = &inner.expr;
    }
    match expr {
        // The end of a range pattern and a const argument take a negative number, but no brackets.
        Expr::Unary(unary) if matches!((&unary.op, &*unary.expr), (UnOp::Neg(_), Expr::Lit(_))) => {
            matches!(next, Some(TokenTree::Punct(dot)) if dot.as_char() == '.' && dot.spacing() == Spacing::Alone)
        }
        // A call of a field would become a call of a method.
        Expr::Field(_) => matches!(next, Some(TokenTree::Group(call)) if call.delimiter() == Delimiter::Parenthesis),
        Expr::Range(range) => range.start.is_some() || range.end.is_some(),
        Expr::Assign(_)
        | Expr::Binary(_)
        | Expr::Break(_)
        | Expr::Cast(_)
        | Expr::Closure(_)
        | Expr::Reference(_)
        | Expr::Return(_)
        | Expr::Unary(_) => true,
        _ => false,
    }
}
