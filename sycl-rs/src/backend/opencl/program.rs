//! Built programs, and the arguments that each kernel object holds.

use super::context::Context;
use super::ffi::{Kind, Owned, Raw, call, obtain, query};
use crate::backend::locks::lock;
use crate::backend::{Handle, KernelInfo};
use crate::compiler::opencl::Source;
use crate::profile::metrics::{Meter, Region};
use crate::profile::trace;
use crate::{Error, ErrorKind, Result};
use cl3::kernel::{
    CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE,
};
use cl3::program::CL_PROGRAM_BUILD_LOG;
use once_cell::sync::OnceCell;
use smallvec::SmallVec;
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard};

/// One device's programs, by [`Source::id`]. Shelf `n` holds `2^n` of them, so none ever moves and finding one takes no lock.
pub(super) struct Programs([OnceCell<Box<[OnceCell<Program>]>>; usize::BITS as usize]);

impl Default for Programs {
    fn default() -> Self {
        Self(std::array::from_fn(|_| OnceCell::new()))
    }
}

impl Programs {
    /// The program, built. A build holds up only the threads that want the same program.
    pub fn get(&self, context: &Context, source: &Source) -> Result<&Program> {
        let position = source.id + 1;
        let length = 1 << position.ilog2();
        let shelf = self.0[position.ilog2() as usize].get_or_init(|| (0..length).map(|_| OnceCell::new()).collect());
        shelf[position - length].get_or_try_init(|| {
            let region = trace::is_on().then(|| Meter::new().start(format!("build {}", source.kernel_name())));
            let program = Program::build(context, &source.text, &source.options, &source.entries);
            drop(region.map(Region::finish));
            program
        })
    }
}

pub(super) struct Program {
    kernels: Vec<Mutex<Kernel>>,
    /// The largest work-group that every kernel allows.
    pub group_limit: usize,
    _object: Owned,
}

impl Program {
    pub fn build(context: &Context, text: &str, options: &str, entries: &[impl AsRef<str>]) -> Result<Self> {
        let names = entries.iter().map(AsRef::as_ref).collect::<Vec<_>>().join("`, `");
        Self::with_entries(context, Self::compile(context, text, options, &format!("`{names}`"))?, entries)
    }

    /// `text` is not empty. `what` names it in an error.
    pub fn compile(context: &Context, text: &str, options: &str, what: &str) -> Result<Owned> {
        // SAFETY: one string with its length, which the driver copies.
        let object = unsafe {
            let raw = obtain!(clCreateProgramWithSource(context.raw(), 1, &text.as_ptr().cast(), &text.len()))?;
            Owned::new(Kind::Program, raw)
        };
        let (options, device) = (c_string(options)?, context.device());
        // SAFETY: the context's one device, a C string, and no callback, so that the call blocks.
        let built = unsafe { call!(clBuildProgram(object.raw(), 1, &device, options.as_ptr(), None, null_mut())) };
        if let Err(error) = built {
            let log = build_log(&object, device).unwrap_or_else(|error| format!("(no log: {error})"));
            return Err(Error::new(ErrorKind::Build, format!("cannot build {what}: {error}\n{log}")));
        }
        Ok(object)
    }

    pub fn with_entries(context: &Context, object: Owned, entries: &[impl AsRef<str>]) -> Result<Self> {
        let device = context.device();
        let mut kernels = Vec::new();
        let mut group_limit = usize::MAX;
        for entry in entries {
            let name = c_string(entry.as_ref())?;
            // SAFETY: a built program and a C string.
            let object = unsafe { Owned::new(Kind::Kernel, obtain!(clCreateKernel(object.raw(), name.as_ptr()))?) };
            // SAFETY: a live kernel and its device. The answer is one `size_t`.
            let limit =
                unsafe { query!(clGetKernelWorkGroupInfo(object.raw(), device; CL_KERNEL_WORK_GROUP_SIZE) -> usize)? };
            group_limit = group_limit.min(limit);
            kernels.push(Mutex::new(Kernel { object, held: Vec::new() }));
        }
        Ok(Self { kernels, group_limit, _object: object })
    }

    /// Hold this from the first argument to the enqueue.
    pub fn kernel(&self, entry: usize) -> MutexGuard<'_, Kernel> {
        lock(&self.kernels[entry])
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::new(ErrorKind::Build, format!("{text:?} holds a zero byte")))
}

/// The answer to a query for text. `ask` is given the size and the start of some room, and where to put the size needed.
pub(super) fn read_text(ask: impl Fn(usize, Raw, *mut usize) -> Result<()>) -> Result<String> {
    let mut size = 0;
    ask(0, null_mut(), &raw mut size)?;
    let mut text = vec![0u8; size.max(1)];
    ask(text.len(), text.as_mut_ptr().cast(), null_mut())?;
    Ok(String::from_utf8_lossy(&text).trim_end_matches(['\0', '\n']).into())
}

fn build_log(program: &Owned, device: Raw) -> Result<String> {
    // SAFETY: `read_text` gives the room that it names.
    read_text(|size, at, needed| unsafe {
        call!(clGetProgramBuildInfo(program.raw(), device, CL_PROGRAM_BUILD_LOG, size, at, needed))
    })
}

/// An argument to set.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Bytes(&'a [u8]),
    Memory(Handle),
    Local(usize),
}

/// An argument that is set.
enum Held {
    Unknown,
    Bytes(SmallVec<[u8; 16]>),
    Memory(u64),
    Local(usize),
}

pub(super) struct Kernel {
    object: Owned,
    held: Vec<Held>,
}

impl Kernel {
    pub fn raw(&self) -> Raw {
        self.object.raw()
    }

    pub fn info(&self, context: &Context) -> Result<KernelInfo> {
        let kernel = self.raw();
        let device = context.device();
        // SAFETY: a live kernel and its device, and each answer is of the type that OpenCL gives it.
        unsafe {
            let private_bytes = query!(clGetKernelWorkGroupInfo(kernel, device; CL_KERNEL_PRIVATE_MEM_SIZE) -> u64)?;
            let multiple = query!(clGetKernelWorkGroupInfo(kernel, device; CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) -> usize)?;
            Ok(KernelInfo { private_bytes: private_bytes as usize, preferred_group_multiple: multiple.max(1) })
        }
    }

    /// Sets an argument, unless the kernel holds that value already.
    ///
    /// # Safety
    /// The value is of the kind that the kernel declares there, and memory is alive.
    pub unsafe fn set(&mut self, index: usize, value: Value<'_>) -> Result<()> {
        if self.held.len() <= index {
            self.held.resize_with(index + 1, || Held::Unknown);
        }
        let (size, pointer, held) = match (&value, &self.held[index]) {
            (Value::Bytes(new), Held::Bytes(old)) if **new == **old => return Ok(()),
            (Value::Memory(new), Held::Memory(old)) if new.id == *old => return Ok(()),
            (Value::Local(new), Held::Local(old)) if new == old => return Ok(()),
            (Value::Bytes(bytes), _) => (bytes.len(), bytes.as_ptr(), Held::Bytes(SmallVec::from_slice(bytes))),
            (Value::Memory(memory), _) => (size_of::<Raw>(), (&raw const memory.raw).cast(), Held::Memory(memory.id)),
            (Value::Local(bytes), _) => (*bytes, null(), Held::Local(*bytes)),
        };
        self.held[index] = Held::Unknown;
        // SAFETY: the driver copies `size` bytes of the value, and `&mut self` keeps other threads from the kernel.
        unsafe { call!(clSetKernelArg(self.raw(), index as u32, size, pointer.cast()))? };
        self.held[index] = held;
        Ok(())
    }
}
