//! The page in Chromium, used with real keys and a real wheel in windows from a phone's to a large screen's.

use crate::browser::{assert_says, open};
use crate::chromium::{CONTROL, Page, SHIFT};
use crate::traced;
use serde_json::{Value, json};
use std::sync::mpsc;
use sycl_rs::metrics::{Meter, WallTime};
use sycl_rs::prelude::*;
use sycl_rs::{Result, TraceReport};

const WIDTHS: [u32; 3] = [390, 960, 1920];

fn at_each_width(report: &TraceReport, visit: impl Fn(&mut Page)) {
    for width in WIDTHS {
        println!("at {width} px");
        visit(&mut open(report, width));
    }
}

fn text_of(page: &mut Page, selector: &str) -> Value {
    page.eval(&format!("textOf({})", json!(selector)))
}

fn selected(page: &mut Page) -> Value {
    page.eval("timeline.selected && titleOf(timeline.selected)")
}

/// `join` #3 is submitted, then `quick` #1 ends, and then `slow` #2.
fn join_after_slow(queue: &Queue) -> Result<()> {
    let (left, right) = (Buffer::<u32>::new(4)?, Buffer::<u32>::new(4)?);
    let held_task = |name: &str, buffer: &Buffer<u32>| {
        let (release, released) = mpsc::channel::<()>();
        let event = queue.submit(|h| {
            h.name(name);
            h.host_task(h.write(buffer), move |_| _ = released.recv())
        });
        event.map(|event| (release, event))
    };
    let tasks = [held_task("quick", &left)?, held_task("slow", &right)?];
    let join = queue.submit(|h| {
        h.name("join");
        h.host_task((h.read(&left), h.read(&right), h.read(&right)), |_| ())
    })?;
    for (release, event) in tasks {
        drop(release);
        event.wait()?;
    }
    join.wait()
}

/// After [`join_after_slow`]: two kernels with the names that unnamed ones get, `bake` #6 which fails, a host accessor
/// #7 that is refused for that, and regions on nine threads with no name.
fn eventful() -> TraceReport {
    traced(|queue| {
        join_after_slow(queue)?;
        let residual = Buffer::<u32>::new(64)?;
        for name in ["applications.rs:120", "applications.rs:347"] {
            queue.submit(|h| {
                h.name(name);
                h.parallel_for(64, kernel!(|i| residual[i] += 1))
            })?;
        }
        queue.wait()?;
        let jar = Buffer::<u32>::new(4)?;
        let bake = queue.submit(|h| {
            h.name("bake");
            h.host_task(h.write(&jar), |_| Err("out of Biscuits"))
        })?;
        assert!(bake.wait().is_err() && jar.host_read().is_err());
        for _ in 0..9 {
            std::thread::spawn(|| Meter::new().with(WallTime).measure("chore", || ()).0).join().unwrap();
        }
        Ok(())
    })
}

/// Host tasks named `link`, each of which follows the one before.
fn chain(length: usize) -> TraceReport {
    traced(|queue| {
        let cells = Buffer::<u32>::new(4)?;
        for _ in 0..length {
            queue.submit(|h| {
                h.name("link");
                h.host_task(h.write(&cells), |_| ())
            })?;
        }
        queue.wait()
    })
}

#[test]
#[ignore = "needs Chromium"]
fn tab_passes_through_the_graph_and_the_summary_and_keys_open_what_it_reaches() {
    at_each_width(&eventful(), |page| {
        page.tab_to("#graph .node");
        page.press("Tab");
        page.press(" ");
        assert_eq!([selected(page), page.eval("focused()")], ["slow #2", "slow #2"]);
        page.press_with(SHIFT, "Tab");
        page.press("Enter");
        assert_eq!(selected(page), "quick #1");

        page.tab_to("#tables tr");
        let row = page.eval("focused()");
        page.press("Enter");
        assert_says(&row, &[text_of(page, "#details h2").as_str().unwrap()]);
        assert_eq!(page.eval("[focused(), selectedIsInView()]"), json!(["timeline", true]));
        page.press("Escape");
        assert_eq!(selected(page), Value::Null);
        page.tab_to("#tables table:last-child tr:last-child");
        let row = page.eval("focused()");
        page.press(" ");
        assert_says(&row, &[text_of(page, "#details h2").as_str().unwrap()]);
        assert_eq!(page.eval("timeline.selected.kind"), "region");
    });
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_is_cut_off_and_alike_things_can_be_told_apart() {
    at_each_width(&eventful(), |page| {
        page.tab_to("#timeline");
        for _ in 0..7 {
            page.press("n");
            assert_eq!(page.eval("cutOff()"), json!([]));
            assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth && selectedIsInView()"), true);
        }
        assert_says(&text_of(page, "#graph .node"), &["applicati…:120#4", "applicati…:347#5"]);
        assert_says(&page.eval("byId('keys').innerText"), &["zoom", "pan", "critical path", "Esc"]);
        let labels = page.eval("timeline.labels.map((label) => label.text)");
        let labels = labels.as_array().unwrap();
        assert_eq!([&labels[0], labels.last().unwrap()], ["Host", "other threads"]);
        assert!(labels.iter().all(|label| !label.as_str().unwrap().contains("ThreadId")), "{labels:?}");
    });
}

#[test]
#[ignore = "needs Chromium"]
fn a_command_says_what_it_waited_for_and_why_it_has_no_times() {
    at_each_width(&eventful(), |page| {
        page.tab_to("#timeline");
        page.write("nnn");
        assert_says(&text_of(page, "#details"), &["Waited for", "it ended last", "waits for slow #2"]);
        assert_eq!(page.eval("textsOf('#details td').filter((text) => text === 'Reads').length"), 2);
        page.press("w");
        assert_eq!(selected(page), "slow #2");
        page.write("nnnnn");
        assert_says(&text_of(page, "#details .failure"), &["not timed", "its writer, bake #6, failed"]);

        page.write("pppp");
        page.tab_to("#details .jump");
        page.press("Enter");
        assert_eq!([selected(page), page.eval("focused()")], ["slow #2", "details"]);
    });
}

#[test]
#[ignore = "needs Chromium"]
fn the_search_counts_and_finds_numbers_failures_and_buffers() {
    at_each_width(&eventful(), |page| {
        page.tab_to("#warnings button");
        page.press("Enter");
        assert_eq!(selected(page), "bake #6");

        page.tab_to("#find");
        let mut search = |query: &str| {
            page.eval("inputById('find').select()");
            page.write(query);
            let count = text_of(page, "#found");
            page.press("Enter");
            [count, selected(page)]
        };
        assert_eq!(search("#3"), ["1 match", "join #3"]);
        assert_eq!(search("#99"), ["no match", "join #3"]);
        assert_eq!(search("fail"), ["1 match", "bake #6"]);
        assert_eq!(search("residual")[1], "applications.rs:120 #4");
        assert_eq!(search("of biscuit"), ["1 match", "bake #6"]);
        assert_eq!(search("APPLICATIONS.rs:3")[1], "applications.rs:347 #5");
        assert_eq!(search("chore"), ["9 matches", "chore"]);
        page.press_with(SHIFT, "Enter");
        assert_eq!(text_of(page, "#found"), "9 of 9");
    });
}

#[test]
#[ignore = "needs Chromium"]
fn the_critical_path_can_be_walked_from_end_to_end() {
    at_each_width(&chain(60), |page| {
        page.tab_to("#timeline");
        for step in 1..=60 {
            page.press("c");
            assert_eq!(text_of(page, "#details .badge"), format!("Step {step} of 60 on the critical path"));
            assert_eq!(page.eval("selectedIsInView()"), true);
        }
        page.press("c");
        page.press_with(SHIFT, "C");
        assert_says(&text_of(page, "#steps [aria-current=true]"), &["link #59"]);

        page.tab_to("#previous-step");
        page.write("   ");
        assert_eq!([selected(page), page.eval("focused()")], ["link #56", "previous-step"]);
        assert_eq!(text_of(page, "#path-caption"), "Steps 51 to 60 of 60");
        page.tab_to("#earlier-steps");
        page.press("Enter");
        page.tab_to("#steps li:nth-child(2) button");
        assert_says(
            &page.eval("focused()"),
            &["link #2", page.eval("formatTime(commands[1].duration)").as_str().unwrap()],
        );
        page.press("Enter");
        assert_eq!(selected(page), "link #2");
        assert_eq!(page.eval("[selectedIsInView(), cutOff()]"), json!([true, []]));

        page.tab_to("#longest-step button");
        page.press("Enter");
        assert_eq!(page.eval("commands.every((item) => item.duration <= timeline.selected.duration)"), true);
    });
}

#[test]
#[ignore = "needs Chromium"]
fn zooming_keeps_the_selected_command_whole_and_the_wheel_scrolls_the_page() {
    at_each_width(&eventful(), |page| {
        page.tab_to("#timeline");
        page.write("nnn");
        for key in ["+"; 30].into_iter().chain(["-"; 3]) {
            page.press(key);
            assert_eq!(page.eval("selectedIsInView()"), true);
        }
        page.write(&"+".repeat(3));
        assert_eq!(page.eval("timeline.length < 2 * Math.max(timeline.selected.duration, CLOSEST)"), true);
        page.press("w");
        assert_eq!([selected(page), page.eval("selectedIsInView()")], [json!("slow #2"), json!(true)]);

        let over_the_plot = page.eval("Object.values(middleOf(timeline.selected))");
        let over_the_plot: [f64; 2] = serde_json::from_value(over_the_plot).unwrap();
        let length = page.eval("timeline.length");
        page.turn_wheel(CONTROL, over_the_plot, -100);
        page.wait_until(&format!("timeline.length < {length}"));
        let (length, scrolled) = (page.eval("timeline.length"), page.eval("scrollY"));
        page.turn_wheel(0, over_the_plot, 100);
        page.wait_until(&format!("scrollY > {scrolled}"));
        assert_eq!(page.eval("timeline.length"), length);
    });
}
