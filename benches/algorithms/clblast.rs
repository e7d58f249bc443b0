//! CLBlast, loaded at run time, so that the benchmark builds and runs without it.

use crate::Result;
use crate::opencl::OpenCl;
use dlopen2::raw::Library;
use opencl3::memory::{Buffer, ClMem};
use opencl3::types::{cl_command_queue, cl_event, cl_mem};
use std::ffi::c_int;
use std::mem::ManuallyDrop;

const ROW_MAJOR: c_int = 101;
const NOT_TRANSPOSED: c_int = 111;

/// `CLBlastSgemm` in `clblast_c.h`. Each matrix is its memory, its offset and its row length.
#[rustfmt::skip]
type Sgemm = unsafe extern "C" fn(
    c_int, c_int, c_int, usize, usize, usize,
    f32, cl_mem, usize, usize, cl_mem, usize, usize,
    f32, cl_mem, usize, usize,
    *mut cl_command_queue, *mut cl_event,
) -> c_int;

pub struct ClBlast(Sgemm);

impl ClBlast {
    pub fn load() -> Result<Self> {
        // It caches programs in statics, so it is never unloaded.
        let library = ManuallyDrop::new(Library::open("libclblast.so.1")?);
        // SAFETY: the type is the function's own.
        Ok(Self(unsafe { library.symbol("CLBlastSgemm")? }))
    }

    /// Sets `c` to `a * b`, for square matrices of side `n`, and waits.
    pub fn multiply(&self, driver: &OpenCl, n: usize, matrices: [&Buffer<f32>; 3]) -> Result<()> {
        let ([a, b, c], mut queue, no_event) = (matrices.map(ClMem::get), driver.queue.get(), std::ptr::null_mut());
        let (layout, as_is) = (ROW_MAJOR, NOT_TRANSPOSED);
        // SAFETY: the queue and the buffers are alive, and CLBlast checks the buffers' sizes.
        match unsafe {
            self.0(layout, as_is, as_is, n, n, n, 1.0, a, 0, n, b, 0, n, 0.0, c, 0, n, &mut queue, no_event)
        } {
            0 => driver.finish(),
            status => Err(format!("CLBlastSgemm returned {status}").into()),
        }
    }
}
