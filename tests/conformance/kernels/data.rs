//! Tuples, arrays, structs, enums and references.

use std::mem;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Span(u8, i64);

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C, align(32))]
struct Track {
    r#type: u16,
    spans: [Span; 3],
    colour: Float3,
    samples: [f32; 20],
}

#[device]
impl Track {
    fn mark(&mut self, kind: u16) -> u16 {
        mem::replace(&mut self.r#type, kind)
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Edge {
    Clamp,
    Wrap = 5,
    Zero = -1,
}

#[device]
#[derive(Clone, Copy)]
struct Sampler {
    edge: Edge,
    mirrored: bool,
    fallback: Option<i32>,
}

#[device]
fn sort(values: &mut [i32]) {
    for end in (1..values.len()).rev() {
        for at in 0..end {
            if values[at] > values[at + 1] {
                values.swap(at, at + 1);
            }
        }
    }
}

#[device]
fn largest(values: &[i32]) -> &i32 {
    let mut best = &values[0];
    for value in values {
        if value > best {
            best = value;
        }
    }
    best
}

#[device]
fn grow(value: &mut i64, by: i64) {
    *value += by;
}

#[test]
fn arrays_pass_as_slices_and_copy_by_value() -> Result<()> {
    assert_like_rust!(9, |i| -> [i32; 6] {
        let n = i as i32;
        let mut values = [5, n, -n, 3, n * n % 7];
        let before = values;
        sort(&mut values);
        let mut grid = [[n; 3]; 40];
        grid[i][i % 3] = -1;
        let copy = grid;
        grid[i].fill(8);
        grid.reverse();
        let alias = &mut values;
        alias[0] -= 1;
        [values[0], values[3], before[1], *largest(&before), copy[i][1] + grid[39 - i][2], (before == values) as i32]
    });
    Ok(())
}

#[test]
fn tuples_and_structs_nest_and_compare() -> Result<()> {
    assert_like_rust!(6, |i| -> [i64; 4] {
        let mut pair = (Span(i as u8, -1), (Some(i), [1i64, 2]));
        pair.1.1[i % 2] *= 10;
        grow(&mut pair.0.1, 5);
        if let Some(inner) = &mut pair.1.0 {
            *inner += 1;
        }
        let (Span(tag, end), (count, [a, b])) = pair;
        let (mut low, mut high) = (a, b);
        mem::swap(&mut low, &mut high);
        [i64::from(tag) + end, (count == Some(3)) as i64, low - high, ((i % 3, i / 3) <= (1, 0)) as i64]
    });
    Ok(())
}

#[test]
fn enums_and_value_structs_are_captured_and_matched() -> Result<()> {
    for edge in [Edge::Clamp, Edge::Wrap, Edge::Zero] {
        let sampler = Sampler { edge, mirrored: edge == Edge::Wrap, fallback: (edge != Edge::Zero).then_some(4) };
        assert_like_rust!(3, |i| -> [i32; 3] {
            let own = Sampler { edge: if i == 1 { Edge::Zero } else { sampler.edge }, ..sampler };
            let chosen = match own {
                Sampler { edge: Edge::Zero, fallback: Some(value), .. } => value,
                Sampler { edge: Edge::Clamp | Edge::Zero, .. } => 1,
                Sampler { mirrored, .. } => 2 + mirrored as i32,
            };
            [chosen, own.edge as i32, (own.edge != sampler.edge) as i32]
        });
    }
    Ok(())
}

#[test]
fn writes_reach_the_element_and_not_a_copy() -> Result<()> {
    let start = Track { r#type: 1, spans: [Span(2, 3); 3], colour: Float3::splat(0.5), samples: [1.0; 20] };
    let tracks = Buffer::from(vec![start; 3]);
    Queue::new()?.parallel_for(
        3,
        kernel!(|i| {
            tracks[i].spans[i].0 += tracks[i].mark(7) as u8 + tracks[i].r#type as u8;
            grow(&mut tracks[i].spans[2].1, i as i64);
            tracks[i].colour[i] = 9.0;
            tracks[i].samples[19] = tracks[i].samples.iter().sum();
            tracks[i].samples.swap(19, i);
        }),
    )?;
    for (i, track) in tracks.to_vec()?.into_iter().enumerate() {
        let mut expected = Track { r#type: 7, ..start };
        expected.spans[i].0 = 10;
        expected.spans[2].1 += i as i64;
        (expected.colour[i], expected.samples[i]) = (9.0, 20.0);
        assert_eq!(track, expected);
    }
    Ok(())
}

#[test]
fn items_can_write_different_fields_of_one_element() -> Result<()> {
    let spans = Buffer::<Span>::new(5000)?;
    Queue::new()?.parallel_for(
        [2, 5000],
        kernel!(|[field, i]| { if field == 0 { spans[i].0 = 1 } else { grow(&mut spans[i].1, 2) } }),
    )?;
    assert_eq!(spans.to_vec()?, [Span(1, 2); 5000]);
    Ok(())
}

#[test]
fn constant_tables_take_computed_indices() -> Result<()> {
    const SQUARES: [(u16, bool); 100] = {
        let (mut table, mut at) = ([(0, false); 100], 0);
        while at < 100 {
            table[at] = ((at * at) as u16, at % 3 == 0);
            at += 1;
        }
        table
    };
    const WEIGHTS: [[f32; 10]; 2] = [[0.1; 10], [f32::INFINITY; 10]];
    assert_like_rust!(100, |i| -> f32 {
        if SQUARES[i].1 { f32::from(SQUARES[99 - i].0) } else { WEIGHTS[i % 2][i / 50] }
    });
    Ok(())
}

#[test]
fn a_kernel_chooses_between_accessors() -> Result<()> {
    let (even, odd, table) = (Buffer::from(vec![1, 0]), Buffer::from(vec![0, 0, 0]), Buffer::from(vec![10]));
    Queue::new()?.single_task(kernel!(|| {
        let (mut from, mut to) = (even, odd);
        for _ in 0..3 {
            to[0] = from[0].max(0) + table[0];
            mem::swap(&mut from, &mut to);
        }
        let longer = if from.len() > to.len() { from } else { to };
        longer[2] = 5;
        longer.swap(1, 2);
    }))?;
    assert_eq!((even.to_vec()?, odd.to_vec()?), (vec![21, 0], vec![31, 5, 0]));
    Ok(())
}

#[device]
fn summary(values: &[i32]) -> i32 {
    match values {
        [] => -1,
        [only] | [0, only] => *only,
        [first, .., last] => first * 10 + last,
    }
}

#[test]
fn slice_patterns_test_the_length() -> Result<()> {
    assert_like_rust!(3, |i| -> [i32; 4] {
        let n = i as i32;
        [summary(&[]), summary(&[n]), summary(&[n, 7]), summary(&[n, 8, 9])]
    });
    Ok(())
}

#[test]
fn a_reborrow_outlives_the_variable_that_it_came_through() -> Result<()> {
    assert_like_rust!(2, |i| -> [i64; 3] {
        let (spans, rows) = ([Span(0, 1), Span(0, 2)], [[1, 2], [30, 40]]);
        let (mut best, mut row, mut sum) = (&spans[0], &rows[0], 0);
        let first = &best.1;
        best = &spans[i];
        for value in row.iter() {
            sum += value;
            row = &rows[i];
        }
        [first * 10 + best.1, sum + row[0], (0..4).map(|k| (rows[i][k % 2], k)).min().unwrap().1 as i64]
    });
    Ok(())
}

#[test]
fn a_closure_or_a_pattern_keeps_what_a_reference_pointed_to() -> Result<()> {
    assert_like_rust!(2, |i| -> [i64; 4] {
        let spans = [Span(0, 1), Span(0, 2)];
        let (mut best, mut pair, mut late);
        (best, pair, late) = (if i < 5 { &spans[0] } else { &spans[1] }, (&spans[0], 0), &spans[0]);
        let (read, (Span(_, bound), _), reborrowed) = (|| best.1, &mut pair, &late.1);
        (best, pair.0, late) = (&spans[i], &spans[i], &spans[i]);
        [read(), *bound, *reborrowed, best.1 + pair.0.1 + late.1]
    });
    Ok(())
}

#[test]
#[allow(clippy::borrow_deref_ref, reason = "it tests a reborrow")]
fn an_alias_through_a_captured_reference_keeps_its_target() -> Result<()> {
    let (near, far, few, many) = (&Span(0, 1), &Span(0, 2), &[3i64; 20], &[4i64; 20]);
    assert_like_rust!(2, |i| -> [i64; 4] {
        let (mut span, mut row) = (near, few);
        let (read, whole, element) = (|| span.1, &*row, |at: usize| row[at]);
        (span, row) = (far, many);
        [read(), whole[i], element(i), span.1 * 10 + row[i]]
    });
    Ok(())
}

#[test]
#[allow(clippy::needless_borrow, reason = "it tests a coercion")]
fn a_copy_through_a_coerced_reference_is_a_copy() -> Result<()> {
    assert_like_rust!(2, |i| -> [i64; 2] {
        let mut span = Span(0, i as i64);
        let unique = &mut span;
        let shared: &Span = &unique;
        let old = *shared;
        unique.1 += 5;
        [old.1, span.1]
    });
    Ok(())
}

#[test]
fn a_value_of_no_bytes_is_stored_and_loaded() -> Result<()> {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Tagged {
        number: u32,
        nothing: [u8; 0],
    }

    const LEN: usize = 5000;
    let queue = Queue::new()?;
    let empties = Buffer::<[u8; 0]>::new(LEN)?;
    let tagged = Buffer::<Tagged>::new(LEN)?;
    queue.parallel_for(LEN, kernel!(|i| empties[i] = empties[LEN - 1 - i]))?.wait()?;
    queue.parallel_for(LEN, kernel!(|i| tagged[i].nothing = []))?.wait()?;
    // But for the empty field, each item keeps to its own element.
    let number = kernel!(|i| {
        tagged[LEN - 1 - i].nothing = tagged[i / 2].nothing;
        tagged[i].number = i as u32;
    });
    queue.parallel_for(LEN, number)?;
    assert!(tagged.to_vec()?.iter().map(|each| each.number).eq(0..LEN as u32));
    Ok(())
}

#[test]
fn no_index_is_within_an_array_of_no_elements() -> Result<()> {
    // The empty field moves the last one.
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Tagged {
        number: u8,
        nothing: [u32; 0],
        other: u8,
    }

    let queue = Queue::new()?;
    let empties = Buffer::<[u32; 0]>::new(4)?;
    let tagged = Buffer::from(vec![Tagged { number: 1, nothing: [], other: 2 }; 4]);
    let out = Buffer::<u32>::new(4)?;
    let sum_below = |reach: usize| {
        let sum = kernel!(|i| {
            out[i] = (tagged[i].number + tagged[i].other) as u32;
            if i < reach {
                out[i] += tagged[i].nothing[i] + empties[i][i];
                tagged[i].nothing[i] = 1;
            }
        });
        queue.parallel_for(4, sum)?.wait()
    };
    sum_below(0)?;
    assert_eq!(out.to_vec()?, [3; 4]);
    let fault = sum_below(1).expect_err("the first item reads past the end");
    assert!(fault.to_string().contains("index"), "{fault}");
    Ok(())
}
