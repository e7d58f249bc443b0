//! Reads the user's source file, for what rustc does not show to a macro.
//!
//! What it says of names are hints: after a wrong one, a kernel does not compile.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};

/// Stands for the token that is asked about.
const MARKER: &str = "__sycl_rs_marker";

/// The text of the token's file before it, and the rest.
pub fn split_at(token: Span) -> Option<(String, String)> {
    let token = token.unwrap();
    let source = std::fs::read_to_string(token.local_file()?).ok()?;
    let source = source.trim_start_matches('\u{feff}');
    let line_start: usize = source.split_inclusive('\n').take(token.line().checked_sub(1)?).map(str::len).sum();
    let (in_line, _) = source[line_start..].char_indices().nth(token.column().checked_sub(1)?)?;
    let (before, rest) = source.split_at(line_start + in_line);
    Some((before.into(), rest.into()))
}

/// The file of a body, in two parts that meet where the body starts.
pub struct Surroundings {
    before: String,
    rest: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Variable,
    /// It is named where a pattern could be.
    Unsure,
    Item,
    /// The scopes so far say nothing.
    Open,
}

impl Surroundings {
    pub fn of(start: Span) -> Option<Self> {
        split_at(start).map(|(before, rest)| Self { before, rest })
    }

    /// Whether a `let` or a parameter around the body binds the name.
    pub fn has_variable(&self, name: &str) -> bool {
        // Most names are not worth lexing the file for.
        let function = self.before.rsplit("fn ").next().unwrap_or_default();
        let bindings = [format!("let {name}"), format!("mut {name}"), format!("{name}: ")];
        bindings.iter().any(|binding| function.contains(binding)) && self.meaning(name) == Meaning::Variable
    }

    /// Whether nothing around the body could bind the name.
    pub fn lacks_variable(&self, name: &str) -> bool {
        matches!(self.meaning(name), Meaning::Item | Meaning::Open)
    }

    /// Whether the text is in the file, and is not the end of a longer name.
    pub fn has(&self, text: &str) -> bool {
        let starts_word =
            |part: &str, at: usize| !part[..at].ends_with(|last: char| last.is_alphanumeric() || last == '_');
        [&self.before, &self.rest].iter().any(|part| part.match_indices(text).any(|(at, _)| starts_word(part, at)))
    }

    /// The number of parameters of the first function of that name.
    pub fn parameters_of(&self, name: &str) -> Option<usize> {
        let is_declared = self.has(&format!("fn {name}(")) || self.has(&format!("fn {name}<"));
        count_parameters(is_declared.then(|| self.tokens())?, name)
    }

    fn tokens(&self) -> TokenStream {
        format!("{} {MARKER} {}", self.before, self.rest).parse().unwrap_or_default()
    }

    fn meaning(&self, name: &str) -> Meaning {
        search(self.tokens(), name).unwrap_or(Meaning::Unsure)
    }
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn names(tokens: &[TokenTree], name: &str) -> bool {
    crate::parse::mentions(tokens.iter().cloned().collect(), &[name])
}

fn count_parameters(tokens: TokenStream, name: &str) -> Option<usize> {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().find_map(|(position, token)| match token {
        TokenTree::Group(group) => count_parameters(group.stream(), name),
        _ if is_word(token, "fn") && is_word(tokens.get(position + 1)?, name) => {
            let header = tokens[position..].split(|token| is_mark(token, ';') || is_block(token)).next()?;
            Some(syn::parse2::<syn::Signature>(header.iter().cloned().collect()).ok()?.inputs.len())
        }
        _ => None,
    })
}

/// `None` if the marker is not among the tokens.
fn search(tokens: TokenStream, name: &str) -> Option<Meaning> {
    let tokens = Vec::from_iter(tokens);
    let (position, inner) = tokens.iter().enumerate().find_map(|(position, token)| match token {
        TokenTree::Group(group) => Some((position, search(group.stream(), name)?)),
        _ => is_word(token, MARKER).then_some((position, Meaning::Open)),
    })?;
    // A macro's arguments may be the variables of any caller.
    if position >= 3 && is_word(&tokens[position - 3], "macro_rules") {
        return Some(Meaning::Unsure);
    }
    if inner != Meaning::Open {
        return Some(inner);
    }
    let mut statements = Vec::from_iter(tokens[..position].split(|token| is_mark(token, ';')));
    let unfinished = statements.pop().unwrap_or_default();
    let header = unfinished.rsplit(is_block).next().unwrap_or_default();
    if let Some(keyword) = header.iter().position(|token| is_word(token, "fn")) {
        return Some(in_signature(&header[keyword..], name));
    }
    if names(unfinished, name) {
        return Some(Meaning::Unsure);
    }
    for statement in statements.iter().rev() {
        let Some(keyword) = statement.iter().rposition(|token| is_word(token, "let")) else {
            if statement.iter().any(|token| is_mark(token, '!')) && names(statement, name) {
                return Some(Meaning::Unsure);
            }
            continue;
        };
        let pattern = statement[keyword + 1..].split(|token| is_mark(token, '=') || is_mark(token, ':')).next()?;
        let is_conditional = keyword > 0 && !is_block(&statement[keyword - 1]);
        if pattern.last().is_some_and(|last| is_word(last, name)) && !is_conditional {
            return Some(Meaning::Variable);
        }
        if names(statement[keyword..].split(|token| is_mark(token, '=')).next()?, name) {
            return Some(Meaning::Unsure);
        }
    }
    // An item hides the variables of outer blocks.
    let is_declared = tokens.windows(2).any(|run| is_word(&run[0], "fn") && is_word(&run[1], name));
    let imports = |statement: &[TokenTree]| statement.first().is_some_and(|first| is_word(first, "use"));
    let is_imported = statements.iter().any(|statement| imports(statement) && names(statement, name));
    Some(if is_declared || is_imported { Meaning::Item } else { Meaning::Open })
}

fn in_signature(header: &[TokenTree], name: &str) -> Meaning {
    let Ok(signature) = syn::parse2::<syn::Signature>(header.iter().cloned().collect()) else { return Meaning::Unsure };
    let is_it = |input: &syn::FnArg| matches!(input, syn::FnArg::Typed(typed) if matches!(&*typed.pat, syn::Pat::Ident(own) if own.ident == name));
    match signature.inputs.iter().any(is_it) {
        true => Meaning::Variable,
        false if names(&header[2..], name) => Meaning::Unsure,
        false => Meaning::Item,
    }
}
