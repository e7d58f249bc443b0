//! The OpenCL programs of one kernel, and the plan for one launch of it.
//!
//! A variant drops the checks that a launch cannot fail. A kernel gets a few such sets of checks at most; after that
//! a launch takes an existing set that covers its needs, or all checks.

use super::arguments::{Arguments, Binding};
use super::description::LaunchKind;
use super::ir::{Op, Space, Statement};
use super::kernel::{Kernel, MEMORY_ALIGN, on_large_stack};
use super::limits::OUTPUT_BYTES;
use super::opencl::{self, Dialect, Input};
use super::passes::{faults, tidy::tidy};
use super::plan::{Argument, Pass, Plan, REPORT_HEADER_BYTES, Source};
use super::report::Reader;
use super::shape::{self, Shape};
use super::target::{SubGroups, Target};
use crate::Result;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const CHECK_SETS: usize = 4;
/// On a GPU, each item of a light kernel takes this many ids, so that more loads are in flight.
const STREAMING_IDS_PER_ITEM: usize = 4;
/// The most values that such a kernel computes.
const LIGHT_KERNEL: usize = 100;
/// The range must still give each compute unit this many items.
const ITEMS_PER_UNIT: usize = 4096;

#[derive(Debug, Default)]
pub(super) struct Variants(Mutex<Vec<Variant>>);

#[derive(Debug)]
struct Variant {
    dialect: Dialect,
    sites: Arc<[bool]>,
    source: Arc<Source>,
}

impl Variants {
    fn lock(&self) -> MutexGuard<'_, Vec<Variant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An existing program for the launch, or else the sites that a new one must keep.
    fn find(&self, dialect: Dialect, needed: Arc<[bool]>) -> Result<Arc<Source>, Arc<[bool]>> {
        let all = self.lock();
        let variants = all.iter().filter(|variant| variant.dialect == dialect);
        if let Some(variant) = variants.clone().find(|variant| variant.sites == needed) {
            return Ok(variant.source.clone());
        }
        if variants.clone().count() < CHECK_SETS {
            return Err(needed);
        }
        let covering =
            variants.filter(|variant| variant.sites.iter().zip(&*needed).all(|(kept, needed)| kept >= needed));
        let leanest = covering.min_by_key(|variant| variant.sites.iter().filter(|kept| **kept).count());
        leanest.map(|variant| variant.source.clone()).ok_or_else(|| vec![true; needed.len()].into())
    }
}

impl Kernel {
    fn dialect(&self, arguments: &Arguments, target: &Target) -> Dialect {
        let restrict = !self.has_overlaps(arguments);
        let width = arguments.space.global[self.program.kind.dimensions().saturating_sub(1)];
        let is_long =
            arguments.space.items() >= STREAMING_IDS_PER_ITEM * ITEMS_PER_UNIT * target.compute_units && width >= 1024;
        let streams = !target.is_cpu && restrict && is_long && self.is_light();
        Dialect {
            // Emulation meets at the group's barriers, which sub-groups on different paths cannot do.
            sub_groups: Some(target.sub_groups)
                .filter(|&kind| kind != SubGroups::Emulated || !self.uniformity.sub_groups_diverge),
            ptx: target.sub_groups == SubGroups::Ptx,
            exact_divide_sqrt: target.exact_divide_sqrt,
            splits_badly: target.splits_badly,
            fragile_maths: target.fragile_maths,
            restrict,
            offsets: arguments
                .bindings
                .iter()
                .any(|binding| matches!(binding, Binding::Global { view, .. } if view.offset != 0)),
            ids_per_item: if streams { STREAMING_IDS_PER_ITEM } else { 1 },
        }
    }

    /// Whether this is a range kernel that does little but move memory.
    fn is_light(&self) -> bool {
        let program = &self.program;
        let is_heavy = |statement: &Statement| match *statement {
            Statement::Let(value) => matches!(program[value].op, Op::Atomic(..)),
            _ => matches!(statement, Statement::Loop { .. }),
        };
        matches!(program.kind, LaunchKind::Line | LaunchKind::Range(_))
            && program.values.len() <= LIGHT_KERNEL
            && !program.contains(is_heavy)
    }

    /// The program for this launch on this device.
    pub fn source(&self, arguments: &Arguments, target: &Target) -> Result<Arc<Source>> {
        self.variant(self.dialect(arguments, target), arguments)
    }

    fn variant(&self, dialect: Dialect, arguments: &Arguments) -> Result<Arc<Source>> {
        static SOURCES: AtomicUsize = AtomicUsize::new(0);
        let sites = match self.variants.find(dialect, self.reachable_sites(arguments)) {
            Ok(source) => return Ok(source),
            Err(sites) => sites,
        };
        let opencl::Printed { text, options, entries, inputs } = on_large_stack(|| {
            let mut program = faults::resolve(
                &self.program,
                &sites,
                &self.uniformity,
                dialect.sub_groups == Some(SubGroups::Emulated),
            );
            tidy(&mut program);
            opencl::print(&program, &self.usage, dialect)
        })?;
        let mut variants = self.variants.lock();
        // Another thread may have printed the same meanwhile, and each copy would be built.
        if let Some(variant) = variants.iter().find(|variant| variant.dialect == dialect && variant.sites == sites) {
            return Ok(variant.source.clone());
        }
        let id = SOURCES.fetch_add(1, Ordering::Relaxed);
        let source = Arc::new(Source { id, text, options, entries, inputs, reader: Reader::new(&self.program) });
        variants.push(Variant { dialect, sites, source: source.clone() });
        Ok(source)
    }

    pub fn plan(
        &self,
        arguments: &Arguments,
        target: &Target,
        build: &mut dyn FnMut(&Arc<Source>) -> Result<usize>,
    ) -> Result<Plan> {
        let (kind, items, reduces) = (self.program.kind, arguments.space.items(), self.reduces());
        let dialect = self.dialect(arguments, target);
        let source = self.variant(dialect, arguments)?;
        let limit = self.group_limit(build(&source)?.min(target.max_group_size));
        let shape = match kind {
            _ if items == 0 => Shape::line(0, 1, 1),
            LaunchKind::Line | LaunchKind::Range(_) if reduces => shape::reducing(items, target, limit),
            _ => {
                self.check_group_size(arguments, limit)?;
                shape::of(kind, &arguments.space, dialect.ids_per_item, target, limit)
            }
        };
        let launch = Launch { kernel: self, arguments, shape };
        let mut passes = SmallVec::new();
        let mut add = |entry, shape: Shape| {
            let arguments = source.inputs.iter().map(|&input| launch.argument(input)).collect();
            passes.push(Pass { entry, global: shape.global(), local: shape.local, arguments });
        };
        if items > 0 {
            add(0, shape);
        }
        if reduces {
            add(1, shape::finishing(target, limit));
        }
        let report_bytes = match source.inputs.last() {
            Some(Input::Report) => REPORT_HEADER_BYTES + if self.usage.prints { OUTPUT_BYTES } else { 0 },
            _ => 0,
        };
        Ok(Plan {
            scratch_bytes: if reduces { launch.scratch_before(usize::MAX) } else { 0 },
            source,
            passes,
            report_bytes,
        })
    }
}

struct Launch<'a> {
    kernel: &'a Kernel,
    arguments: &'a Arguments,
    shape: Shape,
}

impl Launch<'_> {
    fn rows(&self) -> usize {
        self.shape.groups.iter().product()
    }

    /// The scratch memory that earlier resources take.
    fn scratch_before(&self, resource: usize) -> usize {
        let bytes = self.kernel.program.resources.iter().take(resource).filter_map(|resource| match resource.space {
            Space::Scratch(columns) => Some(self.rows().saturating_mul(columns * resource.element.element_bytes())),
            _ => None,
        });
        bytes.map(|bytes| (bytes / MEMORY_ALIGN + 1).saturating_mul(MEMORY_ALIGN)).fold(0, usize::saturating_add)
    }

    fn argument(&self, input: Input) -> Argument {
        let Self { kernel: Kernel { program, .. }, arguments, shape } = self;
        let size = |size: usize| Argument::Bytes(SmallVec::from_slice(&size.to_ne_bytes()));
        let binding = |at: usize| match program.resources[at].space {
            Space::Global(binding) | Space::Local(binding) => Ok(arguments.bindings[binding]),
            Space::Scratch(columns) => Err(columns),
        };
        let aligned = |at: usize, dimension| 3 - program.resources[at].dimensions + dimension;
        match input {
            Input::Pointer(at) => match binding(at) {
                Ok(Binding::Global { slot, .. }) => Argument::Memory(slot),
                Ok(local) => Argument::Local(local.local_bytes().max(1)),
                Err(_) => Argument::Scratch,
            },
            Input::Offset(at) => size(if let Ok(Binding::Global { view, .. }) = binding(at) {
                view.offset
            } else {
                self.scratch_before(at)
            }),
            Input::Extent(at, dimension) => size(binding(at).map_or_else(
                |columns| [self.rows(), columns][dimension],
                |binding| binding.shape()[aligned(at, dimension)],
            )),
            Input::Stride(at, dimension) => {
                size(binding(at).map_or_else(|columns| columns, |binding| binding.strides()[aligned(at, dimension)]))
            }
            Input::Parameter(at) => {
                let parameter = &program.parameters[at];
                let width = parameter.ty.bytes();
                let low_bytes = if cfg!(target_endian = "little") { 0..width } else { 8 - width..8 };
                let mut bytes = SmallVec::new();
                parameter.leaves.iter().for_each(|&leaf| {
                    bytes.extend_from_slice(&arguments.leaves[leaf].to_ne_bytes()[low_bytes.clone()])
                });
                bytes.resize(bytes.len().max(width), 0);
                Argument::Bytes(bytes)
            }
            Input::Range(axis) => size(arguments.space.global[axis]),
            Input::IdsPerItem => size(shape.ids_per_item),
            Input::Exchange => Argument::Local(8 * shape.local.iter().product::<usize>()),
            Input::Report => Argument::Report,
        }
    }
}
