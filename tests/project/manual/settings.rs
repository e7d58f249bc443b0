//! The manual's tables of variables and features.

use crate::{files, root};
use std::collections::BTreeSet;
use std::fs;

/// Those that the system or Cargo sets, and those by which a test talks to its own child process.
const NO_SETTINGS: [&str; 6] = ["PATH", "LD_LIBRARY_PATH", "OUT_DIR", "FOLDER", "THREADS", "SYCL_RS_TEST_CHILD"];

const SETTINGS: &str = "docs/settings.md";
const TESTING: &str = "docs/internals/testing.md";

/// The names in the first column of each table under a heading.
fn listed(page: &str, heading: &str) -> BTreeSet<String> {
    let page = fs::read_to_string(root().join(page)).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let cells = section.lines().filter_map(|row| row.strip_prefix('|')?.split('|').next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
}

#[test]
fn the_variables_are_those_of_the_code() {
    let is_code =
        |path: &std::path::Path| path.starts_with("scripts") || path.extension().is_some_and(|end| end == "rs");
    let code = files().into_iter().filter(|(path, _)| is_code(path) && !path.starts_with("tests/project/manual"));
    let code: String = code.map(|(_, text)| text).collect();

    let ours = words(&code).filter(|word| word.starts_with("SYCL_RS_"));
    let calls = ["env::var(\"", "env::var_os(\""].into_iter().flat_map(|call| code.split(call).skip(1));
    let read = ours.chain(calls.filter_map(|rest| words(rest).next()));
    let read = BTreeSet::from_iter(read.filter(|name| !NO_SETTINGS.contains(name) && !name.starts_with("CARGO")));
    assert!(read.contains("SYCL_RS_DEVICE") && read.contains("PROOF_SEEDS"), "{read:?}");

    let listed = &listed(SETTINGS, "Environment variables") | &listed(TESTING, "Variables");
    let unlisted = Vec::from_iter(read.iter().filter(|&&name| !listed.contains(name)));
    assert!(unlisted.is_empty(), "neither {SETTINGS} nor {TESTING} has {unlisted:?}");
    let gone = Vec::from_iter(listed.iter().filter(|&name| !words(&code).any(|word| word == name)));
    assert!(gone.is_empty(), "the manual lists {gone:?}, which no code or script names");
}

/// `scripts/public-api` holds the snapshot to the manifest.
#[test]
fn the_features_are_those_of_the_snapshot() {
    let snapshot = include_str!("../snapshots/sycl-rs.txt");
    let features = snapshot.lines().filter_map(|line| line.strip_prefix("feature ")).map(String::from);
    assert_eq!(listed(SETTINGS, "Cargo features"), features.collect());
}
