//! Local memory whose columns can be read without bank conflicts.

use super::elements::Access;
use super::fault::Site;
use super::{AccessMode, Accessor, DeviceCopy, LocalAccessor, Readable, Shape, Writable};
use sycl_rs_macros::{builtin, device};

/// One word of each bank of a GPU's local memory.
const LINE_BYTES: usize = 128;

/// A matrix in local memory, in which each row has its elements in another order.
///
/// Neighbouring items that read down a column of a plain matrix often meet in one bank, and take turns. Here a column lies in
/// different banks, and so does a row. Unlike padding, that costs no memory, and keeps every element aligned.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::Swizzled;
///
/// let square = Buffer::from_iter(0..1024u32).reshape([32, 32])?;
/// Queue::new()?.submit(|h| {
///     let block = Swizzled::new(h.local::<u32, 2>([32, 32]));
///     h.parallel_for(NdRange::new([8, 32], [8, 32]), kernel!(|item: NdItem<2>| {
///         let column = item.local_id(1);
///         for row in (item.local_id(0)..32).step_by(8) {
///             block.set([row, column], square[[row, column]]);
///         }
///         item.barrier();
///         for row in (item.local_id(0)..32).step_by(8) {
///             square[[row, column]] = block.get([column, row]);
///         }
///     }))
/// })?;
/// assert_eq!(square.to_vec()?[..3], [0, 32, 64]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Swizzled<'h, T: DeviceCopy> {
    pub(super) cells: LocalAccessor<'h, T, 2>,
}

#[builtin]
impl<'h, T: DeviceCopy> Swizzled<'h, T> {
    /// The same memory, of the same shape.
    #[derived]
    pub fn new(cells: LocalAccessor<'h, T, 2>) -> Self {
        Self { cells }
    }

    /// Its rows and its columns.
    #[derived]
    pub fn shape(&self) -> [usize; 2] {
        self.cells.shape()
    }

    /// One element. An index out of bounds is a fault, whose message has the column in the order of the memory.
    #[derived]
    pub fn get(&self, index: [usize; 2]) -> T {
        self.cells.read_cell(self.cells.swizzled_index(index))
    }

    /// Writes one element.
    #[derived]
    pub fn set(&self, index: [usize; 2], value: T) {
        self.cells.write_cell(self.cells.swizzled_index(index), value);
    }

    /// Begins a copy to one element. See [`LocalAccessor::stage`].
    #[derived]
    pub fn stage<const D: usize, M: Readable>(
        &self,
        to: [usize; 2],
        source: &Accessor<'_, T, D, M>,
        from: impl Shape<D>,
    ) {
        self.cells.stage(self.cells.swizzled_index(to), source, from);
    }
}

#[builtin]
impl<T: DeviceCopy, M: AccessMode> Accessor<'_, T, 2, M> {
    /// Where a swizzled matrix keeps an element. Elements change places within *runs*, so an index that is out of bounds stays so.
    ///
    /// With 16-byte elements a line has 8. Rows of 4 fill one two at a time, so rows 0 and 1 keep their order, rows 2 and
    /// 3 exchange their columns by 1, rows 4 and 5 by 2, and so on.
    #[derived]
    pub(super) fn swizzled_index(self, index: [usize; 2]) -> [usize; 2] {
        let [row, column] = index;
        let line = const { (LINE_BYTES / size_of::<T>().next_power_of_two()).next_power_of_two() };
        // The greatest power of two that divides both a row and a line.
        let either = self.shape()[1] | line;
        let run = either & either.wrapping_neg();
        [row, column ^ (row / (line / run) % run)]
    }

    /// Indexing, which a built-in's body lacks.
    pub(super) fn read_cell(&self, index: [usize; 2]) -> T {
        self.elements().checked(index, Access::Load, &Site::UNPLACED).get()
    }

    pub(super) fn write_cell(&self, index: [usize; 2], value: T)
    where
        M: Writable,
    {
        self.elements().checked(index, Access::Store, &Site::UNPLACED).set(value);
    }
}
