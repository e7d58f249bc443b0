//! Writes random IR of the kinds that the proof follows, with *probes*: checks whose limits are filled in later.

use super::Random;
use crate::ir::{
    Address, Arena, Base, Binary, BindingId, BindingRole, Block, Builder, Counted, ElementType, Label, LaunchKind,
    Location, Message, Op, Operands, Options, Parameter, ParameterId, Primitive, Program, Query, Resource, ResourceId,
    Sink, Site, SiteId, Space, Statement, Unroll, ValueId, VariableId,
};
use Binary::*;

pub const PARAMETERS: usize = 3;
const TYPES: [Primitive; 8] = {
    use Primitive::*;
    [U64, U64, U64, I32, I64, U32, U8, I8]
};

/// A check that a value stays above a constant, or below it.
pub struct Probe {
    pub site: SiteId,
    pub limit: ValueId,
    pub is_upper: bool,
}

struct Generator<'r> {
    ir: Builder,
    random: &'r mut Random,
    ty: Primitive,
    /// What is in scope.
    numbers: Vec<ValueId>,
    conditions: Vec<ValueId>,
    cells: Vec<VariableId>,
    flags: Vec<VariableId>,
    labels: Vec<Label>,
    probes: Vec<Probe>,
}

pub fn generate(random: &mut Random) -> (Program, Vec<Probe>) {
    let ty = random.pick(&TYPES);
    let parameter = |leaf| Parameter { name: String::new(), ty, is_array: false, leaves: vec![leaf] };
    let memory = Resource {
        name: String::new(),
        element: ElementType::Scalar(ty),
        dimensions: 1,
        space: Space::Global(BindingId::new(0)),
    };
    let ir = Builder::new(Program {
        parameters: (0..PARAMETERS).map(parameter).collect(),
        bindings: Arena::from_iter([BindingRole::Accessor]),
        resources: Arena::from_iter([memory]),
        ..Program::new("", Location { file: "", line: 0 }, LaunchKind::Line, Options::default())
    });
    ir.open();
    let ids = Operands::from_elem(ir.query(Query::GlobalId(0)), 1);
    let id = ir.cast(ir.query(Query::GlobalId(0)), ty);
    let numbers = (0..PARAMETERS).map(|at| ir.pure(ty, Op::Parameter(ParameterId::new(at)))).chain([id, id]).collect();
    let (conditions, cells, flags, labels, probes) = Default::default();
    let mut generator = Generator { ir, random, ty, numbers, conditions, cells, flags, labels, probes };
    generator.statements(3, 7);
    let body = generator.ir.close();
    (Program { body, ids, ..generator.ir.into_program() }, generator.probes)
}

fn memory(ir: &Builder) -> Box<Address> {
    let index = Operands::from_elem(ir.usize(0), 1);
    Box::new(Address { base: Base::Resource(ResourceId::new(0)), index, path: Vec::new(), guard: ValueId::TRUE })
}

impl Generator<'_> {
    fn constant(&mut self) -> ValueId {
        self.ir.number(self.ty, self.random.number())
    }

    fn small(&mut self) -> ValueId {
        self.ir.number(self.ty, self.random.pick(&[1, 1, 2, 2, 3, 4, 7, 16]))
    }

    /// Mostly a recent one, so that guards and probes meet.
    fn recent<T: Copy>(random: &mut Random, all: &[T]) -> T {
        let reach = random.pick(&[2, 4, 100]);
        random.pick(&all[all.len().saturating_sub(reach)..])
    }

    fn operand(&mut self) -> ValueId {
        match self.random.below(12) {
            0 => self.constant(),
            1 => self.small(),
            2..6 if !self.cells.is_empty() => self.ir.get(Self::recent(self.random, &self.cells)),
            _ => Self::recent(self.random, &self.numbers),
        }
    }

    fn number(&mut self) -> ValueId {
        let a = self.operand();
        let small = self.small();
        let b = if self.random.below(2) == 0 { self.operand() } else { small };
        let ir = &self.ir;
        let ty = self.ty;
        let number = match self.random.below(20) {
            0..7 => ir.binary(self.random.pick(&[Add, Add, Sub, Sub, Mul]), a, b),
            7..10 => ir.binary(self.random.pick(&[Min, Max, And, Or, Xor]), a, b),
            10 | 11 => {
                let valid = ir.and(ir.ne(b, ir.like(b, 0)), ir.ne(b, ir.like(b, -1)));
                ir.binary(self.random.pick(&[Div, Rem]), a, ir.select(valid, b, ir.like(b, 1)))
            }
            12 => ir.binary(self.random.pick(&[Shl, Shr]), a, ir.and(b, ir.like(b, i128::from(ty.bits()) - 1))),
            13 => ir.and(a, ir.like(a, self.random.pick(&[1, 3, 15, -2, -4, -16]))),
            14 => ir.cast(ir.cast(a, self.random.pick(&TYPES)), ty),
            15 => self.random.pick(&[ir.not(a), ir.negate(a)]),
            16 => ir.evaluate(ty, 1, Op::Load(memory(ir))),
            17 => {
                let condition = self.condition(1);
                self.ir.cast(condition, ty)
            }
            _ => {
                let condition = self.condition(1);
                self.ir.select(condition, a, b)
            }
        };
        self.numbers.push(number);
        number
    }

    fn condition(&mut self, depth: usize) -> ValueId {
        let condition = match self.random.below(12) {
            0..3 if depth > 0 => {
                let a = self.condition(depth - 1);
                let b = self.condition(depth - 1);
                let both = self.ir.binary(self.random.pick(&[And, And, Or, Or, Xor, Eq]), a, b);
                self.random.pick(&[both, both, self.ir.not(both)])
            }
            3 if !self.conditions.is_empty() => Self::recent(self.random, &self.conditions),
            4 | 5 if !self.flags.is_empty() => self.ir.get(Self::recent(self.random, &self.flags)),
            kind => {
                let a = if depth > 0 && kind % 2 == 0 { self.number() } else { self.operand() };
                let b = self.operand();
                match kind {
                    6 => self.ir.fits(self.random.pick(&[Add, Sub, Mul]), a, b),
                    _ => self.ir.binary(self.random.pick(&[Lt, Lt, Le, Gt, Ge, Eq, Ne]), a, b),
                }
            }
        };
        self.conditions.push(condition);
        condition
    }

    fn site(&self, message: Message) -> SiteId {
        let location = self.ir.program().location;
        self.ir.site(Site { location, message })
    }

    fn probe(&mut self, value: ValueId) {
        for is_upper in [false, true] {
            let ir = &self.ir;
            let site = self.site(Message::Formatted(Sink::Panic, |_| String::new()));
            let limit = ir.define(self.ty, 1, Op::Constant(0));
            let holds = ir.evaluate(Primitive::Bool, 1, Op::Binary(if is_upper { Lt } else { Gt }, value, limit));
            ir.evaluate(Primitive::Bool, 1, Op::Check { holds, site, details: Operands::from_elem(value, 1) });
            self.probes.push(Probe { site, limit, is_upper });
        }
        self.ir.push(Statement::Store(memory(&self.ir), value));
    }

    fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let lengths =
            [self.numbers.len(), self.conditions.len(), self.cells.len(), self.flags.len(), self.labels.len()];
        self.ir.open();
        write(self);
        self.numbers.truncate(lengths[0]);
        self.conditions.truncate(lengths[1]);
        self.cells.truncate(lengths[2]);
        self.flags.truncate(lengths[3]);
        self.labels.truncate(lengths[4]);
        self.ir.close()
    }

    fn statements(&mut self, depth: usize, count: usize) {
        for _ in 0..=self.random.below(count) {
            self.statement(depth);
        }
        for _ in 0..2 {
            let value = if self.random.below(2) == 0 { self.number() } else { self.operand() };
            self.probe(value);
        }
    }

    fn leave_if(&mut self, condition: ValueId, label: Label) {
        self.ir.push(Statement::If(condition, vec![Statement::Break(label)], Block::new()));
    }

    fn advance(&mut self, cell: VariableId) {
        let by = if self.random.below(4) == 0 { self.operand() } else { self.small() };
        let op = self.random.pick(&[Add, Add, Add, Sub, Mul, Div]);
        let by = if op == Div { self.small() } else { by };
        self.ir.set(cell, self.ir.binary(op, self.ir.get(cell), by));
    }

    fn cell(&mut self) -> VariableId {
        let value = self.operand();
        self.cells.push(self.ir.cell("", value));
        self.cells[self.cells.len() - 1]
    }

    fn statement(&mut self, depth: usize) {
        let label = self.ir.label();
        let inner = |this: &mut Self| {
            this.labels.push(label);
            this.statements(depth - 1, 3)
        };
        match self.random.below(if depth == 0 { 12 } else { 22 }) {
            0 | 1 => _ = self.cell(),
            2..4 if !self.cells.is_empty() => {
                let cell = Self::recent(self.random, &self.cells);
                let value = self.number();
                self.ir.set(cell, value);
            }
            4..6 if !self.cells.is_empty() => {
                let cell = Self::recent(self.random, &self.cells);
                self.advance(cell);
            }
            6 | 7 => match (self.condition(1), self.flags.last()) {
                (condition, Some(&flag)) => {
                    self.ir.set(flag, self.random.pick(&[condition, ValueId::TRUE, ValueId::FALSE]))
                }
                (condition, None) => self.flags.push(self.ir.cell("", condition)),
            },
            8 => {
                let label = if self.labels.is_empty() { Label::ENTRY } else { self.random.pick(&self.labels) };
                let condition = self.condition(1);
                self.leave_if(condition, label);
            }
            9 => {
                let holds = self.condition(1);
                let site = self.site(Message::Fixed(""));
                match self.random.below(2) {
                    0 => _ = self.ir.evaluate(Primitive::Bool, 1, Op::Check { holds, site, details: Operands::new() }),
                    _ => {
                        self.ir.push(Statement::If(holds, Block::new(), vec![Statement::Report(site, Operands::new())]))
                    }
                }
            }
            0..12 => _ = self.number(),
            12..16 => {
                let condition = self.condition(2);
                let [then, otherwise] = [3, 2].map(|count| self.nested(|this| this.statements(depth - 1, count)));
                self.ir.push(Statement::If(condition, then, otherwise));
            }
            16 => {
                let body = self.nested(inner);
                self.ir.push(Statement::Labelled(label, body));
            }
            17..19 => {
                let start = self.operand();
                let end = self.operand();
                let (start, counter) =
                    (self.random.pick(&[start, self.ir.like(start, 0)]), self.ir.define(self.ty, 1, Op::Counter));
                let body = self.nested(|this| {
                    this.numbers.push(counter);
                    inner(this)
                });
                self.ir.push(Statement::Loop {
                    label,
                    counted: Some(Counted { counter, start, end }),
                    unroll: Unroll::Auto,
                    body,
                });
            }
            _ => {
                let cell = self.cell();
                let end = self.operand();
                let tests_first = self.random.below(3) > 0;
                let op = self.random.pick(&[Ge, Ge, Gt, Le, Eq]);
                let test = |this: &mut Self| this.leave_if(this.ir.binary(op, this.ir.get(cell), end), label);
                let body = self.nested(|this| {
                    tests_first.then(|| test(this));
                    inner(this);
                    this.advance(cell);
                    (!tests_first).then(|| test(this));
                });
                self.ir.push(Statement::Loop { label, counted: None, unroll: Unroll::Auto, body });
            }
        }
    }
}
