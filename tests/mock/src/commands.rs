//! The calls that enqueue. Each goes by way of `failure.rs`.

use crate::failure::{self, Command};
use crate::real::{self, real};
use crate::role::ROLE;
use crate::{Raw, kernels};
use std::slice;

/// Exports commands that only an earlier failure changes. Each is named with what says whether it blocks.
macro_rules! commands {
    ($($name:ident($($argument:ident: $ty:ty),*) blocks if $blocks:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name(
            queue: Raw, $($argument: $ty,)* count: u32, waits: *const Raw, event: *mut Raw
        ) -> i32 {
            let command = Command { queue, count, waits, event, blocks: $blocks, is_doomed: false };
            // SAFETY: the caller keeps OpenCL's contract.
            unsafe {
                command.enqueue(|| real!($name(
                    queue: Raw, $($argument: $ty,)* count: u32, waits: *const Raw, event: *mut Raw
                ) -> i32))
            }
        }
    )*};
}

commands! {
    clEnqueueMarkerWithWaitList() blocks if false;
    clEnqueueBarrierWithWaitList() blocks if false;
    clEnqueueReadBuffer(memory: Raw, blocks: u32, at: usize, bytes: usize, to: Raw) blocks if blocks != 0;
    clEnqueueWriteBuffer(memory: Raw, blocks: u32, at: usize, bytes: usize, from: Raw) blocks if blocks != 0;
    clEnqueueCopyBuffer(from: Raw, to: Raw, from_at: usize, to_at: usize, bytes: usize) blocks if false;
    clEnqueueReadBufferRect(
        memory: Raw, blocks: u32, at: Raw, host_at: Raw, extent: Raw,
        row: usize, plane: usize, host_row: usize, host_plane: usize, to: Raw
    ) blocks if blocks != 0;
    clEnqueueWriteBufferRect(
        memory: Raw, blocks: u32, at: Raw, host_at: Raw, extent: Raw,
        row: usize, plane: usize, host_row: usize, host_plane: usize, from: Raw
    ) blocks if blocks != 0;
    clEnqueueCopyBufferRect(
        from: Raw, to: Raw, from_at: Raw, to_at: Raw, extent: Raw,
        from_row: usize, from_plane: usize, to_row: usize, to_plane: usize
    ) blocks if false;
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clEnqueueFillBuffer(
    queue: Raw,
    to: Raw,
    pattern: *const u8,
    unit: usize,
    at: usize,
    bytes: usize,
    count: u32,
    waits: *const Raw,
    event: *mut Raw,
) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract, by which the pattern has `unit` bytes.
    unsafe {
        let mut pattern = slice::from_raw_parts(pattern, unit).to_vec();
        let command = Command { queue, count, waits, event, blocks: false, is_doomed: failure::dooms(&pattern) };
        if ROLE.corrupts_fills_with_no_event && event.is_null() {
            pattern[0] ^= 0x5a;
        }
        command.enqueue(|| real::clEnqueueFillBuffer(queue, to, pattern.as_ptr(), unit, at, bytes, count, waits, event))
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clEnqueueNDRangeKernel(
    queue: Raw,
    kernel: Raw,
    dimensions: u32,
    offset: Raw,
    global: *const usize,
    local: *const usize,
    count: u32,
    waits: *const Raw,
    event: *mut Raw,
) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract, by which a size is null or has that many dimensions.
    unsafe {
        let sizes = |start: *const usize| (!start.is_null()).then(|| slice::from_raw_parts(start, dimensions as usize));
        if let Some(status) = kernels::refusal(kernel, sizes(global).unwrap_or_default(), sizes(local)) {
            return status;
        }
        Command { queue, count, waits, event, blocks: false, is_doomed: failure::is_doomed(kernel) }.enqueue(|| {
            real::clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event)
        })
    }
}
