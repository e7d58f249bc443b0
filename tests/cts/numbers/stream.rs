//! The folder `stream`: what a kernel can format, and how. A fault's message is formatted as `println!`'s is, and can be read.
//!
//! That printed text reaches the process's output is tested by `process` and by `ported::kernels::auto_flush`.

use super::is_accepted;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// The values are captures, so they pass through the device.
macro_rules! assert_formats {
    ($needs:expr, $format:literal, $($name:ident = $value:expr),*) => {{
        $(let $name = $value;)*
        let queue = Queue::new()?;
        let launch = queue.single_task(kernel!(|| panic!($format, $($name),*)));
        let event = launch.as_ref().ok().cloned();
        if is_accepted(launch, $needs) {
            let error = event.unwrap().wait().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::KernelFault);
            assert!(error.to_string().contains(&format!($format, $($name),*)), "{error}");
        }
    }};
}

#[test]
fn every_type_is_shown_as_on_the_host() -> Result<()> {
    assert_formats!(&[], "{} {} {} {} {} {}", a = i8::MIN, b = i16::MIN, c = i32::MIN, d = i64::MIN, e = true, f = 'é');
    assert_formats!(&[], "{} {} {} {} {}", a = u8::MAX, b = u16::MAX, c = u32::MAX, d = u64::MAX, e = usize::MAX);
    assert_formats!(&[], "{} {:?} {:?}", a = 0.1f32, b = Float3::new(1.5, f32::NAN, -0.0), c = Uchar2::new(1, 2));
    assert_formats!(&[Aspect::Fp64], "{} {:?}", a = 0.1f64, b = Double2::new(1e300, f64::INFINITY));
    Ok(())
}

#[cfg(feature = "f16")]
#[test]
fn halves_are_shown_as_on_the_host() -> Result<()> {
    use sycl_rs::{bf16, f16};
    assert_formats!(&[], "{} {:.2e} {:?}", a = f16::PI, b = bf16::MAX, c = Half2::new(f16::MIN, f16::NAN));
    Ok(())
}

#[test]
fn manipulators_are_format_specifiers() -> Result<()> {
    assert_formats!(&[], "{:x} {:#x} {:o} {:#o} {:+} {:>7}", a = 255, b = 255, c = 8, d = 8, e = 5, f = -5);
    assert_formats!(&[], "{:.5} {:9.1} {:e} {:+.2e}", a = 5.0f32, b = 0.25f32, c = 1500.0f32, d = 0.015f32);
    Ok(())
}

#[test]
fn ids_and_ranges_are_shown() -> Result<()> {
    let launch = Queue::new()?.parallel_for(
        NdRange::new([4, 6], [2, 3]),
        kernel!(|item: NdItem<2>| {
            let id = [item.global_id(0), item.global_id(1)];
            let range = [item.local_range(0), item.local_range(1)];
            assert!(id != [3, 4], "item {id:?} of group {} of {range:?}", item.group_linear_id());
        }),
    )?;
    let error = launch.wait().unwrap_err();
    assert!(error.to_string().contains("item [3, 4] of group 3 of [2, 3]"), "{error}");
    Ok(())
}
