//! The loops that do one operation for many lanes. Each is plain Rust, which is compiled once for each instruction set.
//!
//! A loop takes whole chunks, so it also computes lanes that are not active and may hold anything. It must therefore
//! never panic or trap. All instruction sets give the same bits.

mod maths;
mod products;
mod rows;
mod table;
#[cfg(test)]
mod tests;

pub(super) use products::{Factor, ProductLoop, Terms};
pub(super) use rows::{PIECE, Rows, copy_racy_chunk, end_streams};
pub(super) use table::{Pair, paired, vectorised};

use super::linear::Linear;
use super::mask::{CHUNK, MOST_LANES, Mask, each_chunk};
use super::registers::{Layout, Width};
use std::marker::PhantomData;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in super::super) enum InstructionSet {
    /// What the program was compiled for. On Arm that includes NEON.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl InstructionSet {
    /// The fastest comes last.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
        {
            let has_avx512 = is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl");
            return [Self::Baseline, Self::Avx2].into_iter().chain(has_avx512.then_some(Self::Avx512)).collect();
        }
        vec![Self::Baseline]
    }

    /// The copy of a body for this instruction set.
    fn compile<B: Body>(self) -> Compiled<B::Arguments> {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "bmi1,bmi2,popcnt,avx2,fma")]
        unsafe fn avx2<B: Body>(to: *mut u8, arguments: &B::Arguments, parts: u64) {
            // SAFETY: the caller makes the body's promise.
            unsafe { B::run::<32>(to, arguments, parts) }
        }

        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "bmi1,bmi2,popcnt,avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")]
        unsafe fn avx512<B: Body>(to: *mut u8, arguments: &B::Arguments, parts: u64) {
            // SAFETY: the caller makes the body's promise.
            unsafe { B::run::<64>(to, arguments, parts) }
        }

        match self {
            Self::Baseline => B::run::<16>,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => avx2::<B>,
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => avx512::<B>,
        }
    }
}

type Compiled<A> = unsafe fn(*mut u8, &A, u64);

trait Body {
    type Arguments;

    /// Does some parts of a job whose results begin at `to`: the chunks that have a bit in `parts`, or so many rows.
    ///
    /// # Safety
    /// The memory that the arguments name is valid for those parts, and the processor has vectors of `VECTOR_BYTES`.
    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, arguments: &Self::Arguments, parts: u64);
}

/// The lanes of one operand.
#[derive(Clone, Copy)]
pub(super) struct Stream {
    pub start: *const u8,
    /// All ones, or zero if the first chunk stands for every other. It is applied to each chunk's offset.
    offset_mask: usize,
}

impl Stream {
    pub const NULL: Self = Self { start: std::ptr::null(), offset_mask: 0 };

    #[inline(always)]
    pub fn new(start: *const u8, repeats: bool) -> Self {
        Self { start, offset_mask: if repeats { 0 } else { usize::MAX } }
    }

    #[inline(always)]
    pub fn repeats(self) -> bool {
        self.offset_mask == 0
    }

    #[inline(always)]
    pub fn chunk(self, chunk: usize, width: Width) -> *const u8 {
        self.start.wrapping_add((chunk * width as usize) & self.offset_mask)
    }
}

/// The type of one lane, as a loop sees it.
trait Lane: Copy + Default {
    const WIDTH: Width;

    /// # Safety
    /// A chunk can be read there.
    #[inline(always)]
    unsafe fn load(at: *const u8) -> [Self; CHUNK] {
        // SAFETY: by the caller's promise. Any bits are a number.
        unsafe { at.cast::<[Self; CHUNK]>().read_unaligned() }
    }

    /// # Safety
    /// A chunk can be written there.
    #[inline(always)]
    unsafe fn store(at: *mut u8, lanes: [Self; CHUNK]) {
        // SAFETY: by the caller's promise.
        unsafe { at.cast::<[Self; CHUNK]>().write_unaligned(lanes) }
    }
}

macro_rules! numbers {
    ($($ty:ty: $width:ident),*) => {$(
        impl Lane for $ty {
            const WIDTH: Width = Width::$width;
        }
    )*};
}

// `()` stands for an operand that a loop does not have.
numbers!(u32: Word, i32: Word, f32: Word, u64: Long, i64: Long, f64: Long, (): Bit);

/// An array of one expression for each lane. Unlike `array::from_fn`, it is quick in a debug build too.
macro_rules! each_lane {
    ($lane:ident => $value:expr) => {
        each_lane!($lane => $value; Default::default())
    };
    ($lane:ident => $value:expr; $filler:expr) => {{
        let mut lanes = [$filler; CHUNK];
        let mut $lane = 0;
        while $lane < CHUNK {
            lanes[$lane] = $value;
            $lane += 1;
        }
        lanes
    }};
}

use each_lane;

static TO_LANE_BITS: &[u32; CHUNK] = &each_lane!(lane => 1 << lane; 0);

impl Lane for bool {
    const WIDTH: Width = Width::Bit;

    #[inline(always)]
    unsafe fn load(at: *const u8) -> [Self; CHUNK] {
        // SAFETY: a chunk has two bytes.
        let bits = u16::from_le_bytes(unsafe { *at.cast() }) as u32;
        // If the compiler saw the constants it would treat each lane in its own way.
        // SAFETY: it is a static.
        let lane_bits = unsafe { *(&raw const TO_LANE_BITS).read_volatile() };
        each_lane!(lane => bits & lane_bits[lane] != 0)
    }

    #[inline(always)]
    unsafe fn store(at: *mut u8, lanes: [Self; CHUNK]) {
        let bytes: [u8; CHUNK] = each_lane!(lane => if lanes[lane] { u8::MAX } else { 0 });
        // SAFETY: a chunk has two bytes.
        unsafe { *at.cast() = top_bits(bytes).to_le_bytes() };
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn top_bits(bytes: [u8; CHUNK]) -> u16 {
    // SAFETY: every x86-64 has SSE2, and any 16 bytes are a vector.
    unsafe {
        std::arch::x86_64::_mm_movemask_epi8(std::mem::transmute::<[u8; CHUNK], std::arch::x86_64::__m128i>(bytes))
            as u16
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn top_bits(bytes: [u8; CHUNK]) -> u16 {
    // Each byte keeps the bit of its own place, and the product adds all eight up in the top byte.
    let pack = |half: u64| (half & 0x8040_2010_0804_0201).wrapping_mul(0x0101_0101_0101_0101) >> 56;
    let both = u128::from_le_bytes(bytes);
    (pack(both as u64) | pack((both >> 64) as u64) << 8) as u16
}

/// A closure that captures nothing. Its type is all that there is to it.
#[inline(always)]
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: it has no bytes, and the loop's maker was given a value of the type.
    unsafe { std::mem::zeroed() }
}

/// `F` for each lane. Where that gives a NaN, `Repair` gives the result instead.
struct Lanewise<A, B, C, R, F, Repair>(PhantomData<(A, B, C, R, F, Repair)>);

trait Repairs<A, B, R> {
    /// Mends a chunk of results that has been stored.
    ///
    /// # Safety
    /// The three chunks are valid, and `to` is apart from the operands.
    unsafe fn repair(a: *const u8, b: *const u8, results: &[R; CHUNK], to: *mut u8);
}

struct Exact;

impl<A, B, R> Repairs<A, B, R> for Exact {
    #[inline(always)]
    unsafe fn repair(_: *const u8, _: *const u8, _: &[R; CHUNK], _: *mut u8) {}
}

struct OrElse<G>(PhantomData<G>);

#[expect(clippy::eq_op, reason = "it tests for a NaN")]
impl<T: Lane + PartialEq, B: Lane, G: Fn(T, B) -> T + Copy> Repairs<T, B, T> for OrElse<G> {
    #[inline(always)]
    unsafe fn repair(a: *const u8, b: *const u8, results: &[T; CHUNK], to: *mut u8) {
        /// It takes addresses, so that the caller's vectors can stay in registers.
        #[cold]
        #[inline(never)]
        unsafe fn slowly<T: Lane + PartialEq, B: Lane>(
            a: *const u8,
            b: *const u8,
            to: *mut u8,
            exact: &dyn Fn(T, B) -> T,
        ) {
            // SAFETY: by the caller's promise.
            let (a, b, fast) = unsafe { (T::load(a), B::load(b), T::load(to)) };
            let results =
                each_lane!(lane => if fast[lane] == fast[lane] { fast[lane] } else { exact(a[lane], b[lane]) });
            // SAFETY: as above.
            unsafe { T::store(to, results) };
        }
        let are_nan = each_lane!(lane => if results[lane] == results[lane] { 0 } else { u8::MAX });
        if top_bits(are_nan) != 0 {
            // SAFETY: by the caller's promise.
            unsafe { slowly(a, b, to, &conjure::<G>()) };
        }
    }
}

impl<A: Lane, B: Lane, C: Lane, R: Lane, F, Repair> Body for Lanewise<A, B, C, R, F, Repair>
where
    F: Fn(A, B, C) -> R + Copy,
    Repair: Repairs<A, B, R>,
{
    type Arguments = [Stream; 3];

    #[inline(always)]
    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, operands: &[Stream; 3], parts: u64) {
        let function = conjure::<F>();
        let [first, second, third] = *operands;
        let mut rest = parts;
        while rest != 0 {
            let chunk = rest.trailing_zeros() as usize;
            // SAFETY: the caller promises these chunks.
            unsafe {
                let a = A::load(first.chunk(chunk, A::WIDTH));
                let b = B::load(second.chunk(chunk, B::WIDTH));
                let c = C::load(third.chunk(chunk, C::WIDTH));
                let results = each_lane!(lane => function(a[lane], b[lane], c[lane]));
                let place = to.add(chunk * R::WIDTH.chunk_bytes());
                R::store(place, results);
                Repair::repair(first.chunk(chunk, A::WIDTH), second.chunk(chunk, B::WIDTH), &results, place);
            }
            rest &= rest - 1;
        }
    }
}

/// One operation, compiled for the chosen instruction set.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    body: Compiled<[Stream; 3]>,
    /// One that it does not have is given as the first.
    pub operands: [Width; 3],
    pub result: Width,
}

impl Loop {
    /// # Safety
    /// Each operand has these chunks at its width, and so has `to`.
    #[inline(always)]
    pub unsafe fn run(&self, to: *mut u8, operands: &[Stream; 3], chunks: u64) {
        // SAFETY: the caller's promise is the body's, and an `InstructionSet` is one that the processor has.
        unsafe { (self.body)(to, operands, chunks) }
    }
}

impl InstructionSet {
    fn lanewise<A: Lane, B: Lane, C: Lane, R: Lane, F, Repair>(self, _: F) -> Loop
    where
        F: Fn(A, B, C) -> R + Copy,
        Repair: Repairs<A, B, R>,
    {
        let or_first = |bytes: usize, width: Width| if bytes == 0 { A::WIDTH } else { width };
        let operands = [A::WIDTH, or_first(size_of::<B>(), B::WIDTH), or_first(size_of::<C>(), C::WIDTH)];
        Loop { body: self.compile::<Lanewise<A, B, C, R, F, Repair>>(), operands, result: R::WIDTH }
    }

    fn exact<A: Lane, B: Lane, C: Lane, R: Lane>(self, function: impl Fn(A, B, C) -> R + Copy) -> Loop {
        self.lanewise::<_, _, _, _, _, Exact>(function)
    }

    /// `fast` gives a NaN for the operands that it leaves to `slow`.
    fn approximate<T: Lane + PartialEq, B: Lane, G: Fn(T, B) -> T + Copy>(
        self,
        fast: impl Fn(T, B, ()) -> T + Copy,
        _slow: G,
    ) -> Loop {
        self.lanewise::<_, _, _, _, _, OrElse<G>>(fast)
    }
}

/// A linear register's value in each lane.
struct Expansion<T>(PhantomData<T>);

struct LinearLanes {
    linear: Linear,
    rows: *const i32,
    columns: *const i32,
    has_whole_chunks_in_rows: bool,
}

macro_rules! expansions {
    ($($ty:ty, $signed:ty);*) => {$(
        impl Body for Expansion<$ty> {
            type Arguments = LinearLanes;

            #[inline(always)]
            unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, lanes: &LinearLanes, parts: u64) {
                let Linear { origin, row_step, column_step } = lanes.linear;
                if lanes.has_whole_chunks_in_rows {
                    let offsets: [$ty; CHUNK] = each_lane!(lane => (lane as $ty).wrapping_mul(column_step as $ty));
                    for chunk in each_chunk(parts) {
                        // SAFETY: the caller promises these chunks.
                        unsafe {
                            let (row, column) = (*lanes.rows.add(chunk * CHUNK), *lanes.columns.add(chunk * CHUNK));
                            let first = lanes.linear.at(row.into(), column.into()) as $ty;
                            let values = each_lane!(lane => first.wrapping_add(offsets[lane]));
                            <$ty>::store(to.add(chunk * size_of::<[$ty; CHUNK]>()), values);
                        }
                    }
                    return;
                }
                for chunk in each_chunk(parts) {
                    // SAFETY: the caller promises these chunks.
                    unsafe {
                        let rows = i32::load(lanes.rows.add(chunk * CHUNK).cast());
                        let columns = i32::load(lanes.columns.add(chunk * CHUNK).cast());
                        let values = each_lane!(lane => {
                            let down = (rows[lane] as $signed).wrapping_mul(row_step as i32 as $signed);
                            let across = (columns[lane] as $signed).wrapping_mul(column_step as i32 as $signed);
                            (origin as $ty).wrapping_add(down.wrapping_add(across) as $ty)
                        });
                        <$ty>::store(to.add(chunk * size_of::<[$ty; CHUNK]>()), values);
                    }
                }
            }
        }
    )*};
}

expansions!(u32, i32; u64, i64);

/// The loops that move lanes, which every kernel needs.
pub(super) struct Loops {
    pub set: InstructionSet,
    /// By width, from the narrowest.
    copy: [Loop; 3],
    select: [Loop; 3],
    /// For 32 and 64 bits.
    expand: [Compiled<LinearLanes>; 2],
    splat: [Compiled<u64>; 2],
    count: Compiled<Mask>,
    pub rows: rows::RowLoops,
    /// Whether the first operand, an index, is below the second.
    pub is_below: Loop,
    /// The first operand times the second, plus the third.
    pub scale_and_add: Loop,
}

struct Splat<T>(PhantomData<T>);

impl<T: Lane + TryFrom<u64>> Body for Splat<T> {
    type Arguments = u64;

    #[inline(always)]
    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, leaf: &u64, _: u64) {
        // SAFETY: the caller promises one chunk.
        unsafe { T::store(to, [T::try_from(*leaf).unwrap_or_default(); CHUNK]) }
    }
}

struct Count;

impl Body for Count {
    type Arguments = Mask;

    #[inline(always)]
    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, mask: &Mask, _: u64) {
        // SAFETY: the caller promises a place for the result.
        unsafe { to.cast::<(usize, u64)>().write(mask.count()) }
    }
}

impl Loops {
    pub fn new(set: InstructionSet) -> Self {
        let by_index_width = |word: Loop, long: Loop| if Width::INDEX == Width::Long { long } else { word };
        Self {
            set,
            copy: [table::bitwise(|a, _, _| a), set.exact(|a: u32, (), ()| a), set.exact(|a: u64, (), ()| a)],
            select: [Width::Bit, Width::Word, Width::Long].map(|width| table::select(set, width)),
            expand: [set.compile::<Expansion<u32>>(), set.compile::<Expansion<u64>>()],
            splat: [set.compile::<Splat<u32>>(), set.compile::<Splat<u64>>()],
            count: set.compile::<Count>(),
            rows: rows::RowLoops::new(set),
            is_below: by_index_width(table::less::<u32>(set), table::less::<u64>(set)),
            scale_and_add: match Width::INDEX {
                Width::Long => set.exact(|a: u64, b: u64, c: u64| a.wrapping_mul(b).wrapping_add(c)),
                _ => set.exact(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c)),
            },
        }
    }

    #[inline(always)]
    pub fn copy(&self, width: Width) -> &Loop {
        &self.copy[width.chunk_bytes() / Width::Word.chunk_bytes()]
    }

    #[inline(always)]
    pub fn select(&self, width: Width) -> &Loop {
        &self.select[width.chunk_bytes() / Width::Word.chunk_bytes()]
    }

    /// [`Mask::count`], with the processor's own instructions for bits.
    #[inline(always)]
    pub fn count(&self, mask: &Mask) -> (usize, u64) {
        let mut result = (0, 0);
        // SAFETY: the result has its place.
        unsafe { (self.count)((&raw mut result).cast(), mask, 0) };
        result
    }

    /// # Safety
    /// `to` is a register's buffer. It gets one chunk, or all if they are of bits.
    #[inline(always)]
    pub unsafe fn splat(&self, to: *mut u8, width: Width, leaf: u64) {
        // SAFETY: by the caller's promise.
        unsafe {
            match width {
                Width::Bit => to.write_bytes(if leaf == 0 { 0 } else { u8::MAX }, MOST_LANES / 8),
                _ => self.splat[usize::from(width == Width::Long)](to, &leaf, 1),
            }
        }
    }

    /// # Safety
    /// `to` has room for the layout's chunks.
    #[inline(always)]
    pub unsafe fn expand(&self, to: *mut u8, width: Width, linear: Linear, layout: &Layout) {
        let lanes = LinearLanes {
            linear,
            rows: layout.rows.as_ptr(),
            columns: layout.columns.as_ptr(),
            has_whole_chunks_in_rows: layout.row_length.is_multiple_of(CHUNK),
        };
        // SAFETY: by the caller's promise.
        unsafe { self.expand[usize::from(width == Width::Long)](to, &lanes, layout.chunks) }
    }
}
