//! The totals of a trace, as the sentences and tables that the text and the page both show.
//!
//! All names in a summary are already safe to print.

use super::TraceReport;
use super::log::{Command, Log, Reading, State};
use super::roofline::{Roofline, rooflines};
use super::text::{self, count, label, number, time};
use crate::profile::TimeSource;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

/// What a summary shows of each, at most. A program may give every command a name of its own.
const ROWS: usize = 100;
const STEPS: usize = 12;
const FAILURES: usize = 5;

pub(super) struct Summary {
    pub headline: String,
    pub tables: Vec<Table>,
    pub rooflines: Vec<Roofline>,
    /// Its length, and its commands in words. There is none if nothing was timed.
    pub critical_path: Option<(u64, String)>,
    /// How many commands failed, and the like.
    pub tally: String,
    /// What is missing or went wrong.
    pub warnings: Vec<String>,
}

pub(super) struct Table {
    /// Each one's heading, and whether it holds numbers.
    pub columns: &'static [(&'static str, bool)],
    /// The longest in all comes first.
    pub rows: Vec<Row>,
}

pub(super) struct Row {
    pub cells: Vec<String>,
    /// Its name in full, or nothing for a row that stands for many.
    pub name: String,
    pub total: u64,
}

#[derive(Default)]
struct Totals {
    count: u64,
    /// Only these add to the rest.
    timed: u64,
    duration: u64,
    delay: Option<u128>,
    bytes: u64,
    /// The part of the duration in which it is known how many bytes moved.
    moving: u64,
}

impl Totals {
    fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.timed += other.timed;
        self.duration += other.duration;
        self.delay = self.delay.into_iter().chain(other.delay).reduce(|a, b| a + b);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.moving += other.moving;
    }

    fn of_span(start: u64, end: u64, bytes: Option<u64>) -> Self {
        let duration = end - start;
        let moving = if bytes.is_some() { duration } else { 0 };
        Self { count: 1, timed: 1, duration, delay: None, bytes: bytes.unwrap_or(0), moving }
    }

    fn of_command(command: &Command) -> Self {
        let Some(profile) = command.profile() else { return Self { count: 1, ..Self::default() } };
        let bytes = command.bytes();
        Self { delay: Some(profile.queueing_delay().as_nanos()), ..Self::of_span(profile.start, profile.end, bytes) }
    }

    /// The count, total, mean, mean delay and bandwidth.
    fn cells(&self) -> [String; 5] {
        let count = number(self.count);
        let count = if self.timed == self.count { count } else { format!("{} of {count}", number(self.timed)) };
        [
            Some(count),
            (self.timed > 0).then(|| time(self.duration)),
            self.duration.checked_div(self.timed).map(time),
            self.delay.map(|delay| time((delay / u128::from(self.timed)) as u64)),
            (self.bytes > 0 && self.moving > 0).then(|| text::bandwidth(self.bytes, self.moving)),
        ]
        .map(|cell| cell.unwrap_or("-".into()))
    }
}

impl Table {
    /// Those beyond [`ROWS`] are added up in one last row.
    fn new<K>(
        columns: &'static [(&'static str, bool)],
        totals: impl IntoIterator<Item = (K, Totals)>,
        row: impl Fn(K, &Totals) -> (String, Vec<String>),
    ) -> Self {
        let mut totals = Vec::from_iter(totals);
        totals.sort_by_key(|(_, totals)| Reverse(totals.duration));
        let rest = totals.split_off(totals.len().min(ROWS));
        let mut rows = Vec::from_iter(totals.into_iter().map(|(key, totals)| {
            let (name, cells) = row(key, &totals);
            Row { cells, name, total: totals.duration }
        }));
        if !rest.is_empty() {
            let mut sum = Totals::default();
            rest.iter().for_each(|(_, totals)| sum.add(totals));
            let mut cells = vec![String::new(); columns.len()];
            cells[0] = format!("({})", count(rest.len(), "other"));
            let numbers = cells.iter_mut().zip(columns).filter(|(_, (_, is_number))| *is_number);
            numbers.zip(sum.cells()).take(2).for_each(|((cell, _), value)| *cell = value);
            rows.push(Row { cells, name: String::new(), total: sum.duration });
        }
        Self { columns, rows }
    }
}

fn work(report: &TraceReport) -> Table {
    const COLUMNS: &[(&str, bool)] = &[
        ("name", false),
        ("kind", false),
        ("device", false),
        ("count", true),
        ("total", true),
        ("mean", true),
        ("mean wait", true),
        ("bandwidth", true),
    ];
    let mut totals = BTreeMap::<_, Totals>::new();
    for command in &report.log.commands {
        let key = (command.name(), command.submitted.kind.word(), command.submitted.device.index);
        totals.entry(key).or_default().add(&Totals::of_command(command));
    }
    for transfer in report.log.moves.iter().map(|moved| &moved.transfer) {
        let key = (text::direction(transfer.direction), "transfer", transfer.device.index);
        totals.entry(key).or_default().add(&Totals::of_span(transfer.start, transfer.end, Some(transfer.bytes)));
    }
    Table::new(COLUMNS, totals, |(name, kind, device), totals| {
        let words = [label(name), kind.into(), report.names.devices[&device].clone()];
        (text::visible(name).into(), words.into_iter().chain(totals.cells()).collect())
    })
}

fn regions(log: &Log) -> Table {
    const COLUMNS: &[(&str, bool)] =
        &[("region", false), ("count", true), ("total", true), ("mean", true), ("readings, in all", false)];
    // Regions of one name are added up only if they have the same metrics.
    let mut all = BTreeMap::<_, (Totals, Vec<Result<u64, &str>>)>::new();
    for region in &log.regions {
        let metrics = Vec::from_iter(region.readings.iter().map(|reading| (&reading.name, &reading.unit)));
        let fresh = || (Totals::default(), vec![Ok(0); region.readings.len()]);
        let (totals, sums) = all.entry((&region.name, metrics)).or_insert_with(fresh);
        totals.add(&Totals::of_span(region.start, region.end, None));
        for (sum, Reading { value, .. }) in sums.iter_mut().zip(&region.readings) {
            *sum = sum.and_then(|sum| Ok(sum.saturating_add(*value.as_ref().map_err(String::as_str)?)));
        }
    }
    let all = all.into_iter().map(|(key, (totals, sums))| ((key, sums), totals));
    Table::new(COLUMNS, all, |((name, metrics), sums), totals| {
        let readings = metrics.iter().zip(sums);
        let readings = readings.map(|((name, unit), sum)| format!("{} {}", label(name), text::amount(sum, unit)));
        let [count, total, mean, ..] = totals.cells();
        (text::visible(name).into(), vec![label(name), count, total, mean, Vec::from_iter(readings).join(", ")])
    })
}

fn critical_path(report: &TraceReport) -> Option<(u64, String)> {
    let path = Vec::from_iter(report.graph.critical_path.iter().map(|&command| &report.log.commands[command]));
    let runs = Vec::from_iter(path.chunk_by(|a, b| a.name() == b.name()).take(STEPS));
    let mut steps = Vec::from_iter(runs.iter().map(|run| match run.len() {
        1 => label(run[0].name()),
        times => format!("{} ×{}", label(run[0].name()), number(times as u64)),
    }));
    let left = path.len() - runs.iter().map(|run| run.len()).sum::<usize>();
    steps.extend((left > 0).then(|| format!("{} more", number(left as u64))));
    (!path.is_empty()).then(|| (path.iter().map(|command| command.duration()).sum(), steps.join(" → ")))
}

fn tally(log: &Log) -> String {
    let having = |test: &dyn Fn(&Command) -> bool| number(log.commands.iter().filter(|one| test(one)).count() as u64);
    format!(
        "{} failed, {} unfinished, {} repaired, {} timed by fallback, {} dropped",
        having(&|command| matches!(command.state, State::Failed(_))),
        having(&|command| matches!(command.state, State::Unfinished)),
        having(&|command| command.profile().is_some_and(|profile| profile.repair.is_some())),
        having(&|command| command.profile().is_some_and(|profile| profile.source == TimeSource::Fallback)),
        number(log.dropped.total() as u64),
    )
}

/// What the report lacks. Every format says this.
pub(super) fn omissions(report: &TraceReport) -> Vec<String> {
    let dropped = report.log.dropped;
    let full = (dropped.total() > 0).then(|| {
        let nouns = ["command", "transfer", "region", "failure message"];
        let counts = [dropped.commands, dropped.transfers, dropped.regions, dropped.messages].into_iter().zip(nouns);
        let counts = Vec::from_iter(counts.filter(|(lost, _)| *lost > 0).map(|(lost, noun)| count(lost, noun)));
        let limit = text::size(report.log.limit as u64);
        format!("The trace reached its memory limit of {limit}, and dropped what came later: {}.", counts.join(", "))
    });
    let thinned = "A buffer was used in very many parts, so edges may be missing and the critical path too short.";
    full.into_iter().chain(report.graph.thinned.then(|| thinned.into())).collect()
}

impl Summary {
    pub fn new(report: &TraceReport) -> Self {
        let log = &report.log;
        let (commands, transfers) = (count(log.commands.len(), "command"), count(log.moves.len(), "transfer"));
        let devices = count(report.names.devices.len(), "device");
        let failures = log.commands.iter().enumerate().filter_map(|(index, command)| {
            let State::Failed(message) = &command.state else { return None };
            Some(format!("#{} {} failed: {}", index + 1, label(command.name()), text::visible(message)))
        });
        Self {
            headline: format!("{commands} and {transfers} on {devices} in {}", time(report.elapsed)),
            tables: [work(report), regions(log)].into_iter().filter(|table| !table.rows.is_empty()).collect(),
            rooflines: rooflines(report),
            critical_path: critical_path(report),
            tally: tally(log),
            warnings: omissions(report).into_iter().chain(failures.take(FAILURES)).collect(),
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let headings = Vec::from_iter(self.columns.iter().map(|(heading, _)| heading.to_string()));
        let lines = || std::iter::once(&headings).chain(self.rows.iter().map(|row| &row.cells));
        let width = |column: usize| lines().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
        let widths = Vec::from_iter((0..headings.len()).map(width));
        lines().try_for_each(|cells| {
            let cells = cells.iter().zip(&widths).zip(self.columns).map(|((cell, width), (_, is_number))| {
                let padding = " ".repeat(width - cell.chars().count());
                if *is_number { padding + cell } else { format!("{cell}{padding}") }
            });
            writeln!(f, "{}", Vec::from_iter(cells).join("  ").trim_end())
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.headline)?;
        self.tables.iter().try_for_each(|table| writeln!(f, "{table}"))?;
        self.rooflines.iter().try_for_each(|roofline| writeln!(f, "{roofline}"))?;
        if let Some((length, steps)) = &self.critical_path {
            writeln!(f, "critical path, {}: {steps}", time(*length))?;
        }
        f.write_str(&self.tally)?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\n{warning}"))
    }
}
