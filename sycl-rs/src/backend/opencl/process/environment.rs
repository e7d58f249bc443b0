//! Gives the program back its environment, so that its children inherit what it had.
//!
//! The loader that comes with CUDA cuts `OCL_ICD_FILENAMES` at its first `:`, in place, and a child then finds only the
//! first driver. PoCL sets `HWLOC_PLUGINS_PATH`, which takes away a child's hwloc plugins.

use crate::backend::locks::lock;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::sync::Mutex;

/// Of two variables with one name, `getenv` finds the first.
fn variables() -> BTreeMap<OsString, OsString> {
    let mut all = BTreeMap::new();
    for (name, value) in env::vars_os() {
        all.entry(name).or_insert(value);
    }
    all
}

/// Makes a call in which a driver starts, and undoes its changes. `call` must not come here again.
pub fn keeping_environment<T>(call: impl FnOnce() -> T) -> T {
    // A second thread would take the first one's driver's variables for the program's.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    let before = variables();
    let value = call();
    let after = variables();

    // SAFETY: Rust's readers, and `Command`, take the lock that these calls take. A thread that reads from C has no such
    // lock, but nothing is written unless a driver has just written the same variable, with no lock at all. So a program
    // that was sound during the call still is. For the same reason the change is not the program's: it may not write
    // while a driver reads.
    unsafe {
        for name in after.keys().filter(|&name| !before.contains_key(name)) {
            env::remove_var(name);
        }
        for (name, value) in before.iter().filter(|&(name, value)| after.get(name) != Some(value)) {
            env::set_var(name, value);
        }
    }
    value
}
