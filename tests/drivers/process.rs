//! What a driver does to the process as it starts is undone. With no role, the mock shows the installed driver's doings.

use super::*;
use libc::{SIGFPE, SIGINT, SIGSEGV, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH, c_int};
use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use sycl_rs::interop::Program;
use sycl_rs::{ErrorKind, Result};

const ROLES: [&str; 2] = ["", "intrudes"];

/// Takes the driver through its start, a context, a build and a launch.
fn use_the_driver() -> Result<Queue> {
    let (queue, cells) = (Queue::builder().async_handler(drop).build()?, Buffer::from(vec![1u32; 10_000]));
    assert!(sycl_rs_tests::is_opencl(queue.device()));
    queue.parallel_for(cells.len(), kernel!(|i| cells[i] += 1))?;
    assert_eq!(cells.to_vec()?, [2; 10_000]);
    Ok(queue)
}

#[test]
#[ignore = "needs PoCL"]
fn a_child_inherits_the_environment_that_the_program_had() {
    on_each(&ROLES, |_| {
        for (name, value) in [("MOCK_LIST", "first:second:third"), ("MOCK_KEPT", "ours"), ("MOCK_REMOVED", "ours")] {
            // SAFETY: this process runs no other test.
            unsafe { std::env::set_var(name, value) };
        }
        let inherited = || {
            let listing = Command::new("env").arg("-0").output().unwrap().stdout;
            BTreeSet::from_iter(String::from_utf8_lossy(&listing).split('\0').map(String::from))
        };
        let before = inherited();
        assert!(before.contains("MOCK_LIST=first:second:third"));
        Device::all();
        assert_eq!(Vec::from_iter(before.symmetric_difference(&inherited())), [""; 0]);
        use_the_driver()?;
        assert_eq!(Vec::from_iter(before.symmetric_difference(&inherited())), [""; 0]);
        Ok(())
    });
}

/// A bit for each signal that has come.
static CAUGHT: AtomicU32 = AtomicU32::new(0);

extern "C" fn catch(signal: c_int) {
    CAUGHT.fetch_or(1 << signal, SeqCst);
}

fn install(signal: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: the handlers here do only what a handler may.
    unsafe { libc::signal(signal, handler as usize) };
}

fn assert_caught(signal: c_int) {
    CAUGHT.store(0, SeqCst);
    // SAFETY: any signal may be raised.
    unsafe { libc::raise(signal) };
    assert_eq!(CAUGHT.load(SeqCst), 1 << signal);
}

/// The handler and the flags of each standard signal. Libc adds a flag of its own to each action that it sets.
fn actions() -> Vec<(usize, c_int)> {
    const ADDED_BY_LIBC: c_int = 0x0400_0000;
    // SAFETY: zeros are a valid action, and the call only writes one.
    let action = |signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        (action.sa_sigaction, action.sa_flags & !ADDED_BY_LIBC)
    };
    (1..32).map(action).collect()
}

#[test]
#[ignore = "needs PoCL"]
fn handlers_and_default_actions_survive() {
    on_each(&ROLES, |_| {
        for signal in [SIGINT, SIGFPE, SIGUSR2] {
            install(signal, catch);
        }
        let before = actions();
        Device::all();
        assert_eq!(actions(), before);

        install(SIGTERM, catch);
        let before = actions();
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| use_the_driver().unwrap());
            }
        });
        assert_eq!(actions(), before);
        for signal in [SIGINT, SIGFPE, SIGUSR2, SIGTERM] {
            assert_caught(signal);
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn a_handler_that_is_installed_during_a_build_stays() {
    extern "C" fn during_the_build(_: c_int) {
        install(SIGUSR1, catch);
    }
    on_each(&["intrudes"], |_| {
        install(SIGWINCH, during_the_build);
        use_the_driver()?;
        assert_caught(SIGUSR1);
        Ok(())
    });
}

/// Runs the calling test again, where `end` is to end the process, and returns how that went in these roles.
fn ending(roles: &str, end: impl FnOnce() -> Result<()>) -> Output {
    if std::env::var_os("SYCL_RS_TEST_CHILD").is_some() {
        // SAFETY: the call reads one limit. No core file is wanted.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
        panic!("the process went on, after {:?}", end());
    }
    sycl_rs_tests::mock::run_again(roles)
}

#[test]
#[ignore = "needs PoCL"]
fn a_stack_overflow_still_has_rusts_message() {
    fn descend(depth: u64) -> u64 {
        if std::hint::black_box(depth) == u64::MAX { 0 } else { std::hint::black_box(descend(depth + 1)) + 1 }
    }
    for roles in ROLES {
        let output = ending(roles, || use_the_driver().map(|_| _ = descend(0)));
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.signal() != Some(SIGSEGV) && errors.contains("has overflowed its stack"), "{output:?}");
    }
}

#[test]
#[ignore = "needs PoCL"]
fn our_kernels_divide_by_zero_with_no_handler() {
    on_each(&[""], |_| {
        let queue = use_the_driver()?;
        assert_eq!(actions()[SIGFPE as usize - 1].0, libc::SIG_DFL);
        for operands in [[7, 0], [i32::MIN, -1]] {
            let (operands, results) = (Buffer::from(operands.to_vec()), Buffer::<i32>::new(64)?);
            let event = queue
                .parallel_for(64, kernel!(|i| results[i] = operands[0] / operands[1] + operands[0] % operands[1]))?;
            assert_eq!(event.wait().unwrap_err().kind(), ErrorKind::KernelFault);
        }
        Ok(())
    });
}

/// OpenCL C gives the quotient no value, but says that it does not trap.
fn divide_by_zero_in_opencl_c() -> Result<()> {
    let queue = use_the_driver()?;
    let source = "kernel void divide(global int *cells) { cells[2] = cells[0] / cells[1]; cells[0] = 9; }";
    let kernel = Program::build(queue.device(), source, "")?.kernel("divide")?;
    let cells = Buffer::from(vec![7, 0, 0]);
    // SAFETY: the kernel stays inside the buffer.
    queue.submit(|h| unsafe { h.launch_source(&kernel, 1, &[&h.read_write(&cells)]) })?;
    assert_eq!(cells.to_vec()?[0], 9);
    Ok(())
}

#[test]
#[ignore = "needs PoCL"]
fn a_users_opencl_c_does_too_and_the_programs_handler_still_hears_the_rest() {
    on_each(&[""], |_| {
        install(SIGFPE, catch);
        divide_by_zero_in_opencl_c()?;
        assert_caught(SIGFPE);
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn with_no_handler_the_rest_still_end_the_process() {
    let output = ending("", || {
        divide_by_zero_in_opencl_c()?;
        eprintln!("divided");
        // SAFETY: any signal may be raised.
        unsafe { libc::raise(SIGFPE) };
        Ok(())
    });
    assert!(output.status.signal() == Some(SIGFPE) && output.stderr.ends_with(b"divided\n"), "{output:?}");
}
