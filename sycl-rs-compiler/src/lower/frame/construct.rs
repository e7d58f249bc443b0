//! Expressions that make a struct, a variant, an array or a range, and `?`, which makes a variant.

use super::{Frame, inline};
use crate::description::{Callee, Fact};
use crate::ir::{Class, Primitive};
use crate::lower::value::{SHORT_ARRAY, Value};
use crate::lower::{Lowered, Stop, memory, operator, variant};
use crate::syntax::{Limits, Node};
use crate::types::{RangeType, Type};

impl Frame<'_> {
    pub(super) fn lower_repeat(&self, element: &'static Node, length: u32) -> Lowered<Value> {
        let element = self.value(element)?;
        let Fact::Length(length) = *self.fact(length) else { return self.emitter.mismatch("a length") };
        let ty = Type::array(self.memory.type_of(&element)?, length);
        self.emitter.require_room(&ty)?;
        if length <= SHORT_ARRAY {
            return Ok(Value::typed(ty, vec![element; length]));
        }
        let array = self.memory.allocate("repeated", &ty, Class::Private)?;
        self.memory.fill(&array, &element)?;
        Ok(Value::Stored(array))
    }

    pub(super) fn lower_struct(
        &self,
        ty: u32,
        name: &str,
        given: &'static [(&'static str, Node)],
        rest: Option<&'static Node>,
    ) -> Lowered<Value> {
        let ty @ Type::Struct(layout) = self.type_fact(ty)? else { return self.emitter.mismatch("a struct") };
        let values = given.iter().map(|(_, node)| self.value(node)).collect::<Lowered<Vec<_>>>()?;
        let rest = rest.map_or(Ok(Value::unit().into()), |rest| self.place(rest))?;
        let field = |(position, field): (usize, &str)| match given.iter().position(|(name, _)| *name == field) {
            Some(at) => Ok(values[at].clone()),
            None => self.memory.load_part(&rest, position),
        };
        if layout.is_enum() {
            let position = variant::find(self.cx, layout, name)?;
            let fields = layout.variants[position].fields.iter().copied().enumerate().map(field);
            return variant::make(self.cx, ty, position, Some(Value::tuple(fields.collect::<Lowered<Vec<_>>>()?)));
        }
        // A built-in's struct has nothing to drop but the iterator that it was given.
        if !self.description.body.is_builtin {
            variant::require_no_drop(self.cx, layout)?;
        }
        let fields = layout.fields.iter().map(|field| field.name).enumerate().map(field);
        Ok(Value::typed(ty.clone(), fields.collect::<Lowered<Vec<_>>>()?))
    }

    pub(super) fn lower_range(
        &self,
        ends: [Option<&'static Node>; 2],
        limits: Limits,
        holds_chars: Option<u32>,
    ) -> Lowered<Value> {
        let start = ends[0].map(|start| self.scalar(start)).transpose()?;
        let end = ends[1].map(|end| self.scalar(end)).transpose()?;
        let element = start.or(end).map_or(Primitive::USIZE, |given| self.ir.ty(given));
        let holds_chars = holds_chars.map_or(Ok(false), |fact| self.bool_fact(fact))?;
        let ends = [start, end].map(|end| end.unwrap_or_else(|| self.ir.constant(element, 0)).into());
        Ok(Value::typed(Type::Range(RangeType { element, limits, holds_chars }), ends))
    }

    pub(super) fn lower_try(&self, operand: &'static Node, label: u32, result: u32, conversion: u32) -> Lowered<Value> {
        let parts = self.memory.parts(&self.value(operand)?)?;
        let result = self.type_fact(result)?;
        self.emitter.emit_if(self.ir.not(self.memory.scalar(&parts[0])?), || {
            let returned = match parts.get(2) {
                None => variant::make(self.cx, result, 0, None)?,
                Some(error) if error.is_unknown() => return Ok(()),
                Some(error) => variant::make(self.cx, result, 1, Some(self.convert_error(error, result, conversion)?))?,
            };
            self.emit_break(label, &returned)
        })?;
        if parts[1].is_unknown() { Err(Stop::Diverged) } else { Ok(parts[1].clone()) }
    }

    fn convert_error(&self, error: &Value, result: &Type, conversion: u32) -> Lowered<Value> {
        let wanted = self.memory.parts(&memory::zeroed(self.memory, result)?)?[2].clone();
        match (self.fact(conversion), error, wanted) {
            (&Fact::Callee(Some(Callee::Device(describe))), ..) => inline(self.cx, describe, vec![error.clone()]),
            (Fact::Callee(Some(_)), ..) => Ok(error.clone()),
            (_, Value::Scalar(_), Value::Scalar(zero)) => {
                operator::convert(self.cx, error, &Type::Primitive(self.ir.ty(zero)))
            }
            (_, _, wanted)
                if self.memory.type_of(&wanted)? == self.memory.type_of(error)?
                    && !self.memory.type_of(error)?.holds_users_type() =>
            {
                Ok(error.clone())
            }
            _ => self.emitter.refuse("`?` converts its error here by a `From` that is not marked `#[device]`; mark it"),
        }
    }
}
