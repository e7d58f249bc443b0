//! Adaptors in any order, and iterators that are used a part at a time. Each closure logs its calls, which must be Rust's too.

use std::iter::{once, repeat, successors, zip};
use sycl_rs::Result;
use sycl_rs::prelude::*;

const VALUES: [u32; 9] = [5, 8, 2, 8, 1, 9, 4, 1, 6];

#[device]
fn mix(digest: u32, number: u32) -> u32 {
    digest.wrapping_mul(31).wrapping_add(number + 1)
}

#[device]
fn digest(items: impl Iterator<Item = u32>) -> u32 {
    items.fold(0, mix)
}

#[device]
fn multiples(of: u32, count: usize) -> impl Iterator<Item = u32> {
    (1..).map(move |times| times * of).take(count)
}

#[test]
fn counting_adaptors_follow_closures() -> Result<()> {
    assert_like_rust!(10, |i| -> [u32; 7] {
        let mut log = 0;
        let large = || VALUES.into_iter().filter(|&value| value > i as u32 / 2);
        let logged = VALUES.iter().map(|&value| {
            log = mix(log, value);
            value
        });
        let stepped = digest(logged.skip(i % 3).step_by(2).take(i / 2));
        [
            stepped,
            log,
            digest(large().enumerate().map(|(at, value)| at as u32 * value)),
            digest(large().zip(multiples(3, i)).map(|(a, b)| a ^ b)),
            digest(zip(VALUES, large().rev()).map(|(a, b)| a * b)),
            digest(large().chain(once(77)).chain(0..i as u32).rev()),
            digest(VALUES[..i % 4].iter().copied().cycle().zip(repeat(2)).take(7).map(|(a, b)| a * b)),
        ]
    });
    Ok(())
}

#[test]
fn adaptors_end_skip_and_nest() -> Result<()> {
    assert_like_rust!(10, |i| -> [u32; 6] {
        let limit = i as u32;
        let running = |sum: &mut u32, value: &u32| {
            *sum += value;
            (*sum < 5 * limit).then_some(*sum)
        };
        let mut pairs = 0;
        for (row, column) in (0..limit).flat_map(|row| (0..row).map(move |column| (row, column))) {
            if column == 2 {
                continue;
            }
            if row + column > 11 {
                break;
            }
            pairs = mix(pairs, 10 * row + column);
        }
        [
            digest((limit..).skip_while(|number| number % 3 != 0).take_while(|number| number * number < 90)),
            digest(VALUES.iter().filter_map(|value| value.checked_sub(limit))),
            digest(VALUES.iter().scan(0, running)),
            digest(
                successors(Some(limit), |&number| (number < 50).then(|| 2 * number + 1))
                    .map_while(|number| 40u32.checked_sub(number)),
            ),
            digest([[1, 2], [limit, 4]].iter().flatten().copied().rev()),
            pairs,
        ]
    });
    Ok(())
}

#[test]
fn searches_find_what_std_does() -> Result<()> {
    assert_like_rust!(10, |i| -> [usize; 8] {
        let early = &VALUES[..i];
        let place = |found: Option<(usize, &u32)>| found.map_or(99, |(at, _)| at);
        let reals = early.iter().map(|&value| value as f32 - 4.5);
        [
            place(early.iter().enumerate().min_by_key(|(_, value)| **value)),
            place(early.iter().enumerate().max_by(|a, b| a.1.cmp(b.1))),
            place(early.iter().enumerate().find(|(at, value)| **value as usize == at / 2)),
            early.iter().rposition(|&value| value == 8).unwrap_or(99),
            reals.map(f32::abs).min_by(f32::total_cmp).map_or(99, |least| (2.0 * least) as usize),
            early.iter().copied().reduce(u32::wrapping_sub).unwrap_or(99) as usize,
            early.iter().skip_while(|value| **value > 4).last().or(early.get(1)).map_or(99, |&value| value as usize),
            (1..).find(|number| number * number > 7 * i).unwrap() + (0..i).step_by(2).nth(2).unwrap_or(0),
        ]
    });
    Ok(())
}

#[test]
fn an_iterator_goes_on_from_where_it_was_left() -> Result<()> {
    assert_like_rust!(8, |i| -> [u32; 6] {
        let mut odd = VALUES.iter().chain(&VALUES[i..]).copied().filter(|value| value % 4 != 0).skip(1);
        let first = odd.next().unwrap_or(0);
        let has_nine = odd.any(|value| value == 9);
        let few = digest(odd.by_ref().take(i / 2));
        let mut range = 250..=(248 + i as u8);
        let ends = u32::from(range.next().unwrap_or(1)) + 1000 * u32::from(range.next_back().unwrap_or(1));
        let mut both = VALUES[..i].iter();
        let mut zigzag = 0;
        while let (Some(low), Some(high)) = (both.next(), both.next_back()) {
            zigzag = mix(zigzag, 10 * low + high) + both.len() as u32;
        }
        [first + u32::from(has_nine), few, digest(odd), ends, digest(range.map(u32::from)), zigzag]
    });
    Ok(())
}

#[test]
fn iterators_peek_split_and_stop_early() -> Result<()> {
    assert_like_rust!(12, |i| -> [u32; 5] {
        let text = b" 12,,7 ,x40 ".split_at(i).1;
        let mut bytes = text.iter().copied().filter(|byte| *byte != b' ').peekable();
        let mut numbers = 0;
        while bytes.peek().is_some() {
            let mut number = 0;
            while let Some(digit) = bytes.next_if(|byte| byte.is_ascii_digit()) {
                number = 10 * number + u32::from(digit - b'0');
            }
            numbers = mix(numbers, number);
            bytes.next();
        }
        [
            numbers,
            digest(text.split(|&byte| byte == b',').map(|field| field.trim_ascii().len() as u32)),
            digest(VALUES[i / 2..].chunk_by(|a, b| a < b).map(|run| run.len() as u32)),
            VALUES[i / 2..]
                .iter()
                .try_fold(1u16, |product, &value| product.checked_mul(value as u16))
                .map_or(7, u32::from),
            text.strip_prefix(b",")
                .map_or(99, |rest| rest.iter().map(|byte| u32::from(byte.to_ascii_uppercase())).sum()),
        ]
    });
    Ok(())
}

#[test]
fn closures_are_sources_and_sequences_compare() -> Result<()> {
    assert_like_rust!(12, |i| -> [u32; 6] {
        let digits = [1u32, 2, i as u32 % 4, 2, 1];
        let mut rest = 37 * i as u32;
        let halves = std::iter::from_fn(|| {
            rest /= 2;
            (rest > 0).then_some(rest)
        });
        let total = halves.sum();
        let mut seen = 0;
        let stopped = digits.iter().try_for_each(|&digit| (digit != 3).then(|| seen += digit));
        let doubles = std::iter::repeat_with(|| {
            seen *= 2;
            seen
        });
        [
            total,
            doubles.take(i).last().unwrap_or(0) + u32::from(stopped.is_some()),
            u32::from(digits.iter().eq(digits.iter().rev())) + 2 * u32::from((0..i).eq(0..4)),
            u32::from(digits.iter().take(3).is_sorted()),
            digits.iter().rfold(0, |number, digit| 4 * number + digit),
            digits.into_iter().peekable().nth(i).or((0..9).nth_back(i)).unwrap_or(99),
        ]
    });
    Ok(())
}
