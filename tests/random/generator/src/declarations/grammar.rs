//! Expands the holes and choices that [the parent module](super) describes.

use crate::Random;
use std::collections::HashMap;

/// The name of a hole, and its alternatives.
pub type Rule = (&'static str, &'static [&'static str]);

pub struct Grammar {
    pub random: Random,
    values: Vec<&'static str>,
    rules: HashMap<&'static str, &'static [&'static str]>,
    decided: HashMap<String, String>,
    is_in_value: bool,
    /// How many more values may be written inside others. It bounds the time that rustc takes.
    fuel: usize,
}

impl Grammar {
    pub fn new(random: Random, values: Vec<&'static str>) -> Self {
        Self { random, values, rules: HashMap::new(), decided: HashMap::new(), is_in_value: false, fuel: 1 }
    }

    pub fn add(&mut self, rules: &[Rule]) {
        for (name, alternatives) in rules {
            assert!(self.rules.insert(name, alternatives).is_none(), "two rules are named `{name}`");
        }
    }

    /// Fixes the text of a hole, for holes that must agree with each other.
    pub fn decide(&mut self, hole: &str, text: &str) {
        self.decided.insert(hole.into(), text.into());
    }

    pub fn expand(&mut self, mut template: &str) -> String {
        let mut text = String::new();
        while let Some(at) = template.find(['«', '@']) {
            text += &template[..at];
            if let Some(inside) = template[at..].strip_prefix('«') {
                let (alternatives, rest) = split_choice(inside);
                let chosen = self.random.pick(&alternatives);
                text += &self.expand(chosen);
                template = rest;
            } else {
                let rest = &template[at + 1..];
                let end = rest.find(|letter: char| !letter.is_alphabetic() && letter != '_').unwrap_or(rest.len());
                text += &self.fill(&rest[..end]);
                template = &rest[end..];
            }
        }
        text + template
    }

    fn fill(&mut self, hole: &str) -> String {
        if let Some(text) = self.decided.get(hole) {
            return text.clone();
        }
        match hole {
            // Rust's own `@`, in a pattern.
            "" => "@".into(),
            "salt" => format!("{}u32", 1 + self.random.below(9999)),
            "value" => self.value(),
            _ => {
                let alternatives = self.rules.get(hole).unwrap_or_else(|| panic!("no rule is named `{hole}`"));
                let chosen = self.random.pick(alternatives);
                let text = self.expand(chosen);
                if hole.starts_with(char::is_uppercase) {
                    self.decide(hole, &text);
                }
                text
            }
        }
    }

    fn value(&mut self) -> String {
        if self.is_in_value {
            if self.fuel == 0 || !self.random.one_in(4) {
                return self.expand("«@leaf¦@effect»");
            }
            self.fuel -= 1;
        }
        let was_in_value = std::mem::replace(&mut self.is_in_value, true);
        let chosen = self.random.pick(&self.values);
        let text = self.expand(chosen);
        self.is_in_value = was_in_value;
        format!("({{ {text} }})")
    }
}

/// Splits `a¦«b¦c»» rest` into `a` and `«b¦c»`, and ` rest`.
fn split_choice(text: &str) -> (Vec<&str>, &str) {
    let mut alternatives = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '¦' | '»' if depth == 0 => {
                alternatives.push(&text[start..at]);
                start = at + letter.len_utf8();
                if letter == '»' {
                    return (alternatives, &text[start..]);
                }
            }
            '«' => depth += 1,
            '»' => depth -= 1,
            _ => {}
        }
    }
    panic!("a choice is not closed: {text}")
}
