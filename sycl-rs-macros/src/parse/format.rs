//! The arguments of `panic!` and `println!`, with those named inside the string made explicit.

use super::refuse;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, LitStr, Result, Token, parse_quote};

pub struct Format {
    pub text: LitStr,
    pub arguments: Vec<(Option<Ident>, Expr)>,
}

/// The names in `{name}`, `{:width$}` and `{:.precision$}`.
fn names(text: &str) -> Vec<String> {
    let text = text.replace("{{", "");
    let placeholders = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut names = Vec::new();
    for placeholder in placeholders {
        let (argument, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let counts =
            spec.match_indices('$').filter_map(|(end, _)| spec[..end].rsplit(|letter| !is_word(letter)).next());
        // A leading zero is the flag for padding.
        names.extend(
            [argument.trim()].into_iter().chain(counts.map(|count| count.trim_start_matches('0'))).map(String::from),
        );
    }
    names
}

impl Parse for Format {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.is_empty() {
            return Ok(Self { text: parse_quote!(""), arguments: Vec::new() });
        }
        let Ok(text) = input.parse::<LitStr>() else {
            return refuse(input.span(), "a kernel's message starts with a string literal");
        };
        let mut arguments = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let is_named = input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]);
            let name = is_named.then(|| input.parse::<Ident>()).transpose()?;
            is_named.then(|| input.parse::<Token![=]>()).transpose()?;
            arguments.push((name, input.parse()?));
        }
        for name in names(&text.value()) {
            let is_given = arguments.iter().any(|(given, _)| given.as_ref().is_some_and(|given| *given == name));
            if let Some(mut name) = syn::parse_str::<Ident>(&name).ok().filter(|_| !is_given) {
                name.set_span(text.span());
                arguments.push((Some(name.clone()), parse_quote!(#name)));
            }
        }
        Ok(Self { text, arguments })
    }
}
