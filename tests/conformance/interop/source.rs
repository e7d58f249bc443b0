//! Kernels that are written in OpenCL C.

use super::*;
use sycl_rs::interop::Argument;

const SOURCE: &str = "
typedef struct { int add; float times; } Step;
kernel void saxpy(global const float *x, global float *y, float a) { y[get_global_id(0)] += a * x[get_global_id(0)]; }
kernel void ids(global uint *out) { out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 10 * get_global_id(1) + get_global_id(0); }
kernel void mirror(global int *cells, local int *tile, constant int *bias, Step by, int2 more) {
    size_t me = get_local_id(0), all = get_local_size(0);
    tile[me] = cells[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    cells[get_global_id(0)] = (int)(tile[all - 1 - me] * by.times) + by.add + bias[0] + more.y + EXTRA;
}";

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Step {
    add: i32,
    times: f32,
}

fn build(queue: &Queue) -> Result<Program> {
    Program::build(queue.device(), SOURCE, "-D EXTRA=4000")
}

#[test]
fn a_source_kernel_is_ordered_and_timed_among_closures() -> Result<()> {
    on_opencl(|queue| {
        let saxpy = build(queue)?.kernel("saxpy")?;
        let (x, y) = (Buffer::<f32>::new(1000)?, Buffer::from(vec![1.0f32; 1000]));
        let mut events = vec![queue.parallel_for(1000, kernel!(|i| x[i] = i as f32))?];
        for (count, a) in [(1000, 2.0f32), (0, 9.0), (1000, 3.0)] {
            // SAFETY: the range is no longer than the accessors.
            events.push(
                queue.submit(|h| unsafe { h.launch_source(&saxpy, count, &[&h.read(&x), &h.read_write(&y), &a]) })?,
            );
        }
        events.push(queue.submit(|h| h.host_task(h.read_write(&y), |y| y.reverse()))?);
        assert!(y.to_vec()?.into_iter().eq((0..1000).rev().map(|i| 1.0 + 5.0 * i as f32)));
        let profiles = events.iter().map(Event::profile).collect::<Result<Vec<_>>>()?;
        assert!(profiles.iter().flat_map(|profile| [profile.start(), profile.end()]).is_sorted());
        assert!(profiles[1].raw().is_some());
        Ok(())
    })
}

#[test]
fn ranges_local_memory_structs_and_vectors_arrive_as_opencl_expects() -> Result<()> {
    on_opencl(|queue| {
        let program = build(queue)?;
        let (ids, mirror) = (program.kernel("ids")?, program.kernel("mirror")?);
        let (grid, cells, bias) = (Buffer::<u32, 2>::new([2, 3])?, Buffer::from_iter(0..8), Buffer::from(vec![20]));
        // SAFETY: the range is the accessor's shape.
        queue.submit(|h| unsafe { h.launch_source(&ids, [2, 3], &[&h.write_no_init(&grid)]) })?;
        queue.submit(|h| {
            let (cells, tile, step) = (h.read_write(&cells), h.local::<i32, 1>(4), Step { add: 100, times: 2.0 });
            // SAFETY: the range is the cells', the tile a group's, and the struct is laid out as C does.
            unsafe {
                h.launch_source(
                    &mirror,
                    NdRange::new(8, 4),
                    &[&cells, &tile, &h.read(&bias), &step, &Int2::new(1, 50_000)],
                )
            }
        })?;
        assert_eq!(grid.to_vec()?, [0, 1, 2, 10, 11, 12]);
        assert_eq!(cells.to_vec()?, [6, 4, 2, 0, 14, 12, 10, 8].map(|cell| cell + 54_120));
        Ok(())
    })
}

#[test]
fn wrong_arguments_are_refused_by_name_and_nothing_runs() -> Result<()> {
    on_opencl(|queue| {
        let (program, floats, words) = (build(queue)?, Buffer::from(vec![1.0f32; 8]), Buffer::<u32>::new(8)?);
        let saxpy = program.kernel("saxpy")?;
        assert_fails(program.kernel("Saxpy"), ErrorKind::Invalid, "\"saxpy\"");
        for (case, (kind, message)) in [
            (ErrorKind::KernelArgument, "takes 3 arguments (x, y, a), but was given 2"),
            (ErrorKind::KernelArgument, "`float* y` that takes an accessor, but was given a value"),
            (ErrorKind::KernelArgument, "`float a` that takes a value, but was given an accessor"),
            (ErrorKind::KernelArgument, "takes an accessor, but was given a local accessor"),
            (ErrorKind::KernelArgument, "`float a` that was given a value of `f64`"),
            (ErrorKind::KernelArgument, "`float a` that was given a value of `i32`"),
            (ErrorKind::KernelArgument, "`float* x` that was given an accessor of `u32`"),
            (ErrorKind::KernelArgument, "begins inside its buffer"),
        ]
        .into_iter()
        .enumerate()
        {
            let refused = queue.submit(|h| {
                let (y, tile, inside) = (h.read_write(&floats), h.local::<f32, 1>(8), h.read(floats.window(4..)));
                let all: [&[&dyn Argument]; 8] = [
                    &[&y, &y],
                    &[&y, &0u64, &1f32],
                    &[&y, &y, &y],
                    &[&tile, &y, &1f32],
                    &[&y, &y, &1.0],
                    &[&y, &y, &1],
                    &[&h.read(&words), &y, &1f32],
                    &[&inside, &y, &1f32],
                ];
                // SAFETY: each of these is refused.
                unsafe { h.launch_source(&saxpy, 4, all[case]) }
            });
            assert_fails(refused, kind, message);
        }
        let launch = |queue: &Queue, group: usize| {
            // SAFETY: each of these is refused.
            queue.submit(|h| unsafe {
                h.launch_source(&saxpy, NdRange::new(group, group), &[&h.read(&floats), &h.write(&floats), &1f32])
            })
        };
        assert_fails(launch(queue, queue.device().max_work_group_size() + 1), ErrorKind::NdRange, "its limit is");
        assert_fails(
            launch(&Queue::builder().device(&Device::host()).build()?, 1),
            ErrorKind::Invalid,
            "another device",
        );
        assert_eq!(floats.to_vec()?, [1.0; 8]);
        Ok(())
    })
}

#[test]
fn a_small_source_kernel_runs_in_the_devices_largest_group() -> Result<()> {
    on_opencl(|queue| {
        let saxpy = build(queue)?.kernel("saxpy")?;
        // AMD's driver allows its largest groups only to a kernel that declares them.
        let is_amd = queue.device().platform().name().starts_with("AMD");
        let size = if is_amd { saxpy.max_work_group_size() } else { queue.device().max_work_group_size() };
        let (x, y) = (Buffer::from(vec![2f32; 2 * size]), Buffer::<f32>::new(2 * size)?);
        let range = NdRange::new(2 * size, size);
        // SAFETY: the range is as long as the accessors.
        queue.submit(|h| unsafe { h.launch_source(&saxpy, range, &[&h.read(&x), &h.read_write(&y), &3f32]) })?;
        assert_eq!(y.to_vec()?, vec![6.0; 2 * size]);
        Ok(())
    })
}

#[test]
fn files_build_as_editors_save_them_and_an_error_carries_the_log() -> Result<()> {
    on_opencl(|queue| {
        let clean = "#define SEVEN \\\n    7\n// Größe ≥ 零\nkernel void set(global int *cell) { /* é */ *cell = SEVEN; } // no newline";
        let latin1 = clean.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect();
        for saved in [clean.into(), format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(), latin1] {
            let (set, cell) = (Program::build(queue.device(), saved, "")?.kernel("set")?, Buffer::<i32>::new(1)?);
            // SAFETY: one item writes the one element.
            queue.submit(|h| unsafe { h.launch_source(&set, 1, &[&h.write(&cell)]) })?;
            assert_eq!(cell.to_vec()?, [7]);
        }
        let wide = Vec::from_iter(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes));
        assert_fails(Program::build(queue.device(), wide, ""), ErrorKind::Build, "UTF-16");
        assert_fails(
            Program::build(queue.device(), "kernel void f() { misspelt = 1; }", ""),
            ErrorKind::Build,
            "misspelt",
        );
        Ok(())
    })
}

#[test]
fn vectors_and_arrays_are_compared_by_their_lanes_and_their_stride() -> Result<()> {
    fn takes<T: DeviceCopy>(queue: &Queue, program: &Program, name: &str, value: T) -> Result<bool> {
        let (kernel, cells) = (program.kernel(name)?, Buffer::from(vec![value; 4]));
        let outcome = queue.submit(|h| {
            let cells = h.read(&cells);
            let argument: &dyn Argument = if name.starts_with("at_") { &cells } else { &value };
            // SAFETY: no item runs.
            unsafe { h.launch_source(&kernel, 0, &[argument]) }
        });
        outcome
            .map(|_| true)
            .or_else(|error| if error.kind() == ErrorKind::KernelArgument { Ok(false) } else { Err(error) })
    }
    on_opencl(|queue| {
        let source =
            "kernel void at_float(global const float *restrict x) {} kernel void at_float3(global float3 *x) {}
            kernel void at_uchar4(global uchar4 *x) {} kernel void at_uint(global volatile unsigned int *x) {}
            kernel void at_half(global half *x) {} kernel void at_void(global void *x) {}
            kernel void of_float2(float2 x) {} kernel void of_long(const long x) {}";
        let program = Program::build(queue.device(), source, "")?;
        macro_rules! cases {
            ($($name:literal, $value:expr => $taken:literal;)*) => {
                $(assert_eq!(takes(queue, &program, $name, $value)?, $taken, "{} {}", $name, stringify!($value));)*
            };
        }
        cases! {
            "at_float", [0f32; 3] => true;
            "at_float", Step { add: 0, times: 0.0 } => true;
            "at_float", Int2::splat(0) => false;
            "at_float", [0f64; 2] => false;
            "at_float3", Float3::splat(0.0) => true;
            "at_float3", 0f32 => true;
            "at_float3", [0f32; 3] => false;
            "at_uchar4", 0u32 => true;
            "at_uchar4", 0u8 => true;
            "at_uchar4", [0u8; 3] => false;
            "at_uchar4", 0f32 => false;
            "at_uint", [0u8; 4] => true;
            "at_uint", 0u64 => false;
            "at_half", 0u16 => true;
            "at_void", 0f64 => true;
            "of_float2", [0f32; 2] => true;
            "of_float2", Int2::splat(0) => false;
            "of_long", 0u64 => true;
            "of_long", Float2::splat(0.0) => false;
        }
        Ok(())
    })
}

#[test]
fn a_required_group_is_used_over_a_plain_range_and_no_other_is_taken() -> Result<()> {
    on_opencl(|queue| {
        let source = "kernel __attribute__((reqd_work_group_size(4, 2, 1))) void seats(global int *out) {
            out[get_global_id(1) * 8 + get_global_id(0)] = 10 * get_local_id(1) + get_local_id(0);
        }";
        let (seats, out) = (Program::build(queue.device(), source, "")?.kernel("seats")?, Buffer::<i32>::new(16)?);
        macro_rules! launch {
            ($range:expr) => {
                // SAFETY: the range is two rows of eight, or is refused.
                queue.submit(|h| unsafe { h.launch_source(&seats, $range, &[&h.write(&out)]) })
            };
        }
        launch!(NdRange::new([2, 8], [2, 4]))?.wait()?;
        launch!([2, 8])?;
        for refused in [launch!(16), launch!([2, 6]), launch!(NdRange::new([2, 8], [1, 8]))] {
            assert_fails(refused, ErrorKind::NdRange, "reqd_work_group_size(4, 2, 1)");
        }
        assert_eq!(out.to_vec()?, [0, 1, 2, 3, 0, 1, 2, 3, 10, 11, 12, 13, 10, 11, 12, 13]);
        Ok(())
    })
}

#[test]
fn a_kernels_own_local_memory_counts_towards_the_limit() -> Result<()> {
    on_opencl(|queue| {
        let source = "kernel void both(global int *out, local char *given) {
            local int own[1024];
            own[out[0]] = given[0] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[0] = own[out[1]] + given[0];
        }";
        let (both, out) = (Program::build(queue.device(), source, "")?.kernel("both")?, Buffer::<i32>::new(2)?);
        let launch = |bytes: usize| {
            // SAFETY: the one item uses the first element of each.
            queue.submit(|h| unsafe {
                h.launch_source(&both, NdRange::new(1, 1), &[&h.read_write(&out), &h.local::<u8, 1>(bytes)])
            })
        };
        assert_fails(launch(queue.device().local_mem_size() - 2048), ErrorKind::MemoryAllocation, "local memory");
        launch(queue.device().local_mem_size() - 8192)?;
        assert_eq!(out.to_vec()?, [2, 0]);
        Ok(())
    })
}

#[test]
fn each_kernel_of_a_program_answers_for_its_own_local_arrays() -> Result<()> {
    on_opencl(|queue| {
        let source = "#define KERNEL(name, words) kernel void name(global int *out, local char *given) { \\
                local int first[words], second[words]; \\
                first[out[0]] = second[out[1]] = given[0] = 1; \\
                barrier(CLK_LOCAL_MEM_FENCE); \\
                out[2] = first[out[1]] + second[out[0]] + given[0]; }
            KERNEL(small, 2) KERNEL(large, QUARTER / 4) KERNEL(modest, 64)";
        let limit = queue.device().local_mem_size();
        let program = Program::build(queue.device(), source, &format!("-D QUARTER={}", limit / 4))?;
        let launch = |name: &str| {
            let (kernel, out) = (program.kernel(name)?, Buffer::<i32>::new(3)?);
            // SAFETY: the one item uses the first element of each array.
            queue.submit(|h| unsafe {
                h.launch_source(&kernel, NdRange::new(1, 1), &[&h.read_write(&out), &h.local::<u8, 1>(limit / 8 * 5)])
            })?;
            out.to_vec()
        };
        assert_eq!(launch("small")?, [0, 0, 3]);
        assert_fails(launch("large"), ErrorKind::MemoryAllocation, "local memory");
        assert_eq!(launch("modest")?, [0, 0, 3]);
        Ok(())
    })
}

#[test]
fn options_may_be_parted_by_any_white_space() -> Result<()> {
    on_opencl(|queue| {
        let source = "kernel void set(global int *cell) { *cell = TENS * 10 + ONES; }";
        let set = Program::build(queue.device(), source, "  -D  TENS=4\r\n\t-D\tONES=2 ")?.kernel("set")?;
        let cell = Buffer::<i32>::new(1)?;
        // SAFETY: one item writes the one element.
        queue.submit(|h| unsafe { h.launch_source(&set, 1, &[&h.write(&cell)]) })?;
        assert_eq!(cell.to_vec()?, [42]);
        Ok(())
    })
}

#[test]
fn a_source_with_no_kernel_or_a_bad_option_is_a_build_error() -> Result<()> {
    on_opencl(|queue| {
        for (source, options, words) in [
            ("", "", "no kernel"),
            ("int helper(int x) { return x; }", "", "no kernel"),
            (SOURCE, "-D", "end in `-D`"),
            (SOURCE, "-D EXTRA=1 -I ", "end in `-I`"),
            (SOURCE, "-D EXTRA=1\0", "zero byte"),
        ] {
            assert_fails(Program::build(queue.device(), source, options), ErrorKind::Build, words);
        }
        Ok(())
    })
}

#[test]
fn the_driver_judges_the_size_of_a_typedef_at_submit() -> Result<()> {
    on_opencl(|queue| {
        let kernel = Program::build(queue.device(), "typedef float real; kernel void f(real x) {}", "")?.kernel("f")?;
        // SAFETY: the kernel does nothing with its value.
        let launch = |value: &dyn Argument| queue.submit(|h| unsafe { h.launch_source(&kernel, 1, &[value]) });
        match launch(&1f64) {
            // An old PoCL takes any size.
            Ok(_) => assert!(queue.device().platform().version().contains("PoCL")),
            refused => assert_fails(refused, ErrorKind::KernelArgument, "`real x` that cannot take a value of 8 bytes"),
        }
        launch(&1f32)?.wait()
    })
}

#[test]
fn a_source_kernel_runs_on_a_queue_with_counters_and_has_none() -> Result<()> {
    on_opencl(|_| {
        let queue = Queue::builder().enable_counters().build()?;
        let saxpy = build(&queue)?.kernel("saxpy")?;
        let (x, y) = (Buffer::from(vec![3.0f32; 4]), Buffer::from(vec![1.0f32; 4]));
        // SAFETY: the range is no longer than the accessors.
        let event =
            queue.submit(|h| unsafe { h.launch_source(&saxpy, 4, &[&h.read(&x), &h.read_write(&y), &2.0f32]) })?;
        assert_fails(event.counters(), ErrorKind::Unavailable, "only what `kernel!` makes can be counted");
        assert_eq!(y.to_vec()?, [7.0; 4]);
        Ok(())
    })
}
