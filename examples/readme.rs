//! Compiles and runs the programs of the README and the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/work-groups.md")]
#[doc = include_str!("../docs/algorithms.md")]
#[doc = include_str!("../docs/profiling.md")]
#[doc = include_str!("../docs/interop.md")]
#[doc = include_str!("../docs/porting.md")]
#[doc = include_str!("../docs/runtime.md")]
#[doc = include_str!("../docs/recorded.md")]
#[doc = include_str!("../docs/traces.md")]
#[doc = include_str!("../docs/architecture.md")]
#[doc = include_str!("../docs/checker.md")]
#[doc = include_str!("../docs/compiler.md")]
#[doc = include_str!("../docs/kernels.md")]
#[doc = include_str!("../docs/proof.md")]
struct Readme;
