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

#[test]
#[rustfmt::skip]
fn a_loop_that_the_driver_can_count_gets_none() -> Result<()> {
    let (a, n) = (Buffer::<u8>::new(8)?, 4);
    assert_eq!(barriers(kernel!(|it| for _ in 0..3 { it.barrier(); if it.local_id(0) == 0 { a[0] = 1 } }))?, 1);
    assert_eq!(barriers(kernel!(|it| { let mut gap = it.local_range(0) / 2; while gap > 0 { it.barrier(); if it.local_id(0) < gap { a[0] = 1 } gap /= 2 } }))?, 1);
    assert_eq!(barriers(kernel!(|it| { let mut gap = n; while gap > 0 { it.barrier(); if it.local_id(0) < gap { a[0] = 1 } gap /= 2 } }))?, 2);
    Ok(())
}
