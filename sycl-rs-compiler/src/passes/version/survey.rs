//! Which loops can have a fast copy, and what becomes of their checks there. It is the same for every launch.

use crate::ir::{
    Base, Binary, ByValue, ByVariable, Class, Counted, Op, Primitive, Program, Statement, ValueId, VariableId,
    contains, walk,
};
use crate::passes::jumps::jumps_out;
use std::collections::{BTreeMap, HashMap, HashSet};

/// A longer body gains little, and would take long to build twice.
const MOST_STATEMENTS: usize = 400;
/// A driver unrolls an inner loop of so few rounds.
const FEW_ROUNDS: usize = 16;
/// The most numbers that are kept, in registers, for running a loop again.
const MOST_KEPT: usize = 32;

/// How a value changes from one round to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slope {
    Flat,
    /// By one, unless it wraps.
    Rising,
    /// It is a condition that can only go from true to false, unless something wraps.
    Falling,
}

pub struct Survey {
    /// Of the values at the top of the body that can be computed before the loop.
    pub slopes: HashMap<ValueId, Slope>,
    /// All that the loop defines.
    values: HashSet<ValueId>,
    counter: ValueId,
    pub hoistable: Vec<ValueId>,
    /// The other checks, if the loop can be run again.
    pub deferrable: Vec<ValueId>,
    /// The variables that only it uses, and the others that it stores to.
    pub own: Vec<VariableId>,
    pub changed: Vec<VariableId>,
}

pub fn condition_of(program: &Program, check: ValueId) -> ValueId {
    if let Op::Check { holds, .. } = program[check].op { holds } else { check }
}

/// The checks that an item may go past though they fail.
pub fn deferred_checks(program: &Program) -> ByValue<bool> {
    let accesses = program.variable_accesses();
    let mut deferred = program.values.table(false);
    program.walk(|statement| {
        for check in Survey::of(program, &accesses, statement).into_iter().flat_map(|survey| survey.deferrable) {
            deferred[check] = true;
        }
    });
    deferred
}

/// Whether it keeps the loop around it from having two copies.
fn is_obstacle(program: &Program, statement: &Statement) -> bool {
    let is_short = |counted: Counted| program.constant_rounds(counted).is_some_and(|rounds| rounds <= FEW_ROUNDS);
    match *statement {
        Statement::Loop { counted, .. } => !counted.is_some_and(is_short),
        Statement::Let(value) if program.id_loop().is_some_and(|id_loop| id_loop.linear_id == value) => true,
        Statement::Let(value) if condition_of(program, value) == ValueId::FALSE => true,
        _ => statement.team(program).is_some(),
    }
}

impl Survey {
    /// `accesses` are those of the whole program.
    pub fn of(program: &Program, accesses: &ByVariable<usize>, statement: &Statement) -> Option<Self> {
        let Statement::Loop { counted: Some(counted), body, .. } = statement else { return None };
        if contains(body, &|inner| is_obstacle(program, inner)) {
            return None;
        }
        let mut statements = Vec::new();
        walk(std::slice::from_ref(statement), &mut |inner| statements.push(inner));
        if statements.len() > MOST_STATEMENTS {
            return None;
        }
        let mut survey = Self {
            slopes: HashMap::new(),
            values: statements.iter().copied().filter_map(defined).collect(),
            counter: counted.counter,
            hoistable: Vec::new(),
            deferrable: Vec::new(),
            own: Vec::new(),
            changed: Vec::new(),
        };
        for value in body.iter().filter_map(defined) {
            if let Op::Check { holds, .. } = program[value].op {
                if survey.slope(holds).is_some() {
                    survey.hoistable.push(value);
                }
            } else if let Some(slope) = survey.find_slope(program, value) {
                survey.slopes.insert(value, slope);
            }
        }
        survey.find_variables(program, accesses, &statements)?;
        if !jumps_out(std::slice::from_ref(statement)) && survey.can_run_again(program, &statements) {
            let is_left =
                |value: &ValueId| matches!(program[*value].op, Op::Check { .. }) && !survey.hoistable.contains(value);
            survey.deferrable = statements.iter().copied().filter_map(defined).filter(is_left).collect();
        }
        Some(survey)
    }

    pub fn slope(&self, value: ValueId) -> Option<Slope> {
        match self.values.contains(&value) {
            false => Some(Slope::Flat),
            true if value == self.counter => Some(Slope::Rising),
            true => self.slopes.get(&value).copied(),
        }
    }

    fn find_slope(&self, program: &Program, value: ValueId) -> Option<Slope> {
        use Slope::{Falling, Flat, Rising};
        let ty = program[value].ty;
        match program[value].op {
            _ if ty.is_float() || program[value].lanes > 1 => None,
            Op::Cast(source) => match self.slope(source)? {
                Rising if ty.bytes() >= program[source].ty.bytes() && ty != Primitive::Bool => Some(Rising),
                slope => (slope == Flat).then_some(Flat),
            },
            Op::Binary(op, a, b) => match (op, self.slope(a)?, self.slope(b)?) {
                // A divisor is made safe only inside the loop.
                (Binary::Div | Binary::Rem, ..) => None,
                (_, Flat, Flat) => Some(Flat),
                (Binary::Add, Rising, Flat) | (Binary::Add, Flat, Rising) | (Binary::Sub, Rising, Flat) => Some(Rising),
                (Binary::Lt, Rising, Flat) if !program[a].ty.is_signed() => Some(Falling),
                (Binary::And, Falling | Flat, Falling | Flat) => Some(Falling),
                _ => None,
            },
            _ => None,
        }
    }

    /// Gives up on a loop that stores to an outer merge, whose stores must all come before its loads.
    fn find_variables(
        &mut self,
        program: &Program,
        accesses: &ByVariable<usize>,
        statements: &[&Statement],
    ) -> Option<()> {
        let mut inside = BTreeMap::new();
        for (address, writes) in statements.iter().filter_map(|statement| statement.access(program)) {
            if let Base::Variable(variable) = address.base {
                let (count, is_stored) = inside.entry(variable).or_insert((0, false));
                *count += 1;
                *is_stored |= writes;
            }
        }
        for (variable, (count, is_stored)) in inside {
            match program[variable].class {
                Class::Private | Class::Merge if count == accesses[variable] => self.own.push(variable),
                Class::Merge if is_stored => return None,
                _ if is_stored => self.changed.push(variable),
                _ => {}
            }
        }
        Some(())
    }

    /// Whether all that it does is change a few of the item's own variables.
    fn can_run_again(&self, program: &Program, statements: &[&Statement]) -> bool {
        let has_effect = |statement: &&Statement| match **statement {
            Statement::Report(..) | Statement::Fence(_) | Statement::AwaitCopies(_) => true,
            _ => statement.access(program).is_some_and(|(address, writes)| writes && address.variable().is_none()),
        };
        let changed = || self.changed.iter().map(|&variable| &program[variable]);
        !statements.iter().any(has_effect)
            && changed().all(|variable| variable.class == Class::Private)
            && changed().map(|variable| variable.length.unwrap_or(1)).sum::<usize>() <= MOST_KEPT
    }
}

fn defined(statement: &Statement) -> Option<ValueId> {
    match *statement {
        Statement::Let(value) => Some(value),
        Statement::Loop { counted: Some(counted), .. } => Some(counted.counter),
        _ => None,
    }
}
