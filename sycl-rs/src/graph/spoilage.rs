//! Which bytes of an allocation a failed command was to write, and why it failed.
//!
//! This is exact to the byte, strided windows included. Conflicting commands consult and change it in the order of
//! their submission, so it always describes the version of the data that the next of them would see.

use super::Area;
use super::ranges::RangeMap;

#[derive(Debug)]
pub(crate) struct Spoilage<C>(RangeMap<Option<C>>);

impl<C: Clone + PartialEq> Spoilage<C> {
    pub fn new() -> Self {
        Self(RangeMap::new(None))
    }

    pub fn is_clean(&self) -> bool {
        self.0.iter(0..usize::MAX).all(|(_, cause)| cause.is_none())
    }

    /// Why the first spoiled byte of `area` is spoiled.
    pub fn cause(&self, area: Area) -> Option<&C> {
        area.runs().find_map(|run| self.0.iter(run).find_map(|(_, cause)| cause.as_ref()))
    }

    /// Spoils `area`, or mends it if there is no cause. The causes that it replaces go to `replaced`.
    pub fn set(&mut self, area: Area, cause: Option<&C>, mut replaced: impl FnMut(C)) {
        let mut let_go = |old: Option<C>| {
            if let Some(old) = old {
                replaced(old);
            }
        };
        if area.is_contiguous() {
            self.0.update(area.bounds(), |old| let_go(std::mem::replace(old, cause.cloned())));
        } else {
            self.0.set_runs(area.runs(), &cause.cloned(), let_go);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_of_a_million_rows_are_spoiled_and_mended_in_one_pass_each() {
        let column = |x| Area::new(x, 1, [1, 1 << 20, 1], [0, 4, 1]);
        let mut spoilage = Spoilage::new();
        for (x, cause) in [(2, Some(&2)), (0, Some(&0)), (2, None)] {
            spoilage.set(column(x), cause, |_| ());
        }
        assert_eq!([0, 2].map(|x| spoilage.cause(column(x))), [Some(&0), None]);
    }

    #[test]
    fn a_column_is_spoiled_and_mended_without_its_neighbours() {
        let column = |x| Area::new(x, 1, [1, 4, 1], [16, 4, 1]);
        let mut spoilage = Spoilage::new();
        spoilage.set(column(1), Some(&"fault"), |_| unreachable!());
        assert_eq!([0, 1, 2].map(|x| spoilage.cause(column(x))), [None, Some(&"fault"), None]);
        spoilage.set(Area::contiguous(0, 12), None, |_| ());
        assert_eq!(spoilage.cause(column(1)), Some(&"fault"));
        spoilage.set(column(1), None, |_| ());
        assert!(spoilage.is_clean());
    }
}
