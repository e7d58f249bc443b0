//! Blocks, statements, branches, loops and jumps.

use super::body::{Both, FactId, Generator, List};
use super::coercion::Position;
use super::slots::Outer;
use super::{at, child, dead_code, optional};
use crate::parse::tree::{
    Arm, Block, Expr, ExprKind, Head, Jump, LabelId, Let, Loop, Mutability, PatternKind, Statement, Unroll,
};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

impl Generator<'_> {
    /// The native code is in braces, after any label or `unsafe`.
    pub fn block(&mut self, block: &Block, position: Position, coerced_to: Option<FactId>) -> Both {
        let span = at(block.span);
        let outer_confirmations = std::mem::take(&mut self.confirmations);
        let label = block.label.as_ref();
        self.label_types.extend(label.map(|label| label.id).zip(coerced_to));
        let outside = self.confirm_not_hidden(block);
        let mut natives = TokenStream::new();
        // The statements since a batch of slots was opened, or else since the start.
        let mut run = TokenStream::new();
        let mut outer_batch = None;
        let mut trees = Vec::new();
        for statement in &block.statements {
            if self.slots.is_batch_full() {
                natives.extend(self.end_run(outer_batch.take(), std::mem::take(&mut run)));
                outer_batch = Some(self.slots.open_batch());
            }
            let Both { native, tree } = match statement {
                Statement::Let(declaration) => self.declaration(declaration),
                Statement::Expr(expr) => self.translate(expr, Position::Discarded, None),
                Statement::Item(item) => {
                    run.extend(quote!(#item));
                    continue;
                }
            };
            run.extend(quote_spanned!(span=> #native;));
            trees.push(tree);
        }
        let List { natives: tail, trees: mut tail_tree } =
            block.tail.iter().map(|tail| self.translate(tail, position, coerced_to)).collect();
        natives.extend(self.end_run(outer_batch, run));
        self.confirmations = outer_confirmations;

        let name = label.and_then(|label| label.name.as_ref()).map(|name| quote!(#name:));
        let keyword = block.is_unsafe.then(|| quote_spanned!(block.span=> unsafe));
        let mut native = quote_spanned!(span=> #name #keyword { #natives #(#tail)* });
        if let Some(outside) = outside {
            native = quote_spanned!(span=> { #outside #native });
        }
        let label = optional(label.map(|label| label.id));
        let tail = child(tail_tree.pop());
        Both { native, tree: quote!(Node::Block { label: #label, statements: &[#(#trees),*], tail: #tail }) }
    }

    /// The statements, after their slots and their confirmations.
    fn end_run(&mut self, outer_batch: Option<Outer>, statements: TokenStream) -> TokenStream {
        let slots = outer_batch.map(|outer| self.slots.close_batch(outer, &self.support));
        let confirmations = std::mem::take(&mut self.confirmations);
        let confirmations = (!confirmations.is_empty()).then(|| dead_code(confirmations));
        quote!(#slots #confirmations #statements)
    }

    /// A glob may import an item with the name of a variable from outside its block. A constant is no binding, and a
    /// function has another type. Returns the statement that goes before the block.
    fn confirm_not_hidden(&mut self, block: &Block) -> Option<TokenStream> {
        let mut outside = TokenStream::new();
        for &variable in &block.exposed {
            let variable = self.variable(variable, block.span);
            let slot = self.slot(block.span);
            let tie = quote_spanned!(at(block.span)=> #slot.tie_target(&#variable););
            self.confirmations.push(quote_spanned!(at(block.span)=> #tie { let #variable @ (_) = (); }));
            outside.extend(tie);
        }
        (!outside.is_empty()).then(|| dead_code(outside))
    }

    fn declaration(&mut self, declaration: &Let) -> Both {
        let Let { span, lints, pattern, .. } = declaration;
        let is_coerced = match &pattern.kind {
            PatternKind::Typed(inner, ty) => {
                let is_aggregate = matches!(**ty, syn::Type::Tuple(_) | syn::Type::Array(_));
                !is_aggregate && inner.borrows().is_none() && !matches!(inner.kind, PatternKind::Any)
            }
            _ => false,
        };
        let value = declaration.value.iter().map(|value| match is_coerced {
            true => self.coerced(value, Position::Extending),
            false => self.scrutinee(value, pattern.borrows(), Position::Extending),
        });
        let List { natives: value, trees: mut value_tree } = value.collect();
        let otherwise =
            declaration.otherwise.iter().map(|otherwise| self.translate(otherwise, Position::Discarded, None));
        let List { natives: otherwise, trees: mut otherwise_tree } = otherwise.collect();
        let Both { native, tree } = self.pattern(pattern);
        let value_tree = child(value_tree.pop());
        let otherwise_tree = child(otherwise_tree.pop());
        let both = Both {
            native: quote_spanned!(at(*span)=> #(#lints)* let #native #(= #value)* #(else { #otherwise })*),
            tree: quote!(Node::Let { pattern: &#tree, value: #value_tree, otherwise: #otherwise_tree }),
        };
        both.on_line(*span)
    }

    /// A `let` in a condition takes no brackets.
    pub fn condition(&mut self, condition: &Expr) -> Both {
        let span = condition.span;
        match &condition.kind {
            ExprKind::Matches(pattern, value) => {
                let Both { native: value, tree: value_tree } =
                    self.scrutinee(value, pattern.borrows(), Position::Operand);
                let Both { native, tree } = self.pattern(pattern);
                Both {
                    native: quote_spanned!(span=> let #native = #value),
                    tree: quote!(Node::Matches(&#tree, &#value_tree)),
                }
            }
            ExprKind::And(left, right) => {
                let mut operand = |operand: &Expr| match operand.kind {
                    ExprKind::Or(..) => self.expression(operand),
                    _ => self.condition(operand),
                };
                let Both { native: left, tree: left_tree } = operand(left);
                let Both { native: right, tree: right_tree } = operand(right);
                Both {
                    native: quote_spanned!(span=> #left && #right),
                    tree: quote!(Node::And(&#left_tree, &#right_tree)),
                }
            }
            ExprKind::Or(left, right) => {
                let Both { native: left, tree: left_tree } = self.expression(left);
                let Both { native: right, tree: right_tree } = self.expression(right);
                Both {
                    native: quote_spanned!(span=> #left || #right),
                    tree: quote!(Node::Or(&#left_tree, &#right_tree)),
                }
            }
            _ => self.expression(condition),
        }
    }

    pub fn conditional(
        &mut self,
        condition: &Expr,
        then: &Block,
        otherwise: Option<&Expr>,
        position: Position,
        coerced_to: Option<FactId>,
        span: Span,
    ) -> Both {
        // Without `else`, the value is `()`.
        let (position, coerced_to) =
            if otherwise.is_some() { (position, coerced_to) } else { (Position::Discarded, None) };
        let Both { native: test, tree: test_tree } = self.condition(condition);
        let Both { native: then, tree: then_tree } = self.block(then, position, coerced_to);
        let List { natives: otherwise, trees: mut otherwise_tree } =
            otherwise.iter().map(|otherwise| self.translate(otherwise, position, coerced_to)).collect();
        let otherwise_tree = child(otherwise_tree.pop());
        let tree = quote!(Node::If { condition: &#test_tree, then: &#then_tree, otherwise: #otherwise_tree });
        Both::new(span, quote_spanned!(at(span)=> if #test #then #(else { #otherwise })*), tree).on_line(span)
    }

    pub fn match_arms(
        &mut self,
        scrutinee: &Expr,
        arms: &[Arm],
        position: Position,
        coerced_to: Option<FactId>,
        span: Span,
    ) -> Both {
        // Only `ref` bindings and guards with effects can tell an element from a copy of it.
        let has_effects = arms.iter().any(|arm| arm.guard.as_ref().is_some_and(|guard| !guard.is_pure()));
        let borrows = arms.iter().filter_map(|arm| arm.pattern.borrows()).max();
        let mut keys = None;
        let Both { native, tree } = match has_effects.then(|| self.changeable_element(scrutinee)).flatten() {
            Some(element) => {
                keys = Some((element.checked_keys(&self.support), element.key_pattern()));
                Both { native: element.with_keys(), tree: element.tree }
            }
            None => self.scrutinee(scrutinee, borrows.or(has_effects.then_some(Mutability::Shared)), Position::Operand),
        };
        let List { natives: arms, trees } = arms.iter().map(|arm| self.arm(arm, position, coerced_to)).collect();
        let mut native = quote_spanned!(at(span)=> match #native { #(#arms,)* });
        if let Some((keys, pattern)) = keys {
            native = quote_spanned!(at(span)=> match #keys { #pattern => #native });
        }
        Both::new(span, native, quote!(Node::Match(&#tree, &[#(#trees),*]))).on_line(span)
    }

    fn arm(&mut self, arm: &Arm, position: Position, coerced_to: Option<FactId>) -> Both {
        let Both { native: pattern, tree: pattern_tree } = self.pattern(&arm.pattern);
        let List { natives: guard, trees: mut guard_tree } = self.expressions(&arm.guard);
        let Both { native, tree } = self.translate(&arm.body, position, coerced_to);
        let guard_tree = optional(guard_tree.pop());
        Both {
            native: quote!(#pattern #(if #guard)* => #native),
            tree: quote!(Arm { pattern: #pattern_tree, guard: #guard_tree, body: #tree }),
        }
    }

    pub fn repeat(&mut self, repeat: &Loop, coerced_to: Option<FactId>, span: Span) -> Both {
        let Loop { label, round, lints, .. } = repeat;
        self.label_types.extend(coerced_to.map(|fact| (label.id, fact)));
        let Both { native: head, tree: head_tree } = match &repeat.head {
            Head::Forever => Both { native: quote_spanned!(at(span)=> loop), tree: quote!(Head::Forever) },
            Head::While(condition) => {
                let Both { native, tree } = self.condition(condition);
                Both { native: quote_spanned!(at(span)=> while #native), tree: quote!(Head::While(&#tree)) }
            }
            Head::For(pattern, source) => {
                let Both { native: source, tree: source_tree } = self.expression(source);
                let Both { native, tree } = self.pattern(pattern);
                Both {
                    native: quote_spanned!(at(span)=> for #native in #source),
                    tree: quote!(Head::For(&#tree, &#source_tree)),
                }
            }
        };
        let Both { native, tree } = self.block(&repeat.body, Position::Discarded, None);
        let unroll = match repeat.unroll {
            Unroll::Default => quote!(Unroll::Auto),
            Unroll::Fully => quote!(Unroll::Fully),
            Unroll::By(factor) => quote!(Unroll::By(#factor)),
        };
        let name = label.name.as_ref().map(|name| quote!(#name:));
        let label = label.id;
        let tree = quote!(Node::Loop { label: #label, round: #round, unroll: #unroll, head: #head_tree, body: &#tree });
        Both::new(span, quote_spanned!(at(span)=> { #(#lints)* #name #head #native }), tree).on_line(span)
    }

    pub fn jump(&mut self, kind: &Jump, target: LabelId, value: Option<&Expr>, span: Span) -> Both {
        let coerced_to = self.label_types.get(&target).copied();
        let List { natives, mut trees } =
            value.iter().map(|value| self.translate(value, Position::Operand, coerced_to)).collect();
        let native = match kind {
            Jump::Break(label) => quote_spanned!(at(span)=> break #label #(#natives)*),
            Jump::Continue(label) => quote_spanned!(at(span)=> continue #label),
            Jump::Return => quote_spanned!(at(span)=> return #(#natives)*),
        };
        let value = child(trees.pop());
        Both::new(span, native, quote!(Node::Break(#target, #value))).on_line(span)
    }
}
