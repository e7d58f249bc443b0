//! The types and lanes of operations and of accesses to memory.

use super::{Checked, Rule, ensure};
use crate::ir::{
    Address, Atomic, Base, Binary, Class, Collective, Definition, ElementType, Factors, Message, Op, Phase, Primitive,
    Program, Query, RowOperands, SiteId, Step, ValueId,
};

/// The type of each lane of a mask.
const MASK: Primitive = Primitive::I32;

const OPERANDS: Rule = "an operation takes operands of its types";
const RESULT: Rule = "a value has the type of its operation's result";
const LANES: Rule = "an operation's operands and result have the same lanes";

pub fn scalar(program: &Program, value: ValueId, ty: Primitive, rule: Rule) -> Checked {
    ensure(program[value].ty == ty && program[value].lanes == 1, rule)
}

/// A value that has no statement.
pub fn global(program: &Program, definition: &Definition) -> Checked {
    let ty = definition.ty;
    ensure(definition.lanes == 1, "a constant, a parameter or a query is a scalar")?;
    match definition.op {
        Op::Constant(leaf) => {
            let greatest = if ty == Primitive::Bool { 1 } else { ty.leaf_of(-1) };
            ensure(leaf <= greatest, "a constant's bits fit its type")
        }
        Op::Parameter(parameter) => ensure(program[parameter].ty == ty && !program[parameter].is_array, RESULT),
        Op::Query(query) => {
            let dimensions = match query {
                Query::Extent { resource, .. } => program[resource].dimensions,
                _ => program.kind.dimensions(),
            };
            ensure(query.dimension().is_none_or(|asked| asked < dimensions), "a query is of a dimension that exists")?;
            ensure(ty == Primitive::USIZE, RESULT)
        }
        _ => Ok(()),
    }
}

/// The value of a `Let`.
pub fn definition(program: &Program, definition: &Definition) -> Checked {
    lanes(program, definition)?;
    ensure(result(program, definition)? == definition.ty, RESULT)
}

fn lanes(program: &Program, definition: &Definition) -> Checked {
    let lanes = definition.lanes;
    if let Op::Collective(_, Collective::MultiplyRow(..), ..) = definition.op {
        return ensure(lanes.is_multiple_of(8), LANES);
    }
    ensure(matches!(lanes, 1 | 2 | 3 | 4 | 8 | 16), "a vector has 2, 3, 4, 8 or 16 lanes")?;
    ensure(lanes == 1 || definition.ty != Primitive::Bool, "a vector of conditions is a mask")?;
    let is_vectorised = program.phase == Phase::Vectorised;
    let takes_vectors = match definition.op {
        Op::Load(_) => return Ok(()),
        Op::Pack(ref parts) => {
            let are_scalars = parts.iter().all(|&part| program[part].lanes == 1);
            let are_enough = parts.len() == 1 || parts.len() == lanes;
            return ensure(lanes > 1 && are_scalars && are_enough, "a vector is packed from one scalar, or one a lane");
        }
        Op::Lane(vector, lane) => {
            let available = program[vector].lanes;
            return ensure(lanes == 1 && available > 1 && lane < available, "a lane is one of its vector's");
        }
        Op::Collective(_, Collective::Multiply(_), ..) => return ensure(lanes == 4, LANES),
        Op::Collective(_, Collective::Fragments | Collective::TransposedFragments, ..) => true,
        Op::AnyLane(mask) => {
            return ensure(lanes == 1 && program[mask].lanes > 1 && is_vectorised, "only a mask has any lane set");
        }
        Op::Call(intrinsic, _) => intrinsic.has_vector_form(),
        Op::Binary(op, ..) => is_vectorised || !op.compares(),
        Op::Not(_) | Op::Negate(_) => true,
        Op::Cast(_) | Op::Bits(_) | Op::Select(..) => is_vectorised,
        _ => false,
    };
    ensure(lanes == 1 || takes_vectors, "in this phase, this operation takes no vectors")?;
    let mut are_alike = true;
    definition.op.for_each_operand(|operand| are_alike &= program[operand].lanes == lanes);
    ensure(are_alike, LANES)
}

/// The type that the operation gives, for its operands.
fn result(program: &Program, definition: &Definition) -> Checked<Primitive> {
    let of = |value: ValueId| program[value].ty;
    let provided = |holds: bool, ty: Primitive| ensure(holds, OPERANDS).map(|()| ty);
    let condition = if definition.lanes == 1 { Primitive::Bool } else { MASK };
    let can_overflow = |op| matches!(op, Binary::Add | Binary::Sub | Binary::Mul);
    match definition.op {
        Op::Constant(_) | Op::Parameter(_) | Op::Query(_) | Op::Counter => {
            Err("a constant, a parameter, a query or a counter has no statement of its own")
        }
        Op::Not(a) => provided(!of(a).is_float(), of(a)),
        Op::Negate(a) => provided(of(a) != Primitive::Bool, of(a)),
        Op::Binary(op, a, b) => {
            provided(of(a) == of(b) && takes(op, of(a)), if op.compares() { condition } else { of(a) })
        }
        Op::NoOverflow(op, a, b) => provided(of(a) == of(b) && can_overflow(op) && of(a).is_signed(), of(a)),
        Op::Fits(op, a, b) => provided(of(a) == of(b) && can_overflow(op) && of(a).is_integer(), Primitive::Bool),
        Op::Cast(_) => Ok(definition.ty),
        Op::Bits(a) => provided(of(a).bytes() == definition.ty.bytes(), definition.ty),
        Op::Select(test, a, b) => provided(of(test) == condition && of(a) == of(b), of(a)),
        Op::Call(intrinsic, ref operands) => {
            let types: Vec<_> = operands.iter().map(|&operand| of(operand)).collect();
            intrinsic.signature().result_for(&types).ok_or(OPERANDS)
        }
        Op::Pack(ref parts) => provided(parts.iter().all(|&part| of(part) == of(parts[0])), of(parts[0])),
        Op::Lane(a, _) | Op::Uniform(_, a) | Op::Agreed(_, a, _) => Ok(of(a)),
        Op::AnyLane(mask) => provided(of(mask) == MASK, Primitive::Bool),
        Op::LaunchFailed => Ok(Primitive::Bool),
        Op::Promised(holds) => provided(of(holds) == Primitive::Bool, Primitive::Bool),
        Op::Load(ref address) => access(program, address, definition).map(|()| definition.ty),
        Op::Check { holds, site, details: ref given } => {
            ensure(program[site].is_fault(), "a check's site is a fault")?;
            details(program, site, given)?;
            provided(of(holds) == Primitive::Bool, Primitive::Bool)
        }
        Op::Atomic(atomic, ref address, ref operands) => {
            ensure(matches!(address.base, Base::Resource(_)), "an atomic is in a resource")?;
            access(program, address, definition)?;
            let count = match atomic {
                Atomic::Load => 0,
                Atomic::Swap | Atomic::Update(_) => 1,
                Atomic::CompareExchange => 2,
            };
            let are_alike = operands.iter().all(|&operand| of(operand) == definition.ty);
            provided(operands.len() == count && are_alike && definition.ty.bytes() >= 4, definition.ty)
        }
        Op::Collective(_, collective, ref operands, _) => match (collective, &operands[..]) {
            (Collective::Shuffle | Collective::Broadcast, &[x, source]) => provided(of(source).is_integer(), of(x)),
            (Collective::Reduce(by) | Collective::InclusiveScan(by), &[x]) => {
                provided(takes(by.binary(), of(x)), of(x))
            }
            (Collective::Fragments | Collective::TransposedFragments, &[row]) => {
                provided(is_load_of_halves(program, row), of(row))
            }
            (Collective::MultiplyRow(Factors::F16 | Factors::Bf16, _), all) => {
                let RowOperands { corners, words, sums } = RowOperands::of(all, definition.lanes);
                let are_right = corners.iter().all(|&corner| is_load_of_halves(program, corner))
                    && words.len() == RowOperands::WORDS * corners.len()
                    && words.iter().all(|&word| of(word) == Primitive::U32)
                    && sums.iter().all(|&sum| of(sum) == Primitive::F32);
                provided(are_right && !corners.is_empty(), Primitive::F32)
            }
            (Collective::Multiply(factors), all) => {
                let words = std::iter::repeat_n(Primitive::U32, factors.words().iter().sum());
                provided(all.iter().map(|&operand| of(operand)).eq(words.chain([factors.sum(); 4])), factors.sum())
            }
            (Collective::Ballot, &[bit]) => provided(of(bit) == Primitive::U32, of(bit)),
            (Collective::ExclusiveScan(by), &[x, identity]) => {
                provided(takes(by.binary(), of(x)) && of(identity) == of(x), of(x))
            }
            _ => Err(OPERANDS),
        },
    }
}

/// Whether it loads eight halves, with no guard.
fn is_load_of_halves(program: &Program, value: ValueId) -> bool {
    let Definition { ref op, ty, lanes, .. } = program[value];
    matches!(op, Op::Load(address) if address.guard == ValueId::TRUE) && ty == Primitive::U16 && lanes == 8
}

fn takes(op: Binary, ty: Primitive) -> bool {
    use Binary::*;
    match op {
        Add | Sub | Mul | Div => ty != Primitive::Bool,
        Rem | Shl | Shr => ty.is_integer(),
        And | Or | Xor => !ty.is_float(),
        Min | Max | Eq | Ne | Lt | Le | Gt | Ge => true,
    }
}

/// What a check or a report gives its site.
pub fn details(program: &Program, site: SiteId, details: &[ValueId]) -> Checked {
    ensure(details.iter().all(|&detail| program[detail].lanes == 1), "a site's details are scalars")?;
    let ids = if program.phase != Phase::Lowered && program[site].is_fault() { program.ids.len() } else { 0 };
    let are_all_there = match program[site].message {
        Message::Fixed(_) => details.len() == ids,
        Message::OutOfBounds { dimensions, .. } => details.len() == ids + 2 * dimensions,
        Message::Formatted(..) => details.len() >= ids,
        Message::OfPart { dimensions, .. } => details.len() > dimensions,
    };
    ensure(are_all_there, "a site gets the details that its message reads")
}

/// A load or a store of `value`.
pub fn access(program: &Program, address: &Address, value: &Definition) -> Checked {
    scalar(program, address.guard, Primitive::Bool, "a guard is a bool")?;
    for &position in &address.index {
        index(program, position)?;
    }
    let (ty, lanes_fit) = match address.base {
        Base::Variable(variable) => {
            let variable = &program[variable];
            let is_array = variable.length.is_some();
            let is_whole = address.index.len() == usize::from(is_array) && address.path.is_empty();
            ensure(is_whole, "an array takes one index, and any other variable none")?;
            // A vector may lie in consecutive elements of an item's own array.
            let is_run = is_array && variable.class == Class::Private;
            (variable.ty, value.lanes == variable.class.lanes() || is_run)
        }
        Base::Resource(resource) => {
            let resource = &program[resource];
            ensure(address.index.len() == resource.dimensions, "a resource takes an index for each dimension")?;
            let spans_elements = address.path.iter().any(|step| matches!(step, Step::Vector(_)));
            ensure(!spans_elements || address.path.len() == 1, "a vector of elements is a path's only step")?;
            let mut element = resource.element.clone();
            for &step in &address.path {
                element = part(program, &element, step)?;
            }
            let is_run = program.phase == Phase::Vectorised && address.path.is_empty();
            match element {
                ElementType::Scalar(ty) => (ty, value.lanes == 1 || is_run),
                ElementType::Vector(ty, lanes) => (ty, value.lanes == lanes),
                ElementType::Array(..) | ElementType::Struct(_) => {
                    return Err("an address ends at a number or a vector");
                }
            }
        }
    };
    ensure(value.ty == ty && lanes_fit, "an access has the type of its place")
}

fn index(program: &Program, index: ValueId) -> Checked {
    let is_narrowed = program.phase != Phase::Lowered && program[index].ty == Primitive::I32;
    let ty = if is_narrowed { Primitive::I32 } else { Primitive::USIZE };
    scalar(program, index, ty, "an index is a usize, or an i32 once it is narrowed")
}

fn part(program: &Program, whole: &ElementType, step: Step) -> Checked<ElementType> {
    match (whole, step) {
        (ElementType::Struct(layout), Step::Field(field)) if field < layout.fields.len() => {
            Ok(layout.fields[field].ty.clone())
        }
        (ElementType::Array(element, _), Step::Element(at)) => index(program, at).map(|()| ElementType::clone(element)),
        (&ElementType::Vector(ty, _), Step::Lane(at)) => index(program, at).map(|()| ElementType::Scalar(ty)),
        (&ElementType::Scalar(ty), Step::Vector(lanes @ (2 | 4 | 8 | 16))) => Ok(ElementType::Vector(ty, lanes)),
        _ => Err("each step of a path fits the type that it goes into"),
    }
}
