//! A fused launch: its arguments, and the [`Recipe`] of its program.
//!
//! A recipe has no size and no captured value, so launches that differ only in those share a program.

use super::{Fuser, KernelId, Kind, Launch, MOST_STEPS, Maths, Runner, elements, steps};
use crate::ir::{BindingId, Resource, ResourceId, Space};
use crate::{Arguments, Binding, IndexSpace, Kernel, Result, View, limits};
use smallvec::SmallVec;
use std::any::TypeId;

/// Stands in a fused launch's [`View`] for the allocation that holds its table of steps.
pub const TABLE: u64 = u64::MAX;
/// The leaves of a private memory's shape, which is aligned like a [`View`]'s.
pub(super) const SHAPE_LEAVES: usize = 3;
/// The smallest group that walks a table, unless one item does.
const NARROWEST_GROUP: usize = 32;

/// All that decides a fused kernel's program.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub(super) layout: Layout,
    pub(super) parts: Vec<PartRecipe>,
    /// For each memory that the parts name, whether it lives in each item's own variables. The others are the bindings.
    pub(super) is_private: Vec<bool>,
    /// Where the leaves start that belong to no part.
    first_own_leaf: usize,
    pub(super) runner: Runner,
    pub(super) is_cpu: bool,
    pub(super) maths: Maths,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layout {
    Elements,
    StepsInGroup,
    StepsInItem,
}

/// One copy of a kernel in the program.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PartRecipe {
    pub kernel: KernelId,
    /// The memory behind each of its bindings.
    pub memories: Vec<usize>,
    /// Which of its sites can be reached.
    pub sites: Vec<bool>,
    pub is_inexact: bool,
    /// Where its leaves start among the fused launch's.
    pub first_leaf: usize,
}

/// The launch that stands for a run.
pub struct Fusion {
    pub recipe: Recipe,
    /// Each binding's slot is its own position.
    ///
    /// The leaves are those of each part, a zero, the number of steps, and then the shape of each private memory.
    pub arguments: Arguments,
    /// For steps, what the last binding must hold.
    pub table: Vec<u64>,
    /// The allocations that the launch does without, each with the name of a variable that shows it.
    pub private: Vec<(u64, &'static str)>,
}

/// Bindings that are the same in this are one resource of the fused kernel.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Memory {
    view: View,
    dimensions: usize,
    is_target: bool,
}

fn resource_of(kernel: &Kernel, binding: BindingId) -> (ResourceId, &Resource) {
    let is_bound = |(_, resource): &(_, &Resource)| resource.space == Space::Global(binding);
    kernel.program.resources.enumerate().find(is_bound).expect("a binding of a part is a buffer's")
}

impl Memory {
    pub fn of(launch: Launch<'_>) -> impl Iterator<Item = Self> {
        let Launch { kernel, arguments, .. } = launch;
        arguments.binding_ids().filter_map(move |at| {
            let Binding::Global { view, .. } = arguments[at] else { return None };
            Some(Self { view, dimensions: resource_of(kernel, at).1.dimensions, is_target: kernel.is_result(at) })
        })
    }

    /// A reduction's target brings two more resources of scratch memory, each with rows and columns.
    pub fn argument_bytes(&self) -> usize {
        let scratch = if self.is_target { 2 * limits::resource_argument_bytes(2) } else { 0 };
        limits::resource_argument_bytes(self.dimensions) + scratch
    }
}

/// Steps of one form share their code. They may differ in their range and in the single numbers that they capture.
#[derive(Clone, Copy)]
pub(super) struct Form<'a>(pub Launch<'a>);

impl PartialEq for Form<'_> {
    fn eq(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|form| form.0.arguments);
        let arrays = self.0.kernel.program.parameters.iter().filter(|parameter| parameter.is_array);
        KernelId(self.0.kernel) == KernelId(other.0.kernel)
            && own.bindings == others.bindings
            && arrays.flat_map(|array| &array.leaves).all(|&leaf| own.leaves[leaf] == others.leaves[leaf])
    }
}

impl Recipe {
    pub fn compile(&self) -> Result<Kernel> {
        Kernel::analyse(match self.layout {
            Layout::Elements => elements::program(self),
            Layout::StepsInGroup | Layout::StepsInItem => steps::program(self),
        })
    }

    pub fn can_fault(&self) -> bool {
        self.parts.iter().any(|part| part.sites.contains(&true))
    }

    /// The leaf that holds a zero, which no driver can know.
    pub(super) fn leaf_of_zero(&self) -> usize {
        self.first_own_leaf
    }

    pub(super) fn leaf_of_step_count(&self) -> usize {
        self.first_own_leaf + 1
    }

    /// Where the shapes of the private memories start.
    pub(super) fn first_leaf_of_shapes(&self) -> usize {
        self.first_own_leaf + 2
    }

    /// The parts that a report needs room for.
    pub(super) fn reporting_parts(&self) -> usize {
        match self.layout {
            _ if !self.can_fault() => 0,
            Layout::Elements => self.parts.len(),
            Layout::StepsInGroup | Layout::StepsInItem => MOST_STEPS,
        }
    }
}

impl Fuser<'_> {
    /// Whether the launch writes every element behind a binding and reads none of its allocation, unless it faults.
    pub fn replaces(&mut self, launch: Launch<'_>, binding: BindingId) -> bool {
        let Launch { kernel, arguments, .. } = launch;
        let Binding::Global { view, .. } = arguments[binding] else { return false };
        let (resource, declared) = resource_of(kernel, binding);
        let shares_allocation = |other: &&Binding| matches!(other, Binding::Global { view: other, .. } if other.allocation == view.allocation);
        self.survey(kernel).replaced[resource]
            && arguments.has_shape_of_range(declared)
            && arguments.bindings.iter().filter(shares_allocation).count() == 1
    }

    /// `launches` are the start of a [`Run`](super::Run) of this kind. An allocation `is_temporary` if it may start as
    /// zeros, and nothing sees it afterwards.
    pub fn fuse(&mut self, kind: Kind, launches: &[Launch<'_>], is_temporary: &dyn Fn(u64) -> bool) -> Fusion {
        let mut copies = Vec::<Vec<Launch<'_>>>::new();
        let mut copy_of_launch = Vec::new();
        for &launch in launches {
            let same = copies.iter().position(|copy| kind == Kind::Steps && Form(copy[0]) == Form(launch));
            copy_of_launch.push(same.unwrap_or(copies.len()));
            match same {
                Some(at) => copies[at].push(launch),
                None => copies.push(vec![launch]),
            }
        }
        let mut memories = Vec::new();
        let mut leaves = SmallVec::new();
        let parts = Vec::from_iter(copies.iter().map(|copy| self.part(copy, &mut memories, &mut leaves)));
        let first_own_leaf = leaves.len();
        leaves.extend([0, launches.len() as u64]);

        let mut bindings = SmallVec::new();
        let mut private = Vec::new();
        let mut is_private = Vec::new();
        for memory in &memories {
            let allocation = memory.view.allocation;
            let may_vanish = kind == Kind::Elements && is_temporary(allocation);
            let name = if may_vanish { self.name_if_private(launches, memory) } else { None };
            is_private.push(name.is_some());
            match name {
                Some(name) => {
                    private.push((allocation, name));
                    leaves.extend(memory.view.shape.map(|side| side as u64));
                }
                None => bindings.push(Binding::Global { slot: bindings.len(), view: memory.view }),
            }
        }

        let (layout, space) = match kind {
            Kind::Elements => (Layout::Elements, launches[0].arguments.space),
            Kind::Steps => self.walker(launches),
        };
        let inexact = launches.iter().find(|launch| self.is_inexact(launch.kernel));
        let maths = inexact.map_or(Maths::Own, |launch| launch.maths);
        let recipe = Recipe {
            layout,
            parts,
            is_private,
            first_own_leaf,
            runner: self.runner,
            is_cpu: self.target.is_cpu,
            maths,
        };
        let mut table = Vec::new();
        if kind == Kind::Steps {
            table = steps::table(&recipe, launches, &copy_of_launch);
            bindings.push(Binding::Global { slot: bindings.len(), view: view_of_table(table.len()) });
        }
        Fusion { recipe, arguments: Arguments { space, leaves, bindings }, table, private }
    }

    /// `launches` share one copy of their kernel.
    fn part(&mut self, launches: &[Launch<'_>], all: &mut Vec<Memory>, leaves: &mut SmallVec<[u64; 8]>) -> PartRecipe {
        let Launch { kernel, arguments, .. } = launches[0];
        let mut memories = Vec::new();
        for memory in Memory::of(launches[0]) {
            let known = all.iter().position(|&known| known == memory);
            memories.push(known.unwrap_or(all.len()));
            if known.is_none() {
                all.push(memory);
            }
        }
        let first_leaf = leaves.len();
        leaves.extend_from_slice(&arguments.leaves);
        let survey = self.survey(kernel);
        let sites = survey.reachable(launches.iter().map(|launch| launch.arguments)).iter().copied().collect();
        PartRecipe { kernel: KernelId(kernel), memories, sites, is_inexact: survey.is_inexact, first_leaf }
    }

    /// A name for a memory, if the launches reach its allocation only there, and each item only its own element.
    fn name_if_private(&mut self, launches: &[Launch<'_>], memory: &Memory) -> Option<&'static str> {
        let mut name = None;
        for &launch in launches {
            let kernel = launch.kernel;
            for (own, at) in Memory::of(launch).zip(launch.arguments.binding_ids()) {
                if own.view.allocation != memory.view.allocation {
                    continue;
                }
                let (resource, declared) = resource_of(kernel, at);
                if own != *memory || !kernel.keeps_to_own_element(at) || !self.survey(kernel).fits_variables[resource] {
                    return None;
                }
                name.get_or_insert(&*declared.name);
            }
        }
        name.filter(|_| !memory.is_target)
    }

    /// Who walks a table of steps. A CPU's driver is fastest with one item that loops.
    fn walker(&self, launches: &[Launch<'_>]) -> (Layout, IndexSpace) {
        let items = launches.iter().map(|launch| launch.arguments.space.items()).max().unwrap_or(0);
        if items <= 1 || self.runner == Runner::Driver && self.target.is_cpu {
            return (Layout::StepsInItem, IndexSpace { global: [1; 3], local: [1; 3] });
        }
        let widest = self.target.max_group_size.min(self.target.max_group_shape[0]);
        let group = [items.next_power_of_two().max(NARROWEST_GROUP).min(widest), 1, 1];
        (Layout::StepsInGroup, IndexSpace { global: group, local: group })
    }
}

fn view_of_table(words: usize) -> View {
    let element = TypeId::of::<u64>();
    let element_bytes = size_of::<u64>();
    View { allocation: TABLE, element, element_bytes, offset: 0, shape: [1, 1, words], strides: [words, words, 1] }
}
