//! Chrome's JSON, held to the rules by which Perfetto imports it.

use crate::{HOSTILE, diamonds, hostile, marker, traced};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::{Arc, Barrier};
use sycl_rs::TraceReport;
use sycl_rs::prelude::*;

fn events(report: &TraceReport, phase: &str) -> Vec<Value> {
    let root: Value = serde_json::from_str(&report.to_chrome_json()).unwrap();
    root["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == phase).cloned().collect()
}

fn nanoseconds(microseconds: &Value) -> u64 {
    (microseconds.as_f64().unwrap() * 1e3).round() as u64
}

fn place(event: &Value) -> (u64, u64) {
    (event["tid"].as_u64().unwrap(), nanoseconds(&event["ts"]))
}

fn end(slice: &Value) -> u64 {
    nanoseconds(&slice["ts"]) + nanoseconds(&slice["dur"])
}

#[test]
fn each_dependency_is_an_arrow_from_one_slice_to_a_later_one() {
    let report = diamonds(20);
    let slices = events(&report, "X");
    let at: HashMap<_, _> = slices.iter().map(|slice| (place(slice), slice)).collect();
    assert_eq!(at.len(), slices.len());
    assert!(slices.is_sorted_by(|a, b| a["tid"] != b["tid"] || end(a) <= place(b).1));

    let arrow = |(start, finish): (&Value, &Value)| {
        assert!(["id", "cat", "name"].iter().all(|key| start[key] == finish[key]) && finish["bp"] == "e");
        let (from, to) = (at[&place(start)], at[&place(finish)]);
        assert!(end(from) <= place(to).1, "{from} {to}");
        format!("{} -> {} ", from["args"]["command"], to["args"]["command"])
    };
    let arrows = Vec::from_iter(events(&report, "s").iter().zip(&events(&report, "f")).map(arrow));
    let dot = report.to_dot();
    assert!(arrows.len() == dot.matches(" -> ").count() && arrows.iter().all(|arrow| dot.contains(arrow)));
    assert_eq!(arrows[..5], ["1 -> 2 ", "1 -> 3 ", "2 -> 4 ", "3 -> 4 ", "4 -> 5 "]);
}

#[test]
fn commands_that_overlap_on_one_device_have_tracks_of_their_own() {
    let report = traced(|queue| {
        let together = Arc::new(Barrier::new(3));
        for together in std::iter::repeat_n(together, 3) {
            queue.submit(|h| h.host_task((), move |()| _ = together.wait()))?;
        }
        queue.wait()
    });
    let (slices, names) = (events(&report, "X"), events(&report, "M"));
    let name =
        |key: &str, slice: &Value| names.iter().find(|name| name[key] == slice[key]).unwrap()["args"]["name"].clone();
    assert!(slices.iter().all(|slice| name("pid", slice) == "Host"));
    assert_eq!(
        Vec::from_iter(slices.iter().map(|slice| name("tid", slice))),
        ["commands", "commands (2)", "commands (3)"]
    );
}

#[test]
fn slices_have_the_times_and_transfers_of_their_events() {
    let mut profiles = Vec::new();
    let report = traced(|_| {
        let cells = Buffer::from(vec![1u32; 4096]);
        for device in Device::all() {
            let queue = Queue::builder().device(&device).enable_profiling().build()?;
            profiles.push(queue.parallel_for(4096, kernel!(|i| cells[i] += 1))?.profile()?);
        }
        Ok(())
    });
    let slices = events(&report, "X");
    let having = |key: &'static str, number: usize| slices.iter().filter(move |slice| slice["args"][key] == number);
    let origin = profiles[0].start() - place(having("command", 1).next().unwrap()).1;
    for (profile, number) in profiles.iter().zip(1..) {
        let slice = having("command", number).next().unwrap();
        let stamp = |key: &str| slice["args"][key].as_u64().unwrap();
        let stamps = [stamp("submit_ns"), stamp("handed_ns"), place(slice).1, end(slice), stamp("complete_ns")];
        let expected = [profile.submit(), profile.handed(), profile.start(), profile.end(), profile.complete()];
        assert_eq!(stamps.map(|stamp| stamp + origin), expected);
        assert_eq!(having("for_command", number).count(), profile.transfers().len());
    }
}

#[test]
fn escapes_that_perfetto_misreads_are_spelt_another_way() {
    let names = [r"C:\", r"a\\", r#"a\"b"#, r"in/out\/"];
    let report = traced(|queue| names.into_iter().try_for_each(|name| marker(queue, name)?.wait()));
    let json = report.to_chrome_json();
    for spelling in [r#""C:\u005c""#, r#""a\\\u005c""#, r#""a\\\"b""#, r#""in/out\\/""#] {
        assert!(json.contains(spelling), "{spelling} in {json}");
    }
    let slices = events(&report, "X");
    assert!(names.iter().all(|name| slices.iter().any(|slice| slice["name"] == *name)));
}

#[test]
fn a_hostile_name_comes_back_as_it_was() {
    let slices = events(&hostile(), "X");
    for (name, _) in HOSTILE {
        let named = Vec::from_iter(slices.iter().filter(|slice| slice["name"] == name));
        assert_eq!(Vec::from_iter(named.iter().map(|slice| &slice["cat"])), ["host task", "region"]);
        assert!(named[0]["args"]["error"].as_str().unwrap().ends_with(name));
    }
    assert!(slices.iter().any(|slice| slice["name"] == "🦀".repeat(1000) + "…"));
}
