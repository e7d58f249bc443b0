//! A compiled kernel: its IR, what is true of it in every launch, and the limits that hold on every device.

use crate::arguments::{Arguments, Binding, View};
use crate::conditional::Variants;
use crate::description::{Captured, Description};
use crate::features::Feature;
use crate::ir::{
    BindingId, BindingRole, LaunchKind, Location, Options, Parameter, Program, Resource, Space, round_doubles_early,
};
use crate::passes::contract::contract;
use crate::passes::count::count;
use crate::passes::dce::eliminate_dead_code;
use crate::passes::proof::{Slice, prove};
use crate::passes::strip::strip_lines;
use crate::passes::uniformity::{self, Uniformity};
use crate::passes::usage::{self, Usage};
use crate::{Error, ErrorKind, MEMORY_ALIGN, Result, SUB_GROUP_SIZES, Target, limits, lower, on_large_stack};
use std::fmt;

/// One instantiation of a kernel. It never changes: a back end keeps what it makes of one for itself.
pub struct Kernel {
    /// What the analyses speak of, and what code is generated from.
    pub program: Program,
    /// The same with the source line of each access, branch and loop, for interpreters. Its handles are the same,
    /// but it is not contracted, and keeps the `f64`s that the other has rounded early.
    pub program_with_lines: Program,
    /// Whether its own code has a barrier or a collective. A reduction's may count too.
    pub waits: bool,
    pub(crate) usage: Usage,
    pub(crate) uniformity: Uniformity,
    /// Those that run in its place, if whether its barriers are uniform depends on the launch.
    pub(crate) variants: Option<Box<Variants>>,
    /// The most items of a launch that is brief.
    brief_items: usize,
    /// An estimate of the values on its native code's stack, with those that the IR has left out as unreachable.
    pub native_bytes: usize,
}

/// Unoptimised code makes a few copies of each value, and the stack of the thread that submits may be small.
const BRIEF_NATIVE_BYTES: usize = 16 << 10;
/// The same for arrays, tables and one element of an accessor, which native code may copy many times.
const BRIEF_ARRAY_BYTES: usize = 1024;

/// With debug assertions, it shows the IR in its text form.
impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(debug_assertions)]
        return fmt::Display::fmt(&self.program, f);
        #[cfg(not(debug_assertions))]
        write!(f, "kernel {:?}", self.program.name)
    }
}

impl Kernel {
    /// `describe` runs on the large stack too, since it evaluates the body's constants. A launch must ask for its own
    /// kernel by [`for_launch`](Self::for_launch).
    pub fn compile(
        describe: impl FnOnce() -> Description + Send,
        location: Location,
        kind: LaunchKind,
        options: Options,
        captures: &[Captured],
    ) -> Result<Self> {
        if !SUB_GROUP_SIZES.contains(&options.sub_group_size) {
            let size = options.sub_group_size;
            let cause = format!(
                "`#[sub_group_size({size})]` asks for a size that no device has; they have {SUB_GROUP_SIZES:?}"
            );
            return Err(Error::new(ErrorKind::KernelNotSupported, format!("{location}: {cause}")));
        }
        // Only an nd-range can tell its sub-groups.
        let sub_group_size =
            if matches!(kind, LaunchKind::NdRange(_)) { options } else { Options::DEFAULT }.sub_group_size;
        let options = Options { sub_group_size, ..options };
        on_large_stack(|| {
            let description = describe();
            let native_bytes =
                description.native_stack(captures.iter().map(Captured::element_bytes).max().unwrap_or(0));
            let mut program = lower::lower(description, location, kind, options, captures)?;
            if options.counts {
                eliminate_dead_code(&mut program);
                program = count(program);
            }
            Ok(Self { native_bytes, ..Self::examine(program)? })
        })?
    }

    /// Analyses a program that has just been lowered, and refuses it unless any launch can run it.
    pub fn analyse(program_with_lines: Program) -> Result<Self> {
        let kernel = Self::examine(program_with_lines)?;
        if kernel.variants.is_some() {
            uniformity::analyse(&kernel.program)?;
        }
        Ok(kernel)
    }

    /// The same, but it leaves to each launch whether the barriers are uniform.
    fn examine(mut program_with_lines: Program) -> Result<Self> {
        program_with_lines.validate_after("lowering");
        let mut program = program_with_lines.clone();
        strip_lines(&mut program);
        // Before dead code goes: native code still makes the loads and arrays that nothing uses.
        let Usage { bindings, largest_array, .. } = usage::analyse(&program);
        contract(&mut program);
        eliminate_dead_code(&mut program);
        round_doubles_early(&mut program);
        let usage = Usage { bindings, largest_array, ..usage::analyse(&program) };
        let waits = program.synchronises();
        let uniformity = uniformity::analyse(&program).ok();
        let variants = uniformity.is_none().then(|| Box::new(Variants::new(program_with_lines.clone())));
        eliminate_dead_code(&mut program_with_lines);
        let uniformity = uniformity.unwrap_or_default();
        let brief_items = usage::brief_items(&program, &usage);
        let kernel =
            Self { program, program_with_lines, waits, usage, uniformity, variants, brief_items, native_bytes: 0 };
        kernel.check_sizes()?;
        Ok(kernel)
    }

    /// The program with its lines, for passes whose result is analysed again and goes to a driver.
    pub(crate) fn contracted(&self) -> Program {
        let mut program = self.program_with_lines.clone();
        contract(&mut program);
        program
    }

    pub fn refusal(&self, kind: ErrorKind, reason: fmt::Arguments<'_>) -> Error {
        Error::new(kind, format!("{}: kernel `{}` {reason}", self.program.location, self.program.name))
    }

    pub(crate) fn at_most(&self, kind: ErrorKind, needed: usize, limit: usize, what: &str) -> Result<()> {
        if needed <= limit {
            Ok(())
        } else {
            Err(self.refusal(kind, format_args!("needs {needed} {what}, but the limit is {limit}")))
        }
    }

    /// The limits that are the same on every device.
    fn check_sizes(&self) -> Result<()> {
        let Self { program, usage, .. } = self;
        let values: usize = program.parameters.iter().map(Parameter::argument_bytes).sum();
        let memory: usize =
            program.resources.iter().map(|resource| limits::resource_argument_bytes(resource.dimensions)).sum();
        let launch = 8 * (program.kind.dimensions() + 3);
        self.at_most(
            ErrorKind::KernelArgument,
            values + memory + launch,
            limits::ARGUMENT_BYTES,
            "bytes for its captures (put large data in a buffer)",
        )?;
        self.at_most(
            ErrorKind::KernelNotSupported,
            usage.largest_element,
            limits::PRIVATE_BYTES,
            "bytes for one element of an accessor (give it more dimensions)",
        )?;
        self.at_most(
            ErrorKind::KernelNotSupported,
            usage.private_bytes.max(usage.largest_array),
            limits::PRIVATE_BYTES,
            "bytes for each work-item's arrays",
        )?;
        self.at_most(
            ErrorKind::KernelNotSupported,
            usage.constant_bytes,
            limits::CONSTANT_BYTES,
            "bytes for constants (put large tables in a buffer)",
        )
    }

    pub fn reduces(&self) -> bool {
        self.program.reduction.is_some()
    }

    /// Whether it has a reduction whose result could change if its values were joined in another order. Only the standard
    /// operations on one integer are known not to.
    pub fn depends_on_order_of_joining(&self) -> bool {
        let program = &self.program;
        let targets = program.bindings.iter().filter(|&&role| role == BindingRole::ReductionTarget).count();
        let accumulators = program.id_loop().map_or(&[][..], |id_loop| &id_loop.accumulators);
        accumulators.iter().filter(|accumulator| !program[accumulator.variable].ty.is_float()).count() < targets
    }

    /// The bytes of each work-item's arrays.
    pub fn private_bytes(&self) -> usize {
        self.usage.private_bytes
    }

    fn has_large_arrays(&self) -> bool {
        let Usage { private_bytes, largest_array, constant_bytes, largest_element, .. } = self.usage;
        private_bytes.max(largest_array) + constant_bytes + largest_element > BRIEF_ARRAY_BYTES
    }

    /// The name of the capture behind a binding.
    pub fn variable(&self, binding: BindingId) -> Option<&str> {
        let is_bound = |resource: &&Resource| resource.space == Space::Global(binding);
        self.program.resources.iter().find(is_bound).map(|resource| &*resource.name)
    }

    /// Whether a launch is sure to take no longer than handing it to another thread would, and needs little stack.
    pub fn is_brief(&self, arguments: &Arguments) -> bool {
        (1..=self.brief_items).contains(&arguments.space.items()) && self.needs_little_stack()
    }

    /// Whether its native code can run on any thread.
    pub fn needs_little_stack(&self) -> bool {
        !self.has_large_arrays() && self.native_bytes <= BRIEF_NATIVE_BYTES
    }

    /// Whether it matters to the kernel that a device [has warpgroups](Target::has_warpgroups).
    pub fn can_use_warpgroups(&self) -> bool {
        !self.usage.shared_factors.is_empty()
    }

    /// Whether it has a loop in which an item may be waiting for another.
    pub fn may_spin(&self) -> bool {
        self.uniformity.watched.values().any(|watch| watch.waits_for.is_some())
    }

    /// As [`may_spin`](Self::may_spin), but it also counts a wait that gives up after so many rounds.
    pub fn may_wait_for_earlier_items(&self) -> bool {
        self.usage.has_atomics || self.may_spin()
    }

    /// Whether a fault of this launch might leave a loop running for ever, if each item runs alone to its end, and
    /// hears of a fault only at an atomic.
    pub fn needs_turns_in_loops(&self, arguments: &Arguments) -> Result<bool> {
        let program = &self.program;
        let unattended = || self.uniformity.watched.values().filter(|watch| watch.is_unattended());
        if unattended().next().is_none() {
            return Ok(false);
        }
        on_large_stack(|| {
            let slice = Slice::new(program);
            let reachable = prove(program, &slice, false, &slice.intervals(program, arguments)).sites;
            program.can_fault(&reachable) && unattended().any(|watch| watch.is_needed(&reachable))
        })
    }

    pub fn reads(&self, binding: BindingId) -> bool {
        self.usage.bindings[binding].reads
    }

    pub fn writes(&self, binding: BindingId) -> bool {
        self.usage.bindings[binding].writes
    }

    /// The largest group that the kernel can run in, given the device's or the driver's limit.
    pub(crate) fn group_limit(&self, limit: usize) -> usize {
        limit.min(limits::GROUP_PRIVATE_BYTES / self.usage.private_bytes.max(1))
    }

    pub(crate) fn check_group_size(&self, arguments: &Arguments, limit: usize) -> Result<()> {
        self.at_most(ErrorKind::NdRange, arguments.space.group_size(), self.group_limit(limit), "work-items in a group")
    }

    /// Refuses a device that cannot run the kernel, whatever its arguments are.
    pub fn check_features(&self, target: &Target) -> Result<()> {
        if let Some(feature) = Feature::missing(&self.usage, target) {
            let line = feature.first_use(&self.program_with_lines);
            let message = format!("{line}: kernel `{}` {}", self.program.name, feature.refusal());
            return Err(Error::new(ErrorKind::KernelNotSupported, message));
        }
        self.at_most(
            ErrorKind::KernelNotSupported,
            self.usage.private_bytes,
            target.private_bytes,
            "bytes for each work-item's arrays on this device",
        )
    }

    /// Refuses a launch that the device cannot run.
    pub fn check(&self, arguments: &Arguments, target: &Target) -> Result<()> {
        self.check_features(target)?;
        match self.program.kind {
            LaunchKind::NdRange(dimensions) if arguments.space.items() > 0 => {
                self.check_group_size(arguments, target.max_group_size)?;
                for (&side, &limit) in arguments.space.local[..dimensions].iter().rev().zip(&target.max_group_shape) {
                    self.at_most(ErrorKind::NdRange, side, limit, "work-items along one side of a group")?;
                }
                self.check_local_memory(arguments, target.declarable_local_bytes)
            }
            // The tree of a reduction over a range is in local memory too.
            LaunchKind::Line | LaunchKind::Range(_) if self.reduces() => {
                self.check_local_memory(arguments, target.declarable_local_bytes)
            }
            _ => Ok(()),
        }
    }

    /// The local memory of a launch, apart from a driver's own and the flags that spread a fault.
    pub fn local_bytes(&self, arguments: &Arguments) -> usize {
        let exchange = if self.usage.has_collectives { 8 * arguments.space.group_size() } else { 0 };
        let padded = |bytes: usize| bytes.checked_next_multiple_of(MEMORY_ALIGN).unwrap_or(bytes);
        let parts = [arguments.local_block().bytes, padded(exchange), padded(self.usage.local_bytes)];
        parts.into_iter().fold(0, usize::saturating_add)
    }

    pub fn check_local_memory(&self, arguments: &Arguments, limit: usize) -> Result<()> {
        self.at_most(ErrorKind::MemoryAllocation, self.local_bytes(arguments), limit, "bytes of local memory")
    }

    /// The pairs of bindings that may share memory that the launch writes.
    fn overlaps<'a>(&'a self, arguments: &'a Arguments) -> impl Iterator<Item = [(BindingId, &'a View); 2]> {
        let views = arguments.binding_ids().filter_map(|at| match &arguments[at] {
            Binding::Global { view, .. } => Some((at, view)),
            Binding::Local { .. } => None,
        });
        let pairs = views.clone().flat_map(move |a| views.clone().take_while(move |b| b.0 < a.0).map(move |b| [a, b]));
        pairs.filter(|[a, b]| (self.writes(a.0) || self.writes(b.0)) && a.1.may_overlap(b.1))
    }

    pub(crate) fn has_overlaps(&self, arguments: &Arguments) -> bool {
        self.overlaps(arguments).next().is_some()
    }

    /// Refuses to write memory that the launch also sees as another type.
    pub fn check_aliases(&self, arguments: &Arguments) -> Result<()> {
        let name = |binding| self.variable(binding).unwrap_or_default();
        self.overlaps(arguments).find(|[a, b]| a.1.element != b.1.element).map_or(Ok(()), |[a, b]| {
            let [a, b] = [a.0, b.0].map(name);
            Err(self.refusal(
                ErrorKind::Invalid,
                format_args!(
                    "writes memory that `{b}` and `{a}` show as different types. To move several numbers at once, \
                     keep one type and use `Vector::load` and `store`"
                ),
            ))
        })
    }

    /// Whether every access through a binding is at the item's own id, as far as the IR shows.
    pub fn keeps_to_own_element(&self, binding: BindingId) -> bool {
        let access = &self.usage.bindings[binding];
        !access.is_shared && access.own_index.as_ref().is_none_or(|index| *index == self.program.ids)
    }

    /// Whether a binding is a reduction's target, which no item can reach.
    pub fn is_result(&self, binding: BindingId) -> bool {
        self.program[binding] == BindingRole::ReductionTarget
    }
}
