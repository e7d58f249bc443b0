//! The state of one body's translation, and the closure that it becomes.

use super::coercion::Position;
use super::confirm::Confirmations;
use super::slots::Slots;
use super::{at, blaming, dead_code, line, with_dead_code};
use crate::environment;
use crate::parse::Author;
use crate::parse::tree::{BODY_LABEL, Body, LabelId};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The position of a fact in a body's description.
pub type FactId = u32;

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
        let line = line(span);
        let tree = self.tree;
        Self { tree: quote!(Node::At(#line, &#tree)), ..self }
    }
}

/// Several nodes.
#[derive(Default)]
pub struct List {
    pub natives: Vec<TokenStream>,
    pub trees: Vec<TokenStream>,
}

impl FromIterator<Both> for List {
    fn from_iter<I: IntoIterator<Item = Both>>(all: I) -> Self {
        let (natives, trees) = all.into_iter().map(|both| (both.native, both.tree)).unzip();
        Self { natives, trees }
    }
}

pub struct Generator<'b> {
    pub body: &'b Body,
    pub author: Author,
    pub support: TokenStream,
    pub file: String,
    /// For each label that may be left with a reference, the type that the value is coerced to.
    pub label_types: HashMap<LabelId, FactId>,
    /// Those of the innermost block.
    pub confirmations: Confirmations,
    /// The methods that the body calls, by their spelling.
    pub methods: BTreeMap<String, Ident>,
    /// Those that it calls with no type, as in `Default::default()`. Only one trait in scope may have such a twin.
    pub inferred_functions: HashSet<String>,
    pub indexings: usize,
    pub slots: Slots,
    fact_count: FactId,
    /// The statements that describe the body.
    facts: Vec<TokenStream>,
}

/// What makes a translated body into a closure.
pub struct Outline {
    pub name: String,
    pub span: Span,
    /// The trees of the parameters' patterns.
    pub parameters: Vec<TokenStream>,
    /// The pattern that takes the closure's arguments apart, and the statements that bind the user's names.
    pub arguments: TokenStream,
    pub bindings: TokenStream,
    pub result: TokenStream,
}

impl<'b> Generator<'b> {
    pub fn new(body: &'b Body, author: Author, span: Span) -> Self {
        Self {
            body,
            author,
            support: environment::support(),
            file: span.unwrap().file(),
            label_types: HashMap::new(),
            confirmations: Confirmations::default(),
            methods: BTreeMap::new(),
            inferred_functions: HashSet::new(),
            indexings: 0,
            slots: Slots::default(),
            fact_count: 0,
            facts: Vec::new(),
        }
    }

    /// A slot for a type that holds no lifetime.
    pub fn plain_slot(&mut self, span: Span) -> TokenStream {
        self.slots.add(at(span))
    }

    /// A slot, written so that a closure that names it captures nothing of its type, which may hold a borrow's lifetime.
    pub fn slot(&mut self, span: Span) -> TokenStream {
        let slot = self.plain_slot(span);
        if self.author == Author::Library {
            return slot;
        }
        let support = blaming(span, &self.support);
        quote_spanned!(at(span)=> (#support::Slot { ty: ::core::marker::PhantomData, ..#slot }))
    }

    /// A slot for code that runs. It has the type of `slot` but for its lifetimes, so that no borrow lasts as long as `slot`.
    pub fn live(&self, slot: &TokenStream) -> TokenStream {
        let support = &self.support;
        let live = with_dead_code(quote!(#support::Slot::NEW), slot);
        quote_spanned!(Span::mixed_site()=> (#live))
    }

    /// Calls a method of `Facts` that adds a fact.
    pub fn fact(&mut self, span: Span, method: &str, arguments: impl ToTokens) -> FactId {
        self.note(span, method, arguments);
        self.fact_count += 1;
        self.fact_count - 1
    }

    /// Calls a method of `Facts`; its errors point at `span`.
    pub fn note(&mut self, span: Span, method: &str, arguments: impl ToTokens) {
        let facts = Ident::new("__facts", at(span));
        let method = Ident::new(method, at(span));
        self.facts.push(quote_spanned!(at(span)=> #facts.#method(#arguments);));
    }

    /// An expression for the place in the source where something may fault.
    pub fn site(&self, span: Span, name: TokenStream) -> TokenStream {
        let Self { support, file, .. } = self;
        let line = line(span);
        quote!(&#support::Site { file: #file, line: #line, name: ::core::option::Option::#name })
    }

    /// Gives a panic in `operation` the line of `span`.
    pub fn guarded(&self, span: Span, operation: TokenStream) -> TokenStream {
        let support = &self.support;
        let site = self.site(span, quote!(None));
        quote_spanned!(at(span)=> {
            let __placed = #support::Placed(#site);
            let __result = #operation;
            __placed.leave();
            __result
        })
    }

    /// `result` is the type that `return` and the body's value are coerced to, if that may be a reference.
    pub fn into_closure(mut self, outline: Outline, result_type: Option<FactId>) -> TokenStream {
        let Outline { name, span, parameters, arguments, bindings, result } = outline;
        self.label_types.extend(result_type.map(|fact| (BODY_LABEL, fact)));
        let Both { native, tree } = self.translate(&self.body.value, Position::Operand, result_type);

        let Self { support, file, facts, indexings, .. } = &self;
        let confirmations = dead_code(&self.confirmations);
        let inline = quote_spanned!(at(span)=> #[cfg_attr(not(debug_assertions), inline(always))]);
        // In a closure of its own, the body's variables take no room while the outer closure describes it. A built-in's
        // twin has other native code, so its body is dead, and only gives the slots their types.
        let run = if self.author == Author::Library {
            quote_spanned!(at(span)=> #support::run::<_, #result>(__arguments, |__arguments| {
                #support::never();
                #[allow(unreachable_code, unused_braces, unused_mut)]
                { let #arguments = __arguments; #bindings #native }
            }))
        } else {
            quote_spanned!(at(span)=>
                #support::run::<_, #result>(__arguments, #inline |#arguments| { #confirmations #bindings #native })
            )
        };
        let probes = self.probes();
        let slots = self.slots.declarations(support);
        let unpacking = self.slots.unpacking();
        let variables = self.body.variables.iter().map(|variable| &variable.name);
        let line = line(span);
        let checks_overflow = environment::checks_overflow();
        let is_builtin = self.author == Author::Library;
        quote_spanned!(at(span)=> #inline |__mode| {
            #[allow(unused_imports)]
            use #support::twins::*;
            #probes
            #slots
            match __mode {
                #support::Mode::Run(__arguments) => {
                    let __result = #run;
                    #support::finished(__result)
                }
                #support::Mode::Describe(__facts) => {
                    __facts.body({
                        use #support::syntax::*;
                        static BODY: Body = Body {
                            name: #name,
                            file: #file,
                            module: ::core::module_path!(),
                            line: #line,
                            checks_overflow: #checks_overflow,
                            is_builtin: #is_builtin,
                            parameters: &[#(#parameters),*],
                            variables: &[#(#variables),*],
                            indexings: #indexings,
                            node: #tree,
                        };
                        &BODY
                    });
                    #unpacking
                    #(#facts)*
                    ::core::option::Option::None
                }
            }
        })
    }
}
