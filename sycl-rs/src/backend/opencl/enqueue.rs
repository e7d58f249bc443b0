//! Turns one job into OpenCL calls on one queue.
//!
//! A job may take several calls. The first carries the wait list and the last gives the event; the queue's order does
//! the rest. No size that is passed down is zero.

use super::builtin;
use super::context::{Context, Memory};
use super::ffi::{self, Kind, Owned, Raw, call};
use super::program::{Kernel, Program, Value};
use super::report::Report;
use crate::backend::{Address, Handle};
use crate::compiler::opencl::{Argument, Plan};
use crate::graph::Area;
use crate::profile;
use crate::{Error, ErrorKind, Result};
use cl3::types::CL_NON_BLOCKING;
use std::ptr::{null, null_mut};

/// What the driver is to give back for a job. Each costs more than the one before.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Nothing,
    /// The event of its last call.
    Event,
    /// The events of its first and last calls, and the host's clock around the first.
    Times,
}

/// The calls of one job.
pub(super) struct Calls<'a> {
    queue: Raw,
    waits: &'a [Raw],
    wanted: Wanted,
    /// Something has been enqueued.
    pub begun: bool,
    /// The event of the first call, if times are wanted and that was not also its last.
    pub first: Option<Owned>,
    pub last: Option<Owned>,
    /// The host's clock on both sides of the first call, if times are wanted.
    pub bracket: Option<[u64; 2]>,
}

impl<'a> Calls<'a> {
    pub fn new(queue: &'a Owned, waits: &'a [Raw], wanted: Wanted) -> Self {
        Self { queue: queue.raw(), waits, wanted, begun: false, first: None, last: None, bracket: None }
    }

    /// Blocks until the job has ended, and fails if it did. Its event must have been wanted.
    pub fn wait(&self) -> Result<()> {
        debug_assert!(self.wanted != Wanted::Nothing);
        self.last.as_ref().map_or(Ok(()), ffi::wait)
    }

    /// `enqueue` is given the queue, the wait list's length and start, and where to put an event.
    fn issue(
        &mut self,
        is_last: bool,
        enqueue: impl FnOnce(Raw, u32, *const Raw, *mut Raw) -> Result<()>,
    ) -> Result<()> {
        let waits = std::mem::take(&mut self.waits);
        let list = if waits.is_empty() { null() } else { waits.as_ptr() };
        let starts_timing = self.wanted == Wanted::Times && !self.begun;
        let needs_event = if is_last { self.wanted != Wanted::Nothing } else { starts_timing };
        let mut event = null_mut();
        let handed = starts_timing.then(profile::now);
        enqueue(self.queue, waits.len() as u32, list, if needs_event { &raw mut event } else { null_mut() })?;
        self.bracket = self.bracket.or(handed.map(|handed| [handed, profile::now()]));
        self.begun = true;
        if needs_event {
            // SAFETY: the call succeeded, so it gave us this event.
            *(if is_last { &mut self.last } else { &mut self.first }) = Some(unsafe { Owned::new(Kind::Event, event) });
        }
        Ok(())
    }

    /// A command that does nothing. `scratch` is its queue's.
    pub fn nothing(&mut self, context: &Context, scratch: &mut Option<Memory>) -> Result<()> {
        if self.wanted == Wanted::Times {
            // The times of a marker are zero on NVIDIA and early on Intel's GPUs. Those of a fill are real.
            // SAFETY: the scratch memory has four bytes.
            return unsafe { self.fill(context.scratch(scratch, 4)?, Area::contiguous(0, 4), &[0; 4]) };
        }
        // SAFETY: `issue` gives a live queue and list.
        self.issue(true, |queue, count, list, event| unsafe {
            call!(clEnqueueMarkerWithWaitList(queue, count, list, event))
        })
    }

    /// # Safety
    /// Every argument of the kernel is set, to memory that outlives the launch.
    pub unsafe fn launch(
        &mut self,
        is_last: bool,
        kernel: &Kernel,
        global: [usize; 3],
        local: [usize; 3],
    ) -> Result<()> {
        let dimensions = global.iter().rposition(|&size| size > 1).map_or(1, |last| last + 1);
        // SAFETY: the caller makes the same promise.
        unsafe { self.launch_over(is_last, kernel, &global[..dimensions], Some(&local[..dimensions])) }
    }

    /// # Safety
    /// As for [`launch`](Self::launch), and `local` is as long as `global`.
    pub unsafe fn launch_over(
        &mut self,
        is_last: bool,
        kernel: &Kernel,
        global: &[usize],
        local: Option<&[usize]>,
    ) -> Result<()> {
        let (kernel, dimensions) = (kernel.raw(), global.len() as u32);
        let (global, local) = (global.as_ptr(), local.map_or(null(), <[usize]>::as_ptr));
        // SAFETY: both sizes have that many dimensions, and the caller vouches for the arguments.
        self.issue(is_last, |queue, count, list, event| unsafe {
            call!(clEnqueueNDRangeKernel(queue, kernel, dimensions, null(), global, local, count, list, event))
        })
    }

    /// # Safety
    /// `program` is the plan's, and the memory is what the plan asks for and outlives the launch.
    pub unsafe fn kernel(
        &mut self,
        program: &Program,
        plan: &Plan,
        memory: &[Address],
        scratch: Handle,
        report: Option<&Report>,
    ) -> Result<()> {
        let report_start = report.map_or(0, Report::first_word).to_ne_bytes();
        for (index, pass) in plan.passes.iter().enumerate() {
            let mut kernel = program.kernel(pass.entry);
            for (position, argument) in pass.arguments.iter().enumerate() {
                let value = match argument {
                    Argument::Bytes(bytes) => Value::Bytes(bytes),
                    Argument::Memory(slot) => Value::Memory(on_device(memory[*slot])?),
                    Argument::Local(bytes) => Value::Local(*bytes),
                    Argument::Scratch => Value::Memory(scratch),
                    Argument::Report | Argument::ReportPage => {
                        Value::Memory(report.map_or(Handle::NULL, Report::handle))
                    }
                    Argument::ReportStart => Value::Bytes(&report_start),
                };
                // SAFETY: the compiler made the arguments and the kernel's signature together.
                unsafe { kernel.set(position, value)? };
            }
            // SAFETY: the arguments were set under this hold of the kernel's lock.
            unsafe { self.launch(index + 1 == plan.passes.len(), &kernel, pass.global, pass.local)? };
        }
        Ok(())
    }

    /// # Safety
    /// The area lies in the memory, and `pattern` came from [`builtin::native_pattern`] for it.
    pub unsafe fn fill(&mut self, to: Handle, area: Area, pattern: &[u8]) -> Result<()> {
        let (size, pattern) = (pattern.len(), pattern.as_ptr().cast());
        // SAFETY: the driver copies the pattern, and the caller vouches for the rest.
        self.issue(true, |queue, count, list, event| unsafe {
            call!(clEnqueueFillBuffer(queue, to.raw, pattern, size, area.offset, area.width, count, list, event))
        })
    }

    /// # Safety
    /// Each area lies in its memory, which outlives the copy, and they do not overlap. If both are in one memory, both
    /// are contiguous.
    pub unsafe fn copy(&mut self, from: Address, source: Area, to: Address, target: Area) -> Result<()> {
        if let Some((source, target)) = builtin::rectangles(source, target) {
            // SAFETY: the rectangles cover no more than the areas.
            return unsafe { self.copy_rectangle(from, source, to, target) };
        }
        let mut pieces = source.pieces(target).peekable();
        while let Some((source, target, bytes)) = pieces.next() {
            // SAFETY: each piece lies in both areas.
            self.issue(pieces.peek().is_none(), |queue, count, list, event| unsafe {
                match (from, to) {
                    (Address::Host(from), to) => {
                        let (from, to) = (from.add(source).cast(), on_device(to)?.raw);
                        call!(clEnqueueWriteBuffer(queue, to, CL_NON_BLOCKING, target, bytes, from, count, list, event))
                    }
                    (Address::Device(from), Address::Host(to)) => {
                        let (from, to) = (from.raw, to.add(target).cast());
                        call!(clEnqueueReadBuffer(queue, from, CL_NON_BLOCKING, source, bytes, to, count, list, event))
                    }
                    (Address::Device(from), Address::Device(to)) => {
                        call!(clEnqueueCopyBuffer(queue, from.raw, to.raw, source, target, bytes, count, list, event))
                    }
                }
            })?;
        }
        Ok(())
    }

    /// # Safety
    /// As for [`copy`](Self::copy), and the areas have the same rows and planes.
    unsafe fn copy_rectangle(&mut self, from: Address, source: Area, to: Address, target: Area) -> Result<()> {
        let extent = [source.width, source.rows, source.planes];
        let origin = |area: Area| [area.offset % area.row_pitch, area.offset / area.row_pitch, 0];
        let (from_origin, to_origin, zero) = (origin(source), origin(target), [0usize; 3]);
        let (from_at, to_at, zero, extent) = (from_origin.as_ptr(), to_origin.as_ptr(), zero.as_ptr(), extent.as_ptr());
        let (from_row, from_plane, to_row, to_plane) =
            (source.row_pitch, source.plane_pitch, target.row_pitch, target.plane_pitch);
        // SAFETY: each origin and the extent have three numbers, and the caller vouches for the areas.
        self.issue(true, |queue, count, list, event| unsafe {
            match (from, to) {
                (Address::Host(from), to) => {
                    let (from, to) = (from.add(source.offset).cast(), on_device(to)?.raw);
                    call!(clEnqueueWriteBufferRect(
                        queue,
                        to,
                        CL_NON_BLOCKING,
                        to_at,
                        zero,
                        extent,
                        to_row,
                        to_plane,
                        from_row,
                        from_plane,
                        from,
                        count,
                        list,
                        event
                    ))
                }
                (Address::Device(from), Address::Host(to)) => {
                    let (from, to) = (from.raw, to.add(target.offset).cast());
                    call!(clEnqueueReadBufferRect(
                        queue,
                        from,
                        CL_NON_BLOCKING,
                        from_at,
                        zero,
                        extent,
                        from_row,
                        from_plane,
                        to_row,
                        to_plane,
                        to,
                        count,
                        list,
                        event
                    ))
                }
                (Address::Device(from), Address::Device(to)) => call!(clEnqueueCopyBufferRect(
                    queue, from.raw, to.raw, from_at, to_at, extent, from_row, from_plane, to_row, to_plane, count,
                    list, event
                )),
            }
        })
    }
}

pub(super) fn on_device(address: Address) -> Result<Handle> {
    match address {
        Address::Device(handle) => Ok(handle),
        Address::Host(_) => {
            Err(Error::new(ErrorKind::Runtime, "a command was given host memory in place of the device's"))
        }
    }
}
