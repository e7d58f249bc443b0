//! Sets of lanes, and what the engine needs to know of the set that is active.
//!
//! A block's lanes lie in rows of equal length, and vector loops take them in *chunks* of [`CHUNK`].

use super::registers::Layout;
use std::ops::Range;

pub(super) const CHUNK: usize = 16;
/// As many as the largest group has items.
pub(super) const MOST_LANES: usize = 1024;
const WORD: usize = u64::BITS as usize;

/// A bit for each lane. Its words are little-endian, so its bytes are those of a register of `bool`s.
#[derive(Clone, Copy, Default, Eq)]
pub(super) struct Mask {
    words: [u64; MOST_LANES / WORD],
    /// The words that a block has. The rest are zero.
    used: usize,
}

impl PartialEq for Mask {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (0..self.used).all(|word| self.words[word] == other.words[word])
    }
}

impl Mask {
    #[inline(always)]
    pub fn words_for(lanes: usize) -> usize {
        lanes.div_ceil(WORD)
    }

    pub fn none_of(lanes: usize) -> Self {
        Self { used: Self::words_for(lanes), ..Self::default() }
    }

    pub fn of_range(lanes: usize, range: Range<usize>) -> Self {
        let below = |end: usize, word: usize| match end.saturating_sub(word * WORD) {
            bits @ ..WORD => (1 << bits) - 1,
            _ => u64::MAX,
        };
        let mut mask = Self::none_of(lanes);
        for word in 0..mask.used {
            mask.words[word] = (below(range.end, word) & !below(range.start, word)).to_le();
        }
        mask
    }

    pub fn as_ptr(&self) -> *const u8 {
        self.words.as_ptr().cast()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words[..self.used].iter().all(|&word| word == 0)
    }

    pub fn clear(&mut self) {
        self.words = [0; _];
    }

    /// The number of its lanes, and a bit for each chunk that has some.
    #[inline(always)]
    pub fn count(&self) -> (usize, u64) {
        const LOW_BITS: u64 = 0x7fff_7fff_7fff_7fff;
        /// Moves the top bits of a word's four chunks to the top of the product.
        const GATHER: u64 = 1 | 1 << 15 | 1 << 30 | 1 << 45;
        let mut lanes = 0;
        let mut chunks = 0;
        for (at, word) in self.words[..self.used].iter().enumerate() {
            let word = u64::from_le(*word);
            let top_bits = (word | ((word & LOW_BITS) + LOW_BITS)) & !LOW_BITS;
            lanes += word.count_ones() as usize;
            chunks |= top_bits.wrapping_mul(GATHER) >> 60 << (at * WORD / CHUNK);
        }
        (lanes, chunks)
    }

    pub fn last(&self) -> Option<usize> {
        let word = self.words[..self.used].iter().rposition(|&word| word != 0)?;
        Some(word * WORD + u64::from_le(self.words[word]).ilog2() as usize)
    }

    pub fn contains(&self, lane: usize) -> bool {
        u64::from_le(self.words[lane / WORD]) >> (lane % WORD) & 1 == 1
    }

    #[inline(always)]
    pub fn chunk(&self, chunk: usize) -> u16 {
        const IN_WORD: usize = WORD / CHUNK;
        (u64::from_le(self.words[chunk / IN_WORD]) >> (chunk % IN_WORD * CHUNK)) as u16
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        for word in 0..self.used {
            self.words[word] |= other.words[word];
        }
    }

    pub fn remove(&mut self, other: &Self) {
        for word in 0..self.used {
            self.words[word] &= !other.words[word];
        }
    }

    /// Whether the bits are set in some of its lanes, and whether they are clear in some.
    #[inline(always)]
    pub fn survey(&self, bits: &[u64]) -> (bool, bool) {
        let mut set = 0;
        let mut clear = 0;
        for (own, bits) in self.words.iter().zip(bits) {
            set |= own & bits;
            clear |= own & !bits;
        }
        (set != 0, clear != 0)
    }

    /// Moves the lanes in which the bits are clear to another mask.
    #[inline(always)]
    pub fn keep(&mut self, bits: &[u64], others: &mut Self) {
        for ((own, bits), others) in self.words.iter_mut().zip(bits).zip(&mut others.words) {
            *others |= *own & !bits;
            *own &= bits;
        }
    }

    /// Takes all lanes from another mask.
    #[inline(always)]
    pub fn absorb(&mut self, other: &mut Self) {
        for (own, other) in self.words.iter_mut().zip(&mut other.words[..self.used]) {
            *own |= std::mem::take(other);
        }
    }

    #[inline(always)]
    pub fn swap(&mut self, other: &mut Self) {
        for (own, other) in self.words.iter_mut().zip(&mut other.words[..self.used]) {
            std::mem::swap(own, other);
        }
    }

    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        let mut word = 0;
        let mut rest = u64::from_le(self.words[0]);
        std::iter::from_fn(move || {
            while rest == 0 {
                word += 1;
                rest = u64::from_le(*self.words[..self.used].get(word)?);
            }
            let lane = word * WORD + rest.trailing_zeros() as usize;
            rest &= rest - 1;
            Some(lane)
        })
    }
}

/// The smallest rectangle of lanes that holds the active ones. If it has several rows, they are whole.
#[derive(Clone, Copy, Default)]
pub(super) struct Area {
    pub first_lane: usize,
    pub first_row: usize,
    pub first_column: usize,
    pub rows: usize,
    pub columns: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Active {
    pub mask: Mask,
    pub count: usize,
    /// A bit for each chunk that has an active lane.
    pub chunks: u64,
    pub area: Area,
}

impl Active {
    pub fn new(mask: Mask, layout: &Layout) -> Self {
        let mut active = Self { mask, ..Self::default() };
        active.recount(layout);
        active
    }

    /// Brings the rest up to date with the mask.
    #[inline]
    pub fn recount(&mut self, layout: &Layout) {
        (self.count, self.chunks) = layout.loops.count(&self.mask);
        if self.count > 0 {
            let first_chunk = self.chunks.trailing_zeros() as usize;
            let last_chunk = self.chunks.ilog2() as usize;
            let first = first_chunk * CHUNK + self.mask.chunk(first_chunk).trailing_zeros() as usize;
            let last = last_chunk * CHUNK + self.mask.chunk(last_chunk).ilog2() as usize;
            self.area = Area::around(first, last, layout);
        }
    }

    /// Whether every lane of its area is active.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.count == self.area.rows * self.area.columns
    }
}

/// The chunks that have a bit in a set.
#[inline(always)]
pub(super) fn each_chunk(mut chunks: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let chunk = std::num::NonZero::new(chunks)?.trailing_zeros();
        chunks &= chunks - 1;
        Some(chunk as usize)
    })
}

impl Area {
    #[inline(always)]
    fn around(first: usize, last: usize, layout: &Layout) -> Self {
        let first_row = layout.rows[first] as usize;
        let rows = layout.rows[last] as usize - first_row + 1;
        let first_column = if rows == 1 { layout.columns[first] as usize } else { 0 };
        let columns = if rows == 1 { last - first + 1 } else { layout.row_length };
        Self { first_lane: first_row * layout.row_length + first_column, first_row, first_column, rows, columns }
    }
}
