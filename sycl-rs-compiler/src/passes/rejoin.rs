//! Ends a loop or a branch that holds a barrier with another, if items can part ways after the first.
//!
//! PoCL runs the code between two barriers as a loop over the items. Where that code can lead to different barriers,
//! it peels the first item off to choose, and then may skip a branch or run an item too many. With a barrier before
//! the choice, no branch on an item's id comes between the two. A loop whose rounds the driver can count has no
//! such choice, and is spared the cost.

use crate::ir::{Base, Block, Counted, Op, Program, Query, Statement, Team, ValueId, contains, walk};
use std::slice;

/// How far the operands of a value are followed.
const DEPTH: usize = 6;

/// `knows_size` says whether the size of a group is compiled into the program's body.
pub fn rejoin(program: &mut Program, mut knows_size: bool) {
    program.transform(|program, entry| visit(program, entry, std::mem::take(&mut knows_size)));
    program.validate_after("rejoining");
}

fn stored(statement: &Statement) -> Option<(Base, ValueId)> {
    if let Statement::Store(address, value) = statement { Some((address.base, *value)) } else { None }
}

/// Finds what the driver can compute of one loop.
struct Counter<'p> {
    program: &'p Program,
    knows_size: bool,
    before: &'p [Statement],
    body: &'p [Statement],
}

impl Counter<'_> {
    fn is_known(&self, value: ValueId, depth: usize) -> bool {
        self.is_made_of(value, depth, &|base| self.is_counter(base))
    }

    /// Whether a value comes only from constants, and from variables that pass the test and that the body loads.
    fn is_made_of(&self, value: ValueId, depth: usize, test: &dyn Fn(Base) -> bool) -> bool {
        match self.program[value].op {
            Op::Constant(_) => true,
            Op::Query(Query::LocalRange(_) | Query::GroupSize) => self.knows_size,
            Op::Load(ref address) => {
                let is_here =
                    self.body.iter().any(|statement| matches!(*statement, Statement::Let(own) if own == value));
                is_here && address.index.is_empty() && test(address.base)
            }
            ref op @ (Op::Binary(..) | Op::Not(_) | Op::Cast(_) | Op::Select(..)) if depth > 0 => {
                let mut all = true;
                op.for_each_operand(|operand| all = all && self.is_made_of(operand, depth - 1, test));
                all
            }
            _ => false,
        }
    }

    /// Whether a variable starts as a constant, and every round makes it of itself.
    fn is_counter(&self, base: Base) -> bool {
        let changes = |statement: &&Statement| {
            contains(slice::from_ref(*statement), &|part| stored(part).is_some_and(|store| store.0 == base))
        };
        let stores = |statement: &Statement, test: &dyn Fn(Base) -> bool| {
            stored(statement).is_some_and(|(_, value)| self.is_made_of(value, DEPTH, test))
        };
        self.before.iter().rfind(changes).is_some_and(|first| stores(first, &|_| false))
            && self.body.iter().filter(changes).all(|step| stores(step, &|other| other == base))
    }

    fn can_count(&self, counted: Option<Counted>) -> bool {
        let is_known_exit = |statement: &Statement| match statement {
            Statement::If(condition, then, otherwise) => {
                matches!((&then[..], &otherwise[..]), ([Statement::Break(_)], [])) && self.is_known(*condition, DEPTH)
            }
            _ => false,
        };
        counted.is_none_or(|counted| self.is_known(counted.start, DEPTH) && self.is_known(counted.end, DEPTH))
            && self.body.iter().filter(|statement| jumps_out(slice::from_ref(statement))).all(is_known_exit)
    }
}

fn jumps_out(block: &[Statement]) -> bool {
    let (mut own, mut jumps_out) = (Vec::new(), false);
    walk(block, &mut |statement| match *statement {
        Statement::Loop { label, .. } | Statement::Labelled(label, _) => own.push(label),
        Statement::Break(label) => jumps_out |= !own.contains(&label),
        _ => {}
    });
    jumps_out
}

fn visit(program: &Program, block: &mut Block, knows_size: bool) {
    let waits = |statement: &Statement| matches!(statement.team(program), Some((Team::Group, _)));
    for at in 0..block.len() {
        let (before, [statement, ..]) = block.split_at_mut(at) else { break };
        let is_loop = matches!(statement, Statement::Loop { .. });
        let is_counted = matches!(statement, Statement::Loop { counted, body, .. }
            if contains(body, &waits) && Counter { program, knows_size, before, body }.can_count(*counted));
        for inner in statement.blocks_mut() {
            visit(program, inner, knows_size);
            let Some(last) = inner.iter().rposition(|part| contains(slice::from_ref(part), &waits)) else { continue };
            // A `continue` can skip the end of the block that it leaves.
            let tail = &inner[if matches!(inner[last], Statement::Labelled(..)) { last } else { last + 1 }..];
            // The whole group leaves a loop with a barrier together, but only some items may leave another block.
            let all_arrive = is_loop || !jumps_out(&inner[last..]);
            if all_arrive && !is_counted && tail.iter().any(|part| part.blocks().next().is_some()) {
                inner.push(Statement::Barrier(Team::Group, program.location));
            }
        }
    }
}
