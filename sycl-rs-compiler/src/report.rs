//! The words of a fault and of a kernel's output, which are the same on every device.

use crate::ir::{Indexed, Leaves, Message, Sink, Site};
use crate::limits::OUTPUT_BYTES;
use crate::{Error, ErrorKind};
use std::collections::btree_map::{BTreeMap, Entry};

pub fn coordinates(values: &[u64]) -> String {
    if let [only] = values { only.to_string() } else { format!("{values:?}") }
}

pub fn out_of_bounds(indexed: Indexed, index: &[u64], shape: &[u64]) -> String {
    let size = if shape.len() == 1 { "length" } else { "shape" };
    format!("index {} is out of bounds for {indexed} of {size} {}", coordinates(index), coordinates(shape))
}

/// `end` is the first index past the range, unless the range includes its end and that is out of bounds.
pub fn bad_range(start: u64, end: u64, length: u64) -> String {
    if start > length {
        format!("range start index {start} out of range for slice of length {length}")
    } else if start > end {
        format!("slice index starts at {start} but ends at {end}")
    } else {
        format!("range end index {end} out of range for slice of length {length}")
    }
}

/// `index` is that of the vector's first lane.
pub fn short_vector(lanes: u64, index: &[u64], shape: &[u64]) -> String {
    let size = if shape.len() == 1 { "length" } else { "shape" };
    let index = coordinates(index);
    format!("a vector of {lanes} lanes at index {index} is out of bounds for memory of {size} {}", coordinates(shape))
}

/// The error for a fault, worded alike on every device.
pub fn fault(kernel: &str, place: impl std::fmt::Display, message: &str, id: &[u64]) -> Error {
    let item = if id.is_empty() { String::new() } else { format!("work-item {} of ", coordinates(id)) };
    Error::new(ErrorKind::KernelFault, format!("{place}: {message} (in {item}kernel `{kernel}`)"))
}

/// What one launch printed, and the first fault of each of its parts.
#[derive(Debug, Default)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub is_cut: bool,
    pub faults_of_parts: BTreeMap<usize, Error>,
}

impl Output {
    /// Takes what a site reports that does not end the launch. It returns `None` if the details are too few.
    pub fn note(&mut self, site: &Site, details: &mut Leaves<'_>) -> Option<()> {
        let Message::OfPart { kernel, dimensions, fault: original } = &site.message else {
            self.push(site.sink(), &text(site, details)?);
            return Some(());
        };
        let (&part, details) = details.as_slice().split_first()?;
        if let Entry::Vacant(first) = self.faults_of_parts.entry(part as usize) {
            let (id, details) = details.split_at_checked(*dimensions)?;
            first.insert(fault(kernel, site.location, &text(original, &mut details.iter())?, id));
        }
        Some(())
    }

    pub fn push(&mut self, sink: Sink, text: &str) {
        self.is_cut |= self.stdout.len() + self.stderr.len() + text.len() > OUTPUT_BYTES;
        if !self.is_cut {
            *if sink == Sink::Stderr { &mut self.stderr } else { &mut self.stdout } += text;
        }
    }
}

/// What a site says, given its details. It is `None` if they are too few, or are a part's.
pub fn text(site: &Site, details: &mut Leaves<'_>) -> Option<String> {
    Some(match site.message {
        Message::Fixed(text) => text.into(),
        Message::OutOfBounds { indexed, dimensions } => {
            let (index, shape) = details.as_slice().get(..2 * dimensions)?.split_at(dimensions);
            out_of_bounds(indexed, index, shape)
        }
        Message::OfPart { .. } => return None,
        // The user's `Display` runs here, on a thread of the runtime.
        Message::Formatted(_, format) => {
            let formatted = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| format(details)));
            formatted.unwrap_or_else(|_| "a message whose formatting panicked".into())
        }
    })
}
