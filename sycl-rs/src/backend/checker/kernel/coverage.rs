//! What a finished launch wrote and read, for finding the holes that it left and the uploads that it did not need.

use super::Call;
use super::regions::{Region, Window};
use crate::compiler::Type;
use crate::graph::Area;
use std::ops::Range;

pub(crate) struct Coverage {
    regions: Vec<Region>,
    /// For each slot that the kernel names: the size of an element, and the bytes of each number in one.
    layouts: Vec<(usize, usize, Vec<Range<usize>>)>,
}

/// Padding is no number, so it is never missed.
fn numbers(ty: &Type, offset: usize, all: &mut Vec<Range<usize>>) {
    match (ty, ty.sequence()) {
        (Type::Struct(layout), _) => {
            layout.fields.iter().for_each(|field| numbers(&field.ty, offset + field.offset, all))
        }
        (_, Some((inner, length))) => {
            (0..length).for_each(|at| numbers(&inner, offset + at * inner.element_bytes(), all))
        }
        _ => all.push(offset..offset + ty.element_bytes()),
    }
}

impl Coverage {
    pub(super) fn new(call: &Call, regions: Vec<Region>, windows: &[Window]) -> Self {
        let layout = |(resource, window): (&crate::compiler::ir::Resource, &Window)| {
            let mut all = Vec::new();
            numbers(&resource.element, 0, &mut all);
            Some((window.slot?, resource.element.element_bytes(), all))
        };
        Self { regions, layouts: call.kernel.program.resources.iter().zip(windows).filter_map(layout).collect() }
    }

    /// The unwritten numbers of a slot's area, if the kernel names the slot and can write its block.
    fn unwritten(&self, slot: usize, block: usize, area: Area) -> Option<impl Iterator<Item = Range<usize>>> {
        let shadow = self.regions[block].shadow.as_ref()?;
        let (_, element_bytes, numbers) = self.layouts.iter().find(|layout| layout.0 == slot)?;
        let elements = area.runs().flat_map(|run| run.step_by(*element_bytes));
        let all =
            elements.flat_map(move |start| numbers.iter().map(move |bytes| start + bytes.start..start + bytes.end));
        Some(all.filter(|bytes| !shadow.is_written(bytes.start)))
    }

    /// Calls `visit` with the parts of a slot's area that the launch is known to have left alone.
    pub fn gaps(&self, slot: usize, block: usize, area: Area, visit: &mut dyn FnMut(Range<usize>)) {
        if self.regions[block].shadow.is_none() {
            return area.runs().for_each(visit);
        }
        let mut gap = 0..0;
        for bytes in self.unwritten(slot, block, area).into_iter().flatten() {
            if bytes.start != gap.end {
                Some(std::mem::replace(&mut gap, bytes.clone())).filter(|gap| !gap.is_empty()).map(&mut *visit);
            }
            gap.end = bytes.end;
        }
        Some(gap).filter(|gap| !gap.is_empty()).map(visit);
    }

    /// Whether the launch wrote all of a slot's area, and read nothing of its block.
    pub fn replaced_unread(&self, slot: usize, block: usize, area: Area) -> bool {
        !self.regions[block].was_read && self.unwritten(slot, block, area).is_some_and(|mut gaps| gaps.next().is_none())
    }
}
