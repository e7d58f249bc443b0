//! In-order queues. Shared data would order these commands on any queue, so each test also has some that share none.

use crate::{Log, assert_held, blocker};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// `InorderQueue/in_order_buffs`
#[test]
fn in_order_buffs() -> Result<()> {
    let queue = Queue::builder().in_order().build()?;
    let [written, read, apart] = [(); 3].map(|()| Buffer::<usize>::new(90).unwrap());
    let held = written.host_write()?;
    queue.parallel_for(90, kernel!(|i| written[i] = 3 * i))?;
    queue.parallel_for(90, kernel!(|i| read[i] = written[89 - i]))?;
    assert_held(&queue.fill(&apart, 1)?);
    drop(held);
    assert!(read.to_vec()?.into_iter().eq((0..90).rev().map(|i| 3 * i)));
    queue.wait()
}

/// `InorderQueue/in_order_kernels`
#[test]
fn in_order_kernels() -> Result<()> {
    let queue = Queue::builder().in_order().enable_profiling().build()?;
    let (cells, apart) = (queue.malloc_shared::<usize>(64)?, queue.malloc_shared::<usize>(1)?);
    let events = [
        queue.parallel_for(64, kernel!(|i| cells[i] = i))?,
        queue.single_task(kernel!(|| apart[0] = 1))?,
        queue.parallel_for([8, 8], kernel!(|[y, x]| cells[8 * y + x] *= 2))?,
        queue.single_task(kernel!(|| cells[0] = cells[63]))?,
        queue.parallel_for(NdRange::new(64, 16), kernel!(|item: NdItem<1>| cells[item.global_id(0)] += 1))?,
    ];
    assert!(events.iter().flat_map(|event| crate::times(event).into_iter().skip(1)).is_sorted());
    assert!(cells.to_vec()?.into_iter().eq([127].into_iter().chain((1..64).map(|i| 2 * i + 1))));
    Ok(())
}

/// `InorderQueue/in_order_usm_host_dependency`
#[test]
fn in_order_usm_host_dependency() -> Result<()> {
    let (queue, log) = (Queue::builder().in_order().build()?, Log::new());
    let (first, second) = (queue.malloc_host::<u8>(32)?, queue.malloc_host::<u8>(32)?);
    let (release, _) = blocker(&queue)?;
    let fill = queue.fill(&first, 4)?;
    queue.submit(|h| h.host_task(h.read_write(&first), |first| first[31] += 1))?;
    let copy = queue.copy(&first, &second)?;
    let seen = log.clone();
    queue.submit(|h| h.host_task((), move |()| seen.push(copy.status())))?;
    queue.prefetch(&second)?;
    queue.fill(&first, 0)?;
    assert_held(&fill);

    drop(release);
    queue.wait()?;
    assert_eq!(log.take(), [CommandStatus::Complete]);
    assert_eq!((&first.host_read()?[30..], &second.host_read()?[30..]), (&[0, 0][..], &[4, 5][..]));
    Ok(())
}
