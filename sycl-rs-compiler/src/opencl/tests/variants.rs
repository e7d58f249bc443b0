//! How many programs a kernel gets, and that each launch gets one that is safe for it.

use super::{cpu, gpu, planner};
use crate::opencl::print::Input;
use std::collections::HashSet;

#[test]
fn the_sets_of_small_values_are_few() {
    let planner = planner(
        "global @a[_]: u8
        capture %p: u64 = leaves(0)
        capture %q: u64 = leaves(1)
        capture %r: u64 = leaves(2)
        body {
            %0: u64 = add global_id(0), %p
            %1: u64 = add global_id(0), %q
            %2: u64 = add global_id(0), %r
            %3: u64 = xor %0, %1
            %4: u64 = xor %3, %2
            %5: u64 = rem %4, 10u64
            store @a[%5], 0u8
        }",
    );
    let mut sources = HashSet::new();
    for large in 0..8u64 {
        let [p, q, r] = [0, 1, 2].map(|bit| (large >> bit & 1) << 40);
        sources.insert(planner.source_for(&gpu(), &format!("range=10 p={p} q={q} r={r}")).id);
    }
    assert_eq!(sources.len(), 3);
}

#[test]
fn a_capture_that_changes_at_every_launch_keeps_the_check_that_it_needs() {
    let planner = planner(
        r#"global @a[_]: u32
        capture %shift: u64 = leaves(0)
        site !0: "outside"
        body {
            %at: u64 = add global_id(0), %shift
            %inside: bool = lt %at, extent(@a, 0)
            %ok: bool = check %inside else !0()
            store @a[%at] when %ok, 0u32
        }"#,
    );
    for shift in (0..1100).chain((0..1100).rev()) {
        let source = planner.source_for(&cpu(), &format!("range=10 a=1000 shift={shift}"));
        assert_eq!(source.signature.has(Input::Report), shift > 990, "{shift}");
    }
}
