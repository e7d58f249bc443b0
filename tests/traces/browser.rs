//! What the page draws, in Chromium. `browser.js` runs in it and says what it sees; `keyboard.rs` uses it by keys.

use crate::chromium::Page;
use crate::{HOSTILE, diamonds, hostile, traced};
use serde_json::{Value, json};
use sycl_rs::TraceReport;

pub fn open(report: &TraceReport, width: u32) -> Page {
    Page::open(&report.to_html(), width, include_str!("browser.js"))
}

/// What the function of this name in `browser.js` returns.
fn visit(report: &TraceReport, function: &str) -> Value {
    open(report, 1400).eval(&format!("{function}()"))
}

#[track_caller]
pub fn assert_says(text: &Value, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.as_str().unwrap().contains(part)), "{parts:?} in {text}");
}

#[test]
#[ignore = "needs Chromium"]
fn ten_commands_can_be_explored() {
    let seen = visit(&diamonds(2), "explore");
    assert_says(&seen["headline"], &["10 commands"]);
    assert_says(&seen["summary"], &["sow", "bandwidth", "all rounds", "wall time"]);
    assert_eq!(seen["nodes"], json!(["sow", "double", "square", "add", "check"].repeat(2)));
    assert_says(&seen["edges"], &["seed: read after write", "seed: write after read"]);
    assert!(seen["edgeCounts"][0].as_u64() < seen["edgeCounts"][1].as_u64(), "{seen}");
    assert_says(&seen["tooltip"], &["add #4", "after waiting"]);
    let stamps = ["submit", "handed", "start", "end", "complete", "Uncertainty", "Repair"];
    assert_says(&seen["details"], &stamps);
    assert_says(&seen["details"], &["kernel #4", "double #2", "left: read after write", "check #5"]);
    assert_says(&seen["afterKey"], &["host task #5"]);
    for key in ["barIsPainted", "zoomsAtPointer", "pans", "fitsAgain", "findDims", "arrowsAreDrawn"] {
        assert_eq!(seen[key], true, "{key}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn ten_thousand_commands_make_a_small_document_and_each_can_be_reached() {
    let seen = visit(&diamonds(2000), "crowd");
    assert_says(&seen["headline"], &["10,000 commands"]);
    assert_says(&seen["caption"], &["of 10,000 commands, around add #9999"]);
    assert_says(&seen["tooltip"], &["add #9999"]);
    assert!(seen["elements"].as_u64().unwrap() < 1500, "{seen}");
}

#[test]
#[ignore = "needs Chromium"]
fn a_wait_after_the_handover_is_shared_between_a_dependency_and_the_device() {
    let seen = visit(&diamonds(1), "handedEarly");
    let phases = json!([
        [0, "waits for square #3", 10],
        [1, "waits for square #3", 390],
        [1, "waits for sow #1", 50],
        [1, "waits for its device", 50],
        [2, "runs", 200],
        [3, "waits to be seen done", 5],
    ]);
    assert_eq!(seen, phases);
}

#[test]
#[ignore = "needs Chromium"]
fn a_hostile_name_stays_text() {
    let seen = visit(&hostile(), "names");
    assert_eq!((&seen["scripts"], &seen["images"], &seen["overflows"]), (&json!(2), &json!(0), &json!(false)));
    assert_says(&seen["title"], &["sycl-rs trace"]);
    for (index, (_, shown)) in HOSTILE.into_iter().enumerate() {
        assert_eq!(seen["headings"][index], shown);
        assert_says(&seen["failures"][index], &[shown]);
        assert_says(&seen["summary"], &[shown]);
    }
    assert_eq!(seen["headings"][HOSTILE.len()], "🦀".repeat(1000) + "…");
}

#[test]
#[ignore = "needs Chromium"]
fn an_empty_trace_says_so() {
    assert_says(&visit(&traced(|_| Ok(())), "empty"), &["0 commands", "No command was submitted"]);
}
