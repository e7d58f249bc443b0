//! For the kernels of [`crate::bounds`]: indices that are variables, and that loops and branches change.

use crate::Number;
use crate::writer::Writer;

impl Writer {
    /// A statement that moves `name` on, mostly upwards.
    fn advance(&mut self, name: &str, number: Number) -> String {
        let (small, atom, extent) = (self.small(number), self.atom(number), self.extent(number));
        match self.random.below(14) {
            0..4 => format!("{name} += {small};"),
            4 => format!("{name} = {name}.wrapping_add({atom});"),
            5 => format!("{name} = {name}.wrapping_sub({small});"),
            6 => format!("{name} = {name}.wrapping_mul(2);"),
            7 => format!("{name} {};", self.random.pick(&["/= 2", ">>= 1", "<<= 1"])),
            8 => format!("if trace & 1 == 0 {{ {name} += {small}; }}"),
            9 => format!("if trace & 2 == 0 {{ {name} = {atom}; }}"),
            10 => format!(
                "{name} = if {name} + 1 {} {extent} {{ 0 }} else {{ {name} + 1 }};",
                self.random.pick(&["==", ">=", ">"])
            ),
            11 => format!("{name} = ({name} + {small}) % ({extent} + {});", self.random.below(2)),
            12 => format!("{{ let moved = &mut {name}; *moved += {small}; }}"),
            _ => format!("{name} = {};", self.offset(number, 1)),
        }
    }

    /// A block in which `name` starts as `value`, and `body` indexes with it. Every loop ends within 40 rounds.
    pub fn counting(&mut self, number: Number, name: &str, [value, guard, body]: [&str; 3]) -> String {
        let (advance, label, rounds) = (self.advance(name, number), self.name("'l"), self.name("rounds"));
        let zero = format!("0{number}");
        let value = self.random.pick(&[value, value, &zero]);
        let stop = format!("{rounds} += 1; if {rounds} > 40 {{ break {label}; }}");
        let (times, other) = (self.random.pick(&[2, 8, 15, 16, 17, 31, 32, 33]), self.advance(name, number));
        let text = match self.random.below(14) {
            0..3 => format!("{label}: while {guard} {{ {stop} {body} {advance} }}"),
            // The guard is stale, or has not been tested yet, or is tested of the old value.
            3 => format!("{label}: while {guard} {{ {stop} {advance} {body} }}"),
            4 => format!("{label}: loop {{ {stop} {body} {advance} if !{guard} {{ break; }} }}"),
            5 => format!("let holds = {guard}; {advance} if holds {{ {body} }}"),
            6 => format!("if {guard} {{ for _ in 0..{times} % 4 {{ {body} {advance} }} }}"),
            7 => format!("{label}: while {guard} {{ {stop} {advance} }} {body}"),
            8 | 9 => format!("for _ in 0..{times} {{ {body} {advance} }}"),
            10 => format!("for _ in 0..{times} {{ {advance} if !{guard} {{ {other} continue; }} {body} }}"),
            11 => format!("{label}: while {guard} {{ {stop} for _ in 0..2 {{ {body} {other} }} {advance} }}"),
            12 => format!("if !{guard} {{ {advance} }} {body}"),
            _ => format!(
                "let found = if {guard} {{ Some({name}) }} else {{ None }}; {advance} \
                 if let Some({}) = found {{ {body} }}",
                self.random.pick(&[name, name, "_"])
            ),
        };
        format!("{{ let (mut {name}, mut {rounds}) = ({value}, 0u32); {text} }}")
    }
}
