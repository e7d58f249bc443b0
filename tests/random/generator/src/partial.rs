//! Kernels that try to fool the pass that finds buffers which a launch replaces whole.
//!
//! They write the two halves of `marks[i]`, in a new buffer, on most paths. What they miss must still read as zero.

use crate::source::{Kernel, Launch, Outputs};
use crate::{COLUMNS, Random};

struct Partial {
    random: Random,
    labels: usize,
}

pub fn kernel(seed: u64) -> Kernel {
    let mut writer = Partial { random: Random::new(seed), labels: 0 };
    let parts = if writer.random.one_in(2) { &["[i]"][..] } else { &["[i][0]", "[i][1]"] };
    let statements: Vec<_> = parts.iter().map(|part| writer.cover(part, 2)).collect();
    Kernel {
        name: format!("seed_{seed}"),
        items: Vec::new(),
        captures: Vec::new(),
        around: None,
        body: statements.join("\n"),
        launch: Launch::Short,
        inputs: format!("Inputs::Random {{ seed: {seed}, rounds: 3, is_long: false }}"),
        outputs: Outputs::default(),
        goes_through_deref: false,
    }
}

impl Partial {
    fn input(&mut self) -> String {
        format!("rows[i].u32[{}]", self.random.below(COLUMNS))
    }

    fn condition(&mut self) -> String {
        match self.random.below(6) {
            0 => "i % 3 == 1".into(),
            1 => "i == 31".into(),
            2 => "table.len() > 32".into(),
            _ => format!("{} & 1 == 0", self.input()),
        }
    }

    fn store(&mut self, part: &str) -> String {
        let number = match self.random.below(12) {
            0 => format!("marks[i][{}] ^ 5", self.random.below(2)),
            _ => format!("{} | 1", self.input()),
        };
        let value = if part == "[i]" { format!("[{number}, 7]") } else { number };
        format!("marks{part} = {value};")
    }

    /// A statement that writes this part of the element on all its paths, or on nearly all.
    fn cover(&mut self, part: &str, depth: usize) -> String {
        if depth == 0 {
            return self.store(part);
        }
        let condition = self.condition();
        let inner = self.cover(part, depth - 1);
        let other = self.cover(part, depth - 1);
        let input = self.input();
        self.labels += 1;
        let label = format!("'l{}", self.labels);
        match self.random.below(20) {
            0 => format!("if {condition} {{ {inner} }}"),
            1 => format!("if {condition} {{ return; }} {inner}"),
            2 => format!("{label}: {{ if {condition} {{ break {label}; }} {inner} }}"),
            3 => format!("for _ in 0..{input} % 2 {{ {inner} }}"),
            4 => format!("for _ in 0..2 {{ if {condition} {{ continue; }} {inner} }}"),
            5 => format!("match {input} % 3 {{ 0 => {{ {inner} }} 1 => {{ {other} }} _ => {{}} }}"),
            6 => format!("marks[i][{input} as usize % 2] = 9;"),
            7 => format!("let _ = {condition} && {{ {inner} true }};"),
            8 | 9 => format!("{label}: {{ if {condition} {{ {inner} break {label}; }} {other} }}"),
            10 | 11 => format!("{inner} if {condition} {{ return; }}"),
            12 | 13 => format!("match {input} % 3 {{ 0 => {{ {inner} }} _ => {{ {other} }} }}"),
            14..18 => format!("if {condition} {{ {inner} }} else {{ {other} }}"),
            _ => inner,
        }
    }
}
