//! `bit_cast`, and `as` of `vector_api`.

use sycl_rs::Result;
use sycl_rs::prelude::*;

/// No two bytes are equal, and no float in them is a NaN, whose bits a device may change.
const BYTES: [u8; 16] = [0x81, 2, 0xc3, 4, 0x85, 6, 0x97, 0xa8, 9, 0x1a, 0xbb, 0x3c, 0xcd, 0x0e, 0xdf, 0x40];

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Mixed {
    small: i8,
    bytes: [u8; 1],
    half: i16,
    real: f32,
    pair: Int2,
}

/// Casts there and back in a kernel, and compares with the bytes that the buffers hold.
pub(super) fn keeps_bytes<T: DeviceCopy, U: DeviceCopy>() -> Result<()> {
    let from = Buffer::from_slice(&BYTES).reinterpret::<T>()?;
    let there = Buffer::<U>::new(from.len())?;
    let back = Buffer::<T>::new(from.len())?;
    let cast = kernel!(|i| {
        there[i] = from[i].bit_cast::<U>();
        back[i] = there[i].bit_cast();
    });
    Queue::new()?.parallel_for(from.len(), cast)?;
    assert_eq!(there.reinterpret::<u8>()?.to_vec()?, BYTES);
    assert_eq!(back.reinterpret::<u8>()?.to_vec()?, BYTES);
    Ok(())
}

#[test]
fn numbers_keep_their_bytes() -> Result<()> {
    keeps_bytes::<i8, u8>()?;
    keeps_bytes::<f32, i32>()?;
    keeps_bytes::<f64, usize>()
}

#[test]
fn vectors_arrays_and_structs_keep_their_bytes() -> Result<()> {
    keeps_bytes::<f32, Char4>()?;
    keeps_bytes::<Double2, Short8>()?;
    keeps_bytes::<Mixed, [u64; 2]>()?;
    keeps_bytes::<Mixed, [[i16; 2]; 4]>()?;
    keeps_bytes::<Float4, Marray<u8, 16>>()
}

#[test]
fn constants_flags_and_long_arrays_are_cast_too() -> Result<()> {
    let results = on_device!(2, |i| -> [u32; 3] {
        let long: [u16; 40] = std::array::from_fn(|at| (at * i) as u16);
        let flags = [true, i == 1, false, true].bit_cast::<u32>();
        [(-2.0f32).bit_cast(), flags, long.bit_cast::<[u32; 20]>()[19 * i]]
    });
    let last_pair = u32::from_ne_bytes([38u16.to_ne_bytes(), 39u16.to_ne_bytes()].concat().try_into().unwrap());
    let flags = |second| u32::from_ne_bytes([1, second, 0, 1]);
    assert_eq!(results, [[0xc000_0000, flags(0), 0], [0xc000_0000, flags(1), last_pair]]);
    Ok(())
}

#[test]
fn the_host_casts_alike() {
    let mixed = BYTES.bit_cast::<Mixed>();
    assert_eq!((mixed.small, mixed.real), (-127, f32::from_ne_bytes([0x85, 6, 0x97, 0xa8])));
    assert_eq!(mixed.bit_cast::<Uchar16>().to_array(), BYTES);
}
