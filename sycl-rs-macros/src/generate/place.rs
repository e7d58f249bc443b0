//! Variables, captures, fields and indexing.

use super::at;
use super::body::{Body, Both, line};
use super::expression::member_name;
use super::indexed::{Effect, Indexed, Step};
use super::scope::Access;
use crate::parse::{bare, is_capitalised, lone_ident, refuse, spelling};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprBinary, ExprReference, Result, UnOp};

/// The operators that a reducer may have.
const REDUCING: [&str; 5] = ["Add", "Mul", "BitAnd", "BitOr", "BitXor"];

enum Place {
    Plain(TokenStream),
    Indexed(Indexed),
}

/// What a place is a part of.
fn root(expr: &Expr) -> &Expr {
    match bare(expr) {
        Expr::Field(field) => root(&field.base),
        Expr::Index(index) => root(&index.expr),
        other => other,
    }
}

fn has_index(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Field(field) => has_index(&field.base),
        other => matches!(other, Expr::Index(_)),
    }
}

/// `a.b.c` as its first name and its text.
pub fn field_path(expr: &Expr) -> Option<(&Ident, String)> {
    match bare(expr) {
        Expr::Field(field) => {
            field_path(&field.base).map(|(root, path)| (root, format!("{path}.{}", member_name(&field.member))))
        }
        other => lone_ident(other).map(|root| (root, spelling(root))),
    }
}

/// How a fault names what was indexed.
fn spelled(expr: &Expr) -> Option<String> {
    match bare(expr) {
        Expr::Field(field) => Some(format!("{}.{}", spelled(&field.base)?, member_name(&field.member))),
        Expr::Index(index) => Some(format!("{}[..]", spelled(&index.expr)?)),
        Expr::Unary(unary) => spelled(&unary.expr),
        Expr::Path(path) => path.path.segments.last().map(|last| spelling(&last.ident)),
        _ => None,
    }
}

impl Body {
    /// The variable that an expression names, which may be a new capture.
    pub fn resolve(&mut self, expr: &Expr) -> Option<usize> {
        let (root, path) = field_path(expr)?;
        if let Some(local) = self.scope.find(root) {
            return lone_ident(expr).map(|_| local);
        }
        let captures = self.captures.as_mut().filter(|_| !is_capitalised(root))?;
        let known: Vec<_> = captures.iter().map(|capture| capture.1).collect();
        self.scope.find_among(&known, path.clone(), root).or_else(|| {
            let variable = self.scope.add(path, root, Access::Fixed, false);
            captures.push((bare(expr).clone(), variable));
            Some(variable)
        })
    }

    pub fn variable(&mut self, expr: &Expr) -> Option<Both> {
        let variable = self.resolve(expr)?;
        self.scope.uses.push(variable);
        let mut native = self.scope.variables[variable].native.clone();
        native.set_span(native.span().located_at(expr.span()));
        let variable = variable as u32;
        Some(Both { native: native.into_token_stream(), tree: quote!(Node::Variable(#variable)) })
    }

    fn place(&mut self, expr: &Expr) -> Result<(Place, TokenStream)> {
        if let Some(Both { native, tree }) = self.variable(expr) {
            return Ok((Place::Plain(native), tree));
        }
        let (base, step, tree) = match bare(expr) {
            Expr::Field(field) => {
                let ((base, tree), name) = (self.place(&field.base)?, member_name(&field.member));
                (base, Step::Field(field.member.clone()), quote!(Node::Field(&#tree, #name)))
            }
            Expr::Index(indexing) => {
                if let Expr::Range(range) = bare(&indexing.index) {
                    return refuse(
                        range.span(),
                        "a kernel cannot slice by a range; pass the whole array with the bounds",
                    );
                }
                let ((base, base_tree), Both { native: index, tree }) =
                    (self.place(&indexing.expr)?, self.expression(&indexing.index)?);
                let (span, name, file, support) =
                    (indexing.bracket_token.span.join(), spelled(&indexing.expr), &self.file, &self.support);
                let line = line(span);
                let name = match name {
                    Some(name) => quote!(#support::Indexed::Variable(#name)),
                    None => quote!(#support::Indexed::Phrase("the array")),
                };
                let site =
                    quote!(&#support::Site { file: #file, line: #line, name: ::core::option::Option::Some(#name) });
                let tree = quote!(Node::At(#line, &Node::Index { base: &#base_tree, index: &#tree, name: #name }));
                (base, Step::Index { index, site, span, effect: Effect::of(&indexing.index) }, tree)
            }
            other => return self.expression(other).map(|both| (Place::Plain(both.native), both.tree)),
        };
        let place = match (base, step) {
            (Place::Plain(base), Step::Field(member)) => Place::Plain(quote!(#base.#member)),
            (Place::Plain(base), Step::Index { index, site, span, .. }) => {
                let is_plain = match root(expr) {
                    Expr::Unary(unary) => field_path(&unary.expr).is_some(),
                    other => matches!(other, Expr::Path(_)),
                };
                Place::Indexed(Indexed { base, is_plain, index, site, span, rest: Vec::new() })
            }
            (Place::Indexed(mut indexed), step) => {
                indexed.rest.push(step);
                Place::Indexed(indexed)
            }
        };
        Ok((place, tree))
    }

    pub fn read(&mut self, expr: &Expr) -> Result<Both> {
        let (indexed, tree) = match self.place(expr)? {
            (Place::Plain(native), tree) => return Ok(Both { native, tree }),
            (Place::Indexed(indexed), tree) => (indexed, tree),
        };
        Ok(Both::new(indexed.span, indexed.read(&self.support), tree))
    }

    /// The first name and the text of a place that is a capture, or a field of one.
    fn captured_path<'e>(&self, expr: &'e Expr) -> Option<(&'e Ident, String)> {
        field_path(expr).filter(|(root, _)| self.captures.is_some() && self.scope.find(root).is_none())
    }

    /// The left of `+=` and its kind. It can be a capture if that is a reducer, of which any copy serves.
    fn updated_place(&mut self, expr: &Expr, operator: &str) -> Result<(Place, TokenStream)> {
        if REDUCING.contains(&operator)
            && self.captured_path(expr).is_some()
            && let Some(Both { native, tree }) = self.variable(expr)
        {
            let support = &self.support;
            return Ok((Place::Plain(quote_spanned!(at(expr.span())=> #support::reducer(#native))), tree));
        }
        self.written_place(expr)
    }

    fn written_place(&mut self, expr: &Expr) -> Result<(Place, TokenStream)> {
        match self.captured_path(expr) {
            Some((root, path)) => refuse(
                root.span(),
                format!(
                    "every work-item has its own copy of `{path}`, so a kernel cannot change it; write to a buffer or use a reduction"
                ),
            ),
            _ => self.place(expr),
        }
    }

    pub fn assign(&mut self, target: &Expr, value: &Expr, span: Span) -> Result<Both> {
        let (Both { native: value, tree: value_tree }, value_span) = (self.expression(value)?, value.span());
        let (place, tree) = self.written_place(target)?;
        let native = match place {
            Place::Plain(place) => quote_spanned!(at(span)=> #place = #value),
            Place::Indexed(indexed) => {
                let stored = Ident::new("__value", at(value_span));
                let write = indexed.assign(&self.support, quote!(#stored));
                // The tuple makes a copy, so that an index may go on to change what the value was read from.
                quote_spanned!(at(span)=> match (#value,) { (#stored,) => #write })
            }
        };
        Ok(Both::new(span, native, quote!(Node::Assign { place: &#tree, value: &#value_tree })).on_line(span))
    }

    /// `place op= value`, of which Rust evaluates the value first.
    pub fn update(&mut self, binary: &ExprBinary, name: &str) -> Result<Both> {
        let (op, span) = (&binary.op, binary.op.span());
        let Both { native: value, tree: value_tree } = self.expression(&binary.right)?;
        let (place, tree) = self.updated_place(&binary.left, name)?;
        let (target, operand) = (Ident::new("__target", span), Ident::new("__operand", span));
        let (tie, fact) = self.overload(span, name, true, quote!(&*#target, &#operand));
        let change = quote_spanned!(span=> *#target #op #operand);
        let native = match place {
            Place::Plain(place) => {
                quote_spanned!(at(span)=> match (#value, &mut #place) { (#operand, #target) => { #tie; #change } })
            }
            Place::Indexed(indexed) => {
                let write = indexed.update(&self.support, quote_spanned!(at(span)=> |#target| { #tie; #change }));
                quote_spanned!(at(span)=> match (#value,) { (#operand,) => #write })
            }
        };
        let name = format_ident!("{name}");
        let tree =
            quote!(Node::Update { operator: Operator::#name, place: &#tree, value: &#value_tree, overload: #fact });
        Ok(Both::new(span, native, tree).on_line(span))
    }

    /// Whether an argument may put a buffer element on loan.
    pub fn lends(argument: &Expr) -> bool {
        matches!(bare(argument), Expr::Reference(reference) if reference.mutability.is_some() && has_index(&reference.expr))
    }

    pub fn borrow(&mut self, reference: &ExprReference, is_argument: bool) -> Result<Both> {
        let (mutability, span) = (reference.mutability, reference.and_token.span);
        let (place, tree) =
            if mutability.is_some() { self.written_place(&reference.expr)? } else { self.place(&reference.expr)? };
        let place = match (place, mutability) {
            (Place::Plain(place), _) => place,
            (Place::Indexed(indexed), None) => indexed.through("index_receiver", &self.support),
            (Place::Indexed(indexed), _) => {
                indexed.through(if is_argument { "index_argument_mut" } else { "index_borrow_mut" }, &self.support)
            }
        };
        let mutable = mutability.is_some();
        Ok(Both::new(
            span,
            quote_spanned!(at(span)=> &#mutability #place),
            quote!(Node::Borrow { place: &#tree, mutable: #mutable }),
        ))
    }

    /// The receiver of a method that may take `&mut self`, and whether it may put a buffer element on loan.
    pub fn receiver(&mut self, expr: &Expr) -> Result<(Both, bool)> {
        let access = match root(expr) {
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Access::Mutable,
            other => lone_ident(other)
                .and_then(|name| self.scope.find(name))
                .map_or(Access::Fixed, |local| self.scope.variables[local].access),
        };
        let (indexed, tree) = match self.place(expr)? {
            (Place::Plain(native), tree) => return Ok((Both { native, tree }, false)),
            (Place::Indexed(indexed), tree) => (indexed, tree),
        };
        let support = &self.support;
        let native = match access {
            Access::Mutable => indexed.direct(support),
            Access::Fixed => indexed.through("index_receiver", support),
            Access::Either => indexed.through("index_receiver_mut", support),
        };
        Ok((Both { native, tree }, access != Access::Mutable))
    }
}
