//! Guesses from spelling, where native code must choose a form before rustc knows any type.
//!
//! No meaning rests on them. After a wrong guess the native code does not compile.

use super::mentions;
use super::tree::{Expr, ExprKind, Mutability, Variable};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Type;

const RANGE_TYPES: [&str; 4] = ["Range", "RangeInclusive", "RangeFrom", "RangeTo"];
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
    /// Whether it is a range, with which an index makes a slice.
    pub is_range: bool,
    /// Whether it is declared as a reference to a slice, whose elements may not be `Copy`.
    pub is_slice: bool,
    /// Whether it is an iterator or an `Option`, whose methods take functions.
    pub is_standard: bool,
}

/// What syntax tells of the value that a pattern takes.
#[derive(Clone, Copy, Default)]
pub struct Source<'s> {
    pub value: Option<&'s Expr>,
    pub ty: Option<&'s Type>,
    /// Whether the pattern takes the value itself, and not an item or a part of it.
    pub is_whole: bool,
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
        let is_range = match source.ty {
            Some(Type::Path(ty)) => {
                ty.path.segments.last().is_some_and(|last| RANGE_TYPES.iter().any(|name| last.ident == name))
            }
            _ => source.is_whole && source.value.is_some_and(|value| is_range(value, variables)),
        };
        let is_slice =
            matches!(source.ty, Some(Type::Reference(reference)) if matches!(*reference.elem, Type::Slice(_)));
        let is_standard = source.is_whole && source.value.is_some_and(|value| is_standard(value, variables));
        Self { holds, is_range, is_slice, is_standard }
    }
}

fn iterates_mutably(value: &Expr) -> bool {
    let ExprKind::MethodCall(call) = &value.kind else { return false };
    call.method.to_string().ends_with("_mut")
        || iterates_mutably(&call.receiver)
        || call.arguments.iter().any(iterates_mutably)
}

fn may_be_accessor(value: &Expr, variables: &[Variable]) -> bool {
    match &value.kind {
        ExprKind::Variable(variable) => variables[*variable].hints.holds != Holds::MutableArray,
        ExprKind::MethodCall(call) => call.method == "read_only",
        other => matches!(other, ExprKind::If { .. } | ExprKind::Match(..) | ExprKind::Field { .. }),
    }
}

pub fn is_range(value: &Expr, variables: &[Variable]) -> bool {
    match &value.kind {
        ExprKind::Variable(variable) => variables[*variable].hints.is_range,
        ExprKind::MethodCall(call) => call.method == "clone" && is_range(&call.receiver, variables),
        other => matches!(other, ExprKind::Range { .. }),
    }
}

/// Whether a method seems to be one of a slice's that take `&mut self`.
pub fn changes_slice(method: &str) -> bool {
    let starts = [
        "fill",
        "sort",
        "reverse",
        "rotate_",
        "copy_from_slice",
        "copy_within",
        "swap_with_slice",
        "select_nth_",
        "make_ascii_",
    ];
    method.ends_with("_mut") || starts.iter().any(|start| method.starts_with(start))
}

/// Whether a constant's path seems to be like `T::ZERO`. A variant's name has small letters.
pub fn is_of_parameter(constant: &TokenStream) -> bool {
    let Ok(path) = syn::parse2::<syn::Path>(constant.clone()) else { return false };
    let [parent, name] = &Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()))[..] else {
        return false;
    };
    (parent == "Self" || parent.len() == 1) && name.len() > 1 && !name.contains(char::is_lowercase)
}

/// The number of parameters of a function of a primitive type, such as `f32::abs`.
pub fn parameters_of_primitive(function: &str) -> usize {
    let binary = ["min", "max", "powf", "hypot", "atan2", "cmp", "abs_diff", "midpoint", "rem_euclid"];
    let endings = ["_add", "_sub", "_mul", "_div", "_cmp"];
    1 + usize::from(binary.contains(&function) || endings.iter().any(|ending| function.ends_with(ending)))
}

/// Whether a method seems to be one that only an `NdItem` has.
pub fn is_item_method(method: &str) -> bool {
    ["global_", "local_", "group", "sub_group", "barrier"].iter().any(|start| method.starts_with(start))
}

/// Whether what a method returns seems to borrow its receiver.
pub fn keeps_receiver(method: &str) -> bool {
    let shared = method.strip_suffix("_mut").unwrap_or(method);
    let names = [
        "iter",
        "chunks",
        "chunks_exact",
        "windows",
        "get",
        "first",
        "last",
        "split",
        "chunk_by",
        "as_slice",
        "as_mut_slice",
    ];
    names.contains(&shared)
        || ["split_at", "split_at_checked", "split_first", "split_last"].contains(&shared)
        || shared.starts_with("select_nth_")
}

/// If a method seems to take a function last, the number of that function's parameters.
pub fn function_parameters(method: &str) -> Option<usize> {
    match method {
        "unwrap_or_else" | "ok_or_else" | "or_else" | "then" | "fill_with" => Some(0),
        "map" | "and_then" | "filter" | "filter_map" | "flat_map" | "map_while" | "map_or" | "map_err" | "find"
        | "find_map" | "any" | "all" | "position" | "take_while" | "skip_while" | "for_each" | "is_some_and"
        | "partition_point" | "rposition" | "rfind" | "is_none_or" | "try_for_each" => Some(1),
        "fold"
        | "reduce"
        | "min_by"
        | "max_by"
        | "sort_by"
        | "sort_unstable_by"
        | "select_nth_unstable_by"
        | "rfold"
        | "try_fold" => Some(2),
        "min_by_key" | "max_by_key" | "sort_by_key" | "sort_unstable_by_key" | "split" => Some(1),
        _ => None,
    }
}

/// Whether a value seems to be an iterator or an `Option`.
fn is_standard(value: &Expr, variables: &[Variable]) -> bool {
    const MAKE_ITERATORS: [&str; 18] = [
        "into_iter",
        "copied",
        "cloned",
        "rev",
        "enumerate",
        "zip",
        "chain",
        "skip",
        "take",
        "step_by",
        "next",
        "next_back",
        "peekable",
        "cycle",
        "scan",
        "inspect",
        "flatten",
        "by_ref",
    ];
    match &value.kind {
        ExprKind::MethodCall(call) => {
            let method = call.method.to_string();
            MAKE_ITERATORS.contains(&method.as_str())
                || keeps_receiver(&method)
                || function_parameters(&method).is_some()
        }
        ExprKind::Variable(variable) => variables[*variable].hints.is_standard,
        other => matches!(other, ExprKind::Range { .. }),
    }
}

/// Whether a lone name that such a method is given is more likely a function than a capture. A type of the user's may have a
/// `find` too, and a group has an `any`.
pub fn mostly_takes_function(receiver: &Expr, method: &str, variables: &[Variable]) -> bool {
    is_standard(receiver, variables) || ["map", "and_then", "filter", "fold"].contains(&method)
}
