//! Integers that are linear in a lane's row and column. Arithmetic on them costs the same for any number of lanes.
//!
//! Sums and products wrap as their type does, so they stay linear in every lane. The other operations do only where
//! nothing wraps, which is tested for the active lanes alone: `x - 1` may wrap in a lane that `x > 0` has left out.

use super::mask::Area;
use super::registers::Width;
use crate::backend::interpreter::arithmetic::Operation;
use crate::compiler::ir::{Binary, Primitive};

/// `origin + row * row_step + column * column_step`, wrapped to the register's type. With no steps it is *uniform*, and
/// may then be a leaf of any type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Linear {
    pub origin: u64,
    /// Both fit an `i32`.
    pub row_step: i64,
    pub column_step: i64,
}

/// The exact values of a [`Linear`] in an area.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// That of the area's first lane.
    pub first: i128,
    pub least: i128,
    pub greatest: i128,
}

impl Linear {
    #[inline(always)]
    pub fn uniform(leaf: u64) -> Self {
        Self { origin: leaf, row_step: 0, column_step: 0 }
    }

    #[inline(always)]
    pub fn is_uniform(self) -> bool {
        self.row_step | self.column_step == 0
    }

    /// It is not yet wrapped to a narrow type.
    #[inline(always)]
    pub fn at(self, row: i64, column: i64) -> u64 {
        self.origin.wrapping_add((row * self.row_step + column * self.column_step) as u64)
    }

    /// Its value in an area's first lane, which is not wrapped either, and how far below and above that the others reach.
    #[inline(always)]
    pub fn reach(self, area: &Area) -> (u64, i64, i64) {
        let down = (area.rows as i64 - 1) * self.row_step;
        let across = (area.columns as i64 - 1) * self.column_step;
        let first = self.at(area.first_row as i64, area.first_column as i64);
        (first, down.min(0) + across.min(0), down.max(0) + across.max(0))
    }

    /// `None` if it wraps within the area.
    #[inline(always)]
    pub fn bounds(self, ty: Primitive, area: &Area) -> Option<Bounds> {
        let (first, below, above) = self.reach(area);
        let first = number(first, ty);
        let least = first + i128::from(below);
        let greatest = first + i128::from(above);
        let (lowest, highest) = limits(ty);
        (lowest <= least && greatest <= highest).then_some(Bounds { first, least, greatest })
    }

    #[inline(always)]
    fn plus(self, other: Self, ty: Primitive) -> Option<Self> {
        Some(Self {
            origin: wrap(self.origin.wrapping_add(other.origin), ty),
            row_step: short(self.row_step + other.row_step)?,
            column_step: short(self.column_step + other.column_step)?,
        })
    }

    #[inline(always)]
    fn times(self, factor: i64, ty: Primitive) -> Option<Self> {
        let scale = |step: i64| short(step.checked_mul(factor)?);
        let origin = wrap(self.origin.wrapping_mul(factor as u64), ty);
        Some(Self { origin, row_step: scale(self.row_step)?, column_step: scale(self.column_step)? })
    }

    /// The quotient by a positive divisor, if it is the same in the whole area.
    #[inline(always)]
    fn quotient(self, divisor: i128, ty: Primitive, area: &Area) -> Option<u64> {
        let Bounds { least, greatest, .. } = self.bounds(ty, area)?;
        let divisor = u64::try_from(divisor).ok()?;
        let quotient = u64::try_from(least).ok()?.checked_div(divisor)?;
        (greatest - i128::from(quotient * divisor) < i128::from(divisor)).then_some(quotient)
    }

    #[inline(always)]
    fn remainder(self, divisor: i128, ty: Primitive, area: &Area) -> Option<Self> {
        let multiple = self.quotient(divisor, ty, area)? * divisor as u64;
        Some(Self { origin: wrap(self.origin.wrapping_sub(multiple), ty), ..self })
    }
}

#[inline(always)]
fn short(step: i64) -> Option<i64> {
    i32::try_from(step).ok().map(i64::from)
}

/// The integer that some bits stand for, once they are wrapped.
#[inline(always)]
fn number(bits: u64, ty: Primitive) -> i128 {
    match ty {
        Primitive::U64 => bits.into(),
        Primitive::I64 => (bits as i64).into(),
        Primitive::U32 => (bits as u32).into(),
        _ => (bits as i32).into(),
    }
}

/// Only integers of 32 and 64 bits are ever linear.
#[inline(always)]
fn wrap(value: u64, ty: Primitive) -> u64 {
    if matches!(ty, Primitive::U64 | Primitive::I64) { value } else { value as u32 as u64 }
}

#[inline(always)]
fn limits(ty: Primitive) -> (i128, i128) {
    match ty {
        Primitive::U64 => (0, u64::MAX.into()),
        Primitive::I64 => (i64::MIN.into(), i64::MAX.into()),
        Primitive::U32 => (0, u32::MAX.into()),
        _ => (i32::MIN.into(), i32::MAX.into()),
    }
}

#[inline(always)]
fn is_wide_integer(ty: Primitive) -> bool {
    matches!(ty, Primitive::U32 | Primitive::I32 | Primitive::U64 | Primitive::I64)
}

/// Gives the result of one operation whose operands are not all uniform, if that is linear in the area.
pub(super) type Rule = fn(&Linear, &Linear, &Area) -> Option<Linear>;

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    /// Evaluates the rule with `$TYPE` as a constant, so that it decides nothing as it runs.
    macro_rules! for_type {
        ($ty:expr, $TYPE:ident => $rule:expr) => {
            for_type!($ty, $TYPE => $rule; U32 I32 U64 I64)
        };
        ($ty:expr, $TYPE:ident => $rule:expr; $($variant:ident)*) => {
            match $ty {
                $(Primitive::$variant => {
                    const $TYPE: Primitive = Primitive::$variant;
                    $rule
                })*
                _ => return None,
            }
        };
    }
    macro_rules! for_binary {
        ($op:expr, $ty:expr; $($variant:ident)*) => {
            match $op {
                $(Binary::$variant => for_type!($ty, TYPE => |a, b, area| binary(Binary::$variant, TYPE, *a, *b, area)),)*
                _ => return None,
            }
        };
    }
    Some(match operation {
        Operation::Successor(ty) => for_type!(ty, TYPE => |a, _, _| a.plus(Linear::uniform(1), TYPE)),
        Operation::Binary(op, ty) => for_binary!(op, ty; Add Sub Mul Div Rem And Shl Shr Min Max Eq Ne Lt Le),
        Operation::Fits(Binary::Add, ty) => for_type!(ty, TYPE => |a, b, area| fits(Binary::Add, TYPE, *a, *b, area)),
        Operation::Fits(Binary::Sub, ty) => for_type!(ty, TYPE => |a, b, area| fits(Binary::Sub, TYPE, *a, *b, area)),
        Operation::Fits(_, ty) => for_type!(ty, TYPE => |a, b, area| fits(Binary::Mul, TYPE, *a, *b, area)),
        Operation::Cast { from, to } if !is_wide_integer(from) || !is_wide_integer(to) => return None,
        Operation::Cast { from, to } if Width::of(from) >= Width::of(to) => {
            for_type!(to, TYPE => |a, _, _| Some(Linear { origin: wrap(a.origin, TYPE), ..*a }))
        }
        Operation::Cast { from, .. } => for_type!(from, TYPE => |a, _, area| {
            let first = a.bounds(TYPE, area)?.first as u64;
            let to_first = Linear { origin: 0, ..*a }.reach(area).0;
            Some(Linear { origin: first.wrapping_sub(to_first), ..*a })
        }),
        _ => return None,
    })
}

/// True, if the result fits in every lane.
#[inline(never)]
fn fits(op: Binary, ty: Primitive, a: Linear, b: Linear, area: &Area) -> Option<Linear> {
    let a = a.bounds(ty, area)?;
    let b = b.bounds(ty, area)?;
    let (lowest, highest) = limits(ty);
    let fits = |x, y| op.exact(x, y).is_some_and(|exact| (lowest..=highest).contains(&exact));
    let all_fit = [a.least, a.greatest].into_iter().all(|x| fits(x, b.least) && fits(x, b.greatest));
    all_fit.then_some(Linear::uniform(1))
}

#[inline(always)]
fn binary(op: Binary, ty: Primitive, a: Linear, b: Linear, area: &Area) -> Option<Linear> {
    // A factor that is large as an unsigned number may be small as a signed one, and the product wraps alike.
    let factor =
        |value: Linear| if Width::of(ty) == Width::Long { value.origin as i64 } else { value.origin as i32 as i64 };
    let number = number(b.origin, ty);
    match op {
        Binary::Add => a.plus(b, ty),
        Binary::Sub => a.plus(b.times(-1, ty)?, ty),
        Binary::Mul if b.is_uniform() => a.times(factor(b), ty),
        Binary::Mul if a.is_uniform() => b.times(factor(a), ty),
        Binary::Shl if b.is_uniform() && b.origin < 32 => a.times(1 << b.origin, ty),
        Binary::Div if b.is_uniform() => a.quotient(number, ty, area).map(Linear::uniform),
        Binary::Shr if b.is_uniform() && b.origin < 64 => a.quotient(1 << b.origin, ty, area).map(Linear::uniform),
        Binary::Rem if b.is_uniform() => a.remainder(number, ty, area),
        Binary::And if b.is_uniform() && number & (number + 1) == 0 => a.remainder(number + 1, ty, area),
        Binary::Min | Binary::Max => {
            let a_is_less = compare(Binary::Le, a.bounds(ty, area)?, b.bounds(ty, area)?)?;
            Some(if a_is_less == (op == Binary::Min) { a } else { b })
        }
        Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le => {
            let truth = compare(op, a.bounds(ty, area)?, b.bounds(ty, area)?)?;
            Some(Linear::uniform(truth.into()))
        }
        _ => None,
    }
}

/// The outcome, if the bounds decide it.
#[inline(always)]
fn compare(op: Binary, a: Bounds, b: Bounds) -> Option<bool> {
    let less = |a: Bounds, b: Bounds| match () {
        () if a.greatest < b.least => Some(true),
        () if a.least >= b.greatest => Some(false),
        () => None,
    };
    let are_apart = a.greatest < b.least || b.greatest < a.least;
    match op {
        Binary::Lt => less(a, b),
        Binary::Le => less(b, a).map(|is_greater| !is_greater),
        _ => are_apart.then_some(op == Binary::Ne),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const TYPES: [Primitive; 4] = [Primitive::U32, Primitive::I32, Primitive::U64, Primitive::I64];

    fn operations(ty: Primitive) -> Vec<Operation> {
        use Binary::*;
        let binaries = [Add, Sub, Mul, Div, Rem, And, Shl, Shr, Min, Max, Eq, Ne, Lt, Le];
        let mut all = Vec::from(binaries.map(|op| Operation::Binary(op, ty)));
        all.extend([Add, Sub, Mul].map(|op| Operation::Fits(op, ty)));
        all.extend(TYPES.map(|to| Operation::Cast { from: ty, to }));
        all.push(Operation::Successor(ty));
        all
    }

    /// Near the places where some type wraps.
    fn any_linear() -> impl Strategy<Value = Linear> {
        let border = prop::sample::select(vec![0, 0, 0, 64, 1 << 31, 1 << 32, 1 << 63]);
        let step = || prop_oneof![3 => Just(0i64), 3 => -3..4i64, 1 => any::<i32>().prop_map(i64::from)];
        (border, -20..20i64, step(), step()).prop_map(|(border, offset, row_step, column_step): (u64, _, _, _)| {
            Linear { origin: border.wrapping_add_signed(offset), row_step, column_step }
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, ..crate::graph::seeded() })]
        #[test]
        fn each_rule_gives_what_each_lane_would(a in any_linear(), b in any_linear(), corner in (0..3usize, 0..9usize), size in (1..4usize, 1..9usize)) {
            let area = Area { first_lane: 0, first_row: corner.0, first_column: corner.1, rows: size.0, columns: size.1 };
            for ty in TYPES {
                let [a, b] = [a, b].map(|value| Linear { origin: wrap(value.origin, ty), ..value });
                for operation in operations(ty) {
                    let Some(result) = rule(operation).and_then(|rule| rule(&a, &b, &area)) else { continue };
                    if matches!(operation, Operation::Binary(Binary::Shr, _)) && b.origin >= ty.bits().into() {
                        continue;
                    }
                    for row in area.first_row..area.first_row + area.rows {
                        for column in area.first_column..area.first_column + area.columns {
                            let [x, y] = [a, b].map(|value| wrap(value.at(row as i64, column as i64), ty));
                            let got = operation.result().leaf_of(result.at(row as i64, column as i64).into());
                            prop_assert_eq!(got, operation.function().apply(x, y, 0), "{:?} of {} and {}", operation, x, y);
                        }
                    }
                }
            }
        }
    }
}
