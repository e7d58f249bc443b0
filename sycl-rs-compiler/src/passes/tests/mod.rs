//! Tests each pass by IR in and IR out. A file of cases reads:
//!
//! ```text
//! === what the case shows
//! kernel "k" line, lowered ...        a program in the text form
//! --- faults !0 | dce                 passes, each with its arguments
//! body { ...                          the code that they leave, or what an analysis finds
//! ```
//!
//! A case may have several `---` parts, each of which starts from its program. `INSTA_UPDATE=always` renews the
//! results.

mod commands;
mod launch;

pub use launch::launch;

use crate::ir::parse;
use std::fs;

/// The text of a case, with the results that the passes give now.
fn run_case(case: &str) -> String {
    let mut parts = case.split("\n--- ");
    let head = parts.next().unwrap_or_default();
    let (_, source) = head.split_once('\n').expect("a case has a title and a program");
    let program = parse(source);
    program.validate_after("parsing");
    let mut text = format!("{head}\n");
    for part in parts {
        let line = part.lines().next().unwrap_or_default();
        text += &format!("--- {line}\n{}", commands::run(&program, line));
    }
    assert!(text.len() > head.len() + 1, "this case runs no pass:\n{case}");
    text
}

fn run_file(name: &str) {
    let path = format!("{}/src/passes/tests/{name}.ir", env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(&path).unwrap();
    let expected: Vec<_> = text.strip_prefix("=== ").expect("a file starts with a case").split("\n=== ").collect();
    let actual: Vec<_> = expected.iter().map(|case| run_case(case)).collect();
    if std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "always") {
        return fs::write(&path, format!("=== {}", actual.join("\n=== "))).unwrap();
    }
    for (expected, actual) in expected.iter().zip(&actual) {
        assert!(expected == actual, "{name}.ir expects:\n{expected}\nbut the passes give:\n{actual}");
    }
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            run_file(stringify!($name));
        }
    )*};
}

files!(
    contract, count, dce, faults, replaced, version, lockstep, masked, narrow, optimise, proof, rebase, rejoin,
    rotation, strip, uniformity, unroll, usage, variance, vectorise, veil, watch
);

#[test]
fn the_manual_quotes_a_case_of_the_proof() {
    let page = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/internals/proof.md")).unwrap();
    let quotes: Vec<_> = page.split("```text\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert_eq!(quotes.len(), 2);
    for quote in quotes {
        assert!(include_str!("proof.ir").contains(quote), "proof.ir lacks:\n{quote}");
    }
}
