//! The loop that adds many products to each lane's sum, which stays in the processor's registers meanwhile.

use super::{Body, CHUNK, Compiled, InstructionSet, Lane, conjure, each_lane};
use crate::compiler::ir::Primitive;
use std::marker::PhantomData;

/// A multiplication and an addition take several cycles, so this many chunks are in flight together.
const TOGETHER: usize = 4;

/// Where a factor lies. Steps are in bytes.
#[derive(Clone, Copy)]
pub(in super::super) struct Factor {
    pub first: *const u8,
    pub row_step: isize,
    pub term_step: isize,
}

/// The products for some rows of lanes, which have whole chunks.
pub(in super::super) struct Terms {
    /// One number for each row and term.
    pub common: Factor,
    /// A run of numbers for each row and term.
    pub own: Factor,
    pub count: usize,
    pub chunks_in_row: usize,
}

struct SumOfProducts<T, F>(PhantomData<(T, F)>);

impl<T: Lane, F: Fn(T, T, T) -> T + Copy> Body for SumOfProducts<T, F> {
    type Arguments = Terms;

    #[inline(always)]
    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, terms: &Terms, rows: u64) {
        let Terms { common, own, count, chunks_in_row } = *terms;
        let chunk_bytes = T::WIDTH.chunk_bytes();
        let chunks = rows as usize * chunks_in_row;
        let mut row = 0;
        let mut column = 0;
        for first in (0..chunks).step_by(TOGETHER) {
            // Places past the last chunk repeat it.
            let mut places = [(to, common.first, own.first); TOGETHER];
            for (chunk, place) in (first..).zip(&mut places) {
                *place = (
                    to.wrapping_add((row as usize * chunks_in_row + column) * chunk_bytes),
                    common.first.wrapping_offset(common.row_step.wrapping_mul(row)),
                    own.first.wrapping_offset(own.row_step.wrapping_mul(row)).wrapping_add(column * chunk_bytes),
                );
                if chunk + 1 < chunks {
                    column += 1;
                    if column == chunks_in_row {
                        column = 0;
                        row += 1;
                    }
                }
            }
            // SAFETY: the caller promises these sums, and both factors of each term.
            unsafe {
                let mut sums = [[T::default(); CHUNK]; TOGETHER];
                for (sum, place) in sums.iter_mut().zip(&places) {
                    *sum = T::load(place.0);
                }
                for term in 0..count as isize {
                    for (sum, place) in sums.iter_mut().zip(&places) {
                        let a = place.1.offset(term * common.term_step).cast::<T>().read();
                        let b = T::load(place.2.offset(term * own.term_step));
                        *sum = each_lane!(lane => conjure::<F>()(a, b[lane], sum[lane]));
                    }
                }
                for (sum, place) in sums.into_iter().zip(&places) {
                    T::store(place.0, sum);
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(in super::super) struct ProductLoop(Compiled<Terms>);

impl ProductLoop {
    /// `is_fused` if a product is not rounded before it is added.
    pub fn new(set: InstructionSet, ty: Primitive, is_fused: bool) -> Self {
        fn of<T: Lane, F: Fn(T, T, T) -> T + Copy>(set: InstructionSet, _: F) -> ProductLoop {
            ProductLoop(set.compile::<SumOfProducts<T, F>>())
        }
        match (ty, is_fused) {
            (Primitive::F32, true) => of(set, |a: f32, b, sum| a.mul_add(b, sum)),
            (Primitive::F32, false) => of(set, |a: f32, b, sum| a * b + sum),
            (_, true) => of(set, |a: f64, b, sum| a.mul_add(b, sum)),
            (_, false) => of(set, |a: f64, b, sum| a * b + sum),
        }
    }

    /// # Safety
    /// The rows' sums lie one after another at `sums`. Each term's factors are valid and aligned, and nothing writes them
    /// meanwhile.
    pub unsafe fn run(self, sums: *mut u8, terms: &Terms, rows: usize) {
        // SAFETY: the caller's promise is the body's.
        unsafe { self.0(sums, terms, rows as u64) }
    }
}
