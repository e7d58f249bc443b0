//! Jobs that we did not generate: a kernel from the user's source, and a closure that enqueues for itself.
//!
//! A closure is user code and may take seconds, so it never runs under a lane's lock. It gets a queue of its own, between
//! two commands of ours that order and time it, and a marker on a lane stands for all that.

use super::super::OpenCl;
use super::super::enqueue::{self, Calls, Wanted};
use super::super::ffi::{self, Raw};
use super::super::lane::Stamps;
use super::super::program::Value;
use super::super::request::Request;
use super::SourceProgram;
use crate::Result;
use crate::backend::locks::lock;
use crate::backend::{Address, Ticket};
use std::sync::{Arc, Mutex};

/// It is given a queue, and the memory behind each slot. It does not panic.
type Task = Box<dyn FnOnce(Raw, &[Raw]) -> Result<()> + Send>;

/// A closure that enqueues for itself. Its one run takes it.
pub(crate) struct NativeTask(Mutex<Option<Task>>);

impl NativeTask {
    pub fn new(task: Task) -> Self {
        Self(Mutex::new(Some(task)))
    }
}

pub(crate) struct SourceLaunch {
    pub program: Arc<SourceProgram>,
    pub entry: usize,
    /// One of the right kind for each parameter.
    pub arguments: Vec<Passed>,
    /// In OpenCL's order, and never zero.
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
}

pub(crate) enum Passed {
    Memory { slot: usize },
    Local { bytes: usize },
    Value(Vec<u8>),
}

impl SourceLaunch {
    /// # Safety
    /// The memory outlives the launch, and the user has vouched for the kernel.
    pub(in super::super) unsafe fn issue(&self, calls: &mut Calls<'_>, memory: &[Address]) -> Result<()> {
        let mut kernel = self.program.built.kernel(self.entry);
        for (position, argument) in self.arguments.iter().enumerate() {
            let value = match *argument {
                Passed::Memory { slot } => Value::Memory(enqueue::on_device(memory[slot])?),
                Passed::Local { bytes } => Value::Local(bytes),
                Passed::Value(ref bytes) => Value::Bytes(bytes),
            };
            // SAFETY: the API checked each argument against its parameter.
            unsafe { kernel.set(position, value)? };
        }
        // SAFETY: the arguments were set under this hold of the kernel's lock.
        unsafe { calls.launch_over(true, &kernel, &self.global, self.local.as_deref()) }
    }
}

impl OpenCl {
    /// # Safety
    /// As for [`Driver::enqueue`](crate::backend::Driver::enqueue), and the user has vouched for the task.
    pub(in super::super) unsafe fn host_guest(&self, job: &Request<'_>, task: &NativeTask) -> Result<Ticket> {
        let context = self.context()?;
        let events = self.wait_list(job, None)?;
        let waits = Vec::from_iter(events.iter().map(|event| event.raw()));
        let memory =
            job.memory.iter().map(|&address| Ok(enqueue::on_device(address)?.raw)).collect::<Result<Vec<_>>>()?;
        // After an error, this waits for whatever the task has enqueued.
        self.guests[usize::from(job.profiled)].with(context, |channel| {
            let mut opening = Calls::new(&channel.queue, &waits, job.times_or(Wanted::Nothing));
            opening.nothing(context, &mut channel.scratch)?;
            let task = lock(&task.0).take();
            task.map_or(Ok(()), |task| task(channel.queue.raw(), &memory))?;
            let mut closing = Calls::new(&channel.queue, &[], job.times_or(Wanted::Event));
            closing.nothing(context, &mut channel.scratch)?;
            ffi::flush(&channel.queue)?;

            let end = Vec::from_iter(closing.last.as_ref().map(|event| event.raw()));
            let stamps = opening.bracket.map(|[handed, returned]| Stamps {
                first: opening.last,
                last: closing.last.take(),
                handed,
                returned,
            });
            let lane = self.choose_lane(job);
            let _gate = self.close_gate(lane);
            // SAFETY: the marker touches no memory, and follows the closing command, and so all that the job must.
            let ticket = lane.ticket_for(unsafe { self.put_on(lane, job, &end, stamps)? });
            lane.note_long(ticket.serial);
            Ok(ticket)
        })
    }
}
