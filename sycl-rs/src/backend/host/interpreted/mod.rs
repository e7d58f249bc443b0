//! Interprets the IR of a launch that its closure cannot run.
//!
//! Native code never holds a reference into an accessor's memory: it borrows a copy of the element, and writes back what
//! changed. With `let r = &mut a[0]; *r = 1; b[0]`, that shows if `a` and `b` are the same memory. Lowering lists such
//! pairs as the program's hazards, and a launch in which one of them overlaps comes here.
//!
//! So does a kernel whose closure might overflow the stack: its frame has room for an array even in a branch that is never
//! taken, while the IR, to which the limits apply, has no such branch.
//!
//! And so does a launch with a loop that might never end before a later item has had its fault. Native code cannot pause
//! an item in the middle of a loop.
//!
//! One thread runs it all. As in native code, each item runs alone from one barrier or collective to the next, unless it
//! stays so long in a loop that the others of its group get a turn.

mod memory;

use crate::backend::interpreter::code::{Code, Entry, Meeting};
use crate::backend::interpreter::{self, Event, Geometry, SubGroup, WIDTH, each_lane};
use crate::backend::{KernelCall, output};
use crate::compiler::Binding;
use crate::compiler::ir::{Location, Program, ResourceId, Space, Team};
use crate::compiler::report::{self, Output};
use crate::{Error, Result};
use memory::Memory;

/// Unoptimised code makes a few copies of each value.
const MOST_NATIVE_BYTES: usize = super::STACK_BYTES / 8;
/// The rounds of open loops in one item's turn.
const ROUNDS_PER_TURN: usize = 1024;

pub(super) fn is_needed(call: &KernelCall) -> bool {
    // Where the proof cannot be made, interpreting is right in any case.
    call.kernel.native_bytes > MOST_NATIVE_BYTES
        || has_hazard(call)
        || call.kernel.needs_turns_in_loops(&call.arguments).unwrap_or(true)
}

/// Whether the two resources of some hazard may show the same memory.
fn has_hazard(call: &KernelCall) -> bool {
    let program = &call.kernel.program;
    let binding = |resource: ResourceId| match program[resource].space {
        Space::Global(binding) | Space::Local(binding) => Some(&call.arguments[binding]),
        Space::Scratch { .. } => None,
    };
    program.hazards.iter().any(|&(borrowed, other)| match (binding(borrowed), binding(other)) {
        _ if borrowed == other => true,
        (Some(Binding::Global { view: a, .. }), Some(Binding::Global { view: b, .. })) => a.may_overlap(b),
        (Some(Binding::Local { identity: a, .. }), Some(Binding::Local { identity: b, .. })) => a == b,
        _ => false,
    })
}

/// Runs every work-item, and returns the first fault.
///
/// # Safety
/// As for [`Native::run`](crate::backend::Native::run).
pub(super) unsafe fn run(call: &KernelCall, allocations: &[*mut u8], may_write: &dyn Fn(usize) -> bool) -> Result<()> {
    let program = &call.kernel.program;
    let code = interpreter::code_of(call.kernel)?;
    let geometry = Geometry::of(program, &call.arguments);
    let mut launch = InterpretedRun {
        program,
        code,
        geometry,
        is_finishing: false,
        // SAFETY: the caller lends the allocations until this returns.
        memory: unsafe { Memory::new(&geometry, allocations, may_write)? },
        shared: code.shared_memory(&call.arguments),
        output: Output::default(),
    };
    let outcome = launch.run_entries();
    output::print(&launch.output, call.name());
    outcome
}

struct InterpretedRun<'a> {
    program: &'static Program,
    code: &'a Code,
    geometry: Geometry<'a>,
    /// Whether it is joining a reduction's rows, which no item of the user's does.
    is_finishing: bool,
    memory: Memory,
    shared: Vec<u64>,
    output: Output,
}

/// Where an item has stopped: at a meeting, or else at its end.
type Stop<'a> = Option<&'a Meeting>;

/// How far one item has come since it last met others.
#[derive(Clone, Copy)]
enum Progress<'a> {
    /// It goes on from this position.
    Running(usize),
    Stopped(Stop<'a>),
}

impl<'a> InterpretedRun<'a> {
    fn run_entries(&mut self) -> Result<()> {
        for entry in &self.code.entries {
            let mut subs = SubGroup::all_of_a_group(self.code, &self.geometry);
            for group in 0..self.geometry.groups {
                for sub in &mut subs {
                    sub.start(&self.geometry, group);
                }
                self.run_group(&mut subs, entry)?;
            }
            self.geometry = self.geometry.finishing();
            self.is_finishing = true;
        }
        Ok(())
    }

    fn run_group(&mut self, subs: &mut [SubGroup], entry: &'a Entry) -> Result<()> {
        let mut progress = vec![[Progress::Running(0); WIDTH]; subs.len()];
        loop {
            let mut stop = None;
            let mut have_all_stopped = true;
            for (sub, items) in subs.iter_mut().zip(&mut progress) {
                match self.take_turn(sub, items, entry)? {
                    Some(own) => self.require_same(*stop.get_or_insert(own), own, sub.items[0])?,
                    None => have_all_stopped = false,
                }
            }
            if !have_all_stopped {
                continue;
            }
            let Some(meeting) = stop.flatten() else { return Ok(()) };
            if let Some(exchange) = &meeting.exchange {
                exchange.carry_out(subs);
            }
            progress.fill([Progress::Running(subs[0].state.position); WIDTH]);
        }
    }

    /// Gives each item of a sub-group a turn. Returns where they are, if that is their end or a meeting of their group.
    fn take_turn(
        &mut self,
        sub: &mut SubGroup,
        items: &mut [Progress<'a>; WIDTH],
        entry: &'a Entry,
    ) -> Result<Option<Stop<'a>>> {
        let mut stop = None;
        let mut have_all_stopped = true;
        each_lane!(lane in sub.whole => {
            if let Progress::Running(position) = items[lane] {
                sub.select(1 << lane, position);
                items[lane] = self.run_item(sub, lane, entry)?;
            }
            match items[lane] {
                Progress::Stopped(own) => self.require_same(*stop.get_or_insert(own), own, sub.items[lane])?,
                Progress::Running(_) => have_all_stopped = false,
            }
        });
        match stop.flatten() {
            _ if !have_all_stopped => Ok(None),
            Some(Meeting { team: Team::SubGroup, exchange, .. }) => {
                if let Some(exchange) = exchange {
                    exchange.carry_out(std::slice::from_mut(sub));
                }
                items.fill(Progress::Running(sub.state.position));
                Ok(None)
            }
            stop => Ok(Some(stop)),
        }
    }

    /// `lane` is the one that the sub-group has selected.
    fn run_item(&mut self, sub: &mut SubGroup, lane: usize, entry: &'a Entry) -> Result<Progress<'a>> {
        let mut rounds = 0;
        loop {
            match sub.next_event(self.code, entry, &mut self.shared) {
                Event::Report { site, details, .. } => {
                    let site = &self.program[site];
                    let text = sub.text(site, details, lane);
                    if site.is_fault() {
                        return Err(self.fault(site.location, &text, sub.items[lane]));
                    }
                    self.output.push(site.sink(), &text);
                }
                Event::Access(at) => {
                    let access = &self.code.accesses[at];
                    if let Err(refusal) = self.memory.access(access, &mut sub.state.registers, lane) {
                        let location = access.line.map_or(self.program.location, |line| self.code.lines[line]);
                        let name = &self.program[access.resource].name;
                        return Err(self.fault(location, &refusal.describe(name), sub.items[lane]));
                    }
                }
                Event::Meet(meeting) => return Ok(Progress::Stopped(Some(meeting))),
                Event::End => return Ok(Progress::Stopped(None)),
                Event::Repeated { round, .. } if round.is_open => {
                    rounds += 1;
                    if rounds == ROUNDS_PER_TURN {
                        return Ok(Progress::Running(sub.state.position));
                    }
                }
                // One thread needs no fence, and nothing is counted here.
                Event::Fence(_) | Event::NewItems | Event::Branched { .. } | Event::Repeated { .. } => {}
            }
        }
    }

    /// Only a wrong `assume_uniform` can make the items of a team stop in different places.
    fn require_same(&self, first: Stop<'_>, own: Stop<'_>, item: usize) -> Result<()> {
        match first.or(own) {
            Some(meeting) if first.map(std::ptr::from_ref) != own.map(std::ptr::from_ref) => {
                Err(self.fault(meeting.location, super::MISSED_MEETING, item))
            }
            _ => Ok(()),
        }
    }

    fn fault(&self, location: Location, message: &str, item: usize) -> Error {
        let id = if self.is_finishing { Vec::new() } else { self.geometry.id(item) };
        Error::from_compiler(report::fault(&self.program.name, location, message, &id))
    }
}
