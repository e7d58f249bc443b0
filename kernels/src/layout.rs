//! What the algorithms know of a device, and how they cut work for it.
//!
//! A GPU wants *wide* groups, whose items touch neighbouring elements and share a tile in local memory. A CPU wants
//! *serial* groups of one item, which walks a long run. The serial kernels need nothing of a device, so they also serve
//! where a tile does not fit, and where a driver cannot run one of the wide kernels in so large a group.

use sycl_rs::{Aspect, ErrorKind, Event, NdRange, Queue, Result};

/// The items of a wide group.
pub(crate) const WIDTH: usize = 256;
/// The items of a sub-group.
pub(crate) const LANES: usize = 32;
/// The sub-groups of a wide group.
pub(crate) const TEAMS: usize = WIDTH / LANES;

/// Local memory that is left for padding, for collectives and for the driver.
const RESERVED_BYTES: usize = 3 << 10;
/// With more local memory for each wide group, too few fit on a compute unit.
pub(crate) const WIDE_LOCAL_BYTES: usize = (48 << 10) - RESERVED_BYTES;
/// With less, a wide group has no room for its collectives and its reductions.
const WIDE_LEAST_BYTES: usize = 8 << 10;
/// On a CPU it is ordinary memory, which should stay in the second-level cache.
const SERIAL_LOCAL_BYTES: usize = 128 << 10;
/// How many wide groups, and how many serial ones, each compute unit gets of a long input.
const WIDE_GROUPS_PER_UNIT: usize = 32;
const SERIAL_GROUPS_PER_UNIT: usize = 8;
/// It keeps a count within one chunk in 32 bits.
const LONGEST_CHUNK: usize = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Layout {
    pub is_gpu: bool,
    pub is_wide: bool,
    /// Whether a group may wait for one that has started.
    pub may_wait: bool,
    /// The local memory that an algorithm may ask for.
    pub local_bytes: usize,
    pub compute_units: usize,
}

impl Layout {
    pub fn of(queue: &Queue) -> Self {
        #[cfg(test)]
        if let Some(layout) = crate::properties::forced_layout() {
            return layout;
        }
        let device = queue.device();
        let largest_group = device.max_work_group_size().min(device.max_work_item_sizes()[2]);
        let is_gpu = device.has(Aspect::Gpu);
        let is_wide = is_gpu && largest_group >= WIDTH && device.local_mem_size() >= WIDE_LEAST_BYTES;
        let most_bytes = if is_wide { WIDE_LOCAL_BYTES } else { SERIAL_LOCAL_BYTES };
        Self {
            is_gpu,
            is_wide,
            may_wait: device.has(Aspect::GroupProgress),
            local_bytes: device.local_mem_size().saturating_sub(RESERVED_BYTES).min(most_bytes),
            compute_units: device.max_compute_units().max(1),
        }
    }

    /// Submits an algorithm in the queue's layout, and again in the serial one if a wide group is refused. A kernel's limit
    /// depends on its registers, so only building it tells.
    ///
    /// The commands that came before a refusal still run. They must leave the arguments fit to start again from.
    pub fn submit(queue: &Queue, algorithm: impl Fn(Self) -> Result<Event>) -> Result<Event> {
        let layout = Self::of(queue);
        match algorithm(layout) {
            Err(error) if layout.is_wide && error.kind() == ErrorKind::NdRange => algorithm(layout.serial()),
            outcome => outcome,
        }
    }

    /// Whether serial groups would leave most of the device idle, so that a plain range is better if there is one.
    pub fn is_narrow_gpu(self) -> bool {
        self.is_gpu && !self.is_wide
    }

    /// Whether wide groups may tell each other counts of up to `len` as they run. A count and its flag share 32 bits.
    pub fn may_chain_counts(self, len: usize) -> bool {
        self.is_wide && self.may_wait && len < 1 << 31
    }

    pub fn serial(self) -> Self {
        Self { is_wide: false, ..self }
    }

    /// The items of a group.
    pub fn width(self) -> usize {
        if self.is_wide { WIDTH } else { 1 }
    }

    pub fn groups(self, count: usize) -> NdRange<1> {
        NdRange::new(count * self.width(), self.width())
    }

    /// How many of `len` elements each group takes: a multiple of `step`, and few enough that all compute units stay
    /// busy to the end.
    pub fn chunk(self, len: usize, step: usize) -> usize {
        let groups = self.compute_units * if self.is_wide { WIDE_GROUPS_PER_UNIT } else { SERIAL_GROUPS_PER_UNIT };
        len.div_ceil(groups).clamp(1, LONGEST_CHUNK).next_multiple_of(step)
    }
}
