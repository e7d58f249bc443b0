//! That it acts as a discrete GPU, in an order that its seed fixes.

use super::*;
use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Direction;

#[test]
fn it_is_a_gpu_that_no_list_or_selector_offers() {
    let device = Device::checker();
    assert!(device.has(Aspect::Gpu) && device.has(Aspect::Checking) && !device.has(Aspect::Cpu) && !device.is_host());
    assert!(device == Checker::shared().device() && device != Checker::new(0).device());
    assert!(!Device::all().iter().any(|listed| listed.has(Aspect::Checking)));
    assert!(Device::with_aspects(&[Aspect::Checking]).is_err() && !Platform::all().contains(&device.platform()));
    assert_eq!(device.platform().devices(), [device]);
}

#[test]
fn it_has_a_gpus_limits() -> Result<()> {
    let queue = queue_on(&Checker::new(0))?;
    let refusal = |result: Result<Event>| result.map(drop).map_err(|error| error.kind());
    let groups =
        |shape: [usize; 3]| refusal(queue.parallel_for(NdRange::new(shape, shape), kernel!(|_item: NdItem<3>| {})));
    assert_eq!(
        [[64, 4, 4], [65, 1, 1], [1, 1, 1025]].map(groups),
        [Ok(()), Err(ErrorKind::NdRange), Err(ErrorKind::NdRange)]
    );
    let local = |bytes| {
        refusal(queue.submit(|h| {
            let cells = h.local::<u8, 1>(bytes);
            h.parallel_for(NdRange::new(1, 1), kernel!(|_item: NdItem<1>| cells[0] = 1))
        }))
    };
    assert_eq!([47 << 10, 49 << 10].map(local), [Ok(()), Err(ErrorKind::MemoryAllocation)]);
    assert_eq!(refusal(queue.fill(&Buffer::<u8>::new((2 << 30) + 1)?, 0)), Err(ErrorKind::MemoryAllocation));
    let error = queue.parallel_for((1 << 31) + 1, kernel!(|_i| {})).unwrap_err();
    assert!(error.kind() == ErrorKind::NdRange && error.to_string().contains("limit is 2147483648"), "{error}");

    let widths = Buffer::<usize>::new(80)?;
    queue.parallel_for(
        NdRange::new(80, 80),
        kernel!(|item| widths[item.local_id(0)] = item.sub_group().local_range()),
    )?;
    assert_eq!(widths.to_vec()?, [vec![32; 64], vec![16; 16]].concat());
    Ok(())
}

#[test]
fn its_memory_is_its_own() -> Result<()> {
    let queue = Queue::builder().device(&Device::checker()).enable_profiling().build()?;
    let host = Queue::builder().device(&Device::host()).enable_profiling().build()?;
    let cells = Buffer::from(vec![1u32; 100]);
    let moved = |queue: &Queue| {
        let profile = queue.parallel_for(100, kernel!(|i| cells[i] += 1))?.profile()?;
        Result::Ok(Vec::from_iter(profile.transfers().iter().map(|transfer| (transfer.direction(), transfer.bytes()))))
    };
    let moves = [moved(&queue)?, moved(&queue)?, moved(&host)?];
    assert_eq!(moves, [vec![(Direction::Upload, 400)], vec![], vec![(Direction::Download, 400)]]);
    assert_eq!(cells.to_vec()?, [4; 100]);
    Ok(())
}

#[test]
fn a_seed_fixes_the_order_of_groups_sub_groups_and_items() -> Result<()> {
    let order = |seed| {
        let (next, items) = (Buffer::<u32>::new(1)?, Buffer::<usize>::new(512)?);
        let queue_up = kernel!(|item| items[next.atomic(0).fetch_add(1, Relaxed) as usize] = item.global_linear_id());
        queue_on(&Checker::new(seed))?.parallel_for(NdRange::new(512, 128), queue_up)?;
        items.to_vec()
    };
    assert!(order(0)?.into_iter().eq(0..512));
    assert_eq!(order(u64::MAX)?, order(u64::MAX)?);
    let firsts = (1..40).map(|seed| Ok(order(seed)?[0])).collect::<Result<Vec<_>>>()?;
    let kinds = |part: fn(&usize) -> usize| HashSet::<_>::from_iter(firsts.iter().map(part)).len();
    assert!(kinds(|id| id / 128) == 4 && kinds(|id| id / 32 % 4) == 4 && kinds(|id| id % 32) > 12, "{firsts:?}");
    Ok(())
}

#[test]
#[ignore = "takes over a gigabyte of memory"]
fn a_launch_whose_records_would_not_fit_is_refused() -> Result<()> {
    // Each item makes pages of records for 1,024 numbers.
    let (queue, bytes) = (queue_on(&Checker::new(0))?, Buffer::<u8>::new(1 << 27)?);
    let touch = kernel!(|i| bytes[1024 * i] += 1);
    queue.parallel_for(1 << 10, touch)?.wait()?;
    let error = queue.parallel_for(1 << 17, touch)?.wait().unwrap_err();
    assert!(error.kind() == ErrorKind::MemoryAllocation && error.to_string().contains("limit of 4 GiB"), "{error}");
    Ok(())
}
