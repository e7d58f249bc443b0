//! The races that are checked.

use super::allocation::{Allocation, ElementRules, Placement};
use super::command::{Command, Mode, Requirement};
use super::driver::{FAULTS, REFUSED, Simulated};
use super::queue::{QueueProperties, QueueState};
use super::scheduler::{HostAccess, Scheduler, Stage};
use super::signal::Signal;
use super::sync;
use crate::backend::{Backend, HostMemory, Operand, Work, host};
use crate::graph::Area;
use crate::{Error, ErrorKind, Result};
use shuttle::rand::{Rng, thread_rng};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::{Barrier, mpsc};
use shuttle::{Config, FailurePersistence, Runner, thread};
use std::sync::Arc;
use std::time::Duration;

/// The schedules that each of the two strategies tries on each scenario.
const SCHEDULES: usize = 500;

/// One byte of data.
type Cell = Arc<Allocation>;

#[derive(Clone)]
struct World {
    scheduler: Scheduler,
    driver: Arc<Simulated>,
    device: Arc<QueueState>,
    host: Arc<QueueState>,
}

fn check(scenario: fn(World)) {
    let run = move || {
        if thread_rng().r#gen() {
            sync::stop_time();
        }
        let driver = Arc::new(Simulated::default());
        let properties = QueueProperties { handler: Some(Arc::new(drop)), ..QueueProperties::default() };
        let queue = |backend| Arc::new(QueueState::new(backend, properties.clone()));
        let (device, host) = (queue(Backend::Driver(driver.clone())), queue(Backend::Native(host::device().clone())));
        let world = World { scheduler: Scheduler::new(), driver, device, host };
        scenario(world.clone());
        // Shuttle's threads share their thread-locals, so no handler may be left to run when they interleave.
        for queue in [&world.device, &world.host] {
            world.scheduler.wait_for_queue(queue).unwrap();
            let _ = queue.deliver_failures();
        }
        sync::let_time_pass();
    };
    let mut config = Config::new();
    (config.stack_size, config.failure_persistence) = (256 << 10, FailurePersistence::Print);
    Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), config.clone()).run(run);
    Runner::new(PctScheduler::new_from_seed(1, 4, SCHEDULES), config).run(run);
}

fn cell(value: u8) -> Cell {
    Allocation::new(
        1,
        ElementRules { alignment: 1, take_any_bits: true },
        Some(HostMemory::adopt(vec![value])),
        Placement::Roaming,
    )
}

fn need(cell: &Cell, mode: Mode) -> Requirement {
    Requirement { allocation: cell.clone(), area: Area::contiguous(0, 1), mode }
}

fn slot(slot: usize) -> Operand {
    Operand { slot, area: Area::contiguous(0, 1) }
}

fn kind(signal: &Signal) -> Option<ErrorKind> {
    signal.outcome().unwrap().as_ref().err().map(|failure| failure.reveal().kind())
}

impl World {
    fn spawn<R: Send + 'static>(&self, body: impl FnOnce(World) -> R + Send + 'static) -> thread::JoinHandle<R> {
        let world = self.clone();
        thread::spawn(move || body(world))
    }

    fn fill(&self, to: &Cell, value: u8, after: &[Arc<Signal>]) -> Arc<Signal> {
        let work = Work::Fill { to: slot(0), pattern: vec![value] };
        let command = Command::work(&self.device, work, &mut [need(to, Mode::Overwrite)].into_iter().collect());
        self.scheduler.submit(command.unwrap(), after).unwrap()
    }

    fn copy(&self, queue: &Arc<QueueState>, from: &Cell, to: &Cell) -> Arc<Signal> {
        let mut needs = [need(from, Mode::Read), need(to, Mode::Overwrite)].into_iter().collect();
        let command = Command::work(queue, Work::Copy { from: slot(0), to: slot(1) }, &mut needs);
        self.scheduler.submit(command.unwrap(), &[]).unwrap()
    }

    /// A host task that runs `first`, and then adds one to each cell.
    fn task(&self, cells: &[&Cell], first: impl FnOnce() + Send + 'static) -> Arc<Signal> {
        let task = Box::new(|memory: &[*mut u8]| {
            first();
            // SAFETY: each slot is one byte, which the task was granted.
            memory.iter().for_each(|&byte| unsafe { *byte += 1 });
            Ok(())
        });
        let mut needs = cells.iter().map(|cell| need(cell, Mode::Update)).collect();
        self.scheduler.submit(Command::task(&self.host, task, &mut needs), &[]).unwrap()
    }

    fn hold(&self, cell: &Cell) -> Result<HostAccess> {
        self.scheduler.access(&need(cell, Mode::Update), None)
    }

    fn read(&self, cell: &Cell) -> Result<u8> {
        // SAFETY: the access grants the byte.
        self.scheduler.access(&need(cell, Mode::Read), None).map(|access| unsafe { *access.start() })
    }

    fn wait(&self, signal: &Signal) -> Option<ErrorKind> {
        assert!(self.scheduler.wait(&[signal], None).unwrap());
        kind(signal)
    }
}

#[test]
fn groups_in_opposite_orders_lose_no_update() {
    check(|world| {
        let (a, b) = (cell(0), cell(10));
        let (other_a, other_b) = (a.clone(), b.clone());
        let other = world.spawn(move |world| world.wait(&world.task(&[&other_b, &other_a], || ())));
        world.task(&[&a, &b], || ());
        assert_eq!(other.join().unwrap(), None);
        assert_eq!((world.read(&a).unwrap(), world.read(&b).unwrap()), (2, 12));
    });
}

#[test]
fn a_value_travels_over_lanes_and_the_host_while_a_second_thread_collects() {
    check(|world| {
        let cells = [0, 0, 0, 0].map(cell);
        let first = world.fill(&cells[0], 7, &[]);
        let other = world.spawn(move |world| world.scheduler.wait_for_queue(&world.device).map(|()| kind(&first)));
        world.copy(&world.device, &cells[0], &cells[1]);
        world.fill(&cells[0], 8, &[]);
        world.copy(&world.host, &cells[1], &cells[2]);
        world.copy(&world.device, &cells[2], &cells[3]);
        assert_eq!((world.read(&cells[3]).unwrap(), world.read(&cells[0]).unwrap()), (7, 8));
        assert_eq!(other.join().unwrap().unwrap(), None);
    });
}

#[test]
fn a_stream_ends_though_its_last_poll_was_left_to_a_submit_that_never_came() {
    check(|world| {
        let (target, (done, finished)) = (cell(0), mpsc::channel());
        let last = (1..=24).map(|value| world.fill(&target, value, &[])).fold(None, |_, fill| Some(fill)).unwrap();
        // Only looking, so that nothing urges the watchers.
        world.spawn(move |_| {
            while last.outcome().is_none() {
                sync::yield_now();
            }
            done.send(()).unwrap();
        });
        finished.recv().unwrap();
        assert_eq!(world.read(&target).unwrap(), 24);
    });
}

#[test]
fn readers_that_race_share_one_transfer() {
    check(|world| {
        let source = cell(5);
        let reader = |source: Cell| {
            world.spawn(move |world| {
                let output = cell(0);
                world.copy(&world.device, &source, &output);
                world.read(&output).unwrap()
            })
        };
        assert_eq!([source.clone(), source].map(reader).map(|thread| thread.join().unwrap()), [5, 5]);
        assert_eq!(*world.driver.uploaded.lock(), 1);
    });
}

#[test]
fn a_failure_found_at_any_moment_reaches_what_follows_its_data() {
    check(|world| {
        let (a, b, c) = (cell(1), cell(2), cell(3));
        let (value, expected) =
            [(FAULTS, ErrorKind::KernelFault), (REFUSED, ErrorKind::Runtime)][thread_rng().gen_range(0..2)];
        let failing = world.fill(&a, value, &[]);
        let awaited = failing.clone();
        let other = world.spawn(move |world| world.wait(&awaited));
        let followers = [world.copy(&world.device, &a, &b), world.fill(&c, 4, &[failing])];
        world.fill(&a, 9, &[]);
        let mended = world.copy(&world.device, &a, &c);
        assert_eq!(followers.map(|follower| world.wait(&follower)), [Some(ErrorKind::DependencyFailed); 2]);
        assert_eq!((world.wait(&mended), world.read(&c).unwrap()), (None, 9));
        assert_eq!(
            (world.read(&b).unwrap_err().root_cause().kind(), other.join().unwrap()),
            (expected, Some(expected))
        );
    });
}

#[test]
fn each_callback_fires_once_though_nobody_waits() {
    check(|world| {
        let (gate, fails) = (world.scheduler.gate(), thread_rng().r#gen::<bool>());
        let opened = gate.clone();
        let outcome = if fails { Err(Error::new(ErrorKind::UserEvent, "no")) } else { Ok(()) };
        world.spawn(move |world| world.scheduler.open_gate(&opened, outcome));
        let (a, b, (report, reports)) = (cell(0), cell(0), mpsc::channel());
        world.fill(&a, 1, &[gate]);
        let copy = world.copy(&world.device, &a, &b);
        for stage in [Stage::Started, Stage::Final] {
            let (report, seen) = (report.clone(), copy.clone());
            let callback = move || report.send((stage, seen.has_started(), seen.outcome().is_some())).unwrap();
            world.scheduler.notify(&copy, stage, Box::new(callback));
        }
        world.scheduler.poll(&copy);
        drop(report);
        let mut calls = Vec::from_iter(reports);
        calls.sort_by_key(|call| call.0 == Stage::Final);
        assert!(
            matches!(calls[..], [(Stage::Started, true, _) | (Stage::Started, _, true), (Stage::Final, _, true)]),
            "{calls:?}"
        );
        assert_eq!(kind(&copy), fails.then_some(ErrorKind::DependencyFailed));
    });
}

#[test]
fn tasks_that_block_on_each_other_all_get_a_thread() {
    check(|world| {
        let meeting = Arc::new(Barrier::new(3));
        let tasks = [(); 3].map(|()| {
            let meeting = meeting.clone();
            world.task(&[], move || _ = meeting.wait())
        });
        assert_eq!(tasks.map(|task| world.wait(&task)), [None; 3]);
    });
}

#[test]
fn a_cycle_through_an_accessor_and_a_task_refuses_exactly_one_wait() {
    check(|world| {
        let (a, b, c, (report, reports)) = (cell(1), cell(1), cell(0), mpsc::channel());
        let held = world.hold(&a).unwrap();
        world.copy(&world.device, &a, &c);
        let inner = world.clone();
        let task = world.task(&[&b], move || report.send(inner.read(&c).err()).unwrap());
        let mine = world.scheduler.wait(&[&task], None).err();
        drop(held);
        let refusals = [mine, reports.recv().unwrap()].into_iter().flatten().map(|error| error.kind());
        assert_eq!(Vec::from_iter(refusals), [ErrorKind::Deadlock]);
        assert_eq!(world.read(&b).unwrap(), 2);
    });
}

#[test]
fn closing_leaves_nothing_on_the_device_and_no_wait_hanging() {
    check(|world| {
        let (a, b) = (cell(1), cell(0));
        let other = world.spawn(move |world| {
            world.copy(&world.device, &a, &b);
            world.task(&[&b], || ());
            let last = world.copy(&world.device, &b, &a);
            (world.wait(&last), world.read(&a).ok())
        });
        world.scheduler.close(Duration::from_secs(3600));
        assert!(world.driver.is_idle());
        let outcome = other.join().unwrap();
        assert!(matches!(outcome, (None, Some(2)) | (_, None)), "{outcome:?}");
        assert!(world.driver.is_idle());
    });
}
