//! The registers of a block. Each holds a value for every lane, in the cheapest form that it has.
//!
//! A register is uniform, [linear](Linear) or varying. A varying one's lanes are in a buffer of its own, or are borrowed from
//! memory that nothing writes during the launch. Only the lanes that were active when it was written mean anything.
//!
//! Every buffer has room for all lanes at the greatest width and one more chunk, and is initialised. Borrowed memory reaches
//! as far, but for that chunk. So a register's [`Stream`] can be read at any width.

use super::call_site::CallSite;
use super::linear::Linear;
use super::loops::{Loop, Loops, Stream};
use super::mask::{Active, CHUNK, MOST_LANES, Mask};
use crate::Result;
use crate::backend::HostMemory;
use crate::backend::interpreter::code::Register;
use crate::backend::interpreter::leaf;
use crate::compiler::ir::Primitive;
use std::cell::Cell;

/// The bytes that a chunk of lanes takes in a register. A narrow integer is zero-extended to 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(usize)]
pub(super) enum Width {
    Bit = CHUNK / 8,
    Word = CHUNK * 4,
    Long = CHUNK * 8,
}

impl Width {
    pub const INDEX: Self = if usize::BITS == 64 { Self::Long } else { Self::Word };

    #[inline(always)]
    pub fn of(ty: Primitive) -> Self {
        match ty {
            Primitive::Bool => Self::Bit,
            Primitive::I64 | Primitive::U64 | Primitive::F64 => Self::Long,
            _ => Self::Word,
        }
    }

    #[inline(always)]
    pub fn chunk_bytes(self) -> usize {
        self as usize
    }
}

/// How a block's lanes lie in rows. It is the same for all blocks of an entry.
pub(super) struct Layout {
    pub lanes: usize,
    pub row_length: usize,
    /// A bit for each chunk.
    pub chunks: u64,
    /// What all chunks take at the greatest width.
    pub bytes: usize,
    /// Those of each lane.
    pub rows: [i32; MOST_LANES],
    pub columns: [i32; MOST_LANES],
    pub loops: &'static Loops,
}

impl Layout {
    pub fn new(lanes: usize, row_length: usize, loops: &'static Loops) -> Self {
        assert!((1..=MOST_LANES).contains(&lanes), "a block has too many lanes");
        let chunk_count = lanes.div_ceil(CHUNK);
        let chunks = u64::MAX >> (u64::BITS as usize - chunk_count);
        let bytes = chunk_count * Width::Long.chunk_bytes();
        let mut layout = Self { lanes, row_length, chunks, bytes, rows: [0; _], columns: [0; _], loops };
        for (row, first) in (0..lanes).step_by(row_length).enumerate() {
            for lane in first..lanes.min(first + row_length) {
                layout.rows[lane] = row as i32;
                layout.columns[lane] = (lane - first) as i32;
            }
        }
        layout
    }
}

/// The values are bits, so that one `|` finds the dearest form among an operation's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
pub(super) enum Form {
    Uniform = 0,
    Linear = 1,
    Varying = 3,
}

/// A cache line. Its fields are words, so that none is read back in a larger piece than it was just written in.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Slot {
    /// Null for one that is not varying, until something asks for its lanes.
    pub lanes: Stream,
    pub form: Form,
    /// Unless it is varying. The steps of a uniform one may be anything.
    linear: Linear,
    width: Width,
    buffer: *mut u8,
}

impl Slot {
    /// That of a uniform one.
    #[inline(always)]
    pub fn leaf(&self) -> u64 {
        self.linear.origin
    }

    /// That of one which is not varying.
    #[inline(always)]
    pub fn linear(&self) -> Linear {
        if self.form == Form::Uniform { Linear::uniform(self.linear.origin) } else { self.linear }
    }
}

pub(super) struct Registers<'l> {
    slots: Box<[Slot]>,
    /// Each result is made here, and this is then swapped with its register's buffer. So no loop writes its own operand.
    spare: *mut u8,
    pub layout: &'l Layout,
    storage: Option<Storage>,
}

/// The memory of all buffers.
struct Storage {
    memory: HostMemory,
    bytes: usize,
}

thread_local! {
    /// That of this thread's last launch. To get and clear new pages would take longer than many a launch does.
    static KEPT: Cell<Option<Storage>> = const { Cell::new(None) };
}

const MOST_KEPT_BYTES: usize = 1 << 20;

impl Drop for Registers<'_> {
    fn drop(&mut self) {
        let storage = self.storage.take().filter(|storage| storage.bytes <= MOST_KEPT_BYTES);
        // It fails only while the thread ends.
        let _ = KEPT.try_with(|kept| kept.set(storage));
    }
}

impl<'l> Registers<'l> {
    pub fn new(count: usize, layout: &'l Layout) -> Result<Self> {
        // An odd number of cache lines, so that the buffers' first halves do not compete for the same sets.
        let buffer_bytes = layout.bytes + Width::Long.chunk_bytes() + align_of::<Slot>();
        let bytes = (count + 1) * buffer_bytes;
        let storage = match KEPT.try_with(Cell::take) {
            Ok(Some(kept)) if kept.bytes >= bytes => kept,
            _ => Storage { memory: HostMemory::zeroed(bytes, 1)?, bytes },
        };
        let start = storage.memory.start();
        let buffer = |at: usize| start.wrapping_add(at * buffer_bytes);
        let slot = |at| Slot {
            lanes: Stream::NULL,
            form: Form::Uniform,
            linear: Linear::default(),
            width: Width::Word,
            buffer: buffer(at),
        };
        Ok(Self { slots: (0..count).map(slot).collect(), spare: buffer(count), layout, storage: Some(storage) })
    }

    pub fn duplicate(&self) -> Result<Self> {
        let mut twin = Self::new(self.slots.len(), self.layout)?;
        for (new, old) in twin.slots.iter_mut().zip(&self.slots) {
            *new = Slot { buffer: new.buffer, ..*old };
            if old.lanes.start == old.buffer.cast_const() {
                // SAFETY: they are two buffers of one layout.
                unsafe { new.buffer.copy_from_nonoverlapping(old.buffer, self.layout.bytes) };
                new.lanes.start = new.buffer;
            }
        }
        Ok(twin)
    }

    /// Takes over what some lanes have in the other's registers.
    pub fn merge(&mut self, other: &Self, lanes: &Mask) {
        for register in 0..self.slots.len() {
            let own = self.slots[register];
            let others = other.slots[register];
            // Zero suits any width, and is what a variable has before its first store.
            let width = if self.uniform(register) == Some(0) { others.width } else { own.width };
            let is_in_use = width == others.width || other.uniform(register) == Some(0);
            let is_same = own.form != Form::Varying && others.form != Form::Varying && own.linear() == others.linear();
            if is_in_use && !is_same {
                for lane in lanes.lanes() {
                    self.set_lane(register, width, lane, other.lane(register, lane));
                }
            }
        }
    }

    #[inline(always)]
    pub fn slot(&self, register: Register) -> &Slot {
        &self.slots[register]
    }

    #[inline(always)]
    pub fn uniform(&self, register: Register) -> Option<u64> {
        let slot = &self.slots[register];
        if slot.form == Form::Uniform { Some(slot.leaf()) } else { None }
    }

    #[inline(always)]
    pub fn set_uniform(&mut self, register: Register, width: Width, leaf: u64) {
        let slot = &mut self.slots[register];
        slot.lanes.start = std::ptr::null();
        slot.form = Form::Uniform;
        slot.linear.origin = leaf;
        slot.width = width;
    }

    #[inline(always)]
    pub fn set_linear(&mut self, register: Register, width: Width, linear: Linear) {
        let slot = &mut self.slots[register];
        slot.lanes.start = std::ptr::null();
        slot.form = if linear.is_uniform() { Form::Uniform } else { Form::Linear };
        slot.linear = linear;
        slot.width = width;
    }

    /// Where to make a result, before [`commit`](Self::commit).
    #[inline(always)]
    pub fn spare(&self) -> *mut u8 {
        self.spare
    }

    /// Gives a register the lanes in the spare buffer. With `repeats`, its first chunk stands for every other.
    #[inline(always)]
    pub fn commit(&mut self, register: Register, width: Width, repeats: bool) {
        let slot = &mut self.slots[register];
        let buffer = std::mem::replace(&mut self.spare, slot.buffer);
        slot.lanes = Stream::new(buffer, repeats);
        slot.form = Form::Varying;
        slot.width = width;
        slot.buffer = buffer;
    }

    /// # Safety
    /// The layout's [`bytes`](Layout::bytes) can be read at `start` for as long as these registers live, and nothing
    /// writes them.
    #[inline(always)]
    pub unsafe fn borrow(&mut self, register: Register, width: Width, start: *const u8) {
        let slot = &mut self.slots[register];
        slot.lanes = Stream::new(start, false);
        slot.form = Form::Varying;
        slot.width = width;
    }

    /// A register's lanes, for a loop to read.
    #[inline(always)]
    pub fn stream(&mut self, register: Register, width: Width) -> Stream {
        if self.slots[register].lanes.start.is_null() {
            self.expand(register, width);
        }
        self.slots[register].lanes
    }

    #[inline(never)]
    fn expand(&mut self, register: Register, width: Width) {
        let slot = &mut self.slots[register];
        let is_uniform = slot.form == Form::Uniform;
        // SAFETY: a buffer has room for all chunks.
        unsafe {
            match is_uniform {
                true => self.layout.loops.splat(slot.buffer, width, slot.linear.origin),
                false => self.layout.loops.expand(slot.buffer, width, slot.linear, self.layout),
            }
        }
        slot.lanes = Stream::new(slot.buffer, is_uniform && width != Width::Bit);
        slot.width = width;
    }

    /// Runs a loop for some chunks of its operands, with the result in the spare buffer. Returns whether that repeats one chunk.
    #[inline(always)]
    pub fn run(&mut self, body: &Loop, operands: [Register; 3], chunks: u64) -> bool {
        self.run_from(CallSite::new(0), body, operands, chunks)
    }

    #[inline(always)]
    pub fn run_from(&mut self, site: CallSite, body: &Loop, [a, b, c]: [Register; 3], chunks: u64) -> bool {
        let a = self.stream(a, body.operands[0]);
        let b = self.stream(b, body.operands[1]);
        let c = self.stream(c, body.operands[2]);
        let repeats = a.repeats() & b.repeats() & c.repeats() & (body.result != Width::Bit);
        let chunks = if repeats { 1 } else { chunks & self.layout.chunks };
        let operands = [a, b, c];
        // SAFETY: a register's stream has all chunks of the layout, and so has the spare buffer.
        site.call(|| unsafe { body.run(self.spare, &operands, chunks) });
        repeats
    }

    /// Joins the first chunks of `from` in a tree, and gives `to` the one that is left.
    pub fn fold(&mut self, from: Register, to: Register, join: &Loop, mut chunks: usize) {
        let first = |count: usize| u64::MAX >> (u64::BITS as usize - count) & self.layout.chunks;
        let width = join.result;
        assert!(join.operands == [width; 3] && (1..=self.layout.lanes / CHUNK).contains(&chunks));
        let lanes = self.stream(from, width);
        // SAFETY: a stream and the spare buffer have all chunks, and a loop reads a chunk before it writes that one.
        unsafe {
            self.layout.loops.copy(width).run(self.spare, &[lanes; 3], first(chunks));
            while chunks > 1 {
                let pairs = chunks / 2;
                chunks -= pairs;
                let [low, high] = [0, chunks].map(|at| Stream::new(self.spare.add(at * width.chunk_bytes()), false));
                join.run(self.spare, &[low, high, low], first(pairs));
            }
        }
        self.commit(to, width, true);
    }

    /// A register's lanes, one after another.
    #[inline(always)]
    pub fn spread(&mut self, register: Register, width: Width) -> *const u8 {
        let lanes = self.stream(register, width);
        if lanes.repeats() { self.gather_in_buffer(register, width) } else { lanes.start }
    }

    /// A register's lanes in its own buffer, so that some of them can be changed.
    #[inline(always)]
    pub fn open(&mut self, register: Register, width: Width) -> *mut u8 {
        let lanes = self.stream(register, width);
        if lanes.repeats() || lanes.start != self.slots[register].buffer.cast_const() {
            self.gather_in_buffer(register, width);
        }
        let slot = &mut self.slots[register];
        slot.form = Form::Varying;
        slot.buffer
    }

    fn gather_in_buffer(&mut self, register: Register, width: Width) -> *const u8 {
        let Slot { lanes, form, .. } = self.slots[register];
        // SAFETY: as in `run`.
        unsafe { self.layout.loops.copy(width).run(self.spare, &[lanes; 3], self.layout.chunks) };
        self.commit(register, width, false);
        self.slots[register].form = form;
        self.slots[register].buffer
    }

    /// Gives `to` what the active lanes of `from` have. Its other lanes may change too.
    #[inline]
    pub fn copy(&mut self, from: Register, to: Register, width: Width, active: &Active) {
        let source = &self.slots[from];
        match source.form {
            Form::Uniform => self.set_uniform(to, width, source.leaf()),
            Form::Linear => self.set_linear(to, width, source.linear),
            // SAFETY: it is borrowed on the same terms.
            Form::Varying if source.lanes.start != source.buffer.cast_const() => unsafe {
                self.borrow(to, width, source.lanes.start)
            },
            Form::Varying => {
                let repeats = self.run(self.layout.loops.copy(width), [from; 3], active.chunks);
                self.commit(to, width, repeats);
            }
        }
    }

    /// As [`copy`](Self::copy), for a register that is not read again.
    #[inline]
    pub fn take(&mut self, from: Register, to: Register, width: Width, active: &Active) {
        let source = &mut self.slots[from];
        if source.form == Form::Varying && source.lanes.start == source.buffer.cast_const() {
            let repeats = source.lanes.repeats();
            std::mem::swap(&mut source.buffer, &mut self.spare);
            self.set_uniform(from, width, 0);
            self.commit(to, width, repeats);
        } else {
            self.copy(from, to, width, active);
        }
    }

    /// Gives `to` what the active lanes of `from` have, and keeps its other lanes.
    pub fn blend(&mut self, from: Register, to: Register, width: Width, active: &Active) {
        if from == to || self.uniform(from).is_some() && self.uniform(from) == self.uniform(to) {
            return;
        }
        let lanes = self.open(to, width);
        let operands = [Stream::new(active.mask.as_ptr(), false), self.stream(from, width), Stream::new(lanes, false)];
        // SAFETY: all three have every chunk, and a loop reads a chunk before it writes that one.
        unsafe { self.layout.loops.select(width).run(lanes, &operands, active.chunks & self.layout.chunks) };
    }

    /// The lanes in which a register is true, as the words of a [`Mask`].
    #[inline(always)]
    pub fn bits(&mut self, condition: Register) -> &[u64] {
        let start = self.spread(condition, Width::Bit);
        assert!(start.cast::<u64>().is_aligned());
        // SAFETY: a stream has more than a bit for each lane, and this borrow keeps it as it is.
        unsafe { std::slice::from_raw_parts(start.cast(), Mask::words_for(self.layout.lanes)) }
    }

    /// One lane's leaf.
    #[inline(always)]
    pub fn lane(&self, register: Register, lane: usize) -> u64 {
        let slot = &self.slots[register];
        assert!(lane < self.layout.lanes);
        match slot.form {
            // SAFETY: a register's stream has all chunks.
            Form::Varying => unsafe { read_lane(slot.lanes.chunk(lane / CHUNK, slot.width), slot.width, lane % CHUNK) },
            Form::Uniform => slot.leaf(),
            Form::Linear => {
                let value = slot.linear.at(self.layout.rows[lane].into(), self.layout.columns[lane].into());
                if slot.width == Width::Long { value } else { value as u32 as u64 }
            }
        }
    }

    pub fn leaves(&self, register: Register, lanes: std::ops::Range<usize>) -> Vec<u64> {
        lanes.map(|lane| self.lane(register, lane)).collect()
    }

    #[inline]
    pub fn set_lane(&mut self, register: Register, width: Width, lane: usize, leaf: u64) {
        assert!(lane < self.layout.lanes);
        // SAFETY: the buffer has this lane.
        unsafe { write_lane(self.open(register, width), width, lane, leaf) };
    }

    /// Gives each active lane of a register the leaf that `value` makes from the registers as they were.
    #[inline(always)]
    pub fn set_each(
        &mut self,
        to: Register,
        width: Width,
        active: &Active,
        mut value: impl FnMut(&Self, usize) -> u64,
    ) {
        for lane in active.mask.lanes() {
            // SAFETY: a mask has only the block's lanes.
            unsafe { write_lane(self.spare, width, lane, value(self, lane)) };
        }
        self.commit(to, width, false);
    }
}

/// # Safety
/// The lanes at `start` reach as far as this one.
#[inline(always)]
unsafe fn read_lane(start: *const u8, width: Width, lane: usize) -> u64 {
    // SAFETY: by the caller's promise.
    unsafe {
        match width {
            Width::Bit => (*start.add(lane / 8) >> (lane % 8) & 1) as u64,
            Width::Word => leaf::read(start.add(4 * lane), 4),
            Width::Long => leaf::read(start.add(8 * lane), 8),
        }
    }
}

/// # Safety
/// As for [`read_lane`], and they can be written.
#[inline(always)]
unsafe fn write_lane(start: *mut u8, width: Width, lane: usize, leaf: u64) {
    // SAFETY: by the caller's promise.
    unsafe {
        match width {
            Width::Bit => {
                let byte = start.add(lane / 8);
                *byte = *byte & !(1 << (lane % 8)) | (leaf as u8 & 1) << (lane % 8);
            }
            Width::Word => leaf::write(start.add(4 * lane), 4, leaf),
            Width::Long => leaf::write(start.add(8 * lane), 8, leaf),
        }
    }
}
