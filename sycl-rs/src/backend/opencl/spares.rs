//! A device's memory: how much is in use, and freed blocks that are kept for the next allocation of their size.
//!
//! A large block costs the driver far more to make than a kernel's pass over it. Blocks are kept only while the device
//! is at work, so an idle program holds none.

use super::context::Memory;
use crate::backend::DeviceMemory;
use crate::backend::locks::lock;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const MOST_BLOCKS: usize = 64;

pub(super) struct Spares {
    /// The most that spare blocks may hold.
    limit: u64,
    in_use: AtomicU64,
    is_at_work: AtomicBool,
    /// Oldest first.
    blocks: Mutex<VecDeque<Memory>>,
}

/// A block that is in use.
struct Lent(Option<Memory>, Arc<Spares>);

impl Spares {
    pub fn new(device_bytes: u64) -> Arc<Self> {
        let (in_use, is_at_work, blocks) = Default::default();
        Arc::new(Self { limit: device_bytes / 8, in_use, is_at_work, blocks })
    }

    pub fn in_use(&self) -> u64 {
        self.in_use.load(Relaxed)
    }

    /// The newest spare block that holds this much and wastes no more than an eighth.
    pub fn take(&self, bytes: usize) -> Option<Memory> {
        let mut blocks = lock(&self.blocks);
        let at = blocks.iter().rposition(|block| (bytes..=bytes + bytes / 8).contains(&block.bytes))?;
        blocks.remove(at)
    }

    pub fn lend(self: &Arc<Self>, memory: Memory) -> DeviceMemory {
        self.in_use.fetch_add(memory.bytes as u64, Relaxed);
        DeviceMemory { handle: memory.handle(), _owner: Box::new(Lent(Some(memory), self.clone())) }
    }

    /// Keeps blocks from now on. The caller sees to it that [`release`](Self::release) follows.
    pub fn start_keeping(&self) {
        if !self.is_at_work.load(Relaxed) {
            self.is_at_work.store(true, Relaxed);
        }
    }

    /// Gives every spare block back to the driver, and keeps no more. Returns whether there was any.
    pub fn release(&self) -> bool {
        self.is_at_work.store(false, Relaxed);
        let blocks = std::mem::take(&mut *lock(&self.blocks));
        !blocks.is_empty()
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        let Self(memory, spares) = self;
        let Some(memory) = memory.take() else { return };
        spares.in_use.fetch_sub(memory.bytes as u64, Relaxed);
        let mut blocks = lock(&spares.blocks);
        if !spares.is_at_work.load(Relaxed) || memory.bytes as u64 > spares.limit {
            return drop((blocks, memory));
        }
        blocks.push_back(memory);
        let mut total: u64 = blocks.iter().map(|block| block.bytes as u64).sum();
        let mut surplus = Vec::new();
        while (total > spares.limit || blocks.len() > MOST_BLOCKS)
            && let Some(oldest) = blocks.pop_front()
        {
            total -= oldest.bytes as u64;
            surplus.push(oldest);
        }
        // The driver may block, so the lock goes first.
        drop((blocks, surplus));
    }
}
