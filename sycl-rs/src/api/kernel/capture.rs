//! What `kernel!` calls to take its captures and to hand over its closure.

#![expect(missing_debug_implementations, reason = "only the macro's output holds these types")]

use super::cache::Values;
use crate::api::{BoundBuffer, Buffer, Region, Usm};
use crate::backend::host::native::{GroupKernel, NativeKernel, RangeKernel};
use crate::compiler::ir::{LaunchKind, Options};
use crate::compiler::{Binding, Description, ReducerType, limits};
use crate::lang::facts::{Mode, describe};
use crate::lang::fault::Site;
use crate::lang::held::{Held, Plain, Sink};
use crate::lang::twin::Faithful;
use crate::lang::{
    AccessMode, Accessor, ArrayReducer, DeviceCopy, DeviceValue, Encoder, NdItem, Operation, Origin, PlainId, Reducer,
    aligned_right,
};
use crate::{Error, ErrorKind, Result};
use smallvec::SmallVec;
use std::any::TypeId;
use std::marker::PhantomData;

/// Where one binding's memory comes from.
pub(super) enum Source {
    Accessor(Origin),
    Reducer(Origin),
    Local(Binding),
    Buffer(Region),
}

/// The captures of one launch, apart from their types.
#[derive(Default)]
pub struct Collected {
    pub(super) leaves: Encoder,
    pub(super) sources: SmallVec<[Source; 3]>,
    /// What the compiled kernel depends on beyond the closure's type.
    pub(super) key: SmallVec<[u64; 4]>,
    pub(super) values: Values,
}

/// The argument of a kernel's outer closure.
pub struct Environment<Id, S> {
    sink: S,
    id: PhantomData<fn(Id)>,
}

impl<Id, S> Environment<Id, S> {
    pub(super) fn new(sink: S) -> Self {
        Self { sink, id: PhantomData }
    }
}

/// What a kernel's outer closure returns.
pub struct Prepared(pub(super) Result<Taken>);

/// A kernel with its captures taken.
pub(super) struct Taken {
    pub(super) site: &'static Site,
    pub(super) closure: TypeId,
    pub(super) kind: LaunchKind,
    pub(super) options: Options,
    pub(super) collected: Collected,
    pub(super) describe: fn() -> Description,
    pub(super) native: Box<dyn NativeKernel>,
}

/// [`Capture`], behind a choice of two implementations. With only one, rustc would take it for a type that does not
/// fit, and go on to report each of its consequences.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture a value of type `{Self}`",
    label = "not available on a device",
    note = "a kernel captures buffers, accessors, reducers and plain values; move a `Vec` or a slice into a `Buffer`, \
            give a struct `#[derive(DeviceCopy)]` or `#[device]`, and wrap a function in a closure"
)]
pub trait Capturable<const CHOICE: bool, H> {
    fn take(&self, collected: &mut Collected) -> H;
}

#[diagnostic::do_not_recommend]
impl<T: Capture<Held = H>, H> Capturable<true, H> for T {
    fn take(&self, collected: &mut Collected) -> H {
        self.capture(collected)
    }
}

pub trait Nothing {}

#[diagnostic::do_not_recommend]
impl<T: Nothing> Capturable<false, ()> for T {
    fn take(&self, _: &mut Collected) {}
}

pub trait Capture {
    type Held: Held;

    fn capture(&self, collected: &mut Collected) -> Self::Held;
}

// One blanket implementation, so that a literal's type can stay open until the body fixes it.
#[diagnostic::do_not_recommend]
impl<T: DeviceValue + Send + Sync + 'static> Capture for T {
    type Held = Plain<T, false>;

    fn capture(&self, collected: &mut Collected) -> Self::Held {
        self.encode_leaves(&mut collected.leaves);
        Plain { value: *self, is_constant: false }
    }
}

/// The target of a captured reference.
#[repr(transparent)]
pub struct Referenced<T>(T);

#[diagnostic::do_not_recommend]
impl<T: DeviceValue + Send + Sync + 'static> Capture for Referenced<T> {
    type Held = Plain<T, true>;

    fn capture(&self, collected: &mut Collected) -> Self::Held {
        Plain { value: self.0.capture(collected).value, is_constant: false }
    }
}

/// Tells a reference to a plain value from any other capture, by the order in which methods are resolved.
pub struct Peeked<'v, T>(&'v T);

/// A method, because rustc reports nothing further about a method of a variable that it cannot find.
pub trait Peek<'v, T> {
    fn peek_capture(self) -> Peeked<'v, T>;
}

impl<'v, T> Peek<'v, T> for &'v T {
    fn peek_capture(self) -> Peeked<'v, T> {
        Peeked(self)
    }
}

pub trait PeekReference<'v, T> {
    fn capturable(self) -> &'v Referenced<T>;
}

impl<'v, T: DeviceValue> PeekReference<'v, T> for Peeked<'v, &T> {
    fn capturable(self) -> &'v Referenced<T> {
        // SAFETY: the wrapper is transparent.
        unsafe { &*std::ptr::from_ref::<T>(*self.0).cast() }
    }
}

pub trait PeekValue<'v, T> {
    fn capturable(&self) -> &'v T;
}

impl<'v, T> PeekValue<'v, T> for Peeked<'v, T> {
    fn capturable(&self) -> &'v T {
        self.0
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy, const D: usize, M: AccessMode> Capture for Accessor<'_, T, D, M> {
    type Held = Accessor<'static, T, D, M>;

    fn capture(&self, collected: &mut Collected) -> Self::Held {
        let origin = self.origin();
        collected.sources.push(match origin {
            Origin::Local { identity } => Source::Local(Binding::Local {
                identity,
                shape: aligned_right(self.shape()),
                element_bytes: size_of::<T>(),
            }),
            _ => Source::Accessor(origin),
        });
        Accessor::new(origin, self.shape())
    }
}

macro_rules! memory {
    ($([$($generics:tt)*] $ty:ty: $dimensions:tt;)*) => {$(
        memory!(@one [$($generics)*] $ty, $dimensions);
        memory!(@one [$($generics)*] &$ty, $dimensions);
        memory!(@one [$($generics)*] &&$ty, $dimensions);
        memory!(@one [$($generics)*] &mut $ty, $dimensions);
    )*};
    (@one [$($generics:tt)*] $ty:ty, $dimensions:tt) => {
        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy, $($generics)*> Capture for $ty {
            type Held = Accessor<'static, T, $dimensions>;

            fn capture(&self, collected: &mut Collected) -> Self::Held {
                let region = self.region();
                let accessor = Accessor::new(Origin::Detached, region.shape());
                collected.sources.push(Source::Buffer(region));
                accessor
            }
        }
    };
}

memory! {
    [const D: usize] Buffer<T, D>: D;
    [const D: usize] BoundBuffer<'_, T, D>: D;
    [K] Usm<T, K>: 1;
}

macro_rules! reducers {
    ($($name:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy, O: Operation<T>> Capture for $name<'_, T, O> {
            type Held = $name<'static, T, O>;

            fn capture(&self, collected: &mut Collected) -> Self::Held {
                collected.sources.push(Source::Reducer(self.0.origin));
                collected.key.push(self.0.includes_old_value.into());
                collected.values.exact.push(self.0.length as u64);
                collected.values.capacities.push(ReducerType::capacity_for(self.0.length) as u64);
                $name(self.0, PhantomData)
            }
        }
    )*};
}

reducers!(Reducer ArrayReducer);

pub fn capture<C: Capturable<CHOICE, H>, const CHOICE: bool, H>(collected: &mut Collected, value: &C) -> H {
    value.take(collected)
}

/// Captures a value that is compiled in.
pub fn specialize<C, T, const BY_REFERENCE: bool>(collected: &mut Collected, value: &C) -> Plain<T, BY_REFERENCE>
where
    C: Capture<Held = Plain<T, BY_REFERENCE>>,
{
    let earlier = collected.leaves.0.len();
    let held = value.capture(collected);
    collected.values.exact.extend_from_slice(&collected.leaves.0[earlier..]);
    Plain { is_constant: true, ..held }
}

/// What a launch knows of a kernel before it takes the captures.
struct Header {
    site: &'static Site,
    closure: TypeId,
    kind: LaunchKind,
    options: Options,
    describe: fn() -> Description,
}

impl Header {
    /// `take` copies captures of `bytes` onto the stack, in a frame of its own, so huge ones are refused before it is called.
    #[inline(always)]
    fn prepare(self, bytes: usize, take: impl FnOnce(&mut Collected) -> Box<dyn NativeKernel>) -> Prepared {
        let Self { site, closure, kind, options, describe } = self;
        if bytes > limits::CAPTURED_BYTES {
            return Prepared(Err(too_large(site, bytes)));
        }
        let mut collected = Collected::default();
        let native = take(&mut collected);
        Prepared(Ok(Taken { site, closure, kind, options, collected, describe, native }))
    }
}

#[cold]
fn too_large(site: &Site, bytes: usize) -> Error {
    let Site { file, line, .. } = site;
    let limit = limits::ARGUMENT_BYTES;
    let reason = format!("the kernel captures {bytes} bytes, but the limit is {limit}; put large arrays in a `Buffer`");
    Error::new(ErrorKind::KernelNotSupported, format!("{file}:{line}: {reason}"))
}

pub fn range_kernel<Id: PlainId, S: Sink + Capture, C: Held, F>(
    _: Faithful,
    environment: Environment<Id, S>,
    site: &'static Site,
    options: Options,
    take: impl FnOnce(&mut Collected) -> C,
    body: F,
) -> Prepared
where
    F: Fn(Mode<'_, (C, Id)>) -> Option<S::Value> + Copy + Send + Sync + 'static,
{
    let header = Header { site, closure: TypeId::of::<F>(), kind: Id::KIND, options, describe: describe::<_, _, F> };
    header.prepare(size_of::<C>(), |collected| {
        let captures = (take(collected), environment.sink);
        environment.sink.capture(collected);
        Box::new(RangeKernel { captures, body, id: PhantomData })
    })
}

pub fn group_kernel<const D: usize, S: Sink + Capture, C: Held, F>(
    _: Faithful,
    environment: Environment<NdItem<D>, S>,
    site: &'static Site,
    options: Options,
    take: impl FnOnce(&mut Collected) -> C,
    body: F,
) -> Prepared
where
    F: Fn(Mode<'_, (C, NdItem<D>)>) -> Option<S::Value> + Copy + Send + Sync + 'static,
{
    let kind = LaunchKind::NdRange(D);
    let header = Header { site, closure: TypeId::of::<F>(), kind, options, describe: describe::<_, _, F> };
    header.prepare(size_of::<C>(), |collected| {
        let captures = (take(collected), environment.sink);
        environment.sink.capture(collected);
        Box::new(GroupKernel::<_, _, _, D> { captures, body })
    })
}
