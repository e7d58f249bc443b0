//! Accessors and their elements.
//!
//! An accessor's value is its *selector*, the number of a resource. That is a constant unless the kernel chooses
//! between accessors, and then each access is [deferred](super::dispatch).

use super::dispatch::{Dispatch, NO_RESOURCE, Tag};
use crate::ir::{
    Atomic, Builder, ElementType, Indexed, Message, Op, Operands, Primitive, Query, Resource, ResourceId, Space,
    Statement, ValueId,
};
use crate::lower::borrows::{Access, Mutability};
use crate::lower::place::Element;
use crate::lower::value::Value;
use crate::lower::{Borrows, Emitter, Lowered};
use crate::types::{AccessorType, Type};
use std::rc::Rc;
use std::sync::Arc;

/// What keeps an index in bounds.
pub(in crate::lower) enum Bounds {
    /// A check, which reports the accessor by this name.
    Checked(Indexed),
    /// The user's `unsafe`.
    Promised,
    /// The compiler made the index.
    Known,
}

#[derive(Clone)]
pub(in crate::lower) struct Accessor {
    pub ty: Arc<AccessorType>,
    pub selector: ValueId,
}

impl From<Accessor> for Value {
    fn from(accessor: Accessor) -> Self {
        Self::typed(Type::Accessor(accessor.ty), [accessor.selector.into()])
    }
}

/// What an access does at its address.
#[derive(Clone)]
enum Action {
    Load {
        ty: Primitive,
        lanes: usize,
    },
    Store(ValueId),
    Atomic(Primitive, Atomic, Operands),
    /// Loads this number inside the element, in place of all of it.
    Touch(Element, Primitive),
}

pub(in crate::lower) struct Accessors<'a> {
    ir: &'a Builder,
    emitter: &'a Emitter<'a>,
    borrows: &'a Borrows,
    dispatch: &'a Dispatch<'a>,
}

impl<'a> Accessors<'a> {
    pub fn new(emitter: &'a Emitter<'a>, borrows: &'a Borrows, dispatch: &'a Dispatch<'a>) -> Self {
        Self { ir: emitter.ir, emitter, borrows, dispatch }
    }

    pub fn add_resource(&self, name: String, ty: &Type, dimensions: usize, space: Space) -> Lowered<Accessor> {
        let Some(element) = ty.to_element() else { return self.emitter.mismatch("a type that a buffer can hold") };
        let resource = self.ir.program_mut().resources.push(Resource { name, element, dimensions, space });
        let ty = AccessorType { element: ty.clone(), dimensions, is_local: matches!(space, Space::Local(_)) };
        Ok(Accessor { ty: Arc::new(ty), selector: self.ir.number(Primitive::U32, resource.index() as i128) })
    }

    /// The resource that a selector names, unless it is chosen at run time.
    pub fn resource(&self, selector: ValueId) -> Option<ResourceId> {
        let number = self.ir.as_integer(selector)? as usize;
        (number != NO_RESOURCE).then(|| ResourceId::new(number))
    }

    pub fn shape(&self, accessor: &Accessor) -> Operands {
        let extent = |dimension| match self.resource(accessor.selector) {
            Some(resource) => self.ir.query(Query::Extent { resource, dimension }),
            None => self.dispatch.defer_extent(accessor.selector, dimension),
        };
        (0..accessor.ty.dimensions).map(extent).collect()
    }

    /// `accessor[index]`.
    pub fn element(&self, accessor: &Accessor, index: Operands, bounds: Bounds) -> Element {
        let ir = self.ir;
        let shape = self.shape(accessor);
        let inside = || ir.all(index.iter().zip(&shape).map(|(&at, &extent)| ir.lt(at, extent)));
        let guard = match bounds {
            Bounds::Checked(indexed) => {
                let details = index.iter().chain(&shape).copied().collect();
                self.emitter.check_with(inside(), Message::OutOfBounds { indexed, dimensions: shape.len() }, details)
            }
            Bounds::Promised => ir.pure(Primitive::Bool, Op::Promised(inside())),
            Bounds::Known => ValueId::TRUE,
        };
        Element {
            ty: accessor.ty.element.clone(),
            accessor: accessor.ty.clone(),
            selector: accessor.selector,
            index,
            path: Vec::new(),
            guard,
            borrow: None,
        }
    }

    /// Loads a number, or a vector whole.
    pub fn load(&self, element: &Element, ty: Primitive, lanes: usize) -> ValueId {
        // A `bool` is a byte there, which in local memory may start as any.
        if ty == Primitive::Bool {
            return self.ir.ne(self.load(element, Primitive::U8, 1), self.ir.number(Primitive::U8, 0));
        }
        let results = self.access(element, Action::Load { ty, lanes });
        if let [only] = results[..] { only } else { self.ir.evaluate(ty, lanes, Op::Pack(results)) }
    }

    pub fn store(&self, element: &Element, value: ValueId) {
        let stored = if element.ty == Type::BOOL { self.ir.cast(value, Primitive::U8) } else { value };
        self.access(element, Action::Store(stored));
    }

    /// Returns the old value.
    pub fn atomic(&self, element: &Element, ty: Primitive, op: Atomic, operands: Operands) -> ValueId {
        self.borrows.note_synchronisation();
        self.access(element, Action::Atomic(ty, op, operands))[0]
    }

    /// The element as a reference reaches it.
    pub fn borrow(&self, element: &Element, mutability: Mutability) -> Element {
        let mut borrowed = element.clone();
        if element.borrow.is_none() {
            borrowed.borrow = Some(self.borrows.begin(mutability, element.path.clone()));
            // Native code reads the element here. The analysis of usage counts loads that nothing uses, so it sees that.
            if let Some((leaf, ty)) = self.first_leaf(element) {
                self.access(&borrowed, Action::Touch(leaf, ty));
            }
        }
        borrowed
    }

    fn first_leaf(&self, element: &Element) -> Option<(Element, Primitive)> {
        if let Some(ElementType::Scalar(ty)) = element.ty.to_element() {
            return Some((element.clone(), ty));
        }
        match element.ty.sequence() {
            Some((_, 0)) => None,
            Some((ty, _)) => self.first_leaf(&element.at(ty, self.ir.usize(0), element.guard)),
            None => (0..element.ty.parts().len()).find_map(|position| self.first_leaf(&element.field(position))),
        }
    }

    /// A vector comes back whole from a known resource, and lane by lane from a chosen one.
    fn access(&self, element: &Element, action: Action) -> Operands {
        if let Some(resource) = self.resource(element.selector) {
            return self.access_in(resource, element, &action).into_iter().collect();
        }
        let types = match action {
            Action::Load { ty, lanes } => vec![ty; lanes],
            Action::Atomic(ty, ..) => vec![ty],
            Action::Store(_) | Action::Touch(..) => Vec::new(),
        };
        let tag = Tag::Selector(element.selector);
        let element = element.clone();
        self.dispatch.defer(
            tag,
            &types,
            Rc::new(move |memory, resource| {
                let result = memory.accessors.access_in(ResourceId::new(resource), &element, &action);
                Ok(result.map_or_else(Operands::new, |value| memory.lanes(value)))
            }),
        )
    }

    fn access_in(&self, resource: ResourceId, element: &Element, action: &Action) -> Option<ValueId> {
        let ir = self.ir;
        let writes = matches!(action, Action::Store(_) | Action::Atomic(..));
        self.borrows.note_access(Access { resource, path: element.path.clone(), through: element.borrow, writes });
        let address = element.address(resource);
        if !matches!(action, Action::Touch(..)) {
            self.emitter.mark_line();
        }
        match *action {
            Action::Load { ty, lanes } => Some(ir.evaluate(ty, lanes, Op::Load(address))),
            Action::Atomic(ty, op, ref operands) => Some(ir.evaluate(ty, 1, Op::Atomic(op, address, operands.clone()))),
            Action::Store(value) => {
                ir.push(Statement::Store(address, value));
                None
            }
            Action::Touch(ref leaf, ty) => {
                ir.evaluate(ty, 1, Op::Load(leaf.address(resource)));
                None
            }
        }
    }
}
