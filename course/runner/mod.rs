//! The command line: which tasks run, and how their verdicts are printed.

mod graph;
mod lab;
mod marks;
mod options;
mod picture;
mod verdict;

pub use graph::Graph;
pub use lab::{CHECKED_ELEMENTS, Lab, bytes_moved, total};
pub use verdict::{Hint, Verdict, close, ensure, same};

use marks::Marks;
use options::{NOT_CHECKED, Options};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::time::Duration;
use sycl_rs::Device;

/// A page, a file of exercises and a file of solutions.
pub struct Lesson {
    /// As text, which is how `cfg` takes it.
    pub number: &'static str,
    /// The name of its modules, from which those of its files follow.
    pub module: &'static str,
    pub title: &'static str,
    pub tasks: &'static [Task],
}

impl Lesson {
    fn is_built(&self, is_solution: bool) -> bool {
        self.tasks.iter().all(|task| task.version(is_solution).is_some())
    }
}

type Check = fn(&Lab) -> Verdict;

/// One function to mend, and its check. A version that was left out of the build is `None`.
pub struct Task {
    pub name: &'static str,
    pub exercise: Option<Check>,
    pub solution: Option<Check>,
}

impl Task {
    fn version(&self, is_solution: bool) -> Option<Check> {
        if is_solution { self.solution } else { self.exercise }
    }

    fn check(&self, lab: &Lab) -> Verdict {
        let check = self.version(lab.is_solution).ok_or("It was left out of this build.".to_string())?;
        // A `todo!()` in one task must not cost the others their verdicts.
        panic::catch_unwind(AssertUnwindSafe(|| check(lab))).unwrap_or_else(|payload| {
            let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            Err(format!("It panicked: {}", message.unwrap_or("no message")).into())
        })
    }
}

/// Exits with 0 if all passes, with 1 if a task fails, and with 2 if nothing could be checked.
pub fn main(lessons: &[Lesson]) -> ExitCode {
    match run(lessons, &argh::from_env()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(problem) => {
            eprintln!("lesson: {problem}");
            ExitCode::from(NOT_CHECKED)
        }
    }
}

fn run(lessons: &[Lesson], options: &Options) -> Result<bool, String> {
    let device = Device::preferred().map_err(|error| error.to_string())?;
    if options.solution && !cfg!(solutions) {
        return Err("this copy of the course has no solutions".into());
    }
    if options.json && options.time {
        return Err("--json is for verdicts, and does not go with --time".into());
    }
    let Some(number) = options.lesson else {
        if options.time {
            return Err(format!("say which lesson to time: {TIMED}"));
        }
        return if options.json { grade(lessons, &device, options.solution) } else { list(lessons, options.solution) };
    };
    let lesson = number.checked_sub(1).and_then(|index| lessons.get(index));
    let lesson = lesson.ok_or_else(|| format!("there is no lesson {number}; they go from 1 to {}", lessons.len()))?;
    if options.time {
        return time(lesson, &device, options.side);
    }
    if options.json {
        return grade(std::slice::from_ref(lesson), &device, options.solution);
    }
    if options.worker {
        marks::work(lesson, &device, options.solution);
        return Ok(true);
    }
    println!("Lesson {number}: {}, on the checker and on {device}\n", lesson.title);
    let passed = check(lesson, &device, options.solution);
    let folder = if options.solution { "solutions" } else { "exercises" };
    print!("\n{passed} of {} pass in course/{folder}/{}.rs.", lesson.tasks.len(), lesson.module);
    match lessons.get(number) {
        _ if passed < lesson.tasks.len() => println!(" The lesson is {}.", page(lesson)),
        Some(next) => println!(" Next is {}.", page(next)),
        None => println!(" That was the last lesson."),
    }
    Ok(passed == lesson.tasks.len())
}

fn page(lesson: &Lesson) -> String {
    format!("docs/course/{}.md", lesson.module[1..].replace('_', "-"))
}

/// Prints each task's verdict in full, and returns how many passed.
fn check(lesson: &Lesson, device: &Device, is_solution: bool) -> usize {
    let mut passed = 0;
    for task in lesson.tasks {
        let lab = Lab::new(device, task.name, is_solution, None);
        let verdict = task.check(&lab);
        print_verdict(task.name, &verdict);
        for note in lab.notes() {
            println!("{}", textwrap::indent(note.trim_end(), INDENT));
        }
        passed += usize::from(verdict.is_ok());
    }
    passed
}

const INDENT: &str = "      ";

fn print_verdict(name: &str, verdict: &Verdict) {
    println!("{:<6}{name}", if verdict.is_ok() { "ok" } else { "FAIL" });
    if let Err(failure) = verdict {
        let options = textwrap::Options::new(100).initial_indent(INDENT).subsequent_indent(INDENT).break_words(false);
        println!(
            "{}",
            textwrap::fill(&failure.to_string(), options.word_splitter(textwrap::WordSplitter::NoHyphenation))
        );
    }
}

/// Prints a line for each lesson, and returns whether all tasks pass.
fn list(lessons: &[Lesson], is_solution: bool) -> Result<bool, String> {
    let mut first_open = None;
    for lesson in lessons {
        let marks = Marks::of(lesson, is_solution)?;
        println!("{:>2}  {:<26}{}", lesson.number, lesson.title, marks.state());
        first_open = first_open.or((!marks.is_done()).then_some(lesson));
    }
    if let Some(lesson) = first_open {
        println!("\nRead {}, and run `cargo lesson {}`.", page(lesson), lesson.number);
    }
    Ok(first_open.is_none())
}

/// Prints all verdicts as one JSON object, and returns whether all tasks pass.
fn grade(lessons: &[Lesson], device: &Device, is_solution: bool) -> Result<bool, String> {
    let marks = lessons.iter().map(|lesson| Marks::of(lesson, is_solution)).collect::<Result<Vec<_>, _>>()?;
    println!("{:#}", marks::to_json(&marks, device));
    Ok(marks.iter().all(Marks::is_done))
}

const TIMED: &str = "lessons 8, 10, 11 and 12 have timings";

/// Prints the time of each version that computes the right result, whatever its counts are.
fn time(lesson: &Lesson, device: &Device, side: usize) -> Result<bool, String> {
    if !side.is_multiple_of(64) || !(64..=16384).contains(&side) {
        return Err(format!("--side is {side}, but must be a multiple of 64 from 64 to 16384"));
    }
    let mut rows: Vec<(String, Verdict<Duration>)> = Vec::new();
    let versions = lesson.tasks.iter().flat_map(|task| [(task, false), (task, true)]);
    for (task, is_solution) in versions.filter(|&(task, is_solution)| task.version(is_solution).is_some()) {
        let lab = Lab::new(device, task.name, is_solution, Some(side));
        rows.extend(lab.timings(task.check(&lab)));
    }
    if rows.is_empty() {
        return Err(format!("this lesson has nothing to time; {TIMED}"));
    }
    println!("{} on {device}, with {side} x {side} elements: the median of {} runs\n", lesson.title, lab::RUNS);
    for (label, time) in &rows {
        match time {
            Ok(time) => println!("{label:<32}{:>10.3} ms", time.as_secs_f64() * 1e3),
            Err(failure) => println!("{label:<32}has no time: {}", failure.problem),
        }
    }
    Ok(true)
}
