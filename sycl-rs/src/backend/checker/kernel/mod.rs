//! Runs one launch, and checks it.
//!
//! Groups run one after another. The [`interpreter`] runs the items of a sub-group together, each instruction under a
//! mask, as on a GPU; that is what makes coalescing and divergence countable. No finding depends on that order: a race
//! is two accesses that [`ordering`] does not put one before the other.

mod access;
mod copies;
mod cost;
mod coverage;
mod cures;
mod cycles;
mod findings;
mod group;
mod handoffs;
mod knowledge;
mod layout;
mod ordering;
mod regions;
mod shadow;
mod shuffler;
mod turn;

pub(super) use coverage::Coverage;
pub(super) use regions::Backing;

use super::memory::Block;
use super::report::{Counts, Ledger};
use crate::backend::interpreter::code::Code;
use crate::backend::interpreter::{self, Geometry, SubGroup};
use crate::backend::locks::lock;
use crate::backend::{KernelCall, Launch};
use crate::compiler::ir::ByResource;
use crate::compiler::report::Output;
use crate::compiler::{Arguments, Binding, ErrorKind, Kernel};
use crate::{Error, Result};
use copies::Copies;
use cycles::Watch;
use ordering::Ordering;
use regions::{Region, Window};
use std::sync::MutexGuard;

/// A record of an access names its item in 32 bits, and a launch may be padded.
const MOST_ITEMS: usize = 1 << 31;

/// The number of the item in a lane, as records hold it.
#[inline(always)]
fn item_of(sub: &SubGroup, lane: usize) -> u32 {
    sub.items[lane] as u32
}

/// A launch that waits for its turn.
#[derive(Clone)]
pub(super) struct Call {
    kernel: &'static Kernel,
    code: &'static Code,
    arguments: Arguments,
}

impl Launch for Call {
    fn kernel(&self) -> Option<(&'static Kernel, &Arguments)> {
        Some((self.kernel, &self.arguments))
    }
}

impl Call {
    pub fn new(call: &KernelCall) -> Result<Self> {
        let kernel = call.kernel;
        let items = call.arguments.space.items();
        if items > MOST_ITEMS {
            let reason = format_args!("has {items} work-items, but the checker's limit is {MOST_ITEMS}");
            return Err(Error::from_compiler(kernel.refusal(ErrorKind::NdRange, reason)));
        }
        Ok(Self { kernel, code: interpreter::code_of(kernel)?, arguments: call.arguments.clone() })
    }

    pub fn name(&self) -> &'static str {
        &self.kernel.program.name
    }

    /// The name by which the kernel knows the data behind a slot.
    pub fn variable(&self, slot: usize) -> Option<&'static str> {
        let is_it = |&binding: &_| matches!(self.arguments[binding], Binding::Global { slot: own, .. } if own == slot);
        self.kernel.variable(self.arguments.binding_ids().find(is_it)?)
    }

    /// Names the kernel as the one that took a slot with `no_init`.
    pub fn describe_user_of(&self, slot: usize) -> String {
        let variable = self.variable(slot).map_or(String::new(), |name| format!(", as `{name}`"));
        format!("kernel `{}` ({}{variable})", self.name(), self.kernel.program.location)
    }
}

/// One launch, while it runs.
struct CheckedRun<'a, 'b> {
    call: &'a Call,
    code: &'a Code,
    geometry: Geometry<'a>,
    blocks: &'a mut [MutexGuard<'b, Block>],
    /// The blocks come first, in their order.
    regions: Vec<Region>,
    windows: ByResource<Window>,
    /// Constant tables, captured arrays, and the local arrays of reductions.
    shared: Vec<u64>,
    ordering: Ordering,
    copies: Copies,
    /// The order in which the items of a sub-group do what cannot be done together.
    lanes: Vec<usize>,
    /// Counts the changes to memory, so that a loop that waits for one is not run in vain.
    version: u64,
    /// By line of the code.
    counts: Vec<Counts>,
    output: Output,
    /// The first read of unwritten memory, and its region. The launch goes on, because a race there would explain it.
    suspicion: Option<(usize, Error)>,
    /// The rounds of loops that the running group has made under that suspicion.
    suspect_rounds: u32,
    /// For loops that hold a meeting of the running group.
    watch: Watch,
}

/// `backings` has one entry for each slot.
pub(super) fn run(
    call: &Call,
    blocks: &mut [MutexGuard<'_, Block>],
    backings: &[Backing],
    seed: u64,
    ledger: &Ledger,
) -> Result<Coverage> {
    let code = call.code;
    let program = &call.kernel.program;
    let geometry = Geometry::of(program, &call.arguments);
    let (regions, windows) = regions::lay_out(call, blocks, backings, geometry.groups)?;
    let tracks_handoffs = code.has_fence() && regions::has_plain_accesses_to_check(code, &regions, &windows);
    let mut launch = CheckedRun {
        call,
        code,
        ordering: Ordering::new(geometry.cooperating(), geometry.sub_group_size(), tracks_handoffs),
        copies: Copies::default(),
        geometry,
        blocks,
        regions,
        windows,
        shared: code.shared_memory(&call.arguments),
        lanes: Vec::new(),
        version: 0,
        counts: vec![Counts::default(); code.lines.len()],
        output: Output::default(),
        suspicion: None,
        suspect_rounds: 0,
        watch: Watch::default(),
    };
    let outcome = launch.run_entries(seed);
    let delivered = crate::backend::output::deliver(launch.output, call.name());
    launch.suspicion.map_or(outcome, |(_, error)| Err(error)).and(delivered)?;
    let lines = code.lines.iter().copied().zip(launch.counts);
    lock(ledger).note_launch(call.name(), program.location, call.arguments.space.items(), lines);
    Ok(Coverage { regions: launch.regions, windows: launch.windows })
}
