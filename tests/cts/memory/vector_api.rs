//! `vector_api`, `vector_constructors`, `vector_swizzles` and `vector_swizzle_assignment`.

use super::assert_fault;
use std::array;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
fn a_vector_has_sycls_size_and_alignment_in_a_kernel_too() -> Result<()> {
    let sizes = on_device!(1, |_i| -> [usize; 4] {
        [size_of::<Char2>(), size_of::<Float3>(), align_of::<Short3>(), align_of::<Long16>()]
    });
    assert_eq!(sizes, [[2, 16, 8, 128]]);
    Ok(())
}

#[test]
fn a_vector_is_made_of_nothing_one_number_its_lanes_or_other_vectors() -> Result<()> {
    let made = on_device!(1, |i| -> [Int4; 5] {
        let one = i as i32 + 1;
        let pair = Int2::new(one, 2);
        let triple = Int3::new(pair.y(), 3, 4);
        [
            Int4::default(),
            Int4::splat(one),
            Int4::from_array([one, 2, 3, 4]),
            Int4::new(pair.x(), triple.x(), triple.y(), triple.z()),
            [pair, pair + 2].bit_cast::<Int4>(),
        ]
    });
    assert_eq!(made, [[[0; 4], [1; 4], [1, 2, 3, 4], [1, 2, 3, 4], [1, 2, 3, 4]].map(Int4::from_array)]);
    Ok(())
}

/// The digits of `code` in base 4, so that the codes below 256 are all the swizzles of four lanes.
#[device]
fn picks(code: usize) -> [usize; 4] {
    array::from_fn(|lane| code >> (2 * lane) & 3)
}

#[test]
fn every_swizzle_of_four_lanes_reads_and_assigns() -> Result<()> {
    const LANES: [f32; 4] = [10.0, 11.0, 12.0, 13.0];
    let results = on_device!(256, |code| -> [Float4; 2] {
        let mut assigned = Float4::splat(-1.0);
        assigned.set_swizzle(picks(code), Float4::from_array(LANES));
        [Float4::from_array(LANES).swizzle(picks(code)), assigned]
    });
    for (code, [read, assigned]) in results.into_iter().enumerate() {
        let mut expected = [-1.0; 4];
        for (pick, value) in picks(code).into_iter().zip(LANES) {
            expected[pick] = value;
        }
        assert_eq!(read.to_array(), picks(code).map(|pick| LANES[pick]));
        assert_eq!(assigned.to_array(), expected);
    }
    Ok(())
}

#[test]
fn swizzles_give_halves_change_the_width_and_nest() -> Result<()> {
    let vectors = Buffer::from(vec![Uchar16::from_array(array::from_fn(|lane| lane as u8))]);
    let results = on_device!(1, |i| -> [Uchar8; 3] {
        let high = vectors[i].swizzle::<8>(array::from_fn(|lane| 8 + lane));
        let odd = vectors[i].swizzle::<8>(array::from_fn(|lane| 2 * lane + 1));
        vectors[i].set_swizzle([15, 0, 7], high.swizzle([0, 1, 2]));
        vectors[i][1] += 40;
        [high, odd, odd.swizzle([7, 0]).swizzle([0, 0, 1, 1, 0, 1, 0, 1])]
    });
    let expected = [[8, 9, 10, 11, 12, 13, 14, 15], [1, 3, 5, 7, 9, 11, 13, 15], [15, 15, 1, 1, 15, 1, 15, 1]];
    assert_eq!(results, [expected.map(Uchar8::from_array)]);
    assert_eq!(vectors.to_vec()?[0].to_array(), [9, 41, 2, 3, 4, 5, 6, 10, 8, 9, 10, 11, 12, 13, 14, 8]);
    Ok(())
}

#[test]
fn a_swizzle_past_the_lanes_is_a_fault() -> Result<()> {
    let out = Buffer::<Int2>::new(4)?;
    let launch = Queue::new()?.parallel_for(4, kernel!(|i| out[i] = Int3::splat(1).swizzle([0, i])));
    assert_fault(launch, line!() - 1, "index 3 is out of bounds for the vector of length 3");
    Ok(())
}
