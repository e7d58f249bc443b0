//! `kernel`, `kernel_args`, `invoke`, `is_device_copyable` and `full_feature_set`: what a kernel is given, and its queries.

use std::fmt::Debug;
use sycl_rs::prelude::*;
use sycl_rs::{DeviceValue, Result};
use sycl_rs_tests::is_opencl;

#[test]
fn a_compiled_kernel_describes_itself() -> Result<()> {
    const WORDS: usize = 500;
    let queue = Queue::new()?;
    let sizes = Buffer::from(vec![3usize; 4]);
    let probe = kernel!(
        #[name = "probe"]
        #[sub_group_size(8)]
        |item: NdItem<1>| {
            let mut words = [0u32; WORDS];
            words[sizes[item.global_id(0)]] = item.sub_group().max_local_range() as u32;
            sizes[item.global_id(0)] = words[3] as usize;
        }
    );
    let compiled = queue.compile(NdRange::new(4, 4), probe)?.clone();
    queue.parallel_for(NdRange::new(4, 4), probe)?;
    assert_eq!((compiled.name(), compiled.sub_group_size(), sizes.to_vec()?), ("probe", 8, vec![8; 4]));

    let device = queue.device();
    let largest = compiled.max_work_group_size();
    assert!(largest <= device.max_work_group_size() && device.sub_group_sizes().contains(&compiled.sub_group_size()));
    assert_eq!(compiled.max_num_sub_groups(), largest.div_ceil(compiled.sub_group_size()));
    assert!((1..=device.max_work_group_size()).contains(&compiled.preferred_work_group_size_multiple()));
    // A driver may keep the array in registers, or not count it.
    let least_bytes = if is_opencl(device) { 0 } else { 4 * WORDS };
    assert!((least_bytes..64 << 10).contains(&compiled.private_mem_size()), "{}", compiled.private_mem_size());
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Inner {
    small: i8,
    wide: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Outer<T> {
    flag: bool,
    inner: [Inner; 2],
    last: T,
}

/// A value arrives whole as a capture, and as an element.
fn check_passing<T: DeviceCopy + PartialEq + Debug>(value: T) -> Result<()> {
    let stored = Buffer::from(vec![value]);
    let arrived = Buffer::new(2)?;
    Queue::new()?.single_task(kernel!(|| (arrived[0], arrived[1]) = (value, stored[0])))?;
    assert_eq!(arrived.to_vec()?, [value; 2]);
    Ok(())
}

#[test]
fn numbers_vectors_ids_and_nested_structs_are_parameters() -> Result<()> {
    let inner = [Inner { small: -3, wide: u64::MAX - 1 }, Inner { small: 4, wide: 5 }];
    check_passing(i16::MIN)?;
    check_passing([usize::MAX, 0, 7])?;
    check_passing(Float3::from_array([1.0, -2.0, 0.5]))?;
    check_passing(Outer { flag: true, inner, last: Int4::from_array([1, 2, 3, 4]) })?;
    check_passing([Outer { flag: false, inner, last: 9u8 }; 2])
}

#[test]
fn tuples_options_and_enums_of_values_are_parameters() -> Result<()> {
    #[device]
    #[derive(Clone, Copy, PartialEq)]
    enum Either {
        Number(i32),
        Pair(u8, f32),
    }
    fn tell_apart<T: DeviceValue + PartialEq>(values: [T; 2]) -> Result<usize> {
        Queue::new()?.reduce([2, 2], Plus, kernel!(|[a, b]| usize::from(values[a] == values[b])))
    }
    assert_eq!(tell_apart([(1u8, 2.0f32, 'a'), (1, 2.0, 'b')])?, 2);
    assert_eq!(tell_apart([Some((3, [4u16; 2])), None])?, 2);
    assert_eq!(tell_apart([Either::Number(1), Either::Pair(1, 0.0)])?, 2);
    Ok(())
}

/// A named kernel: a generic struct that holds its accessors.
#[device]
#[derive(Clone, Copy)]
struct Scale<'h, T: Scalar> {
    input: Accessor<'h, T, 1, ReadOnly>,
    output: Accessor<'h, T, 1, WriteOnly>,
    factor: T,
}

#[device]
impl<T: Scalar> Scale<'_, T> {
    fn run(self, at: usize) {
        self.output[at] = self.factor * self.input[at];
    }
}

fn check_functor<T: Scalar>() -> Result<()> {
    let input = Buffer::from_iter([1, 2, 3].map(u8::cast::<T>));
    let output = Buffer::new(3)?;
    Queue::new()?.submit(|h| {
        let scale = Scale { input: h.read(&input), output: h.write_no_init(&output), factor: 4u8.cast() };
        h.parallel_for(3, kernel!(|i| scale.run(i)))
    })?;
    assert_eq!(output.to_vec()?, [4, 8, 12].map(u8::cast::<T>));
    Ok(())
}

#[test]
fn a_generic_function_object_is_a_kernel_for_each_type() -> Result<()> {
    check_functor::<i8>()?;
    check_functor::<u64>()?;
    check_functor::<f32>()
}

#[test]
fn a_kernel_takes_the_address_of_a_constant() -> Result<()> {
    const VALUE: i32 = 42;
    const TABLE: &[i32] = &[5, 6, 7];
    let total = Queue::new()?.reduce(
        3,
        Plus,
        kernel!(|i| {
            let chosen = if i == 0 { &VALUE } else { &TABLE[i] };
            *chosen
        }),
    )?;
    assert_eq!(total, 55);
    Ok(())
}
