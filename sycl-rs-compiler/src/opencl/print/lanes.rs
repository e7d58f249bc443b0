//! The operations of a vectorised program on whole vectors, each with the meaning that it has for one value.

use super::Unit;
use super::expression::Code;
use super::library::symbol;
use super::statement::Printer;
use super::types::{primitive, vector};
use crate::ir::{
    Address, Base, Binary, Class, Definition, ElementType, GPU_VECTOR_BYTES, Op, Primitive, Statement, ValueId,
    VariableId,
};

/// The fewest lanes of a vector that lowering keeps whole in an item's own array.
const LONG_VECTOR: usize = 8;

/// How the vectors of a vectorised program reach memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    /// Lane by lane, as a GPU must where it knows no alignment.
    Unaligned,
    /// Every row starts aligned, so a GPU moves a vector at a multiple of its lanes with one instruction.
    Aligned,
    /// Whole, as a CPU can at any address.
    Cached,
    /// The same, but memory that is only written goes past a CPU's caches, which then need not read it first.
    Streamed,
}

impl Printer<'_, '_> {
    /// Whether an access of `value` covers consecutive elements, and not one that is itself a vector.
    pub(super) fn is_run(&self, address: &Address, value: ValueId) -> bool {
        self.program[value].lanes > 1
            && address.path.is_empty()
            && matches!(address.base, Base::Resource(at) if !matches!(self.program[at].element, ElementType::Vector(..)))
    }

    /// The lvalue for a run, unless it must move lane by lane.
    fn run(&mut self, address: &Address, ty: Primitive, lanes: usize) -> Option<String> {
        let is_lanes = |value| self.program.as_integer(value) == Some(lanes as i128);
        let is_multiple = |&at: &ValueId| matches!(self.program[at].op, Op::Binary(Binary::Mul, _, by) if is_lanes(by));
        match self.unit.layout.transfer {
            Transfer::Cached | Transfer::Streamed => {
                let volatile = if self.volatile_space(address).is_some() { "volatile " } else { "" };
                let run = self.unit.run_type(ty, lanes);
                Some(format!("(({volatile}{} {run}*)&{})->lanes", self.space(address), self.place(address)))
            }
            // The lanes were chosen without the checks, which may read wider elements than anything else does.
            Transfer::Aligned if lanes * ty.bytes() > GPU_VECTOR_BYTES => None,
            Transfer::Aligned if address.index.last().is_some_and(is_multiple) => {
                Some(format!("(*(global {}*)&{})", vector(ty, lanes), self.place(address)))
            }
            _ => None,
        }
    }

    /// The C lvalue of `value`, which may be a long vector in one of the item's own arrays. PoCL's `vload` would split
    /// it.
    pub(super) fn place_of(&mut self, address: &Address, value: ValueId) -> String {
        let place = self.place(address);
        let definition = &self.program[value];
        match address.base {
            Base::Variable(at) if definition.lanes > 1 && self.program[at].class == Class::Private => {
                format!("(*({}*)&{place})", vector(definition.ty, definition.lanes))
            }
            _ => self.punned(address, value, &place).unwrap_or(place),
        }
    }

    /// The attribute for an array that holds long vectors, or nothing.
    pub(super) fn alignment(&self, variable: VariableId) -> String {
        let program = self.program;
        let mut lanes = 1;
        if program[variable].class == Class::Private && program[variable].length >= Some(LONG_VECTOR) {
            program.walk(|statement| match (statement, statement.access(program)) {
                (Statement::Let(value) | Statement::Store(_, value), Some((address, _)))
                    if address.base == Base::Variable(variable) =>
                {
                    lanes = lanes.max(program[*value].lanes)
                }
                _ => {}
            });
        }
        let bytes = lanes * program[variable].ty.bytes();
        if lanes > 1 { format!("__attribute__((aligned({bytes}))) ") } else { String::new() }
    }

    pub(super) fn store_run(&mut self, address: &Address, value: ValueId) -> String {
        let Definition { ty, lanes, .. } = self.program[value];
        let value = self.text(value);
        if matches!(address.base, Base::Resource(at) if self.unit.qualifiers.resources[at].is_streamed) {
            return format!("{}({value}, &{});", self.unit.stream_function(ty, lanes), self.place(address));
        }
        match self.run(address, ty, lanes) {
            Some(run) => format!("{run} = {value};"),
            None => format!("vstore{lanes}({value}, 0, &{});", self.place(address)),
        }
    }

    /// The expression for a vector, unless it is one that a kernel's own vector types have too.
    pub(super) fn lanewise(&mut self, value: ValueId) -> Option<Code> {
        let program = self.program;
        let Definition { ty, lanes, .. } = program[value];
        let c = vector(ty, lanes);
        let unsigned = vector(ty.unsigned(), lanes);
        Some(Code::closed(match program[value].op {
            _ if lanes == 1 => return None,
            Op::Load(ref address) if self.is_run(address, value) => {
                self.run(address, ty, lanes).unwrap_or_else(|| format!("vload{lanes}(0, &{})", self.place(address)))
            }
            Op::Not(a) => format!("~{}", self.operand(a)),
            Op::Negate(a) if ty.is_float() => format!("(-{})", self.operand(a)),
            Op::Negate(a) => format!("as_{c}(-as_{unsigned}({}))", self.text(a)),
            Op::Binary(Binary::Min, a, b) => format!("min({}, {})", self.text(a), self.text(b)),
            Op::Binary(Binary::Max, a, b) => format!("max({}, {})", self.text(a), self.text(b)),
            // Signed overflow is undefined in C.
            Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl), a, b) if ty.is_signed() => {
                format!("as_{c}(as_{unsigned}({}) {} as_{unsigned}({}))", self.text(a), symbol(op), self.text(b))
            }
            // A comparison's lanes are as wide as its operands'.
            Op::Binary(op, a, b) => {
                let conversion =
                    if program[a].ty.bytes() == ty.bytes() { String::new() } else { format!("convert_{c}") };
                format!("{conversion}({} {} {})", self.operand(a), symbol(op), self.operand(b))
            }
            Op::Cast(a) if program[a].ty.is_float() && !ty.is_float() => {
                format!("{}({})", self.unit.saturate_lanes_function(program[a].ty, ty, lanes), self.text(a))
            }
            Op::Cast(a) => format!("convert_{c}({})", self.text(a)),
            Op::Bits(a) => format!("as_{c}({})", self.text(a)),
            Op::Select(mask, a, b) => {
                let mask = converted(self.operand(mask), Primitive::I32, ty, lanes);
                format!("({mask} ? {} : {})", self.operand(a), self.operand(b))
            }
            Op::Call(intrinsic, ref arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|&argument| self.text(argument)).collect();
                format!("{}({})", self.unit.intrinsic_function(intrinsic, ty, lanes), arguments.join(", "))
            }
            Op::Load(_) | Op::Pack(_) | Op::Collective(..) => return None,
            ref op => unreachable!("{op:?} has no form for vectors"),
        }))
    }
}

/// A mask with lanes as wide as `from`'s, made to choose between vectors of `to`.
pub(super) fn converted(mask: String, from: Primitive, to: Primitive, lanes: usize) -> String {
    if from.bytes() == to.bytes() { mask } else { format!("convert_{}({mask})", vector(to.signed(), lanes)) }
}

impl Unit<'_> {
    /// A vector that is aligned only as its lanes are. PoCL's `vload` and `vstore` take a vector apart.
    pub(super) fn run_type(&mut self, ty: Primitive, lanes: usize) -> String {
        let c = vector(ty, lanes);
        self.declare(format!("{c}_run"), |_, name| {
            format!("typedef struct __attribute__((packed, may_alias)) {{ {c} lanes; }} {name};")
        })
    }

    /// Such a store is weakly ordered, but a driver's thread ends its work with a locked instruction, which drains it.
    fn stream_function(&mut self, ty: Primitive, lanes: usize) -> String {
        let c = vector(ty, lanes);
        let run = self.run_type(ty, lanes);
        self.function(format!("stream_{c}"), "void", &format!("{c} x, global {}* to", primitive(ty)), |_| {
            format!(
                "#ifdef __has_builtin\n#if __has_builtin(__builtin_nontemporal_store)\n\
                 if ((size_t)to % sizeof x == 0) __builtin_nontemporal_store(x, (global {c}*)to); else\n\
                 #endif\n#endif\n((global {run}*)to)->lanes = x;"
            )
        })
    }

    /// OpenCL's `any`, which PoCL compiles to a branch for each lane.
    pub(super) fn any_function(&mut self, lanes: usize) -> String {
        self.function(format!("any_of_int{lanes}"), "bool", &format!("int{lanes} mask"), |unit| match lanes {
            2 => "return (mask.lo | mask.hi) < 0;".into(),
            _ => format!("return {}(mask.lo | mask.hi);", unit.any_function(lanes / 2)),
        })
    }
}
