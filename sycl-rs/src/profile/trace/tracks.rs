//! Sets everything that has a time in rows, for the two timelines.
//!
//! No two spans of a row overlap or start together. Perfetto needs that: it takes overlapping slices of a track for
//! nested calls, and ties an arrow to whichever slice is open there.

use super::TraceReport;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// A thread with no name is known by its id, which prints as `ThreadId(7)`.
const UNNAMED_THREAD: &str = "ThreadId(";

/// A place in one of the log's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    Command(usize),
    Transfer(usize),
    Region(usize),
}

/// Its times are from the beginning of the report.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub item: Item,
    pub start: u64,
    pub end: u64,
}

/// A device, or the measured regions.
pub(super) struct Group<'a> {
    pub name: &'a str,
    pub tracks: Vec<Track<'a>>,
}

/// One sort of span, in as many rows as were ever busy at once.
pub(super) struct Track<'a> {
    pub name: &'a str,
    /// Each in the order of time.
    pub rows: Vec<Vec<Span>>,
}

/// The devices, and then the threads in the order of their first regions.
pub(super) fn arrange(report: &TraceReport) -> Vec<Group<'_>> {
    let span = |item, start, end| Span { item, start: report.since(start), end: report.since(end) };
    let mut devices = BTreeMap::<u8, [Vec<Span>; 3]>::new();
    for (index, command) in report.log.commands.iter().enumerate() {
        let [timed, _, untimed] = devices.entry(command.submitted.device.index).or_default();
        match command.profile() {
            Some(profile) => timed.push(span(Item::Command(index), profile.start, profile.end)),
            None => untimed.push(span(Item::Command(index), command.submitted.at, command.submitted.at)),
        }
    }
    for (index, transfer) in report.log.moves.iter().map(|moved| &moved.transfer).enumerate() {
        let [_, transfers, _] = devices.entry(transfer.device.index).or_default();
        transfers.push(span(Item::Transfer(index), transfer.start, transfer.end));
    }
    let mut threads = BTreeMap::<&str, Vec<Span>>::new();
    for (index, region) in report.log.regions.iter().enumerate() {
        threads.entry(&region.thread).or_default().push(span(Item::Region(index), region.start, region.end));
    }

    let devices = devices.into_iter().map(|(index, spans)| {
        group(&report.names.devices[&index], ["commands", "transfers", "no times"].into_iter().zip(spans))
    });
    let mut threads = Vec::from_iter(threads);
    threads.sort_by_cached_key(|(_, spans)| spans.iter().map(|span| span.start).min());
    devices.chain([group("Regions", threads)]).filter(|group| !group.tracks.is_empty()).collect()
}

impl Group<'_> {
    /// Puts the threads that have no name on one track. A pool's would otherwise take many rows that are nearly empty.
    pub fn gather_unnamed_threads(&mut self) {
        let is_unnamed = |track: &Track| track.name.starts_with(UNNAMED_THREAD);
        if self.tracks.iter().filter(|track| is_unnamed(track)).count() > 1 {
            let unnamed = self.tracks.extract_if(.., |track| is_unnamed(track));
            let spans = unnamed.flat_map(|track| track.rows).flatten().collect();
            self.tracks.push(Track { name: "other threads", rows: pack(spans) });
        }
    }
}

fn group<'a>(name: &'a str, tracks: impl IntoIterator<Item = (&'a str, Vec<Span>)>) -> Group<'a> {
    let tracks = tracks.into_iter().filter(|(_, spans)| !spans.is_empty());
    Group { name, tracks: tracks.map(|(name, spans)| Track { name, rows: pack(spans) }).collect() }
}

/// Puts each span in the first row that is free. One that holds another comes above it.
fn pack(mut spans: Vec<Span>) -> Vec<Vec<Span>> {
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    let mut rows = Vec::new();
    let mut free = BinaryHeap::new();
    let mut busy = BinaryHeap::new();
    for span in spans {
        while let Some(&Reverse((until, row))) = busy.peek()
            && until <= span.start
        {
            busy.pop();
            free.push(Reverse(row));
        }
        let Reverse(row) = free.pop().unwrap_or_else(|| {
            rows.push(Vec::new());
            Reverse(rows.len() - 1)
        });
        rows[row].push(span);
        busy.push(Reverse((span.end.max(span.start + 1), row)));
    }
    rows
}
