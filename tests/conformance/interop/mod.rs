//! Working beside other OpenCL code. On a device that is not OpenCL's, each test checks the refusal instead.

mod handles;
mod source;

use std::fmt::Debug;
use sycl_rs::interop::Program;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

/// Runs `test` on a profiling queue of the default device, if that is OpenCL's.
fn on_opencl(test: impl FnOnce(&Queue) -> Result<()>) -> Result<()> {
    let queue = Queue::builder().enable_profiling().async_handler(drop).build()?;
    if sycl_rs_tests::is_opencl(queue.device()) {
        return test(&queue);
    }
    // SAFETY: the task does nothing.
    let task = queue.submit(|h| unsafe { h.native_task((), |_, ()| ()) });
    let build = Program::build(queue.device(), "", "").map(drop);
    for refused in
        [task.map(drop), build, queue.device().native().map(drop), Event::default().native(queue.device()).map(drop)]
    {
        assert_fails(refused, ErrorKind::Unavailable, &format!("{} is not an OpenCL device", queue.device()));
    }
    Ok(())
}

#[test]
fn sub_devices_share_buffers_with_their_parent_or_are_refused() -> Result<()> {
    let device = Device::preferred()?;
    let units = device.max_compute_units();
    if device.max_sub_devices() == 0 {
        assert_fails(device.partition_equally(1), ErrorKind::Unavailable, "cannot be divided");
        return Ok(());
    }
    for parts in [&[][..], &[0], &[units, 1], &[usize::MAX, 2]] {
        assert_fails(device.partition_by_counts(parts), ErrorKind::Invalid, "cannot make parts");
    }
    assert_fails(device.partition_equally(0), ErrorKind::Invalid, "[0]");
    let (halves, uneven) = (device.partition_equally(units / 2)?, device.partition_by_counts(&[1, units - 1])?);
    assert!(halves == device.partition_equally(units / 2)? && halves[0] != halves[1] && device.parent().is_none());
    assert_eq!([&halves[1], &uneven[0], &uneven[1]].map(Device::max_compute_units), [units / 2, 1, units - 1]);

    let cells = Buffer::from_iter(0..1000u32);
    for part in [&halves[0], &halves[1], &device, &uneven[1]] {
        assert!(part.platform() == device.platform() && (*part == device || part.parent().as_ref() == Some(&device)));
        Queue::builder().device(part).build()?.parallel_for(1000, kernel!(|i| cells[i] *= 3))?;
    }
    assert!(cells.to_vec()?.into_iter().eq((0..1000).map(|i| i * 81)));
    Ok(())
}
