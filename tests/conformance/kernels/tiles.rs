//! Tiles: their products for each type, their loads and stores, and their faults.

use super::assert_error;
use sycl_rs::prelude::*;
use sycl_rs::tile::{Right, Tile};
use sycl_rs::{ErrorKind, Result, Swizzled};

/// Small whole numbers, whose sums are exact in any order.
fn number(seed: usize, [row, column]: [usize; 2]) -> i32 {
    ((row * 31 + column * column * 7 + seed * (row + 1)) % 19) as i32 - 9
}

fn matrix<T: Scalar>(seed: usize, [rows, columns]: [usize; 2]) -> Result<Buffer<T, 2>> {
    let numbers = (0..rows * columns).map(|at| number(seed, [at / columns, at % columns]).cast());
    Buffer::from_iter(numbers).reshape([rows, columns])
}

fn tile_of<T: Scalar>(number: impl Fn(usize, usize) -> i32) -> Vec<T> {
    (0..256).map(|at| number(at / 16, at % 16).cast()).collect()
}

/// Two sub-groups each add a product to a tile of their own. No corner is aligned.
fn check_product<T: Scalar, S: Scalar>() -> Result<()> {
    let (a, b, c) = (matrix::<T>(1, [35, 19])?, matrix::<T>(2, [17, 21])?, matrix::<S>(3, [32, 16])?);
    Queue::new()?.parallel_for(
        NdRange::new(64, 64),
        kernel!(|item: NdItem<1>| {
            let (lanes, top) = (item.sub_group(), item.local_id(0) / 32 * 16);
            let sums = Tile::load(lanes, &c, [top, 0]);
            sums.mul_add(lanes, Tile::load(lanes, &a, [top + 3, 1]), Tile::load(lanes, &b, [1, 5])).store(
                lanes,
                &c,
                [top, 0],
            );
        }),
    )?;
    let expected = |at: usize| {
        let [row, column] = [at / 16, at % 16];
        number(3, [row, column])
            + (0..16).map(|z| number(1, [row + 3, z + 1]) * number(2, [z + 1, column + 5])).sum::<i32>()
    };
    assert_eq!(c.to_vec()?, Vec::from_iter((0..512).map(|at| expected(at).cast::<S>())));
    Ok(())
}

#[test]
fn bytes_and_singles_are_multiplied() -> Result<()> {
    check_product::<i8, i32>()?;
    check_product::<f32, f32>()
}

#[cfg(feature = "f16")]
#[test]
fn halves_are_multiplied() -> Result<()> {
    check_product::<sycl_rs::f16, f32>()?;
    check_product::<sycl_rs::bf16, f32>()
}

#[test]
fn singles_lose_bits_only_on_request() -> Result<()> {
    let results = Buffer::<f32, 2>::new([32, 16])?;
    let fine = 1.0 + 1.5 / 2048.0;
    Queue::new()?.parallel_for(
        NdRange::new(32, 32),
        kernel!(|item: NdItem<1>| {
            let lanes = item.sub_group();
            let left = Tile::from_fn(lanes, |[row, column]| fine * (1 << ((row + 3 * column) % 5)) as f32);
            let shift = Tile::<f32, Right>::from_fn(lanes, |[row, column]| ((row + 1) % 16 == column) as u8 as f32);
            Tile::splat(0.0).mul_add(lanes, left, shift).store(lanes, &results, [0, 0]);
            Tile::splat(0.0).mul_add_tf32(lanes, left, shift).store(lanes, &results, [16, 0]);
        }),
    )?;
    let scales = tile_of::<f32>(|row, column| 1 << ((row + 3 * ((column + 15) % 16)) % 5));
    let times = |factor: f32| Vec::from_iter(scales.iter().map(|scale| scale * factor));
    assert_eq!(results.to_vec()?, [times(fine), times(1.0 + 1.0 / 1024.0)].concat());
    Ok(())
}

/// Loads a tile in both roles and both ways, from swizzled vectors of eight.
fn check_swizzled_loads<T: Scalar>() -> Result<()> {
    let pieces = matrix::<T>(4, [24, 32])?.reinterpret::<Vector<T, 8>>()?.reshape([24, 4])?;
    let loaded = Buffer::<T, 2>::new([64, 16])?;
    Queue::new()?.submit(|h| {
        let shared = Swizzled::new(h.local::<Vector<T, 8>, 2>([24, 4]));
        h.parallel_for(
            NdRange::new(32, 32),
            kernel!(|item: NdItem<1>| {
                let (lanes, corner) = (item.sub_group(), [5, 8]);
                for at in (item.local_id(0)..96).step_by(32) {
                    shared.stage([at / 4, at % 4], &pieces, [at / 4, at % 4]);
                }
                item.group().wait_for_copies(0);
                Tile::<T>::load(lanes, &shared, corner).store(lanes, &loaded, [0, 0]);
                Tile::<T, Right>::load(lanes, &shared, corner).store(lanes, &loaded, [16, 0]);
                Tile::<T>::load_transposed(lanes, &shared, corner).store(lanes, &loaded, [32, 0]);
                Tile::<T, Right>::load_transposed(lanes, &shared, corner).store(lanes, &loaded, [48, 0]);
            }),
        )
    })?;
    let plain = tile_of::<T>(|row, column| number(4, [5 + row, 8 + column]));
    let transposed = tile_of::<T>(|row, column| number(4, [5 + column, 8 + row]));
    assert_eq!(loaded.to_vec()?, [&plain[..], &plain, &transposed, &transposed].concat());
    Ok(())
}

#[test]
fn tiles_come_from_swizzled_memory() -> Result<()> {
    #[cfg(feature = "f16")]
    check_swizzled_loads::<sycl_rs::f16>()?;
    check_swizzled_loads::<i8>()
}

/// Each sub-group multiplies its `K` left tiles with a block of swizzled memory, both as it is and transposed.
fn check_row<T: Scalar, S: Scalar, const N: usize, const K: usize>(
    items: usize,
    [rows, columns]: [usize; 2],
    corner: [usize; 2],
) -> Result<()> {
    let a = matrix::<T>(1, [items / 2, 16 * K])?;
    let pieces = matrix::<T>(2, [rows, columns])?.reinterpret::<Vector<T, 8>>()?.reshape([rows, columns / 8])?;
    let results = Buffer::<S, 2>::new([items, 16 * N])?;
    Queue::new()?.submit(|h| {
        // It shifts what follows it in local memory.
        let seeds = h.local::<S, 1>(3);
        let shared = Swizzled::new(h.local::<Vector<T, 8>, 2>(pieces.shape()));
        h.parallel_for(
            NdRange::new(items, items),
            kernel!(|item: NdItem<1>| {
                let lanes = item.sub_group();
                let top = 16 * lanes.group_id();
                let across = shared.shape()[1];
                for at in (item.local_id(0)..pieces.len()).step_by(items) {
                    shared.set([at / across, at % across], pieces[[at / across, at % across]]);
                }
                if item.local_id(0) == 0 {
                    seeds[2] = S::ONE;
                }
                item.barrier();
                let left: [Tile<T>; K] = std::array::from_fn(|at| Tile::load(lanes, &a, [top, 16 * at]));
                let ones = [Tile::splat(seeds[2]); N];
                let plain = Tile::mul_add_row(ones, item.group(), left, &shared, corner);
                let transposed = Tile::mul_add_row_transposed(ones, item.group(), left, &shared, corner);
                for at in 0..N {
                    plain[at].store(lanes, &results, [top, 16 * at]);
                    transposed[at].store(lanes, &results, [items / 2 + top, 16 * at]);
                }
            }),
        )
    })?;
    let expected = |at: usize| {
        let [row, column] = [at / (16 * N), at % (16 * N)];
        let right = |z: usize| match row < items / 2 {
            true => number(2, [corner[0] + z, corner[1] + column]),
            false => number(2, [corner[0] + column, corner[1] + z]),
        };
        1 + (0..16 * K).map(|z| number(1, [row % (items / 2), z]) * right(z)).sum::<i32>()
    };
    let expected = Vec::from_iter((0..results.len()).map(|at| expected(at).cast::<S>()));
    assert!(results.to_vec()? == expected, "{items} items, at {corner:?} of {rows} by {columns}");
    Ok(())
}

#[test]
fn a_row_of_tiles_is_multiplied_with_a_shared_block() -> Result<()> {
    check_row::<i8, i32, 2, 1>(64, [40, 40], [3, 8])
}

/// Where a device has `wgmma`, these cases take it or miss one of its conditions each.
#[cfg(feature = "f16")]
#[test]
fn a_row_of_halves_is_the_same_at_any_corner_and_in_any_group() -> Result<()> {
    use sycl_rs::{bf16, f16};
    for corner in [[0, 0], [8, 64], [4, 0], [8, 16], [0, 8]] {
        check_row::<f16, f32, 5, 2>(128, [96, 192], corner)?;
    }
    check_row::<f16, f32, 5, 2>(96, [96, 192], [0, 0])?;
    check_row::<f16, f32, 5, 2>(128, [96, 160], [0, 0])?;
    check_row::<bf16, f32, 1, 5>(256, [80, 128], [0, 0])
}

/// The items of a large group have few registers, and `wgmma` can spill none.
#[cfg(feature = "f16")]
#[test]
fn a_row_is_multiplied_in_a_large_group() -> Result<()> {
    let most_items = Queue::new()?.device().max_work_group_size();
    check_row::<sycl_rs::f16, f32, 3, 1>(most_items.min(1024), [48, 64], [0, 0])?;
    check_row::<sycl_rs::f16, f32, 8, 1>(most_items.min(640), [128, 128], [0, 0])
}

#[test]
fn a_second_call_from_one_line_needs_its_whole_team_too() -> Result<()> {
    let queue = Queue::new()?;
    let a = matrix::<i8>(1, [16, 16])?;
    let c = Buffer::<i32, 2>::new([16, 16])?;
    let rows = kernel!(|item: NdItem<1>| {
        let add = |sums: [Tile<i32>; 1]| Tile::mul_add_row(sums, item.group(), [Tile::splat(1i8)], &a, [0, 0]);
        let sums = add([Tile::splat(0)]);
        if item.sub_group().group_id() == 0 {
            add(sums)[0].store(item.sub_group(), &c, [0, 0]);
        }
    });
    let refusal = queue.parallel_for(NdRange::new(128, 128), rows).unwrap_err();
    assert_error(&refusal, ErrorKind::KernelNotSupported, &["tiles.rs:", "whole group", "branch"]);
    let stores = kernel!(|item: NdItem<1>| {
        let store = |number: i32| Tile::<i32>::splat(number).store(item.sub_group(), &c, [0, 0]);
        store(1);
        if item.local_id(0) == 0 {
            store(2);
        }
    });
    let refusal = queue.parallel_for(NdRange::new(32, 32), stores).unwrap_err();
    assert_error(&refusal, ErrorKind::KernelNotSupported, &["tiles.rs:", "store of a tile", "branch"]);
    Ok(())
}

/// Its block must be aligned more than any other local memory, and that may take no room.
#[cfg(feature = "f16")]
#[test]
fn a_row_leaves_all_other_local_memory_to_the_kernel() -> Result<()> {
    // Two blocks, the few numbers, the flags of a fault, and eight bytes for each item's collectives.
    const OTHER_BYTES: usize = 2 * 2048 + 128 + 128 + 8 * 128;
    let queue = Queue::new()?;
    let c = Buffer::<f32, 2>::new([64, 16])?;
    queue.submit(|h| {
        let few = h.local::<f32, 1>(32);
        let first = Swizzled::new(h.local::<Half8, 2>([16, 8]));
        let many = h.local::<f32, 1>((queue.device().max_local_mem_size() - OTHER_BYTES) / 4);
        let second = Swizzled::new(h.local::<Half8, 2>([16, 8]));
        let kernel = kernel!(|item: NdItem<1>| {
            let lanes = item.sub_group();
            let own = item.local_id(0);
            first.set([own / 8, own % 8], Half8::splat(sycl_rs::f16::ONE));
            second.set([own / 8, own % 8], Half8::splat(sycl_rs::f16::from_f32(2.0)));
            if own < 32 {
                few[own] = 100.0;
            }
            many[many.len() - 1 - own] = 1000.0;
            item.barrier();
            let left = [Tile::splat(sycl_rs::f16::ONE)];
            let sums = [Tile::splat(few[31 - own % 32] + many[many.len() - 128 + own])];
            let sums = Tile::mul_add_row(sums, item.group(), left, &first, [0, 0]);
            let [sums] = Tile::mul_add_row(sums, item.group(), left, &second, [0, 0]);
            sums.store(lanes, &c, [16 * lanes.group_id(), 0]);
        });
        h.parallel_for(NdRange::new(128, 128), kernel)
    })?;
    assert_eq!(c.to_vec()?, [1148.0; 64 * 16]);
    Ok(())
}

#[cfg(feature = "f16")]
#[test]
fn a_row_needs_its_whole_group_and_a_block_within_bounds() -> Result<()> {
    let queue = Queue::new()?;
    let c = Buffer::<f32, 2>::new([16, 16])?;
    let multiply = |corner: [usize; 2], step: usize, callers: usize| {
        queue.submit(|h| {
            let shared = Swizzled::new(h.local::<Half8, 2>([32, 8]));
            let kernel = kernel!(
                #[specialize(step, callers)]
                |item: NdItem<1>| {
                    let lanes = item.sub_group();
                    shared.set([item.local_id(0) / 4, item.local_id(0) % 4], Half8::splat(sycl_rs::f16::ONE));
                    shared.set([item.local_id(0) / 4, item.local_id(0) % 4 + 4], Half8::splat(sycl_rs::f16::ONE));
                    item.barrier();
                    let mut sums = [Tile::splat(0.0f32); 4];
                    if lanes.group_id() < callers {
                        let left = [Tile::splat(sycl_rs::f16::ONE); 2];
                        let corner = [corner[0] + step * lanes.group_id(), corner[1]];
                        sums = Tile::mul_add_row(sums, item.group(), left, &shared, corner);
                    }
                    item.barrier();
                    if lanes.group_id() == 0 {
                        sums[3].store(lanes, &c, [0, 0]);
                    }
                }
            );
            h.parallel_for(NdRange::new(128, 128), kernel)
        })
    };
    multiply([0, 0], 0, 4)?;
    assert_eq!(c.to_vec()?, [32.0; 256]);
    let refused = ErrorKind::KernelNotSupported;
    assert_error(&multiply([0, 0], 8, 4).unwrap_err(), refused, &["tiles.rs:", "different arguments"]);
    assert_error(&multiply([0, 0], 0, 3).unwrap_err(), refused, &["tiles.rs:", "branch"]);
    for corner in [[8, 0], [0, 64], [usize::MAX - 7, 0]] {
        let fault = multiply(corner, 0, 4)?.wait().unwrap_err();
        assert_error(&fault, ErrorKind::KernelFault, &["tiles.rs:", "a tile of 16 by 16", "out of bounds"]);
        c.clear_error();
    }
    Ok(())
}

#[test]
fn sums_become_the_next_left_factor() -> Result<()> {
    let result = Buffer::<i32, 2>::new([16, 16])?;
    Queue::new()?.parallel_for(
        NdRange::new(32, 32),
        kernel!(|item: NdItem<1>| {
            let lanes = item.sub_group();
            let shift = Tile::<i8, Right>::from_fn(lanes, |[row, column]| ((row + 1) % 16 == column) as i8);
            let mut tile = Tile::<i32>::from_fn(lanes, |[row, column]| (row * 5 + column) as i32);
            for _ in 0..3 {
                tile = Tile::splat(1).mul_add(lanes, tile.map(|sum| sum as i8), shift);
            }
            tile.zip_map(Tile::splat(2), |sum, factor: i32| sum * factor).store(lanes, &result, [0, 0]);
        }),
    )?;
    assert_eq!(result.to_vec()?, tile_of::<i32>(|row, column| 2 * (row * 5 + (column + 13) % 16 + 3) as i32));
    Ok(())
}

#[test]
fn a_tile_out_of_bounds_is_a_fault_that_hangs_nothing() -> Result<()> {
    let queue = Queue::new()?;
    let a = matrix::<i8>(1, [31, 16])?;
    let c = Buffer::<i32, 2>::new([16, 16])?;
    let line = line!();
    let fault = queue.parallel_for(
        NdRange::new(64, 64),
        kernel!(|item: NdItem<1>| {
            let lanes = item.sub_group();
            let left = Tile::load(lanes, &a, [16 * lanes.group_id(), 0]);
            let product = Tile::splat(0).mul_add(lanes, left, Tile::splat(1));
            item.barrier();
            if lanes.group_id() == 0 {
                product.store(lanes, &c, [0, 0]);
            }
        }),
    )?;
    let place = format!("tiles.rs:{}", line + 3);
    assert_error(
        &fault.wait().unwrap_err(),
        ErrorKind::KernelFault,
        &[&place, "at [16, 0] is out of bounds", "[31, 16]"],
    );
    Ok(())
}

#[cfg(feature = "f16")]
#[test]
fn so_is_one_in_swizzled_memory() -> Result<()> {
    let queue = Queue::new()?;
    for (corner, cause) in [([usize::MAX, 0], "out of bounds"), ([0, 8], "out of bounds"), ([0, 4], "inside a vector")]
    {
        let c = Buffer::<sycl_rs::f16, 2>::new([16, 16])?;
        let fault = queue.submit(|h| {
            let shared = Swizzled::new(h.local::<Half8, 2>([16, 2]));
            h.parallel_for(
                NdRange::new(32, 32),
                kernel!(|item: NdItem<1>| {
                    Tile::<sycl_rs::f16>::load(item.sub_group(), &shared, corner).store(item.sub_group(), &c, [0, 0]);
                    item.barrier();
                }),
            )
        })?;
        assert_error(&fault.wait().unwrap_err(), ErrorKind::KernelFault, &["tiles.rs:", cause]);
    }
    Ok(())
}

#[test]
fn a_tile_needs_a_whole_sub_group_and_one_corner() -> Result<()> {
    let queue = Queue::new()?;
    let c = Buffer::<i32, 2>::new([64, 16])?;
    let apart = kernel!(|item: NdItem<1>| Tile::<i32>::splat(1).store(item.sub_group(), &c, [item.local_id(0), 0]));
    let refusal = queue.parallel_for(NdRange::new(32, 32), apart).unwrap_err();
    assert_error(&refusal, ErrorKind::KernelNotSupported, &["tiles.rs:", "different corners"]);
    let short = queue.parallel_for(
        NdRange::new(20, 20),
        kernel!(|item: NdItem<1>| {
            let lanes = item.sub_group();
            Tile::splat(0).mul_add(lanes, Tile::splat(1i8), Tile::splat(1)).store(lanes, &c, [0, 0]);
        }),
    )?;
    assert_error(&short.wait().unwrap_err(), ErrorKind::KernelFault, &["tiles.rs:", "32 items"]);
    Ok(())
}

#[test]
fn all_items_of_a_sub_group_must_reach_a_store() -> Result<()> {
    let queue = Queue::new()?;
    let c = Buffer::<i32, 2>::new([16, 16])?;
    let store_by = |items: usize| {
        let store = kernel!(|item: NdItem<1>| {
            if item.local_id(0) < items {
                Tile::<i32>::splat(1).store(item.sub_group(), &c, [0, 0]);
            }
        });
        queue.parallel_for(NdRange::new(64, 64), store)
    };
    assert_error(&store_by(1).unwrap_err(), ErrorKind::KernelNotSupported, &["tiles.rs:", "store of a tile", "branch"]);
    store_by(32)?;
    assert_eq!(c.to_vec()?, [1; 256]);
    Ok(())
}
