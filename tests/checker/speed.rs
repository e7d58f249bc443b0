//! The counts that explain speed, against figures worked out from the model.

use super::*;
use sycl_rs::Direction;
use sycl_rs::checker::{Counts, Report};

fn report(launch: impl FnOnce(&Queue) -> Result<Event>) -> Result<Report> {
    let checker = Checker::new(3);
    launch(&queue_on(&checker)?)?.wait()?;
    Ok(checker.report())
}

fn total(launch: impl FnOnce(&Queue) -> Result<Event>) -> Result<Counts> {
    Ok(report(launch)?.kernels()[0].total())
}

#[test]
fn coalescing_is_the_share_of_the_sectors_that_were_needed() -> Result<()> {
    let (from, to) = (Buffer::<f32>::new(4096)?, Buffer::<f32>::new(64)?);
    for (stride, shift, flip, share) in [
        (1, 0, 0, 1.0),
        (1, 0, 21, 1.0),
        (0, 0, 0, 1.0),
        (1, 1, 0, 0.8),
        (2, 0, 0, 0.5),
        (8, 0, 0, 0.125),
        (63, 0, 5, 0.125),
    ] {
        let counts = total(|queue| queue.parallel_for(64, kernel!(|i| to[i] = from[(i ^ flip) * stride + shift])))?;
        assert_eq!((counts.load_coalescing(), counts.store_coalescing()), (share, 1.0), "{stride} {shift}");
        assert_eq!((counts.global_loads, counts.global_stores, counts.branches), (64, 64, 0));
    }
    let (vectors, arrays) = (from.reinterpret::<Float4>()?, from.reinterpret::<[f32; 4]>()?);
    let whole = total(|queue| queue.parallel_for(64, kernel!(|i| vectors[i] *= 2.0)))?;
    let parts = total(|queue| queue.parallel_for(64, kernel!(|i| (0..4).for_each(|at| arrays[i][at] *= 2.0))))?;
    assert_eq!([whole, parts].map(|counts| (counts.global_loads, counts.coalescing())), [(64, 1.0), (256, 0.25)]);
    Ok(())
}

#[test]
fn bank_conflicts_are_the_extra_turns() -> Result<()> {
    fn conflicts<T: Scalar>(stride: usize) -> Result<u64> {
        let counts = total(|queue| {
            queue.submit(|h| {
                let cells = h.local::<T, 1>(32 * stride);
                h.parallel_for(
                    NdRange::new(32, 32),
                    kernel!(|item: NdItem<1>| cells[item.local_id(0) * stride] = T::ZERO),
                )
            })
        })?;
        assert_eq!((counts.local_stores, counts.global_stores), (32, 0));
        Ok(counts.bank_conflicts)
    }
    assert_eq!([1, 2, 3, 8, 32, 33].map(conflicts::<f32>).map(Result::unwrap), [0, 1, 0, 7, 31, 0]);
    assert_eq!([1, 4, 8].map(conflicts::<u8>).map(Result::unwrap), [0, 0, 1]);
    assert_eq!([1, 2, 16].map(conflicts::<f64>).map(Result::unwrap), [0, 2, 30]);
    Ok(())
}

#[test]
fn a_swizzle_spreads_a_column_over_the_banks() -> Result<()> {
    fn conflicts<T: DeviceCopy + Default>(columns: usize) -> Result<[u64; 2]> {
        let down_a_column = |is_swizzled: bool| {
            total(|queue| {
                queue.submit(|h| {
                    let plain = h.local::<T, 2>([32, columns]);
                    let (swizzled, zero) = (sycl_rs::Swizzled::new(plain), T::default());
                    h.parallel_for(
                        NdRange::new(32, 32),
                        kernel!(|item: NdItem<1>| {
                            let index = [item.local_id(0), 1];
                            if is_swizzled { swizzled.set(index, zero) } else { plain[index] = zero }
                        }),
                    )
                })
            })
        };
        Ok([down_a_column(false)?.bank_conflicts, down_a_column(true)?.bank_conflicts])
    }
    assert_eq!([32, 64, 12].map(conflicts::<f32>).map(Result::unwrap), [[31, 0], [31, 0], [3, 0]]);
    assert_eq!([4, 16].map(conflicts::<Float4>).map(Result::unwrap), [[12, 0], [28, 0]]);
    Ok(())
}

#[test]
fn a_branch_diverges_if_one_sub_group_goes_both_ways() -> Result<()> {
    let out = Buffer::<usize>::new(128)?;
    for (run, divergent) in [(1usize, 4), (32, 0), (48, 1)] {
        let choose = kernel!(|i| {
            if (i / run) & 1 == 0 {
                out[i] = 1;
            }
        });
        let counts = total(|queue| queue.parallel_for(128, choose))?;
        assert_eq!((counts.branches, counts.divergent_branches), (4, divergent));
    }
    // Some leave at each of the tests but the last, where all the rest do.
    let counts = total(|queue| queue.parallel_for(32, kernel!(|i| (0..i % 4).for_each(|round| out[i] = round))))?;
    assert_eq!((counts.branches, counts.divergent_branches, counts.global_stores), (4, 3, 48));
    Ok(())
}

#[test]
fn the_loops_inside_a_method_or_an_array_are_no_branches_of_the_users() -> Result<()> {
    let (rows, out) = (Buffer::<[u32; 40]>::new(64)?, Buffer::<f32>::new(64)?);
    let compute = kernel!(|i| {
        let mut row = [0u32; 40];
        row[i % 40] = (i as u32).isqrt().pow(i as u32 % 3) + (i as u32 + 1).ilog10();
        rows[i] = row;
        out[i] = 1.5f32.powi(i as i32);
    });
    let counts = total(|queue| queue.parallel_for(64, compute))?;
    assert_eq!((counts.branches, counts.global_stores), (0, 64 * 41));
    Ok(())
}

#[test]
fn a_reductions_own_work_is_not_counted() -> Result<()> {
    let (checker, values) = (Checker::new(0), Buffer::from(vec![1u32; 1024]));
    assert_eq!(queue_on(&checker)?.reduce(1024, Plus, kernel!(|i| values[i]))?, 1024);
    let counts = checker.report().kernels()[0].total();
    assert_eq!((counts.global_loads, counts.coalescing()), (1024, 1.0));
    assert_eq!((counts.global_stores, counts.local_loads, counts.branches), (0, 0, 0));
    Ok(())
}

#[test]
fn a_report_is_a_table_by_line_with_advice() -> Result<()> {
    let (from, to) = (Buffer::<f32, 2>::new([32, 32])?, Buffer::from(vec![0.0; 1024]).reshape([32, 32])?);
    let first = line!() + 4;
    let report = report(|queue| {
        queue.submit(|h| {
            let tile = h.local::<f32, 2>([32, 32]);
            let transpose = kernel!(
                #[name = "transpose"]
                |item: NdItem<2>| {
                    let (y, x) = (item.local_id(0), item.local_id(1));
                    tile[[x, y]] = from[[y, x]];
                    item.barrier();
                    to[[x, y]] = tile[[y, x]];
                }
            );
            h.parallel_for(NdRange::new([32, 32], [32, 32]), transpose)
        })
    })?;
    let [load, store] = [first + 4, first + 6];
    let text = report.to_string();
    let (title, rest) = text.split_once('\n').unwrap();
    assert!(title.starts_with("kernel `transpose` at ") && title.ends_with(": 1 launch, 1024 work-items"), "{title}");
    let gap = " ".repeat(load.to_string().len());
    let expected = format!(
        "       {gap}  loads  coalesced  stores  coalesced  local loads  local stores  bank conflicts
  line {load}   1024       100%                                          1024             992
  line {store}                      1024        12%         1024                             0
  line {load}: items queue for one bank of local memory; pad each row by one element, or use a stride of 1
  line {store}: stores use 12% of the bytes moved; let neighbouring items touch neighbouring elements

transfers that `write_no_init` would have saved:
  4096 bytes of `to` were uploaded, and kernel `transpose` replaced them unread
"
    );
    assert_eq!(rest, expected, "\n{rest}");
    Ok(())
}

#[test]
fn an_upload_is_needless_only_if_all_of_it_is_replaced_unread() -> Result<()> {
    let needless = |launch: &dyn Fn(&Queue, &Buffer<u32>) -> Result<Event>| {
        let report = report(|queue| launch(queue, &Buffer::from(vec![1; 20_000]))).unwrap();
        Vec::from_iter(report.needless_transfers().iter().map(|upload| (upload.direction(), upload.bytes())))
    };
    let set = |queue: &Queue, cells: &Buffer<u32>, count| queue.parallel_for(count, kernel!(|i| cells[i] = 2));
    assert_eq!(needless(&|queue, cells| set(queue, cells, 20_000)), [(Direction::Upload, 80_000)]);
    assert_eq!(needless(&|queue, cells| set(queue, &cells.sub_buffer(5..10)?, 5)), [(Direction::Upload, 20)]);
    assert_eq!(needless(&|queue, _| set(queue, &Buffer::new(8)?, 8)), [(Direction::Zero, 32)]);
    assert_eq!(needless(&|queue, cells| set(queue, cells, 19_999)), []);
    assert_eq!(needless(&|queue, cells| queue.parallel_for(20_000, kernel!(|i| cells[i] += 1))), []);
    assert_eq!(needless(&|queue, cells| set(queue, cells, 1).and_then(|_| set(queue, cells, 20_000))), []);
    assert_eq!(
        needless(&|queue, cells| queue
            .copy_from_slice(&vec![3; 20_000], cells)
            .and_then(|_| set(queue, cells, 20_000))),
        []
    );
    let add_up = |queue: &Queue, cells: &Buffer<u32>| {
        let add_up = kernel!(|i| {
            cells[i] = 0;
            cells[i] += 1;
        });
        queue.parallel_for(20_000, add_up)
    };
    assert_eq!(needless(&add_up), [(Direction::Upload, 80_000)]);
    let copy = |queue: &Queue, cells: &Buffer<u32>, start: usize| {
        let (to, from) = (cells.sub_buffer(0..5)?, cells.sub_buffer(start..start + 5)?);
        queue.parallel_for(5, kernel!(|i| to[i] = from[i]))
    };
    assert_eq!(needless(&|queue, cells| copy(queue, cells, 5)), [(Direction::Upload, 20)]);
    assert_eq!(needless(&|queue, cells| copy(queue, cells, 0)), []);
    let discard = |queue: &Queue, cells: &Buffer<u32>| {
        queue.submit(|h| {
            let cells = h.write_no_init(cells);
            h.parallel_for(20_000, kernel!(|i| cells[i] = 2))
        })
    };
    assert_eq!(needless(&discard), []);
    Ok(())
}
