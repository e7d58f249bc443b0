//! Ends a loop or a branch that holds a barrier with another, if items can part ways after the first.
//!
//! PoCL runs the code between two barriers as a loop over the items. Where that code can lead to different barriers,
//! it peels the first item off to choose, and then may skip a branch or run an item too many. With a barrier before
//! the choice, no branch on an item's id comes between the two.

use crate::compiler::ir::{Block, Program, Statement, contains, walk};
use crate::compiler::types::Team;
use std::slice;

pub(crate) fn rejoin(program: &mut Program) {
    program.transform(|program, entry| visit(program, entry));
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

fn visit(program: &Program, block: &mut Block) {
    let waits = |statement: &Statement| matches!(statement.team(program), Some((Team::Group, _)));
    for statement in block {
        let is_loop = matches!(statement, Statement::Loop { .. });
        for inner in statement.blocks_mut() {
            visit(program, inner);
            let Some(last) = inner.iter().rposition(|part| contains(slice::from_ref(part), &waits)) else { continue };
            // A `continue` can skip the end of the block that it leaves.
            let tail = &inner[if matches!(inner[last], Statement::Labelled(..)) { last } else { last + 1 }..];
            // The whole group leaves a loop with a barrier together, but only some items may leave another block.
            let all_arrive = is_loop || !jumps_out(&inner[last..]);
            if all_arrive && tail.iter().any(|part| part.blocks().next().is_some()) {
                inner.push(Statement::Barrier(Team::Group, program.location));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::api::kernel::source_for;
    use crate::compiler::Target;
    use crate::{Buffer, Kernel, NdItem, NdRange, Result, kernel};

    fn barriers(kernel: impl Kernel<NdItem>) -> Result<usize> {
        let pocl = Target { peels_badly: true, ..Target::host(2) };
        Ok(source_for(&pocl, NdRange::new(8, 8), kernel)?.matches("barrier(").count())
    }

    #[test]
    #[rustfmt::skip]
    fn a_barrier_is_added_only_after_a_branch_and_where_all_arrive() -> Result<()> {
        let (a, n) = (Buffer::<u8>::new(8)?, 3);
        assert_eq!(barriers(kernel!(|it| for _ in 0..n { it.barrier(); if it.local_id(0) == 0 { a[0] = 1 } }))?, 2);
        assert_eq!(barriers(kernel!(|it| for _ in 0..n { if it.local_id(0) == 0 { a[0] = 1 } it.barrier() }))?, 1);
        assert_eq!(barriers(kernel!(|it| if n > 0 { it.barrier(); if it.local_id(0) == 0 { a[0] = 1 } }))?, 2);
        assert_eq!(barriers(kernel!(|it| { if n > 0 { it.barrier(); if it.local_id(0) > 0 { return } } a[0] = 1 }))?, 1);
        Ok(())
    }
}
