//! `SYCL_RS_TRACE`, however the program ends, and a trace's memory limit.

use super::{ALLOCATOR, run};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{env, fs, thread};
use sycl_rs::Result;
use sycl_rs::metrics::{Meter, WallTime};
use sycl_rs::prelude::*;

pub fn scenario(name: &str) -> Result<()> {
    if name == "trace limit" {
        return stay_within_the_limit();
    }
    env::set_current_dir(env::var("FOLDER").unwrap()).unwrap();
    if name == "trace after another" {
        // A file's time can lag the clock by a tick.
        thread::sleep(Duration::from_millis(50));
        fs::write(env::var("SYCL_RS_TRACE").unwrap(), "another's").unwrap();
    }
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(64)?);
    let clear = queue.submit(|h| {
        h.name("clear the cells");
        h.fill(h.write(&cells), 1)
    })?;
    clear.wait()?;
    // Neither a second queue nor a move to another folder changes the trace.
    env::set_current_dir("elsewhere").unwrap();
    Queue::new()?.barrier()?.wait()?;
    match name {
        "trace and return" | "trace after another" => Ok(()),
        "trace and exit" => std::process::exit(3),
        "trace and exit from a thread" => thread::spawn(|| std::process::exit(3)).join().unwrap(),
        "trace and abort" => std::process::abort(),
        "trace with a child" => {
            assert!(run("trace and return", &[]).0);
            queue.submit(|h| {
                h.name("only the parent");
                h.marker()
            })?;
            queue.wait()
        }
        "trace and panic" => panic!("on purpose"),
        "trace and lose the folder" => {
            fs::remove_dir_all("../doomed").unwrap();
            Ok(())
        }
        _ => panic!("there is no scenario `{name}`"),
    }
}

/// Long names, long failure messages and regions all count.
fn stay_within_the_limit() -> Result<()> {
    const LIMIT: usize = 1 << 20;
    let queue = Queue::builder().async_handler(drop).build()?;
    let (meter, long) = (Meter::new().with(WallTime), "é".repeat(5000));
    let trace = Trace::with_memory_limit(LIMIT);
    for _ in 0..600 {
        let marker = queue.submit(|h| {
            h.name(&long);
            h.marker()
        })?;
        meter.measure(&long, || marker.wait()).0?;
        let message = long.clone();
        assert!(queue.submit(|h| h.host_task((), |()| Err(message)))?.wait().is_err());
    }
    let report = trace.finish();
    assert!(report.to_string().contains("memory limit of 1.00 MiB"));
    queue.wait().unwrap_err();
    let before = ALLOCATOR.0.load(Relaxed);
    drop(report);
    let held = before - ALLOCATOR.0.load(Relaxed);
    assert!((LIMIT * 3 / 4..=LIMIT + LIMIT / 20).contains(&held), "{held}");
    Ok(())
}

/// The contents of the files `STEM.PROCESS.txt` in a folder.
fn traces_with_a_process_id(folder: &Path, stem: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if let [first, id, "txt"] = name.split('.').collect::<Vec<_>>()[..]
            && first == stem
            && id.parse::<u32>().is_ok()
        {
            found.push(fs::read_to_string(&path).unwrap());
        }
    }
    found
}

fn no_trace_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::create_dir(folder.join("elsewhere")).unwrap();
    let trace = |name, file: &str| run(name, &[("FOLDER", folder.to_str().unwrap()), ("SYCL_RS_TRACE", file)]).0;
    let read = |file: &str| fs::read_to_string(folder.join(file)).unwrap();

    assert!(trace("trace and return", "killed.txt"));
    let earlier = read("killed.txt");
    assert!(!trace("trace and abort", "killed.txt"));
    assert_eq!(read("killed.txt"), earlier);

    // The later run takes the place of the earlier one.
    assert!(trace("trace with a child", "killed.txt"));
    assert!(read("killed.txt").contains("only the parent"));
    let [child] = &traces_with_a_process_id(folder, "killed")[..] else { panic!("the child has no trace") };
    assert!(child.contains("clear the cells") && !child.contains("only the parent"));

    assert!(trace("trace after another", "late.txt"));
    assert_eq!(read("late.txt"), "another's");
    assert_eq!(traces_with_a_process_id(folder, "late").len(), 1);
}

pub fn check() {
    no_trace_is_lost();
    let folder = tempfile::tempdir().unwrap();
    for inner in ["elsewhere", "doomed", "folder.html"] {
        fs::create_dir(folder.path().join(inner)).unwrap();
    }
    let trace = |name, file: &str| run(name, &[("FOLDER", folder.path().to_str().unwrap()), ("SYCL_RS_TRACE", file)]);
    let absolute = folder.path().join("absolute.txt");
    for (name, file, beginning) in [
        ("trace and return", "größe 時間.HTML", "<!doctype html>"),
        ("trace and return", absolute.to_str().unwrap(), "2 commands"),
        ("trace and exit", "exit.Json", "{"),
        ("trace and exit from a thread", "thread.gv", "digraph"),
        ("trace and panic", "panic.dot", "digraph"),
    ] {
        let (succeeded, _, errors) = trace(name, file);
        assert_eq!((succeeded, errors.is_empty()), (name == "trace and return", name != "trace and panic"), "{errors}");
        let written = fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(written.starts_with(beginning) && written.contains("clear the cells"), "{name}: {written}");
    }
    assert_eq!(trace("trace and return", ""), (true, String::new(), String::new()));
    for (file, words) in [
        ("trace.png", ".html, .json, .dot or .txt"),
        ("1", ".html, .json, .dot or .txt"),
        ("absent/trace.html", "cannot write"),
        ("folder.html", "cannot write"),
    ] {
        let (succeeded, _, errors) = trace("trace and return", file);
        assert!(!succeeded && ["SYCL_RS_TRACE", file, words].iter().all(|part| errors.contains(part)), "{errors}");
        assert!(!folder.path().join(file).is_file());
    }
    // Wine and some versions of Windows keep a folder while a file in it is open, as the trace's is.
    if cfg!(unix) {
        let (succeeded, _, errors) = trace("trace and lose the folder", "doomed/trace.txt");
        assert!(succeeded && errors.lines().count() == 1 && errors.contains("cannot write"), "{errors}");
    }
    assert_eq!(fs::read_dir(folder.path().join("elsewhere")).unwrap().count(), 0);
    assert_eq!(run("trace limit", &[]), (true, String::new(), String::new()));
}
