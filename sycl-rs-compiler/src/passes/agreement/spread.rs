//! A *spread*: an integer in every item of a group, as `stride * k + offset`.
//!
//! `k` is unknown, but the same for the whole group. The offset is known for each item. In 10 groups of 4 items,
//! `global_id` is `4 * k + [0, 1, 2, 3]` with `k` in `0..=9`. Half of it is `2 * k + [0, 0, 1, 1]`, so pairs of items agree.
//!
//! A spread is exact. An operation that might wrap, or whose result has no such form, gives none.

use crate::ir::{Binary, Primitive, Team};
use crate::passes::proof::Interval;

#[derive(Clone, Debug)]
pub(super) struct Spread {
    /// It is 0 if the offsets are the whole value, and otherwise positive.
    stride: i128,
    /// The values of `stride * k`.
    base: Interval,
    /// One for each item, or one for all.
    offsets: Vec<i128>,
}

/// What is known of an operation's result.
pub(super) struct Evaluated {
    pub spread: Option<Spread>,
    /// A number for each item, or one for all. In every group, items with the same number have the same result.
    pub classes: Vec<i128>,
}

impl Evaluated {
    /// None if the type would make it wrap.
    pub fn within(spread: Spread, ty: Primitive) -> Option<Self> {
        spread.range().within(Interval::of(ty)).then(|| Self { classes: spread.offsets.clone(), spread: Some(spread) })
    }
}

/// The largest team in which all items have one class.
pub(super) fn agreeing_team(classes: &[i128], sub_group_size: usize) -> Option<Team> {
    let is_alike = |team: &[i128]| team.iter().all(|&class| class == team[0]);
    if is_alike(classes) {
        return Some(Team::Group);
    }
    classes.chunks(sub_group_size).all(is_alike).then_some(Team::SubGroup)
}

impl Spread {
    fn new(stride: i128, base: Interval, mut offsets: Vec<i128>) -> Self {
        if offsets.iter().all(|&offset| offset == offsets[0]) {
            offsets.truncate(1);
        }
        let Some(only) = base.single() else { return Self { stride, base, offsets } };
        for offset in &mut offsets {
            *offset += only;
        }
        Self { stride: 0, base: Interval::exactly(0), offsets }
    }

    pub fn of_items(numbers: impl IntoIterator<Item = i128>) -> Self {
        Self::new(0, Interval::exactly(0), numbers.into_iter().collect())
    }

    pub fn exactly(number: i128) -> Self {
        Self::of_items([number])
    }

    /// Some number of the range, on which the group agrees.
    pub fn uniform(range: Interval) -> Self {
        Self::new(1, range, vec![0])
    }

    pub fn range(&self) -> Interval {
        let offsets = self.offsets.iter().map(|&offset| Interval::exactly(offset));
        let offsets = offsets.reduce(Interval::hull).expect("a group has items");
        Interval { low: self.base.low + offsets.low, high: self.base.high + offsets.high }
    }

    pub fn constant(&self) -> Option<i128> {
        self.range().single()
    }

    fn offset(&self, item: usize) -> i128 {
        self.offsets[item.min(self.offsets.len() - 1)]
    }

    fn map_offsets(&self, map: impl Fn(i128) -> i128) -> Vec<i128> {
        self.offsets.iter().map(|&offset| map(offset)).collect()
    }

    pub fn select(condition: &Self, a: Option<&Self>, b: Option<&Self>) -> Option<Self> {
        if let Some(truth) = condition.constant() {
            return if truth != 0 { a } else { b }.cloned();
        }
        let (a, b) = (a?, b?);
        let pick = |(item, &truth)| if truth != 0 { a.offset(item) } else { b.offset(item) };
        let are_known = [condition, a, b].iter().all(|spread| spread.stride == 0);
        are_known.then(|| Self::of_items(condition.offsets.iter().enumerate().map(pick)))
    }

    fn plus(&self, other: &Self) -> Option<Self> {
        let base = Interval { low: self.base.low + other.base.low, high: self.base.high + other.base.high };
        Some(Self::new(gcd(self.stride, other.stride), base, zip_offsets(Binary::Add, self, other)?))
    }

    fn times(&self, factor: i128) -> Option<Self> {
        let scaled = |number: i128| number.checked_mul(factor).filter(|product| product.abs() <= Interval::WIDEST.high);
        let base = Interval::exactly(scaled(self.base.low)?).hull(Interval::exactly(scaled(self.base.high)?));
        let offsets = self.offsets.iter().map(|&offset| scaled(offset)).collect::<Option<_>>()?;
        Some(Self::new(scaled(self.stride)?.abs(), base, offsets))
    }

    /// The quotient, rounded down, by a positive divisor.
    fn quotient(&self, divisor: i128) -> Evaluated {
        // The base is a multiple of this, so it carries nothing into the offsets' own quotients.
        let common = gcd(self.stride, divisor);
        let classes = self.map_offsets(|offset| offset.div_euclid(common));
        let divided =
            |range: Interval| Interval { low: range.low.div_euclid(divisor), high: range.high.div_euclid(divisor) };
        let spread = if common == divisor {
            Some(Self::new(self.stride / divisor, divided(self.base), classes.clone()))
        } else {
            classes.iter().all(|&class| class == classes[0]).then(|| Self::uniform(divided(self.range())))
        };
        Evaluated { spread, classes }
    }

    /// What is left by [`quotient`](Self::quotient).
    fn remainder(&self, divisor: i128) -> Option<Self> {
        (self.stride % divisor == 0).then(|| Self::of_items(self.map_offsets(|offset| offset.rem_euclid(divisor))))
    }

    /// For each item, how many values of `k` put it below `bound`. Those are always the lowest.
    fn counts_below(&self, bound: i128) -> Vec<i128> {
        let steps = |offset: i128| (bound - offset - self.base.low + self.stride - 1).div_euclid(self.stride);
        self.map_offsets(|offset| steps(offset).clamp(0, self.values_of_k()))
    }

    fn values_of_k(&self) -> i128 {
        (self.base.high - self.base.low) / self.stride + 1
    }

    /// The comparison with zero of a spread that has a stride.
    fn compared(&self, op: Binary) -> Evaluated {
        let negative = self.counts_below(0);
        let not_positive = self.counts_below(1);
        // The class that is false for every `k` is 0. That which is true for every one is their number.
        let classes = match op {
            Binary::Lt | Binary::Ge => negative,
            Binary::Le | Binary::Gt => not_positive,
            _ => negative
                .iter()
                .zip(not_positive)
                .map(|(&below, through)| if below == through { 0 } else { -through })
                .collect(),
        };
        let is_negated = matches!(op, Binary::Ge | Binary::Gt | Binary::Ne);
        let is_decided = classes.iter().all(|&class| class == 0 || class == self.values_of_k());
        let truths = classes.iter().map(|&class| i128::from((class != 0) != is_negated));
        Evaluated { spread: is_decided.then(|| Self::of_items(truths)), classes }
    }
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn zip_offsets(op: Binary, a: &Spread, b: &Spread) -> Option<Vec<i128>> {
    let items = a.offsets.len().max(b.offsets.len());
    (0..items).map(|item| op.exact(a.offset(item), b.offset(item))).collect()
}

/// A sum, a difference or a product, before it wraps.
pub(super) fn exact(op: Binary, a: &Spread, b: &Spread) -> Option<Spread> {
    match op {
        Binary::Add => a.plus(b),
        Binary::Sub => a.plus(&b.times(-1)?),
        Binary::Mul if a.stride == 0 && b.stride == 0 => zip_offsets(op, a, b).map(Spread::of_items),
        Binary::Mul => b.constant().map_or_else(|| b.times(a.constant()?), |factor| a.times(factor)),
        _ => None,
    }
}

/// `ty` is that of the result.
pub(super) fn apply(op: Binary, a: &Spread, b: &Spread, ty: Primitive) -> Option<Evaluated> {
    let is_shift = matches!(op, Binary::Shl | Binary::Shr);
    if is_shift && !b.range().within(Interval::below(8 * ty.bytes())) {
        return None;
    }
    if a.stride == 0 && b.stride == 0 {
        return Evaluated::within(Spread::of_items(zip_offsets(op, a, b)?), ty);
    }
    let divisor = || b.constant().filter(|&divisor| divisor > 0 && a.range().low >= 0);
    let spread = match op {
        Binary::Add | Binary::Sub | Binary::Mul => exact(op, a, b)?,
        Binary::Shl => a.times(1 << b.constant()?)?,
        Binary::Shr => return Some(a.quotient(1 << b.constant()?)),
        Binary::Div => return Some(a.quotient(divisor()?)),
        Binary::Rem => a.remainder(divisor()?)?,
        Binary::And => masked(a, b.constant()?, ty)?,
        Binary::Min | Binary::Max => {
            let is_lesser = apply(Binary::Le, a, b, Primitive::Bool)?.spread?.constant()? != 0;
            if is_lesser == (op == Binary::Min) { a } else { b }.clone()
        }
        Binary::Or | Binary::Xor => return None,
        _ => return Some(exact(Binary::Sub, a, b)?.compared(op)),
    };
    Evaluated::within(spread, ty)
}

/// `a & mask`, for a mask that keeps only the lowest bits, or only the others.
fn masked(a: &Spread, mask: i128, ty: Primitive) -> Option<Spread> {
    let modulus = |low_bits: i128| Some(low_bits + 1).filter(|&above| above > 0 && above.count_ones() == 1);
    if let Some(modulus) = modulus(mask) {
        return a.remainder(modulus);
    }
    let all_bits = if ty.least() < 0 { -1 } else { ty.greatest() };
    exact(Binary::Sub, a, &a.remainder(modulus(all_bits ^ mask)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use Binary::*;

    const ITEMS: usize = 6;
    const TYPES: [Primitive; 2] = [Primitive::I8, Primitive::U8];

    /// The items' values in each group that a spread may stand for.
    fn groups(spread: &Spread) -> Vec<Vec<i128>> {
        let bases = (spread.base.low..=spread.base.high).step_by(spread.stride.max(1) as usize);
        bases.map(|base| (0..ITEMS).map(|item| base + spread.offset(item)).collect()).collect()
    }

    fn samples() -> Vec<Spread> {
        let mut all = Vec::from([-4, -1, 0, 1, 2, 3, 4, 6, 7, 8, 12, 24, 252].map(Spread::exactly));
        for (stride, low, high) in [(0, 0, 0), (1, 0, 2), (4, -8, 4), (6, 0, 18), (8, 8, 24), (12, 0, 120)] {
            for offsets in [vec![0], vec![0, 1, 2, 3, 4, 5], vec![-2, -2, 0, 0, 7, 7], vec![1, 1, 1, 3, 3, 3]] {
                all.push(Spread::new(stride, Interval { low, high }, offsets));
            }
        }
        all
    }

    #[test]
    fn every_claim_holds_in_every_group() {
        let samples = samples();
        let mut claims = 0;
        for (op, operand_ty) in [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, Eq, Ne, Lt, Le, Gt, Ge]
            .into_iter()
            .flat_map(|op| TYPES.map(|ty| (op, ty)))
        {
            let ty = if op.compares() { Primitive::Bool } else { operand_ty };
            let operands = || samples.iter().filter(|spread| spread.range().within(Interval::of(operand_ty)));
            for (a, b) in operands().flat_map(|a| operands().map(move |b| (a, b))) {
                let Some(Evaluated { spread, classes }) = apply(op, a, b, ty) else { continue };
                let class = |item: usize| classes[item.min(classes.len() - 1)];
                let claimed = spread.as_ref().map(groups);
                for (x, y) in groups(a).iter().flat_map(|x| groups(b).into_iter().map(move |y| (x, y))) {
                    let results = Vec::from_iter((0..ITEMS).map(|item| op.exact(x[item], y[item]).unwrap()));
                    let case = || format!("{x:?} {op:?} {y:?} in {ty}");
                    assert!(
                        results.iter().all(|&result| Interval::exactly(result).within(Interval::of(ty))),
                        "{}",
                        case()
                    );
                    assert!(claimed.as_ref().is_none_or(|claimed| claimed.contains(&results)), "{}", case());
                    for (i, j) in (0..ITEMS).flat_map(|i| (0..i).map(move |j| (i, j))) {
                        assert!(class(i) != class(j) || results[i] == results[j], "{}", case());
                    }
                }
                claims += 1;
            }
        }
        assert!(claims > 10_000, "{claims}");
    }
}
