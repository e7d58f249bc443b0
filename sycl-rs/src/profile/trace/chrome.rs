//! The timeline in Chrome's trace event format, as Perfetto's importer reads it.
//!
//! A device is a process, and each of its rows a thread. A dependency is a pair of flow events. Perfetto ties each to
//! the slice that is open on its thread, so each has the very time at which its slice starts, and comes after it in
//! the file. The first and the last must agree in id, category and name.

use super::TraceReport;
use super::log::{Command, State};
use super::summary::omissions;
use super::text;
use super::tracks::{self, Item, Span};
use json_writer::{JSONArrayWriter, JSONObjectWriter};

/// Ids start at one, as Perfetto takes zero for the idle task. No thread has a process's id, or it would be its main one.
#[derive(Clone, Copy)]
struct Thread {
    pid: u64,
    tid: u64,
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}

fn event<'a>(events: &'a mut JSONArrayWriter, phase: &str, name: &str, thread: Thread) -> JSONObjectWriter<'a> {
    let mut event = events.object();
    event.value("ph", phase);
    event.value("name", name);
    event.value("pid", thread.pid);
    event.value("tid", thread.tid);
    event
}

pub(super) fn write(report: &TraceReport) -> String {
    let mut json = String::new();
    let mut root = JSONObjectWriter::new(&mut json);
    root.value("displayTimeUnit", "ns");
    let mut events = root.array("traceEvents");
    let groups = tracks::arrange(report);
    // Where and when each timed command starts.
    let mut starts = vec![None; report.log.commands.len()];
    let mut tid = groups.len() as u64;
    for (group, pid) in groups.iter().zip(1..) {
        event(&mut events, "M", "process_name", Thread { pid, tid: pid }).object("args").value("name", group.name);
        for track in &group.tracks {
            for (row, number) in track.rows.iter().zip(1..) {
                tid += 1;
                let thread = Thread { pid, tid };
                let name = if number == 1 { track.name.into() } else { format!("{} ({number})", track.name) };
                event(&mut events, "M", "thread_name", thread).object("args").value("name", &name);
                for span in row {
                    slice(&mut events, report, span, thread);
                    if let Item::Command(index) = span.item {
                        starts[index] = report.log.commands[index].profile().map(|_| (thread, span.start));
                    }
                }
            }
        }
    }
    for (pair, id) in report.graph.pairs().zip(1u64..) {
        let (Some(from), Some(to)) = (starts[pair[0].from], starts[pair[0].to]) else { continue };
        let name = Vec::from_iter(pair.iter().map(|edge| edge.words(&report.names))).join(", ");
        for (phase, (thread, start)) in [("s", from), ("f", to)] {
            let mut flow = event(&mut events, phase, &name, thread);
            flow.value("cat", "dependency");
            flow.value("id", id);
            flow.value("ts", microseconds(start));
            flow.value("bp", "e");
        }
    }
    // A global instant has a track of its own, where it is seen.
    for omission in omissions(report) {
        let mut instant = event(&mut events, "i", &omission, Thread { pid: 1, tid: 1 });
        instant.value("s", "g");
        instant.value("ts", 0);
    }
    events.end();
    root.end();
    respell_escapes(&json)
}

/// The same JSON without two escapes that Perfetto v52 misreads. It refuses a whole file in which a string ends with
/// `\\`, and it shows `\/` in a name as it stands.
fn respell_escapes(json: &str) -> String {
    let mut respelt = String::with_capacity(json.len());
    for (index, piece) in json.split(r"\\").enumerate() {
        if index > 0 {
            respelt += if piece.starts_with('"') { r"\u005c" } else { r"\\" };
        }
        respelt += &piece.replace(r"\/", "/");
    }
    respelt
}

fn slice(events: &mut JSONArrayWriter, report: &TraceReport, span: &Span, thread: Thread) {
    let log = &report.log;
    let (name, category) = match span.item {
        Item::Command(index) => (log.commands[index].name(), log.commands[index].submitted.kind.word()),
        Item::Transfer(index) => (text::direction(log.moves[index].transfer.direction), "transfer"),
        Item::Region(index) => (&*log.regions[index].name, "region"),
    };
    let mut slice = event(events, "X", name, thread);
    slice.value("cat", category);
    slice.value("ts", microseconds(span.start));
    slice.value("dur", microseconds(span.end - span.start));
    let mut args = slice.object("args");
    match span.item {
        Item::Command(index) => {
            args.value("command", index as u64 + 1);
            args.value("critical", report.graph.is_critical(index));
            describe(&mut args, report, &log.commands[index]);
        }
        Item::Transfer(index) => {
            let moved = &log.moves[index];
            args.value("buffer", report.names.buffer(moved.buffer));
            args.value("bytes", moved.transfer.bytes);
            args.value("for_command", log.index_of(moved.serial).map(|command| command as u64 + 1));
        }
        Item::Region(index) => {
            for reading in &log.regions[index].readings {
                let unit = if reading.unit.is_empty() { String::new() } else { format!(" ({})", reading.unit) };
                match reading.value {
                    Ok(value) => args.value(&(reading.name.clone() + &unit), value),
                    Err(_) => args.value(&reading.name, &reading.amount()),
                }
            }
        }
    }
}

fn describe(args: &mut JSONObjectWriter, report: &TraceReport, command: &Command) {
    if let Some(bytes) = command.bytes() {
        args.value("bytes", bytes);
    }
    for (name, count) in command.counters().into_iter().flat_map(|counters| counters.named()) {
        args.value(name, count);
    }
    if let Some(queue) = command.submitted.queue {
        args.value("queue", report.names.queue(queue.id) as u64);
    }
    if let State::Failed(message) = &command.state {
        args.value("error", message);
    }
    let Some(profile) = command.profile() else { return args.value("state", command.trouble()) };
    args.value("submit_ns", report.since(profile.submit));
    args.value("handed_ns", report.since(profile.handed));
    args.value("complete_ns", report.since(profile.complete));
    args.value("timed_by", text::source(profile.source));
    args.value("uncertainty_ns", profile.uncertainty);
    if let Some(repair) = profile.repair {
        args.value("shifted_ns", repair.shift);
        args.value("shortened_ns", repair.shortened.as_nanos());
    }
}
