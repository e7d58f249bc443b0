//! Sugar, rewritten as the Rust that it stands for.

use super::format::Format;
use super::{bare, refuse};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Macro, Result, Token, parse_quote, parse_quote_spanned};

/// A macro call that stays one, or the expression that replaces it.
pub enum Expansion {
    Panic(Format),
    Print { format: Format, is_error: bool },
    Constant,
    Plain(Expr),
}

fn temporary(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

fn with_text(mut format: Format, before: &str, after: &str) -> Format {
    format.text = LitStr::new(&format!("{before}{}{after}", format.text.value()), format.text.span());
    format
}

/// Leading expressions, and the message that may follow them.
fn operands<const N: usize>(call: &Macro) -> Result<(Vec<Expr>, Format)> {
    call.parse_body_with(|input: ParseStream<'_>| {
        let mut operands = Vec::new();
        for _ in 0..N {
            operands.push(input.parse()?);
            input.parse::<Option<Token![,]>>()?;
        }
        Ok((operands, input.parse()?))
    })
}

fn panic_call(span: Span, format: &Format) -> TokenStream {
    let text = &format.text;
    let arguments = format
        .arguments
        .iter()
        .map(|(name, value)| name.as_ref().map_or(quote!(#value), |name| quote!(#name = #value)));
    quote_spanned!(span=> panic!(#text #(, #arguments)*))
}

fn escaped(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

pub fn expand(call: &Macro) -> Result<Expansion> {
    let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    let span = call.path.span();
    let prefixed = |prefix: &str| {
        let separator = if call.tokens.is_empty() { "" } else { ": " };
        Ok(Expansion::Panic(with_text(call.parse_body()?, &format!("{prefix}{separator}"), "")))
    };
    Ok(Expansion::Plain(match name.as_str() {
        "panic" if call.tokens.is_empty() => return prefixed("explicit panic"),
        "panic" => return call.parse_body().map(Expansion::Panic),
        "unreachable" => return prefixed("internal error: entered unreachable code"),
        "todo" => return prefixed("not yet implemented"),
        "unimplemented" => return prefixed("not implemented"),
        "print" | "println" | "eprint" | "eprintln" => {
            let format = with_text(call.parse_body()?, "", if name.ends_with("ln") { "\n" } else { "" });
            return Ok(Expansion::Print { format, is_error: name.starts_with('e') });
        }
        "cfg" | "line" => return Ok(Expansion::Constant),
        "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
            let (plain, tokens) = (Ident::new(&name["debug_".len()..], span), &call.tokens);
            parse_quote_spanned!(span=> if cfg!(debug_assertions) { #plain!(#tokens) })
        }
        "assert" => {
            let (operands, mut message) = operands::<1>(call)?;
            let condition = &operands[0];
            if message.text.value().is_empty() {
                let source = call.tokens.to_string();
                message = with_text(message, "assertion failed: ", &escaped(source.trim_end_matches(',')));
            }
            let panic = panic_call(span, &message);
            parse_quote_spanned!(span=> if (#condition) {} else { #panic })
        }
        "assert_eq" | "assert_ne" => {
            let (operands, message) = operands::<2>(call)?;
            let (left, right) = (temporary("__left"), temporary("__right"));
            let operator = if name == "assert_eq" { quote_spanned!(span=> ==) } else { quote_spanned!(span=> !=) };
            let heading = format!(
                "assertion `left {operator} right` failed{}",
                if message.text.value().is_empty() { "" } else { ": " }
            );
            let mut message = with_text(message, &heading, "\n  left: {__left:?}\n right: {__right:?}");
            message.arguments.extend([&left, &right].map(|side| (Some(side.clone()), parse_quote!(#side))));
            let panic = panic_call(span, &message);
            parse_quote_spanned!(span=> match (#(#operands),*) { (#left, #right) => if #left #operator #right {} else { #panic } })
        }
        "matches" => call.parse_body_with(|input: ParseStream<'_>| {
            let (scrutinee, _, pattern) =
                (input.parse::<Expr>()?, input.parse::<Token![,]>()?, input.parse::<TokenStream>()?);
            let mut pattern: Vec<_> = pattern.into_iter().collect();
            pattern.pop_if(|last| last.to_string() == ",");
            syn::parse2(quote_spanned!(span=> match (#scrutinee) { #(#pattern)* => true, _ => false }))
        })?,
        "vec" | "format" => {
            return refuse(span, format!("`{name}!` allocates, which a device cannot; use an array or a buffer"));
        }
        _ => {
            return refuse(
                span,
                format!(
                    "`{name}!` is not available in a kernel, which has std's macros that assert, panic and print, and `matches!`; use a `#[device]` function"
                ),
            );
        }
    }))
}

/// `option.expect("why")`.
pub fn expect(option: &Expr, message: &LitStr, span: Span) -> Expr {
    let value = temporary("__value");
    parse_quote_spanned!(span=> match (#option) { Some(#value) => #value, None => panic!("{}", #message) })
}

/// A function's path as a closure of `count` arguments.
pub fn closure_of(function: &Expr, count: usize) -> Expr {
    let parameters: Vec<_> = (0..count).map(|at| format_ident!("__argument{at}", span = Span::mixed_site())).collect();
    parse_quote_spanned!(function.span()=> |#(#parameters),*| #function(#(#parameters),*))
}

/// `(a, b) = value`, or `None` for a plain assignment.
pub fn destructure(left: &Expr, value: &Expr) -> Option<Expr> {
    fn pattern(target: &Expr, assignments: &mut Vec<TokenStream>) -> TokenStream {
        let mut all = |parts: Vec<&Expr>| parts.into_iter().map(|part| pattern(part, assignments)).collect::<Vec<_>>();
        match bare(target) {
            Expr::Infer(_) | Expr::Range(_) => target.to_token_stream(),
            Expr::Tuple(tuple) => {
                let parts = all(tuple.elems.iter().collect());
                quote!((#(#parts,)*))
            }
            Expr::Array(array) => {
                let parts = all(array.elems.iter().collect());
                quote!([#(#parts),*])
            }
            Expr::Call(call) => {
                let (path, parts) = (&call.func, all(call.args.iter().collect()));
                quote!(#path(#(#parts),*))
            }
            Expr::Struct(literal) => {
                let (path, rest, members) =
                    (&literal.path, literal.dot2_token, literal.fields.iter().map(|field| &field.member));
                let parts = all(literal.fields.iter().map(|field| &field.expr).collect());
                quote!(#path { #(#members: #parts,)* #rest })
            }
            place => {
                let part = format_ident!("__new{}", assignments.len(), span = Span::mixed_site());
                assignments.push(quote_spanned!(place.span()=> #place = #part;));
                part.into_token_stream()
            }
        }
    }
    matches!(bare(left), Expr::Infer(_) | Expr::Tuple(_) | Expr::Array(_) | Expr::Call(_) | Expr::Struct(_)).then(
        || {
            let mut assignments = Vec::new();
            let pattern = pattern(left, &mut assignments);
            parse_quote_spanned!(left.span()=> { let #pattern = (#value); #(#assignments)* })
        },
    )
}
