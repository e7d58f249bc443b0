//! Resolves names. Native code spells every use as its binding does, so it resolves them as the tree does.

use crate::parse::spelling;
use proc_macro2::{Ident, Span};

/// How a method may be called on an element of a variable, as far as syntax tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// An accessor, or an array that cannot change.
    Fixed,
    /// An array that can change, or a `&mut` to one.
    Mutable,
    /// A `mut` binding that may hold an accessor.
    Either,
}

pub struct Variable {
    /// For messages and generated C.
    pub name: String,
    pub native: Ident,
    pub access: Access,
    /// Whether it holds an item, a group or a sub-group.
    pub is_team: bool,
    key: Key,
}

/// Identifiers are the same variable only if they also come from the same macro expansion.
#[derive(Clone, PartialEq)]
pub struct Key(String, String);

impl Key {
    pub fn new(name: String, span: Span) -> Self {
        // Stable Rust shows a span's hygiene only in its debug text, as in `#3 bytes(1..2)`.
        Self(
            name,
            format!("{span:?}").split(' ').next().filter(|word| word.starts_with('#')).unwrap_or_default().into(),
        )
    }
}

#[derive(Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    visible: Vec<usize>,
    /// Every use so far, for finding what a closure captures.
    pub uses: Vec<usize>,
}

impl Scope {
    pub fn mark(&self) -> usize {
        self.visible.len()
    }

    pub fn restore(&mut self, mark: usize) {
        self.visible.truncate(mark);
    }

    /// A variable that is not visible yet. `name` may be a path of fields, which `root` starts.
    pub fn add(&mut self, name: String, root: &Ident, access: Access, is_team: bool) -> usize {
        let native = match name == spelling(root) && root != "self" {
            true => root.clone(),
            false => super::hidden(&format!("__{}{}", name.replace('.', "_"), self.variables.len())),
        };
        self.variables.push(Variable { key: Key::new(name.clone(), root.span()), name, native, access, is_team });
        self.variables.len() - 1
    }

    pub fn show(&mut self, variables: impl IntoIterator<Item = usize>) {
        self.visible.extend(variables);
    }

    pub fn find_among(&self, candidates: &[usize], name: String, root: &Ident) -> Option<usize> {
        let key = Key::new(name, root.span());
        candidates.iter().rev().copied().find(|&variable| self.variables[variable].key == key)
    }

    pub fn find(&self, ident: &Ident) -> Option<usize> {
        self.find_among(&self.visible, spelling(ident), ident)
    }
}
