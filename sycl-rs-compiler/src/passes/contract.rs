//! Contraction: in a `#[contract]` kernel, adding to a product becomes one fused multiply-add.
//!
//! A driver would choose by what surrounds the sum. This looks at the sum alone, so a kernel gives the same bits in all its
//! variants, and when it is fused with others.

use crate::ir::{Binary, Block, Definition, Intrinsic, Op, Program, Statement, ValueId};

/// The driver then has nothing left to contract.
pub fn contract(program: &mut Program) {
    if program.options.contract && !program.options.fast_math {
        program.options.contract = false;
        program.transform(contract_block);
    }
}

fn contract_block(program: &mut Program, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        for inner in statement.blocks_mut() {
            contract_block(program, inner);
        }
        if let Statement::Let(sum) = statement
            && let Some(fused) = fuse(program, sum, block)
        {
            program[sum].op = fused;
        }
        block.push(statement);
    }
}

/// Of two products it takes the left one. A negation that it needs is added to `block`.
fn fuse(program: &mut Program, sum: ValueId, block: &mut Block) -> Option<Op> {
    let Definition { ty, lanes, op: Op::Binary(op @ (Binary::Add | Binary::Sub), left, right), .. } = program[sum]
    else {
        return None;
    };
    let factors = |value: ValueId| match program[value].op {
        Op::Binary(Binary::Mul, a, b) if ty.is_float() => Some((a, b)),
        _ => None,
    };
    let products = (factors(left), factors(right));
    let mut with_sign = |value: ValueId| {
        if op == Binary::Add {
            return value;
        }
        let negated = program.values.push(Definition { ty, lanes, op: Op::Negate(value), name: None });
        block.push(Statement::Let(negated));
        negated
    };
    let operands = match products {
        (Some((a, b)), _) => [a, b, with_sign(right)],
        (None, Some((a, b))) => [with_sign(a), b, left],
        (None, None) => return None,
    };
    Some(Op::Call(Intrinsic::Fma, operands.into()))
}
