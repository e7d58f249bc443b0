//! Ends a loop or a branch that holds a barrier with another, if items can part ways after the first.
//!
//! PoCL runs the code between two barriers as a loop over the items. Where that code can lead to different barriers,
//! it peels the first item off to choose, and then may skip a branch or run an item too many. With a barrier before
//! the choice, no branch on an item's id comes between the two. A loop whose rounds the driver can count has no
//! such choice, and is spared the cost.

use super::jumps::jumps_out;
use crate::ir::{Base, Block, Counted, Op, Program, Query, Statement, Team, ValueId, contains};
use std::slice;

/// How far the operands of a value are followed.
const DEPTH: usize = 6;

/// `knows_size` says whether the size of a group is compiled into the program's body. That of a reduction's finishing
/// step never is.
pub fn rejoin(program: &mut Program, knows_size: bool) {
    let mut body = std::mem::take(&mut program.body);
    visit(program, &mut body, knows_size);
    program.body = body;
    if let Some(mut reduction) = program.reduction.take() {
        visit(program, &mut reduction.finish, false);
        program.reduction = Some(reduction);
    }
    program.validate_after("rejoining");
}

/// Puts a barrier right after each choice of the whole group, if items can part ways between that and their next
/// meeting. PoCL would add one there itself, and a second inside the branch that follows.
pub fn meet_after_choices(program: &mut Program) {
    program.transform(|program, entry| meet_in_block(program, entry, false));
    program.validate_after("meeting after choices");
}

fn meet_in_block(program: &Program, block: &mut Block, mut has_chosen: bool) {
    let waits = |statement: &Statement| statement.team(program).is_some();
    let Some(last) = block.iter().rposition(|statement| holds(statement, &waits)) else { return };
    let mut choice = 0;
    for (at, mut statement) in std::mem::take(block).into_iter().enumerate() {
        let is_branch = statement.blocks().next().is_some();
        if has_chosen && is_branch && at <= last {
            block.insert(choice, Statement::Barrier(Team::Group, program.location));
        }
        has_chosen &= !is_branch && !waits(&statement);
        let chooses = matches!(statement, Statement::If(..));
        for inner in statement.blocks_mut() {
            meet_in_block(program, inner, chooses);
        }
        // All items take a jump that passes a meeting, or none does.
        if jumps_out(slice::from_ref(&statement)) {
            has_chosen = true;
            choice = block.len() + 1;
        }
        block.push(statement);
    }
}

/// Whether a statement is or holds one that passes the test.
fn holds(statement: &Statement, test: &dyn Fn(&Statement) -> bool) -> bool {
    contains(slice::from_ref(statement), test)
}

/// Finds whether the driver can compute the rounds of one loop.
struct TripCount<'p> {
    program: &'p Program,
    knows_size: bool,
    /// What comes before the loop in its block.
    before: &'p [Statement],
    body: &'p [Statement],
}

impl TripCount<'_> {
    fn is_known(&self, value: ValueId) -> bool {
        self.is_made_of(value, DEPTH, &|base| self.is_counter(base))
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
        let is_store = |part: &Statement| matches!(part, Statement::Store(address, _) if address.base == base);
        let changes = |statement: &&Statement| holds(statement, &is_store);
        let stores = |statement: &Statement, test: &dyn Fn(Base) -> bool| match *statement {
            Statement::Store(_, value) => self.is_made_of(value, DEPTH, test),
            _ => false,
        };
        let starts_constant = self.before.iter().rfind(changes).is_some_and(|first| stores(first, &|_| false));
        starts_constant && self.body.iter().filter(changes).all(|step| stores(step, &|other| other == base))
    }

    fn can_count(&self, counted: Option<Counted>) -> bool {
        let is_known_exit = |statement: &Statement| match statement {
            Statement::If(condition, then, otherwise) => {
                matches!((&then[..], &otherwise[..]), ([Statement::Break(_)], [])) && self.is_known(*condition)
            }
            _ => false,
        };
        counted.is_none_or(|counted| self.is_known(counted.start) && self.is_known(counted.end))
            && self.body.iter().filter(|statement| jumps_out(slice::from_ref(statement))).all(is_known_exit)
    }
}

fn visit(program: &Program, block: &mut Block, knows_size: bool) {
    // Sub-groups are emulated on this driver, so their meetings are barriers too.
    let waits = |statement: &Statement| statement.team(program).is_some();
    for at in 0..block.len() {
        let (before, [statement, ..]) = block.split_at_mut(at) else { break };
        let is_loop = matches!(statement, Statement::Loop { .. });
        let is_counted = matches!(statement, Statement::Loop { counted, body, .. }
            if contains(body, &waits) && TripCount { program, knows_size, before, body }.can_count(*counted));
        for inner in statement.blocks_mut() {
            visit(program, inner, knows_size);
            let Some(last) = inner.iter().rposition(|part| holds(part, &waits)) else { continue };
            // A `continue` can skip the end of the block that it leaves.
            let tail = &inner[if matches!(inner[last], Statement::Labelled(..)) { last } else { last + 1 }..];
            // The whole group leaves a loop with a barrier together, but only some items may leave another block.
            let all_arrive = is_loop || !jumps_out(&inner[last..]);
            let tail_branches = tail.iter().any(|part| part.blocks().next().is_some());
            if all_arrive && !is_counted && tail_branches {
                inner.push(Statement::Barrier(Team::Group, program.location));
            }
        }
    }
}
