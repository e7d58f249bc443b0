//! Runs generated kernels on the default device, and compares each with the same text as plain Rust.
//! `docs/internals/random-kernels.md` describes the method.

mod accuracy;
mod cells;
mod inputs;
mod memory;
mod trial;

use memory::{Buffers, Memory, Row};
use sycl_rs::{Event, Queue};
use sycl_rs_random_generator::Number;

/// What generated source names.
pub mod prelude {
    pub use crate::cells::{Cells, Pointer};
    pub use crate::memory::{Buffers, Item, Memory, Pair, Row, Turn};
    pub use crate::{Case, Inexact, Inputs};
    pub use sycl_rs::{Accessor, DeviceCopy, Event, Float, Integer, NdItem, NdRange, Queue, Scalar, device, kernel};
    pub use sycl_rs_random_generator::Number;
}

/// One generated kernel.
pub struct Case {
    /// Its seed, or the type whose methods it applies.
    pub name: &'static str,
    /// Its source, for a report.
    pub text: &'static str,
    /// Runs one item as plain Rust, given the values to capture.
    pub plain: fn(usize, Memory<'_>, &Row),
    /// Submits that many items.
    pub launch: fn(&Queue, usize, &Buffers, &Row) -> sycl_rs::Result<Event>,
    /// What to run it on.
    pub inputs: Inputs,
    /// What may write the last column of a float output.
    pub inexact: &'static [Inexact],
    /// Whether Rust goes through a `Deref` of the user's. Only then may the kernel be refused.
    pub goes_through_deref: bool,
}

/// Where a kernel's inputs come from.
pub enum Inputs {
    /// Random rows.
    Random {
        /// Decides all inputs.
        seed: u64,
        /// How many sets of captures and buffer lengths to try.
        rounds: usize,
        /// Whether the range is long, and the kernel's outputs transposed.
        is_long: bool,
    },
    /// For each selector, all combinations of the edge values of these types.
    Edges(&'static [&'static [Number]]),
}

/// A call of a method whose result a device may round differently.
pub struct Inexact {
    /// Its name.
    pub method: &'static str,
    /// The selector of the rows that call it, or `None` for all rows.
    pub selector: Option<usize>,
}

/// Runs the cases, and prints each difference and then one line of counts. If `RANDOM_KERNELS` is set, it runs only
/// those that it names, with commas between.
///
/// # Panics
/// If anything differs, or if too few inputs ran to the end for the comparison to mean much.
pub fn compare(cases: &[Case]) {
    // Expected faults are read from their events.
    let queue = Queue::builder().async_handler(drop).build().expect("the default device");
    let (mut counts, mut differing) = (trial::Counts::default(), Vec::new());
    let only = std::env::var("RANDOM_KERNELS").ok();
    let is_wanted = |case: &&Case| only.as_ref().is_none_or(|only| only.split(',').any(|name| name == case.name));
    let cases: Vec<_> = cases.iter().filter(is_wanted).collect();
    for case in &cases {
        let mut trial =
            trial::Trial { queue: &queue, case, counts: &mut counts, differences: Vec::new(), was_refused: false };
        inputs::run(&mut trial);
        trial.counts.refused += usize::from(trial.was_refused);
        if !trial.differences.is_empty() {
            println!("=== {} differs\n{}\n--- {}", case.name, case.text, trial.differences.join("\n--- "));
            differing.push(case.name);
        }
    }
    println!("counts: kernels={} differing={} {counts} on {}", cases.len(), differing.len(), queue.device());
    assert!(differing.is_empty(), "these kernels differ from plain Rust: {differing:?}");
    assert!(cases.len() < 10 || counts.finished * 2 > counts.inputs, "most inputs panicked");
}
