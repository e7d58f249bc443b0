//! Tests the proof against an interpreter, on random IR. `PROOF_SEEDS` sets how many programs.
//!
//! A first run finds the extremes of each probed value. Each probe's limit is then set so that it fails exactly at
//! that extreme, and so a bound that is too tight by one shows.

mod generator;
mod interpreter;

use super::{Fit, Given, Interval, Slice, prove};
use crate::ir::{Op, ParameterId, Program};
use crate::passes::narrow::{self, Small};
use interpreter::{Item, Trace};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Random(TestRng);

impl Random {
    fn new(seed: [u64; 2]) -> Self {
        let bytes = seed.map(|word| (word + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes());
        Self(TestRng::from_seed(RngAlgorithm::XorShift, bytes.as_flattened()))
    }

    fn below(&mut self, end: usize) -> usize {
        (self.0.next_u64() >> 8) as usize % end
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Mostly small, and otherwise near the end of some type.
    fn number(&mut self) -> i128 {
        let near = self.pick(&[0, 1 << 7, 1 << 8, 1 << 31, -1 << 31, 1 << 32, 1 << 63]);
        if self.below(5) == 0 { near + self.below(9) as i128 - 4 } else { self.below(20) as i128 }
    }
}

/// Returns how many probes were reached, and how many of those the proof passes with a limit one further out.
fn trial(seed: u64) -> [usize; 2] {
    let mut random = Random::new([seed, u64::MAX - 1]);
    let (mut program, probes) = generator::generate(&mut random);
    let ty = program[ParameterId::new(0)].ty;
    let leaves = [(); generator::PARAMETERS].map(|()| ty.leaf_of(random.number()));
    let items = random.pick(&[1, 4, 13]);
    let waits = random.below(4) == 0;
    let run = |program: &Program, small: Option<&Small>| {
        let mut trace = Trace::default();
        for turn in 0..13 {
            let id = (turn % items).into();
            let random = Random::new([seed, turn]);
            Item { program, small, id, leaves: &leaves, random, survives_faults: waits, trace: &mut trace }.run();
        }
        trace
    };
    let extremes = run(&program, None).compared;
    let slice = Slice::new(&program);
    let given = |given: &Given| match *given {
        Given::Leaf(leaf, ty) => Interval::exactly(ty.integer_in(leaves[leaf])),
        Given::Query(_) => Interval::below(items as usize),
    };
    let givens: Vec<_> = slice.givens.iter().map(given).collect();
    let mut passed = 0;
    for margin in [1, 0] {
        for (probe, [least, greatest]) in probes.iter().filter_map(|probe| Some((probe, extremes.get(&probe.site)?))) {
            let limit = if probe.is_upper { greatest + margin } else { least - margin };
            program[probe.limit].op = Op::Constant(ty.leaf_of(limit));
        }
        let proof = prove(&program, &slice, waits, &givens);
        let trace = run(&program, None);
        let missed: Vec<_> = trace.sites.iter().filter(|&&site| !proof.sites[site]).collect();
        assert!(missed.is_empty(), "sites {missed:?} fail with {leaves:?} and {items} items in {program:?}");
        passed += extremes.keys().filter(|&&site| margin == 1 && !proof.sites[site]).count();

        let small = narrow::useful(&program, &proof.fits, true).map(|fit| fit != Fit::Unknown);
        let narrowed = narrow::narrow(program.clone(), &small);
        assert_eq!(run(&narrowed, Some(&small)), trace, "narrowing changes {program:?}");
    }
    [extremes.len(), passed]
}

#[test]
fn no_check_that_fails_is_proved_and_narrowing_changes_no_value() {
    let seeds = std::env::var("PROOF_SEEDS").map_or(300, |seeds| seeds.parse().expect("a number"));
    let trial = |seed| std::panic::catch_unwind(|| trial(seed)).unwrap_or_else(|_| panic!("seed {seed} fails"));
    let [reached, passed] = (0..seeds).map(trial).fold([0, 0], |sum, next| [sum[0] + next[0], sum[1] + next[1]]);
    println!("{seeds} programs: {reached} probes reached, of which {passed} have an exact bound");
    assert!(reached > seeds as usize && passed * 4 > reached, "the probes test too little");
}
