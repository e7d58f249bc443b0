//! A syntax tree with what rustc inferred for one instantiation of it: the compiler's input.

use super::syntax::Body;
use super::types::{AccessorType, Type};
use crate::ir::{Combiner, Formatter, Primitive};
use std::any::TypeId;
use std::collections::HashSet;

/// A body and its facts.
#[derive(Debug)]
pub struct Description {
    pub body: &'static Body,
    pub facts: Vec<Fact>,
    /// Types that it names, and that generic code which it calls may know only by their identity.
    pub types: Vec<(TypeId, Type)>,
    /// The type of the function whose twin it is, if a path can name that.
    pub twin_of: Option<TypeId>,
    /// Whether it is a trait's method, and its type has an unmarked inherent one of the same name.
    pub is_shadowed: bool,
    /// The sizes of the values that the body names, added up. Native code may need room for all, reached or not.
    pub native_bytes: usize,
    /// The size of the largest of them.
    pub largest_bytes: usize,
}

/// How many variables are taken to hold one copy of the largest value between them.
const VARIABLES_FOR_A_COPY: usize = 4;

impl Description {
    /// An estimate of the values on native code's stack, for this body and every helper that it names. Each indexing may copy
    /// an accessor's element of `element_bytes`.
    pub(crate) fn native_stack(&self, element_bytes: usize) -> usize {
        let mut helpers = Vec::new();
        self.find_helpers(&mut helpers, &mut HashSet::new());
        let all = || helpers.iter().chain([self]);
        let named = all().map(|each| each.native_bytes).fold(0, usize::saturating_add);
        let largest = all().map(|each| each.largest_bytes).max().unwrap_or(0);
        let variables: usize = all().map(|each| each.body.variables.len()).sum();
        let indexings: usize = all().map(|each| each.body.indexings).sum();
        let copies = largest.saturating_mul(variables / VARIABLES_FOR_A_COPY);
        named.saturating_add(copies).saturating_add(element_bytes.saturating_mul(indexings))
    }

    fn find_helpers(&self, helpers: &mut Vec<Self>, seen: &mut HashSet<usize>) {
        for fact in &self.facts {
            if let &Fact::Callee(Some(Callee::Device(describe))) = fact
                && seen.insert(describe as usize)
            {
                let helper = describe();
                helper.find_helpers(helpers, seen);
                helpers.push(helper);
            }
        }
    }
}

/// Tells one of Rust's types from any other, lifetimes aside, and likewise the common references to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    pub own: TypeId,
    pub(crate) mutable: TypeId,
    shared: TypeId,
    shared_to_shared: TypeId,
    mutable_to_shared: TypeId,
    /// The references around its referent, if the place that names it knows them all.
    pub(crate) layers: Option<usize>,
    /// Whether it is known to be twice the size of a pointer. If it is a reference, it is then one to a slice.
    pub(crate) is_wide: bool,
}

impl Identity {
    pub fn of<T: ?Sized + 'static>() -> Self {
        Self {
            own: TypeId::of::<T>(),
            mutable: TypeId::of::<&mut T>(),
            shared: TypeId::of::<&T>(),
            shared_to_shared: TypeId::of::<&&T>(),
            mutable_to_shared: TypeId::of::<&mut &T>(),
            layers: None,
            is_wide: false,
        }
    }

    pub fn with_form(self, layers: Option<usize>, bytes: usize) -> Self {
        Self { layers, is_wide: bytes == size_of::<&[u8]>(), ..self }
    }

    /// Each of the types, with the layers of reference that it adds.
    pub(crate) fn with_references(&self) -> [(TypeId, usize); 5] {
        [(self.own, 0), (self.mutable, 1), (self.shared, 1), (self.shared_to_shared, 2), (self.mutable_to_shared, 2)]
    }

    /// The types of Rust that are this primitive.
    pub(crate) fn of_primitive(primitive: Primitive) -> Vec<Self> {
        let all = [
            (Primitive::Bool, Self::of::<bool>()),
            (Primitive::U8, Self::of::<u8>()),
            (Primitive::U16, Self::of::<u16>()),
            (Primitive::U32, Self::of::<u32>()),
            (Primitive::U32, Self::of::<char>()),
            (Primitive::U64, Self::of::<u64>()),
            (Primitive::USIZE, Self::of::<usize>()),
            (Primitive::I8, Self::of::<i8>()),
            (Primitive::I16, Self::of::<i16>()),
            (Primitive::I32, Self::of::<i32>()),
            (Primitive::I64, Self::of::<i64>()),
            (Primitive::ISIZE, Self::of::<isize>()),
            (Primitive::F32, Self::of::<f32>()),
            (Primitive::F64, Self::of::<f64>()),
        ];
        all.into_iter().filter(|(lowered, _)| *lowered == primitive).map(|(_, identity)| identity).collect()
    }
}

/// How a method takes `self`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelfMode {
    Value,
    Shared,
    Mutable,
}

/// The method that a call resolved to.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// Its `Self`.
    pub own: Identity,
    pub mode: SelfMode,
    /// Whether the caller knows `Self`, and so sees its inherent methods, which it does not for a type parameter.
    pub is_concrete: bool,
}

/// What rustc knows of one node.
#[derive(Clone, Debug)]
pub enum Fact {
    Type(Type),
    Identity(Identity),
    Method(Method),
    Length(usize),
    Constant(Type, Vec<u64>),
    /// A constant that is the variant at this position, and has no fields.
    Variant(Type, usize),
    /// Why a kernel cannot have a constant.
    Refusal(&'static str),
    /// A constant of this many bytes, which is too large to be evaluated.
    HugeConstant(usize),
    /// A number in a pattern, in decimal. It has the type of what it is compared with.
    Literal(&'static str),
    /// `None` for an operator without a `#[device]` overload.
    Callee(Option<Callee>),
    Formatter(Formatter),
}

/// What a call resolved to.
#[derive(Clone, Debug)]
pub enum Callee {
    /// Part of the language, known by its name. The type is one that its arguments do not reveal.
    Builtin(Type),
    /// The same for a free function, which a call may know by another name. `original` is its own type.
    Function {
        name: &'static str,
        ty: Type,
        original: TypeId,
    },
    Device(fn() -> Description),
}

/// What a kernel captures.
#[derive(Clone, Debug)]
pub enum Captured {
    Data {
        ty: Type,
        /// Its leaves, if it is compiled in.
        constant: Option<Vec<u64>>,
    },
    Accessor {
        ty: AccessorType,
        /// The earlier accessor that is the same local memory.
        same_as: Option<usize>,
        /// Whether it lies inside the next `Data`.
        is_part: bool,
    },
    Reducer(ReducerType),
    /// What the ids need beyond their position in the range. It comes last, and its leaves have one number for each
    /// dimension: first the range if there is an item, then the offset if there is one.
    Ids {
        /// The struct that the kernel takes in place of an array: its id, the range and the offset.
        item: Option<Type>,
        has_offset: bool,
    },
}

impl Captured {
    pub(crate) fn element_bytes(&self) -> usize {
        match self {
            Self::Accessor { ty, .. } => ty.element.private_bytes(),
            Self::Data { .. } | Self::Reducer(_) | Self::Ids { .. } => 0,
        }
    }
}

/// A reduction, apart from where its result goes.
#[derive(Clone, Debug)]
pub struct ReducerType {
    pub element: Type,
    pub combine: Combine,
    pub identity: Option<Vec<u64>>,
    pub includes_old_value: bool,
    /// The number of independent results.
    pub length: usize,
    /// Otherwise `length` is only the most, and the target's length counts.
    pub is_length_exact: bool,
}

impl ReducerType {
    /// The room that a kernel leaves if it serves many lengths. Few differ, and none wastes more than half.
    pub fn capacity_for(length: usize) -> usize {
        length.next_power_of_two()
    }

    /// Makes it serve every length of the same capacity.
    pub fn generalise(&mut self) {
        self.length = Self::capacity_for(self.length);
        self.is_length_exact = self.length == 1;
    }
}

/// How a reduction joins two values.
#[derive(Clone, Debug)]
pub enum Combine {
    Standard(Combiner),
    Device(fn() -> Description),
}
