//! The system's OpenCL library, and the functions that go to it untouched.

use crate::Raw;
use dlopen2::raw::Library;
use std::ptr::null_mut;
use std::sync::LazyLock;

static LOADER: LazyLock<Library> =
    LazyLock::new(|| Library::open("libOpenCL.so.1").expect("the mock needs the OpenCL loader, with PoCL"));

/// # Safety
/// `F` is the function's type.
pub unsafe fn find<F>(name: &str) -> F {
    // SAFETY: the caller vouches for the type.
    unsafe { LOADER.symbol(name) }.unwrap_or_else(|error| panic!("the OpenCL loader has no {name}: {error}"))
}

/// Calls the system's function, given each argument's type. Needs `unsafe`.
macro_rules! real {
    ($name:ident($($argument:ident: $ty:ty),*) -> $output:ty) => {{
        static FUNCTION: std::sync::OnceLock<unsafe extern "system" fn($($ty),*) -> $output> =
            std::sync::OnceLock::new();
        FUNCTION.get_or_init(|| $crate::real::find(stringify!($name)))($($argument),*)
    }};
}

pub(crate) use real;

/// Defines functions that call the system's. Each gets the attribute, which may export it.
macro_rules! forward {
    (#$attribute:tt $($name:ident($($argument:ident: $ty:ty),*) -> $output:ty;)*) => {$(
        #$attribute
        pub unsafe extern "system" fn $name($($argument: $ty),*) -> $output {
            // SAFETY: the caller keeps OpenCL's contract.
            unsafe { real!($name($($argument: $ty),*) -> $output) }
        }
    )*};
}

forward! {
    #[unsafe(no_mangle)]
    clCreateSubDevices(device: Raw, properties: Raw, room: u32, devices: Raw, count: Raw) -> i32;
    clCreateCommandQueue(context: Raw, device: Raw, properties: u64, status: Raw) -> Raw;
    clCreateBuffer(context: Raw, flags: u64, size: usize, host: Raw, status: Raw) -> Raw;
    clCreateSubBuffer(memory: Raw, flags: u64, kind: u32, region: Raw, status: Raw) -> Raw;
    clCreateKernel(program: Raw, name: Raw, status: Raw) -> Raw;
    clCreateUserEvent(context: Raw, status: Raw) -> Raw;
    clSetUserEventStatus(event: Raw, status: i32) -> i32;
    clFlush(queue: Raw) -> i32;
    clGetContextInfo(context: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetCommandQueueInfo(queue: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetMemObjectInfo(memory: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetProgramInfo(program: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetProgramBuildInfo(program: Raw, device: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetKernelInfo(kernel: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetKernelArgInfo(kernel: Raw, index: u32, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clRetainDevice(device: Raw) -> i32;
    clRetainContext(context: Raw) -> i32;
    clRetainCommandQueue(queue: Raw) -> i32;
    clRetainMemObject(memory: Raw) -> i32;
    clRetainProgram(program: Raw) -> i32;
    clRetainKernel(kernel: Raw) -> i32;
    clRetainEvent(event: Raw) -> i32;
    clReleaseDevice(device: Raw) -> i32;
    clReleaseContext(context: Raw) -> i32;
    clReleaseCommandQueue(queue: Raw) -> i32;
    clReleaseMemObject(memory: Raw) -> i32;
    clReleaseProgram(program: Raw) -> i32;
    clReleaseKernel(kernel: Raw) -> i32;
    clReleaseEvent(event: Raw) -> i32;
}

// The mock exports its own functions of these names.
forward! {
    #[inline]
    clGetPlatformIDs(room: u32, platforms: Raw, count: Raw) -> i32;
    clGetPlatformInfo(platform: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetDeviceIDs(platform: Raw, kinds: u64, room: u32, devices: Raw, count: Raw) -> i32;
    clGetDeviceInfo(device: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetDeviceAndHostTimer(device: Raw, on_device: *mut u64, on_host: *mut u64) -> i32;
    clCreateContext(properties: Raw, count: u32, devices: Raw, notify: Raw, data: Raw, status: Raw) -> Raw;
    clCreateProgramWithSource(context: Raw, count: u32, texts: *const *const u8, sizes: *const usize, status: Raw) -> Raw;
    clBuildProgram(program: Raw, count: u32, devices: Raw, options: *const u8, notify: Raw, data: Raw) -> i32;
    clGetKernelWorkGroupInfo(kernel: Raw, device: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clSetKernelArg(kernel: Raw, index: u32, size: usize, value: *const u8) -> i32;
    clGetEventInfo(event: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clGetEventProfilingInfo(event: Raw, query: u32, room: usize, answer: Raw, size: *mut usize) -> i32;
    clWaitForEvents(count: u32, events: *const Raw) -> i32;
    clFinish(queue: Raw) -> i32;
    clEnqueueMarkerWithWaitList(queue: Raw, count: u32, waits: *const Raw, event: *mut Raw) -> i32;
    clEnqueueFillBuffer(
        queue: Raw, to: Raw, pattern: *const u8, unit: usize, at: usize, bytes: usize,
        count: u32, waits: *const Raw, event: *mut Raw
    ) -> i32;
    clEnqueueNDRangeKernel(
        queue: Raw, kernel: Raw, dimensions: u32, offset: Raw, global: *const usize, local: *const usize,
        count: u32, waits: *const Raw, event: *mut Raw
    ) -> i32;
}

// Nothing in the mock fails a map or an unmap.
forward! {
    #[unsafe(no_mangle)]
    clEnqueueMapBuffer(
        queue: Raw, memory: Raw, blocks: u32, flags: u64, at: usize, bytes: usize,
        count: u32, waits: Raw, event: Raw, status: Raw
    ) -> Raw;
    clEnqueueUnmapMemObject(queue: Raw, memory: Raw, start: Raw, count: u32, waits: Raw, event: Raw) -> i32;
}

/// The answer to a query, or zeros if it is refused. `ask` is given the room's size and start, and a null pointer.
pub fn value<T: Default>(ask: impl FnOnce(usize, Raw, *mut usize) -> i32) -> T {
    let mut answer = T::default();
    ask(size_of::<T>(), (&raw mut answer).cast(), null_mut());
    answer
}

/// The answer to a query for text, or nothing if it is refused.
pub fn text(ask: impl Fn(usize, Raw, *mut usize) -> i32) -> String {
    let mut size = 0;
    ask(0, null_mut(), &raw mut size);
    let mut text = vec![0u8; size + 1];
    ask(size, text.as_mut_ptr().cast(), null_mut());
    String::from_utf8_lossy(&text).trim_end_matches('\0').into()
}
