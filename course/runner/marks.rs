//! The verdicts of whole lessons, for the list and for JSON.
//!
//! Each lesson runs in a worker process, so that an exercise cannot print into the result or crash another lesson.

use super::{Lab, Lesson};
use serde_json::{Value, json};
use std::env;
use std::process::Command;
use sycl_rs::Device;

pub struct Marks<'a> {
    lesson: &'a Lesson,
    compiles: bool,
    /// Why each task fails, or `None` if it passes.
    problems: Vec<Option<String>>,
}

impl<'a> Marks<'a> {
    pub fn of(lesson: &'a Lesson, is_solution: bool) -> Result<Self, String> {
        let all_fail = |problem: String| vec![Some(problem); lesson.tasks.len()];
        if !lesson.is_built(is_solution) {
            return Ok(Self { lesson, compiles: false, problems: all_fail("The lesson does not compile.".into()) });
        }
        let output = env::current_exe().and_then(|program| {
            Command::new(program).args([lesson.number, "--worker"]).args(is_solution.then_some("--solution")).output()
        });
        let output = output.map_err(|error| format!("cannot start a worker: {error}"))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let problems = printed.lines().last().and_then(|line| serde_json::from_str::<Vec<_>>(line).ok());
        let problems = problems.filter(|problems| problems.len() == lesson.tasks.len());
        let problems = problems.unwrap_or_else(|| all_fail(format!("The lesson ended early, with {}.", output.status)));
        Ok(Self { lesson, compiles: true, problems })
    }

    fn passed(&self) -> usize {
        self.problems.iter().filter(|problem| problem.is_none()).count()
    }

    pub fn is_done(&self) -> bool {
        self.passed() == self.problems.len()
    }

    /// What the list says of the lesson.
    pub fn state(&self) -> String {
        if !self.compiles {
            return "does not compile".into();
        }
        let failed = self.lesson.tasks.iter().zip(&self.problems).filter(|(_, problem)| problem.is_some());
        let left = Vec::from_iter(failed.map(|(task, _)| task.name));
        if left.is_empty() { "done".into() } else { format!("left: {}", left.join(", ")) }
    }

    fn to_json(&self) -> Value {
        let tasks = self.lesson.tasks.iter().zip(&self.problems);
        let tasks =
            tasks.map(|(task, problem)| json!({ "name": task.name, "ok": problem.is_none(), "problem": problem }));
        json!({
            "number": self.lesson.number.parse::<usize>().ok(),
            "title": self.lesson.title,
            "compiles": self.compiles,
            "tasks": Vec::from_iter(tasks),
        })
    }
}

/// The worker's side: its last line holds the problems.
pub fn work(lesson: &Lesson, device: &Device, is_solution: bool) {
    let verdicts = lesson.tasks.iter().map(|task| task.check(&Lab::new(device, task.name, is_solution, None)));
    let problems = Value::from_iter(verdicts.map(|verdict| verdict.err().map(|failure| failure.problem)));
    // An exercise may have left a line unfinished.
    println!("\n{problems}");
}

pub fn to_json(marks: &[Marks], device: &Device) -> Value {
    json!({
        "device": device.to_string(),
        "passed": marks.iter().map(Marks::passed).sum::<usize>(),
        "total": marks.iter().map(|marks| marks.problems.len()).sum::<usize>(),
        "lessons": Vec::from_iter(marks.iter().map(Marks::to_json)),
    })
}
