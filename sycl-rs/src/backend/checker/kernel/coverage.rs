//! What a finished launch wrote and read, for finding the holes that it left and the uploads that it did not need.

use super::regions::{Region, Window};
use crate::compiler::ir::ByResource;
use crate::graph::Area;
use std::ops::Range;

pub(crate) struct Coverage {
    pub(super) regions: Vec<Region>,
    pub(super) windows: ByResource<Window>,
}

impl Coverage {
    /// The unwritten numbers of a slot's area, if the kernel names the slot and can write its block.
    fn unwritten(&self, slot: usize, block: usize, area: Area) -> Option<impl Iterator<Item = Range<usize>>> {
        let shadow = self.regions[block].shadow.as_ref()?;
        let layout = &self.windows.iter().find(|window| window.slot == Some(slot))?.layout;
        let elements = area.runs().flat_map(|run| run.step_by(layout.bytes));
        let all =
            elements.flat_map(|start| layout.numbers.iter().map(move |bytes| start + bytes.start..start + bytes.end));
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
                if !gap.is_empty() {
                    visit(gap.clone());
                }
                gap.start = bytes.start;
            }
            gap.end = bytes.end;
        }
        if !gap.is_empty() {
            visit(gap);
        }
    }

    /// Whether the launch wrote all of a slot's area.
    pub fn replaced(&self, slot: usize, block: usize, area: Area) -> bool {
        self.unwritten(slot, block, area).is_some_and(|mut gaps| gaps.next().is_none())
    }

    /// The slots through which it read what a block that it can write held before.
    pub fn readers(&self, block: usize) -> impl Iterator<Item = usize> {
        self.windows.iter().filter(move |window| window.region == block && window.read_old).filter_map(|it| it.slot)
    }
}
