//! Kernels that take aliases through references and then point those references elsewhere.
//!
//! The targets never change and outlive everything, so the borrow checker accepts any order of the statements.

use crate::Number;
use crate::types::USIZE;
use crate::writer::Writer;

/// The variables that hold a `&Pair`.
const HOLDERS: [&str; 4] = ["r", "held.0", "both[0]", "both[1]"];

impl Writer {
    pub fn references_kernel(&mut self) -> (Vec<String>, String) {
        let helpers = [
            "fn repoint<'a>(holder: &mut &'a Pair, to: &'a Pair) { *holder = to }",
            "fn larger<'a>(a: &'a Pair, b: &'a Pair) -> &'a Pair { if a.high > b.high { a } else { b } }",
            "fn copied(pair: &Pair) -> Pair { *pair }",
        ];
        // References that are captured, of which the kernel sees only the targets.
        for at in 0..2 {
            self.captured(format!("far{at}"), format!("&Pair {{ low: 0, high: given.u32[{at}] ^ {at} }}"));
            self.captured(format!("long{at}"), format!("&[given.u32[{at}] ^ {at}; 18]"));
        }
        let start = "let mut trace = 1u32;
let (a, b) = (Pair { low: 1, high: rows[i].u32[0] }, Pair { low: 2, high: i as u32 + 50 });
let short = [[i as u32, 11, 12], [20, 21, rows[i].u32[1]]];";
        let [r, held, first, second] = [(); 4].map(|()| self.pair());
        let mut body = format!(
            "{start}\nlet (mut r, mut held, mut both) = ({r}, ({held}, 7u32), [{first}, {second}]);
let (mut row, mut long, mut maybe) = (&short[0], long0, Some({r}));\n"
        );
        body += &self.aliasing(&mut Vec::new(), 2, 7);
        body += "\ntrace ^= r.high ^ held.0.high ^ both[0].high ^ both[1].high ^ row[0] ^ long[3];\n";
        (helpers.map(String::from).into(), body + &self.outputs.report("trace", &USIZE))
    }

    fn pair(&mut self) -> &'static str {
        self.random.pick(&["&a", "&b", "far0", "far1"])
    }

    fn coin(&mut self) -> String {
        format!("(trace ^ {}) % 3 == 0", self.element(Number::U32))
    }

    /// `readers` are the expressions in scope that read a `u32` through an alias.
    fn aliasing(&mut self, readers: &mut Vec<String>, depth: usize, count: usize) -> String {
        let earlier = readers.len();
        let mut lines = Vec::new();
        for _ in 0..count {
            lines.push(match self.random.below(if depth == 0 { 7 } else { 11 }) {
                0..3 => self.alias(readers),
                3..6 => self.repointing(),
                6 => self.random.any(readers.clone()).map_or(String::new(), |reader| read(&reader)),
                _ => self.around(readers, depth - 1),
            });
        }
        lines.push(self.repointing());
        lines.extend(readers.drain(earlier..).map(|reader| read(&reader)));
        lines.join("\n")
    }

    fn alias(&mut self, readers: &mut Vec<String>) -> String {
        let (q, holder, row) = (self.name("q"), self.random.pick(&HOLDERS), self.random.pick(&["row", "long"]));
        let (statement, reader) = match self.random.below(14) {
            0 => (format!("let {q} = &{holder}.high;"), format!("*{q}")),
            1 => (format!("let {q} = &*{holder};"), format!("{q}.high")),
            2 => (format!("let {q}: &Pair = &{holder};"), format!("(*{q}).high")),
            3 => (format!("let {q}: &Pair = &mut {holder};"), format!("{q}.high")),
            4 => (format!("let {q} = larger({holder}, {});", self.pair()), format!("copied({q}).high")),
            5 => (format!("let {q} = || {}.high;", self.random.pick(&HOLDERS[..2])), format!("{q}()")),
            6 => (format!("let {q} = move || {holder}.high;"), format!("{q}()")),
            7 => (
                format!("let (Pair {{ high: {q}, .. }}, _) = &{}held;", self.random.pick(&["", "mut "])),
                format!("*{q}"),
            ),
            8 => (format!("let [_, Pair {{ high: {q}, .. }}] = &mut both;"), format!("*{q}")),
            9 => (format!("let Some(Pair {{ high: {q}, .. }}) = &mut maybe else {{ return }};"), format!("*{q}")),
            10 => (format!("let {q} = &*{row};"), format!("{q}[i % 3]")),
            11 => (format!("let {q} = |at: usize| {row}[at];"), format!("{q}(i % 3)")),
            12 => (format!("let [{q}, ..] = &*{row};"), format!("*{q}")),
            _ => (format!("let {q} = &{row}[i % 3];"), format!("*{q}")),
        };
        readers.push(reader);
        statement
    }

    fn repointing(&mut self) -> String {
        let (holder, to) = (self.random.pick(&HOLDERS), self.pair());
        let all = [
            format!("{holder} = {to};"),
            format!("{holder} = if {} {{ {to} }} else {{ {} }};", self.coin(), self.random.pick(&HOLDERS)),
            format!("repoint(&mut {holder}, {to});"),
            "std::mem::swap(&mut r, &mut held.0); both.swap(0, 1);".into(),
            format!("held = ({to}, trace); maybe = Some({});", self.pair()),
            format!("row = &short[i % 2]; long = long{};", self.random.below(2)),
            format!("(row, long) = if {} {{ (&short[1], long1) }} else {{ (&short[0], long0) }};", self.coin()),
        ];
        self.random.pick(&all) + " " + &self.random.pick(&all)
    }

    /// Statements inside a branch or a loop, or during a real borrow.
    fn around(&mut self, readers: &mut Vec<String>, depth: usize) -> String {
        let (inner, to, other) = (self.aliasing(readers, depth, 2), self.pair(), self.pair());
        let earlier = self.random.any(readers.clone()).map_or(String::new(), |reader| read(&reader));
        let [own, w] = ["own", "w"].map(|stem| self.name(stem));
        match self.random.below(8) {
            0 => format!("if {} {{ {inner} }} else {{ {earlier} }}", self.coin()),
            1 => format!("for _ in 0..2 {{ {earlier} {inner} }}"),
            2 => format!(
                "for {w} in {}.iter().take(3) {{ {} {inner} }}",
                self.random.pick(&["row", "long"]),
                read(&format!("*{w}"))
            ),
            3 => format!(
                "let mut {own} = ({to}, 1u32); let mut {w} = || {{ {own}.1 += 1; {own}.0.high }};
{own}.0 = {other}; {inner} trace ^= {w}(); trace ^= {w}() >> 1; trace ^= {own}.1 ^ {own}.0.high;"
            ),
            4 => format!(
                "let mut {own} = ({to}, 1u32); let {w} = &mut {own}; let {w}_high = || {w}.0.high;
{w}.0 = {other}; {inner} trace ^= {w}_high() >> 1; trace ^= {w}.0.high;"
            ),
            5 => format!(
                "let mut {own} = [[trace; 9]; 2]; let [{w}, {w}_next] = &mut {own};
for at in 0..3 {{ {w}_next[at + 1] ^= {w}[at] >> 1; {w}[at + 1] ^= {w}_next[at + 1] >> 2; }}
{inner} trace = {own}[0][3] ^ {own}[1][i % 4];"
            ),
            6 => format!(
                "let mut {own} = a; let {w} = &mut {own}; let {w}_shared: &Pair = &{w}; let {w}_old = *{w}_shared;
{w}.high ^= 5; {inner} trace ^= {w}_old.high ^ ({own}.high << 1);"
            ),
            _ => format!(
                "let mut {own} = [trace; 18]; let {w} = &{own};
if {} {{ {own}[1] = 9; {inner} }} else {{ trace ^= {w}[1] >> 1; }} trace ^= {own}[1];",
                self.coin()
            ),
        }
    }
}

fn read(reader: &str) -> String {
    format!("trace = trace.rotate_left(5) ^ {reader};")
}
