//! Turns the IR into [`Code`].
//!
//! A launch stops at its first fault, so every check that is passed is true. An `unsafe` promise is taken as true here,
//! and tested at the access itself.

use super::arithmetic::{Function, Operation};
use super::code::{
    Access, AccessKind, ArrayAccess, AtomicAccess, Code, Entry, Exchange, Input, Instruction, Line, Loop, Meeting,
    Parking, PartIndex, Register, Registers,
};
use crate::compiler::Variance;
use crate::compiler::ir::{
    Address, Atomic, Base, Binary, Block, ByValue, ByVariable, Class, Collective, Counted, ElementType, Intrinsic,
    Label, Location, Op, Primitive, Program, Statement, Step, ValueId, VariableId,
};
use std::collections::{BTreeMap, HashMap};

/// Where a variable lives.
#[derive(Clone, Copy)]
enum Home {
    Register(Register),
    Array { is_shared: bool, start: usize },
}

struct Flattener<'p> {
    program: &'p Program,
    variance: Variance,
    /// The leaves of each array that only ever holds them.
    tables: ByVariable<Option<Vec<u64>>>,
    code: Code,
    entry: Entry,
    /// One for each lane of a value.
    registers: ByValue<Registers>,
    /// Whether any statement takes it.
    is_used: ByValue<bool>,
    homes: ByVariable<Option<Home>>,
    parkings: HashMap<Label, Parking>,
    lines: HashMap<Location, usize>,
    /// For each value, the first that is written alike.
    twins: ByValue<ValueId>,
    first_written: HashMap<Op, ValueId>,
    spellings: HashMap<Address, usize>,
    /// The instructions whose block has not ended yet.
    unended: Vec<usize>,
}

pub(crate) fn flatten(program: &Program) -> Code {
    let mut is_used = program.values.table(false);
    program.walk(|statement| statement.for_each_operand(program, |operand| is_used[operand] = true));
    let mut flattener = Flattener {
        program,
        variance: Variance::of(program),
        tables: find_tables(program),
        code: Code {
            entries: Vec::new(),
            accesses: Vec::new(),
            lines: Vec::new(),
            inputs: Vec::new(),
            queries: Vec::new(),
            tables: Vec::new(),
            registers: 0,
            parkings: 0,
            private_leaves: 0,
            shared_leaves: 0,
        },
        entry: Entry::default(),
        registers: program.values.table(Registers::new()),
        is_used,
        homes: program.variables.table(None),
        parkings: HashMap::new(),
        lines: HashMap::new(),
        twins: program.values.handles().collect(),
        first_written: HashMap::new(),
        spellings: HashMap::new(),
        unended: Vec::new(),
    };
    for entry in program.entries() {
        flattener.parking(Some(Label::ENTRY));
        flattener.enclosed(|this| this.block(entry), |_| Instruction::End);
        flattener.code.entries.push(std::mem::take(&mut flattener.entry));
    }
    flattener.code
}

/// A short array of constants is lowered as a private one that is filled before each use. One table serves as well.
fn find_tables(program: &Program) -> ByVariable<Option<Vec<u64>>> {
    let mut known = program.variables.map(|variable| (variable.class == Class::Private).then(BTreeMap::new));
    program.walk(|statement| {
        let Statement::Store(ref address, value) = *statement else { return };
        let Some(variable) = address.variable() else { return };
        let mut is_constant = false;
        if let Some(elements) = &mut known[variable]
            && let Some(index) = address.index.first().and_then(|&index| program.as_integer(index))
            && let Op::Constant(leaf) = program[value].op
        {
            is_constant = *elements.entry(index).or_insert(leaf) == leaf;
        }
        if !is_constant {
            known[variable] = None;
        }
    });
    let is_whole = |variable: VariableId, elements: &BTreeMap<i128, u64>| {
        program[variable].length.is_some_and(|length| elements.keys().copied().eq(0..length as i128))
    };
    let table = |(variable, elements): (VariableId, &Option<BTreeMap<i128, u64>>)| {
        elements
            .as_ref()
            .filter(|elements| is_whole(variable, elements))
            .map(|elements| elements.values().copied().collect())
    };
    known.enumerate().map(table).collect()
}

/// Takes `count` from a counter, and returns the first.
fn take(counter: &mut usize, count: usize) -> usize {
    std::mem::replace(counter, *counter + count)
}

impl Flattener<'_> {
    fn emit(&mut self, instruction: Instruction) {
        self.unended.push(self.entry.instructions.len());
        self.entry.instructions.push(instruction);
        self.entry.block_ends.push(0);
    }

    /// Emits a block and the instruction that ends it.
    fn enclosed(&mut self, inside: impl FnOnce(&mut Self), end: impl FnOnce(&Self) -> Instruction) {
        let outer = self.unended.len();
        inside(self);
        let at = self.entry.instructions.len();
        self.emit(end(self));
        for inner in self.unended.drain(outer..) {
            self.entry.block_ends[inner] = at;
        }
    }

    fn parking(&mut self, label: Option<Label>) -> Parking {
        let parking = take(&mut self.code.parkings, 1);
        self.parkings.extend(label.map(|label| (label, parking)));
        parking
    }

    fn line(&mut self, location: Option<Location>) -> Line {
        let lines = &mut self.code.lines;
        location.map(|location| {
            *self.lines.entry(location).or_insert_with(|| {
                lines.push(location);
                lines.len() - 1
            })
        })
    }

    fn input(&mut self, input: Input) -> Register {
        let register = take(&mut self.code.registers, 1);
        self.code.inputs.push((register, input));
        register
    }

    /// The registers of a value, which are made if it has none.
    fn all(&mut self, value: ValueId) -> Registers {
        if self.registers[value].is_empty() {
            let definition = &self.program[value];
            self.registers[value] = match definition.op {
                Op::Constant(leaf) => Registers::from_elem(self.input(Input::Constant(leaf)), 1),
                Op::Query(query) => {
                    let register = take(&mut self.code.registers, 1);
                    self.code.queries.push((register, query));
                    Registers::from_elem(register, 1)
                }
                Op::Parameter(at) => Registers::from_elem(self.input(Input::Leaf(self.program[at].leaves[0])), 1),
                _ => (0..definition.lanes).map(|_| take(&mut self.code.registers, 1)).collect(),
            };
        }
        self.registers[value].clone()
    }

    fn one(&mut self, value: ValueId) -> Register {
        self.all(value)[0]
    }

    fn each(&mut self, values: &[ValueId]) -> Registers {
        values.iter().map(|&value| self.one(value)).collect()
    }

    /// Pads the operands with the first, or, if there is none, with a register that always exists.
    fn padded<const N: usize>(registers: &[Register]) -> [Register; N] {
        std::array::from_fn(|at| registers.get(at).or(registers.first()).copied().unwrap_or(0))
    }

    fn compute(&mut self, operation: Operation, operands: &[Register], to: Register) {
        self.emit(Instruction::Compute {
            operation,
            function: operation.function(),
            operands: Self::padded(operands),
            to,
        });
    }

    fn block(&mut self, block: &Block) {
        let mut location = None;
        for statement in block {
            self.statement(statement, location);
            location = if let Statement::At(location) = *statement { Some(location) } else { None };
        }
    }

    fn statement(&mut self, statement: &Statement, location: Option<Location>) {
        match *statement {
            Statement::Let(value) => {
                self.find_twin(value);
                self.evaluate(value, location);
                if self.program.id_loop().is_some_and(|id_loop| id_loop.linear_id == value) {
                    let id = self.one(value);
                    self.emit(Instruction::Become(id));
                }
            }
            Statement::Store(ref address, value) => self.access(address, AccessKind::Store, value, location),
            Statement::If(condition, ref then, ref otherwise) => {
                let condition = self.one(condition);
                let parking = self.parking(None);
                let line = self.line(location);
                self.emit(Instruction::Branch { condition, parking, line });
                self.enclosed(|this| this.block(then), |_| Instruction::Else(parking));
                self.enclosed(|this| this.block(otherwise), |_| Instruction::Join(parking));
            }
            Statement::Loop { label, counted, ref body, .. } => self.repeat(label, counted, body, location),
            Statement::Labelled(label, ref body) => {
                let parking = self.parking(Some(label));
                self.enclosed(|this| this.block(body), |_| Instruction::Join(parking));
            }
            Statement::Break(label) => self.emit(Instruction::Leave(self.parkings[&label])),
            Statement::Report(site, ref details) => {
                let details = self.each(details);
                self.emit(Instruction::Report { holds: None, site, details });
            }
            Statement::Barrier(team, location) => {
                self.emit(Instruction::Meet(Box::new(Meeting { team, location, exchange: None })));
            }
            Statement::Fence(fence) => self.emit(Instruction::Fence(fence)),
            Statement::AwaitCopies(pending) => self.emit(Instruction::AwaitCopies(pending)),
            Statement::Comment(_) | Statement::At(_) => {}
        }
    }

    fn repeat(&mut self, label: Label, counted: Option<Counted>, body: &Block, location: Option<Location>) {
        let parking = self.parking(Some(label));
        let line = self.line(location);
        let first_access = self.code.accesses.len();
        let is_open = self.program.is_open_ended(counted);
        let counted = counted.map(|Counted { counter, start, end }| {
            (self.program[counter].ty, self.one(counter), self.one(start), self.one(end))
        });
        if let Some((ty, counter, start, _)) = counted {
            self.compute(Operation::Assign { ty, needs_mask: false }, &[start], counter);
        }
        let head = self.entry.instructions.len();
        let round = |this: &mut Self| {
            let Some((ty, counter, _, end)) = counted else { return this.block(body) };
            let condition = take(&mut this.code.registers, 1);
            this.compute(Operation::Binary(Binary::Lt, ty), &[counter, end], condition);
            this.emit(Instruction::Branch { condition, parking, line });
            this.block(body);
            this.compute(Operation::Successor(ty), &[counter], counter);
        };
        let location = location.unwrap_or(self.program.location);
        let end = |this: &Self| {
            let polls = this.code.accesses[first_access..].iter().any(|it| matches!(it.kind, AccessKind::Atomic(_)));
            Instruction::Repeat { head, round: Loop { location, is_open, polls } }
        };
        self.enclosed(|this| this.enclosed(round, end), |_| Instruction::Join(parking));
    }

    fn evaluate(&mut self, value: ValueId, location: Option<Location>) {
        let (program, ty) = (self.program, self.program[value].ty);
        let (operation, operands): (_, &[ValueId]) = match program[value].op {
            Op::Not(a) => (Operation::Not(ty), &[a]),
            Op::Negate(a) => (Operation::Negate(ty), &[a]),
            Op::Binary(op, a, b) | Op::NoOverflow(op, a, b) => (Operation::Binary(op, program[a].ty), &[a, b]),
            Op::Fits(op, a, b) => (Operation::Fits(op, program[a].ty), &[a, b]),
            Op::Cast(a) => (Operation::Cast { from: program[a].ty, to: ty }, &[a]),
            Op::Select(condition, a, b) => (Operation::Select(ty), &[condition, a, b]),
            Op::Call(intrinsic, ref operands) => (Operation::Call(intrinsic, program[operands[0]].ty), operands),
            Op::Bits(a) | Op::Uniform(_, a) | Op::Agreed(_, a, _) => return self.registers[value] = self.all(a),
            Op::Pack(ref parts) => return self.registers[value] = self.each(parts),
            Op::Lane(whole, at) => return self.registers[value] = self.all(whole)[at..=at].into(),
            Op::AnyLane(mask) => {
                let to = self.one(value);
                let mut so_far = self.one(ValueId::FALSE);
                for lane in self.all(mask) {
                    self.compute(Operation::Either, &[so_far, lane], to);
                    so_far = to;
                }
                return;
            }
            // An interpreter stops at the first fault.
            Op::LaunchFailed => return self.registers[value] = self.all(ValueId::FALSE),
            Op::Promised(_) => return self.registers[value] = self.all(ValueId::TRUE),
            Op::Check { holds, site, ref details } => {
                let (holds, details) = (Some(self.one(holds)), self.each(details));
                self.emit(Instruction::Report { holds, site, details });
                return self.registers[value] = self.all(ValueId::TRUE);
            }
            Op::Load(ref address) => return self.access(address, AccessKind::Load, value, location),
            Op::Atomic(op, ref address, ref operands) => {
                let (update, operands) = (Function::atomic(op, ty), Self::padded(&self.each(operands)));
                let reads = op != Atomic::Swap || self.is_used[value];
                let kind = AccessKind::Atomic(AtomicAccess { op, update, operands, reads });
                return self.access(address, kind, value, location);
            }
            Op::Collective(team, kind, ref operands, location) => {
                let join = match kind {
                    Collective::Shuffle | Collective::Broadcast => Function::COPY,
                    // `code_of` refuses a program that has these.
                    Collective::Fragments
                    | Collective::TransposedFragments
                    | Collective::Multiply(_)
                    | Collective::MultiplyRow(..) => return,
                    Collective::Ballot => Function::binary(Binary::Or, ty),
                    Collective::Reduce(by) | Collective::InclusiveScan(by) | Collective::ExclusiveScan(by) => {
                        Function::binary(by.binary(), ty)
                    }
                };
                let exchange =
                    Exchange { ty, kind, join, operands: Self::padded(&self.each(operands)), to: self.one(value) };
                return self.emit(Instruction::Meet(Box::new(Meeting { team, location, exchange: Some(exchange) })));
            }
            Op::Constant(_) | Op::Parameter(_) | Op::Query(_) | Op::Counter => return,
        };
        let operands = Vec::from_iter(operands.iter().map(|&operand| self.all(operand)));
        for (lane, to) in self.all(value).into_iter().enumerate() {
            let operands = Registers::from_iter(operands.iter().map(|all| all[lane.min(all.len() - 1)]));
            self.compute(operation, &operands, to);
        }
    }

    /// Two loads that are written alike count as twins, though memory may have changed. Only advice depends on it.
    fn find_twin(&mut self, value: ValueId) {
        let mut op = self.program[value].op.clone();
        op.rewrite(&|operand| self.twins[operand]);
        self.twins[value] = match op {
            Op::Check { .. } | Op::Promised(_) => ValueId::TRUE,
            op => *self.first_written.entry(op).or_insert(value),
        };
    }

    fn access(&mut self, address: &Address, kind: AccessKind, value: ValueId, location: Option<Location>) {
        let values = self.all(value);
        let index = self.each(&address.index);
        let guard = self.one(address.guard);
        let ty: Primitive = self.program[value].ty;
        let resource = match address.base {
            Base::Resource(resource) => resource,
            Base::Variable(variable) => {
                let is_store = matches!(kind, AccessKind::Store);
                let needs_mask = self.variance.needs_mask(variable, value);
                return match self.home(variable) {
                    Home::Register(own) if is_store => self.compute(Operation::Assign { ty, needs_mask }, &values, own),
                    Home::Register(own) => self.compute(Operation::Copy(ty), &[own], values[0]),
                    Home::Array { .. } if is_store && self.tables[variable].is_some() => {}
                    Home::Array { is_shared, start } => {
                        let length = self.program[variable].length.unwrap_or(1);
                        let index = index.first().copied().unwrap_or_else(|| self.input(Input::Constant(0)));
                        let access =
                            ArrayAccess { ty, is_store, needs_mask, is_shared, start, length, index, guard, values };
                        self.emit(Instruction::Array(Box::new(access)));
                    }
                };
            }
        };
        let (offset, steps) = self.path(&self.program[resource].element, &address.path);
        let spelling = self.spelling(address);
        let line = self.line(location);
        self.emit(Instruction::Access(self.code.accesses.len()));
        let is_staged = matches!(self.program[value].op, Op::Call(Intrinsic::Staged, _));
        self.code.accesses.push(Access {
            kind,
            is_staged,
            resource,
            index,
            offset,
            steps,
            guard,
            ty,
            values,
            line,
            spelling,
        });
    }

    /// A number that is equal for addresses that are written alike.
    fn spelling(&mut self, address: &Address) -> usize {
        let mut spelled = Address { guard: ValueId::TRUE, ..address.clone() };
        spelled.rewrite(&|operand| self.twins[operand]);
        let next = self.spellings.len();
        *self.spellings.entry(spelled).or_insert(next)
    }

    /// The bytes that a path goes into an element: a constant, and multiples of registers.
    fn path(&mut self, element: &ElementType, path: &[Step]) -> (usize, Vec<PartIndex>) {
        let mut ty = element.clone();
        let mut offset = 0;
        let mut steps = Vec::new();
        for step in path {
            ty = match *step {
                Step::Field(at) => {
                    let fields = if let ElementType::Struct(layout) = &ty { &layout.fields[..] } else { &[] };
                    let field = fields.get(at).expect("a path follows its element's type");
                    offset += field.offset;
                    field.ty.clone()
                }
                // The lanes follow each other from the element's start.
                Step::Vector(_) => break,
                Step::Element(index) | Step::Lane(index) => {
                    let (inner, length) = ty.sequence().expect("a path follows its element's type");
                    steps.push(PartIndex { register: self.one(index), length, part_bytes: inner.bytes() });
                    inner
                }
            };
        }
        (offset, steps)
    }

    fn home(&mut self, at: VariableId) -> Home {
        let (variable, code) = (&self.program[at], &mut self.code);
        *self.homes[at].get_or_insert_with(|| {
            let table = match (&variable.class, variable.length) {
                _ if let Some(leaves) = &self.tables[at] => leaves.iter().map(|&leaf| Input::Constant(leaf)).collect(),
                (Class::Constant(leaves), _) => leaves.iter().map(|&leaf| Input::Constant(leaf)).collect(),
                (&Class::Parameter(at), _) => self.program[at].leaves.iter().map(|&leaf| Input::Leaf(leaf)).collect(),
                (Class::Local, _) => Vec::new(),
                (_, None) => return Home::Register(take(&mut code.registers, 1)),
                (_, Some(length)) => {
                    return Home::Array { is_shared: false, start: take(&mut code.private_leaves, length) };
                }
            };
            let start = take(&mut code.shared_leaves, variable.length.unwrap_or(1));
            code.tables.push((start, table));
            Home::Array { is_shared: true, start }
        })
    }
}
