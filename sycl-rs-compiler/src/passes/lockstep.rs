//! Brings the whole group to every barrier and collective, for a device whose sub-groups meet at the group's barriers.
//!
//! Where one sub-group may skip a meeting that another holds, the code becomes a *region*, which every item runs from
//! end to end. An item that the source would take elsewhere is *parked*: it notes the label that it jumps to, skips all
//! but the meetings, and goes on when the group comes to that label.
//!
//! ```text
//! if sub_group_id == 0 {              parked_for = nothing
//!     x = a[i]                        if parked_for == nothing {
//!     sum = reduce(x)                     if sub_group_id == 0 { x = a[i] } else { parked_for = 'end }
//!     b[i] = sum                      }
//! }                                   sum = reduce(x)
//!                                     if parked_for == nothing { b[i] = sum }
//!                                     if parked_for == 'end { parked_for = nothing }
//! ```
//!
//! A team is parked whole at each of its meetings or not at all, so what a parked item brings reaches no item that
//! runs. Only the group's `any` may be asked by some of its items, as news of a fault is, and a parked item says no.
//! A loop of a region goes on until a vote finds every item parked. Predication is right for any control flow, and
//! the analysis of uniformity only keeps the regions small.

use super::jumps::targets_outside;
use super::uniformity::Analysis;
use crate::ir::{
    Address, Binary, Block, Builder, Class, Collective, Combiner, Counted, Label, Op, Operands, Primitive, Program,
    Query, Statement, Team, Unroll, ValueId, VariableId, contains, walk,
};
use std::collections::HashMap;
use std::slice;

/// A loop with no more rounds than this makes them all even if every item is parked, which saves it the votes.
const IDLE_ROUNDS: usize = 32;

/// For a program whose checks are resolved.
pub fn lockstep(program: &Program) -> Program {
    let ir = Builder::new(program.clone());
    let mut lockstep = Lockstep {
        original: program,
        analysis: Analysis::of(program),
        ir: &ir,
        parked_for: ir.variable("parked_for".into(), Primitive::U32, None, Class::Private),
        ballot: None,
        stretch: Block::new(),
        cells: HashMap::new(),
    };
    let body = lockstep.uniform_block(&program.body);
    ir.open();
    if let Some(ballot) = lockstep.ballot {
        ballot.start(&ir);
    }
    let prologue = ir.close();
    let mut changed = ir.into_program();
    changed.body = prologue;
    changed.body.extend(body);
    changed.validate_after("bringing sub-groups into lockstep");
    changed
}

/// Votes at one barrier each. Every vote has a number, and an item says yes by writing that to a word of local memory.
/// Two words take turns, so that the next vote cannot overwrite one that a slow item has yet to read.
#[derive(Clone, Copy)]
struct Ballot {
    words: VariableId,
    number: VariableId,
}

impl Ballot {
    fn new(ir: &Builder) -> Self {
        let words = ir.variable("votes".into(), Primitive::U32, Some(2), Class::Local);
        Self { words, number: ir.variable("vote_number".into(), Primitive::U32, None, Class::Private) }
    }

    fn start(self, ir: &Builder) {
        let zero = ir.number(Primitive::U32, 0);
        let is_first = ir.eq(ir.query(Query::LocalLinearId), ir.usize(0));
        let clear = [0, 1].map(|turn| Statement::Store(Address::element(self.words, ir.usize(turn)), zero));
        ir.push(Statement::If(is_first, clear.into(), Block::new()));
        ir.push(Statement::Barrier(Team::Group, ir.program().location));
        ir.set(self.number, zero);
    }

    /// Holds a vote, and returns the test of whether any item said yes.
    fn any(self, ir: &Builder, condition: ValueId) -> Op {
        let one = ir.number(Primitive::U32, 1);
        let number = ir.add(ir.get(self.number), one);
        ir.set(self.number, number);
        let word = Address::element(self.words, ir.cast(ir.and(number, one), Primitive::USIZE));
        ir.push(Statement::If(condition, vec![Statement::Store(word.clone(), number)], Block::new()));
        ir.push(Statement::Barrier(Team::Group, ir.program().location));
        Op::Binary(Binary::Eq, ir.evaluate(Primitive::U32, 1, Op::Load(word)), number)
    }
}

struct Lockstep<'a> {
    original: &'a Program,
    analysis: Analysis<'a>,
    ir: &'a Builder,
    /// The [code](Self::code) of the label that the item waits for, or zero while it runs.
    parked_for: VariableId,
    ballot: Option<Ballot>,
    /// Statements without a meeting that have yet to be emitted, for the items that run.
    stretch: Block,
    /// The variables that carry a value out of its stretch, one for each lane. DCE removes those that nothing loads.
    cells: HashMap<ValueId, Vec<VariableId>>,
}

/// Outside the regions.
impl Lockstep<'_> {
    /// A block that all items of the group enter together.
    fn uniform_block(&mut self, block: &[Statement]) -> Block {
        self.ir.open();
        for (at, statement) in block.iter().enumerate() {
            let alone = slice::from_ref(statement);
            if let Some((vote, condition)) = self.as_vote(statement) {
                self.hold_vote(vote, condition);
            } else if self.analysis.follow(alone).some_jump_out {
                self.region_if_needed(&block[at..]);
                break;
            } else if self.analysis.is_taken_alike(statement) {
                let mut statement = statement.clone();
                for inner in statement.blocks_mut() {
                    *inner = self.uniform_block(inner);
                }
                self.ir.push(statement);
            } else {
                self.region_if_needed(alone);
            }
        }
        self.ir.close()
    }

    /// The result and the condition, if the statement is the group's `any`.
    fn as_vote(&self, statement: &Statement) -> Option<(ValueId, ValueId)> {
        let Statement::Let(value) = *statement else { return None };
        match self.ir.program()[value].op {
            Op::Collective(Team::Group, Collective::Reduce(Combiner::LogicalOr), ref operands, _) => {
                Some((value, operands[0]))
            }
            _ => None,
        }
    }

    fn ballot(&mut self) -> Ballot {
        *self.ballot.get_or_insert_with(|| Ballot::new(self.ir))
    }

    /// Defines `result` as whether the condition holds for any item of the group.
    fn hold_vote(&mut self, result: ValueId, condition: ValueId) {
        let ir = self.ir;
        let outcome = self.ballot().any(ir, condition);
        ir.program_mut()[result].op = outcome;
        ir.push(Statement::Let(result));
    }

    /// Where the statements jump out, either all items do, or they go to the end of the block that these statements end.
    fn region_if_needed(&mut self, statements: &[Statement]) {
        let ir = self.ir;
        if !self.analysis.follow(statements).some_meet {
            for statement in statements {
                ir.push(statement.clone());
            }
            return;
        }
        ir.set(self.parked_for, self.running());
        self.flatten(statements);
        self.emit_stretch();
        for label in targets_outside(statements) {
            let jumps = ir.eq(ir.get(self.parked_for), self.code(label));
            ir.push(Statement::If(jumps, vec![Statement::Break(label)], Block::new()));
        }
    }
}

/// Inside a region.
impl Lockstep<'_> {
    fn code(&self, label: Label) -> ValueId {
        self.ir.number(Primitive::U32, label.index() as i128 + 1)
    }

    fn running(&self) -> ValueId {
        self.ir.number(Primitive::U32, 0)
    }

    fn is_running(&self) -> ValueId {
        self.ir.eq(self.ir.get(self.parked_for), self.running())
    }

    fn holds_meeting(&self, statement: &Statement) -> bool {
        contains(slice::from_ref(statement), &|inner| inner.team(&self.ir.program()).is_some())
    }

    fn flatten(&mut self, statements: &[Statement]) {
        for statement in statements {
            match *statement {
                _ if !self.holds_meeting(statement) => self.stretch.push(statement.clone()),
                Statement::If(condition, ref then, ref otherwise) => self.flatten_branch(condition, then, otherwise),
                Statement::Labelled(label, ref body) => {
                    self.flatten(body);
                    self.arrive(label);
                }
                Statement::Loop { label, counted, unroll, ref body } => {
                    match counted {
                        Some(counted) if self.is_short(counted) => self.short_loop(counted, unroll, body),
                        _ => self.voting_loop(label, counted, body),
                    }
                    self.arrive(label);
                }
                _ => self.meet(statement),
            }
        }
    }

    fn flatten_branch(&mut self, condition: ValueId, then: &Block, otherwise: &Block) {
        let after_then = self.ir.label();
        self.stretch.push(Statement::If(condition, Block::new(), vec![Statement::Break(after_then)]));
        self.flatten(then);
        if otherwise.is_empty() {
            return self.arrive(after_then);
        }
        let after_both = self.ir.label();
        self.stretch.push(Statement::Break(after_both));
        self.arrive(after_then);
        self.flatten(otherwise);
        self.arrive(after_both);
    }

    /// The items that are parked for this label run again.
    fn arrive(&mut self, label: Label) {
        let ir = self.ir;
        self.emit_stretch();
        let parked_for = ir.get(self.parked_for);
        ir.set(self.parked_for, ir.select(ir.eq(parked_for, self.code(label)), self.running(), parked_for));
    }

    fn is_short(&self, counted: Counted) -> bool {
        self.original.constant_rounds(counted).is_some_and(|rounds| rounds <= IDLE_ROUNDS)
    }

    fn short_loop(&mut self, counted: Counted, unroll: Unroll, body: &Block) {
        let ir = self.ir;
        self.emit_stretch();
        ir.open();
        self.flatten(body);
        self.emit_stretch();
        ir.push(Statement::Loop { label: ir.label(), counted: Some(counted), unroll, body: ir.close() });
    }

    fn voting_loop(&mut self, label: Label, counted: Option<Counted>, body: &Block) {
        let ir = self.ir;
        let body = counted.map_or_else(|| body.clone(), |counted| self.count_by_hand(label, counted, body));
        // The vote comes after the loop's test, or else the group would make one more round for nobody.
        let first_meeting = body.iter().position(|statement| self.holds_meeting(statement));
        let (head, rest) = body.split_at(first_meeting.unwrap_or(0));
        let all_parked = ir.label();
        self.emit_stretch();
        ir.open();
        self.stretch.extend_from_slice(head);
        self.emit_stretch();
        let goes_on = ir.evaluate(Primitive::Bool, 1, self.ballot().any(ir, self.is_running()));
        ir.push(Statement::If(goes_on, Block::new(), vec![Statement::Break(all_parked)]));
        self.flatten(rest);
        self.emit_stretch();
        ir.push(Statement::Loop { label: all_parked, counted: None, unroll: Unroll::Auto, body: ir.close() });
    }

    /// Starts a variable for a loop's counter, and returns a body that begins by testing and advancing it.
    fn count_by_hand(&mut self, label: Label, Counted { counter, start, end }: Counted, body: &Block) -> Block {
        let ir = self.ir;
        let ty = ir.ty(counter);
        let cell = Address::whole(ir.variable("counter".into(), ty, None, Class::Private));
        self.stretch.push(Statement::Store(cell.clone(), start));
        ir.program_mut()[counter].op = Op::Load(cell.clone());
        let is_done = ir.define(Primitive::Bool, 1, Op::Binary(Binary::Ge, counter, end));
        let next = ir.define(ty, 1, Op::Binary(Binary::Add, counter, ir.number(ty, 1)));
        let mut counting = vec![
            Statement::Let(counter),
            Statement::Let(is_done),
            Statement::If(is_done, vec![Statement::Break(label)], Block::new()),
            Statement::Let(next),
            Statement::Store(cell, next),
        ];
        counting.extend_from_slice(body);
        counting
    }

    fn meet(&mut self, meeting: &Statement) {
        let ir = self.ir;
        self.emit_stretch();
        let mut meeting = meeting.clone();
        let imports = self.import(slice::from_ref(&meeting));
        self.use_imports(&mut meeting, &imports);
        if let Some((vote, condition)) = self.as_vote(&meeting) {
            return self.hold_vote(vote, ir.and(self.is_running(), condition));
        }
        if let Statement::Let(value) = meeting {
            let mut op = ir.program()[value].op.clone();
            if let Op::Collective(_, Collective::Shuffle | Collective::Broadcast, operands, _) = &mut op {
                // Nothing has checked a parked item's source.
                operands[1] = ir.select(self.is_running(), operands[1], ir.like(operands[1], 0));
            }
            ir.program_mut()[value].op = op;
        }
        ir.push(meeting);
    }

    /// Emits the waiting statements behind a test that the item runs.
    fn emit_stretch(&mut self) {
        let ir = self.ir;
        let mut stretch = std::mem::take(&mut self.stretch);
        if stretch.is_empty() {
            return;
        }
        let is_running = self.is_running();
        let end = ir.label();
        for label in targets_outside(&stretch) {
            self.park_at_jumps(&mut stretch, label, end);
        }
        ir.open();
        let imports = self.import(&stretch);
        for mut statement in stretch {
            self.use_imports(&mut statement, &imports);
            let defined = if let Statement::Let(value) = statement { Some(value) } else { None };
            ir.push(statement);
            if let Some(value) = defined {
                self.export(value);
            }
        }
        let body = Statement::Labelled(end, ir.close());
        ir.push(Statement::If(is_running, vec![body], Block::new()));
    }

    /// Makes each jump to `label` park the item, and go to `end` instead.
    fn park_at_jumps(&self, block: &mut Block, label: Label, end: Label) {
        for mut statement in std::mem::take(block) {
            if matches!(statement, Statement::Break(target) if target == label) {
                block.push(Statement::Store(Address::whole(self.parked_for), self.code(label)));
                statement = Statement::Break(end);
            }
            for inner in statement.blocks_mut() {
                self.park_at_jumps(inner, label, end);
            }
            block.push(statement);
        }
    }
}

/// Values that outlive their stretch.
impl Lockstep<'_> {
    fn export(&mut self, value: ValueId) {
        let ir = self.ir;
        let definition = ir.program()[value].clone();
        let name = definition.name.as_deref().unwrap_or("kept");
        let mut cells = Vec::new();
        for lane in 0..definition.lanes {
            let part = if definition.lanes == 1 { value } else { ir.pure(definition.ty, Op::Lane(value, lane)) };
            cells.push(ir.cell(name, part));
        }
        self.cells.insert(value, cells);
    }

    /// Loads what the statements use of earlier stretches, and returns what stands for each such value.
    fn import(&self, statements: &[Statement]) -> HashMap<ValueId, ValueId> {
        let ir = self.ir;
        let mut used = Vec::new();
        walk(statements, &mut |statement| statement.for_each_operand(&ir.program(), |operand| used.push(operand)));
        let mut imports = HashMap::new();
        for value in used {
            let Some(cells) = self.cells.get(&value) else { continue };
            imports.entry(value).or_insert_with(|| {
                let parts: Operands = cells.iter().map(|&cell| ir.get(cell)).collect();
                if let [whole] = parts[..] { whole } else { ir.evaluate(ir.ty(value), parts.len(), Op::Pack(parts)) }
            });
        }
        imports
    }

    fn use_imports(&self, statement: &mut Statement, imports: &HashMap<ValueId, ValueId>) {
        statement.rewrite(&mut self.ir.program_mut(), &|value| imports.get(&value).copied().unwrap_or(value));
        for inner in statement.blocks_mut().flatten() {
            self.use_imports(inner, imports);
        }
    }
}
