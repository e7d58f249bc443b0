//! `opencl_interop`, and `kernel`'s queries and attributes for a kernel in OpenCL C. `conformance/interop` has the handles.

use super::assert_fails;
use sycl_rs::interop::Program;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, ItemRange, Result};
use sycl_rs_tests::is_opencl;

const SOURCE: &str = "
    __attribute__((work_group_size_hint(2, 1, 1), vec_type_hint(int4)))
    kernel void hinted(global int *out, int value) { out[get_global_id(0)] = value; }

    __attribute__((reqd_work_group_size(4, 2, 1)))
    kernel void required(global int *out) { out[0] = 0; }
";

#[test]
fn a_source_kernel_describes_itself_and_takes_usm_or_the_device_has_none() -> Result<()> {
    let queue = Queue::new()?;
    let program = Program::build(queue.device(), SOURCE, "");
    if !is_opencl(queue.device()) {
        assert_fails(program, ErrorKind::Unavailable, "OpenCL");
        return Ok(());
    }
    let program = program?;
    let hinted = program.kernel("hinted")?;
    let required = program.kernel("required")?;
    assert_eq!((hinted.num_args(), hinted.required_work_group_size()), (2, None));
    assert_eq!((required.num_args(), required.required_work_group_size()), (1, Some([1, 2, 4])));

    let out = queue.malloc_device::<i32>(4)?;
    let launch = |range: ItemRange| {
        // SAFETY: each item writes the element of its id, and both ranges below lie within the four.
        queue.submit(|h| unsafe { h.launch_source(&hinted, range, &[&h.write(&out), &7]) })
    };
    launch(ItemRange::new(3))?;
    assert_fails(launch(ItemRange::new(3).with_offset(1)), ErrorKind::NdRange, "cannot have an offset");
    assert_eq!(out.to_vec()?, [7, 7, 7, 0]);
    Ok(())
}
