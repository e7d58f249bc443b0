//! The form of each value. What is not linear becomes a new atom, with the facts that define it.

use super::form::{Atom, Form, gcd};
use super::interval::{Interval, apply};
use super::knowledge::{Definition, Knowledge};
use super::merge::Path;
use super::{Fit, Prover};
use crate::ir::{Base, Binary, Op, Primitive, ResultRange, ValueId};

/// How many of the latest results are searched for an equal operation.
const REUSED: usize = 48;
/// How many wrappings inside each other are undone to find a factor.
const UNWRAPPED: usize = 4;

/// An operation with its result. Each load of a variable is a value of its own, so the builder cannot see that a guard
/// and an index compute the same.
pub(super) struct Computed {
    op: Binary,
    ty: Primitive,
    a: Form,
    b: Form,
    result: Form,
}

impl Knowledge {
    /// The value of a form in a type that may not hold it.
    fn wrap(&mut self, exact: Form, ty: Primitive) -> Form {
        let span = self.span(&exact);
        let bits = ty.bits();
        let [fewest, most] = [span.low, span.high].map(|end| (end - ty.least()) >> bits);
        if self.is_within(&exact, Interval::of(ty)) {
            exact
        } else if ty == Primitive::Bool {
            self.unknown(Interval::of(ty))
        } else if fewest == most {
            exact.offset(-(most << bits))
        } else {
            self.defined_atom(ty, Definition::Wrapped(exact, ty))
        }
    }

    /// Whether a form is a multiple of a power of two that is at most 256, and so divides whatever wrapping takes off.
    pub(super) fn is_multiple(&self, form: &Form, power: i64) -> bool {
        self.is_multiple_within(form, power, UNWRAPPED)
    }

    fn is_multiple_within(&self, form: &Form, power: i64, depth: usize) -> bool {
        let is_multiple = |&(atom, factor): &(Atom, i64)| {
            let missing = power / gcd(power, factor);
            let is_wrapped_multiple = || {
                let exact = self.before_wrapping(&Form::atom(atom));
                exact.is_some_and(|(exact, _)| self.is_multiple_within(exact, missing, depth - 1))
            };
            missing == 1 || depth > 0 && is_wrapped_multiple()
        };
        form.constant % i128::from(power) == 0 && form.terms.iter().all(is_multiple)
    }

    fn not_negative(&mut self, form: Form) -> Form {
        match self.span(&form) {
            Interval { low: 0.., .. } => 1.into(),
            Interval { high: ..0, .. } => 0.into(),
            _ => self.defined_atom(Primitive::Bool, Definition::NotNegative(form)),
        }
    }

    fn both(&mut self, a: Form, b: Form) -> Form {
        match (a.as_constant(), b.as_constant()) {
            (Some(0), _) | (_, Some(1)) => a,
            (Some(1), _) | (_, Some(0)) => b,
            _ => self.defined_atom(Primitive::Bool, Definition::Both(a, b)),
        }
    }

    /// The result of an addition, a subtraction, a multiplication or a left shift, before it wraps.
    fn exact(&mut self, op: Binary, a: &Form, b: &Form) -> Option<Form> {
        let linear = match (op, a.as_constant(), b.as_constant()) {
            (Binary::Add, ..) => a.plus(b),
            (Binary::Sub, ..) => a.minus(b),
            (Binary::Mul, _, Some(factor)) => a.times(factor),
            (Binary::Mul, Some(factor), _) => b.times(factor),
            (Binary::Shl, _, Some(count @ 0..64)) => a.times(1 << count),
            _ => None,
        };
        linear.or_else(|| {
            let range = apply(op, self.bounds(a), self.bounds(b))?;
            range.within(Interval::WIDEST).then(|| self.unknown(range))
        })
    }

    fn arithmetic(&mut self, op: Binary, ty: Primitive, a: &Form, b: &Form) -> Option<Form> {
        let mut exact = self.exact(op, a, b)?;
        // Wrapping once at the end gives the same, and a later guard may show that it does not happen.
        let [whole_a, whole_b] = [a, b].map(|operand| match self.before_wrapping(operand) {
            Some((whole, own)) if own == ty => whole.clone(),
            _ => operand.clone(),
        });
        if op != Binary::Shl && (whole_a != *a || whole_b != *b) && !self.is_within(&exact, Interval::of(ty)) {
            exact = self.exact(op, &whole_a, &whole_b).unwrap_or(exact);
        }
        Some(self.wrap(exact, ty))
    }

    /// Rounds down. The divisor is positive.
    fn quotient(&mut self, a: &Form, divisor: i128, ty: Primitive) -> Option<Form> {
        let range = self.bounds(a).meet(Interval::of(ty))?;
        let quotient =
            self.unknown(Interval { low: range.low.div_euclid(divisor), high: range.high.div_euclid(divisor) });
        if let Some(rest) = a.combined(1, &quotient, -divisor) {
            self.state_within(&rest, Interval { low: 0, high: divisor - 1 });
        }
        Some(quotient)
    }

    fn select(&mut self, condition: &Form, ty: Primitive, side: impl Fn(&Self, bool) -> Form) -> Option<Form> {
        let mark = self.mark();
        let path = |outcome| {
            self.supposing(|this| {
                let is_possible = this.assume(condition, outcome);
                is_possible.then(|| Path { learnt: this.learnt_since(mark), values: vec![Some(side(this, outcome))] })
            })
        };
        let paths = [true, false].into_iter().filter_map(path).collect();
        self.merge(mark, paths, &[ty])?.pop()?
    }

    /// An operation of which only the range is known, and some operands that it cannot pass.
    fn opaque(&mut self, op: Binary, ty: Primitive, a: &Form, b: &Form) -> Option<Form> {
        let [left, right] = [self.bounds(a).meet(Interval::of(ty))?, self.bounds(b).meet(Interval::of(ty))?];
        let result = self.unknown(apply(op, left, right).filter(|range| range.within(Interval::of(ty)))?);
        let ceilings = match op {
            _ if left.low < 0 || right.low < 0 => [None, None],
            Binary::Div | Binary::Shr => [Some(a.clone()), None],
            Binary::Rem => [Some(a.clone()), Some(b.offset(-1))],
            Binary::And => [Some(a.clone()), Some(b.clone())],
            Binary::Or | Binary::Xor => [a.plus(b), None],
            _ => [None, None],
        };
        for room in ceilings.iter().flatten().filter_map(|ceiling| ceiling.minus(&result)) {
            self.state(room);
        }
        Some(result)
    }

    /// A form as it is now known: a constant if it can have one value only, and unwrapped if it cannot have wrapped.
    fn current(&self, form: &Form) -> Form {
        match (self.span(form).single(), self.before_wrapping(form)) {
            (Some(constant), _) => constant.into(),
            (_, Some((exact, ty))) if self.is_within(exact, Interval::of(ty)) => exact.clone(),
            _ => form.clone(),
        }
    }
}

impl Prover<'_> {
    pub(super) fn of(&self, value: ValueId) -> Form {
        self.known.current(&self.forms[value])
    }

    pub(super) fn is_small(&self, form: &Form) -> bool {
        self.known.is_within(form, Interval::SMALL)
    }

    /// `ty` is the operands' type.
    fn binary(&mut self, op: Binary, ty: Primitive, a: Form, b: Form) -> Option<Form> {
        let not = |condition: Form| condition.taken_from(1);
        match op {
            Binary::Gt => return self.binary(Binary::Lt, ty, b, a),
            Binary::Ge => return self.binary(Binary::Lt, ty, a, b).map(not),
            Binary::Le => return self.binary(Binary::Lt, ty, b, a).map(not),
            Binary::Ne => return self.binary(Binary::Eq, ty, a, b).map(not),
            Binary::Or if ty == Primitive::Bool => return Some(not(self.known.both(not(a), not(b)))),
            Binary::And if ty == Primitive::Bool => return Some(self.known.both(a, b)),
            _ => {}
        }
        let is_same = |earlier: &&Computed| earlier.op == op && earlier.ty == ty && earlier.a == a && earlier.b == b;
        if let Some(earlier) = self.computed.iter().rev().take(REUSED).find(is_same) {
            return Some(earlier.result.clone());
        }
        let atoms = self.known.mark().atoms;
        let result = self
            .compute(op, ty, &a, &b)
            .unwrap_or_else(|| self.known.unknown(Interval::of(if op.compares() { Primitive::Bool } else { ty })));
        if self.known.mark().atoms > atoms {
            self.computed.push(Computed { op, ty, a, b, result: result.clone() });
        }
        Some(result)
    }

    fn compute(&mut self, op: Binary, ty: Primitive, a: &Form, b: &Form) -> Option<Form> {
        let known = &mut self.known;
        let is_power = |number: i128| number > 0 && number.count_ones() == 1;
        match (op, b.as_constant()) {
            (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl, _) => known.arithmetic(op, ty, a, b),
            (Binary::Lt, _) => Some(known.not_negative(b.minus(a)?.offset(-1))),
            (Binary::Eq, _) => {
                let difference = a.minus(b)?;
                Some(match known.span(&difference) {
                    Interval { low: 0, high: 0 } => 1.into(),
                    Interval { low: ..=0, high: 0.. } => {
                        known.defined_atom(Primitive::Bool, Definition::Zero(difference))
                    }
                    _ => 0.into(),
                })
            }
            (Binary::Min | Binary::Max, _) => {
                let rises = known.not_negative(b.minus(a)?);
                known.select(&rises, ty, |_, rises| if rises == (op == Binary::Min) { a } else { b }.clone())
            }
            (Binary::Shr, Some(count @ 0..64)) if known.is_at_least(a, 0) => {
                self.binary(Binary::Div, ty, a.clone(), (1 << count).into())
            }
            (Binary::Div, Some(divisor @ 1..)) if known.is_at_least(a, 0) => known.quotient(a, divisor, ty),
            (Binary::Rem, Some(divisor @ 1..)) if known.is_at_least(a, 0) => self.remainder(a, divisor, ty),
            (Binary::And, Some(mask)) if known.is_at_least(a, 0) => {
                // The bits that the mask clears, whichever sign it has.
                let cleared = !mask & ty.greatest();
                if is_power(mask + 1) {
                    self.remainder(a, mask + 1, ty)
                } else if is_power(cleared + 1) {
                    self.binary(Binary::Div, ty, a.clone(), (cleared + 1).into())?.times(cleared + 1)
                } else {
                    known.opaque(op, ty, a, b)
                }
            }
            _ => known.opaque(op, ty, a, b),
        }
    }

    /// Of a form that is not negative.
    fn remainder(&mut self, a: &Form, divisor: i128, ty: Primitive) -> Option<Form> {
        let quotient = self.binary(Binary::Div, ty, a.clone(), divisor.into())?;
        let rest = a.combined(1, &quotient, -divisor);
        if quotient.as_constant().is_some() && rest.is_some() {
            return rest;
        }
        let remainder = self.known.unknown(Interval { low: 0, high: divisor - 1 });
        if let Some(difference) = rest.and_then(|rest| rest.minus(&remainder)) {
            self.known.state_within(&difference, Interval::exactly(0));
        }
        Some(remainder)
    }

    /// Whether an operation gives the same in a C `int`, without overflow.
    fn stays_small(&mut self, op: Binary, a: &Form, b: &Form) -> bool {
        let known = &mut self.known;
        let is_small = |known: &Knowledge, form: &Form| known.is_within(form, Interval::SMALL);
        is_small(known, a)
            && is_small(known, b)
            && (!matches!(op, Binary::Shl | Binary::Shr) || known.is_within(b, Interval::below(32)))
            && (!matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl)
                || known.exact(op, a, b).is_some_and(|exact| is_small(known, &exact)))
    }

    /// `None` if nothing is known of the value.
    pub(super) fn evaluate(&mut self, value: ValueId) -> Option<Form> {
        let program = self.program;
        let ty = program[value].ty;
        let is_integer = |value: ValueId| !program[value].ty.is_float();
        match program[value].op {
            Op::Uniform(_, a) | Op::Agreed(_, a, _) => Some(self.of(a)),
            Op::Cast(a) | Op::Bits(a) if is_integer(a) => Some(self.known.wrap(self.of(a), ty)),
            Op::Not(a) => Some(self.of(a).taken_from(if ty.is_signed() { -1 } else { ty.greatest() })),
            Op::Negate(a) => Some(self.known.wrap(self.of(a).taken_from(0), ty)),
            Op::Binary(op, a, b) if is_integer(a) => {
                let operands = program[a].ty;
                let left = self.of(a);
                let right = self.of(b);
                let result = self.binary(op, operands, left.clone(), right.clone());
                if operands.bytes() >= 4 {
                    // An unsigned difference below zero is small only before it wraps.
                    let fits = result.as_ref().is_some_and(|result| self.is_small(result));
                    let fit = Fit::of(fits && self.stays_small(op, &left, &right));
                    self.note_value(value, fit);
                }
                result
            }
            Op::Fits(op, a, b) => {
                let range = Interval::of(program[a].ty);
                let exact = self.known.exact(op, &self.of(a), &self.of(b))?;
                let [above, below] = [exact.offset(-range.low), exact.taken_from(range.high)];
                let [above, below] = [above, below].map(|room| self.known.not_negative(room));
                Some(self.known.both(above, below))
            }
            Op::Select(condition, a, b) => {
                let condition = self.of(condition);
                let forms = &self.forms;
                let side = |known: &Knowledge, taken| known.current(&forms[if taken { a } else { b }]);
                let result = self.known.select(&condition, ty, side);
                self.note_value(value, Fit::of(result.as_ref().is_some_and(|result| self.is_small(result))));
                result
            }
            Op::Call(intrinsic, _) => match intrinsic.range() {
                ResultRange::BitCount => Some(self.known.unknown(Interval { low: 0, high: ty.bits().into() })),
                ResultRange::Unbounded => None,
            },
            Op::Load(ref address) if let Base::Variable(variable) = address.base => {
                let table = self.slice.tables[variable].map(|entries| self.known.unknown(entries));
                table.or_else(|| self.variables[variable].clone())
            }
            _ => None,
        }
    }
}
