//! Other people's OpenCL libraries inside the graph. These need an OpenCL device, and the first needs CLBlast.

use std::ffi::c_int;
use sycl_rs::Result;
use sycl_rs::interop::Raw;
use sycl_rs::prelude::*;

/// `CLBlastSgemv` in `clblast_c.h`. Each operand is its memory, its offset in elements, and its stride.
#[rustfmt::skip]
type Sgemv = unsafe extern "C" fn(
    c_int, c_int, usize, usize,
    f32, Raw, usize, usize, Raw, usize, usize,
    f32, Raw, usize, usize,
    *mut Raw, *mut Raw,
) -> c_int;

#[test]
#[ignore = "needs an OpenCL device and CLBlast"]
fn clblast_multiplies_between_two_kernels_with_its_times_between_theirs() -> Result<()> {
    const N: usize = 200;
    const ROW_MAJOR: c_int = 101;
    const NOT_TRANSPOSED: c_int = 111;
    // It caches programs in statics, so it is never unloaded.
    let library = std::mem::ManuallyDrop::new(dlopen2::raw::Library::open("libclblast.so.1").unwrap());
    // SAFETY: the type is the function's own.
    let sgemv: Sgemv = unsafe { library.symbol("CLBlastSgemv") }.unwrap();

    let (queue, trace) = (Queue::builder().enable_profiling().build()?, Trace::start());
    let (matrix, vectors) = (Buffer::<f32, 2>::new([N, N])?, Buffer::from(vec![1.0f32; 2 * N]));
    let (x, y) = (vectors.sub_buffer(..N)?, vectors.sub_buffer(N..)?);
    let mut events =
        vec![queue.parallel_for([N, N], kernel!(|[row, column]| matrix[[row, column]] = f32::from(column <= row)))?];
    for _ in 0..2 {
        // SAFETY: the routine reads the matrix and `x` and writes `y`, all of these sizes, on the task's queue.
        events.push(queue.submit(|h| unsafe {
            h.name("sgemv");
            h.native_task((h.read(&matrix), h.read(&x), h.write(&y)), move |queue, (a, x, y)| {
                let (a, [x, y]) = (a.raw(), [x, y].map(|vector| (vector.raw(), vector.byte_offset() / 4)));
                let (queue, event) = (&mut queue.raw(), std::ptr::null_mut());
                match sgemv(ROW_MAJOR, NOT_TRANSPOSED, N, N, 1.0, a, 0, N, x.0, x.1, 1, 0.0, y.0, y.1, 1, queue, event)
                {
                    0 => Ok(()),
                    status => Err(format!("CLBlastSgemv returned {status}")),
                }
            })
        })?);
        events.push(queue.parallel_for(N, kernel!(|i| x[i] = 2.0 * y[i]))?);
    }
    // Each product is a running sum.
    assert!(x.to_vec()?.into_iter().eq((1..=N).map(|count| (2 * count * (count + 1)) as f32)));
    let profiles = events.iter().map(Event::profile).collect::<Result<Vec<_>>>()?;
    assert!(profiles.iter().flat_map(|profile| [profile.start(), profile.end()]).is_sorted());
    assert!(profiles[3].raw().is_some_and(|raw| raw.start < raw.end));
    assert!(trace.finish().to_string().contains("sgemv"));
    Ok(())
}

#[cfg(feature = "ocl")]
#[test]
#[ignore = "needs an OpenCL device"]
fn a_program_that_uses_ocl_core_shares_its_objects() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let (_, id, own) = Device::preferred()?.native()?.to_ocl();
    assert_eq!(Device::from_ocl(&own, id)?, Device::preferred()?);
    let context = ocl_core::create_context(None, &[id], None, None)?;
    let theirs = ocl_core::create_command_queue(&context, id, None)?;
    // SAFETY: the driver copies the slice.
    let memory = unsafe { ocl_core::create_buffer(&context, ocl_core::MEM_COPY_HOST_PTR, 4, Some(&[1u32, 2, 3, 4]))? };

    let (queue, gate) = (Queue::from_ocl(&theirs)?, ocl_core::create_user_event(&context)?);
    // SAFETY: the memory is read natively only behind the last command.
    let cells = unsafe { Buffer::<u32>::from_ocl(queue.device(), &memory, 4)? };
    queue.after([&Event::from_ocl(&gate)?]).parallel_for(4, kernel!(|i| cells[i] *= 10))?;
    // SAFETY: the task fills its window, on its queue.
    let last = queue.submit(|h| unsafe {
        h.native_task(h.write(cells.window(1..3)), |queue, part| {
            let (queue, memory, none) = (queue.to_ocl(), part.to_ocl().unwrap(), None::<()>);
            ocl_core::enqueue_fill_buffer(&queue, &memory, 7u32, part.byte_offset() / 4, 2, none, none, None)
                .map_err(|error| error.to_string())
        })
    })?;
    ocl_core::set_user_event_status(&gate, ocl_core::CommandExecutionStatus::Complete)?;
    let (after, mut words) = (last.native(queue.device())?.to_ocl()?, [0u32; 4]);
    // SAFETY: the read blocks.
    unsafe { ocl_core::enqueue_read_buffer(&theirs, &memory, true, 0, &mut words, Some(&after), None::<()>)? };
    assert_eq!(words, [10, 7, 7, 40]);
    assert!(Event::from_ocl(&ocl_core::Event::null()).is_err());
    Ok(())
}
