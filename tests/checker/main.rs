//! What only the checking device does. That it runs correct kernels correctly is the conformance suite's business.

mod device;
mod handoffs;
mod loops;
mod meetings;
mod model;
mod races;
mod speed;
mod staging;
mod unwritten;
mod views;

use sycl_rs::checker::Checker;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// A queue whose failures are expected, and so are not printed.
fn queue_on(checker: &Checker) -> Result<Queue> {
    Queue::builder().device(&checker.device()).async_handler(drop).build()
}

/// Runs a launch under several seeds, and returns what each found.
fn findings(launch: impl Fn(&Queue) -> Result<Event>) -> Vec<Option<String>> {
    let finding = |seed| {
        let error = launch(&queue_on(&Checker::new(seed)).unwrap()).unwrap().wait().err()?;
        assert_eq!(error.root_cause().kind(), ErrorKind::KernelFault, "{error}");
        Some(error.root_cause().to_string())
    };
    (0..4).map(finding).collect()
}

#[track_caller]
fn assert_clean(launch: impl Fn(&Queue) -> Result<Event>) {
    assert_eq!(findings(launch).into_iter().flatten().next(), None);
}

/// Every seed finds something that has these words. Returns what seed 0 found.
#[track_caller]
fn assert_found(words: &[&str], launch: impl Fn(&Queue) -> Result<Event>) -> String {
    let mut all = findings(launch);
    for finding in &all {
        let has_words = finding.as_ref().is_some_and(|finding| words.iter().all(|word| finding.contains(word)));
        assert!(has_words, "{finding:?} lacks one of {words:?}");
    }
    all.swap_remove(0).unwrap()
}

/// The place of the line that lies `lines` below this call.
#[track_caller]
fn below(lines: u32) -> String {
    let caller = std::panic::Location::caller();
    format!("{}:{}", caller.file(), caller.line() + lines)
}
