//! The engine: runs a kernel's IR one operation at a time, each for a whole *block* of items, in vectors.
//!
//! A block is a work-group, or up to 1,024 ids of a range, and each of its items is a *lane*. Lanes that a branch or a loop
//! leaves out are parked, and a mask says which are active. A barrier costs nothing, since the lanes are in step.
//!
//! | Module | Has |
//! |---|---|
//! | [`plan`] | the steps of a kernel, made once |
//! | [`blocks`] | the blocks of a launch |
//! | [`machine`], [`meetings`], [`products`], [`turns`] | the running of one block |
//! | [`registers`], [`linear`], [`mask`] | its values, and its sets of lanes |
//! | [`loops`] | each operation, for each instruction set |
//! | [`memory`] | its loads, stores and atomics |

mod blocks;
mod call_site;
mod linear;
mod loops;
mod machine;
mod mask;
mod meetings;
mod memory;
mod plan;
mod products;
mod registers;
mod turns;

pub(super) use blocks::reducing_turns;
pub(super) use loops::InstructionSet;

use super::shares::{SHARES_PER_THREAD, Shares};
use crate::backend::derived::derived;
use crate::backend::interpreter::code::Register;
use crate::backend::interpreter::{self, Geometry};
use crate::backend::locks::{into_inner, lock};
use crate::backend::{KernelCall, output};
use crate::compiler::ir::{Indexed, Location, Program, SiteId};
use crate::compiler::report::{self, Output};
use crate::compiler::{Kernel, on_large_stack, optimise};
use crate::lang::fault::UNGRANTED;
use crate::{Error, Result};
use blocks::{Blocks, Starter};
use loops::Loops;
use machine::{Context, Machine};
use mask::Mask;
use memory::{Global, Memory, Refusal};
use plan::{Entry, Plan, Target};
use registers::Layout;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

const MISSED_MEETING: &str = "only some work-items reached a barrier or a collective";

/// How the engine does an operation on operands that differ between lanes.
pub(super) enum Method {
    LaneByLane,
    ExactLoop,
    ApproximateLoop,
}

pub(super) fn method_for(operation: interpreter::arithmetic::Operation) -> Method {
    match loops::vectorised(InstructionSet::Baseline, operation) {
        None => Method::LaneByLane,
        Some(vector) if vector.is_approximate => Method::ApproximateLoop,
        Some(_) => Method::ExactLoop,
    }
}

/// The program that the engine runs for a kernel. It needs the large stack.
pub(super) fn program_of(kernel: &Kernel) -> Program {
    optimise(&kernel.program_with_lines)
}

/// A kernel's plan, which is made once and kept as long as the kernel is. `set` is the same in every call.
fn plan_of(kernel: &'static Kernel, set: InstructionSet) -> Result<&'static Plan> {
    static LOOPS: OnceLock<Loops> = OnceLock::new();
    derived(kernel, || {
        let code = on_large_stack(|| interpreter::flatten(&program_of(kernel))).map_err(Error::from_compiler)?;
        Ok(Plan::new(&kernel.program_with_lines, Box::leak(Box::new(code)), LOOPS.get_or_init(|| Loops::new(set))))
    })
}

/// The partial results that a reduction over a range has in each block.
pub(super) fn reducing_lanes(kernel: &'static Kernel, set: InstructionSet) -> Result<usize> {
    plan_of(kernel, set).map(blocks::reducing_lanes)
}

/// Runs every work-item, and returns the first fault.
///
/// # Safety
/// As for [`Native::run`](crate::backend::Native::run).
pub(super) unsafe fn run(
    call: &KernelCall,
    allocations: &[*mut u8],
    may_write: &dyn Fn(usize) -> bool,
    set: InstructionSet,
) -> Result<()> {
    let program = &call.kernel.program_with_lines;
    let plan = plan_of(call.kernel, set)?;
    let threads = if call.kernel.is_brief(&call.arguments) { 1 } else { super::threads() };
    let body = Blocks::new(plan, Geometry::of(program, &call.arguments), threads);
    let launch = Launch {
        program,
        plan,
        may_wait: call.kernel.may_wait_for_earlier_items(),
        // SAFETY: the caller lends the allocations until this returns.
        global: unsafe { Global::new(&body.geometry, allocations, may_write)? },
        output: Mutex::default(),
        failure: OnceLock::new(),
        has_failed: AtomicBool::new(false),
    };
    launch.run_entry(&plan.entries[0], &body, Items::Users, threads)?;
    if let Some(finish) = plan.entries.get(1) {
        launch.run_entry(finish, &body.finishing(), Items::Ours, 1)?;
    }
    let delivered = output::deliver(into_inner(launch.output), call.name());
    launch.failure.into_inner().map_or(delivered, Err)
}

struct Launch {
    program: &'static Program,
    plan: &'static Plan,
    may_wait: bool,
    global: Global,
    output: Mutex<Output>,
    failure: OnceLock<Error>,
    has_failed: AtomicBool,
}

/// Whose items an entry runs. Those that join a reduction's rows have no id that the user would know.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Items {
    Users,
    Ours,
}

impl Launch {
    fn run_entry(&self, entry: &Entry, blocks: &Blocks<'_>, items: Items, threads: usize) -> Result<()> {
        if blocks.count == 0 || self.has_failed.load(Relaxed) {
            return Ok(());
        }
        let layout = Layout::new(blocks.lanes, blocks.row_length, self.plan.loops);
        let share = blocks.count.div_ceil(threads * SHARES_PER_THREAD);
        let shares = Shares::new(blocks.count.div_ceil(share), self.may_wait);
        let blocks_of = |number: usize| number * share..blocks.count.min((number + 1) * share);
        super::on_threads(threads.min(blocks.count), &|| {
            let mut own_blocks = shares.take().flat_map(blocks_of).peekable();
            if own_blocks.peek().is_some()
                && let Err(failure) = self.run_blocks(entry, blocks, items, &layout, &mut own_blocks)
            {
                self.failure.get_or_init(|| failure);
                self.has_failed.store(true, Relaxed);
            }
        })
    }

    fn run_blocks(
        &self,
        entry: &Entry,
        blocks: &Blocks<'_>,
        items: Items,
        layout: &Layout,
        own_blocks: &mut dyn Iterator<Item = usize>,
    ) -> Result<()> {
        let memory = Memory::new(self.plan, &blocks.geometry, &self.global)?;
        let cx = Context { plan: self.plan, entry, memory: &memory, has_failed: &self.has_failed };
        let mut machine = Machine::new(self.plan, layout, self.program.options.sub_group_size)?;
        let mut starter = Starter::new(self.plan, blocks, &mut machine.registers);
        for block in own_blocks.take_while(|_| !self.has_failed.load(Relaxed)) {
            let has_other_lanes = machine.start(blocks.items_in(block));
            let has_other_ids = starter.start(block, &mut machine.registers, &machine.whole);
            if has_other_lanes || has_other_ids {
                machine.run_prologue(entry);
            }
            turns::run_block(&mut machine, &cx, &Reporter { launch: self, blocks, items, block })?;
        }
        Ok(())
    }
}

/// A fault that has no site.
enum Fault {
    /// With its position in the plan's accesses.
    Refused(usize, Refusal),
    MissedMeeting(Location),
}

/// Puts into words what happens in one block.
struct Reporter<'r> {
    launch: &'r Launch,
    blocks: &'r Blocks<'r>,
    items: Items,
    block: usize,
}

impl Reporter<'_> {
    /// Prints for each lane, or returns the fault of the first.
    fn report(&self, machine: &Machine<'_>, lanes: &Mask, site: SiteId, details: &[Register]) -> Result<()> {
        let site = &self.launch.program[site];
        for lane in lanes.lanes() {
            let leaves = Vec::from_iter(details.iter().map(|&register| machine.registers.lane(register, lane)));
            if site.is_fault() {
                let text = report::text(site, &mut leaves.iter()).expect("a site has its details");
                return Err(self.error(machine, lane, site.location, &text));
            }
            lock(&self.launch.output).note(site, &mut leaves.iter()).expect("a site has its details");
        }
        Ok(())
    }

    fn fault(&self, machine: &Machine<'_>, fault: Fault) -> Error {
        let program = self.launch.program;
        let first_lane = machine.active.mask.lanes().next().unwrap_or(0);
        let (access, refusal) = match fault {
            Fault::MissedMeeting(location) => return self.error(machine, first_lane, location, MISSED_MEETING),
            Fault::Refused(access, refusal) => (&self.launch.plan.accesses[access], refusal),
        };
        let name = if let Target::Resource(resource) = access.target { &*program[resource].name } else { "an array" };
        match refusal {
            Refusal::OutOfBounds { lane, index, shape } if let Some(site) = access.site => {
                let text =
                    report::text(&program[site], &mut [index, shape].concat().iter()).expect("a site has its details");
                self.error(machine, lane, program[site].location, &text)
            }
            Refusal::OutOfBounds { lane, index, shape } => {
                let text = format!("unchecked {}", report::out_of_bounds(Indexed::Variable(name), &index, &shape));
                self.error(machine, lane, access.location, &text)
            }
            Refusal::OutsideElement { lane } => {
                self.error(machine, lane, access.location, &format!("a part lies outside its element of `{name}`"))
            }
            Refusal::ReadOnly => self.error(machine, first_lane, access.location, UNGRANTED),
        }
    }

    fn error(&self, machine: &Machine<'_>, lane: usize, location: Location, message: &str) -> Error {
        let Launch { program, plan, .. } = self.launch;
        let item = match program.id_loop() {
            Some(_) => machine.registers.lane(plan.current_id, lane) as usize,
            None => self.blocks.item(self.block, lane),
        };
        let id = if self.items == Items::Users { self.blocks.geometry.id(item) } else { Vec::new() };
        Error::from_compiler(report::fault(&program.name, location, message, &id))
    }
}
