//! Finds the types that rustc could not describe.
//!
//! Stable Rust tells nothing of a type parameter but its identity. So in `let mut best: Option<T> = None`, the payload is
//! [`Unknown`], and gets no variables. Until a payload is stored there, no pattern can match one, so nothing is lost. When one
//! is, its type is learned and lowering starts again. That happens at most once for each variant of each such type.

use super::{Emitter, Lowered, Stop};
use crate::description::Identity;
use crate::ir::Primitive;
use crate::types::{Type, Unknown};
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Inference {
    learned: RefCell<HashMap<Unknown, Type>>,
    /// What stands unless lowering starts again.
    refusal: RefCell<Option<Stop>>,
}

impl Inference {
    /// Takes note of what a whole type is.
    pub fn teach(&self, owner: TypeId, ty: &Type) {
        self.learned.borrow_mut().entry(Unknown { owner, part: None }).or_insert_with(|| ty.clone());
    }

    /// For a value that is needed before its type is known. Lowering goes on without it, since a later store may tell.
    pub fn refuse_unless_learned(&self, refusal: Lowered<()>) {
        let mut kept = self.refusal.borrow_mut();
        *kept = kept.take().or(refusal.err());
    }

    pub fn take_refusal(&self) -> Option<Stop> {
        self.refusal.take()
    }

    /// The type with all that is known filled in.
    pub fn resolve(&self, ty: &Type) -> Type {
        let Type::Unknown(unknown) = ty else { return ty.map_inner(&|inner| self.resolve(inner)) };
        let learned = self.learned.borrow().get(unknown).cloned();
        match learned {
            Some(learned) => self.resolve(&learned),
            None if unknown.part.is_none() => primitive(unknown.owner).map_or_else(|| ty.clone(), Type::Primitive),
            None => ty.clone(),
        }
    }

    /// Two descriptions of one type have met. Stops lowering if either tells more of the other.
    pub fn unify(&self, emitter: &Emitter<'_>, a: &Type, b: &Type) -> Lowered<()> {
        match (a, b) {
            (Type::Unknown(_), Type::Unknown(_)) => Ok(()),
            (Type::Unknown(unknown), known) | (known, Type::Unknown(unknown)) => {
                let is_itself = |ty: &Type| *ty == Type::Unknown(*unknown);
                if self.resolve(known).holds(&is_itself) {
                    return emitter.refuse("a type in a kernel cannot refer to itself; use an index");
                }
                self.learned.borrow_mut().entry(*unknown).or_insert_with(|| known.clone());
                Err(Stop::Outdated)
            }
            _ => a.inner().into_iter().zip(b.inner()).try_for_each(|(a, b)| self.unify(emitter, a, b)),
        }
    }
}

fn primitive(ty: TypeId) -> Option<Primitive> {
    use Primitive::{Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let is_it = |&primitive: &Primitive| Identity::of_primitive(primitive).iter().any(|identity| identity.own == ty);
    [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64].into_iter().find(is_it)
}
