//! One twin of one bug on one tool, in a process of its own, because it may hang or crash there.

use crate::Result;
use crate::bugs::{Answer, Bug};
use argh::FromArgValue;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use sycl_rs::checker::Checker;
use sycl_rs::metrics::{Meter, ProcessCpuTime};
use sycl_rs::{Device, ErrorKind};

#[derive(Clone, Copy, FromArgValue)]
pub enum Tool {
    Checker,
    Oclgrind,
}

/// How the program ended.
#[derive(Clone, Copy, Debug, PartialEq, FromArgValue)]
pub enum Outcome {
    Right,
    Wrong,
    /// `submit` refused the kernel, so no device saw it.
    Refused,
    /// On the checker, a finding. Under Oclgrind, one of the checks that the library generates.
    Fault,
    Hang,
    Crash,
}

impl Outcome {
    /// An error that says nothing of the bug is passed on.
    pub fn of(result: &sycl_rs::Result<Answer>) -> Result<Self> {
        match result.as_ref().map_err(|error| error.root_cause()) {
            Ok(answer) => Ok(if answer.got == answer.expected { Self::Right } else { Self::Wrong }),
            Err(error) if error.kind() == ErrorKind::KernelNotSupported => Ok(Self::Refused),
            Err(error) if error.kind() == ErrorKind::KernelFault => Ok(Self::Fault),
            Err(error) => Err(error.clone().into()),
        }
    }
}

/// The child's side: it prints the outcome and its time on a processor. Starting the tool is not counted.
pub fn perform(tool: Tool, bug: Bug, items: usize, cured: bool, seed: u64) -> Result<()> {
    let device = match tool {
        Tool::Checker => Checker::new(seed).device(),
        Tool::Oclgrind => Device::select(|device| (device.platform().name() == "Oclgrind").then_some(0))
            .map_err(|_| "Oclgrind is not among the devices; set OPENCL_DYLIB_PATH to its liboclgrind-rt.so")?,
    };
    let region = Meter::new().with(ProcessCpuTime).start(bug.name);
    // SAFETY: both tools are simulators that check every access.
    let result = unsafe { bug.run(&device, items, cured) };
    let nanoseconds = region.finish().get("process CPU time")?;
    println!("{} {nanoseconds}", format!("{:?}", Outcome::of(&result)?).to_lowercase());
    Ok(())
}

#[derive(Clone, Copy)]
pub struct Trial {
    pub bug: Bug,
    pub items: usize,
    pub cured: bool,
    pub seed: u64,
    pub timeout: Duration,
}

pub struct Record {
    pub outcome: Outcome,
    /// The time on a processor, of all threads, unless it hung or crashed.
    pub time: Option<Duration>,
    /// The whole process's time on the clock.
    pub elapsed: Duration,
    /// Standard error, where Oclgrind writes its findings and the checker its warnings.
    pub log: String,
}

impl Trial {
    pub fn on_checker(&self) -> Result<Record> {
        self.watch(Command::new(std::env::current_exe()?).args(["--trial", "checker"]))
    }

    pub fn on_oclgrind(&self, flags: &[&str]) -> Result<Record> {
        self.watch(Command::new("oclgrind").args(flags).arg(std::env::current_exe()?).args(["--trial", "oclgrind"]))
    }

    fn watch(&self, command: &mut Command) -> Result<Record> {
        command.args([self.bug.name, "--items", &self.items.to_string(), "--seed", &self.seed.to_string()]);
        // A log can be longer than a pipe holds.
        let (mut file, mut log) = (tempfile::tempfile()?, String::new());
        command.args(self.cured.then_some("--cured")).stdout(Stdio::piped()).stderr(file.try_clone()?);
        let mut child =
            command.spawn().map_err(|why| format!("cannot run {}: {why}", command.get_program().display()))?;
        let (start, mut has_hung) = (Instant::now(), false);
        while child.try_wait()?.is_none() {
            if start.elapsed() > self.timeout {
                has_hung = true;
                child.kill()?;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let (elapsed, output) = (start.elapsed(), child.wait_with_output()?);
        file.rewind()?;
        file.read_to_string(&mut log)?;
        let (outcome, time) = match String::from_utf8(output.stdout)?.trim().split_once(' ') {
            Some((word, time)) => (Outcome::from_arg_value(word)?, Some(Duration::from_nanos(time.parse()?))),
            None if has_hung => (Outcome::Hang, None),
            None if output.status.code().is_none() => (Outcome::Crash, None),
            None => return Err(format!("a process for `{}` failed: {}", self.bug.name, log.trim()).into()),
        };
        Ok(Record { outcome, time, elapsed, log })
    }
}
