//! Prints a program, whose checks are already resolved, as OpenCL C 1.2.
//!
//! It only spells what the program and its [`Directions`] say. It panics at what the validator would refuse.

mod entry;
mod expression;
mod fences;
mod floats;
mod geometry;
mod halves;
mod intrinsics;
mod lanes;
mod last_group;
mod library;
mod names;
mod parameters;
mod punning;
mod range;
mod staging;
mod statement;
mod sub_groups;
mod tables;
mod tiles;
mod types;
mod warpgroups;

pub use entry::{Entry, Printed, print};
pub use geometry::Geometry;
pub use lanes::Transfer;
pub use parameters::{Input, Signature};
pub use range::Ids;

use super::choices::{Dialect, Layout};
use super::qualifiers::Qualifiers;
use crate::ir::Program;
use crate::passes::usage::Usage;
use crate::set::Set;

/// All that the printer is told beyond the program.
pub struct Directions<'p> {
    pub dialect: Dialect,
    pub layout: Layout,
    /// The one that the layout names.
    pub geometry: Option<&'p Geometry>,
    pub qualifiers: &'p Qualifiers,
    pub usage: &'p Usage,
}

/// One source file: what the entries of a program share.
struct Unit<'p> {
    program: &'p Program,
    dialect: Dialect,
    layout: Layout,
    geometry: Option<&'p Geometry>,
    qualifiers: &'p Qualifiers,
    usage: &'p Usage,
    tables: tables::Tables,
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
