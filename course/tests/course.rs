//! Runs the program behind `cargo lesson`, and holds the pages to what it prints.
//!
//! A page quotes a run in a `console` block that begins with its command. The tests that need the student's files as
//! they were shipped are ignored, so `cargo test` still passes for a student who has solved the exercises.

use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Command;

/// The exit code, and all that was printed.
fn lesson(arguments: &str, device: Option<&str>) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_check"));
    let output = command.args(arguments.split_whitespace()).envs(device.map(|name| ("SYCL_RS_DEVICE", name))).output();
    let output = output.unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// The number and the text of each lesson's page.
fn pages() -> Vec<(usize, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/course");
    let page = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let number = name.strip_suffix(".md")?.split_once('-')?.0.parse().ok()?;
        Some((number, fs::read_to_string(entry.path()).unwrap()))
    };
    let mut pages = Vec::from_iter(fs::read_dir(folder).unwrap().filter_map(|entry| page(entry.unwrap())));
    pages.sort();
    let beyond = lesson(&(pages.len() + 1).to_string(), Some("host")).1;
    assert!(beyond.contains(&format!("from 1 to {}\n", pages.len())), "each lesson needs a page: {beyond}");
    pages
}

/// The output that a page quotes for `cargo lesson ARGUMENTS`.
fn quotes(page: &str, arguments: &str) -> Vec<String> {
    let (opening, page) =
        (format!("```console\n$ cargo lesson {arguments}").trim_end().to_owned() + "\n", page.replace('\r', ""));
    page.split(&opening).skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}

/// The words of a text, without the spacing, line numbers and times that differ for no reason that a page cares about.
fn words(text: &str) -> String {
    let masked = |(before, word): (&str, &str)| {
        let is_time =
            word.starts_with(|c: char| c.is_ascii_digit()) && word.trim_end_matches([',', '.']).ends_with('s');
        match word.split_once(".rs:") {
            Some((file, _)) => file.replace('\\', "/"),
            None if before == "line" => "NUMBER".into(),
            None if is_time => "TIME".into(),
            None => word.into(),
        }
    };
    let words = text.split_whitespace();
    [""].into_iter().chain(words.clone()).zip(words).map(|pair| masked(pair) + " ").collect()
}

/// Whether the output holds the quote, in which `...` stands for anything.
fn holds(output: &str, quote: &str) -> bool {
    let output = format!(" {}", words(output));
    let mut parts = quote.split("...").map(|part| format!(" {}", words(part)));
    parts.try_fold(&output[..], |rest, part| rest.find(&part).map(|at| &rest[at + part.len() - 1..])).is_some()
}

#[track_caller]
fn assert_quotes(page: &str, arguments: &str, output: &str) {
    for quote in quotes(page, arguments) {
        assert!(holds(output, &quote), "a page quotes `cargo lesson {arguments}` as\n{quote}\nbut it prints\n{output}");
    }
}

#[test]
fn a_quote_may_skip_but_not_differ() {
    let output = "FAIL  one\n  a.rs:12: line 7: 49 loads in 1.5ms\n  Hint: think\nFAIL  two\n";
    assert!(holds(output, "FAIL one a.rs:9: line 8: 49\nloads in 80µs\n...\nFAIL two"));
    assert!(holds("at course\\exercises\\a.rs:12: fault", "at course/exercises/a.rs:9: fault"));
    for quote in ["9 loads", "b.rs:12:", "FAIL two ... FAIL one", "FAIL one FAIL two"] {
        assert!(!holds(output, quote), "{quote}");
    }
}

#[test]
fn every_solution_passes_on_the_default_device() {
    for (number, page) in pages() {
        let arguments = format!("{number} --solution");
        let (code, output) = lesson(&arguments, None);
        assert_eq!(code, Some(0), "{output}");
        assert_quotes(&page, &arguments, &output);
    }
}

#[test]
#[ignore = "needs the exercises unsolved"]
fn every_exercise_fails_as_its_page_says() {
    for (number, page) in pages() {
        let (code, output) = lesson(&number.to_string(), Some("host"));
        assert!(
            code == Some(1) && output.contains("\n0 of "),
            "an exercise passes. If you solved it, that is as it should be: this test is for the course's authors, and \
             `git stash -- course` puts your answers aside.\n{output}"
        );
        let quoted = words(&quotes(&page, &number.to_string()).concat());
        for verdict in output.lines().filter(|line| line.starts_with("FAIL")).map(words) {
            let reason = quoted.split_once(&verdict).map(|(_, reason)| reason);
            assert!(reason.is_some_and(|reason| !reason.starts_with("...")), "lesson {number} must quote {verdict}");
        }
        assert_quotes(&page, &number.to_string(), &output);
    }
}

#[test]
#[ignore = "needs the exercises unsolved"]
fn the_list_has_a_line_for_each_lesson_and_no_warning() {
    let (code, output) = lesson("", Some("host"));
    assert_eq!(code, Some(1));
    assert_quotes(include_str!("../../docs/course/README.md"), "", &output);
    assert_eq!(output.lines().filter(|line| line.contains("left: ")).count(), pages().len());
    assert!(output.ends_with("run `cargo lesson 1`.\n"), "{output}");
}

#[test]
fn json_has_a_verdict_for_each_task() {
    let (code, output) = lesson("2 --solution --json", Some("host"));
    let marks: Value = serde_json::from_str(&output).unwrap();
    let tasks = ["score", "open"].map(|name| json!({ "name": name, "ok": true, "problem": null }));
    assert_eq!(code, Some(0));
    assert_eq!([&marks["passed"], &marks["total"]], [2, 2]);
    assert_eq!(
        marks["lessons"],
        json!([{ "number": 2, "title": "Devices and selectors", "compiles": true, "tasks": tasks }])
    );
}

#[test]
#[ignore = "needs the exercises unsolved"]
fn json_gives_the_problems_as_the_lecturers_page_says() {
    let (code, output) = lesson("3 --json", Some("host"));
    let marks: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(code, Some(1));
    assert_eq!([&marks["passed"], &marks["total"]], [0, 3]);
    assert_quotes(include_str!("../../docs/course/lecturers.md"), "3 --json", &output);
}

#[test]
#[ignore = "needs the playground unchanged"]
fn the_playground_greets() {
    let output = Command::new(env!("CARGO_BIN_EXE_playground")).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap().matches("This is work-item").count(), 4);
}

#[test]
fn timings_have_a_row_for_each_version() {
    for (number, rows) in [
        (8, ["label, in groups of 64", "butterfly, solution"]),
        (10, ["add, exercise", "tint, solution"]),
        (11, ["blur, solution", "transpose, with no tile"]),
        (12, ["tree, solution", "queue.reduce"]),
    ] {
        let (code, output) = lesson(&format!("{number} --time --side 64"), Some("host"));
        assert!(code == Some(0) && rows.iter().all(|row| output.contains(row)), "{output}");
        assert!(output.lines().skip(2).all(|row| row.ends_with(" ms") || row.contains("exercise")), "{output}");
    }
}

#[test]
fn bad_arguments_are_explained() {
    for (arguments, device, message) in [
        ("0", "host", "there is no lesson 0"),
        ("--time", "host", "say which lesson"),
        ("10 --time --json", "host", "does not go with"),
        ("2 --time", "host", "nothing to time"),
        ("10 --time --side 100", "host", "multiple of 64"),
        ("1", "no such device", "no device matches"),
    ] {
        let (code, output) = lesson(arguments, Some(device));
        assert!(code == Some(2) && output.contains(message), "{arguments}: {output}");
    }
}
