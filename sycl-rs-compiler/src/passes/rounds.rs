//! What can be told of a loop's rounds from its text: what each of them does, and whether they come to an end.
//!
//! No answer here bears on a result. They choose the loops that [`watch`](super::watch) looks after, so a wrong one
//! either costs time or leaves a kernel running that has already failed.

use super::jumps::{labels_inside, targets_outside};
use crate::ir::{Base, Binary, Counted, Label, Op, Program, Statement, ValueId, VariableId, contains, walk};
use crate::set::Set;
use std::collections::HashSet;
use std::slice;

/// A constant bound of this size is a way to write "for ever".
const ENDLESS_BOUND: i128 = i32::MAX as i128;
/// How far the operands of a test are followed.
const DEPTH: usize = 6;

/// The way in which a counter must move for a test of it to end the loop.
#[derive(Clone, Copy, PartialEq)]
enum Course {
    Up,
    Down,
    /// It must come to one value exactly.
    Onto,
}

/// The body of one loop.
pub struct Rounds<'p> {
    program: &'p Program,
    body: &'p [Statement],
    inner_labels: Set<Label>,
    /// The values that may differ from round to round, even if no other item writes memory.
    changing: HashSet<ValueId>,
}

impl Program {
    /// Whether a loop has no bound that it is meant to reach.
    pub fn is_open_ended(&self, counted: Option<Counted>) -> bool {
        counted.is_none_or(|counted| self.is_out_of_reach(counted.end))
    }

    fn is_out_of_reach(&self, bound: ValueId) -> bool {
        self.as_integer(bound).is_some_and(|bound| bound.abs() >= ENDLESS_BOUND)
    }
}

impl<'p> Rounds<'p> {
    pub fn of(program: &'p Program, counted: Option<Counted>, body: &'p [Statement]) -> Self {
        let mut written: HashSet<Base> = HashSet::new();
        walk(body, &mut |statement| {
            if let Some((address, true)) = statement.access(program) {
                written.insert(address.base);
            }
        });
        let mut changing = HashSet::from_iter(counted.map(|counted| counted.counter));
        walk(body, &mut |statement| match *statement {
            Statement::Let(value) => {
                let op = &program[value].op;
                let mut changes = matches!(op, Op::Collective(..));
                changes |= op.address().is_some_and(|address| written.contains(&address.base));
                op.for_each_operand(|operand| changes |= changing.contains(&operand));
                if changes {
                    changing.insert(value);
                }
            }
            Statement::Loop { counted: Some(inner), .. } => _ = changing.insert(inner.counter),
            _ => {}
        });
        Self { program, body, inner_labels: labels_inside(body), changing }
    }

    /// Whether no round leads to another without a statement that passes the test.
    pub fn always(&self, test: &dyn Fn(&Statement) -> bool) -> bool {
        self.always_in(self.body, test)
    }

    fn always_in(&self, block: &[Statement], test: &dyn Fn(&Statement) -> bool) -> bool {
        for statement in block {
            let is_sure = match statement {
                _ if test(statement) => true,
                Statement::Break(_) => self.leaves(statement),
                Statement::Labelled(_, inner) => self.always_in(inner, test),
                Statement::If(_, then, otherwise) => self.always_in(then, test) && self.always_in(otherwise, test),
                Statement::Loop { counted: Some(counted), body, .. } => {
                    let start = self.program.as_integer(counted.start);
                    start.is_some() && start < self.program.as_integer(counted.end) && self.always_in(body, test)
                }
                _ => false,
            };
            if is_sure {
                return true;
            }
            if !targets_outside(slice::from_ref(statement)).is_disjoint(&self.inner_labels) {
                return false;
            }
        }
        false
    }

    fn leaves(&self, statement: &Statement) -> bool {
        matches!(statement, Statement::Break(label) if !self.inner_labels.contains(label))
    }

    /// Whether each round takes the jumps of the one before, unless another item writes to memory.
    pub fn are_all_alike(&self) -> bool {
        let mut inner_loops = Set::new();
        walk(self.body, &mut |statement| {
            if let Statement::Loop { label, .. } = *statement {
                inner_loops.insert(label);
            }
        });
        !contains(self.body, &|statement| match statement {
            Statement::If(condition, ..) if self.changing.contains(condition) => {
                targets_outside(slice::from_ref(statement)).iter().any(|label| !inner_loops.contains(label))
            }
            _ => false,
        })
    }

    /// Whether each round tests a counter against a bound and moves it that way, as `while k < n { k += 4 }` does.
    pub fn approach_a_bound(&self) -> bool {
        let ends_loop = |arm: &[Statement]| arm.last().is_some_and(|last| self.leaves(last));
        self.always(&|statement| match statement {
            Statement::If(condition, then, _) if ends_loop(then) => self.cannot_stay(*condition, false, DEPTH),
            Statement::If(condition, _, otherwise) if ends_loop(otherwise) => self.cannot_stay(*condition, true, DEPTH),
            _ => false,
        })
    }

    /// Whether a condition cannot keep this truth for ever.
    fn cannot_stay(&self, condition: ValueId, truth: bool, depth: usize) -> bool {
        let Some(depth) = depth.checked_sub(1) else { return false };
        let needs_both = if truth { Binary::And } else { Binary::Or };
        match self.program[condition].op {
            Op::Not(inner) => self.cannot_stay(inner, !truth, depth),
            Op::Binary(op, a, b) if op == needs_both => {
                self.cannot_stay(a, truth, depth) || self.cannot_stay(b, truth, depth)
            }
            Op::Binary(op, a, b) if self.program[a].ty.is_integer() => {
                let [course_of_a, course_of_b] = match (op, truth) {
                    (Binary::Lt | Binary::Le, true) | (Binary::Gt | Binary::Ge, false) => [Course::Up, Course::Down],
                    (Binary::Gt | Binary::Ge, true) | (Binary::Lt | Binary::Le, false) => [Course::Down, Course::Up],
                    (Binary::Ne, true) | (Binary::Eq, false) => [Course::Onto; 2],
                    _ => return false,
                };
                self.approaches(a, course_of_a, b) || self.approaches(b, course_of_b, a)
            }
            _ => false,
        }
    }

    fn approaches(&self, value: ValueId, course: Course, bound: ValueId) -> bool {
        let Some(counter) = self.counter_behind(value, DEPTH) else { return false };
        let stored = |statement: &Statement| match statement {
            Statement::Store(address, value) if address.variable() == Some(counter) => Some(*value),
            _ => None,
        };
        let strays = |statement: &Statement| stored(statement).is_some_and(|new| !self.is_step(new, counter, course));
        !self.changing.contains(&bound)
            && !self.program.is_out_of_reach(bound)
            && !contains(self.body, &strays)
            && self.always(&|statement| stored(statement).is_some())
    }

    /// The variable that a value grows with, as `2 * k + 1` does with `k`.
    fn counter_behind(&self, value: ValueId, depth: usize) -> Option<VariableId> {
        let depth = depth.checked_sub(1).filter(|_| self.changing.contains(&value))?;
        match self.program[value].op {
            Op::Load(ref address) if address.index.is_empty() => address.variable(),
            Op::Cast(a) | Op::Binary(Binary::Sub, a, _) => self.counter_behind(a, depth),
            Op::Binary(Binary::Add | Binary::Mul, a, b) => {
                self.counter_behind(a, depth).or_else(|| self.counter_behind(b, depth))
            }
            _ => None,
        }
    }

    /// Whether `new` is the counter, moved by the same step in every round. Data may be zero, and so is no step.
    fn is_step(&self, new: ValueId, counter: VariableId, course: Course) -> bool {
        let program = self.program;
        let Op::Binary(op, old, step) = program[new].op else { return false };
        let is_counter = program[old].op.address().is_some_and(|address| address.variable() == Some(counter));
        let is_data = program[step].op.address().is_some_and(|address| address.variable().is_none());
        let size = program.as_integer(step);
        let least = if matches!(op, Binary::Mul | Binary::Div) { 2 } else { 1 };
        let keeps_course = match op {
            Binary::Add | Binary::Sub if course == Course::Onto => size == Some(1),
            Binary::Add | Binary::Mul | Binary::Shl => course == Course::Up,
            Binary::Sub => course == Course::Down,
            Binary::Div | Binary::Shr => course != Course::Up,
            _ => false,
        };
        is_counter && keeps_course && !is_data && !self.changing.contains(&step) && size.is_none_or(|it| it >= least)
    }
}
