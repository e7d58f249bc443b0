//! Chooses, for one launch on one device, how the program is to be printed.
//!
//! Every choice has few values whatever the sizes are, which bounds a kernel's variants. How a reduction joins its
//! values never depends on where its data lies or on earlier launches, so that it gives the same bits every time.

use super::Planner;
use super::print::{Dialect, Geometry, Ids, Transfer};
use super::shape::{self, Shape, Sweep};
use crate::Result;
use crate::arguments::{Arguments, Binding, View};
use crate::ir::{Base, LaunchKind, Op, Program, Query, Space, Statement};
use crate::on_large_stack;
use crate::passes::widen::{RUNS_PER_ROW, Survey, widen};
use crate::passes::{faults, tidy::tidy};
use crate::target::{SubGroups, Target};
use once_cell::sync::OnceCell;

/// The first geometries that a kernel is launched with are compiled in. Later ones share a general program.
const GEOMETRIES: usize = 3;
/// On a CPU, a range of fewer ids than this takes less time than its launch, unless the kernel loops.
const SHORT_RANGE: usize = 1 << 14;
/// The lanes on a CPU: a cache line of `f32`s. Half as many serve for 64 bits.
const CPU_LANES: usize = 16;
/// A launch that touches this much, and twice the cache, would only flush the cache by writing through it.
const STREAMED_BYTES: usize = 64 << 20;
/// The most that a GPU's item moves with one instruction.
pub(super) const GPU_VECTOR_BYTES: usize = 16;
/// On a GPU, each item of a light kernel takes this many ids, so that more loads are in flight.
const GPU_IDS_PER_ITEM: usize = 4;
/// The most values that such a kernel computes.
const LIGHT_KERNEL: usize = 200;
/// The range must still give each compute unit this many items.
const ITEMS_PER_UNIT: usize = 4096;
/// The group that fits however many registers a kernel takes.
const PROMISED_GROUP: usize = 256;

/// What the choices need to know of a kernel, found once.
#[derive(Debug)]
pub(super) struct Tuning {
    has_loops: bool,
    /// It does little but move memory.
    is_light: bool,
    crosses_rows: bool,
    survey: OnceCell<Option<Survey>>,
    geometries: [OnceCell<Geometry>; GEOMETRIES],
}

impl Tuning {
    pub fn new(program: &Program) -> Self {
        let has_loops = program.has_loops();
        let is_atomic = |statement: &Statement| matches!(*statement, Statement::Let(value) if matches!(program[value].op, Op::Atomic(..)));
        let crosses_rows = |statement: &Statement| {
            statement.access(program).is_some_and(|(address, _)| {
                let rows = &address.index[..address.index.len().saturating_sub(1)];
                matches!(address.base, Base::Resource(_))
                    && program.ids.len() > 1
                    && program.ids.last().is_some_and(|id| rows.contains(id))
            })
        };
        Self {
            has_loops,
            is_light: program.values.len() <= LIGHT_KERNEL && !has_loops && !program.contains(is_atomic),
            crosses_rows: program.contains(crosses_rows),
            survey: OnceCell::new(),
            geometries: <_>::default(),
        }
    }

    pub fn geometry(&self, at: usize) -> Option<&Geometry> {
        self.geometries[at].get()
    }
}

fn views(arguments: &Arguments) -> impl Iterator<Item = &View> {
    arguments
        .bindings
        .iter()
        .filter_map(|binding| if let Binding::Global { view, .. } = binding { Some(view) } else { None })
}

/// A power of two, so that all large sizes share two programs.
fn large_group(arguments: &Arguments, target: &Target) -> Option<usize> {
    let size = arguments.space.group_size().min(target.max_group_size);
    (target.understates_groups && size > PROMISED_GROUP).then(|| size.next_power_of_two())
}

impl Planner {
    pub(super) fn dialect(&self, arguments: &Arguments, target: &Target) -> Result<Dialect> {
        let restrict = !self.kernel.has_overlaps(arguments);
        let is_range = self.kernel.program.kind.is_range();
        let (ids, transfer) = match is_range {
            true if target.is_cpu => self.on_cpu(arguments, target, restrict)?,
            true => self.on_gpu(arguments, target, restrict)?,
            false => (Ids::Exact, Transfer::Unaligned),
        };
        let is_widened = matches!(ids, Ids::Consecutive(_));
        Ok(Dialect {
            // Emulation meets at the group's barriers, which sub-groups on different paths cannot do.
            sub_groups: Some(target.sub_groups)
                .filter(|&kind| kind != SubGroups::Emulated || !self.kernel.uniformity.sub_groups_diverge),
            ptx: target.sub_groups == SubGroups::Ptx,
            exact_divide_sqrt: target.exact_divide_sqrt,
            splits_badly: target.splits_badly,
            fragile_maths: target.fragile_maths,
            peels_badly: target.peels_badly,
            restrict,
            unrolls: !target.is_cpu,
            narrows: !target.is_cpu && !is_widened && arguments.bindings.iter().all(Binding::is_small),
            offsets: views(arguments).any(|view| view.offset != 0),
            ids,
            transfer,
            is_alone: is_range && target.is_cpu && self.kernel.reduces(),
            geometry: self.geometry(arguments, target),
            large_group: large_group(arguments, target),
        })
    }

    pub(super) fn range_shape(
        &self,
        arguments: &Arguments,
        ids_per_item: usize,
        target: &Target,
        limit: usize,
    ) -> Shape {
        let (kind, space, crosses_rows) = (self.kernel.program.kind, &arguments.space, self.tuning.crosses_rows);
        shape::of_range(Sweep { kind, space, ids_per_item, crosses_rows }, target, limit)
    }

    fn geometry(&self, arguments: &Arguments, target: &Target) -> Option<usize> {
        // A program with too much local memory in it would not build, and `compile` is how a user finds the limits.
        let can_run = || arguments.space.items() > 0 && self.kernel.check(arguments, target).is_ok();
        let own = (matches!(self.kernel.program.kind, LaunchKind::NdRange(_)) && can_run())
            .then(|| Geometry::of(arguments))?;
        self.tuning.geometries.iter().position(|kept| *kept.get_or_init(|| own.clone()) == own)
    }

    /// The ids in a row of the range, whose ends split an item's lanes.
    fn width(&self, arguments: &Arguments) -> usize {
        arguments.space.global[self.kernel.program.kind.dimensions() - 1]
    }

    /// What widening would do to the kernel, if it can be widened and this launch's rows are long enough.
    fn survey(&self, arguments: &Arguments) -> Result<Option<&Survey>> {
        let with_checks = |checks: bool| {
            let mut program = faults::resolve(
                &self.kernel.program,
                &self.kernel.program.sites.table(checks),
                &self.kernel.uniformity,
                false,
            );
            tidy(&mut program);
            widen(&program, CPU_LANES).map(|(_, survey)| survey)
        };
        let survey = || {
            let survey = with_checks(false).filter(|_| !self.kernel.usage.prints)?;
            // A reduction must be widened in all its variants or in none, so what only its checks compute counts too.
            let checks_16_bits = self.kernel.reduces() && with_checks(true)?.has_16_bit_lanes;
            Some(Survey { has_16_bit_lanes: survey.has_16_bit_lanes || checks_16_bits, ..survey })
        };
        let shortest = RUNS_PER_ROW * CPU_LANES;
        if self.width(arguments) < shortest {
            return Ok(None);
        }
        let is_long = |divisor: &Op| match *divisor {
            Op::Parameter(at) => arguments.leaves[self.kernel.program[at].leaves[0]] >= shortest as u64,
            Op::Query(Query::Range(axis)) => arguments.space.global[axis] >= shortest,
            Op::Query(Query::Extent { resource, dimension }) => {
                let resource = &self.kernel.program[resource];
                matches!(resource.space, Space::Global(at)
                    if arguments[at].shape()[3 - resource.dimensions + dimension] >= shortest)
            }
            _ => false,
        };
        let survey = self.tuning.survey.get_or_try_init(|| on_large_stack(survey))?;
        Ok(survey.as_ref().filter(|survey| survey.divisors.iter().all(is_long)))
    }

    /// Whether a driver that splits kernels badly needs `volatile` loads here, which a vector's cannot be.
    fn needs_pins(&self, survey: &Survey, restrict: bool) -> bool {
        match self.kernel.reduces() {
            true => !survey.stores.is_empty(),
            false => self.tuning.has_loops && (!restrict || !survey.loads.is_disjoint(&survey.stores)),
        }
    }

    /// Whether the driver would get a variant's wide copy wrong. Widening was chosen without the checks, and those
    /// that the variant keeps may read and compute more.
    pub(super) fn is_miscompiled(&self, survey: &Survey, dialect: Dialect) -> bool {
        dialect.ptx && survey.has_16_bit_lanes || dialect.splits_badly && self.needs_pins(survey, dialect.restrict)
    }

    fn on_cpu(&self, arguments: &Arguments, target: &Target, restrict: bool) -> Result<(Ids, Transfer)> {
        let (items, has_loops) = (arguments.space.items(), self.tuning.has_loops);
        let is_short = items < SHORT_RANGE && (!has_loops || self.kernel.reduces());
        let pays = |survey: &&Survey| {
            survey.scattered <= survey.contiguous
                && items >= CPU_LANES * target.compute_units
                && !(target.splits_badly && self.needs_pins(survey, restrict))
        };
        if !is_short && let Some(survey) = self.survey(arguments)?.filter(pays) {
            let lanes = if survey.widest_element == 8 || self.kernel.usage.fp64 { CPU_LANES / 2 } else { CPU_LANES };
            let bytes =
                views(arguments).map(|view| view.shape.iter().product::<usize>().min(items) * view.element_bytes);
            let is_large = bytes.fold(0, usize::saturating_add) >= STREAMED_BYTES.max(2 * target.cache_bytes);
            let streams =
                cfg!(target_arch = "x86_64") && is_large && restrict && !has_loops && !self.tuning.crosses_rows;
            return Ok((Ids::Consecutive(lanes), if streams { Transfer::Streamed } else { Transfer::Cached }));
        }
        let is_exact =
            || self.range_shape(arguments, 1, target, usize::MAX).global().iter().product::<usize>() == items;
        let ids = match has_loops {
            _ if self.kernel.reduces() => Ids::Exact,
            // Behind a test of the id, no loop is one that all items run alike, so the driver leaves it whole.
            true if target.splits_badly => Ids::Tested,
            false if is_short => Ids::Tested,
            false if is_exact() => Ids::Exact,
            _ => Ids::TestedAtEdges,
        };
        Ok((ids, Transfer::Unaligned))
    }

    fn on_gpu(&self, arguments: &Arguments, target: &Target, restrict: bool) -> Result<(Ids, Transfer)> {
        let one = (if self.kernel.reduces() { Ids::Exact } else { Ids::Tested }, Transfer::Unaligned);
        let is_long = arguments.space.items() >= GPU_IDS_PER_ITEM * ITEMS_PER_UNIT * target.compute_units
            && self.width(arguments) >= 1024;
        if !is_long || !self.kernel.reduces() && (!self.tuning.is_light || self.tuning.crosses_rows) {
            return Ok(one);
        }
        let streams = |survey: &&Survey| {
            // NVIDIA's compiler needs help with 16 bits, which vectors do not get.
            survey.contiguous > 0 && survey.scattered == 0 && !survey.has_loops && !survey.has_16_bit_lanes
        };
        if let Some(survey) = self.survey(arguments)?.filter(streams).filter(|survey| !survey.has_shifted_store) {
            let lanes = GPU_VECTOR_BYTES / survey.widest_element;
            let is_aligned = |view: &View| {
                let rows = (0..2).all(|axis| view.shape[axis] == 1 || view.strides[axis].is_multiple_of(lanes));
                rows && view.offset.is_multiple_of(GPU_VECTOR_BYTES)
            };
            if views(arguments).all(is_aligned) {
                return Ok((Ids::Consecutive(lanes), Transfer::Aligned));
            } else if self.kernel.reduces() {
                return Ok((Ids::Consecutive(lanes), Transfer::Unaligned));
            }
        }
        Ok(if restrict && !self.kernel.reduces() { (Ids::Strided(GPU_IDS_PER_ITEM), Transfer::Unaligned) } else { one })
    }
}
