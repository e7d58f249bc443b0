//! Hides from NVIDIA's compiler two kinds of scalar integer that it cannot be trusted with. Each goes through a
//! function that the driver cannot see through, which costs at most one instruction.

use crate::ir::{
    Address, Binary, Block, ByValue, Definition, Op, Program, Query, Statement, ValueId, VariableId, walk,
};
use crate::set::Set;

/// Hides one side of each comparison of two 64-bit integers that were cut to 32 bits.
///
/// The assembler takes `if (a as i32) < (b as i32) { a } else { b }` for a minimum of 32 bits, and loses the upper half
/// of the result. Narrowing makes such a comparison of a plain `a < b`.
pub fn hide_cut_comparisons(program: &mut Program) {
    let is_cut = cut_values(program);
    let mut comparisons = Set::new();
    program.walk(|statement| {
        if let Statement::Let(value) = *statement
            && let Op::Binary(Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge, a, b) = program[value].op
            && is_cut[a]
            && is_cut[b]
        {
            comparisons.insert(value);
        }
    });
    insert_before(program, &comparisons, &|program, comparison| {
        let Op::Binary(op, a, b) = program[comparison].op else { unreachable!("only comparisons were chosen") };
        let hidden = program.values.push(Definition { op: Op::opaque(b), name: None, ..program[b].clone() });
        program[comparison].op = Op::Binary(op, a, hidden);
        hidden
    });
    program.validate_after("hiding cut comparisons");
}

/// Hides each remainder in a loop that may feed on that of the round before, as `x = (x + step) % n` does.
///
/// When the optimiser unrolls such a loop, its time grows so fast with the rounds that 33 of them seem never to end.
pub fn hide_chained_remainders(program: &mut Program) {
    let mut reads_variable = program.values.map(|_| false);
    program.walk(|statement| {
        if let Statement::Let(value) = *statement {
            let mut reads = program[value].op.address().and_then(Address::variable).is_some();
            program[value].op.for_each_operand(|operand| reads |= reads_variable[operand]);
            reads_variable[value] = reads;
        }
    });
    let is_power_of_two = |value| program.as_integer(value).is_some_and(|number| number.count_ones() == 1);
    let mut remainders = Set::new();
    program.walk(|statement| {
        let Statement::Loop { body, .. } = statement else { return };
        walk(body, &mut |inner| {
            if let Statement::Let(value) = *inner
                && let Op::Binary(Binary::Rem, dividend, divisor) = program[value].op
                && is_scalar_integer(&program[value])
                && reads_variable[dividend]
                && !is_power_of_two(divisor)
            {
                remainders.insert(value);
            }
        });
    });
    insert_before(program, &remainders, &|program, remainder| {
        let computed = program.values.push(Definition { name: None, ..program[remainder].clone() });
        program[remainder].op = Op::opaque(computed);
        computed
    });
    program.validate_after("hiding chained remainders");
}

/// The 32-bit values that may be the lower half of a 64-bit one which all items share.
fn cut_values(program: &Program) -> ByValue<bool> {
    let mut is_cut = program.values.map(|_| false);
    let mut variables = Set::new();
    loop {
        let known = variables.len();
        program.walk(|statement| match statement {
            Statement::Let(value) => is_cut[*value] = is_cut_value(program, *value, &is_cut, &variables),
            Statement::Store(address, value) if is_cut[*value] => variables.extend(address.variable()),
            _ => {}
        });
        // A loop can load a variable before the store that taints it.
        if variables.len() == known {
            return is_cut;
        }
    }
}

fn is_cut_value(program: &Program, value: ValueId, is_cut: &ByValue<bool>, variables: &Set<VariableId>) -> bool {
    let definition = &program[value];
    if !is_scalar_integer(definition) || definition.ty.bytes() != 4 {
        return false;
    }
    match &definition.op {
        Op::Cast(source) => {
            let is_items_id = matches!(program[*source].op, Op::Query(Query::GlobalId(_) | Query::LocalId(_)));
            let is_wide = is_scalar_integer(&program[*source]) && program[*source].ty.bytes() == 8;
            is_cut[*source] || (is_wide && !is_items_id)
        }
        Op::Binary(_, a, b) => {
            let is_fixed = |operand: ValueId| is_cut[operand] || program.as_integer(operand).is_some();
            is_fixed(*a) && is_fixed(*b)
        }
        Op::Select(_, a, b) => is_cut[*a] || is_cut[*b],
        Op::Uniform(_, source) | Op::Bits(source) => is_cut[*source],
        Op::Load(address) => address.variable().is_some_and(|at| variables.contains(&at)),
        _ => false,
    }
}

fn is_scalar_integer(definition: &Definition) -> bool {
    definition.lanes == 1 && !definition.ty.is_float()
}

/// Changes a value, and returns a new one that must be defined before it.
type Change<'c> = &'c dyn Fn(&mut Program, ValueId) -> ValueId;

fn insert_before(program: &mut Program, chosen: &Set<ValueId>, change: Change<'_>) {
    program.transform(|program, entry| insert_in_block(program, entry, chosen, change));
}

fn insert_in_block(program: &mut Program, block: &mut Block, chosen: &Set<ValueId>, change: Change<'_>) {
    for mut statement in std::mem::take(block) {
        if let Statement::Let(value) = statement
            && chosen.contains(&value)
        {
            block.push(Statement::Let(change(program, value)));
        }
        for inner in statement.blocks_mut() {
            insert_in_block(program, inner, chosen, change);
        }
        block.push(statement);
    }
}
