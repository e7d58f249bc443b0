//! `queue`, `handler`, `event`, `host_task` and `exception_handling`.

use super::assert_fails;
use std::collections::HashSet;
use std::sync::mpsc;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Item, ItemRange, Result};

#[test]
fn every_combination_of_properties_is_kept() -> Result<()> {
    for device in [Device::preferred()?, Device::host()] {
        for (in_order, profiled) in [(false, false), (false, true), (true, false), (true, true)] {
            let builder = Queue::builder().device(&device).async_handler(drop);
            let builder = if in_order { builder.in_order() } else { builder };
            let queue = if profiled { builder.enable_profiling() } else { builder }.build()?;
            assert_eq!((queue.device(), queue.is_in_order(), queue.is_profiled()), (&device, in_order, profiled));
            let start = queue.fill(Buffer::<u8>::new(1)?, 1)?.get_profiling_info::<CommandStart>();
            assert_eq!(start.is_ok(), profiled);
        }
    }
    Ok(())
}

#[test]
fn clones_of_queues_and_events_are_the_same_object() -> Result<()> {
    let queues = [Queue::new()?, Queue::new()?];
    assert_eq!(HashSet::<Queue>::from_iter([queues.clone(), queues.clone()].concat()).len(), 2);
    let gate = UserEvent::new();
    let held = queues[0].after([&gate.event()]).barrier()?;
    let clone = held.clone();
    assert_eq!(HashSet::from([held.clone(), clone.clone(), gate.event()]).len(), 2);
    gate.complete();
    held.wait()?;
    assert_eq!(clone.status(), CommandStatus::Complete);
    Ok(())
}

#[test]
fn every_form_of_launch_follows_the_events_of_its_shortcut() -> Result<()> {
    let queue = Queue::new()?;
    let gates = [UserEvent::new(), UserEvent::new()];
    let events = gates.each_ref().map(UserEvent::event);
    let held = queue.after(&events);
    let cells = queue.malloc_shared::<u8>(9)?;
    let [single, line, block, items, groups] = [0..1, 1..3, 3..5, 5..7, 7..9].map(|range| cells.window(range));
    let launches = [
        held.single_task(kernel!(|| single[0] = 1))?,
        held.parallel_for(2, kernel!(|i| line[i] = 2))?,
        held.parallel_for([1, 2, 1], kernel!(|[_, i, _]| block[i] = 3))?,
        held.parallel_for(ItemRange::new([2, 1]), kernel!(|item| items[Item::linear_id(&item)] = 4))?,
        held.parallel_for(NdRange::new(2, 1), kernel!(|item| groups[item.group_id(0)] = 5))?,
    ];
    for launch in &launches {
        assert_eq!((launch.status(), launch.wait_list()), (CommandStatus::Submitted, events.to_vec()));
    }
    for gate in gates {
        gate.complete();
    }
    assert_eq!(cells.to_vec()?, [1, 2, 2, 3, 3, 4, 4, 5, 5]);
    Ok(())
}

#[test]
fn a_host_task_runs_between_the_kernels_that_share_its_data() -> Result<()> {
    let queue = Queue::new()?;
    let values = queue.malloc_device::<u32>(4)?;
    queue.parallel_for(4, kernel!(|i| values[i] = i as u32))?;
    queue.submit(|h| h.host_task(h.read_write(values.window(1..)), |tail| tail.reverse()))?;
    queue.parallel_for(4, kernel!(|i| values[i] *= 10))?;
    assert_eq!(values.to_vec()?, [0, 30, 20, 10]);
    Ok(())
}

#[test]
fn an_error_of_submit_is_returned_and_a_later_one_reaches_the_handler_once() -> Result<()> {
    let (sender, handled) = mpsc::channel();
    let queue = Queue::builder().async_handler(move |error| sender.send(error.kind()).unwrap()).build()?;
    let uneven = queue.parallel_for(NdRange::new(5, 2), kernel!(|_: NdItem<1>| {}));
    assert_fails(uneven, ErrorKind::NdRange, "does not divide");
    queue.wait()?;

    queue.submit(|h| h.host_task((), |()| Err("no luck")))?;
    assert_fails(queue.wait(), ErrorKind::HostTask, "host task");
    queue.wait()?;
    assert_eq!(Vec::from_iter(handled.try_iter()), [ErrorKind::HostTask]);
    Ok(())
}
