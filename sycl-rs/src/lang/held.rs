//! A kernel's captures, as its native code holds them.

use super::DeviceValue;
use super::facts::leaves_of;
use super::fault::ungranted;
use crate::compiler::{Captured, Type};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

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
    /// Plain loads, and slices. Nothing stores to it.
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
pub trait Held: Copy + Send + Sync {
    /// What one stretch of the range has reduced so far.
    type Partial: Default + Send + 'static;

    /// Otherwise native code cannot hold it, and the host runs the IR.
    const IS_NATIVE: bool = true;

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

    const IS_NATIVE: bool = First::IS_NATIVE && Rest::IS_NATIVE;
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
///
/// A value that borrows may be gone by the time of the launch. Its bytes are then never read, since only the IR is run.
#[derive(Clone, Copy, Debug)]
pub struct Plain<T: Copy, const BY_REFERENCE: bool> {
    pub(crate) value: MaybeUninit<T>,
    pub(crate) is_constant: bool,
}

// SAFETY: the value is read only if it is plain.
unsafe impl<T: Copy, const BY_REFERENCE: bool> Send for Plain<T, BY_REFERENCE> {}
// SAFETY: as for `Send`.
unsafe impl<T: Copy, const BY_REFERENCE: bool> Sync for Plain<T, BY_REFERENCE> {}

impl<T: DeviceValue, const BY_REFERENCE: bool> Plain<T, BY_REFERENCE> {
    #[inline(always)]
    fn get(&self) -> &T {
        if !T::IS_PLAIN {
            ungranted();
        }
        // SAFETY: it is a copy of a value that is only numbers.
        unsafe { self.value.assume_init_ref() }
    }
}

impl<T: DeviceValue> Plain<T, false> {
    #[inline(always)]
    pub fn captured(&self) -> T {
        *self.get()
    }
}

impl<T: DeviceValue> Plain<T, true> {
    #[inline(always)]
    pub fn captured(&self) -> &T {
        self.get()
    }
}

impl<T: DeviceValue, const BY_REFERENCE: bool> Held for Plain<T, BY_REFERENCE> {
    type Partial = ();

    const IS_NATIVE: bool = T::IS_PLAIN;

    fn describe(&self, captures: &mut Vec<Captured>) {
        let ty = if BY_REFERENCE { Type::reference(T::device_type()) } else { T::device_type() };
        describe_data(ty, (self.is_constant && T::IS_PLAIN).then(|| leaves_of(self.get())), captures);
    }
}

/// A captured value that is not `Copy`. Only the IR has it.
#[derive(Debug)]
pub struct Opaque<T> {
    pub(crate) device_type: fn() -> Type,
    pub(crate) value: PhantomData<fn() -> T>,
}

impl<T> Clone for Opaque<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Opaque<T> {}

impl<T> Opaque<T> {
    pub fn captured(&self) -> T {
        ungranted()
    }
}

impl<T> Held for Opaque<T> {
    type Partial = ();

    const IS_NATIVE: bool = false;

    fn describe(&self, captures: &mut Vec<Captured>) {
        describe_data((self.device_type)(), None, captures);
    }
}

fn describe_data(ty: Type, constant: Option<Vec<u64>>, captures: &mut Vec<Captured>) {
    describe_accessors(&ty, captures);
    captures.push(Captured::Data { ty, constant });
}

fn describe_accessors(ty: &Type, captures: &mut Vec<Captured>) {
    match ty {
        Type::Accessor(ty) => captures.push(Captured::Accessor { ty: (**ty).clone(), same_as: None, is_part: true }),
        Type::Array(element, length) if element.holds_accessor() => {
            for _ in 0..*length {
                describe_accessors(element, captures);
            }
        }
        _ => {
            for inner in ty.inner() {
                describe_accessors(inner, captures);
            }
        }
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
