//! `cargo handout`: copies the repository for students, without the course's solutions and without its history.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, io};

/// The solutions, and the tests that need them or a clone.
const WITHHELD: [&str; 3] = ["course/solutions", "course/tests", "course/launcher/tests"];

/// Makes a copy of the course and its library that has no solutions.
#[derive(argh::FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Options {
    /// the folder to make, which must not exist
    #[argh(positional)]
    folder: PathBuf,
}

/// The files that git tracks. That keeps builds and private notes out of the copy.
fn tracked_files(clone: &Path) -> io::Result<Vec<PathBuf>> {
    let output = Command::new("git").args(["ls-files", "-z"]).current_dir(clone).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    if !output.status.success() || output.stdout.is_empty() {
        return Err(io::Error::other("a handout is made from a git clone, and this is none"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).split_terminator('\0').map(PathBuf::from).collect())
}

fn copy_to(folder: &Path) -> io::Result<()> {
    let launcher = env::var_os("CARGO_MANIFEST_DIR").ok_or_else(|| io::Error::other("run it as `cargo handout`"))?;
    let clone = Path::new(&launcher).join("../..");
    let files = tracked_files(&clone)?;
    if folder.exists() {
        return Err(io::Error::other("it exists already"));
    }
    for file in files.iter().filter(|file| !WITHHELD.iter().any(|withheld| file.starts_with(withheld))) {
        let copy = folder.join(file);
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::copy(clone.join(file), copy).map_err(|error| io::Error::other(format!("{}: {error}", file.display())))?;
    }
    let solutions = folder.join("course/solutions");
    fs::create_dir_all(&solutions)?;
    fs::write(solutions.join("mod.rs"), "//! This copy of the course has no solutions.\n")
}

fn main() -> ExitCode {
    let Options { folder } = argh::from_env();
    if let Err(error) = copy_to(&folder) {
        eprintln!("handout: cannot make {}: {error}", folder.display());
        return ExitCode::FAILURE;
    }
    println!("Made {}. In it, students start with `cargo lesson 1`.", folder.display());
    ExitCode::SUCCESS
}
