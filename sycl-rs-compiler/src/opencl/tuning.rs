//! Chooses, for one launch on one device, how the program is to be printed.
//!
//! Every choice has few values whatever the sizes are, which bounds a kernel's variants. How a reduction joins its
//! values never depends on where its data lies or on earlier launches, so that it gives the same bits every time.

use super::Planner;
use super::alignment::Aligned;
use super::choices::{Choices, Dialect, Layout};
use super::print::{Geometry, Ids, Transfer};
use super::shape::{self, Shape, Sweep};
use crate::ErrorKind;
use crate::Result;
use crate::arguments::{Arguments, Binding, View};
use crate::ir::{Base, GPU_VECTOR_BYTES, LaunchKind, Op, Program, Query, Statement, contains};
use crate::on_large_stack;
use crate::passes::dce::eliminate_dead_code;
use crate::passes::faults::{self, Barriers};
use crate::passes::irregular::has_irregular_rows;
use crate::passes::vectorise::{Costs, RUNS_PER_ROW, vectorise};
use crate::target::{MEMORY_ALIGN, SUB_GROUP_WIDTH, SubGroups, Target};
use once_cell::sync::OnceCell;

/// The first geometries that a kernel is launched with are compiled in. Later ones share a general program.
const GEOMETRIES: usize = 3;
/// The same for those whose local memory a program must declare. Later ones are refused.
const DECLARED_GEOMETRIES: usize = 32;
/// On a CPU, a range of fewer ids than this takes less time than its launch, unless the kernel loops.
pub(super) const SHORT_RANGE: usize = 1 << 14;
/// The lanes on a CPU: a cache line of `f32`s. Half as many serve for 64 bits.
pub(super) const CPU_LANES: usize = 16;
/// In a shorter row, too many vectors would lie across its ends.
const SHORTEST_ROW: usize = RUNS_PER_ROW * CPU_LANES;
/// A launch that touches this much, and twice the cache, would only flush the cache by writing through it.
const STREAMED_BYTES: usize = 64 << 20;
/// On a GPU, each item of a light kernel takes this many ids, so that more loads are in flight.
const GPU_IDS_PER_ITEM: usize = 4;
/// A row must fill a group of such items.
const GPU_SHORTEST_ROW: usize = 1024;
/// The most values that a light kernel computes.
const LIGHT_KERNEL: usize = 170;
/// With no loop, so many ids take a CPU, or one compute unit of a GPU, less time than a proof or an event.
const SLIGHT_ITEMS: usize = 4096;
/// The range must still give each compute unit this many items.
const ITEMS_PER_UNIT: usize = 4096;
/// The group that fits however many registers a kernel takes.
const PROMISED_GROUP: usize = 256;

/// What the choices need to know of a kernel, found once.
#[derive(Debug)]
pub(super) struct Tuning {
    pub has_loops: bool,
    /// The work for one id has a loop. A reduction's loop over the ids does not count.
    loops_for_each_id: bool,
    pub has_irregular_rows: bool,
    pub meets_in_loop: bool,
    pub has_inexact_calls: bool,
    /// It does little but move memory.
    pub is_light: bool,
    /// Neighbouring ids reach different rows of some accessor, as in a transposition.
    crosses_rows: bool,
    costs: OnceCell<Option<Costs>>,
    pub gain_by_masks: OnceCell<f32>,
    geometries: [OnceCell<Box<Geometry>>; DECLARED_GEOMETRIES],
}

impl Tuning {
    pub fn new(program: &Program) -> Self {
        let has_loops = program.has_loops();
        let has_atomics = program.contains(|statement| statement.is_atomic(program));
        let is_inexact_call = |statement: &Statement| match *statement {
            Statement::Let(value) => matches!(program[value].op, Op::Call(intrinsic, _) if !intrinsic.is_exact()),
            _ => false,
        };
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
            loops_for_each_id: loops_for_each_id(program),
            has_irregular_rows: has_loops && has_irregular_rows(program),
            meets_in_loop: meets_in_loop(program),
            has_inexact_calls: program.contains(is_inexact_call),
            is_light: program.computed_values() <= LIGHT_KERNEL && !has_loops && !has_atomics,
            crosses_rows: program.contains(crosses_rows),
            costs: OnceCell::new(),
            gain_by_masks: OnceCell::new(),
            geometries: <_>::default(),
        }
    }

    pub fn geometry(&self, at: usize) -> Option<&Geometry> {
        self.geometries[at].get().map(Box::as_ref)
    }
}

fn meets_in_loop(program: &Program) -> bool {
    let meets = |statement: &Statement| statement.team(program).is_some();
    program.contains(|statement| matches!(statement, Statement::Loop { body, .. } if contains(body, &meets)))
}

fn loops_for_each_id(program: &Program) -> bool {
    let Some(id_loop) = program.id_loop() else { return program.has_loops() };
    let is_loop = |statement: &Statement| matches!(statement, Statement::Loop { .. });
    let takes_id = |statement: &Statement| matches!(*statement, Statement::Let(value) if value == id_loop.linear_id);
    program.contains(|statement| match statement {
        Statement::Loop { body, .. } => contains(body, &takes_id) && contains(body, &is_loop),
        _ => false,
    })
}

fn views(arguments: &Arguments) -> impl Iterator<Item = &View> {
    arguments
        .bindings
        .iter()
        .filter_map(|binding| if let Binding::Global { view, .. } = binding { Some(view) } else { None })
}

/// Roughly: it takes each id to touch one element of each accessor.
fn bytes_touched(arguments: &Arguments) -> usize {
    let items = arguments.space.items();
    let bytes = views(arguments).map(|view| view.shape.iter().product::<usize>().min(items) * view.element_bytes);
    bytes.fold(0, usize::saturating_add)
}

/// A power of two, so that all large sizes share two programs.
fn large_group(arguments: &Arguments, target: &Target) -> Option<usize> {
    let size = arguments.space.group_size().min(target.max_group_size);
    (target.understates_groups() && size > PROMISED_GROUP).then(|| size.next_power_of_two())
}

impl Planner {
    pub(super) fn choose(&self, arguments: &Arguments, target: &Target) -> Result<Choices> {
        let has_aliases = self.kernel.has_overlaps(arguments);
        let is_range = self.kernel.program.kind.is_range();
        let (ids, transfer) = match is_range {
            true if target.is_cpu => self.on_cpu(arguments, target, has_aliases)?,
            true => self.on_gpu(arguments, target, has_aliases)?,
            false => (Ids::Exact, Transfer::Unaligned),
        };
        let is_vectorised = matches!(ids, Ids::Consecutive(_));
        let masked_lanes = if is_vectorised { None } else { self.masked_lanes(arguments, target)? };
        let geometry = self.geometry(arguments, target)?;
        let large_group = large_group(arguments, target);
        // A driver may give a required size as the program's limit, which would also narrow a reduction's finishing step.
        let may_require_group = target.wants_group_sizes && (!self.kernel.reduces() || large_group.is_some());
        let dialect = Dialect {
            sub_groups: self.sub_groups(arguments, target),
            exact_divide_sqrt: target.exact_divide_sqrt,
            has_ptx_halves: target.has_ptx_halves,
            has_warpgroups: target.has_warpgroups,
            is_cpu: target.is_cpu,
            device_fence: target.device_fence,
            bugs: target.bugs,
        };
        let items = self.shape(arguments, 1, target, usize::MAX).items();
        let is_split = items > target.max_enqueued_items;
        // Over a range, the groups have the size that the finishing step would get, so the result has the same bits.
        let has_last_group = is_range && self.kernel.reduces() && items > 0 && !is_split;
        Ok(Choices {
            dialect,
            layout: Layout {
                has_aliases,
                has_offsets: views(arguments).any(|view| view.offset != 0),
                has_local_views: arguments.has_local_views(),
                // It needs the launch's proof.
                aligned: Aligned::default(),
                ids,
                transfer,
                driver_lanes: self.driver_lanes(target, is_vectorised),
                has_lone_items: is_range && target.is_cpu && self.kernel.reduces(),
                geometry,
                requires_group: geometry.is_some() && may_require_group,
                large_group,
                is_split,
                // A long reduction loses 5 to 10% to the fence in each group.
                last_group_finishes: has_last_group && dialect.has_dear_launches() && self.is_slight(arguments, target),
            },
            masked_lanes,
            unrolls: !target.is_cpu,
            narrows: !target.is_cpu && !is_vectorised && arguments.bindings.iter().all(Binding::has_int_offsets),
        })
    }

    fn driver_lanes(&self, target: &Target, is_vectorised: bool) -> Option<usize> {
        let kernel = self.kernel;
        match kernel.program.kind {
            // It would take our vectors apart.
            _ if is_vectorised => Some(1),
            _ if !target.is_cpu => None,
            LaunchKind::Line | LaunchKind::Range(_) => self.tuning.has_irregular_rows.then_some(1),
            // One atomic makes it leave a group's loops scalar. Items that wait for each other must not share a vector.
            LaunchKind::NdRange(_) => {
                let gains = self.tuning.has_loops && kernel.usage.has_atomics && !self.tuning.has_irregular_rows;
                (gains && !kernel.may_spin()).then_some(CPU_LANES)
            }
            LaunchKind::Single => None,
        }
    }

    /// Whether the launch is sure to take the device only microseconds.
    pub(super) fn is_slight(&self, arguments: &Arguments, target: &Target) -> bool {
        let units = if target.is_cpu { 1 } else { target.compute_units };
        !self.tuning.loops_for_each_id && arguments.space.items() <= SLIGHT_ITEMS * units
    }

    /// The device's own, wherever they are those of every other device.
    fn sub_groups(&self, arguments: &Arguments, target: &Target) -> SubGroups {
        let (SubGroups::Intel, LaunchKind::NdRange(dimensions)) = (target.sub_groups, self.kernel.program.kind) else {
            return target.sub_groups;
        };
        // Intel's CPU driver cuts each row of a group into sub-groups by itself.
        let row = arguments.space.local[dimensions - 1];
        let fills_sub_groups = row.is_multiple_of(SUB_GROUP_WIDTH) || row == arguments.space.group_size();
        // It also runs them one after another, so the first might loop for ever before a later one can fault.
        let needs_turns = target.is_cpu && self.kernel.uniformity.watches_sub_groups();
        // Only that width is known to be among the driver's.
        let is_widest = self.kernel.program.options.sub_group_size == SUB_GROUP_WIDTH;
        if is_widest && fills_sub_groups && !needs_turns { SubGroups::Intel } else { SubGroups::Emulated }
    }

    /// The groups of the body. `limit` is the largest that the library may choose.
    pub(super) fn shape(&self, arguments: &Arguments, ids_per_item: usize, target: &Target, limit: usize) -> Shape {
        let kind = self.kernel.program.kind;
        let space = &arguments.space;
        match kind {
            _ if space.items() == 0 => Shape::line(0, 1, 1),
            LaunchKind::Line | LaunchKind::Range(_) if self.kernel.reduces() => {
                shape::reducing(space.items(), ids_per_item, target, limit)
            }
            LaunchKind::Line | LaunchKind::Range(_) => {
                let sweep = Sweep { kind, space, ids_per_item, crosses_rows: self.tuning.crosses_rows };
                shape::of_range(sweep, target, limit)
            }
            LaunchKind::Single => Shape::line(1, 1, 1),
            LaunchKind::NdRange(_) => shape::of_groups(kind, space, ids_per_item),
        }
    }

    fn geometry(&self, arguments: &Arguments, target: &Target) -> Result<Option<usize>> {
        // A program with too much local memory in it would not build, and `compile` is how a user finds the limits.
        let is_nd_range = matches!(self.kernel.program.kind, LaunchKind::NdRange(_));
        if !is_nd_range || arguments.space.items() == 0 || self.kernel.check(arguments, target).is_err() {
            return Ok(None);
        }
        // NVIDIA's driver keeps a few bytes of what it states, unless the program declares its arrays.
        let must_declare = target.declarable_local_bytes > target.local_memory_bytes
            && self.kernel.local_bytes(arguments) + MEMORY_ALIGN > target.local_memory_bytes;
        let kept = &self.tuning.geometries[..if must_declare { DECLARED_GEOMETRIES } else { GEOMETRIES }];
        let own = Geometry::of(arguments);
        let position = kept.iter().position(|kept| **kept.get_or_init(|| Box::new(own.clone())) == own);
        if must_declare && position.is_none() {
            let reason = format_args!(
                "needs a program for each shape of so much local memory, and the limit is {DECLARED_GEOMETRIES} shapes"
            );
            return Err(self.kernel.refusal(ErrorKind::MemoryAllocation, reason));
        }
        Ok(position)
    }

    /// The ids in a row of the range, whose ends split an item's lanes.
    pub(super) fn width(&self, arguments: &Arguments) -> usize {
        arguments.space.global[self.kernel.program.kind.dimensions() - 1]
    }

    /// What vectorising would do to the kernel, if it can be done.
    fn measure_costs(&self) -> Option<Costs> {
        let kernel = self.kernel;
        let with_checks = |checks: bool| {
            let sites = kernel.program.sites.table(checks);
            let mut program = faults::resolve(&kernel.program, &sites, &kernel.uniformity, Barriers::default());
            eliminate_dead_code(&mut program);
            vectorise(&program, CPU_LANES).map(|(_, costs)| costs)
        };
        if kernel.usage.prints {
            return None;
        }
        let mut costs = with_checks(false)?;
        // A reduction must be vectorised in all its variants or in none, so what only its checks compute counts too.
        if kernel.reduces() {
            costs.has_16_bit_lanes |= with_checks(true)?.has_16_bit_lanes;
        }
        Some(costs)
    }

    /// The same, if this launch's rows are long enough.
    fn costs(&self, arguments: &Arguments) -> Result<Option<&Costs>> {
        let program = &self.kernel.program;
        if self.width(arguments) < SHORTEST_ROW {
            return Ok(None);
        }
        let is_long = |divisor: &Op| match *divisor {
            Op::Parameter(at) => arguments.leaves[program[at].leaves[0]] >= SHORTEST_ROW as u64,
            Op::Query(Query::Range(axis)) => arguments.space.global[axis] >= SHORTEST_ROW,
            Op::Query(Query::Extent { resource, dimension }) => {
                arguments.extent(&program[resource], dimension).is_some_and(|extent| extent >= SHORTEST_ROW)
            }
            _ => false,
        };
        let costs = self.tuning.costs.get_or_try_init(|| on_large_stack(|| self.measure_costs()))?;
        Ok(costs.as_ref().filter(|costs| costs.divisors.iter().all(is_long)))
    }

    /// Whether a driver that repeats loads would need some to be `volatile`, which a vector's cannot be.
    fn needs_volatile(&self, costs: &Costs, has_aliases: bool) -> bool {
        if self.kernel.reduces() {
            !costs.stores.is_empty()
        } else {
            self.tuning.has_loops && (has_aliases || !costs.loads.is_disjoint(&costs.stores))
        }
    }

    /// Whether the driver would get a variant's vector body wrong. Vectors were chosen without the checks, and those
    /// that the variant keeps may read and compute more.
    pub(super) fn is_miscompiled(&self, costs: &Costs, choices: &Choices) -> bool {
        let bugs = choices.dialect.bugs;
        bugs.nvidia_widens_i16_wrongly && costs.has_16_bit_lanes
            || bugs.pocl_repeats_loads && self.needs_volatile(costs, choices.layout.has_aliases)
    }

    fn on_cpu(&self, arguments: &Arguments, target: &Target, has_aliases: bool) -> Result<(Ids, Transfer)> {
        let items = arguments.space.items();
        let has_loops = self.tuning.has_loops;
        let is_short = items < SHORT_RANGE && (!has_loops || self.kernel.reduces());
        let pays = |costs: &&Costs| {
            costs.scattered <= costs.contiguous
                && items >= CPU_LANES * target.compute_units
                && !(target.bugs.pocl_repeats_loads && self.needs_volatile(costs, has_aliases))
        };
        if !is_short && let Some(costs) = self.costs(arguments)?.filter(pays) {
            let has_64_bits = costs.widest_element == size_of::<u64>() || self.kernel.usage.fp64;
            let lanes = if has_64_bits { CPU_LANES / 2 } else { CPU_LANES };
            let is_large = bytes_touched(arguments) >= STREAMED_BYTES.max(2 * target.cache_bytes);
            let streams = target.streams_stores && is_large && !has_aliases && !has_loops && !self.tuning.crosses_rows;
            return Ok((Ids::Consecutive(lanes), if streams { Transfer::Streamed } else { Transfer::Cached }));
        }
        let is_exact = || self.shape(arguments, 1, target, usize::MAX).items() == items;
        let ids = match has_loops {
            _ if self.kernel.reduces() => Ids::Exact,
            // Behind a test of the id, no loop is one that all items run alike, so the driver leaves it whole.
            true if target.bugs.pocl_breaks_uniform_loops => Ids::Tested,
            false if is_short => Ids::Tested,
            false if is_exact() => Ids::Exact,
            _ => Ids::TestedAtEdges,
        };
        Ok((ids, Transfer::Unaligned))
    }

    fn on_gpu(&self, arguments: &Arguments, target: &Target, has_aliases: bool) -> Result<(Ids, Transfer)> {
        let reduces = self.kernel.reduces();
        let one_id = if reduces { Ids::Exact } else { Ids::Tested };
        let is_long = arguments.space.items() >= GPU_IDS_PER_ITEM * ITEMS_PER_UNIT * target.compute_units
            && self.width(arguments) >= GPU_SHORTEST_ROW;
        let moves_memory = reduces || self.tuning.is_light && !self.tuning.crosses_rows;
        if !is_long || !moves_memory {
            return Ok((one_id, Transfer::Unaligned));
        }
        let pays = |costs: &&Costs| {
            let is_contiguous = costs.contiguous > 0 && costs.scattered == 0 && !costs.has_shifted_store;
            // NVIDIA's compiler needs help with 16 bits, which vectors do not get.
            is_contiguous && !costs.has_loops && !costs.has_16_bit_lanes
        };
        if let Some(costs) = self.costs(arguments)?.filter(pays) {
            let lanes = GPU_VECTOR_BYTES / costs.widest_element;
            let is_aligned = |view: &View| {
                let rows = (0..2).all(|axis| view.shape[axis] == 1 || view.strides[axis].is_multiple_of(lanes));
                rows && view.offset.is_multiple_of(GPU_VECTOR_BYTES)
            };
            if views(arguments).all(is_aligned) {
                return Ok((Ids::Consecutive(lanes), Transfer::Aligned));
            } else if reduces {
                return Ok((Ids::Consecutive(lanes), Transfer::Unaligned));
            }
        }
        let ids = if has_aliases || reduces { one_id } else { Ids::Strided(GPU_IDS_PER_ITEM) };
        Ok((ids, Transfer::Unaligned))
    }
}
