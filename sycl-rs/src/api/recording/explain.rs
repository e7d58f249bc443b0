//! A graph's plan in words.

use super::CommandGraph;
use super::plan::{Cut, Launch};
use crate::compiler::fusion::Kind;
use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

pub(super) struct Explanation<'g>(pub &'g CommandGraph);

/// Each thing once, in the order in which they first come, with how often it does.
pub(super) fn tally<T: Clone + Eq + Hash>(things: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut positions = HashMap::new();
    let mut counted = Vec::new();
    for thing in things {
        let at = *positions.entry(thing.clone()).or_insert(counted.len());
        if at == counted.len() {
            counted.push((thing, 0));
        }
        counted[at].1 += 1;
    }
    counted
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

impl fmt::Display for Explanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = &self.0.0;
        let commands = counted(self.0.commands(), "command", "commands");
        let launches = counted(self.0.launches(), "launch", "launches");
        writeln!(f, "{commands} in {launches} on {}", graph.queue.device().name())?;
        for (number, launch) in (1..).zip(graph.launches.iter().filter(|launch| !launch.entry.is_end_of_graph)) {
            let Launch { entry, commands, kind, temporaries, cut } = launch;
            match kind {
                None => writeln!(f, "{number}. {}", entry.template)?,
                Some(Kind::Elements) => writeln!(f, "{number}. {} kernels, fused element by element", commands.len())?,
                Some(Kind::Steps) => writeln!(f, "{number}. {} kernels, fused as steps", commands.len())?,
            }
            if kind.is_some() {
                for (part, count) in tally(graph.entries[commands.clone()].iter().map(|part| part.template.to_string()))
                {
                    let times = if count == 1 { String::new() } else { format!(", {count} times") };
                    writeln!(f, "     {part}{times}")?;
                }
            }
            for name in temporaries {
                writeln!(f, "   `{name}` is never allocated")?;
            }
            if let resets @ 1.. = entry.resets().count() {
                writeln!(f, "   before it, a fill or a copy restores {}", counted(resets, "buffer", "buffers"))?;
            }
            if let Some(cut) = cut {
                writeln!(f, "   not fused with what comes before: {cut}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Obstacle(obstacle) => obstacle.fmt(f),
            Self::AfterLoner => f.write_str("that kernel cannot be fused"),
            Self::Metered => f.write_str("it has a meter"),
            Self::Events => f.write_str("events tie one of them to other commands"),
            Self::Restarts => f.write_str("it starts afresh a buffer that those use"),
            Self::RoundsOtherwise { .. } => {
                f.write_str("a reduction or an inexact function could then give other bits")
            }
            Self::TooManyBuilds => f.write_str("too many different kernels have been fused"),
            Self::Refused(error) => write!(f, "the fused kernel was refused: {error}"),
        }
    }
}
