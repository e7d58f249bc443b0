//! Turns checks into code: those that a launch cannot fail vanish, and the rest report a fault.
//!
//! An item that waits for no other returns at its fault. In a kernel with barriers it cannot, because the rest of its
//! group would wait for ever. There it goes on with its access skipped, and *stop flags* end its loops. There is one
//! flag for each [`Level`], and a loop tests only the flags that all who agree on the loop also agree on, so a fault
//! never splits a group. Barriers spread a fault to the whole group through two words of local memory that take
//! turns: one is written before a barrier and read after it, while the other serves the next.
//!
//! That leaves the [watched](super::watch) loops, which could run for ever without such news. Every so many rounds their
//! items read the launch's fault record, and then meet, unless they do so in every round anyway.

use super::uniformity::{Level, Uniformity, is_bounded};
use crate::ir::{
    Address, Block, Builder, BySite, ByValue, Class, Collective, Combiner, Counted, Label, Location, Op, Operands,
    Phase, Primitive, Program, Query, Reduction, SiteId, Statement, Team, ValueId, VariableId, simplify,
};

/// The rounds of a watched loop between two looks at the fault record. A power of two.
const ROUNDS_PER_LOOK: i128 = 1024;

/// Who comes to a barrier or a collective of a sub-group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Attendance {
    #[default]
    SubGroup,
    /// The whole group, since sub-groups are emulated and all take one path.
    Group,
    /// The whole group, once [`lockstep`](super::lockstep) has brought it there. Some of its items may be parked.
    Lockstep,
}

/// What the protocol must know of a device's barriers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Barriers {
    pub attendance: Attendance,
    /// The driver mistreats a barrier that only some rounds of a loop reach.
    pub must_be_in_every_round: bool,
}

/// The variables by which the items of a kernel with barriers know of faults.
#[derive(Clone, Copy)]
struct Flags {
    group_failed: VariableId,
    sub_group_failed: VariableId,
    item_failed: VariableId,
    /// Only if some loop needs to hear of other items' faults.
    shared: Option<Shared>,
}

#[derive(Clone, Copy)]
struct Shared {
    /// The two words of local memory.
    words: VariableId,
    /// Which of them serves the next barrier.
    turn: VariableId,
}

impl Flags {
    /// Each stop flag with its level, from the widest.
    fn by_level(self) -> [(Level, VariableId); 3] {
        [(Level::Group, self.group_failed), (Level::SubGroup, self.sub_group_failed), (Level::Item, self.item_failed)]
    }

    fn of(self, level: Level) -> VariableId {
        match level {
            Level::Group => self.group_failed,
            Level::SubGroup => self.sub_group_failed,
            Level::Item => self.item_failed,
        }
    }
}

struct Resolver<'a> {
    ir: &'a Builder,
    reachable: &'a BySite<bool>,
    uniformity: &'a Uniformity,
    barriers: Barriers,
    can_fault: bool,
    /// What stands for each value: itself, unless it has been simplified away.
    replacements: ByValue<ValueId>,
    /// `None` if an item returns at its fault.
    flags: Option<Flags>,
}

impl Program {
    /// Whether any of these sites is a fault.
    pub(crate) fn can_fault(&self, reachable: &BySite<bool>) -> bool {
        self.sites.iter().zip(reachable).any(|(site, &reachable)| reachable && site.is_fault())
    }
}

/// The variant of a program for launches that can reach only the given sites.
pub fn resolve(program: &Program, reachable: &BySite<bool>, uniformity: &Uniformity, barriers: Barriers) -> Program {
    let can_fault = program.can_fault(reachable);
    let may_go_unheard = uniformity.watched.values().any(|watch| watch.may_go_unheard(reachable));
    let needs_flags = can_fault && (program.synchronises() || may_go_unheard);
    let has_open_loop = program
        .contains(|statement| matches!(*statement, Statement::Loop { counted, .. } if !is_bounded(program, counted)));
    let ir = Builder::new(program.clone());
    let replacements = program.values.handles().collect();
    let mut resolver = Resolver { ir: &ir, reachable, uniformity, barriers, can_fault, replacements, flags: None };
    let mut entries = Vec::new();
    for entry in program.entries() {
        ir.open();
        resolver.flags = needs_flags.then(|| resolver.start_flags(has_open_loop, program.location));
        resolver.statements(entry);
        entries.push(ir.close());
    }
    let mut resolved = ir.into_program();
    resolved.set_entries(entries);
    resolved.phase = Phase::Resolved;
    if let Some(Reduction { id_loop: Some(id_loop), .. }) = &mut resolved.reduction {
        id_loop.id_variables.clear();
    }
    resolved.validate_after("resolving faults");
    resolved
}

impl Resolver<'_> {
    fn start_flags(&self, needs_sharing: bool, location: Location) -> Flags {
        let ir = self.ir;
        let group_failed = ir.cell("group_failed", ValueId::FALSE);
        let sub_group_failed = ir.cell("sub_group_failed", ValueId::FALSE);
        let item_failed = ir.cell("item_failed", ValueId::FALSE);
        let shared = needs_sharing.then(|| self.start_sharing(location));
        Flags { group_failed, sub_group_failed, item_failed, shared }
    }

    fn start_sharing(&self, location: Location) -> Shared {
        let ir = self.ir;
        let words = ir.variable("fault_seen".into(), Primitive::U32, Some(2), Class::Local);
        ir.when(ir.eq(ir.query(Query::LocalLinearId), ir.usize(0)), || {
            for turn in 0..2 {
                ir.push(Statement::Store(Address::element(words, ir.usize(turn)), ir.number(Primitive::U32, 0)));
            }
        });
        ir.push(Statement::Barrier(Team::Group, location));
        Shared { words, turn: ir.cell("fault_turn", ir.usize(0)) }
    }

    /// Whether a fault is known to all who agree at this level.
    fn stopped(&self, flags: Flags, level: Level) -> ValueId {
        let mut any = ValueId::FALSE;
        for (flag_level, flag) in flags.by_level() {
            if flag_level <= level {
                any = self.ir.or(any, self.ir.get(flag));
            }
        }
        any
    }

    /// A fault's details start with the item's id.
    fn fault(&self, site: SiteId, details: &[ValueId]) {
        let ir = self.ir;
        let id_variables = ir.program().id_loop().map(|id_loop| id_loop.id_variables.clone());
        let mut all: Operands = match id_variables {
            Some(variables) => variables.iter().map(|&variable| ir.get(variable)).collect(),
            None => ir.program().ids.clone(),
        };
        all.extend_from_slice(details);
        ir.push(Statement::Report(site, all));
        self.stop(self.uniformity.sites[site]);
    }

    /// Ends the item, or else the loops of all who agree at this level.
    fn stop(&self, level: Level) {
        match self.flags {
            Some(flags) => self.ir.set(flags.of(level), ValueId::TRUE),
            None => self.ir.push(Statement::Break(Label::ENTRY)),
        }
    }

    fn is_watched(&self, label: Label) -> bool {
        let watch = self.uniformity.watched.get(&label).filter(|_| self.can_fault);
        watch.is_some_and(|watch| watch.is_needed(self.reachable))
    }

    /// Emits the start of a watched loop's round. `rounds` counts them.
    fn look_for_faults(&mut self, label: Label, rounds: VariableId) {
        let ir = self.ir;
        let count = ir.add(ir.get(rounds), ir.number(Primitive::U32, 1));
        ir.set(rounds, count);
        let is_due = ir.eq(ir.and(count, ir.like(count, ROUNDS_PER_LOOK - 1)), ir.like(count, 0));
        ir.when(is_due, || {
            ir.when(ir.evaluate(Primitive::Bool, 1, Op::LaunchFailed), || self.stop(Level::Item));
            if !self.barriers.must_be_in_every_round {
                self.share_news(label);
            }
        });
        if self.barriers.must_be_in_every_round {
            self.share_news(label);
        }
    }

    /// Tells the team that runs a watched loop of its items' faults, unless the loop's own meetings do.
    fn share_news(&mut self, label: Label) {
        let Some(flags) = self.flags else { return };
        let location = self.ir.program().location;
        match self.uniformity.loops[&label] {
            level if self.uniformity.watched[&label].meets <= level => {}
            Level::Group => self.statements(&[Statement::Barrier(Team::Group, location)]),
            _ => self.vote_on_faults(flags, location),
        }
    }

    fn nested(&mut self, block: &Block) -> Block {
        self.ir.open();
        self.statements(block);
        self.ir.close()
    }

    fn statements(&mut self, block: &[Statement]) {
        for statement in block {
            let waits_for = statement.team(&self.ir.program());
            match (self.flags, waits_for) {
                (Some(flags), Some((team, location))) if let Some(shared) = flags.shared => {
                    if team == Team::SubGroup && self.barriers.attendance != Attendance::Group {
                        self.statement(statement);
                        self.vote_on_faults(flags, location);
                    } else {
                        self.spread_in_group(statement, flags, shared);
                    }
                }
                _ => self.statement(statement),
            }
        }
    }

    /// Emits a vote on whether any item of the sub-group has failed.
    fn vote_on_faults(&self, flags: Flags, location: Location) {
        let failed = Operands::from_elem(self.stopped(flags, Level::Item), 1);
        // In lockstep it is cheaper to ask the whole group, though only those that run hear the answer.
        let team = if self.barriers.attendance == Attendance::Lockstep { Team::Group } else { Team::SubGroup };
        let vote = Op::Collective(team, Collective::Reduce(Combiner::LogicalOr), failed, location);
        self.ir.set(flags.sub_group_failed, self.ir.evaluate(Primitive::Bool, 1, vote));
    }

    /// Emits a statement that waits for the group. An item that has failed sets a word before it, and all read that
    /// after.
    fn spread_in_group(&mut self, statement: &Statement, flags: Flags, shared: Shared) {
        let ir = self.ir;
        let failed = self.stopped(flags, Level::Item);
        let turn = ir.get(shared.turn);
        let word = Address::element(shared.words, turn);
        let set = ir.number(Primitive::U32, 1);
        ir.when(failed, || ir.push(Statement::Store(word.clone(), set)));
        self.statement(statement);
        ir.set(flags.group_failed, ir.eq(ir.evaluate(Primitive::U32, 1, Op::Load(word)), set));
        ir.set(shared.turn, ir.xor(turn, ir.usize(1)));
    }

    fn statement(&mut self, statement: &Statement) {
        let ir = self.ir;
        let new = |value: ValueId| self.replacements[value];
        match *statement {
            Statement::Let(value) => self.replacements[value] = self.value(value),
            Statement::If(condition, ref then, ref otherwise) => {
                let condition = new(condition);
                let then = self.nested(then);
                let otherwise = self.nested(otherwise);
                ir.push(Statement::If(condition, then, otherwise));
            }
            Statement::Loop { label, counted, unroll, ref body } => {
                let is_open = !is_bounded(&ir.program(), counted);
                let counted =
                    counted.map(|counted| Counted { start: new(counted.start), end: new(counted.end), ..counted });
                let rounds = self.is_watched(label).then(|| ir.cell("rounds", ir.number(Primitive::U32, 0)));
                ir.open();
                if let Some(rounds) = rounds {
                    self.look_for_faults(label, rounds);
                }
                if is_open && let Some(flags) = self.flags {
                    ir.when(self.stopped(flags, self.uniformity.loops[&label]), || ir.push(Statement::Break(label)));
                }
                self.statements(body);
                ir.push(Statement::Loop { label, counted, unroll, body: ir.close() });
            }
            Statement::Labelled(label, ref body) => {
                let body = self.nested(body);
                ir.push(Statement::Labelled(label, body));
            }
            Statement::Report(site, _) if !self.reachable[site] => {}
            Statement::Report(site, ref details) => {
                let details: Operands = details.iter().map(|&detail| new(detail)).collect();
                let is_fault = ir.program()[site].is_fault();
                match self.flags {
                    _ if is_fault => self.fault(site, &details),
                    Some(flags) => {
                        ir.when(ir.not(self.stopped(flags, Level::Item)), || ir.push(Statement::Report(site, details)))
                    }
                    None => ir.push(Statement::Report(site, details)),
                }
            }
            Statement::Store(ref address, value) => {
                let mut address = address.clone();
                address.rewrite(&new);
                ir.push(Statement::Store(address, new(value)));
            }
            _ => ir.push(statement.clone()),
        }
    }

    /// Emits a value's definition, unless it now equals another value; returns what stands for it.
    fn value(&self, value: ValueId) -> ValueId {
        let ir = self.ir;
        ir.program_mut()[value].op.rewrite(&|operand| self.replacements[operand]);
        let definition = ir.program()[value].clone();
        match definition.op {
            Op::Check { site, .. } if !self.reachable[site] => ValueId::TRUE,
            Op::Check { holds, site, details } => {
                ir.when(ir.not(holds), || self.fault(site, &details));
                if self.flags.is_some() { holds } else { ValueId::TRUE }
            }
            Op::Uniform(_, operand) | Op::Agreed(_, operand, _) => operand,
            Op::Promised(holds) if self.flags.is_some() => holds,
            Op::Promised(_) => ValueId::TRUE,
            op => {
                let same = simplify(&ir.program(), definition.ty, &op);
                if same.is_none() {
                    ir.push(Statement::Let(value));
                }
                same.unwrap_or(value)
            }
        }
    }
}
