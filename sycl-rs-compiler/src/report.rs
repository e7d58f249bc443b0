//! What a launch tells the host: its first fault, and what it printed.
//!
//! A report is 64-bit words. The first holds two 32-bit numbers: the faulting site plus one, and the words of output
//! asked for. The rest of the header holds the faulting item's id, then the fault's details. Output follows, each
//! message being its site plus one, then its leaves; a zero ends it early.

use super::ir::{Location, Message, Program, Site};
use super::limits::OUTPUT_BYTES;
use super::plan::REPORT_HEADER_BYTES;
use super::syntax::Sink;
use crate::{Error, ErrorKind, Result};

pub fn coordinates(values: &[u64]) -> String {
    if let [only] = values { only.to_string() } else { format!("{values:?}") }
}

pub fn out_of_bounds(name: &str, index: &[u64], shape: &[u64]) -> String {
    let size = if shape.len() == 1 { "length" } else { "shape" };
    let name = if name.starts_with("the ") { name.into() } else { format!("`{name}`") };
    format!("index {} is out of bounds for {name} of {size} {}", coordinates(index), coordinates(shape))
}

/// The error for a fault, worded alike on every device.
pub fn fault(kernel: &str, place: impl std::fmt::Display, message: &str, id: &[u64]) -> Error {
    let item = if id.is_empty() { String::new() } else { format!("work-item {} of ", coordinates(id)) };
    Error::new(ErrorKind::KernelFault, format!("{place}: {message} (in {item}kernel `{kernel}`)"))
}

/// What one launch printed.
#[derive(Debug, Default)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    pub is_cut: bool,
}

impl Output {
    pub fn push(&mut self, sink: Sink, text: &str) {
        self.is_cut |= self.stdout.len() + self.stderr.len() + text.len() > OUTPUT_BYTES;
        if !self.is_cut {
            *if sink == Sink::Stderr { &mut self.stderr } else { &mut self.stdout } += text;
        }
    }
}

/// What it takes to read the reports of one program.
#[derive(Debug)]
pub struct Reader {
    pub(super) kernel: String,
    dimensions: usize,
    sites: Vec<Site>,
}

impl Reader {
    pub fn new(program: &Program) -> Self {
        Self { kernel: program.name.clone(), dimensions: program.ids.len(), sites: program.sites.clone() }
    }

    /// The message of a site, counting from 1, and where it goes.
    pub fn text(&self, site: usize, leaves: &mut super::Leaves<'_>) -> Option<(Location, Sink, String)> {
        let Site { location, message } = self.sites.get(site.checked_sub(1)?)?;
        let (sink, text) = match *message {
            Message::Fixed(text) => (Sink::Panic, text.into()),
            Message::OutOfBounds { name, dimensions } => {
                let (index, shape) =
                    leaves.as_slice().get(..2 * dimensions.unwrap_or(1))?.split_at(dimensions.unwrap_or(1));
                (Sink::Panic, out_of_bounds(name, index, shape))
            }
            // The user's `Display` runs here, on a thread of the runtime.
            Message::Formatted(sink, format) => {
                let formatted = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| format(leaves)));
                (sink, formatted.unwrap_or_else(|_| "a message whose formatting panicked".into()))
            }
        };
        Some((*location, sink, text))
    }

    /// Adds what the launch printed to `output`, and returns its fault if it had one.
    pub fn read(&self, report: &[u8], output: &mut Output) -> Result<()> {
        let Some((&[a, b, c, d, e, f, g, h], rest)) = report.split_first_chunk() else { return Ok(()) };
        let [site, asked] = [[a, b, c, d], [e, f, g, h]].map(|bytes| u32::from_ne_bytes(bytes) as usize);
        let words: Vec<_> = rest
            .as_chunks()
            .0
            .iter()
            .take(REPORT_HEADER_BYTES / 8 - 1 + asked)
            .map(|&word| u64::from_ne_bytes(word))
            .collect();
        let (header, printed) = words.split_at(words.len().min(REPORT_HEADER_BYTES / 8 - 1));
        if asked > 0 {
            let mut leaves = printed.iter();
            while let Some((_, sink, text)) = leaves.next().and_then(|&site| self.text(site as usize, &mut leaves)) {
                output.push(sink, &text);
            }
            output.is_cut |= asked > printed.len();
        }
        if site == 0 {
            return Ok(());
        }
        let (id, details) = header.split_at(self.dimensions);
        Err(match self.text(site, &mut details.iter()) {
            Some((location, _, message)) => fault(&self.kernel, location, &message, id),
            None => fault(&self.kernel, "an unknown line", "the fault record was overwritten", &[]),
        })
    }
}
