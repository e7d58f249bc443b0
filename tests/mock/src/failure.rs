//! Commands that fail on the device, and queues that keep the error for good, as rusticl's do.
//!
//! With `keeps-errors`, a fill or a kernel fails if its pattern or an argument starts with the `u32` `0xdead_fa11`. So
//! does any command that waits for one that failed, or comes after one on its queue. PoCL gets a marker in its place.
//!
//! What has failed is never released, so that no new object can have its address.

use crate::answers::Room;
use crate::role::ROLE;
use crate::{Raw, real};
use opencl_sys::*;
use std::collections::BTreeSet;
use std::ptr::null_mut;
use std::sync::Mutex;

const DOOM: u32 = 0xdead_fa11;

/// The addresses of events and queues.
static FAILED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
/// The address of a kernel, and the index of an argument that dooms it.
static DOOMED: Mutex<BTreeSet<(usize, u32)>> = Mutex::new(BTreeSet::new());

fn has_failed(object: Raw) -> bool {
    ROLE.keeps_errors && FAILED.lock().unwrap().contains(&object.addr())
}

pub fn dooms(bytes: &[u8]) -> bool {
    ROLE.keeps_errors && bytes.starts_with(&DOOM.to_ne_bytes())
}

pub fn note_argument(kernel: Raw, index: u32, value: &[u8]) {
    if dooms(value) {
        DOOMED.lock().unwrap().insert((kernel.addr(), index));
    } else if ROLE.keeps_errors {
        DOOMED.lock().unwrap().remove(&(kernel.addr(), index));
    }
}

pub fn is_doomed(kernel: Raw) -> bool {
    ROLE.keeps_errors && DOOMED.lock().unwrap().iter().any(|&(doomed, _)| doomed == kernel.addr())
}

/// # Safety
/// The list has that many events.
unsafe fn any_has_failed(count: u32, events: *const Raw) -> bool {
    // SAFETY: the caller vouches for the list.
    (0..count as usize).any(|index| has_failed(unsafe { *events.add(index) }))
}

/// What all calls that enqueue have in common.
pub struct Command {
    pub queue: Raw,
    pub count: u32,
    pub waits: *const Raw,
    pub event: *mut Raw,
    pub blocks: bool,
    pub is_doomed: bool,
}

impl Command {
    /// Calls `real_call`, unless the command is to fail.
    ///
    /// # Safety
    /// The fields are as OpenCL requires.
    pub unsafe fn enqueue(self, real_call: impl FnOnce() -> i32) -> i32 {
        let Self { queue, count, waits, event, blocks, is_doomed } = self;
        // SAFETY: the caller vouches for the fields, and the marker's event is ours.
        unsafe {
            if !is_doomed && !has_failed(queue) && !any_has_failed(count, waits) {
                return real_call();
            }
            let mut marker = null_mut();
            assert_eq!(real::clEnqueueMarkerWithWaitList(queue, count, waits, &mut marker), CL_SUCCESS);
            real::clRetainCommandQueue(queue);
            FAILED.lock().unwrap().extend([queue.addr(), marker.addr()]);
            if blocks {
                real::clWaitForEvents(1, &marker);
                return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
            }
            if !event.is_null() {
                real::clRetainEvent(marker);
                event.write(marker);
            }
        }
        CL_SUCCESS
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clWaitForEvents(count: u32, events: *const Raw) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract.
    unsafe {
        match real::clWaitForEvents(count, events) {
            CL_SUCCESS if any_has_failed(count, events) => CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            status => status,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clFinish(queue: Raw) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract.
    match unsafe { real::clFinish(queue) } {
        CL_SUCCESS if has_failed(queue) => CL_OUT_OF_RESOURCES,
        status => status,
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetEventInfo(event: Raw, query: u32, bytes: usize, start: Raw, needed: *mut usize) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract, and a status is one `cl_int`.
    unsafe {
        let ask = |bytes, start, needed| real::clGetEventInfo(event, query, bytes, start, needed);
        if query == CL_EVENT_COMMAND_EXECUTION_STATUS && has_failed(event) {
            let status = match real::value(ask) {
                CL_COMPLETE => CL_OUT_OF_RESOURCES,
                unfinished => unfinished,
            };
            return Room { bytes, start, needed }.give(&status.to_ne_bytes());
        }
        ask(bytes, start, needed)
    }
}
