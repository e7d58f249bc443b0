//! Compiles and runs the README's program as a doctest.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/work-groups.md")]
#[doc = include_str!("../docs/algorithms.md")]
#[doc = include_str!("../docs/profiling.md")]
#[doc = include_str!("../docs/interop.md")]
#[doc = include_str!("../docs/porting.md")]
struct Readme;
