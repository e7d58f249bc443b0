//! The state of one body's translation, and the closure that it becomes.

use super::scope::Scope;
use super::{at, hidden};
use crate::environment;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, Lifetime};

/// One node as native Rust, which needs no brackets as an operand, and as a tree.
pub struct Both {
    pub native: TokenStream,
    pub tree: TokenStream,
}

impl Both {
    /// Puts the native code in brackets that stand for the user's `span`.
    pub fn new(span: Span, native: TokenStream, tree: TokenStream) -> Self {
        Self { native: quote_spanned!(at(span)=> (#native)), tree }
    }

    /// Gives faults in this node the line of `span`.
    pub fn on_line(self, span: Span) -> Self {
        let (line, tree) = (line(span), self.tree);
        Self { tree: quote!(Node::At(#line, &#tree)), ..self }
    }
}

pub fn unzip(all: Vec<Both>) -> (Vec<TokenStream>, Vec<TokenStream>) {
    all.into_iter().map(|both| (both.native, both.tree)).unzip()
}

pub fn line(span: Span) -> u32 {
    span.unwrap().line() as u32
}

/// `Some(&tree)` or `None`.
pub fn child(tree: Option<&TokenStream>) -> TokenStream {
    tree.map_or(quote!(None), |tree| quote!(Some(&#tree)))
}

pub fn optional(number: Option<u32>) -> TokenStream {
    number.map_or(quote!(None), |number| quote!(Some(#number)))
}

/// A loop or a labelled block.
pub struct Label {
    pub name: Option<Lifetime>,
    pub number: u32,
    pub is_loop: bool,
}

/// The function or closure that `return` leaves.
#[derive(Clone, Copy)]
pub struct Function {
    pub label: u32,
    /// The outermost closure returns its value in `Some`.
    pub wraps_result: bool,
    pub can_await: bool,
}

pub struct Body {
    pub support: TokenStream,
    pub file: String,
    pub scope: Scope,
    /// Each captured expression with its variable; `None` outside a kernel.
    pub captures: Option<Vec<(Expr, usize)>>,
    /// The name by which a helper would call itself, and whether that is a method's.
    pub own_name: Option<(Ident, bool)>,
    pub function: Function,
    pub labels: Vec<Label>,
    /// Statements to put before the current one.
    pub preludes: Vec<TokenStream>,
    label_count: u32,
    slot_count: usize,
    facts: Vec<TokenStream>,
}

/// What makes a translated body into a closure.
pub struct Outline<'a> {
    pub name: &'a str,
    pub span: Span,
    pub receiver: TokenStream,
    /// The trees of the parameters' patterns.
    pub parameters: Vec<TokenStream>,
    /// The pattern that takes the closure's arguments apart, and the statements that bind the user's names.
    pub arguments: TokenStream,
    pub bindings: TokenStream,
    pub result: TokenStream,
}

impl Body {
    pub fn new(span: Span, suspends: bool) -> Self {
        Self {
            support: environment::support(),
            file: span.unwrap().file(),
            scope: Scope::default(),
            captures: None,
            own_name: None,
            function: Function { label: 0, wraps_result: !suspends, can_await: suspends },
            labels: Vec::new(),
            preludes: Vec::new(),
            label_count: 1,
            slot_count: 0,
            facts: Vec::new(),
        }
    }

    /// Two numbers in a row: a loop's `continue` takes the second.
    pub fn new_label(&mut self) -> u32 {
        self.label_count += 2;
        self.label_count - 2
    }

    pub fn slot(&mut self, span: Span) -> Ident {
        self.slot_count += 1;
        format_ident!("__slot{}", self.slot_count - 1, span = at(span))
    }

    /// Adds a fact by calling a method of `Facts`; its errors point at `span`.
    pub fn fact(&mut self, span: Span, method: &str, argument: TokenStream) -> u32 {
        let (facts, method) = (Ident::new("__facts", at(span)), Ident::new(method, at(span)));
        self.facts.push(quote_spanned!(at(span)=> #facts.#method(#argument);));
        self.facts.len() as u32 - 1
    }

    /// A slot, and the fact that reads it.
    pub fn slot_fact(&mut self, span: Span, method: &str) -> (Ident, u32) {
        let slot = self.slot(span);
        let fact = self.fact(span, method, quote!(#slot));
        (slot, fact)
    }

    /// A slot of the same type, for which a body captures nothing of that type. A helper's future would otherwise hold
    /// the lifetime of a borrow inside it, and rustc would take that for `'static`.
    pub fn uncaptured(&self, slot: &Ident) -> TokenStream {
        let support = &self.support;
        quote_spanned!(slot.span()=> (#support::Slot { ty: ::core::marker::PhantomData, ..#slot }))
    }

    /// An expression worth `value`, in which `unreachable` has the same type and never runs.
    pub fn unreached(value: TokenStream, unreachable: TokenStream) -> TokenStream {
        quote_spanned!(Span::mixed_site()=> ('skip: { break 'skip #value; #[allow(unreachable_code)] #unreachable }))
    }

    pub fn into_closure(self, outline: Outline<'_>, body: Both) -> TokenStream {
        let Outline { name, span, receiver, parameters, arguments, bindings, result } = outline;
        let Self { support, file, facts, .. } = &self;
        let slots = (0..self.slot_count).map(|at| hidden(&format!("__slot{at}")));
        let variables = self.scope.variables.iter().map(|variable| &variable.name);
        let (Both { native, tree }, line, checks_overflow) = (body, line(span), environment::checks_overflow());
        let run = match self.function.can_await {
            true => {
                quote_spanned!(at(span)=> ::core::option::Option::Some(#support::suspending::<#result, _>(
                    #[cfg_attr(not(debug_assertions), inline(always))] async move { #bindings #native }
                )))
            }
            false => quote_spanned!(at(span)=> {
                #bindings
                let __result: #result = #native;
                #[allow(unreachable_code)]
                #support::finished(__result)
            }),
        };
        quote_spanned!(at(span)=> #[cfg_attr(not(debug_assertions), inline(always))] |__mode| {
            #[allow(unused_imports)]
            use #support::twins::*;
            #(let #slots = #support::Slot::NEW;)*
            match __mode {
                #support::Mode::Run(#arguments) => #run,
                #support::Mode::Describe(__facts) => {
                    __facts.body({
                        use #support::syntax::*;
                        static BODY: Body = Body {
                            name: #name,
                            file: #file,
                            line: #line,
                            checks_overflow: #checks_overflow,
                            receiver: Receiver::#receiver,
                            parameters: &[#(#parameters),*],
                            variables: &[#(#variables),*],
                            node: #tree,
                        };
                        &BODY
                    });
                    #(#facts)*
                    ::core::option::Option::None
                }
            }
        })
    }
}
