//! Loads and stores: the cheapest way to move the lanes that an access's addresses allow.

use super::super::loops::{PIECE, Rows, Stream, copy_racy_chunk};
use super::super::mask::{Active, Area, CHUNK, each_chunk};
use super::super::plan::Access;
use super::super::registers::{Registers, Width};
use super::locate::{Addresses, Scratch};
use super::{Cell, Memory, Refusal, Route, Sharing, atomics, with_cell};
use crate::backend::interpreter::code::{AccessKind, AtomicAccess, Register};
use crate::compiler::ir::{Atomic, Primitive};

impl Memory {
    /// Makes the plan's access number `at`, which loads one `T`, if its addresses are regular. Returns whether they were.
    ///
    /// # Safety
    /// That access's type has the size of `T`.
    #[inline(never)]
    pub unsafe fn load_quickly<T: Cell>(
        &self,
        at: usize,
        to: Register,
        registers: &mut Registers<'_>,
        active: &Active,
    ) -> bool {
        let route = &self.routes[at];
        let Some((first, steps)) = route.locate_regular(registers, active) else { return false };
        // SAFETY: they are the route's, whose values have the size of `T`.
        unsafe { route.load_regular::<T>(first, steps, to, registers, active) };
        true
    }

    /// Makes the plan's access number `at` for the active lanes, of which there are some.
    #[inline(never)]
    pub fn access(
        &self,
        at: usize,
        access: &Access,
        registers: &mut Registers<'_>,
        active: &Active,
        scratch: Scratch,
    ) -> Result<(), Refusal> {
        let route = &self.routes[at];
        let addresses = match route.locate_regular(registers, active) {
            Some((first, [row_step, column_step])) => Addresses::Regular { first, row_step, column_step },
            None => route.locate_scattered(access, registers, active, scratch)?,
        };
        match access.kind {
            AccessKind::Load | AccessKind::Atomic(AtomicAccess { op: Atomic::Load, .. }) => {
                for (part, &to) in access.values.iter().enumerate() {
                    let addresses = addresses.shifted(part * route.value_step);
                    // SAFETY: they are the route's.
                    unsafe { route.load(access.ty, addresses, to, registers, active) };
                }
            }
            _ if matches!(route.sharing, Sharing::Unchanging | Sharing::WrittenElsewhere) => {
                return Err(Refusal::ReadOnly);
            }
            AccessKind::Store => {
                if let Addresses::Regular { first, column_step, .. } = addresses
                    && active.area.rows == 1
                    && column_step == access.ty.bytes() as isize
                {
                    if route.streams
                        && active.is_dense()
                        && access.ty.bytes() >= 4
                        && let [from] = access.values[..]
                    {
                        let lanes = registers.spread(from, Width::of(access.ty));
                        let lanes = lanes.wrapping_add(active.area.first_lane * access.ty.bytes());
                        let loops = &registers.layout.loops.rows;
                        // SAFETY: the run is the route's, and no access of the launch loads from a route that streams.
                        unsafe {
                            with_cell!(access.ty.bytes(), T => loops.stream::<T>(first, lanes, active.area.columns))
                        };
                        return Ok(());
                    }
                    route.prefetch_after(first, active.area.columns * access.ty.bytes());
                }
                let addresses = match addresses {
                    Addresses::Regular { .. } if !active.is_dense() => {
                        route.locate_scattered(access, registers, active, scratch)?
                    }
                    _ => addresses,
                };
                for (part, &from) in access.values.iter().enumerate() {
                    let addresses = addresses.shifted(part * route.value_step);
                    // SAFETY: they are the route's, which is writable.
                    unsafe { store(access.ty, addresses, from, registers, active) };
                }
            }
            AccessKind::Atomic(atomic) => {
                let is_local = route.sharing == Sharing::Local;
                // SAFETY: as for a store.
                unsafe { atomics::update(atomic, access, addresses, is_local, registers, active) };
            }
        }
        Ok(())
    }
}

impl Addresses {
    #[inline(always)]
    fn shifted(mut self, bytes: usize) -> Self {
        let (Self::Regular { first: start, .. } | Self::Scattered { base: start, .. }) = &mut self;
        *start = start.wrapping_add(bytes);
        self
    }
}

impl Route {
    /// A block touches memory in bursts, between which the processor's own prefetching stops. So in a window that is too
    /// large for the second cache, a run asks for what the block after next will need.
    #[inline(always)]
    fn prefetch_after(&self, run: *const u8, bytes: usize) {
        const LARGE: usize = 2 << 20;
        if self.span.len() >= LARGE {
            for offset in (2 * bytes..3 * bytes).step_by(PIECE) {
                prefetch(run.wrapping_add(offset));
            }
        }
    }

    /// # Safety
    /// The addresses are this route's.
    #[inline(always)]
    unsafe fn load(
        &self,
        ty: Primitive,
        addresses: Addresses,
        to: Register,
        registers: &mut Registers<'_>,
        active: &Active,
    ) {
        let width = Width::of(ty);
        // SAFETY: by the caller's promise. The spare buffer has room for any result.
        unsafe {
            match addresses {
                _ if ty == Primitive::Bool => {
                    registers.set_each(to, width, active, |registers, lane| {
                        <u8 as Cell>::load(addresses.of(lane, registers, active)).into()
                    });
                }
                Addresses::Regular { first, row_step, column_step } => {
                    with_cell!(ty.bytes(), T => self.load_regular::<T>(first, [row_step, column_step], to, registers, active));
                }
                Addresses::Scattered { base, indices, scale } => {
                    with_cell!(ty.bytes(), T => gather::<T>(registers.spare().cast(), base, indices, scale, active));
                    registers.commit(to, width, false);
                }
            }
        }
    }

    /// # Safety
    /// Every lane of the active area has a valid address.
    #[inline(always)]
    unsafe fn load_regular<T: Cell>(
        &self,
        first: *const u8,
        [row_step, column_step]: [isize; 2],
        to: Register,
        registers: &mut Registers<'_>,
        active: &Active,
    ) {
        let width = T::WIDTH;
        if row_step | column_step == 0 {
            // SAFETY: by the caller's promise.
            return registers.set_uniform(to, width, unsafe { T::load(first) }.into());
        }
        let layout = registers.layout;
        let Area { first_lane, rows: row_count, columns, .. } = active.area;
        let size = size_of::<T>();
        let fills_lane = size == size_of::<T::Lane>();
        let is_run = fills_lane && column_step == size as isize;
        if is_run && row_count == 1 {
            self.prefetch_after(first, columns * size);
        }
        let lane_zero = first.wrapping_sub(first_lane * size);
        if is_run
            && self.sharing == Sharing::Unchanging
            && (row_count == 1 || row_step == (columns * size) as isize)
            && self.span.contains(&lane_zero.addr())
            && layout.bytes <= self.span.end - lane_zero.addr()
        {
            // SAFETY: all chunks lie in a span that nothing writes while the launch lasts.
            return unsafe { registers.borrow(to, width, lane_zero) };
        }

        let repeats = row_step == 0 && layout.row_length == CHUNK && columns == CHUNK;
        let row_count = if repeats { 1 } else { row_count };
        let lanes = registers.spare().cast::<T::Lane>().wrapping_add(if repeats { 0 } else { first_lane });
        let rows =
            Rows { from: first, from_step: row_step, to_step: (columns * size_of::<T::Lane>()) as isize, columns };
        // SAFETY: by the caller's promise. The area lies within the spare buffer.
        unsafe {
            if is_run && columns * size >= PIECE {
                layout.loops.rows.copy::<T>(lanes.cast(), &rows, row_count);
            } else if fills_lane && column_step == 0 {
                layout.loops.rows.broadcast::<T>(lanes.cast(), &rows, row_count);
            } else {
                load_strided::<T>(lanes, &rows, row_count, column_step);
            }
        }
        registers.commit(to, width, repeats);
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch(line: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE, and a prefetch may name any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(line.cast())
    };
}

/// # Safety
/// Each of the rows' numbers is valid, and so is its lane.
unsafe fn load_strided<T: Cell>(mut lanes: *mut T::Lane, rows: &Rows, row_count: usize, column_step: isize) {
    for row in 0..row_count {
        let mut from = rows.from.wrapping_offset(rows.from_step.wrapping_mul(row as isize));
        for _ in 0..rows.columns {
            // SAFETY: by the caller's promise.
            unsafe {
                lanes.write(T::Lane::from(T::load(from)));
                lanes = lanes.add(1);
            }
            from = from.wrapping_offset(column_step);
        }
    }
}

/// # Safety
/// The addresses are those of a writable route. If they are regular and differ, every lane of the area is active.
#[inline(always)]
unsafe fn store(ty: Primitive, addresses: Addresses, from: Register, registers: &mut Registers<'_>, active: &Active) {
    let width = Width::of(ty);
    // SAFETY: by the caller's promise. A register that is spread has every lane.
    unsafe {
        match addresses {
            Addresses::Regular { first, row_step: 0, column_step: 0 } => {
                let last = active.mask.last().expect("some lane is active");
                with_cell!(ty.bytes(), T => T::store(first, T::from_leaf(registers.lane(from, last))));
            }
            _ if ty == Primitive::Bool => {
                for lane in active.mask.lanes() {
                    u8::store(addresses.of(lane, registers, active), registers.lane(from, lane) as u8);
                }
            }
            Addresses::Regular { first, row_step, column_step } => {
                let lanes = registers.spread(from, width);
                with_cell!(ty.bytes(), T => store_regular::<T>(first, [row_step, column_step], lanes.cast(), registers, active));
            }
            Addresses::Scattered { base, indices, scale } => {
                let lanes = registers.stream(from, width);
                with_cell!(ty.bytes(), T => scatter::<T>(lanes, base, indices, scale, active));
            }
        }
    }
}

/// # Safety
/// Every lane of the active area has a valid and writable address, and a number in `lanes`.
#[inline(always)]
unsafe fn store_regular<T: Cell>(
    first: *mut u8,
    [row_step, column_step]: [isize; 2],
    lanes: *const T::Lane,
    registers: &Registers<'_>,
    active: &Active,
) {
    let Area { first_lane, rows: row_count, columns, .. } = active.area;
    let size = size_of::<T>();
    // SAFETY: by the caller's promise.
    unsafe {
        let lanes = lanes.add(first_lane);
        if size == size_of::<T::Lane>() && column_step == size as isize && columns * size >= PIECE {
            let rows = Rows { from: lanes.cast(), from_step: (columns * size) as isize, to_step: row_step, columns };
            return registers.layout.loops.rows.copy::<T>(first, &rows, row_count);
        }
        for row in 0..row_count {
            let mut to = first.wrapping_offset(row_step.wrapping_mul(row as isize));
            for column in 0..columns {
                T::store(to, T::from_lane(lanes.add(row * columns + column).read()));
                to = to.wrapping_offset(column_step);
            }
        }
    }
}

/// Calls `run` for each chunk whose lanes are all active and have consecutive addresses, with its first lane and their
/// offset in bytes. It calls `single` likewise for every other active lane.
///
/// # Safety
/// `indices` is a register's stream.
#[inline(always)]
unsafe fn for_each_offset<T: Cell>(
    indices: Stream,
    scale: usize,
    active: &Active,
    mut run: impl FnMut(usize, usize),
    mut single: impl FnMut(usize, usize),
) {
    let may_run = scale == size_of::<T>() && size_of::<T>() == size_of::<T::Lane>();
    for chunk in each_chunk(active.chunks) {
        // SAFETY: by the caller's promise.
        let indices = unsafe { &*indices.chunk(chunk, Width::INDEX).cast::<[usize; CHUNK]>() };
        let mut bits = active.mask.chunk(chunk);
        if bits != u16::MAX {
            while bits != 0 {
                let lane = bits.trailing_zeros() as usize;
                single(chunk * CHUNK + lane, indices[lane] * scale);
                bits &= bits - 1;
            }
        } else if may_run
            && indices[CHUNK - 1] == indices[0] + CHUNK - 1
            && (1..CHUNK - 1).all(|lane| indices[lane] == indices[0] + lane)
        {
            run(chunk * CHUNK, indices[0] * scale);
        } else if may_run {
            // With a constant, the scaling is part of the instruction that makes the access.
            for (lane, index) in indices.iter().enumerate() {
                single(chunk * CHUNK + lane, index * size_of::<T>());
            }
        } else {
            for (lane, index) in indices.iter().enumerate() {
                single(chunk * CHUNK + lane, index * scale);
            }
        }
    }
}

/// # Safety
/// Each active lane has a valid address, and its place in `lanes`.
unsafe fn gather<T: Cell>(lanes: *mut T::Lane, base: *const u8, indices: Stream, scale: usize, active: &Active) {
    // SAFETY: by the caller's promise.
    unsafe {
        let run = |lane, offset| copy_racy_chunk::<T>(base.add(offset), lanes.add(lane).cast());
        let single = |lane, offset| lanes.add(lane).write(T::Lane::from(T::load(base.add(offset))));
        for_each_offset::<T>(indices, scale, active, run, single);
    }
}

/// # Safety
/// Each active lane has a valid and writable address, and `lanes` is a register's stream.
unsafe fn scatter<T: Cell>(lanes: Stream, base: *mut u8, indices: Stream, scale: usize, active: &Active) {
    // SAFETY: by the caller's promise.
    unsafe {
        let place = |lane: usize| lanes.chunk(lane / CHUNK, T::WIDTH).cast::<T::Lane>().add(lane % CHUNK);
        let run = |lane, offset| copy_racy_chunk::<T>(place(lane).cast(), base.add(offset));
        let single = |lane, offset| T::store(base.add(offset), T::from_lane(place(lane).read()));
        for_each_offset::<T>(indices, scale, active, run, single);
    }
}
