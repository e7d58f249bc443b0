//! One command on the checker: what it needs of its job, and what it does to memory beside its work.

use super::kernel::{self, Backing, Call, Coverage};
use super::memory::{Block, Origin};
use super::report::{Ledger, NeedlessTransfer};
use crate::Result;
use crate::backend::locks::lock;
use crate::backend::{Address, Job, Operand, SlotData, Work, host};
use crate::profile::Direction;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

enum Action {
    Nothing,
    Kernel(Box<Call>),
    Copy { from: Operand, to: Operand },
    Fill { to: Operand, pattern: Vec<u8> },
}

/// Where the data behind a slot is.
#[derive(Clone, Copy)]
enum Home {
    /// A position in [`Task::blocks`].
    Block(usize),
    Host(*mut u8),
    /// The allocation is empty.
    Nowhere,
}

// SAFETY: the job lends its host memory to whichever thread runs it.
unsafe impl Send for Home {}

struct Slot {
    home: Home,
    data: SlotData,
    /// The transfers that brought its data for this command.
    arrivals: Vec<(Direction, Range<usize>)>,
}

pub(super) struct Task {
    action: Action,
    slots: Vec<Slot>,
    /// Each is here once.
    blocks: Vec<Arc<Mutex<Block>>>,
    seed: u64,
    ledger: Ledger,
}

impl Task {
    /// # Safety
    /// The job's memory is the checker's or the host's. It stays alive, and is the job's to use, until the task has run.
    pub unsafe fn new(job: &Job<'_>, seed: u64, ledger: Ledger) -> Result<Self> {
        let action = match job.work {
            Work::Nothing => Action::Nothing,
            Work::Kernel(launch) => Action::Kernel(Box::new(launch.downcast::<Call>()?.clone())),
            &Work::Copy { from, to } => Action::Copy { from, to },
            Work::Fill { to, pattern } => Action::Fill { to: *to, pattern: pattern.clone() },
        };
        let mut slots = Vec::new();
        let mut blocks = Vec::new();
        let mut positions = HashMap::new();
        for (slot, address) in job.memory.iter().enumerate() {
            let home = match *address {
                Address::Host(start) => Home::Host(start),
                Address::Device(handle) if handle.raw.is_null() => Home::Nowhere,
                Address::Device(handle) => Home::Block(*positions.entry(handle.id).or_insert_with(|| {
                    // SAFETY: by the caller's promise.
                    blocks.push(unsafe { Block::named(handle) });
                    blocks.len() - 1
                })),
            };
            let data = (job.data)(slot);
            // A thread that has fetched may block, so only it may wait for a block that a running kernel holds.
            let arrivals = match home {
                Home::Block(at) if data.was_fetched => lock(&blocks[at]).take_arrivals(data.area.bounds()),
                _ => Vec::new(),
            };
            slots.push(Slot { home, data, arrivals });
        }
        Ok(Self { action, slots, blocks, seed, ledger })
    }

    /// It takes the locks in the order of their addresses, since a task that runs aside may want the same ones.
    fn lock_blocks(&self) -> Vec<MutexGuard<'_, Block>> {
        let mut blocks = Vec::from_iter(self.blocks.iter().enumerate());
        blocks.sort_by_key(|(_, block)| Arc::as_ptr(block));
        let mut locked = Vec::from_iter(blocks.into_iter().map(|(at, block)| (at, lock(block))));
        locked.sort_by_key(|&(at, _)| at);
        locked.into_iter().map(|(_, block)| block).collect()
    }

    pub fn run(self) -> Result<()> {
        let mut blocks = self.lock_blocks();
        match &self.action {
            Action::Nothing => self.leave_holes(&mut blocks, None),
            Action::Kernel(call) => {
                let backings = Vec::from_iter(self.slots.iter().map(|slot| Backing {
                    block: if let Home::Block(at) = slot.home { Some(at) } else { None },
                    discards: slot.data.discards,
                }));
                let coverage = kernel::run(call, &mut blocks, &backings, self.seed, &self.ledger)?;
                self.note_needless_transfers(call, &coverage);
                self.leave_holes(&mut blocks, Some((call, &coverage)));
            }
            Action::Copy { from, to } => {
                self.copy(&mut blocks, *from, *to);
                self.leave_rest(&mut blocks, *to, from.area.bytes());
            }
            Action::Fill { to, pattern } => match self.slots[to.slot].home {
                Home::Block(at) => blocks[at].fill(to.area, pattern),
                // SAFETY: the job lends the host's area, and `Work` promises that it suits the pattern.
                Home::Host(start) => unsafe { host::fill_area(start, to.area, pattern) },
                Home::Nowhere => {}
            },
        }
        Ok(())
    }

    fn copy(&self, blocks: &mut [MutexGuard<'_, Block>], from: Operand, to: Operand) {
        for (source, target, bytes) in from.area.pieces(to.area) {
            match (self.slots[from.slot].home, self.slots[to.slot].home) {
                (Home::Block(from), Home::Block(to)) => match blocks.get_disjoint_mut([from, to]) {
                    Ok([from, to]) => to.copy(Some(from), source, target, bytes),
                    Err(_) => blocks[to].copy(None, source, target, bytes),
                },
                // SAFETY: the piece lies in the host's area, which the job lends.
                (Home::Host(from), Home::Block(to)) => unsafe {
                    blocks[to].upload(from.add(source), target..target + bytes)
                },
                // SAFETY: as above.
                (Home::Block(from), Home::Host(to)) => unsafe {
                    blocks[from].download(source..source + bytes, to.add(target))
                },
                // SAFETY: as above, for both sides.
                (Home::Host(from), Home::Host(to)) => unsafe { to.add(target).copy_from(from.add(source), bytes) },
                (Home::Nowhere, _) | (_, Home::Nowhere) => {}
            }
        }
    }

    /// Makes holes of what a copy of so many bytes did not reach, if it discarded that.
    fn leave_rest(&self, blocks: &mut [MutexGuard<'_, Block>], to: Operand, mut copied: usize) {
        let Slot { home, data, .. } = &self.slots[to.slot];
        let (&Home::Block(at), true) = (home, data.discards && copied < data.area.bytes()) else { return };
        let origin = Arc::new(Origin { culprit: "a copy from a shorter source".into(), ledger: self.ledger.clone() });
        for run in data.area.runs() {
            let reached = copied.min(run.len());
            copied -= reached;
            if reached < run.len() {
                blocks[at].poison(run.start + reached..run.end, &origin);
            }
        }
    }

    /// Makes holes of what the command discarded and did not write.
    fn leave_holes(&self, blocks: &mut [MutexGuard<'_, Block>], kernel: Option<(&Call, &Coverage)>) {
        for (slot, Slot { home, data, .. }) in self.slots.iter().enumerate() {
            let (&Home::Block(at), true) = (home, data.discards) else { continue };
            let culprit = match kernel {
                Some((call, _)) => call.describe_user_of(slot),
                None => "a command with no kernel".into(),
            };
            let origin = Arc::new(Origin { culprit, ledger: self.ledger.clone() });
            let mut poison = |hole| blocks[at].poison(hole, &origin);
            match kernel {
                Some((_, coverage)) => coverage.gaps(slot, at, data.area, &mut poison),
                None => data.area.runs().for_each(poison),
            }
        }
    }

    /// Reports the data that was fetched for a kernel which then replaced all of it unread.
    fn note_needless_transfers(&self, call: &Call, coverage: &Coverage) {
        for (slot, Slot { home, data, arrivals }) in self.slots.iter().enumerate() {
            // The gaps of a strided window are fetched even with `no_init`.
            let could_be_saved = !arrivals.is_empty() && !data.discards && data.area.is_contiguous();
            let (&Home::Block(at), true, Some(variable)) = (home, could_be_saved, call.variable(slot)) else {
                continue;
            };
            let was_read = coverage.readers(at).any(|reader| self.slots[reader].data.area.overlaps(&data.area));
            if !was_read && coverage.replaced(slot, at, data.area) {
                for (direction, range) in arrivals {
                    let (kernel, bytes) = (call.name(), range.len() as u64);
                    lock(&self.ledger).note_needless(NeedlessTransfer {
                        kernel,
                        variable,
                        direction: *direction,
                        bytes,
                    });
                }
            }
        }
    }
}
