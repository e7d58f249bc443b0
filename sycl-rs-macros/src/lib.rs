//! The macros of sycl-rs. Use them through that crate, which documents them.
