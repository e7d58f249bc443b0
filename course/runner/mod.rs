//! The command line: which tasks run, and how their verdicts are printed.

mod graph;
mod lab;
mod picture;
mod verdict;

pub use graph::Graph;
pub use lab::{CHECKED_ELEMENTS, Lab, bytes_moved, total};
pub use verdict::{Hint, Verdict, close, ensure, same};

use std::process::ExitCode;
use std::time::Duration;
use sycl_rs::Device;

/// A page, a file of exercises and a file of solutions.
pub struct Lesson {
    /// The name of its modules, from which those of its files follow.
    pub module: &'static str,
    pub title: &'static str,
    pub tasks: &'static [Task],
}

/// One function to mend, and its check.
pub struct Task {
    pub name: &'static str,
    pub exercise: fn(&Lab) -> Verdict,
    pub solution: fn(&Lab) -> Verdict,
}

impl Task {
    fn check(&self, lab: &Lab) -> Verdict {
        if lab.is_solution { (self.solution)(lab) } else { (self.exercise)(lab) }
    }
}

/// Checks the exercises of the course in docs/course. With no lesson, lists the tasks that are left.
#[derive(argh::FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Options {
    /// the lesson's number
    #[argh(positional)]
    lesson: Option<usize>,
    /// check the solutions, and not the exercises
    #[argh(switch)]
    solution: bool,
    /// time the exercises beside the solutions on the default device; `cargo time-lesson` does so in a release build
    #[argh(switch)]
    time: bool,
    /// with --time, use this many elements squared: a multiple of 64, by default 2048
    #[argh(option, default = "2048")]
    side: usize,
}

/// Exits with 0 if all passes, with 1 if a task fails, and with 2 if nothing could be checked.
pub fn main(lessons: &[Lesson]) -> ExitCode {
    match run(lessons, &argh::from_env()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(problem) => {
            eprintln!("lesson: {problem}");
            ExitCode::from(2)
        }
    }
}

fn run(lessons: &[Lesson], options: &Options) -> Result<bool, String> {
    let device = Device::preferred().map_err(|error| error.to_string())?;
    let Some(number) = options.lesson else {
        if options.time {
            return Err(format!("say which lesson to time: {TIMED}"));
        }
        return Ok(list(lessons, &device, options.solution));
    };
    let lesson = number.checked_sub(1).and_then(|index| lessons.get(index));
    let lesson = lesson.ok_or_else(|| format!("there is no lesson {number}; they go from 1 to {}", lessons.len()))?;
    if options.time {
        return time(lesson, &device, options.side);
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
    let passes = |task: &&Task| {
        let lab = Lab::new(device, task.name, is_solution, None);
        let verdict = task.check(&lab);
        print_verdict(task.name, &verdict);
        lab.notes().iter().for_each(|note| println!("{}", textwrap::indent(note.trim_end(), INDENT)));
        verdict.is_ok()
    };
    lesson.tasks.iter().filter(passes).count()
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
fn list(lessons: &[Lesson], device: &Device, is_solution: bool) -> bool {
    let mut first_open = None;
    for (lesson, number) in lessons.iter().zip(1..) {
        let fails = |task: &&Task| task.check(&Lab::new(device, task.name, is_solution, None)).is_err();
        let left = Vec::from_iter(lesson.tasks.iter().filter(fails).map(|task| task.name));
        let state = if left.is_empty() { "done".into() } else { format!("left: {}", left.join(", ")) };
        println!("{number:>2}  {:<26}{state}", lesson.title);
        first_open = first_open.or((!left.is_empty()).then_some((number, lesson)));
    }
    if let Some((number, lesson)) = first_open {
        println!("\nRead {}, and run `cargo lesson {number}`.", page(lesson));
    }
    first_open.is_none()
}

const TIMED: &str = "lessons 8, 10, 11 and 12 have timings";

/// Prints the time of each version that computes the right result, whatever its counts are.
fn time(lesson: &Lesson, device: &Device, side: usize) -> Result<bool, String> {
    if !side.is_multiple_of(64) || !(64..=16384).contains(&side) {
        return Err(format!("--side is {side}, but must be a multiple of 64 from 64 to 16384"));
    }
    let mut rows: Vec<(String, Verdict<Duration>)> = Vec::new();
    for (task, is_solution) in lesson.tasks.iter().flat_map(|task| [(task, false), (task, true)]) {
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
