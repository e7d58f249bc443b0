//! A part of a fused kernel fails as it would have alone.

use super::*;

#[test]
fn a_fault_names_its_kernel_and_spoils_only_what_follows_from_it() -> Result<()> {
    let (queue, n) = (quiet_queue()?, 5000);
    let [before, gathered, after, apart] = [(); 4].map(|()| Buffer::<u32>::new(n).unwrap());
    let (table, places) =
        (Buffer::from(vec![7u32; 3]), Buffer::from_iter((0..n).map(|i| if i == 77 { 3 } else { i % 3 })));
    let (gather, line) = (kernel!(|i| gathered[i] = table[places[i]] + before[i]), line!());
    let graph = queue.record(|q| {
        add(q, &before, 1)?;
        q.parallel_for(n, gather)?;
        q.parallel_for(n, kernel!(|i| after[i] = gathered[i]))?;
        add(q, &apart, 2).map(drop)
    })?;
    assert_launches(&graph, 1, "4 kernels");
    let words = format!(
        "failure.rs:{line}: index 3 is out of bounds for `table` of length 3 (in work-item 77 of kernel `failure.rs:{line}`)"
    );
    assert_fails(queue.replay(&graph)?.wait(), ErrorKind::KernelFault, &words);
    assert_fails(after.to_vec(), ErrorKind::DependencyFailed, &words);
    assert_fails(gathered.to_vec(), ErrorKind::DependencyFailed, &words);
    assert_eq!((before.to_vec()?, apart.to_vec()?), (vec![1; n], vec![2; n]));

    queue.fill(&places, 0)?;
    gathered.clear_error();
    after.clear_error();
    queue.replay(&graph)?.wait()?;
    assert_eq!(after.to_vec()?, vec![9; n]);
    Ok(())
}

#[test]
fn a_step_that_faults_spares_the_steps_that_do_not_need_it() -> Result<()> {
    let queue = quiet_queue()?;
    let (first, second) = (Buffer::from(vec![0u32]), Buffer::from(vec![0u32]));
    let graph = queue.record(|q| {
        for step in 0..100u32 {
            for (counter, limit) in [(&first, 60), (&second, 1000)] {
                let count = kernel!(|| {
                    assert!(counter[0] < limit, "step {step} is past the limit");
                    counter[0] += 1;
                });
                q.single_task(count)?;
            }
        }
        Ok(())
    })?;
    assert_launches(&graph, 1, "as steps");
    assert_fails(queue.replay(&graph)?.wait(), ErrorKind::KernelFault, "step 60 is past the limit");
    assert_fails(first.to_vec(), ErrorKind::DependencyFailed, "step 60");
    assert_eq!(second.to_vec()?, [100]);
    Ok(())
}

#[test]
fn spoiled_data_fails_only_the_parts_that_need_it() -> Result<()> {
    let queue = quiet_queue()?;
    let [input, output, apart] = [(); 3].map(|()| Buffer::from(vec![1u32; 4]));
    let graph = queue.record(|q| {
        q.parallel_for(4, kernel!(|i| output[i] = input[i] ^ 6))?;
        double(q, &apart).map(drop)
    })?;
    // At the first replay the failure is yet to come, and at the second it is known.
    let gate = UserEvent::new();
    queue.after([&gate.event()]).fill(&input, 0)?;
    let first = queue.replay(&graph)?;
    gate.fail("no input");
    assert_fails(first.wait(), ErrorKind::DependencyFailed, "no input");
    queue.fill(&output, 5)?.wait()?;
    assert_fails(queue.replay(&graph)?.wait(), ErrorKind::DependencyFailed, "no input");
    output.clear_error();
    assert_eq!((output.to_vec()?, apart.to_vec()?), (vec![5; 4], vec![4; 4]));
    Ok(())
}

#[test]
fn a_chain_of_events_is_fused_and_carries_a_failure() -> Result<()> {
    let queue = quiet_queue()?;
    let [limit, counter, apart, last] = [100u32, 0, 0, 0].map(|value| Buffer::from(vec![value]));
    let graph = queue.record(|q| {
        let mut event = q.fill(&counter, 0)?;
        for _ in 0..50 {
            let count = kernel!(|| {
                assert!(counter[0] < limit[0], "past the limit");
                counter[0] += 1;
            });
            event = q.after([&event]).single_task(count)?;
        }
        event = add(&q.after([&event]), &apart, 1)?;
        q.after([&event]).fill(&last, 1).map(drop)
    })?;
    assert_launches(&graph, 3, "51 kernels");
    queue.replay(&graph)?.wait()?;
    assert_eq!([counter.to_vec()?, apart.to_vec()?, last.to_vec()?], [[50], [1], [1]]);

    queue.fill(&limit, 20)?;
    assert_fails(queue.replay(&graph)?.wait(), ErrorKind::KernelFault, "past the limit");
    for spoiled in [counter, apart, last] {
        assert_fails(spoiled.to_vec(), ErrorKind::DependencyFailed, "past the limit");
    }
    Ok(())
}

#[test]
fn a_promise_that_rests_on_a_failed_part_reaches_no_memory() -> Result<()> {
    let queue = quiet_queue()?;
    let (table, places) = (Buffer::from(vec![0u32; 4]), Buffer::from(vec![1usize << 45]));
    let graph = queue.record(|q| {
        let tested = q.single_task(kernel!(|| assert!(places[0] < 4, "too far")))?;
        // SAFETY: it follows a kernel that has tested the index.
        q.after([&tested]).single_task(kernel!(|| unsafe { table.set_unchecked(places[0], 1) })).map(drop)
    })?;
    assert_launches(&graph, 1, "2 kernels");
    assert_fails(queue.replay(&graph)?.wait(), ErrorKind::KernelFault, "too far");
    Ok(())
}

#[test]
fn a_search_that_a_failed_part_could_make_endless_stays_apart() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::from(vec![3u32]));
    let graph = queue.record(|q| {
        double(q, &cells)?;
        let search = kernel!(|i| cells[i] = (0..u32::MAX).find(|&k| k.wrapping_mul(2) == cells[i]).unwrap_or(0));
        q.parallel_for(1, search).map(drop)
    })?;
    assert_launches(&graph, 2, "a loop whose length depends on data");
    Ok(())
}

#[test]
fn the_checker_blames_the_part_that_reads_what_was_never_written() -> Result<()> {
    let queue = Queue::builder().device(&Device::checker()).async_handler(drop).build()?;
    let [before, holey, output] = [(); 3].map(|()| Buffer::from(vec![1u32; 4]));
    queue.submit(|h| {
        let holey = h.write_no_init(&holey);
        h.parallel_for(2, kernel!(|i| holey[i] = 5))
    })?;
    let graph = queue.record(|q| {
        double(q, &before)?;
        q.parallel_for(4, kernel!(|i| output[i] = holey[i] / 2)).map(drop)
    })?;
    assert_fails(queue.replay(&graph)?.wait(), ErrorKind::KernelFault, "holey");
    assert_eq!(before.to_vec()?, [2; 4]);
    Ok(())
}
