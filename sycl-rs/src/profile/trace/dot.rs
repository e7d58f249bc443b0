//! The task graph in Graphviz's language.
//!
//! Nodes are boxes known by number, so a name is only ever the contents of a quoted label, never a record or a port.

use super::TraceReport;
use super::edges::Reason;
use super::log::State;
use super::summary::omissions;
use super::text::{label, time};

const CRITICAL: &str = r##", color="#d9480f", penwidth=2"##;

/// A label of lines that hold no control characters. Graphviz reads both backslashes and HTML entities in one.
fn quoted(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let escape = |line: &str| line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", Vec::from_iter(lines.into_iter().map(|line| escape(line.as_ref()))).join(r"\n"))
}

pub(super) fn write(report: &TraceReport) -> String {
    let mut dot = String::from("digraph trace {\n");
    dot += &format!("  graph [fontname=Helvetica, labelloc=t, label={}];\n", quoted(omissions(report)));
    dot += "  node [shape=box, style=\"rounded,filled\", fillcolor=\"#f1f3f5\", fontname=Helvetica, fontsize=11];\n";
    dot += "  edge [fontname=Helvetica, fontsize=9];\n";
    for (index, command) in report.log.commands.iter().enumerate() {
        let outcome = command.trouble().map_or_else(|| time(command.duration()), String::from);
        let lines = quoted([
            &*label(command.name()),
            &format!("#{} {}, {outcome}", index + 1, command.submitted.kind.word()),
            report.names.device(&command.submitted.device),
        ]);
        let fill = if matches!(command.state, State::Failed(_)) { ", fillcolor=\"#ffc9c9\"" } else { "" };
        let critical = if report.graph.is_critical(index) { CRITICAL } else { "" };
        dot += &format!("  {} [label={lines}{fill}{critical}];\n", index + 1);
    }
    for pair in report.graph.pairs() {
        let (edge, lines) = (&pair[0], quoted(pair.iter().map(|edge| edge.words(&report.names))));
        let style = match edge.reason {
            Reason::ReadAfterWrite => "",
            Reason::WriteAfterWrite | Reason::WriteAfterRead => ", style=dashed",
            Reason::DependsOn | Reason::Barrier | Reason::InOrder => ", style=dotted",
        };
        let critical = if report.graph.is_critical_step(edge) { CRITICAL } else { "" };
        dot += &format!("  {} -> {} [label={lines}{style}{critical}];\n", edge.from + 1, edge.to + 1);
    }
    dot + "}\n"
}
