//! Views of local memory as another type, which stand for casts of a `multi_ptr`.

use super::assert_error;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Entry {
    key: u16,
    flags: [u8; 2],
    weight: f32,
}

#[test]
fn one_allocation_is_carved_into_several_types() -> Result<()> {
    let queue = Queue::new()?;
    // A kernel has the sizes of only its first few launches compiled in.
    for size in 1..=10 {
        let out = Buffer::<f32>::new(2 * size)?;
        queue.submit(|h| {
            let bytes = h.local::<u8, 1>(16 + 12 * size);
            let counter: LocalAccessor<u32> = h.local_view(bytes, 4, 1);
            let entries: LocalAccessor<Entry> = h.local_view(bytes, 16, size);
            let grid: LocalAccessor<i16, 2> = h.local_view(bytes, 16 + 8 * size, [size, 2]);
            let apart = h.local::<f32, 1>(size);
            let kernel = kernel!(|item: NdItem<1>| {
                let me = item.local_id(0);
                if me == 0 {
                    counter[0] = 0;
                }
                entries[me] = Entry { key: me as u16, flags: [1, 2], weight: 0.5 };
                grid[[me, 1]] = -(me as i16);
                apart[me] = 1000.0;
                item.barrier();
                counter.atomic(0).fetch_add(10, Relaxed);
                item.barrier();
                let other = size - 1 - me;
                let entry = entries[other];
                let whole = counter[0] as i32 + 3 * entry.key as i32 + grid[[other, 1]] as i32;
                out[item.global_id(0)] = whole as f32 + entry.weight + apart[other];
            });
            h.parallel_for(NdRange::new(2 * size, size), kernel)
        })?;
        let expected = (0..2 * size).map(|at| (10 * size + 2 * (size - 1 - at % size)) as f32 + 1000.5);
        assert_eq!(out.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}

#[test]
fn an_item_reads_through_one_type_what_it_wrote_through_another() -> Result<()> {
    let out = Buffer::<[u32; 3]>::new(4)?;
    let queue = Queue::new()?;
    queue.submit(|h| {
        let floats = h.local::<f32, 1>(4);
        let words: LocalAccessor<u32> = h.local_view(floats, 0, 4);
        let halves: LocalAccessor<u16> = h.local_view(words, 0, 8);
        // With no barrier, only the types of the accesses could tell a compiler that they are apart.
        let kernel = kernel!(|item: NdItem<1>| {
            let me = item.local_id(0);
            words[me] = 7;
            floats[me] = 1.0;
            let first = words[me];
            for half in 0..2 {
                halves[2 * me + half] = 0x4040;
            }
            out[me] = [first, words[me], floats[me].to_bits()];
        });
        h.parallel_for(NdRange::new(4, 4), kernel)
    })?;
    assert_eq!(out.to_vec()?, [[1.0f32.to_bits(), 0x4040_4040, 0x4040_4040]; 4]);
    Ok(())
}

#[test]
fn vectors_and_numbers_take_turns_in_the_same_bytes() -> Result<()> {
    let out = Buffer::<u32>::new(16)?;
    Queue::new()?.submit(|h| {
        let numbers = h.local::<u32, 1>(20);
        let quads: LocalAccessor<Uint4> = h.local_view(numbers, 4, 4);
        // It is a view of a view, whose offsets add up.
        let tail: LocalAccessor<u32> = h.local_view(quads, 1, 12);
        let kernel = kernel!(|item: NdItem<1>| {
            let me = item.local_id(0);
            quads[me] = Uint4::new(0, 1, 2, 3) + 4 * me as u32;
            for _ in 0..3 {
                item.barrier();
                let next = Uint4::load(&numbers, 4 + 4 * ((me + 1) % 4));
                item.barrier();
                quads[me] = next;
            }
            item.barrier();
            (quads[me] * 100 + tail[me]).store(&mut out, 4 * me);
        });
        h.parallel_for(NdRange::new(4, 4), kernel)
    })?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..16).map(|at| (at + 12) % 16 * 100 + at / 4)));
    Ok(())
}

#[test]
fn views_count_once_against_the_limit() -> Result<()> {
    let queue = Queue::new()?;
    let words = queue.device().local_mem_size().min(1 << 20) / size_of::<u32>() * 3 / 4;
    let out = Buffer::<u32>::new(1)?;
    queue.submit(|h| {
        let floats = h.local::<f32, 1>(words);
        let bits: LocalAccessor<u32> = h.local_view(floats, 0, words);
        let kernel = kernel!(|item: NdItem<1>| {
            floats[words - 1] = -0.0;
            out[item.local_id(0)] = bits[words - 1];
        });
        h.parallel_for(NdRange::new(1, 1), kernel)
    })?;
    assert_eq!(out.to_vec()?, [1 << 31]);
    Ok(())
}

#[test]
fn a_view_has_its_own_bounds() -> Result<()> {
    let launch = Queue::new()?.submit(|h| {
        let part: LocalAccessor<u32> = h.local_view(h.local::<u8, 1>(64), 0, 2);
        h.parallel_for(NdRange::new(3, 3), kernel!(|item: NdItem<1>| part[item.local_id(0)] = 1))
    });
    super::assert_fault(launch, line!() - 2, "index 2 is out of bounds for `part` of length 2");
    Ok(())
}

#[track_caller]
fn assert_refused<T: DeviceCopy, U: DeviceCopy>(length: usize, start: usize, count: usize, reason: &str) {
    let launch = Queue::new().unwrap().submit(|h| {
        let view: LocalAccessor<U> = h.local_view(h.local::<T, 1>(length), start, count);
        h.parallel_for(NdRange::new(1, 1), kernel!(|_item: NdItem<1>| assert!(view.len() == count)))
    });
    assert_error(&launch.unwrap_err(), ErrorKind::Invalid, &["cannot view local memory", reason]);
}

#[test]
fn a_view_that_is_short_misaligned_or_of_the_wrong_type_is_refused() {
    assert_refused::<f32, Float4>(7, 4, 1, "[1] elements of 16 bytes from byte 16 do not fit in its 28 bytes");
    assert_refused::<f32, u32>(0, 0, 1, "do not fit");
    assert_refused::<f32, u8>(8, usize::MAX, 1, "do not fit");
    assert_refused::<f32, u64>(8, 0, usize::MAX, "do not fit");
    assert_refused::<f32, Float4>(16, 2, 1, "starts at byte 8, not at a multiple of 16");
    assert_refused::<f32, Float3>(16, 0, 1, "has padding");
    assert_refused::<u8, bool>(16, 0, 1, "not every byte is a `bool`");
    assert_refused::<bool, u8>(16, 0, 1, "not every byte is a `bool`");
}
