//! One suite for every device. It runs on the default device, which `SYCL_RS_DEVICE` selects.

mod basics;
mod graph;
mod interop;
mod kernels;
mod runtime;
mod system;
mod timeline;
mod usm;
