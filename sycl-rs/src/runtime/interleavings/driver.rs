//! A simulated device. It puts each job on any lane, and runs it only when it must, so a missing edge gives wrong data.

use super::sync::{Mutex, yield_now};
use crate::backend::{
    Address, DeviceInfo, DeviceMemory, Driver, Finished, Handle, Handover, HostMemory, HostPointer, Job, Patience,
    PreparedWork, Ticket, Work, host,
};
use crate::graph::Place;
use crate::{Error, ErrorKind, Result};
use shuttle::rand::{Rng, thread_rng};
use std::ops::Range;

/// A fill with this byte faults, which is known only when it is collected.
pub(super) const FAULTS: u8 = 0xfa;
/// A fill with this byte cannot be enqueued.
pub(super) const REFUSED: u8 = 0xfb;

struct Pending {
    tag: u32,
    after: Vec<Ticket>,
    /// The address to copy from, or the byte to fill with; and the addresses to write.
    effect: Option<(Result<usize, u8>, Range<usize>)>,
}

#[derive(Default)]
struct Lane {
    jobs: Vec<Pending>,
    ran: usize,
    collected: usize,
}

#[derive(Default)]
pub(super) struct Simulated {
    lanes: Mutex<[Lane; 2]>,
    pub uploaded: Mutex<usize>,
}

fn run_until(lanes: &mut [Lane; 2], ticket: Ticket) {
    let lane = ticket.lane as usize;
    while lanes[lane].ran < ticket.serial as usize {
        let index = lanes[lane].ran;
        lanes[lane].jobs[index].after.clone().into_iter().for_each(|before| run_until(lanes, before));
        if let Some((from, to)) = &lanes[lane].jobs[index].effect {
            let at = std::ptr::with_exposed_provenance_mut::<u8>;
            // SAFETY: the scheduler keeps a job's memory until the job is collected.
            unsafe {
                from.map_or_else(
                    |byte| at(to.start).write_bytes(byte, to.len()),
                    |from| at(to.start).copy_from(at(from), to.len()),
                )
            };
        }
        lanes[lane].ran += 1;
    }
}

fn address(memory: Handle, offset: usize) -> *mut u8 {
    memory.raw.cast::<u8>().wrapping_add(offset)
}

impl Simulated {
    pub fn is_idle(&self) -> bool {
        self.lanes.lock().iter().all(|lane| lane.collected == lane.jobs.len())
    }
}

impl Driver for Simulated {
    fn info(&self) -> &DeviceInfo {
        host::device().info()
    }

    fn has_timer(&self) -> bool {
        true
    }

    fn pair_clocks(&self) -> Option<crate::profile::clock::ClockReading> {
        None
    }

    unsafe fn run_aside(&self, _: &PreparedWork, _: &[Address]) -> Result<()> {
        unreachable!("no scenario has counters")
    }

    fn place(&self) -> Place {
        Place::device(0).unwrap()
    }

    fn prepare(&self, work: Work, _: bool) -> Result<PreparedWork> {
        work.prepare_kernel(|_| Err(Error::new(ErrorKind::KernelNotSupported, "it only copies and fills")))
    }

    fn has_room(&self, _: usize) -> bool {
        thread_rng().gen_ratio(3, 4)
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceMemory> {
        let memory = HostMemory::adopt(vec![0xcc_u8; bytes]);
        Ok(DeviceMemory { handle: Handle { raw: memory.start().cast(), id: 1 }, _owner: Box::new(memory) })
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<HostMemory> {
        HostMemory::zeroed(bytes, 1)
    }

    unsafe fn zero(&self, memory: Handle, range: Range<usize>) -> Result<()> {
        yield_now();
        // SAFETY: the caller lends the range.
        unsafe { address(memory, range.start).write_bytes(0, range.len()) };
        Ok(())
    }

    unsafe fn upload(&self, from: HostPointer, memory: Handle, range: Range<usize>) -> Result<()> {
        *self.uploaded.lock() += range.len();
        // SAFETY: the caller lends both sides.
        unsafe { address(memory, range.start).copy_from(from.start, range.len()) };
        Ok(())
    }

    unsafe fn download(
        &self,
        memory: Handle,
        range: Range<usize>,
        to: HostPointer,
        behind: Option<Ticket>,
    ) -> Result<()> {
        let mut lanes = self.lanes.lock();
        behind.into_iter().for_each(|ticket| run_until(&mut lanes, ticket));
        // SAFETY: the caller lends both sides.
        unsafe { to.start.copy_from(address(memory, range.start), range.len()) };
        Ok(())
    }

    unsafe fn enqueue(&self, job: Job<'_>) -> Result<Handover> {
        let start = |slot: usize, offset| match job.memory[slot] {
            Address::Host(start) => start.expose_provenance() + offset,
            Address::Device(memory) => address(memory, offset).expose_provenance(),
        };
        let effect = match job.work {
            Work::Fill { pattern, .. } if pattern[0] == REFUSED => {
                return Err(Error::new(ErrorKind::Runtime, "refused"));
            }
            Work::Fill { to, pattern } => Some((Err(pattern[0]), to)),
            Work::Copy { from, to } => Some((Ok(start(from.slot, from.area.offset)), to)),
            _ => None,
        };
        let effect =
            effect.map(|(from, to)| (from, start(to.slot, to.area.offset)..start(to.slot, to.area.bounds().end)));
        let lane = thread_rng().gen_range(0..2);
        let jobs = &mut self.lanes.lock()[lane].jobs;
        jobs.push(Pending { tag: job.tag, after: job.after.to_vec(), effect });
        Ok(Handover::Enqueued(Ticket { lane: lane as u32, serial: jobs.len() as u64 }))
    }

    fn collect(&self, id: u32, patience: Patience) -> Vec<Finished> {
        let mut lanes = self.lanes.lock();
        let lane = &lanes[id as usize];
        let serial = match patience {
            Patience::Until(serial) => serial as usize,
            Patience::Oldest => lane.jobs.len().min(lane.collected + 1),
            Patience::Glance | Patience::Poll => thread_rng().gen_range(0..=lane.jobs.len()),
        };
        run_until(&mut lanes, Ticket { lane: id, serial: serial as u64 });
        let lane = &mut lanes[id as usize];
        let finished = |index: usize| {
            let faulted = matches!(lane.jobs[index].effect, Some((Err(FAULTS), _)));
            let result = if faulted { Err(Error::new(ErrorKind::KernelFault, "fault")) } else { Ok(()) };
            Finished { tag: lane.jobs[index].tag, serial: index as u64 + 1, result: result.map(|()| None) }
        };
        let finished = (lane.collected..lane.ran).map(finished).collect();
        lane.collected = lane.ran;
        finished
    }

    fn has_started(&self, ticket: Ticket) -> bool {
        self.lanes.lock()[ticket.lane as usize].ran as u64 >= ticket.serial
    }
}
