//! The page in headless Chromium. `browser.js` is added to a copy of it, uses it, and leaves what it saw in the document.

use crate::{HOSTILE, diamonds, hostile, traced};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::process::Command;
use std::{env, fs};
use sycl_rs::TraceReport;

fn chromium() -> OsString {
    let is_on_path = |name: &&str| env::split_paths(&env::var_os("PATH").unwrap()).any(|dir| dir.join(name).is_file());
    let found = || ["chromium", "chromium-browser", "google-chrome"].into_iter().find(is_on_path).map(OsString::from);
    let named = env::var_os("CHROMIUM").filter(|path| !path.is_empty());
    named.or_else(found).expect("Chromium is not on PATH: install it, or set CHROMIUM to its program")
}

fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|output| output.stdout == b"0\n")
}

/// What the function of this name in `browser.js` returns. The page must raise no error and ask for nothing.
fn visit(report: &TraceReport, function: &str) -> Value {
    const WATCH: &str = r#"<script>const problems = [];
        addEventListener("error", (event) => problems.push(event.message));
        addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));</script>"#;
    let folder = tempfile::tempdir().unwrap();
    let (page, file) =
        (report.to_html().replacen("<body>", &format!("<body>{WATCH}"), 1), folder.path().join("a.html"));
    fs::write(&file, format!("{page}<script>{}\nreport({function});</script>", include_str!("browser.js"))).unwrap();
    let output = Command::new(chromium())
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"])
        .args(["--disable-component-update", "--disable-sync", "--window-size=1400,1000", "--hide-scrollbars"])
        .arg("--dump-dom")
        .args(is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(file)
        .output()
        .expect("Chromium cannot be started");
    let document = String::from_utf8_lossy(&output.stdout);
    let seen = document.split_once(r#"id="seen">"#).and_then(|(_, rest)| rest.split_once("</script>"));
    let (seen, _) = seen.unwrap_or_else(|| panic!("no result: {}", String::from_utf8_lossy(&output.stderr)));
    let mut seen: Value = serde_json::from_str(seen).unwrap();
    assert_eq!(seen["problems"], json!([]));
    seen["result"].take()
}

#[track_caller]
fn assert_says(text: &Value, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.as_str().unwrap().contains(part)), "{parts:?} in {text}");
}

#[test]
#[ignore = "needs Chromium"]
fn ten_commands_can_be_explored() {
    let seen = visit(&diamonds(2), "explore");
    assert_says(&seen["headline"], &["10 commands"]);
    assert_says(&seen["summary"], &["sow", "B/s", "all rounds", "wall time"]);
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
fn a_hostile_name_stays_text() {
    let seen = visit(&hostile(), "names");
    assert_eq!((&seen["scripts"], &seen["images"], &seen["overflows"]), (&json!(4), &json!(0), &json!(false)));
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
