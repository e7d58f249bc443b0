//! `device`, `platform` and `device_selector`.

use super::assert_fails;
use std::collections::HashSet;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};
use sycl_rs_tests::is_opencl;

#[test]
fn handles_are_equal_and_hash_alike_exactly_when_they_are_the_same() -> Result<()> {
    let devices = Device::all();
    let again = Device::all().into_iter().chain([Device::host(), Device::checker()]);
    assert_eq!(HashSet::<Device>::from_iter(devices.iter().cloned().chain(again)).len(), devices.len() + 1);
    let platforms = HashSet::<Platform>::from_iter(devices.iter().map(Device::platform));
    assert_eq!(platforms, HashSet::from_iter(Platform::all()));
    assert!(Device::preferred()?.platform().devices().contains(&Device::preferred()?));
    Ok(())
}

#[test]
fn the_limits_hold_together() -> Result<()> {
    let device = Device::preferred()?;
    let sizes = device.sub_group_sizes();
    assert!(sizes.contains(&32) && sizes.is_sorted() && sizes.iter().all(|size| size.is_power_of_two()));
    assert!(device.max_num_sub_groups() * sizes[0] >= device.max_work_group_size());
    assert!([32, 64].contains(&device.address_bits()));
    assert!(device.global_mem_cache_line_size().is_none_or(usize::is_power_of_two));
    assert!(device.global_mem_cache_size().is_none_or(|bytes| bytes < device.global_mem_size()));
    assert!(device.parent().is_none() && device.max_sub_devices() <= device.max_compute_units());
    assert_eq!(device.vendor_id().is_some(), is_opencl(&device));
    Ok(())
}

#[test]
fn a_kernels_captures_are_limited_by_the_parameter_size() -> Result<()> {
    let queue = Queue::new()?;
    let fitting = [1u32; 200];
    let too_large = [1u32; 257];
    assert!((size_of_val(&fitting)..size_of_val(&too_large)).contains(&queue.device().max_parameter_size()));
    assert_eq!(queue.reduce(200, Plus, kernel!(|i| fitting[i]))?, 200);
    assert_fails(queue.reduce(257, Plus, kernel!(|i| too_large[i])), ErrorKind::KernelArgument, "the limit is 1024");
    Ok(())
}

#[test]
fn the_hardware_is_as_its_driver_says_or_else_as_rusts() -> Result<()> {
    use cl3::device::*;
    let device = Device::preferred()?;
    let integers = [device.native_vector_width::<u8>(), device.native_vector_width::<i64>()];
    let floats = [device.native_vector_width::<f32>(), device.native_vector_width::<f64>()];
    let preferred = [device.preferred_vector_width::<i16>(), device.preferred_vector_width::<u32>()];
    let Ok(native) = device.native() else {
        assert!(device.max_clock_frequency().is_none() && device.profiling_timer_resolution().is_none());
        assert!(device.has(Aspect::Fp32Subnormals) && device.has(Aspect::Fp32ExactDivideSqrt));
        assert_eq!(device.has(Aspect::HostUnifiedMemory), device.is_host());
        assert_eq!(device.address_bits(), usize::BITS);
        // The checker has no vectors.
        let lanes = |bytes: usize| (integers[0] / bytes).max(1);
        assert_eq!([integers, floats, preferred], [[1, 8].map(lanes), [4, 8].map(lanes), [2, 4].map(lanes)]);
        assert_eq!(integers[0] >= 16, device.is_host());
        return Ok(());
    };
    let ask = |query| get_device_info(native.device(), query).unwrap();
    let number = |query| u32::from(ask(query));
    let width = |query| number(query) as usize;
    assert_eq!(integers, [CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG].map(width));
    assert_eq!(floats, [CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE].map(width));
    assert_eq!(preferred, [CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT].map(width));
    assert_eq!(device.vendor_id(), Some(number(CL_DEVICE_VENDOR_ID)));
    assert_eq!(device.max_clock_frequency().unwrap_or(0), number(CL_DEVICE_MAX_CLOCK_FREQUENCY));
    assert_eq!(device.address_bits(), number(CL_DEVICE_ADDRESS_BITS));
    let has_cache = number(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE) != CL_NONE;
    let cache_bytes = if has_cache { u64::from(ask(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)) } else { 0 };
    assert_eq!(device.global_mem_cache_size().unwrap_or(0), cache_bytes);
    let tick = device.profiling_timer_resolution().unwrap_or_default();
    assert_eq!(tick.as_nanos() as usize, usize::from(ask(CL_DEVICE_PROFILING_TIMER_RESOLUTION)));
    assert_eq!(device.has(Aspect::DedicatedLocalMemory), number(CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL);
    assert_eq!(device.has(Aspect::ErrorCorrection), number(CL_DEVICE_ERROR_CORRECTION_SUPPORT) != 0);
    assert!(device.has(Aspect::Fp16) || device.extensions().all(|name| name != "cl_khr_fp16"));
    Ok(())
}

#[test]
fn the_aspects_of_f32_tell_the_truth() -> Result<()> {
    let queue = Queue::new()?;
    let operands = Buffer::from(vec![f32::MIN_POSITIVE, 0.25, 10.0, 3.0]);
    let results = Buffer::<f32>::new(2)?;
    queue.single_task(kernel!(|| (results[0], results[1]) = (operands[0] * operands[1], operands[2] / operands[3])))?;
    let results = results.host_read()?;
    let is_flushed = results[0] == 0.0 && !queue.device().has(Aspect::Fp32Subnormals);
    assert!(results[0] == f32::MIN_POSITIVE / 4.0 || is_flushed);
    let most_ulps = if queue.device().has(Aspect::Fp32ExactDivideSqrt) { 0 } else { 3 };
    assert!(results[1].to_bits().abs_diff((10.0f32 / 3.0).to_bits()) <= most_ulps);
    Ok(())
}

#[test]
fn a_platform_has_what_all_its_devices_have() -> Result<()> {
    let device = Device::preferred()?;
    let platform = device.platform();
    let devices = platform.devices();
    assert!([platform.name(), platform.vendor(), platform.version()].iter().all(|text| !text.is_empty()));
    for aspect in device.aspects().chain([Aspect::Cpu, Aspect::Gpu, Aspect::Fp16]) {
        assert_eq!(platform.has(aspect), devices.iter().all(|device| device.aspects().any(|own| own == aspect)));
    }
    let extensions = platform.extensions();
    assert_eq!(extensions.is_empty(), !is_opencl(&device));
    for name in device.extensions() {
        let is_common = devices.iter().all(|device| device.extensions().any(|own| own == name));
        assert_eq!(extensions.iter().any(|listed| listed == name), is_common);
    }
    Ok(())
}

#[test]
fn selectors_require_deny_and_score() -> Result<()> {
    for device in Device::all() {
        let aspects = Vec::from_iter(device.aspects());
        let chosen = Device::with_aspects(&aspects)?;
        assert!(aspects.iter().all(|&aspect| chosen.has(aspect)));
        assert_eq!(Device::select(|other| Some(i64::from(*other == device)))?, device);
    }
    assert_eq!(Device::with_aspects(&[])?, Device::all()[0]);
    assert!(!Device::select(|device| (!device.has(Aspect::Gpu)).then_some(0))?.has(Aspect::Gpu));
    assert_fails(Device::select(|_| None), ErrorKind::Runtime, "the devices are");
    Ok(())
}
