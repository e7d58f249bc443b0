//! Reads the sizes of kernels' local arrays from a program's binary, on PoCL 4 to 6.
//!
//! Those versions answer that every kernel has none, and end the process at a launch whose arrays do not fit. All three
//! write one format, whose numbers are little-endian: a header, the program's files, and a record for each kernel.
//! Asking for the binary makes the driver compile each kernel once more.

use super::super::ffi::{Owned, call, query};
use crate::{Error, ErrorKind, Result};
use cl3::program::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_NUM_DEVICES};
use std::collections::HashMap;
use std::ptr::null_mut;

const MAGIC: &[u8] = b"poclbin\0";
const FORMAT: usize = 11;
/// A SHA-1 as text, and its final zero.
const HASH_BYTES: usize = 41;

/// The bytes of local memory that each kernel declares, by name. The program is built.
pub(super) fn local_bytes(program: &Owned) -> Result<HashMap<String, usize>> {
    let unreadable = || Error::new(ErrorKind::Build, "cannot learn the kernels' local memory from PoCL's binary");
    parse(&binary(program)?).ok_or_else(unreadable)
}

fn binary(program: &Owned) -> Result<Vec<u8>> {
    let raw = program.raw();
    // SAFETY: the program is alive, and this answer is a count.
    let devices = unsafe { query!(clGetProgramInfo(raw; CL_PROGRAM_NUM_DEVICES) -> u32)? };
    let mut sizes = vec![0usize; devices as usize];
    let room = size_of_val(&sizes[..]);
    // SAFETY: the answer is a size for each device.
    unsafe { call!(clGetProgramInfo(raw, CL_PROGRAM_BINARY_SIZES, room, sizes.as_mut_ptr().cast(), null_mut()))? };
    let mut binaries = Vec::from_iter(sizes.iter().map(|&size| vec![0u8; size]));
    let mut starts = Vec::from_iter(binaries.iter_mut().map(Vec::as_mut_ptr));
    // SAFETY: there is a pointer for each device, to as much room as the driver asked for.
    unsafe { call!(clGetProgramInfo(raw, CL_PROGRAM_BINARIES, room, starts.as_mut_ptr().cast(), null_mut()))? };
    // An adopted context may have other devices, for which the program was not built.
    Ok(binaries.into_iter().find(|binary| !binary.is_empty()).unwrap_or_default())
}

fn parse(binary: &[u8]) -> Option<HashMap<String, usize>> {
    let mut reader = Reader(binary.strip_prefix(MAGIC)?);
    let _device = reader.bytes(8)?;
    if reader.u32()? != FORMAT {
        return None;
    }
    let kernels = reader.u32()?;
    let _flags = reader.bytes(8)?;
    let files = reader.u32()?;
    let _hash_and_size_of_globals = reader.bytes(HASH_BYTES + 8)?;
    for _ in 0..files {
        let size = reader.u64()?;
        reader.bytes(size)?;
    }
    (0..kernels).map(|_| kernel(&mut reader)).collect()
}

fn kernel(reader: &mut Reader<'_>) -> Option<(String, usize)> {
    // The record's size counts itself.
    let size = reader.u64()?;
    let mut record = Reader(reader.bytes(size.checked_sub(8)?)?);
    let _sizes_of_code_and_parameters = record.bytes(8 + 4)?;
    let length = record.u32()?;
    let name = String::from_utf8_lossy(record.bytes(length)?).into_owned();
    let _parameters = record.u32()?;
    let arrays = record.u32()?;
    let _required_group = record.bytes(3 * 8)?;
    let mut bytes = 0usize;
    for _ in 0..arrays {
        bytes = bytes.saturating_add(record.u64()?);
    }
    Some((name, bytes))
}

/// What has not been read yet.
struct Reader<'b>(&'b [u8]);

impl<'b> Reader<'b> {
    fn bytes(&mut self, count: usize) -> Option<&'b [u8]> {
        self.0.split_off(..count)
    }

    fn u32(&mut self) -> Option<usize> {
        u32::from_le_bytes(self.bytes(4)?.try_into().ok()?).try_into().ok()
    }

    fn u64(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.bytes(8)?.try_into().ok()?).try_into().ok()
    }
}
