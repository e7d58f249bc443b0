//! Finds the resources whose [vectors of elements](crate::ir::Step::Vector) are all aligned in a launch.
//!
//! A GPU moves such a vector with one instruction. Any other it tests first, and moves lane by lane if it must.

use super::choices::Layout;
use crate::ir::{ResourceId, Space};
use crate::passes::proof::Proof;
use crate::{Arguments, Binding, Kernel};

/// A set of resources. One past the 64th is never in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aligned(u64);

impl Aligned {
    pub(super) fn of(kernel: &Kernel, arguments: &Arguments, layout: &Layout, proof: &Proof) -> Self {
        let mut aligned = 0;
        let mut misaligned = 0;
        for &(resource, alignment) in kernel.usage.wide_alignments.iter() {
            let declared = &kernel.program[resource];
            let (Space::Global(binding) | Space::Local(binding)) = declared.space else { continue };
            let binding = &arguments[binding];
            // A driver need align a parameter in local memory only as its own type is.
            let base_is_aligned =
                matches!(binding, Binding::Global { .. }) || layout.geometry.is_some() || layout.has_local_views;
            let rows_are_aligned = has_aligned_rows(binding, declared.element.bytes(), alignment);
            if base_is_aligned && rows_are_aligned && !proof.misaligned[resource] {
                aligned |= bit(resource);
            } else {
                misaligned |= bit(resource);
            }
        }
        Self(aligned & !misaligned)
    }

    pub fn contains(self, resource: ResourceId) -> bool {
        self.0 & bit(resource) != 0
    }
}

fn bit(resource: ResourceId) -> u64 {
    1u64.unbounded_shl(resource.index() as u32)
}

/// Whether each row starts at a multiple of `alignment` bytes from the start of its memory.
fn has_aligned_rows(binding: &Binding, element_bytes: usize, alignment: usize) -> bool {
    let shape = binding.shape();
    let strides = binding.strides();
    let keeps_alignment = |axis: usize| shape[axis] == 1 || strides[axis].is_multiple_of(alignment / element_bytes);
    binding.offset().is_multiple_of(alignment) && keeps_alignment(0) && keeps_alignment(1)
}
