//! Where each byte of an allocation is current.
//!
//! A byte that is current nowhere has never been written, and reads as zero.

use super::ranges::RangeMap;
use std::ops::Range;

/// A memory: the host's, or one device's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place(u8);

impl Place {
    pub const HOST: Self = Self(0);
    pub const CHECKER: Self = Self(64);

    /// The memory of the OpenCL device with this index. There is room for 63.
    pub fn device(index: usize) -> Option<Self> {
        (index < 63).then(|| Self(index as u8 + 1))
    }

    /// Zero for the host.
    pub fn index(self) -> u8 {
        self.0
    }

    fn bit(self) -> u128 {
        1 << self.0
    }
}

/// The set of places that hold each byte.
#[derive(Debug)]
pub(crate) struct Validity(RangeMap<u128>);

impl Validity {
    pub fn new(bytes: usize, current: Option<Place>) -> Self {
        Self(RangeMap::bounded(bytes, current.map_or(0, Place::bit)))
    }

    /// The first part of `range` that is stale at `place`, and where to get it: the host if it can be had there, and
    /// nowhere if it was never written.
    pub fn first_stale(&self, range: Range<usize>, place: Place) -> Option<(Range<usize>, Option<Place>)> {
        let (piece, &holders) = self.0.iter(range).find(|(_, holders)| *holders & place.bit() == 0)?;
        Some((piece, (holders != 0).then(|| Place(holders.trailing_zeros() as u8))))
    }

    pub fn copied(&mut self, range: Range<usize>, to: Place) {
        self.0.update(range, |holders| *holders |= to.bit());
    }

    pub fn written(&mut self, range: Range<usize>, at: Place) {
        self.0.update(range, |holders| *holders = at.bit());
    }

    /// Stops trusting `place`, wherever there is another copy.
    pub fn doubted(&mut self, range: Range<usize>, place: Place) {
        self.0.update(range, |holders| {
            if *holders != place.bit() {
                *holders &= !place.bit();
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_stale_moves_and_it_comes_from_the_host_if_it_can() {
        let (first, second) = (Place::device(0).unwrap(), Place::device(62).unwrap());
        let mut validity = Validity::new(100, None);
        assert_eq!(validity.first_stale(0..100, first), Some((0..100, None)));
        validity.written(0..100, Place::HOST);
        validity.written(40..60, first);
        assert_eq!(validity.first_stale(0..100, Place::HOST), Some((40..60, Some(first))));
        assert_eq!(validity.first_stale(45..55, first), None);
        validity.copied(40..50, Place::HOST);
        assert_eq!(validity.first_stale(42..100, second), Some((42..50, Some(Place::HOST))));
    }

    #[test]
    fn the_last_copy_is_never_given_up() {
        let device = Place::device(0).unwrap();
        let mut validity = Validity::new(10, Some(device));
        validity.copied(5..10, Place::HOST);
        validity.doubted(0..10, device);
        assert_eq!(validity.first_stale(0..10, device), Some((5..10, Some(Place::HOST))));
    }
}
