//! Patterns. Matching one needs no branch: it gives a condition, and binds its variables whether or not that holds.

use super::Frame;
use super::expression::without_line;
use super::place::Use;
use crate::description::Fact;
use crate::ir::{Binary, Class, Primitive, ValueId};
use crate::lower::borrows::Mutability;
use crate::lower::compare::{self, Equality};
use crate::lower::place::{Place, Slice};
use crate::lower::value::Value;
use crate::lower::{Lowered, builtins, reached, variant};
use crate::syntax::{Arm, Node, Pattern};
use crate::types::{Type, Variant};
use std::cell::Cell;

struct Binding {
    variable: u32,
    /// `Some` for `ref` and `ref mut`.
    borrows: Option<Mutability>,
}

/// Rust's default binding mode, which changes where a pattern looks through a reference.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Move,
    Reference,
}

/// For a pattern with a guard: how many choices of its alternatives match so far.
type Ways = Cell<Option<ValueId>>;

fn bindings(pattern: &Pattern) -> Vec<Binding> {
    match *pattern {
        Pattern::Bind { variable, mutable, by_reference, inner } => {
            let mutability = if mutable { Mutability::Mutable } else { Mutability::Shared };
            let mut all = vec![Binding { variable, borrows: by_reference.then_some(mutability) }];
            all.extend(bindings(inner));
            all
        }
        Pattern::Sequence { head, rest, tail, .. } => head.iter().chain(rest).chain(tail).flat_map(bindings).collect(),
        Pattern::Struct(_, fields) => fields.iter().flat_map(|(_, part)| bindings(part)).collect(),
        Pattern::Some(inner)
        | Pattern::Ok(inner)
        | Pattern::Err(inner)
        | Pattern::Reference(inner)
        | Pattern::Lent(inner)
        | Pattern::Coerced(_, inner) => bindings(inner),
        Pattern::Or(alternatives) => bindings(&alternatives[0]),
        Pattern::Any | Pattern::Constant(_) | Pattern::Range { .. } | Pattern::None => Vec::new(),
    }
}

/// Where patterns stand.
impl Frame<'_> {
    /// The place that these patterns are matched against.
    pub(super) fn scrutinee(&self, node: &'static Node, patterns: &[&Pattern], has_guards: bool) -> Lowered<Place> {
        let borrows: Vec<_> =
            patterns.iter().flat_map(|pattern| bindings(pattern)).filter_map(|it| it.borrows).collect();
        if borrows.contains(&Mutability::Mutable) {
            let place = self.place_for(node, Use::Change)?;
            self.note_lasting_borrow(&place);
            return Ok(self.memory.borrow(&place, Mutability::Mutable));
        }
        let place = self.place(node)?;
        Ok(match place {
            // Nothing runs between the tests, so one read serves them all. Native code makes it even for `_`.
            Place::Element(_) if borrows.is_empty() && !has_guards => self.memory.load(&place)?.into(),
            _ => self.memory.borrow(&place, Mutability::Shared),
        })
    }

    pub(super) fn lower_let(
        &self,
        pattern: &'static Pattern,
        value: Option<&'static Node>,
        otherwise: Option<&'static Node>,
    ) -> Lowered<()> {
        let Some(value) = value else {
            for Binding { variable, .. } in bindings(pattern) {
                self.bind(variable, Place::Declared(self.name_of(variable), <_>::default()));
            }
            return Ok(());
        };
        let place = self.scrutinee(value, &[pattern], false)?;
        if let Pattern::Bind { variable, mutable: true, by_reference: false, inner: Pattern::Any } = *pattern
            && let Node::Repeat(..) = without_line(value)
            && let Some(Value::Stored(array)) = place.as_value()
        {
            self.bind(variable, self.adopt(self.name_of(variable), array.clone()));
            return Ok(());
        }
        let matches = self.lower_pattern(pattern, &place, Mode::Move, &Ways::new(None))?;
        match otherwise {
            Some(otherwise) => self.emitter.emit_if(self.ir.not(matches), || self.value(otherwise).map(drop)),
            None => Ok(()),
        }
    }

    /// `let` in a condition.
    pub(super) fn lower_matches(&self, pattern: &'static Pattern, scrutinee: &'static Node) -> Lowered<ValueId> {
        self.lower_pattern(pattern, &self.scrutinee(scrutinee, &[pattern], false)?, Mode::Move, &Ways::new(None))
    }

    /// The pattern of a parameter or a `for`, which cannot fail.
    pub(super) fn bind_value(&self, pattern: &'static Pattern, value: Value) -> Lowered<()> {
        let may_change = bindings(pattern).iter().any(|binding| binding.borrows == Some(Mutability::Mutable));
        let place = self.temporary(value, if may_change { Use::Change } else { Use::Read })?;
        self.lower_pattern(pattern, &place, Mode::Move, &Ways::new(None)).map(drop)
    }

    /// Rust tries a failed guard again for each other choice of alternatives that matches, which its effects show.
    pub(super) fn arm_applies(&self, arm: &'static Arm, scrutinee: &Place) -> Lowered<ValueId> {
        let Some(guard) = &arm.guard else {
            return self.lower_pattern(&arm.pattern, scrutinee, Mode::Move, &Ways::new(None));
        };
        let ir = self.ir;
        let one = ir.number(Primitive::U32, 1);
        let ways = Ways::new(Some(one));
        let matches = self.lower_pattern(&arm.pattern, scrutinee, Mode::Move, &ways)?;
        let ways = ways.get().unwrap_or(one);
        self.emitter.emit_and(matches, || {
            ir.open();
            let first = self.scalar(guard);
            let has_no_effect = ir.is_speculable();
            ir.splice();
            if ways == one || has_no_effect {
                return first;
            }
            let holds = ir.cell("holds", first?);
            self.emitter.repeat_until(ir.sub(ways, one), |_| {
                self.emitter.emit_if(ir.not(ir.get(holds)), || self.scalar(guard).map(|again| ir.set(holds, again)))
            })?;
            Ok(ir.get(holds))
        })
    }
}

/// The patterns themselves.
impl Frame<'_> {
    fn lower_pattern(&self, pattern: &'static Pattern, place: &Place, mode: Mode, ways: &Ways) -> Lowered<ValueId> {
        match *pattern {
            Pattern::Any => Ok(ValueId::TRUE),
            Pattern::Bind { variable, mutable, by_reference, inner } => {
                // `mut` resets the default binding mode.
                if by_reference || mode == Mode::Reference && !mutable {
                    self.bind(variable, Value::Reference(place.clone()).into());
                } else {
                    self.bind_copy(variable, mutable, place)?;
                }
                self.lower_pattern(inner, place, mode, ways)
            }
            Pattern::Reference(inner) => match self.memory.deref(place)? {
                Some(target) => self.lower_pattern(inner, &target, Mode::Move, ways),
                None => self.emitter.mismatch("a reference"),
            },
            Pattern::Or(alternatives) => self.lower_alternatives(alternatives, place, mode, ways),
            _ => match self.memory.deref(place)? {
                Some(target) => self.lower_pattern(pattern, &target, Mode::Reference, ways),
                None => self.destructure(pattern, place, mode, ways),
            },
        }
    }

    /// A pattern that looks at a value, which is no reference.
    fn destructure(&self, pattern: &'static Pattern, place: &Place, mode: Mode, ways: &Ways) -> Lowered<ValueId> {
        let Self { ir, memory, .. } = *self;
        let payload = |position, pattern| {
            let payload = memory.part(place, position)?;
            if self.is_unknown(&payload) {
                Ok(ValueId::FALSE)
            } else {
                self.lower_pattern(pattern, &payload, mode, ways)
            }
        };
        let flag = || memory.scalar(&memory.load_part(place, 0)?);
        let mut matches = ValueId::TRUE;
        match *pattern {
            Pattern::Constant(fact) => {
                let value = memory.load(place)?;
                matches = compare::equal(self.cx, &value, &self.pattern_constant(fact, &value)?, Equality::Pattern)?;
            }
            Pattern::Range { start, end, inclusive } => {
                let value = memory.scalar_at(place)?;
                for (bound, op) in [(start, Binary::Ge), (end, if inclusive { Binary::Le } else { Binary::Lt })] {
                    if let Some(bound) = bound {
                        let bound = memory.scalar(&self.pattern_constant(bound, &value.into())?)?;
                        matches = ir.and(matches, ir.binary(op, value, bound));
                    }
                }
            }
            Pattern::Sequence { .. } | Pattern::Struct(..)
                if matches!(memory.type_at(place), Ok(Type::Option(_) | Type::Result(_))) =>
            {
                return self.emitter.refuse("write a variant plainly, as in `Some(x)` or `None`");
            }
            Pattern::Sequence { name, .. } | Pattern::Struct(name, _)
                if let Some(layout) = memory.layout_at(place).filter(|layout| layout.is_enum()) =>
            {
                let variant = &layout.variants[variant::find(self.cx, &layout, name)?];
                matches = self.lower_variant(pattern, place, variant, mode, ways)?;
            }
            Pattern::Sequence { .. } if let Place::Slice(slice) = place => {
                matches = self.lower_slice(pattern, slice, mode, ways)?;
            }
            Pattern::Sequence { .. } => matches = self.lower_sequence(pattern, place, mode, ways)?,
            Pattern::Struct(_, fields) => {
                for (name, pattern) in fields {
                    matches = ir.and(matches, self.lower_pattern(pattern, &memory.field(place, name)?, mode, ways)?);
                }
            }
            Pattern::Some(inner) | Pattern::Ok(inner) => matches = ir.and(flag()?, payload(1, inner)?),
            Pattern::None => matches = ir.not(flag()?),
            Pattern::Err(inner) => matches = ir.and(ir.not(flag()?), payload(2, inner)?),
            Pattern::Any
            | Pattern::Coerced(..)
            | Pattern::Lent(_)
            | Pattern::Bind { .. }
            | Pattern::Reference(_)
            | Pattern::Or(_) => {
                unreachable!("these do not look through references")
            }
        }
        Ok(matches)
    }

    fn is_unknown(&self, place: &Place) -> bool {
        matches!(self.memory.type_at(place), Ok(Type::Unknown(_)))
    }

    /// The parts of a tuple, a struct or an array, by their positions.
    fn lower_sequence(&self, pattern: &'static Pattern, place: &Place, mode: Mode, ways: &Ways) -> Lowered<ValueId> {
        let Pattern::Sequence { head, rest, tail, .. } = *pattern else { return self.emitter.mismatch("a tuple") };
        let memory = self.memory;
        let Some(spare) = memory.part_count(place)?.checked_sub(head.len() + tail.len()) else {
            return self.emitter.mismatch("more parts");
        };
        let mut matches = ValueId::TRUE;
        for (at, pattern) in head.iter().enumerate().chain((head.len() + spare..).zip(tail)) {
            matches = self.ir.and(matches, self.lower_pattern(pattern, &memory.part(place, at)?, mode, ways)?);
        }
        if let Some(binding @ Pattern::Bind { .. }) = rest {
            let Type::Array(element, _) = memory.type_at(place)? else { return self.emitter.mismatch("an array") };
            let middle = (head.len()..head.len() + spare).map(|at| memory.load_part(place, at));
            let middle = Value::typed(Type::Array(element, spare), middle.collect::<Lowered<Vec<_>>>()?);
            self.lower_pattern(binding, &middle.into(), mode, ways)?;
        }
        Ok(matches)
    }

    fn lower_slice(&self, pattern: &'static Pattern, slice: &Slice, mode: Mode, ways: &Ways) -> Lowered<ValueId> {
        let Pattern::Sequence { head, rest, tail, .. } = *pattern else { return self.emitter.mismatch("a slice") };
        let Self { ir, memory, .. } = *self;
        let named = ir.usize(head.len() + tail.len());
        let mut matches = if rest.is_some() { ir.ge(slice.length, named) } else { ir.eq(slice.length, named) };
        if matches == ValueId::FALSE {
            return Ok(matches);
        }
        let slice = memory.readable_if(slice, matches)?;
        let from_start = (0..head.len()).map(|at| ir.usize(at));
        let from_end = (0..tail.len()).map(|at| ir.sub(slice.length, ir.usize(tail.len() - at)));
        for (index, pattern) in from_start.chain(from_end).zip(head.iter().chain(tail)) {
            let element = memory.slice_element(&slice, index, ValueId::TRUE)?;
            matches = ir.and(matches, self.lower_pattern(pattern, &element, mode, ways)?);
        }
        if let Some(rest) = rest {
            let middle = memory.subslice(&slice, ir.usize(head.len()), ir.sub(slice.length, named))?;
            self.lower_pattern(rest, &middle.into(), mode, ways)?;
        }
        Ok(matches)
    }

    fn lower_variant(
        &self,
        pattern: &'static Pattern,
        place: &Place,
        variant: &Variant,
        mode: Mode,
        ways: &Ways,
    ) -> Lowered<ValueId> {
        let Self { ir, memory, .. } = *self;
        let mut matches = variant::is(self.cx, memory.scalar(&memory.load_part(place, 0)?)?, variant);
        let Some(payload) = variant.payload else { return Ok(matches) };
        let payload = memory.part(place, payload)?;
        if self.is_unknown(&payload) {
            return Ok(ValueId::FALSE);
        }
        let Pattern::Struct(_, fields) = *pattern else {
            return Ok(ir.and(matches, self.lower_sequence(pattern, &payload, mode, ways)?));
        };
        for (name, pattern) in fields {
            let position = variant.fields.iter().position(|field| field == name).unwrap_or(usize::MAX);
            matches = ir.and(matches, self.lower_pattern(pattern, &memory.part(&payload, position)?, mode, ways)?);
        }
        Ok(matches)
    }

    fn bind_copy(&self, variable: u32, mutable: bool, source: &Place) -> Lowered<()> {
        let name = self.name_of(variable);
        let value = self.memory.load(source)?;
        // What has no type, such as a closure, stays a value, and assigning to it is refused.
        let place = match value {
            _ if mutable && self.memory.type_of(&value).is_err() => builtins::changeable(self.cx, name, value)?,
            _ if !mutable => {
                if !self.description.body.is_builtin {
                    self.name_leaves(&value, name);
                }
                value.into()
            }
            // Loading has just made this copy.
            Value::Stored(copy) if source.as_value().is_none() => self.adopt(name, copy),
            _ => self.memory.spill(name, &value)?,
        };
        self.bind(variable, place);
        Ok(())
    }

    /// Makes a variable of a long array that nothing else refers to, so that it takes its room only once.
    fn adopt(&self, name: &str, array: Place) -> Place {
        for &column in array.variables() {
            self.ir.program_mut()[column].name = name.into();
        }
        array
    }

    /// Gives a value's leaves the user's name, for the generated source.
    fn name_leaves(&self, value: &Value, name: &str) {
        match value {
            Value::Scalar(value) => _ = self.ir.program_mut()[*value].name.get_or_insert_with(|| name.into()),
            Value::Parts(_, parts) if let Ok(ty) = self.memory.type_of(value) => {
                for (position, part) in parts.iter().enumerate() {
                    self.name_leaves(part, &format!("{name}{}", ty.suffix(position)));
                }
            }
            _ => {}
        }
    }

    fn pattern_constant(&self, fact: u32, compared: &Value) -> Lowered<Value> {
        let Fact::Literal(text) = *self.fact(fact) else { return self.constant_fact(fact) };
        let ty = self.ir.ty(self.memory.scalar(compared)?);
        let leaf = match ty {
            Primitive::F32 => text.parse::<f32>().ok().map(|number| number.to_bits().into()),
            Primitive::F64 => text.parse::<f64>().ok().map(f64::to_bits),
            _ => text.parse().ok().map(|number| ty.leaf_of(number)),
        };
        leaf.map_or_else(|| self.emitter.mismatch("a number"), |leaf| Ok(self.ir.constant(ty, leaf).into()))
    }

    /// The first alternative that matches gives the bindings, so it is applied last.
    fn lower_alternatives(
        &self,
        alternatives: &'static [Pattern],
        place: &Place,
        mode: Mode,
        ways: &Ways,
    ) -> Lowered<ValueId> {
        let Self { ir, memory, .. } = *self;
        let bound = bindings(&alternatives[0]);
        let mut results: Vec<Option<Place>> = vec![None; bound.len()];
        let mut any = ValueId::FALSE;
        let mut all_ways = None;
        for alternative in alternatives.iter().rev() {
            let own_ways = ways.clone();
            let matches = self.lower_pattern(alternative, place, mode, &own_ways)?;
            any = ir.or(matches, any);
            if let Some(own_ways) = own_ways.get() {
                let own_ways = ir.mul(own_ways, ir.cast(matches, Primitive::U32));
                all_ways = Some(all_ways.map_or(own_ways, |earlier| ir.add(earlier, own_ways)));
            }
            if matches == ValueId::FALSE {
                continue;
            }
            for (&Binding { variable, .. }, result) in bound.iter().zip(&mut results) {
                let Some(binding) = reached(self.variable(variable))? else { continue };
                let value = memory.load(&binding)?;
                if let Some(result) = result {
                    self.emitter.emit_if(matches, || memory.store(result, &value))?;
                } else {
                    let variables =
                        memory.allocate(self.name_of(variable), &memory.type_of(&value)?, Class::Private)?;
                    memory.store(result.insert(variables), &value)?;
                }
            }
        }
        for (binding, result) in bound.iter().zip(results) {
            if let Some(result) = result {
                self.bind(binding.variable, result);
            }
        }
        ways.set(all_ways);
        Ok(any)
    }
}
