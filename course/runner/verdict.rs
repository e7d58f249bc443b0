//! Why a task fails, and what to try.

use std::fmt::{self, Debug};

/// The outcome of a check, or of a part of one.
pub type Verdict<T = ()> = Result<T, Failure>;

/// What a check saw, and the idea that cures it.
pub struct Failure {
    pub(super) problem: String,
    hint: Option<&'static str>,
}

impl From<String> for Failure {
    fn from(problem: String) -> Self {
        Self { problem, hint: None }
    }
}

impl From<sycl_rs::Error> for Failure {
    fn from(error: sycl_rs::Error) -> Self {
        format!("{:?}", error.root_cause()).into()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem)?;
        self.hint.map_or(Ok(()), |hint| write!(f, "\nHint: {hint}"))
    }
}

/// Adds advice to a failure.
pub trait Hint {
    /// The first hint stays, as it was given closest to the cause.
    fn hint(self, hint: &'static str) -> Self;
}

impl<T> Hint for Verdict<T> {
    fn hint(self, hint: &'static str) -> Self {
        self.map_err(|failure| Failure { hint: failure.hint.or(Some(hint)), ..failure })
    }
}

/// Fails with `problem` unless the condition holds.
pub fn ensure(holds: bool, problem: impl Into<String>) -> Verdict {
    if holds { Ok(()) } else { Err(problem.into().into()) }
}

/// Fails with the first element that differs.
pub fn same<T: Copy + Debug + PartialEq>(name: &str, got: &[T], wanted: impl IntoIterator<Item = T>) -> Verdict {
    compare(name, got, &Vec::from_iter(wanted), |got, wanted| got == wanted)
}

/// The same for floats of about the size of one, which may have been added up in another order.
pub fn close(name: &str, got: &[f32], wanted: impl IntoIterator<Item = f32>) -> Verdict {
    compare(name, got, &Vec::from_iter(wanted), |got, wanted| (got - wanted).abs() < 1e-4)
}

fn compare<T: Copy + Debug>(name: &str, got: &[T], wanted: &[T], agree: impl Fn(T, T) -> bool) -> Verdict {
    let len = wanted.len();
    ensure(got.len() == len, format!("`{name}` has {} elements, but should have {len}.", got.len()))?;
    let mut wrong = (0..len).filter(|&i| !agree(got[i], wanted[i]));
    let Some(first) = wrong.next() else { return Ok(()) };
    let count = 1 + wrong.count();
    let (got, wanted) = (got[first], wanted[first]);
    Err(format!(
        "Element {first} of `{name}` is {got:?}, but should be {wanted:?}. In all, {count} of {len} are wrong."
    )
    .into())
}
