//! The walk over expressions, and the values that they make.

use super::body::{Both, FactId, Generator, List};
use super::coercion::Position;
use super::{at, child, dead_code, last_name, optional};
use crate::parse::tree::{Expr, ExprKind, LabelId, Variant, VariantKind};
use crate::parse::{Author, hints, member_name};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Member, Path};

impl Generator<'_> {
    pub fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) -> List {
        all.into_iter().map(|expr| self.expression(expr)).collect()
    }

    /// One node. [`Self::translate`] has dealt with its coercion, unless it passes `coerced_to` on to its branches.
    pub fn node(&mut self, expr: &Expr, position: Position, coerced_to: Option<FactId>) -> Both {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, span),
            ExprKind::Constant(constant) if self.author == Author::Library && constant.to_string() != "None" => {
                self.literal(constant, span)
            }
            ExprKind::Constant(constant) => {
                let (native, fact) = self.constant(constant, span);
                Both::new(span, native, quote!(Node::Constant(#fact)))
            }
            ExprKind::Variable(_)
            | ExprKind::Field { .. }
            | ExprKind::Index { .. }
            | ExprKind::Slice { .. }
            | ExprKind::Deref(_) => self.read(expr),
            ExprKind::Borrow(mutability, place) => self.borrow(*mutability, place, position, span),

            ExprKind::Tuple(parts) => {
                let List { natives, trees } = self.parts(parts, position);
                Both::new(span, quote!(#(#natives,)*), quote!(Node::Tuple(&[#(#trees),*])))
            }
            ExprKind::Array(elements) => self.array(elements, position, span),
            ExprKind::Repeat { element, length } => {
                let Both { native, tree } = self.coerced(element, Position::Operand);
                let slot = self.slot(span);
                let fact = self.fact(span, "length", &slot);
                let slot = self.live(&slot);
                Both::new(
                    span,
                    quote_spanned!(at(span)=> #slot.tie([#native; #length])),
                    quote!(Node::Repeat(&#tree, #fact)),
                )
                .on_line(span)
            }
            ExprKind::Struct { path, fields, rest } => self.construct(path, fields, rest.as_deref(), position, span),
            ExprKind::TupleStruct { path, fields } => self.construct_tuple(path, fields, position, span),
            ExprKind::Variant(variant, payload) => self.variant(variant, payload, position, span),
            ExprKind::Range { start, end, is_inclusive } => {
                self.range(start.as_deref(), end.as_deref(), *is_inclusive, span)
            }
            ExprKind::Closure(closure) => {
                // An expression can have an attribute only as an argument or at the end of a block.
                let Both { native, tree } = self.closure(closure, span);
                Both::new(span, quote_spanned!(at(span)=> { #native }), tree)
            }

            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, span),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, span),
            ExprKind::And(..) | ExprKind::Or(..) | ExprKind::Matches(..) => {
                let Both { native, tree } = self.condition(expr);
                Both::new(span, native, tree)
            }
            ExprKind::Cast(operand, ty) => {
                let Both { native, tree } = self.expression(operand);
                let slot = self.slot(syn::spanned::Spanned::span(ty));
                let fact = self.fact(syn::spanned::Spanned::span(ty), "type_of", &slot);
                let slot = self.live(&slot);
                Both::new(span, quote_spanned!(at(span)=> #slot.tie(#native as #ty)), quote!(Node::Cast(&#tree, #fact)))
            }
            ExprKind::Assign { place, value } => self.assign(place, value, span),
            ExprKind::Update { operator, place, value } => self.update(*operator, place, value, span),

            ExprKind::Call { path, arguments } => self.path_call(path, arguments, span),
            ExprKind::MethodCall(call) => self.method_call(call, span),
            ExprKind::CallClosure { closure, arguments } => self.closure_call(closure, arguments, span),
            ExprKind::Format(sink, format) => self.format(*sink, format, span),
            ExprKind::Check(holds, message) => {
                let Both { native, tree } = self.expression(holds);
                Both::new(span, quote!(::core::assert!(#native, #message)), quote!(Node::Check(&#tree, #message)))
            }
            ExprKind::Macro(path, expansion) => {
                self.confirm_standard_macro(path);
                self.translate(expansion, position, coerced_to)
            }

            ExprKind::Block(block) => {
                let Both { native, tree } = self.block(block, position, coerced_to);
                Both::new(span, native, tree)
            }
            ExprKind::If { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise.as_deref(), position, coerced_to, span)
            }
            ExprKind::Match(scrutinee, arms) => self.match_arms(scrutinee, arms, position, coerced_to, span),
            ExprKind::Loop(repeat) => self.repeat(repeat, coerced_to, span),
            ExprKind::Try(operand, label) => self.attempt(operand, *label, span),
            ExprKind::Jump { kind, target, value } => self.jump(kind, *target, value.as_deref(), span),
        }
    }

    /// A slot for a struct or an enum, and the fact that describes that.
    fn device_type_slot(&mut self, span: Span) -> (TokenStream, FactId) {
        let slot = self.slot(span);
        let fact = self.fact(span, "marked_type", quote_spanned!(at(span)=> #slot, (&#slot).described_type()));
        (slot, fact)
    }

    fn parts<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>, position: Position) -> List {
        parts.into_iter().map(|part| self.coerced(part, position.of_part())).collect()
    }

    /// The elements are coerced to one type, as the branches of an `if` are.
    fn array(&mut self, elements: &[Expr], position: Position, span: Span) -> Both {
        let position = position.of_part();
        if !elements.iter().all(Expr::may_be_reference) || elements.is_empty() {
            let List { natives, trees } =
                elements.iter().map(|element| self.translate(element, position, None)).collect();
            return Both::new(span, quote_spanned!(at(span)=> [#(#natives),*]), quote!(Node::Array(&[#(#trees),*])));
        }
        let slot = self.slot(span);
        let fact = self.fact(span, "element_identity", &slot);
        let List { natives, trees } =
            elements.iter().map(|element| self.translate(element, position, Some(fact))).collect();
        let native = self.tied(&slot, quote_spanned!(at(span)=> [#(#natives),*]), position, span);
        Both::new(span, native, quote!(Node::Array(&[#(#trees),*])))
    }

    fn literal(&mut self, literal: &TokenStream, span: Span) -> Both {
        let slot = self.plain_slot(span);
        let tied = quote_spanned!(at(span)=> #slot.tie(#literal));
        let fact = self.fact(span, "value", &tied);
        Both::new(span, tied, quote!(Node::Constant(#fact)))
    }

    /// The native code for a constant, and its fact. `const { }` has rustc confirm that it is one.
    pub fn constant(&mut self, constant: impl ToTokens, span: Span) -> (TokenStream, FactId) {
        let slot = self.plain_slot(span);
        let mut block = constant.into_token_stream();
        let reader = Ident::new(if hints::is_of_parameter(&block) { "associated_reader" } else { "reader" }, at(span));
        let fact = self.fact(span, "constant", quote_spanned!(at(span)=> #slot, (&#slot.of_constant()).#reader()));
        if syn::parse2::<syn::Block>(block.clone()).is_err() {
            block = quote_spanned!(at(span)=> { #block });
        }
        (quote_spanned!(at(span)=> #slot.constant(|| const #block)), fact)
    }

    fn construct(
        &mut self,
        path: &Path,
        fields: &[(Member, Expr)],
        rest: Option<&Expr>,
        position: Position,
        span: Span,
    ) -> Both {
        let List { natives, trees } = self.parts(fields.iter().map(|(_, value)| value), position);
        let members = fields.iter().map(|(member, _)| member);
        let names = members.clone().map(member_name);
        let List { natives: rest, trees: mut rest_tree } = self.expressions(rest);
        let rest_tree = child(rest_tree.pop());
        let (slot, fact) = self.device_type_slot(span);
        let native = quote_spanned!(at(span)=> #path { #(#members: #natives,)* #(..#rest)* });
        let name = last_name(path);
        let tree = quote!(Node::Struct { ty: #fact, name: #name, fields: &[#((#names, #trees)),*], rest: #rest_tree });
        Both::new(span, self.tied(&slot, native, position, span), tree).on_line(span)
    }

    fn construct_tuple(&mut self, path: &Path, fields: &[Expr], position: Position, span: Span) -> Both {
        let List { natives, trees } = self.parts(fields, position);
        let names = (0..fields.len()).map(|position| position.to_string());
        let (slot, fact) = self.device_type_slot(span);
        self.confirm_constructor(path, &slot);
        let native = self.tied(&slot, quote_spanned!(at(span)=> #path(#(#natives),*)), position, span);
        let name = last_name(path);
        let tree = quote!(Node::Struct { ty: #fact, name: #name, fields: &[#((#names, #trees)),*], rest: None });
        Both::new(span, native, tree).on_line(span)
    }

    /// `operand?`.
    fn attempt(&mut self, operand: &Expr, label: LabelId, span: Span) -> Both {
        let Both { native, tree } = self.expression(operand);
        let tried = self.slot(span);
        let native = self.tied(&tried, native, Position::Operand, span);
        let (returned, result) = self.device_type_slot(span);
        let tie = dead_code(quote_spanned!(at(span)=> return #returned.value();));
        let support = &self.support;
        let found = quote_spanned!(at(span)=> (&#support::conversion(#returned, #tried)).find_overload());
        let conversion = self.fact(span, "overload", found);
        let tree = quote!(Node::Try { operand: &#tree, label: #label, result: #result, conversion: #conversion });
        Both::new(span, quote_spanned!(at(span)=> (#native, { #tie }).0?), tree).on_line(span)
    }

    fn variant(&mut self, variant: &Variant, payload: &Expr, position: Position, span: Span) -> Both {
        let path = self.variant_path(variant, span);
        let Both { native, tree } = self.coerced(payload, position.of_part());
        let mut native = quote_spanned!(at(span)=> #path(#native));
        // What comes before the name could be a module.
        if variant.written.segments.len() > 1 {
            let slot = self.slot(span);
            self.confirm_constructor(&variant.written, &slot);
            native = self.tied(&slot, native, position, span);
        }
        if variant.kind == VariantKind::Some {
            return Both::new(span, native, quote!(Node::Some(&#tree)));
        }
        let is_ok = variant.kind == VariantKind::Ok;
        let (slot, fact) = self.device_type_slot(span);
        let native = self.tied(&slot, native, position, span);
        Both::new(span, native, quote!(Node::Result { ty: #fact, is_ok: #is_ok, payload: &#tree }))
    }

    fn range(&mut self, start: Option<&Expr>, end: Option<&Expr>, is_inclusive: bool, span: Span) -> Both {
        let is_integer = |end: &Expr| match &end.kind {
            ExprKind::Literal(literal) => syn::parse2::<syn::LitInt>(literal.clone()).is_ok(),
            _ => false,
        };
        let may_hold_chars = !start.into_iter().chain(end).any(is_integer);
        let limits = match (start, end, is_inclusive) {
            (Some(_), Some(_), false) => quote!(Exclusive),
            (Some(_), Some(_), true) => quote!(Inclusive),
            (Some(_), None, _) => quote!(From),
            (None, Some(_), false) => quote!(To),
            (None, Some(_), true) => quote!(ToInclusive),
            (None, None, _) => quote!(Full),
        };
        let List { natives: mut start, trees: mut start_tree } = self.expressions(start);
        let List { natives: end, trees: mut end_tree } = self.expressions(end);
        let mut holds_chars = None;
        if let Some(start) = start.first_mut().filter(|_| may_hold_chars) {
            let slot = self.slot(span);
            holds_chars = Some(self.fact(span, "is_char", &slot));
            *start = self.tied(&slot, start.clone(), Position::Operand, span);
        }
        let holds_chars = optional(holds_chars);
        let [start_tree, end_tree] = [start_tree.pop(), end_tree.pop()].map(child);
        let dots = if is_inclusive { quote_spanned!(span=> ..=) } else { quote_spanned!(span=> ..) };
        let tree = quote!(Node::Range { start: #start_tree, end: #end_tree, limits: Limits::#limits, holds_chars: #holds_chars });
        Both::new(span, quote!(#(#start)* #dots #(#end)*), tree)
    }
}
