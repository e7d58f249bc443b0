//! What a graph can hold, and how its replays are ordered. A comment names each test of DPC++'s graphs that has the same subject.
//! `cycle_error` has no counterpart, since no edge can be added later, and several threads stand in for several queues.

use super::*;
use std::sync::{Arc, Mutex};

/// `basic_buffer`, `buffer_ordering`, `buffer_interleave_eager`
#[test]
fn each_replay_takes_its_place_among_plain_commands() -> Result<()> {
    let queue = Queue::new()?;
    let (cells, copy) = (Buffer::from(vec![9; 5]), Buffer::new(5)?);
    let graph = queue.record(|q| add(q, &cells, 1).and_then(|_| double(q, &cells)).map(drop))?;
    assert_eq!(cells.to_vec()?, [9; 5]);
    queue.fill(&cells, 0)?;
    queue.replay(&graph)?;
    queue.replay(&graph)?;
    queue.copy(&cells, &copy)?;
    add(&queue, &cells, 100)?;
    queue.replay(&graph)?;
    assert_eq!((copy.to_vec()?, cells.to_vec()?), (vec![6; 5], vec![214; 5]));
    Ok(())
}

/// `basic_usm_mixed`
#[test]
fn every_kind_of_usm_is_recorded() -> Result<()> {
    let queue = Queue::new()?;
    let (host, device, shared) = (queue.malloc_host::<u32>(3)?, queue.malloc_device(3)?, queue.malloc_shared(3)?);
    let graph = queue.record(|q| {
        q.copy(&host, &device)?;
        q.parallel_for(3, kernel!(|i| shared[i] = device[i] + 1))?;
        q.copy(&shared, &host).map(drop)
    })?;
    for _ in 0..3 {
        queue.replay(&graph)?;
    }
    assert_eq!(host.to_vec()?, [3; 3]);
    Ok(())
}

/// `buffer_copy_offsets`, `buffer_fill_2d`, `temp_buffer_reinterpret`
#[test]
fn windows_views_and_slices_are_kept() -> Result<()> {
    let queue = Queue::new()?;
    let (grid, words) = (Buffer::<u32, 2>::new([2, 3])?, Buffer::<u32>::new(4)?);
    let graph = queue.record(|q| {
        q.fill(grid.window([0..2, 1..3]), 7)?;
        q.copy_from_slice(&[1, 2], words.window(..2))?;
        q.copy(grid.window([1..2, 0..2]), words.window(2..))?;
        let bytes = words.reinterpret::<u8>()?;
        q.parallel_for(16, kernel!(|i| bytes[i] *= 2)).map(drop)
    })?;
    queue.replay(&graph)?;
    queue.replay(&graph)?;
    assert_eq!((grid.to_vec()?, words.to_vec()?), (vec![0, 7, 7, 0, 7, 7], vec![2, 4, 0, 14]));
    Ok(())
}

#[test]
fn a_large_slice_is_taken_when_it_is_recorded() -> Result<()> {
    let queue = Queue::new()?;
    let (mut values, cells) = (vec![5u8; 1 << 20], Buffer::new(1 << 20)?);
    let graph = queue.record(|q| q.copy_from_slice(&values, &cells).map(drop))?;
    values[0] = 6;
    assert_eq!(cells.host_read()?[0], 0);
    queue.replay(&graph)?;
    assert_eq!(cells.host_read()?[0], 5);
    Ok(())
}

/// `dotp_buffer_reduction`, `local_accessor_multiple_nodes`
#[test]
fn reductions_and_work_groups_are_recorded() -> Result<()> {
    let queue = Queue::new()?;
    let (cells, total) = (Buffer::from(vec![1u32, 2, 3, 4]), Buffer::<u32>::new(1)?);
    let rotate = |q: &Queue| {
        q.submit(|h| {
            let tile = h.local::<u32, 1>(4);
            let rotate = kernel!(|item: NdItem<1>| {
                let i = item.local_id(0);
                tile[i] = cells[i];
                item.barrier();
                cells[i] = tile[(i + 1) % 4];
            });
            h.parallel_for(NdRange::new(4, 4), rotate)
        })
    };
    let graph = queue.record(|q| {
        rotate(q)?;
        rotate(q)?;
        q.submit(|h| {
            let total = h.reduction(&total, Plus);
            h.parallel_for(2, kernel!(|i| total.combine(cells[i])))
        })
        .map(drop)
    })?;
    assert_launches(&graph, 3, "it has work-groups");
    queue.replay(&graph)?;
    queue.replay(&graph)?;
    assert_eq!(total.to_vec()?, [7 + 3]);
    Ok(())
}

type Log = Arc<Mutex<Vec<u32>>>;

/// A task with no data, so only events and the queue order it.
fn note(queue: &Queue, log: &Log, number: u32) -> Result<Event> {
    let log = log.clone();
    queue.submit(|h| {
        h.repeatable_host_task((), move |()| {
            std::thread::sleep(Duration::from_millis(u64::from(5 - number)));
            log.lock().unwrap().push(number);
        })
    })
}

/// `empty_node`, `host_task_multiple_deps`, `host_task_last`
#[test]
fn events_order_tasks_and_the_replay_ends_after_the_last() -> Result<()> {
    let (queue, log) = (Queue::new()?, Log::default());
    let graph = queue.record(|q| {
        let first = note(q, &log, 1)?;
        let empty = q.after([&first, &Event::default()]).submit(|h| h.marker())?;
        let branches = [note(&q.after([&empty]), &log, 2)?, note(&q.after([&empty]), &log, 2)?];
        note(&q.after(&branches), &log, 3).map(drop)
    })?;
    let first = queue.replay(&graph)?;
    queue.after([&first]).replay(&graph)?.wait()?;
    assert_eq!(*log.lock().unwrap(), [1, 2, 2, 3, 1, 2, 2, 3]);
    Ok(())
}

/// `dotp_in_order`, `barrier_multi_queue`
#[test]
fn the_order_of_a_queue_and_of_a_barrier_is_recorded() -> Result<()> {
    let (queue, log) = (Queue::new()?, Log::default());
    let chain = Queue::builder().in_order().build()?.record(|q| (1..4).try_for_each(|n| note(q, &log, n).map(drop)))?;
    let fenced =
        queue.record(|q| note(q, &log, 1).and_then(|_| q.barrier()).and_then(|_| note(q, &log, 4)).map(drop))?;
    queue.replay(&chain)?.wait()?;

    // A barrier orders only the queue that replays it.
    let gate = UserEvent::new();
    let held = Queue::new()?.after([&gate.event()]).submit(|h| h.marker())?;
    queue.replay(&fenced)?.wait()?;
    assert_eq!(*log.lock().unwrap(), [1, 2, 3, 1, 4]);
    gate.complete();
    held.wait()
}

/// `dotp_multiple_queues`: here, several threads record, and several queues replay.
#[test]
fn threads_share_a_recording_and_its_temporaries_stay_apart() -> Result<()> {
    let queue = Queue::new()?;
    let (total, other) = (Buffer::<u32>::new(1)?, Buffer::new(1)?);
    let graph = queue.record(|q| {
        std::thread::scope(|scope| scope.spawn(|| add(q, &other, 1)).join().unwrap())?;
        let counts = Buffer::new(1)?;
        add(q, &counts, 1)?;
        q.barrier()?;
        q.single_task(kernel!(|| total[0] += counts[0])).map(drop)
    })?;
    let replay = || (0..50).try_for_each(|_| Queue::new()?.replay(&graph).map(drop));
    std::thread::scope(|scope| {
        [scope.spawn(replay), scope.spawn(replay)].map(|thread| thread.join().unwrap().unwrap())
    });
    assert_eq!((total.to_vec()?, other.to_vec()?), (vec![100], vec![100]));
    Ok(())
}

/// `release_while_executing`, `event_status_querying`
#[test]
fn a_replay_outlives_its_graph_and_its_buffers() -> Result<()> {
    let (queue, result, gate) = (Queue::new()?, Buffer::new(2)?, UserEvent::new());
    let input = Buffer::from(vec![1, 2]);
    let graph = queue.record(|q| double(q, &input).and_then(|_| q.copy(&input, &result)).map(drop))?;
    drop(input);
    let event = queue.after([&gate.event()]).replay(&graph)?;
    drop(graph);
    assert_eq!(event.status(), CommandStatus::Submitted);
    gate.complete();
    event.wait()?;
    assert_eq!((event.status(), result.to_vec()?), (CommandStatus::Complete, vec![2, 4]));
    Ok(())
}

/// `sub_graph_nested`, `sub_graph_two_parent_graphs`
#[test]
fn graphs_hold_graphs_whose_temporaries_start_afresh_each_time() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(3)?);
    let child = queue.record(|q| {
        let ones = Buffer::new(3)?;
        add(q, &ones, 1)?;
        q.parallel_for(3, kernel!(|i| cells[i] += ones[i])).map(drop)
    })?;
    let twice = queue.record(|q| q.replay(&child).and_then(|_| q.replay(&child)).map(drop))?;
    let outer = queue.record(|q| {
        let inner = q.replay(&twice)?;
        double(&q.after([&inner]), &cells)?;
        q.replay(&child).map(drop)
    })?;
    assert_eq!([&child, &twice, &outer].map(CommandGraph::commands), [2, 4, 7]);
    assert_launches(&twice, 2, "it starts afresh");
    queue.replay(&outer)?;
    queue.replay(&twice)?;
    assert_eq!(cells.to_vec()?, [7; 3]);
    Ok(())
}

#[test]
fn a_buffer_of_the_recording_starts_with_its_contents_even_if_it_is_kept() -> Result<()> {
    let queue = Queue::new()?;
    let mut kept = Vec::new();
    let graph = queue.record(|q| {
        kept = vec![Buffer::from(vec![1, 2]), Buffer::new(2)?, Buffer::new(2)?];
        kept[2].host_write()?[1] = 5;
        kept.iter().try_for_each(|cells| add(q, cells, 10).map(drop))
    })?;
    for _ in 0..2 {
        queue.replay(&graph)?;
        assert_eq!(kept.iter().map(Buffer::to_vec).collect::<Result<Vec<_>>>()?, [[11, 12], [10, 10], [10, 15]]);
    }
    Ok(())
}

/// `event_profiling_info`
#[test]
fn a_replay_has_the_times_of_all_its_launches() -> Result<()> {
    let queue = Queue::builder().enable_profiling().build()?;
    let (cells, log) = (Buffer::new(100)?, Log::default());
    let graph = queue.record(|q| {
        let first = add(q, &cells, 1)?;
        let task = note(&q.after([&first]), &log, 1)?;
        double(&q.after([&task]), &cells).map(drop)
    })?;
    let before = queue.fill(&cells, 1)?;
    let replay = queue.replay(&graph)?;
    let after = add(&queue, &cells, 1)?.profile()?;
    let (before, profile) = (before.profile()?, replay.profile()?);
    assert_eq!(replay.get_profiling_info::<CommandSubmit>()?, profile.submit());
    assert!([before.submit(), profile.submit(), profile.start(), profile.end(), after.start()].is_sorted());
    assert!(before.end() <= profile.start() && profile.duration() >= Duration::from_millis(4));

    let empty = queue.replay(&queue.record(|_| Ok(()))?)?.profile()?;
    assert!([empty.submit(), empty.start(), empty.end()].is_sorted());
    assert_fails(Queue::new()?.replay(&graph)?.profile(), ErrorKind::Invalid, "no times");
    Ok(())
}

#[test]
fn a_replay_that_resets_a_buffer_starts_after_the_events_that_it_follows() -> Result<()> {
    let (queue, cells) = (Queue::builder().enable_profiling().build()?, Buffer::<u32>::new(4)?);
    let graph = queue.record(|q| {
        let ones = Buffer::new(4)?;
        add(q, &ones, 1)?;
        q.copy(&ones, &cells).map(drop)
    })?;
    let before = queue.submit(|h| h.host_task((), |()| std::thread::sleep(Duration::from_millis(50))))?;
    let replay = queue.after([&before]).replay(&graph)?;
    assert!(before.profile()?.end() <= replay.profile()?.start());
    assert_eq!(cells.to_vec()?, [1; 4]);
    Ok(())
}

/// `update_with_indices_scalar`, `_accessor` and `_ordering`, `update_range`, `whole_update_double_buffer`,
/// `add_nodes_after_finalize`, `multiple_exec_graphs`
#[test]
fn an_update_changes_values_data_and_ranges_of_later_replays_only() -> Result<()> {
    let (queue, gate) = (Queue::new()?, UserEvent::new());
    let (short, long) = (Buffer::new(2)?, Buffer::new(3)?);
    let step = |q: &Queue, cells: &Buffer<u32>, amount| add(q, cells, amount).and_then(|_| double(q, cells)).map(drop);
    let mut graph = queue.record(|q| step(q, &short, 1))?;
    let original = graph.clone();
    queue.after([&gate.event()]).replay(&graph)?;
    graph.update(|q| step(q, &long, 10))?;
    queue.replay(&graph)?;
    queue.replay(&original)?;
    gate.complete();
    assert_eq!((short.to_vec()?, long.to_vec()?), (vec![6; 2], vec![20; 3]));
    Ok(())
}

#[test]
fn the_algorithms_are_recorded_with_their_scratch_memory() -> Result<()> {
    use sycl_rs_kernels::{histogram, inclusive_scan, sort};
    let (queue, length) = (Queue::new()?, 3000);
    let (keys, sums, counts) = (Buffer::<u32>::new(length)?, Buffer::new(length)?, Buffer::<u32>::new(2)?);
    let graph = queue.record(|q| {
        sort(q, &keys)?;
        inclusive_scan(q, &keys, Plus, &sums)?;
        histogram(q, &keys, 0..100, &counts).map(drop)
    })?;
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut expected = Vec::from_iter((0..length).map(|_| random.u32(..100)));
        queue.copy_from_slice(&expected, &keys)?;
        queue.replay(&graph)?;
        expected.sort_unstable();
        let low = expected.partition_point(|&key| key < 50) as u32;
        assert_eq!(sums.to_vec()?[length - 1], expected.iter().sum());
        assert_eq!((keys.to_vec()?, counts.to_vec()?), (expected, vec![low, length as u32 - low]));
    }
    Ok(())
}
