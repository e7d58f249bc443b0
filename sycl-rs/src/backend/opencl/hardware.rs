//! Reads what a program may ask of a device. No answer is needed to run kernels, so a query that fails leaves no device out.

use crate::backend::{Hardware, VectorWidths};
use crate::compiler::Target;
use cl3::device::*;
use opencl3::device::Device;
use std::time::Duration;

pub(super) fn read(device: &Device, target: &Target, extensions: &[String]) -> Hardware {
    // A driver gives zero for what it does not know, or the device does not have.
    let number = |query| get_device_info(device.id(), query).ok().map(u32::from).filter(|&number| number > 0);
    let width = |query| number(query).unwrap_or(0) as usize;
    let has_cache = number(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE).is_some();
    let nanoseconds = device.profiling_timer_resolution().ok().filter(|&nanoseconds| nanoseconds > 0);
    Hardware {
        vendor_id: number(CL_DEVICE_VENDOR_ID),
        megahertz: number(CL_DEVICE_MAX_CLOCK_FREQUENCY),
        address_bits: number(CL_DEVICE_ADDRESS_BITS).unwrap_or(usize::BITS),
        cache_bytes: device.global_mem_cache_size().ok().filter(|&bytes| has_cache && bytes > 0),
        cache_line_bytes: number(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE).filter(|_| has_cache).map(|bytes| bytes as usize),
        timer_resolution: nanoseconds.map(|nanoseconds| Duration::from_nanos(nanoseconds as u64)),
        preferred_widths: VectorWidths {
            integers: [
                CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,
                CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
                CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,
                CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
            ]
            .map(width),
            floats: [
                CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
                CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
                CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
            ]
            .map(width),
        },
        native_widths: VectorWidths {
            integers: [
                CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,
                CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
                CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
                CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
            ]
            .map(width),
            floats: [
                CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
                CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
                CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE,
            ]
            .map(width),
        },
        // NVIDIA's devices have the instructions, though their driver lacks the extension.
        fp16: extensions.iter().any(|name| name == "cl_khr_fp16") || target.has_ptx_halves,
        f32_subnormals: device.single_fp_config().is_ok_and(|bits| bits & CL_FP_DENORM != 0),
        corrects_errors: device.error_correction_support().unwrap_or(false),
        has_own_local_memory: number(CL_DEVICE_LOCAL_MEM_TYPE) == Some(CL_LOCAL),
    }
}
