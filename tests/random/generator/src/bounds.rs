//! Kernels that try to fool the proof that removes checks at launch.
//!
//! They index buffers with what that proof follows: ids, lengths, captures and counters, through arithmetic and casts
//! that may wrap, behind guards that are often off by one or about another value. Those that run
//! in groups read a copy of the table in local memory, and have barriers, so that an item goes on after its fault.

use crate::Number;
use crate::source::Launch;
use crate::types::{Type, USIZE};
use crate::writer::Writer;

impl Writer {
    pub fn bounds_body(&mut self) -> String {
        let number = self.random.pick(&[Number::Usize, Number::Usize, Number::I32, self.numbers[0], self.numbers[0]]);
        let part = |this: &mut Self| match this.launch {
            Launch::Short => this.access(number, 2),
            Launch::Groups => this.between_barriers(number),
            Launch::Long => {
                format!("for _ in 0..2 {{ trace ^= {}; }} {}", this.element(Number::U32), this.access(number, 0))
            }
        };
        let statements = [(); 2].map(|()| part(self)).join("\n");
        let report = self.outputs.report("trace", &USIZE);
        let report = if self.launch == Launch::Groups { format!("if i < items {{ {report} }}") } else { report };
        format!("let (mut trace, own) = (1u32, [3, 1, 4, 1, 5, 9, 2, i as u32]);\n{statements}\n{report}")
    }

    /// An access after a barrier, perhaps in a loop that the whole group runs. The range is padded past `items`.
    fn between_barriers(&mut self, number: Number) -> String {
        self.scoped(|this| {
            let gap = this.declare(Type::Number(number), true);
            let (first, test, next) = this.random.pick(&[
                ("1", "< 2", "+= 1"),
                ("16", "> 0", "/= 2"),
                ("1", "<= 16", "*= 2"),
                ("0", "< 25", "+= 8"),
            ]);
            let access = this.access(number, 1).replace("return;", "break 'item;");
            let step = format!("item.barrier(); if i < items {{ 'item: {{ {access} }} }}");
            let agreed = this.random.pick(&["table.len() > 31", "item.group_id(0) != 1"]);
            let step = match this.random.below(5) {
                0 => format!("if {agreed} {{ {step} }}"),
                1 => format!("{step} if {agreed} && {gap} > 3 {{ break; }}"),
                _ => step,
            };
            format!("let mut {gap}: {number} = {first};\nwhile {gap} {test} {{ {step} {gap} {next}; }}")
        })
    }

    pub fn extent(&mut self, number: Number) -> String {
        let extent = self.random.pick(&["table.len()", "table.len()", "table.len()", "grid.shape()[1]"]);
        format!("({extent} as {number})")
    }

    pub fn atom(&mut self, number: Number) -> String {
        match self.random.below(12) {
            0..5 if let Some(variable) = self.random.any(self.scope.variables.clone()) => variable.name,
            0..6 if self.launch == Launch::Groups => {
                let ids = ["item.local_id(0)", "item.group_id(0)", "item.group_id(0) * 8 + item.local_id(0)"];
                format!("(({}) as {number})", self.random.pick(&ids))
            }
            0..7 => format!("(i as {number})"),
            7 => self.extent(number),
            8 => format!("({} % 9)", self.capture(number)),
            9 => format!("({} % {})", self.element(number), self.random.pick(&[2, 8, 33])),
            _ => self.small(number),
        }
    }

    pub fn small(&mut self, number: Number) -> String {
        match self.random.below(8) {
            0 if number.is_signed() => format!("(-{}{number})", 1 + self.random.below(3)),
            _ => format!("{}{number}", self.random.pick(&[1, 1, 1, 2, 2, 3, 4, 7, 15, 16, 31])),
        }
    }

    pub fn offset(&mut self, number: Number, depth: usize) -> String {
        if depth == 0 || self.random.one_in(5) {
            return self.atom(number);
        }
        let (left, small) = (self.offset(number, depth - 1), self.small(number));
        let right = if self.random.one_in(2) { self.atom(number) } else { small.clone() };
        match self.random.below(19) {
            16 => format!("({left} & !{})", self.random.pick(&[1, 3, 7, 15])),
            17 => format!("({left} * {small} + {right})"),
            18 => format!("({left} {} {right})", self.random.pick(&["/", "%"])),
            0..6 => format!("({left} {} {right})", self.random.pick(&["+", "+", "+", "-", "*", "&", "|", "^"])),
            6 | 7 => format!("({left} {} {small})", self.random.pick(&["/", "%"])),
            8 => format!("({left} {} {})", self.random.pick(&["<<", ">>"]), self.random.below(4)),
            9..12 => {
                let names =
                    ["min", "max", "wrapping_sub", "wrapping_add", "saturating_sub", "saturating_add", "midpoint"];
                format!("{left}.{}({right})", self.random.pick(&names))
            }
            12 => format!("{left}.rem_euclid({})", self.extent(number)),
            13 => {
                // Near the end of a type, where the sum wraps or faults for only some items.
                let via = self.random.pick(Number::INTEGERS);
                let near = via.greatest() - self.random.below(40) as i128;
                let there = if self.random.one_in(2) { format!(".wrapping_add({near})") } else { format!(" + {near}") };
                format!("((({left} as {via}){there}).wrapping_sub({near}) as {number})")
            }
            14 => format!("({left} as {} as {number})", self.random.pick(&Number::ALL)),
            _ => format!("(if {} {{ {left} }} else {{ {right} }})", self.guard(number, &left)),
        }
    }

    /// A condition that mostly means "`value` is a valid index".
    fn guard(&mut self, number: Number, value: &str) -> String {
        let (extent, other) = (self.extent(number), self.atom(number));
        let guard = match self.random.below(14) {
            12 => format!("{value} + {other} {} {extent}", self.random.pick(&["<", "<="])),
            13 => format!("{value} * 2 < {extent} + {other}"),
            0 | 1 => format!("{value} < {extent}"),
            2 => format!("({value} as usize) < table.len()"),
            3 => format!("{value} <= {extent}"),
            4 => format!("!({value} >= {extent})"),
            5 => format!("{value} != {extent}"),
            6 => format!("{extent} > {value} + 1"),
            7 => format!("{value}.wrapping_add({}) < {extent}", self.small(number)),
            8 => format!("({value} as {} as {number}) < {extent}", self.random.pick(&[Number::U8, Number::I8])),
            9 => format!("(0..{extent}).contains(&{value})"),
            10 => format!("matches!({value}, 0..={})", 14 + self.random.below(20)),
            _ => format!("{value} {} {other}", self.random.pick(&["<", "<=", "==", ">", "!="])),
        };
        match self.random.below(8) {
            0 | 1 => format!("({value} >= 0 && {guard})"),
            2 => format!("({guard} && {value} > 0)"),
            3 => format!("({guard} || {other} == {})", self.small(number)),
            _ => format!("({guard})"),
        }
    }

    fn access(&mut self, number: Number, depth: usize) -> String {
        self.scoped(|this| {
            let (value, other) = (this.offset(number, 2), this.atom(number));
            let name = this.declare(Type::Number(number), true);
            let inner = |this: &mut Self| {
                if depth > 0 && this.random.one_in(3) {
                    return this.access(number, depth - 1);
                }
                let index = match this.random.below(12) {
                    2 => format!("({name} {} {}) as usize", this.random.pick(&["+", "-", "^"]), this.atom(number)),
                    3 => format!("({name} * 2) as usize"),
                    0 => format!("({name} + 1) as usize"),
                    1 => format!("({name} - 1) as usize"),
                    _ => format!("{name} as usize"),
                };
                let element = match this.random.below(7) {
                    3 => format!("own[{index} / 4]"),
                    _ if this.launch == Launch::Groups => format!("tile[{index}]"),
                    0 => format!("grid[[i / 8, {index}]]"),
                    1 => format!("grid[[{index} / 8, {index} % 9]]"),
                    2 => format!("rows[i].u32[{index} / 8]"),
                    _ => format!("table[{index}]"),
                };
                format!("trace = (trace << 1) ^ {element};")
            };
            let (guard, body, label) = (this.guard(number, &name), inner(this), this.name("'l"));
            // Vectors have no loop or jump that only some of their lanes take.
            match if this.launch == Launch::Long { this.random.pick(&[0, 1, 9, 9]) } else { this.random.below(22) } {
                12.. => this.counting(number, &name, [&value, &guard, &body]),
                0 => format!("{{ let {name} = {value}; {body} }}"),
                1 => format!("{{ let mut {name} = {value}; if {guard} {{ {name} ^= {other} & 3; {body} }} }}"),
                2 => format!("{label}: {{ let {name} = {value}; if !{guard} {{ break {label}; }} {body} }}"),
                3 => format!(
                    "{{ let {name} = {value}; {label}: {{ if !{guard} {{ break {label}; }} trace ^= 5; }} {body} }}"
                ),
                4 => format!("{{ let {name} = {value}; if !{guard} {{ return; }} {body} }}"),
                5 => format!(
                    "{{ let {name} = {value}; for _ in 0..{other} % 2 {{ if !{guard} {{ return; }} }} {body} }}"
                ),
                6..9 => {
                    let (dots, step) =
                        (this.random.pick(&["..", "..", "..="]), this.random.pick(&["", "", ".rev()", ".step_by(3)"]));
                    let skip =
                        if this.random.one_in(2) { format!("if !{guard} {{ continue; }}") } else { String::new() };
                    format!("for {name} in ({other}.min(70).max(0){dots}{value}.min(70)){step} {{ {skip} {body} }}")
                }
                _ => format!("{{ let {name} = {value}; if {guard} {{ {body} }} }}"),
            }
        })
    }
}
