//! What `kernel!` calls to take its captures and to hand over its closure.

#![expect(missing_debug_implementations, reason = "only the macro's output holds these types")]

use super::cache::Values;
use crate::api::region::Locate;
use crate::api::{BoundBuffer, Buffer, Region, Usm, Window};
use crate::backend::host::native::{GroupKernel, NativeKernel, RangeKernel};
use crate::compiler::ir::{LaunchKind, Options};
use crate::compiler::{Binding, Description, LocalView, ReducerType, Type, limits};
use crate::lang::facts::{Mode, describe};
use crate::lang::fault::Site;
use crate::lang::held::{Held, Opaque, Plain, Sink};
use crate::lang::resolution::identity;
use crate::lang::twin::Faithful;
use crate::lang::{
    AccessMode, Accessor, ArrayReducer, DeviceCopy, DeviceValue, Encode, Encoder, NdItem, Operation, Origin, PlainId,
    Reducer, aligned_right,
};
use crate::{Error, ErrorKind, Result};
use smallvec::SmallVec;
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Deref;

/// Where one binding's memory comes from.
pub(super) enum Source {
    Accessor(Origin),
    Reducer(Origin),
    Local(Binding),
    /// A buffer, USM or a window. Only the last can be in error.
    Data(Result<Region>),
}

/// The captures of one launch, apart from their types.
#[derive(Default)]
pub struct Collected {
    pub(super) encoder: Encoder,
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
    /// The type of its id, if that is an [`Item`](crate::Item).
    pub(super) item: Option<fn() -> Type>,
    pub(super) options: Options,
    pub(super) collected: Collected,
    pub(super) describe: fn() -> Description,
    pub(super) native: Box<dyn NativeKernel>,
}

/// Memory, or a reducer.
pub trait Capture {
    type Held: Held;

    fn capture(&self, collected: &mut Collected) -> Self::Held;
}

/// The sink of a kernel that returns nothing.
impl Capture for () {
    type Held = ();

    fn capture(&self, _: &mut Collected) {}
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot capture a value of type `{Self}`",
    label = "not available on a device",
    note = "a kernel captures buffers, accessors, reducers and plain values; put a `Vec` or a slice of numbers in a `Buffer`, \
            and one of buffers in an array",
    note = "mark a struct or an enum `#[device]`, give a type parameter the bound `DeviceValue`, and make a closure with \
            `function!`"
)]
pub trait Capturable {
    fn ty() -> Type;
    fn encode(&self, collected: &mut Collected);
}

#[diagnostic::do_not_recommend]
impl<T: Encode> Capturable for T {
    fn ty() -> Type {
        T::device_type()
    }

    #[inline]
    fn encode(&self, collected: &mut Collected) {
        self.encode_leaves(&mut collected.encoder);
        if !T::IS_PLAIN {
            collected.take_memories();
        }
    }
}

impl Collected {
    fn take_memories(&mut self) {
        let sources = self.encoder.memories.drain(..).filter_map(|memory| memory.downcast().ok());
        self.sources.extend(sources.map(|source| *source));
    }

    fn plain<T: DeviceValue, const BY_REFERENCE: bool>(&mut self, value: &T) -> Plain<T, BY_REFERENCE> {
        value.encode(self);
        Plain { value: MaybeUninit::new(*value), is_constant: false }
    }
}

/// A capture. rustc tries one `take_capture` for each [`Layer`] around it, from the outside in, and takes the first whose bounds
/// hold: for memory, for a reference to a value, for a value that is `Copy`, and for any other.
pub struct Peeked<'v, T>(&'v T);

pub struct Layer<P>(P);

impl<P> Deref for Layer<P> {
    type Target = P;

    fn deref(&self) -> &P {
        &self.0
    }
}

/// A method, because rustc reports nothing further about a method of a variable that it cannot find.
pub trait Peek<'v, T> {
    fn peek_capture(self) -> Layer<Layer<Layer<Peeked<'v, T>>>>;
}

impl<'v, T> Peek<'v, T> for &'v T {
    fn peek_capture(self) -> Layer<Layer<Layer<Peeked<'v, T>>>> {
        Layer(Layer(Layer(Peeked(self))))
    }
}

pub trait Take<H> {
    fn take_capture(&self, collected: &mut Collected) -> H;
}

impl<T: Capture> Take<T::Held> for Layer<Layer<Layer<Peeked<'_, T>>>> {
    fn take_capture(&self, collected: &mut Collected) -> T::Held {
        self.0.0.0.0.capture(collected)
    }
}

impl<T: DeviceValue> Take<Plain<T, true>> for Layer<Layer<Peeked<'_, &T>>> {
    fn take_capture(&self, collected: &mut Collected) -> Plain<T, true> {
        collected.plain(*self.0.0.0)
    }
}

impl<T: DeviceValue> Take<Plain<T, false>> for Layer<Peeked<'_, T>> {
    fn take_capture(&self, collected: &mut Collected) -> Plain<T, false> {
        collected.plain(self.0.0)
    }
}

impl<T> Peeked<'_, T> {
    pub fn take_capture(&self, collected: &mut Collected) -> Opaque<T>
    where
        T: Capturable,
    {
        self.0.encode(collected);
        Opaque { device_type: T::ty, value: PhantomData }
    }
}

impl Source {
    pub(super) fn of<T: DeviceCopy, const D: usize, M>(accessor: &Accessor<'_, T, D, M>) -> Self {
        match accessor.origin() {
            Origin::Local { identity, view } => Self::Local(Binding::Local {
                identity,
                view: view.map(|placement| LocalView {
                    element: TypeId::of::<T>(),
                    dimensions: D,
                    offset: placement.offset as usize,
                    memory_bytes: placement.memory_bytes as usize,
                }),
                shape: aligned_right(accessor.shape()),
                element_bytes: size_of::<T>(),
            }),
            origin => Self::Accessor(origin),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy, const D: usize, M: AccessMode> Capture for Accessor<'_, T, D, M> {
    type Held = Accessor<'static, T, D, M>;

    fn capture(&self, collected: &mut Collected) -> Self::Held {
        collected.sources.push(Source::of(self));
        Accessor::new(self.origin(), self.shape())
    }
}

macro_rules! memory {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        memory!(@one [$($generics)*] $ty);
        memory!(@one [$($generics)*] &$ty);
        memory!(@one [$($generics)*] &&$ty);
        memory!(@one [$($generics)*] &mut $ty);
    )*};
    (@one [$($generics:tt)*] $ty:ty) => {
        #[diagnostic::do_not_recommend]
        impl<T: DeviceCopy, const D: usize, $($generics)*> Capture for $ty {
            type Held = Accessor<'static, T, D>;

            fn capture(&self, collected: &mut Collected) -> Self::Held {
                collected.sources.push(Source::Data(self.locate()));
                Accessor::new(Origin::Detached, self.shape())
            }
        }
    };
}

memory! {
    [] Buffer<T, D>;
    [] BoundBuffer<'_, T, D>;
    [K] Usm<T, K, D>;
    [] Window<T, D>;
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

/// Captures a value that is compiled in.
pub fn specialize<T: Copy, const BY_REFERENCE: bool>(
    collected: &mut Collected,
    take: impl FnOnce(&mut Collected) -> Plain<T, BY_REFERENCE>,
) -> Plain<T, BY_REFERENCE> {
    let earlier = collected.encoder.leaves.len();
    let held = take(collected);
    collected.values.exact.extend_from_slice(&collected.encoder.leaves[earlier..]);
    Plain { is_constant: true, ..held }
}

/// What a launch knows of a kernel before it takes the captures.
struct Header {
    site: &'static Site,
    closure: TypeId,
    kind: LaunchKind,
    item: Option<fn() -> Type>,
    options: Options,
    describe: fn() -> Description,
}

impl Header {
    /// `take` copies captures of `bytes` onto the stack, in a frame of its own, so huge ones are refused before it is called.
    #[inline(always)]
    fn prepare<'c>(self, bytes: usize, take: impl FnOnce(&mut Collected) -> Box<dyn NativeKernel + 'c>) -> Prepared {
        let Self { site, closure, kind, item, options, describe } = self;
        if bytes > limits::CAPTURED_BYTES {
            return Prepared(Err(too_large(site, bytes)));
        }
        let mut collected = Collected::default();
        let native = take(&mut collected);
        // SAFETY: the closure holds nothing, and a `Held` never reads a value that borrows. Only their types have lifetimes.
        let native = unsafe { std::mem::transmute::<Box<dyn NativeKernel + 'c>, Box<dyn NativeKernel>>(native) };
        Prepared(Ok(Taken { site, closure, kind, item, options, collected, describe, native }))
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
    F: Fn(Mode<'_, (C, Id)>) -> Option<S::Value> + Copy + Send + Sync,
{
    let header = Header {
        site,
        closure: identity::<F>().own,
        kind: Id::KIND,
        item: Id::ITEM,
        options,
        describe: describe::<_, _, F>,
    };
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
    F: Fn(Mode<'_, (C, NdItem<D>)>) -> Option<S::Value> + Copy + Send + Sync,
{
    let kind = LaunchKind::NdRange(D);
    let header =
        Header { site, closure: identity::<F>().own, kind, item: None, options, describe: describe::<_, _, F> };
    header.prepare(size_of::<C>(), |collected| {
        let captures = (take(collected), environment.sink);
        environment.sink.capture(collected);
        Box::new(GroupKernel::<_, _, _, D> { captures, body })
    })
}
