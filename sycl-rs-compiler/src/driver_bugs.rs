//! The bugs of drivers that generated code avoids, and which driver has which. `docs/internals/drivers.md` lists them.
//!
//! Two measures for PoCL 3.1 cost nothing, so every driver gets them: ids are read once, at the top of an entry, and a
//! function that takes local memory is always inlined.

/// An OpenCL driver, as far as its bugs tell it from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverFamily {
    /// The version is 0 if it cannot be read.
    Pocl {
        major_version: u32,
    },
    /// NVIDIA's own. Other drivers for its hardware take no inline PTX.
    Nvidia,
    IntelCpu,
    Other,
}

/// The bugs that one driver has, or may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DriverBugs {
    /// It skips a branch on the id, or runs an item too many, where the code after a barrier can lead to two others.
    /// The `rejoin` pass adds a barrier there.
    pub pocl_loses_branches_between_barriers: bool,
    /// Before a barrier that may be skipped, it adds one of its own. It searches backwards for the place, stops at a block
    /// that is nothing but a barrier, and so may end up in one arm of a branch on the id. Every barrier is printed twice,
    /// which it later undoes, and in lockstep the `rejoin` pass gives it no other place to add one.
    pub pocl_adds_barriers_in_branches: bool,
    /// When it inlines the kernel, it takes a scatter or a gather through a `restrict` pointer to be apart from that pointer's other
    /// accesses. A pointer that is written gets no `restrict`. The fault is LLVM's, whose version a device does not tell.
    pub pocl_overlooks_scatters: bool,
    /// It repeats a load after a loop or a barrier, though the memory has changed. Such loads become `volatile`.
    pub pocl_repeats_loads: bool,
    /// It gives wrong results, corrupts memory or never ends in some loops that all items run alike. The body goes
    /// behind a test of the id, where no loop is such a one.
    pub pocl_breaks_uniform_loops: bool,
    /// It drops the result of `floor`, `exp` and others, or crashes, when it can see a NaN or a huge operand. A wrapper
    /// answers for those.
    pub pocl_drops_maths_results: bool,
    /// Its sub-groups are the rows of a group, and in version 5 a shuffle gives a wrong value after branches that hold
    /// others. Sub-groups are emulated.
    pub pocl_shuffles_wrongly: bool,
    /// It says that a kernel has no local arrays, and aborts at a launch whose arrays do not fit. For a user's OpenCL C
    /// their sizes are read from the program's binary.
    pub pocl_hides_local_arrays: bool,
    /// The vectoriser of the CPU driver overflows its stack on `(a, b) = (b, a + b)` in a loop. The `rotation` pass
    /// hides the copy, by code that only this driver's preprocessor keeps.
    pub intel_overflows_on_rotations: bool,
    /// Where it does not put items in vectors, it puts a loop's rounds there, and so adds or multiplies floats in another
    /// order. No option forbids that, so each loop with a recurrence of floats tells it not to.
    pub intel_reorders_floats: bool,
    /// The same vectoriser gives wrong results, or never ends, in some loops that may be left early. They tell it not to.
    pub intel_breaks_early_exits: bool,
    /// It widens a negated `i16::MIN` as 32768. Results are cut to 16 bits in assembly, and never in vectors.
    pub nvidia_widens_i16_wrongly: bool,
    /// It loses the upper half of a choice between two 64-bit integers by their lower halves. The `veil` pass hides one.
    pub nvidia_loses_upper_halves: bool,
    /// It does not finish compiling an unrolled loop of `x = (x + step) % n`. The `veil` pass hides the remainder.
    pub nvidia_hangs_on_chained_remainders: bool,
    /// It says that every kernel's largest group has 256 items, but runs any whose registers fit. A larger group gets a
    /// program with few enough registers.
    pub nvidia_understates_groups: bool,
}

impl DriverBugs {
    pub const fn of(family: DriverFamily) -> Self {
        use DriverFamily::{IntelCpu, Nvidia, Pocl};
        Self {
            pocl_loses_branches_between_barriers: matches!(family, Pocl { .. }),
            pocl_adds_barriers_in_branches: matches!(family, Pocl { major_version: ..7 }),
            pocl_overlooks_scatters: matches!(family, Pocl { .. }),
            pocl_repeats_loads: matches!(family, Pocl { major_version: 7.. }),
            pocl_breaks_uniform_loops: matches!(family, Pocl { major_version: 7.. }),
            pocl_drops_maths_results: matches!(family, Pocl { .. }),
            pocl_shuffles_wrongly: matches!(family, Pocl { .. }),
            pocl_hides_local_arrays: matches!(family, Pocl { major_version: 4..7 }),
            intel_overflows_on_rotations: !matches!(family, Nvidia),
            intel_reorders_floats: matches!(family, IntelCpu),
            intel_breaks_early_exits: matches!(family, IntelCpu),
            nvidia_widens_i16_wrongly: matches!(family, Nvidia),
            nvidia_loses_upper_halves: matches!(family, Nvidia),
            nvidia_hangs_on_chained_remainders: matches!(family, Nvidia),
            nvidia_understates_groups: matches!(family, Nvidia),
        }
    }
}
