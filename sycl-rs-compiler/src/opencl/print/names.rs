//! The only owner of identifiers that come from the user.
//!
//! Each is reduced to lower-case ASCII and ends in `_` or in `_` and a number. No keyword, built-in or name of ours
//! has that form, so no list of forbidden names is needed, and no text of the user's can become code.

use super::Entry;
use crate::ir::{ParameterId, ResourceId, ValueId, VariableId};
use std::collections::HashMap;

/// What a name belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Entry(Entry),
    Value(ValueId),
    Variable(VariableId),
    Parameter(ParameterId),
    Resource(ResourceId),
    Stride(ResourceId, usize),
    Extent(ResourceId, usize),
    Offset(ResourceId),
    Struct(String),
}

#[derive(Default)]
pub(super) struct Names {
    given: HashMap<Owner, String>,
    uses: HashMap<String, usize>,
}

pub(super) fn stem(wish: &str) -> String {
    let words = wish.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let stem: String = words.collect::<Vec<_>>().join("_").to_lowercase().chars().take(48).collect();
    let stem = stem.trim_end_matches('_');
    if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { stem.into() } else { format!("v{stem}") }
}

impl Names {
    pub fn of(&mut self, owner: Owner, wish: &str) -> String {
        let unique = || {
            let stem = stem(wish);
            match *self.uses.entry(stem.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
                1 => format!("{stem}_"),
                uses => format!("{stem}_{uses}"),
            }
        };
        self.given.entry(owner).or_insert_with(unique).clone()
    }
}

/// Whether a name has the form that [`Names`] gives.
pub(super) fn may_be_users(name: &str) -> bool {
    name.trim_end_matches(|last: char| last.is_ascii_digit()).ends_with('_')
}

/// Text that is safe inside a `/* */` comment.
pub(super) fn comment(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_ascii_alphanumeric() || " _.:-".contains(letter) { letter } else { '_' })
        .collect()
}
