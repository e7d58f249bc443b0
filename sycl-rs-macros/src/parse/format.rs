//! The arguments of `panic!` and `println!`, with those named inside the string made explicit.

use super::refuse;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, LitStr, Result, Token, parse_quote};

pub struct Message {
    pub text: LitStr,
    pub arguments: Vec<(Option<Ident>, Expr)>,
}

impl Message {
    pub fn between(self, before: &str, after: &str) -> Self {
        Self { text: LitStr::new(&format!("{before}{}{after}", self.text.value()), self.text.span()), ..self }
    }
}

/// The names in `{name}`, `{:width$}` and `{:.precision$}`.
fn names(text: &str) -> Vec<String> {
    let text = text.replace("{{", "");
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut names = Vec::new();
    for rest in text.split('{').skip(1) {
        let Some((placeholder, _)) = rest.split_once('}') else { continue };
        let (argument, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        names.push(argument.trim().to_owned());
        for (end, _) in spec.match_indices('$') {
            let count = spec[..end].rsplit(|letter| !is_word(letter)).next().unwrap_or_default();
            // A leading zero is the flag for padding.
            names.push(count.trim_start_matches('0').to_owned());
        }
    }
    names
}

impl Parse for Message {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.is_empty() {
            return Ok(Self { text: parse_quote!(""), arguments: Vec::new() });
        }
        let Ok(text) = input.parse::<LitStr>() else {
            return refuse(input.span(), "a kernel's message starts with a string literal");
        };
        let mut arguments = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let mut name = None;
            if input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                name = Some(input.parse::<Ident>()?);
                input.parse::<Token![=]>()?;
            }
            arguments.push((name, input.parse()?));
        }
        for name in names(&text.value()) {
            let is_given = arguments.iter().any(|(given, _)| given.as_ref().is_some_and(|given| *given == name));
            if !is_given && let Ok(mut name) = syn::parse_str::<Ident>(&name) {
                name.set_span(text.span());
                arguments.push((Some(name.clone()), parse_quote!(#name)));
            }
        }
        Ok(Self { text, arguments })
    }
}
