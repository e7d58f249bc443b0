//! Blocks, statements, branches, loops and jumps.

use super::hints::Source;
use super::scope::OpenLabel;
use super::tree::{
    Arm, Block, Expr, ExprKind, Head, Jump, Label, LabelId, Let, Loop, Pattern, PatternKind, Statement, Unroll,
};
use super::{Parser, is_lint, lints, refuse, spelling};
use proc_macro2::Ident;
use syn::spanned::Spanned;
use syn::{Attribute, BinOp, Item, LitInt, Meta, Pat, Result, Stmt, UseName, UseRename, UseTree};

const MOST_UNROLLED: u32 = 1024;

fn has_let(condition: &syn::Expr) -> bool {
    match condition {
        syn::Expr::Binary(both) => matches!(both.op, BinOp::And(_)) && (has_let(&both.right) || has_let(&both.left)),
        other => matches!(other, syn::Expr::Let(_)),
    }
}

fn unroll(attributes: &[Attribute]) -> Result<Unroll> {
    // rustc never sees a loop's attributes, so it cannot report a misspelt one. Tools' attributes have longer paths.
    for attribute in attributes {
        let is_unknown = attribute.path().get_ident().is_some_and(|name| name != "unroll" && name != "doc");
        if is_unknown && !is_lint(attribute) {
            return refuse(attribute.path().span(), "a loop takes `#[unroll]`, `#[unroll(n)]` and lint levels");
        }
    }
    let Some(attribute) = attributes.iter().find(|attribute| attribute.path().is_ident("unroll")) else {
        return Ok(Unroll::Default);
    };
    if let Meta::Path(_) = attribute.meta {
        return Ok(Unroll::Fully);
    }
    let factor: LitInt = attribute.parse_args()?;
    match factor.base10_parse() {
        Ok(factor @ 1..=MOST_UNROLLED) => Ok(Unroll::By(factor)),
        _ => refuse(factor.span(), format!("unroll by 1 to {MOST_UNROLLED}")),
    }
}

/// The names that a block's items add to it, where they could hide a variable.
#[derive(Default)]
struct Declared {
    names: Vec<Ident>,
    has_glob: bool,
}

impl Declared {
    fn add_item(&mut self, item: &Item) -> Result<()> {
        match item {
            Item::Use(import) => self.add_import(&import.tree),
            Item::Const(constant) => self.names.push(constant.ident.clone()),
            Item::Fn(function) => self.names.push(function.sig.ident.clone()),
            Item::Struct(definition) => self.names.push(definition.ident.clone()),
            Item::Type(_) | Item::Enum(_) => {}
            _ => return refuse(item.span(), "define this outside the kernel"),
        }
        Ok(())
    }

    fn add_import(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.add_import(&path.tree),
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_import(tree);
                }
            }
            UseTree::Name(UseName { ident: name }) | UseTree::Rename(UseRename { rename: name, .. }) => {
                self.names.push(name.clone())
            }
            UseTree::Glob(_) => self.has_glob = true,
        }
    }
}

impl Parser<'_> {
    pub(super) fn control(&mut self, expr: &syn::Expr) -> Result<Expr> {
        match expr {
            syn::Expr::Block(labelled) => {
                let label = labelled.label.as_ref().map(|label| self.open_label(Some(label), None));
                let block = self.block(&labelled.block)?;
                if label.is_some() {
                    self.scope.labels.pop();
                }
                let span = block.span;
                Ok(ExprKind::Block(Block { label, ..block }).at(span))
            }
            syn::Expr::Unsafe(unchecked) => {
                let block = Block { is_unsafe: true, ..self.block(&unchecked.block)? };
                Ok(ExprKind::Block(block).at(unchecked.unsafe_token.span))
            }
            syn::Expr::Match(matching) => {
                let scrutinee = self.boxed(&matching.expr)?;
                let mut arms = Vec::new();
                for arm in &matching.arms {
                    arms.push(self.arm(&arm.pat, |this| this.expression(&arm.body))?);
                }
                Ok(ExprKind::Match(scrutinee, arms).at(matching.match_token.span))
            }
            syn::Expr::Loop(repeat) => {
                let kind = self.repeat(&repeat.attrs, &repeat.label, &repeat.body, |_| Ok(Head::Forever))?;
                Ok(kind.at(repeat.loop_token.span))
            }
            syn::Expr::While(repeat) => {
                let head = |this: &mut Self| this.condition(&repeat.cond).map(Head::While);
                Ok(self.repeat(&repeat.attrs, &repeat.label, &repeat.body, head)?.at(repeat.while_token.span))
            }
            syn::Expr::ForLoop(repeat) => {
                let source = self.expression(&repeat.expr)?;
                let head = |this: &mut Self| {
                    let pattern = this.bind(&repeat.pat, Source { value: Some(&source), ..Source::default() })?;
                    Ok(Head::For(Box::new(pattern), source))
                };
                Ok(self.repeat(&repeat.attrs, &repeat.label, &repeat.body, head)?.at(repeat.for_token.span))
            }
            syn::Expr::Break(jump) => {
                let span = jump.break_token.span;
                let label = self.scope.label(jump.label.as_ref(), span)?;
                label.has_value |= jump.expr.is_some();
                let target = label.id;
                let value = self.optional(jump.expr.as_deref())?;
                Ok(ExprKind::Jump { kind: Jump::Break(jump.label.clone()), target, value }.at(span))
            }
            syn::Expr::Continue(jump) => {
                let span = jump.continue_token.span;
                let Some(target) = self.scope.label(jump.label.as_ref(), span)?.round else {
                    return refuse(span, "only a loop can be continued");
                };
                Ok(ExprKind::Jump { kind: Jump::Continue(jump.label.clone()), target, value: None }.at(span))
            }
            syn::Expr::Return(jump) => {
                let value = self.optional(jump.expr.as_deref())?;
                self.returns_reference |= value.as_deref().is_some_and(Expr::may_be_reference);
                Ok(ExprKind::Jump { kind: Jump::Return, target: self.function, value }.at(jump.return_token.span))
            }
            syn::Expr::Try(attempt) => {
                Ok(ExprKind::Try(self.boxed(&attempt.expr)?, self.function).at(attempt.question_token.span))
            }
            _ => refuse(expr.span(), "this expression is not available in a kernel"),
        }
    }

    fn open_label(&mut self, written: Option<&syn::Label>, round: Option<LabelId>) -> Label {
        let id = self.new_label();
        let name = written.map(|written| self.scope.hygiene.name_of(&written.name.ident));
        self.scope.labels.push(OpenLabel { name, id, round, has_value: false });
        Label { id, name: written.map(|written| written.name.clone()) }
    }

    fn repeat(
        &mut self,
        attributes: &[Attribute],
        label: &Option<syn::Label>,
        body: &syn::Block,
        head: impl FnOnce(&mut Self) -> Result<Head>,
    ) -> Result<ExprKind> {
        let mark = self.scope.mark();
        let round = self.new_label();
        let label = self.open_label(label.as_ref(), Some(round));
        let head = head(self)?;
        let body = self.block(body)?;
        let has_value = self.scope.labels.pop().is_some_and(|label| label.has_value);
        self.scope.restore(mark);
        let unroll = unroll(attributes)?;
        Ok(ExprKind::Loop(Box::new(Loop { label, round, unroll, lints: lints(attributes), head, body, has_value })))
    }

    /// A condition leaves its bindings visible.
    fn condition(&mut self, condition: &syn::Expr) -> Result<Expr> {
        match condition {
            syn::Expr::Let(test) => {
                let value = self.boxed(&test.expr)?;
                let pattern = self.bind(&test.pat, Source { value: Some(&value), ..Source::default() })?;
                Ok(ExprKind::Matches(Box::new(pattern), value).at(test.let_token.span))
            }
            syn::Expr::Binary(both) if has_let(condition) => {
                let left = Box::new(self.condition(&both.left)?);
                let right = Box::new(self.condition(&both.right)?);
                Ok(ExprKind::And(left, right).at(both.op.span()))
            }
            _ => self.expression(condition),
        }
    }

    pub(super) fn conditional(&mut self, conditional: &syn::ExprIf) -> Result<Expr> {
        let mark = self.scope.mark();
        let condition = Box::new(self.condition(&conditional.cond)?);
        let then = self.block(&conditional.then_branch)?;
        self.scope.restore(mark);
        let otherwise = self.optional(conditional.else_branch.as_ref().map(|(_, branch)| &**branch))?;
        Ok(ExprKind::If { condition, then, otherwise }.at(conditional.if_token.span))
    }

    pub(super) fn arm(&mut self, guarded: &Pat, body: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Arm> {
        let mark = self.scope.mark();
        let (pattern, guard) = match guarded {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
            pattern => (pattern, None),
        };
        let pattern = self.bind(pattern, Source::default())?;
        if let Some(guard) = guard {
            if has_let(guard) {
                return refuse(guard.span(), "a guard in a kernel cannot hold `let`; test it inside the arm");
            }
            if binds_in_alternatives(&pattern) {
                let reason = "a guard in a kernel cannot follow alternatives that bind names; write one arm for each";
                return refuse(guard.span(), reason);
            }
        }
        let guard = self.optional(guard)?.map(|guard| *guard);
        let body = body(self)?;
        self.scope.restore(mark);
        Ok(Arm { pattern, guard, body })
    }

    fn local(&mut self, local: &syn::Local) -> Result<Let> {
        let init = local.init.as_ref();
        let value = self.optional(init.map(|init| &*init.expr))?.map(|value| *value);
        let diverge = init.and_then(|init| init.diverge.as_ref());
        let otherwise = self.optional(diverge.map(|(_, otherwise)| &**otherwise))?.map(|otherwise| *otherwise);
        let pattern = self.bind(&local.pat, Source { value: value.as_ref(), ty: None, is_whole: true })?;
        if value.is_none() {
            for variable in pattern.variables() {
                self.scope.variables[variable].is_deferred = true;
            }
        }
        Ok(Let { span: local.let_token.span, lints: lints(&local.attrs), pattern, value, otherwise })
    }

    pub(super) fn block(&mut self, block: &syn::Block) -> Result<Block> {
        let mark = self.scope.mark();
        let mut parsed = Block::new(block.brace_token.span.join(), Vec::new(), None);
        let mut declared = Declared::default();
        for (position, statement) in block.stmts.iter().enumerate() {
            let (expr, has_semicolon) = match statement {
                Stmt::Local(local) => {
                    parsed.statements.push(Statement::Let(Box::new(self.local(local)?)));
                    continue;
                }
                Stmt::Item(item) => {
                    declared.add_item(item)?;
                    parsed.statements.push(Statement::Item(Box::new(item.clone())));
                    continue;
                }
                Stmt::Expr(expr, semicolon) => (self.expression(expr)?, semicolon.is_some()),
                Stmt::Macro(call) => (self.macro_call(&call.mac)?, call.semi_token.is_some()),
            };
            if position + 1 == block.stmts.len() && !has_semicolon {
                parsed.tail = Some(Box::new(expr));
            } else {
                parsed.statements.push(Statement::Expr(expr));
            }
        }
        self.scope.restore(mark);

        let outer = self.scope.outer_uses(mark);
        let is_hidden = |name: &&Ident| {
            let is_root = |path: &str| path.split('.').next() == Some(&spelling(name));
            outer.iter().any(|&variable| is_root(&self.scope.variables[variable].name))
        };
        if let Some(name) = declared.names.iter().find(is_hidden) {
            return refuse(name.span(), "in a kernel, an item cannot have the name of a variable; rename one of them");
        }
        if declared.has_glob {
            parsed.exposed = outer;
        }
        Ok(parsed)
    }
}

fn binds_in_alternatives(pattern: &Pattern) -> bool {
    let mut binds = false;
    pattern.walk(&mut |part| binds |= matches!(part.kind, PatternKind::Or(_)) && !part.variables().is_empty());
    binds
}
