//! Every command has ordered times on one clock.

use super::*;

pub(super) fn times(event: &Event) -> Result<[u64; 3]> {
    // The end comes first, so that it is the query which has to wait.
    let end = event.get_profiling_info::<CommandEnd>()?;
    Ok([event.get_profiling_info::<CommandSubmit>()?, event.get_profiling_info::<CommandStart>()?, end])
}

/// Asserts that each command's times are ordered, and that it starts after the one before has ended.
pub(super) fn assert_in_sequence(events: &[Event]) -> Result<()> {
    let mut previous_end = 1;
    for (index, event) in events.iter().enumerate() {
        let [submit, start, end] = times(event)?;
        assert!(0 < submit && submit <= start && previous_end <= start && start <= end, "command {index}");
        assert_eq!(times(event)?, [submit, start, end]);
        previous_end = end;
    }
    Ok(())
}

#[test]
fn every_kind_of_command_has_times_in_sequence() -> Result<()> {
    let queue = Queue::builder().in_order().enable_profiling().build()?;
    let (cells, pinned) = (Buffer::<[u8; 3], 2>::new([40, 40])?, queue.malloc_host(1600)?);
    let mut events = Vec::new();
    for _ in 0..30 {
        events.extend([
            queue.barrier()?,
            queue.fill(&cells, [1, 2, 3])?,
            queue.submit(|h| h.marker())?,
            queue.copy(cells.window([0..4, 0..4]), cells.window([4..6, 0..8]))?,
            queue.copy(cells.window([0..0, 0..0]), &pinned)?,
            queue.copy(&cells, &pinned)?,
            queue.submit(|h| h.host_task(h.read_write(&cells), |cells| cells.reverse()))?,
            queue.prefetch(&cells)?,
        ]);
    }
    assert_in_sequence(&events)
}

#[test]
fn a_held_command_is_submitted_early_and_starts_late() -> Result<()> {
    let (queue, gate) = (Queue::builder().enable_profiling().build()?, UserEvent::new());
    let clock = || times(&Queue::builder().device(&Device::host()).enable_profiling().build()?.barrier()?);
    let held = queue.after([&gate.event()]).fill(Buffer::<u8>::new(1)?, 1)?;
    let submitted = held.get_profiling_info::<CommandSubmit>()?;
    let [released, ..] = clock()?;
    gate.complete();
    let [_, start, end] = times(&held)?;
    assert!(submitted <= released && released <= start && end <= clock()?[0]);
    Ok(())
}

#[test]
fn a_failed_command_has_a_submit_time_and_otherwise_its_error() -> Result<()> {
    let queue = Queue::builder().enable_profiling().build()?;
    let marker = queue.after([&failed_event("never")]).barrier()?;
    assert!(marker.get_profiling_info::<CommandSubmit>()? > 0);
    assert_fails(marker.get_profiling_info::<CommandStart>(), ErrorKind::DependencyFailed, "never");
    assert_fails(marker.get_profiling_info::<CommandEnd>(), ErrorKind::DependencyFailed, "never");
    Ok(())
}
