//! Intervals of integers, and what each operation makes of them.

use crate::ir::{Binary, Primitive};

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    /// What a C `int` holds, and can negate.
    pub const SMALL: Self = Self { low: -(i32::MAX as i128), high: i32::MAX as i128 };

    /// The widest range of an atom. It holds the difference of any two integers.
    pub const WIDEST: Self = Self { low: -1 << 65, high: 1 << 65 };

    pub fn exactly(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// `0..end`, for an `end` that is not zero.
    pub fn below(end: usize) -> Self {
        Self { low: 0, high: (end as i128 - 1).max(0) }
    }

    pub fn of(ty: Primitive) -> Self {
        Self { low: ty.least(), high: ty.greatest() }
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The integers in both, if there are any.
    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self { low: self.low.max(other.low), high: self.high.min(other.high) })
            .filter(|both| both.low <= both.high)
    }

    pub fn within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }
}

/// The exact results of an operation, before wrapping.
pub(super) fn apply(op: Binary, a: Interval, b: Interval) -> Option<Interval> {
    if a.low == a.high && b.low == b.high {
        return op.exact(a.low, b.low).map(Interval::exactly);
    }
    let corners = || {
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        corners
            .into_iter()
            .map(|(a, b)| op.exact(a, b).map(Interval::exactly))
            .reduce(|all, next| Some(all?.hull(next?)))?
    };
    let unsigned = a.low >= 0 && b.low >= 0;
    // The smaller operand cannot change the higher bits of the larger.
    let all_bits = || a.high.max(b.high) | ((a.high.min(b.high) as u128 + 1).next_power_of_two() as i128 - 1);
    Some(match op {
        Binary::Add | Binary::Sub | Binary::Mul | Binary::Min | Binary::Max => corners()?,
        Binary::Div if b.low > 0 => corners()?,
        Binary::Shl | Binary::Shr if b.low >= 0 && b.high < 64 => corners()?,
        Binary::Rem if b.low > 0 => Interval { low: a.low.clamp(1 - b.high, 0), high: a.high.clamp(0, b.high - 1) },
        Binary::And if unsigned => Interval { low: 0, high: a.high.min(b.high) },
        Binary::And if a.low >= 0 || b.low >= 0 => Interval { low: 0, high: if a.low >= 0 { a.high } else { b.high } },
        Binary::Or if unsigned => Interval { low: a.low.max(b.low), high: all_bits() },
        Binary::Xor if unsigned => Interval { low: 0, high: all_bits() },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_lies_in_the_interval() {
        use Binary::*;
        let ends = -5..=6;
        let intervals: Vec<_> =
            ends.clone().flat_map(|low| (low..=6).map(move |high| Interval { low, high })).collect();
        let mut checked = 0;
        for op in [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max] {
            for (&a, &b) in intervals.iter().flat_map(|a| intervals.iter().map(move |b| (a, b))) {
                let Some(claimed) = apply(op, a, b) else { continue };
                for result in (a.low..=a.high).flat_map(|x| (b.low..=b.high).filter_map(move |y| op.exact(x, y))) {
                    assert!((claimed.low..=claimed.high).contains(&result), "{a:?} {op:?} {b:?} gives {result}");
                    checked += 1;
                }
            }
        }
        assert!(checked > ends.count());
    }
}
