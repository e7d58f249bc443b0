//! Lets values that are never needed together share a register, so that a block's registers fit the first cache.
//!
//! A *lasting* register has its own: it is an input, a variable, or a loop's counter. Every other is written by one step.

use super::{Entry, Plan, Step};
use crate::backend::interpreter::arithmetic::Operation;
use crate::backend::interpreter::code::Instruction;

/// For each register, whether it is lasting.
pub(super) fn find_lasting(entries: &mut [Entry], plan: &mut Plan) -> Vec<bool> {
    let mut writers = vec![0; plan.registers];
    for step in entries.iter_mut().flat_map(|entry| &mut entry.steps) {
        for &mut register in step.uses(&mut plan.accesses).writes {
            writers[register] += 1;
        }
    }
    let mut is_lasting = Vec::from_iter(writers.into_iter().map(|writers| writers != 1));
    for instruction in plan.code.entries.iter().flat_map(|entry| &entry.instructions) {
        if let Instruction::Compute { operation: Operation::Assign { .. }, to, .. } = *instruction {
            is_lasting[to] = true;
        }
    }
    is_lasting[plan.current_id] = true;
    is_lasting
}

/// The last position at which each register is needed. What a loop reads from outside is needed until the loop ends.
pub(super) fn find_last_uses(entry: &mut Entry, plan: &mut Plan) -> Vec<usize> {
    let mut loops = Vec::new();
    for (end, step) in entry.steps.iter().enumerate() {
        if let Step::Repeat { head, .. } = *step {
            loops.push(head..=end);
        }
    }
    // The next to start comes last, and of two that start together the outer one.
    loops.sort_by_key(|span| (std::cmp::Reverse(*span.start()), *span.end()));

    let mut written_at = vec![0; plan.registers];
    let mut last_uses = vec![0; plan.registers];
    let mut around: Vec<std::ops::RangeInclusive<usize>> = Vec::new();
    for (at, step) in entry.steps.iter_mut().enumerate() {
        around.retain(|span| span.contains(&at));
        while let Some(span) = loops.pop_if(|span| *span.start() == at) {
            around.push(span);
        }
        let uses = step.uses(&mut plan.accesses);
        for &mut register in uses.reads {
            let outermost = around.iter().find(|span| *span.start() > written_at[register]);
            last_uses[register] = last_uses[register].max(outermost.map_or(at, |span| *span.end()));
        }
        for &mut register in uses.writes {
            written_at[register] = at;
            last_uses[register] = last_uses[register].max(at);
        }
    }
    last_uses
}

/// Numbers the registers anew.
pub(super) fn share_registers(entries: &mut [Entry], plan: &mut Plan, is_lasting: &[bool]) {
    let mut count = 0;
    let mut fresh = || {
        count += 1;
        count - 1
    };
    let mut numbers =
        Vec::from_iter(is_lasting.iter().map(|&is_lasting| if is_lasting { fresh() } else { usize::MAX }));
    let mut free = Vec::new();
    for entry in entries {
        for compute in &mut entry.prologue {
            compute.operands = compute.operands.map(|operand| numbers[operand]);
            compute.to = numbers[compute.to];
        }
        let last_uses = find_last_uses(entry, plan);
        let mut ending = vec![Vec::new(); entry.steps.len()];
        for (at, step) in entry.steps.iter_mut().enumerate() {
            if let Step::Assign { from, is_last_use, .. } = step {
                *is_last_use = !is_lasting[*from] && last_uses[*from] == at;
            }
            let uses = step.uses(&mut plan.accesses);
            for register in uses.reads {
                *register = numbers[*register];
            }
            // No result takes an operand's place, since a step with several results reads its operands for each.
            for register in uses.writes {
                if !is_lasting[*register] {
                    numbers[*register] = free.pop().unwrap_or_else(&mut fresh);
                    ending[last_uses[*register]].push(numbers[*register]);
                }
                *register = numbers[*register];
            }
            free.append(&mut ending[at]);
        }
    }
    for register in
        plan.inputs.iter_mut().map(|input| &mut input.0).chain(plan.queries.iter_mut().map(|query| &mut query.0))
    {
        *register = numbers[*register];
    }
    plan.current_id = numbers[plan.current_id];
    plan.registers = count;
}
