//! Patterns. The parser took a capitalised name for a constant and any other for a binding; rustc is made to confirm both.

use super::body::{Both, FactId, Generator, List};
use super::{at, last_name, optional, variant_name};
use crate::parse::tree::{Brackets, Mutability, Pattern, PatternConstant, PatternKind, VariableId};
use crate::parse::{Author, member_name};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

impl Generator<'_> {
    pub fn pattern(&mut self, pattern: &Pattern) -> Both {
        let span = at(pattern.span);
        match &pattern.kind {
            PatternKind::Any => Both { native: quote_spanned!(span=> _), tree: quote!(Pattern::Any) },
            PatternKind::Binding { variable, by_reference, inner } => {
                let Both { native, tree } =
                    self.pattern(inner.as_deref().unwrap_or(&PatternKind::Any.at(pattern.span)));
                // The brackets keep clippy from calling `name @ _` redundant.
                self.binding(
                    *variable,
                    *by_reference,
                    Both { native: quote_spanned!(span=> (#native)), tree },
                    pattern.span,
                )
            }
            PatternKind::Constant(constant) => {
                let (native, fact) = self.pattern_constant(constant, pattern.span);
                Both { native, tree: quote!(Pattern::Constant(#fact)) }
            }
            PatternKind::Range { start, end, is_inclusive } => {
                let (start, start_fact) =
                    start.as_ref().map(|start| self.pattern_constant(start, pattern.span)).unzip();
                let (end, end_fact) = end.as_ref().map(|end| self.pattern_constant(end, pattern.span)).unzip();
                let limits = if *is_inclusive { quote_spanned!(span=> ..=) } else { quote_spanned!(span=> ..) };
                let [start_fact, end_fact] = [start_fact, end_fact].map(optional);
                let tree = quote!(Pattern::Range { start: #start_fact, end: #end_fact, inclusive: #is_inclusive });
                Both::new(pattern.span, quote!(#start #limits #end), tree)
            }
            PatternKind::Sequence { brackets, head, rest, tail } => {
                self.sequence(brackets, head, rest.as_deref(), tail.as_deref(), span)
            }
            PatternKind::Struct { path, fields, has_rest } => {
                let List { natives, trees } = self.patterns(fields.iter().map(|(_, part)| part));
                let members = fields.iter().map(|(member, _)| member);
                let names = members.clone().map(member_name);
                let rest = has_rest.then(|| quote!(..));
                let name = last_name(path);
                Both {
                    native: quote_spanned!(span=> #path { #(#members: #natives,)* #rest }),
                    tree: quote!(Pattern::Struct(#name, &[#((#names, #trees)),*])),
                }
            }
            PatternKind::Variant(variant, payload) => {
                let path = self.variant_path(variant, pattern.span);
                let name = variant_name(variant.kind);
                let List { natives, trees } = self.patterns(payload.as_deref());
                Both { native: quote_spanned!(span=> #path #((#natives))*), tree: quote!(Pattern::#name #((&#trees))*) }
            }
            PatternKind::Reference(mutability, inner) => {
                let Both { native, tree } = self.pattern(inner);
                let keyword = (*mutability == Mutability::Mutable).then(|| quote_spanned!(span=> mut));
                Both { native: quote_spanned!(span=> &#keyword (#native)), tree: quote!(Pattern::Reference(&#tree)) }
            }
            PatternKind::Or(alternatives) => {
                let List { natives, trees } = self.patterns(alternatives);
                Both::new(pattern.span, quote_spanned!(span=> #(#natives)|*), quote!(Pattern::Or(&[#(#trees),*])))
            }
            PatternKind::Typed(inner, ty) => {
                let Both { native, tree } = self.pattern(inner);
                Both { native: quote!(#native: #ty), tree }
            }
        }
    }

    fn patterns<'p>(&mut self, all: impl IntoIterator<Item = &'p Pattern>) -> List {
        all.into_iter().map(|pattern| self.pattern(pattern)).collect()
    }

    fn binding(
        &mut self,
        variable: VariableId,
        by_reference: Option<Mutability>,
        Both { native, tree }: Both,
        span: Span,
    ) -> Both {
        let mutable = self.body.variables[variable].is_mutable;
        // With the user's span, rustc can say that a `mut` is needless.
        let keywords = match by_reference {
            Some(Mutability::Shared) => quote_spanned!(span=> ref),
            Some(Mutability::Mutable) => quote_spanned!(span=> ref mut),
            // So a built-in can call an `impl FnMut`, though a trait's declaration cannot say `mut`.
            None if mutable
                || self.author == Author::Library
                    && self.body.parameters.iter().any(|it| it.variables() == [variable]) =>
            {
                quote_spanned!(span=> mut)
            }
            None => quote!(),
        };
        let ident = self.variable(variable, span);
        let variable = variable as u32;
        let mutable = mutable || by_reference == Some(Mutability::Mutable);
        let by_reference = by_reference.is_some();
        // Before `@`, a name cannot be a constant.
        let confirmation = quote_spanned!(at(span)=> @ #native);
        Both {
            native: quote!(#keywords #ident #confirmation),
            tree: quote!(Pattern::Bind { variable: #variable, mutable: #mutable, by_reference: #by_reference, inner: &#tree }),
        }
    }

    fn pattern_constant(&mut self, constant: &PatternConstant, span: Span) -> (TokenStream, FactId) {
        match constant {
            PatternConstant::Literal(literal, decimal) => {
                (literal.to_token_stream(), self.fact(span, "literal", decimal))
            }
            PatternConstant::Path(path) => {
                let (value, fact) = self.constant(path, span);
                let support = &self.support;
                self.confirmations.push(quote!((&#support::Slot::of(#value)).settle();));
                (path.to_token_stream(), fact)
            }
        }
    }

    fn sequence(
        &mut self,
        brackets: &Brackets,
        head: &[Pattern],
        rest: Option<&Pattern>,
        tail: Option<&[Pattern]>,
        span: Span,
    ) -> Both {
        let mut rest_tree = None;
        let has_rest = tail.is_some();
        let List { mut natives, trees: head } = self.patterns(head);
        let List { natives: tail_natives, trees: tail } = self.patterns(tail.unwrap_or_default());
        if has_rest {
            let mut both = Both { native: quote_spanned!(span=> ..), tree: quote!(Pattern::Any) };
            if let Some(&Pattern { kind: PatternKind::Binding { variable, by_reference, .. }, span }) = rest {
                both = self.binding(variable, by_reference, both, span);
            }
            natives.push(both.native);
            rest_tree = Some(both.tree);
        }
        natives.extend(tail_natives);
        let native = match brackets {
            Brackets::Tuple => quote_spanned!(span=> (#(#natives,)*)),
            Brackets::Slice => quote_spanned!(span=> [#(#natives),*]),
            Brackets::TupleStruct(path) => quote_spanned!(span=> #path(#(#natives),*)),
        };
        let name = if let Brackets::TupleStruct(path) = brackets { last_name(path) } else { String::new() };
        let rest = super::child(rest_tree);
        Both {
            native,
            tree: quote!(Pattern::Sequence { name: #name, head: &[#(#head),*], rest: #rest, tail: &[#(#tail),*] }),
        }
    }
}
