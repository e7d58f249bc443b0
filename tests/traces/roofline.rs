//! What a trace makes of counters: bandwidths, and the roofline.

use crate::browser::{assert_says, open};
use crate::{HOSTILE, traced};
use serde_json::Value;
use sycl_rs::TraceReport;
use sycl_rs::prelude::*;

const ITEMS: usize = 1 << 16;

/// A kernel that only streams, one that only computes, and one that has next to nothing to do, under a hostile name.
fn three_kernels() -> TraceReport {
    traced(|_| {
        let queue = Queue::builder().in_order().enable_counters().build()?;
        let (cells, unread) = (Buffer::<f32>::new(16 * ITEMS)?, Buffer::<f32>::new(ITEMS)?);
        queue.submit(|h| {
            h.name("stream");
            h.read(&unread);
            let items = if h.device().has(Aspect::Checking) { ITEMS } else { cells.len() };
            h.parallel_for(items, kernel!(|i| cells[i] += 1.0))
        })?;
        queue.submit(|h| {
            h.name("compute");
            h.parallel_for(ITEMS / 16, kernel!(|i| cells[i] = (0..1000).fold(cells[i], |x, _| x.mul_add(0.5, 1.0))))
        })?;
        queue.submit(|h| {
            h.name(HOSTILE[0].0);
            h.single_task(kernel!(|| cells[0] = 0.0))
        })?;
        queue.wait()
    })
}

#[test]
fn a_counted_kernel_has_its_real_bytes_and_its_rehearsal_is_not_traced() {
    let report = three_kernels();
    assert!(report.to_string().starts_with("3 commands"), "{report}");
    let json: Value = serde_json::from_str(&report.to_chrome_json()).unwrap();
    let is_compute = |event: &&Value| event["name"] == "compute" && event["ph"] == "X";
    let arguments = &json["traceEvents"].as_array().unwrap().iter().find(is_compute).unwrap()["args"];
    assert_eq!(arguments["bytes"], 8 * ITEMS / 16);
    assert_eq!(arguments["float operations"], 2000 * ITEMS / 16);
}

#[test]
fn the_summary_sets_each_counted_kernel_against_the_peaks() {
    let summary = three_kernels().to_string();
    let line_of = |start: &str| summary.lines().find(|line| line.starts_with(start)).unwrap_or_default();
    assert!(line_of("stream").ends_with("B/s"), "{summary}");
    if Device::preferred().unwrap().has(Aspect::Checking) {
        assert!(summary.contains("Checker has no peaks"), "{summary}");
        assert!(line_of("  compute: ").contains("8192000 float operations"), "{summary}");
    } else {
        // The peaks are measured, so on a large GPU these kernels are too short for anything but a launch to bound them.
        assert!(summary.contains(" peaks at ") && line_of("  compute: ").ends_with("FLOP/s)"), "{summary}");
        assert!(!line_of("  compute: ").contains("memory"), "{summary}");
        assert!(line_of(&format!("  {}: ", HOSTILE[0].1)).contains("launch"), "{summary}");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_draws_the_roofline_at_any_width_and_keeps_names_as_text() {
    let report = three_kernels();
    // A kernel without float operations has no point, and the checking device has no chart.
    let points = if Device::preferred().unwrap().has(Aspect::Checking) { 0 } else { 2 };
    for width in [390, 1920] {
        let mut page = open(&report, width);
        let list = page.eval("document.querySelector('.roofline ol').textContent");
        assert_says(&list, &["stream: ", "compute: ", HOSTILE[0].1]);
        let inside = "[...document.querySelectorAll('.roofline circle')].filter((dot) => {
            const [own, chart] = [dot, dot.ownerSVGElement].map((it) => it.getBoundingClientRect());
            return own.left > chart.left && own.right < chart.right && own.top > chart.top && own.bottom < chart.bottom;
        }).length";
        assert_eq!(page.eval(inside), points);
        assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    }
}
