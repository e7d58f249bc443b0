//! Each algorithm against std, with seeded inputs, on the device that `SYCL_RS_DEVICE` selects.
//!
//! The tests in `own` use the layout that the device gets. The others force one on it, which only code inside the crate
//! can do, so that a machine with no GPU still runs a GPU's kernels.

mod compactions;
mod matrices;
mod memory;
mod reductions;
mod sequences;

pub(crate) use memory::count_scratch;

use crate::layout::{Layout, WIDE_LOCAL_BYTES};
use fastrand::Rng;
use std::cell::Cell;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

thread_local!(static FORCED: Cell<Option<Layout>> = const { Cell::new(None) });

pub(crate) fn forced_layout() -> Option<Layout> {
    FORCED.get()
}

/// What one test runs with.
struct Trial {
    queue: Queue,
    rng: Rng,
    /// Oclgrind and the checker interpret each instruction, so they get only the lengths that reach new code.
    is_simulated: bool,
}

impl Trial {
    fn new(layout: impl FnOnce(Layout) -> Layout) -> Result<Self> {
        let queue = Queue::new()?;
        FORCED.set(Some(layout(Layout::of(&queue))));
        let is_simulated = queue.device().platform().name() == "Oclgrind" || queue.device().has(Aspect::Checking);
        Ok(Self { is_simulated, queue, rng: Rng::with_seed(7) })
    }

    /// Edge cases, primes and random lengths. The longest takes several groups in any layout.
    fn lengths(&mut self) -> Vec<usize> {
        let mut lengths = vec![0, 1, 257, 13_001];
        if !self.is_simulated {
            lengths.extend([2, 31, 4096, 7936, self.rng.usize(..2000), self.rng.usize(20_000..40_000)]);
            if self.queue.device().has(Aspect::Gpu) {
                lengths.extend([1 << 19, self.rng.usize(..1 << 20), 2_000_003]);
            }
        }
        lengths
    }

    fn has_f64(&self) -> bool {
        self.queue.device().has(Aspect::Fp64)
    }

    /// Whether a call that computes in `f64` was accepted. A device that lacks the type must refuse it.
    fn needing_f64<T>(&self, outcome: Result<T>) -> Result<bool> {
        match outcome {
            Err(error) if !self.has_f64() && error.kind() == ErrorKind::KernelNotSupported => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    fn vec<T>(&mut self, len: usize, mut element: impl FnMut(&mut Rng) -> T) -> Vec<T> {
        (0..len).map(|_| element(&mut self.rng)).collect()
    }
}

/// Names the first difference, where `assert_eq!` would print everything.
#[track_caller]
fn assert_same<T: DeviceCopy + PartialEq + std::fmt::Debug, const D: usize>(got: &Buffer<T, D>, expected: &[T]) {
    let (shape, got) = (got.shape(), got.to_vec().unwrap());
    assert_eq!(got.len(), expected.len());
    if let Some(at) = got.iter().zip(expected).position(|(got, expected)| got != expected) {
        panic!("element {at} of {shape:?} is {:?}, not {:?}", got[at], expected[at]);
    }
}

macro_rules! tests {
    ($($name:ident: $layout:expr, [$($module:ident::$property:ident),* $(,)?];)*) => {$(
        mod $name {
            use super::*;

            $(
                #[test]
                fn $property() -> Result<()> {
                    $module::$property(&mut Trial::new($layout)?)
                }
            )*
        }
    )*};
}

tests! {
    own: |own| own, [
        reductions::sums, reductions::no_identity, reductions::extremes, reductions::histograms, reductions::even_bins,
        sequences::scans, sequences::scans_keep_order, sequences::float_scans_repeat, sequences::integer_sorts,
        sequences::float_sorts, sequences::stable_sorts, sequences::large_elements, sequences::comparison_sorts,
        sequences::sorts_of_odd_values, sequences::random_numbers,
        compactions::selections, compactions::uniques, compactions::keyed_reductions, compactions::keyed_floats_repeat,
        matrices::transpositions, matrices::products, matrices::rounded_products,
    ];
    serial: |own| Layout { is_gpu: false, is_wide: false, ..own }, [
        reductions::extremes, reductions::histograms,
        sequences::scans, sequences::stable_sorts, sequences::comparison_sorts,
        compactions::selections, compactions::uniques, compactions::keyed_reductions,
        matrices::transpositions, matrices::products,
    ];
    wide: |own| Layout { is_wide: true, may_wait: false, compute_units: 2, local_bytes: own.local_bytes.min(WIDE_LOCAL_BYTES), ..own }, [
        reductions::extremes, reductions::histograms,
        sequences::scans, sequences::scans_keep_order, sequences::integer_sorts, sequences::float_sorts,
        sequences::stable_sorts, sequences::large_elements, sequences::comparison_sorts, sequences::sorts_of_odd_values,
        compactions::selections, compactions::uniques, compactions::keyed_reductions,
        matrices::transpositions, matrices::products,
    ];
    // A GPU whose groups are too small for the wide kernels, and which has no local memory to spare.
    narrow: |own| Layout { is_gpu: true, is_wide: false, local_bytes: 0, ..own }, [
        sequences::stable_sorts, sequences::comparison_sorts,
        compactions::selections, compactions::uniques, compactions::keyed_reductions,
        matrices::products,
    ];
    // A CPU runs each group that has started on a thread of its own, so it can wait too, as long as nothing faults.
    // With so little local memory a tile is one element an item, and a modest input reaches three levels.
    chained: |own| Layout { is_wide: true, may_wait: true, local_bytes: 7 << 10, ..own }, [
        sequences::scans_keep_order, sequences::float_scans_repeat, sequences::long_chains,
        compactions::selections, compactions::uniques, compactions::long_chains_of_counts,
    ];
    // The same with room for a sort's tiles.
    chained_sort: |own| Layout { is_wide: true, may_wait: true, local_bytes: own.local_bytes.min(WIDE_LOCAL_BYTES), ..own }, [
        sequences::integer_sorts, sequences::stable_sorts,
    ];
}
