//! The page: `page/`'s markup, style and scripts, and the report as JSON. `page/model.js` describes that JSON.
//!
//! Names reach the page only inside the JSON, which holds no `<` and so cannot end its element or open a comment. The
//! scripts show them as text nodes or on a canvas. The page's policy forbids it to load anything.

use super::TraceReport;
use super::log::{Command, State};
use super::names::Names;
use super::roofline;
use super::summary::Summary;
use super::text::{self, visible};
use super::tracks::{self, Item};
use json_writer::{JSONArrayWriter, JSONObjectWriter};
use std::collections::{BTreeMap, HashMap};

const STYLE: &str = concat!(include_str!("page/style.css"), include_str!("page/roofline.css"));
const SCRIPT: &str = concat!(
    include_str!("page/model.js"),
    include_str!("page/waits.js"),
    include_str!("page/details.js"),
    include_str!("page/paint.js"),
    include_str!("page/timeline.js"),
    include_str!("page/graph.js"),
    include_str!("page/path.js"),
    include_str!("page/summary.js"),
    include_str!("page/roofline.js"),
    include_str!("page/find.js"),
    include_str!("page/main.js"),
);

pub(super) fn write(report: &TraceReport) -> String {
    let data = data(report).replace('<', r"\u003c");
    format!(include_str!("page/page.html"), style = STYLE, data = data, script = SCRIPT)
}

/// Each text is written once, and known elsewhere by its place.
#[derive(Default)]
struct Texts<'a> {
    places: HashMap<&'a str, u64>,
    all: Vec<&'a str>,
}

impl<'a> Texts<'a> {
    fn place(&mut self, text: &'a str) -> u64 {
        *self.places.entry(text).or_insert_with(|| {
            self.all.push(text);
            self.all.len() as u64 - 1
        })
    }
}

fn numbers(list: &mut JSONArrayWriter, values: impl IntoIterator<Item = u64>) {
    values.into_iter().for_each(|value| list.value(value));
}

fn data(report: &TraceReport) -> String {
    let log = &report.log;
    let mut texts = Texts::default();
    let mut json = String::new();
    let mut root = JSONObjectWriter::new(&mut json);
    let program = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    root.value("program", &text::label(&program.file_name().unwrap_or_default().to_string_lossy()));
    root.value("elapsed", report.elapsed);
    summary(root.object("summary"), &Summary::new(report));
    layout(root.array("groups"), report);
    numbers(&mut root.array("criticalPath"), report.graph.critical_path.iter().map(|&command| command as u64));

    let mut commands = root.array("commands");
    log.commands.iter().for_each(|one| command(commands.array(), report, one, &mut texts));
    commands.end();

    let mut edges = root.array("edges");
    for edge in &report.graph.edges {
        let buffer = edge.buffer.map_or("", |buffer| &report.names.buffers[buffer]);
        numbers(&mut edges, [edge.from as u64, edge.to as u64, texts.place(edge.reason.words()), texts.place(buffer)]);
    }
    edges.end();

    let mut transfers = root.array("transfers");
    for moved in &log.moves {
        let transfer = &moved.transfer;
        let mut row = transfers.array();
        let (device, buffer) = (report.names.device(&transfer.device), report.names.buffer(moved.buffer));
        numbers(&mut row, [text::direction(transfer.direction), device, buffer].map(|text| texts.place(text)));
        numbers(&mut row, [report.since(transfer.start), report.since(transfer.end), transfer.bytes]);
        row.value(log.index_of(moved.serial).map(|command| command as u64));
    }
    transfers.end();

    let mut regions = root.array("regions");
    for region in &log.regions {
        let mut row = regions.array();
        numbers(&mut row, [texts.place(&region.name), texts.place(&region.thread)]);
        numbers(&mut row, [report.since(region.start), report.since(region.end)]);
        let mut readings = row.array();
        region.readings.iter().for_each(|one| readings.value(&[text::label(&one.name), one.amount()][..]));
    }
    regions.end();

    let mut all = root.array("texts");
    texts.all.iter().for_each(|text| all.value(&visible(text)));
    all.end();
    root.end();
    json
}

fn command<'a>(mut row: JSONArrayWriter, report: &'a TraceReport, command: &'a Command, texts: &mut Texts<'a>) {
    let (submitted, names) = (&command.submitted, &report.names);
    numbers(&mut row, [command.name(), submitted.kind.word(), names.device(&submitted.device)].map(|t| texts.place(t)));
    let queue = submitted.queue.map_or(0, |queue| names.queue(queue.id) as u64);
    numbers(&mut row, [queue, command.bytes().unwrap_or(0)]);
    numbers(&mut row.array(), uses(command, names).flatten().map(|text| texts.place(text)));

    let Some(profile) = command.profile() else {
        let message = if let State::Failed(message) = &command.state { message } else { "" };
        let trouble = command.trouble().unwrap_or_default();
        return numbers(&mut row, [report.since(submitted.at), texts.place(trouble), texts.place(message)]);
    };
    numbers(&mut row, [report.since(profile.submit), texts.place(""), texts.place(text::source(profile.source))]);
    // Differences have fewer digits.
    let stamps = [profile.submit, profile.handed, profile.start, profile.end, profile.complete];
    numbers(&mut row, stamps.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).chain([profile.uncertainty]));
    if let Some(repair) = profile.repair {
        row.value(repair.shift);
        row.value(repair.shortened.as_nanos());
    }
}

/// A verb and a name for each buffer, however many accessors the command has to it.
fn uses<'a>(command: &Command, names: &'a Names) -> impl Iterator<Item = [&'a str; 2]> {
    let mut buffers = BTreeMap::<usize, (bool, bool)>::new();
    for used in &command.submitted.uses {
        let (reads, writes) = buffers.entry(names.buffer_index(used.buffer)).or_default();
        *reads |= used.reads;
        *writes |= used.writes;
    }
    buffers.into_iter().map(|(buffer, reads_and_writes)| {
        let verb = match reads_and_writes {
            (true, true) => "Updates",
            (true, false) => "Reads",
            (false, true) => "Writes",
            (false, false) => "Holds",
        };
        [verb, &names.buffers[buffer]]
    })
}

/// Commands, transfers and regions are numbered together, in that order.
fn layout(mut groups: JSONArrayWriter, report: &TraceReport) {
    let (commands, transfers) = (report.log.commands.len(), report.log.moves.len());
    let number = |item| match item {
        Item::Command(index) => index,
        Item::Transfer(index) => commands + index,
        Item::Region(index) => commands + transfers + index,
    };
    for mut group in tracks::arrange(report) {
        group.gather_unnamed_threads();
        let mut object = groups.object();
        object.value("name", group.name);
        let mut tracks = object.array("tracks");
        for track in group.tracks {
            let mut object = tracks.object();
            object.value("name", &text::label(track.name));
            let mut rows = object.array("rows");
            for row in track.rows {
                numbers(&mut rows.array(), row.iter().map(|span| number(span.item) as u64));
            }
        }
    }
}

fn summary(mut object: JSONObjectWriter, summary: &Summary) {
    object.value("headline", &summary.headline);
    object.value("tally", &summary.tally);
    object.value("warnings", &summary.warnings[..]);
    roofline::write_json(object.array("rooflines"), &summary.rooflines);
    let mut tables = object.array("tables");
    for table in &summary.tables {
        let mut object = tables.object();
        let (headings, numeric): (Vec<&str>, Vec<bool>) = table.columns.iter().copied().unzip();
        object.value("headings", &headings[..]);
        object.value("numeric", &numeric[..]);
        let mut rows = object.array("rows");
        for row in &table.rows {
            let mut object = rows.object();
            object.value("name", &row.name);
            object.value("total", row.total);
            object.value("cells", &row.cells[..]);
        }
    }
}
