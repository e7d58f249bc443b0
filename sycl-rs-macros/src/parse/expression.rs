//! Values, places, operators and assignments.

use super::scope::Resolution;
use super::tree::{
    Block, Brackets, Expr, ExprKind, Let, Mutability, Operator, Pattern, PatternKind, Statement, Variant, VariantKind,
};
use super::{Parser, bare, hints, is_capitalised, lone_ident, member_name, refuse, spelling};
use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{BinOp, ExprLit, Lit, Path, RangeLimits, Result, Stmt, UnOp};

/// How deep one body's expressions may nest. rustc itself gives out at a few thousand.
const DEPTH: usize = 1_000;

/// The operators that a reducer may have.
const REDUCING: [Operator; 5] = [Operator::Add, Operator::Mul, Operator::BitAnd, Operator::BitOr, Operator::BitXor];

const COMPARING: [Operator; 6] = [Operator::Eq, Operator::Ne, Operator::Lt, Operator::Le, Operator::Gt, Operator::Ge];

enum BinaryKind {
    Plain(Operator),
    Assigning(Operator),
    And,
    Or,
}

fn binary_kind(op: &BinOp) -> Result<BinaryKind> {
    use BinaryKind::{Assigning, Plain};
    Ok(match op {
        BinOp::Add(_) => Plain(Operator::Add),
        BinOp::Sub(_) => Plain(Operator::Sub),
        BinOp::Mul(_) => Plain(Operator::Mul),
        BinOp::Div(_) => Plain(Operator::Div),
        BinOp::Rem(_) => Plain(Operator::Rem),
        BinOp::BitAnd(_) => Plain(Operator::BitAnd),
        BinOp::BitOr(_) => Plain(Operator::BitOr),
        BinOp::BitXor(_) => Plain(Operator::BitXor),
        BinOp::Shl(_) => Plain(Operator::Shl),
        BinOp::Shr(_) => Plain(Operator::Shr),
        BinOp::Eq(_) => Plain(Operator::Eq),
        BinOp::Ne(_) => Plain(Operator::Ne),
        BinOp::Lt(_) => Plain(Operator::Lt),
        BinOp::Le(_) => Plain(Operator::Le),
        BinOp::Gt(_) => Plain(Operator::Gt),
        BinOp::Ge(_) => Plain(Operator::Ge),
        BinOp::AddAssign(_) => Assigning(Operator::Add),
        BinOp::SubAssign(_) => Assigning(Operator::Sub),
        BinOp::MulAssign(_) => Assigning(Operator::Mul),
        BinOp::DivAssign(_) => Assigning(Operator::Div),
        BinOp::RemAssign(_) => Assigning(Operator::Rem),
        BinOp::BitAndAssign(_) => Assigning(Operator::BitAnd),
        BinOp::BitOrAssign(_) => Assigning(Operator::BitOr),
        BinOp::BitXorAssign(_) => Assigning(Operator::BitXor),
        BinOp::ShlAssign(_) => Assigning(Operator::Shl),
        BinOp::ShrAssign(_) => Assigning(Operator::Shr),
        BinOp::And(_) => BinaryKind::And,
        BinOp::Or(_) => BinaryKind::Or,
        other => return refuse(other.span(), "this operator is not available in a kernel"),
    })
}

/// A literal under signs and braces. Its type and range depend on what is around it, so nothing may come between.
fn is_literal(expr: &syn::Expr) -> bool {
    match bare(expr) {
        syn::Expr::Lit(literal) => !matches!(literal.lit, Lit::Str(_) | Lit::CStr(_)),
        syn::Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        syn::Expr::Block(block) => matches!(&block.block.stmts[..], [Stmt::Expr(only, None)] if is_literal(only)),
        _ => false,
    }
}

/// `a.b.c` as its first name and its text.
pub(super) fn field_path(expr: &syn::Expr) -> Option<(&Ident, String)> {
    match bare(expr) {
        syn::Expr::Field(field) => {
            let (root, path) = field_path(&field.base)?;
            Some((root, format!("{path}.{}", member_name(&field.member))))
        }
        other => lone_ident(other).map(|root| (root, spelling(root))),
    }
}

/// How a fault names what was indexed.
fn spelled(expr: &syn::Expr) -> Option<String> {
    match bare(expr) {
        syn::Expr::Field(field) => Some(format!("{}.{}", spelled(&field.base)?, member_name(&field.member))),
        syn::Expr::Index(index) => Some(format!("{}[..]", spelled(&index.expr)?)),
        syn::Expr::Unary(unary) => spelled(&unary.expr),
        syn::Expr::Path(path) => path.path.segments.last().map(|last| spelling(&last.ident)),
        _ => None,
    }
}

/// The fields of `source`, taken from `root` in place of its first name.
fn with_root(source: &syn::Expr, root: Expr) -> Expr {
    let syn::Expr::Field(field) = bare(source) else { return root };
    let base = Box::new(with_root(&field.base, root));
    ExprKind::Field { base, member: field.member.clone() }.at(field.member.span())
}

fn literal_array(expr: &syn::Expr) -> Option<Expr> {
    let syn::Expr::Array(array) = bare(expr) else { return None };
    array.elems.iter().all(is_literal).then(|| ExprKind::Literal(array.to_token_stream()).at(array.span()))
}

fn borrowed(place: Box<Expr>) -> Box<Expr> {
    let span = place.span;
    Box::new(ExprKind::Borrow(Mutability::Shared, place).at(span))
}

impl Variant {
    /// The variant that a path seems to name. A user's enum may have a `None` too, which is then a constant like any other.
    pub(super) fn written(path: &Path) -> Option<Self> {
        let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
        let kind = match spelling(names.next()?).as_str() {
            "Some" => VariantKind::Some,
            "None" if names.next().is_none_or(|parent| parent == "Option") => VariantKind::None,
            "Ok" => VariantKind::Ok,
            "Err" => VariantKind::Err,
            _ => return None,
        };
        Some(Self { kind, written: path.clone() })
    }
}

impl Parser<'_> {
    pub(super) fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e syn::Expr>) -> Result<Vec<Expr>> {
        all.into_iter().map(|expr| self.expression(expr)).collect()
    }

    pub(super) fn boxed(&mut self, expr: &syn::Expr) -> Result<Box<Expr>> {
        self.expression(expr).map(Box::new)
    }

    pub(super) fn optional(&mut self, expr: Option<&syn::Expr>) -> Result<Option<Box<Expr>>> {
        expr.map(|expr| self.boxed(expr)).transpose()
    }

    pub(super) fn expression(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let expr = bare(expr);
        if self.depth == DEPTH {
            let span = if let syn::Expr::Binary(binary) = expr { binary.op.span() } else { Span::call_site() };
            return refuse(span, format!("expressions nest over {DEPTH} deep here; put parts in variables"));
        }
        self.depth += 1;
        let parsed = match expr {
            syn::Expr::Binary(binary) => self.binary(binary),
            syn::Expr::Call(call) => self.call(call),
            syn::Expr::MethodCall(call) => self.method_call(call),
            syn::Expr::If(conditional) => self.conditional(conditional),
            other => self.other_expression(other),
        };
        self.depth -= 1;
        parsed
    }

    fn other_expression(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let unsupported = |what: &str| refuse(expr.span(), format!("{what} is not available in a kernel"));
        let literal = || Ok(ExprKind::Literal(expr.to_token_stream()).at(expr.span()));
        match expr {
            syn::Expr::Lit(ExprLit { lit: Lit::ByteStr(_), .. }) => {
                Ok(ExprKind::Constant(expr.to_token_stream()).at(expr.span()))
            }
            syn::Expr::Lit(_) if is_literal(expr) => literal(),
            syn::Expr::Lit(_) => unsupported("a string, other than directly in a message,"),
            syn::Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) && is_literal(expr) => literal(),
            syn::Expr::Cast(cast) if is_literal(&cast.expr) => literal(),
            syn::Expr::Const(block) => Ok(ExprKind::Constant(block.block.to_token_stream()).at(block.const_token.span)),
            syn::Expr::Path(_) | syn::Expr::Field(_) => self.path_or_field(expr),
            syn::Expr::Index(indexing) => self.index(indexing),
            syn::Expr::Reference(reference) => {
                let place = match literal_array(&reference.expr).filter(|_| reference.mutability.is_none()) {
                    Some(array) => Box::new(array),
                    None => self.boxed(&reference.expr)?,
                };
                if reference.mutability.is_some() && matches!(place.kind, ExprKind::Variable(_)) {
                    self.let_change_memory(&place);
                }
                Ok(ExprKind::Borrow(Mutability::of(reference.mutability), place).at(reference.and_token.span))
            }
            syn::Expr::Assign(assign) => self.assignment(assign),
            syn::Expr::Unary(unary) => {
                let operand = self.boxed(&unary.expr)?;
                let kind = match unary.op {
                    UnOp::Deref(_) => ExprKind::Deref(operand),
                    UnOp::Not(_) => ExprKind::Unary(Operator::Not, operand),
                    _ => ExprKind::Unary(Operator::Neg, operand),
                };
                Ok(kind.at(unary.op.span()))
            }
            syn::Expr::Cast(cast) => {
                Ok(ExprKind::Cast(self.boxed(&cast.expr)?, cast.ty.clone()).at(cast.as_token.span))
            }
            syn::Expr::Tuple(tuple) => {
                Ok(ExprKind::Tuple(self.expressions(&tuple.elems)?).at(tuple.paren_token.span.join()))
            }
            syn::Expr::Array(array) => {
                Ok(ExprKind::Array(self.expressions(&array.elems)?).at(array.bracket_token.span.join()))
            }
            syn::Expr::Repeat(repeat) => {
                let element = self.boxed(&repeat.expr)?;
                Ok(ExprKind::Repeat { element, length: repeat.len.clone() }.at(repeat.bracket_token.span.join()))
            }
            syn::Expr::Struct(literal) if literal.qself.is_none() => {
                let mut fields = Vec::new();
                for field in &literal.fields {
                    fields.push((field.member.clone(), self.expression(&field.expr)?));
                }
                let rest = self.optional(literal.rest.as_deref())?;
                Ok(ExprKind::Struct { path: literal.path.clone(), fields, rest }.at(literal.path.span()))
            }
            syn::Expr::Range(range) => {
                let start = self.optional(range.start.as_deref())?;
                let end = self.optional(range.end.as_deref())?;
                let kind = ExprKind::Range { start, end, is_inclusive: matches!(range.limits, RangeLimits::Closed(_)) };
                Ok(kind.at(range.limits.span()))
            }
            syn::Expr::Macro(call) => self.macro_call(&call.mac),
            syn::Expr::Closure(closure) => self.closure(closure),
            syn::Expr::Async(_) | syn::Expr::Await(_) => unsupported("`async` code"),
            syn::Expr::RawAddr(_) => unsupported("a raw pointer"),
            _ => self.control(expr),
        }
    }

    /// As in a Rust closure, `a.b.c` captures only that field of an outer `a`.
    fn path_or_field(&mut self, expr: &syn::Expr) -> Result<Expr> {
        if let Some((root, path)) = field_path(expr) {
            let root = match self.scope.resolve(root, true) {
                Resolution::Local(variable) => ExprKind::Variable(variable).at(root.span()),
                Resolution::Outer(name) => {
                    return Ok(ExprKind::Variable(self.scope.capture(name, path, expr)).at(root.span()));
                }
                // What is not `Copy` cannot be moved out of one.
                Resolution::Item
                    if self.surroundings.as_ref().is_some_and(|file| file.has(&format!("static {root}:"))) =>
                {
                    let reference = ExprKind::Constant(quote::quote!(&#root)).at(root.span());
                    ExprKind::Deref(Box::new(reference)).at(root.span())
                }
                Resolution::Item => ExprKind::Constant(root.to_token_stream()).at(root.span()),
            };
            return Ok(with_root(expr, root));
        }
        match expr {
            syn::Expr::Field(field) => {
                let base = self.boxed(&field.base)?;
                Ok(ExprKind::Field { base, member: field.member.clone() }.at(field.member.span()))
            }
            syn::Expr::Path(path) if path.path.segments.last().is_some_and(|last| is_capitalised(&last.ident)) => {
                Ok(ExprKind::Constant(path.to_token_stream()).at(path.span()))
            }
            _ => refuse(expr.span(), "a kernel cannot hold a function as a value; call it in a closure"),
        }
    }

    fn index(&mut self, indexing: &syn::ExprIndex) -> Result<Expr> {
        let span = indexing.bracket_token.span.join();
        let is_sliced = matches!(bare(&indexing.index), syn::Expr::Range(_));
        let mut base = if is_sliced { Box::new(self.lasting(&indexing.expr)?) } else { self.boxed(&indexing.expr)? };
        let index = self.boxed(&indexing.index)?;
        if hints::is_range(&index, &self.scope.variables) {
            self.let_change_memory(&base);
            return Ok(ExprKind::Slice { base, range: index }.at(span));
        }
        // Native code may name the way to an index more than once.
        if let ExprKind::Slice { .. } = base.kind {
            base = borrowed(base);
        }
        Ok(ExprKind::Index { base, index, name: spelled(&indexing.expr) }.at(span))
    }

    /// What is about to be borrowed. If it is a constant, the borrow may last for ever, as in `let all = TABLE.iter()`.
    pub(super) fn lasting(&mut self, expr: &syn::Expr) -> Result<Expr> {
        let table = match literal_array(expr) {
            Some(array) => array,
            None => match self.expression(expr)? {
                constant @ Expr { kind: ExprKind::Constant(_), .. } => constant,
                other => return Ok(other),
            },
        };
        let span = table.span;
        Ok(ExprKind::Deref(borrowed(Box::new(table))).at(span))
    }

    /// A `&mut` into an accessor's memory needs a `mut` accessor. Lowering refuses a change to any other capture.
    pub(super) fn let_change_memory(&mut self, place: &Expr) {
        if let Some(root) = place.root().filter(|&root| self.scope.is_capture(root)) {
            self.scope.variables[root].is_mutable = true;
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Expr> {
        let syn::ExprBinary { left, right, .. } = binary;
        let kind = match binary_kind(&binary.op)? {
            BinaryKind::Plain(operator) => {
                let mut sides = [self.boxed(left)?, self.boxed(right)?];
                // A comparison moves nothing, so it also takes a slice, which has no size, and elements that are not `Copy`.
                let is_element = |side: &Expr| match &side.kind {
                    ExprKind::Index { base, .. } if let ExprKind::Variable(slice) = base.kind => {
                        self.scope.variables[slice].hints.is_slice
                    }
                    _ => false,
                };
                let has_slice = sides.iter().any(|side| matches!(side.kind, ExprKind::Slice { .. }));
                if COMPARING.contains(&operator) && (has_slice || sides.iter().all(|side| is_element(side))) {
                    sides = sides.map(borrowed);
                }
                let [left, right] = sides;
                ExprKind::Binary(operator, left, right)
            }
            BinaryKind::And => ExprKind::And(self.boxed(left)?, self.boxed(right)?),
            BinaryKind::Or => ExprKind::Or(self.boxed(left)?, self.boxed(right)?),
            BinaryKind::Assigning(operator) => {
                let value = self.boxed(right)?;
                let place = self.boxed(left)?;
                if !REDUCING.contains(&operator) {
                    self.refuse_changing_capture(&place)?;
                }
                self.let_change_nested(&place);
                ExprKind::Update { operator, place, value }
            }
        };
        Ok(kind.at(binary.op.span()))
    }

    /// `levels[l][i]` may be an element of one of several buffers.
    fn let_change_nested(&mut self, place: &Expr) {
        if matches!(&place.kind, ExprKind::Index { base, .. } if base.has_index()) {
            self.let_change_memory(place);
        }
    }

    fn refuse_changing_capture(&self, place: &Expr) -> Result<()> {
        match place.kind {
            ExprKind::Variable(variable) if self.scope.is_capture(variable) => {
                let path = &self.scope.variables[variable].name;
                let cure = "write to a buffer or use a reduction";
                refuse(
                    place.span,
                    format!("every work-item has its own copy of `{path}`, so a kernel cannot change it; {cure}"),
                )
            }
            _ => Ok(()),
        }
    }

    /// `(a, b) = value` becomes `{ let (x, y) = value; a = x; b = y; }`.
    fn assignment(&mut self, assign: &syn::ExprAssign) -> Result<Expr> {
        let span = assign.eq_token.span;
        let value = self.expression(&assign.right)?;
        if !is_destructuring(&assign.left) {
            return self.assign(&assign.left, value, span);
        }
        let mut assignments = Vec::new();
        let pattern = self.assignee(&assign.left, &mut assignments)?;
        let declaration = Let { span, lints: Vec::new(), pattern, value: Some(value), otherwise: None };
        assignments.insert(0, Statement::Let(Box::new(declaration)));
        Ok(ExprKind::Block(Block::new(span, assignments, None)).at(span))
    }

    fn assign(&mut self, place: &syn::Expr, value: Expr, span: Span) -> Result<Expr> {
        let place = self.boxed(place)?;
        self.refuse_changing_capture(&place)?;
        self.let_change_nested(&place);
        Ok(ExprKind::Assign { place, value: Box::new(value) }.at(span))
    }

    fn assignee(&mut self, target: &syn::Expr, assignments: &mut Vec<Statement>) -> Result<Pattern> {
        let span = target.span();
        let kind = match bare(target) {
            syn::Expr::Infer(_) => PatternKind::Any,
            syn::Expr::Tuple(tuple) => self.assignees(Brackets::Tuple, &tuple.elems, assignments)?,
            syn::Expr::Array(array) => self.assignees(Brackets::Slice, &array.elems, assignments)?,
            syn::Expr::Call(call) if let syn::Expr::Path(name) = bare(&call.func) => {
                self.assignees(Brackets::TupleStruct(name.path.clone()), &call.args, assignments)?
            }
            syn::Expr::Struct(literal) => {
                let mut fields = Vec::new();
                for field in &literal.fields {
                    fields.push((field.member.clone(), self.assignee(&field.expr, assignments)?));
                }
                PatternKind::Struct { path: literal.path.clone(), fields, has_rest: literal.dot2_token.is_some() }
            }
            place => {
                let variable = self.scope.add_hidden(format!("new{}", assignments.len()));
                assignments.push(Statement::Expr(self.assign(place, ExprKind::Variable(variable).at(span), span)?));
                PatternKind::Binding { variable, by_reference: None, inner: None }
            }
        };
        Ok(kind.at(span))
    }

    fn assignees<'e>(
        &mut self,
        brackets: Brackets,
        targets: impl IntoIterator<Item = &'e syn::Expr>,
        assignments: &mut Vec<Statement>,
    ) -> Result<PatternKind> {
        let mut head = Vec::new();
        let mut tail = None;
        for target in targets {
            match bare(target) {
                syn::Expr::Range(_) => tail = Some(Vec::new()),
                _ => tail.as_mut().unwrap_or(&mut head).push(self.assignee(target, assignments)?),
            }
        }
        Ok(PatternKind::Sequence { brackets, head, rest: None, tail })
    }
}

fn is_destructuring(target: &syn::Expr) -> bool {
    use syn::Expr::{Array, Call, Infer, Struct, Tuple};
    matches!(bare(target), Infer(_) | Tuple(_) | Array(_) | Call(_) | Struct(_))
}
