//! Interprets the IR, for the checking device. The host's engine starts from the same code, and shares its arithmetic.
//!
//! A kernel is flattened once into [`Code`]. A [`SubGroup`] runs that code on its own registers until it comes to
//! something that concerns others, such as an accessor's memory or a barrier, and returns that as an [`Event`]. Its
//! caller carries the event out, and chooses which sub-group runs next. So this module knows no memory of a launch,
//! and no order of its items.

pub(super) mod arithmetic;
pub(super) mod code;
mod exchange;
mod flatten;
mod geometry;
pub(super) mod leaf;
mod sub_group;

pub(super) use flatten::flatten;
pub(super) use geometry::Geometry;
pub(super) use sub_group::{Event, State, SubGroup};

use super::derived::derived;
use crate::compiler::{Kernel, SUB_GROUP_WIDTH, on_large_stack};
use crate::{Error, Result};
use code::Code;

pub(super) const WIDTH: usize = SUB_GROUP_WIDTH;

/// One bit for each item of a sub-group.
pub(super) type Mask = u32;
/// One value for each item of a sub-group, as a leaf.
pub(super) type Row = [u64; WIDTH];

/// Runs the body for each lane of a mask. It is no iterator, because those are many times slower in a debug build.
macro_rules! each_lane {
    ($lane:ident in $mask:expr => $body:expr) => {{
        let mut rest: $crate::backend::interpreter::Mask = $mask;
        while rest != 0 {
            let $lane = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            $body;
        }
    }};
}
pub(super) use each_lane;

/// A kernel's code, which is made once and kept as long as the kernel is.
pub(super) fn code_of(kernel: &'static Kernel) -> Result<&'static Code> {
    if kernel.program.options.instructions.multiplies_tiles {
        return Err(Error::invalid(format!("kernel `{}` was lowered for matrix units", kernel.program.name)));
    }
    derived(kernel, || on_large_stack(|| flatten(&kernel.program_with_lines)).map_err(Error::from_compiler))
}
