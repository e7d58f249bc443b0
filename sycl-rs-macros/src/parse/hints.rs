//! Guesses from spelling, where native code must choose a form before rustc knows any type.
//!
//! No meaning rests on them. After a wrong guess the native code does not compile, or lowering refuses a barrier.

use super::mentions;
use super::tree::{Expr, ExprKind, Mutability, Variable};
use quote::ToTokens;
use syn::Type;

pub const TEAM_TYPES: [&str; 3] = ["NdItem", "Group", "SubGroup"];
const ACCESSOR_TYPES: [&str; 2] = ["Accessor", "LocalAccessor"];

/// What a variable seems to hold, which decides how a method is called on one of its elements.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Holds {
    /// An accessor, or an array that cannot change.
    #[default]
    Fixed,
    /// An array that can change, or a `&mut` to one.
    MutableArray,
    /// It is `mut`, and may be an accessor or an array.
    Either,
}

#[derive(Clone, Copy, Default)]
pub struct Hints {
    pub holds: Holds,
    /// Whether it is an item, a group or a sub-group. Only a call that is given one can reach a barrier.
    pub is_team: bool,
}

/// What syntax tells of the value that a pattern takes.
#[derive(Clone, Copy, Default)]
pub struct Source<'s> {
    pub value: Option<&'s Expr>,
    pub ty: Option<&'s Type>,
}

impl Hints {
    pub fn of_binding(source: Source<'_>, is_mutable: bool, variables: &[Variable]) -> Self {
        let type_mentions = |names: &[&str]| source.ty.map(|ty| mentions(ty.to_token_stream(), names));
        let is_mutable_reference = matches!(source.ty, Some(Type::Reference(reference)) if reference.mutability.is_some())
            || match source.value.map(|value| &value.kind) {
                Some(ExprKind::Borrow(mutability, _)) => *mutability == Mutability::Mutable,
                Some(ExprKind::Variable(other)) => !is_mutable && variables[*other].hints.holds == Holds::MutableArray,
                _ => source.value.is_some_and(iterates_mutably),
            };
        let may_be_accessor = type_mentions(&ACCESSOR_TYPES)
            .unwrap_or_else(|| source.value.is_none_or(|value| may_be_accessor(value, variables)));
        let holds = match is_mutable {
            _ if is_mutable_reference => Holds::MutableArray,
            false => Holds::Fixed,
            true if may_be_accessor => Holds::Either,
            true => Holds::MutableArray,
        };
        let is_team =
            type_mentions(&TEAM_TYPES) == Some(true) || source.value.is_some_and(|value| is_team(value, variables));
        Self { holds, is_team }
    }
}

fn iterates_mutably(value: &Expr) -> bool {
    let ExprKind::MethodCall(call) = &value.kind else { return false };
    call.method == "iter_mut" || iterates_mutably(&call.receiver) || call.arguments.iter().any(iterates_mutably)
}

fn may_be_accessor(value: &Expr, variables: &[Variable]) -> bool {
    match &value.kind {
        ExprKind::Variable(variable) => variables[*variable].hints.holds != Holds::MutableArray,
        ExprKind::MethodCall(call) => call.method == "read_only",
        other => matches!(other, ExprKind::If { .. } | ExprKind::Match(..) | ExprKind::Field { .. }),
    }
}

pub fn is_team(value: &Expr, variables: &[Variable]) -> bool {
    match &value.kind {
        ExprKind::Variable(variable) => variables[*variable].hints.is_team,
        ExprKind::Borrow(_, inner) | ExprKind::Deref(inner) => is_team(inner, variables),
        ExprKind::MethodCall(call) => {
            (call.method == "group" || call.method == "sub_group") && is_team(&call.receiver, variables)
        }
        _ => false,
    }
}

/// Whether a method of a team seems to ask only for a position or a size.
pub fn is_query(method: &str) -> bool {
    method.ends_with("_id") || method.ends_with("_range") || ["group", "sub_group", "leader"].contains(&method)
}

/// Whether a method seems to be one that only an `NdItem` has.
pub fn is_item_method(method: &str) -> bool {
    ["global_", "local_", "group", "sub_group", "barrier"].iter().any(|start| method.starts_with(start))
}

/// Whether what a method returns seems to borrow its receiver.
pub fn keeps_receiver(method: &str) -> bool {
    ["iter", "iter_mut"].contains(&method)
}

/// If a method seems to take a function last, the number of that function's parameters.
pub fn function_parameters(method: &str) -> Option<usize> {
    match method {
        "map" | "and_then" | "filter" => Some(1),
        "fold" => Some(2),
        _ => None,
    }
}
