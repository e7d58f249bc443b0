//! Valid Rust that no device runs, and launches past a limit: each is refused at submit, on the host too.

use super::{assert_error, assert_refused};
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[test]
#[rustfmt::skip]
fn a_barrier_that_only_some_items_reach() -> Result<()> {
    let (queue, range, flags) = (Queue::new()?, NdRange::new(8, 4), Buffer::<u32>::new(8)?);
    let some = "only some work-items may reach this barrier";
    assert_refused(queue.parallel_for(range, kernel!(|item| if item.local_id(0) == 0 { item.barrier() })), some);
    assert_refused(queue.parallel_for(range, kernel!(|item| { if flags[item.global_id(0)] > 0 { return; } item.barrier() })), some);
    assert_refused(queue.parallel_for(range, kernel!(|item| for _ in 0..item.local_id(0) { item.sub_group().any(true); })), some);
    assert_refused(queue.parallel_for(range, kernel!(|item| for k in 0..4 { item.barrier(); if k == item.local_id(0) { break; } })), some);
    assert_refused(queue.parallel_for(range, kernel!(|item| { let mut n = 0; while n < 2 { item.barrier(); n += item.local_id(0) + 1; } })), some);
    assert_refused(queue.parallel_for(NdRange::new(64, 64), kernel!(|item| if item.sub_group().group_id() == 0 { item.barrier() })), some);
    assert_refused(queue.parallel_for(range, kernel!(|item| _ = item.group().broadcast(1, item.local_id(0)))), "different sources");
    queue.parallel_for(range, kernel!(|item| item.barrier()))?.wait()
}

#[device]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[device]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

#[test]
fn mutual_recursion() -> Result<()> {
    let launch = Queue::new()?.parallel_for(4, kernel!(|i| _ = is_even(i as u32)));
    assert_error(&launch.unwrap_err(), ErrorKind::KernelNotSupported, &["refusals.rs:", "is recursive", "use a loop"]);
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Wrapper(u8);

impl PartialEq<Wrapper> for MemoryScope {
    fn eq(&self, _: &Wrapper) -> bool {
        true
    }
}

impl std::ops::Deref for Wrapper {
    type Target = u8;

    fn deref(&self) -> &u8 {
        &self.0
    }
}

#[test]
#[rustfmt::skip]
#[allow(clippy::unneeded_struct_pattern, clippy::redundant_pattern_matching, reason = "they are what is refused")]
fn what_lowering_cannot_express() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(2)?);
    assert_refused(queue.parallel_for(2, kernel!(|i| _ = (if i == 0 { (0..1).rev() } else { (1..2).rev() }).count())), "cannot be chosen at run time");
    assert_refused(queue.parallel_for(2, kernel!(|i| _ = (0..i).map(|k| k + 1).step_by(2).rev().count())), "put `rev` first");
    assert_refused(queue.parallel_for(2, kernel!(|i| { let mut own = [0; 2]; let mut f = move || { own[i] = 1; own[0] }; cells[i] = f(); })), "`move` closure");
    assert_refused(queue.parallel_for(2, kernel!(|i| { let mut rest = (0..i).flat_map(|k| 0..k); rest.next(); _ = rest.count(); })), "use all of it in one loop");
    assert_refused(queue.parallel_for(2, kernel!(|i| cells[i] = (*Wrapper(7)).count_ones())), "`Deref`");
    assert_refused(queue.single_task(kernel!(|| { let rows = [[1, 2], [3, 4]]; let mut row = &rows[0]; cells[0] = row[{ row = &rows[1]; 0 }] + row[1]; })), "compute it first");
    assert_refused(queue.parallel_for(2, kernel!(|i| { let (a, b) = (&1, &2); let outer = if i == 0 { &a } else { &b }; let read = || **outer; cells[i] = read(); })), "capture the inner one");
    assert_refused(queue.parallel_for(2, kernel!(|i| _ = matches!(Some(i), Option::None { .. }))), "write a variant plainly");
    assert_refused(queue.single_task(kernel!(|| _ = MemoryScope::Device == Wrapper(1))), "this operator on these types");
    Ok(())
}

#[test]
fn helpers_that_multiply_past_the_size_limit() -> Result<()> {
    let launch = Queue::new()?.parallel_for(
        1,
        kernel!(|i| {
            let a = |x: usize| x ^ x >> 1 ^ x >> 2;
            let b = |x| a(a(a(a(a(a(a(a(x))))))));
            let c = |x| b(b(b(b(b(b(b(b(x))))))));
            let d = |x| c(c(c(c(c(c(c(c(x))))))));
            let e = |x| d(d(d(d(d(d(d(d(x))))))));
            let f = |x| e(e(e(e(e(e(e(e(x))))))));
            _ = f(f(f(f(i))));
        }),
    );
    assert_error(&launch.unwrap_err(), ErrorKind::KernelNotSupported, &["over 200000 operations"]);
    Ok(())
}

#[test]
fn a_launch_past_a_limit_names_the_limit() -> Result<()> {
    let (queue, table, out) = (Queue::new()?, [0u64; 200], Buffer::<u64>::new(1)?);
    let captures = queue.parallel_for(1, kernel!(|i| out[i] = table[i]));
    assert_error(&captures.unwrap_err(), ErrorKind::KernelArgument, &["bytes for its captures", "the limit is 1024"]);
    let private = queue.parallel_for(1, kernel!(|i| out[i] = [i as u64; 1 << 20][i]));
    assert_error(&private.unwrap_err(), ErrorKind::KernelNotSupported, &["8388608 bytes", "the limit is 262144"]);
    let unread = queue.parallel_for(1, kernel!(|i| _ = [i; 1 << 22]));
    assert_error(&unread.unwrap_err(), ErrorKind::KernelNotSupported, &["the limit is 262144"]);
    let long = queue.parallel_for(1, kernel!(|i| out[i] = [0u32; 30_000_000][i].into()));
    assert_error(&long.unwrap_err(), ErrorKind::KernelNotSupported, &["120000000 bytes", "the limit is 262144"]);
    let nested = queue.parallel_for(1, kernel!(|i| out[i] = [[[[0; 16]; 16]; 16]; 16][i][i][i][i]));
    assert_error(&nested.unwrap_err(), ErrorKind::KernelNotSupported, &["the limit is 262144"]);
    let local = |length: usize| {
        queue.submit(|h| {
            let cells = h.local::<u64, 1>(length);
            h.parallel_for(NdRange::new(1, 1), kernel!(|item| cells[item.local_id(0)] = 1))
        })
    };
    for length in [queue.device().max_local_mem_size() / 8 + 1, usize::MAX] {
        assert_error(
            &local(length).unwrap_err(),
            ErrorKind::MemoryAllocation,
            &["bytes of local memory", "the limit is"],
        );
    }
    local(queue.device().local_mem_size() / 8 - 32)?.wait()?;
    let no_groups = queue.submit(|h| {
        let cells = h.local::<u64, 1>(1);
        h.parallel_for(1, kernel!(|i| cells[i] = 1))
    });
    assert_error(&no_groups.unwrap_err(), ErrorKind::KernelArgument, &["`NdRange`"]);
    let huge = queue.parallel_for([1 << 30; 3], kernel!(|_| {}));
    assert_error(&huge.unwrap_err(), ErrorKind::NdRange, &["work-items"]);
    Ok(())
}

#[test]
fn an_accessor_of_another_group() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(1)?);
    queue.submit(|h| {
        let cells = h.write(&cells);
        let nested = queue.single_task(kernel!(|| cells[0] = 1));
        assert_error(&nested.unwrap_err(), ErrorKind::Invalid, &["another command group"]);
        h.single_task(kernel!(|| cells[0] = 2))
    })?;
    assert_eq!(cells.to_vec()?, [2]);
    Ok(())
}

#[test]
#[rustfmt::skip]
#[allow(clippy::large_const_arrays, reason = "it is what is refused")]
fn a_huge_value_is_refused_before_any_stack_holds_it() -> Result<()> {
    const HUGE: usize = 300_000_000;
    const TABLE: [u8; 8 << 20] = [1; 8 << 20];
    #[device]
    fn made() -> [u32; HUGE] { [0; HUGE] }

    let (queue, out) = (Queue::new()?, Buffer::<u32>::new(2)?);
    let boxed: &[u32; 3_000_000] = vec![0; 3_000_000].leak()[..].try_into().unwrap();
    assert_refused(queue.parallel_for(2, kernel!(|i| { let mut t = [0; HUGE]; t[i] = 1; out[i] = t[1] })), "the limit is 262144");
    assert_refused(queue.parallel_for(2, kernel!(|i| out[i] = made()[i])), "the limit is 262144");
    assert_refused(queue.parallel_for(2, kernel!(|i| out[i] = TABLE[i].into())), "this constant has 8388608 bytes");
    assert_refused(queue.parallel_for(2, kernel!(|i| out[i] = boxed[i])), "captures 120000");
    let empties = [[0u8; 0]; 1 << 32];
    assert_refused(queue.parallel_for(2, kernel!(|i| out[i] = empties[i].len() as u32)), "the limit is 262144");
    let groups = NdRange::new(2, 2);
    assert_refused(queue.parallel_for(groups, kernel!(|item| { let t = [0; HUGE]; item.barrier(); out[0] = t[1] })), "the limit");
    Ok(())
}

#[test]
fn an_array_in_a_branch_that_is_never_taken_needs_no_room() -> Result<()> {
    #[device]
    fn small_or_not<const N: usize>(k: usize) -> u32 {
        if N > 1024 {
            return 1;
        }
        let mut table = [0; N];
        table[k] = 1;
        table[k]
    }

    let (queue, out) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| out[i] += small_or_not::<{ 1 << 18 }>(i)))?;
    queue.parallel_for(4, kernel!(|i| out[i] += small_or_not::<{ 1 << 26 }>(i)))?;
    assert_eq!(out.to_vec()?, [2; 4]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn many_borrows_of_a_large_element_need_no_room() -> Result<()> {
    #[device]
    fn bump(row: &mut [u32; 60_000]) { row[1] += 1 }

    let (rows, out) = (Buffer::<[u32; 60_000]>::new(1)?, Buffer::<u32>::new(1)?);
    Queue::new()?.single_task(kernel!(|| {
        bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]);
        bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]);
        bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]); bump(&mut rows[0]);
        out[0] = rows[0][1];
    }))?;
    assert_eq!(out.to_vec()?, [15]);
    Ok(())
}
