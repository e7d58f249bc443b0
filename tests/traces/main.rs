//! Traces of real runs on the default device, in every format. The ignored tests need Chromium and Graphviz.

mod browser;
mod chrome;
mod chromium;
mod graph;
mod keyboard;
mod recording;
mod roofline;

use std::sync::{Mutex, MutexGuard, PoisonError};
use sycl_rs::metrics::{Meter, UserClock, WallTime};
use sycl_rs::prelude::*;
use sycl_rs::{Result, TraceReport};

/// A trace sees the whole process, so only one test at a time may submit anything.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn traced(program: impl FnOnce(&Queue) -> Result<()>) -> TraceReport {
    let (_turn, trace) = (alone(), Trace::start());
    program(&Queue::new().unwrap()).unwrap();
    trace.finish()
}

fn marker(queue: &Queue, name: &str) -> Result<Event> {
    queue.submit(|h| {
        h.name(name);
        h.marker()
    })
}

/// Four kernels in a diamond, and a host task that reads their result, over and over within one region.
fn diamonds(rounds: usize) -> TraceReport {
    traced(|queue| {
        let cells = || Buffer::<u32>::new(1024);
        let (seed, left, right, sum) = (cells()?, cells()?, cells()?, cells()?);
        let region = Meter::new().with(WallTime).start("all rounds");
        for _ in 0..rounds {
            queue.parallel_for(
                1024,
                kernel!(
                    #[name = "sow"]
                    |i| seed[i] = i as u32
                ),
            )?;
            queue.parallel_for(
                1024,
                kernel!(
                    #[name = "double"]
                    |i| left[i] = 2 * seed[i]
                ),
            )?;
            queue.parallel_for(
                1024,
                kernel!(
                    #[name = "square"]
                    |i| right[i] = seed[i] * seed[i]
                ),
            )?;
            queue.parallel_for(
                1024,
                kernel!(
                    #[name = "add"]
                    |i| sum[i] = left[i] + right[i]
                ),
            )?;
            queue.submit(|h| {
                h.name("check");
                h.host_task(h.read(&sum), |sum| assert_eq!(sum[3], 15))
            })?;
        }
        queue.wait()?;
        region.finish();
        Ok(())
    })
}

/// Each name, and how it reads where control characters are spelt out.
const HOSTILE: [(&str, &str); 9] = [
    ("</script><script>document.title='owned'</script>", "</script><script>document.title='owned'</script>"),
    ("<!--<script>", "<!--<script>"),
    ("<img src=x onerror=alert(1)> &lt; {data}", "<img src=x onerror=alert(1)> &lt; {data}"),
    (r#"say "hi" \"]; a -> b; \"#, r#"say "hi" \"]; a -> b; \"#),
    (r"\N \G \l {a|<p> b}", r"\N \G \l {a|<p> b}"),
    ("two\nlines\r\t\0", r"two\nlines\r\t\u{0}"),
    ("\u{1b}[2J\u{9b}31m\u{7}\u{7f}", r"\u{1b}[2J\u{9b}31m\u{7}\u{7f}"),
    ("a\u{2028}b\u{202e}c\u{ffff}", r"a\u{2028}b\u{202e}c\u{ffff}"),
    ("größe 時間 🦀 __proto__", "größe 時間 🦀 __proto__"),
];

/// Each hostile name as that of a command, a region, a thread, a metric and its unit, and as a failure's message.
/// The last command has a name of a megabyte.
fn hostile() -> TraceReport {
    traced(|queue| {
        for (name, _) in HOSTILE {
            let task = queue.submit(|h| {
                h.name(name);
                h.host_task((), move |()| Err(name))
            })?;
            assert!(task.wait().is_err());
            let measure = move || Meter::new().with(UserClock::new(name, name)).measure(name, || ()).0;
            std::thread::Builder::new().name(name.replace('\0', "")).spawn(measure).unwrap().join().unwrap();
        }
        marker(queue, &"🦀".repeat(1 << 18))?.wait()
    })
}
