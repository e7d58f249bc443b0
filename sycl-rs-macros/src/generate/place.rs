//! Reading, assigning and borrowing places.

use super::body::{Both, FactId, Generator};
use super::coercion::Position;
use super::indexed::{Hold, Index, Place, Step};
use super::{at, dead_code, line, with_dead_code};
use crate::parse::hints::Holds;
use crate::parse::member_name;
use crate::parse::tree::{Expr, ExprKind, Mutability, VariableId};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// A method's receiver.
pub struct Receiver {
    pub both: Both,
    /// Dead code for a reference to it.
    pub stand_in: TokenStream,
    pub ty: FactId,
    /// Whether it may put an accessor's element on loan.
    pub lends: bool,
}

impl Generator<'_> {
    pub fn variable(&self, variable: VariableId, span: Span) -> Ident {
        let mut ident = self.body.variables[variable].ident.clone();
        ident.set_span(ident.span().located_at(span));
        ident
    }

    /// `position` is that of the temporary that the place may be a part of.
    fn place(&mut self, expr: &Expr, position: Position) -> Place {
        let mut place;
        match &expr.kind {
            ExprKind::Variable(variable) => {
                let root = self.variable(*variable, expr.span).into_token_stream();
                let variable = *variable as u32;
                place = Place { root, is_temporary: false, steps: Vec::new(), tree: quote!(Node::Variable(#variable)) };
            }
            ExprKind::Field { base, member } => {
                place = self.place(base, position);
                let base = &place.tree;
                let name = member_name(member);
                place.tree = quote!(Node::Field(&#base, #name));
                place.steps.push(Step::Field(member.clone()));
            }
            ExprKind::Deref(base) => {
                place = self.place(base, position);
                let base = &place.tree;
                place.tree = quote!(Node::Deref(&#base));
                place.steps.push(Step::Deref(expr.span));
            }
            ExprKind::Index { base, index, name } => {
                place = self.place(base, position);
                self.add_index(&mut place, index, name.as_deref(), expr.span);
            }
            ExprKind::Slice { base, range } => {
                place = self.place(base, position);
                let Both { native, tree } = self.expression(range);
                let site = self.site(expr.span, quote!(None));
                let support = &self.support;
                let base = &place.tree;
                let line = line(expr.span);
                place.tree = quote!(Node::At(#line, &Node::Slice(&#base, &#tree)));
                place
                    .steps
                    .push(Step::Slice(quote_spanned!(at(expr.span)=> #support::Sliced(#native, #site)), expr.span));
            }
            _ => {
                // Under a `&`, rustc may coerce a block's value before it borrows that.
                let Both { native, tree } = match expr.kind {
                    ExprKind::Block(_) => self.coerced(expr, position.of_part()),
                    _ => self.translate(expr, position.of_part(), None),
                };
                place = Place { root: native, is_temporary: true, steps: Vec::new(), tree };
            }
        }
        place
    }

    fn add_index(&mut self, place: &mut Place, index: &Expr, name: Option<&str>, span: Span) {
        self.indexings += 1;
        let Both { native, tree } = self.expression(index);
        let support = &self.support;
        let name = match name {
            None => quote!(#support::Indexed::Phrase("the array")),
            Some(name) => quote!(#support::Indexed::Variable(#name)),
        };
        let site = self.site(span, quote!(Some(#name)));
        let base = &place.tree;
        let line = line(span);
        place.tree = quote!(Node::At(#line, &Node::Index { base: &#base, index: &#tree, name: #name }));
        place.steps.push(Step::Index(Index {
            value: native,
            value_span: index.span,
            site,
            span,
            is_trivial: index.is_trivial(),
            is_pure: index.is_pure(),
        }));
    }

    pub fn read(&mut self, expr: &Expr) -> Both {
        let place = self.place(expr, Position::Operand);
        Both { native: place.read(&self.support), tree: place.tree }
    }

    pub fn is_capture(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Variable(variable) if self.body.captures.iter().any(|capture| capture.variable == variable))
    }

    /// The left of `+=` and its kind. It can be a capture if that is a reducer, of which any copy serves.
    pub fn updated_place(&mut self, expr: &Expr) -> Place {
        let mut place = self.place(expr, Position::Operand);
        if self.is_capture(expr) {
            let support = &self.support;
            let capture = &place.root;
            place.root = quote_spanned!(at(expr.span)=> #support::reducer(#capture));
        }
        place
    }

    pub fn assign(&mut self, target: &Expr, value: &Expr, span: Span) -> Both {
        // Lowering knows the type of any other place.
        let is_untyped =
            matches!(target.kind, ExprKind::Variable(variable) if self.body.variables[variable].is_deferred);
        let value_span = value.span;
        let Both { native: value, tree: value_tree } =
            if is_untyped { self.coerced(value, Position::Operand) } else { self.expression(value) };
        let place = self.place(target, Position::Operand);
        let native = if place.has_index() {
            let stored = Ident::new("__value", at(value_span));
            let write = place.assign(&stored, &self.support);
            // The tuple makes a copy, so that an index may go on to change what the value was read from.
            quote_spanned!(at(span)=> match (#value,) { (#stored,) => #write })
        } else {
            let place = place.direct(&self.support);
            quote_spanned!(at(span)=> #place = #value)
        };
        let place = place.tree;
        Both::new(span, native, quote!(Node::Assign { place: &#place, value: &#value_tree })).on_line(span)
    }

    /// Whether an argument may put an accessor's element on loan.
    pub fn lends(argument: &Expr) -> bool {
        matches!(&argument.kind, ExprKind::Borrow(Mutability::Mutable, place) if place.has_index())
    }

    pub fn borrow(&mut self, mutability: Mutability, target: &Expr, position: Position, span: Span) -> Both {
        self.borrow_through(Hold::Lasting, mutability, target, position, span)
    }

    /// Native code can lend a copy of an accessor's element for one call.
    pub fn borrow_as_argument(&mut self, mutability: Mutability, target: &Expr, span: Span) -> Both {
        self.borrow_through(Hold::Argument, mutability, target, Position::Operand, span)
    }

    /// `hold` applies if the borrow is mutable.
    fn borrow_through(
        &mut self,
        hold: Hold,
        mutability: Mutability,
        target: &Expr,
        position: Position,
        span: Span,
    ) -> Both {
        let mutable = mutability == Mutability::Mutable;
        if !mutable && let Some(promoted) = self.promoted(target, span) {
            return promoted;
        }
        let place = self.place(target, position);
        let borrowed = place.through(if mutable { hold } else { Hold::Receiver }, &self.support);
        let keyword = mutable.then(|| quote_spanned!(at(span)=> mut));
        let mut native = quote_spanned!(at(span)=> &#keyword #borrowed);
        let mut tree = place.tree;
        // This is how a reference usually gets a second layer.
        if target.is_path() {
            let (slot, fact) = self.type_slot(span);
            let support = &self.support;
            let check = (mutable && self.is_capture(target))
                .then(|| quote_spanned!(at(span)=> #support::changeable(&#borrowed);));
            let tie = dead_code(quote_spanned!(at(span)=> #slot.tie_target(&#borrowed); #check));
            // A block around the borrow would be a place for rustc to coerce it, and a tuple's field is none.
            native = quote_spanned!(at(span)=> (#native, { #tie }).0);
            tree = quote!(Node::Typed(#fact, &#tree));
        }
        let is_argument = hold == Hold::Argument;
        Both::new(span, native, quote!(Node::Borrow { place: &#tree, mutable: #mutable, is_argument: #is_argument }))
    }

    /// `&7` and `&TABLE` last for ever, but only if nothing comes between the `&` and the constant.
    fn promoted(&mut self, target: &Expr, span: Span) -> Option<Both> {
        let (ExprKind::Literal(constant) | ExprKind::Constant(constant)) = &target.kind else { return None };
        // A block could define items, which must not be written twice.
        if syn::parse2::<syn::Block>(constant.clone()).is_ok() {
            return None;
        }
        let Both { native, tree } = self.expression(target);
        let support = &self.support;
        let slot = with_dead_code(quote!(#support::Slot::NEW), quote!(#support::Slot::of(#native)));
        let native = quote_spanned!(at(span)=> (#slot).tie_target(&(#constant)));
        Some(Both::new(span, native, quote!(Node::Borrow { place: &#tree, mutable: false, is_argument: false })))
    }

    /// What the variable that a place is in seems to hold.
    fn holds(&self, place: &Expr) -> Holds {
        match &place.kind {
            ExprKind::Field { base, .. } | ExprKind::Index { base, .. } | ExprKind::Slice { base, .. } => {
                self.holds(base)
            }
            ExprKind::Deref(_) => Holds::MutableArray,
            ExprKind::Variable(variable) => self.body.variables[*variable].hints.holds,
            _ => Holds::Fixed,
        }
    }

    /// The receiver of a method that may take `&mut self`.
    pub fn receiver(&mut self, expr: &Expr) -> Receiver {
        let span = expr.span;
        let mut place = self.place(expr, Position::Operand);
        let mut root = place.root.clone();
        if place.is_temporary {
            let slot = self.slot(span);
            place.root = self.tied(&slot, root, Position::Operand, span);
            root = quote_spanned!(at(span)=> #slot.value());
        }
        let (slot, fact) = self.type_slot(span);
        let stand_in = place.stand_in(root, &self.support);
        let holds = self.holds(expr);
        let native = match holds {
            Holds::MutableArray => place.direct(&self.support),
            Holds::Fixed => place.through(Hold::Receiver, &self.support),
            Holds::Either => place.through(Hold::MutableReceiver, &self.support),
        };
        Receiver {
            ty: fact,
            stand_in: quote_spanned!(at(span)=> #slot.tie_target(&#stand_in)),
            lends: place.has_index() && holds != Holds::MutableArray,
            both: Both { native, tree: place.tree },
        }
    }

    /// What patterns are matched with. `borrows` says how their `ref` bindings borrow it, or whether else they see it
    /// for longer than a moment.
    pub fn scrutinee(&mut self, expr: &Expr, borrows: Option<Mutability>, position: Position) -> Both {
        let Some(mutability) = borrows else { return self.translate(expr, position, None) };
        let place = self.place(expr, position);
        let hold = if mutability == Mutability::Mutable { Hold::Lasting } else { Hold::Receiver };
        Both { native: place.through(hold, &self.support), tree: place.tree }
    }

    /// The place, if it seems to be an element of an array that can change.
    pub fn changeable_element(&mut self, expr: &Expr) -> Option<Place> {
        (expr.has_index() && self.holds(expr) == Holds::MutableArray).then(|| self.place(expr, Position::Operand))
    }
}
