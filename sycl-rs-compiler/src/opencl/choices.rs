//! All that decides a program's text, apart from its proof. Launches with equal choices and proofs share a variant.

use super::alignment::Aligned;
use super::print::{Ids, Transfer};
use crate::{CVersion, DriverBugs, SubGroups};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choices {
    pub dialect: Dialect,
    pub layout: Layout,
    /// The ids that each item takes under masks, if the variant allows it. The layout then changes.
    pub masked_lanes: Option<usize>,
    /// Private arrays must become registers.
    pub unrolls: bool,
    /// Indices are computed in 32 bits. No accessor may span more elements than an `int` counts.
    pub narrows: bool,
}

/// The OpenCL C that one driver speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub sub_groups: SubGroups,
    pub exact_divide_sqrt: bool,
    pub has_ptx_halves: bool,
    pub has_warpgroups: bool,
    /// It has the host's memory model, in which an aligned load is atomic.
    pub is_cpu: bool,
    pub device_fence: Option<CVersion>,
    pub bugs: DriverBugs,
}

impl Dialect {
    pub fn has_inline_ptx(self) -> bool {
        self.sub_groups == SubGroups::Ptx
    }

    /// NVIDIA's driver takes longer to enqueue a small kernel than to run it, and longer for each argument.
    pub fn has_dear_launches(self) -> bool {
        self.has_inline_ptx()
    }
}

/// How one launch lays out its memory and its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// A buffer that is written is also reached through another pointer.
    pub has_aliases: bool,
    /// Some view does not start where its allocation does.
    pub has_offsets: bool,
    /// Local accessors may show the same bytes as different types, so all are cut from one block.
    pub has_local_views: bool,
    /// It is empty on a CPU, which moves a vector whole at any address.
    pub aligned: Aligned,
    pub ids: Ids,
    pub transfer: Transfer,
    /// How many items Intel's CPU driver should put in its own vectors, where it would choose badly.
    pub driver_lanes: Option<usize>,
    /// Each group of the body has one item.
    pub has_lone_items: bool,
    /// Which of the kernel's geometries is compiled in.
    pub geometry: Option<usize>,
    /// The body runs only in groups of that geometry, and says so to the driver.
    pub requires_group: bool,
    /// The program must leave registers for a group of this size, which is past what NVIDIA's and AMD's drivers promise.
    pub large_group: Option<usize>,
    /// The launch may take several enqueues, so each is told where its groups lie in the whole.
    pub is_split: bool,
    /// The last group to end does a reduction's finishing step, which then needs no enqueue of its own.
    pub last_group_finishes: bool,
}
