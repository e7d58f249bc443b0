//! Values as C expressions. Each has exactly the C type of its IR type, so overloads and shifts resolve as meant.

use super::Input;
use super::library::symbol;
use super::names::Owner;
use super::statement::Printer;
use super::types::{field_name, literal, primitive, stored, vector};
use crate::ir::{
    Address, Base, Binary, Class, Collective, Combiner, Definition, ElementType, Op, Primitive, Query, ResourceId,
    RowOperands, Space, Step, Team, ValueId, VariableId,
};
use crate::target::SubGroups;

/// C text, and how tightly it binds.
#[derive(Clone)]
pub(super) struct Code {
    pub text: String,
    /// Whether it can be an operand without brackets.
    is_closed: bool,
}

impl Code {
    pub fn closed(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_closed: true }
    }

    fn open(text: String) -> Self {
        Self { text, is_closed: false }
    }

    #[inline(never)]
    fn operand(self) -> String {
        if self.is_closed { self.text } else { format!("({})", self.text) }
    }

    /// Undoes C's promotion of narrow integers.
    fn narrowed(self, ty: Primitive) -> Self {
        if ty.bytes() < 4 && ty != Primitive::Bool { self.cast(ty) } else { self }
    }

    fn cast(self, ty: Primitive) -> Self {
        Self::closed(format!("({}){}", primitive(ty), self.operand()))
    }
}

impl Printer<'_, '_> {
    #[inline(never)]
    pub(super) fn text(&mut self, value: ValueId) -> String {
        self.code(value).text
    }

    #[inline(never)]
    pub(super) fn operand(&mut self, value: ValueId) -> String {
        self.code(value).operand()
    }

    fn list(&mut self, values: &[ValueId]) -> String {
        values.iter().map(|&value| self.text(value)).collect::<Vec<_>>().join(", ")
    }

    #[inline(never)]
    pub(super) fn value_name(&mut self, value: ValueId) -> String {
        match &self.program[value].name {
            Some(name) => self.unit.names.of(Owner::Value(value), name),
            None => self.temporary(value),
        }
    }

    fn code(&mut self, value: ValueId) -> Code {
        if let Some(code) = self.take_pending(value) {
            return code;
        }
        let ty = self.program[value].ty;
        match self.program[value].op {
            Op::Constant(leaf) => {
                let text = literal(ty, leaf);
                Code { is_closed: !text.starts_with('-'), text }
            }
            Op::Parameter(at) => Code::closed(self.input(Input::Parameter(at))),
            Op::Query(query) => Code::closed(self.query(query)),
            _ => Code::closed(self.value_name(value)),
        }
    }

    /// The expression that computes a value.
    pub(super) fn definition(&mut self, value: ValueId) -> Code {
        if let Some(code) = self.lanewise(value) {
            return code;
        }
        let definition = &self.program[value];
        let Definition { ty, lanes, .. } = *definition;
        match definition.op {
            Op::Not(a) => Code::closed(format!("{}{}", if ty == Primitive::Bool { '!' } else { '~' }, self.operand(a)))
                .narrowed(ty),
            Op::Negate(a) => match self.unit.binary_function(Binary::Sub, ty) {
                Some(subtract) => Code::closed(format!("{subtract}(0, {})", self.text(a))),
                None => Code::open(format!("-{}", self.operand(a))),
            },
            // C's own operator tells the driver that it cannot overflow.
            Op::NoOverflow(op, a, b) => Code::open(format!("{} {} {}", self.operand(a), symbol(op), self.operand(b))),
            Op::Binary(op, a, b) => match (self.unit.binary_function(op, self.program[a].ty), op) {
                (Some(function), _) => Code::closed(format!("{function}({})", self.list(&[a, b]))),
                (None, Binary::And | Binary::Or) if ty == Primitive::Bool => {
                    Code::open(format!("{} {} {}", self.operand(a), symbol(op).repeat(2), self.operand(b)))
                }
                (None, Binary::Div) if let Some(narrow) = self.unit.narrowing_function(ty) => {
                    Code::closed(format!("{narrow}({} / {})", self.operand(a), self.operand(b)))
                }
                _ => Code::open(format!("{} {} {}", self.operand(a), symbol(op), self.operand(b))).narrowed(ty),
            },
            Op::Fits(op, a, b) => {
                Code::closed(format!("{}({})", self.unit.fits_function(op, self.program[a].ty), self.list(&[a, b])))
            }
            Op::Cast(a) if self.program[a].ty.is_float() && !ty.is_float() => {
                Code::closed(format!("{}({})", self.unit.saturate_function(self.program[a].ty, ty), self.text(a)))
            }
            Op::Cast(a)
                if self.program[a].ty.bytes() > 2
                    && let Some(narrow) = self.unit.narrowing_function(ty) =>
            {
                Code::closed(format!("{narrow}({})", self.text(a)))
            }
            Op::Cast(a) => self.code(a).cast(ty),
            Op::Bits(a) => Code::closed(format!("as_{}({})", primitive(ty), self.text(a))),
            Op::Select(condition, a, b) => {
                Code::open(format!("{} ? {} : {}", self.operand(condition), self.operand(a), self.operand(b)))
                    .narrowed(ty)
            }
            Op::AnyLane(mask) => {
                Code::closed(format!("{}({})", self.unit.any_function(self.program[mask].lanes), self.text(mask)))
            }
            Op::Call(intrinsic, ref arguments) => {
                Code::closed(format!("{}({})", self.unit.intrinsic_function(intrinsic, ty, 1), self.list(arguments)))
            }
            Op::Pack(ref parts) => Code::open(format!("({})({})", vector(ty, lanes), self.list(parts))),
            Op::Lane(whole, lane) => Code::closed(format!("{}.s{lane:x}", self.operand(whole))),
            Op::Load(ref address) if self.is_tested(address) => {
                let call = self.tested_load(address, value);
                self.guarded(address, call, value)
            }
            Op::Load(ref address) => {
                let mut place = self.place_of(address, value);
                // A vector of elements is `volatile` by its own type, which also says how it is aligned.
                if let Some(space) = self.volatile_space(address).filter(|_| address.vector_of_elements().is_none()) {
                    let c = if lanes == 1 { stored(ty).into() } else { vector(ty, lanes) };
                    place = format!("(*(const volatile {space} {c}*)&{place})");
                }
                self.guarded(address, place, value)
            }
            Op::Atomic(op, ref address, ref operands) => {
                let function = self.unit.atomic_function(op, ty, self.space(address));
                let arguments = [format!("&{}", self.place(address))]
                    .into_iter()
                    .chain(operands.iter().map(|&operand| self.text(operand)));
                let call = format!("{function}({})", arguments.collect::<Vec<_>>().join(", "));
                self.guarded(address, call, value)
            }
            Op::Collective(_, Collective::Multiply(factors), ref operands, _) => {
                Code::closed(format!("{}({})", self.unit.multiply_function(factors), self.list(operands)))
            }
            Op::Collective(_, Collective::MultiplyRow(factors, orientation), ref operands, _) => {
                Code::closed(self.row_product(factors, orientation, RowOperands::of(operands, lanes)))
            }
            Op::Collective(_, kind @ (Collective::Fragments | Collective::TransposedFragments), ref row, _) => {
                let address = self.program[row[0]].op.address().expect("a row is a load");
                Code::closed(format!("{}(&{})", self.unit.fragments_function(kind), self.place(address)))
            }
            Op::Collective(team, kind, ref operands, _) => self.collective(team, kind, operands, ty),
            Op::LaunchFailed => {
                Code::open(format!("atomic_or((volatile global uint*){}, 0u) != 0", self.input(Input::Report)))
            }
            Op::Constant(_) | Op::Parameter(_) | Op::Query(_) | Op::Counter => {
                unreachable!("{value:?} has no statement of its own")
            }
            Op::Promised(_) | Op::Uniform(..) | Op::Agreed(..) | Op::Check { .. } => {
                unreachable!("faults are resolved before printing")
            }
        }
    }

    fn guarded(&mut self, address: &Address, access: String, value: ValueId) -> Code {
        if address.guard == ValueId::TRUE {
            return Code::closed(access);
        }
        let Definition { ty, lanes, .. } = self.program[value];
        let choice = Code::open(format!("{} ? {access} : ({})0", self.operand(address.guard), vector(ty, lanes)));
        if lanes == 1 { choice.narrowed(ty) } else { choice }
    }

    /// The address space of a place whose loads must be `volatile`.
    pub(super) fn volatile_space(&self, address: &Address) -> Option<&'static str> {
        match address.base {
            Base::Resource(at) => self.unit.qualifiers.resources[at].is_volatile.then(|| self.space(address)),
            Base::Variable(at) => {
                (self.unit.qualifiers.has_volatile_locals && self.program[at].class == Class::Local).then_some("local")
            }
        }
    }

    pub(super) fn space(&self, address: &Address) -> &'static str {
        let is_local = matches!(address.base, Base::Resource(at) if matches!(self.program[at].space, Space::Local(_)));
        if is_local { "local" } else { "global" }
    }

    pub(super) fn variable_name(&mut self, at: VariableId) -> String {
        let variable = &self.program[at];
        match &variable.class {
            Class::Parameter(parameter) => self.input(Input::Parameter(*parameter)) + ".at",
            Class::Constant(_) => self.unit.table_name(at),
            _ => self.unit.names.of(Owner::Variable(at), &variable.name),
        }
    }

    /// How many elements of a resource come before the one at an index.
    fn position(&mut self, resource: ResourceId, indices: &[ValueId]) -> String {
        if let Some(rows) = self.unit.rows_of_panels(resource) {
            let row = self.text(indices[0]);
            let column = self.text(indices[1]);
            return self.unit.position_in_panels(rows, &row, &column);
        }
        let mut terms = Vec::new();
        for (dimension, &index) in indices.iter().enumerate() {
            terms.push(match indices.len() - dimension {
                1 if dimension == 0 => self.text(index),
                1 => self.operand(index),
                _ => {
                    let cast = if self.program[index].ty == Primitive::I32 { "(int)" } else { "" };
                    format!("{} * {cast}{}", self.operand(index), self.input(Input::Stride(resource, dimension)))
                }
            });
        }
        terms.join(" + ")
    }

    /// The C lvalue at an address. For a vector of elements, it is the first of them.
    pub(super) fn place(&mut self, address: &Address) -> String {
        let resource = match address.base {
            Base::Variable(at) => {
                let name = self.variable_name(at);
                let place =
                    address.index.first().map_or(name.clone(), |&index| format!("{name}[{}]", self.text(index)));
                let variable = &self.program[at];
                return if self.unit.tables.holds_bits(at) {
                    format!("as_{}({place})", primitive(variable.ty))
                } else {
                    place
                };
            }
            Base::Resource(resource) => resource,
        };
        let position = self.position(resource, &address.index);
        let pointer = self.input(Input::Pointer(resource));
        let mut place = format!("{pointer}[{position}]");
        let mut ty = self.program[resource].element.clone();
        let mut is_in_empty_array = false;
        for step in &address.path {
            is_in_empty_array |= ty.bytes() == 0;
            let inner = ty.sequence().map(|(element, _)| element);
            match (*step, &ty) {
                (Step::Field(position), ElementType::Struct(layout)) => {
                    place = format!("{place}.{}", field_name(layout, position));
                    ty = layout.fields[position].ty.clone();
                }
                (Step::Lane(lane), &ElementType::Vector(lane_type, _)) => {
                    place =
                        format!("(({} {}*)&{place})[{}]", self.space(address), primitive(lane_type), self.text(lane))
                }
                (Step::Element(index), ElementType::Array(..)) => place = format!("{place}[{}]", self.text(index)),
                (Step::Vector(_), ElementType::Scalar(_)) => {}
                _ => unreachable!("{step:?} is no step into {ty:?}"),
            }
            ty = inner.unwrap_or(ty);
        }
        if is_in_empty_array {
            // C does not declare the array. No index passes its check, so any lvalue of the right type serves.
            return format!("(*({} {}*){pointer})", self.space(address), self.unit.element_type(&ty));
        }
        place
    }

    /// The collectives that one instruction of a warp decides.
    fn warp_vote(&mut self, kind: Collective, x: &str) -> Option<String> {
        let (holds, test) = match kind {
            Collective::Ballot => (x.into(), ""),
            Collective::Reduce(Combiner::LogicalOr) => (x.into(), " != 0"),
            Collective::Reduce(Combiner::LogicalAnd) => (format!("!({x})"), " == 0"),
            _ => return None,
        };
        let size = self.query(Query::SubGroupSize);
        Some(format!("({}({holds}, {size}){test})", self.unit.warp_ballot_function()))
    }

    fn collective(&mut self, team: Team, kind: Collective, operands: &[ValueId], ty: Primitive) -> Code {
        let x = self.text(operands[0]);
        let second = operands.get(1).map_or("0".into(), |&second| self.operand(second));
        if team == Team::SubGroup
            && self.unit.dialect.sub_groups == SubGroups::Ptx
            && let Some(vote) = self.warp_vote(kind, &x)
        {
            return Code::closed(vote);
        }
        if team == Team::SubGroup && self.unit.dialect.sub_groups != SubGroups::Emulated {
            let own = self.query(Query::SubGroupLocalId);
            let size = self.query(Query::SubGroupSize);
            let shuffle = self.unit.shuffle_function(ty);
            let mut scanned = |combiner| format!("{}({x}, {own}, {size})", self.unit.scan_function(combiner, ty));
            return Code::closed(match kind {
                Collective::Shuffle | Collective::Broadcast => format!("{shuffle}({x}, {second}, {size})"),
                Collective::InclusiveScan(combiner) => scanned(combiner),
                Collective::Reduce(combiner) => format!("{shuffle}({}, {size} - 1, {size})", scanned(combiner)),
                Collective::Fragments
                | Collective::TransposedFragments
                | Collective::Multiply(_)
                | Collective::MultiplyRow(..) => unreachable!(),
                Collective::Ballot => format!("{shuffle}({}, {size} - 1, {size})", scanned(Combiner::BitOr)),
                Collective::ExclusiveScan(combiner) => {
                    let shifted = format!("{shuffle}({}, {own} - ({own} > 0), {size})", scanned(combiner));
                    // Every item must take part in the shuffle, so it cannot be an arm of the choice.
                    let shifted = self.hold(stored(ty), shifted);
                    return Code::open(format!("{own} > 0 ? {shifted} : {second}")).narrowed(ty);
                }
            });
        }
        let [own, size] = [Query::LocalLinearId, Query::GroupSize].map(|query| self.query(query));
        let cells = format!("(local {}*){}", stored(ty), self.input(Input::Exchange));
        let (first, end) = match team {
            Team::Group => ("0".into(), size.clone()),
            Team::SubGroup => {
                let first = format!("{own} - {}", self.query(Query::SubGroupLocalId));
                (first.clone(), format!("{first} + {}", self.query(Query::SubGroupSize)))
            }
        };
        let (combiner, end) = match kind {
            Collective::Shuffle | Collective::Broadcast => {
                return Code::closed(format!(
                    "{}({x}, {first} + {second}, {cells}, {own})",
                    self.unit.exchange_function(ty)
                ));
            }
            Collective::Reduce(combiner) if team == Team::Group && self.unit.dialect.is_cpu => {
                return Code::closed(format!(
                    "{}({x}, {cells}, {own}, {size})",
                    self.unit.total_function(combiner, ty)
                ));
            }
            Collective::Reduce(combiner) => (combiner, end),
            Collective::Fragments
            | Collective::TransposedFragments
            | Collective::Multiply(_)
            | Collective::MultiplyRow(..) => unreachable!(),
            Collective::Ballot => (Combiner::BitOr, end),
            Collective::InclusiveScan(combiner) => (combiner, format!("{own} + 1")),
            Collective::ExclusiveScan(combiner) => (combiner, own.clone()),
        };
        Code::closed(format!(
            "{}({x}, {second}, {first}, {end}, {cells}, {own}, {size})",
            self.unit.join_function(team, combiner, ty)
        ))
    }
}
