//! An OpenCL library that forwards to PoCL, and plays drivers that we cannot run.
//!
//! It shows what sycl-rs does with another driver's answers and refusals, and not that the driver gives them. Name it in
//! `OPENCL_DYLIB_PATH`, and list its roles and quirks in `MOCK_DRIVER`, as in `amd` or `gpu,kernel-group=128`. `role.rs`
//! has them all. If `MOCK_DRIVER_DUMP` names a folder, each program's source and options are written there.
//!
//! PoCL still compiles and runs everything, bugs and all. So in every role the platform's version names PoCL, and the
//! driver's version is PoCL's: that is how sycl-rs knows to work around them.
//!
//! Each exported function has the contract of OpenCL's function of its name. It depends on nothing of sycl-rs.

#![allow(non_snake_case, clippy::too_many_arguments)]

mod answers;
mod commands;
mod failure;
mod intrusions;
mod kernels;
mod programs;
mod real;
mod role;

use std::ffi::c_void;

/// Any OpenCL object, or any pointer that the mock only passes on.
type Raw = *mut c_void;
