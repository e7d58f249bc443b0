//! Dead code elimination (DCE): removes what has no effect, and the jumps and labels that structure can replace.
//!
//! A loop stays even if it is empty, since it may never end. The condition of an empty branch goes in the next run.

use crate::ir::{Base, Block, ByValue, ByVariable, Label, Op, Program, Statement, ValueId, retarget, walk};
use std::collections::HashSet;

/// How many early exits in a row become nested `else`s. Later ones stay jumps, which bounds the nesting.
const NESTED_EXITS: usize = 3;

pub fn eliminate_dead_code(program: &mut Program) {
    program.transform(|program, entry| {
        Liveness::of(program, entry).sweep(entry);
        if let Some(&Statement::Labelled(label, _)) = entry.last() {
            retarget(entry, label, Label::ENTRY);
        }
        remove_needless_jumps(entry, &[Label::ENTRY], 0);
        let mut targets = HashSet::new();
        walk(entry, &mut |statement| {
            if let Statement::Break(label) = statement {
                targets.insert(*label);
            }
        });
        remove_needless_labels(entry, &targets);
    });
    program.validate_after("DCE");
}

/// What the effects of an entry need, directly or through variables.
struct Liveness {
    values: ByValue<bool>,
    variables: ByVariable<bool>,
}

impl Liveness {
    fn of(program: &Program, entry: &Block) -> Self {
        // The operands of the stores to each variable, which are needed only once a load of it is.
        let mut stored: ByVariable<Vec<ValueId>> = program.variables.table(Vec::new());
        let mut worklist = Vec::new();
        walk(entry, &mut |statement| match *statement {
            Statement::Store(ref address, _) if let Base::Variable(variable) = address.base => {
                statement.for_each_operand(program, |operand| stored[variable].push(operand))
            }
            Statement::Let(value) if program[value].op.has_effect() || matches!(program[value].op, Op::Agreed(..)) => {
                worklist.push(value)
            }
            Statement::Let(_) => {}
            _ => statement.for_each_operand(program, |operand| worklist.push(operand)),
        });
        let mut live = Self { values: program.values.table(false), variables: program.variables.table(false) };
        if let Some(id_loop) = program.id_loop() {
            for &variable in &id_loop.id_variables {
                live.variables[variable] = true;
                worklist.append(&mut stored[variable]);
            }
        }
        while let Some(value) = worklist.pop() {
            if std::mem::replace(&mut live.values[value], true) {
                continue;
            }
            let op = &program[value].op;
            op.for_each_operand(|operand| worklist.push(operand));
            if let Some(Base::Variable(variable)) = op.address().map(|address| address.base) {
                live.variables[variable] = true;
                worklist.append(&mut stored[variable]);
            }
        }
        live
    }

    fn sweep(&self, block: &mut Block) {
        block.retain_mut(|statement| {
            for inner in statement.blocks_mut() {
                self.sweep(inner);
            }
            match statement {
                Statement::Let(value) => self.values[*value],
                Statement::Store(address, _) if let Base::Variable(variable) = address.base => self.variables[variable],
                Statement::If(_, then, otherwise) => !then.is_empty() || !otherwise.is_empty(),
                _ => true,
            }
        });
    }
}

/// The end of `block` is also the end of each of `labels`, so a jump from there to one of them is needless. So is that
/// in `if c { a; break } b`, once it is written `if c { a } else { b }`.
fn remove_needless_jumps(block: &mut Block, labels: &[Label], nesting: usize) {
    let ends_in_jump = |block: &Block| matches!(block.last(), Some(Statement::Break(label)) if labels.contains(label));
    let is_early_exit = |statement: &Statement| match statement {
        Statement::If(_, then, otherwise) => ends_in_jump(then) && otherwise.is_empty(),
        _ => false,
    };
    // A `return` reads better than an `else`.
    if nesting < NESTED_EXITS
        && labels != [Label::ENTRY]
        && let Some(at) = block.iter().position(is_early_exit)
    {
        let rest = block.split_off(at + 1);
        if let Some(Statement::If(_, _, otherwise)) = block.last_mut() {
            *otherwise = rest;
        }
    }
    if ends_in_jump(block) {
        block.pop();
    }
    let last = block.len().saturating_sub(1);
    for (at, statement) in block.iter_mut().enumerate() {
        let ending = if at == last { labels } else { &[] };
        match statement {
            Statement::Labelled(label, body) => remove_needless_jumps(body, &[ending, &[*label]].concat(), nesting),
            Statement::Loop { body, .. } => remove_needless_jumps(body, &[], nesting),
            _ => {
                for arm in statement.blocks_mut() {
                    remove_needless_jumps(arm, ending, nesting + usize::from(!ending.is_empty()));
                }
            }
        }
    }
}

/// Replaces each labelled block that nothing jumps out of by its statements.
fn remove_needless_labels(block: &mut Block, targets: &HashSet<Label>) {
    for mut statement in std::mem::take(block) {
        for inner in statement.blocks_mut() {
            remove_needless_labels(inner, targets);
        }
        match statement {
            Statement::Labelled(label, body) if !targets.contains(&label) => block.extend(body),
            _ => block.push(statement),
        }
    }
}
