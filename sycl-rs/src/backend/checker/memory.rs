//! The checker's global memory, which knows the bytes that nothing has written.
//!
//! The runtime zeroes, uploads or discards every byte before a command can read it. So a byte is unwritten only where a
//! command discarded it and then left it alone. Such a *hole* holds [`POISON`] until it is written.

use super::report::Ledger;
use crate::backend::locks::lock;
use crate::backend::{DeviceMemory, Handle, HostMemory, host};
use crate::graph::Area;
use crate::profile::Direction;
use crate::{Error, ErrorKind, Result};
use std::io::Write;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// What each unwritten byte holds. It makes an absurd number of every type, so a host that reads one will notice.
pub(super) const POISON: u8 = 0xcd;
pub(super) const TOTAL_BYTES: u64 = 8 << 30;
pub(super) const LARGEST_BYTES: u64 = 2 << 30;

static IN_USE: AtomicU64 = AtomicU64::new(0);

pub(super) fn has_room(bytes: usize) -> bool {
    IN_USE.load(Relaxed).saturating_add(bytes as u64) <= TOTAL_BYTES
}

pub(super) fn allocate(bytes: usize) -> Result<DeviceMemory> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let refused =
        |why| Error::new(ErrorKind::MemoryAllocation, format!("Checker cannot allocate {bytes} bytes: {why}"));
    if bytes as u64 > LARGEST_BYTES {
        return Err(refused(format!("its limit is {LARGEST_BYTES}")));
    }
    let memory = HostMemory::zeroed(bytes, 1)?;
    IN_USE
        .fetch_update(Relaxed, Relaxed, |used| Some(used + bytes as u64).filter(|&total| total <= TOTAL_BYTES))
        .map_err(|used| refused(format!("{used} of its {TOTAL_BYTES} are in use")))?;
    let block = Arc::new(Mutex::new(Block { memory, bytes, holes: Holes::default(), arrivals: Vec::new() }));
    let handle = Handle { raw: Arc::as_ptr(&block).cast_mut().cast(), id: NEXT_ID.fetch_add(1, Relaxed) };
    Ok(DeviceMemory { handle, _owner: Box::new(block) })
}

/// The command that left some bytes unwritten.
pub(super) struct Origin {
    /// As in "... took it with `no_init`".
    pub culprit: String,
    pub ledger: Ledger,
}

/// The unwritten bytes of a block. It takes no memory while there are none.
#[derive(Default)]
pub(super) struct Holes {
    /// For each byte: zero if it is written, or else a position in `origins`, plus one. Bytes past the end are written.
    marks: Vec<u8>,
    /// One for each culprit. Once the marks are used up, a hole has no known origin.
    origins: Vec<Arc<Origin>>,
}

impl Holes {
    /// The mark of a hole whose origin is not known.
    const NO_ORIGIN: u8 = u8::MAX;

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    fn contains(&self, offset: usize) -> bool {
        self.marks.get(offset).is_some_and(|&mark| mark != 0)
    }

    pub fn first_in(&self, mut range: Range<usize>) -> Option<usize> {
        range.find(|&offset| self.contains(offset))
    }

    pub fn origin(&self, offset: usize) -> Option<&Arc<Origin>> {
        self.origins.get(usize::from(*self.marks.get(offset)?).checked_sub(1)?)
    }

    pub fn close(&mut self, range: Range<usize>) {
        match self.marks.len() {
            length if range.end >= length => self.marks.truncate(range.start),
            _ => self.marks[range].fill(0),
        }
    }

    fn open(&mut self, range: Range<usize>, origin: Option<&Arc<Origin>>) {
        let mark = origin.map_or(Self::NO_ORIGIN, |origin| self.mark_of(origin));
        self.marks.resize(self.marks.len().max(range.end), 0);
        self.marks[range].fill(mark);
    }

    /// Adds the origin if it is new, and a mark is left for it.
    fn mark_of(&mut self, origin: &Arc<Origin>) -> u8 {
        let known = self.origins.iter().position(|known| known.culprit == origin.culprit);
        let mark = known.unwrap_or(self.origins.len()) as u8 + 1;
        if known.is_none() && mark != Self::NO_ORIGIN {
            self.origins.push(origin.clone());
        }
        mark
    }

    /// The holes in `range`, each with one origin.
    fn within(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Option<&Arc<Origin>>)> {
        let marks = self.marks.get(range.start..range.end.min(self.marks.len())).unwrap_or_default();
        let runs = marks.chunk_by(|a, b| a == b).scan(range.start, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        });
        runs.filter(|run| self.contains(run.start)).map(|run| (run.clone(), self.origin(run.start)))
    }
}

/// One allocation.
pub(super) struct Block {
    memory: HostMemory,
    bytes: usize,
    pub holes: Holes,
    /// The latest transfers to it. A command takes those that were made for it.
    arrivals: Vec<(Direction, Range<usize>)>,
}

impl Drop for Block {
    fn drop(&mut self) {
        IN_USE.fetch_sub(self.bytes as u64, Relaxed);
    }
}

impl Block {
    /// More transfers than this before one command are forgotten, so that those of plain copies do not pile up.
    const KEPT_ARRIVALS: usize = 1024;

    /// # Safety
    /// The handle came from [`allocate`], and its memory is alive.
    pub unsafe fn named(handle: Handle) -> Arc<Mutex<Self>> {
        let block = handle.raw.cast_const().cast::<Mutex<Self>>();
        // SAFETY: the pointer is that of an `Arc` that its owner still holds.
        unsafe {
            Arc::increment_strong_count(block);
            Arc::from_raw(block)
        }
    }

    /// It may be used while the block is locked.
    pub fn start(&self) -> *mut u8 {
        self.memory.start()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The address of `range`, which is checked.
    fn address(&self, range: Range<usize>) -> *mut u8 {
        assert!(range.start <= range.end && range.end <= self.bytes, "{range:?} is outside {} bytes", self.bytes);
        self.memory.start().wrapping_add(range.start)
    }

    /// Notes a transfer that may have been made for the next command.
    pub fn arrive(&mut self, direction: Direction, range: Range<usize>) {
        if self.arrivals.len() == Self::KEPT_ARRIVALS {
            self.arrivals.drain(..Self::KEPT_ARRIVALS / 2);
        }
        self.arrivals.retain(|(_, older)| older.end <= range.start || range.end <= older.start);
        self.arrivals.push((direction, range));
    }

    /// Takes the transfers that lie in `range`.
    pub fn take_arrivals(&mut self, range: Range<usize>) -> Vec<(Direction, Range<usize>)> {
        self.arrivals.extract_if(.., |(_, bytes)| range.start <= bytes.start && bytes.end <= range.end).collect()
    }

    pub fn zero(&mut self, range: Range<usize>) {
        self.fill(Area::contiguous(range.start, range.len()), &[0]);
        self.arrive(Direction::Zero, range);
    }

    /// # Safety
    /// `from` is readable for the length of `range`.
    pub unsafe fn upload(&mut self, from: *const u8, range: Range<usize>) {
        // SAFETY: the caller lends one side, and the block is the other.
        unsafe { self.address(range.clone()).copy_from_nonoverlapping(from, range.len()) };
        self.holes.close(range);
    }

    /// # Safety
    /// `to` is writable for the length of `range`.
    pub unsafe fn download(&self, range: Range<usize>, to: *mut u8) {
        // SAFETY: the caller lends one side, and the block is the other.
        unsafe { self.address(range.clone()).copy_to_nonoverlapping(to, range.len()) };
        // The host may well use only the written part, so this is a warning and no fault.
        for (hole, origin) in self.holes.within(range) {
            if let Some(Origin { culprit, ledger }) = origin.map(Arc::as_ref)
                && lock(ledger).note_unwritten(culprit, hole.len())
            {
                // `eprintln!` would panic if standard error is closed.
                _ = writeln!(
                    std::io::stderr(),
                    "sycl-rs: the host is given data that was never written, from byte {} of a buffer that {culprit} \
                     took with `no_init`. Each such byte is {POISON:#x}",
                    hole.start
                );
            }
        }
    }

    /// `area` is not empty, and each of its rows is a whole number of patterns.
    pub fn fill(&mut self, area: Area, pattern: &[u8]) {
        // SAFETY: the area lies in the block, which is ours alone.
        unsafe { host::fill_area(self.address(0..area.bounds().end), area, pattern) };
        area.runs().for_each(|run| self.holes.close(run));
    }

    /// Makes a hole.
    pub fn poison(&mut self, range: Range<usize>, origin: &Arc<Origin>) {
        // SAFETY: the range lies in the block, which is ours alone.
        unsafe { self.address(range.clone()).write_bytes(POISON, range.len()) };
        self.holes.open(range, Some(origin));
    }

    /// Copies bytes with their holes, from another block or else within this one.
    pub fn copy(&mut self, other: Option<&Self>, from: usize, to: usize, bytes: usize) {
        let source = other.unwrap_or(self);
        // SAFETY: both ranges lie in blocks that are locked.
        unsafe { self.address(to..to + bytes).copy_from(source.address(from..from + bytes), bytes) };
        let holes =
            Vec::from_iter(source.holes.within(from..from + bytes).map(|(hole, origin)| (hole, origin.cloned())));
        self.holes.close(to..to + bytes);
        for (hole, origin) in holes {
            self.holes.open(hole.start - from + to..hole.end - from + to, origin.as_ref());
        }
    }
}
