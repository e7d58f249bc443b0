//! Slices of arrays, constants, buffers and local memory.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const PRIMES: &[u32] = &[2, 3, 5, 7, 11, 13, 17, 19, 23];
static SQUARES: [u32; 20] = [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289, 324, 361];

fn noise(count: usize) -> Vec<u32> {
    (0..count as u32).map(|at| (at + 1).wrapping_mul(0x9e37_79b9) >> 26).collect()
}

/// Runs a body over a buffer as a kernel, and over a `Vec` as plain Rust, and compares what both leave there.
macro_rules! assert_changes_like_rust {
    ($count:expr, $length:expr, |$id:ident, $values:ident| $body:block) => {{
        let mut wanted = noise($length);
        let $values = Buffer::from_slice(&wanted);
        Queue::new()?.parallel_for($count, kernel!(|$id| $body))?.wait()?;
        let got = $values.to_vec()?;
        let $values = &mut wanted[..];
        for $id in 0..$count {
            $body
        }
        assert_eq!(got, wanted);
    }};
}

#[device]
fn weigh(values: &[u32]) -> u32 {
    values.iter().zip(1..).map(|(value, weight)| value * weight).sum()
}

#[device]
fn bump(values: &mut [u32], by: u32) {
    for value in values {
        *value += by;
    }
}

#[test]
fn one_helper_takes_every_kind_of_memory() -> Result<()> {
    let values = noise(12);
    let buffer = Buffer::from_slice(&values);
    let results = Buffer::<[u32; 6]>::new(4)?;
    Queue::new()?.submit(|h| {
        let global = h.read(&buffer);
        let tile = h.local::<u32, 1>(4);
        let weigh_all = kernel!(|item: NdItem<1>| {
            let i = item.global_id(0);
            tile[i..=i].fill(buffer[i]);
            item.barrier();
            let own = [i as u32, 7, 9];
            let chosen = if i < 2 { &tile[i..] } else { &global[..i] };
            results[i] = [
                weigh(&buffer),
                weigh(&global[i..i + 3]),
                weigh(&own),
                weigh(&PRIMES[i..]),
                weigh(&SQUARES[..i]),
                weigh(chosen),
            ];
        });
        h.parallel_for(NdRange::new(4, 4), weigh_all)
    })?;
    for (i, got) in results.to_vec()?.into_iter().enumerate() {
        let chosen = if i < 2 { &values[i..4] } else { &values[..i] };
        let slices = [&values[..], &values[i..i + 3], &[i as u32, 7, 9], &PRIMES[i..], &SQUARES[..i], chosen];
        assert_eq!(got, slices.map(weigh));
    }
    Ok(())
}

#[test]
fn rows_of_a_buffer_change_in_place() -> Result<()> {
    assert_changes_like_rust!(5, 40, |i, values| {
        let row = &mut values[8 * i..8 * i + 8];
        bump(&mut row[i..], 100);
        let (left, right) = row.split_at_mut(3);
        left.swap_with_slice(&mut right[2..]);
        left.reverse();
        right.rotate_left(i);
        row.copy_within(1..4, i);
        if let [first, .., last] = row {
            std::mem::swap(first, last);
        }
        for pair in row.chunks_exact_mut(3) {
            pair[0] += pair[2];
        }
        *row.last_mut().unwrap() ^= 1;
    });
    assert_changes_like_rust!(6, 6, |i, values| {
        let own = &mut values[i];
        *own += 1;
        *own *= 3;
    });
    Ok(())
}

#[test]
fn sorts_agree_with_std() -> Result<()> {
    // Some rows are long enough for a heap.
    assert_changes_like_rust!(5, 200, |i, values| {
        let row = 40 * i..40 * i + 9 * i;
        values[row].sort_unstable();
    });
    assert_changes_like_rust!(2, 60, |i, values| {
        values[30 * i..30 * i + 30].sort_by_key(|value| value % 4);
        values[30 * i..30 * i + 9].sort_unstable_by(|a, b| (b / 8).cmp(&(a / 8)).then((a % 2).cmp(&(b % 2))));
    });
    Ok(())
}

#[test]
fn lookups_and_searches_are_stds() -> Result<()> {
    assert_like_rust!(26, |i| -> [usize; 8] {
        let wanted = i as u32;
        let early = &PRIMES[..i % 10];
        let found = match early.binary_search(&wanted) {
            Ok(at) => at,
            Err(at) => 100 + at,
        };
        [
            found,
            SQUARES.partition_point(|&square| square < 7 * wanted),
            PRIMES.get(i).copied().unwrap_or(0) as usize,
            PRIMES.get(i % 7..i).map_or(99, |part| part.len()),
            early.first().zip(early.last()).map_or(0, |(first, last)| (first + last) as usize),
            usize::from(early.contains(&wanted)) + 2 * usize::from(early.starts_with(&[2, 3])),
            usize::from(early[..early.len() / 2] == [2, 3]) + 2 * usize::from(early < &SQUARES[2..5]),
            usize::from(early.ends_with(&[7])) + 2 * usize::from([wanted, 9, 12].is_sorted()),
        ]
    });
    Ok(())
}

#[test]
fn slices_are_cut_into_pieces() -> Result<()> {
    assert_like_rust!(12, |i| -> [u32; 4] {
        let values = &SQUARES[1..=i];
        let size = 1 + i % 4;
        let exact = values.chunks_exact(size);
        [
            values.chunks(size).fold(0, |hash: u32, piece| hash.wrapping_mul(31).wrapping_add(weigh(piece))),
            weigh(exact.remainder()) + exact.map(weigh).max().unwrap_or(1),
            values.windows(3).map(|three| three[2] - three[0]).sum(),
            values.chunks(3).next_back().map_or(0, weigh),
        ]
    });
    Ok(())
}

#[test]
fn patterns_take_slices_apart() -> Result<()> {
    assert_like_rust!(8, |i| -> [u32; 3] {
        let kind = match &PRIMES[..i] {
            [] => 0,
            [only] => *only,
            [2, 3] => 100,
            [.., 7] | [_, _, _] => 200,
            [first, middle @ .., last] => first + weigh(middle) + last,
        };
        let mut rest = &SQUARES[..i];
        let mut digest = 0;
        while let [a, b, tail @ ..] = rest {
            digest = 3 * digest + a * b;
            rest = tail;
        }
        let [_, others @ ..] = [1, 2, i as u32];
        [kind, digest + rest.len() as u32, weigh(&others)]
    });
    Ok(())
}

#[test]
#[rustfmt::skip]
fn a_bad_range_is_a_fault_in_stds_words() -> Result<()> {
    let queue = Queue::new()?;
    let line = Buffer::<u32>::new(4)?;
    assert_fault(queue.parallel_for(6, kernel!(|i| _ = line[..i].len())), &["range end index 5 out of range for slice of length 4", "work-item 5 "]);
    assert_fault(queue.parallel_for(6, kernel!(|i| _ = line[i..].len())), &["range start index 5 out of range for slice of length 4"]);
    assert_fault(queue.parallel_for(5, kernel!(|i| _ = line[..=i].len())), &["range end index 4 out of range"]);
    assert_fault(queue.parallel_for(4, kernel!(|i| _ = line[i..2].len())), &["slice index starts at 3 but ends at 2"]);
    assert_fault(queue.parallel_for(3, kernel!(|i| { let part = &line[1..3]; _ = part[i] })), &["index 2 is out of bounds for `part` of length 2"]);
    assert_fault(queue.parallel_for(6, kernel!(|i| _ = line.split_at(i))), &["mid > len"]);
    assert_fault(queue.parallel_for(2, kernel!(|i| _ = line.chunks(i))), &["chunk size must be non-zero"]);
    assert_fault(queue.parallel_for(2, kernel!(|i| [0; 1].copy_from_slice(&line[..i]))), &["source slice length (0) does not match destination slice length (1)"]);
    Ok(())
}

#[test]
fn a_slice_that_failed_its_check_harms_nothing() -> Result<()> {
    let whole = Buffer::from(vec![7u32; 64]);
    let front = whole.sub_buffer(..32)?;
    let overrun = kernel!(|item: NdItem<1>| {
        let own = item.local_id(0);
        front[4 * own..4 * own + 4].fill(0);
        item.barrier();
    });
    assert!(Queue::new()?.parallel_for(NdRange::new(16, 16), overrun)?.wait().is_err());
    assert_eq!(whole.sub_buffer(32..)?.to_vec()?, [7; 32]);
    Ok(())
}

#[test]
fn a_slice_sees_writes_through_another_handle() -> Result<()> {
    let values = Buffer::from(vec![1u32, 2, 3]);
    let same = values.clone();
    Queue::new()?.single_task(kernel!(|| {
        let all = &values[..];
        same[0] = 10;
        same[2] = weigh(all);
    }))?;
    assert_eq!(values.to_vec()?, [10, 2, 23]);
    Ok(())
}

#[test]
fn a_rows_bounds_are_tested_once() -> Result<()> {
    let starts = Buffer::from(vec![0usize, 2, 5]);
    let values = Buffer::from(vec![1u32, 2, 3, 4, 5]);
    let sums = Buffer::<u32>::new(2)?;
    let by_rows = kernel!(|i| sums[i] = values[starts[i]..starts[i + 1]].iter().fold(0, |all, value| all ^ value));
    let source = Queue::builder().device(&Device::host()).build()?.compile(2, by_rows)?.source().to_owned();
    let (_, the_loop) = source.split_once("for (").unwrap();
    assert!(the_loop.split_once('}').is_some_and(|(body, _)| !body.contains("if (")), "{source}");
    Queue::new()?.parallel_for(2, by_rows)?;
    assert_eq!(sums.to_vec()?, [3, 2]);
    Ok(())
}

#[test]
fn a_slice_of_an_element_is_the_element() -> Result<()> {
    let rows = Buffer::from(vec![[1u32, 2, 3, 4]; 3]);
    let queue = Queue::new()?;
    queue.single_task(kernel!(|| {
        let front = &rows[0][..2];
        rows[0][0] = 9;
        rows[0][3] = front[0];
    }))?;
    queue.single_task(kernel!(|| {
        let middle = &mut rows[1][1..3];
        middle.reverse();
    }))?;
    queue.single_task(kernel!(|| if let Some(first) = rows[2].first_mut() {
        *first = 7;
        rows[2][3] = rows[2][0];
    }))?;
    assert_eq!(rows.to_vec()?, [[9, 2, 3, 9], [1, 3, 2, 4], [7, 2, 3, 7]]);
    Ok(())
}

#[test]
fn an_element_is_selected_and_letters_change_case() -> Result<()> {
    assert_like_rust!(7, |i| -> [u32; 4] {
        let mut values = [5u32, 1, 9, i as u32, 7, 3, 3];
        let (before, &mut chosen, _) = values.select_nth_unstable(i);
        let below = before.iter().sum();
        let mut text = *b"aB1z";
        text[..i % 4].make_ascii_uppercase();
        if let Some((last, rest)) = text.split_last_mut() {
            *last = char::from_digit(3 * i as u32, 16).map_or(rest[0], |digit| digit as u8);
        }
        let mut best = None;
        *best.get_or_insert_with(|| (i as u32).checked_ilog2().unwrap_or(9)) += 1;
        [chosen, below, u32::from_le_bytes(text), best.unwrap()]
    });
    Ok(())
}
