//! What a trace takes in and leaves out, its summary, and its files.

use crate::{HOSTILE, alone, diamonds, hostile, marker, traced};
use sycl_rs::metrics::{Meter, Metric};
use sycl_rs::prelude::*;
use sycl_rs::{Error, ErrorKind, Result};

/// The cells of the table's row that begins with `name`.
fn row<'a>(summary: &'a str, name: &str) -> Vec<&'a str> {
    let line = summary.lines().find(|line| line.starts_with(name)).unwrap_or_else(|| panic!("no {name} in {summary}"));
    line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

#[test]
fn the_summary_counts_and_times_a_queue_without_profiling() {
    let (summary, device) = (diamonds(3).to_string(), Device::preferred().unwrap());
    let add = row(&summary, "add");
    assert!(
        add[1] == "kernel" && device.name().starts_with(add[2].trim_end_matches('…')) && add[3] == "3",
        "{summary}"
    );
    assert!(add[4..7].iter().all(|time| time.ends_with('s')), "{summary}");
    assert_eq!(add[7], "-", "without counters, nothing says how many bytes a kernel moved");
    assert_eq!(row(&summary, "check")[1..4], ["host task", "Host", "3"]);
    assert!(row(&summary, "all rounds")[4].starts_with("wall time"), "{summary}");
    assert!(summary.starts_with("15 commands") && summary.contains(": sow → "), "{summary}");
    assert!(summary.contains("\n0 failed, 0 unfinished") && summary.ends_with("0 dropped"), "{summary}");
}

#[test]
fn traces_overlap_and_each_sees_only_its_own_time() -> Result<()> {
    let (_turn, queue) = (alone(), Queue::new()?);
    let gate = UserEvent::new();
    let early = marker(&queue.after([&gate.event()]), "before")?;
    let (first, dropped) = (Trace::start(), Trace::start());
    gate.complete();
    marker(&queue.after([&early]), "one")?.wait()?;
    let second = Trace::start();
    drop(dropped);
    marker(&queue, "both")?.wait()?;
    let first = first.finish();
    marker(&queue, "two")?.wait()?;
    let seen = |dot: String| ["before", "one", "both", "two"].map(|name| dot.contains(&format!("\"{name}\\n")));
    assert_eq!(seen(first.to_dot()), [false, true, true, false]);
    assert_eq!(seen(second.finish().to_dot()), [false, false, true, true]);
    Ok(())
}

#[test]
fn finishing_waits_for_nothing_and_counts_what_failed_or_is_unfinished() -> Result<()> {
    let (_turn, trace, queue) = (alone(), Trace::start(), Queue::new()?);
    let gate = UserEvent::new();
    marker(&queue, "step")?.wait()?;
    let held = marker(&queue.after([&gate.event()]), "step")?;
    assert!(queue.submit(|h| h.host_task((), |()| Err("the disk is full")))?.wait().is_err());
    let summary = trace.finish().to_string();
    gate.complete();
    held.wait()?;
    assert!(summary.contains("1 failed, 2 unfinished") && summary.contains("the disk is full"), "{summary}");
    assert_eq!(row(&summary, "step")[3], "1 of 2");
    assert_eq!(row(&summary, "host task")[3..], ["0 of 1", "-", "-", "-", "-"]);
    Ok(())
}

#[test]
fn a_metric_that_is_unavailable_never_reads_as_a_number() {
    struct Absent;
    impl Metric for Absent {
        fn name(&self) -> &str {
            "watts"
        }
        fn read(&self) -> Result<u64> {
            Err(Error::new(ErrorKind::Runtime, "no sensor"))
        }
    }
    let report = traced(|_| Meter::new().with(Absent).measure("idle", || Ok(())).0);
    for format in [report.to_string(), report.to_chrome_json(), report.to_html()] {
        assert!(format.contains("unavailable (no sensor)"), "{format}");
    }
}

#[test]
fn a_full_trace_says_what_it_dropped_in_every_format() -> Result<()> {
    let (_turn, queue) = (alone(), Queue::new()?);
    let (small, none) = (Trace::with_memory_limit(10_000), Trace::with_memory_limit(0));
    (0..1000).try_for_each(|_| marker(&queue, "step").map(drop))?;
    Meter::new().measure("late", || queue.wait()).0?;
    let (small, none) = (small.finish(), none.finish());
    let kept: usize = row(&small.to_string(), "step")[3].parse().unwrap();
    assert!((10..50).contains(&kept), "{small}");
    for (report, words) in [(small, format!("{} commands, 1 region.", 1000 - kept)), (none, "1,000 commands".into())] {
        for format in [report.to_string(), report.to_dot(), report.to_chrome_json(), report.to_html()] {
            assert!(format.contains(&format!("dropped what came later: {words}")), "{format}");
        }
    }
    Ok(())
}

#[test]
fn a_hostile_name_cannot_steer_a_terminal_or_break_a_line() {
    let summary = hostile().to_string();
    assert!(!summary.contains(|c: char| c.is_control() && c != '\n' || "\u{2028}\u{202e}".contains(c)));
    for (_, shown) in HOSTILE {
        assert_eq!(row(&summary, shown)[..2], [shown, "host task"]);
    }
    assert_eq!(row(&summary, "🦀")[0], "🦀".repeat(60) + "…");
}

#[test]
fn the_ending_chooses_the_format() {
    let (report, folder) = (diamonds(1), tempfile::tempdir().unwrap());
    let saved =
        |name| report.save(folder.path().join(name)).map(|()| std::fs::read_to_string(folder.path().join(name)));
    for (name, expected) in [
        ("a b.htm", report.to_html()),
        ("é.JSON", report.to_chrome_json()),
        ("a.json.Dot", report.to_dot()),
        ("a.txt", format!("{report}\n")),
    ] {
        assert_eq!(saved(name).unwrap().unwrap(), expected);
    }
    for (name, kind) in [("a.png", ErrorKind::Invalid), ("html", ErrorKind::Invalid), ("no/a.dot", ErrorKind::Runtime)]
    {
        let error = saved(name).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(name), "{error}");
    }
}

#[test]
fn a_drivers_build_is_a_region_of_its_own() {
    let launch = |queue: &Queue| {
        let cell = Buffer::<u8>::new(1)?;
        queue
            .single_task(kernel!(
                #[name = "novel"]
                || cell[0] = 1
            ))?
            .wait()
    };
    let builds = [(); 2].map(|()| traced(launch).to_string().contains("build novel"));
    assert_eq!(builds, [sycl_rs_tests::is_opencl(&Device::preferred().unwrap()), false]);
}
