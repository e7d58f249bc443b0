//! Compiles and runs the README's program as a doctest.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
