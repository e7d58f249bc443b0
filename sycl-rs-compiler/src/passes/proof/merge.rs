//! Where paths meet: one unknown stands for the values that they bring.

use super::form::Form;
use super::interval::Interval;
use super::knowledge::{Definition, Knowledge, Mark, PathFacts};
use crate::ir::Primitive;
use std::rc::Rc;

/// A condition remembers which path gave it, if there are no more than this.
const MOST_CHOICES: usize = 8;

/// One way to a meeting point. A value is `None` if nothing is known of it.
pub(super) struct Path {
    pub learnt: PathFacts,
    pub values: Vec<Option<Form>>,
}

impl Knowledge {
    /// Goes on from one of `paths`, which all began at `mark`. Returns the values, or `None` if there is no path.
    pub fn merge(&mut self, mark: Mark, mut paths: Vec<Path>, types: &[Primitive]) -> Option<Vec<Option<Form>>> {
        if paths.len() <= 1 {
            let only = paths.pop()?;
            return self.recall(&only.learnt).then_some(only.values);
        }
        let mut conditions = Vec::new();
        let mut merge = |(at, &ty): (usize, &Primitive)| {
            let forms: Vec<_> = paths.iter().map(|path| path.values[at].clone()).collect::<Option<_>>()?;
            if forms.iter().all(|form| *form == forms[0]) {
                return Some(forms[0].clone());
            }
            let ranges: Vec<_> = self.bounds_on(&paths, &forms);
            let atom = self.atom(ranges.iter().copied().reduce(Interval::hull)?.meet(Interval::of(ty))?);
            if ty == Primitive::Bool {
                if paths.len() <= MOST_CHOICES {
                    conditions.push((atom, forms));
                }
            } else if paths.len() == 2 {
                // Atoms that one path made have no value on the other.
                let is_shared = |form: &&Form| form.terms.last().is_some_and(|newest| newest.0 < mark.atoms);
                for base in forms.iter().filter(is_shared) {
                    self.relate(&Form::atom(atom), base, &paths, &forms);
                }
            }
            for (path, range) in paths.iter_mut().zip(ranges) {
                path.learnt.ranges.push((atom, range));
            }
            Some(Form::atom(atom))
        };
        let values = types.iter().enumerate().map(&mut merge).collect();
        if !conditions.is_empty() {
            let learnt: Vec<_> = paths.into_iter().map(|path| Rc::new(path.learnt)).collect();
            for (atom, forms) in conditions {
                self.define(atom, Definition::Chosen(forms.into_iter().zip(learnt.iter().cloned()).collect()));
            }
        }
        Some(values)
    }

    /// The bounds of each path's own form.
    fn bounds_on(&mut self, paths: &[Path], forms: &[Form]) -> Vec<Interval> {
        let bounds = |(path, form): (&Path, &Form)| {
            self.supposing(|this| {
                this.recall(&path.learnt);
                this.bounds(form)
            })
        };
        paths.iter().zip(forms).map(bounds).collect()
    }

    /// Learns how far a merged value can be from `base`, so that `min(i + 3, n) - i` is known to be small.
    fn relate(&mut self, merged: &Form, base: &Form, paths: &[Path], forms: &[Form]) -> Option<bool> {
        let distances: Vec<_> = forms.iter().map(|form| form.minus(base)).collect::<Option<_>>()?;
        let range = self.bounds_on(paths, &distances).into_iter().reduce(Interval::hull)?;
        Some(self.state_within(&merged.minus(base)?, range))
    }
}
