//! Where paths meet: one unknown stands for the values that they bring.

use super::form::Form;
use super::interval::Interval;
use super::knowledge::{Knowledge, Lessons, Mark, Meaning};
use crate::ir::Primitive;
use std::rc::Rc;

/// A condition remembers which path gave it, if there are no more than this.
const MOST_CHOICES: usize = 8;

/// One way to a meeting point. A value is `None` if nothing is known of it.
pub(super) struct Path {
    pub lessons: Lessons,
    pub values: Vec<Option<Form>>,
}

impl Knowledge {
    /// Goes on from one of `paths`, which all began at `mark`. Returns the values, or `None` if there is no path.
    pub fn merge(&mut self, mark: Mark, mut paths: Vec<Path>, types: &[Primitive]) -> Option<Vec<Option<Form>>> {
        if paths.len() <= 1 {
            return paths.pop().filter(|only| self.recall(&only.lessons)).map(|only| only.values);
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
                conditions.extend((paths.len() <= MOST_CHOICES).then_some((atom, forms)));
            } else if paths.len() == 2 {
                // Atoms that one path made have no value on the other.
                let is_shared = |form: &&Form| form.terms.last().is_some_and(|newest| newest.0 < mark.atoms);
                forms
                    .iter()
                    .filter(is_shared)
                    .for_each(|base| _ = self.relate(&Form::atom(atom), base, &paths, &forms));
            }
            paths.iter_mut().zip(ranges).for_each(|(path, range)| path.lessons.ranges.push((atom, range)));
            Some(Form::atom(atom))
        };
        let values = types.iter().enumerate().map(&mut merge).collect();
        if !conditions.is_empty() {
            let lessons: Vec<_> = paths.into_iter().map(|path| Rc::new(path.lessons)).collect();
            for (atom, forms) in conditions {
                self.explain(atom, Meaning::Chosen(forms.into_iter().zip(lessons.iter().cloned()).collect()));
            }
        }
        Some(values)
    }

    /// The bounds of each path's own form.
    fn bounds_on(&mut self, paths: &[Path], forms: &[Form]) -> Vec<Interval> {
        let bounds = |(path, form): (&Path, &Form)| {
            self.supposing(|this| {
                this.recall(&path.lessons);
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
