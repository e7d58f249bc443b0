//! Computes indices in 32 bits where a proof allows it. A GPU takes two to four instructions for one of 64 bits.
//!
//! The type is `int`, whose overflow C rules out, so a driver may also fold `a[i + 1]` into an address with an offset.
//! A value that changes its type keeps its number, and is converted back wherever the old type is needed.

use super::proof::{ByInteger, Fit};
use crate::ir::{
    Address, Base, Binary, Block, Builder, ByValue, Counted, Op, Primitive, Program, Query, Space, Statement, ValueId,
    VariableId,
};

const INT: Primitive = Primitive::I32;

/// The values and variables that every launch of a variant keeps within an `int`.
pub type Small = ByInteger<bool>;

impl Small {
    /// What a pass has added since the proof is not small.
    pub fn has_value(&self, value: ValueId) -> bool {
        self.values.get(value) == Some(&true)
    }

    fn has_variable(&self, variable: VariableId) -> bool {
        self.variables.get(variable) == Some(&true)
    }
}

/// Whether C would take an overflow of this operation for impossible.
fn is_signed_arithmetic(op: Binary, ty: Primitive) -> bool {
    matches!(op, Binary::Add | Binary::Sub | Binary::Mul) && matches!(ty, Primitive::I32 | Primitive::I64)
}

/// A proof's [`fits`](super::proof::Proof::fits), less those that would change nothing in the source. Even without
/// [`narrow`], some matter to [`mark_no_overflow`].
pub fn useful(program: &Program, fits: &ByInteger<Fit>, narrows: bool) -> ByInteger<Fit> {
    let is_wide = |ty: Primitive| narrows && ty.bytes() >= 4 && !ty.is_float() && ty != INT;
    let mut useful = fits.clone();
    for (value, definition) in program.values.enumerate() {
        let is_useful = match definition.op {
            Op::Binary(op, a, _) => is_signed_arithmetic(op, definition.ty) || is_wide(program[a].ty),
            Op::Select(..) | Op::Counter => is_wide(definition.ty),
            _ => false,
        };
        if !is_useful {
            useful.values[value] = Fit::Unknown;
        }
    }
    for (variable, declared) in program.variables.enumerate() {
        if !is_wide(declared.ty) {
            useful.variables[variable] = Fit::Unknown;
        }
    }
    useful
}

/// Turns small signed arithmetic into [`Op::NoOverflow`]. It comes last, since other passes look for [`Op::Binary`].
pub fn mark_no_overflow(program: &mut Program, small: &Small) {
    for value in program.values.handles() {
        if let Op::Binary(op, a, b) = program[value].op
            && small.has_value(value)
            && is_signed_arithmetic(op, program[value].ty)
        {
            program[value].op = Op::NoOverflow(op, a, b);
        }
    }
    program.validate_after("marking what cannot overflow");
}

/// For a program whose checks are resolved, and launches in which an `int` spans each accessor.
pub fn narrow(mut program: Program, small: &Small) -> Program {
    let types = program.values.map(|definition| definition.ty);
    for variable in program.variables.handles() {
        if small.has_variable(variable) {
            program[variable].ty = INT;
        }
    }
    let entries = program.take_entries();
    let narrower = Narrower { ir: Builder::new(program), small, types };
    let entries = entries.into_iter().map(|entry| narrower.block(entry)).collect();
    let mut narrowed = narrower.ir.into_program();
    narrowed.set_entries(entries);
    narrowed
}

struct Narrower<'s> {
    ir: Builder,
    small: &'s Small,
    /// What each value was before.
    types: ByValue<Primitive>,
}

impl Narrower<'_> {
    /// A value in the type that it had.
    fn restored(&self, value: ValueId) -> ValueId {
        self.ir.cast(value, self.types[value])
    }

    /// A value that is known to be small where it is used, as `ty`. If it was cast up from `ty`, that is undone.
    fn narrowed(&self, value: ValueId, ty: Primitive) -> ValueId {
        let source = {
            let program = self.ir.program();
            match program[value].op {
                Op::Cast(source) if program[value].ty.bytes() >= INT.bytes() && program[source].ty == ty => source,
                _ => value,
            }
        };
        self.ir.cast(source, ty)
    }

    fn restore_all(&self, values: &mut [ValueId]) {
        for value in values {
            *value = self.restored(*value);
        }
    }

    /// An access that happens is in bounds, so its index needs no proof. Only scratch memory may be past an `int`.
    fn address(&self, address: &mut Address) {
        let is_scratch =
            matches!(address.base, Base::Resource(at) if matches!(self.ir.program()[at].space, Space::Scratch { .. }));
        let index = std::mem::take(&mut address.index);
        address.rewrite(&|value| self.restored(value));
        for position in index {
            address.index.push(if is_scratch { self.restored(position) } else { self.narrowed(position, INT) });
        }
    }

    fn is_small_variable(&self, address: &Address) -> bool {
        matches!(address.base, Base::Variable(at) if self.small.has_variable(at))
    }

    /// Whether it was a `u64` that a `u32` holds, with no need of a proof.
    fn is_widened_word(&self, value: ValueId) -> bool {
        let program = self.ir.program();
        let is_word = |ty: Primitive| ty.is_integer() && !ty.is_signed() && ty.bytes() <= INT.bytes();
        self.types[value] == Primitive::U64
            && match program[value].op {
                _ if program[value].ty != Primitive::U64 => true,
                Op::Cast(source) => is_word(self.types[source]),
                Op::Constant(number) => number <= u64::from(u32::MAX),
                Op::Query(Query::Extent { resource, .. }) => !matches!(program[resource].space, Space::Scratch { .. }),
                _ => false,
            }
    }

    fn value(&self, value: ValueId) {
        let mut definition = self.ir.program()[value].clone();
        match &mut definition.op {
            Op::Binary(op, a, b) if self.small.has_value(value) => {
                // A signed division spends instructions on rounding towards zero.
                let divides = matches!(op, Binary::Div | Binary::Rem | Binary::Shr);
                let ty = if divides && !definition.ty.is_signed() { Primitive::U32 } else { INT };
                *a = self.narrowed(*a, ty);
                *b = self.narrowed(*b, ty);
                definition.ty = if op.compares() { Primitive::Bool } else { ty };
            }
            // An index from memory is not small, but its check need not take 64 bits, which costs a sparse product a sixth.
            Op::Binary(op, a, b) if op.compares() && self.is_widened_word(*a) && self.is_widened_word(*b) => {
                *a = self.narrowed(*a, Primitive::U32);
                *b = self.narrowed(*b, Primitive::U32);
            }
            Op::Select(_, a, b) if self.small.has_value(value) => {
                *a = self.narrowed(*a, INT);
                *b = self.narrowed(*b, INT);
                definition.ty = INT;
            }
            Op::Cast(_) => {}
            Op::Load(address) => {
                if self.is_small_variable(address) {
                    definition.ty = INT;
                }
                self.address(address);
            }
            Op::Atomic(_, address, operands) => {
                self.address(address);
                self.restore_all(operands);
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
                    *value = if self.is_small_variable(address) {
                        self.narrowed(*value, INT)
                    } else {
                        self.restored(*value)
                    };
                    self.address(address);
                }
                Statement::Loop { counted: Some(Counted { counter, start, end }), .. } => {
                    let ty = if self.small.has_value(*counter) { INT } else { self.ir.ty(*counter) };
                    self.ir.program_mut()[*counter].ty = ty;
                    *start = self.ir.cast(*start, ty);
                    *end = self.ir.cast(*end, ty);
                }
                Statement::Report(_, details) => self.restore_all(details),
                _ => {}
            }
            for inner in statement.blocks_mut() {
                *inner = self.block(std::mem::take(inner));
            }
            self.ir.push(statement);
        }
        self.ir.close()
    }
}
