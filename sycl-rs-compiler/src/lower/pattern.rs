//! Patterns. Testing one needs no branch: it gives a condition, and binds its variables whether or not that holds.

use super::place::Place;
use super::value::Value;
use super::{Lowered, Lowering};
use crate::description::Fact;
use crate::ir::{Binary, Class, Primitive, ValueId};
use crate::syntax::{Node, Pattern};
use crate::types::Type;

/// The variables that a pattern binds.
fn variables(pattern: &Pattern, found: &mut Vec<u32>) {
    match *pattern {
        Pattern::Bind { variable, inner, .. } => {
            found.push(variable);
            variables(inner, found);
        }
        Pattern::Sequence { head, tail, .. } => head.iter().chain(tail).for_each(|part| variables(part, found)),
        Pattern::Struct(fields) => fields.iter().for_each(|(_, part)| variables(part, found)),
        Pattern::Some(inner) | Pattern::Ok(inner) | Pattern::Err(inner) | Pattern::Reference(inner) => {
            variables(inner, found)
        }
        Pattern::Or(alternatives) => variables(&alternatives[0], found),
        Pattern::Any | Pattern::Constant(_) | Pattern::Range { .. } | Pattern::None => {}
    }
}

fn is_repeat(node: &Node) -> bool {
    if let Node::At(_, inner) = node { is_repeat(inner) } else { matches!(node, Node::Repeat(..)) }
}

impl Lowering<'_> {
    /// Makes a variable of a long array that nothing else refers to, so that it takes its room only once.
    fn adopt(&self, name: &str, array: Place) -> Place {
        array.variables().iter().for_each(|&column| self.ir.program_mut().variables[column].name = name.into());
        array
    }

    pub(super) fn declare(
        &mut self,
        pattern: &'static Pattern,
        value: Option<&'static Node>,
        otherwise: Option<&'static Node>,
    ) -> Lowered<()> {
        let Some(value) = value else {
            let mut declared = Vec::new();
            variables(pattern, &mut declared);
            for variable in declared {
                self.frame.variables[variable as usize] = Some(Place::Deferred(self.name_of(variable), <_>::default()));
            }
            return Ok(());
        };
        let place = self.source(value)?;
        if let Pattern::Bind { variable, mutable: true, inner: Pattern::Any } = *pattern
            && is_repeat(value)
            && let Value::Stored(array) = self.load(&place)?
        {
            self.frame.variables[variable as usize] = Some(self.adopt(self.name_of(variable), array));
            return Ok(());
        }
        let matches = self.test(pattern, &place)?;
        otherwise.map_or(Ok(()), |otherwise| self.when(self.ir.not(matches), |this| this.value(otherwise).map(drop)))
    }

    pub(super) fn name_of(&self, variable: u32) -> &'static str {
        self.frame.description.body.variables[variable as usize]
    }

    pub(super) fn test(&mut self, pattern: &'static Pattern, place: &Place) -> Lowered<ValueId> {
        // Native code reads the whole element, even for `_`, and the analysis of races must see that.
        let place = if let Place::Element(_) = place { &self.load(place)?.into() } else { place };
        self.test_as(pattern, place, None)
    }

    /// Rust tries a failed guard again for each other choice of alternatives that matches, which its effects show.
    pub(super) fn test_guarded(
        &mut self,
        pattern: &'static Pattern,
        guard: &'static Node,
        place: &Place,
    ) -> Lowered<ValueId> {
        let (ir, one) = (self.ir, self.ir.number(Primitive::U32, 1));
        self.ways_to_match = Some(one);
        let matches = self.test(pattern, place);
        let ways = self.ways_to_match.take().unwrap_or(one);
        self.short_circuit(matches?, true, |this| {
            ir.open();
            let (first, has_no_effect) = (this.scalar_of(guard), ir.is_speculable());
            ir.splice();
            if ways == one || has_no_effect {
                return first;
            }
            let holds = ir.cell("holds", first?);
            this.repeat_until(ir.sub(ways, one), |this, _| {
                this.when(ir.not(ir.get(holds)), |this| this.scalar_of(guard).map(|again| ir.set(holds, again)))
            })?;
            Ok(ir.get(holds))
        })
    }

    /// `borrowed` is Rust's default binding mode: by value, or by a reference that may be mutable.
    fn test_as(&mut self, pattern: &'static Pattern, place: &Place, borrowed: Option<bool>) -> Lowered<ValueId> {
        let ir = self.ir;
        let (target, passed) = place.followed();
        let inside = match (borrowed, passed) {
            (Some(outer), Some(inner)) => Some(outer && inner),
            _ => borrowed.or(passed),
        };
        let part = |this: &mut Self, position, pattern| {
            let part = this.part(&target, position)?;
            this.test_as(pattern, &part, inside)
        };
        let flag = |this: &mut Self| this.load_part(&target, 0).and_then(|flag| this.scalar(&flag));
        Ok(match *pattern {
            Pattern::Any => ValueId::TRUE,
            Pattern::Bind { variable, mutable, inner } => {
                let value = match borrowed {
                    Some(by_mut) if !mutable => {
                        Value::Reference { place: self.lease_as(place, by_mut)?, mutable: by_mut }
                    }
                    _ => self.load(place)?,
                };
                if mutable {
                    self.refuse_doubtful(&value)?;
                }
                let name = self.name_of(variable);
                self.frame.variables[variable as usize] = Some(if mutable && self.type_of(&value).is_ok() {
                    match value {
                        // Loading has just made this copy.
                        Value::Stored(copy) if matches!(place, Place::Private(_)) => self.adopt(name, copy),
                        _ => self.spill(name, &value)?,
                    }
                } else {
                    self.name(&value, name);
                    value.into()
                });
                self.test_as(inner, place, borrowed)?
            }
            Pattern::Constant(fact) => {
                let value = self.load(&target)?;
                let constant = self.pattern_constant(fact, &value)?;
                self.equal(&value, &constant, true)?
            }
            Pattern::Range { start, end, inclusive } => {
                let value = self.load(&target).and_then(|value| self.scalar(&value))?;
                let mut inside = ValueId::TRUE;
                for (bound, op) in [(start, Binary::Ge), (end, if inclusive { Binary::Le } else { Binary::Lt })] {
                    if let Some(bound) = bound {
                        let bound =
                            self.pattern_constant(bound, &value.into()).and_then(|bound| self.scalar(&bound))?;
                        inside = ir.and(inside, ir.binary(op, value, bound));
                    }
                }
                inside
            }
            Pattern::Sequence { .. } | Pattern::Struct(_)
                if matches!(self.type_at(&target), Ok(Type::Enum | Type::Option(_) | Type::Result(_))) =>
            {
                return self.refuse("write a variant plainly, as in `Some(x)`, `None` or `Edge::Wrap`");
            }
            Pattern::Sequence { head, has_rest, tail } => {
                let spare = self.part_count(&target)?.checked_sub(head.len() + tail.len());
                // A slice of another length. Nothing is bound, and nothing that the pattern guards is lowered.
                let Some(spare) = spare.filter(|&spare| has_rest || spare == 0) else { return Ok(ValueId::FALSE) };
                let tail_start = head.len() + spare;
                let parts = head.iter().enumerate().chain((tail_start..).zip(tail));
                ir.all(parts.map(|(position, pattern)| part(self, position, pattern)).collect::<Lowered<Vec<_>>>()?)
            }
            Pattern::Struct(fields) => fields.iter().try_fold(ValueId::TRUE, |all, (name, pattern)| {
                let field = self.field(&target, name)?;
                Ok(ir.and(all, self.test_as(pattern, &field, inside)?))
            })?,
            Pattern::Some(inner) | Pattern::Ok(inner) => ir.and(flag(self)?, part(self, 1, inner)?),
            Pattern::None => ir.not(flag(self)?),
            Pattern::Err(inner) => ir.and(ir.not(flag(self)?), part(self, 2, inner)?),
            Pattern::Reference(inner) => {
                let target = match self.load(place)? {
                    Value::Reference { place, .. } => place,
                    value => value.into(),
                };
                let target = self.behind_reference(target)?;
                self.test_as(inner, &target, None)?
            }
            Pattern::Or(alternatives) => self.test_alternatives(alternatives, place, borrowed)?,
        })
    }

    fn pattern_constant(&mut self, fact: u32, compared: &Value) -> Lowered<Value> {
        let Fact::Literal(text) = *self.fact(fact) else { return self.constant_fact(fact) };
        let ty = self.ir.ty(self.scalar(compared)?);
        let leaf = match ty {
            Primitive::F32 => text.parse::<f32>().ok().map(|number| number.to_bits().into()),
            Primitive::F64 => text.parse::<f64>().ok().map(f64::to_bits),
            _ => text.parse().ok().map(|number| ty.leaf_of(number)),
        };
        leaf.map_or_else(|| self.mismatch("a number"), |leaf| Ok(self.ir.constant(ty, leaf).into()))
    }

    /// The first alternative that matches gives the bindings, so it is applied last.
    fn test_alternatives(
        &mut self,
        alternatives: &'static [Pattern],
        place: &Place,
        borrowed: Option<bool>,
    ) -> Lowered<ValueId> {
        let mut bound = Vec::new();
        variables(&alternatives[0], &mut bound);
        let mut results: Vec<Place> = Vec::new();
        let (ir, mut any) = (self.ir, ValueId::FALSE);
        let (ways_before, mut all_ways) = (self.ways_to_match, None);
        for alternative in alternatives.iter().rev() {
            self.ways_to_match = ways_before;
            let matches = self.test_as(alternative, place, borrowed)?;
            any = ir.or(matches, any);
            let ways = self.ways_to_match.map(|ways| ir.mul(ways, ir.cast(matches, Primitive::U32)));
            all_ways = [all_ways, ways].into_iter().flatten().reduce(|earlier, ways| ir.add(earlier, ways));
            let is_first = results.is_empty();
            for (at, &variable) in bound.iter().enumerate().filter(|_| matches != ValueId::FALSE) {
                let Some(binding) = self.frame.variables[variable as usize].clone() else { continue };
                let value = self.load(&binding)?;
                if is_first {
                    results.push(self.allocate(self.name_of(variable), &self.type_of(&value)?, Class::Private));
                }
                self.when(if is_first { ValueId::TRUE } else { matches }, |this| this.store(&results[at], &value))?;
            }
        }
        for (variable, result) in bound.into_iter().zip(results) {
            self.frame.variables[variable as usize] = Some(result);
        }
        self.ways_to_match = all_ways;
        Ok(any)
    }
}
