//! What needs a process of its own: starting, exiting, the environment and the allocator.
//!
//! The program runs itself once for each scenario, on that process's main thread, and checks how it ended.

mod backlog;
mod checker;
#[cfg(target_os = "linux")]
mod fork;
mod observers;
#[cfg(target_os = "linux")]
mod threads;
mod traces;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, LazyLock, OnceLock, mpsc};
use std::thread;
use std::time::Duration;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Counts the bytes in use and their peak, and gives bytes an odd address, as an allocator may.
struct Awkward(AtomicUsize, AtomicUsize);

impl Awkward {
    /// Forgets the peak so far, and returns the bytes in use.
    fn start_peak(&self) -> usize {
        let now = self.0.load(Relaxed);
        self.1.store(now, Relaxed);
        now
    }
}

#[global_allocator]
static ALLOCATOR: Awkward = Awkward(AtomicUsize::new(0), AtomicUsize::new(0));

fn widened(layout: Layout) -> (Layout, usize) {
    let skip = usize::from(layout.align() == 1);
    (Layout::from_size_align(layout.size() + skip, layout.align() + skip).unwrap(), skip)
}

// SAFETY: each block is the system's, less a first byte if it needs no alignment.
unsafe impl GlobalAlloc for Awkward {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.1.fetch_max(self.0.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        let (layout, skip) = widened(layout);
        // SAFETY: the size is no smaller than the caller's, which is not zero.
        let block = unsafe { System.alloc(layout) };
        if block.is_null() { block } else { block.wrapping_add(skip) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        let (layout, skip) = widened(layout);
        // SAFETY: this undoes `alloc`.
        unsafe { System.dealloc(start.sub(skip), layout) };
    }
}

/// Each fault has the line where it happens, which is not its kernel's first.
#[rustfmt::skip]
fn faults_under_the_programs_own_hook() -> Result<()> {
    let (queue, zero) = (Queue::new()?, Buffer::<u32>::new(1)?);
    queue.single_task(kernel!(|| zero[0] = 0))?.wait()?;
    std::panic::set_hook(Box::new(|_| {}));
    let mut faults = Vec::new();
    for choice in 0..5 {
        let first = line!();
        let launch = queue.single_task(kernel!(|| match choice {
            0 => zero[0] = 1 / zero[0],
            1 => zero[0] %= zero[0],
            2 => assert!(zero[0] > 0),
            3 => zero[0] = zero[0].checked_sub(1).unwrap(),
            _ => zero[0] = zero[0].checked_sub(1).expect("it is zero"),
        }))?;
        faults.push((launch.wait().unwrap_err().to_string(), first + 2 + choice));
        zero.host_write_no_init()?[0] = 0;
    }
    drop(std::panic::take_hook());
    for (fault, line) in faults {
        assert!(fault.contains(&format!("{}:{line}: ", file!())), "{fault}");
    }
    Ok(())
}

/// Leaves kernels on the device, the first of them being compiled, and commands that can never start.
fn leave_work(queue: &Queue) -> Result<()> {
    let (cells, gate) = (queue.malloc_device::<u32>(1 << 16)?, UserEvent::new());
    for _ in 0..200 {
        queue.parallel_for(cells.len(), kernel!(|i| cells[i] = cells[i].wrapping_mul(5).wrapping_add(1)))?;
    }
    queue.submit(|h| h.host_task(h.read(&cells), |_| thread::sleep(Duration::MAX)))?;
    queue.after([&gate.event()]).fill(&cells, 0)?;
    std::mem::forget(gate);
    Ok(())
}

fn start_an_endless_kernel() -> Result<()> {
    let flag = Buffer::<u32>::new(1)?;
    let event = Queue::new()?.parallel_for(1, kernel!(|i| while flag.atomic(i).load(Relaxed) == 0 {}))?;
    assert!(!event.wait_timeout(Duration::from_millis(200))?);
    Ok(())
}

/// Fails a host task, and makes sure that it has, without looking at the failure.
fn fail_unseen(queue: &Queue) -> Result<()> {
    let task = queue.submit(|h| h.host_task((), |()| Err("the disk is full")))?;
    while task.status() != CommandStatus::Failed {
        thread::yield_now();
    }
    Ok(())
}

/// Returns while a worker, which had the last hold on a failure, waits for its turn to write the report.
fn exit_during_a_report() -> Result<()> {
    let (is_locked, locked) = mpsc::channel();
    thread::spawn(move || {
        let _stream = std::io::stderr().lock();
        is_locked.send(()).unwrap();
        thread::sleep(Duration::from_millis(500));
    });
    locked.recv().unwrap();
    let (queue, gate) = (Queue::new()?, UserEvent::new());
    let (has_run, run) = mpsc::channel();
    let task = move |()| has_run.send(()).map_or(Ok(()), |()| Err("the disk is full"));
    queue.after([&gate.event()]).submit(|h| h.host_task((), task))?;
    drop(queue);
    gate.complete();
    run.recv().unwrap();
    thread::sleep(Duration::from_millis(200));
    Ok(())
}

fn scenario(name: &str) -> Result<()> {
    static QUEUE: OnceLock<Queue> = OnceLock::new();
    let static_queue = || QUEUE.get_or_init(|| Queue::new().unwrap());
    match name {
        "return" => leave_work(&Queue::new()?)?,
        "static" => leave_work(static_queue())?,
        "exit" => leave_work(&Queue::new()?).map(|()| std::process::exit(0))?,
        "exit from a thread" => thread::spawn(|| scenario("exit")).join().unwrap()?,
        "unseen" => fail_unseen(&Queue::new()?)?,
        "unseen in a static" => fail_unseen(static_queue())?,
        "unseen by a worker" => exit_during_a_report()?,
        "unseen by a handler" => {
            let queue = Queue::builder().async_handler(|error| eprintln!("{error}")).build()?;
            let (cell, gate) = (Buffer::<u8>::new(1)?, UserEvent::new());
            let held = cell.host_write()?;
            queue.after([&gate.event()]).prefetch(&cell)?;
            gate.fail("the disk is full");
            drop((queue, held));
            std::process::exit(0);
        }
        "bound" => {
            let (mut values, gate) = ([1], UserEvent::new());
            let bound = Buffer::bind(&mut values);
            Queue::new()?.after([&gate.event()]).fill(&bound, 2)?;
            drop((gate, bound));
            assert_eq!(values, [1]);
        }
        "first listing" => {
            let start = Barrier::new(4);
            let list = || (start.wait(), Device::all()).1;
            let lists = thread::scope(|scope| [(); 4].map(|()| scope.spawn(list)).map(|thread| thread.join().unwrap()));
            assert!(lists.iter().all(|list| *list == lists[0]));
            print!("{:?}", lists[0]);
        }
        "default" => print!("{}", Device::preferred()?),
        "realign" => {
            let bytes = Buffer::from_iter(0..16u8);
            let before = bytes.host_read()?;
            assert!(!before.as_ptr().cast::<u16>().is_aligned());
            let words = bytes.reinterpret::<u64>()?;
            Queue::new()?.parallel_for(2, kernel!(|i| words[i] = !words[i]))?;
            assert_eq!(before[15], 15);
            drop(before);
            assert!(words.host_read()?.as_ptr().is_aligned());
            assert_eq!(bytes.into_vec()?, Vec::from_iter((0..16u8).map(|byte| !byte)));
        }
        "frames" => {
            let (queue, frame, cells) = (Queue::new()?, vec![1u8; 4 << 20], Buffer::new(4 << 20)?);
            for _ in 0..150 {
                queue.copy_from_slice(&frame, &cells)?;
                (0..4).try_for_each(|value| queue.fill(&cells, value).map(drop))?;
                assert!(ALLOCATOR.0.load(Relaxed) < 256 << 20);
            }
            queue.wait()?;
        }
        "busy workers" => observers::busy_workers()?,
        "kept events" => {
            let queue = Queue::builder().enable_profiling().build()?;
            let use_a_buffer = |_| queue.fill(Buffer::from(vec![0u8; 1 << 16]), 1);
            let events = (0..2000).map(use_a_buffer).collect::<Result<Vec<_>>>()?;
            queue.wait()?;
            // The buffers were 125 MiB. The thread that retired the last of them may still be letting go.
            while ALLOCATOR.0.load(Relaxed) > 4 << 20 {
                thread::yield_now();
            }
            assert!(events.iter().all(|event| event.get_profiling_info::<CommandEnd>().is_ok()));
        }
        "totals" => observers::totals()?,
        #[cfg(feature = "tracing")]
        "spans" => observers::spans::scenario()?,
        "print" => {
            let (queue, scale) = (Queue::new()?, 0.5f32);
            let greet = kernel!(|i| {
                if i == 2 {
                    print!("{i:>3} {:+.2e} {:?}", scale * 3.0, (Some('é'), Int2::new(-1, 2)));
                    println!(" {{%s}}");
                    eprintln!("{}", i == 2);
                }
            });
            queue.parallel_for(4, greet)?.wait()?;
        }
        "panic hook" => faults_under_the_programs_own_hook()?,
        "flood" => Queue::new()?.parallel_for(1_000_000, kernel!(|i| println!("item {i:07}")))?.wait()?,
        "endless kernel" => thread::spawn(start_an_endless_kernel).join().unwrap()?,
        "endless kernel, and exit from a thread" => {
            start_an_endless_kernel()?;
            thread::spawn(|| std::process::exit(0)).join().unwrap()
        }
        #[cfg(target_os = "linux")]
        "refused threads" => threads::scenario()?,
        #[cfg(target_os = "linux")]
        _ if name.starts_with("fork") => fork::scenario(name)?,
        _ if name.starts_with("backlog") => backlog::scenario(name)?,
        _ if name.starts_with("checker") => checker::scenario(name)?,
        _ if name.starts_with("trace") => traces::scenario(name)?,
        _ => panic!("there is no scenario `{name}`"),
    }
    Ok(())
}

/// Returns whether a scenario succeeded, and what it printed on each stream.
fn run(name: &str, environment: &[(&str, &str)]) -> (bool, String, String) {
    // As it was before OpenCL was loaded: Khronos's loader cuts `OCL_ICD_FILENAMES` short in place.
    static INHERITED: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| std::env::vars_os().collect());
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.envs(INHERITED.iter().cloned());
    command.args(["--scenario", name]).envs(environment.iter().copied()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (child, (finished, result)) = (command.spawn().unwrap(), mpsc::channel());
    let id = child.id().to_string();
    // Reading while it runs keeps a full pipe from stopping it.
    thread::spawn(move || finished.send(child.wait_with_output().unwrap()));
    let output = result.recv_timeout(Duration::from_secs(120)).unwrap_or_else(|_| {
        let [program, options @ ..] = if cfg!(windows) { ["taskkill", "/f", "/pid"] } else { ["kill", "-s", "KILL"] };
        let killed = Command::new(program).args(options).arg(id).status();
        panic!("`{name}` hangs; killing it gave {killed:?}")
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    println!("{name} {environment:?}: {}", output.status);
    (output.status.success(), text(&output.stdout), text(&output.stderr))
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args());
    if let [_, flag, name] = &arguments[..]
        && flag == "--scenario"
    {
        return scenario(name);
    }
    let quietly = |output: &str| (true, output.to_owned(), String::new());
    for name in ["return", "static", "exit", "exit from a thread", "realign", "frames", "kept events", "totals"] {
        assert_eq!(run(name, &[]), quietly(""));
    }
    assert_eq!(run("busy workers", &[]), quietly(""));
    assert_eq!(run("panic hook", &[]), quietly(""));
    #[cfg(feature = "tracing")]
    assert_eq!(run("spans", &[]), quietly(""));
    for (name, words) in [
        ("unseen", "disk is full"),
        ("unseen by a worker", "disk is full"),
        ("unseen by a handler", "disk is full"),
        ("unseen in a static", "disk is full"),
        ("bound", "not written back"),
    ] {
        let (succeeded, _, errors) = run(name, &[]);
        assert!(succeeded && errors.lines().count() == 1 && errors.contains(words), "{errors}");
    }
    assert_eq!(run("print", &[]), (true, "  2 +1.50e0 (Some('é'), [-1, 2]) {%s}\n".into(), "true\n".into()));
    let (succeeded, output, errors) = run("flood", &[]);
    assert!(succeeded && errors.lines().count() == 1 && errors.contains("was cut at 1 MiB"), "{errors}");
    assert!((1 << 19..=1 << 20).contains(&output.len()) && output.lines().all(|line| line.len() == 12));

    // Only a device that was named gets this, since it would freeze a GPU that drives a screen.
    let named_device = std::env::var("SYCL_RS_DEVICE").unwrap_or("host".into());
    thread::scope(|scope| {
        for name in ["endless kernel", "endless kernel, and exit from a thread"] {
            let environment = [("SYCL_RS_DEVICE", named_device.as_str())];
            scope.spawn(move || assert!(run(name, &environment).0));
        }
    });
    #[cfg(target_os = "linux")]
    {
        fork::check();
        threads::check();
    }
    backlog::check();
    traces::check();
    checker::check();

    let all = Device::all();
    assert_eq!(run("first listing", &[]), quietly(&format!("{all:?}")));
    let default = |value: &str| run("default", &[("SYCL_RS_DEVICE", value)]);
    assert_eq!(default(""), quietly(all[0].name()));
    assert_eq!(default("HoSt"), quietly("Host"));
    assert_eq!(default(&all[0].name()[1..].to_uppercase()), quietly(all[0].name()));
    assert_eq!(default("opencl").0, all.len() > 1);
    assert_eq!(default("gpu").0, all[0].has(Aspect::Gpu));
    assert_eq!(default("host:0"), quietly("Host"));
    assert_eq!(default("opencl:0").0, all.len() > 1);
    for absent in ["host:1", "host:", "host:-1", "opencl:99", "opencl:99999999999999999999"] {
        assert!(default(absent).2.contains(&format!("no device matches SYCL_RS_DEVICE={absent};")), "{absent}");
    }
    let (succeeded, _, errors) = default("abacus");
    assert!(
        !succeeded && errors.contains("abacus") && all.iter().all(|device| errors.contains(device.name())),
        "{errors}"
    );
    Ok(())
}
