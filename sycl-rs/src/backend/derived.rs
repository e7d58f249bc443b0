//! What a back end makes of a kernel once, and keeps as long as the kernel is kept.

use super::locks::lock;
use crate::compiler::Kernel;
use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Mutex;

type Kept = &'static (dyn Any + Send + Sync);

/// By the kernel's address, and the type of the thing.
static ALL: Mutex<BTreeMap<(usize, TypeId), Kept>> = Mutex::new(BTreeMap::new());

/// The kernel's `T`. No lock is held while `make` runs, so another thread may be first.
pub(super) fn derived<T: Any + Send + Sync, E>(
    kernel: &'static Kernel,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<&'static T, E> {
    let key = (std::ptr::from_ref(kernel).addr(), TypeId::of::<T>());
    let found = lock(&ALL).get(&key).copied();
    let kept = match found {
        Some(kept) => kept,
        None => {
            let made = make()?;
            *lock(&ALL).entry(key).or_insert_with(|| Box::leak(Box::new(made)))
        }
    };
    Ok(kept.downcast_ref().expect("its type is in its key"))
}
