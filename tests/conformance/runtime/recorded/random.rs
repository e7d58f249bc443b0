//! Random programs, submitted plainly and replayed, must leave the same bytes and give the same errors.
//!
//! Only one item of a kernel can fault, so that its message is determined.

use super::*;
use fastrand::Rng;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

/// Each program has some buffers from the start, and makes more.
#[derive(Clone)]
struct Data {
    words: Vec<Buffer<u32>>,
    floats: Vec<Buffer<f32>>,
}

/// The bits of each buffer that is left, or the error of reading it.
type Contents = Vec<Result<Vec<u32>, String>>;

impl Data {
    fn new(length: usize) -> Self {
        let words = (0..3).map(|at| (0..length as u32).map(|i| (i + at).wrapping_mul(0x9e37_79b9) >> 7).collect());
        let floats = (0..2).map(|at| (0..length).map(|i| ((i + at) as f32 * 0.37).sin()).collect());
        Self { words: words.collect(), floats: floats.collect() }
    }

    fn contents(&self) -> Contents {
        // Rust leaves the bits of a NaN open.
        let bits = |float: f32| if float.is_nan() { u32::MAX } else { float.to_bits() };
        let floats = self.floats.iter().map(|floats| Ok(floats.to_vec()?.into_iter().map(bits).collect()));
        let all = self.words.iter().map(Buffer::to_vec).chain(floats);
        all.map(|contents| contents.map_err(|error| error.to_string())).collect()
    }
}

struct Program {
    random: Rng,
    data: Data,
    length: usize,
    events: Vec<Event>,
}

impl Program {
    /// Returns the program's buffers, with a few of those that it has made.
    fn submit(queue: &Queue, seed: u64, data: &Data) -> Result<Data> {
        let length = data.words[0].len();
        let mut program = Self { random: Rng::with_seed(seed), data: data.clone(), length, events: Vec::new() };
        let is_chained = program.random.u8(..4) == 0;
        for _ in 0..program.random.usize(2..10) {
            let dependency = match program.random.u8(..8) {
                0 => program.random.choice(&program.events),
                _ => program.events.last().filter(|_| is_chained),
            };
            let event = program.command(&queue.after(dependency))?;
            program.events.push(event);
        }
        let Data { mut words, mut floats } = program.data;
        words.truncate(data.words.len() + program.random.usize(..2));
        floats.truncate(data.floats.len() + program.random.usize(..2));
        Ok(Data { words, floats })
    }

    /// Two different ones, of which the second may be new.
    fn pair<T: DeviceCopy>(random: &mut Rng, all: &mut Vec<Buffer<T>>, contents: T) -> Result<[Buffer<T>; 2]> {
        let length = all[0].len();
        let from = if random.bool() { all.len() - 1 } else { random.usize(..all.len()) };
        let to = match random.u8(..8) {
            0..2 => Buffer::new(length)?,
            2 => Buffer::from(vec![contents; length]),
            _ => return Ok([all[from].clone(), all[(from + random.usize(1..all.len())) % all.len()].clone()]),
        };
        all.push(to.clone());
        Ok([all[from].clone(), to])
    }

    fn command(&mut self, queue: &Queue) -> Result<Event> {
        let Self { random, data, .. } = self;
        let all = self.length;
        let n = if random.u8(..6) == 0 { random.usize(..=all) } else { all };
        let (k, bad) = (random.u32(..), if random.u8(..3) == 0 { random.usize(..all) } else { all });
        let kind = random.u8(..25);
        if (17..22).contains(&kind) {
            let [f, g] = Self::pair(random, &mut data.floats, 0.25)?;
            let words = &data.words[data.words.len() - 1];
            return match kind {
                17 => queue.parallel_for(
                    n,
                    kernel!(
                        #[contract]
                        |i| g[i] = f[i] * 0.7 + g[i] * 0.2
                    ),
                ),
                18 => queue.parallel_for(n, kernel!(|i| g[i] = f[i] * (words[i] & 7) as f32 * 0.1 + 0.3)),
                19 => queue.parallel_for(
                    n,
                    kernel!(
                        #[contract]
                        |i| g[i] = f[i] * 1.1
                    ),
                ),
                20 => queue.parallel_for(n, kernel!(|i| g[i] = f[i].sin().exp())),
                _ => queue.submit(|h| {
                    let total = h.reduction(g.window(..1), Plus);
                    h.parallel_for(n, kernel!(|i| total.combine(f[i])))
                }),
            };
        }
        let [s, d] = Self::pair(random, &mut data.words, 9)?;
        match kind {
            0 | 1 => queue.parallel_for(n, kernel!(|i| d[i] = s[i].wrapping_mul(3) ^ k)),
            2 | 3 => queue.parallel_for(n, kernel!(|i| d[i] ^= s[i] >> 1)),
            4 => queue.parallel_for(n, kernel!(|i| d[i] = s[all - 1 - i])),
            5 => queue.parallel_for(n, kernel!(|i| d[i] = s[if i == bad { all } else { i }])),
            6 => queue.parallel_for(n, kernel!(|i| assert!(i != bad || s[i] & 1 == 0, "{} is odd", s[i]))),
            7 => {
                let sometimes = kernel!(|i| {
                    if s[i] & 2 == 0 {
                        return;
                    }
                    d[i] = d[i].wrapping_add(k) / u32::from(i != bad);
                });
                queue.parallel_for(n, sometimes)
            }
            8 => queue.parallel_for(n, kernel!(|i| d[i] = (0..3).fold(s[i], |mixed, by| mixed.rotate_left(by) ^ k))),
            9 => queue.single_task(kernel!(|| d[0] = d[0].wrapping_add(s[bad % all]))),
            10 => queue.submit(|h| {
                let total = h.reduction_from_identity(d.window(..1), BitXor);
                h.parallel_for(n, kernel!(|i| total.combine(s[i])))
            }),
            11 => queue.submit(|h| {
                let d = h.write_no_init(&d);
                h.parallel_for(all, kernel!(|i| d[i] = s[i] | 1))
            }),
            12 => {
                let tail = d.sub_buffer(1..)?;
                queue.parallel_for(all - 1, kernel!(|i| tail[i] ^= s[i]))
            }
            13 => queue.fill(d.window(..n), k),
            14 => queue.copy(&s, &d),
            15 => queue.submit(|h| h.repeatable_host_task((h.read(&s), h.read_write(&d)), |(s, d)| d[0] ^= s[0])),
            16 => queue.barrier(),
            22 => queue.parallel_for(n, kernel!(|i| _ = d.atomic(i % 3 % all).fetch_xor(s[i], Ordering::Relaxed))),
            23 => {
                let shape = if all.is_multiple_of(5) { [all / 5, 5] } else { [1, all] };
                let (s, d) = (s.reshape(shape)?, d.reshape(shape)?);
                queue.parallel_for(shape, kernel!(|[row, column]| d[[row, column]] = s[[row, column]] ^ row as u32))
            }
            _ => {
                let signed = d.reinterpret::<i32>()?;
                queue.parallel_for(n, kernel!(|i| signed[i] = signed[i].wrapping_sub(s[i] as i32) >> 1))
            }
        }
    }
}

/// All that a program showed.
#[derive(Debug, PartialEq)]
struct Outcome {
    failures: Vec<String>,
    contents: Contents,
}

/// `run` submits the program three times. Failures are known at the second time in half of the programs.
fn observe(seed: u64, run: impl FnOnce(&Queue, &Data, &dyn Fn()) -> Result<Data>) -> Result<Outcome> {
    let failures = Arc::new(Mutex::new(Vec::new()));
    let log = failures.clone();
    let builder = Queue::builder().async_handler(move |error| log.lock().unwrap().push(error.to_string()));
    let queue = if seed.is_multiple_of(5) { builder.in_order() } else { builder }.build()?;
    let length = Rng::with_seed(!seed).choice([1, 5, 5, 70, 70, 300, 300, 17_001]).unwrap();
    let between = || _ = seed.is_multiple_of(2).then(|| queue.wait());
    let left = run(&queue, &Data::new(length), &between)?;
    _ = queue.wait();
    let failures = std::mem::take(&mut *failures.lock().unwrap());
    Ok(Outcome { failures, contents: left.contents() })
}

fn check(seeds: std::ops::Range<u64>) -> Result<()> {
    let (mut commands, mut launches, mut failing) = (0, 0, 0);
    for seed in seeds.clone() {
        let plain = observe(seed, |queue, data, between| {
            Program::submit(queue, seed, data)?;
            between();
            Program::submit(queue, seed, data)?;
            Program::submit(queue, seed, data)
        })?;
        let mut explanation = String::new();
        let replayed = observe(seed, |queue, data, between| {
            let mut left = data.clone();
            let mut graph = queue.record(|q| Program::submit(q, seed, data).map(|data| left = data))?;
            if seed.is_multiple_of(3) {
                graph.update(|q| Program::submit(q, seed, data).map(|data| left = data))?;
            }
            let twice = queue.record(|q| q.replay(&graph).and_then(|_| q.replay(&graph)).map(drop))?;
            queue.replay(&graph)?;
            between();
            queue.replay(&twice)?;
            (commands, launches) = (commands + twice.commands(), launches + twice.launches());
            explanation = graph.explain() + &twice.explain();
            Ok(left)
        })?;
        assert!(
            !explanation.contains("was refused") && !explanation.contains("too many"),
            "seed {seed}\n{explanation}"
        );
        assert_eq!(plain.failures, replayed.failures, "seed {seed}\n{explanation}");
        let differing = plain.contents.iter().zip(&replayed.contents).position(|(plain, replayed)| plain != replayed);
        assert_eq!(differing, None, "seed {seed}\n{explanation}");
        failing += usize::from(!plain.failures.is_empty());
    }
    println!("{} programs, {failing} with failures: {commands} commands in {launches} launches", seeds.count());
    assert!(launches < commands, "nothing was fused");
    Ok(())
}

#[test]
fn random_programs_replay_as_they_run() -> Result<()> {
    // A driver builds each fused kernel.
    check(0..if sycl_rs_tests::is_opencl(&Device::preferred()?) { 4 } else { 60 })
}

/// `REPLAY_SEEDS=FIRST..END` picks other programs. One process fuses the kernels of about 1,000.
#[test]
#[ignore = "takes minutes"]
fn a_thousand_more_programs() -> Result<()> {
    let seeds = std::env::var("REPLAY_SEEDS").unwrap_or("1000..2000".into());
    let bounds = seeds.split_once("..").and_then(|(first, end)| first.parse().ok().zip(end.parse().ok()));
    let (first, end) = bounds.expect("REPLAY_SEEDS is FIRST..END");
    check(first..end)
}
