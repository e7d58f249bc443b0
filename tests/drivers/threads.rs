//! A large transfer from a discrete device is shared among threads, and must do without them.

use super::*;
use libc::{c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

static REFUSES: AtomicBool = AtomicBool::new(false);
static REFUSED: AtomicUsize = AtomicUsize::new(0);

/// Stands in for the C library's.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut c_void,
    how: *mut c_void,
    body: *mut c_void,
    argument: *mut c_void,
) -> c_int {
    type Create = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_void, *mut c_void) -> c_int;
    if REFUSES.load(SeqCst) {
        REFUSED.fetch_add(1, SeqCst);
        return libc::EAGAIN;
    }
    // SAFETY: the next function of this name is the C library's, and gets the caller's arguments.
    unsafe {
        let create =
            std::mem::transmute::<*mut c_void, Create>(libc::dlsym(libc::RTLD_NEXT, c"pthread_create".as_ptr()));
        create(thread, how, body, argument)
    }
}

#[test]
#[ignore = "needs PoCL"]
fn staging_does_without_the_threads_that_the_system_refuses() {
    on_each(&["discrete"], |_| {
        let cells = Buffer::<u32>::new(3 << 20)?;
        Queue::new()?.parallel_for(cells.len(), kernel!(|i| cells[i] = i as u32))?.wait()?;
        REFUSES.store(true, SeqCst);
        let fetched = cells.to_vec();
        REFUSES.store(false, SeqCst);
        assert!(fetched?.into_iter().eq(0..3 << 20));
        assert!(REFUSED.load(SeqCst) > 0 || Device::host().max_compute_units() == 1);
        Ok(())
    });
}
