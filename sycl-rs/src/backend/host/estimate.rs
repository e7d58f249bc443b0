//! Estimates whether the engine or the closure runs a launch faster. It depends only on the kernel and the range, so a launch
//! gives the same bits every time.

use super::engine::{self, Method};
use crate::backend::KernelCall;
use crate::backend::derived::derived;
use crate::backend::interpreter::arithmetic::Operation;
use crate::compiler::ir::{
    Address, Base, Binary, Block, Class, Counted, Intrinsic, LaunchKind, Op, Program, Statement, ValueId, VariableId,
};
use crate::compiler::{Kernel, Trend, Variance, on_large_stack};
use crate::{Error, Result};

/// Fewer items do not pay for setting up the engine.
const FEWEST_ITEMS: usize = 64;
/// About the most lanes that the engine gives a block of a range.
const RANGE_LANES: usize = 1024;

/// Times in nanoseconds, as measured on one core with AVX2.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    /// For one item.
    closure: f32,
    /// For one item, without the cost of starting each step.
    engine: f32,
    steps: f32,
    /// Some loop has no constant bounds.
    is_guess: bool,
    /// Whatever the times say.
    suits_closure: bool,
}

const STEP: f32 = 20.0;
const SETUP: f32 = 5_000.0;
/// About what it takes to wake a thread.
const HANDOVER: f32 = 8_000.0;
/// The rounds that a loop is taken to make, unless its bounds are constants.
const ROUNDS: f32 = 16.0;

impl Cost {
    const UNIFORM: Self = Self::step(0.03, 0.0);
    const LINEAR: Self = Self::step(0.05, 0.0);
    const VECTOR: Self = Self::step(0.1, 0.07);
    const DIVISION: Self = Self::step(0.8, 0.3);
    const FUNCTION: Self = Self::step(3.0, 0.5);
    const LANE_BY_LANE: Self = Self::step(1.0, 4.0);
    const RUN: Self = Self::step(0.3, 0.08);
    const GATHER: Self = Self::step(0.3, 0.9);
    const BRANCH: Self = Self::step(0.3, 0.1);
    /// The closure often mispredicts it.
    const DIVERGENT_BRANCH: Self = Self::step(1.1, 0.1);
    const ATOMIC: Self = Self::step(4.0, 6.0);

    const fn step(closure: f32, engine: f32) -> Self {
        Self { closure, engine, steps: 1.0, is_guess: false, suits_closure: false }
    }

    /// Adds the cost of `rounds` of another, in which the engine also runs `waste` times as many lanes as are active.
    fn add(&mut self, other: Self, rounds: f32, waste: f32) {
        // Past this the estimate is no better, and it must stay finite.
        const MOST: f32 = 1e12;
        let rounds = rounds.min(MOST / other.steps.max(1.0));
        self.is_guess |= other.is_guess;
        self.closure += other.closure * rounds;
        self.engine += other.engine * rounds * waste;
        self.steps += other.steps * rounds * waste;
    }

    pub fn of(kernel: &'static Kernel) -> Result<Self> {
        derived(kernel, || on_large_stack(|| estimate(kernel)).map_err(Error::from_compiler)).copied()
    }

    pub fn is_faster_in_engine(&self, call: &KernelCall) -> bool {
        let space = &call.arguments.space;
        let lanes = match call.kernel.program.kind {
            LaunchKind::NdRange(_) => space.group_size(),
            LaunchKind::Range(3) => (space.global[1] * space.global[2]).min(RANGE_LANES),
            _ => space.items().div_ceil(super::threads()).min(RANGE_LANES),
        };
        let setup = SETUP / space.items() as f32;
        !self.suits_closure
            && space.items() >= FEWEST_ITEMS
            && self.engine + self.steps * STEP / lanes as f32 + setup < self.closure
    }

    /// Those that take the closure long enough to be worth handing to a thread.
    pub fn fewest_items(&self) -> usize {
        if self.is_guess { 1 } else { (HANDOVER / self.closure.max(Self::RUN.closure)) as usize }
    }
}

fn estimate(kernel: &Kernel) -> Cost {
    let program = &engine::program_of(kernel);
    let mut estimator =
        Estimator { program, variance: Variance::of(program), keeps_closure_scalar: false, prints: false };
    let cost = estimator.block(estimator.users_code());
    // rustc vectorises such a closure's loop too, and keeps its values in registers.
    let is_vectorised = !estimator.keeps_closure_scalar && program.kind.is_range();
    // The closure prints each item's text in one piece.
    Cost { suits_closure: estimator.prints || is_vectorised, ..cost }
}

struct Estimator<'p> {
    program: &'p Program,
    variance: Variance,
    /// Whether the kernel has something that rustc does not vectorise.
    keeps_closure_scalar: bool,
    prints: bool,
}

impl<'p> Estimator<'p> {
    /// In a reduction over a range, that is the work for one id.
    fn users_code(&self) -> &'p [Statement] {
        let mut code = &self.program.body[..];
        if let Some(id_loop) = self.program.id_loop() {
            self.program.walk(|statement| {
                if let Statement::Loop { body, .. } = statement
                    && body.iter().any(|it| matches!(*it, Statement::Let(value) if value == id_loop.linear_id))
                {
                    code = body.iter().flat_map(Statement::blocks).next().map_or(code, Block::as_slice);
                }
            });
        }
        code
    }

    fn block(&mut self, block: &[Statement]) -> Cost {
        let mut total = Cost::default();
        for statement in block {
            match *statement {
                Statement::Let(value) => total.add(self.value(value), 1.0, 1.0),
                Statement::Store(ref address, value) => total.add(self.access(address, value), 1.0, 1.0),
                Statement::If(condition, ref then, ref otherwise) => {
                    // An item takes one arm, and where they diverge the engine takes both, less the chunks with no item.
                    let diverges = self.variance.values[condition][2] == Trend::Varying;
                    let waste = if diverges { 1.5 } else { 1.0 };
                    total.add(if diverges { Cost::DIVERGENT_BRANCH } else { Cost::BRANCH }, 1.0, waste);
                    total.add(self.block(then), 0.5, waste);
                    total.add(self.block(otherwise), 0.5, waste);
                }
                Statement::Loop { label, counted, ref body, .. } => {
                    self.keeps_closure_scalar = true;
                    let waste = if self.variance.divergent.get(&label) == Some(&Trend::Varying) { 3.0 } else { 1.0 };
                    let rounds = self.constant_rounds(counted).unwrap_or(ROUNDS);
                    total.add(Cost::UNIFORM, rounds, waste);
                    total.add(self.block(body), rounds, waste);
                    total.is_guess |= self.constant_rounds(counted).is_none();
                }
                Statement::Labelled(_, ref body) => total.add(self.block(body), 1.0, 1.0),
                Statement::Report(site, _) => self.prints |= !self.program[site].is_fault(),
                _ => {}
            }
        }
        total
    }

    fn constant_rounds(&self, counted: Option<Counted>) -> Option<f32> {
        let bound = |value| self.program.as_integer(value);
        let rounds = counted.and_then(|counted| Some(bound(counted.end)? - bound(counted.start)?));
        rounds.map(|rounds| rounds.max(0) as f32)
    }

    fn value(&mut self, value: ValueId) -> Cost {
        let program = self.program;
        let ty = program[value].ty;
        let trend = self.variance.values[value][2];
        let operation = match program[value].op {
            Op::Load(ref address) => return self.access(address, value),
            Op::Atomic(..) => {
                self.keeps_closure_scalar = true;
                return Cost::ATOMIC;
            }
            Op::Check { .. } | Op::Bits(_) | Op::Pack(_) | Op::Lane(..) => return Cost::default(),
            _ if self.variance.is_uniform(value) => return Cost::UNIFORM,
            // Mostly the test of an index, which the engine's access makes itself.
            Op::Binary(Binary::Lt, _, bound) if matches!(program[bound].op, Op::Query(_)) => {
                return Cost { closure: Cost::LINEAR.closure, ..Cost::default() };
            }
            Op::Binary(Binary::Div | Binary::Rem, ..) if trend != Trend::Varying => {
                return Cost { engine: Cost::VECTOR.engine, ..Cost::DIVISION };
            }
            _ if trend != Trend::Varying && !ty.is_float() => return Cost::LINEAR,
            Op::Binary(Binary::Div | Binary::Rem, ..) | Op::Call(Intrinsic::Sqrt | Intrinsic::Rsqrt, _) => {
                return Cost::DIVISION;
            }
            Op::Call(intrinsic, ref operands) => Operation::Call(intrinsic, program[operands[0]].ty),
            _ => return Cost::VECTOR,
        };
        match engine::method_for(operation) {
            Method::LaneByLane => Cost::LANE_BY_LANE,
            Method::ApproximateLoop => {
                self.keeps_closure_scalar = true;
                Cost::FUNCTION
            }
            Method::ExactLoop => Cost::VECTOR,
        }
    }

    fn access(&mut self, address: &Address, value: ValueId) -> Cost {
        let trend = self.variance.along_row(address);
        let lanes = self.program[value].lanes as f32;
        let is_private = |variable: VariableId| matches!(self.program[variable].class, Class::Private | Class::Merge);
        let one = match address.base {
            Base::Variable(variable) if is_private(variable) => match trend {
                // The closure has it in a register.
                Trend::Uniform if self.variance.needs_mask(variable, value) => Cost::step(0.0, Cost::VECTOR.engine),
                // Mostly the engine reads or writes it in place.
                Trend::Uniform => Cost { steps: 0.2, ..Cost::default() },
                _ => Cost { closure: Cost::GATHER.closure, ..Cost::LANE_BY_LANE },
            },
            _ => {
                let is_own_element = address.index == self.program.ids && address.path.is_empty();
                let is_constant = address.index.iter().all(|&index| self.variance.is_uniform(index));
                self.keeps_closure_scalar |= !is_own_element && !is_constant;
                match trend {
                    Trend::Uniform => Cost { closure: Cost::VECTOR.closure, ..Cost::UNIFORM },
                    Trend::Consecutive if self.program[value].ty.bytes() >= 4 => Cost::RUN,
                    Trend::Consecutive | Trend::Linear => Cost { engine: Cost::GATHER.engine / 2.0, ..Cost::GATHER },
                    Trend::Varying => Cost::GATHER,
                }
            }
        };
        let mut all = Cost::default();
        all.add(one, lanes, 1.0);
        all
    }
}
