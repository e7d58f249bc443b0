//! Atomic updates, which the active lanes make one after another.

use super::super::mask::Active;
use super::super::plan::Access;
use super::super::registers::Registers;
use super::locate::Addresses;
use super::{Cell, with_cell};
use crate::backend::interpreter::code::{AtomicAccess, Register};
use crate::compiler::ir::{Atomic, Binary, Primitive};

/// With `is_local`, no other thread has the memory.
///
/// # Safety
/// The addresses are those of a writable route.
pub(super) unsafe fn update(
    atomic: AtomicAccess,
    access: &Access,
    addresses: Addresses,
    is_local: bool,
    registers: &mut Registers<'_>,
    active: &Active,
) {
    let lanes = Lanes { operands: atomic.operands, to: access.values[0], addresses, active };
    let adds = atomic.op == Atomic::Update(Binary::Add);
    let adds_integers = adds && access.ty.is_integer();
    let add_singles = |old: u32, a: u32| (f32::from_bits(old) + f32::from_bits(a)).to_bits();
    // SAFETY: each closure is given an address of the route, whose values have the size of its cell.
    unsafe {
        if is_local && adds && access.ty == Primitive::F32 {
            return lanes.each::<u32>(registers, |at, a, _| replace(at, |old| add_singles(old, a)));
        }
        with_cell!(access.ty.bytes(), T => {
            let new = |old: T, a: T, b: T| apply(atomic, old, a, b);
            match addresses {
                _ if is_local && adds_integers => lanes.each::<T>(registers, |at, a, _| replace(at, |old: T| old.wrapping_add(a))),
                _ if is_local => lanes.each::<T>(registers, |at, a, b| replace(at, |old| new(old, a, b))),
                Addresses::Regular { first: counter, row_step: 0, column_step: 0 } if adds_integers => {
                    // Threads that share a counter meet at it once for each block.
                    let total = active.mask.lanes().map(|lane| registers.lane(atomic.operands[0], lane)).fold(0, u64::wrapping_add);
                    let mut next = T::fetch_add(counter, T::from_leaf(total));
                    lanes.each::<T>(registers, |_, a, _| {
                        let after = next.wrapping_add(a);
                        std::mem::replace(&mut next, after)
                    });
                }
                _ if adds_integers => lanes.each::<T>(registers, |at, a, _| T::fetch_add(at, a)),
                // A comparison that fails is only a load.
                _ if atomic.op == Atomic::CompareExchange => {
                    lanes.each::<T>(registers, |at, expected, new| T::fetch_update(at, |old| (old == expected).then_some(new)));
                }
                _ => lanes.each::<T>(registers, |at, a, b| T::fetch_update(at, |old| Some(new(old, a, b)))),
            }
        });
    }
}

#[inline(always)]
fn apply<T: Cell>(atomic: AtomicAccess, old: T, a: T, b: T) -> T {
    T::from_leaf(atomic.update.apply(old.into(), a.into(), b.into()))
}

/// Returns the old value.
///
/// # Safety
/// A `T` can be written there.
#[inline(always)]
unsafe fn replace<T: Cell>(at: *mut u8, new: impl FnOnce(T) -> T) -> T {
    // SAFETY: by the caller's promise.
    unsafe {
        let old = T::load(at);
        T::store(at, new(old));
        old
    }
}

struct Lanes<'a> {
    operands: [Register; 2],
    to: Register,
    addresses: Addresses,
    active: &'a Active,
}

impl Lanes<'_> {
    /// `update` is given each active lane's address and operands, and returns its result.
    #[inline(always)]
    fn each<T: Cell>(&self, registers: &mut Registers<'_>, mut update: impl FnMut(*mut u8, T, T) -> T) {
        let [a, b] = self.operands.map(|register| registers.stream(register, T::WIDTH));
        let results = registers.spare().cast::<T::Lane>();
        for lane in self.active.mask.lanes() {
            let at = self.addresses.of(lane, registers, self.active);
            // SAFETY: a register's stream has every lane, and so has the spare buffer.
            unsafe { results.add(lane).write(T::Lane::from(update(at, T::in_lane(a, lane), T::in_lane(b, lane)))) };
        }
        registers.commit(self.to, T::WIDTH, false);
    }
}
