//! The one door to the OpenCL library: status codes become errors, and objects get an owner.
//!
//! This uses cl3's raw table and not opencl3's wrappers, which always create an event and panic in `Drop`.

use super::process::{keeping_environment, keeping_handlers};
use crate::backend::fork;
use crate::backend::locks::lock;
use crate::{Error, ErrorKind, Result};
use cl3::OpenCl;
use cl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_SUCCESS,
    DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED, error_text,
};
use cl3::event::CL_EVENT_COMMAND_EXECUTION_STATUS;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) type Raw = *mut c_void;

/// Calls a function that returns a status. Needs `unsafe`.
macro_rules! call {
    ($name:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::opencl::ffi::invoke(stringify!($name), |api| api.$name($($argument),*))
    };
}

/// Calls a function that returns a pointer and whose last argument, left out here, is its status. Needs `unsafe`.
macro_rules! obtain {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let mut raw = std::ptr::null_mut();
        $crate::backend::opencl::ffi::invoke(stringify!($name), |api| {
            let mut status = 0;
            raw = api.$name($($argument,)* &mut status)?;
            Some(status)
        })
        .map(|()| raw)
    }};
}

/// Asks an object a question whose answer is one `$ty`. Needs `unsafe`.
macro_rules! query {
    ($name:ident($($object:expr),+; $question:expr) -> $ty:ty) => {{
        let mut answer = std::mem::zeroed::<$ty>();
        let room = (&raw mut answer).cast();
        $crate::backend::opencl::ffi::call!($name($($object,)+ $question, size_of::<$ty>(), room, std::ptr::null_mut()))
            .map(|()| answer)
    }};
}

pub(super) use {call, obtain, query};

static ONE_AT_A_TIME: AtomicBool = AtomicBool::new(false);

/// From now on no two calls overlap. Oclgrind has global tables with no lock.
pub(super) fn serialise_calls() {
    ONE_AT_A_TIME.store(true, Ordering::Relaxed);
}

/// # Safety
/// `function` passes the arguments that OpenCL requires of the call.
#[inline(always)]
pub(super) unsafe fn invoke(name: &'static str, function: impl FnOnce(&OpenCl) -> Option<i32>) -> Result<()> {
    static TURN: Mutex<()> = Mutex::new(());
    // The driver's threads are gone in a child, and its locks may be held. An object is then not even released.
    fork::refuse_child()?;
    let _turn = ONE_AT_A_TIME.load(Ordering::Relaxed).then(|| lock(&TURN));
    #[cfg(test)]
    let function = |api| super::tests::ledger::intercept(name, || function(api));
    let call = || match cl3::load_library() {
        Ok(api) => function(api).unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE),
        Err(_) => DLOPEN_RUNTIME_LOAD_FAILED,
    };
    // These can start a driver or its compiler. The name is a constant, so the others pay nothing for the test.
    let status = match name {
        "clCreateContext" => keeping_environment(|| keeping_handlers(call)),
        "clBuildProgram" => keeping_handlers(call),
        _ => call(),
    };
    if status == CL_SUCCESS { Ok(()) } else { Err(failure(name, status)) }
}

#[cold]
pub(super) fn failure(what: &str, status: i32) -> Error {
    let kind = match status {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_INVALID_BUFFER_SIZE => {
            ErrorKind::MemoryAllocation
        }
        _ => ErrorKind::Runtime,
    };
    Error::new(kind, format!("{what} failed with {} ({status})", error_text(status)))
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Context,
    Queue,
    Memory,
    Program,
    Kernel,
    Event,
}

/// One reference to an OpenCL object.
#[derive(Debug)]
pub(super) struct Owned {
    raw: Raw,
    kind: Kind,
}

// SAFETY: every OpenCL call is thread-safe but `clSetKernelArg`, and each kernel is behind a lock.
unsafe impl Send for Owned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Owned {}

impl Owned {
    /// # Safety
    /// `raw` is an object of this kind, and the caller gives up its reference.
    pub unsafe fn new(kind: Kind, raw: Raw) -> Self {
        #[cfg(test)]
        super::tests::ledger::adopted(kind);
        Self { raw, kind }
    }

    /// A reference of our own to another's object.
    ///
    /// # Safety
    /// `raw` is null, or a live object of this kind.
    pub unsafe fn retain(kind: Kind, raw: Raw) -> Result<Self> {
        if raw.is_null() {
            return Err(Error::invalid(format!("the OpenCL handle is null, and not a {kind:?}")));
        }
        // SAFETY: the caller vouches for the object, and the call gives us one reference.
        unsafe {
            match kind {
                Kind::Context => call!(clRetainContext(raw)),
                Kind::Queue => call!(clRetainCommandQueue(raw)),
                Kind::Memory => call!(clRetainMemObject(raw)),
                Kind::Program => call!(clRetainProgram(raw)),
                Kind::Kernel => call!(clRetainKernel(raw)),
                Kind::Event => call!(clRetainEvent(raw)),
            }
            .map(|()| Self::new(kind, raw))
        }
    }

    pub fn raw(&self) -> Raw {
        self.raw
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: this gives back the one reference that `new` was given. If that fails, the object can only leak.
        let _ = unsafe {
            match self.kind {
                Kind::Context => call!(clReleaseContext(self.raw)),
                Kind::Queue => call!(clReleaseCommandQueue(self.raw)),
                Kind::Memory => call!(clReleaseMemObject(self.raw)),
                Kind::Program => call!(clReleaseProgram(self.raw)),
                Kind::Kernel => call!(clReleaseKernel(self.raw)),
                Kind::Event => call!(clReleaseEvent(self.raw)),
            }
        };
    }
}

/// Blocks until the event's command has ended, and fails if it did.
pub(super) fn wait(event: &Owned) -> Result<()> {
    // SAFETY: a list of one live event.
    unsafe { call!(clWaitForEvents(1, &event.raw())) }
}

/// How far the event's command has got, or a negative error code.
///
/// # Safety
/// The event is alive.
pub(super) unsafe fn status(event: Raw) -> Result<i32> {
    // SAFETY: the answer to this query is one `cl_int`.
    unsafe { query!(clGetEventInfo(event; CL_EVENT_COMMAND_EXECUTION_STATUS) -> i32) }
}

/// An event that follows all that is on a queue.
///
/// # Safety
/// The queue is alive.
pub(super) unsafe fn marker(queue: Raw) -> Result<Owned> {
    let mut event = null_mut();
    // SAFETY: a marker with no list follows all before it, and its event is ours.
    unsafe {
        call!(clEnqueueMarkerWithWaitList(queue, 0, null(), &mut event))?;
        Ok(Owned::new(Kind::Event, event))
    }
}

pub(super) fn flush(queue: &Owned) -> Result<()> {
    // SAFETY: the queue is alive.
    unsafe { call!(clFlush(queue.raw())) }
}

pub(super) fn finish(queue: &Owned) -> Result<()> {
    // SAFETY: the queue is alive.
    unsafe { call!(clFinish(queue.raw())) }
}
