//! Views of local memory as another type.

use crate::api::Handler;
use crate::api::region::{count, obstacle_to_reinterpreting};
use crate::compiler::MEMORY_ALIGN;
use crate::lang::{Accessor, DeviceCopy, LocalAccessor, Origin, Placement, Shape};
use crate::{Error, Result};
use std::any::type_name;

/// The identity of the empty view that stands in for a refused one, whose group never runs.
const NO_MEMORY: usize = usize::MAX;

impl<'h> Handler<'h> {
    /// A part of local memory as elements of type `U`, in any shape. It starts at the element `start` of `memory`,
    /// counted row by row.
    ///
    /// It is what C++ does by casting a pointer into local memory. Views may overlap each other and `memory`: what is
    /// written through one is read through the others, and the bytes count once against the device's limit.
    ///
    /// The group is [`Invalid`](crate::ErrorKind::Invalid) if the view does not fit in `memory` or does not start aligned for
    /// `U`, or if either type has padding or a `bool`.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let sums = Buffer::<f32>::new(2)?;
    /// Queue::new()?.submit(|h| {
    ///     let tile = h.local::<f32, 1>(8);
    ///     let quads: LocalAccessor<Float4> = h.local_view(tile, 0, 2);
    ///     h.parallel_for(NdRange::new(8, 8), kernel!(|item: NdItem<1>| {
    ///         let me = item.local_id(0);
    ///         tile[me] = me as f32;
    ///         item.barrier();
    ///         if me < 2 {
    ///             sums[me] = quads[me].sum();
    ///         }
    ///     }))
    /// })?;
    /// assert_eq!(sums.to_vec()?, [6.0, 22.0]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "reinterpret_cast")]
    pub fn local_view<U: DeviceCopy, const E: usize, T: DeviceCopy, const D: usize>(
        &self,
        memory: LocalAccessor<'h, T, D>,
        start: usize,
        shape: impl Shape<E>,
    ) -> LocalAccessor<'h, U, E> {
        let shape = shape.to_array();
        match origin_of_view::<U, E, T, D>(memory, start, shape) {
            Ok(origin) => Accessor::new(origin, shape),
            Err(error) => {
                self.refuse(error);
                let view = Placement { offset: 0, memory_bytes: 0 };
                Accessor::new(Origin::Local { identity: NO_MEMORY, view: Some(view) }, [0; E])
            }
        }
    }
}

/// A view always lies inside its memory and is aligned there. The host relies on that.
fn origin_of_view<U: DeviceCopy, const E: usize, T: DeviceCopy, const D: usize>(
    memory: LocalAccessor<'_, T, D>,
    start: usize,
    shape: [usize; E],
) -> Result<Origin> {
    let refusal = |why: &str| {
        Error::invalid(format!("cannot view local memory of `{}` as `{}`: {why}", type_name::<T>(), type_name::<U>()))
    };
    let Origin::Local { identity, view: outer } = memory.origin() else { return Err(refusal("it is not local")) };
    if let Some(why) = obstacle_to_reinterpreting::<T, U>() {
        return Err(refusal(&why));
    }

    let available = count(memory.shape()).and_then(|elements| elements.checked_mul(size_of::<T>()));
    let available = available.filter(|&bytes| u32::try_from(bytes).is_ok());
    let available = available.ok_or_else(|| refusal("it has 4 GiB or more"))?;
    let skipped = start.saturating_mul(size_of::<T>());
    let wanted = count(shape).and_then(|elements| elements.checked_mul(size_of::<U>()));
    if wanted.and_then(|wanted| wanted.checked_add(skipped)).is_none_or(|end| end > available) {
        let size = size_of::<U>();
        return Err(refusal(&format!(
            "{shape:?} elements of {size} bytes from byte {skipped} do not fit in its {available} bytes"
        )));
    }

    let offset = outer.map_or(0, |outer| outer.offset as usize) + skipped;
    let alignment = align_of::<U>();
    if alignment > MEMORY_ALIGN {
        return Err(refusal(&format!("local memory is aligned to {MEMORY_ALIGN} bytes, not {alignment}")));
    }
    if !offset.is_multiple_of(alignment) {
        return Err(refusal(&format!("the view starts at byte {offset}, not at a multiple of {alignment}")));
    }
    // The offset is at most the size of the memory, which fits.
    let memory_bytes = outer.map_or(available as u32, |outer| outer.memory_bytes);
    let view = Placement { offset: offset as u32, memory_bytes };
    Ok(Origin::Local { identity, view: Some(view) })
}
