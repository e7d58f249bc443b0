//! Places: what can be read, projected, borrowed and assigned. [`Memory`](super::Memory) does all that.

use super::borrows::BorrowId;
use super::value::{Kind, Value};
use crate::ir::{Address, Base, Operands, ResourceId, Step, ValueId, VariableId};
use crate::types::{AccessorType, POINTER_OPERANDS, Type};
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub(super) enum Place {
    /// An immutable binding or a temporary.
    Value(Rc<Value>),
    Private(Rc<Private>),
    Element(Rc<Element>),
    Indirect(Rc<Indirect>),
    Slice(Rc<Slice>),
    /// A `mut` struct or tuple that holds a closure or an iterator. Its other parts have variables.
    Mixed(Kind, Rc<[Place]>),
    /// A binding declared without a value. Its first assignment gives it a type.
    Declared(&'static str, Rc<OnceCell<Place>>),
}

/// One variable for each column of its type, so that an array of structs is a struct of arrays.
#[derive(Clone, PartialEq)]
pub(super) struct Private {
    pub ty: Type,
    pub variables: Vec<VariableId>,
    /// The position among the elements of all enclosing arrays.
    pub index: Option<ValueId>,
    pub guard: ValueId,
    /// Whether it stands for an immutable value, so that a write would be lost or seen by other copies.
    pub is_frozen: bool,
}

/// An element of an accessor, or a part of one.
#[derive(Clone, PartialEq)]
pub(super) struct Element {
    pub ty: Type,
    pub accessor: Arc<AccessorType>,
    /// The number of the resource.
    pub selector: ValueId,
    pub index: Operands,
    pub path: Vec<Step>,
    pub guard: ValueId,
    /// The borrow that it was reached through.
    pub borrow: Option<BorrowId>,
}

/// What a pointer points to, or a part of that.
#[derive(Clone)]
pub(super) struct Indirect {
    pub ty: Type,
    pub pointer: Pointer,
    pub path: Vec<Projection>,
}

/// Neighbouring elements of an array or an accessor.
#[derive(Clone)]
pub(super) struct Slice {
    /// Its last index is where the slice starts. It may be out of bounds if the slice is empty.
    pub first: Place,
    pub length: ValueId,
}

/// A reference in the form that variables can hold.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    /// The number of a target, or zero for none.
    pub target: ValueId,
    /// The target's indices.
    pub operands: [ValueId; POINTER_OPERANDS],
}

#[derive(Clone, Copy)]
pub(super) enum Projection {
    Part(usize),
    Element {
        index: ValueId,
        guard: ValueId,
    },
    /// From an element to a later one.
    Offset {
        by: ValueId,
        guard: ValueId,
    },
}

impl Private {
    pub fn new(ty: Type, variables: Vec<VariableId>) -> Self {
        Self { ty, variables, index: None, guard: ValueId::TRUE, is_frozen: false }
    }

    /// The address of its first column.
    pub fn address(&self) -> Box<Address> {
        self.address_in(self.variables[0])
    }

    pub fn address_in(&self, column: VariableId) -> Box<Address> {
        let index = self.index.into_iter().collect();
        Box::new(Address { base: Base::Variable(column), index, path: Vec::new(), guard: self.guard })
    }
}

impl Element {
    pub fn address(&self, resource: ResourceId) -> Box<Address> {
        let base = Base::Resource(resource);
        Box::new(Address { base, index: self.index.clone(), path: self.path.clone(), guard: self.guard })
    }

    /// A field of a struct.
    pub fn field(&self, position: usize) -> Self {
        let mut field = Self { ty: self.ty.parts().swap_remove(position), ..self.clone() };
        field.path.push(Step::Field(position));
        field
    }

    /// An element, of type `ty`, of an array or a vector.
    pub fn at(&self, ty: Type, index: ValueId, guard: ValueId) -> Self {
        let mut inner = Self { ty, guard, ..self.clone() };
        inner.path.push(if let Type::Vector(..) = self.ty { Step::Lane(index) } else { Step::Element(index) });
        inner
    }
}

impl Indirect {
    pub fn project(&self, ty: Type, projection: Projection) -> Place {
        let mut part = Self { ty, ..self.clone() };
        part.path.push(projection);
        Place::Indirect(Rc::new(part))
    }
}

impl Pointer {
    /// From the parts of a [`Type::Reference`].
    pub fn from_leaves(leaves: &[ValueId]) -> Self {
        Self { target: leaves[0], operands: std::array::from_fn(|at| leaves[1 + at]) }
    }

    pub fn leaves(self) -> Operands {
        [self.target].into_iter().chain(self.operands).collect()
    }

    /// What it points to, which is a `ty`.
    pub fn place(self, ty: Type) -> Place {
        Place::Indirect(Rc::new(Indirect { ty, pointer: self, path: Vec::new() }))
    }

    /// The reference to a `ty` that has these parts.
    pub fn reference(leaves: &[ValueId], ty: &Type) -> Value {
        let pointer = Self::from_leaves(leaves);
        Value::Reference(match ty {
            Type::Slice(element) => {
                Slice { first: pointer.place(Type::clone(element)), length: leaves[1 + POINTER_OPERANDS] }.into()
            }
            _ => pointer.place(ty.clone()),
        })
    }
}

impl From<Value> for Place {
    fn from(value: Value) -> Self {
        Self::Value(Rc::new(value))
    }
}

impl From<Private> for Place {
    fn from(private: Private) -> Self {
        Self::Private(Rc::new(private))
    }
}

impl From<Slice> for Place {
    fn from(slice: Slice) -> Self {
        Self::Slice(Rc::new(slice))
    }
}

impl From<Element> for Place {
    fn from(element: Element) -> Self {
        Self::Element(Rc::new(element))
    }
}

impl Place {
    pub fn frozen(&self) -> Self {
        match self {
            Self::Private(private) => Private { is_frozen: true, ..Private::clone(private) }.into(),
            other => other.clone(),
        }
    }

    /// The variables of a private place.
    pub fn variables(&self) -> &[VariableId] {
        if let Self::Private(private) = self { &private.variables } else { &[] }
    }

    pub fn as_value(&self) -> Option<&Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    /// The same place by its variables, if it is a stored array or a binding that has been assigned.
    pub fn storage(&self) -> Self {
        match self {
            Self::Value(value) if let Value::Stored(place) = &**value => place.frozen(),
            Self::Declared(_, assigned) if let Some(place) = assigned.get() => place.clone(),
            _ => self.clone(),
        }
    }
}
