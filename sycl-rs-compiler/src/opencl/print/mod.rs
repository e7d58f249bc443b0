//! Prints a program, whose checks are already resolved, as OpenCL C 1.2.

mod entry;
mod expression;
mod floats;
mod geometry;
mod intrinsics;
mod lanes;
mod library;
mod names;
mod range;
mod statement;
mod types;

pub use entry::{Input, Printed, print};
pub use geometry::Geometry;
pub use lanes::Transfer;
pub use range::Ids;

use crate::ir::{ByResource, Program, VariableId};
use crate::set::Set;
use crate::target::SubGroups;

/// What the printer must know beyond the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// `None` where each item is a sub-group of its own.
    pub sub_groups: Option<SubGroups>,
    pub ptx: bool,
    pub exact_divide_sqrt: bool,
    pub splits_badly: bool,
    pub fragile_maths: bool,
    pub peels_badly: bool,
    /// No buffer that is written is also reached through another pointer.
    pub restrict: bool,
    /// Private arrays must become registers.
    pub unrolls: bool,
    /// Indices are computed in 32 bits. No accessor may span more elements than an `int` counts.
    pub narrows: bool,
    /// Some view does not start where its allocation does.
    pub offsets: bool,
    pub ids: Ids,
    pub transfer: Transfer,
    /// Each group of the first entry has one item.
    pub is_alone: bool,
    /// Which of the kernel's geometries is compiled in.
    pub geometry: Option<usize>,
    /// The program must leave registers for a group of this size, which is past what NVIDIA's driver promises.
    pub large_group: Option<usize>,
}

/// What the entries of one program share.
struct Unit<'p> {
    program: &'p Program,
    dialect: Dialect,
    geometry: Option<&'p Geometry>,
    /// Whether an item goes on after a fault, and may then read a variable that it never assigned.
    reads_after_faults: bool,
    /// For each resource, whether its loads are `volatile`, which keeps a driver from repeating them.
    pinned: ByResource<bool>,
    /// The constant tables that hold a float without a literal, such as a NaN, and so hold the bits of all.
    tables_of_bits: std::collections::HashSet<VariableId>,
    names: names::Names,
    /// Types, tables and functions, each after those that it uses.
    declarations: Vec<String>,
    declared: std::collections::HashSet<String>,
    inputs: Set<Input>,
}

impl Unit<'_> {
    /// Declares `name` at the top of the source, the first time that it is needed.
    fn declare(&mut self, name: String, declaration: impl FnOnce(&mut Self, &str) -> String) -> String {
        if self.declared.insert(name.clone()) {
            let text = declaration(self, &name);
            self.declarations.push(text);
        }
        name
    }
}
