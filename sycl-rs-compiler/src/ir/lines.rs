//! The source line at which lowering made each value.

use super::{Location, ValueId};

/// Values are made in order, so this keeps the first of each run that shares a line.
#[derive(Clone, Debug, Default)]
pub struct Lines(Vec<(ValueId, Location)>);

impl Lines {
    /// `first`, which is not yet made, and the values after it are at this line.
    pub fn start(&mut self, first: ValueId, location: Location) {
        self.0.pop_if(|(earlier, _)| *earlier == first);
        if self.0.last().is_none_or(|(_, earlier)| *earlier != location) {
            self.0.push((first, location));
        }
    }

    pub fn of(&self, value: ValueId) -> Option<Location> {
        let started = self.0.partition_point(|(first, _)| *first <= value);
        self.0[..started].last().map(|(_, location)| *location)
    }
}
