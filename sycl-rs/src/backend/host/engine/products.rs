//! Runs a loop such as `for k in 0..n { sum += a[[y, k]] * b[[k, x]] }` as one step. It is the heart of a matrix product
//! or a convolution, and step by step it would take five times as long. Terms are added in their order, so no bit changes.
//!
//! Its indices are affine in the counter, so the addresses of three rounds give all the others. If they do not suit, or
//! one lies outside, the loop runs as usual.

use super::loops::{Factor, ProductLoop, Terms};
use super::machine::{Context, Machine};
use super::mask::CHUNK;
use super::plan::{Compute, Plan, Step};
use super::registers::Width;
use crate::backend::interpreter::arithmetic::Operation;
use crate::backend::interpreter::code::Register;
use crate::compiler::ir::{Binary, Intrinsic, Primitive};
use std::ops::Range;

/// A factor that steps over rows of a matrix touches a page for each term, so only so many are taken at a time.
const TERMS_AT_A_TIME: usize = 32;

pub(super) struct Products {
    counter: Register,
    start: Register,
    end: Register,
    /// The steps that compute the indices and load the factors.
    factors: Range<usize>,
    sum: Register,
    ty: Primitive,
    body: ProductLoop,
    /// The position after the loop.
    exit: usize,
}

impl Products {
    /// Recognises such a loop by the step that sets its counter.
    pub fn starting_at(steps: &[Step], at: usize, plan: &Plan) -> Option<Self> {
        let [
            Step::Assign { from: start, to: counter, .. },
            Step::Compute(test),
            Step::Branch { otherwise: exit, .. },
            ..,
        ] = steps[at..]
        else {
            return None;
        };
        let first = at + 3;
        let [
            ref factors @ ..,
            Step::Compute(term),
            Step::Assign { .. },
            Step::Advance { body, .. },
            _,
            Step::Repeat { .. },
        ] = steps[first..exit]
        else {
            return None;
        };
        let (sum, _) = term.variable?;
        let (ty, is_fused) = multiply_add(&term)?;
        let mut loaded = Vec::new();
        // The registers that change with the counter.
        let mut changing = vec![counter];
        for step in factors {
            let (to, changes) = match *step {
                Step::Load { access, to, .. } => {
                    let access = &plan.accesses[access];
                    if access.ty.bytes() != ty.bytes() || access.index.iter().any(|index| loaded.contains(index)) {
                        return None;
                    }
                    loaded.push(to);
                    (to, false)
                }
                Step::Compute(compute) if !compute.operands.iter().any(|it| *it == sum || loaded.contains(it)) => {
                    let [a, b, c] = compute.operands.map(|operand| changing.contains(&operand));
                    let is_affine = match compute.operation {
                        Operation::Binary(Binary::Add | Binary::Sub, Primitive::USIZE) => true,
                        Operation::Binary(Binary::Mul, Primitive::USIZE) => !(a && b),
                        _ => !(a || b || c),
                    };
                    if !is_affine {
                        return None;
                    }
                    (compute.to, a || b)
                }
                _ => return None,
            };
            changing.retain(|&register| register != to);
            changing.extend(changes.then_some(to));
        }
        let [a, b, addend] = term.operands;
        let is_match = body == first
            && test.operation == Operation::Binary(Binary::Lt, Primitive::USIZE)
            && addend == sum
            && (loaded == [a, b] || loaded == [b, a]);
        is_match.then(|| Self {
            counter,
            start,
            end: test.operands[1],
            factors: first..first + factors.len(),
            sum,
            ty,
            body: ProductLoop::new(plan.loops.set, ty, is_fused),
            exit,
        })
    }
}

/// The type of a step that computes `a * b + c`, and whether it rounds only once.
fn multiply_add(compute: &Compute) -> Option<(Primitive, bool)> {
    match compute.operation {
        Operation::Call(Intrinsic::Fma, ty) => Some((ty, true)),
        Operation::Binary(Binary::Add, ty) if compute.first == Some(Binary::Mul) => Some((ty, false)),
        _ => None,
    }
}

/// Where one round finds a factor: the address of the first lane, and the steps to the next row and column.
type Place = (*mut u8, [isize; 2]);

impl Machine<'_> {
    #[inline(never)]
    pub fn sum_products(&mut self, products: &Products, position: &mut usize, cx: &Context<'_>) {
        // The indices take the registers of values that are no longer needed, which the start may be.
        self.registers.copy(products.start, products.counter, Width::INDEX, &self.active);
        let Some(start) = self.registers.uniform(products.counter) else { return };
        match self.sum_products_from(start, products, cx) {
            Some(()) => *position = products.exit,
            None => self.registers.set_uniform(products.counter, Width::INDEX, start),
        }
    }

    fn sum_products_from(&mut self, start: u64, products: &Products, cx: &Context<'_>) -> Option<()> {
        let end = self.registers.uniform(products.end)?;
        let count = isize::try_from(end.checked_sub(start)?).ok()?;
        let area = self.active.area;
        if count < 2 || !self.active.is_dense() || !area.columns.is_multiple_of(CHUNK) {
            return None;
        }
        let firsts = self.find_factors(start, products, cx)?;
        let seconds = self.find_factors(start + 1, products, cx)?;
        let lasts = self.find_factors(end - 1, products, cx)?;
        let factor = |at: usize, wanted_column_step: usize| {
            let (first, steps @ [row_step, column_step]) = firsts[at];
            let distance = |(other, _): Place| other.addr().wrapping_sub(first.addr()) as isize;
            let term_step = distance(seconds[at]);
            let is_even = lasts[at].1 == steps && term_step.checked_mul(count - 1) == Some(distance(lasts[at]));
            (is_even && seconds[at].1 == steps && column_step == wanted_column_step as isize).then_some(Factor {
                first,
                row_step,
                term_step,
            })
        };
        let bytes = products.ty.bytes();
        let (common, own) = factor(0, 0).zip(factor(1, bytes)).or_else(|| factor(1, 0).zip(factor(0, bytes)))?;

        let sums = self.registers.open(products.sum, Width::of(products.ty)).wrapping_add(area.first_lane * bytes);
        for done in (0..count).step_by(TERMS_AT_A_TIME) {
            let skip =
                |factor: Factor| Factor { first: factor.first.wrapping_offset(done * factor.term_step), ..factor };
            let terms = Terms {
                common: skip(common),
                own: skip(own),
                count: TERMS_AT_A_TIME.min((count - done) as usize),
                chunks_in_row: area.columns / CHUNK,
            };
            // SAFETY: the area lies in the sum's buffer. Each lane's first and last factors lie in a window that no other
            // thread writes, and its other factors lie evenly between them.
            unsafe { products.body.run(sums, &terms, area.rows) };
        }
        Some(())
    }

    fn find_factors(&mut self, round: u64, products: &Products, cx: &Context<'_>) -> Option<[Place; 2]> {
        self.registers.set_uniform(products.counter, Width::INDEX, round);
        let mut places = [None; 2];
        for step in &cx.entry.steps[products.factors.clone()] {
            match *step {
                Step::Compute(ref compute) => self.compute_apart(compute),
                Step::Load { access, .. } => {
                    places = [places[1], Some(cx.memory.locate_unshared(access, &self.registers, &self.active)?)];
                }
                _ => return None,
            }
        }
        Some([places[0]?, places[1]?])
    }
}
