//! The loop of a kernel without groups. It is written so that LLVM vectorises it; `benches/suite` guards that.

use super::{Captures, NativeKernel, Partial, Stretch, unravel};
use crate::lang::PlainId;
use crate::lang::facts::Mode;
use crate::lang::held::{Held, LANES, Memories, Races, RangeItem, Sink};
use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

pub(crate) struct RangeKernel<C, S, Id, F> {
    pub captures: (C, S),
    pub body: F,
    pub id: PhantomData<fn(Id)>,
}

/// Names the item that unwinds past it.
struct Witness<'s> {
    id: [usize; 3],
    culprit: &'s Cell<Option<[usize; 3]>>,
}

impl Drop for Witness<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.culprit.set(Some(self.id));
    }
}

#[inline(always)]
fn padded_id(row: [usize; 2], last: usize, dimensions: usize) -> [usize; 3] {
    match dimensions {
        0 | 1 => [last, 0, 0],
        2 => [row[0], last, 0],
        _ => [row[0], row[1], last],
    }
}

impl Stretch<'_> {
    /// The row that holds the linear id `at`, and the part of that row from there on that is in the stretch.
    #[inline(always)]
    fn row(&self, at: usize, dimensions: usize) -> ([usize; 2], Range<usize>) {
        if dimensions <= 1 {
            return ([0; 2], at..self.ids.end);
        }
        let ([a, b, c], last) = (unravel(at, self.space.global), dimensions.saturating_sub(1));
        let start = [a, b, c][last];
        ([a, b], start..self.space.global[last].min(start + (self.ids.end - at)))
    }
}

impl<C: Held, S: Sink, Id: PlainId, F: Fn(Mode<'_, (C, Id)>) -> Option<S::Value> + Copy> RangeKernel<C, S, Id, F> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_with(&self, stretch: &Stretch<'_>, races: Races) -> Partial {
        let (mut captures, mut partial, dimensions) = (self.captures, Default::default(), Id::KIND.dimensions());
        captures.bind(&mut Memories(stretch.memories), races, &mut partial);
        let mut at = stretch.ids.start;
        while at < stretch.ids.end {
            let (row, mut rest) = stretch.row(at, dimensions);
            while !rest.is_empty() {
                let first_lane = at % LANES;
                let most = if <(C, S)>::HAS_LANES { LANES - first_lane } else { usize::MAX };
                let part = rest.start..rest.start + rest.len().min(most);
                (at, rest.start) = (at + part.len(), part.end);
                for last in part.clone() {
                    let mut captures = captures;
                    let id = padded_id(row, last, dimensions);
                    captures.enter(RangeItem { id, dimensions, lane: first_lane + (last - part.start) });
                    let witness = Witness { id, culprit: stretch.culprit };
                    if let Some(value) = (self.body)(Mode::Run((captures.0, Id::new(row, last, stretch.space)))) {
                        captures.1.take(value);
                    }
                    std::mem::forget(witness);
                }
            }
        }
        <(C, S)>::join_lanes(&mut partial);
        Box::new(partial)
    }

    /// With `Impossible` as a constant, no atomic is left in the loop.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn run_specialised(&self, stretch: &Stretch<'_>) -> Partial {
        match stretch.races {
            Races::Impossible => self.run_with(stretch, Races::Impossible),
            Races::Possible => self.run_with(stretch, Races::Possible),
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,bmi2")]
    fn run_wide(&self, stretch: &Stretch<'_>) -> Partial {
        self.run_specialised(stretch)
    }
}

impl<C: Held, S: Sink, Id: PlainId, F> NativeKernel for RangeKernel<C, S, Id, F>
where
    F: Fn(Mode<'_, (C, Id)>) -> Option<S::Value> + Copy + Send + Sync,
{
    fn captures(&self) -> &dyn Captures {
        &self.captures
    }

    fn run(&self, stretch: &Stretch<'_>) -> Partial {
        #[cfg(target_arch = "x86_64")]
        if const { Id::KIND.dimensions() > 0 } && super::has_wide_instructions() {
            // SAFETY: the processor has these features.
            return unsafe { self.run_wide(stretch) };
        }
        if cfg!(target_arch = "x86_64") { self.run_with(stretch, stretch.races) } else { self.run_specialised(stretch) }
    }
}
