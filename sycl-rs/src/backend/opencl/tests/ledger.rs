//! Counts the calls that reach the driver, and makes a chosen one fail.

use super::super::ffi::Kind;
use crate::backend::locks::lock;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::thread::Builder;

pub(super) struct Ledger {
    /// The calls since it was armed, by name.
    pub calls: BTreeMap<&'static str, usize>,
    /// Which call of which function is to fail, and how. It is taken when it does.
    pub fault: Option<(&'static str, usize, i32)>,
    /// Objects that the driver gave, less those that it was given back.
    pub alive: isize,
    /// The events that it gave since it was armed.
    pub events: usize,
    /// If set, the system refuses the back end's threads, and this counts them.
    pub refused_threads: Option<usize>,
}

pub(super) static LEDGER: Mutex<Ledger> =
    Mutex::new(Ledger { calls: BTreeMap::new(), fault: None, alive: 0, events: 0, refused_threads: None });
/// The ledger is the process's, so the tests take turns.
pub(super) static TURN: Mutex<()> = Mutex::new(());

/// Stands between the library and the driver.
pub fn intercept(name: &'static str, call: impl FnOnce() -> Option<i32>) -> Option<i32> {
    let mut ledger = lock(&LEDGER);
    let count = *ledger.calls.entry(name).and_modify(|count| *count += 1).or_insert(1);
    let fault = ledger.fault.take_if(|fault| (fault.0, fault.1) == (name, count)).map(|fault| fault.2);
    drop(ledger);
    // A release that fails is still made, or the count could not balance.
    let is_release = name.starts_with("clRelease");
    let status = if fault.is_none() || is_release { call() } else { None };
    if status == Some(0) {
        lock(&LEDGER).alive += isize::from(name.starts_with("clCreate")) - isize::from(is_release);
    }
    fault.or(status)
}

/// No system has room for such a stack.
pub fn intercept_thread(builder: Builder) -> Builder {
    let Some(refused) = &mut lock(&LEDGER).refused_threads else { return builder };
    *refused += 1;
    builder.stack_size(usize::MAX / 4)
}

/// Events come out of enqueues, whose names do not show it.
pub fn adopted(kind: Kind) {
    if let Kind::Event = kind {
        let mut ledger = lock(&LEDGER);
        (ledger.alive, ledger.events) = (ledger.alive + 1, ledger.events + 1);
    }
}

pub(super) fn arm(fault: Option<(&'static str, usize, i32)>) {
    let mut ledger = lock(&LEDGER);
    (ledger.calls, ledger.fault, ledger.events) = (BTreeMap::new(), fault, 0);
}

pub(super) fn count(name: &str) -> usize {
    lock(&LEDGER).calls.get(name).copied().unwrap_or(0)
}
