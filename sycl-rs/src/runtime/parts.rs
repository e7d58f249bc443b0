//! The commands that a fused kernel stands for. When it becomes final, each gets the outcome that it would have had alone.

use super::command::Requirement;
use super::failure::Failure;
use smallvec::SmallVec;

/// One of them.
pub(crate) struct Part {
    /// Its own name, or else its kernel's.
    pub name: String,
    /// Its events come first, and then its data in the order of its slots.
    pub needs: SmallVec<[Need; 2]>,
}

pub(crate) enum Need {
    /// It depends on the event of this earlier part.
    Event(usize),
    Data(Requirement),
    /// It needs a temporary that has no memory, and that this earlier part was the last to write.
    Temporary(usize),
}

/// What failed, as a command's error says it.
pub(super) const FAILED_EVENT: &str = "an event that it depends on";
pub(super) const FAILED_WRITER: &str = "the writer of its data";

impl Part {
    pub(super) fn requirements(&self) -> impl Iterator<Item = &Requirement> {
        self.needs.iter().filter_map(|need| if let Need::Data(data) = need { Some(data) } else { None })
    }

    /// The failure that it inherits and what that is of, given how the earlier parts went. Only under the scheduler's lock.
    pub(super) fn inherited(&self, earlier: &[Option<Failure>]) -> Option<(Failure, &'static str)> {
        self.needs.iter().find_map(|need| match *need {
            Need::Event(part) => Some((earlier[part].clone()?, FAILED_EVENT)),
            Need::Data(ref data) => Some((data.spoiled_by()?, FAILED_WRITER)),
            Need::Temporary(part) => Some((earlier[part].clone()?, FAILED_WRITER)),
        })
    }
}
