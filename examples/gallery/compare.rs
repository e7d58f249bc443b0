//! The checker beside Oclgrind, on the same kernels: what each finds, and in what time. It prints Markdown.
//!
//! Where the method has a choice, it favours Oclgrind. Any report counts as a finding, whatever it names. Oclgrind gets a
//! second run with other flags if the first finds nothing, and only the first is timed. Only cured twins are timed, because
//! the checker stops at its first finding. CPU time covers all threads, and includes building the kernel.

use crate::Result;
use crate::bugs::{self, Bug};
use crate::trial::{Outcome, Record, Trial};
use std::io::{Write, stdout};
use std::time::Duration;

const RACES: &[&str] = &["--data-races", "--uniform-writes"];
const UNINITIALIZED: &[&str] = &["--uninitialized"];
/// With `--uninitialized`, Oclgrind 21.10 crashes if a transfer is run by another thread than the one that made the context.
/// Which thread does is a matter of chance.
const ATTEMPTS: usize = 50;
/// The larger size, as a multiple of the gallery's.
const GROWTH: usize = 64;
/// For cured twins, which are known to end.
const PATIENCE: Duration = Duration::from_secs(3600);

/// What a tool's messages on standard error contain, and our word for each. The last is the checker's.
const REPORTS: [(&str, &str); 6] = [
    ("Work-group divergence", "divergence"),
    ("Invalid read", "bad address"),
    ("Invalid write", "bad address"),
    ("data race", "race"),
    ("ninitialized value", "uninitialised"),
    ("data that was never written", "warning"),
];

pub fn reported(log: &str) -> Option<&'static str> {
    REPORTS.iter().find(|(text, _)| log.contains(text)).map(|&(_, word)| word)
}

fn describe(
    outcome: Outcome,
    report: Option<&'static str>,
    fault: &'static str,
    silence: &'static str,
) -> &'static str {
    report.unwrap_or(match outcome {
        Outcome::Right | Outcome::Wrong => silence,
        Outcome::Refused => "refused at submit",
        Outcome::Fault => fault,
        Outcome::Hang => "hangs",
        Outcome::Crash => "crashes",
    })
}

/// The verdict on a cured twin.
fn alarm(record: &Record) -> &'static str {
    if record.outcome == Outcome::Refused {
        return "cannot run it";
    }
    let silence = if record.outcome == Outcome::Right { "" } else { "wrong values" };
    describe(record.outcome, reported(&record.log), "fault", silence)
}

fn with_uninitialized(trial: &Trial) -> Result<Record> {
    for _ in 1..ATTEMPTS {
        let record = trial.on_oclgrind(UNINITIALIZED)?;
        if record.outcome != Outcome::Crash {
            return Ok(record);
        }
    }
    trial.on_oclgrind(UNINITIALIZED)
}

/// The checker's verdict on a bug, Oclgrind's, and any false alarm of either on its twin.
fn findings(buggy: Trial) -> Result<[String; 3]> {
    let (ours, cured) = (buggy.on_checker()?, Trial { cured: true, ..buggy });
    let (mut theirs, mut their_alarm) = (buggy.on_oclgrind(RACES)?, alarm(&cured.on_oclgrind(RACES)?));
    if reported(&theirs.log).is_none() && matches!(theirs.outcome, Outcome::Right | Outcome::Wrong) {
        theirs = with_uninitialized(&buggy)?;
        if their_alarm.is_empty() {
            their_alarm = alarm(&with_uninitialized(&cured)?);
        }
    }
    let alarms = [("checker", alarm(&cured.on_checker()?)), ("Oclgrind", their_alarm)];
    let alarms = alarms.iter().filter(|(_, alarm)| !alarm.is_empty()).map(|(tool, alarm)| format!("{tool}: {alarm}"));
    Ok([
        describe(ours.outcome, reported(&ours.log), "found", "**missed**").into(),
        describe(theirs.outcome, reported(&theirs.log), "our check is first", "**missed**").into(),
        Vec::from_iter(alarms).join("; "),
    ])
}

/// For the checker and for Oclgrind: the seconds on a processor, and those on the clock.
type Times = [[f64; 2]; 2];

/// There are none for a twin that Oclgrind cannot run, as it lacks a fence across groups.
fn times(bug: Bug, items: usize, seed: u64) -> Result<Option<Times>> {
    let trial = Trial { bug, items, cured: true, seed, timeout: PATIENCE };
    let seconds = |record: Record| match (record.outcome, record.time) {
        (Outcome::Right, Some(time)) => Ok([time, record.elapsed].map(|time| time.as_secs_f64())),
        (outcome, _) => Err(format!("the cured `{}` of {items} items ended as {outcome:?}", bug.name)),
    };
    let theirs = trial.on_oclgrind(RACES)?;
    if theirs.outcome == Outcome::Refused {
        return Ok(None);
    }
    Ok(Some([seconds(trial.on_checker()?)?, seconds(theirs)?]))
}

pub fn run(chosen: &[Bug], items: usize, seed: u64, timeout: Duration) -> Result<()> {
    let (sizes, mut out) = ([items, items * GROWTH], stdout());
    bugs::check_items(sizes[1]).map_err(|why| format!("--compare also runs {GROWTH} times the items, and {why}"))?;
    if cfg!(debug_assertions) {
        eprintln!("gallery: this is a debug build, so the checker is slow; add --release");
    }
    let mut totals = [[[0.0; 2]; 2]; 2];
    writeln!(out, "| Bug | Checker | Oclgrind | False alarm | ms at {} | ms at {} |", sizes[0], sizes[1])?;
    writeln!(out, "|---|---|---|---|--:|--:|")?;
    for &bug in chosen {
        let mut cells = findings(Trial { bug, items, cured: false, seed, timeout })?.to_vec();
        for (size, total) in sizes.into_iter().zip(&mut totals) {
            let Some(both) = times(bug, size, seed)? else {
                cells.push("not timed".into());
                continue;
            };
            for (total, time) in total.as_flattened_mut().iter_mut().zip(both.as_flattened()) {
                *total += time;
            }
            cells.push(format!("{:.1} / {:.0}", both[0][0] * 1e3, both[1][0] * 1e3));
        }
        writeln!(out, "| `{}` | {} |", bug.name, cells.join(" | "))?;
    }

    writeln!(out, "\n| Seconds | Checker, CPU | Oclgrind, CPU | Checker, elapsed | Oclgrind, elapsed |")?;
    writeln!(out, "|---|--:|--:|--:|--:|")?;
    let mut row = |name: String, [[ours, our_clock], [theirs, their_clock]]: Times| {
        writeln!(out, "| {name} | {ours:.2} | {theirs:.2} | {our_clock:.2} | {their_clock:.2} |")
    };
    for (size, total) in sizes.into_iter().zip(totals) {
        row(format!("The cured twins at {size} items"), total)?;
    }
    let vector_add = times(bugs::VECTOR_ADD, 1 << 20, seed)?.ok_or("Oclgrind cannot run a vector add")?;
    Ok(row(format!("A vector add of {} items", 1 << 20), vector_add)?)
}
