//! Appends to a program.
//!
//! Each pure operation is simplified, folded if its operands are integer or `f64` constants, and looked up among those
//! in scope (common subexpression elimination, or CSE). Equal expressions are thus one value, and what a branch learns of
//! one holds for the other.
//!
//! Methods take `&self`, so that calls nest as the expression does. They have thousands of callers and run once for a
//! kernel, so they are never inlined, which shortens a user's release build. Misuse is a bug in the compiler, and
//! panics.

use super::doubles::{fold_call, fold_double};
use super::simplify::{fold, simplify};
use super::{
    Address, Binary, Block, Class, Definition, Destination, Intrinsic, Label, Op, Operands, Primitive, Program, Query,
    Site, SiteId, Statement, ValueId, Variable, VariableId, halves,
};
use smallvec::SmallVec;
use std::cell::{Ref, RefCell, RefMut};
use std::collections::HashMap;

/// What CSE knows a value by.
type Key = (Primitive, Op);

/// A block that is still open.
#[derive(Default)]
struct Scope {
    statements: Block,
    /// What this block added to [`Builder::available`].
    added: Vec<Key>,
}

pub struct Builder {
    program: RefCell<Program>,
    /// The innermost is last.
    scopes: RefCell<Vec<Scope>>,
    /// The values in scope that CSE may reuse.
    available: RefCell<HashMap<Key, ValueId>>,
}

/// The program and its blocks.
impl Builder {
    pub fn new(program: Program) -> Self {
        let mut available = HashMap::new();
        for (value, definition) in program.values.enumerate() {
            if definition.op.is_global() {
                available.entry((definition.ty, definition.op.clone())).or_insert(value);
            }
        }
        Self { program: program.into(), scopes: RefCell::default(), available: available.into() }
    }

    pub fn into_program(self) -> Program {
        assert!(self.depth() == 0, "a block is still open");
        self.program.into_inner()
    }

    pub fn program(&self) -> Ref<'_, Program> {
        self.program.borrow()
    }

    pub fn program_mut(&self) -> RefMut<'_, Program> {
        self.program.borrow_mut()
    }

    #[inline(never)]
    pub fn ty(&self, value: ValueId) -> Primitive {
        self.program()[value].ty
    }

    #[inline(never)]
    pub fn as_integer(&self, value: ValueId) -> Option<i128> {
        self.program().as_integer(value)
    }

    /// The number of blocks that are open.
    pub fn depth(&self) -> usize {
        self.scopes.borrow().len()
    }

    fn innermost(&self) -> RefMut<'_, Scope> {
        RefMut::map(self.scopes.borrow_mut(), |scopes| scopes.last_mut().expect("no block is open"))
    }

    fn pop_scope(&self) -> Scope {
        self.scopes.borrow_mut().pop().expect("no block is open")
    }

    /// Starts a block, to which statements go until it is closed.
    #[inline(never)]
    pub fn open(&self) {
        self.scopes.borrow_mut().push(Scope::default());
    }

    /// Ends the innermost block, and with it the scope of its values.
    #[inline(never)]
    pub fn close(&self) -> Block {
        let scope = self.pop_scope();
        let mut available = self.available.borrow_mut();
        for key in &scope.added {
            available.remove(key);
        }
        scope.statements
    }

    /// Closes the innermost block into the one around it, where its values stay visible.
    pub fn splice(&self) {
        let inner = self.pop_scope();
        let mut outer = self.innermost();
        outer.statements.extend(inner.statements);
        outer.added.extend(inner.added);
    }

    /// Whether the innermost block could run where the source would skip it.
    pub fn is_speculable(&self) -> bool {
        let program = self.program();
        let is_harmless = |statement: &Statement| match statement {
            Statement::Let(value) => match &program[*value].op {
                Op::Load(address) => address.index.is_empty(),
                op => !op.has_effect(),
            },
            _ => false,
        };
        self.innermost().statements.iter().all(is_harmless)
    }

    #[inline(never)]
    pub fn push(&self, statement: Statement) {
        self.innermost().statements.push(statement);
    }

    /// Appends a branch with one arm, to which `then` appends.
    pub(crate) fn when(&self, condition: ValueId, then: impl FnOnce()) {
        self.open();
        then();
        self.push(Statement::If(condition, self.close(), Block::new()));
    }

    /// A new label, for one loop or labelled block.
    pub fn label(&self) -> Label {
        self.program_mut().labels.push(Destination)
    }

    pub fn site(&self, site: Site) -> SiteId {
        self.program_mut().sites.push(site)
    }
}

/// Values in general.
impl Builder {
    /// A new value that no statement defines yet.
    #[inline(never)]
    pub fn define(&self, ty: Primitive, lanes: usize, op: Op) -> ValueId {
        self.program_mut().values.push(Definition { ty, lanes, op, name: None })
    }

    /// Evaluates `op` here, whether or not it was evaluated before.
    #[inline(never)]
    pub fn evaluate(&self, ty: Primitive, lanes: usize, op: Op) -> ValueId {
        if let Some(expanded) = halves::expand(self, ty, &op) {
            return expanded;
        }
        let value = self.define(ty, lanes, op);
        self.push(Statement::Let(value));
        value
    }

    /// The scalar result of an operation that depends on nothing but its operands.
    #[inline(never)]
    pub fn pure(&self, ty: Primitive, op: Op) -> ValueId {
        if let Some(value) = simplify(&self.program(), ty, &op) {
            return value;
        }
        let folded = fold(&self.program(), &op).filter(|_| !ty.is_float());
        let leaf = folded.map(|number| ty.leaf_of(number)).or_else(|| fold_double(&self.program(), ty, &op));
        let op = leaf.map_or(op, Op::Constant);
        self.cse(ty, op.clone(), || op)
    }

    /// The value in scope that `key` stands for, or else a new one.
    pub fn cse(&self, ty: Primitive, key: Op, op: impl FnOnce() -> Op) -> ValueId {
        let key = (ty, key);
        if let Some(&value) = self.available.borrow().get(&key) {
            return value;
        }
        let op = op();
        let value = if op.is_global() {
            self.define(ty, 1, op)
        } else {
            self.innermost().added.push(key.clone());
            self.evaluate(ty, 1, op)
        };
        self.available.borrow_mut().insert(key, value);
        value
    }

    /// Faults unless `holds`, and returns the guard for whatever needs it to hold. If a check of the same condition is
    /// in scope, that one would fault first, so it serves for both.
    #[inline(never)]
    pub fn check(&self, holds: ValueId, site: Site, details: Operands) -> ValueId {
        self.assert_type(holds, Primitive::Bool);
        if holds == ValueId::TRUE {
            return holds;
        }
        let at_any_site = Op::Check { holds, site: SiteId::new(0), details: Operands::new() };
        self.cse(Primitive::Bool, at_any_site, || Op::Check { holds, site: self.site(site), details })
    }

    fn assert_type(&self, value: ValueId, expected: Primitive) {
        let Definition { ty, lanes, .. } = self.program()[value];
        assert!(lanes == 1, "value {value:?} is a vector where a scalar is needed");
        assert!(ty == expected, "value {value:?} has type {ty} where {expected} is needed");
    }

    /// The type of two scalars that must have the same.
    fn common_type(&self, a: ValueId, b: ValueId) -> Primitive {
        let ty = self.ty(a);
        self.assert_type(a, ty);
        self.assert_type(b, ty);
        ty
    }
}

macro_rules! binaries {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&self, a: ValueId, b: ValueId) -> ValueId {
            self.binary(Binary::$op, a, b)
        }
    )*};
}

/// Operations on scalars.
impl Builder {
    #[inline(never)]
    pub fn constant(&self, ty: Primitive, leaf: u64) -> ValueId {
        self.pure(ty, Op::Constant(leaf))
    }

    #[inline(never)]
    pub fn number(&self, ty: Primitive, number: i128) -> ValueId {
        if ty.is_float() { self.real(ty, number as f64) } else { self.constant(ty, ty.leaf_of(number)) }
    }

    #[inline(never)]
    pub fn real(&self, ty: Primitive, number: f64) -> ValueId {
        assert!(ty.is_float(), "{ty} is no float");
        let leaf = match ty {
            Primitive::F32 => (number as f32).to_bits().into(),
            Primitive::F64 => number.to_bits(),
            half => halves::leaf_of(half, number),
        };
        self.constant(ty, leaf)
    }

    /// A constant with the type of `model`.
    #[inline(never)]
    pub fn like(&self, model: ValueId, number: i128) -> ValueId {
        self.number(self.ty(model), number)
    }

    #[inline(never)]
    pub fn usize(&self, number: usize) -> ValueId {
        self.number(Primitive::USIZE, number as i128)
    }

    #[inline(never)]
    pub fn query(&self, query: Query) -> ValueId {
        self.pure(Primitive::USIZE, Op::Query(query))
    }

    #[inline(never)]
    pub fn binary(&self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        let ty = self.common_type(a, b);
        self.pure(if op.compares() { Primitive::Bool } else { ty }, Op::Binary(op, a, b))
    }

    binaries!(add Add, sub Sub, mul Mul, div Div, rem Rem, and And, or Or, xor Xor, shl Shl, shr Shr);
    binaries!(min Min, max Max, eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge);

    #[inline(never)]
    pub fn fits(&self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        self.common_type(a, b);
        self.pure(Primitive::Bool, Op::Fits(op, a, b))
    }

    #[inline(never)]
    pub fn not(&self, a: ValueId) -> ValueId {
        self.pure(self.ty(a), Op::Not(a))
    }

    pub fn negate(&self, a: ValueId) -> ValueId {
        self.pure(self.ty(a), Op::Negate(a))
    }

    #[inline(never)]
    pub fn cast(&self, a: ValueId, ty: Primitive) -> ValueId {
        self.pure(ty, Op::Cast(a))
    }

    #[inline(never)]
    pub fn bits(&self, a: ValueId, ty: Primitive) -> ValueId {
        self.pure(ty, Op::Bits(a))
    }

    #[inline(never)]
    pub fn select(&self, condition: ValueId, a: ValueId, b: ValueId) -> ValueId {
        self.assert_type(condition, Primitive::Bool);
        self.pure(self.common_type(a, b), Op::Select(condition, a, b))
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = ValueId>) -> ValueId {
        conditions.into_iter().fold(ValueId::TRUE, |all, next| self.and(all, next))
    }

    /// It is for lowering: unlike [`pure`](Self::pure), it also folds an inexact function.
    #[inline(never)]
    pub fn call(&self, intrinsic: Intrinsic, operands: &[ValueId]) -> ValueId {
        let types: SmallVec<[Primitive; 3]> = operands.iter().map(|&operand| self.ty(operand)).collect();
        let Some(ty) = intrinsic.signature().result_for(&types) else {
            panic!("`{}` does not take {:?}", intrinsic.name(), &types[..]);
        };
        let folded = fold_call(&self.program(), intrinsic, operands);
        self.pure(ty, folded.map_or_else(|| Op::Call(intrinsic, operands.into()), Op::Constant))
    }
}

/// Variables.
impl Builder {
    #[inline(never)]
    pub fn variable(&self, name: String, ty: Primitive, length: Option<usize>, class: Class) -> VariableId {
        self.program_mut().variables.push(Variable { name, ty, length, class })
    }

    /// A private scalar that starts as `value`.
    pub fn cell(&self, name: &str, value: ValueId) -> VariableId {
        let cell = self.variable(name.into(), self.ty(value), None, Class::Private);
        self.set(cell, value);
        cell
    }

    /// Loads a variable that is not an array.
    #[inline(never)]
    pub fn get(&self, cell: VariableId) -> ValueId {
        let ty = self.program()[cell].ty;
        let lanes = self.program()[cell].class.lanes();
        self.evaluate(ty, lanes, Op::Load(Address::whole(cell)))
    }

    /// Stores to a variable that is not an array.
    #[inline(never)]
    pub fn set(&self, cell: VariableId, value: ValueId) {
        let held = self.program()[cell].ty;
        let given = self.ty(value);
        assert!(held == given, "value {value:?} has type {given} where {held} is needed");
        self.push(Statement::Store(Address::whole(cell), value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{LaunchKind, Location, Options};

    fn builder() -> Builder {
        Builder::new(Program::new("test", Location { file: "test.rs", line: 1 }, LaunchKind::Line, Options::default()))
    }

    #[test]
    fn a_value_is_reused_only_while_it_is_in_scope() {
        let ir = builder();
        let next = || ir.add(ir.query(Query::GlobalId(0)), ir.usize(1));
        ir.open();
        ir.open();
        let inner = next();
        assert_eq!(next(), inner);
        assert_eq!(ir.close().len(), 1);
        assert_ne!(next(), inner);
    }

    #[test]
    fn the_bits_of_a_constant_are_counted_in_its_own_width() {
        use Primitive::{I8, I64, U8, U32};
        let ir = builder();
        for (ty, number, zeros, ones) in [(U8, 0, 8, 0), (I8, -2, 0, 7), (U32, 5, 29, 2), (I64, -1, 0, 64)] {
            let count = |intrinsic| ir.as_integer(ir.call(intrinsic, &[ir.number(ty, number)]));
            assert_eq!(count(Intrinsic::Clz), Some(zeros));
            assert_eq!(count(Intrinsic::Popcount), Some(ones));
        }
    }

    #[test]
    fn a_copy_of_an_inexact_call_is_not_folded() {
        let ir = builder();
        ir.open();
        let four = ir.real(Primitive::F64, 4.0);
        let copy = |intrinsic| ir.pure(Primitive::F64, Op::Call(intrinsic, Operands::from_elem(four, 1)));
        let results = [copy(Intrinsic::Sqrt), copy(Intrinsic::Log2), ir.call(Intrinsic::Log2, &[four])];
        assert_eq!(results.map(|result| ir.program().as_double(result)), [Some(2.0), None, Some(2.0)]);
    }

    #[test]
    #[should_panic(expected = "no block is open")]
    fn a_statement_needs_a_block() {
        builder().push(Statement::Break(Label::ENTRY));
    }

    #[test]
    #[should_panic(expected = "no block is open")]
    fn a_block_is_closed_once() {
        let ir = builder();
        ir.open();
        ir.close();
        ir.close();
    }

    #[test]
    #[should_panic(expected = "has type u8 where u32 is needed")]
    fn operands_have_one_type() {
        let ir = builder();
        ir.add(ir.number(Primitive::U32, 1), ir.number(Primitive::U8, 1));
    }

    #[test]
    #[should_panic(expected = "`sqrt` does not take [U32]")]
    fn a_call_follows_its_signature() {
        let ir = builder();
        ir.call(Intrinsic::Sqrt, &[ir.number(Primitive::U32, 1)]);
    }
}
