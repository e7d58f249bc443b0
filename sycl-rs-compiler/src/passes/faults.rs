//! Turns checks into code: those that a launch cannot fail vanish, and the rest report a fault.
//!
//! An item that waits for no other returns at its fault. In a kernel with barriers it cannot, because the rest of its
//! group would wait for ever. There it goes on with its access skipped, and *stop flags* end its loops. There is one
//! flag for each [`Level`], and a loop tests only the flags that all who agree on the loop also agree on, so a fault
//! never splits a group. Barriers spread a fault to the whole group through two words of local memory that take
//! turns: one is written before a barrier and read after it, while the other serves the next.

use super::uniformity::{Level, Uniformity, is_bounded};
use crate::ir::{
    Address, Base, Block, Builder, BySite, ByValue, Class, Collective, Combiner, Counted, Label, Location, Op,
    Operands, Phase, Primitive, Program, Query, Reduction, SiteId, Statement, Team, ValueId, VariableId, simplify,
};

struct Flags {
    /// By level.
    stop: [VariableId; 3],
    /// The two shared words and the cell that says whose turn it is, if any loop needs to hear of others' faults.
    shared: Option<(VariableId, VariableId)>,
}

struct Resolver<'a> {
    ir: &'a Builder,
    reachable: &'a BySite<bool>,
    uniformity: &'a Uniformity,
    sub_groups_use_barriers: bool,
    replacements: ByValue<ValueId>,
    flags: Option<Flags>,
}

/// The variant of a program for launches that can reach only the given sites.
pub fn resolve(
    program: &Program,
    reachable: &BySite<bool>,
    uniformity: &Uniformity,
    sub_groups_use_barriers: bool,
) -> Program {
    let can_fault = program.sites.iter().zip(reachable).any(|(site, &reachable)| reachable && site.is_fault());
    let needs_flags = can_fault && program.synchronises();
    let has_open_loop = program
        .contains(|statement| matches!(*statement, Statement::Loop { counted, .. } if !is_bounded(program, counted)));
    let ir = Builder::new(program.clone());
    let replacements = program.values.handles().collect();
    let mut resolver = Resolver { ir: &ir, reachable, uniformity, sub_groups_use_barriers, replacements, flags: None };
    let entry = |block: &Block| {
        ir.open();
        resolver.flags = needs_flags.then(|| resolver.start_flags(has_open_loop, program.location));
        resolver.statements(block);
        ir.close()
    };
    let entries = program.entries().map(entry).collect();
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
        let stop = ["group_failed", "sub_group_failed", "item_failed"].map(|name| ir.cell(name, ValueId::FALSE));
        let shared = needs_sharing.then(|| {
            let words = ir.variable("fault_seen".into(), Primitive::U32, Some(2), Class::Local);
            self.when(ir.eq(ir.query(Query::LocalLinearId), ir.usize(0)), || {
                (0..2).for_each(|turn| {
                    ir.push(Statement::Store(word(words, ir.usize(turn)), ir.number(Primitive::U32, 0)))
                })
            });
            ir.push(Statement::Barrier(Team::Group, location));
            (words, ir.cell("fault_turn", ir.usize(0)))
        });
        Flags { stop, shared }
    }

    fn when(&self, condition: ValueId, then: impl FnOnce()) {
        self.ir.open();
        then();
        let then = self.ir.close();
        self.ir.push(Statement::If(condition, then, Block::new()));
    }

    /// Whether a fault is known to all who agree at this level.
    fn stopped(&self, flags: &Flags, level: Level) -> ValueId {
        flags.stop[..=level as usize].iter().fold(ValueId::FALSE, |any, &flag| self.ir.or(any, self.ir.get(flag)))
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
        match &self.flags {
            Some(flags) => ir.set(flags.stop[self.uniformity.sites[site] as usize], ValueId::TRUE),
            None => ir.push(Statement::Break(Label::ENTRY)),
        }
    }

    fn nested(&mut self, block: &Block, first: impl FnOnce(&Self)) -> Block {
        self.ir.open();
        first(self);
        self.statements(block);
        self.ir.close()
    }

    fn statements(&mut self, block: &Block) {
        let ir = self.ir;
        for statement in block {
            let waits_for = statement.team(&ir.program());
            let sharing = self
                .flags
                .as_ref()
                .and_then(|flags| Some((flags.shared?, waits_for?, self.stopped(flags, Level::Item), flags.stop)));
            match sharing {
                None => self.statement(statement),
                Some((_, (Team::SubGroup, location), failed, stop)) if !self.sub_groups_use_barriers => {
                    self.statement(statement);
                    let vote = Op::Collective(
                        Team::SubGroup,
                        Collective::Reduce(Combiner::LogicalOr),
                        Operands::from_elem(failed, 1),
                        location,
                    );
                    ir.set(stop[Level::SubGroup as usize], ir.evaluate(Primitive::Bool, 1, vote));
                }
                Some(((words, turn_cell), _, failed, [group_failed, ..])) => {
                    let (turn, one) = (ir.get(turn_cell), ir.number(Primitive::U32, 1));
                    self.when(failed, || ir.push(Statement::Store(word(words, turn), one)));
                    self.statement(statement);
                    ir.set(group_failed, ir.eq(ir.evaluate(Primitive::U32, 1, Op::Load(word(words, turn))), one));
                    ir.set(turn_cell, ir.xor(turn, ir.usize(1)));
                }
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let ir = self.ir;
        let new = |value: ValueId| self.replacements[value];
        match *statement {
            Statement::Let(value) => self.replacements[value] = self.value(value),
            Statement::If(condition, ref then, ref otherwise) => {
                let condition = new(condition);
                let (then, otherwise) = (self.nested(then, |_| {}), self.nested(otherwise, |_| {}));
                ir.push(Statement::If(condition, then, otherwise));
            }
            Statement::Loop { label, counted, unroll, ref body } => {
                let is_open = !is_bounded(&ir.program(), counted);
                let counted =
                    counted.map(|counted| Counted { start: new(counted.start), end: new(counted.end), ..counted });
                let body = self.nested(body, |this| {
                    if let Some(flags) = this.flags.as_ref().filter(|_| is_open) {
                        this.when(this.stopped(flags, this.uniformity.loops[&label]), || {
                            ir.push(Statement::Break(label))
                        });
                    }
                });
                ir.push(Statement::Loop { label, counted, unroll, body });
            }
            Statement::Labelled(label, ref body) => {
                let body = self.nested(body, |_| {});
                ir.push(Statement::Labelled(label, body));
            }
            Statement::Report(site, _) if !self.reachable[site] => {}
            Statement::Report(site, ref details) => {
                let details: Operands = details.iter().map(|&detail| new(detail)).collect();
                let is_fault = ir.program()[site].is_fault();
                match &self.flags {
                    _ if is_fault => self.fault(site, &details),
                    Some(flags) => self
                        .when(ir.not(self.stopped(flags, Level::Item)), || ir.push(Statement::Report(site, details))),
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
                self.when(ir.not(holds), || self.fault(site, &details));
                if self.flags.is_some() { holds } else { ValueId::TRUE }
            }
            Op::Uniform(operand) => operand,
            Op::Promised(holds) if self.flags.is_some() => holds,
            Op::Promised(_) => ValueId::TRUE,
            op => {
                let same = simplify(&ir.program(), definition.ty, &op);
                same.unwrap_or_else(|| {
                    ir.push(Statement::Let(value));
                    value
                })
            }
        }
    }
}

fn word(words: VariableId, turn: ValueId) -> Box<Address> {
    Box::new(Address {
        base: Base::Variable(words),
        index: Operands::from_elem(turn, 1),
        path: Vec::new(),
        guard: ValueId::TRUE,
    })
}
