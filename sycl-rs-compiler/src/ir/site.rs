//! The places in the user's source that can fault or print, and what they say.

use super::Handle;
use std::fmt;

pub type SiteId = Handle<Site>;

/// The leaves of formatted values, in order.
pub type Leaves<'a> = std::slice::Iter<'a, u64>;

/// Formats recorded values with the user's format string.
pub type Formatter = fn(&mut Leaves<'_>) -> String;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub file: &'static str,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A place in the source that can fault or print.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub location: Location,
    pub message: Message,
}

impl Site {
    pub fn sink(&self) -> Sink {
        match self.message {
            Message::Fixed(_) | Message::OutOfBounds { .. } => Sink::Panic,
            Message::Formatted(sink, _) => sink,
            Message::OfPart { .. } => Sink::Part,
        }
    }

    pub fn is_fault(&self) -> bool {
        self.sink() == Sink::Panic
    }
}

/// How a site's details become text. No pass looks at the wording.
#[derive(Clone, Debug, PartialEq)]
#[allow(unpredictable_function_pointer_comparisons, reason = "only handles need `PartialEq`, and they never call it")]
pub enum Message {
    /// It has no details.
    Fixed(&'static str),
    /// The details are the index in each dimension, then the length in each.
    OutOfBounds {
        indexed: Indexed,
        dimensions: usize,
    },
    Formatted(Sink, Formatter),
    /// The fault of one of the kernels that were [fused](crate::fusion). The details are that part's number, the item's id
    /// in each of its dimensions, and then those of `fault`.
    OfPart {
        kernel: &'static str,
        dimensions: usize,
        fault: Box<Site>,
    },
}

/// What a message calls the thing that an index is out of bounds for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexed {
    /// A variable or a part of one, as the source spells it.
    Variable(&'static str),
    /// Words for what has no name, such as "the range".
    Phrase(&'static str),
}

impl fmt::Display for Indexed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "`{name}`"),
            Self::Phrase(words) => f.write_str(words),
        }
    }
}

/// Where formatted text goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Panic,
    Stdout,
    Stderr,
    /// It fails one part of a fused kernel. As after printing, the item and the launch go on.
    Part,
}
