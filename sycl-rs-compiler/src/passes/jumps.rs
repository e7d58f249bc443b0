//! Where the jumps of some statements lead.

use crate::ir::{Label, Statement, walk};
use crate::set::Set;

/// The labels of the loops and blocks among the statements, at any depth.
pub fn labels_inside(statements: &[Statement]) -> Set<Label> {
    let mut labels = Set::new();
    walk(statements, &mut |statement| {
        if let Statement::Loop { label, .. } | Statement::Labelled(label, _) = *statement {
            labels.insert(label);
        }
    });
    labels
}

/// The labels around the statements that they jump to.
pub fn targets_outside(statements: &[Statement]) -> Set<Label> {
    let inside = labels_inside(statements);
    let mut targets = Set::new();
    walk(statements, &mut |statement| {
        if let Statement::Break(label) = *statement
            && !inside.contains(&label)
        {
            targets.insert(label);
        }
    });
    targets
}

pub fn jumps_out(block: &[Statement]) -> bool {
    !targets_outside(block).is_empty()
}
