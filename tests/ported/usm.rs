//! Unified shared memory. There is no null pointer to refuse, so a window outside its allocation stands in for one.

use crate::{Record, assert_fails, assert_held, blocker};
use std::fmt::Debug;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, OnDevice, OnHost, Result, Shared, Window};

/// All of a new allocation of each kind: device, host and shared.
pub fn each_kind<T: DeviceCopy>(queue: &Queue, len: usize) -> Result<[Window<T>; 3]> {
    Ok([queue.malloc_device(len)?.window(..), queue.malloc_host(len)?.window(..), queue.malloc_shared(len)?.window(..)])
}

/// `USM/memcpy`. Ours differs: a bad window, not null.
#[test]
fn memcpy() -> Result<()> {
    let queue = Queue::new()?;
    for (from, source) in (0..).zip(each_kind::<u32>(&queue, 70)?) {
        let values = Vec::from_iter((0..70).map(|at| 100 * from + at + 1));
        queue.copy_from_slice(&values, &source)?;
        for target in each_kind::<u32>(&queue, 70)? {
            let mut back = [0; 70];
            queue.copy(&source, &target)?;
            queue.copy_to_slice(&target, &mut back)?;
            assert_eq!(back[..], values);
        }
    }
    let cells = queue.malloc_device::<u32>(4)?;
    assert_fails(queue.copy_from_slice(&[1], cells.window(4..5)), ErrorKind::Invalid);
    assert_fails(queue.copy_from_slice(&[1], cells.window(..0)), ErrorKind::Invalid);
    queue.copy_from_slice(&[], cells.window(..0))?.wait()
}

/// `USM/memset`. Ours differs: a bad window, not null.
#[test]
fn memset() -> Result<()> {
    fn check<K>(queue: &Queue, bytes: Usm<u8, K>) -> Result<()> {
        queue.fill(&bytes, 0xee)?;
        queue.submit(|h| h.fill(h.write(bytes.window(1..8)), 7))?;
        queue.fill(bytes.window(9..9), 1)?;
        assert_fails(queue.fill(bytes.window(9..10), 1), ErrorKind::Invalid);
        assert_eq!(bytes.window(..).to_vec()?, [0xee, 7, 7, 7, 7, 7, 7, 7, 0xee]);
        Ok(())
    }
    let queue = Queue::new()?;
    check(&queue, queue.malloc_device(9)?)?;
    check(&queue, queue.malloc_host(9)?)?;
    check(&queue, queue.malloc_shared(9)?)?;
    queue.fill(queue.malloc_device::<u8>(0)?, 1)?.wait()
}

/// `USM/fill`
#[test]
fn fill() -> Result<()> {
    fn check<T: DeviceCopy + PartialEq + Debug>(value: T) -> Result<()> {
        let queue = Queue::new()?;
        for cells in each_kind(&queue, 101)? {
            queue.fill(&cells, value)?;
            assert_eq!(cells.to_vec()?, [value; 101]);
        }
        Ok(())
    }
    check(-3i16)?;
    check(0x0102_0304_0506_0708u64)?;
    // A fill does no arithmetic, so it needs no aspect.
    check(0.1f64)?;
    check(Float3::new(1.0, 2.0, 3.0))?;
    check(Record::number(77))
}

/// `USM/fill_any_size`
#[test]
fn fill_any_size() -> Result<()> {
    fn check<const BYTES: usize>(queue: &Queue) -> Result<()> {
        let (cells, pattern) = (queue.malloc_device(19)?, std::array::from_fn::<u8, BYTES, _>(|at| at as u8 + 1));
        let mut back = [[0xff; BYTES]; 19];
        queue.fill(cells.window(1..18), pattern)?;
        queue.copy_to_slice(&cells, &mut back)?;
        assert!(back[1..18] == [pattern; 17] && [back[0], back[18]] == [[0; BYTES]; 2], "{back:?}");
        Ok(())
    }
    let queue = Queue::new()?;
    macro_rules! sizes {
        ($($bytes:literal)*) => { $(check::<$bytes>(&queue)?;)* };
    }
    sizes!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    Ok(())
}

/// `USM/dep_events`
#[test]
fn dep_events() -> Result<()> {
    let (queue, gate) = (Queue::new()?, UserEvent::new());
    let [first, second, apart] = [(); 3].map(|()| queue.malloc_shared::<i32>(16).unwrap());
    let filled = queue.after([&gate.event(), &Event::default()]).fill(&first, 6)?;
    let copied = queue.after([&filled]).copy(&first, &second)?;
    let fetched = queue.after([&copied]).prefetch(&apart)?;
    queue.after([]).submit(|h| h.marker())?.wait()?;
    assert_held(&fetched);
    let doubled = queue.after([&copied, &fetched]).parallel_for(16, kernel!(|i| second[i] *= 2))?;

    gate.complete();
    doubled.wait()?;
    assert!([filled, copied, fetched].iter().all(|event| event.status() == CommandStatus::Complete));
    assert_eq!(second.to_vec()?, [12; 16]);
    Ok(())
}

/// `USM/depends_on`
#[test]
fn depends_on() -> Result<()> {
    let queue = Queue::new()?;
    let (on_device, shared) = (queue.malloc_device::<usize>(200)?, queue.malloc_shared::<usize>(200)?);
    let (sums, (release, task)) = (queue.malloc_host::<usize>(200)?, blocker(&queue)?);
    let producers = [queue.parallel_for(200, kernel!(|i| on_device[i] = i))?, queue.fill(&shared, 1000)?, task];
    let consumer = queue.submit(|h| {
        producers.iter().for_each(|producer| h.depends_on(producer));
        h.parallel_for(200, kernel!(|i| sums[i] = on_device[i] + shared[i]))
    })?;
    assert_held(&consumer);
    drop(release);
    assert!(sums.to_vec()?.into_iter().eq(1000..1200));
    Ok(())
}

/// `USM/queue_wait`
#[test]
fn queue_wait() -> Result<()> {
    let (queue, n) = (Queue::new()?, 1 << 20);
    let (on_device, pinned) = (queue.malloc_device::<u8>(n)?, queue.malloc_host::<u8>(n)?);
    let events = [queue.fill(&on_device, 42)?, queue.copy(&on_device, &pinned)?, queue.fill(&on_device, 0)?];
    queue.wait()?;
    assert!(events.iter().all(|event| event.status() == CommandStatus::Complete));
    assert!(pinned.host_read()?.iter().all(|&byte| byte == 42));
    Ok(())
}

/// `USM/pointer_query`
///
/// The kind is in the type, and there is no foreign pointer to ask about.
#[test]
fn pointer_query() -> Result<()> {
    for device in [Device::preferred()?, Device::host()] {
        let queue = Queue::builder().device(&device).build()?;
        let kinds: (Usm<u8, OnDevice>, Usm<u8, OnHost>, Usm<u8, Shared>) =
            (queue.malloc_device(1)?, queue.malloc_host(2)?, queue.malloc_shared(3)?);
        assert_eq!([kinds.0.device(), kinds.1.device(), kinds.2.device()], [&device; 3]);
        assert_eq!([kinds.0.len(), kinds.1.len(), kinds.2.len()], [1, 2, 3]);
    }
    Ok(())
}

/// `USM/badmalloc`
///
/// What gives null in SYCL is an error.
#[test]
fn badmalloc() -> Result<()> {
    let queue = Queue::new()?;
    for len in [usize::MAX, usize::MAX / 4 + 2, 1 << 58] {
        assert_fails(queue.malloc_device::<u32>(len), ErrorKind::MemoryAllocation);
        assert_fails(queue.malloc_host::<u32>(len), ErrorKind::MemoryAllocation);
        assert_fails(queue.malloc_shared::<u32>(len), ErrorKind::MemoryAllocation);
    }
    assert_eq!(queue.malloc_shared::<u32>(2)?.to_vec()?, [0, 0]);
    Ok(())
}

/// `USM/dmemll`
///
/// An allocation cannot hold pointers, so the links are indices.
#[test]
fn dmemll() -> Result<()> {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Node {
        next: usize,
        rank: u32,
    }
    const END: usize = usize::MAX;

    let queue = Queue::new()?;
    let (nodes, order) = (queue.malloc_device::<Node>(6)?, [4, 0, 5, 2, 1, END]);
    for link in order.windows(2) {
        queue.copy_from_slice(&[Node { next: link[1], rank: 0 }], nodes.window(link[0]..=link[0]))?;
    }
    queue.single_task(kernel!(|| {
        let (mut at, mut rank) = (order[0], 1);
        while at != END {
            nodes[at].rank = rank;
            (at, rank) = (nodes[at].next, rank + 1);
        }
    }))?;
    assert!(nodes.window(..).to_vec()?.iter().map(|node| node.rank).eq([2, 5, 4, 0, 1, 3]));
    Ok(())
}
