//! Finds a built-in function by its name and the type of its first argument, and lowers the general ones.

use super::place::Place;
use super::value::{Kind, SHORT_ARRAY, Value};
use super::{Lowered, Lowering};
use crate::ir::{Class, Indexed, Op, Operands, Primitive, ValueId};
use crate::syntax::Receiver;
use crate::types::Type;

/// How a built-in method takes its receiver. Those that only read a large one borrow it.
pub(super) fn receiver(name: &str) -> Receiver {
    match name {
        "swap" | "fill" | "reverse" | "iter_mut" | "set_swizzle" => Receiver::Mutable,
        "iter" | "len" | "is_empty" | "contains" => Receiver::Shared,
        _ => Receiver::Value,
    }
}

impl Lowering<'_> {
    pub(super) fn unknown<T>(&self, name: &str) -> Lowered<T> {
        self.refuse(format_args!("kernels do not have `{name}` for this type"))
    }

    /// `ty` is the type that the twin reports, and `spelled` is the receiver's name in the source.
    pub(super) fn builtin(
        &mut self,
        name: &'static str,
        ty: &Type,
        arguments: Vec<Value>,
        spelled: Indexed,
        can_wait: bool,
    ) -> Lowered<Value> {
        if let Some(value) = self.function(name, ty, &arguments)? {
            return Ok(value);
        }
        let target = Place::from(arguments[0].clone()).followed().0;
        if let Place::Value(value) = &target {
            match &**value {
                Value::Iterator(sequence) => return self.iterator_method(name, ty, sequence, &arguments[1..]),
                Value::Atomic { element, device_wide } => {
                    return self.atomic_method(name, element, *device_wide, &arguments[1..]);
                }
                Value::Reducer(reducer) => return self.reducer_method(*reducer, spelled, &arguments[1..]),
                Value::Bin(reducer, partial) => return self.contribute(*reducer, partial, &arguments[1]),
                Value::Parts(Kind::Option, _) => return self.option_method(name, &arguments),
                _ => {}
            }
        }
        match self.type_at(&target)? {
            Type::Primitive(Primitive::Bool) | Type::Option(_) | Type::Result(_) => {
                self.option_method(name, &arguments)
            }
            Type::Primitive(_) => self.number_method(name, &arguments),
            Type::Half => self.half_method(name, &arguments[0]),
            Type::Vector(..) => self.vector_method(name, &arguments),
            Type::Array(..) => self.array_method(name, &target, spelled, &arguments[1..]),
            Type::Accessor(_) => {
                let accessor = self.load(&target)?;
                self.accessor_method(name, spelled, &[&[accessor], &arguments[1..]].concat())
            }
            Type::Item => self.item_method(name, &arguments[1..], can_wait),
            Type::Team(team) => self.team_method(name, team, &arguments[1..], can_wait),
            Type::Tuple(_) | Type::Struct(_) | Type::Enum | Type::Combiner(_) => self.unknown(name),
        }
    }

    /// The built-ins that do not depend on the type of a receiver.
    fn function(&mut self, name: &str, ty: &Type, arguments: &[Value]) -> Lowered<Option<Value>> {
        // One step only: the target may itself be a reference.
        let target = |argument: usize| match &arguments[argument] {
            Value::Reference { place, .. } => place.clone(),
            value => value.clone().into(),
        };
        Ok(Some(match (name, ty) {
            ("combine", &Type::Combiner(combiner)) => self.combine(combiner, &arguments[0], &arguments[1])?,
            ("mem_swap", _) => self.swap(&target(0), &target(1)).map(|()| Value::unit())?,
            ("mem_replace", _) => {
                let old = self.load(&target(0))?;
                self.store(&target(0), &arguments[1])?;
                old
            }
            ("array_from_fn", Type::Array(_, length)) => {
                self.generate(*length, |this, at| this.apply(&arguments[0], vec![at.into()]))?
            }
            ("assume_uniform", _) => {
                let value = self.scalar(&arguments[0])?;
                self.ir.pure(self.ir.ty(value), Op::Uniform(value)).into()
            }
            ("atomic_fence", _) => self.atomic_fence(&arguments[0], &arguments[1])?,
            ("cast" | "from" | "into" | "from_f32" | "to_f32", _) => {
                self.lanewise(arguments, |this, lanes| this.convert(&lanes[0], ty))?
            }
            ("from_bits", Type::Half) => Value::typed(Type::Half, [arguments[0].clone()]),
            ("from_bits", &Type::Primitive(float)) => self.ir.bits(self.scalar(&arguments[0])?, float).into(),
            ("splat", &Type::Vector(_, lanes)) => Value::typed(ty.clone(), vec![arguments[0].clone(); lanes]),
            ("from_array", _) => Value::typed(ty.clone(), self.parts(&arguments[0])?.iter().cloned()),
            ("new", _) => Value::typed(ty.clone(), arguments.iter().cloned()),
            _ => return Ok(None),
        }))
    }

    pub(super) fn number_method(&mut self, name: &'static str, arguments: &[Value]) -> Lowered<Value> {
        let ir = self.ir;
        let arguments = self.scalars(arguments)?;
        match (name, &arguments[..]) {
            ("min", &[a, b]) => Ok(ir.min(a, b).into()),
            ("max", &[a, b]) => Ok(ir.max(a, b).into()),
            ("clamp", &[x, least, greatest]) => {
                self.check(ir.le(least, greatest), "clamp: min > max, or either was NaN");
                if !ir.ty(x).is_float() {
                    return Ok(ir.min(ir.max(x, least), greatest).into());
                }
                let raised = ir.select(ir.lt(x, least), least, x);
                Ok(ir.select(ir.gt(raised, greatest), greatest, raised).into())
            }
            _ if ir.ty(arguments[0]).is_float() => self.unmarked(|this| this.float_method(name, &arguments)),
            _ => self.unmarked(|this| this.integer_method(name, &arguments)),
        }
    }

    fn half_method(&mut self, name: &'static str, half: &Value) -> Lowered<Value> {
        if name == "to_bits" {
            let mut bits = Operands::new();
            return self.leaves(half, &mut bits).map(|()| bits[0].into());
        }
        let single = self.convert(half, &Type::Primitive(Primitive::F32))?;
        self.number_method(name, &[single])
    }

    /// The array whose elements `element` gives, in order.
    fn generate(
        &mut self,
        length: usize,
        mut element: impl FnMut(&mut Self, ValueId) -> Lowered<Value>,
    ) -> Lowered<Value> {
        if length <= SHORT_ARRAY {
            return (0..length)
                .map(|at| element(self, self.ir.usize(at)))
                .collect::<Lowered<Vec<_>>>()
                .map(Value::array);
        }
        let mut array = None;
        self.repeat(length, |this, at| {
            let value = element(this, at)?;
            let ty = Type::array(this.type_of(&value)?, length);
            let place =
                this.element_at(array.insert(this.allocate("elements", &ty, Class::Private)), at, ValueId::TRUE)?;
            this.store(&place, &value)
        })?;
        array.map(Value::Stored).ok_or(super::Stop::Diverged)
    }

    fn array_method(&mut self, name: &str, array: &Place, spelled: Indexed, arguments: &[Value]) -> Lowered<Value> {
        let (ir, length) = (self.ir, self.part_count(array)?);
        match name {
            "len" => return Ok(ir.usize(length).into()),
            "is_empty" => return Ok(ir.number(Primitive::Bool, (length == 0).into()).into()),
            "iter" | "iter_mut" | "into_iter" => {
                let borrowed = (name != "into_iter").then_some(name == "iter_mut");
                return self.elements(array, borrowed).map(Value::Iterator);
            }
            "map" => {
                return self.generate(length, |this, at| {
                    let element = this.element_at(array, at, ValueId::TRUE).and_then(|place| this.load(&place))?;
                    this.apply(&arguments[0], vec![element])
                });
            }
            "fill" => self.fill(array, &arguments[0])?,
            "swap" => {
                let indices = self.scalars(arguments)?;
                let (a, b) = (
                    self.checked_element(array, indices[0], spelled)?,
                    self.checked_element(array, indices[1], spelled)?,
                );
                self.swap(&a, &b)?;
            }
            "reverse" => self.repeat(length / 2, |this, at| {
                let mirror = ir.sub(ir.usize(length - 1), at);
                let (a, b) =
                    (this.element_at(array, at, ValueId::TRUE)?, this.element_at(array, mirror, ValueId::TRUE)?);
                this.swap(&a, &b)
            })?,
            _ => return self.unknown(name),
        }
        Ok(Value::unit())
    }
}
