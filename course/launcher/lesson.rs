//! `cargo lesson`: builds the course's `check` program from the exercises that are wanted and compile, and runs it.

#[path = "../runner/options.rs"]
#[expect(dead_code, reason = "the other options are for `check`")]
mod options;

use options::{NOT_CHECKED, Options};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, io};

struct Course {
    folder: PathBuf,
    lessons: Vec<usize>,
    is_release: bool,
}

impl Course {
    fn find(is_release: bool) -> io::Result<Self> {
        let launcher = env::var_os("CARGO_MANIFEST_DIR").ok_or_else(|| io::Error::other("run it as `cargo lesson`"))?;
        let folder = Path::new(&launcher).with_file_name("");
        // The checks say which lessons there are, since a student's files may be missing.
        let mut lessons = Vec::new();
        for entry in fs::read_dir(folder.join("checks"))? {
            lessons.extend(lesson_number(&entry?.file_name().to_string_lossy()));
        }
        lessons.sort_unstable();
        Ok(Self { folder, lessons, is_release })
    }

    /// The program with these lessons' exercises, or `None` if it does not compile.
    fn build(&self, wanted: &[usize], messages: Stdio) -> io::Result<Option<PathBuf>> {
        let left_out = self.lessons.iter().filter(|number| !wanted.contains(number));
        let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(["build", "--bin", "check", "--message-format", "json-render-diagnostics"])
            .args(self.is_release.then_some("--release"))
            .arg("--manifest-path")
            .arg(self.folder.join("Cargo.toml"))
            .env("COURSE_LEFT_OUT", Vec::from_iter(left_out.map(usize::to_string)).join(" "))
            .stderr(messages)
            .output()?;
        let mut messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        let program = messages.find_map(|message| message.ok()?["executable"].as_str().map(PathBuf::from));
        Ok(program.filter(|_| output.status.success()))
    }

    /// Those that compile, of lessons that do not compile together. It halves them and asks again, because an error
    /// need not point into the file that caused it: a changed signature is reported where the check calls it.
    fn sound_among(&self, suspects: &[usize]) -> io::Result<Vec<usize>> {
        let mut sound = Vec::new();
        if suspects.len() > 1 {
            for half in suspects.chunks(suspects.len().div_ceil(2)) {
                match self.build(half, Stdio::null())? {
                    Some(_) => sound.extend(half),
                    None => sound.extend(self.sound_among(half)?),
                }
            }
        }
        Ok(sound)
    }

    /// The program with as many of the wanted exercises as compile, when not all do.
    fn salvage(&self, wanted: &[usize]) -> io::Result<Option<PathBuf>> {
        if self.build(&[], Stdio::null())?.is_none() {
            return Ok(None);
        }
        eprintln!("lesson: looking for the lessons that compile");
        self.build(&self.sound_among(wanted)?, Stdio::null())
    }
}

/// The 3 of `l03_buffers.rs`.
fn lesson_number(file_name: &str) -> Option<usize> {
    file_name.strip_prefix('l')?.split_once('_')?.0.parse().ok()
}

fn run(options: &Options) -> io::Result<ExitCode> {
    let course = Course::find(options.time)?;
    let wanted = match options.lesson {
        _ if options.solution && !options.time => Vec::new(),
        Some(number) => vec![number],
        None => course.lessons.clone(),
    };
    let mut program = course.build(&wanted, Stdio::inherit())?;
    // For one lesson, the compiler has said all that a student needs.
    if program.is_none() && (options.json || options.lesson.is_none()) {
        program = course.salvage(&wanted)?;
    }
    let program = program.ok_or_else(|| io::Error::other("nothing was checked, because of the errors above"))?;
    let status = Command::new(program).args(env::args_os().skip(1)).status()?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    code.map(ExitCode::from).ok_or_else(|| io::Error::other(format!("the check ended with {status}")))
}

fn main() -> ExitCode {
    run(&argh::from_env()).unwrap_or_else(|error| {
        eprintln!("lesson: {error}");
        ExitCode::from(NOT_CHECKED)
    })
}
