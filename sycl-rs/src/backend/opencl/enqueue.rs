//! Turns one job into OpenCL calls on one queue.
//!
//! A job may take several calls. The first carries the wait list and the last gives the event; the queue's order does
//! the rest. No size that is passed down is zero.

use super::context::{Context, Memory};
use super::ffi::{Kind, Owned, Raw, call};
use super::program::{Kernel, Program, Value};
use crate::backend::{Address, Handle};
use crate::compiler::{Argument, Plan};
use crate::graph::Area;
use crate::{Error, ErrorKind, Result};
use cl3::types::CL_NON_BLOCKING;
use std::ptr::{null, null_mut};

/// Fills rows with a pattern of any length. Each item writes every `get_global_size(0)`th byte of some rows.
const FILL: &str = "
kernel void fill(global uchar *to, global const uchar *pattern, ulong length, ulong offset, ulong width,
                 ulong rows, ulong row_pitch, ulong planes, ulong plane_pitch) {
    ulong first = get_global_id(0), stride = get_global_size(0), step = stride % length;
    for (ulong row = get_global_id(1); row < rows * planes; row += get_global_size(1)) {
        global uchar *start = to + offset + row / rows * plane_pitch + row % rows * row_pitch;
        ulong phase = first % length;
        for (ulong x = first; x < width; x += stride) {
            start[x] = pattern[phase];
            phase += step;
            phase -= phase >= length ? length : 0;
        }
    }
}";

pub(super) fn build_fill(context: &Context) -> Result<Program> {
    Program::build(context, FILL, "", &["fill"])
}

/// The pattern with which `clEnqueueFillBuffer` can do a fill, if it can: a power of two of at most 128 bytes that
/// divides the offset and the length. It is widened where possible, as CPU drivers store one pattern at a time.
pub(super) fn native_pattern(area: Area, pattern: &[u8]) -> Option<Vec<u8>> {
    let repeats =
        |period: usize| pattern.len().is_multiple_of(period) && pattern[period..] == pattern[..pattern.len() - period];
    let period = (0..8).map(|power| 1 << power).find(|&period| repeats(period))?;
    let widest = 1usize << (area.offset | area.width | period.max(16)).trailing_zeros();
    (area.is_contiguous() && widest >= period).then(|| pattern[..period].repeat(widest / period))
}

/// The calls of one job.
pub(super) struct Calls<'a> {
    queue: Raw,
    waits: &'a [Raw],
    profiled: bool,
    wants_event: bool,
    /// Something has been enqueued.
    pub begun: bool,
    /// The event of the first call, if the job is profiled and that was not also its last.
    pub first: Option<Owned>,
    pub last: Option<Owned>,
}

impl<'a> Calls<'a> {
    pub fn new(queue: &'a Owned, waits: &'a [Raw], profiled: bool, wants_event: bool) -> Self {
        Self { queue: queue.raw(), waits, profiled, wants_event, begun: false, first: None, last: None }
    }

    /// `enqueue` is given the queue, the wait list's length and start, and where to put an event.
    fn issue(
        &mut self,
        is_last: bool,
        enqueue: impl FnOnce(Raw, u32, *const Raw, *mut Raw) -> Result<()>,
    ) -> Result<()> {
        let waits = std::mem::take(&mut self.waits);
        let list = if waits.is_empty() { null() } else { waits.as_ptr() };
        let wanted = if is_last { self.wants_event } else { self.profiled && !self.begun };
        let mut event = null_mut();
        enqueue(self.queue, waits.len() as u32, list, if wanted { &raw mut event } else { null_mut() })?;
        self.begun = true;
        if wanted {
            // SAFETY: the call succeeded, so it gave us this event.
            *(if is_last { &mut self.last } else { &mut self.first }) = Some(unsafe { Owned::new(Kind::Event, event) });
        }
        Ok(())
    }

    pub fn marker(&mut self) -> Result<()> {
        // SAFETY: `issue` gives a live queue and list.
        self.issue(true, |queue, count, list, event| unsafe {
            call!(clEnqueueMarkerWithWaitList(queue, count, list, event))
        })
    }

    /// # Safety
    /// Every argument of the kernel is set, to memory that outlives the launch.
    unsafe fn launch(&mut self, is_last: bool, kernel: &Kernel, global: [usize; 3], local: [usize; 3]) -> Result<()> {
        let dimensions = global.iter().rposition(|&size| size > 1).map_or(1, |last| last as u32 + 1);
        let (kernel, global, local) = (kernel.raw(), global.as_ptr(), local.as_ptr());
        // SAFETY: both sizes have three dimensions, and the caller vouches for the arguments.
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
        report: Handle,
    ) -> Result<()> {
        for (index, pass) in plan.passes.iter().enumerate() {
            let mut kernel = program.kernel(pass.entry);
            for (position, argument) in pass.arguments.iter().enumerate() {
                let value = match argument {
                    Argument::Bytes(bytes) => Value::Bytes(bytes),
                    Argument::Memory(slot) => Value::Memory(on_device(memory[*slot])?),
                    Argument::Local(bytes) => Value::Local(*bytes),
                    Argument::Scratch => Value::Memory(scratch),
                    Argument::Report => Value::Memory(report),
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
    /// The area lies in the memory, and `pattern` came from [`native_pattern`] for it.
    pub unsafe fn fill(&mut self, to: Handle, area: Area, pattern: &[u8]) -> Result<()> {
        let (size, pattern) = (pattern.len(), pattern.as_ptr().cast());
        // SAFETY: the driver copies the pattern, and the caller vouches for the rest.
        self.issue(true, |queue, count, list, event| unsafe {
            call!(clEnqueueFillBuffer(queue, to.raw, pattern, size, area.offset, area.width, count, list, event))
        })
    }

    /// # Safety
    /// The area lies in the memory, and `program` came from [`build_fill`].
    pub unsafe fn fill_by_kernel(
        &mut self,
        program: &Program,
        is_cpu: bool,
        to: Handle,
        area: Area,
        pattern: &Memory,
    ) -> Result<()> {
        let Area { offset, width, rows, row_pitch, planes, plane_pitch } = area;
        // Neighbours should write neighbouring bytes on a GPU. A CPU wants a row to itself, if there are enough.
        let group = if is_cpu && rows > 1 { 1 } else { program.group_limit.min(64) };
        let across =
            if group == 1 { 1 } else { width.min(if is_cpu { 1 << 24 } else { 1 << 18 }).next_multiple_of(group) };
        let down = (rows * planes).min(((1 << 18) / across).clamp(1, 1 << 15));
        let mut kernel = program.kernel(0);
        // SAFETY: these are the arguments of `FILL`. The driver keeps the pattern's memory until the launch has ended.
        unsafe {
            kernel.set(0, Value::Memory(to))?;
            kernel.set(1, Value::Memory(pattern.handle()))?;
            for (index, number) in (2..).zip([pattern.bytes, offset, width, rows, row_pitch, planes, plane_pitch]) {
                kernel.set(index, Value::Bytes(&(number as u64).to_ne_bytes()))?;
            }
            self.launch(true, &kernel, [across, down, 1], [group, 1, 1])
        }
    }

    /// # Safety
    /// Each area lies in its memory, which outlives the copy, and they do not overlap.
    pub unsafe fn copy(&mut self, from: Address, source: Area, to: Address, target: Area) -> Result<()> {
        let extent = |area: Area| [area.width, area.rows, area.planes];
        let rectangles = match (source.is_contiguous(), target.is_contiguous()) {
            // OpenCL restricts rectangles within one buffer.
            _ if matches!((from, to), (Address::Device(from), Address::Device(to)) if from == to) => None,
            (false, true) => Some((source, source.packed_at(target.offset))),
            (true, false) if source.bytes() == target.bytes() => Some((target.packed_at(source.offset), target)),
            (false, false) if extent(source) == extent(target) => Some((source, target)),
            _ => None,
        };
        if let Some((source, target)) = rectangles {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fill_is_native_only_where_opencl_allows_it() {
        let native = |offset, bytes, pattern: &[u8]| native_pattern(Area::contiguous(offset, bytes), pattern);
        assert_eq!(native(3, 9, &[7; 3]), Some(vec![7]));
        assert_eq!(native(8, 64, &[1, 2]), Some([1, 2].repeat(4)));
        assert_eq!(native(0, 48, &[1, 2, 3]), None);
        assert_eq!(native(2, 8, &[1, 2, 3, 4]), None);
        assert_eq!(native_pattern(Area::new(0, 1, [1, 2, 2], [8, 4, 1]), &[0]), None);
    }
}
