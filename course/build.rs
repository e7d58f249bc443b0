//! Leaves out the exercises that `cargo lesson` does not want or cannot compile, and the solutions if they are absent.

use std::{env, fs};

/// The numbers of lessons, with spaces between them.
const LEFT_OUT: &str = "COURSE_LEFT_OUT";
const SOLUTIONS: &str = "solutions/mod.rs";

fn main() {
    println!("cargo::rerun-if-env-changed={LEFT_OUT}");
    println!("cargo::rerun-if-changed={SOLUTIONS}");
    println!("cargo::rustc-check-cfg=cfg(left_out, values(any()))");
    println!("cargo::rustc-check-cfg=cfg(solutions)");

    for number in env::var(LEFT_OUT).unwrap_or_default().split_whitespace() {
        println!("cargo::rustc-cfg=left_out");
        println!("cargo::rustc-cfg=left_out=\"{number}\"");
    }
    if fs::read_to_string(SOLUTIONS).is_ok_and(|text| text.contains("pub mod")) {
        println!("cargo::rustc-cfg=solutions");
    }
}
