//! `group` and `nd_item`: every query, in one to three dimensions.

use sycl_rs::Result;
use sycl_rs::prelude::*;

fn unravel<const D: usize>(mut linear: usize, sides: [usize; D]) -> [usize; D] {
    let mut id = [0; D];
    for axis in (0..D).rev() {
        id[axis] = linear % sides[axis];
        linear /= sides[axis];
    }
    id
}

fn ravel<const D: usize>(id: [usize; D], sides: [usize; D]) -> usize {
    (0..D).fold(0, |outer, axis| outer * sides[axis] + id[axis])
}

fn check_queries<const D: usize>(range: NdRange<D>, global: [usize; D], local: [usize; D]) -> Result<()> {
    let items: usize = global.iter().product();
    let by_axis = Buffer::<[[usize; 10]; D]>::new(items)?;
    let linear = Buffer::<[usize; 7]>::new(items)?;
    let record = kernel!(|item: NdItem<D>| {
        let (copy, group) = (item, item.group());
        let at = copy.global_linear_id();
        for axis in 0..D {
            by_axis[at][axis] = [
                item.global_id(axis),
                item.global_range(axis),
                item.local_id(axis),
                item.local_range(axis),
                item.group_id(axis),
                item.group_range(axis),
                group.local_id(axis),
                group.local_range(axis),
                group.group_id(axis),
                group.group_range(axis),
            ];
        }
        linear[at] = [
            item.local_linear_id(),
            item.local_linear_range(),
            item.group_linear_id(),
            group.local_linear_id(),
            group.local_linear_range(),
            group.group_linear_id(),
            group.leader() as usize,
        ];
    });
    Queue::new()?.parallel_for(range, record)?;

    let groups: [usize; D] = std::array::from_fn(|axis| global[axis] / local[axis]);
    for (at, (by_axis, linear)) in by_axis.to_vec()?.into_iter().zip(linear.to_vec()?).enumerate() {
        let id = unravel(at, global);
        let within: [usize; D] = std::array::from_fn(|axis| id[axis] % local[axis]);
        let group: [usize; D] = std::array::from_fn(|axis| id[axis] / local[axis]);
        for axis in 0..D {
            let of_group = [within[axis], local[axis], group[axis], groups[axis]];
            assert_eq!(by_axis[axis][..], [&[id[axis], global[axis]][..], &of_group, &of_group].concat());
        }
        let of_group = [ravel(within, local), local.iter().product(), ravel(group, groups)];
        assert_eq!(linear[..], [&of_group[..], &of_group, &[usize::from(within == [0; D])]].concat());
    }
    Ok(())
}

#[test]
fn an_item_and_its_group_know_their_places() -> Result<()> {
    check_queries(NdRange::new(12, 4), [12], [4])?;
    check_queries(NdRange::new([4, 9], [2, 3]), [4, 9], [2, 3])?;
    check_queries(NdRange::new([4, 3, 10], [2, 3, 5]), [4, 3, 10], [2, 3, 5])
}

#[device]
struct Mirror<'m> {
    item: NdItem<1>,
    cells: LocalAccessor<'m, usize, 1>,
}

#[device]
impl Mirror<'_> {
    fn reflect(&self, value: usize) -> usize {
        let own = self.item.local_id(0);
        self.cells[own] = value;
        self.item.barrier();
        let reflected = self.cells[self.cells.len() - 1 - own];
        self.item.barrier();
        reflected
    }
}

#[test]
fn closures_and_structs_reach_barriers_too() -> Result<()> {
    let results = Buffer::<[usize; 3]>::new(4)?;
    Queue::new()?.submit(|h| {
        let cells = h.local::<usize, 1>(4);
        h.parallel_for(
            NdRange::new(4, 4),
            kernel!(|item: NdItem<1>| {
                let id = item.local_id(0);
                let total = |value: usize| item.group().reduce(value, Plus);
                let halving = [2, 1].iter().fold(id, |sum, &gap| sum + item.sub_group().permute_by_xor(sum, gap));
                results[id] = [Mirror { item, cells }.reflect(10 * id), total(total(id)), halving];
            }),
        )
    })?;
    assert_eq!(results.to_vec()?, [[30, 24, 6], [20, 24, 6], [10, 24, 6], [0, 24, 6]]);
    Ok(())
}
