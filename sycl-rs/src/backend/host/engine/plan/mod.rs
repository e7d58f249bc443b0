//! A kernel as the engine runs it: the interpreter's flat [`Code`], with a loop chosen for each operation.
//!
//! Each step costs a few nanoseconds however few lanes are active, so [`tidy`] takes out those that it can.

mod allocate;
mod pairs;
mod prologue;
mod tidy;

pub(super) use prologue::Lifetime;

use super::call_site::CallSite;
use super::linear::{Rule, rule};
use super::loops::{Loop, Loops, vectorised};
use super::products::Products;
use super::registers::Width;
use crate::backend::interpreter::arithmetic::{Function, Operation};
use crate::backend::interpreter::code::{
    self, AccessKind, ArrayAccess, Code, Input, Instruction, Meeting, Parking, PartIndex, Register, Registers,
};
use crate::compiler::ir::{
    Binary, Collective, Intrinsic, Location, Primitive, Program, Query, ResourceId, SiteId, Team,
};
use smallvec::SmallVec;
use std::collections::HashMap;

/// The rounds that a loop's lanes make in all, with none leaving, before the items that wait behind it get a turn. The first
/// is for a loop that looks like a wait, and the second for any other that might be one.
const WAITING_ROUNDS: usize = 1 << 12;
const OTHER_ROUNDS: usize = 1 << 20;

pub(super) struct Plan {
    /// The body, and then a reduction's finishing step.
    pub entries: Vec<Entry>,
    pub accesses: Vec<Access>,
    /// The registers that are set before a block starts.
    pub inputs: Vec<(Register, Input)>,
    pub queries: Vec<(Register, Query)>,
    /// In a reduction over a range, it has the id that each lane works for.
    pub current_id: Register,
    /// The elements of an item's arrays are registers too, from this one on.
    pub first_element: Register,
    pub registers: usize,
    pub parkings: usize,
    /// The number of loops that have a [`Patience`].
    pub streaks: usize,
    pub code: &'static Code,
    pub loops: &'static Loops,
}

pub(super) struct Entry {
    /// What [outlasts a block](prologue). It is run for all lanes, before the steps.
    pub prologue: Vec<Compute>,
    pub steps: Vec<Step>,
    /// For each step, the one that ends its block: where to go when no lane is active.
    pub block_ends: Vec<usize>,
}

#[repr(u8)]
pub(super) enum Step {
    Compute(Compute),
    Assign {
        from: Register,
        to: Register,
        width: Width,
        masking: Masking,
        is_last_use: bool,
    },
    /// Faults for a lane in which `holds` is false. Without it, the site is reported for every lane.
    Report {
        holds: Option<Register>,
        site: SiteId,
        details: Registers,
    },
    /// A load or a store of an element of the item's own array.
    Element(Box<ArrayAccess>),
    /// A position in [`Plan::accesses`].
    Access(usize),
    /// Such an access that loads one number of 32 or 64 bits, and has no guard.
    Load {
        access: usize,
        to: Register,
        width: Width,
    },
    /// A reduction of a group may have a loop for its operation.
    Meet(Box<Meeting>, Option<Loop>),
    Fence,
    /// Parks the lanes in which the condition is false. If it is in all, they go on at `otherwise` instead.
    Branch {
        condition: Register,
        parking: Parking,
        otherwise: usize,
    },
    /// Swaps the active lanes with the parked ones. If there are none, it goes to `join`.
    Else {
        parking: Parking,
        join: usize,
    },
    /// Parks all active lanes, or ends their items.
    Leave(Option<Parking>),
    /// Gives `to` the least integer that an active lane has.
    Least {
        from: Register,
        to: Register,
        ty: Primitive,
    },
    /// Starts a counted loop, and may run all of it.
    Products(Box<Products>),
    /// A short cut at the end of a counted loop: if all lanes have another round, it starts that at `body`.
    Advance {
        counter: Register,
        /// The least that a lane has.
        end: Register,
        ty: Primitive,
        body: usize,
    },
    /// Ends a round of a loop. One that may never end gives others a turn after so many rounds.
    Repeat {
        head: usize,
        patience: Option<Patience>,
    },
    /// Makes the parked lanes active again.
    Join(Parking),
    End,
    /// It has been taken out.
    Nothing,
}

#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub rounds: usize,
    /// Which of a machine's counters is this loop's.
    pub streak: usize,
}

/// When an assignment must keep what inactive lanes have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Masking {
    Never,
    /// Only once lanes have [taken turns](super::turns).
    OutOfStep,
    Always,
}

impl Masking {
    pub fn of_store(needs_mask: bool) -> Self {
        if needs_mask { Self::Always } else { Self::OutOfStep }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Compute {
    pub operation: Operation,
    /// In a [pair](pairs), what is done to the first two operands before it.
    pub first: Option<Binary>,
    pub is_select: bool,
    /// Its own, as far as there are enough.
    pub site: CallSite,
    pub function: Function,
    pub linear: Option<Rule>,
    /// Without it, the function is applied lane by lane.
    pub vector: Option<Loop>,
    /// The loop is used for uniform operands too, since it approximates the function or does a [pair](pairs).
    pub always_loops: bool,
    /// Padded with the first.
    pub operands: [Register; 3],
    pub to: Register,
    pub width: Width,
    /// The next step only moves the result to this variable. Unless that needs a mask, the result goes straight there.
    pub variable: Option<(Register, Masking)>,
}

/// A load, a store or an atomic operation on memory that is not the item's own.
pub(super) struct Access {
    pub kind: AccessKind,
    pub target: Target,
    /// One for each dimension of the target, and then one for each of `parts`.
    pub index: Registers,
    pub parts: Vec<PartIndex>,
    /// Within the element.
    pub offset: usize,
    pub guard: Register,
    pub ty: Primitive,
    /// What is loaded or stored, or an atomic operation's result.
    pub values: Registers,
    pub location: Location,
    /// The check of its index, if it makes that itself.
    pub site: Option<SiteId>,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Resource(ResourceId),
    /// Some leaves of [`Code::shared_memory`].
    Shared {
        start: usize,
        length: usize,
    },
}

/// The registers that a step reads, and those that it writes.
#[derive(Default)]
struct Uses<'s> {
    reads: SmallVec<[&'s mut Register; 8]>,
    writes: SmallVec<[&'s mut Register; 4]>,
}

impl Step {
    fn uses<'s>(&'s mut self, accesses: &'s mut [Access]) -> Uses<'s> {
        let mut uses = Uses::default();
        let Uses { reads, writes } = &mut uses;
        match self {
            Self::Compute(Compute { operands, to, .. }) => {
                reads.extend(operands);
                writes.push(to);
            }
            Self::Assign { from, to, .. } | Self::Least { from, to, .. } => {
                reads.push(from);
                writes.push(to);
            }
            Self::Report { holds, details, .. } => reads.extend(holds.iter_mut().chain(details)),
            Self::Element(access) => {
                reads.extend([&mut access.index, &mut access.guard]);
                if access.is_store { reads.extend(&mut access.values) } else { writes.extend(&mut access.values) }
            }
            Self::Access(at) => {
                let Access { kind, index, guard, values, .. } = &mut accesses[*at];
                reads.extend(index.iter_mut().chain([guard]));
                match kind {
                    AccessKind::Store => reads.extend(values),
                    AccessKind::Load => writes.extend(values),
                    AccessKind::Atomic(atomic) => {
                        reads.extend(&mut atomic.operands);
                        writes.extend(values);
                    }
                }
            }
            Self::Meet(meeting, _) => {
                if let Some(exchange) = &mut meeting.exchange {
                    reads.extend(&mut exchange.operands);
                    writes.push(&mut exchange.to);
                }
            }
            Self::Branch { condition, .. } => reads.push(condition),
            Self::Advance { counter, end, .. } => reads.extend([counter, end]),
            _ => {}
        }
        uses
    }

    /// The position that it may jump to.
    fn destination(&mut self) -> Option<&mut usize> {
        match self {
            Self::Branch { otherwise: at, .. }
            | Self::Else { join: at, .. }
            | Self::Advance { body: at, .. }
            | Self::Repeat { head: at, .. } => Some(at),
            _ => None,
        }
    }
}

impl Plan {
    pub fn new(program: &Program, code: &'static Code, loops: &'static Loops) -> Self {
        let plan = Self {
            entries: Vec::new(),
            accesses: Vec::new(),
            inputs: code.inputs.clone(),
            queries: code.queries.clone(),
            current_id: code.registers,
            first_element: 0,
            registers: code.registers + 1,
            parkings: code.parkings,
            streaks: 0,
            code,
            loops,
        };
        let mut translator = Translator { program, plan, constants: HashMap::new(), operations: Vec::new() };
        let mut entries = Vec::from_iter(code.entries.iter().map(|entry| translator.entry(entry)));
        let mut plan = translator.plan;
        for entry in &mut entries {
            tidy::merge_checks(entry, &mut plan, program);
        }
        let mut is_lasting = allocate::find_lasting(&mut entries, &mut plan);
        for entry in &mut entries {
            tidy::drop_unused(entry, &mut plan, &is_lasting);
            tidy::read_variables_in_place(entry, &mut plan, &is_lasting);
            prologue::hoist(entry, &plan, program, &mut is_lasting);
            pairs::pair_up(entry, &mut plan, &is_lasting);
            tidy::close_gaps(entry);
        }
        allocate::share_registers(&mut entries, &mut plan, &is_lasting);
        for entry in &mut entries {
            tidy::choose_short_cuts(entry, &plan);
        }
        plan.first_element = plan.registers;
        plan.registers += code.private_leaves;
        Self { entries, ..plan }
    }

    fn is_true(&self, register: Register) -> bool {
        self.inputs.iter().any(|&(input, value)| input == register && matches!(value, Input::Constant(1)))
    }
}

struct Translator<'p> {
    program: &'p Program,
    plan: Plan,
    constants: HashMap<(u64, Width), Register>,
    /// Those that have been met, of which each has the call site of its position.
    operations: Vec<Operation>,
}

impl Translator<'_> {
    /// Each instruction gets two steps, of which the first is mostly [`Step::Nothing`].
    fn entry(&mut self, entry: &code::Entry) -> Entry {
        let position = |instruction: usize| 2 * instruction;
        let mut elses = HashMap::new();
        let mut joins = HashMap::new();
        for (at, instruction) in entry.instructions.iter().enumerate() {
            match *instruction {
                Instruction::Else(parking) => _ = elses.insert(parking, at),
                Instruction::Join(parking) => _ = joins.insert(parking, at),
                _ => {}
            }
        }
        let mut steps = Vec::new();
        for (at, instruction) in entry.instructions.iter().enumerate() {
            let mut short_cut = Step::Nothing;
            if let Some(Counting { head, counter, mut end, ty }) = Counting::at(&entry.instructions, at) {
                if !self.plan.inputs.iter().any(|&(input, _)| input == end) {
                    let least = self.plan.registers;
                    self.plan.registers += 1;
                    steps[position(head - 1)] = Step::Least { from: end, to: least, ty };
                    end = least;
                }
                short_cut = Step::Advance { counter, end, ty, body: position(head + 2) };
            }
            steps.push(short_cut);
            steps.push(match *instruction {
                Instruction::Compute { operation, operands, to, .. } => self.compute(operation, operands, to),
                Instruction::Report { holds, site, ref details } => {
                    Step::Report { holds, site, details: details.clone() }
                }
                Instruction::Array(ref access) => self.array(access),
                Instruction::Access(at) => self.resource(&self.plan.code.accesses[at]),
                Instruction::Meet(ref meeting) => Step::Meet(meeting.clone(), self.joining_loop(meeting)),
                Instruction::Fence(fence) if fence.device_wide => Step::Fence,
                // One thread runs the group.
                Instruction::Fence(_) | Instruction::AwaitCopies(_) => Step::Nothing,
                Instruction::Become(from) => Step::Assign {
                    from,
                    to: self.plan.current_id,
                    width: Width::INDEX,
                    masking: Masking::Always,
                    is_last_use: false,
                },
                Instruction::Branch { condition, parking, .. } => {
                    let otherwise = elses.get(&parking).map_or(joins[&parking], |at| at + 1);
                    Step::Branch { condition, parking, otherwise: position(otherwise) }
                }
                Instruction::Else(parking) => Step::Else { parking, join: position(joins[&parking]) },
                Instruction::Leave(parking) => Step::Leave(joins.contains_key(&parking).then_some(parking)),
                Instruction::Repeat { head, round } => {
                    let rounds = match (round.is_open, round.polls) {
                        (true, true) => Some(WAITING_ROUNDS),
                        (false, false) => None,
                        _ => Some(OTHER_ROUNDS),
                    };
                    let patience = rounds.map(|rounds| Patience { rounds, streak: self.plan.streaks });
                    self.plan.streaks += usize::from(patience.is_some());
                    Step::Repeat { head: position(head), patience }
                }
                Instruction::Join(parking) => Step::Join(parking),
                Instruction::End => Step::End,
            });
        }
        let block_ends = entry.block_ends.iter().flat_map(|&end| [position(end); 2]).collect();
        Entry { prologue: Vec::new(), steps, block_ends }
    }

    fn constant(&mut self, leaf: u64, width: Width) -> Register {
        let plan = &mut self.plan;
        *self.constants.entry((leaf, width)).or_insert_with(|| {
            plan.inputs.push((plan.registers, Input::Constant(leaf)));
            plan.registers += 1;
            plan.registers - 1
        })
    }

    fn compute(&mut self, mut operation: Operation, mut operands: [Register; 3], to: Register) -> Step {
        let width = Width::of(operation.result());
        let assign = |masking| Step::Assign { from: operands[0], to, width, masking, is_last_use: false };
        match operation {
            Operation::Copy(_) | Operation::Call(Intrinsic::Opaque, _) => return assign(Masking::Never),
            Operation::Assign { needs_mask, .. } => return assign(Masking::of_store(needs_mask)),
            Operation::Binary(op @ (Binary::Gt | Binary::Ge), ty) => {
                operation = Operation::Binary(if op == Binary::Gt { Binary::Lt } else { Binary::Le }, ty);
                operands.swap(0, 1);
            }
            _ => {}
        }
        let vector = vectorised(self.plan.loops.set, operation);
        let vector = vector.filter(|vector| !(vector.is_approximate && self.program.keeps_std_maths));
        if let Some(vector) = &vector {
            for (at, &leaf) in (operation.arity()..).zip(&vector.constants) {
                operands[at] = self.constant(leaf, vector.body.operands[at]);
            }
        }
        let always_loops = vector.as_ref().is_some_and(|vector| vector.is_approximate);
        let vector = vector.map(|vector| vector.body);
        let known = self.operations.iter().position(|&known| known == operation);
        let site = CallSite::new(known.unwrap_or(self.operations.len()));
        self.operations.extend(known.is_none().then_some(operation));
        Step::Compute(Compute {
            operation,
            first: None,
            is_select: matches!(operation, Operation::Select(_)),
            site,
            linear: rule(operation),
            function: operation.function(),
            vector,
            always_loops,
            operands,
            to,
            width,
            variable: None,
        })
    }

    fn joining_loop(&self, meeting: &Meeting) -> Option<Loop> {
        let exchange = meeting.exchange.as_ref().filter(|exchange| exchange.ty.bytes() >= 4)?;
        let (Team::Group, Collective::Reduce(combiner)) = (meeting.team, exchange.kind) else { return None };
        Some(vectorised(self.plan.loops.set, Operation::Binary(combiner.binary(), exchange.ty))?.body)
    }

    fn access(&mut self, access: Access) -> Step {
        self.plan.accesses.push(access);
        Step::Access(self.plan.accesses.len() - 1)
    }

    fn array(&mut self, access: &ArrayAccess) -> Step {
        if !access.is_shared {
            return Step::Element(Box::new(access.clone()));
        }
        self.access(Access {
            kind: if access.is_store { AccessKind::Store } else { AccessKind::Load },
            target: Target::Shared { start: access.start, length: access.length },
            index: Registers::from_elem(access.index, 1),
            parts: Vec::new(),
            offset: 0,
            guard: access.guard,
            ty: access.ty,
            values: access.values.clone(),
            location: self.program.location,
            site: None,
        })
    }

    fn resource(&mut self, access: &code::Access) -> Step {
        self.access(Access {
            kind: access.kind,
            target: Target::Resource(access.resource),
            index: access.index.iter().copied().chain(access.steps.iter().map(|part| part.register)).collect(),
            parts: access.steps.clone(),
            offset: access.offset,
            guard: access.guard,
            ty: access.ty,
            values: access.values.clone(),
            location: access.line.map_or(self.program.location, |line| self.plan.code.lines[line]),
            site: None,
        })
    }
}

/// A counted loop that is sure to end. It starts with a comparison and a branch, after its counter has been set.
struct Counting {
    head: usize,
    counter: Register,
    end: Register,
    ty: Primitive,
}

impl Counting {
    /// The loop whose rounds an instruction counts.
    fn at(instructions: &[Instruction], at: usize) -> Option<Self> {
        let Instruction::Compute { operation: Operation::Successor(ty), .. } = instructions[at] else { return None };
        let Instruction::Repeat { head, round } = instructions[at + 1] else { return None };
        let Instruction::Compute { operands: [counter, end, _], .. } = instructions[head] else { return None };
        (!round.is_open && !round.polls).then_some(Self { head, counter, end, ty })
    }
}
