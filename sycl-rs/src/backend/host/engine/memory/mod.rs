//! The memory of a launch, as the engine reaches it.
//!
//! Nothing here rests on the IR. The bounds of a window and the size of its elements come from the launch's bindings, and
//! the right to store comes from the task graph. Every access tests its active lanes against them.
//!
//! Memory that the launch may write is reached only by relaxed atomics, or by [assembly](super::loops) that acts as they
//! do. A race is therefore a wrong number, and nothing worse.

mod atomics;
mod locate;
mod transfer;

pub(super) use locate::Scratch;

use super::loops::{Stream, end_streams};
use super::mask::CHUNK;
use super::plan::{Access, Plan, Target};
use super::registers::Width;
use crate::Result;
use crate::backend::HostMemory;
use crate::backend::interpreter::Geometry;
use crate::backend::interpreter::code::{AccessKind, Register};
use crate::compiler::Binding;
use crate::compiler::ir::{ByResource, Space};
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

/// An output of this size would not stay in the caches. Stores that go past them need not read their lines first.
const STREAMED_BYTES: usize = 64 << 20;

/// An unsigned integer in memory that other threads may be using.
///
/// Each function needs `at` to be valid for it, and aligned.
pub(super) trait Cell: Copy + Into<u64> {
    /// What holds it in a register.
    type Lane: Copy + From<Self>;
    const WIDTH: Width = if size_of::<Self>() == 8 { Width::Long } else { Width::Word };

    fn from_leaf(leaf: u64) -> Self;
    fn from_lane(lane: Self::Lane) -> Self;
    /// `lanes` must be a register's stream, and the lane one of its block's.
    #[inline(always)]
    unsafe fn in_lane(lanes: Stream, lane: usize) -> Self {
        // SAFETY: by the caller's promise.
        Self::from_lane(unsafe { lanes.chunk(lane / CHUNK, Self::WIDTH).cast::<Self::Lane>().add(lane % CHUNK).read() })
    }
    unsafe fn load(at: *const u8) -> Self;
    unsafe fn store(at: *mut u8, value: Self);
    unsafe fn fetch_add(at: *mut u8, value: Self) -> Self;
    unsafe fn fetch_update(at: *mut u8, update: impl FnMut(Self) -> Option<Self>) -> Self;
}

macro_rules! cells {
    ($($ty:ty: $atomic:ty, $lane:ty);*) => {$(
        impl Cell for $ty {
            type Lane = $lane;

            #[inline(always)]
            fn from_leaf(leaf: u64) -> Self {
                leaf as Self
            }

            #[inline(always)]
            fn from_lane(lane: $lane) -> Self {
                lane as Self
            }

            #[inline(always)]
            unsafe fn load(at: *const u8) -> Self {
                // SAFETY: by the caller's promise.
                unsafe { (*at.cast::<$atomic>()).load(Relaxed) }
            }

            #[inline(always)]
            unsafe fn store(at: *mut u8, value: Self) {
                // SAFETY: by the caller's promise.
                unsafe { (*at.cast::<$atomic>()).store(value, Relaxed) }
            }

            #[inline(always)]
            unsafe fn fetch_add(at: *mut u8, value: Self) -> Self {
                // SAFETY: by the caller's promise.
                unsafe { (*at.cast::<$atomic>()).fetch_add(value, Relaxed) }
            }

            #[inline(always)]
            unsafe fn fetch_update(at: *mut u8, update: impl FnMut(Self) -> Option<Self>) -> Self {
                // SAFETY: by the caller's promise.
                let (Ok(old) | Err(old)) = unsafe { (*at.cast::<$atomic>()).fetch_update(Relaxed, Relaxed, update) };
                old
            }
        }
    )*};
}

cells!(u8: AtomicU8, u32; u16: AtomicU16, u32; u32: AtomicU32, u32; u64: AtomicU64, u64);

/// Evaluates the expression with `$T` as the [`Cell`] of so many bytes.
macro_rules! with_cell {
    ($bytes:expr, $T:ident => $body:expr) => {
        match $bytes {
            4 => with_cell!(@ $T = u32, $body),
            8 => with_cell!(@ $T = u64, $body),
            2 => with_cell!(@ $T = u16, $body),
            _ => with_cell!(@ $T = u8, $body),
        }
    };
    (@ $T:ident = $ty:ty, $body:expr) => {{
        type $T = $ty;
        $body
    }};
}
use with_cell;

/// Who else may use some memory during the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sharing {
    /// Nothing writes it, from its first byte to its last.
    Unchanging,
    /// It may be written, but not through this window.
    WrittenElsewhere,
    Writable,
    /// It is a group's, so only this thread has it.
    Local,
}

/// The elements that one resource shows. All within its shape are valid while the launch lasts.
#[derive(Clone, Copy)]
struct Window {
    first: *mut u8,
    /// Aligned to the right, and padded with ones.
    shape: [usize; 3],
    /// In elements.
    strides: [usize; 3],
    element_bytes: usize,
    sharing: Sharing,
}

impl Window {
    fn allocate(
        shape: [usize; 3],
        element_bytes: usize,
        sharing: Sharing,
        owners: &mut Vec<HostMemory>,
    ) -> Result<Self> {
        let bytes = shape.into_iter().fold(element_bytes, usize::saturating_mul);
        let first = owners.push_mut(HostMemory::zeroed(bytes, 1)?).start();
        Ok(Self { first, shape, strides: [shape[1].saturating_mul(shape[2]), shape[2], 1], element_bytes, sharing })
    }

    /// The addresses from its first byte to its last.
    fn span(&self) -> Range<usize> {
        let last: usize = (0..3)
            .map(|axis| self.shape[axis].saturating_sub(1).wrapping_mul(self.strides[axis]))
            .fold(0, usize::wrapping_add);
        let elements = if self.shape.contains(&0) { 0 } else { last.wrapping_add(1) };
        self.first.addr()..self.first.addr() + elements * self.element_bytes
    }
}

/// The memory that all threads of a launch share. A local resource has no window here.
pub(super) struct Global {
    windows: ByResource<Option<Window>>,
    _scratch: Vec<HostMemory>,
}

// SAFETY: what any thread may write through these windows, all reach only as the module's comment says.
unsafe impl Sync for Global {}

impl Global {
    /// # Safety
    /// The arguments are as for [`Native::run`](crate::backend::Native::run), for as long as the result lives.
    pub unsafe fn new(
        geometry: &Geometry<'_>,
        allocations: &[*mut u8],
        may_write: &dyn Fn(usize) -> bool,
    ) -> Result<Self> {
        let bindings = &geometry.arguments.bindings;
        let mut scratch = Vec::new();
        let mut windows = ByResource::default();
        for (id, resource) in geometry.program.resources.enumerate() {
            windows.push(match resource.space {
                Space::Scratch { .. } => {
                    Some(Window::allocate(geometry.shape_of(id), resource.element.bytes(), Sharing::Writable, &mut scratch)?)
                }
                Space::Global(binding) | Space::Local(binding) => match geometry.arguments[binding] {
                    Binding::Local { .. } => None,
                    Binding::Global { slot, view } => {
                        let writes_it = |other: &Binding| {
                            matches!(*other, Binding::Global { slot, view: other } if may_write(slot) && view.may_overlap(&other))
                        };
                        let sharing = match () {
                            () if may_write(slot) => Sharing::Writable,
                            () if bindings.iter().any(writes_it) => Sharing::WrittenElsewhere,
                            () => Sharing::Unchanging,
                        };
                        let first = allocations[slot].wrapping_add(view.offset);
                        Some(Window { first, shape: view.shape, strides: view.strides, element_bytes: view.element_bytes, sharing })
                    }
                },
            });
        }
        Ok(Self { windows, _scratch: scratch })
    }
}

/// One index of an access.
#[derive(Clone, Copy)]
struct Axis {
    index: Register,
    extent: usize,
    /// In bytes.
    stride: usize,
}

/// Where one access goes. With each index below its axis's extent, all its values are valid and aligned.
struct Route {
    first: *mut u8,
    axes: Vec<Axis>,
    /// The bytes from one of its values to the next.
    value_step: usize,
    sharing: Sharing,
    span: Range<usize>,
    /// Its runs are stored past the caches.
    streams: bool,
}

/// Why an access was not made. Apart from a merged check, only a wrong `unsafe` index or a wrong IR leads to one.
pub(super) enum Refusal {
    /// Only the dimensions of the target are given.
    OutOfBounds {
        lane: usize,
        index: Vec<u64>,
        shape: Vec<u64>,
    },
    OutsideElement {
        lane: usize,
    },
    ReadOnly,
}

/// What one thread reaches: the launch's memory, and that of the group that it is running.
pub(super) struct Memory {
    /// One for each of the plan's accesses.
    routes: Vec<Route>,
    _local: Vec<HostMemory>,
}

impl Memory {
    /// It may be used for as long as `global` lives.
    pub fn new(plan: &Plan, geometry: &Geometry<'_>, global: &Global) -> Result<Self> {
        let mut local = Vec::new();
        // The size of local memory is not checked for a launch with no items.
        let has_items = geometry.arguments.space.items() > 0;
        let block = geometry.arguments.local_block();
        let block_start = local.push_mut(HostMemory::zeroed(if has_items { block.bytes } else { 0 }, 1)?).start();
        let mut windows = ByResource::default();
        for (id, resource) in geometry.program.resources.enumerate() {
            let mut window = global.windows[id];
            if let Space::Global(binding) | Space::Local(binding) = resource.space
                && let bound @ Binding::Local { shape, element_bytes, .. } = geometry.arguments[binding]
            {
                window = Some(Window {
                    first: block_start.wrapping_add(if has_items { block.offsets[binding.index()] } else { 0 }),
                    shape: if has_items { shape } else { [0; 3] },
                    strides: bound.strides(),
                    element_bytes,
                    sharing: Sharing::Local,
                });
            }
            windows.push(window.expect("a resource is global or local"));
        }
        let mut leaves = plan.code.shared_memory(geometry.arguments);
        let shared = Window {
            first: leaves.as_mut_ptr().cast(),
            shape: [1, 1, leaves.len()],
            strides: [0, 0, 1],
            element_bytes: size_of::<u64>(),
            sharing: Sharing::Local,
        };
        local.push(HostMemory::adopt(leaves));
        let route = |access: &Access| match access.target {
            Target::Resource(resource) => Route::to_resource(access, &windows[resource]),
            Target::Shared { start, length } => Route::to_leaves(access, &shared, start..start + length),
        };
        let mut routes = Vec::from_iter(plan.accesses.iter().map(route));
        let is_large_output = |access: &Access, route: &Route| {
            matches!(access.kind, AccessKind::Store) && route.span.len() >= STREAMED_BYTES
        };
        for (at, access) in plan.accesses.iter().enumerate() {
            let span = &routes[at].span;
            let is_apart = |other: &Route| other.span.end <= span.start || span.end <= other.span.start;
            routes[at].streams = is_large_output(access, &routes[at])
                && !plan.code.has_device_fence()
                && plan.accesses.iter().zip(&routes).all(|(other, route)| match other.kind {
                    AccessKind::Store => true,
                    AccessKind::Load => is_apart(route),
                    AccessKind::Atomic(_) => false,
                });
        }
        Ok(Self { routes, _local: local })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        end_streams();
    }
}

impl Route {
    fn to_resource(access: &Access, window: &Window) -> Self {
        let bytes = access.ty.bytes();
        let dimensions = access.index.len() - access.parts.len();
        let mut axes = Vec::with_capacity(access.index.len());
        for (axis, &index) in (3 - dimensions..3).zip(&access.index) {
            axes.push(Axis {
                index,
                extent: window.shape[axis],
                stride: window.strides[axis].wrapping_mul(window.element_bytes),
            });
        }
        // The values of a vector of elements are the next elements of its row, and all of those must exist.
        let later_elements = if window.element_bytes == bytes { access.values.len().saturating_sub(1) } else { 0 };
        if let Some(row) = axes.last_mut() {
            row.extent = row.extent.saturating_sub(later_elements);
        }
        for (part, &index) in access.parts.iter().zip(&access.index[dimensions..]) {
            axes.push(Axis { index, extent: part.length, stride: part.part_bytes });
        }

        // An access into an array of no elements is never made.
        let reach: usize = access.parts.iter().map(|part| part.length.saturating_sub(1) * part.part_bytes).sum();
        let is_never_made = axes.iter().any(|axis| axis.extent == 0);
        let room = window.element_bytes * (1 + later_elements);
        let has_packed_row = later_elements == 0 || dimensions > 0 && window.strides[2] == 1;
        let fits =
            access.offset + reach + bytes * access.values.len() <= room && has_packed_row && !window.shape.contains(&0);
        let first = window.first.wrapping_add(access.offset);
        let is_aligned =
            first.addr().is_multiple_of(bytes) && axes.iter().all(|axis| axis.stride.is_multiple_of(bytes));
        assert!(is_never_made || fits && is_aligned, "an access does not suit its accessor's elements");
        Self { first, axes, value_step: bytes, sharing: window.sharing, span: window.span(), streams: false }
    }

    fn to_leaves(access: &Access, shared: &Window, leaves: Range<usize>) -> Self {
        const LEAF_BYTES: usize = size_of::<u64>();
        assert!(leaves.end <= shared.shape[2]);
        let low_end = if cfg!(target_endian = "little") { 0 } else { LEAF_BYTES - access.ty.bytes() };
        let axis = Axis {
            index: access.index[0],
            extent: (leaves.len() + 1).saturating_sub(access.values.len().max(1)),
            stride: LEAF_BYTES,
        };
        let first = shared.first.wrapping_add(leaves.start * LEAF_BYTES + low_end);
        Self { first, axes: vec![axis], value_step: LEAF_BYTES, sharing: shared.sharing, span: 0..0, streams: false }
    }
}
