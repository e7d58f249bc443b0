//! Generates code. `lang::twin` in the library explains its form.

mod body;
mod builtin;
mod call;
mod control;
mod data;
mod device;
mod expression;
mod indexed;
mod kernel;
mod overload;
mod pattern;
mod place;
mod scope;

pub use builtin::{builtin, extension};
pub use data::device_copy;
pub use device::device;
pub use kernel::kernel;

use crate::parse::spelling;
use proc_macro2::{Ident, Span};

/// The name of a method's twin. It is what rustc shows as missing when a kernel calls an unmarked method.
fn twin_name(method: &Ident) -> Ident {
    Ident::new(&format!("{}_with_device_attribute", spelling(method)), method.span())
}

/// A span for our own tokens. Errors point at the user's, while lints see macro output and stay quiet.
fn at(user: Span) -> Span {
    Span::mixed_site().located_at(user)
}

/// A variable that the user's code cannot see.
fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
