//! Notices that this process is the child of a `fork`.
//!
//! A child has the library's and the drivers' locks as they were at that moment, and none of their threads. So every use
//! of the library is an error there, and nothing that it holds is freed, awaited or reported.

use crate::{Error, ErrorKind, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Makes later forks count. It must come before the first thread or driver starts. A child of an earlier fork is sound.
pub(crate) fn watch() {
    #[cfg(unix)]
    {
        extern "C" fn mark_child() {
            IS_CHILD.store(true, Relaxed);
        }
        // Not a `Once`, which a fork could leave running for ever.
        static IS_WATCHING: AtomicBool = AtomicBool::new(false);
        if !IS_WATCHING.swap(true, Relaxed) {
            // SAFETY: the handler only stores to an atomic, which is allowed in a child.
            unsafe { libc::pthread_atfork(None, None, Some(mark_child)) };
        }
    }
}

#[inline]
pub(crate) fn is_child() -> bool {
    IS_CHILD.load(Relaxed)
}

#[inline]
pub(crate) fn refuse_child() -> Result<()> {
    if is_child() { Err(refusal()) } else { Ok(()) }
}

#[cold]
fn refusal() -> Error {
    let message = "this process was forked after its parent had used sycl-rs, and lacks the threads of the library and \
                   of its drivers; fork before the first use, or start a new program";
    Error::new(ErrorKind::Runtime, message)
}
