//! What a recording refuses. Each refusal leaves the queue and the data as they were.

use super::*;

type Attempt<'a> = &'a dyn Fn(&Queue) -> Result<()>;

/// DPC++'s `invalid_queue_wait`, `invalid_event_wait` and `invalid_depends_on`. With no way to add an edge later, there is no
/// cycle to refuse.
#[test]
fn what_a_replay_could_not_repeat_is_invalid() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::from(vec![1u32]));
    let outside = queue.fill(&cells, 2)?;
    let other = Queue::new()?;
    let attempts: [(&str, Attempt); 13] = [
        ("on another queue", &|_| double(&other, &cells).map(drop)),
        ("`clear_error`", &|_| {
            cells.clear_error();
            Ok(())
        }),
        ("wait for a queue", &|q| q.wait()),
        ("wait for a queue", &|_| queue.wait()),
        ("wait for an event", &|q| double(q, &cells)?.wait()),
        ("wait for an event", &|_| outside.wait()),
        ("on the host", &|_| cells.to_vec().map(drop)),
        ("copy to a slice", &|q| q.copy_to_slice(&cells, &mut [0]).map(drop)),
        ("`Handler::reduction`", &|q| q.reduce(1, Plus, kernel!(|i| cells[i])).map(drop)),
        ("from outside", &|q| double(&q.after([&outside]), &cells).map(drop)),
        ("repeatable_host_task", &|q| q.submit(|h| h.host_task((), |()| ())).map(drop)),
        ("is being recorded", &|_| double(&queue, &cells).map(drop)),
        ("profiling tag", &|q| q.profiling_tag().map(drop)),
    ];
    for (words, attempt) in attempts {
        assert_fails(queue.record(|q| add(q, &cells, 1).and_then(|_| attempt(q))), ErrorKind::Invalid, words);
        queue.wait()?;
        assert_eq!(cells.to_vec()?, [2]);
    }
    Ok(())
}

#[test]
fn a_recording_lends_its_queue_and_events_only_while_it_lasts() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::from(vec![1u32]));
    let mut kept = None;
    let graph = queue.record(|q| double(q, &cells).map(|event| kept = Some((q.clone(), event))))?;
    let (lent, event) = kept.unwrap();
    assert_fails(double(&lent, &cells), ErrorKind::Invalid, "has ended");
    assert_fails(event.wait(), ErrorKind::Invalid, "recorded command");
    assert_fails(event.profile(), ErrorKind::Invalid, "recorded command");
    assert_fails(double(&queue.after([&event]), &cells), ErrorKind::Invalid, "recorded event");
    assert_fails(queue.record(|q| double(&q.after([&event]), &cells).map(drop)), ErrorKind::Invalid, "from outside");
    let other = if queue.device().is_host() { Device::checker() } else { Device::host() };
    assert_fails(queue_on(&other)?.replay(&graph), ErrorKind::Invalid, "was recorded for");

    let unwound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        queue.record(|_| std::panic::resume_unwind(Box::new(())))
    }));
    assert!(unwound.is_err());
    assert_eq!(cells.to_vec()?, [1]);
    Ok(())
}

#[test]
fn an_update_of_another_shape_leaves_the_graph() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::from(vec![1u32]));
    let mut graph = queue.record(|q| double(q, &cells).map(drop))?;
    assert_fails(graph.update(|_| Ok(())), ErrorKind::Invalid, "0 commands where the graph has 1");
    assert_fails(graph.update(|q| add(q, &cells, 1).map(drop)), ErrorKind::Invalid, "its command 1 is kernel");
    assert_fails(graph.update(|q| q.fill(&cells, 0).map(drop)), ErrorKind::Invalid, "is a fill");
    queue.replay(&graph)?;
    assert_eq!(cells.to_vec()?, [2]);
    Ok(())
}
