//! A kernel's captures, as its native code holds them.

use super::DeviceValue;
use super::facts::leaves_of;
use crate::compiler::{Captured, Type};

/// [`Held::describe`], for captures whose types are erased.
pub(crate) trait Described {
    fn described(&self) -> Vec<Captured>;
}

impl<H: Held> Described for H {
    fn described(&self) -> Vec<Captured> {
        let mut captures = Vec::new();
        self.describe(&mut captures);
        captures
    }
}

/// The memory behind one binding. Its shape and strides are aligned to the right.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub(crate) first: *mut u8,
    pub(crate) shape: [usize; 3],
    pub(crate) strides: [usize; 3],
    pub(crate) grant: Grant,
}

/// What native code may do with one binding. Its accessor enforces that, and faults on anything more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grant {
    /// Plain loads. No other thread can store to it.
    Read,
    /// Plain loads and stores. No other thread can touch it.
    Write,
    /// Plain loads and stores, of the element at the item's own id alone.
    OwnElement,
    /// Atomic loads.
    RacyRead,
    /// Atomic loads and stores.
    RacyWrite,
}

impl Grant {
    #[inline(always)]
    pub fn is_racy(self) -> bool {
        matches!(self, Self::RacyRead | Self::RacyWrite)
    }
}

/// Whether any grant of a launch is racy. A loop that is compiled for `Impossible` has no atomics, and can vectorise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Races {
    Impossible,
    Possible,
}

/// An item of a range, as its captures need to know it.
#[derive(Clone, Copy, Debug)]
pub struct RangeItem {
    /// Padded on the right.
    pub(crate) id: [usize; 3],
    pub(crate) dimensions: usize,
    /// Which partial result its values join, below [`LANES`].
    pub(crate) lane: usize,
}

/// The memory of the bindings that are still to come.
#[derive(Debug)]
pub struct Memories<'m>(pub(crate) &'m [Memory]);

impl<'m> Memories<'m> {
    #[inline(always)]
    pub(super) fn take(&mut self) -> &'m Memory {
        let next = &self.0[0];
        self.0 = &self.0[1..];
        next
    }
}

/// The partial results that a reducer keeps side by side. Neighbouring ids use different ones, so their loop vectorises.
pub(crate) const LANES: usize = 512;

/// One capture, or a list of them.
pub trait Held: Copy + Send + Sync + 'static {
    /// What one stretch of the range has reduced so far.
    type Partial: Default + Send + 'static;

    /// Whether it has a reducer with [`LANES`], and whether it has one without.
    const HAS_LANES: bool = false;
    const LACKS_LANES: bool = false;

    fn describe(&self, captures: &mut Vec<Captured>);

    /// Readies a copy for one stretch of the range. The copy must not outlive the memory or `partial`.
    #[inline(always)]
    fn bind(&mut self, _: &mut Memories<'_>, _: Races, _partial: &mut Self::Partial) {}

    /// Makes a bound copy the one that this item uses.
    #[inline(always)]
    fn enter(&mut self, _: RangeItem) {}

    /// Ends a stretch.
    #[inline(always)]
    fn join_lanes(_: &mut Self::Partial) {}

    /// Joins the result of the next stretch to this one's.
    fn merge(_: &mut Self::Partial, _next: Self::Partial) {}

    /// Stores the result of the whole range. `self` is bound.
    fn deliver(&self, _: Self::Partial) {}
}

/// The end of a list.
impl Held for () {
    type Partial = ();

    fn describe(&self, _: &mut Vec<Captured>) {}
}

impl<First: Held, Rest: Held> Held for (First, Rest) {
    type Partial = (First::Partial, Rest::Partial);

    const HAS_LANES: bool = First::HAS_LANES || Rest::HAS_LANES;
    const LACKS_LANES: bool = First::LACKS_LANES || Rest::LACKS_LANES;

    fn describe(&self, captures: &mut Vec<Captured>) {
        self.0.describe(captures);
        self.1.describe(captures);
    }

    #[inline(always)]
    fn bind(&mut self, memories: &mut Memories<'_>, races: Races, partial: &mut Self::Partial) {
        self.0.bind(memories, races, &mut partial.0);
        self.1.bind(memories, races, &mut partial.1);
    }

    #[inline(always)]
    fn enter(&mut self, item: RangeItem) {
        self.0.enter(item);
        self.1.enter(item);
    }

    #[inline(always)]
    fn join_lanes(partial: &mut Self::Partial) {
        First::join_lanes(&mut partial.0);
        Rest::join_lanes(&mut partial.1);
    }

    fn merge(partial: &mut Self::Partial, next: Self::Partial) {
        First::merge(&mut partial.0, next.0);
        Rest::merge(&mut partial.1, next.1);
    }

    fn deliver(&self, partial: Self::Partial) {
        self.0.deliver(partial.0);
        self.1.deliver(partial.1);
    }
}

/// A captured value. The body sees a reference to it if that is what the user's variable was.
#[derive(Clone, Copy, Debug)]
pub struct Plain<T, const BY_REFERENCE: bool> {
    pub(crate) value: T,
    pub(crate) is_constant: bool,
}

impl<T: Copy> Plain<T, false> {
    #[inline(always)]
    pub fn captured(&self) -> T {
        self.value
    }
}

impl<T> Plain<T, true> {
    #[inline(always)]
    pub fn captured(&self) -> &T {
        &self.value
    }
}

impl<T: DeviceValue + Send + Sync + 'static, const BY_REFERENCE: bool> Held for Plain<T, BY_REFERENCE> {
    type Partial = ();

    fn describe(&self, captures: &mut Vec<Captured>) {
        let ty = if BY_REFERENCE { Type::reference(T::device_type()) } else { T::device_type() };
        captures.push(Captured::Data { ty, constant: self.is_constant.then(|| leaves_of(&self.value)) });
    }
}

/// Where the value that a kernel returns goes.
pub trait Sink: Held {
    type Value;

    fn take(&self, value: Self::Value);
}

impl Sink for () {
    type Value = ();

    #[inline(always)]
    fn take(&self, (): ()) {}
}
