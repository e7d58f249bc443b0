//! The text form of a program: `Display` writes it, and tests parse it. A release build has neither.
//!
//! ```text
//! kernel "shift" line, lowered
//! global @a[_]: f32                          a resource, with one `_` for each dimension
//! capture %n: u64 = leaves(0)                a parameter
//! site !0: out_of_bounds(1) "a"              what a check reports
//! private $sum: f32                          a variable
//! body {
//!     store $sum, 0.0f32
//!     '0: for %j: u64 in global_id(0) .. %n {
//!         %0: bool = lt %j, extent(@a, 0)
//!         %1: bool = check %0 else !0(%j, extent(@a, 0))
//!         %2: f32 = load @a[%j] when %1      the check is the load's guard
//!         store $sum, %2
//!     }
//! }
//! ```
//!
//! Constants and queries stand where they are used. Values and labels are numbered in the order of the text, so it does
//! not depend on handles, nor on what the arenas keep of dead code. A location is left out where it is the kernel's.
//! Only a [formatter](super::Formatter) is lost, being a function.

#[cfg(test)]
mod parse;
mod print;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tokens;

#[cfg(test)]
pub use parse::parse;
pub use print::Text;

/// The word for a variant of one of the IR's enums: `global_id` for `Query::GlobalId(0)`.
fn word(variant: &dyn std::fmt::Debug) -> String {
    let mut word = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !word.is_empty() {
            word.push('_');
        }
        word.push(letter.to_ascii_lowercase());
    }
    word
}
