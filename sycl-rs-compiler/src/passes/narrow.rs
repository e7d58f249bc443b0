//! Computes indices in 32 bits where a proof allows it. A GPU takes two to four instructions for one of 64 bits.
//!
//! The type is `int`, whose overflow C rules out, so a driver may also fold `a[i + 1]` into an address with an offset.
//! A value that changes its type keeps its number, and is converted back wherever the old type is needed.

use super::proof::Fit;
use crate::builder::Builder;
use crate::ir::{Address, Base, Binary, Block, Counted, Op, Program, Space, Statement, ValueId};
use crate::types::Primitive;

const INT: Primitive = Primitive::I32;

/// A proof's [`fits`](super::proof::Proof::fits), less those that would change nothing in the source. Even without
/// [`narrow`], signed arithmetic that cannot overflow is printed differently.
pub fn useful(program: &Program, fits: &[Fit], narrows: bool) -> Vec<Fit> {
    let is_wide = |ty: Primitive| narrows && ty.bytes() >= 4 && !ty.is_float() && ty != INT;
    let values = program.values.iter().map(|definition| match definition.op {
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) if matches!(definition.ty, INT | Primitive::I64) => {
            true
        }
        Op::Binary(_, a, _) => is_wide(program[a].ty),
        Op::Select(..) | Op::Counter => is_wide(definition.ty),
        _ => false,
    });
    let is_useful = values.chain(program.variables.iter().map(|variable| is_wide(variable.ty)));
    is_useful.zip(fits).map(|(is_useful, &fit)| if is_useful { fit } else { Fit::Unknown }).collect()
}

/// Writes which values and variables are small into the program, where it survives other passes.
pub fn mark(program: &mut Program, small: &[bool]) {
    let values = program.values.iter_mut().map(|definition| &mut definition.is_small);
    let flags = values.chain(program.variables.iter_mut().map(|variable| &mut variable.is_small));
    flags.zip(small).for_each(|(flag, &is_small)| *flag = is_small);
}

/// For a program whose checks are resolved, and launches in which an `int` spans each accessor.
pub fn narrow(mut program: Program) -> Program {
    let types = program.values.iter().map(|definition| definition.ty).collect();
    program.variables.iter_mut().filter(|variable| variable.is_small).for_each(|variable| variable.ty = INT);
    let (body, finish) = (std::mem::take(&mut program.body), program.finish.take());
    let narrower = Narrower { ir: Builder::new(program), types };
    let (body, finish) = (narrower.block(body), finish.map(|finish| narrower.block(finish)));
    Program { body, finish, ..narrower.ir.into_program() }
}

struct Narrower {
    ir: Builder,
    /// What each value was before.
    types: Vec<Primitive>,
}

impl Narrower {
    fn restored(&self, value: ValueId) -> ValueId {
        self.ir.cast(value, self.types[value.position()])
    }

    /// A value that is known to be small where it is used.
    fn cut(&self, value: ValueId, ty: Primitive) -> ValueId {
        let source = match self.ir.program()[value] {
            ref wide
                if let Op::Cast(source) = wide.op
                    && wide.ty.bytes() >= 4 =>
            {
                Some(source)
            }
            _ => None,
        };
        self.ir.cast(source.filter(|&source| self.ir.ty(source) == ty).unwrap_or(value), ty)
    }

    /// An access that happens is in bounds, so its index needs no proof.
    fn address(&self, address: &mut Address) {
        let is_scratch = |at: usize| matches!(self.ir.program().resources[at].space, Space::Scratch(_));
        let is_small = !matches!(address.base, Base::Resource(at) if is_scratch(at));
        let index = std::mem::take(&mut address.index);
        address.rewrite(&|value| self.restored(value));
        address.index =
            index.into_iter().map(|at| if is_small { self.cut(at, INT) } else { self.restored(at) }).collect();
    }

    fn is_small(&self, address: &Address) -> bool {
        matches!(address.base, Base::Variable(at) if self.ir.program().variables[at].is_small)
    }

    fn value(&self, value: ValueId) {
        let mut definition = self.ir.program()[value].clone();
        match &mut definition.op {
            Op::Binary(op, a, b) if definition.is_small => {
                // A signed division spends instructions on rounding towards zero.
                let divides = matches!(op, Binary::Div | Binary::Rem | Binary::Shr);
                let ty = if divides && !definition.ty.is_signed() { Primitive::U32 } else { INT };
                (*a, *b) = (self.cut(*a, ty), self.cut(*b, ty));
                definition.ty = if op.compares() { Primitive::Bool } else { ty };
            }
            Op::Select(_, a, b) if definition.is_small => {
                (*a, *b, definition.ty) = (self.cut(*a, INT), self.cut(*b, INT), INT)
            }
            Op::Cast(_) => {}
            Op::Load(address) => {
                definition.ty = if self.is_small(address) { INT } else { definition.ty };
                self.address(address);
            }
            Op::Atomic(_, address, operands) => {
                self.address(address);
                operands.iter_mut().for_each(|operand| *operand = self.restored(*operand));
            }
            op => op.rewrite(&|operand| self.restored(operand)),
        }
        self.ir.program_mut()[value] = definition;
    }

    fn block(&self, block: Block) -> Block {
        self.ir.open();
        for mut statement in block {
            match &mut statement {
                Statement::Let(value) => self.value(*value),
                Statement::Store(address, value) => {
                    *value = if self.is_small(address) { self.cut(*value, INT) } else { self.restored(*value) };
                    self.address(address);
                }
                Statement::Loop { counted: Some(Counted { counter, start, end }), .. } => {
                    let ty = if self.ir.program()[*counter].is_small { INT } else { self.ir.ty(*counter) };
                    self.ir.program_mut()[*counter].ty = ty;
                    (*start, *end) = (self.ir.cast(*start, ty), self.ir.cast(*end, ty));
                }
                Statement::Report(_, details) => details.iter_mut().for_each(|detail| *detail = self.restored(*detail)),
                _ => {}
            }
            statement.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner)));
            self.ir.push(statement);
        }
        self.ir.close()
    }
}
