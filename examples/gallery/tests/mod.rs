//! Holds the checker to each bug's lines, work-items and cure, and each cured twin to plain Rust.

mod cases;
mod message;

use crate::bugs::{self, ALL, Answer, Bug, ITEMS};
use crate::{Result, compare, find};
use cases::{CASES, Case};
use message::Message;
use std::collections::BTreeSet;
use sycl_rs::checker::Checker;
use sycl_rs::prelude::*;

const SEEDS: [u64; 5] = [0, 1, 2, 3, 4711];

/// The bugs that fail no command. Each has a test of what does happen.
const NO_ERROR: [&str; 2] = ["split_atomic", "short_result"];

fn on_checker(bug: Bug, checker: &Checker, cured: bool) -> sycl_rs::Result<Answer> {
    // SAFETY: the checker is a simulator that checks every access.
    unsafe { bug.run(&checker.device(), ITEMS, cured) }
}

/// The lines that `BUG` marks in the function of that name, each as "file:line".
fn marked_lines(name: &str) -> Result<BTreeSet<String>> {
    let mut marked = BTreeSet::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/gallery/bugs"))? {
        let (file, start) = (file?, format!("pub fn {name}("));
        let source = std::fs::read_to_string(file.path())?;
        let function = source.lines().zip(1..).skip_while(|(line, _)| !line.starts_with(&start));
        let lines = function.take_while(|&(line, _)| line != "}").filter(|(line, _)| line.contains("// BUG"));
        let numbers = lines.map(|(line, number)| number + usize::from(line.trim_start().starts_with("//")));
        marked.extend(numbers.map(|number| format!("{}:{number}", file.file_name().display())));
    }
    assert!(!marked.is_empty(), "`{name}` has no marked line");
    Ok(marked)
}

#[test]
fn each_bug_is_named_with_its_lines_its_items_and_its_cure() -> Result<()> {
    for Case { name, kind, words, fits } in CASES {
        let (bug, marked) = (find(name)?, marked_lines(name)?);
        for seed in SEEDS {
            let failure = on_checker(bug, &Checker::new(seed), false).err();
            let failure = failure.ok_or(format!("`{name}` is missed with seed {seed}"))?;
            let text = failure.root_cause().to_string();
            let (message, context) = (Message::parse(&text), format!("`{name}` with seed {seed}: {text}"));
            assert_eq!(failure.root_cause().kind(), *kind, "{context}");
            assert_eq!(message.lines, marked, "{context}");
            assert!(fits(&message.numbers), "{:?} cannot meet in {context}", message.numbers);
            for word in *words {
                assert!(text.contains(word), "no {word:?} in {context}");
            }
        }
    }
    Ok(())
}

#[test]
fn each_bug_has_a_test() {
    let mut tested = Vec::from_iter(CASES.iter().map(|case| case.name).chain(NO_ERROR));
    let mut all = Vec::from_iter(ALL.iter().map(|bug| bug.name));
    tested.sort_unstable();
    all.sort_unstable();
    assert_eq!(tested, all);
}

#[test]
fn a_split_atomic_is_no_finding_but_loses_updates_under_every_seed() -> Result<()> {
    for seed in SEEDS {
        let Answer { got, expected } = on_checker(find("split_atomic")?, &Checker::new(seed), false)?;
        assert!(got[0] < expected[0], "{got:?} with seed {seed}");
    }
    Ok(())
}

#[test]
fn unwritten_results_reach_the_host_poisoned_and_are_in_the_report() -> Result<()> {
    for seed in SEEDS {
        let checker = Checker::new(seed);
        let Answer { got, mut expected } = on_checker(find("short_result")?, &checker, false)?;
        (expected[0], expected[ITEMS - 1]) = (0xcdcd_cdcd, 0xcdcd_cdcd);
        assert_eq!(got, expected);
        let report = checker.report().to_string();
        let row = report.lines().find(|row| row.contains("8 bytes") && row.contains("`no_init`")).ok_or(&*report)?;
        assert_eq!(Message::parse(row).lines, marked_lines("short_result")?);
    }
    Ok(())
}

fn assert_cured(device: &Device, items: usize) -> Result<()> {
    for bug in ALL.iter().chain([&bugs::VECTOR_ADD]) {
        // SAFETY: it is cured.
        let answer = unsafe { bug.run(device, items, true) }.map_err(|error| format!("`{}`: {error}", bug.name))?;
        assert!(!answer.expected.is_empty());
        assert_eq!(answer.got, answer.expected, "`{}` on {device:?}", bug.name);
    }
    Ok(())
}

#[test]
fn the_cured_twins_pass_on_the_checker() -> Result<()> {
    SEEDS.into_iter().try_for_each(|seed| assert_cured(&Checker::new(seed).device(), ITEMS))
}

#[test]
fn the_cured_twins_pass_on_the_default_device() -> Result<()> {
    [256, ITEMS, 48 * 48].into_iter().try_for_each(|items| assert_cured(&Device::preferred()?, items))
}

#[test]
fn bad_names_and_sizes_are_errors() {
    let error = find("histgram").err().unwrap().to_string();
    assert!(error.contains("`histgram`") && error.contains("histogram"), "{error}");
    for items in [0, 64, 1000, 8192 * 8192, usize::MAX] {
        assert!(bugs::check_items(items).unwrap_err().to_string().starts_with(&format!("{items} items")));
    }
}

#[test]
fn only_oclgrinds_findings_count_as_such() {
    assert_eq!(compare::reported("\nWrite-write data race at global memory address 0x1000000000000\n"), Some("race"));
    assert_eq!(compare::reported("Controlflow depends on uninitialized value"), Some("uninitialised"));
    assert_eq!(compare::reported("OCLGRIND FATAL ERROR (./src/plugins/Uninitialized.cpp:1805)"), None);
}
