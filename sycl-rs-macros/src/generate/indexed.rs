//! The native code for a place that has an index in it.
//!
//! In `a[i].f[k]`, only the first index can be an accessor's, so that one becomes a method of `lang::index`, and the
//! rest of the place goes with it; a write never lands in a temporary copy.
//!
//! Rust checks each index before it evaluates the next, and reads the place after the last. The plain forms here differ
//! from that in ways that only a later index with an effect could show, and such an index gets a longer form.

use super::{at, hidden};
use crate::parse::{bare, find_tokens};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Member};

/// What evaluating an index may do, as far as syntax tells. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Compute a number, or fault.
    Computes,
    Writes,
    /// Leave, as by `return`.
    Jumps,
}

impl Effect {
    pub fn of(index: &Expr) -> Self {
        match bare(index) {
            Expr::Lit(_) | Expr::Path(_) => Self::Computes,
            Expr::Field(field) => Self::of(&field.base),
            Expr::Cast(cast) => Self::of(&cast.expr),
            Expr::Unary(unary) => Self::of(&unary.expr),
            Expr::Binary(binary) => Self::of(&binary.left).max(Self::of(&binary.right)),
            Expr::Index(indexing) => Self::of(&indexing.expr).max(Self::of(&indexing.index)),
            other => {
                let jumps = |run: &[TokenTree]| match &run[0] {
                    TokenTree::Ident(word) => word == "return" || word == "break" || word == "continue",
                    TokenTree::Punct(mark) => mark.as_char() == '?',
                    _ => false,
                };
                if find_tokens(other.to_token_stream(), &jumps).is_some() { Self::Jumps } else { Self::Writes }
            }
        }
    }
}

pub enum Step {
    Field(Member),
    Index { index: TokenStream, site: TokenStream, span: Span, effect: Effect },
}

impl Step {
    /// The step as a suffix of a place. `key` gives the text that stands for its index.
    fn suffix(&self, support: &TokenStream, key: impl FnOnce(&TokenStream) -> TokenStream) -> TokenStream {
        match self {
            Self::Field(member) => quote!(.#member),
            Self::Index { index, site, span, .. } => {
                let index = key(index);
                quote_spanned!(at(*span)=> [#support::Checked(#index, #site)])
            }
        }
    }
}

pub struct Indexed {
    pub base: TokenStream,
    /// Whether evaluating `base` does nothing.
    pub is_plain: bool,
    pub index: TokenStream,
    pub site: TokenStream,
    pub span: Span,
    pub rest: Vec<Step>,
}

fn key_name(position: usize) -> TokenStream {
    hidden(&format!("__key{position}")).into_token_stream()
}

impl Indexed {
    /// The most that an index after the first may do.
    fn effect(&self) -> Effect {
        let effects = self.rest.iter().map(|step| match step {
            Step::Index { effect, .. } => *effect,
            Step::Field(_) => Effect::Computes,
        });
        effects.max().unwrap_or(Effect::Computes)
    }

    /// The place in an array that can change, which Rust indexes itself.
    pub fn direct(&self, support: &TokenStream) -> TokenStream {
        let Self { base, index, site, span, .. } = self;
        let rest = self.rest.iter().map(|step| step.suffix(support, Clone::clone));
        quote_spanned!(at(*span)=> #base[#support::Checked(#index, #site)] #(#rest)*)
    }

    /// The place itself, through a method that returns a reference or a loan.
    pub fn through(&self, method: &str, support: &TokenStream) -> TokenStream {
        let Self { base, index, site, span, .. } = self;
        let (narrow, borrow) =
            if method == "index_receiver" { ("index_part", quote!(&)) } else { ("index_part_mut", quote!(&mut)) };
        let [method, narrow] = [method, narrow].map(|name| Ident::new(name, at(*span)));
        let (mut held, mut rest) = (quote_spanned!(at(*span)=> #base.#method(#index, #site)), TokenStream::new());
        for step in &self.rest {
            match step {
                // A loan is a copy, so it is made again once the index has had its chance to write the element.
                Step::Index { index, .. } if self.effect() >= Effect::Writes => {
                    let (key, last) = (key_name(0), step.suffix(support, |_| key_name(0)));
                    let project = quote_spanned!(at(*span)=> |__element, #key| #borrow (*__element) #rest #last);
                    (held, rest) = (quote_spanned!(at(*span)=> #held.#narrow(#index, #project)), TokenStream::new());
                }
                _ => rest.extend(step.suffix(support, Clone::clone)),
            }
        }
        quote_spanned!(at(*span)=> (*#held) #rest)
    }

    /// The later indices as a tuple, and the closure that applies them. If one may jump, those before it are checked
    /// first, for which `base` and `first` are evaluated again.
    fn keys_and_projector(&self, support: &TokenStream, [base, first, borrow]: [&TokenStream; 3]) -> TokenStream {
        let (site, span) = (&self.site, at(self.span));
        let (mut keys, mut names, mut rest, mut in_order) =
            (Vec::new(), Vec::new(), TokenStream::new(), TokenStream::new());
        for step in &self.rest {
            let suffix = step.suffix(support, |index| {
                let name = key_name(names.len());
                in_order.extend(quote_spanned!(span=>
                    let _ = &(*#base.index_receiver(#first, #site)) #rest;
                    let #name = #index;
                ));
                keys.push(index.clone());
                names.push(name.clone());
                name
            });
            rest.extend(suffix);
        }
        let keys =
            if self.effect() == Effect::Jumps { quote!({ #in_order (#(#names,)*) }) } else { quote!((#(#keys,)*)) };
        quote_spanned!(span=> #keys, |__element, (#(#names,)*)| #borrow (*__element) #rest,)
    }

    /// Calls a method that is given the first index, then the rest of the place if `borrow` says how that is reached,
    /// and then `last`.
    fn call(&self, method: &str, support: &TokenStream, borrow: Option<TokenStream>, last: TokenStream) -> TokenStream {
        let Self { base, index, site, span, .. } = self;
        let (method, writes) = (Ident::new(method, at(*span)), !last.is_empty());
        let call = |base: &TokenStream, first: &TokenStream| {
            let part = borrow.as_ref().map(|borrow| self.keys_and_projector(support, [base, first, borrow]));
            quote_spanned!(at(*span)=> #base.#method(#first, #site, #part #last))
        };
        let first = Ident::new("__index", at(index.span())).into_token_stream();
        if writes && self.is_plain {
            // The first index may change the array that the method borrows.
            let call = call(base, &first);
            quote_spanned!(at(*span)=> match (#index,) { (#first,) => #call })
        } else if self.effect() == Effect::Jumps {
            let whole = hidden("__base").into_token_stream();
            let call = call(&whole, &first);
            quote_spanned!(at(*span)=> match (#borrow #base, #index) { (#whole, #first) => #call })
        } else {
            call(base, index)
        }
    }

    pub fn read(&self, support: &TokenStream) -> TokenStream {
        match self.rest.is_empty() {
            true => self.call("index_get", support, None, TokenStream::new()),
            false => self.call("index_get_part", support, Some(quote!(&)), TokenStream::new()),
        }
    }

    pub fn assign(&self, support: &TokenStream, value: TokenStream) -> TokenStream {
        match self.rest.is_empty() {
            true => self.call("index_set", support, None, value),
            false => self.call("index_set_part", support, Some(quote!(&mut)), value),
        }
    }

    /// `change` is a closure of a `&mut` to the place.
    pub fn update(&self, support: &TokenStream, change: TokenStream) -> TokenStream {
        self.call("index_update", support, Some(quote!(&mut)), change)
    }
}
