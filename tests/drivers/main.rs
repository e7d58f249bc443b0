//! The OpenCL back end on drivers that we cannot run, as the mock plays them. All need PoCL, and so are ignored.

#![cfg(target_os = "linux")]

mod algorithms;
mod clocks;
mod devices;
mod dialect;
mod process;
mod queues;
mod roles;
mod threads;

use sycl_rs::prelude::*;
use sycl_rs_tests::mock::on_each;
