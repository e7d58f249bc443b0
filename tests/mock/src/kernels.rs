//! A kernel's limits, and the arguments and launches that the role refuses.

use crate::answers::Room;
use crate::role::ROLE;
use crate::{Raw, failure, real};
use opencl_sys::*;
use std::ptr::null_mut;

/// # Safety
/// The kernel is alive, and `T` is the answer's type.
unsafe fn ask<T: Default>(kernel: Raw, query: u32) -> T {
    // SAFETY: the caller vouches for both. A program of one device needs no device named.
    real::value(|bytes, start, needed| unsafe {
        real::clGetKernelWorkGroupInfo(kernel, null_mut(), query, bytes, start, needed)
    })
}

/// The upper end of an `amdgpu_flat_work_group_size` on the line before the kernel, which PoCL ignores.
///
/// # Safety
/// The kernel is alive.
unsafe fn flat_group_size(kernel: Raw) -> Option<usize> {
    // SAFETY: the caller vouches for the kernel, which keeps its program alive. The answers are a handle and two texts.
    let (name, source) = unsafe {
        let ask = |query| move |bytes, start, needed| real::clGetKernelInfo(kernel, query, bytes, start, needed);
        let program: Raw = real::value(ask(CL_KERNEL_PROGRAM));
        let source = |bytes, start, needed| real::clGetProgramInfo(program, CL_PROGRAM_SOURCE, bytes, start, needed);
        (real::text(ask(CL_KERNEL_FUNCTION_NAME)), real::text(source))
    };
    let (before, _) = source.split_once(&format!(")))\nkernel void {name}("))?;
    before.lines().next_back()?.strip_prefix("__attribute__((amdgpu_flat_work_group_size(1, ")?.parse().ok()
}

/// The role's limit on the kernel's work-groups.
///
/// # Safety
/// The kernel is alive.
unsafe fn group_limit(kernel: Raw) -> Option<usize> {
    if let Some(most) = ROLE.required_group {
        // SAFETY: the answer is three `size_t`s.
        let required: [usize; 3] = unsafe { ask(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE) };
        if !required.contains(&0) {
            return Some(most.min(required.iter().product()));
        }
        // SAFETY: the caller vouches for the kernel.
        if let Some(declared) = unsafe { flat_group_size(kernel) } {
            return Some(most.min(declared));
        }
    }
    ROLE.kernel_group.or(ROLE.device_group)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetKernelWorkGroupInfo(
    kernel: Raw,
    device: Raw,
    query: u32,
    bytes: usize,
    start: Raw,
    needed: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract.
    unsafe {
        match group_limit(kernel).filter(|_| query == CL_KERNEL_WORK_GROUP_SIZE) {
            Some(limit) => Room { bytes, start, needed }.give(&limit.to_ne_bytes()),
            None => real::clGetKernelWorkGroupInfo(kernel, device, query, bytes, start, needed),
        }
    }
}

/// The size of what a pointer such as `float4*` points to, or 1 if that is no number or vector.
fn element_size(pointer: &str) -> usize {
    let vector = pointer.trim_end_matches(['*', ' ']);
    let number = vector.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let lanes = vector[number.len()..].parse().map_or(1, usize::next_power_of_two);
    match number.trim_start_matches('u') {
        "char" => lanes,
        "short" | "half" => 2 * lanes,
        "int" | "float" => 4 * lanes,
        "long" | "double" => 8 * lanes,
        _ => 1,
    }
}

/// # Safety
/// As for `clSetKernelArg`.
unsafe fn is_odd(kernel: Raw, index: u32, size: usize, value: *const u8) -> bool {
    // SAFETY: the caller vouches for the kernel, and for a value that is null or a handle where memory is declared.
    unsafe {
        let ask =
            |query| move |bytes, start, needed| real::clGetKernelArgInfo(kernel, index, query, bytes, start, needed);
        match real::value(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
            CL_KERNEL_ARG_ADDRESS_LOCAL => {
                !size.is_multiple_of(element_size(&real::text(ask(CL_KERNEL_ARG_TYPE_NAME))))
            }
            CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT => {
                value.is_null() || size == size_of::<Raw>() && value.cast::<Raw>().read_unaligned().is_null()
            }
            _ => false,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clSetKernelArg(kernel: Raw, index: u32, size: usize, value: *const u8) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract, by which a value is null or has `size` bytes.
    unsafe {
        if ROLE.refuses_odd_arguments && is_odd(kernel, index, size, value) {
            return CL_INVALID_ARG_VALUE;
        }
        if !value.is_null() {
            failure::note_argument(kernel, index, std::slice::from_raw_parts(value, size));
        }
        real::clSetKernelArg(kernel, index, size, value)
    }
}

/// Why the role's driver would refuse a launch.
///
/// # Safety
/// The kernel is alive.
pub unsafe fn refusal(kernel: Raw, global: &[usize], local: Option<&[usize]>) -> Option<i32> {
    if ROLE.largest_global_size.is_some_and(|most| global.iter().any(|&size| size > most)) {
        return Some(CL_INVALID_GLOBAL_WORK_SIZE);
    }
    // SAFETY: the caller vouches for the kernel, and the size of its local memory is one `cl_ulong`.
    unsafe {
        if local.zip(group_limit(kernel)).is_some_and(|(local, most)| local.iter().product::<usize>() > most) {
            return Some(CL_INVALID_WORK_GROUP_SIZE);
        }
        if ROLE.local_memory.is_some_and(|most| ask::<u64>(kernel, CL_KERNEL_LOCAL_MEM_SIZE) > most) {
            return Some(CL_OUT_OF_RESOURCES);
        }
    }
    None
}
