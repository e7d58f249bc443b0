//! The memory of a launch: a region for each allocation, local memory and scratch array, and a window on one of them
//! for each resource.

use super::Call;
use super::layout::Layout;
use super::shadow::Shadow;
use crate::Result;
use crate::backend::HostMemory;
use crate::backend::checker::memory::Block;
use crate::backend::interpreter::code::{AccessKind, Code};
use crate::compiler::Binding;
use crate::compiler::ir::{ByResource, Space};
use std::collections::HashMap;
use std::sync::MutexGuard;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The block at the region's own position.
    Global,
    Local,
    /// A reduction's rows, or an allocation that is empty. Nothing is checked there.
    Scratch,
}

pub(super) struct Region {
    pub kind: Kind,
    /// It is valid for `bytes` while the launch lasts.
    pub start: *mut u8,
    pub bytes: usize,
    /// `None` if the launch cannot write it, so that nothing can race.
    pub shadow: Option<Shadow>,
    /// Whether it is local memory that several resources show, so that numbers of different sizes may overlap.
    pub has_views: bool,
    _owner: Option<HostMemory>,
}

/// The elements that a resource shows. Its arrays are aligned to the left.
pub(super) struct Window {
    pub region: usize,
    /// The slot of the command group, if it is global memory.
    pub slot: Option<usize>,
    pub offset: usize,
    pub shape: [usize; 3],
    /// In bytes.
    pub strides: [usize; 3],
    pub layout: Layout,
    /// Whether the launch took it with `no_init`, so that only what the launch has written may be read through it.
    pub discards: bool,
    /// Whether a number was read through it that the launch had not written. It is kept only if the region has a shadow.
    pub read_old: bool,
}

/// What lies behind a slot of the command group.
#[derive(Clone, Copy)]
pub(crate) struct Backing {
    /// A position among the blocks, unless the allocation is empty.
    pub block: Option<usize>,
    pub discards: bool,
}

/// `rows` is the number of groups, each of which has a row of a reduction's scratch memory.
pub(super) fn lay_out(
    call: &Call,
    blocks: &[MutexGuard<'_, Block>],
    backings: &[Backing],
    rows: usize,
) -> Result<(Vec<Region>, ByResource<Window>)> {
    let region = |kind, start, bytes, _owner| Region { kind, start, bytes, shadow: None, has_views: false, _owner };
    let mut regions =
        Vec::from_iter(blocks.iter().map(|block| region(Kind::Global, block.start(), block.bytes(), None)));
    let mut windows = ByResource::default();
    let mut local_regions = HashMap::new();
    for resource in &call.kernel.program.resources {
        let mut add = |kind, bytes| -> Result<_> {
            let memory = HostMemory::zeroed(bytes, 1)?;
            regions.push(region(kind, memory.start(), bytes, Some(memory)));
            Result::Ok(regions.len() - 1)
        };
        let (element_bytes, skipped) = (resource.element.bytes(), 3 - resource.dimensions);
        let window = |region, slot: Option<usize>, offset, shape: [usize; 3], strides: [usize; 3]| {
            let left = |all: [usize; 3]| std::array::from_fn(|axis| all.get(skipped + axis).copied().unwrap_or(1));
            Window {
                region,
                slot,
                offset,
                shape: left(shape),
                strides: left(strides).map(|n| n.saturating_mul(element_bytes)),
                layout: Layout::of(&resource.element),
                discards: slot.is_some_and(|slot| backings[slot].discards),
                read_old: false,
            }
        };
        let (window, is_watched) = match resource.space {
            Space::Scratch { columns } => {
                let region = add(Kind::Scratch, rows * columns * element_bytes)?;
                (window(region, None, 0, [1, rows, columns], [0, columns, 1]), false)
            }
            Space::Global(at) | Space::Local(at) => match call.arguments[at] {
                Binding::Global { slot, view } => {
                    let region = backings[slot].block.map_or_else(|| add(Kind::Scratch, 0), Ok)?;
                    (window(region, Some(slot), view.offset, view.shape, view.strides), call.kernel.writes(at))
                }
                // The size of local memory is not checked for a launch with no items.
                local @ Binding::Local { identity, .. } => {
                    let bytes = if rows == 0 { 0 } else { local.local_bytes() };
                    let known = local_regions.get(&identity).copied();
                    let region = known.map_or_else(|| add(Kind::Local, bytes), Ok)?;
                    local_regions.insert(identity, region);
                    regions[region].has_views |= known.is_some();
                    (window(region, None, local.offset(), local.shape(), local.strides()), true)
                }
            },
        };
        if is_watched {
            regions[window.region].shadow = Some(Shadow::new(8));
        }
        windows.push(window);
    }
    for (resource, window) in call.kernel.program.resources.iter().zip(&windows) {
        if let Some(shadow) = &mut regions[window.region].shadow {
            let smallest = resource.element.primitives().iter().map(|ty| ty.bytes()).min();
            shadow.refine(smallest.unwrap_or(8));
        }
    }
    Ok((regions, windows))
}

/// Whether any access that is not atomic could race. If none could, it does not matter what atomics order.
pub(super) fn has_plain_accesses_to_check(code: &Code, regions: &[Region], windows: &ByResource<Window>) -> bool {
    let mut plain = code.accesses.iter().filter(|access| !matches!(access.kind, AccessKind::Atomic(_)));
    plain.any(|access| regions[windows[access.resource].region].shadow.is_some())
}
