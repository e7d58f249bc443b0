//! The memory of an interpreted launch.
//!
//! Nothing here rests on the IR. The bounds of a window and the size of its elements come from the launch's bindings,
//! and the right to store comes from the task graph. An access outside them is refused.

use crate::Result;
use crate::backend::HostMemory;
use crate::backend::interpreter::code::{Access, AccessKind, AtomicAccess};
use crate::backend::interpreter::{Geometry, Row, leaf};
use crate::compiler::ir::{Atomic, ByResource, Indexed, Space};
use crate::compiler::{Binding, report};
use crate::lang::fault::UNGRANTED;

/// The elements that one resource shows. All within its shape are valid while the launch lasts.
#[derive(Clone, Copy)]
struct Window {
    first: *mut u8,
    /// Aligned to the right, and padded with ones.
    shape: [usize; 3],
    /// In elements.
    strides: [usize; 3],
    element_bytes: usize,
    is_writable: bool,
}

pub(super) struct Memory {
    windows: ByResource<Window>,
    /// Local and scratch memory.
    _owned: Vec<HostMemory>,
}

/// Why an access was not made. With a correct IR, only an `unsafe` index that is wrong leads to one.
pub(super) enum Refusal {
    OutOfBounds { index: Vec<u64>, shape: Vec<u64> },
    OutsideElement,
    ReadOnly,
}

impl Refusal {
    pub fn describe(&self, accessor: &'static str) -> String {
        match self {
            Self::OutOfBounds { index, shape } => {
                format!("unchecked {}", report::out_of_bounds(Indexed::Variable(accessor), index, shape))
            }
            Self::OutsideElement => format!("a part lies outside its element of `{accessor}`"),
            Self::ReadOnly => UNGRANTED.into(),
        }
    }
}

impl Memory {
    /// # Safety
    /// The arguments are as for [`Native::run`](crate::backend::Native::run), for as long as the result lives.
    pub unsafe fn new(
        geometry: &Geometry<'_>,
        allocations: &[*mut u8],
        may_write: &dyn Fn(usize) -> bool,
    ) -> Result<Self> {
        let mut owned = Vec::new();
        let mut allocate = |shape: [usize; 3], element_bytes: usize| {
            let bytes = shape.into_iter().fold(element_bytes, usize::saturating_mul);
            let memory = HostMemory::zeroed(bytes, 1)?;
            let first = memory.start();
            owned.push(memory);
            let strides = [shape[1].saturating_mul(shape[2]), shape[2], 1];
            Result::Ok(Window { first, shape, strides, element_bytes, is_writable: true })
        };
        let mut locals: Vec<(usize, Window)> = Vec::new();
        let mut windows = ByResource::default();
        for (id, resource) in geometry.program.resources.enumerate() {
            let binding = match resource.space {
                Space::Global(binding) | Space::Local(binding) => Some(geometry.arguments[binding]),
                Space::Scratch { .. } => None,
            };
            windows.push(match binding {
                None => allocate(geometry.shape_of(id), resource.element.bytes())?,
                Some(Binding::Global { slot, view }) => Window {
                    first: allocations[slot].wrapping_add(view.offset),
                    shape: view.shape,
                    strides: view.strides,
                    element_bytes: view.element_bytes,
                    is_writable: may_write(slot),
                },
                // The size of local memory is not checked for a launch with no items.
                Some(Binding::Local { .. }) if geometry.groups == 0 => allocate([0; 3], 0)?,
                Some(Binding::Local { identity, shape, element_bytes }) => {
                    match locals.iter().find(|local| local.0 == identity) {
                        Some(&(_, window)) => window,
                        None => {
                            let window = allocate(shape, element_bytes)?;
                            locals.push((identity, window));
                            window
                        }
                    }
                }
            });
        }
        Ok(Self { windows, _owned: owned })
    }

    /// Makes one lane's access. No other thread writes what it reads or touches what it writes, so it is never atomic.
    pub fn access(&mut self, access: &Access, registers: &mut [Row], lane: usize) -> Result<(), Refusal> {
        let is_store = matches!(access.kind, AccessKind::Store);
        if registers[access.guard][lane] == 0 {
            for &register in access.values.iter().filter(|_| !is_store) {
                registers[register][lane] = 0;
            }
            return Ok(());
        }
        let window = &self.windows[access.resource];
        let only_loads =
            matches!(access.kind, AccessKind::Load | AccessKind::Atomic(AtomicAccess { op: Atomic::Load, .. }));
        if !only_loads && !window.is_writable {
            return Err(Refusal::ReadOnly);
        }
        let start = window.locate(access, registers, lane)?;
        let bytes = access.ty.bytes();
        for (part, &register) in access.values.iter().enumerate() {
            let at = start.wrapping_add(part * bytes);
            // SAFETY: `locate` has found all parts to lie in an element of the window, which is initialised and takes
            // any bits. A store is made only if the window is writable.
            unsafe {
                match access.kind {
                    AccessKind::Store => leaf::write(at, bytes, registers[register][lane]),
                    AccessKind::Atomic(AtomicAccess { update, operands: [a, b], .. }) if !only_loads => {
                        let old = leaf::read(at, bytes);
                        leaf::write(at, bytes, update.apply(old, registers[a][lane], registers[b][lane]));
                        registers[register][lane] = old;
                    }
                    AccessKind::Load | AccessKind::Atomic(_) => registers[register][lane] = leaf::read(at, bytes),
                }
            }
        }
        Ok(())
    }
}

impl Window {
    /// The address of one lane's access, all of which lies in one element.
    fn locate(&self, access: &Access, registers: &[Row], lane: usize) -> Result<*mut u8, Refusal> {
        let skipped = 3 - access.index.len();
        let mut index = [0; 3];
        for (axis, &register) in access.index.iter().enumerate() {
            index[skipped + axis] = registers[register][lane];
        }
        let mut element = 0;
        for axis in 0..3 {
            if index[axis] >= self.shape[axis] as u64 {
                let shape = self.shape[skipped..].iter().map(|&side| side as u64).collect();
                return Err(Refusal::OutOfBounds { index: index[skipped..].into(), shape });
            }
            // It can wrap only if a later side is zero, or if the elements have no size.
            element = (index[axis] as usize).wrapping_mul(self.strides[axis]).wrapping_add(element);
        }
        let mut within = access.offset;
        for &(register, stride) in &access.steps {
            within = (registers[register][lane] as usize).saturating_mul(stride).saturating_add(within);
        }
        if within.saturating_add(access.ty.bytes() * access.values.len()) > self.element_bytes {
            return Err(Refusal::OutsideElement);
        }
        Ok(self.first.wrapping_add(element * self.element_bytes + within))
    }
}
