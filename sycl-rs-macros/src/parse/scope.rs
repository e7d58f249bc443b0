//! Resolves variables and labels, as rustc does.

use super::hints::Hints;
use super::tree::{Capture, LabelId, Variable, VariableId};
use super::{is_capitalised, refuse, spelling};
use crate::hygiene::{Hygiene, Name};
use proc_macro2::{Ident, Span};
use quote::format_ident;
use syn::{Lifetime, Result};

/// A loop or a labelled block that the parser is inside.
pub struct OpenLabel {
    pub name: Option<Name>,
    pub id: LabelId,
    /// For a loop, what `continue` leaves.
    pub round: Option<LabelId>,
    pub has_value: bool,
}

pub struct Scope<'h> {
    pub hygiene: &'h mut Hygiene,
    pub variables: Vec<Variable>,
    /// Innermost last.
    visible: Vec<(Name, VariableId)>,
    /// Each with the name that it starts with. `None` outside a kernel.
    captures: Option<Vec<(Name, Capture)>>,
    /// Every use of a variable so far.
    uses: Vec<VariableId>,
    pub labels: Vec<OpenLabel>,
}

/// How far the parser had come when it entered a construct.
#[derive(Clone, Copy)]
pub struct Mark {
    visible: usize,
    variables: usize,
    uses: usize,
}

/// What an identifier in an expression means.
pub enum Resolution {
    Local(VariableId),
    /// A variable from outside the kernel.
    Outer(Name),
    Item,
}

/// A variable that the user's code cannot see.
pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

impl<'h> Scope<'h> {
    pub fn new(hygiene: &'h mut Hygiene, can_capture: bool) -> Self {
        Self {
            hygiene,
            variables: Vec::new(),
            visible: Vec::new(),
            captures: can_capture.then(Vec::new),
            uses: Vec::new(),
            labels: Vec::new(),
        }
    }

    pub fn finish(self) -> (Vec<Variable>, Vec<Capture>) {
        (self.variables, self.captures.into_iter().flatten().map(|(_, capture)| capture).collect())
    }

    pub fn mark(&self) -> Mark {
        Mark { visible: self.visible.len(), variables: self.variables.len(), uses: self.uses.len() }
    }

    /// Hides the variables that were declared since the mark.
    pub fn restore(&mut self, mark: Mark) {
        self.visible.truncate(mark.visible);
    }

    /// The variables from before the mark, captures included, that were used after it.
    pub fn outer_uses(&self, mark: Mark) -> Vec<VariableId> {
        let is_outer = |variable: &VariableId| *variable < mark.variables || self.is_capture(*variable);
        let mut outer: Vec<_> = self.uses[mark.uses..].iter().copied().filter(is_outer).collect();
        outer.sort_unstable();
        outer.dedup();
        outer
    }

    pub fn can_capture(&self) -> bool {
        self.captures.is_some()
    }

    /// Whether some variable so far is spelled so.
    pub fn has_spelling(&self, name: &str) -> bool {
        self.variables.iter().any(|variable| variable.name == name)
    }

    pub fn is_capture(&self, variable: VariableId) -> bool {
        self.captures.iter().flatten().any(|(_, capture)| capture.variable == variable)
    }

    /// A variable that is not visible yet.
    pub fn add(&mut self, ident: &Ident, is_mutable: bool, hints: Hints) -> VariableId {
        let variable = self.add_hidden(spelling(ident));
        let added = &mut self.variables[variable];
        added.is_mutable = is_mutable;
        added.hints = hints;
        // Only a parameter can be called `self`.
        if ident != "self" {
            added.ident = ident.clone();
        }
        variable
    }

    /// A variable that only the macro's own output names.
    pub fn add_hidden(&mut self, name: String) -> VariableId {
        let variable = self.variables.len();
        let ident = format_ident!("__variable{variable}", span = Span::mixed_site());
        self.variables.push(Variable { name, ident, is_mutable: false, is_deferred: false, hints: Hints::default() });
        variable
    }

    pub fn show(&mut self, bindings: Vec<(Name, VariableId)>) {
        self.visible.extend(bindings);
    }

    /// `may_capture` is false where the identifier would otherwise name a function.
    pub fn resolve(&mut self, ident: &Ident, may_capture: bool) -> Resolution {
        let may_capture = may_capture && self.captures.is_some() && !is_capitalised(ident);
        if !may_capture && !self.hygiene.has_seen(ident) {
            return Resolution::Item;
        }
        let name = self.hygiene.name_of(ident);
        match self.visible.iter().rfind(|(visible, _)| *visible == name) {
            Some(&(_, variable)) => {
                self.uses.push(variable);
                Resolution::Local(variable)
            }
            None if may_capture => Resolution::Outer(name),
            None => Resolution::Item,
        }
    }

    /// Has `path` compiled in, and each of its fields that is captured apart. Returns whether any of those is captured.
    pub fn specialize(&mut self, root: Name, path: &str) -> bool {
        let mut is_captured = false;
        for (start, capture) in self.captures.iter_mut().flatten() {
            let fields = self.variables[capture.variable].name.strip_prefix(path);
            if *start == root && fields.is_some_and(|fields| fields.is_empty() || fields.starts_with('.')) {
                capture.is_specialized = true;
                is_captured = true;
            }
        }
        is_captured
    }

    /// The capture of `source`, which is spelled `path` and starts with the outer variable `root`.
    pub fn capture(&mut self, root: Name, path: String, source: &syn::Expr) -> VariableId {
        let is_it =
            |(start, capture): &&(Name, Capture)| *start == root && self.variables[capture.variable].name == path;
        let variable = match self.captures.iter().flatten().find(is_it) {
            Some((_, capture)) => capture.variable,
            None => {
                let variable = match super::lone_ident(source) {
                    Some(ident) => self.add(ident, false, Hints::default()),
                    None => self.add_hidden(path),
                };
                let capture = Capture { source: source.clone(), variable, is_specialized: false };
                self.captures.get_or_insert_default().push((root, capture));
                variable
            }
        };
        self.uses.push(variable);
        variable
    }

    /// What a `break` or a `continue` names.
    pub fn label(&mut self, written: Option<&Lifetime>, span: Span) -> Result<&mut OpenLabel> {
        let name = written.map(|written| self.hygiene.name_of(&written.ident));
        let is_it = |label: &&mut OpenLabel| if name.is_some() { label.name == name } else { label.round.is_some() };
        match self.labels.iter_mut().rfind(is_it) {
            Some(label) => Ok(label),
            None => refuse(span, "there is no such loop in this kernel; `return` ends a work-item"),
        }
    }
}
