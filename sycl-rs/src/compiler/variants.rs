//! The OpenCL programs of one kernel, and the plan for one launch of it.
//!
//! A variant drops the checks that a launch cannot fail, and computes in an `int` what stays small. A kernel gets a
//! few sets of checks at most, and for each a few sets of small values; after that a launch takes an existing set that
//! is safe for it, or all checks, or no small values.

use super::arguments::{Arguments, Binding};
use super::description::LaunchKind;
use super::ir::{Op, Space, Statement};
use super::kernel::{Kernel, MEMORY_ALIGN, on_large_stack};
use super::limits::OUTPUT_BYTES;
use super::opencl::{self, Dialect, Input};
use super::passes::proof::{Fit, Proof};
use super::passes::{faults, narrow, tidy::tidy, unroll::unroll};
use super::plan::{Argument, Pass, Plan, REPORT_HEADER_BYTES, Source};
use super::report::Reader;
use super::shape::{self, Shape};
use super::target::{SubGroups, Target};
use crate::Result;
use smallvec::SmallVec;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Besides the empty set and the full one.
const CHECK_SETS: usize = 4;
/// For each set of checks, besides the empty set.
const SMALL_SETS: usize = 2;
/// The proofs that a variant knows by their address.
const KNOWN_PROOFS: usize = 8;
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
    assumed: Assumed,
    serves: Vec<Arc<Proof>>,
    source: Arc<Source>,
}

/// What a variant is printed for.
#[derive(Debug, PartialEq)]
struct Assumed {
    /// The sites that it keeps.
    sites: Vec<bool>,
    /// Laid out like [`Proof::fits`].
    small: Vec<bool>,
}

fn count(flags: &[bool]) -> usize {
    flags.iter().filter(|flag| **flag).count()
}

/// The checks for a launch that needs these, given the variants that exist.
fn choose_sites(existing: &[&Assumed], needed: &[bool]) -> Vec<bool> {
    let sets: BTreeSet<_> = existing.iter().map(|assumed| &assumed.sites[..]).collect();
    if sets.contains(needed) || count(needed) == 0 || sets.iter().filter(|set| count(set) > 0).count() < CHECK_SETS {
        return needed.into();
    }
    let covering = sets.into_iter().filter(|set| set.iter().zip(needed).all(|(kept, needed)| kept >= needed));
    covering.min_by_key(|set| count(set)).map_or(vec![true; needed.len()], Vec::from)
}

/// The small values for a launch, given the sets that exist with its checks.
fn choose_small(existing: &[&[bool]], fits: &[Fit]) -> Vec<bool> {
    let has = |set: &[bool], small: bool, fit: Fit| set.iter().zip(fits).any(|pair| pair == (&small, &fit));
    let safe = existing.iter().filter(|set| !has(set, true, Fit::Unknown));
    match safe.clone().find(|set| !has(set, false, Fit::Small)) {
        Some(set) => set.to_vec(),
        None if existing.len() < SMALL_SETS => fits.iter().map(|&fit| fit != Fit::Unknown).collect(),
        None => safe.max_by_key(|set| count(set)).map_or(vec![false; fits.len()], |set| set.to_vec()),
    }
}

impl Variants {
    fn lock(&self) -> MutexGuard<'_, Vec<Variant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
            unrolls: !target.is_cpu,
            narrows: !target.is_cpu && arguments.bindings.iter().all(Binding::is_small),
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
        let proof = self.proof(arguments);
        // Held while printing, so that two threads neither print the same nor pass the limits together.
        let mut variants = self.variants.lock();
        let serves = |variant: &&Variant| variant.serves.iter().any(|served| Arc::ptr_eq(served, &proof));
        if let Some(variant) = variants.iter().filter(serves).find(|variant| variant.dialect == dialect) {
            return Ok(variant.source.clone());
        }
        let existing = variants.iter().filter(|variant| variant.dialect == dialect);
        let existing: Vec<_> = existing.map(|variant| &variant.assumed).collect();
        let sites = choose_sites(&existing, &proof.sites);
        let sets: Vec<_> = existing.iter().filter(|old| old.sites == sites).map(|old| &old.small[..]).collect();
        let small = choose_small(&sets, &narrow::useful(&self.program, &proof.fits, dialect.narrows));
        let assumed = Assumed { sites, small };
        let at = variants.iter().position(|variant| variant.dialect == dialect && variant.assumed == assumed);
        let at = at.unwrap_or(variants.len());
        if at == variants.len() {
            let source = Arc::new(on_large_stack(|| self.print(&dialect, &assumed))?);
            variants.push(Variant { dialect, assumed, serves: Vec::new(), source });
        }
        let variant = &mut variants[at];
        variant.serves.truncate(KNOWN_PROOFS - 1);
        variant.serves.insert(0, proof);
        Ok(variant.source.clone())
    }

    fn print(&self, dialect: &Dialect, assumed: &Assumed) -> Source {
        static SOURCES: AtomicUsize = AtomicUsize::new(0);
        let mut program = self.program.clone();
        narrow::mark(&mut program, &assumed.small);
        let emulates = dialect.sub_groups == Some(SubGroups::Emulated);
        let mut program = faults::resolve(&program, &assumed.sites, &self.uniformity, emulates);
        tidy(&mut program);
        if dialect.unrolls {
            unroll(&mut program);
        }
        if dialect.narrows {
            program = narrow::narrow(program);
            tidy(&mut program);
        }
        let opencl::Printed { text, options, entries, inputs } = opencl::print(&program, &self.usage, *dialect);
        let id = SOURCES.fetch_add(1, Ordering::Relaxed);
        Source { id, text, options, entries, inputs, reader: Reader::new(&self.program) }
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
