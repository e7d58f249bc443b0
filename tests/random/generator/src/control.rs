//! Expressions that branch, loop, call or leave, and the patterns that they test.

use crate::Number;
use crate::types::{TURNS, Type};
use crate::writer::{Function, Label, Writer};

impl Writer {
    pub fn control(&mut self, ty: &Type, depth: usize) -> Option<String> {
        Some(match self.random.below(14) {
            0 | 1 => {
                let condition = self.condition(depth);
                format!(
                    "(if {condition} {{ {} }} else {{ {} }})",
                    self.expression(ty, depth),
                    self.expression(ty, depth)
                )
            }
            2 | 3 => self.matching(depth, |this| this.expression(ty, depth)),
            4 => {
                let (test, then) = self.scoped(|this| (this.test(depth), this.expression(ty, depth)));
                format!("(if {test} {{ {then} }} else {{ {} }})", self.expression(ty, depth))
            }
            5 | 6 => self.scoped(|this| format!("({{ {} {} }})", this.statement(depth), this.expression(ty, depth))),
            7 if self.scope.traces => {
                let value = self.expression(ty, depth);
                self.traced(value)
            }
            8 => self.breaking(ty, depth),
            9 => self.local_closure(ty, depth),
            10 => match self.scope.function {
                Function::Returning(Type::Option(_)) => format!("{}?", self.expression(&ty.clone().option(), depth)),
                _ => {
                    let (condition, value) = (self.condition(depth), self.expression(ty, depth));
                    format!("(if {condition} {{ {value} }} else {{ {} }})", self.exit(depth))
                }
            },
            _ => self.call(ty, depth)?,
        })
    }

    /// `value`, after a mark in `trace` that shows whether and when it was evaluated.
    pub fn traced(&mut self, value: String) -> String {
        if !self.scope.traces {
            return value;
        }
        format!("({{ trace = (trace << 3) ^ (trace >> 5) ^ {}; {value} }})", self.random.below(256))
    }

    /// A `break`, `continue` or `return`.
    pub fn exit(&mut self, depth: usize) -> String {
        match (self.random.any(self.scope.labels.clone()), self.scope.function.clone()) {
            (Some(Label { name, is_loop: true, .. }), _) if self.random.one_in(2) => format!("continue {name}"),
            (Some(Label { name, value: Some(ty), .. }), _) => format!("break {name} {}", self.expression(&ty, depth)),
            (Some(Label { name, .. }), _) => format!("break {name}"),
            (None, Function::Returning(ty)) => format!("return {}", self.expression(&ty, depth)),
            (None, Function::Kernel) => {
                // Most of a kernel's reports are at its end, so an item that leaves early makes its own.
                let ty = self.ty(0);
                let value = self.leaf(&ty);
                format!("{{ let last = {value}; {} return }}", self.outputs.report("last", &ty))
            }
        }
    }

    /// A labelled block or a `loop`, with a value.
    fn breaking(&mut self, ty: &Type, depth: usize) -> String {
        let (name, is_loop, last) = (self.name("'l"), self.random.one_in(2), self.leaf(ty));
        self.scoped(|this| {
            this.scope.labels.push(Label { name: name.clone(), is_loop, value: Some(ty.clone()) });
            let statement = this.statement(depth);
            let leave = format!("if {} {{ break {name} {}; }}", this.condition(depth), this.expression(ty, depth));
            if !is_loop {
                return format!("({name}: {{ {statement} {leave} {} }})", this.leaf(ty));
            }
            let count = this.name("n");
            let limit = format!("{count} += 1; if {count} > 3 {{ break {last}; }}");
            format!("({{ let mut {count} = 0u8; {name}: loop {{ {limit} {statement} {leave} }} }})")
        })
    }

    pub fn matching(&mut self, depth: usize, mut arm: impl FnMut(&mut Self) -> String) -> String {
        let ty = self.ty(1);
        let mut text = format!("(match {} {{ ", self.expression(&ty, depth));
        for _ in 0..1 + self.random.below(2) {
            text += &self.scoped(|this| {
                let pattern = this.pattern(&ty, true);
                // A guard may not change what is matched.
                let guard = this.random.one_in(3).then(|| this.frozen(|this| this.condition(depth)));
                let guard = guard.map_or(String::new(), |guard| format!(" if {}", this.traced(guard)));
                format!("{pattern}{guard} => {}, ", arm(this))
            });
        }
        text + &format!("_ => {} }})", arm(self))
    }

    /// `let pattern = value`, perhaps with a further condition. It declares the pattern's variables.
    pub fn test(&mut self, depth: usize) -> String {
        let ty = if self.random.one_in(2) { self.ty(0).option() } else { self.ty(1) };
        let value = self.expression(&ty, depth);
        let test = format!("let {} = {value}", self.pattern(&ty, true));
        if self.random.one_in(4) { format!("{test} && {}", self.condition(depth)) } else { test }
    }

    pub fn pattern(&mut self, ty: &Type, binds: bool) -> String {
        match ty {
            Type::Number(number) if !number.is_float() => {
                let pattern = match self.random.one_in(3) {
                    true => format!("({} | {})", self.range_pattern(*number), self.range_pattern(*number)),
                    false => self.range_pattern(*number),
                };
                if binds && self.random.one_in(3) {
                    format!("{} @ {pattern}", self.declare(ty.clone(), false))
                } else {
                    pattern
                }
            }
            Type::Number(_) => self.random.pick(&["0.0", "(-2.0..=1.5)", "(..0.0)", "(0.5..)", "(1.0 | -1.0)"]).into(),
            Type::Bool => self.random.one_in(2).to_string(),
            Type::Turn => format!("({} | {})", self.random.pick(&TURNS), self.random.pick(&TURNS)),
            Type::Option(_) if self.random.one_in(6) => "None".into(),
            Type::Option(inner) => format!("Some({})", self.part_pattern(inner, binds)),
            Type::Array(element, 2..) if self.random.one_in(2) => {
                format!("[{}, .., {}]", self.part_pattern(element, binds), self.part_pattern(element, binds))
            }
            _ => ty.assemble(&ty.parts().iter().map(|(_, part)| self.part_pattern(part, binds)).collect::<Vec<_>>()),
        }
    }

    fn part_pattern(&mut self, ty: &Type, binds: bool) -> String {
        match self.random.below(5) {
            0..3 if binds => self.declare(ty.clone(), false),
            0 | 3 => "_".into(),
            _ => self.pattern(ty, binds),
        }
    }

    fn range_pattern(&mut self, number: Number) -> String {
        let [a, b] = [(); 2].map(|()| number.integer_in(number.draw(&mut self.random)));
        let (low, high) = (a.min(b), a.max(b));
        match self.random.below(6) {
            0 => a.to_string(),
            1 => format!("({high}..)"),
            2 => format!("(..={low})"),
            3 if low < high => format!("({low}..{high})"),
            _ => format!("({low}..={high})"),
        }
    }

    pub fn closure(&mut self, parameters: &[Type], result: &Type, depth: usize) -> String {
        self.scoped(|this| {
            this.enter_function(result);
            let names = parameters.iter().map(|ty| format!("{}: {ty}", this.declare(ty.clone(), false)));
            format!("|{}| -> {result} {{ {} }}", names.collect::<Vec<_>>().join(", "), this.expression(result, depth))
        })
    }

    /// A closure that tests a reference.
    pub fn predicate(&mut self, ty: &Type, depth: usize) -> String {
        self.scoped(|this| {
            this.enter_function(&Type::Bool);
            format!("|&{}| {}", this.declare(ty.clone(), false), this.condition(depth))
        })
    }

    fn local_closure(&mut self, ty: &Type, depth: usize) -> String {
        let (name, first) = (self.name("f"), self.name("a"));
        let (parameters, argument) = (std::slice::from_ref(ty), self.expression(ty, depth));
        if self.random.one_in(2) {
            let closure = self.closure(parameters, ty, depth);
            return format!(
                "({{ let {first} = {argument}; let mut {name} = {closure}; let once = {name}({first}); {name}(once) }})"
            );
        }
        // A `move` closure keeps the values that its variables had, whatever happens to them before the call.
        let closure = self.frozen(|this| {
            (this.scope.sees_memory, this.scope.traces) = (false, false);
            this.scope.variables.retain(|variable| !variable.name.contains('*'));
            this.closure(parameters, ty, depth)
        });
        let between = self.scoped(|this| this.assignment(depth));
        format!("({{ let {name} = move {closure}; {between} {name}({argument}) }})")
    }

    fn call(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let helper = self.random.any(self.helpers.iter().filter(|helper| helper.result == *ty).cloned())?;
        let (name, [first, second]) = (helper.name, &helper.parameters[..]) else { return None };
        if !helper.borrows {
            return Some(format!("{name}({}, {})", self.expression(first, depth), self.expression(second, depth)));
        }
        let second = self.expression(second, depth);
        let lent = self.target(first, depth).unwrap_or_else(|| format!("{{ {} }}", self.leaf(first)));
        Some(format!("({{ let second = {second}; {name}(&mut {lent}, second) }})"))
    }

    /// A call of the kernel's helper, if it has one.
    pub fn helper_call(&mut self, depth: usize) -> Option<(Type, String)> {
        let ty = self.helpers.first()?.result.clone();
        self.call(&ty, depth).map(|call| (ty, call))
    }
}
