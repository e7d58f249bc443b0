//! Linear forms: a constant plus multiples of unknown integers. They are exact, and never wrap.
//!
//! Their sizes are limited, so that a form's extremes over atoms of up to 65 bits fit an `i128`.

use smallvec::SmallVec;

/// An unknown integer. It keeps one value for as long as anything refers to it.
pub(super) type Atom = usize;

const MOST_TERMS: usize = 8;
const LARGEST_FACTOR: u128 = 1 << 40;
const LARGEST_CONSTANT: u128 = 1 << 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Form {
    pub constant: i128,
    /// By atom, oldest first. No factor is zero.
    pub terms: SmallVec<[(Atom, i64); 3]>,
}

impl From<i128> for Form {
    fn from(constant: i128) -> Self {
        Self { constant, terms: SmallVec::new() }
    }
}

pub(super) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Form {
    pub fn atom(atom: Atom) -> Self {
        Self { constant: 0, terms: SmallVec::from_slice(&[(atom, 1)]) }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_atom(&self) -> Option<Atom> {
        if let ([(atom, 1)], 0) = (&self.terms[..], self.constant) { Some(*atom) } else { None }
    }

    /// `self + constant`.
    pub fn offset(&self, constant: i128) -> Self {
        Self { constant: self.constant + constant, terms: SmallVec::from_slice(&self.terms) }
    }

    /// `constant - self`.
    pub fn taken_from(&self, constant: i128) -> Self {
        let terms = self.terms.iter().map(|&(atom, factor)| (atom, -factor)).collect();
        Self { constant: constant - self.constant, terms }
    }

    /// `times * self + other_times * other`, unless that is too large.
    pub fn combined(&self, times: i128, other: &Self, other_times: i128) -> Option<Self> {
        let mix = |a: i128, b: i128, limit: u128| {
            a.checked_mul(times)?.checked_add(b.checked_mul(other_times)?).filter(|sum| sum.unsigned_abs() <= limit)
        };
        let mut sum = Self::from(mix(self.constant, other.constant, LARGEST_CONSTANT)?);
        let mut left = self.terms.iter().peekable();
        let mut right = other.terms.iter().peekable();
        while let Some(atom) = [left.peek(), right.peek()].into_iter().flatten().map(|term| term.0).min() {
            let [a, b] =
                [&mut left, &mut right].map(|side| side.next_if(|term| term.0 == atom).map_or(0, |term| term.1));
            let factor = mix(a.into(), b.into(), LARGEST_FACTOR)? as i64;
            if factor != 0 {
                sum.terms.push((atom, factor));
            }
        }
        (sum.terms.len() <= MOST_TERMS).then_some(sum)
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        self.combined(1, other, 1)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.combined(1, other, -1)
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        self.combined(factor, &0.into(), 0)
    }

    /// The form with the smallest factors that is negative exactly when this one is.
    pub fn reduced(mut self) -> Self {
        let divisor = self.terms.iter().fold(0, |divisor, term| gcd(term.1, divisor));
        if divisor > 1 {
            for (_, factor) in &mut self.terms {
                *factor /= divisor;
            }
            self.constant = self.constant.div_euclid(divisor.into());
        }
        self
    }

    /// A bit for each atom. Forms whose signatures are disjoint share none.
    pub fn signature(&self) -> u64 {
        self.terms.iter().fold(0, |bits, term| bits | 1 << (term.0 % 64))
    }
}
