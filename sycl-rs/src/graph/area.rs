//! The bytes of an allocation that a window covers.
//!
//! An area is normalised: rows that touch are one row, so a contiguous area has exactly one.

use std::ops::Range;

/// Up to three dimensions of bytes: `planes` of `rows` of `width`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub offset: usize,
    pub width: usize,
    pub rows: usize,
    pub row_pitch: usize,
    pub planes: usize,
    pub plane_pitch: usize,
}

impl Area {
    pub fn contiguous(offset: usize, bytes: usize) -> Self {
        Self { offset, width: bytes, rows: 1, row_pitch: bytes, planes: 1, plane_pitch: bytes }
    }

    /// `shape` and `strides` count elements, slowest dimension first. The last stride is 1.
    pub fn new(offset: usize, element_bytes: usize, shape: [usize; 3], strides: [usize; 3]) -> Self {
        if shape.contains(&0) || element_bytes == 0 {
            return Self::contiguous(offset, 0);
        }
        let mut area = Self::contiguous(offset, shape[2] * element_bytes);
        for (count, stride) in [(shape[1], strides[1]), (shape[0], strides[0])] {
            let pitch = stride * element_bytes;
            area = match count {
                1 => area,
                _ if area.rows > 1 => Self { planes: count, plane_pitch: pitch, ..area },
                _ if pitch == area.width => Self::contiguous(offset, pitch * count),
                _ => Self { rows: count, row_pitch: pitch, plane_pitch: pitch * count, ..area },
            };
        }
        area
    }

    pub fn bytes(&self) -> usize {
        self.width * self.rows * self.planes
    }

    pub fn is_contiguous(&self) -> bool {
        self.rows == 1
    }

    /// From the first byte to the last, gaps included.
    pub fn bounds(&self) -> Range<usize> {
        let last_row = (self.planes - 1) * self.plane_pitch + (self.rows - 1) * self.row_pitch;
        self.offset..self.offset + last_row + self.width
    }

    /// The same rows and planes with no gaps, from `offset`.
    pub fn packed_at(&self, offset: usize) -> Self {
        Self { offset, row_pitch: self.width, plane_pitch: self.width * self.rows, ..*self }
    }

    /// Each row, in ascending order. None is empty.
    pub fn runs(self) -> impl Iterator<Item = Range<usize>> {
        let count = if self.width == 0 { 0 } else { self.rows * self.planes };
        (0..count).map(move |row| {
            let start = self.offset + row / self.rows * self.plane_pitch + row % self.rows * self.row_pitch;
            start..start + self.width
        })
    }

    /// Whether a byte lies in both. Interleaved windows do not overlap.
    pub fn overlaps(&self, other: &Self) -> bool {
        let mut theirs = other.runs().peekable();
        self.runs().any(|run| {
            while theirs.next_if(|their| their.end <= run.start).is_some() {}
            theirs.peek().is_some_and(|their| their.start < run.end)
        })
    }

    /// The `(from, to, bytes)` pieces that copy this area, in row-major order, to the start of `target`.
    pub fn pieces(self, target: Self) -> impl Iterator<Item = (usize, usize, usize)> {
        let (mut sources, mut targets) = (self.runs(), target.runs());
        let (mut from, mut to) = (0..0, 0..0);
        std::iter::from_fn(move || {
            if from.is_empty() {
                from = sources.next()?;
            }
            if to.is_empty() {
                to = targets.next()?;
            }
            let piece = (from.start, to.start, from.len().min(to.len()));
            from.start += piece.2;
            to.start += piece.2;
            Some(piece)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every window of a 3 x 3 x 3 block of two-byte elements, with its bytes found the slow way.
    fn windows() -> Vec<(Area, Vec<usize>)> {
        let spans = || (0..3).flat_map(|start| (start..=3).map(move |end| start..end));
        let mut all = Vec::new();
        for z in spans() {
            for y in spans() {
                for x in spans() {
                    let offset = 2 * (9 * z.start + 3 * y.start + x.start);
                    let inside =
                        |at: usize| z.contains(&(at / 9)) && y.contains(&(at / 3 % 3)) && x.contains(&(at % 3));
                    let bytes = (0..54).filter(|byte| inside(byte / 2)).collect();
                    all.push((Area::new(offset, 2, [z.len(), y.len(), x.len()], [9, 3, 1]), bytes));
                }
            }
        }
        all
    }

    #[test]
    fn an_area_is_exactly_its_window() {
        for (area, bytes) in windows() {
            assert_eq!(area.runs().flatten().collect::<Vec<_>>(), bytes);
            assert_eq!(area.bytes(), bytes.len());
            assert_eq!(area.is_contiguous(), area.bounds().len() == bytes.len(), "{area:?}");
        }
    }

    #[test]
    fn overlap_and_pieces_agree_with_the_bytes() {
        let all: Vec<_> = windows().into_iter().step_by(5).collect();
        for (a, ours) in &all {
            for (b, theirs) in &all {
                assert_eq!(a.overlaps(b), ours.iter().any(|byte| theirs.contains(byte)));
                let moved = a.pieces(*b).flat_map(|(from, to, bytes)| (0..bytes).map(move |i| (from + i, to + i)));
                assert!(moved.eq(ours.iter().copied().zip(theirs.iter().copied())));
            }
        }
    }
}
