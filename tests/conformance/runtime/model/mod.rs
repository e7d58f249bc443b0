//! Random programs, against a model that runs their commands one after another.
//!
//! A program has several queues on several devices, which up to three threads use at once. Each thread writes its own
//! share of allocations that all have in common, and all read one more, so each thread's results are determined however
//! they interleave. Every element and every event's outcome is compared.

mod machine;
mod oracle;

use super::*;
use machine::{Machine, World};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }
}

fn check(devices: &[Device], seeds: std::ops::Range<u64>) -> Result<()> {
    let (mut sound, mut failed) = (0, 0);
    for seed in seeds.clone() {
        let mut random = Random(seed);
        let threads = 1 + random.below(3);
        let world = &World::new(&mut random, devices, threads)?;
        std::thread::scope(|scope| {
            let spawn = |thread: usize| {
                let builder = std::thread::Builder::new().name(format!("seed {seed}, thread {thread}"));
                builder.spawn_scoped(scope, move || {
                    Machine::new(world, thread, Random(!(seed * 4 + thread as u64)))?.run()
                })
            };
            for thread in Vec::from_iter((0..threads).map(spawn)) {
                let outcome = thread.unwrap().join().unwrap();
                let counts = outcome.unwrap_or_else(|error| panic!("seed {seed}: {error:?}"));
                (sound, failed) = (sound + counts.0, failed + counts.1);
            }
        });
    }
    println!("{sound} commands succeeded and {failed} failed, as the model did, on {devices:?}");
    assert!(seeds.count() < 100 || sound > 2 * failed && failed > sound / 50, "the programs are lopsided");
    Ok(())
}

#[test]
fn random_programs_agree_with_a_sequential_model() -> Result<()> {
    check(&[Device::preferred()?, Device::preferred()?, Device::host()], 0..150)
}

/// `MODEL_SEEDS=FIRST..END` picks other programs: to repeat one that failed, or to share a run among processes.
#[test]
#[ignore = "takes several minutes"]
fn a_hundred_thousand_programs_on_every_device() -> Result<()> {
    let seeds = std::env::var("MODEL_SEEDS").unwrap_or("100000..200000".into());
    let bounds = seeds.split_once("..").and_then(|(first, end)| first.parse().ok().zip(end.parse().ok()));
    let (first, end) = bounds.expect("MODEL_SEEDS is FIRST..END");
    check(&Device::all(), first..end)
}
