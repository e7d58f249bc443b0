//! The staged copies of the running group that nobody has waited for yet. Until then, no item may touch their cells.

use std::collections::HashMap;

/// A cell of local memory: its region, and its offset there.
type Cell = (usize, usize);

struct Copy {
    /// A position in [`Code::accesses`](crate::backend::interpreter::code::Code::accesses).
    access: usize,
    /// The first item of the sub-group that began it.
    sub_group: usize,
    /// The waits that it has outlasted.
    waits: u32,
}

#[derive(Default)]
pub(super) struct Copies(HashMap<Cell, Copy>);

impl Copies {
    pub fn begin(&mut self, cell: Cell, access: usize, sub_group: usize) {
        self.0.insert(cell, Copy { access, sub_group, waits: 0 });
    }

    /// The access that began a copy to this cell, if that may not have arrived.
    #[inline(always)]
    pub fn bound_for(&self, cell: Cell) -> Option<usize> {
        if self.0.is_empty() { None } else { self.0.get(&cell).map(|copy| copy.access) }
    }

    /// A sub-group waits for all but its `pending` latest batches.
    pub fn wait(&mut self, sub_group: usize, pending: u32) {
        self.0.retain(|_, copy| {
            copy.waits += u32::from(copy.sub_group == sub_group);
            copy.sub_group != sub_group || copy.waits <= pending
        });
    }
}
