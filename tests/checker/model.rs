//! Random programs of accesses, barriers and atomics, against a model that finds races by brute force.
//!
//! One kernel interprets each program. It first runs without its plain accesses, to learn the order in which the seed lets
//! atomics meet. The model then joins all steps into a graph, and looks at every pair of accesses.

use super::*;
use fastrand::Rng;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const GROUP: usize = 34;
const ITEMS: usize = 2 * GROUP;
const STEPS: usize = 7;
/// Three of one sub-group, one of another, and the same again in another group.
const ACTORS: [usize; 8] = [0, 1, 2, 33, GROUP, GROUP + 1, GROUP + 2, GROUP + 33];

const READ: u32 = 1;
const WRITE: u32 = 2;
const ATOMIC_READ: u32 = 3;
const ATOMIC_WRITE: u32 = 4;
/// These take a ticket from a flag, and differ in their fences.
const NO_FENCE: u32 = 5;
const GROUP_FENCE: u32 = 6;
const ONLY_ACQUIRE: u32 = 7;
const ONLY_RELEASE: u32 = 8;
const DEVICE_FENCE: u32 = 9;

const SUB_GROUP_BARRIER: u32 = 1;
const GROUP_BARRIER: u32 = 2;

#[derive(Clone, Copy, Debug)]
struct Act {
    step: usize,
    item: usize,
    kind: u32,
    /// One of two cells, or of two flags.
    target: u32,
}

#[derive(Debug)]
struct Program {
    acts: Vec<Act>,
    /// What follows each step.
    barriers: Vec<u32>,
}

impl Program {
    fn random(rng: &mut Rng, has_flags: bool) -> Self {
        let (mut acts, mut actors) = (Vec::<Act>::new(), ACTORS);
        rng.shuffle(&mut actors);
        let (actors, others) = (&actors[..rng.usize(2..6)], [READ, READ, READ, ATOMIC_READ, ATOMIC_WRITE]);
        let mut add = |rng: &mut Rng, kind| {
            let (step, item) = (rng.usize(..STEPS), actors[rng.usize(..actors.len())]);
            if !acts.iter().any(|act| (act.step, act.item) == (step, item)) {
                acts.push(Act { step, item, kind, target: u32::from(rng.u8(..4) == 0) });
            }
        };
        for at in 0..rng.usize(2..if has_flags { 4 } else { 8 }) {
            // The model lets only flags order items, so two atomics on a cell are left to the other programs.
            let kind = if at == 0 { WRITE } else { others[rng.usize(..if has_flags && at > 1 { 3 } else { 5 })] };
            add(rng, kind);
        }
        for _ in 0..if has_flags { 14 } else { 0 } {
            let kind = rng.u32(NO_FENCE..DEVICE_FENCE + 4).min(DEVICE_FENCE);
            add(rng, kind);
        }
        Self { acts, barriers: (0..STEPS).map(|_| rng.u32(..if has_flags { 8 } else { 3 })).collect() }
    }

    /// The ticket that each step of each item drew.
    fn run(&self, queue: &Queue, touches_cells: bool) -> Result<Vec<u32>> {
        let mut table = vec![[0; 2]; STEPS * ITEMS];
        for act in self.acts.iter().filter(|act| touches_cells || act.kind >= NO_FENCE) {
            table[act.step * ITEMS + act.item] = [act.kind, act.target];
        }
        let (table, barriers) = (Buffer::from(table), Buffer::from(self.barriers.clone()));
        let (cells, flags, out) = (Buffer::<u32>::new(2)?, Buffer::<u32>::new(2)?, Buffer::new(STEPS * ITEMS)?);
        let interpret = kernel!(|item: NdItem<1>| {
            for step in 0..STEPS {
                let at = step * ITEMS + item.global_id(0);
                let (kind, target) = (table[at][0], table[at][1] as usize);
                match kind {
                    READ => out[at] = cells[target],
                    WRITE => cells[target] = 1,
                    ATOMIC_READ => out[at] = cells.atomic(target).load(Relaxed),
                    ATOMIC_WRITE => out[at] = cells.atomic(target).fetch_add(1, Relaxed),
                    NO_FENCE => out[at] = flags.atomic(target).fetch_add(1, Relaxed),
                    GROUP_FENCE => {
                        out[at] = flags.atomic(target).with_scope(MemoryScope::WorkGroup).fetch_add(1, AcqRel)
                    }
                    ONLY_ACQUIRE => out[at] = flags.atomic(target).fetch_add(1, Acquire),
                    ONLY_RELEASE => out[at] = flags.atomic(target).fetch_add(1, Release),
                    DEVICE_FENCE => out[at] = flags.atomic(target).fetch_add(1, AcqRel),
                    _ => {}
                }
                match barriers[step] {
                    SUB_GROUP_BARRIER => item.sub_group().barrier(),
                    GROUP_BARRIER => item.barrier(),
                    _ => {}
                }
            }
        });
        queue.parallel_for(NdRange::new(ITEMS, GROUP), interpret)?.wait()?;
        out.to_vec()
    }

    /// Whether program order or a barrier puts a step of one item before a step of another.
    fn is_before(&self, a: Act, b: Act) -> bool {
        let is_same_group = a.item / GROUP == b.item / GROUP;
        let holds_both = |&barrier: &u32| match barrier {
            SUB_GROUP_BARRIER => is_same_group && a.item % GROUP / 32 == b.item % GROUP / 32,
            barrier => is_same_group && barrier == GROUP_BARRIER,
        };
        a.step < b.step && (a.item == b.item || self.barriers[a.step..b.step].iter().any(holds_both))
    }

    fn has_race(&self, tickets: &[u32]) -> bool {
        // Act `n` has the nodes `2n`, its start, and `2n + 1`, its end. It acquires its own ticket between the two.
        let acts = || self.acts.iter().copied().enumerate();
        let mut before = vec![vec![false; 2 * self.acts.len()]; 2 * self.acts.len()];
        for ((m, a), (n, b)) in acts().flat_map(|a| acts().map(move |b| (a, b))) {
            before[2 * m][2 * n + 1] = m == n;
            before[2 * m + 1][2 * n] = self.is_before(a, b);
        }
        let ticket = |act: Act| tickets[act.step * ITEMS + act.item];
        let flags = || acts().filter(|(_, act)| act.kind >= NO_FENCE);
        for ((_, write), (_, read)) in flags().flat_map(|a| flags().map(move |b| (a, b))) {
            let needed = if write.item / GROUP == read.item / GROUP { GROUP_FENCE } else { GROUP_FENCE + 1 };
            let fences =
                |item, not| acts().filter(move |(_, act)| act.item == item && act.kind >= needed && act.kind != not);
            if write.target == read.target && ticket(write) < ticket(read) {
                for (m, release) in fences(write.item, ONLY_ACQUIRE).filter(|(_, act)| act.step <= write.step) {
                    for (n, acquire) in fences(read.item, ONLY_RELEASE).filter(|(_, act)| act.step >= read.step) {
                        before[2 * m + usize::from(release.step == write.step)]
                            [2 * n + usize::from(acquire.step == read.step)] = true;
                    }
                }
            }
        }
        for via in 0..before.len() {
            let onward = before[via].clone();
            for row in before.iter_mut().filter(|row| row[via]) {
                row.iter_mut().zip(&onward).for_each(|(own, &more)| *own |= more);
            }
        }
        let accesses = || acts().filter(|(_, act)| act.kind < NO_FENCE);
        accesses().flat_map(|a| accesses().map(move |b| (a, b))).any(|((m, a), (n, b))| {
            let conflicts = a.kind == WRITE || (a.kind, b.kind) == (ATOMIC_WRITE, READ);
            m != n && a.target == b.target && conflicts && !before[2 * m + 1][2 * n] && !before[2 * n + 1][2 * m]
        })
    }
}

/// Returns how many programs raced.
fn compare(seeds: std::ops::Range<u64>, has_flags: bool) -> Result<usize> {
    let mut races = 0;
    for seed in seeds {
        let (program, queue) =
            (Program::random(&mut Rng::with_seed(seed), has_flags), queue_on(&Checker::new(seed % 5))?);
        let expected = program.has_race(&program.run(&queue, false)?);
        let finding = program.run(&queue, true).err().map(|error| error.to_string());
        assert_eq!(finding.is_some(), expected, "seed {seed}: {finding:?} in {program:?}");
        assert!(finding.is_none_or(|finding| finding.contains("data race on `cells[")));
        races += usize::from(expected);
    }
    Ok(races)
}

fn programs() -> u64 {
    std::env::var("RACE_SEEDS").map_or(600, |count| count.parse().expect("RACE_SEEDS is a number"))
}

#[test]
fn with_barriers_every_race_is_found_and_none_is_made_up() -> Result<()> {
    let (count, races) = (programs(), compare(0..programs(), false)? as u64);
    assert!((count / 5..count * 4 / 5).contains(&races), "{races} of {count} raced");
    Ok(())
}

/// These programs make at most two accesses of a kind to a cell, which is as many as the checker remembers.
#[test]
fn with_atomics_every_race_is_found_and_none_is_made_up() -> Result<()> {
    let (count, races) = (programs(), compare(0..programs(), true)? as u64);
    assert!((count / 10..count * 4 / 5).contains(&races), "{races} of {count} raced");
    Ok(())
}
