//! The task graph of some commands, read back from a trace's DOT.
//!
//! A trace derives its edges from what the commands used, so the graph does not depend on how the run was timed.

use super::{Verdict, ensure};
use sycl_rs::TraceReport;

/// Commands are known by their place in the order of submission.
pub struct Graph {
    pub commands: Vec<Command>,
    edges: Vec<(usize, usize)>,
}

/// A node of the graph.
pub struct Command {
    pub name: String,
    pub is_kernel: bool,
    pub device: String,
}

impl Graph {
    pub fn new(trace: &TraceReport) -> Self {
        let mut commands = Vec::new();
        let mut edges = Vec::new();
        let index = |number: &str| number.trim().parse::<usize>().ok().map(|number| number - 1);
        for (subject, attributes) in trace.to_dot().lines().filter_map(|line| line.split_once(" [label=\"")) {
            if let Some((from, to)) = subject.split_once("->") {
                edges.extend(index(from).zip(index(to)));
            } else if let [name, kind, device] = Vec::from_iter(attributes.split(r"\n"))[..] {
                let device = device.split('"').next().unwrap_or(device).into();
                commands.push(Command { name: name.into(), is_kernel: kind.contains(" kernel,"), device });
            }
        }
        Self { commands, edges }
    }

    /// The first command of this name.
    pub fn find(&self, name: &str) -> Verdict<usize> {
        let found = self.commands.iter().position(|command| command.name == name);
        found.ok_or_else(|| format!("No command is named `{name}`. The check needs that name.").into())
    }

    /// Whether `later` has to wait for `earlier`, directly or through others.
    pub fn follows(&self, later: usize, earlier: usize) -> bool {
        // Edges are sorted by their ends and point forwards, so one pass finds all that lies behind `earlier`.
        let mut reached = vec![false; self.commands.len()];
        for &(from, to) in &self.edges {
            reached[to] |= from == earlier || reached[from];
        }
        reached[later]
    }

    pub fn ensure_follows(&self, later: usize, earlier: usize) -> Verdict {
        ensure(
            self.follows(later, earlier),
            format!("Nothing in the task graph makes {} wait for {}.", self.name(later), self.name(earlier)),
        )
    }

    pub fn ensure_independent(&self, one: usize, other: usize) -> Verdict {
        let (earlier, later) = (one.min(other), one.max(other));
        ensure(!self.follows(later, earlier), format!("{} has to wait for {}.", self.name(later), self.name(earlier)))
    }

    fn name(&self, command: usize) -> String {
        format!("`{}` (#{})", self.commands[command].name, command + 1)
    }
}
