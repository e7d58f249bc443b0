//! The task graph, read from its DOT.

use crate::{HOSTILE, diamonds, hostile, marker, traced};
use serde_json::Value;
use std::process::Command;
use sycl_rs::TraceReport;
use sycl_rs::prelude::*;

/// Each edge as `1 -> 2 reasons`.
fn edges(report: &TraceReport) -> Vec<String> {
    let edge = |line: &str| {
        let (ends, rest) = line.trim().split_once(" [label=\"").filter(|(ends, _)| ends.contains("->"))?;
        Some(format!("{ends} {}", rest.split('"').next()?.replace(r"\n", ", ")))
    };
    report.to_dot().lines().filter_map(edge).collect()
}

#[test]
fn edges_name_their_buffer_and_reason_however_the_run_was_timed() {
    for waits in [false, true] {
        let report = traced(|queue| {
            let (x, y, spare) = (Buffer::<u32>::new(8)?, Buffer::<u32>::new(8)?, Buffer::<u32>::new(8)?);
            let pause = |event: Event| if waits { event.wait() } else { Ok(()) };
            pause(queue.fill(&x, 1)?)?;
            pause(queue.parallel_for(8, kernel!(|i| y[i] += x[i]))?)?;
            pause(queue.fill(&x, 2)?)?;
            pause(queue.copy(&y, &spare)?)?;
            pause(queue.fill(&spare.sub_buffer(..4)?, 3)?)?;
            pause(queue.fill(&spare.sub_buffer(4..)?, 4)?)?;
            queue.wait()
        });
        let expected = [
            "1 -> 2 x: read after write",
            "1 -> 3 x: write after write",
            "2 -> 3 x: write after read",
            "2 -> 4 y: read after write",
            "4 -> 5 buffer 3: write after write",
            "4 -> 6 buffer 3: write after write",
        ];
        assert_eq!(edges(&report), expected);
    }
}

#[test]
fn events_barriers_and_in_order_queues_make_edges() {
    let report = traced(|queue| {
        let in_order = Queue::builder().in_order().build()?;
        marker(queue, "1")?;
        marker(queue, "2")?.wait()?;
        queue.barrier()?;
        let fourth = marker(queue, "4")?;
        let fifth = marker(&in_order, "5")?;
        marker(&in_order.after([&fourth, &fifth, &fourth]), "6")?.wait()
    });
    let expected =
        ["1 -> 3 barrier", "2 -> 3 barrier", "3 -> 4 barrier", "4 -> 6 depends_on", "5 -> 6 depends_on, in-order"];
    assert_eq!(edges(&report), expected);
}

#[test]
fn buffers_that_share_a_variable_are_told_apart() {
    let report = traced(|queue| {
        for cells in [Buffer::<u32>::new(8)?, Buffer::new(8)?, Buffer::new(0)?] {
            queue.fill(&cells, 1)?;
            queue.parallel_for(cells.len(), kernel!(|i| cells[i] += 1))?;
        }
        queue.wait()
    });
    assert_eq!(edges(&report)[..2], ["1 -> 2 cells (1): read after write", "3 -> 4 cells (2): read after write"]);
}

/// The lines that Graphviz draws in each node, and on each edge.
fn drawn(report: &TraceReport) -> [Vec<Vec<String>>; 2] {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("trace.dot");
    report.save(&file).unwrap();
    let output = Command::new("dot").arg("-Tjson").arg(file).output().expect("Graphviz's `dot` is not on PATH");
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    let graph: Value = serde_json::from_slice(&output.stdout).unwrap();
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let lines =
        |part: &Value| list(&part["_ldraw_"]).iter().filter_map(|op| Some(op["text"].as_str()?.into())).collect();
    ["objects", "edges"].map(|key| list(&graph[key]).iter().map(lines).collect())
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_the_graph_and_hostile_names_as_text() {
    let [nodes, edges] = drawn(&diamonds(1));
    assert_eq!(Vec::from_iter(nodes.iter().map(|lines| &lines[0])), ["sow", "double", "square", "add", "check"]);
    assert_eq!((edges.len(), &*edges[0][0]), (5, "seed: read after write"));

    let [nodes, edges] = drawn(&hostile());
    assert_eq!((nodes.len(), edges.len()), (HOSTILE.len() + 1, 0));
    for (lines, (_, shown)) in nodes.iter().zip(HOSTILE) {
        assert_eq!((&*lines[0], lines.len()), (shown, 3));
    }
}
