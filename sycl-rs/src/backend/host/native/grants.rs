//! Chooses what native code may do with each binding of a launch.
//!
//! The compiler's [`Verdict`]s only suggest a choice. Whatever they say, the grants together rule out a race between
//! plain accesses, and accessors enforce their grants. A wrong verdict is therefore a fault, and never undefined
//! behaviour.

use crate::compiler::ir::{BindingId, LaunchKind};
use crate::compiler::{Binding, Kernel, View};
use crate::lang::held::Grant;
use smallvec::SmallVec;

/// How the IR says that a kernel's items use one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// They write nothing. The task graph is told the same, so it may run other readers beside this launch.
    Reads,
    /// Each touches only the element at its own id.
    WritesOwnElement,
    Writes,
}

impl Verdict {
    pub fn of(kernel: &Kernel, binding: BindingId) -> Self {
        let has_groups = matches!(kernel.program.kind, LaunchKind::NdRange(_));
        if !kernel.writes(binding) || kernel.is_result(binding) {
            Self::Reads
        } else if kernel.keeps_to_own_element(binding) && !has_groups {
            Self::WritesOwnElement
        } else {
            Self::Writes
        }
    }
}

/// How many threads may run a launch's items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Threads {
    One,
    Many,
}

pub(super) fn choose(bindings: &[Binding], verdicts: &[Verdict], threads: Threads) -> SmallVec<[Grant; 8]> {
    let mut grants = SmallVec::new();
    for (binding, &verdict) in bindings.iter().zip(verdicts) {
        grants.push(match binding {
            // A group runs on one thread, and has its local memory to itself.
            Binding::Local { .. } => Grant::Write,
            Binding::Global { .. } if threads == Threads::One && verdict != Verdict::Reads => Grant::Write,
            Binding::Global { view, .. } => among_threads(view, verdict, bindings, verdicts),
        });
    }
    grants
}

fn among_threads(view: &View, verdict: Verdict, bindings: &[Binding], verdicts: &[Verdict]) -> Grant {
    let mut is_written = false;
    let mut owners_agree = true;
    for (other, &other_verdict) in bindings.iter().zip(verdicts) {
        if let Binding::Global { view: other, .. } = other
            && view.may_overlap(other)
        {
            is_written |= other_verdict != Verdict::Reads;
            owners_agree &= other_verdict == Verdict::WritesOwnElement && other == view;
        }
    }
    match verdict {
        Verdict::Reads if is_written => Grant::RacyRead,
        Verdict::Reads => Grant::Read,
        Verdict::WritesOwnElement if owners_agree => Grant::OwnElement,
        Verdict::WritesOwnElement | Verdict::Writes => Grant::RacyWrite,
    }
}
