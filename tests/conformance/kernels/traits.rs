//! std's traits on users' types, derived and by hand, and std's conversions.

use super::assert_refused;
use std::cmp::{Ordering, Reverse};
use std::num::Wrapping;
use std::ops::{Index, IndexMut};
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceCopy)]
#[repr(C)]
struct Version {
    major: u8,
    minor: [i16; 2],
}

#[derive(Clone, Default, PartialEq)]
// Derives before the attribute count too.
#[device]
pub(crate) struct Log {
    counter: Counter,
    last: Option<Version>,
}

#[device]
#[derive(PartialEq)]
struct Counter(u32);

#[device]
impl Default for Counter {
    fn default() -> Self {
        Self(40)
    }
}

#[device]
impl Clone for Counter {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[test]
fn derives_go_field_by_field() -> Result<()> {
    assert_like_rust!(9, |i| -> [i32; 5] {
        let a = Version { major: i as u8 / 4, ..Default::default() };
        let b = Version { major: 1, minor: [i as i16 - 5, 0] };
        let mut log = Log { last: (i > 2).then_some(b), ..Log::default() };
        let copy = log.clone();
        let is_same = copy == log;
        let old = std::mem::take(&mut log);
        let flags = i32::from(is_same) + 2 * i32::from(old != log) + 4 * i32::from(old.last > Some(a));
        [a.cmp(&b) as i32, a.max(b).minor[0].into(), copy.counter.0 as i32, flags, Reverse(a).cmp(&Reverse(b)) as i32]
    });
    Ok(())
}

/// Nearer is greater.
#[device]
#[derive(Clone, Copy)]
struct Hit {
    distance: f32,
    id: usize,
}

#[device]
impl PartialEq for Hit {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Hit {}

#[device]
impl PartialOrd for Hit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl Ord for Hit {
    fn cmp(&self, other: &Self) -> Ordering {
        self.distance.total_cmp(&other.distance).reverse().then_with(|| (self.id / 2).cmp(&(other.id / 2)))
    }
}

#[test]
fn an_order_by_hand_is_the_one_that_is_used() -> Result<()> {
    assert_like_rust!(6, |i| -> [usize; 4] {
        let distances = [2.0, -0.0, f32::NAN, 0.0, i as f32 - 2.0];
        let mut hits: [Hit; 5] = std::array::from_fn(|id| Hit { distance: distances[id], id });
        let nearest = hits.iter().max().unwrap().id;
        let unordered = distances[i % 5].partial_cmp(&1.0).map_or(9, |order| (order as i8 + 1) as usize);
        let relation = usize::from(hits[0] <= hits[4]) + 2 * usize::from((1, hits[4]) == (1, hits[3]));
        hits.sort_unstable();
        [nearest, unordered, relation, hits.iter().fold(0, |digits, hit| 10 * digits + hit.id)]
    });
    Ok(())
}

#[device]
struct Collatz(u32);

#[device]
impl Iterator for Collatz {
    type Item = u32;

    fn next(&mut self) -> Option<Self::Item> {
        if self.0 <= 1 {
            return None;
        }
        self.0 = if self.0 & 1 == 0 { self.0 / 2 } else { 3 * self.0 + 1 };
        Some(self.0)
    }
}

#[device]
struct Grid<const N: usize>([[u32; N]; N]);

#[device]
impl<const N: usize> Index<(usize, usize)> for Grid<N> {
    type Output = u32;

    fn index(&self, (row, column): (usize, usize)) -> &u32 {
        &self.0[row % N][column % N]
    }
}

#[device]
impl<const N: usize> IndexMut<(usize, usize)> for Grid<N> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
        &mut self.0[row % N][column % N]
    }
}

#[device]
impl From<Version> for u32 {
    fn from(version: Version) -> u32 {
        100 * u32::from(version.major)
    }
}

#[device]
impl TryFrom<usize> for Version {
    type Error = ();

    fn try_from(number: usize) -> Result<Self, ()> {
        Ok(Self { major: (60 * number).try_into().ok().ok_or(())?, minor: Default::default() })
    }
}

#[test]
fn own_iterators_indices_and_conversions_work() -> Result<()> {
    assert_like_rust!(8, |i| -> [u32; 4] {
        let mut grid = Grid([[1; 3]; 3]);
        let mut steps = Collatz(i as u32);
        let first = steps.next().unwrap_or_default();
        for (at, number) in steps.by_ref().take(4).enumerate() {
            grid[(at, i)] += number;
        }
        grid[(1, 1)] = first;
        let converted = Version::try_from(i).map_or(7, |version| version.into());
        [grid[(3, i)], grid[(1, 4)], steps.filter(|number| number % 4 == 0).count() as u32, converted]
    });
    Ok(())
}

#[device]
fn total<T: Copy + Default + std::ops::Add<Output = T>>(values: &[T]) -> T {
    values.iter().fold(T::default(), |sum, &value| sum + value)
}

#[test]
fn numbers_convert_as_in_std() -> Result<()> {
    assert_like_rust!(300, |i| -> [u32; 8] {
        let word = (i as u32).wrapping_mul(0x9e37_79b9);
        let bytes = word.to_be_bytes();
        let byte = i as u8;
        let letter = char::from_u32(i as u32).unwrap_or('?');
        let tests =
            [byte.is_ascii_punctuation(), byte.is_ascii_whitespace(), letter.is_ascii_hexdigit(), letter.is_ascii()];
        let mut hash = Wrapping(word) * Wrapping(0x0100_0193) - Wrapping(u32::from(byte));
        hash ^= hash << 35;
        hash += 9;
        [
            u32::from_le_bytes(bytes) ^ f32::from_be_bytes((i as f32).to_be_bytes()) as u32,
            <[u8; 2]>::try_from(&bytes[..i % 4]).map_or(1, |two| i16::from_ne_bytes(two) as u32),
            i8::try_from(i as i64 - 140).map_or(999, |small| small as u32)
                ^ u32::from(u64::try_from(word as i32).is_ok()),
            tests.into_iter().fold(0, |bits, holds| 2 * bits + u32::from(holds)),
            u32::from(letter.to_ascii_uppercase()) + 1000 * u32::from(byte.to_ascii_lowercase()),
            letter.to_digit(17).unwrap_or(99),
            hash.0 ^ (Wrapping(i8::MIN) / Wrapping(i as i8 | 1)).0 as u32,
            total(&[size_of::<Version>() as u32, i as u32]),
        ]
    });
    Ok(())
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Parity(u32);

impl PartialEq for Parity {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 2 == other.0 % 2
    }
}

impl Default for Parity {
    fn default() -> Self {
        Self(1)
    }
}

#[device]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Hidden(u32);

#[allow(dead_code, clippy::should_implement_trait, reason = "they hide the traits' methods")]
impl Hidden {
    fn max(self, _: Self) -> Self {
        self
    }

    fn clone(&self) -> Self {
        Self(0)
    }

    fn default() -> Self {
        Self(9)
    }
}

#[test]
#[rustfmt::skip]
fn an_unmarked_impl_is_refused_and_never_taken_for_a_derive() -> Result<()> {
    let queue = Queue::new()?;
    assert_refused(queue.single_task(kernel!(|| _ = Parity(1) == Parity(3))), "does not know `PartialEq`");
    assert_refused(queue.single_task(kernel!(|| _ = Parity::default())), "does not know `Default`");
    assert_refused(queue.single_task(kernel!(|| _ = Hidden(1).max(Hidden(2)))), "does not know `Ord`");
    assert_refused(queue.single_task(kernel!(|| _ = Hidden(1).clone())), "does not know `Clone`");
    assert_refused(queue.single_task(kernel!(|| _ = Hidden::default())), "not marked `#[device]`");
    Ok(())
}

#[test]
#[rustfmt::skip]
fn integers_of_128_bits_are_rusts() -> Result<()> {
    const EDGES: [u128; 8] = [0, 1, 77, 1 << 64, u64::MAX as u128, 0x1234_5678_9abc_def0_0fed_cba9_8765_4321, 1 << 127, u128::MAX - 4];
    assert_like_rust!(64, |i| -> [u64; 20] {
        let (a, b) = (EDGES[i / 8], EDGES[i % 8]);
        let (x, y) = (a as i128, b as i128);
        let count = 2 * i as u32;
        let results = [
            a.wrapping_add(b) ^ a.wrapping_sub(b) >> 1,
            a.wrapping_mul(b),
            (a / (b | 2)) ^ (a % (b | 2)) << 3,
            ((x / (y | 2)) ^ (x % (y | 2)) << 3) as u128,
            a << count | b >> (count + 1),
            (x >> count) as u128 & !b,
            u128::from(a as u64) * u128::from(b as u64) + 9,
            (i128::from(a as i64) * (b as i32 as i128) - 5) as u128,
            u128::from(a < b) + 2 * u128::from(x < y) + 4 * u128::from(a == b),
            x.max(-(y >> 1)) as u128,
        ];
        std::array::from_fn(|at| (results[at / 2] >> (64 * (at % 2))) as u64)
    });
    if cfg!(debug_assertions) {
        let queue = Queue::new()?;
        super::assert_fault(queue.parallel_for(6, kernel!(|i| _ = EDGES[i] * EDGES[4])), &["multiply with overflow", "work-item 5 "]);
        super::assert_fault(queue.parallel_for(3, kernel!(|i| _ = i128::MIN / 2 * (i as i128 + 1))), &["multiply with overflow", "work-item 2 "]);
        super::assert_fault(queue.parallel_for(3, kernel!(|i| _ = EDGES[7] + EDGES[i])), &["add with overflow", "work-item 2 "]);
        super::assert_fault(queue.parallel_for(2, kernel!(|i| _ = i128::MIN - i as i128)), &["subtract with overflow", "work-item 1 "]);
    }
    Ok(())
}

#[device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(u64)]
enum Size {
    Small = 1,
    Huge = 1 << 63,
}

#[cfg_attr(test, derive(Clone, Copy, PartialEq))]
#[device]
enum Side {
    Left,
    Right,
}

#[test]
fn plain_enums_compare_as_their_derives_do() -> Result<()> {
    assert_like_rust!(2, |i| -> [u8; 2] {
        [u8::from([Size::Small, Size::Huge][i] < Size::Huge), u8::from([Side::Left, Side::Right][i] == Side::Right)]
    });
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
struct Cents(i64);

#[device]
impl std::iter::Sum for Cents {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        Self(items.map(|item| item.0).sum())
    }
}

#[device]
impl<'a> std::iter::Product<&'a i64> for Cents {
    fn product<I: Iterator<Item = &'a i64>>(items: I) -> Self {
        Self(items.fold(100, |total, item| total * item))
    }
}

#[device]
trait Monoid: Copy {
    const NEUTRAL: Self;
    fn join(self, other: Self) -> Self;
}

#[device]
impl Monoid for i64 {
    const NEUTRAL: Self = -1;

    fn join(self, other: Self) -> Self {
        self & other
    }
}

#[device]
fn join_all<M: Monoid>(items: &[M]) -> M {
    items.iter().copied().fold(M::NEUTRAL, M::join)
}

#[test]
fn a_type_has_its_own_totals_and_constants() -> Result<()> {
    assert_like_rust!(4, |i| -> [i64; 3] {
        let all = [7i64, 6, 3];
        let items = &all[..i];
        [items.iter().map(|&item| Cents(item)).sum::<Cents>().0, items.iter().product::<Cents>().0, join_all(items)]
    });
    Ok(())
}

#[device]
fn padded<T: Copy + Default>(first: Option<T>) -> [T; 2] {
    let mut pair = [T::default(); 2];
    if let Some(first) = first {
        pair[0] = first;
    }
    pair
}

#[test]
fn a_default_takes_its_type_from_a_later_store() -> Result<()> {
    assert_like_rust!(4, |i| -> usize {
        let [first, second] = padded((i > 1).then_some((i, true)));
        std::iter::repeat_n(first.0 + second.0, i).sum::<usize>() + usize::from(first.1)
    });
    Ok(())
}
