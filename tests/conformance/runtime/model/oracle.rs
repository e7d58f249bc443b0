//! The failure rules, applied to plain arrays in the order of submission.

use sycl_rs::{ErrorKind, Result};

/// Why a command failed.
#[derive(Clone, Debug)]
pub struct Blame {
    pub kind: ErrorKind,
    /// The root cause has one of these numbers in its message.
    pub roots: Vec<usize>,
    /// It may have been running on a device, with its successors behind it, before the failure was known.
    pub late: bool,
}

impl Blame {
    pub fn root(kind: ErrorKind, number: usize) -> Self {
        Self { kind, roots: vec![number], late: kind == ErrorKind::KernelFault }
    }

    /// What a command inherits from these causes. One that is known in time keeps it from starting.
    pub fn inherit<'a>(causes: impl Iterator<Item = &'a Blame>) -> Option<Self> {
        let causes = Vec::from_iter(causes);
        let mut roots = Vec::from_iter(causes.iter().flat_map(|cause| cause.roots.clone()));
        roots.sort_unstable();
        roots.dedup();
        let late = causes.iter().all(|cause| cause.late);
        (!causes.is_empty()).then_some(Self { kind: ErrorKind::DependencyFailed, roots, late })
    }
}

/// Asserts that a result is what the model expects, and returns its value.
#[track_caller]
pub fn agree<T>(found: Result<T>, expected: &Option<Blame>) -> Option<T> {
    match (&found, expected) {
        (Ok(_), None) => {}
        (Err(error), Some(blame)) => {
            let root = error.root_cause();
            let is_named = blame.roots.iter().any(|number| root.to_string().contains(&number.to_string()));
            let is_root = root.kind() != ErrorKind::DependencyFailed;
            assert!(error.kind() == blame.kind && is_named && is_root, "found {error:?}, expected {blame:?}");
        }
        _ => panic!("found {:?}, expected {expected:?}", found.as_ref().err()),
    }
    found.ok()
}

#[derive(Clone, Default)]
pub struct Cell {
    /// Nothing if it is unspecified.
    pub value: Option<u32>,
    pub spoiled: Option<Blame>,
}

/// All the elements that one thread uses.
pub struct Oracle(pub Vec<Cell>);

impl Oracle {
    pub fn values(&self, cells: &[usize]) -> Vec<Option<u32>> {
        cells.iter().map(|&cell| self.0[cell].value).collect()
    }

    pub fn blame(&self, needs: &[usize], dependencies: &[Blame]) -> Option<Blame> {
        Blame::inherit(needs.iter().filter_map(|&cell| self.0[cell].spoiled.as_ref()).chain(dependencies))
    }

    /// Applies a command that was to write `values` to `cells`, and that fails with `blame` if there is one.
    pub fn write(&mut self, cells: &[usize], values: &[Option<u32>], blame: &Option<Blame>) {
        for (&cell, &new) in cells.iter().zip(values) {
            let value = match blame {
                Some(blame) if blame.late => None,
                Some(blame) if blame.kind == ErrorKind::DependencyFailed => self.0[cell].value,
                _ => new,
            };
            self.0[cell] = Cell { value, spoiled: blame.clone() };
        }
    }

    #[track_caller]
    pub fn compare(&self, cells: &[usize], found: &[u32]) {
        let expected = self.values(cells);
        let same = found.iter().zip(&expected).all(|(found, expected)| expected.is_none_or(|value| value == *found));
        assert!(same && found.len() == cells.len(), "found {found:?}, expected {expected:?}");
    }
}
