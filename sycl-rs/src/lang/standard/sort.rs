//! Sorting and searching slices.
//!
//! The host sorts by these bodies too, so equal elements end in one order on every device.

use std::cmp::Ordering;
use sycl_rs_macros::{builtin, extension};

/// Up to here std sorts by insertion too, which keeps equal elements in their order.
const SHORT: usize = 20;

struct Sort;

#[builtin]
impl Sort {
    #[derived]
    fn by_insertion<T>(slice: &mut [T], is_less: &mut impl FnMut(&T, &T) -> bool) {
        for next in 1..slice.len() {
            for at in (0..next).rev() {
                if !is_less(&slice[at + 1], &slice[at]) {
                    break;
                }
                slice.swap(at, at + 1);
            }
        }
    }

    /// Moves an element down a heap, until no child is greater.
    #[derived]
    fn sink<T>(heap: &mut [T], start: usize, is_less: &mut impl FnMut(&T, &T) -> bool) {
        let mut parent = start;
        while parent < heap.len() / 2 {
            let left = 2 * parent + 1;
            let child = left + usize::from(left + 1 < heap.len() && is_less(&heap[left], &heap[left + 1]));
            if !is_less(&heap[parent], &heap[child]) {
                break;
            }
            heap.swap(parent, child);
            parent = child;
        }
    }

    #[derived]
    fn unstably<T>(slice: &mut [T], is_less: &mut impl FnMut(&T, &T) -> bool) {
        if slice.len() <= SHORT {
            return Sort::by_insertion(slice, is_less);
        }
        for parent in (0..slice.len() / 2).rev() {
            Sort::sink(slice, parent, is_less);
        }
        for end in (1..slice.len()).rev() {
            slice.swap(0, end);
            Sort::sink(&mut slice[..end], 0, is_less);
        }
    }

    /// Sorting it all is one way to put an element in its place.
    #[derived]
    fn around<'s, T>(
        slice: &'s mut [T],
        position: usize,
        is_less: &mut impl FnMut(&T, &T) -> bool,
    ) -> (&'s mut [T], &'s mut T, &'s mut [T]) {
        assert!(position < slice.len(), "partition_at_index index greater than length of slice");
        Sort::unstably(slice, is_less);
        let (before, rest) = slice.split_at_mut(position);
        let (middle, after) = rest.split_at_mut(1);
        (before, &mut middle[0], after)
    }
}

#[extension(SortTwins)]
impl<T> [T] {
    #[derived]
    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        Sort::unstably(self, &mut |a: &T, b: &T| a < b);
    }

    #[derived]
    fn sort_unstable_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering) {
        let mut order = compare;
        Sort::unstably(self, &mut |a: &T, b: &T| order(a, b) == Ordering::Less);
    }

    #[derived]
    fn sort_unstable_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let mut key_of = key;
        Sort::unstably(self, &mut |a: &T, b: &T| key_of(a) < key_of(b));
    }

    #[derived]
    fn select_nth_unstable_by(
        &mut self,
        position: usize,
        compare: impl FnMut(&T, &T) -> Ordering,
    ) -> (&mut [T], &mut T, &mut [T]) {
        let mut order = compare;
        Sort::around(self, position, &mut |a: &T, b: &T| order(a, b) == Ordering::Less)
    }

    #[derived]
    fn select_nth_unstable(&mut self, position: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        Sort::around(self, position, &mut |a: &T, b: &T| a < b)
    }

    // A device has no heap for a merge, so these take quadratic time there.
    #[described]
    fn sort(&mut self)
    where
        T: Ord,
    {
        Sort::by_insertion(self, &mut |a: &T, b: &T| a < b);
    }

    #[described]
    fn sort_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering) {
        Sort::by_insertion(self, &mut |a: &T, b: &T| compare(a, b) == Ordering::Less);
    }

    #[described]
    fn sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        Sort::by_insertion(self, &mut |a: &T, b: &T| key(a) < key(b));
    }

    #[described]
    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.windows(2).all(|pair| &pair[0] <= &pair[1])
    }

    #[described]
    fn is_sorted_by<'a>(&'a self, are_in_order: impl FnMut(&'a T, &'a T) -> bool) -> bool
    where
        T: 'a,
    {
        self.windows(2).all(|pair| are_in_order(&pair[0], &pair[1]))
    }

    #[described]
    fn binary_search_by<'a>(&'a self, compare: impl FnMut(&'a T) -> Ordering) -> Result<usize, usize>
    where
        T: 'a,
    {
        if self.is_empty() {
            return Err(0);
        }
        // The last element that is not greater lies among these, if there is one.
        let mut first = 0;
        let mut count = self.len();
        while count > 1 {
            let middle = first + count / 2;
            let is_past = compare(&self[middle]) == Ordering::Greater;
            first = if is_past { first } else { middle };
            count -= count / 2;
        }
        match compare(&self[first]) {
            Ordering::Equal => Ok(first),
            order => Err(first + usize::from(order == Ordering::Less)),
        }
    }

    #[described]
    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|element| element.cmp(wanted))
    }

    #[described]
    fn binary_search_by_key<'a, K: Ord>(&'a self, wanted: &K, key: impl FnMut(&'a T) -> K) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|element| key(element).cmp(wanted))
    }

    #[described]
    fn partition_point(&self, is_before: impl FnMut(&T) -> bool) -> usize {
        let side = |is_left: bool| if is_left { Ordering::Less } else { Ordering::Greater };
        self.binary_search_by(|element| side(is_before(element))).unwrap_or_else(|at| at)
    }
}
