//! What a launch tells the host: its first fault, and what it printed.
//!
//! A report is 64-bit words. The first holds two 32-bit numbers: the faulting site plus one, and the words of output
//! asked for. The rest of the header holds the faulting item's id, then the fault's details. Output follows, each
//! message being its site plus one, then its leaves; a zero ends it early.
//!
//! A fused kernel prints nothing. After its header it has one more for each of its parts, and it asks for output once it
//! has written to any.

use crate::ir::{Leaves, Program, Site};
use crate::report::{Output, fault, text};
use crate::{Error, Result};

/// The part of a report that must be zero before a launch. If it is still zero afterwards, there is nothing to read.
pub const REPORT_HEADER_BYTES: usize = 256;
/// The words of the header after its first.
const FAULT_WORDS: usize = REPORT_HEADER_BYTES / 8 - 1;

/// Reads the reports of one kernel.
#[derive(Debug)]
pub(super) struct Reader {
    pub program: &'static Program,
}

impl Reader {
    /// The site with this number, counting from 1, and its message. A kernel with `unsafe` may have spoilt either.
    fn message(&self, number: usize, details: &mut Leaves<'_>) -> Option<(&Site, String)> {
        let site = self.program.sites.iter().nth(number.checked_sub(1)?)?;
        Some((site, text(site, details)?))
    }

    fn read_parts(&self, records: &[u8], output: &mut Output) {
        for (part, record) in (0..).zip(records.chunks_exact(REPORT_HEADER_BYTES)) {
            let Some(&number) = record.first_chunk().filter(|&&number| number != [0; 4]) else { continue };
            let words = record.as_chunks().0[1..].iter().map(|&word| u64::from_ne_bytes(word));
            let details = Vec::from_iter([part].into_iter().chain(words));
            let site = self.program.sites.iter().nth(u32::from_ne_bytes(number) as usize - 1);
            if site.and_then(|site| output.note(site, &mut details.iter())).is_none() {
                output.faults_of_parts.insert(part as usize, self.overwritten());
            }
        }
    }

    fn overwritten(&self) -> Error {
        fault(&self.program.name, "an unknown line", "the fault record was overwritten", &[])
    }

    /// Adds what the launch printed to `output`, and returns its fault if it had one.
    pub fn read(&self, report: &[u8], output: &mut Output) -> Result<()> {
        if self.program.parts > 0 {
            self.read_parts(&report[REPORT_HEADER_BYTES..], output);
            return Ok(());
        }
        let Some((&[a, b, c, d, e, f, g, h], rest)) = report.split_first_chunk() else { return Ok(()) };
        let [site, asked] = [[a, b, c, d], [e, f, g, h]].map(|bytes| u32::from_ne_bytes(bytes) as usize);
        let (words, _) = rest.as_chunks();
        let words: Vec<_> = words.iter().take(FAULT_WORDS + asked).map(|&word| u64::from_ne_bytes(word)).collect();
        let (header, printed) = words.split_at(words.len().min(FAULT_WORDS));
        if asked > 0 {
            let mut leaves = printed.iter();
            while let Some((site, text)) = leaves.next().and_then(|&site| self.message(site as usize, &mut leaves)) {
                output.push(site.sink(), &text);
            }
            output.is_cut |= asked > printed.len();
        }
        if site == 0 {
            return Ok(());
        }
        let (id, details) = header.split_at(self.program.ids.len());
        Err(match self.message(site, &mut details.iter()) {
            Some((site, message)) => fault(&self.program.name, site.location, &message, id),
            None => self.overwritten(),
        })
    }
}
