//! Runs the two commands on a miniature course. It has the real build script, and no library to compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const MANIFEST: &str = r#"
[package]
name = "miniature"
edition = "2024"

[[bin]]
name = "check"
path = "main.rs"

[workspace]
"#;

/// Prints the lessons that it was built with, and whether it has solutions.
const MAIN: &str = r#"
#[cfg(not(left_out = "1"))] #[path = "exercises/l01_a.rs"] mod a;
#[cfg(not(left_out = "2"))] #[path = "exercises/l02_b.rs"] mod b;
#[cfg(not(left_out = "3"))] #[path = "exercises/l03_c.rs"] mod c;

fn main() {
    #[cfg(not(left_out = "1"))] print!("{} ", a::ANSWER);
    #[cfg(not(left_out = "2"))] print!("{} ", b::ANSWER);
    #[cfg(not(left_out = "3"))] print!("{} ", c::ANSWER);
    print!("{}", if cfg!(solutions) { "with" } else { "without" });
}
"#;

struct Outcome {
    code: Option<i32>,
    printed: String,
    errors: String,
}

fn write(clone: &Path, file: &str, text: &str) {
    let path = clone.join("course").join(file);
    fs::create_dir_all(path.with_file_name("")).unwrap();
    fs::write(path, text).unwrap();
}

fn miniature(name: &str) -> PathBuf {
    let clone = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if clone.exists() {
        fs::remove_dir_all(&clone).unwrap();
    }
    write(&clone, "Cargo.toml", MANIFEST);
    write(&clone, "build.rs", include_str!("../../build.rs"));
    write(&clone, "main.rs", MAIN);
    write(&clone, "launcher/Cargo.toml", "");
    write(&clone, "solutions/mod.rs", "pub mod l01_a;");
    for (number, file) in (1..).zip(["l01_a.rs", "l02_b.rs", "l03_c.rs"]) {
        write(&clone, &format!("checks/{file}"), "");
        write(&clone, &format!("solutions/{file}"), "");
        write(&clone, &format!("exercises/{file}"), &format!("pub const ANSWER: u32 = {number};"));
    }
    clone
}

fn run(program: &str, clone: &Path, arguments: &str) -> Outcome {
    let output = Command::new(program)
        .args(arguments.split_whitespace())
        .current_dir(clone)
        .env("CARGO_MANIFEST_DIR", clone.join("course/launcher"))
        .env("CARGO_TARGET_DIR", clone.join("target"))
        .output()
        .unwrap();
    Outcome {
        code: output.status.code(),
        printed: String::from_utf8(output.stdout).unwrap(),
        errors: String::from_utf8(output.stderr).unwrap(),
    }
}

fn lesson(clone: &Path, arguments: &str) -> Outcome {
    run(env!("CARGO_BIN_EXE_lesson"), clone, arguments)
}

#[test]
#[ignore = "needs Cargo for the system that it runs on"]
fn a_compile_error_stops_only_its_own_lesson() {
    let clone = miniature("broken-course");
    write(&clone, "exercises/l02_b.rs", "pub fn unclosed() {");
    assert_eq!(lesson(&clone, "3").printed, "3 with");
    assert_eq!(lesson(&clone, "").printed, "1 3 with");
    assert_eq!(lesson(&clone, "2 --json").printed, "with");

    let broken = lesson(&clone, "2");
    assert_eq!(broken.code, Some(2));
    assert!(broken.errors.contains("unclosed delimiter"), "{}", broken.errors);

    // This error points into main.rs.
    write(&clone, "exercises/l03_c.rs", "pub const RENAMED: u32 = 3;");
    assert_eq!(lesson(&clone, "--json").printed, "1 with");

    write(&clone, "main.rs", "no Rust");
    assert_eq!(lesson(&clone, "--json").code, Some(2));
}

#[test]
#[ignore = "needs git, and Cargo for the system that it runs on"]
fn a_handout_builds_and_has_no_solutions() {
    let clone = miniature("handed-out-course");
    for arguments in [["init", "--quiet"], ["add", "course"]] {
        assert!(Command::new("git").args(arguments).current_dir(&clone).status().unwrap().success());
    }
    write(&clone, "marks.txt", "not tracked");
    let handout = || run(env!("CARGO_BIN_EXE_handout"), &clone, "copy");
    assert_eq!(handout().code, Some(0));

    let copy = clone.join("copy");
    for withheld in [".git", "course/marks.txt", "course/solutions/l01_a.rs"] {
        assert!(clone.join(withheld).exists() && !copy.join(withheld).exists(), "{withheld}");
    }
    assert_eq!(lesson(&copy, "").printed, "1 2 3 without");

    let again = handout();
    assert_eq!(again.code, Some(1));
    assert!(again.errors.contains("exists already"), "{}", again.errors);
}
