//! Programs built from a user's OpenCL C, and what their kernels say of their parameters.

use super::super::OpenCl;
use super::super::ffi::{Raw, call, query};
use super::super::program::{Program, Value, read_text};
use super::pocl_binary;
use crate::backend::DeviceKind;
use crate::{Error, ErrorKind, Result};
use cl3::kernel::{
    CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ADDRESS_LOCAL,
    CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE, CL_KERNEL_NUM_ARGS, CL_KERNEL_WORK_GROUP_SIZE,
};
use cl3::program::CL_PROGRAM_KERNEL_NAMES;
use std::collections::HashMap;

pub(crate) struct SourceProgram {
    pub(super) built: Program,
    /// In the order of the program's entries.
    pub kernels: Vec<Signature>,
}

pub(crate) struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub group_limit: usize,
    /// Its `reqd_work_group_size`, in OpenCL's order.
    pub required_group: Option<[usize; 3]>,
    /// The local memory that it declares for itself.
    pub local_bytes: usize,
}

pub(crate) struct Parameter {
    pub name: String,
    /// As the driver spells it, such as `float4*`.
    pub ty: String,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// Or constant.
    Global,
    Local,
    Value,
    /// An image, a sampler or a pipe.
    Opaque,
}

impl SourceProgram {
    /// Shows a value to the driver, which alone knows the size of a struct or a `typedef`.
    ///
    /// # Safety
    /// The parameter takes plain data.
    pub(crate) unsafe fn try_value(&self, entry: usize, position: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for the kind, and every launch sets all of its arguments afresh.
        unsafe { self.built.kernel(entry).set(position, Value::Bytes(bytes)) }
    }
}

impl OpenCl {
    pub(crate) fn build_source(&self, text: &str, options: &str) -> Result<SourceProgram> {
        let context = self.context()?;
        // Asking for the kernels of a program that has none is an error on Intel's driver, and crashes NVIDIA's.
        // That one also cannot describe a kernel with no parameter.
        const FILLER: &str = "sycl_rs_filler_";
        let text = format!("{text}\n\n__kernel void {FILLER}(int unused) {{}}\n");
        let options = with_single_spaces(&format!("-cl-kernel-arg-info {options}"));
        let object = Program::compile(context, &text, &options, "the OpenCL C source")?;
        // SAFETY: the program is built, and `read_text` gives the room that it names.
        let listed = read_text(|size, at, needed| unsafe {
            call!(clGetProgramInfo(object.raw(), CL_PROGRAM_KERNEL_NAMES, size, at, needed))
        })?;
        let names = Vec::from_iter(listed.split(';').filter(|&name| !name.is_empty() && name != FILLER));
        if names.is_empty() {
            return Err(Error::new(ErrorKind::Build, "the driver finds no kernel in the OpenCL C source"));
        }
        let info = &self.found.info;
        let hides_arrays = info.kind == DeviceKind::Cpu && info.target.bugs.pocl_hides_local_arrays;
        let hidden_bytes = if hides_arrays { pocl_binary::local_bytes(&object)? } else { HashMap::new() };
        let built = Program::with_entries(context, object, &names)?;
        let mut kernels = Vec::new();
        for (entry, name) in names.into_iter().enumerate() {
            // SAFETY: the program keeps its kernels alive.
            let mut kernel = unsafe { signature(built.kernel(entry).raw(), context.device(), name)? };
            if let Some(&bytes) = hidden_bytes.get(name) {
                kernel.local_bytes = bytes;
            }
            kernels.push(kernel);
        }
        Ok(SourceProgram { built, kernels })
    }
}

/// Parts options by one space each, and leaves what is in quotes. Apple's driver refuses two spaces in a row, and PoCL
/// takes a tab or a line's end for part of an option.
fn with_single_spaces(options: &str) -> String {
    let mut is_quoted = false;
    let is_gap = |letter: char| {
        is_quoted ^= letter == '"';
        !is_quoted && letter.is_ascii_whitespace()
    };
    Vec::from_iter(options.split(is_gap).filter(|option| !option.is_empty())).join(" ")
}

/// # Safety
/// The kernel is alive, and of a program that was built for this device.
unsafe fn signature(kernel: Raw, device: Raw, name: &str) -> Result<Signature> {
    // SAFETY: the caller vouches for both, each index is below the count, and each answer is of OpenCL's type for it.
    unsafe {
        let parameter = |index: u32| {
            let text =
                |what| read_text(|size, at, needed| call!(clGetKernelArgInfo(kernel, index, what, size, at, needed)));
            let (name, ty) = (text(CL_KERNEL_ARG_NAME)?, text(CL_KERNEL_ARG_TYPE_NAME)?);
            let access = query!(clGetKernelArgInfo(kernel, index; CL_KERNEL_ARG_ACCESS_QUALIFIER) -> u32)?;
            let space = match query!(clGetKernelArgInfo(kernel, index; CL_KERNEL_ARG_ADDRESS_QUALIFIER) -> u32)? {
                _ if access != CL_KERNEL_ARG_ACCESS_NONE || matches!(&*ty, "sampler_t" | "queue_t") => Space::Opaque,
                CL_KERNEL_ARG_ADDRESS_PRIVATE => Space::Value,
                CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
                _ => Space::Global,
            };
            Ok(Parameter { name, ty, space })
        };
        let count = query!(clGetKernelInfo(kernel; CL_KERNEL_NUM_ARGS) -> u32)?;
        let group_limit = query!(clGetKernelWorkGroupInfo(kernel, device; CL_KERNEL_WORK_GROUP_SIZE) -> usize)?;
        let group = query!(clGetKernelWorkGroupInfo(kernel, device; CL_KERNEL_COMPILE_WORK_GROUP_SIZE) -> [usize; 3])?;
        // No argument has been set yet, so none is counted.
        let local_bytes = query!(clGetKernelWorkGroupInfo(kernel, device; CL_KERNEL_LOCAL_MEM_SIZE) -> u64)?;
        Ok(Signature {
            name: name.into(),
            parameters: (0..count).map(parameter).collect::<Result<_>>()?,
            group_limit,
            required_group: (!group.contains(&0)).then_some(group),
            local_bytes: local_bytes.try_into().unwrap_or(usize::MAX),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_parted_by_single_spaces_outside_quotes() {
        assert_eq!(with_single_spaces("-w "), "-w");
        assert_eq!(with_single_spaces(" -w  -D\tA=1\r\n  -D B "), "-w -D A=1 -D B");
        assert_eq!(with_single_spaces(r#"-I  "my  kernels"  -DC="a  b"  -w"#), r#"-I "my  kernels" -DC="a  b" -w"#);
    }
}
