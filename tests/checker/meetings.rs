//! Barriers and collectives that a wrong `assume_uniform` keeps some items from, and other broken promises.

use super::*;

#[device]
fn vouch(is_true: bool) -> bool {
    // SAFETY: it is not, on purpose. Only the checker runs it.
    unsafe { assume_uniform(is_true) }
}

fn launch(queue: &Queue, kernel: impl Kernel<NdItem<1>>) -> Result<Event> {
    queue.parallel_for(NdRange::new(160, 80), kernel)
}

#[test]
fn a_barrier_needs_its_whole_team() {
    let place = below(4);
    let first = |count: usize| {
        kernel!(move |item: NdItem<1>| {
            if vouch(item.local_id(0) < count) {
                item.barrier();
            }
        })
    };
    for count in [0, 80] {
        assert_clean(|queue| launch(queue, first(count)));
    }
    for count in [1, 32, 79] {
        let finding = assert_found(&[&place, "of a group reach this barrier"], |queue| launch(queue, first(count)));
        assert!(finding.contains(&format!("work-item {count} does not")), "{finding}");
    }
}

#[test]
fn two_barriers_are_not_one() {
    let (first, second) = (below(3), below(5));
    let split = kernel!(|item: NdItem<1>| {
        if vouch(item.local_id(0) < 32) {
            item.barrier();
        } else {
            item.group().reduce(1, Plus);
        }
    });
    assert_found(&[&first, "waits at another collective", &second], |queue| launch(queue, split));
}

#[test]
fn a_collective_needs_its_whole_sub_group_and_no_more() {
    let first = |count: usize| {
        kernel!(move |item: NdItem<1>| {
            if vouch(item.local_id(0) >= count) {
                return;
            }
            item.sub_group().any(true);
        })
    };
    assert_clean(|queue| launch(queue, first(64)));
    assert_found(&["of a sub-group reach this collective"], |queue| launch(queue, first(65)));
}

#[test]
fn a_broadcast_has_one_source() {
    let split = kernel!(|item: NdItem<1>| _ = item.group().broadcast(1, usize::from(vouch(item.local_id(0) >= 64))));
    assert_found(&["different sources", "names 0", "names 1"], |queue| launch(queue, split));
}

#[test]
fn an_unchecked_index_is_checked() {
    let place = below(4);
    assert_found(&[&place, "unchecked index [0, 8] is out of bounds for `grid` of shape [2, 8]"], |queue| {
        let grid = Buffer::<u32, 2>::new([2, 8])?;
        // SAFETY: it is not, on purpose. Only the checker runs it.
        queue.parallel_for(9, kernel!(|i| unsafe { grid.set_unchecked([0, i], 1) }))
    });
}
