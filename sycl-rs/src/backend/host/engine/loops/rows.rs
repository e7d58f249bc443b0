//! Loops that move rows of lanes to and from memory that other threads may be using.
//!
//! A plain access that races is undefined in Rust, and atomics do not vectorise. So runs go through inline assembly, of
//! which the compiler can assume nothing: it behaves as relaxed atomic accesses of the same bytes would.

use super::super::memory::Cell;
use super::{Body, CHUNK, Compiled, InstructionSet, Lane};
use std::marker::PhantomData;

/// What one piece of assembly moves: a chunk of 32-bit lanes.
pub(in super::super) const PIECE: usize = 64;

/// # Safety
/// Both pieces are valid, and aligned for `T`. The processor has vectors of `VECTOR_BYTES`.
#[inline(always)]
unsafe fn copy_piece<T: Cell, const VECTOR_BYTES: usize>(from: *const u8, to: *mut u8) {
    // The registers are named, because those of a wider class cannot be asked for in a generic function.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: by the caller's promise. Each block touches only the two pieces and the registers that it names.
    unsafe {
        use std::arch::asm;
        match VECTOR_BYTES {
            64 => asm!(
                "vmovups zmm0, [{from}]", "vmovups [{to}], zmm0",
                from = in(reg) from, to = in(reg) to, out("xmm0") _, options(nostack, preserves_flags),
            ),
            32 => asm!(
                "vmovups ymm0, [{from}]", "vmovups ymm1, [{from} + 32]", "vmovups [{to}], ymm0", "vmovups [{to} + 32], ymm1",
                from = in(reg) from, to = in(reg) to, out("xmm0") _, out("xmm1") _, options(nostack, preserves_flags),
            ),
            _ => asm!(
                "movups xmm0, [{from}]", "movups xmm1, [{from} + 16]", "movups [{to}], xmm0", "movups [{to} + 16], xmm1",
                "movups xmm0, [{from} + 32]", "movups xmm1, [{from} + 48]", "movups [{to} + 32], xmm0", "movups [{to} + 48], xmm1",
                from = in(reg) from, to = in(reg) to, out("xmm0") _, out("xmm1") _, options(nostack, preserves_flags),
            ),
        }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!(
            "ldp q0, q1, [{from}]", "ldp q2, q3, [{from}, #32]", "stp q0, q1, [{to}]", "stp q2, q3, [{to}, #32]",
            from = in(reg) from, to = in(reg) to, out("v0") _, out("v1") _, out("v2") _, out("v3") _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    for at in (0..PIECE).step_by(size_of::<T>()) {
        // SAFETY: by the caller's promise.
        unsafe { T::store(to.add(at), T::load(from.add(at))) };
    }
}

/// Ends a loop's use of wide registers, which would slow the SSE code after it. The compiler cannot see that use.
#[inline(always)]
fn leave_wide_registers<const VECTOR_BYTES: usize>() {
    #[cfg(target_arch = "x86_64")]
    if VECTOR_BYTES > 16 {
        // SAFETY: the processor has AVX, and the block declares that it changes every vector register.
        unsafe { std::arch::asm!("vzeroupper", clobber_abi("sysv64"), options(nostack, preserves_flags)) };
    }
}

/// # Safety
/// Both chunks are valid, and aligned for `T`, which has 32 or 64 bits.
#[inline(always)]
pub(in super::super) unsafe fn copy_racy_chunk<T: Cell>(from: *const u8, to: *mut u8) {
    for at in (0..size_of::<[T; CHUNK]>()).step_by(PIECE) {
        // SAFETY: by the caller's promise.
        unsafe { copy_piece::<T, 16>(from.add(at), to.add(at)) };
    }
}

/// Where rows come from, and how they lie on both sides. Steps are in bytes.
pub(in super::super) struct Rows {
    pub from: *const u8,
    pub from_step: isize,
    pub to_step: isize,
    pub columns: usize,
}

struct CopyRows<T>(PhantomData<T>);

impl<T: Cell> Body for CopyRows<T> {
    type Arguments = Rows;

    #[inline(always)]
    unsafe fn run<const VECTOR_BYTES: usize>(mut to: *mut u8, rows: &Rows, parts: u64) {
        let Rows { mut from, from_step, to_step, columns } = *rows;
        let bytes = columns * size_of::<T>();
        for _ in 0..parts {
            // SAFETY: the caller promises each row on both sides, and a row has at least a piece.
            unsafe {
                let mut at = 0;
                while at + PIECE < bytes {
                    copy_piece::<T, VECTOR_BYTES>(from.add(at), to.add(at));
                    at += PIECE;
                }
                // The last piece may overlap the one before.
                copy_piece::<T, VECTOR_BYTES>(from.add(bytes - PIECE), to.add(bytes - PIECE));
            }
            from = from.wrapping_offset(from_step);
            to = to.wrapping_offset(to_step);
        }
        leave_wide_registers::<VECTOR_BYTES>();
    }
}

/// Stores whole pieces past the caches, where the processor can. `parts` counts them.
struct StreamPieces;

impl Body for StreamPieces {
    type Arguments = *const u8;

    #[inline(always)]
    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, &from: &*const u8, parts: u64) {
        for at in (0..parts as usize * PIECE).step_by(PIECE) {
            let (from, to) = (from.wrapping_add(at), to.wrapping_add(at));
            #[cfg(target_arch = "x86_64")]
            if VECTOR_BYTES > 16 {
                // SAFETY: the caller promises both pieces, of which `to` is aligned, and calls `end_streams` in time.
                unsafe {
                    std::arch::asm!(
                        "vmovups ymm0, [{from}]", "vmovups ymm1, [{from} + 32]", "vmovntps [{to}], ymm0", "vmovntps [{to} + 32], ymm1",
                        from = in(reg) from, to = in(reg) to, out("xmm0") _, out("xmm1") _, options(nostack, preserves_flags),
                    );
                }
                continue;
            }
            // SAFETY: the caller promises both pieces.
            unsafe { copy_piece::<u32, 16>(from, to) };
        }
        leave_wide_registers::<VECTOR_BYTES>();
    }
}

/// Puts the stores that went past the caches before all later ones, as ordinary stores are.
pub(in super::super) fn end_streams() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence()
    };
}

/// Gives all lanes of each row one number. It writes whole chunks, and so up to a chunk too far.
struct Broadcast<T>(PhantomData<T>);

impl<T: Cell + Lane> Body for Broadcast<T> {
    type Arguments = Rows;

    #[inline(always)]
    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, rows: &Rows, parts: u64) {
        let Rows { from, from_step, to_step, columns } = *rows;
        // Backwards, so that what runs over into the next row is written before that row's own number.
        for column in (0..columns).step_by(CHUNK).rev() {
            for row in 0..parts as isize {
                // SAFETY: the caller promises one number for each row, and a register's buffer has a chunk to spare.
                unsafe {
                    let number = <T as Cell>::load(from.wrapping_offset(row.wrapping_mul(from_step)));
                    Lane::store(to.offset(row * to_step).add(column * size_of::<T>()), [number; CHUNK]);
                }
            }
        }
    }
}

/// Each for numbers of 32 and of 64 bits.
pub(in super::super) struct RowLoops {
    copy: [Compiled<Rows>; 2],
    broadcast: [Compiled<Rows>; 2],
    stream: Compiled<*const u8>,
}

impl RowLoops {
    pub(super) fn new(set: InstructionSet) -> Self {
        Self {
            copy: [set.compile::<CopyRows<u32>>(), set.compile::<CopyRows<u64>>()],
            broadcast: [set.compile::<Broadcast<u32>>(), set.compile::<Broadcast<u64>>()],
            stream: set.compile::<StreamPieces>(),
        }
    }

    /// # Safety
    /// Each row has at least [`PIECE`] bytes, is valid on both sides, and is aligned for `T`, which has 32 or 64 bits.
    #[inline(always)]
    pub unsafe fn copy<T: Cell>(&self, to: *mut u8, rows: &Rows, count: usize) {
        // SAFETY: by the caller's promise.
        unsafe { self.copy[size_of::<T>() / 8](to, rows, count as u64) }
    }

    /// Copies one row, of which the whole cache lines go past the caches.
    ///
    /// # Safety
    /// The row is valid on both sides and aligned for `T`, which has 32 or 64 bits. This thread calls [`end_streams`] before it
    /// loads from the row, or lets another thread know of it.
    #[inline(always)]
    pub unsafe fn stream<T: Cell>(&self, to: *mut u8, from: *const u8, columns: usize) {
        let bytes = columns * size_of::<T>();
        let head = (to.addr().wrapping_neg() % PIECE).min(bytes);
        let pieces = (bytes - head) / PIECE;
        let ends = (0..head).step_by(size_of::<T>()).chain((head + pieces * PIECE..bytes).step_by(size_of::<T>()));
        // SAFETY: by the caller's promise.
        unsafe {
            (self.stream)(to.add(head), &from.add(head), pieces as u64);
            for at in ends {
                T::store(to.add(at), from.add(at).cast::<T>().read_unaligned());
            }
        }
    }

    /// # Safety
    /// As for [`copy`](Self::copy), where each row of `from` is one number and `to` lies in a register's buffer.
    #[inline(always)]
    pub unsafe fn broadcast<T: Cell>(&self, to: *mut u8, rows: &Rows, count: usize) {
        // SAFETY: by the caller's promise.
        unsafe { self.broadcast[size_of::<T>() / 8](to, rows, count as u64) }
    }
}
