//! The behaviour that the Khronos SYCL CTS checks, written afresh. It runs on the default device.
//!
//! A module is named after the CTS folders that it stands for. `docs/porting.md` lists those that are not covered fully.

mod groups;
mod memory;
mod numbers;
mod runtime;
