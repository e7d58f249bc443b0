//! Makes one step of two float operations, as in `a * b + c`, so that the first result never goes through memory. Each
//! still rounds, so no bit changes.

use super::super::call_site::CallSite;
use super::super::loops::{Pair, paired};
use super::{Compute, Entry, Plan, Step};
use crate::backend::interpreter::arithmetic::Operation;
use crate::backend::interpreter::code::Register;
use crate::compiler::ir::{Binary, Primitive};

/// How many steps the first operation may move down.
const REACH: usize = 48;

fn arithmetic(step: &Step) -> Option<(Compute, Binary, Primitive)> {
    let Step::Compute(compute) = *step else { return None };
    let Operation::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul), ty) = compute.operation else { return None };
    (ty.is_float() && compute.first.is_none()).then_some((compute, op, ty))
}

pub(super) fn pair_up(entry: &mut Entry, plan: &mut Plan, is_lasting: &[bool]) {
    let mut readers = vec![0; plan.registers];
    for step in &mut entry.steps {
        let mut reads = Vec::from_iter(step.uses(&mut plan.accesses).reads.into_iter().map(|register| *register));
        reads.sort_unstable();
        reads.dedup();
        for register in reads {
            readers[register] += 1;
        }
    }
    for at in 0..entry.steps.len() {
        let Some((later, second, ty)) = arithmetic(&entry.steps[at]) else { continue };
        let [left, right, _] = later.operands;
        for (between, other, is_swapped) in [(right, left, true), (left, right, false)] {
            if between != other
                && readers[between] == 1
                && !is_lasting[between]
                && let Some(source) = movable_source(&mut entry.steps[..at], between, plan)
                && let Some((earlier, first, first_ty)) = arithmetic(&entry.steps[source])
                && first_ty == ty
            {
                let pair = Pair { ty, first, second, is_swapped: is_swapped && second == Binary::Sub };
                entry.steps[source] = Step::Nothing;
                entry.steps[at] = Step::Compute(Compute {
                    // Other operations take the call sites from the first on.
                    site: CallSite::new(usize::MAX - pair.number()),
                    vector: Some(paired(plan.loops.set, pair)),
                    first: Some(first),
                    always_loops: true,
                    operands: [earlier.operands[0], earlier.operands[1], other],
                    ..later
                });
                break;
            }
        }
    }
}

/// The position of the step that computes a register, if it would give the same after all the steps that follow it.
fn movable_source(steps: &mut [Step], register: Register, plan: &mut Plan) -> Option<usize> {
    let mut written = Vec::new();
    for (at, step) in steps.iter_mut().enumerate().rev().take(REACH) {
        match step {
            Step::Compute(compute) if compute.to == register => {
                return compute.operands.iter().all(|operand| !written.contains(operand)).then_some(at);
            }
            Step::Compute(_) | Step::Assign { .. } | Step::Access(_) | Step::Element(_) | Step::Nothing => {}
            Step::Report { holds: Some(_), .. } => {}
            _ => return None,
        }
        written.extend(step.uses(&mut plan.accesses).writes.into_iter().map(|register| *register));
    }
    None
}
