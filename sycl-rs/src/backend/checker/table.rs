//! A report as text: a table for each kernel, and advice on what stands out.

use super::report::{Counts, KernelReport, Report};
use crate::profile::Direction;
use std::fmt;

/// Accesses that coalesce no better than this get advice. Data that is merely not aligned gives 0.8.
const POOR_COALESCING: f64 = 0.5;

/// A heading, and a line's entry under it. A column with no entries is left out.
type Column = (&'static str, fn(&Counts) -> Option<String>);

const COLUMNS: [Column; 11] = [
    ("loads", |counts| count(counts.global_loads)),
    ("coalesced", |counts| (counts.global_loads > 0).then(|| percent(counts.load_coalescing()))),
    ("stores", |counts| count(counts.global_stores)),
    ("coalesced", |counts| (counts.global_stores > 0).then(|| percent(counts.store_coalescing()))),
    ("atomics", |counts| count(counts.global_atomics)),
    ("local loads", |counts| count(counts.local_loads)),
    ("local stores", |counts| count(counts.local_stores)),
    ("bank conflicts", |counts| {
        (counts.local_loads + counts.local_stores > 0).then(|| counts.bank_conflicts.to_string())
    }),
    ("local atomics", |counts| count(counts.local_atomics)),
    ("branches", |counts| count(counts.branches)),
    ("divergent", |counts| (counts.branches > 0).then(|| counts.divergent_branches.to_string())),
];

fn count(count: u64) -> Option<String> {
    (count > 0).then(|| count.to_string())
}

/// Rounded down, so that only perfection shows as 100%.
fn percent(share: f64) -> String {
    format!("{}%", (100.0 * share).floor())
}

fn advice(counts: &Counts) -> impl Iterator<Item = String> {
    let scattered = |what, share| {
        (share <= POOR_COALESCING).then(|| {
            format!(
                "{what} use {} of the bytes moved; let neighbouring items touch neighbouring elements",
                percent(share)
            )
        })
    };
    let conflicts = (counts.bank_conflicts > 0)
        .then(|| "items queue for one bank of local memory; pad each row by one element, or use a stride of 1".into());
    // A guard at the end of the data splits one sub-group, which is no matter.
    let divergence = (counts.divergent_branches > 1 && 2 * counts.divergent_branches >= counts.branches)
        .then(|| "sub-groups often split here and run both paths; let 32 neighbouring items decide alike".into());
    [
        scattered("loads", counts.load_coalescing()),
        scattered("stores", counts.store_coalescing()),
        conflicts,
        divergence,
    ]
    .into_iter()
    .flatten()
}

impl fmt::Display for KernelReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (launches, items) = (self.launches(), self.work_items());
        let (es, s) = (if launches == 1 { "" } else { "es" }, if items == 1 { "" } else { "s" });
        writeln!(f, "kernel `{}` at {}: {launches} launch{es}, {items} work-item{s}", self.name(), self.location)?;
        if self.lines().is_empty() {
            return Ok(());
        }
        let label = |line: &super::LineReport| match line.file() == self.location.file {
            true => format!("line {}", line.line()),
            false => line.location.to_string(),
        };
        let labels = Vec::from_iter([String::new()].into_iter().chain(self.lines().iter().map(label)));
        let width = labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
        let mut rows = Vec::from_iter(labels.iter().map(|label| format!("  {label:width$}")));
        for (heading, entry) in COLUMNS {
            let entries = Vec::from_iter(self.lines().iter().map(|line| entry(&line.counts())));
            let Some(width) = entries.iter().flatten().map(|entry| entry.len().max(heading.len())).max() else {
                continue;
            };
            let cells = [heading].into_iter().chain(entries.iter().map(|entry| entry.as_deref().unwrap_or("")));
            rows.iter_mut().zip(cells).for_each(|(row, cell)| *row += &format!("  {cell:>width$}"));
        }
        rows.iter().try_for_each(|row| writeln!(f, "{}", row.trim_end()))?;
        for (line, label) in self.lines().iter().zip(&labels[1..]) {
            advice(&line.counts()).try_for_each(|advice| writeln!(f, "  {label}: {advice}"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.kernels().is_empty() {
            writeln!(f, "no kernel has finished on the checking device")?;
        }
        for (at, kernel) in self.kernels().iter().enumerate() {
            write!(f, "{}{kernel}", if at > 0 { "\n" } else { "" })?;
        }
        if !self.needless_transfers().is_empty() {
            writeln!(f, "\ntransfers that `write_no_init` would have saved:")?;
        }
        for upload in self.needless_transfers() {
            let how = if upload.direction() == Direction::Zero { "zeroed" } else { "uploaded" };
            let (bytes, variable, kernel) = (upload.bytes(), upload.variable(), upload.kernel());
            writeln!(f, "  {bytes} bytes of `{variable}` were {how}, and kernel `{kernel}` replaced them unread")?;
        }
        if !self.unwritten.is_empty() {
            writeln!(f, "\ndata that went to the host, though nothing had written it (each byte is 0xcd):")?;
        }
        self.unwritten
            .iter()
            .try_for_each(|(culprit, bytes)| writeln!(f, "  {bytes} bytes that {culprit} took with `no_init`"))
    }
}
