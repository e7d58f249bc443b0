//! Reports of records that are made up, for what a real run cannot be made to do on demand.

use super::edges::Reason::*;
use super::log::{Dropped, Log};
use super::tracks::arrange;
use super::{BufferUse, Kind, Record, Site, Submitted, TraceReport};
use crate::profile::{Profile, Repair, TimeSource};
use proptest::prelude::*;
use std::ops::Range;
use std::time::Duration;

fn using(interval: Range<usize>, writes: bool) -> BufferUse {
    BufferUse { buffer: 7, buffer_bytes: 1 << 20, variable: None, interval, reads: !writes, writes }
}

fn submitted(serial: u64, uses: Vec<BufferUse>) -> Submitted {
    let device = Site { index: 0, name: "Host".into() };
    Submitted {
        serial,
        at: 0,
        kind: Kind::Kernel,
        name: None,
        device,
        queue: None,
        uses,
        depends_on: vec![],
        bytes: None,
        is_counted: false,
    }
}

fn report(commands: impl IntoIterator<Item = (Submitted, Profile)>) -> TraceReport {
    let mut log = Log::new(usize::MAX, 0);
    for (submitted, profile) in commands {
        let serial = submitted.serial;
        log.add(&Record::Submitted(submitted));
        log.add(&Record::Final { serial, outcome: Ok(Some(profile)) });
    }
    TraceReport::new(log, 1000)
}

fn report_of(uses: impl IntoIterator<Item = BufferUse>) -> TraceReport {
    report(uses.into_iter().zip(1..).map(|(used, serial)| (submitted(serial, vec![used]), Profile::on_host(0, 1))))
}

#[test]
fn the_table_adds_up_and_the_critical_path_is_the_longest_in_time() {
    let command = |serial, name: &'static str, depends_on: &[u64], start, end| {
        let (name, depends_on) = (Some(name.into()), depends_on.to_vec());
        let profile = Profile { submit: 0, handed: 0, ..Profile::on_host(start, end) };
        (Submitted { name, depends_on, bytes: Some(600), ..submitted(serial, vec![]) }, profile)
    };
    // The serials have gaps, and 2 is older than the trace.
    let mut commands = [
        command(10, "split", &[2], 0, 100),
        command(11, "short", &[10], 100, 120),
        command(13, "long", &[10], 100, 400),
        command(14, "short", &[11], 120, 160),
        command(19, "join", &[13, 14], 400, 450),
    ];
    commands[1].1.repair = Some(Repair { shift: -5, shortened: Duration::ZERO });
    commands[2].1.source = TimeSource::Fallback;
    let report = report(commands);
    let expected = "\
5 commands and 0 transfers on 1 device in 1.00 µs

name   kind    device  count   total    mean  mean wait  bandwidth
long   kernel  Host        1  300 ns  300 ns     100 ns  2.00 GB/s
split  kernel  Host        1  100 ns  100 ns       0 ns  6.00 GB/s
short  kernel  Host        2   60 ns   30 ns     110 ns  20.0 GB/s
join   kernel  Host        1   50 ns   50 ns     400 ns  12.0 GB/s

critical path, 450 ns: split → long → join
0 failed, 0 unfinished, 1 repaired, 1 timed by fallback, 0 dropped";
    assert_eq!(report.to_string(), expected);
    assert!(report.to_chrome_json().contains(r#""shifted_ns":-5"#));
}

#[test]
fn a_buffer_that_is_used_whole_keeps_every_edge() {
    let readers = 20_000;
    let report = report_of((0..readers + 2).map(|at| using(0..1 << 20, at == 0 || at > readers)));
    let having = |reason| report.graph.edges.iter().filter(|edge| edge.reason == reason).count();
    assert_eq!([ReadAfterWrite, WriteAfterRead, WriteAfterWrite].map(having), [readers, readers, 1]);
    assert!(!report.graph.thinned);
}

#[test]
fn a_quadratic_graph_is_thinned_and_every_format_says_so() {
    let parts = (0..800).map(|at| using(at..at + 1, true));
    let report = report_of(parts.chain((0..500).map(|_| using(0..1 << 20, false))));
    assert!((250_000..350_000).contains(&report.graph.edges.len()), "{}", report.graph.edges.len());
    assert!(report.to_string().contains("edges may be missing"));

    let report = report_of((0..10_000).map(|at| using(at..at + 1, true)));
    for format in [report.to_string(), report.to_dot(), report.to_chrome_json(), report.to_html()] {
        assert!(format.contains("edges may be missing"));
    }
}

#[test]
fn the_parts_of_a_buffer_do_not_each_inherit_all_its_readers() {
    let whole = (0..=5000).map(|at| using(0..1 << 20, at == 0));
    let report = report_of(whole.chain([using(0..1, false), using(1..2, true)]));
    let last = Vec::from_iter(report.graph.edges.iter().filter(|edge| edge.to == 5002).map(|edge| edge.from));
    assert_eq!(last, Vec::from_iter(std::iter::once(0).chain(5001 - 1024..=5000)));
    assert!(report.graph.thinned);
}

#[test]
fn a_full_log_keeps_a_true_beginning_and_its_outcomes() {
    let mut log = Log::new(20_000, 0);
    for serial in 1..=100 {
        let name = (serial < 50).then(|| "n".repeat(5000).into());
        log.add(&Record::Submitted(Submitted { name, ..submitted(serial, vec![]) }));
    }
    log.add(&Record::Final { serial: 1, outcome: Ok(Some(Profile::on_host(3, 8))) });
    log.add(&Record::Final { serial: 2, outcome: Err("why".into()) });
    log.add(&Record::Final { serial: 99, outcome: Err("why".into()) });
    let kept = log.commands.len();
    assert!((10..20).contains(&kept) && log.commands[kept - 1].submitted.serial == kept as u64);
    assert_eq!(log.dropped, Dropped { commands: 100 - kept, messages: 1, ..Dropped::default() });
    assert_eq!((log.commands[0].duration(), log.commands[1].trouble()), (5, Some("failed")));
}

#[test]
fn names_beyond_the_table_are_added_up_and_devices_of_one_name_stay_apart() {
    let command = |serial: u64| {
        let (name, device) = (Some(serial.to_string().into()), Site { index: serial as u8 % 2, name: "GPU".into() });
        (Submitted { name, device, ..submitted(serial, vec![]) }, Profile::on_host(0, serial))
    };
    let summary = report((1..=104).map(command)).to_string();
    let line = |start| Vec::from_iter(summary.lines().find(|line| line.starts_with(start)).unwrap().split_whitespace());
    assert_eq!(line("(4 others)")[2..], ["4", "10", "ns"]);
    assert_eq!((&line("102 ")[2..4], &line("103 ")[2..4]), (&["GPU", "1"][..], &["GPU", "(2)"][..]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn rows_never_overlap_and_are_as_few_as_can_be(spans in prop::collection::vec((0..30u64, 0..8u64), 1..40)) {
        let command = |(&(start, length), serial)| (submitted(serial, vec![]), Profile::on_host(start, start + length));
        let report = report(spans.iter().zip(1..).map(command));
        let rows = &arrange(&report)[0].tracks[0].rows;
        let busy = |at: u64| spans.iter().filter(|&&(start, length)| (start..start + length.max(1)).contains(&at)).count();
        prop_assert_eq!(Some(rows.len()), (0..40).map(busy).max());
        prop_assert_eq!(rows.concat().len(), spans.len());
        prop_assert!(rows.iter().all(|row| row.is_sorted_by(|a, b| a.end <= b.start && a.start < b.start)));
    }

    #[test]
    fn edges_are_those_of_a_model_of_each_byte(
        uses in prop::collection::vec((0..12usize, 1..6usize, any::<bool>()), 1..30)
    ) {
        let (mut bytes, mut expected) = (vec![(None, Vec::new()); 18], std::collections::BTreeMap::new());
        for (to, &(start, length, writes)) in uses.iter().enumerate() {
            for (writer, readers) in &mut bytes[start..start + length] {
                expected.extend(writer.map(|from| ((to, from), if writes { WriteAfterWrite } else { ReadAfterWrite })));
                if writes {
                    expected.extend(readers.drain(..).map(|from| ((to, from), WriteAfterRead)));
                    *writer = Some(to);
                } else {
                    readers.push(to);
                }
            }
        }
        let report = report_of(uses.iter().map(|&(start, length, writes)| using(start..start + length, writes)));
        let found = Vec::from_iter(report.graph.edges.iter().map(|edge| ((edge.to, edge.from), edge.reason)));
        prop_assert_eq!(found, Vec::from_iter(expected));
    }
}
