//! Asks rustc which identifiers of one spelling are the same name.
//!
//! An `x` from a `macro_rules!` body is not the user's `x`, while one that another macro made with `Span::call_site()`
//! is. A procedural macro cannot compare them, but the variables of `macro_rules!` have the very hygiene of local
//! variables. So a macro first expands to a question, with the hygiene of one `x` on the left and of another on the right:
//!
//! ```text
//! macro_rules! question { ($name0:tt $input:tt) => { resume! { ($name0) $input } } }
//! question! { same { ..the user's tokens.. } }
//! ```
//!
//! `resume!` is given `(same)` if they are one name, and `($name0)` if they are not. An identifier is compared with the
//! first of its spelling; if it differs, it is compared with the first of the others in the next round, and so on. Most
//! bodies need one round.

use crate::environment;
use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use std::collections::HashMap;
use syn::ext::IdentExt;

/// Equal exactly for identifiers that name the same variable or label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name(usize);

/// One identifier of a body. Every round meets a body's identifiers in the same order.
struct Occurrence {
    /// How many of the earlier names of its spelling it is known not to be.
    rank: usize,
    /// The name that it is taken to be, and its own span, unless it is the first of a new name.
    question: Option<(Name, Span)>,
}

/// The names of one body.
#[derive(Default)]
pub struct Hygiene {
    /// What the last round found.
    ranks: Vec<usize>,
    was_refuted: bool,
    occurrences: Vec<Occurrence>,
    by_spelling: HashMap<String, Vec<Name>>,
    /// The span of each name's first occurrence.
    firsts: Vec<Span>,
}

impl Hygiene {
    /// `answers` is what [`Self::ask`] passes on.
    pub fn from_answers(answers: TokenStream) -> Self {
        let mut hygiene = Self::default();
        for answer in answers {
            let TokenTree::Group(answer) = answer else { continue };
            let mut tokens = answer.stream().into_iter();
            let rank = tokens.next().and_then(|rank| rank.to_string().parse().ok()).unwrap_or(0);
            let differs = matches!(tokens.next(), Some(TokenTree::Punct(_)));
            hygiene.was_refuted |= differs;
            hygiene.ranks.push(rank + usize::from(differs));
        }
        hygiene
    }

    pub fn has_seen(&self, ident: &Ident) -> bool {
        self.by_spelling.contains_key(&ident.unraw().to_string())
    }

    /// Whether it is called for an identifier must not depend on what it returned for another.
    pub fn name_of(&mut self, ident: &Ident) -> Name {
        let rank = self.ranks.get(self.occurrences.len()).copied().unwrap_or(0);
        let names = self.by_spelling.entry(ident.unraw().to_string()).or_default();
        if let Some(&name) = names.get(rank) {
            self.occurrences.push(Occurrence { rank, question: Some((name, ident.span())) });
            return name;
        }
        let name = Name(self.firsts.len());
        names.push(name);
        self.firsts.push(ident.span());
        self.occurrences.push(Occurrence { rank, question: None });
        name
    }

    /// Whether rustc has confirmed every name that was given out.
    pub fn is_settled(&self) -> bool {
        let confirmed = if self.was_refuted { 0 } else { self.ranks.len() };
        self.occurrences.iter().skip(confirmed).all(|occurrence| occurrence.question.is_none())
    }

    /// Statements that end in `resume! { [answers] { input } }`, and have its value.
    pub fn ask(&self, input: TokenStream) -> TokenStream {
        let variable = |name: usize, span| format_ident!("name{name}", span = span);
        let binders = self.firsts.iter().enumerate().map(|(name, &span)| variable(name, span));
        let mut questions = TokenStream::new();
        for occurrence in &self.occurrences {
            let rank = Literal::usize_unsuffixed(occurrence.rank);
            let asked = occurrence.question.iter().map(|&(name, span)| variable(name.0, span));
            questions.extend(quote!((#rank #($#asked)*)));
        }
        let support = environment::support();
        let answers = self.firsts.iter().map(|_| quote!(same));
        // As one token tree, the input is passed on as it is.
        let input = Group::new(Delimiter::Brace, input);
        quote! {
            macro_rules! __sycl_rs_names {
                (#($#binders:tt)* $input:tt) => { #support::resume! { [#questions] $input } }
            }
            __sycl_rs_names! { #(#answers)* #input }
        }
    }
}
