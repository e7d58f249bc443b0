//! Turns a kernel's captures into a launch: finds it compiled, and checks its memory against the command group.

use super::cache::{self, Form};
use super::capture::{Collected, Prepared, Source, Taken};
use crate::api::{Handler, Region};
use crate::backend::KernelCall;
use crate::compiler::ir::{BindingId, LaunchKind, Location, Options};
use crate::compiler::{Arguments, Binding, Captured, IndexSpace, Instructions, Kernel, Target};
use crate::lang::LaunchRange;
use crate::runtime::Mode;
use crate::{Error, ErrorKind, Result};
use smallvec::SmallVec;
use std::sync::Arc;

/// Numbers in the key of a kernel that is lowered for one of a device's [`Instructions`], or that counts. No other part of a key
/// can be so large.
const TILES_KEY: u64 = u64::MAX;
const STAGING_KEY: u64 = u64::MAX - 1;
const COUNTING_KEY: u64 = u64::MAX - 2;

/// The first of the bindings that is the same local memory as this one.
fn first_local(bindings: &[Binding], binding: &Binding) -> Option<usize> {
    bindings.iter().position(|other| matches!(other, Binding::Local { .. }) && other == binding)
}

/// A launch whose captured buffers have no slots yet.
pub(super) struct Bound {
    pub call: KernelCall,
    buffers: SmallVec<[(usize, Region); 3]>,
    reducer_slots: SmallVec<[usize; 1]>,
}

/// The ids of a launch.
#[derive(Clone, Copy)]
pub(super) struct Ids {
    pub space: IndexSpace,
    /// Padded on the right with zeros.
    pub offset: [usize; 3],
}

impl Ids {
    pub const ONE_ITEM: Self = Self { space: IndexSpace { global: [1; 3], local: [1; 3] }, offset: [0; 3] };

    pub fn of(range: impl LaunchRange) -> Result<Self> {
        Ok(Self { space: range.index_space()?, offset: range.first_id() })
    }
}

impl Prepared {
    pub(super) fn bind(self, ids: Ids, target: &Target, handler: Option<&Handler<'_>>) -> Result<Bound> {
        let Taken { site, closure, kind, item, options, collected, describe, native } = self.0?;
        let Collected { mut encoder, sources, mut key, values } = collected;
        if encoder.lacks_memory {
            let cause = "a kernel cannot capture an `Option` or an enum that could hold a buffer and does not; use an empty buffer";
            return Err(Error::new(ErrorKind::KernelNotSupported, format!("{}:{}: {cause}", site.file, site.line)));
        }
        let accessor = |origin| {
            let handler = handler
                .ok_or_else(|| Error::invalid("the kernel captures an accessor; compile it with its handler"))?;
            handler.slot(origin).map(|slot| (slot, handler.view(slot)))
        };
        let mut bindings = SmallVec::new();
        let mut buffers = SmallVec::new();
        let mut reducer_slots = SmallVec::new();
        for source in sources {
            let (slot, view) = match source {
                Source::Accessor(origin) => accessor(origin)?,
                Source::Reducer(origin) => {
                    let (slot, view) = accessor(origin)?;
                    if reducer_slots
                        .iter()
                        .any(|&earlier| handler.is_some_and(|handler| handler.view(earlier).may_overlap(&view)))
                    {
                        return Err(Error::invalid("two reductions of one kernel have the same target"));
                    }
                    reducer_slots.push(slot);
                    (slot, view)
                }
                Source::Data(region) => {
                    let region = region?;
                    let view = region.view();
                    buffers.push((bindings.len(), region));
                    (0, view)
                }
                Source::Local(binding) if matches!(kind, LaunchKind::NdRange(_)) => {
                    bindings.push(binding);
                    key.extend([bindings.len(), first_local(&bindings, &binding).unwrap_or(0)].map(|at| at as u64));
                    continue;
                }
                Source::Local(_) => {
                    return Err(Error::new(
                        ErrorKind::KernelArgument,
                        "a local accessor needs work-groups; launch the kernel over an `NdRange`",
                    ));
                }
            };
            bindings.push(Binding::Global { slot, view });
        }
        let Ids { space, offset } = ids;
        let has_offset = offset != [0; 3];
        let leaves_of = |sizes: [usize; 3]| sizes.into_iter().take(kind.dimensions()).map(|size| size as u64);
        if item.is_some() {
            encoder.leaves.extend(leaves_of(space.global));
        }
        if has_offset {
            encoder.leaves.extend(leaves_of(offset));
            key.push(has_offset.into());
        }
        // Only work-groups reach such instructions, so any other kernel serves all devices.
        let instructions =
            if matches!(kind, LaunchKind::NdRange(_)) { target.instructions } else { Instructions::NONE };
        let options = Options { instructions, ..options };
        let Instructions { multiplies_tiles, stages_copies } = instructions;
        if multiplies_tiles {
            key.push(TILES_KEY);
        }
        if stages_copies {
            key.push(STAGING_KEY);
        }
        let compile = |form, options| {
            let mut captures = native.captures().described();
            for captured in &mut captures {
                match (form, captured) {
                    (Form::General, Captured::Data { constant, .. }) => *constant = None,
                    (Form::General, Captured::Reducer(reducer)) => reducer.generalise(),
                    _ => {}
                }
            }
            let with_memory = captures.iter_mut().filter(|captured| !matches!(captured, Captured::Data { .. }));
            for (at, captured) in with_memory.enumerate() {
                if let Captured::Accessor { ty, same_as, .. } = captured {
                    ty.is_local = matches!(bindings[at], Binding::Local { .. });
                    *same_as = first_local(&bindings[..at], &bindings[at]);
                }
            }
            captures.push(Captured::Ids { item: item.map(|ty| ty()), has_offset });
            let location = Location { file: site.file, line: site.line };
            Kernel::compile(describe, location, kind, options, &captures)
        };
        let find = |key, options| {
            cache::find_or_compile(&(closure, key), &values, target, |form| compile(form, options))
                .map_err(Error::from_compiler)
        };
        let counting = handler.is_some_and(Handler::counts).then(|| {
            let key = key.iter().copied().chain([COUNTING_KEY]).collect();
            // Plain code does the same on every device.
            find(key, Options { counts: true, instructions: Instructions::NONE, ..options })
        });
        let kernel = find(key, options)?;
        let arguments = Arguments { space, leaves: encoder.leaves, bindings };
        let kernel = kernel.for_launch(&arguments).map_err(Error::from_compiler)?;
        // Only the IR adds an offset, so that native code pays nothing for one.
        let call = KernelCall { kernel, arguments, native: (!has_offset).then_some(native), counting };
        kernel.check_aliases(&call.arguments).map_err(Error::from_compiler)?;
        Ok(Bound { call, buffers, reducer_slots })
    }
}

impl Bound {
    /// Adds the captured buffers to the command group, each in the mode that the kernel uses it in.
    #[inline]
    pub fn require(self, handler: &Handler<'_>) -> Arc<KernelCall> {
        let Self { mut call, buffers, reducer_slots } = self;
        for (at, region) in buffers {
            let mode = if call.kernel.writes(BindingId::new(at)) { Mode::Update } else { Mode::Read };
            call.arguments.bindings[at] = Binding::Global { view: region.view(), slot: handler.require(region, mode) };
        }
        if !reducer_slots.is_empty() {
            handler
                .with_draft(|draft| draft.unused_reducers = draft.unused_reducers.saturating_sub(reducer_slots.len()));
        }
        Arc::new(call)
    }
}
