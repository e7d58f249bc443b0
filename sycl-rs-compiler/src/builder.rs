//! Appends to a program. It folds integer constants, and reuses a pure value that is already in scope, so that equal
//! expressions are one value and what a branch learns of one holds for the other.
//!
//! Methods take `&self`, so that calls nest as the expression does. They have thousands of callers and run once for a
//! kernel, so they are never inlined, which shortens a user's release build.

use super::ir::{Address, Base, Binary, Block, Class, Definition, Op, Operands, Program, Query, Statement, ValueId};
use super::types::Primitive;
use std::cell::{Ref, RefCell, RefMut};
use std::collections::HashMap;

/// The rules that give a value's result without computing it. Passes that change operands apply them again.
pub fn shortcut(program: &Program, ty: Primitive, op: &Op) -> Option<ValueId> {
    let is = |value: ValueId, number: i128| integer(program, value) == Some(number);
    Some(match *op {
        Op::Select(ValueId::TRUE, chosen, _) | Op::Select(ValueId::FALSE, _, chosen) => chosen,
        Op::Select(_, a, b) if a == b => a,
        Op::Cast(a) | Op::Bits(a) if program[a].ty == ty => a,
        Op::Not(ValueId::TRUE) => ValueId::FALSE,
        Op::Not(ValueId::FALSE) => ValueId::TRUE,
        Op::Not(a) => match program[a].op {
            Op::Not(twice) => twice,
            _ => return None,
        },
        Op::Binary(Binary::And, ValueId::TRUE, a) | Op::Binary(Binary::And, a, ValueId::TRUE) => a,
        Op::Binary(Binary::And, ValueId::FALSE, _) | Op::Binary(Binary::And, _, ValueId::FALSE) => ValueId::FALSE,
        Op::Binary(Binary::Or, ValueId::TRUE, _) | Op::Binary(Binary::Or, _, ValueId::TRUE) => ValueId::TRUE,
        Op::Binary(Binary::Add | Binary::Sub | Binary::Or | Binary::Shl | Binary::Shr, a, b) if is(b, 0) => a,
        Op::Binary(Binary::Add | Binary::Or, a, b) if is(a, 0) => b,
        Op::Binary(Binary::Mul | Binary::Div, a, b) if is(b, 1) => a,
        Op::Binary(Binary::Mul, a, b) if is(a, 1) => b,
        Op::Binary(Binary::Mul, a, _) if is(a, 0) => a,
        _ => return None,
    })
}

/// The value of an integer or boolean constant.
pub fn integer(program: &Program, value: ValueId) -> Option<i128> {
    match program[value] {
        Definition { ty, op: Op::Constant(leaf), .. } if !ty.is_float() => Some(ty.integer_in(leaf)),
        _ => None,
    }
}

/// The exact result for integers, or `None` for a zero divisor or a product past 127 bits.
pub fn exact(op: Binary, a: i128, b: i128) -> Option<i128> {
    Some(match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a.checked_mul(b)?,
        Binary::Div => a.checked_div(b)?,
        Binary::Rem => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a.checked_mul(1 << (b & 63))?,
        Binary::Shr => a >> (b & 63),
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::Lt => (a < b).into(),
        Binary::Le => (a <= b).into(),
        Binary::Gt => (a > b).into(),
        Binary::Ge => (a >= b).into(),
    })
}

fn fold(program: &Program, op: &Op) -> Option<i128> {
    let of = |value| integer(program, value);
    match *op {
        Op::Not(a) => Some(!of(a)?),
        Op::Negate(a) => Some(-of(a)?),
        Op::Cast(a) | Op::Bits(a) => of(a),
        Op::Binary(op, a, b) => exact(op, of(a)?, of(b)?),
        Op::Fits(op, a, b) => {
            let range = program[a].ty.least()..=program[a].ty.greatest();
            Some(exact(op, of(a)?, of(b)?).is_some_and(|result| range.contains(&result)).into())
        }
        _ => None,
    }
}

#[derive(Default)]
struct Scope {
    statements: Block,
    /// The keys that this block added to `known`.
    added: Vec<(Primitive, Op)>,
}

pub struct Builder {
    program: RefCell<Program>,
    scopes: RefCell<Vec<Scope>>,
    known: RefCell<HashMap<(Primitive, Op), ValueId>>,
}

macro_rules! binaries {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&self, a: ValueId, b: ValueId) -> ValueId {
            self.binary(Binary::$op, a, b)
        }
    )*};
}

impl Builder {
    pub fn new(program: Program) -> Self {
        let globals = (0..).map(ValueId).zip(&program.values).filter(|(_, definition)| definition.op.is_global());
        let known: HashMap<_, _> =
            globals.map(|(value, definition)| ((definition.ty, definition.op.clone()), value)).collect();
        let builder = Self { program: program.into(), scopes: RefCell::default(), known: known.into() };
        let truth = [0, 1].map(|leaf| builder.constant(Primitive::Bool, leaf));
        debug_assert_eq!(truth, [ValueId::FALSE, ValueId::TRUE]);
        builder
    }

    pub fn into_program(self) -> Program {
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
        integer(&self.program(), value)
    }

    /// The number of blocks that are open.
    pub fn depth(&self) -> usize {
        self.scopes.borrow().len()
    }

    #[inline(never)]
    pub fn open(&self) {
        self.scopes.borrow_mut().push(Scope::default());
    }

    #[inline(never)]
    pub fn close(&self) -> Block {
        let scope = self.scopes.borrow_mut().pop().unwrap_or_default();
        let mut known = self.known.borrow_mut();
        for key in &scope.added {
            known.remove(key);
        }
        scope.statements
    }

    /// Closes the innermost block into the one around it, where its values stay visible.
    pub fn splice(&self) {
        let mut scopes = self.scopes.borrow_mut();
        if let (Some(inner), Some(outer)) = (scopes.pop(), scopes.last_mut()) {
            outer.statements.extend(inner.statements);
            outer.added.extend(inner.added);
        }
    }

    /// Whether the innermost block could run where the source would skip it.
    pub fn is_speculable(&self) -> bool {
        let program = self.program();
        let harmless = |statement: &Statement| match statement {
            Statement::Let(value) => match &program[*value].op {
                Op::Load(address) => address.index.is_empty(),
                op => !op.has_effect(),
            },
            _ => false,
        };
        self.scopes.borrow().last().is_some_and(|scope| scope.statements.iter().all(harmless))
    }

    #[inline(never)]
    pub fn push(&self, statement: Statement) {
        if let Some(scope) = self.scopes.borrow_mut().last_mut() {
            scope.statements.push(statement);
        }
    }

    /// A new value that no statement defines yet.
    #[inline(never)]
    pub fn define(&self, ty: Primitive, lanes: usize, op: Op) -> ValueId {
        let values = &mut self.program_mut().values;
        values.push(Definition { ty, lanes, op, name: None, is_small: false });
        ValueId(values.len() as u32 - 1)
    }

    /// Evaluates `op` here, whether or not it was evaluated before.
    #[inline(never)]
    pub fn evaluate(&self, ty: Primitive, lanes: usize, op: Op) -> ValueId {
        let value = self.define(ty, lanes, op);
        self.push(Statement::Let(value));
        value
    }

    #[inline(never)]
    pub fn pure(&self, ty: Primitive, op: Op) -> ValueId {
        if let Some(value) = shortcut(&self.program(), ty, &op) {
            return value;
        }
        let folded = fold(&self.program(), &op).filter(|_| !ty.is_float());
        let op = folded.map_or(op, |number| Op::Constant(ty.leaf_of(number)));
        self.once(ty, op.clone(), || op)
    }

    /// The value in scope that `key` stands for, or else a new one.
    pub fn once(&self, ty: Primitive, key: Op, op: impl FnOnce() -> Op) -> ValueId {
        let key = (ty, key);
        if let Some(&value) = self.known.borrow().get(&key) {
            return value;
        }
        let op = op();
        let value = if op.is_global() {
            self.define(ty, 1, op)
        } else {
            self.scopes.borrow_mut().last_mut().into_iter().for_each(|scope| scope.added.push(key.clone()));
            self.evaluate(ty, 1, op)
        };
        self.known.borrow_mut().insert(key, value);
        value
    }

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
        self.constant(ty, if ty == Primitive::F32 { (number as f32).to_bits().into() } else { number.to_bits() })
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
        self.pure(if op.compares() { Primitive::Bool } else { self.ty(a) }, Op::Binary(op, a, b))
    }

    binaries!(add Add, sub Sub, mul Mul, div Div, rem Rem, and And, or Or, xor Xor, shl Shl, shr Shr);
    binaries!(min Min, max Max, eq Eq, ne Ne, lt Lt, le Le, gt Gt, ge Ge);

    #[inline(never)]
    pub fn fits(&self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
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
        self.pure(self.ty(a), Op::Select(condition, a, b))
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = ValueId>) -> ValueId {
        conditions.into_iter().fold(ValueId::TRUE, |all, next| self.and(all, next))
    }

    /// A function whose result has the type of its first argument.
    #[inline(never)]
    pub fn call(&self, name: &'static str, arguments: &[ValueId]) -> ValueId {
        self.pure(self.ty(arguments[0]), Op::Call(name, arguments.into()))
    }

    #[inline(never)]
    pub fn variable(&self, name: String, ty: Primitive, length: Option<usize>, class: Class) -> usize {
        let variables = &mut self.program_mut().variables;
        variables.push(super::ir::Variable { name, ty, length, class, is_small: false });
        variables.len() - 1
    }

    /// A scalar variable that starts as `value`.
    pub fn cell(&self, name: &str, value: ValueId) -> usize {
        let cell = self.variable(name.into(), self.ty(value), None, Class::Private);
        self.set(cell, value);
        cell
    }

    #[inline(never)]
    pub fn get(&self, cell: usize) -> ValueId {
        let ty = self.program().variables[cell].ty;
        self.evaluate(ty, 1, Op::Load(whole(cell)))
    }

    #[inline(never)]
    pub fn set(&self, cell: usize, value: ValueId) {
        self.push(Statement::Store(whole(cell), value));
    }
}

fn whole(variable: usize) -> Box<Address> {
    Box::new(Address { base: Base::Variable(variable), index: Operands::new(), path: Vec::new(), guard: ValueId::TRUE })
}
