//! Runs one launch as plain Rust and on the device, and describes how the two differ.

use crate::memory::{Row, Shared, State};
use crate::{Case, Inputs, accuracy};
use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use sycl_rs::{Buffer, Error, ErrorKind, Queue};
use sycl_rs_random_generator::{COLUMNS, Number, OUTPUTS};

#[derive(Default)]
pub(crate) struct Counts {
    /// Inputs as first drawn, and how many of those plain Rust ran without a panic.
    pub inputs: usize,
    pub finished: usize,
    /// Kernels of which only faults could be compared.
    pub never_finished: usize,
    /// Kernels that go through a `Deref` and were refused.
    pub refused: usize,
    items_compared: usize,
    faults_compared: usize,
}

impl Counts {
    pub fn count_input(&mut self, finished: bool) {
        self.inputs += 1;
        self.finished += usize::from(finished);
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { inputs, finished, never_finished, refused, items_compared, faults_compared } = self;
        write!(f, "inputs={inputs} finished={finished} never_finished={never_finished} refused={refused} ")?;
        write!(f, "items_compared={items_compared} faults_compared={faults_compared}")
    }
}

pub(crate) struct Trial<'a> {
    pub queue: &'a Queue,
    pub case: &'a Case,
    pub counts: &'a mut Counts,
    pub differences: Vec<String>,
    pub was_refused: bool,
}

/// Returns the message of a panic, and keeps it off standard error.
fn catch(work: impl FnOnce()) -> Result<(), String> {
    thread_local!(static EXPECTED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !EXPECTED.get() {
                earlier(panic)
            }
        }));
    });
    EXPECTED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    EXPECTED.set(false);
    outcome.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().copied().unwrap_or_default().into(),
    })
}

/// The part of a panic's message that a fault repeats. Faults word a bad index and a bad `clamp` in their own way.
fn gist(message: &str) -> &str {
    ["out of bounds", "min > max"].into_iter().find(|gist| message.contains(gist)).unwrap_or(message)
}

/// Bit for bit, except that Rust leaves a NaN's sign and payload open.
fn same(number: Number, a: u64, b: u64) -> bool {
    a == b
        || match number {
            Number::F32 => [a, b].iter().all(|&bits| f32::from_bits(bits as u32).is_nan()),
            Number::F64 => [a, b].iter().all(|&bits| f64::from_bits(bits).is_nan()),
            _ => false,
        }
}

impl State {
    fn output(&self, number: Number, item: usize, column: usize) -> u64 {
        let at = item * OUTPUTS + column;
        match number {
            Number::F32 => self.singles.elements[at].to_bits().into(),
            Number::F64 => self.doubles.elements[at].to_bits(),
            _ => self.words.elements[at],
        }
    }
}

impl Trial<'_> {
    /// The types of the fields of `row` that the kernel names.
    pub fn numbers(&self, row: &str) -> Vec<Number> {
        Number::ALL.into_iter().filter(|number| self.case.text.contains(&format!("{row}.{number}"))).collect()
    }

    pub fn try_plain(&self, state: &mut State, shared: &Shared, item: usize, row: Row) -> Result<(), String> {
        state.rows[item] = row;
        catch(|| (self.case.plain)(item, state.memory(shared), &shared.given))
    }

    fn on_device(&self, shared: &Shared, rows: &[Row]) -> sycl_rs::Result<State> {
        let mut state = State::new(rows.to_vec());
        let is_transposed = matches!(self.case.inputs, Inputs::Random { is_long: true, .. });
        is_transposed.then(|| state.transpose_outputs());
        let buffers = state.buffers(shared)?;
        if self.case.text.contains("marks[") {
            // The marks will get this memory, which must not be zero by luck.
            self.queue.fill(&Buffer::new(rows.len())?, [u32::MAX; 2])?.wait()?;
        }
        (self.case.launch)(self.queue, rows.len(), &buffers, &shared.given)?.wait()?;
        state.read(&buffers)?;
        is_transposed.then(|| state.transpose_outputs());
        Ok(state)
    }

    fn may_refuse(&self, error: &Error) -> bool {
        self.case.goes_through_deref && error.kind() == ErrorKind::KernelNotSupported
    }

    fn differs(&mut self, shared: &Shared, rows: &[Row], item: usize, difference: String) {
        let mut text = format!("{difference}\ni = {item} of {}", rows.len());
        text += &format!(", table.len() = {}, grid.shape() = {:?}", shared.table.len(), shared.grid.shape());
        for (name, row) in [("rows[i]", &rows[item]), ("given", &shared.given)] {
            for number in self.numbers(name) {
                let values: Vec<_> = (0..COLUMNS).map(|column| number.literal(row.get(number, column))).collect();
                text += &format!("\n{name}.{number} = [{}]", values.join(", "));
            }
        }
        self.differences.push(text);
    }

    /// For rows of which none panics.
    pub fn expect_values(&mut self, shared: &Shared, rows: &[Row]) {
        let mut plain = State::new(rows.to_vec());
        (0..rows.len()).for_each(|item| (self.case.plain)(item, plain.memory(shared), &shared.given));
        let device = match self.on_device(shared, rows) {
            Ok(device) => device,
            Err(error) if self.may_refuse(&error) => return self.was_refused = true,
            Err(error) => return self.differs(shared, rows, 0, format!("Rust finishes; the device says: {error}")),
        };
        self.counts.items_compared += rows.len();
        let numbers = self.numbers("rows[i]");
        let first = (0..rows.len()).find_map(|item| Some((item, self.mismatch(&plain, &device, &numbers, item)?)));
        if let Some((item, difference)) = first {
            self.differs(shared, rows, item, difference);
        }
    }

    fn mismatch(&self, plain: &State, device: &State, numbers: &[Number], item: usize) -> Option<String> {
        let describe = |place: String, number: Number, [expected, got]: [u64; 2]| {
            format!("{place} is {} in Rust and {} on the device", number.literal(expected), number.literal(got))
        };
        if plain.marks[item] != device.marks[item] {
            return Some(format!(
                "marks[i] is {:?} in Rust and {:?} on the device",
                plain.marks[item], device.marks[item]
            ));
        }
        for (name, number) in [("words", Number::U64), ("singles", Number::F32), ("doubles", Number::F64)] {
            for column in 0..OUTPUTS {
                let values = [plain.output(number, item, column), device.output(number, item, column)];
                if same(number, values[0], values[1]) {
                    continue;
                }
                let difference = describe(format!("{name}[[i, {column}]]"), number, values);
                let selector = plain.rows[item].usize[COLUMNS - 1];
                let call = self.case.inexact.iter().find(|call| call.selector.is_none_or(|own| own == selector));
                let Some(call) = call.filter(|_| column == OUTPUTS - 1) else { return Some(difference) };
                let operands = [column - 2, column - 1].map(|column| plain.output(number, item, column));
                if let Err(excess) = accuracy::check(call.method, number, operands, values[1]) {
                    return Some(format!("{difference}: {excess}"));
                }
            }
        }
        numbers.iter().flat_map(|&number| (0..COLUMNS).map(move |column| (number, column))).find_map(
            |(number, column)| {
                let values = [plain, device].map(|state| state.rows[item].get(number, column));
                (!same(number, values[0], values[1]))
                    .then(|| describe(format!("rows[i].{number}[{column}]"), number, values))
            },
        )
    }

    /// For rows of which only that of `item` panics.
    pub fn expect_fault(&mut self, shared: &Shared, rows: &[Row], item: usize, message: &str) {
        let result = self.on_device(shared, rows);
        if result.as_ref().is_err_and(|error| self.may_refuse(error)) {
            self.was_refused = true;
            return;
        }
        self.counts.faults_compared += 1;
        let outcome = match result {
            Err(error) if error.kind() == ErrorKind::KernelFault && error.to_string().contains(gist(message)) => return,
            Err(error) => format!("says: {error}"),
            Ok(_) => "finishes".into(),
        };
        self.differs(shared, rows, item, format!("Rust panics with \"{message}\"; the device {outcome}"));
    }
}
