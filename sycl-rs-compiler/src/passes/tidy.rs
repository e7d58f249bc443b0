//! Removes what has no effect, and jumps that structure can replace.

use crate::ir::{Base, Block, ByValue, ByVariable, Label, Program, Statement, ValueId, retarget, walk};
use std::collections::HashSet;

/// How many early exits in a row become nested `else`s. Later ones stay jumps, which bounds the nesting.
const NESTED_EXITS: usize = 3;

pub fn tidy(program: &mut Program) {
    program.transform(|program, entry| {
        remove_dead(program, entry);
        if let Some(&Statement::Labelled(label, _)) = entry.last() {
            retarget(entry, label, Label::ENTRY);
        }
        end_at(entry, &[Label::ENTRY], 0);
        let mut targets = HashSet::new();
        walk(entry, &mut |statement| {
            if let Statement::Break(label) = statement {
                targets.insert(*label);
            }
        });
        unwrap(entry, &targets);
    });
    program.validate_after("DCE");
}

/// Marks what effects need, directly or through variables, and sweeps the rest.
fn remove_dead(program: &Program, entry: &mut Block) {
    let mut stores = program.variables.table(Vec::new());
    let mut wanted: Vec<ValueId> = Vec::new();
    walk(entry, &mut |statement| match (statement, statement.access(program)) {
        (Statement::Store(..), Some((address, _))) if let Base::Variable(variable) = address.base => {
            stores[variable].push(statement)
        }
        (Statement::Let(value), _) => wanted.extend(program[*value].op.has_effect().then_some(*value)),
        _ => statement.for_each_operand(program, |operand| wanted.push(operand)),
    });
    let mut live_values = program.values.table(false);
    let mut live_variables = program.variables.table(false);
    for &cell in program.id_loop().iter().flat_map(|id_loop| &id_loop.id_variables) {
        live_variables[cell] = true;
        stores[cell].iter().for_each(|store| store.for_each_operand(program, |operand| wanted.push(operand)));
    }
    while let Some(value) = wanted.pop() {
        if std::mem::replace(&mut live_values[value], true) {
            continue;
        }
        program[value].op.for_each_operand(|operand| wanted.push(operand));
        if let Some(Base::Variable(variable)) = program[value].op.address().map(|address| address.base) {
            live_variables[variable] = true;
            stores[variable]
                .drain(..)
                .for_each(|store| store.for_each_operand(program, |operand| wanted.push(operand)));
        }
    }
    sweep(entry, &live_values, &live_variables);
}

fn sweep(block: &mut Block, live_values: &ByValue<bool>, live_variables: &ByVariable<bool>) {
    block.retain_mut(|statement| {
        statement.blocks_mut().for_each(|inner| sweep(inner, live_values, live_variables));
        match statement {
            Statement::Let(value) => live_values[*value],
            Statement::Store(address, _) => {
                !matches!(address.base, Base::Variable(variable) if !live_variables[variable])
            }
            Statement::If(_, then, otherwise) => !then.is_empty() || !otherwise.is_empty(),
            _ => true,
        }
    });
}

/// Removes jumps that the end of `block` makes anyway, given that it is the end of each of `labels`.
fn end_at(block: &mut Block, labels: &[Label], nesting: usize) {
    let ends_here = |block: &Block| matches!(block.last(), Some(Statement::Break(label)) if labels.contains(label));
    let early_exit = block.iter().position(
        |statement| matches!(statement, Statement::If(_, then, otherwise) if ends_here(then) && otherwise.is_empty()),
    );
    // A `return` reads better than an `else`.
    if let Some(at) = early_exit.filter(|_| nesting < NESTED_EXITS && labels != [Label::ENTRY]) {
        let rest = block.split_off(at + 1);
        if let Some(Statement::If(_, _, otherwise)) = block.last_mut() {
            *otherwise = rest;
        }
    }
    if ends_here(block) {
        block.pop();
    }
    let last = block.len().saturating_sub(1);
    for (at, statement) in block.iter_mut().enumerate() {
        let outer = if at == last { labels } else { &[] };
        match statement {
            Statement::Labelled(label, body) => end_at(body, &[outer, &[*label]].concat(), nesting),
            Statement::Loop { body, .. } => end_at(body, &[], nesting),
            _ => {
                statement.blocks_mut().for_each(|inner| end_at(inner, outer, nesting + usize::from(!outer.is_empty())))
            }
        }
    }
}

/// Replaces each labelled block that nothing jumps out of by its statements.
fn unwrap(block: &mut Block, targets: &HashSet<Label>) {
    for mut statement in std::mem::take(block) {
        statement.blocks_mut().for_each(|inner| unwrap(inner, targets));
        match statement {
            Statement::Labelled(label, body) if !targets.contains(&label) => block.extend(body),
            _ => block.push(statement),
        }
    }
}
