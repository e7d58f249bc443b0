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
        assert_fails(launch(queue, saxpy.max_work_group_size() + 1), ErrorKind::NdRange, "its limit is");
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
