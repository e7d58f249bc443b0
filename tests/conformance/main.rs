//! One suite for every device. It runs on the default device, which `SYCL_RS_DEVICE` selects.

mod basics;
mod graph;
mod interop;
mod kernels;
mod runtime;
mod timeline;
mod usm;

fn is_opencl(device: &sycl_rs::Device) -> bool {
    !device.is_host() && !device.has(sycl_rs::Aspect::Checking)
}
