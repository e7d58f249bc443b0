//! Chooses the launches of a case.
//!
//! One fault spoils a whole launch. So plain Rust first sorts the inputs: those that finish share a launch whose values
//! are compared, and one that panics gets a launch in which no other item does.

use crate::Inputs;
use crate::memory::{Matrix, Row, Shared, State};
use crate::trial::Trial;
use std::num::NonZeroUsize;
use sycl_rs_random_generator::{COLUMNS, Number, Random};

/// Every launch of a kernel has this many items where it can, since a CPU driver compiles anew for each group size.
pub(crate) const ITEMS: usize = 32;
/// Enough for a CPU driver to get vectors, and no multiple of their length.
const LONG_ITEMS: usize = 150;
const TABLE_ITEMS: usize = 256;
/// The rows to try for one item, and the captures to try for a launch.
const ATTEMPTS: usize = 8;
const FAULTS_IN_A_ROUND: usize = 4;
const FAULTS_OF_A_METHOD: usize = 48;

pub(crate) fn run(trial: &mut Trial<'_>) {
    match trial.case.inputs {
        Inputs::Random { seed, rounds, is_long } => {
            let rounds = rounds.min(most_rounds());
            let items = if is_long { LONG_ITEMS } else { ITEMS };
            let mut random = Random::new(!seed);
            let compared = (0..rounds).filter(|_| (0..ATTEMPTS).any(|_| round(trial, &mut random, items))).count();
            trial.counts.never_finished += usize::from(compared == 0);
        }
        Inputs::Edges(signatures) => {
            let shared = shared(&mut Random::new(0), ITEMS);
            for (selector, operands) in signatures.iter().enumerate() {
                edges(trial, &shared, selector, operands);
            }
        }
    }
}

/// Each round may need other checks, and so another build by the driver. `RANDOM_ROUNDS` limits that cost.
fn most_rounds() -> usize {
    let limit = std::env::var("RANDOM_ROUNDS").map(|text| text.parse::<NonZeroUsize>().expect("a number of rounds"));
    limit.map_or(usize::MAX, NonZeroUsize::get)
}

/// Only the types that the kernel names, which is faster and keeps a report short.
fn row(random: &mut Random, numbers: &[Number]) -> Row {
    let mut row = Row::default();
    for &number in numbers {
        (0..COLUMNS).for_each(|column| row.set(number, column, number.draw(random)));
    }
    row
}

fn shared(random: &mut Random, items: usize) -> Shared {
    let length = random.pick(&[items - 1, items, items, items + 1, items + 2, 2 * items, 16, 100]);
    let shape = [random.pick(&[4, 5, 9]), random.pick(&[9, items - 1, items, items + 1])];
    let table = (0..length).map(|_| random.bits() as u32).collect();
    Shared { given: row(random, &Number::ALL), table, grid: Matrix::new(shape, |_| random.bits() as u32) }
}

/// Returns whether any item finished. The range ends before the first id at which every row panics, which also tests
/// the launch-time proof on both sides of that id.
fn round(trial: &mut Trial<'_>, random: &mut Random, items: usize) -> bool {
    let (shared, numbers) = (shared(random, items), trial.numbers("rows[i]"));
    let mut scratch = State::new(vec![Row::default(); items]);
    let (mut finishing, mut panicking) = (Vec::new(), Vec::<(usize, Row, String)>::new());
    for item in 0..items {
        for attempt in 0..ATTEMPTS {
            let row = row(random, &numbers);
            let outcome = trial.try_plain(&mut scratch, &shared, item, row);
            if attempt == 0 {
                trial.counts.count_input(outcome.is_ok());
            }
            match outcome {
                Ok(()) => {
                    finishing.push(row);
                    break;
                }
                Err(message) => panicking.push((item, row, message)),
            }
        }
        if finishing.len() == item {
            break;
        }
    }
    if !finishing.is_empty() {
        trial.expect_values(&shared, &finishing);
    }
    // The last is at the end of the range if that was cut. After it, prefer different messages.
    let mut chosen: Vec<_> = panicking.pop().into_iter().collect();
    for candidate in panicking {
        if chosen.len() < FAULTS_IN_A_ROUND && chosen[1..].iter().all(|earlier| earlier.2 != candidate.2) {
            chosen.push(candidate);
        }
    }
    for (item, row, message) in chosen {
        let mut rows = finishing.clone();
        rows.resize(rows.len().max(item + 1), row);
        rows[item] = row;
        trial.expect_fault(&shared, &rows, item, &message);
    }
    !finishing.is_empty()
}

fn edges(trial: &mut Trial<'_>, shared: &Shared, selector: usize, operands: &[Number]) {
    let mut rows = vec![Row::default()];
    rows[0].usize[COLUMNS - 1] = selector;
    let mut random = Random::new(selector as u64);
    for (column, &number) in operands.iter().enumerate() {
        let mut values = number.edges();
        if operands.len() == 1 {
            values.extend((0..1000).map(|_| number.draw(&mut random)));
        }
        // The full cube of three operands is too large, so each pair of edges gets two random thirds.
        let mut with = |row: Row| {
            let values = if column < 2 { values.clone() } else { vec![random.pick(&values), number.draw(&mut random)] };
            values.into_iter().map(move |bits| {
                let mut row = row;
                row.set(number, column, bits);
                row
            })
        };
        rows = rows.into_iter().flat_map(&mut with).collect();
    }
    let (mut scratch, mut panicking) = (State::new(vec![Row::default()]), Vec::new());
    rows.retain(|&row| {
        let outcome = trial.try_plain(&mut scratch, shared, 0, row);
        trial.counts.count_input(outcome.is_ok());
        outcome.map_err(|message| panicking.push((row, message))).is_ok()
    });
    let earlier = trial.differences.len();
    for chunk in rows.chunks(TABLE_ITEMS) {
        trial.expect_values(shared, &chunk.iter().copied().cycle().take(TABLE_ITEMS).collect::<Vec<_>>());
    }
    for (row, message) in panicking.iter().step_by(panicking.len().div_ceil(FAULTS_OF_A_METHOD).max(1)) {
        let mut rows = vec![rows[0]; TABLE_ITEMS];
        rows[1] = *row;
        trial.expect_fault(shared, &rows, 1, message);
    }
    trial.differences.truncate(earlier + 3);
}
