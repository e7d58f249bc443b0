//! Has rustc say what type a reference has, wherever it may have converted one unasked.
//!
//! With `f(x: &u32)` and `r: &&u32`, rustc turns `f(r)` into `f(&**r)`. No token shows that, so the tree says "coerced to
//! this type" at each parameter, result, typed `let`, branch, and operand of a constructor. Lowering then takes off as many
//! layers as rustc did. To tell how many a type has where rustc cannot say, it learns from the places whose types the tree gives exactly.

use super::at;
use super::body::{Both, FactId, Generator};
use crate::parse::Author;
use crate::parse::tree::{Expr, ExprKind};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Discarded,
    Operand,
    /// It is a `let`'s value or a part of that, so a temporary that it borrows lives as long as the variable.
    Extending,
}

impl Position {
    /// The position of an operand that becomes a part of the value.
    pub fn of_part(self) -> Self {
        if self == Self::Discarded { Self::Operand } else { self }
    }
}

/// Whether paths with values of their own meet at the end of an expression.
fn joins(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::If { .. } | ExprKind::Match(..) | ExprKind::Loop(_) => true,
        ExprKind::Block(block) => block.label.is_some(),
        _ => false,
    }
}

impl Generator<'_> {
    pub fn expression(&mut self, expr: &Expr) -> Both {
        self.translate(expr, Position::Operand, None)
    }

    /// `coerced_to` is the type that the value gets, if something around the expression has already asked for that.
    pub fn translate(&mut self, expr: &Expr, position: Position, coerced_to: Option<FactId>) -> Both {
        if joins(expr) && coerced_to.is_none() && position != Position::Discarded && expr.may_be_reference() {
            return self.coerced(expr, position);
        }
        let Both { native, tree } = self.node(expr, position, coerced_to);
        let passes_on = joins(expr) || matches!(expr.kind, ExprKind::Block(_) | ExprKind::Macro(..));
        match coerced_to {
            Some(fact) if !passes_on && expr.may_be_reference() => {
                Both { native, tree: quote!(Node::Coerced(#fact, &#tree)) }
            }
            _ => Both { native, tree },
        }
    }

    /// An expression that rustc may coerce to what its surroundings expect.
    pub fn coerced(&mut self, expr: &Expr, position: Position) -> Both {
        if !expr.may_be_reference() || self.author == Author::Library {
            return self.node(expr, position, None);
        }
        let (slot, fact) = self.coercion_slot(expr.span);
        let Both { native, tree } = self.translate(expr, position, Some(fact));
        Both::new(expr.span, self.tied(&slot, native, position, expr.span), tree)
    }

    /// A slot for any type, and the fact that identifies that.
    pub fn type_slot(&mut self, span: Span) -> (TokenStream, FactId) {
        let slot = self.slot(span);
        let fact = self.fact(span, "identity", &slot);
        (slot, fact)
    }

    /// The same for a type that a value is coerced to.
    pub fn coercion_slot(&mut self, span: Span) -> (TokenStream, FactId) {
        let slot = self.slot(span);
        let fact = self.coercion_fact(span, &slot);
        (slot, fact)
    }

    pub fn coercion_fact(&mut self, span: Span, slot: &TokenStream) -> FactId {
        match self.author {
            Author::User => self.fact(span, "coercion", quote_spanned!(at(span)=> #slot, (&#slot).layers())),
            Author::Library => self.fact(span, "coercion", quote!(#slot, ::core::option::Option::None)),
        }
    }

    /// Both forms pass on what the surroundings expect, so the slot gets the type after the coercion.
    pub fn tied(&self, slot: &TokenStream, value: TokenStream, position: Position, span: Span) -> TokenStream {
        let support = &self.support;
        if position == Position::Extending {
            // A call would end the lives of the temporaries that a `let` extends.
            return quote_spanned!(at(span)=> if true { #value } else {
                #support::never();
                #[allow(unreachable_code)]
                { #slot.value() }
            });
        }
        let slot = self.live(slot);
        quote_spanned!(at(span)=> #slot.tie(#value))
    }
}
