//! Source and options: what the role's compiler would refuse or get wrong, and the copies in `MOCK_DRIVER_DUMP`.
//!
//! A refusal is a line of C that cannot compile, so that it comes with a log.

use crate::intrusions::{self, Stage};
use crate::role::ROLE;
use crate::{Raw, real};
use opencl_sys::{CL_INVALID_BUILD_OPTIONS, CL_PROGRAM_SOURCE};
use std::ffi::CStr;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

/// The rounds after which llvmpipe leaves a loop, in Mesa 22.3.
const LONGEST_LOOP: u32 = 65_535;
/// Ends what the mock puts before a program, and keeps the line numbers of its log right.
const END_OF_PREAMBLE: &str = "#line 1\n";
/// A GPU is asked to unroll some loops that hold barriers, and PoCL takes exponential time over those copies.
const UNROLL: &str = "#pragma unroll";
const IGNORED_UNROLL: &str = "// The mock ignores #pragma unroll";
const ATOMICS: [&str; 11] = ["add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor"];

fn preamble(source: &str) -> String {
    let mut lines = String::new();
    let mut replace = |name: &str, by: &str| lines += &format!("#undef {name}\n#define {name} {by}\n");
    if ROLE.lacks("cl_khr_fp64") {
        for width in ["", "2", "3", "4", "8", "16"] {
            replace(&format!("double{width}"), "this_device_has_no_double");
        }
    }
    if ROLE.lacks("cl_khr_int64_base_atomics") {
        for operation in ATOMICS {
            replace(&format!("atom_{operation}"), "this_device_has_no_64_bit_atomics");
        }
    }
    if ROLE.scopes_end_at_groups {
        replace("memory_scope_device", "this_device_has_no_device_scope");
    }
    if ROLE.is_embedded && ROLE.adds.iter().all(|&name| name != "cles_khr_int64") {
        replace("ulong", "this_device_has_no_ulong");
    }
    if ROLE.has_32_bits {
        replace("size_t", "uint");
        for query in ["global_id", "global_size", "local_id", "local_size", "group_id", "num_groups"] {
            lines += &format!("#define get_{query}(dimension) ((uint)get_{query}(dimension))\n");
        }
    }
    if ROLE.lacks("cl_khr_fp64") {
        lines += "#undef cl_khr_fp64\n";
    }
    let is_table = |line: &&str| line.trim_start_matches([' ', '_']).starts_with("constant ") && line.contains('=');
    if ROLE.constant_arguments.is_some_and(|most| source.lines().filter(is_table).count() > most as usize) {
        lines += "#error this device has too few constant arguments\n";
    }
    if ROLE.builds_nothing {
        lines += "#error this device builds nothing\n";
    }
    lines + END_OF_PREAMBLE
}

/// Makes each `for` loop end after `LONGEST_LOOP` rounds.
fn with_short_loops(source: &str) -> String {
    let mut pieces = source.split("for (");
    let mut changed = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let [start, condition, rest] = Vec::from_iter(piece.splitn(3, ';'))[..] else { panic!("a loop lacks a `;`") };
        let condition = if condition.trim().is_empty() { "1" } else { condition };
        changed += &format!("for (int mock_left = {LONGEST_LOOP}, mock_once = 1; mock_once; mock_once = 0) ");
        changed += &format!("for ({start}; mock_left-- > 0 && ({condition});{rest}");
    }
    changed
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clCreateProgramWithSource(
    context: Raw,
    count: u32,
    texts: *const *const u8,
    sizes: *const usize,
    status: Raw,
) -> Raw {
    let mut source = String::new();
    for index in 0..count as usize {
        // SAFETY: there are `count` texts, each with its size or else a zero byte at its end.
        let bytes = unsafe {
            match if sizes.is_null() { 0 } else { *sizes.add(index) } {
                0 => CStr::from_ptr(texts.add(index).read().cast()).to_bytes(),
                size => std::slice::from_raw_parts(*texts.add(index), size),
            }
        };
        source += &String::from_utf8_lossy(bytes);
    }
    if ROLE.ends_loops_early {
        source = with_short_loops(&source);
    }
    let whole = preamble(&source) + &source.replace(UNROLL, IGNORED_UNROLL);
    // SAFETY: one text with its size.
    unsafe { real::clCreateProgramWithSource(context, 1, &whole.as_ptr(), &whole.len(), status) }
}

fn refuses(options: &str) -> bool {
    let standard = options.split_whitespace().find_map(|option| option.strip_prefix("-cl-std=CL"));
    let is_too_new =
        standard.zip(ROLE.version).is_some_and(|(asked, (major, minor))| *asked > *format!("{major}.{minor}"));
    is_too_new || ROLE.refuses_two_spaces && options.contains("  ")
}

/// Writes `HASH.cl` and `HASH.options`.
fn dump(folder: &Path, source: &str, options: &str) {
    let source = source.split_once(END_OF_PREAMBLE).map_or(source, |(_, given)| given).replace(IGNORED_UNROLL, UNROLL);
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((&source, options));
    for (extension, contents) in [("cl", source.as_str()), ("options", options)] {
        let path = folder.join(format!("{hash:016x}.{extension}"));
        std::fs::write(&path, contents).unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clBuildProgram(
    program: Raw,
    count: u32,
    devices: Raw,
    options: *const u8,
    notify: Raw,
    data: Raw,
) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract, by which options are null or end in a zero byte.
    unsafe {
        let options = if options.is_null() { "".into() } else { CStr::from_ptr(options.cast()).to_string_lossy() };
        if let Some(folder) = std::env::var_os("MOCK_DRIVER_DUMP") {
            let ask = |bytes, start, needed| real::clGetProgramInfo(program, CL_PROGRAM_SOURCE, bytes, start, needed);
            dump(folder.as_ref(), &real::text(ask), &options);
        }
        if refuses(&options) {
            return CL_INVALID_BUILD_OPTIONS;
        }
        intrusions::make(Stage::Build);
        let more = if ROLE.refuses_odd_arguments { " -cl-kernel-arg-info" } else { "" };
        real::clBuildProgram(program, count, devices, format!("{options}{more}\0").as_ptr(), notify, data)
    }
}
