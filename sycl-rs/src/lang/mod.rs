//! What a kernel body calls.

use std::marker::PhantomData;

/// An element of a buffer: every bit pattern is valid.
///
/// # Safety
/// Derive it.
pub unsafe trait DeviceCopy: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const PADDED: bool = false;
}
macro_rules! scalars { ($($t:ty)*) => { $(
    // SAFETY: every bit pattern is a number.
    unsafe impl DeviceCopy for $t {}
)* } }
scalars!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);
// SAFETY: an array adds no bytes to its elements.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const PADDED: bool = T::PADDED;
}

/// The bytes of `value`, with zeros for its padding.
pub(crate) fn to_bytes<T: DeviceCopy>(value: &T) -> Vec<u8> {
    // SAFETY: no type with padding implements the trait yet.
    unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) }.to_vec()
}

/// A size or an index in `D` dimensions.
pub trait Shape<const D: usize>: Copy {
    #[doc(hidden)]
    fn to_array(self) -> [usize; D];
}
impl Shape<1> for usize {
    fn to_array(self) -> [usize; 1] {
        [self]
    }
}
macro_rules! shapes { ($($d:literal)*) => { $(impl Shape<$d> for [usize; $d] {
    fn to_array(self) -> Self { self }
})* } }
shapes!(1 2 3);

/// The mode of an accessor that reads.
#[derive(Clone, Copy, Debug)]
pub struct ReadOnly;
/// The mode of an accessor that writes.
#[derive(Clone, Copy, Debug)]
pub struct WriteOnly;
/// The mode of an accessor that reads and writes.
#[derive(Clone, Copy, Debug)]
pub struct ReadWrite;
/// An accessor's mode.
pub trait AccessMode: Copy + 'static {}
/// The modes that read.
pub trait Readable: AccessMode {}
/// The modes that write.
pub trait Writable: AccessMode {}
impl AccessMode for ReadOnly {}
impl AccessMode for WriteOnly {}
impl AccessMode for ReadWrite {}
impl Readable for ReadOnly {}
impl Readable for ReadWrite {}
impl Writable for WriteOnly {}
impl Writable for ReadWrite {}

/// Which requirement of which command group an accessor stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    /// Unique in the process, and never zero.
    pub group: u64,
    /// The position among the group's requirements.
    pub slot: usize,
}

/// A command's view of a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Accessor<'h, T, const D: usize = 1, M = ReadWrite> {
    origin: Origin,
    shape: [usize; D],
    marker: PhantomData<(&'h (), T, M)>,
}

impl<T, const D: usize, M> Accessor<'_, T, D, M> {
    pub(crate) fn new(origin: Origin, shape: [usize; D]) -> Self {
        Self { origin, shape, marker: PhantomData }
    }

    pub(crate) fn origin(&self) -> Origin {
        self.origin
    }

    /// The size in each dimension.
    pub fn shape(&self) -> [usize; D] {
        self.shape
    }
}
