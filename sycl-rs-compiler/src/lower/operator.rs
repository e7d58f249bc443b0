//! Operators and casts, with Rust's meaning.

use super::place::Place;
use super::value::{Kind, Value};
use super::{Lowered, Lowering};
use crate::description::{Callee, Description, Fact};
use crate::ir::{Binary, Combiner, Intrinsic, Op, Primitive, ValueId};
use crate::syntax::{Node, Operator};
use crate::types::Type;

impl Lowering<'_> {
    /// The `#[device]` overload of an operator. Refuses one that may be a user's and is not marked.
    fn overload(&self, fact: u32, operands: &[Value]) -> Lowered<Option<fn() -> Description>> {
        match self.fact(fact) {
            Fact::Callee(Some(Callee::Device(describe))) => Ok(Some(*describe)),
            Fact::Callee(None)
                if operands
                    .iter()
                    .any(|operand| self.type_at(&operand.clone().into()).is_ok_and(|ty| ty.holds_users_type())) =>
            {
                self.no_operator("these types")
            }
            _ => Ok(None),
        }
    }

    pub(super) fn operation(
        &mut self,
        operator: Operator,
        operands: &'static [Node],
        overload: Option<u32>,
    ) -> Lowered<Value> {
        let operands = self.values(operands)?;
        match overload.map_or(Ok(None), |fact| self.overload(fact, &operands))? {
            Some(describe) => self.overloaded(describe, operator, operands),
            None => self.operate(operator, &operands),
        }
    }

    fn overloaded(
        &mut self,
        describe: fn() -> Description,
        operator: Operator,
        operands: Vec<Value>,
    ) -> Lowered<Value> {
        let result = self.inline(describe, operands, false)?;
        if operator == Operator::Ne { self.operate(Operator::Not, &[result]) } else { Ok(result) }
    }

    /// `place op= value`.
    pub(super) fn update(
        &mut self,
        operator: Operator,
        place: &'static Node,
        value: &'static Node,
        overload: u32,
    ) -> Lowered<Value> {
        let value = self.value(value)?;
        let place = self.target(place)?;
        let old = self.load(&place)?;
        let overload = self.overload(overload, &[old.clone(), value.clone()])?;
        // A reducer's operator joins the value, and leaves the reducer itself as it is.
        if let Value::Reducer(_) | Value::Bin(..) = old {
            let Some(describe) = overload else { return self.no_operator("a reducer") };
            return self.inline(describe, vec![Value::Reference { place: old.into(), mutable: true }, value], false);
        }
        let new = match (overload, self.type_of(&old)?) {
            (Some(describe), _) => {
                let copy = self.spill("updated", &old)?;
                self.inline(describe, vec![Value::Reference { place: copy.clone(), mutable: true }, value], false)?;
                self.load(&copy)?
            }
            (None, Type::Struct(layout)) => return self.no_operator(layout.name),
            (None, _) => self.operate(operator, &[old, value])?,
        };
        self.store(&place, &new).map(|()| Value::unit())
    }

    fn no_operator<T>(&self, name: &str) -> Lowered<T> {
        self.refuse(format_args!(
            "this operator on {name} is not known to kernels; write its `impl` by hand and mark it `#[device]`, or \
             use a `#[device]` method"
        ))
    }

    /// An operator that the call site has no overload for.
    pub(super) fn operate(&mut self, operator: Operator, operands: &[Value]) -> Lowered<Value> {
        let operands = operands.iter().map(|operand| self.pointee(operand.clone())).collect::<Lowered<Vec<_>>>()?;
        match operands[..] {
            [Value::Scalar(a)] => return Ok(self.unary(operator, a).into()),
            [Value::Scalar(a), Value::Scalar(b)] => return Ok(self.binary(operator, a, b).into()),
            _ => {}
        }
        let types = operands.iter().map(|operand| self.type_of(operand)).collect::<Lowered<Vec<_>>>()?;
        for ty in &types {
            if let Type::Struct(layout) = ty {
                let own = (layout.operator)(if operator == Operator::Ne { Operator::Eq } else { operator });
                return match own.filter(|_| types.iter().all(|other| other == ty)) {
                    Some(Callee::Device(describe)) => self.overloaded(describe, operator, operands),
                    _ => self.no_operator(layout.name),
                };
            }
        }
        match (operator, &types[0]) {
            (_, Type::Half) => self.on_halves(operator, &operands),
            (Operator::Eq | Operator::Ne, _) => {
                let equal = self.equal(&operands[0], &operands[1], false)?;
                Ok(if operator == Operator::Eq { equal } else { self.ir.not(equal) }.into())
            }
            (Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge, Type::Tuple(_) | Type::Array(..)) => {
                self.ordered(operator, &operands[0], &operands[1]).map(Value::from)
            }
            _ if types.iter().any(|ty| matches!(ty, Type::Vector(..))) => self.vector_operator(operator, &operands),
            _ => self.no_operator("an enum or an `Option`"),
        }
    }

    /// `a == b`. A pattern compares a struct's fields, whatever its `PartialEq` does.
    pub(super) fn equal(&mut self, a: &Value, b: &Value, in_pattern: bool) -> Lowered<ValueId> {
        let ir = self.ir;
        let ty = self.type_of(a)?;
        if matches!(ty, Type::Primitive(_) | Type::Half) || matches!(ty, Type::Struct(_)) && !in_pattern {
            let equal = self.operate(Operator::Eq, &[a.clone(), b.clone()])?;
            return self.scalar(&equal);
        }
        let (a, b) = (self.parts(a)?, self.parts(b)?);
        let mut all = ir.number(Primitive::Bool, (a.len() == b.len()).into());
        for (at, (left, right)) in a.iter().zip(&*b).enumerate() {
            let absent = match (&ty, at) {
                (Type::Option(_) | Type::Result(_), 1) => ir.not(self.scalar(&a[0])?),
                (Type::Result(_), 2) => self.scalar(&a[0])?,
                _ => ValueId::FALSE,
            };
            let same = |this: &mut Self| this.short_circuit(absent, false, |this| this.equal(left, right, in_pattern));
            all = self.short_circuit(all, true, same)?;
        }
        Ok(all)
    }

    /// The lexicographic order: the first parts that differ decide.
    fn ordered(&mut self, operator: Operator, a: &Value, b: &Value) -> Lowered<ValueId> {
        let (a, b) = (self.parts(a)?, self.parts(b)?);
        let mut result = self.binary(operator, self.ir.usize(a.len()), self.ir.usize(b.len()));
        for (left, right) in a.iter().zip(&*b).rev() {
            let here = self.operate(operator, &[left.clone(), right.clone()])?;
            result = self.ir.select(self.equal(left, right, false)?, result, self.scalar(&here)?);
        }
        Ok(result)
    }

    fn unary(&self, operator: Operator, a: ValueId) -> ValueId {
        let ir = self.ir;
        if operator == Operator::Not {
            return ir.not(a);
        }
        if ir.ty(a).is_signed() {
            self.check_overflow(|| ir.ne(a, ir.like(a, ir.ty(a).least())), "attempt to negate with overflow");
        }
        ir.negate(a)
    }

    pub(super) fn binary(&self, operator: Operator, a: ValueId, b: ValueId) -> ValueId {
        let ir = self.ir;
        let is_float = ir.ty(a).is_float();
        let arithmetic = |op, message| {
            if !is_float {
                self.check_overflow(|| ir.fits(op, a, b), message);
            }
            ir.binary(op, a, b)
        };
        let shift = |op, message| {
            self.check_overflow(|| self.shift_fits(a, b), message);
            self.wrapping_shift(op, a, b)
        };
        match operator {
            Operator::Add => arithmetic(Binary::Add, "attempt to add with overflow"),
            Operator::Sub => arithmetic(Binary::Sub, "attempt to subtract with overflow"),
            Operator::Mul => arithmetic(Binary::Mul, "attempt to multiply with overflow"),
            Operator::Div if is_float => ir.div(a, b),
            Operator::Rem if is_float => ir.call(Intrinsic::Fmod, &[a, b]),
            Operator::Div => ir.div(a, self.divisor(Binary::Div, a, b)),
            Operator::Rem => ir.rem(a, self.divisor(Binary::Rem, a, b)),
            Operator::Shl => shift(Binary::Shl, "attempt to shift left with overflow"),
            Operator::Shr => shift(Binary::Shr, "attempt to shift right with overflow"),
            Operator::BitAnd => ir.and(a, b),
            Operator::BitOr => ir.or(a, b),
            Operator::BitXor => ir.xor(a, b),
            Operator::Eq => ir.eq(a, b),
            Operator::Ne => ir.ne(a, b),
            Operator::Lt => ir.lt(a, b),
            Operator::Le => ir.le(a, b),
            Operator::Gt => ir.gt(a, b),
            Operator::Ge => ir.ge(a, b),
            Operator::Neg | Operator::Not => self.unary(operator, a),
        }
    }

    pub(super) fn shift_fits(&self, a: ValueId, count: ValueId) -> ValueId {
        let count = self.ir.cast(count, self.ir.ty(count).unsigned());
        self.ir.lt(count, self.ir.like(count, self.ir.ty(a).bits().into()))
    }

    pub(super) fn wrapping_shift(&self, op: Binary, a: ValueId, count: ValueId) -> ValueId {
        let ir = self.ir;
        ir.binary(op, a, ir.and(ir.cast(count, ir.ty(a)), ir.like(a, i128::from(ir.ty(a).bits()) - 1)))
    }

    /// Whether `a / b` is anything but the least value over -1.
    pub(super) fn quotient_fits(&self, a: ValueId, b: ValueId) -> ValueId {
        let (ir, ty) = (self.ir, self.ir.ty(a));
        if ty.is_signed() { ir.or(ir.ne(b, ir.like(b, -1)), ir.ne(a, ir.like(a, ty.least()))) } else { ValueId::TRUE }
    }

    pub(super) fn check_nonzero(&self, op: Binary, b: ValueId) -> ValueId {
        let message = match op {
            Binary::Div => "attempt to divide by zero",
            _ => "attempt to calculate the remainder with a divisor of zero",
        };
        self.check(self.ir.ne(b, self.ir.like(b, 0)), message)
    }

    /// `b`, checked as a divisor of `a`; 1 after a fault.
    pub(super) fn divisor(&self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        let message = match op {
            Binary::Div => "attempt to divide with overflow",
            _ => "attempt to calculate the remainder with overflow",
        };
        let valid = self.ir.and(self.check_nonzero(op, b), self.check(self.quotient_fits(a, b), message));
        self.ir.select(valid, b, self.ir.like(b, 1))
    }

    /// `value as ty`, and the conversions that mean the same.
    pub(super) fn convert(&mut self, value: &Value, ty: &Type) -> Lowered<Value> {
        match (self.pointee(value.clone())?, ty) {
            (Value::Scalar(value), &Type::Primitive(ty)) => Ok(self.ir.cast(value, ty).into()),
            (Value::Scalar(value), Type::Half) => {
                let single = self.ir.cast(value, Primitive::F32);
                let bits = self.ir.pure(Primitive::U16, Op::Call(Intrinsic::F32ToF16, [single].into_iter().collect()));
                Ok(Value::typed(Type::Half, [bits.into()]))
            }
            (Value::Parts(Kind::Typed(Type::Half), bits), _) => {
                let single = self.ir.pure(Primitive::F32, Op::Call(Intrinsic::F16ToF32, self.scalars(&bits)?.into()));
                self.convert(&single.into(), ty)
            }
            (Value::Parts(Kind::Typed(Type::Enum), discriminant), _) => self.convert(&discriminant[0], ty),
            _ => self.mismatch("a number"),
        }
    }

    /// Like the `half` crate, computes in `f32` and rounds.
    fn on_halves(&mut self, operator: Operator, operands: &[Value]) -> Lowered<Value> {
        let single = Type::Primitive(Primitive::F32);
        let operands = operands.iter().map(|operand| self.convert(operand, &single)).collect::<Lowered<Vec<_>>>()?;
        let result = self.operate(operator, &operands)?;
        if self.type_of(&result)? == single { self.convert(&result, &Type::Half) } else { Ok(result) }
    }

    /// One of SYCL's nine operators. Integers wrap, so that the order of joining cannot decide a fault.
    pub(super) fn combine(&mut self, combiner: Combiner, a: &Value, b: &Value) -> Lowered<Value> {
        self.lanewise(&[a.clone(), b.clone()], |this, lanes| {
            Ok(this.ir.binary(combiner.binary(), this.scalar(&lanes[0])?, this.scalar(&lanes[1])?).into())
        })
    }

    /// Reads a place that holds a number.
    pub(super) fn scalar_at(&mut self, place: &Place) -> Lowered<ValueId> {
        let value = self.load(place)?;
        self.scalar(&value)
    }
}
