//! Operators. Each names its operands' types in dead code, so that its `#[device]` overload can be found.

use super::body::{Both, FactId, Generator};
use super::{at, dead_code, variant_name};
use crate::parse::tree::{Expr, ExprKind, Operator};
use crate::parse::{Author, hidden};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// Whether an operator is `+=` or one of its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    Assigning,
}

/// With the user's span, an operation outside a kernel panics at the user's line.
fn symbol(operator: Operator, form: Form, span: Span) -> TokenStream {
    let text = match operator {
        Operator::Add => "+",
        Operator::Sub | Operator::Neg => "-",
        Operator::Mul => "*",
        Operator::Div => "/",
        Operator::Rem => "%",
        Operator::BitAnd => "&",
        Operator::BitOr => "|",
        Operator::BitXor => "^",
        Operator::Shl => "<<",
        Operator::Shr => ">>",
        Operator::Eq => "==",
        Operator::Ne => "!=",
        Operator::Lt => "<",
        Operator::Le => "<=",
        Operator::Gt => ">",
        Operator::Ge => ">=",
        Operator::Not => "!",
    };
    let text = if form == Form::Assigning { format!("{text}=") } else { text.into() };
    let mut symbol = TokenStream::new();
    for (position, letter) in text.char_indices() {
        let spacing =
            if position + 1 == text.len() { proc_macro2::Spacing::Alone } else { proc_macro2::Spacing::Joint };
        let mut mark = proc_macro2::Punct::new(letter, spacing);
        mark.set_span(span);
        mark.to_tokens(&mut symbol);
    }
    symbol
}

/// The constant by which `lang::overload` knows an operator.
pub fn code(operator: &Ident, form: Form, support: &TokenStream) -> TokenStream {
    let offset = (form == Form::Assigning).then(|| quote!(+ #support::ASSIGNING));
    quote!({ #support::syntax::Operator::#operator as u8 #offset })
}

fn can_fault(operator: Operator) -> bool {
    use Operator::{Add, Div, Mul, Neg, Rem, Shl, Shr, Sub};
    matches!(operator, Add | Sub | Mul | Div | Rem | Shl | Shr | Neg)
}

/// Whether anything could tell which side of `place op= value` is evaluated first.
fn order_shows(place: &Expr, value: &Expr) -> bool {
    let is_fixed = matches!(value.kind, ExprKind::Literal(_) | ExprKind::Constant(_));
    !(is_fixed || place.is_path() || value.is_trivial() && place.is_pure())
}

/// The slot of an operator's operands, and the fact of its overload.
struct Overload {
    slot: TokenStream,
    fact: FactId,
}

impl Generator<'_> {
    fn overload(&mut self, operator: Operator, form: Form, span: Span) -> Overload {
        let slot = self.slot(span);
        let support = &self.support;
        let code = code(&variant_name(if operator == Operator::Ne { Operator::Eq } else { operator }), form, support);
        let found = quote_spanned!(at(span)=> (&#support::Operands::<#code, _, _>(#slot)).find_overload());
        Overload { fact: self.fact(span, "overload", found), slot }
    }

    /// `operands` are references to both, and `operation` uses them.
    fn operate(
        &self,
        operator: Operator,
        slot: &TokenStream,
        operands: TokenStream,
        operation: TokenStream,
        span: Span,
    ) -> TokenStream {
        let tie = dead_code(quote_spanned!(at(span)=> #slot.tie_operands(#operands);));
        let operation = if can_fault(operator) { self.guarded(span, operation) } else { operation };
        quote_spanned!(at(span)=> { #tie #operation })
    }

    pub fn unary(&mut self, operator: Operator, operand: &Expr, span: Span) -> Both {
        let Both { native, tree } = self.expression(operand);
        let Overload { slot, fact } = self.overload(operator, Form::Plain, span);
        // No code of the user's is in the scope of this name, so it can have the user's span.
        let operand = Ident::new("__operand", span);
        let symbol = symbol(operator, Form::Plain, span);
        let operation = self.operate(operator, &slot, quote!(&#operand, &()), quote!(#symbol #operand), span);
        let name = variant_name(operator);
        let tree = quote!(Node::Operation { operator: Operator::#name, operands: &[#tree], overload: Some(#fact) });
        Both::new(span, quote_spanned!(at(span)=> match #native { #operand => #operation }), tree).on_line(span)
    }

    pub fn binary(&mut self, operator: Operator, left: &Expr, right: &Expr, span: Span) -> Both {
        let are_paths = [left.is_path(), right.is_path()];
        let Both { native: left, tree: left_tree } = self.expression(left);
        let Both { native: right, tree: right_tree } = self.expression(right);
        let symbol = symbol(operator, Form::Plain, span);
        let name = variant_name(operator);
        let tree = |overload| quote!(Node::Operation { operator: Operator::#name, operands: &[#left_tree, #right_tree], overload: #overload });
        // Lowering finds an order by the operands' type, and likewise every operator in a built-in.
        let is_order = matches!(operator, Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge);
        if is_order || self.author == Author::Library {
            return Both::new(span, quote!(#left #symbol #right), tree(quote!(None))).on_line(span);
        }
        let Overload { slot, fact } = self.overload(operator, Form::Plain, span);
        // A comparison does not move what it names.
        if matches!(operator, Operator::Eq | Operator::Ne) && are_paths.contains(&true) {
            let mut ties = TokenStream::new();
            let mut sides = [left, right];
            for ((side, is_path), tie) in sides.iter_mut().zip(are_paths).zip(["tie_left", "tie_right"]) {
                let tie = Ident::new(tie, at(span));
                if is_path {
                    ties.extend(quote_spanned!(at(span)=> #slot.#tie(#side);));
                } else {
                    let live = self.live(&slot);
                    *side = quote_spanned!(at(span)=> #live.#tie(#side));
                }
            }
            let [left, right] = sides;
            let ties = dead_code(ties);
            let native = quote_spanned!(at(span)=> ({ #ties }, #left #symbol #right).1);
            return Both::new(span, native, tree(quote!(Some(#fact)))).on_line(span);
        }
        // No code of the user's is in the scope of these names, so they can have the user's span.
        let [a, b] = ["__a", "__b"].map(|name| Ident::new(name, span));
        let operation = self.operate(operator, &slot, quote!(&#a, &#b), quote!(#a #symbol #b), span);
        let native = quote_spanned!(at(span)=> match (#left, #right) { (#a, #b) => #operation });
        Both::new(span, native, tree(quote!(Some(#fact)))).on_line(span)
    }

    /// `place op= value`. Rust evaluates the value first if both are primitives, and otherwise the place.
    pub fn update(&mut self, operator: Operator, place: &Expr, value: &Expr, span: Span) -> Both {
        let Both { native: native_value, tree: value_tree } = self.expression(value);
        let Overload { slot, fact } = self.overload(operator, Form::Assigning, span);
        let symbol = symbol(operator, Form::Assigning, span);

        let operand = hidden("__operand");
        let [target, given] = ["__target", "__given"].map(|name| Ident::new(name, span));
        let operation = quote_spanned!(span=> *#target #symbol #given);
        let operation = self.operate(operator, &slot, quote!(&*#target, &#given), operation, span);
        let change = quote_spanned!(at(span)=> { let #given = #operand; #operation });

        let mut place_first = None;
        let mut located = self.updated_place(place);
        let place_tree = std::mem::take(&mut located.tree);
        let native = if order_shows(place, value) {
            // Whichever side rustc evaluates first gives the answer.
            let is_place_first = quote_spanned!(at(span)=> 'first: {
                #[allow(unreachable_code)]
                { *{ break 'first true; #slot.left() } #symbol { break 'first false; #slot.right() }; false }
            });
            place_first = Some(self.fact(span, "value", &is_place_first));
            let early = self.updated_place(place).checked_keys(&self.support);
            let late = located.keys(&self.support);
            let update = located.update_with_keys(&self.support, &target, change);
            let keys = located.key_pattern();
            quote_spanned!(at(span)=>
                match (if #is_place_first { ::core::option::Option::Some(#early) } else { ::core::option::Option::None }, #native_value) {
                    (__early, #operand) => match match __early {
                        ::core::option::Option::Some(__keys) => __keys,
                        ::core::option::Option::None => #late,
                    } { #keys => #update }
                }
            )
        } else {
            let update = located.update(&self.support, &target, change);
            quote_spanned!(at(span)=> match (#native_value,) { (#operand,) => #update })
        };
        let name = variant_name(operator);
        let place_first = super::optional(place_first);
        let tree = quote!(Node::Update {
            operator: Operator::#name, place: &#place_tree, value: &#value_tree, overload: #fact, place_first: #place_first
        });
        Both::new(span, native, tree).on_line(span)
    }
}
