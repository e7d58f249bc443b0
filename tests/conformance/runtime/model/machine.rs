//! One thread of a random program: it makes up each step, submits it, and applies it to the model.

use super::super::profiling::times;
use super::Random;
use super::oracle::{Blame, Cell, Oracle, agree};
use std::ops::Range;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, HostAccessor, OnHost, Result, Window};

/// The elements in a thread's share of each allocation.
const SHARE: usize = 60;
/// The model's cells are two buffers' shares, the pinned share, and the buffer that is only read.
const PINNED: usize = 2;
const CONSTANT: usize = 3;

/// What the threads of a program have in common.
pub struct World {
    queues: Vec<Queue>,
    buffers: [Buffer<u32>; 2],
    pinned: Usm<u32, OnHost>,
    constant: Buffer<u32>,
}

impl World {
    pub fn new(random: &mut Random, devices: &[Device], threads: usize) -> Result<Self> {
        let mut queues = Vec::new();
        for _ in 0..=random.below(4) {
            let mut builder = Queue::builder().device(&devices[random.below(devices.len())]).async_handler(drop);
            builder = if random.one_in(3) { builder.in_order() } else { builder };
            queues.push(if random.one_in(3) { builder.enable_profiling() } else { builder }.build()?);
        }
        let len = threads * SHARE;
        let buffers = [Buffer::new(len)?, Buffer::from(vec![1; len])];
        Ok(Self { pinned: queues[0].malloc_host(len)?, queues, buffers, constant: Buffer::from_iter(0..SHARE as u32) })
    }
}

/// Some elements, as the library and as the model name them.
struct Part<const D: usize> {
    window: Window<u32, D>,
    shape: [usize; D],
    cells: Vec<usize>,
}

impl<const D: usize> Part<D> {
    fn overlaps<const E: usize>(&self, other: &Part<E>) -> bool {
        self.cells.iter().any(|cell| other.cells.contains(cell))
    }
}

pub struct Machine<'w> {
    world: &'w World,
    thread: usize,
    random: Random,
    oracle: Oracle,
    /// This thread's share of each buffer.
    shares: [Buffer<u32>; 2],
    events: Vec<(Event, Option<Blame>)>,
    /// Pairs of events of which the second depends on the first.
    edges: Vec<(Event, Event)>,
    /// What holds commands back until this thread next blocks.
    gates: Vec<(UserEvent, Option<Blame>)>,
    held: Option<(HostAccessor<u32, 3>, u32)>,
}

/// A queue to submit to, with the dependencies that the command will have.
struct Target {
    queue: Queue,
    dependencies: Vec<Event>,
    doomed_by: Vec<Blame>,
}

impl<'w> Machine<'w> {
    pub fn new(world: &'w World, thread: usize, random: Random) -> Result<Self> {
        let share = |buffer: usize| world.buffers[buffer].sub_buffer(thread * SHARE..(thread + 1) * SHARE);
        let first = |cell: usize| [0, 1, 0, cell % SHARE][cell / SHARE] as u32;
        let oracle = Oracle((0..4 * SHARE).map(|cell| Cell { value: Some(first(cell)), spoiled: None }).collect());
        let (events, edges, gates, held) = Default::default();
        Ok(Self { world, thread, random, oracle, shares: [share(0)?, share(1)?], events, edges, gates, held })
    }

    /// Returns the numbers of commands that succeeded and that failed.
    pub fn run(mut self) -> Result<(usize, usize)> {
        for step in 0..5 + self.random.below(35) {
            self.step(7_000_000 + 1000 * self.thread + step)?;
        }
        self.release();
        for (event, blame) in &self.events {
            agree(event.wait(), blame);
            assert_eq!(event.status(), if blame.is_some() { CommandStatus::Failed } else { CommandStatus::Complete });
            assert!(times(event).ok().is_none_or(|times| times.is_sorted()));
        }
        for (before, after) in self.edges.iter().filter_map(|(before, after)| times(before).ok().zip(times(after).ok()))
        {
            assert!(before[2] <= after[1]);
        }
        self.compare_everything();
        let failed = self.events.iter().filter(|(_, blame)| blame.is_some()).count();
        Ok((self.events.len() - failed, failed))
    }

    fn compare_everything(&mut self) {
        for source in 0..=CONSTANT {
            let spoiled =
                Vec::from_iter(self.oracle.0[source * SHARE..][..SHARE].iter().map(|cell| cell.spoiled.is_some()));
            let mut at = 0;
            while at < SHARE {
                // Sound elements are read by runs, and spoiled ones singly, as one would hide the others.
                let len = spoiled[at..].iter().take_while(|&&spoiled| !spoiled).count().max(1);
                self.read(&self.line_of(source, at..at + len));
                at += len;
            }
        }
        for share in 0..2 {
            self.clear_error(share, 0..SHARE).unwrap();
            self.read(&self.line_of(share, 0..SHARE));
        }
    }

    /// `number` is unique, and serves as a value and as the name of a failure.
    fn step(&mut self, number: usize) -> Result<()> {
        let value = number as u32;
        macro_rules! with_any_part {
            (|$part:ident| $body:expr, $readable:expr) => {
                if self.random.one_in(3) {
                    let $part = self.line($readable);
                    $body
                } else {
                    let $part = self.block($readable);
                    $body
                }
            };
        }
        match self.random.below(32) {
            0..4 => with_any_part!(|to| self.fill(&to, value)?, false),
            4..9 => with_any_part!(|from| with_any_part!(|to| self.copy(&from, &to)?, false), true),
            9..12 => self.add(value)?,
            12..17 => self.mix(number)?,
            17..20 => with_any_part!(|from| self.host_task(&from, number)?, true),
            20 => with_any_part!(|part| self.slices(&part, value)?, false),
            21 => with_any_part!(|part| self.prefetch(&part)?, true),
            22 => {
                let target = self.target();
                let (barrier, blame) = (target.queue.barrier()?, self.oracle.blame(&[], &target.doomed_by));
                self.record(barrier, target, blame);
            }
            23..26 => {
                let (gate, blame) =
                    (UserEvent::new(), self.random.one_in(5).then(|| Blame::root(ErrorKind::UserEvent, number)));
                self.events.push((gate.event(), blame.clone()));
                self.gates.push((gate, blame));
            }
            26 => with_any_part!(|part| self.read(&part), true),
            27 | 28 => self.hold(value),
            29 => {
                let (share, range) = (self.random.below(2), self.range(SHARE));
                self.clear_error(share, range)?;
            }
            30 if !self.events.is_empty() => {
                self.release();
                let (event, blame) = &self.events[self.random.below(self.events.len())];
                agree(event.wait(), blame);
            }
            _ => self.release(),
        }
        Ok(())
    }

    /// Lets go of all that could hold up a wait, on this thread or another.
    fn release(&mut self) {
        if let Some((mut held, value)) = self.held.take() {
            held.fill(value);
        }
        while !self.gates.is_empty() {
            match self.gates.swap_remove(self.random.below(self.gates.len())) {
                (gate, Some(blame)) => gate.fail(blame.roots[0].to_string()),
                (gate, None) => gate.complete(),
            }
        }
    }

    fn range(&mut self, size: usize) -> Range<usize> {
        let (a, b) = (self.random.below(size), self.random.below(size));
        match self.random.below(40) {
            0 => a..a,
            1..8 => 0..size,
            _ => a.min(b)..a.max(b) + 1,
        }
    }

    fn line_of(&self, source: usize, range: Range<usize>) -> Part<1> {
        let window = match source {
            PINNED => self.world.pinned.window(self.thread * SHARE + range.start..self.thread * SHARE + range.end),
            CONSTANT => self.world.constant.window(range.clone()),
            share => self.shares[share].window(range.clone()),
        };
        Part { window, shape: [range.len()], cells: range.map(|at| source * SHARE + at).collect() }
    }

    fn line(&mut self, only_read: bool) -> Part<1> {
        let (source, range) = (self.random.below(CONSTANT + usize::from(only_read)), self.range(SHARE));
        self.line_of(source, range)
    }

    /// A window of a sub-buffer, in one, two or three real dimensions.
    fn block(&mut self, only_read: bool) -> Part<3> {
        let source = [0, 1, CONSTANT][self.random.below(2 + usize::from(only_read))];
        let whole = [[3, 4, 5], [1, 6, 10], [6, 1, 10], [60, 1, 1]][self.random.below(4)];
        let [z, y, x] = whole.map(|size| self.range(size));
        let buffer = self.shares.get(source).unwrap_or(&self.world.constant).reshape(whole).unwrap();
        let window = buffer.sub_buffer(z.start..).unwrap().window([0..z.len(), y.clone(), x.clone()]);
        let inside = |at: &usize| {
            z.contains(&(at / whole[2] / whole[1]))
                && y.contains(&(at / whole[2] % whole[1]))
                && x.contains(&(at % whole[2]))
        };
        Part {
            window,
            shape: [z.len(), y.len(), x.len()],
            cells: (0..SHARE).filter(inside).map(|at| source * SHARE + at).collect(),
        }
    }

    fn target(&mut self) -> Target {
        let (mut dependencies, mut doomed_by) = (Vec::new(), Vec::new());
        while !self.events.is_empty() && self.random.one_in(4) {
            let (event, blame) = &self.events[self.events.len() - 1 - self.random.below(self.events.len().min(4))];
            dependencies.push(event.clone());
            doomed_by.extend(blame.clone());
        }
        let queue = self.world.queues[self.random.below(self.world.queues.len())].after(&dependencies);
        Target { queue, dependencies, doomed_by }
    }

    fn record(&mut self, event: Event, target: Target, blame: Option<Blame>) {
        self.edges.extend(target.dependencies.into_iter().map(|before| (before, event.clone())));
        self.events.push((event, blame));
    }

    /// Applies a command that needs some cells and writes others, and that fails of itself if `own` says so.
    fn apply(
        &mut self,
        event: Event,
        target: Target,
        needs: &[usize],
        writes: (&[usize], &[Option<u32>]),
        own: Option<Blame>,
    ) {
        let blame = self.oracle.blame(needs, &target.doomed_by).or(own);
        self.oracle.write(writes.0, writes.1, &blame);
        self.record(event, target, blame);
    }

    fn fill<const D: usize>(&mut self, to: &Part<D>, value: u32) -> Result<()> {
        let target = self.target();
        self.apply(target.queue.fill(&to.window, value)?, target, &[], (&to.cells, &[Some(value); SHARE]), None);
        Ok(())
    }

    fn prefetch<const D: usize>(&mut self, part: &Part<D>) -> Result<()> {
        let target = self.target();
        self.apply(target.queue.prefetch(&part.window)?, target, &part.cells, (&[], &[]), None);
        Ok(())
    }

    fn copy<const D: usize, const E: usize>(&mut self, from: &Part<D>, to: &Part<E>) -> Result<()> {
        let target = self.target();
        let submitted = target.queue.copy(&from.window, &to.window);
        if from.cells.len() > to.cells.len() || from.overlaps(to) {
            assert_eq!(submitted.unwrap_err().kind(), ErrorKind::Invalid);
            return Ok(());
        }
        let kept = &to.cells[from.cells.len()..];
        let needs = [&from.cells[..], if kept.is_empty() { &[] } else { &to.cells }].concat();
        let values = [self.oracle.values(&from.cells), self.oracle.values(kept)].concat();
        self.apply(submitted?, target, &needs, (&to.cells, &values), None);
        Ok(())
    }

    /// A copy from a slice, and one back.
    fn slices<const D: usize>(&mut self, part: &Part<D>, value: u32) -> Result<()> {
        let (target, mut slice) = (self.target(), Vec::from_iter((value..).take(part.cells.len())));
        let values = Vec::from_iter(slice.iter().copied().map(Some));
        self.apply(target.queue.copy_from_slice(&slice, &part.window)?, target, &[], (&part.cells, &values), None);
        self.release();
        slice.fill(0);
        let target = self.target();
        if agree(
            target.queue.copy_to_slice(&part.window, &mut slice),
            &self.oracle.blame(&part.cells, &target.doomed_by),
        )
        .is_some()
        {
            self.oracle.compare(&part.cells, &slice);
        }
        Ok(())
    }

    /// A kernel that cannot fault.
    fn add(&mut self, value: u32) -> Result<()> {
        let (target, part) = (self.target(), self.line(false));
        let event = target.queue.submit(|h| {
            let cells = h.read_write(&part.window);
            h.parallel_for(part.shape[0], kernel!(|i| cells[i] = cells[i].wrapping_add(value)))
        })?;
        let values =
            Vec::from_iter(self.oracle.values(&part.cells).into_iter().map(|old| Some(old?.wrapping_add(value))));
        self.apply(event, target, &part.cells, (&part.cells, &values), None);
        Ok(())
    }

    /// A kernel that reads one block and writes all of another with `no_init`, or every second column of it without.
    fn mix(&mut self, number: usize) -> Result<()> {
        let (target, from, to) = (self.target(), self.block(true), self.block(false));
        if from.cells.is_empty() || from.overlaps(&to) {
            return Ok(());
        }
        let (no_init, faults) = (self.random.one_in(2), self.random.one_in(12));
        let ([depth, height, width], stray, value) = (from.shape, if faults { number } else { 0 }, number as u32);
        let event = target.queue.submit(|h| {
            let input = h.read(&from.window);
            let output = if no_init { h.write_no_init(&to.window) } else { h.write(&to.window) };
            h.parallel_for(
                to.shape,
                kernel!(|[z, y, x]| {
                    let column = if stray > 0 { stray } else { x % width };
                    if no_init || x % 2 == 0 {
                        output[[z, y, x]] = input[[z % depth, y % height, column]].wrapping_mul(3) ^ value;
                    }
                }),
            )
        })?;
        let (input, mut values) = (self.oracle.values(&from.cells), self.oracle.values(&to.cells));
        for (at, output) in values.iter_mut().enumerate() {
            let [z, y, x] = [at / to.shape[2] / to.shape[1], at / to.shape[2] % to.shape[1], at % to.shape[2]];
            if no_init || x % 2 == 0 {
                *output = input[(z % depth * height + y % height) * width + x % width]
                    .map(|input| input.wrapping_mul(3) ^ value);
            }
        }
        let needs = [&from.cells[..], if no_init { &[] } else { &to.cells }].concat();
        let own = (faults && !to.cells.is_empty()).then(|| Blame::root(ErrorKind::KernelFault, number));
        self.apply(event, target, &needs, (&to.cells, &values), own);
        Ok(())
    }

    /// A task that adds the sum of one part to each element of another, and then perhaps fails.
    fn host_task<const D: usize>(&mut self, from: &Part<D>, number: usize) -> Result<()> {
        let (target, to, fails) = (self.target(), self.block(false), self.random.one_in(10));
        let submitted = target.queue.submit(|h| {
            h.host_task((h.read(&from.window), h.read_write(&to.window)), move |(from, to)| {
                let sum = from.iter().fold(1u32, |sum, &term| sum.wrapping_add(term));
                to.iter_mut().for_each(|element| *element = element.wrapping_add(sum));
                if fails { Err(number.to_string()) } else { Ok(()) }
            })
        });
        if from.overlaps(&to) {
            assert_eq!(submitted.unwrap_err().kind(), ErrorKind::Invalid);
            return Ok(());
        }
        let sum = self.oracle.values(&from.cells).into_iter().try_fold(1u32, |sum, term| Some(sum.wrapping_add(term?)));
        let values = Vec::from_iter(self.oracle.values(&to.cells).into_iter().map(|old| Some(old?.wrapping_add(sum?))));
        // A task waits until all before it is final, so it never runs on spoiled data.
        let inherited = self.oracle.blame(&[&from.cells[..], &to.cells].concat(), &target.doomed_by);
        let own = fails.then(|| Blame::root(ErrorKind::HostTask, number));
        let blame = inherited.map(|blame| Blame { late: false, ..blame }).or(own);
        self.oracle.write(&to.cells, &values, &blame);
        self.record(submitted?, target, blame);
        Ok(())
    }

    fn read<const D: usize>(&mut self, part: &Part<D>) {
        self.release();
        if let Some(found) = agree(part.window.host_read(), &self.oracle.blame(&part.cells, &[])) {
            self.oracle.compare(&part.cells, &found);
        }
    }

    /// Takes a host accessor, and writes through it only after more commands have been submitted.
    fn hold(&mut self, value: u32) {
        self.release();
        let part = self.block(false);
        let held = if self.random.one_in(2) {
            agree(part.window.host_write_no_init(), &None)
        } else {
            let held = agree(part.window.host_write(), &self.oracle.blame(&part.cells, &[]));
            held.inspect(|found| self.oracle.compare(&part.cells, found))
        };
        if let Some(held) = held {
            self.oracle.write(&part.cells, &[Some(value); SHARE], &None);
            self.held = Some((held, value));
        }
    }

    fn clear_error(&mut self, share: usize, range: Range<usize>) -> Result<()> {
        self.shares[share].sub_buffer(range.clone())?.clear_error();
        self.oracle.0[share * SHARE..][range].iter_mut().for_each(|cell| cell.spoiled = None);
        Ok(())
    }
}
