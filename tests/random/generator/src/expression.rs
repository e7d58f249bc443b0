//! Operators, casts, methods and aggregates. Every expression is written so that it needs no brackets as an operand.

use crate::methods::Method;
use crate::types::{Type, USIZE};
use crate::writer::{Variable, Writer};
use crate::{COLUMNS, Number, Overflow};

impl Writer {
    pub fn expression(&mut self, ty: &Type, depth: usize) -> String {
        if depth == 0 || self.fuel == 0 {
            return self.leaf(ty);
        }
        self.fuel -= 1;
        loop {
            let text = match self.random.below(10) {
                0..3 => self.control(ty, depth - 1),
                3 => self.consumed_iterator(ty, depth - 1),
                4 => self.indexed(ty, depth - 1).or_else(|| self.unwrapped(ty, depth - 1)),
                5 | 6 => self.method(ty, depth - 1),
                _ => Some(self.operation(ty, depth - 1)),
            };
            if let Some(text) = text {
                return text;
            }
        }
    }

    pub fn number(&mut self, number: Number, depth: usize) -> String {
        self.expression(&Type::Number(number), depth)
    }

    pub fn condition(&mut self, depth: usize) -> String {
        self.expression(&Type::Bool, depth)
    }

    fn operation(&mut self, ty: &Type, depth: usize) -> String {
        match ty {
            &Type::Number(number) => match self.random.below(10) {
                0 | 1 => self.cast(number, depth),
                2 => self.unary(number, depth),
                _ => self.binary(number, depth),
            },
            Type::Bool => self.boolean(depth),
            Type::Turn => self.leaf(ty),
            Type::Option(inner) => self.optional(inner, depth),
            Type::Pair if self.random.one_in(2) => {
                format!("(Pair {{ low: {}, ..{} }})", self.number(Number::I8, depth), self.expression(ty, depth))
            }
            Type::Array(element, length) if self.random.one_in(2) => match self.random.below(3) {
                0 => format!("[{}; {length}]", self.expression(element, depth)),
                1 => format!("std::array::from_fn::<_, {length}, _>({})", self.closure(&[USIZE], element, depth)),
                _ => {
                    let from = self.ty(0);
                    let array = self.expression(&Type::Array(from.clone().into(), *length), depth);
                    format!("{array}.map({})", self.closure(&[from], element, depth))
                }
            },
            _ => ty.construct(&ty.parts().iter().map(|(_, part)| self.expression(part, depth)).collect::<Vec<_>>()),
        }
    }

    fn cast(&mut self, to: Number, depth: usize) -> String {
        let from = match self.random.below(8) {
            0 if !to.is_float() => self.random.pick(&[Type::Bool, Type::Turn]),
            1 if !to.is_float() => return format!("{to}::from({})", self.condition(depth)),
            1 => return format!("{to}::from({})", self.number(Number::I16, depth)),
            2..5 => Type::Number(self.random.pick(&Number::ALL)),
            _ => Type::Number(self.random.pick(&self.numbers)),
        };
        format!("({} as {to})", self.expression(&from, depth))
    }

    fn overflows(&mut self) -> bool {
        self.overflow == Overflow::Wrapping || self.dares()
    }

    fn unary(&mut self, number: Number, depth: usize) -> String {
        let value = self.number(number, depth);
        match number.is_float() || number.is_signed() && self.random.one_in(2) {
            true if number.is_float() || self.overflows() => format!("(-{value})"),
            true => format!("(-({value} | 1))"),
            false => format!("(!{value})"),
        }
    }

    /// An operator and its right operand, and whether the left one must be small to keep the result from overflowing.
    pub fn operator(&mut self, number: Number, depth: usize) -> (&'static str, String, bool) {
        let operators = ["+", "-", "*", "/", "%", "+", "-", "*", "&", "|", "^", "<<", ">>"];
        let operator = self.random.pick(&operators[..if number.is_float() { 8 } else { 13 }]);
        let right_type = if operator.len() == 2 { self.random.pick(Number::INTEGERS) } else { number };
        let right = self.number(right_type, depth);
        match operator {
            _ if number.is_float() => (operator, right, false),
            "/" | "%" if !self.dares() => (operator, format!("(({right} | 2) & !1)"), false),
            "<<" | ">>" if !self.overflows() => (operator, format!("({right} & {})", number.bits() - 1), false),
            "+" | "-" | "*" if !self.overflows() => (operator, right, true),
            _ => (operator, right, false),
        }
    }

    fn binary(&mut self, number: Number, depth: usize) -> String {
        let left = self.number(number, depth);
        let half = number.bits() / 2;
        match self.operator(number, depth) {
            ("*", right, true) => format!("(({left} >> {half}) * ({right} >> {half}))"),
            ("-", right, true) if !number.is_signed() => format!("(({left} | !({number}::MAX >> 1)) - ({right} >> 1))"),
            (operator, right, true) => format!("(({left} >> 1) {operator} ({right} >> 1))"),
            (operator, right, false) => format!("({left} {operator} {right})"),
        }
    }

    fn boolean(&mut self, depth: usize) -> String {
        match self.random.below(10) {
            0..3 => {
                let (left, right) = (self.condition(depth), self.condition(depth));
                let right = if self.random.one_in(2) { self.traced(right) } else { right };
                format!("({left} {} {right})", self.random.pick(&["&&", "||", "&&", "||", "&", "|", "^"]))
            }
            3 => format!("(!{})", self.condition(depth)),
            4 => {
                let ty = self.ty(1);
                let value = self.expression(&ty, depth);
                format!("matches!({value}, {})", self.scoped(|this| this.pattern(&ty, false)))
            }
            5 => {
                let inner = self.ty(0);
                let option = self.expression(&inner.clone().option(), depth);
                match self.random.pick(&["is_some", "is_none", "is_some_and", "is_none_or"]) {
                    name @ ("is_some" | "is_none") => format!("{option}.{name}()"),
                    name => format!("{option}.{name}({})", self.closure(&[inner], &Type::Bool, depth)),
                }
            }
            6 => {
                let number = self.random.pick(&self.numbers);
                let [start, end, value] = [(); 3].map(|()| self.number(number, depth));
                format!("({start}{}{end}).contains(&{value})", self.random.pick(&["..", "..="]))
            }
            _ => {
                let operator = self.random.pick(&["==", "!=", "<", "<=", ">", ">="]);
                let ty = Some(self.ty(1)).filter(|ty| ty.compares(operator.contains(['<', '>']))).unwrap_or(USIZE);
                let left = self.expression(&ty, depth);
                // Comparing anything but primitives borrows the left side.
                let right = match ty {
                    Type::Number(_) | Type::Bool => self.expression(&ty, depth),
                    _ => self.frozen(|this| this.expression(&ty, depth)),
                };
                format!("({left} {operator} {right})")
            }
        }
    }

    fn optional(&mut self, inner: &Type, depth: usize) -> String {
        let (own, other) = (inner.clone().option(), self.ty(0));
        match self.random.below(6) {
            0 => format!("Some({})", self.expression(inner, depth)),
            1 => format!("{}.then({})", self.condition(depth), self.closure(&[], inner, depth)),
            2 => format!("{}.or({})", self.expression(&own, depth), self.expression(&own, depth)),
            3 => format!("{}.filter({})", self.expression(&own, depth), self.predicate(inner, depth)),
            roll => {
                let (name, result) = if roll == 4 { ("map", inner) } else { ("and_then", &own) };
                let option = self.expression(&other.clone().option(), depth);
                format!("{option}.{name}({})", self.closure(&[other], result, depth))
            }
        }
    }

    fn unwrapped(&mut self, ty: &Type, depth: usize) -> Option<String> {
        if matches!(ty, Type::Option(_)) {
            return None;
        }
        let option = self.expression(&ty.clone().option(), depth);
        Some(match self.random.below(3) {
            _ if self.dares() => format!("{option}.{}", self.random.pick(&["unwrap()", "expect(\"a value\")"])),
            0 => format!("{option}.unwrap_or({})", self.expression(ty, depth)),
            1 => format!("{option}.unwrap_or_else({})", self.closure(&[], ty, depth)),
            _ => {
                let default = self.expression(ty, depth);
                format!("{option}.map_or({default}, {})", self.closure(std::slice::from_ref(ty), ty, depth))
            }
        })
    }

    fn method(&mut self, ty: &Type, depth: usize) -> Option<String> {
        let dares = self.dares();
        let methods = self.numbers.iter().flat_map(|&number| Method::all_of(number));
        let method = methods.filter(|method| method.is_exact && method.result == *ty && (dares || !method.can_panic));
        let method = self.random.any(method)?;
        let operands: Vec<_> = method.operands.iter().map(|&number| self.number(number, depth)).collect();
        Some(method.call(&operands))
    }

    pub fn index(&mut self, length: usize, depth: usize) -> String {
        let index = self.frozen(|this| this.number(Number::Usize, depth));
        format!("{index} % {}", length + usize::from(self.dares()))
    }

    /// An element at a computed index, of an array or of the item's row, and whether it can be assigned.
    pub fn computed_place(&mut self, ty: &Type, depth: usize) -> Option<(String, bool)> {
        let arrays = self.places().into_iter().filter_map(|Variable { name, ty: array, is_mutable }| match array {
            Type::Array(element, length) if *element == *ty => Some((name, length, is_mutable)),
            _ => None,
        });
        let (array, length, is_mutable) = match (self.random.any(arrays), ty) {
            (Some(array), _) => array,
            (None, Type::Number(number)) if self.scope.sees_memory && self.random.one_in(5) => {
                (self.captured(format!("given_{number}"), format!("given.{number}")), COLUMNS, false)
            }
            (None, Type::Number(number)) if self.scope.sees_memory && self.random.one_in(2) => {
                (format!("rows[i].{number}"), COLUMNS, self.scope.writes_memory)
            }
            _ => return None,
        };
        Some((format!("{array}[{}]", self.index(length, depth)), is_mutable))
    }

    fn indexed(&mut self, ty: &Type, depth: usize) -> Option<String> {
        match self.random.below(5) {
            0 => {
                let array = self.expression(&Type::Array(ty.clone().into(), 3), depth);
                Some(format!("{array}[{}]", self.index(3, depth)))
            }
            1 => Some(format!("{}.0", self.expression(&Type::Tuple(vec![ty.clone(), Type::Bool]), depth))),
            _ => self.computed_place(ty, depth).map(|(place, _)| place),
        }
    }
}
