//! Kernels in the graph: their order, their data and their faults.

use super::profiling::assert_in_sequence;
use super::*;

#[test]
fn a_fast_writer_waits_for_a_slow_reader() -> Result<()> {
    let (source, total) = (Buffer::from(vec![1u32; 64]), Buffer::<u32>::new(1)?);
    let rounds = 20_000;
    Queue::new()?.single_task(kernel!(|| {
        for round in 0..rounds {
            total[0] = total[0].wrapping_mul(3).wrapping_add(source[round % 64]);
        }
    }))?;
    Queue::new()?.fill(&source, 0)?;
    assert_eq!(total.to_vec()?, [(0..rounds).fold(0u32, |total, _| total.wrapping_mul(3).wrapping_add(1))]);
    Ok(())
}

#[test]
fn no_init_discards_its_own_window_and_nothing_else() -> Result<()> {
    let cells = Buffer::from_iter(0..100u32);
    Queue::new()?.submit(|h| {
        let middle = h.write_no_init(cells.window(40..60));
        h.parallel_for(20, kernel!(|i| middle[i] = 0))
    })?;
    assert_eq!(cells.to_vec()?, Vec::from_iter((0..100).map(|i| if (40..60).contains(&i) { 0 } else { i })));
    Ok(())
}

#[test]
fn a_kernel_a_host_task_and_a_kernel_share_one_clock() -> Result<()> {
    let (queue, cells) = (Queue::builder().enable_profiling().build()?, Buffer::<u32>::new(5000)?);
    let mut events = Vec::new();
    for size in [5000, 0, 1, 5000] {
        events.push(queue.parallel_for(size, kernel!(|i| cells[i] += 1))?);
        events.push(queue.barrier()?);
        events.push(queue.submit(|h| h.host_task(h.read_write(&cells), |cells| cells[1] += 10))?);
    }
    assert_eq!(cells.window(..3).to_vec()?, [3, 42, 2]);
    assert_in_sequence(&events)
}

#[test]
fn an_empty_range_runs_nothing_and_keeps_its_order() -> Result<()> {
    let (queue, gate) = (Queue::new()?, UserEvent::new());
    let (cells, nothing) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(0)?);
    let first = queue.after([&gate.event()]).fill(&cells, 1)?;
    let empty = queue.parallel_for([5, 0], kernel!(|[y, x]| cells[y + x] = nothing[0]))?;
    let last = queue.single_task(kernel!(|| cells[0] += 1 + nothing.len() as u32))?;
    assert_eq!([empty.wait_list(), last.wait_list()], [[first], [empty.clone()]]);
    gate.complete();
    assert_eq!(cells.to_vec()?, [2]);
    Ok(())
}

#[test]
fn an_empty_reduction_needs_no_local_memory_on_the_host() -> Result<()> {
    let sum = Buffer::from(vec![7u32]);
    queue_on(&Device::host())?.submit(|h| {
        let tile = h.local::<u32, 1>(usize::MAX / 16);
        let total = h.reduction_from_identity(&sum, Plus);
        h.parallel_for(NdRange::new(0, 64), kernel!(|item: NdItem<1>| total.combine(tile[item.local_id(0)])))
    })?;
    assert_eq!(sum.to_vec()?, [0]);
    Ok(())
}

#[test]
fn a_range_whose_product_overflows_is_refused_and_holds_nothing_up() -> Result<()> {
    let (queue, cells) = (Queue::builder().in_order().build()?, Buffer::<usize>::new(1)?);
    for _ in 0..100 {
        let refused = queue.parallel_for([1 << 30; 3], kernel!(|[z, y, x]| cells[0] = z ^ y ^ x));
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::NdRange);
    }
    queue.fill(&cells, 1)?.wait()
}

#[test]
#[ignore = "runs four billion work-items: use a release build"]
fn a_range_past_four_billion_reaches_its_last_item() -> Result<()> {
    let (last, found) = ((1usize << 32) + 76, Buffer::<usize>::new(2)?);
    Queue::new()?.parallel_for(
        last + 1,
        kernel!(|i| {
            if i >= last {
                found[i - last] = i;
            }
        }),
    )?;
    assert_eq!(found.to_vec()?, [last, 0]);
    Ok(())
}

#[test]
fn a_fault_deep_in_a_backlog_fails_what_follows_its_data_and_nothing_else() -> Result<()> {
    let (queue, counts, bystander) = (quiet_queue()?, Buffer::<u32>::new(2)?, Buffer::<u32>::new(1)?);
    let mut events = Vec::new();
    for step in 0..300 {
        let picks = Buffer::from(vec![if step == 200 { 4711 } else { 0usize }]);
        events.push(queue.single_task(kernel!(|| counts[picks[0]] += 1))?);
        queue.single_task(kernel!(|| bystander[0] += 1))?;
    }
    assert_fails(queue.wait(), ErrorKind::KernelFault, "4711");
    Event::wait_all(&events[..200])?;
    events[201..].iter().for_each(|event| assert_fails(event.wait(), ErrorKind::DependencyFailed, "4711"));
    assert_fails(counts.to_vec(), ErrorKind::DependencyFailed, "4711");
    assert_eq!(bystander.to_vec()?, [300]);
    Ok(())
}

#[test]
fn chains_that_cross_and_outrun_the_device_lose_no_step() -> Result<()> {
    let queues = [Queue::new()?, Queue::builder().enable_profiling().build()?, Queue::new()?];
    let (cells, mut expected) = (Vec::from_iter((0..11).map(|i| Buffer::from(vec![i]))), Vec::from_iter(0..11u32));
    for step in 0..6000 {
        let (to, from) = (step % 11, (step + 1 + step / 11 % 10) % 11);
        let (target, source) = (&cells[to], &cells[from]);
        queues[step / 7 % 3].single_task(kernel!(|| target[0] = target[0].wrapping_mul(31).wrapping_add(source[0])))?;
        expected[to] = expected[to].wrapping_mul(31).wrapping_add(expected[from]);
    }
    assert_eq!(cells.iter().map(Buffer::to_vec).collect::<Result<Vec<_>>>()?.concat(), expected);
    Ok(())
}

#[test]
fn pinned_memory_can_be_captured_straight_after_a_copy_into_it() -> Result<()> {
    let queue = Queue::new()?;
    let (pinned, on_device) = (queue.malloc_host::<u32>(1000)?, queue.malloc_device::<u32>(1000)?);
    for _ in 0..20 {
        queue.copy(&on_device, &pinned)?;
        queue.parallel_for(1000, kernel!(|i| pinned[i] += 1))?;
        queue.copy(&pinned, &on_device)?;
    }
    assert_eq!(pinned.to_vec()?, [20; 1000]);
    Ok(())
}
