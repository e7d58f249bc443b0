//! Each algorithm against plain Rust, on the default device, which `SYCL_RS_DEVICE` selects.

mod arguments;
mod axpy;
mod data;
mod functions;
mod gemm;
#[cfg(feature = "f16")]
mod halves;
