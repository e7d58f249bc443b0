//! Declarations, assignments and loops.

use crate::iterator::Chain;
use crate::types::Type;
use crate::writer::{Function, Label, Variable, Writer};

impl Writer {
    pub fn statement(&mut self, depth: usize) -> String {
        self.fuel = self.fuel.saturating_sub(1);
        let inner = depth.saturating_sub(1);
        // Leaving the kernel itself is rare, so that most items reach its end.
        let can_leave =
            !self.scope.labels.is_empty() || self.scope.function != Function::Kernel || self.random.one_in(4);
        match self.random.below(if depth == 0 || self.fuel == 0 { 10 } else { 22 }) {
            0..4 => self.declaration(depth),
            8 | 9 if can_leave => format!("if {} {{ {}; }}", self.condition(inner), self.exit(inner)),
            10 => format!("if {} {} else {}", self.condition(inner), self.block(inner), self.block(inner)),
            11 => self.scoped(|this| format!("if {} {}", this.test(inner), this.block(inner))),
            12 => self.matching(inner, |this| this.block(inner)) + ";",
            13..17 => self.repetition(inner),
            17 if can_leave => {
                let ty = self.ty(0).option();
                let (value, exit) = (self.expression(&ty, inner), self.exit(inner));
                format!("let {} = {value} else {{ {exit} }};", self.pattern(&ty, true))
            }
            18 if self.dares() => format!("assert!({} || {}, \"asserted\");", self.condition(inner), self.condition(0)),
            19 | 20 => self.array_change(inner).unwrap_or_else(|| self.declaration(depth)),
            _ => self.assignment(depth),
        }
    }

    fn block(&mut self, depth: usize) -> String {
        self.scoped(|this| {
            let first = if this.fuel > 0 && this.random.one_in(2) { this.statement(depth) } else { String::new() };
            format!("{{ {first} {} }}", this.assignment(depth))
        })
    }

    fn declaration(&mut self, depth: usize) -> String {
        let call = if self.random.one_in(2) { self.helper_call(depth.saturating_sub(1)) } else { None };
        let (ty, value) = call.unwrap_or_else(|| {
            let nesting = self.random.pick(&[1, 1, 1, 2]);
            let ty = self.ty(nesting);
            let value = self.expression(&ty, depth);
            (ty, value)
        });
        match self.random.below(8) {
            0 | 1 if !ty.parts().is_empty() => {
                let names = ty.parts().into_iter().map(|(_, part)| format!("mut {}", self.declare(part, true)));
                format!("let {} = {value};", ty.assemble(&names.collect::<Vec<_>>()))
            }
            2 => {
                let (name, other, condition) = (self.name("late"), self.leaf(&ty), self.condition(0));
                self.scope.variables.push(Variable { name: name.clone(), ty, is_mutable: false });
                format!("let {name}; if {condition} {{ {name} = {value}; }} else {{ {name} = {other}; }}")
            }
            3 if let Some(hidden) = self.scope.variables.last_mut().filter(|last| last.name.starts_with('v')) => {
                (hidden.ty, hidden.is_mutable) = (ty, true);
                format!("let mut {} = {value};", hidden.name)
            }
            _ => format!("let mut {}: {ty} = {value};", self.declare(ty.clone(), true)),
        }
    }

    /// A place of this type that can be assigned.
    pub fn target(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let computed = if self.random.one_in(3) { self.computed_place(ty, depth) } else { None };
        computed.filter(|(_, is_mutable)| *is_mutable).map(|(place, _)| place).or_else(|| {
            let places = self.places().into_iter().filter(|place| place.is_mutable && place.ty == *ty);
            self.random.any(places).map(|place| place.name)
        })
    }

    pub fn assignment(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        let Some(Variable { name, ty, .. }) =
            self.random.any(self.places().into_iter().filter(|place| place.is_mutable))
        else {
            return self.traced("()".into()) + ";";
        };
        let target = self.target(&ty, inner).unwrap_or(name);
        match (self.random.below(10), &ty) {
            (0..4, &Type::Number(number)) => match self.operator(number, depth) {
                (operator, right, false) => format!("{target} {operator}= {right};"),
                (_, right, true) => format!("{target} ^= {right};"),
            },
            (0..4, Type::Bool) => {
                format!("{target} {}= {};", self.random.pick(&["&", "|", "^"]), self.condition(depth))
            }
            (4, _) => {
                let other = self.ty(0);
                let second = self.target(&other, inner).unwrap_or("_".into());
                format!("({target}, {second}) = {};", self.expression(&Type::Tuple(vec![ty, other]), depth))
            }
            (5, _) if !target.starts_with("rows") => {
                let value = self.expression(&ty, depth);
                match self.random.below(3) {
                    0 => format!("{{ let new = {value}; let place = &mut {target}; *place = new; }}"),
                    1 => format!("{{ let mut new = {value}; std::mem::swap(&mut {target}, &mut new); }}"),
                    _ => {
                        let old = self.declare(ty, false);
                        format!("let {old} = {{ let new = {value}; std::mem::replace(&mut {target}, new) }};")
                    }
                }
            }
            _ => format!("{target} = {};", self.expression(&ty, depth)),
        }
    }

    fn array_change(&mut self, depth: usize) -> Option<String> {
        let arrays = self.places().into_iter().filter_map(|place| match place.ty {
            Type::Array(element, length) if place.is_mutable => Some((place.name, *element, length)),
            _ => None,
        });
        let (array, element, length) = self.random.any(arrays)?;
        Some(match self.random.below(5) {
            0 => format!("{array}.reverse();"),
            1 => format!("{{ let new = {}; {array}.fill(new); }}", self.expression(&element, depth)),
            2 => format!(
                "{{ let at = ({}, {}); {array}.swap(at.0, at.1); }}",
                self.index(length, depth),
                self.index(length, 0)
            ),
            _ => self.scoped(|this| {
                this.scope.variables.retain(|variable| !array.starts_with(&variable.name));
                let each = this.name("each");
                this.scope.variables.push(Variable {
                    name: format!("(*{each})"),
                    ty: element.clone(),
                    is_mutable: false,
                });
                let items = this.random.pick(&["iter_mut()", "iter_mut().rev()", "iter_mut().skip(1)"]);
                format!("for {each} in {array}.{items} {{ *{each} = {}; }}", this.expression(&element, depth))
            }),
        })
    }

    fn repetition(&mut self, depth: usize) -> String {
        let label = Label { name: self.name("'l"), is_loop: true, value: None };
        let name = label.name.clone();
        self.scoped(|this| {
            if this.random.one_in(3) {
                let count = this.name("n");
                let test = if this.random.one_in(3) { this.test(depth) } else { this.condition(depth) };
                this.scope.labels.push(label);
                let body = this.block(depth);
                return format!("let mut {count} = 0; {name}: while {count} < 4 && {test} {{ {count} += 1; {body} }}");
            }
            let Chain { text, item, .. } = this.chain(depth, false);
            // The chain borrows what it names for as long as the loop runs.
            if text.contains("iter()") || text.contains("| ->") || text.contains("|&") {
                this.scope
                    .variables
                    .iter_mut()
                    .for_each(|variable| variable.is_mutable &= !text.contains(&variable.name));
                this.scope.writes_memory &= !text.contains("rows");
            }
            this.scope.labels.push(label);
            format!("{name}: for {} in {text} {}", this.declare(item, false), this.block(depth))
        })
    }
}
