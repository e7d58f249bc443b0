//! Compiles and runs the programs of the README and the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/algorithms.md")]
#[doc = include_str!("../docs/checker.md")]
#[doc = include_str!("../docs/internals/architecture.md")]
#[doc = include_str!("../docs/internals/compiler.md")]
#[doc = include_str!("../docs/internals/proof.md")]
#[doc = include_str!("../docs/interop.md")]
#[doc = include_str!("../docs/kernels.md")]
#[doc = include_str!("../docs/memory.md")]
#[doc = include_str!("../docs/porting.md")]
#[doc = include_str!("../docs/profiling.md")]
#[doc = include_str!("../docs/queues.md")]
#[doc = include_str!("../docs/recorded-graphs.md")]
#[doc = include_str!("../docs/traces.md")]
#[doc = include_str!("../docs/work-groups.md")]
struct Readme;
