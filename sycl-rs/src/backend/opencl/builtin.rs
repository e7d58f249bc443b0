//! The fills and copies that OpenCL's own commands cannot do in one call, as kernels.

use super::context::{Context, Memory};
use super::enqueue::Calls;
use super::known::Maker;
use super::program::{Program, Value};
use crate::Result;
use crate::backend::Handle;
use crate::graph::Area;

const SOURCE: &str = "
#define AREA(p) ulong p##offset, ulong p##width, ulong p##rows, ulong p##row_pitch, ulong p##plane_pitch
#define ROW(p, row) (p##offset + (row) / p##rows * p##plane_pitch + (row) % p##rows * p##row_pitch)
#define BYTE(p, at) (ROW(p, (at) / p##width) + (at) % p##width)

kernel void fill(global uchar *to, global const uchar *pattern, AREA(to_), ulong length, ulong rows) {
    ulong first = get_global_id(0), stride = get_global_size(0), step = stride % length;
    for (ulong row = get_global_id(1); row < rows; row += get_global_size(1)) {
        global uchar *start = to + ROW(to_, row);
        ulong phase = first % length;
        for (ulong x = first; x < to_width; x += stride) {
            start[x] = pattern[phase];
            phase += step;
            phase -= phase >= length ? length : 0;
        }
    }
}

kernel void copy(global uchar *to, global const uchar *from, AREA(to_), AREA(from_), ulong unit, ulong bytes) {
    ulong stride = get_global_size(0) * unit;
    for (ulong at = get_global_id(0) * unit; at < bytes; at += stride) {
        ulong target = BYTE(to_, at), source = BYTE(from_, at);
        for (ulong x = 0; x < unit; x++) {
            to[target + x] = from[source + x];
        }
    }
}";

/// The most work-items in a launch. Each loops over its share.
const ITEMS: usize = 1 << 18;

pub(super) struct Builtins {
    program: Program,
    is_cpu: bool,
}

/// The pattern with which this driver's `clEnqueueFillBuffer` can do a fill, if it can: a power of two of at most 128
/// bytes that divides the offset and the length. It is widened where possible, as CPU drivers store one pattern at a time.
pub(super) fn native_pattern(maker: Maker, area: Area, pattern: &[u8]) -> Option<Vec<u8>> {
    if !maker.fills_as_far_as(area.offset + area.width) {
        return None;
    }
    let repeats =
        |period: usize| pattern.len().is_multiple_of(period) && pattern[period..] == pattern[..pattern.len() - period];
    let period = (0..8).map(|power| 1 << power).find(|&period| repeats(period))?;
    let widest = 1usize << (area.offset | area.width | period.max(16)).trailing_zeros();
    (area.is_contiguous() && widest >= period).then(|| pattern[..period].repeat(widest / period))
}

/// Two areas as rectangles of one extent, if they can be seen so.
pub(super) fn rectangles(source: Area, target: Area) -> Option<(Area, Area)> {
    let extent = |area: Area| [area.width, area.rows, area.planes];
    match (source.is_contiguous(), target.is_contiguous()) {
        (false, true) => Some((source, source.packed_at(target.offset))),
        (true, false) if source.bytes() == target.bytes() => Some((target.packed_at(source.offset), target)),
        (false, false) if extent(source) == extent(target) => Some((source, target)),
        _ => None,
    }
}

/// Whether a copy on the device takes a kernel. OpenCL restricts rectangles within one buffer.
pub(super) fn copy_needs_kernel(source: Area, target: Area, same_memory: bool) -> bool {
    !(source.is_contiguous() && target.is_contiguous()) && (same_memory || rectangles(source, target).is_none())
}

fn numbers(area: Area) -> [usize; 5] {
    [area.offset, area.width, area.rows, area.row_pitch, area.plane_pitch]
}

impl Builtins {
    pub fn build(context: &Context, is_cpu: bool) -> Result<Self> {
        Ok(Self { program: Program::build(context, SOURCE, "", &["fill", "copy"])?, is_cpu })
    }

    fn group(&self) -> usize {
        self.program.group_limit.min(64)
    }

    /// # Safety
    /// The area lies in the memory, which outlives the fill.
    pub unsafe fn fill(&self, calls: &mut Calls<'_>, to: Handle, area: Area, pattern: &Memory) -> Result<()> {
        let rows = area.rows * area.planes;
        // Neighbours should write neighbouring bytes on a GPU. A CPU wants a row to itself, if there are several.
        let (group, across) = match self.is_cpu {
            true if rows > 1 => (1, 1),
            true => (self.group(), area.width.min(1 << 24)),
            false => (self.group(), area.width.min(ITEMS)),
        };
        let global = [across.next_multiple_of(group), rows.min((ITEMS / across).clamp(1, 1 << 15)), 1];
        let numbers = numbers(area).into_iter().chain([pattern.bytes, rows]);
        // SAFETY: these are the arguments of `fill`. The driver keeps the pattern's memory until the launch has ended.
        unsafe { self.launch(calls, 0, [to, pattern.handle()], numbers, global, group) }
    }

    /// # Safety
    /// Each area lies in its memory, which outlives the copy, and they do not overlap.
    pub unsafe fn copy(
        &self,
        calls: &mut Calls<'_>,
        from: Handle,
        source: Area,
        to: Handle,
        target: Area,
    ) -> Result<()> {
        // It divides both widths, so it never spans two rows.
        let unit = 1 << (source.width | target.width | if self.is_cpu { 1024 } else { 4 }).trailing_zeros();
        let global = [(source.bytes() / unit).min(ITEMS).next_multiple_of(self.group()), 1, 1];
        let numbers = numbers(target).into_iter().chain(numbers(source)).chain([unit, source.bytes()]);
        // SAFETY: these are the arguments of `copy`.
        unsafe { self.launch(calls, 1, [to, from], numbers, global, self.group()) }
    }

    /// # Safety
    /// The entry takes the memory and then the numbers, and with them stays inside that memory.
    unsafe fn launch(
        &self,
        calls: &mut Calls<'_>,
        entry: usize,
        memory: [Handle; 2],
        numbers: impl Iterator<Item = usize>,
        global: [usize; 3],
        group: usize,
    ) -> Result<()> {
        let mut kernel = self.program.kernel(entry);
        // SAFETY: the caller vouches for the arguments, which are set and used under one hold of the kernel's lock.
        unsafe {
            kernel.set(0, Value::Memory(memory[0]))?;
            kernel.set(1, Value::Memory(memory[1]))?;
            for (index, number) in (2..).zip(numbers) {
                kernel.set(index, Value::Bytes(&(number as u64).to_ne_bytes()))?;
            }
            calls.launch(true, &kernel, global, [group, 1, 1])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fill_is_native_only_where_opencl_allows_it() {
        let native =
            |offset, bytes, pattern: &[u8]| native_pattern(Maker::Other, Area::contiguous(offset, bytes), pattern);
        assert_eq!(native(3, 9, &[7; 3]), Some(vec![7]));
        assert_eq!(native(8, 64, &[1, 2]), Some([1, 2].repeat(4)));
        assert_eq!(native(0, 48, &[1, 2, 3]), None);
        assert_eq!(native(2, 8, &[1, 2, 3, 4]), None);
        assert_eq!(native_pattern(Maker::Other, Area::new(0, 1, [1, 2, 2], [8, 4, 1]), &[0]), None);
    }

    #[test]
    fn nvidia_is_given_no_fill_that_reaches_two_gibibytes() {
        let is_native = |maker, offset, bytes| native_pattern(maker, Area::contiguous(offset, bytes), &[0]).is_some();
        assert!(is_native(Maker::Nvidia, 0, (1 << 31) - 1));
        assert!(!is_native(Maker::Nvidia, 0, 1 << 31));
        assert!(!is_native(Maker::Nvidia, 1 << 31, 1));
        assert!(is_native(Maker::Pocl, 0, 1 << 31));
    }
}
