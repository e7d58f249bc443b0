//! Native tasks, and OpenCL's objects in both directions.

use super::*;
use cl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, enqueue_fill_buffer, enqueue_read_buffer};
use cl3::memory::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR};
use std::ptr::{null, null_mut};
use sycl_rs::interop::Raw;

/// Enqueues a fill of words, and returns its event.
///
/// # Safety
/// The handles are alive, and the bytes lie in the memory.
unsafe fn fill(queue: Raw, memory: Raw, offset: usize, bytes: usize, word: u32) -> Raw {
    // SAFETY: the caller vouches for the rest, and the driver copies the pattern.
    unsafe { enqueue_fill_buffer(queue, memory, (&raw const word).cast(), 4, offset, bytes, 0, null()) }.unwrap()
}

/// # Safety
/// The handles are alive, and the memory has four words.
unsafe fn read(queue: Raw, memory: Raw, after: Raw) -> [u32; 4] {
    let mut words = [0; 4];
    // SAFETY: the read blocks, and fits both sides.
    unsafe { enqueue_read_buffer(queue, memory, 1, 0, 16, words.as_mut_ptr().cast(), 1, &after) }.unwrap();
    words
}

#[test]
fn a_native_task_is_ordered_and_timed_with_its_data_in_place() -> Result<()> {
    on_opencl(|queue| {
        let (cells, nothing, gate) = (Buffer::from(vec![1u32; 1 << 16]), Buffer::<u8>::new(0)?, UserEvent::new());
        let mut events = vec![queue.after([&gate.event()]).parallel_for(cells.len(), kernel!(|i| cells[i] += 1))?];
        for word in 0..20 {
            // SAFETY: the task fills its window, on its queue.
            events.push(queue.submit(|h| unsafe {
                h.native_task(
                    (h.read_write(cells.window(2..1000)), [h.read(&nothing)]),
                    move |queue, (part, [empty])| {
                        assert!((part.byte_offset(), part.bytes(), empty.raw()) == (8, 3992, null_mut()));
                        cl3::event::release_event(fill(
                            queue.raw(),
                            part.raw(),
                            part.byte_offset(),
                            part.bytes(),
                            word,
                        ))
                        .unwrap();
                    },
                )
            })?);
            events.push(queue.parallel_for(cells.len(), kernel!(|i| cells[i] += 100))?);
        }
        gate.complete();
        assert!(cells.to_vec()?.into_iter().eq((0..1 << 16).map(|i| if (2..1000).contains(&i) { 119 } else { 2002 })));
        let profiles = events.iter().map(Event::profile).collect::<Result<Vec<_>>>()?;
        assert!(profiles.iter().flat_map(|profile| [profile.start(), profile.end()]).is_sorted());
        assert!(profiles.iter().all(|profile| profile.raw().is_some() && !profile.duration().is_zero()));
        Ok(())
    })
}

#[test]
fn a_native_task_that_fails_spoils_what_it_was_to_write() -> Result<()> {
    on_opencl(|queue| {
        let (cells, grid) = (Buffer::<u32>::new(4)?, Buffer::<u32, 2>::new([4, 4])?);
        // SAFETY: none of these tasks enqueues anything.
        let (error, panic, gaps) = unsafe {
            (
                queue.submit(|h| h.native_task(h.write(&cells), |_, _| Err("status -54")))?,
                queue.submit(|h| h.native_task((), |_, ()| panic!("no licence")))?,
                queue.submit(|h| h.native_task(h.read(grid.window([0..2, 0..2])), |_, _| ())),
            )
        };
        assert_fails(error.wait(), ErrorKind::HostTask, "status -54");
        assert_fails(panic.wait(), ErrorKind::HostTask, "no licence");
        assert_fails(cells.to_vec(), ErrorKind::DependencyFailed, "status -54");
        assert_fails(gaps, ErrorKind::Invalid, "gaps");
        Ok(())
    })
}

#[test]
fn a_program_with_its_own_context_lends_its_objects_and_takes_them_back() -> Result<()> {
    on_opencl(|ours| {
        let id = ours.device().native()?.device();
        let context = cl3::context::create_context(&[id], null(), None, null_mut()).unwrap();
        // SAFETY: every handle is alive, and the memory is touched natively only before the buffer and after a barrier.
        unsafe {
            #[allow(deprecated, reason = "its replacement needs OpenCL 2.0")]
            let theirs = cl3::command_queue::create_command_queue(context, id, CL_QUEUE_PROFILING_ENABLE).unwrap();
            let memory = cl3::memory::create_buffer(context, CL_MEM_READ_WRITE, 16, null_mut()).unwrap();
            let filled = fill(theirs, memory, 0, 16, 5);
            let queue = Queue::from_native(theirs)?;
            let device = queue.device();
            assert!(queue.is_in_order() && queue.is_profiled() && device != ours.device());
            assert!(*device == Device::from_native(context, id)? && device.native()?.context() == context);
            assert_eq!(Device::from_native(ours.device().native()?.context(), id)?, *ours.device());

            Event::from_native(filled)?.wait()?;
            let cells = Buffer::<u32>::from_native(device, memory, 4)?;
            queue.parallel_for(4, kernel!(|i| cells[i] += i as u32))?;
            assert_eq!(read(theirs, memory, queue.barrier()?.native(device)?.raw()), [5, 6, 7, 8]);
            let elsewhere = ours.parallel_for(4, kernel!(|i| cells[i] *= 2))?;
            cl3::event::wait_for_events(&[elsewhere.native(device)?.raw()]).unwrap();
            assert_eq!(read(theirs, memory, queue.prefetch(&cells)?.native(device)?.raw()), [10, 12, 14, 16]);

            let constant = cl3::memory::create_buffer(context, CL_MEM_READ_ONLY, 16, null_mut()).unwrap();
            for (on, memory, len, words) in [
                (device, memory, 5, "has 16 bytes, and the shape needs 20"),
                (ours.device(), memory, 4, "not of the context"),
                (device, constant, 4, "its flags"),
                (device, null_mut(), 4, "null"),
            ] {
                assert_fails(Buffer::<u32>::from_native(on, memory, len), ErrorKind::Invalid, words);
            }
            assert_fails(Device::from_native(context, null_mut()), ErrorKind::Invalid, "not one of the context's");

            cl3::memory::release_mem_object(memory).unwrap();
            cl3::command_queue::release_command_queue(theirs).unwrap();
            cl3::context::release_context(context).unwrap();
            queue.parallel_for(4, kernel!(|i| cells[i] += 1))?;
            assert_eq!(cells.to_vec()?, [11, 13, 15, 17]);
        }
        Ok(())
    })
}

#[test]
fn a_native_event_holds_commands_back_and_passes_on_its_failure() -> Result<()> {
    on_opencl(|queue| {
        // A context of its own, because a failed user event may spoil one.
        let context = cl3::context::create_context(&[queue.device().native()?.device()], null(), None, null_mut());
        for status in [0, -5] {
            let theirs = cl3::event::create_user_event(context.unwrap()).unwrap();
            // SAFETY: it was just made.
            let held = queue.after([&unsafe { Event::from_native(theirs)? }]).fill(Buffer::<u8>::new(1)?, 1)?;
            assert!(!held.wait_timeout(std::time::Duration::from_millis(20))?);
            cl3::event::set_user_event_status(theirs, status).unwrap();
            let outcome = held.wait().map_err(|error| error.root_cause().kind());
            assert_eq!(outcome, if status == 0 { Ok(()) } else { Err(ErrorKind::UserEvent) });
        }
        Ok(())
    })
}

#[test]
fn host_memory_is_adopted_only_if_it_suits_every_type() -> Result<()> {
    #[repr(align(128))]
    struct Block([u32; 64]);
    on_opencl(|queue| {
        // The driver may hold it for longer than the test runs.
        let start = Box::leak(Box::new(Block([3; 64]))).0.as_mut_ptr();
        let (device, context) = (queue.device(), queue.device().native()?.context());
        // SAFETY: the two halves lie apart in the block, which nothing else touches.
        unsafe {
            let [aligned, odd] = [0, 33]
                .map(|at| cl3::memory::create_buffer(context, CL_MEM_USE_HOST_PTR, 64, start.add(at).cast()).unwrap());
            assert_fails(Buffer::<u32>::from_native(device, odd, 16), ErrorKind::Invalid, "aligned to 128");
            assert_eq!(Buffer::<u32>::from_native(device, aligned, 0)?.to_vec()?, []);
            let cells = Buffer::<u32>::from_native(device, aligned, 16)?;
            queue.parallel_for(16, kernel!(|i| cells[i] += 1))?;
            assert_eq!(cells.to_vec()?, [4; 16]);
        }
        Ok(())
    })
}

#[test]
#[allow(deprecated, reason = "its replacement needs OpenCL 2.0")]
fn an_event_is_followed_whether_its_queue_is_unflushed_or_gone() -> Result<()> {
    on_opencl(|queue| {
        let native = queue.device().native()?;
        // SAFETY: each handle is alive where it is used.
        unsafe {
            let theirs = cl3::command_queue::create_command_queue(native.context(), native.device(), 0).unwrap();
            let memory = cl3::memory::create_buffer(native.context(), CL_MEM_READ_WRITE, 16, null_mut()).unwrap();
            let filled = fill(theirs, memory, 0, 16, 5);
            Event::from_native(filled)?.wait()?;
            cl3::command_queue::release_command_queue(theirs).unwrap();
            Event::from_native(filled)?.wait()
        }
    })
}

#[test]
#[allow(deprecated, reason = "its replacement needs OpenCL 2.0")]
fn a_queue_on_a_sub_device_is_adopted() -> Result<()> {
    on_opencl(|ours| {
        if ours.device().max_sub_devices() == 0 {
            assert_fails(ours.device().partition_by_counts(&[1]), ErrorKind::Unavailable, "cannot be divided");
            return Ok(());
        }
        let id = ours.device().partition_equally(1)?[0].native()?.device();
        let context = cl3::context::create_context(&[id], null(), None, null_mut()).unwrap();
        // SAFETY: both were just made.
        let queue = unsafe { Queue::from_native(cl3::command_queue::create_command_queue(context, id, 0).unwrap())? };
        let cells = Buffer::from(vec![1u32; 4]);
        queue.parallel_for(4, kernel!(|i| cells[i] += 1))?;
        assert_eq!((cells.to_vec()?, queue.device().max_compute_units()), (vec![2; 4], 1));
        Ok(())
    })
}
