//! Blocks, statements, branches, loops and jumps.

use super::at;
use super::body::{Body, Both, Label, child, optional};
use super::scope::Key;
use crate::parse::{is_capitalised, is_lint, refuse, unroll};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Arm, Attribute, BinOp, Block, Expr, ExprIf, Ident, Item, Lifetime, Local, Pat, Result, Stmt, UseName, UseRename,
    UseTree,
};

fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(binary) => matches!(binary.op, BinOp::And(_)) && (has_let(&binary.left) || has_let(&binary.right)),
        other => matches!(other, Expr::Let(_)),
    }
}

/// The names that an item adds to its block, where they could hide a variable.
fn declared_names(item: &Item, names: &mut Vec<Ident>) -> Result<()> {
    fn imported(tree: &UseTree, parent: Option<&Ident>, names: &mut Vec<Ident>) -> Result<()> {
        match tree {
            UseTree::Path(path) => return imported(&path.tree, Some(&path.ident), names),
            UseTree::Group(group) => return group.items.iter().try_for_each(|tree| imported(tree, parent, names)),
            UseTree::Name(UseName { ident: name }) | UseTree::Rename(UseRename { rename: name, .. }) => {
                names.push(name.clone())
            }
            UseTree::Glob(_) if parent.is_some_and(is_capitalised) => {}
            UseTree::Glob(glob) => return refuse(glob.span(), "inside a kernel, import from a module by name"),
        }
        Ok(())
    }
    match item {
        Item::Use(import) => return imported(&import.tree, None, names),
        Item::Const(constant) => names.push(constant.ident.clone()),
        Item::Fn(function) => names.push(function.sig.ident.clone()),
        Item::Struct(definition) => names.push(definition.ident.clone()),
        _ => {}
    }
    Ok(())
}

impl Body {
    pub fn control(&mut self, expr: &Expr) -> Result<Both> {
        let mark = self.scope.mark();
        let both = match expr {
            Expr::Block(block) => {
                let label = block.label.as_ref();
                let number = label.map(|label| self.enter(Some(&label.name), false));
                let Both { native, tree } = self.block(&block.block, number)?;
                self.labels.truncate(self.labels.len() - usize::from(label.is_some()));
                Both::new(block.block.brace_token.span.join(), quote!(#label #native), tree)
            }
            Expr::Unsafe(block) => {
                let (Both { native, tree }, keyword) = (self.block(&block.block, None)?, block.unsafe_token);
                Both::new(keyword.span, quote!(#keyword #native), tree)
            }
            Expr::If(conditional) => self.conditional(conditional)?,
            Expr::Match(matching) => {
                let (Both { native, tree }, span) = (self.expression(&matching.expr)?, matching.match_token.span);
                let (arms, arm_trees) =
                    matching.arms.iter().map(|arm| self.arm(arm)).collect::<Result<_>>().map(super::body::unzip)?;
                Both::new(
                    span,
                    quote_spanned!(at(span)=> match #native { #(#arms,)* }),
                    quote!(Node::Match(&#tree, &[#(#arm_trees),*])),
                )
                .on_line(span)
            }
            Expr::Loop(repeat) => {
                let span = repeat.loop_token.span;
                self.repeat(span, &repeat.attrs, &repeat.label, &repeat.body, |_| {
                    Ok((quote_spanned!(at(span)=> loop), quote!(Head::Forever)))
                })?
            }
            Expr::While(repeat) => {
                self.repeat(repeat.while_token.span, &repeat.attrs, &repeat.label, &repeat.body, |this| {
                    let Both { native, tree } = this.condition(&repeat.cond)?;
                    Ok((quote_spanned!(at(repeat.while_token.span)=> while #native), quote!(Head::While(&#tree))))
                })?
            }
            Expr::ForLoop(repeat) => {
                let (Both { native: source, tree: source_tree }, span) =
                    (self.expression(&repeat.expr)?, repeat.for_token.span);
                self.repeat(span, &repeat.attrs, &repeat.label, &repeat.body, |this| {
                    let Both { native, tree } = this.bind(&repeat.pat, Some(&repeat.expr))?;
                    Ok((quote_spanned!(at(span)=> for #native in #source), quote!(Head::For(&#tree, &#source_tree))))
                })?
            }
            Expr::Break(jump) => {
                let (span, label) = (jump.break_token.span, &jump.label);
                let (number, (value, tree)) =
                    (self.target(label.as_ref(), span)?, self.expressions(jump.expr.as_deref())?);
                let tree = child(tree.first());
                Both::new(span, quote_spanned!(at(span)=> break #label #(#value)*), quote!(Node::Break(#number, #tree)))
                    .on_line(span)
            }
            Expr::Continue(jump) => {
                let (span, label) = (jump.continue_token.span, &jump.label);
                let number = self.target(label.as_ref(), span)? + 1;
                Both::new(span, quote_spanned!(at(span)=> continue #label), quote!(Node::Break(#number, None)))
            }
            Expr::Return(jump) => {
                let ((value, tree), span, label) =
                    (self.expressions(jump.expr.as_deref())?, jump.return_token.span, self.function.label);
                let (native, tree) =
                    (self.returning(span, quote_spanned!(at(span)=> (#(#value)*))), child(tree.first()));
                Both::new(span, native, quote!(Node::Break(#label, #tree))).on_line(span)
            }
            Expr::Try(attempt) => {
                let (Both { native, tree }, span, label) =
                    (self.expression(&attempt.expr)?, attempt.question_token.span, self.function.label);
                let (slot, fact) = self.slot_fact(span, "type_of");
                let leave = self.returning(span, quote_spanned!(at(span)=> #slot.tie(::core::option::Option::None)));
                let native = quote_spanned!(at(span)=> match #native {
                    ::core::option::Option::Some(__value) => __value,
                    ::core::option::Option::None => #leave,
                });
                Both::new(span, native, quote!(Node::Try(&#tree, #label, #fact)))
            }
            _ => return refuse(expr.span(), "this expression is not available in a kernel"),
        };
        self.scope.restore(mark);
        Ok(both)
    }

    fn returning(&self, span: Span, value: TokenStream) -> TokenStream {
        match self.function.wraps_result {
            true => quote_spanned!(at(span)=> return ::core::option::Option::Some(#value)),
            false => quote_spanned!(at(span)=> return #value),
        }
    }

    fn enter(&mut self, name: Option<&Lifetime>, is_loop: bool) -> u32 {
        let number = self.new_label();
        self.labels.push(Label { name: name.cloned(), number, is_loop });
        number
    }

    fn target(&self, name: Option<&Lifetime>, span: Span) -> Result<u32> {
        let key = |name: &Lifetime| Key::new(name.ident.to_string(), name.ident.span());
        let is_target =
            |label: &&Label| if name.is_some() { label.name.as_ref().map(key) == name.map(key) } else { label.is_loop };
        self.labels.iter().rev().find(is_target).map_or_else(
            || refuse(span, "there is no such loop in this kernel; `return` ends a work-item"),
            |label| Ok(label.number),
        )
    }

    fn repeat(
        &mut self,
        span: Span,
        attributes: &[Attribute],
        label: &Option<syn::Label>,
        body: &Block,
        head: impl FnOnce(&mut Self) -> Result<(TokenStream, TokenStream)>,
    ) -> Result<Both> {
        let number = self.enter(label.as_ref().map(|label| &label.name), true);
        let ((head, head_tree), Both { native, tree }) = (head(self)?, self.block(body, None)?);
        self.labels.pop();
        let (unroll, lints) = (optional(unroll(attributes)?), attributes.iter().filter(|attribute| is_lint(attribute)));
        let tree = quote!(Node::Loop { label: #number, unroll: #unroll, head: #head_tree, body: &#tree });
        Ok(Both::new(span, quote_spanned!(at(span)=> { #(#lints)* #label #head #native }), tree).on_line(span))
    }

    /// A condition leaves its bindings visible, and a `let` in it takes no brackets.
    fn condition(&mut self, condition: &Expr) -> Result<Both> {
        match condition {
            Expr::Let(test) => {
                let (Both { native: value, tree: value_tree }, keyword) =
                    (self.expression(&test.expr)?, test.let_token);
                let Both { native, tree } = self.bind(&test.pat, Some(&test.expr))?;
                Ok(Both {
                    native: quote!(#keyword #native = #value),
                    tree: quote!(Node::Matches(&#tree, &#value_tree)),
                })
            }
            Expr::Binary(both) if has_let(condition) => {
                let (Both { native: left, tree: left_tree }, Both { native: right, tree: right_tree }, and) =
                    (self.condition(&both.left)?, self.condition(&both.right)?, both.op);
                Ok(Both { native: quote!(#left #and #right), tree: quote!(Node::And(&#left_tree, &#right_tree)) })
            }
            _ => self.expression(condition),
        }
    }

    fn conditional(&mut self, conditional: &ExprIf) -> Result<Both> {
        let (mark, span) = (self.scope.mark(), conditional.if_token.span);
        let (Both { native: test, tree: test_tree }, Both { native: then, tree: then_tree }) =
            (self.condition(&conditional.cond)?, self.block(&conditional.then_branch, None)?);
        self.scope.restore(mark);
        let (otherwise, otherwise_tree) =
            self.expressions(conditional.else_branch.as_ref().map(|branch| &*branch.1))?;
        let otherwise_tree = child(otherwise_tree.first());
        let tree = quote!(Node::If { condition: &#test_tree, then: &#then_tree, otherwise: #otherwise_tree });
        Ok(Both::new(span, quote_spanned!(at(span)=> if #test #then #(else { #otherwise })*), tree).on_line(span))
    }

    fn arm(&mut self, arm: &Arm) -> Result<Both> {
        let mark = self.scope.mark();
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let Both { native: native_pattern, tree: pattern_tree } = self.bind(pattern, None)?;
        match guard {
            Some(guard) if has_let(guard) => {
                return refuse(guard.span(), "a guard in a kernel cannot hold `let`; test it inside the arm");
            }
            Some(guard) if self.scope.mark() > mark && super::pattern::binds_in_alternatives(pattern) => {
                return refuse(
                    guard.span(),
                    "a guard in a kernel cannot follow alternatives that bind names; write one arm for each",
                );
            }
            _ => {}
        }
        let ((guard, guard_tree), Both { native, tree }) = (self.expressions(guard)?, self.expression(&arm.body)?);
        self.scope.restore(mark);
        let guard_tree = guard_tree.first().map_or(quote!(None), |tree| quote!(Some(#tree)));
        Ok(Both {
            native: quote!(#native_pattern #(if #guard)* => #native),
            tree: quote!(Arm { pattern: #pattern_tree, guard: #guard_tree, body: #tree }),
        })
    }

    fn local(&mut self, local: &Local) -> Result<Both> {
        let value = local.init.as_ref().map(|init| &*init.expr);
        let (natives, trees) = self.expressions(value)?;
        let (otherwise, otherwise_tree) =
            self.expressions(local.init.as_ref().and_then(|init| Some(&*init.diverge.as_ref()?.1)))?;
        let (Both { native, tree }, span) = (self.bind(&local.pat, value)?, local.let_token.span);
        let (value, otherwise_tree, lints) = (
            child(trees.first()),
            child(otherwise_tree.first()),
            local.attrs.iter().filter(|attribute| is_lint(attribute)),
        );
        let native = quote_spanned!(at(span)=> #(#lints)* let #native #(= #natives)* #(else { #otherwise })*;);
        Ok(Both { native, tree: quote!(Node::Let { pattern: &#tree, value: #value, otherwise: #otherwise_tree }) }
            .on_line(span))
    }

    /// The native code is in braces.
    pub fn block(&mut self, block: &Block, label: Option<u32>) -> Result<Both> {
        let (mark, outer_preludes) = (self.scope.mark(), std::mem::take(&mut self.preludes));
        let (mut natives, mut trees, mut tail, mut item_names) = (TokenStream::new(), Vec::new(), None, Vec::new());
        for (position, statement) in block.stmts.iter().enumerate() {
            let (both, semicolon) = match statement {
                Stmt::Local(local) => (self.local(local)?, None),
                Stmt::Expr(expr, semicolon) => (self.expression(expr)?, Some(*semicolon)),
                Stmt::Macro(call) => (self.macro_call(&call.mac)?, Some(call.semi_token)),
                Stmt::Item(
                    item @ (Item::Const(_)
                    | Item::Use(_)
                    | Item::Type(_)
                    | Item::Fn(_)
                    | Item::Struct(_)
                    | Item::Enum(_)),
                ) => {
                    declared_names(item, &mut item_names)?;
                    natives.extend(quote!(#item));
                    continue;
                }
                Stmt::Item(item) => return refuse(item.span(), "define this outside the kernel"),
            };
            natives.extend(self.preludes.drain(..).chain([both.native]));
            match semicolon {
                Some(None) if position + 1 == block.stmts.len() => tail = Some(both.tree),
                _ => {
                    natives.extend(semicolon.map(|_| quote!(;)));
                    trees.push(both.tree);
                }
            }
        }
        self.scope.restore(mark);
        self.preludes = outer_preludes;
        if let Some(name) =
            item_names.iter().find(|name| self.scope.variables.iter().any(|variable| **name == variable.name))
        {
            return refuse(name.span(), "in a kernel, an item cannot have the name of a variable; rename one of them");
        }
        let (label, tail) = (optional(label), child(tail.as_ref()));
        let tree = quote!(Node::Block { label: #label, statements: &[#(#trees),*], tail: #tail });
        Ok(Both { native: quote_spanned!(at(block.brace_token.span.join())=> { #natives }), tree })
    }
}
