//! Host accessors, and the methods that ask for one.

use super::loan::Loan;
use super::region::Region;
use crate::backend::host;
use crate::lang::{DeviceCopy, ReadWrite};
use crate::runtime::{HostAccess, Mode, scheduler};
use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// Data on the host, as a slice in row-major order. In two or three dimensions it is also indexed by an array.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let grid = Buffer::<u32, 2>::new([2, 3])?;
/// grid.host_write()?[[1, 0]] = 7;
/// assert_eq!(*grid.host_read()?, [0, 0, 0, 7, 0, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// While it lives, commands that conflict with it wait in the graph; submitting them does not block. It stays on its
/// thread, so that a wait which it makes impossible is known and returns [`Deadlock`](crate::ErrorKind::Deadlock).
///
/// ```compile_fail,E0277
/// let held = sycl_rs::Buffer::from(vec![1]).host_read().unwrap();
/// std::thread::spawn(move || held[0]);
/// ```
///
/// # Panics
/// An index that is out of bounds panics, as for a slice.
#[doc(alias = "host_accessor")]
pub struct HostAccessor<T, const D: usize = 1, M = ReadWrite> {
    /// Dropped first, while the access still holds.
    loan: Loan,
    _access: HostAccess,
    shape: [usize; D],
    marker: PhantomData<(T, M)>,
}

impl<T: DeviceCopy, const D: usize, M> HostAccessor<T, D, M> {
    /// The region holds `T`, and `mode` is one that writes unless `M` is `ReadOnly`.
    pub(super) fn new(region: Region, mode: Mode) -> Result<Self> {
        super::recording::refuse_host_access(&region.allocation)?;
        let (shape, area, len) = (region.shape(), region.area(), region.len());
        let access = scheduler().access(&region.require(mode), Some(align_of::<T>()))?;
        // SAFETY: the access is the grant, and outlives the loan.
        let loan = unsafe { Loan::new(access.start(), area, len, align_of::<T>(), mode != Mode::Read)? };
        Ok(Self { loan, _access: access, shape, marker: PhantomData })
    }

    /// The size in each dimension.
    #[doc(alias = "get_range")]
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }

    #[track_caller]
    fn position(&self, index: [usize; D]) -> usize {
        let inside = index.iter().zip(self.shape).all(|(&at, size)| at < size);
        assert!(inside, "index out of bounds: the shape is {:?} but the index is {index:?}", self.shape);
        index.iter().zip(self.shape).fold(0, |position, (at, size)| position * size + at)
    }
}

/// `to_vec`, but on every core, and with an error in place of an abort.
pub(super) fn duplicate<T: DeviceCopy>(elements: &[T]) -> Result<Vec<T>> {
    let bytes = size_of_val(elements);
    let mut copy = Vec::new();
    let refused = |_| Error::new(ErrorKind::MemoryAllocation, format!("the host cannot allocate {bytes} bytes"));
    copy.try_reserve_exact(elements.len()).map_err(refused)?;
    // SAFETY: the new vector has room for the elements, which the copy initialises.
    unsafe {
        host::copy_bytes(elements.as_ptr().cast(), copy.spare_capacity_mut().as_mut_ptr().cast(), bytes);
        copy.set_len(elements.len());
    }
    Ok(copy)
}

impl<T: DeviceCopy, const D: usize, M> Deref for HostAccessor<T, D, M> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the graph keeps other writers away while the access lives.
        unsafe { &*self.loan.elements() }
    }
}

impl<T: DeviceCopy, const D: usize> DerefMut for HostAccessor<T, D, ReadWrite> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the graph keeps everyone else away while a writing access lives.
        unsafe { &mut *self.loan.elements() }
    }
}

// One dimension has no `Index` of its own, so that ranges reach the slice's.
macro_rules! index_by_array {
    ($($d:literal)*) => {$(
        impl<T: DeviceCopy, M> Index<[usize; $d]> for HostAccessor<T, $d, M> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: [usize; $d]) -> &T {
                &(**self)[self.position(index)]
            }
        }

        impl<T: DeviceCopy> IndexMut<[usize; $d]> for HostAccessor<T, $d, ReadWrite> {
            #[track_caller]
            fn index_mut(&mut self, index: [usize; $d]) -> &mut T {
                let position = self.position(index);
                &mut (**self)[position]
            }
        }
    )*};
}
index_by_array!(2 3);

impl<T: DeviceCopy + fmt::Debug, const D: usize, M> fmt::Debug for HostAccessor<T, D, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// The methods by which the host reaches a type's data. The type has elements `T` and implements `Locate`.
macro_rules! host_methods {
    ($d:tt) => {
        /// Waits for the commands that write the data, and lends it for reading.
        ///
        /// # Errors
        /// [`DependencyFailed`](crate::ErrorKind::DependencyFailed) if a command that was to write it failed,
        /// [`Deadlock`](crate::ErrorKind::Deadlock) if the wait is behind this thread's own host accessor or host task,
        /// [`MemoryAllocation`](crate::ErrorKind::MemoryAllocation) if the host has no room for it, and
        /// [`Invalid`](crate::ErrorKind::Invalid) for a window that is not within its buffer.
        #[doc(alias = "get_host_access")]
        pub fn host_read(&self) -> crate::Result<crate::HostAccessor<T, $d, crate::ReadOnly>> {
            crate::HostAccessor::new(self.locate()?, crate::runtime::Mode::Read)
        }

        /// Waits for the commands that use the data, and lends it for reading and writing.
        ///
        /// # Errors
        /// As for [`host_read`](Self::host_read).
        pub fn host_write(&self) -> crate::Result<crate::HostAccessor<T, $d>> {
            crate::HostAccessor::new(self.locate()?, crate::runtime::Mode::Update)
        }

        /// Like [`host_write`](Self::host_write), but to replace the data: nothing is fetched, an earlier failure does
        /// not matter, and the elements hold unspecified values until they are written.
        ///
        /// # Errors
        /// As for [`host_read`](Self::host_read), but never `DependencyFailed`.
        pub fn host_write_no_init(&self) -> crate::Result<crate::HostAccessor<T, $d>> {
            crate::HostAccessor::new(self.locate()?, crate::runtime::Mode::Overwrite)
        }
    };
}

pub(super) use host_methods;
