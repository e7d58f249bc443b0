//! Atomics and fences. The IR's atomics are relaxed, and a stronger ordering is a fence on either side.

use super::place::Element;
use super::value::Value;
use super::{Lowered, Lowering};
use crate::ir::{Atomic, Binary, Fence, Op, Operands, Statement, ValueId};
use crate::types::Type;
use std::rc::Rc;
use std::sync::Arc;

/// The leaves of `Ordering`'s variants. `SeqCst` is any other.
pub const RELAXED: u8 = 0;
pub const RELEASE: u8 = 1;
pub const ACQUIRE: u8 = 2;
pub const ACQ_REL: u8 = 3;
/// The leaf of `MemoryScope::WorkGroup`. Wider scopes have greater ones.
pub const WORK_GROUP_SCOPE: u8 = 2;

impl Lowering<'_> {
    fn is_none_of(&self, ordering: ValueId, excluded: [u8; 2]) -> ValueId {
        self.ir.all(excluded.map(|other| self.ir.ne(ordering, self.ir.like(ordering, other.into()))))
    }

    fn fence_if(&mut self, needed: ValueId, fence: Fence) -> Lowered<()> {
        self.when(needed, |this| {
            this.ir.push(Statement::Fence(fence));
            Ok(())
        })
    }

    /// A scope that is not a constant counts as the widest.
    fn is_device_wide(&mut self, scope: &Value) -> Lowered<bool> {
        let mut scope_leaf = Operands::new();
        self.leaves(scope, &mut scope_leaf)?;
        Ok(self.ir.as_integer(scope_leaf[0]).is_none_or(|scope| scope > WORK_GROUP_SCOPE.into()))
    }

    pub(super) fn atomic_fence(&mut self, ordering: &Value, scope: &Value) -> Lowered<Value> {
        let (ordering, device_wide) = (self.scalar(ordering)?, self.is_device_wide(scope)?);
        // An ordering that is not a constant counts as both.
        let may_differ_from = |other| self.is_none_of(ordering, [other; 2]) != ValueId::FALSE;
        let fence = Fence { device_wide, acquires: may_differ_from(RELEASE), releases: may_differ_from(ACQUIRE) };
        self.fence_if(self.is_none_of(ordering, [RELAXED; 2]), fence).map(|()| Value::unit())
    }

    pub(super) fn atomic_method(
        &mut self,
        name: &str,
        element: &Rc<Element>,
        device_wide: bool,
        arguments: &[Value],
    ) -> Lowered<Value> {
        if name == "with_scope" {
            return Ok(Value::Atomic { element: element.clone(), device_wide: self.is_device_wide(&arguments[0])? });
        }
        let ir = self.ir;
        let Type::Primitive(ty) = element.ty else { return self.mismatch("a number") };
        let (op, operand_count) = match name {
            "load" => (Atomic::Load, 0),
            "store" | "swap" => (Atomic::Swap, 1),
            "compare_exchange" | "compare_exchange_weak" => (Atomic::CompareExchange, 2),
            "fetch_add" => (Atomic::Update(Binary::Add), 1),
            "fetch_sub" => (Atomic::Update(Binary::Sub), 1),
            "fetch_and" => (Atomic::Update(Binary::And), 1),
            "fetch_or" => (Atomic::Update(Binary::Or), 1),
            "fetch_xor" => (Atomic::Update(Binary::Xor), 1),
            "fetch_min" => (Atomic::Update(Binary::Min), 1),
            "fetch_max" => (Atomic::Update(Binary::Max), 1),
            _ => return self.unknown(name),
        };
        let arguments = self.scalars(arguments)?;
        let (operands, orderings) = arguments.split_at(operand_count);
        let last = orderings[orderings.len() - 1];
        if matches!(op, Atomic::Load | Atomic::CompareExchange) {
            self.check(self.is_none_of(last, [RELEASE, ACQ_REL]), "there is no such thing as a release load");
        } else if name == "store" {
            self.check(self.is_none_of(last, [ACQUIRE, ACQ_REL]), "there is no such thing as an acquire store");
        }
        let device_wide = device_wide && !element.accessor.is_local;
        let releases = self.is_none_of(orderings[0], [RELAXED, ACQUIRE]);
        let acquires =
            ir.or(self.is_none_of(orderings[0], [RELAXED, RELEASE]), self.is_none_of(last, [RELAXED, RELEASE]));
        // An operation that does both releases what it acquires, which its first fence must tell.
        self.fence_if(releases, Fence { device_wide, acquires: acquires != ValueId::FALSE, releases: true })?;
        let old = self.access(element, true, |_, resource| {
            Some(ir.evaluate(ty, 1, Op::Atomic(op, element.address(resource), operands.into())))
        })?;
        self.fence_if(acquires, Fence { device_wide, acquires: true, releases: false })?;
        Ok(match op {
            Atomic::CompareExchange => {
                let exchanged = ir.eq(ir.bits(old, ty.unsigned()), ir.bits(operands[0], ty.unsigned()));
                Value::typed(
                    Type::Result(Arc::new([element.ty.clone(), element.ty.clone()])),
                    [exchanged, old, old].map(Value::from),
                )
            }
            _ if name == "store" => Value::unit(),
            _ => old.into(),
        })
    }
}
