//! Turns a body's syntax into a [`tree`]: resolves its names, removes its sugar, and refuses what no kernel can have.
//!
//! A macro sees no definitions, so it goes by Rust's naming rules: a capitalised name is a constant, a type or a variant,
//! and any other is a variable or a function. `generate` has rustc confirm each such reading.

mod call;
mod control;
mod expression;
mod format;
mod function;
pub mod hints;
mod kernel;
mod macros;
mod pattern;
mod queries;
mod scope;
pub mod tree;

pub use function::{Function, Recursion};
pub use kernel::{Kernel, KernelBody};
pub use scope::hidden;

use crate::hygiene::Hygiene;
use crate::source::Surroundings;
use proc_macro2::{Span, TokenStream, TokenTree};
use scope::Scope;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, Member, Result};
use tree::{BODY_LABEL, Body, Expr, LabelId, Pattern};

const PRIMITIVES: [&str; 18] = [
    "u128", "i128", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize", "f16", "bf16", "f32",
    "f64", "bool", "char",
];

/// Whose code a body is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    User,
    /// It is a built-in. Its names need no confirming, and its faults belong to the line that called it.
    Library,
}

struct Parser<'h> {
    scope: Scope<'h>,
    author: Author,
    /// The name by which a helper would call itself.
    own_name: Option<(Ident, Recursion)>,
    /// What `return` leaves.
    function: LabelId,
    /// Whether it has been left with a value that may be a reference.
    returns_reference: bool,
    label_count: LabelId,
    /// How many expressions the parser is inside.
    depth: usize,
    /// Those of a user's body, if its file can be read.
    surroundings: Option<Surroundings>,
}

impl<'h> Parser<'h> {
    fn new(hygiene: &'h mut Hygiene, author: Author, can_capture: bool, start: Span) -> Self {
        Self {
            scope: Scope::new(hygiene, can_capture),
            author,
            own_name: None,
            function: BODY_LABEL,
            returns_reference: false,
            label_count: BODY_LABEL + 1,
            depth: 0,
            surroundings: (author == Author::User).then(|| Surroundings::of(start)).flatten(),
        }
    }

    fn new_label(&mut self) -> LabelId {
        self.label_count += 1;
        self.label_count - 1
    }

    fn finish(self, parameters: Vec<Pattern>, value: Expr) -> Body {
        let (variables, captures) = self.scope.finish();
        Body { variables, parameters, captures, value }
    }
}

pub fn refuse<T>(span: Span, message: impl std::fmt::Display) -> Result<T> {
    Err(syn::Error::new(span, message))
}

/// An identifier as the user means it, without `r#`.
pub fn spelling(ident: &Ident) -> String {
    ident.unraw().to_string()
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => spelling(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

pub fn is_capitalised(ident: &Ident) -> bool {
    spelling(ident).trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The expression inside any brackets.
fn bare(mut expr: &syn::Expr) -> &syn::Expr {
    loop {
        expr = match expr {
            syn::Expr::Paren(inner) => &inner.expr,
            syn::Expr::Group(inner) => &inner.expr,
            _ => return expr,
        }
    }
}

/// The identifier that is the whole expression.
fn lone_ident(expr: &syn::Expr) -> Option<&Ident> {
    match bare(expr) {
        syn::Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// The first run of tokens, at any depth, that passes the test.
pub fn find_tokens(tokens: TokenStream, test: &dyn Fn(&[TokenTree]) -> bool) -> Option<Span> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    (0..tokens.len()).find_map(|at| match &tokens[at] {
        token if test(&tokens[at..]) => Some(token.span()),
        TokenTree::Group(group) => find_tokens(group.stream(), test),
        _ => None,
    })
}

pub fn mentions(tokens: TokenStream, names: &[&str]) -> bool {
    let is_name =
        |run: &[TokenTree]| matches!(&run[0], TokenTree::Ident(ident) if names.iter().any(|name| ident == name));
    find_tokens(tokens, &is_name).is_some()
}

/// `#[cfg]` inside a body would have to remove code from the tree too.
fn refuse_cfg(body: TokenStream) -> Result<()> {
    let is_cfg = |run: &[TokenTree]| match run {
        [TokenTree::Punct(hash), TokenTree::Group(group), ..] => {
            hash.as_char() == '#' && group.stream().to_string().starts_with("cfg")
        }
        _ => false,
    };
    match find_tokens(body, &is_cfg) {
        Some(span) => refuse(span, "`#[cfg]` is not available inside a kernel; use `if cfg!(..)`"),
        None => Ok(()),
    }
}

pub fn is_lint(attribute: &Attribute) -> bool {
    ["allow", "expect", "warn", "deny", "forbid"].iter().any(|name| attribute.path().is_ident(name))
}

fn lints(attributes: &[Attribute]) -> Vec<Attribute> {
    attributes.iter().filter(|attribute| is_lint(attribute)).cloned().collect()
}

pub fn is_primitive(name: &Ident) -> bool {
    PRIMITIVES.iter().any(|primitive| name == primitive)
}
