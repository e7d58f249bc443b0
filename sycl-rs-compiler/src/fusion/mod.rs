//! Fusion: one kernel that does the work of several launches, with the same bits and the same faults.
//!
//! Each launch becomes a *part*. There are two [kinds](Kind):
//!
//! ```text
//! Elements                              Steps, in one work-group
//!     for each id, in parallel:             for each row of a table:
//!         part 0, part 1, ...                   the part that it names, for each of its ids
//!                                               barrier
//! ```
//!
//! A fused kernel has no check. One that its launch could fail becomes a branch, which records a fault of that part and
//! leaves only that part. So the other parts run to their end. Those that needed the failed one then compute with
//! whatever it left, which is why no part may have a loop whose length depends on data.
//!
//! | Module | Has |
//! |---|---|
//! | `runs` | how many launches can be fused, and the [`Obstacle`] that ends their run |
//! | `survey`, `foldable` | what that needs to know of each kernel |
//! | `recipe` | the fused launch: its arguments, and all that decides its program |
//! | `link`, `elements`, `steps` | that program |

mod elements;
mod foldable;
mod link;
mod obstacle;
mod recipe;
mod runs;
mod steps;
mod survey;

pub use obstacle::Obstacle;
pub use recipe::{Fusion, Recipe, TABLE};
pub use runs::Run;

use crate::{Arguments, Kernel, Target};
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use survey::Survey;

/// The most kernels that are inlined into one.
const MOST_KERNELS: usize = 32;
/// The most rows of a table of steps.
const MOST_STEPS: usize = 4096;

/// How the parts of a fused kernel follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// They have one range, and meet only at an item's own element.
    Elements,
    /// They are so small that one work-group does each faster than the device could launch it.
    Steps,
}

/// Who runs a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Runner {
    Driver,
    Host,
    Checker,
}

/// Whose inexact functions a launch on the host gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Maths {
    /// The device has only one kind.
    #[default]
    Own,
    Std,
}

/// One launch that might be fused.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'static Kernel,
    pub arguments: &'a Arguments,
    pub maths: Maths,
}

/// Fuses launches for one device.
pub struct Fuser<'t> {
    target: &'t Target,
    runner: Runner,
    surveys: HashMap<KernelId, Survey>,
}

/// A kernel, known by its address.
#[derive(Clone, Copy)]
struct KernelId(&'static Kernel);

impl PartialEq for KernelId {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for KernelId {}

impl Hash for KernelId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl<'t> Fuser<'t> {
    /// All its methods need the [large stack](crate::on_large_stack).
    pub fn new(target: &'t Target, runner: Runner) -> Self {
        Self { target, runner, surveys: HashMap::new() }
    }

    fn survey(&mut self, kernel: &'static Kernel) -> &mut Survey {
        self.surveys.entry(KernelId(kernel)).or_insert_with(|| Survey::of(kernel, self.target))
    }
}
