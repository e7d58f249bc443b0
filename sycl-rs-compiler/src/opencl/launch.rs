//! The plan for one launch on an OpenCL device: its program, its enqueues and their arguments.

use super::plan::{Argument, Pass, Plan, Source};
use super::print::{Entry, Input, Signature};
use super::shape::{self, Shape};
use super::split::{MOST_ENQUEUES, Piece, pieces};
use super::{Planner, REPORT_HEADER_BYTES};
use crate::arguments::{Arguments, Binding};
use crate::ir::{LaunchKind, Space, rounded_to_single};
use crate::limits::OUTPUT_BYTES;
use crate::target::Target;
use crate::{ErrorKind, Kernel, MEMORY_ALIGN, Result};
use smallvec::SmallVec;
use std::sync::Arc;

impl Planner {
    /// Plans a launch of `source`, which [`source`](Self::source) gave for the same arguments and target.
    /// `stated_group` is the smallest `CL_KERNEL_WORK_GROUP_SIZE` of its entries, once the driver has built it.
    pub fn plan(
        &self,
        arguments: &Arguments,
        target: &Target,
        source: Arc<Source>,
        stated_group: usize,
    ) -> Result<Plan> {
        if let Some(own) = self.substitute(target)? {
            return own.plan(arguments, target, source, stated_group);
        }
        let reduces = self.kernel.reduces();
        let promised = source.large_group.filter(|_| target.bugs.nvidia_understates_groups);
        let limit = self.kernel.group_limit(stated_group.max(promised.unwrap_or(0)).min(target.max_group_size));
        let shape = self.shape(arguments, source.ids.per_item(), target, limit);
        let signature = &source.signature;
        let launch = Launch { kernel: self.kernel, signature, arguments, shape };
        let mut passes = SmallVec::new();
        let mut add = |entry: Entry, piece: Piece| {
            let arguments = launch.arguments(piece);
            let Piece { shape, .. } = piece;
            passes.push(Pass { entry: entry.position(), global: shape.global(), local: shape.local, arguments });
        };
        if arguments.space.items() > 0 {
            if let LaunchKind::NdRange(_) = self.kernel.program.kind {
                self.kernel.check_group_size(arguments, limit)?;
            }
            if signature.has(Input::FirstGroup(0)) {
                let most = target.max_enqueued_items.saturating_mul(MOST_ENQUEUES);
                self.kernel.at_most(ErrorKind::NdRange, shape.items(), most, "work-items on this device")?;
                for piece in pieces(shape, target.max_enqueued_items) {
                    add(Entry::Body, piece);
                }
            } else {
                add(Entry::Body, Piece::whole(shape));
            }
        }
        if reduces && !signature.has(Input::EndedGroups) {
            add(Entry::Finish, Piece::whole(shape::finishing(target, limit)));
        }
        let report_bytes = match signature.has(Input::Report) {
            true if self.kernel.usage.prints => REPORT_HEADER_BYTES + OUTPUT_BYTES,
            true => REPORT_HEADER_BYTES * (1 + self.kernel.program.parts),
            false => 0,
        };
        let scratch_bytes = if reduces {
            launch.scratch_of_first(self.kernel.program.resources.len())
        } else if passes.first().is_some_and(|pass: &Pass| pass.arguments.contains(&Argument::Scratch)) {
            MEMORY_ALIGN
        } else {
            0
        };
        let replaced = if report_bytes == 0 && !reduces { self.replaced_slots(arguments) } else { SmallVec::new() };
        Ok(Plan { source, passes, scratch_bytes, report_bytes, replaced, is_slight: self.is_slight(arguments, target) })
    }

    /// For a launch that cannot fault.
    fn replaced_slots(&self, arguments: &Arguments) -> SmallVec<[usize; 2]> {
        let program = &self.kernel.program;
        let mut slots = SmallVec::new();
        for (resource, declared) in program.resources.enumerate() {
            let Space::Global(binding) = declared.space else { continue };
            let Binding::Global { slot, .. } = arguments[binding] else { continue };
            let has_slot = |other: &&Binding| matches!(**other, Binding::Global { slot: own, .. } if own == slot);
            if self.replaced[resource]
                && arguments.has_shape_of_range(declared)
                && arguments.bindings.iter().filter(has_slot).count() == 1
            {
                slots.push(slot);
            }
        }
        slots
    }
}

struct Launch<'a> {
    kernel: &'a Kernel,
    signature: &'a Signature,
    arguments: &'a Arguments,
    shape: Shape,
}

impl Launch<'_> {
    /// Scratch memory has one for each group.
    fn rows(&self) -> usize {
        self.shape.groups.iter().product()
    }

    /// The scratch memory up to the end of the first `count` resources, which follow the count of ended groups.
    fn scratch_of_first(&self, count: usize) -> usize {
        let bytes = self.kernel.program.resources.iter().take(count).filter_map(|resource| match resource.space {
            Space::Scratch { columns } => Some(self.rows().saturating_mul(columns * resource.element.bytes())),
            _ => None,
        });
        bytes
            .map(|bytes| (bytes / MEMORY_ALIGN + 1).saturating_mul(MEMORY_ALIGN))
            .fold(MEMORY_ALIGN, usize::saturating_add)
    }

    fn arguments(&self, piece: Piece) -> SmallVec<[Argument; 8]> {
        let Signature { inputs, packed } = self.signature;
        let mut arguments: SmallVec<_> = inputs.iter().map(|&input| self.argument(input, piece)).collect();
        if packed.is_empty() {
            return arguments;
        }
        let mut pack = SmallVec::with_capacity(8 * packed.len());
        let mut widest = 1;
        for &input in packed {
            let Argument::Bytes(field) = self.argument(input, piece) else { unreachable!("only numbers are packed") };
            widest = widest.max(field.len());
            pack.extend_from_slice(&field);
        }
        pack.resize(pack.len().next_multiple_of(widest), 0);
        arguments.push(Argument::Bytes(pack));
        arguments
    }

    fn argument(&self, input: Input, piece: Piece) -> Argument {
        let Self { kernel: Kernel { program, program_with_lines, .. }, signature, arguments, shape } = self;
        let size = |size: usize| Argument::Bytes(SmallVec::from_slice(&size.to_ne_bytes()));
        match input {
            Input::Pointer(at) => match program[at].space {
                Space::Global(binding) | Space::Local(binding) => match arguments[binding] {
                    // No item touches what is empty, but clvk refuses a null buffer and a part of an element.
                    Binding::Global { view, .. } if view.is_empty() => Argument::Scratch,
                    Binding::Global { slot, .. } => Argument::Memory(slot),
                    local @ Binding::Local { element_bytes, .. } => {
                        Argument::Local(local.local_bytes().max(element_bytes).max(1))
                    }
                },
                Space::Scratch { .. } => Argument::Scratch,
            },
            Input::Offset(at) => size(match program[at].space {
                Space::Global(binding) | Space::Local(binding) => match arguments[binding] {
                    Binding::Global { view, .. } => view.offset,
                    Binding::Local { .. } => arguments.local_block().offsets[binding.index()],
                },
                Space::Scratch { .. } => self.scratch_of_first(at.index()),
            }),
            Input::Extent(at, dimension) => size(match program[at].space {
                Space::Global(binding) | Space::Local(binding) => {
                    arguments[binding].extent(dimension, program[at].dimensions)
                }
                Space::Scratch { columns } => [self.rows(), columns][dimension],
            }),
            Input::Stride(at, dimension) => size(match program[at].space {
                Space::Global(binding) | Space::Local(binding) => {
                    arguments[binding].stride(dimension, program[at].dimensions)
                }
                Space::Scratch { columns } => columns,
            }),
            Input::Parameter(at) => {
                let width = program[at].ty.bytes();
                let low_bytes = if cfg!(target_endian = "little") { 0..width } else { 8 - width..8 };
                let is_rounded_early = program[at].ty != program_with_lines[at].ty;
                let mut bytes = SmallVec::new();
                for &position in &program[at].leaves {
                    let leaf = arguments.leaves[position];
                    let leaf = if is_rounded_early { rounded_to_single(leaf) } else { leaf };
                    bytes.extend_from_slice(&leaf.to_ne_bytes()[low_bytes.clone()]);
                }
                // C has no empty array.
                bytes.resize(bytes.len().max(width), 0);
                Argument::Bytes(bytes)
            }
            Input::Range(axis) => size(arguments.space.global[axis]),
            Input::FirstGroup(axis) => size(piece.first_group[axis]),
            Input::GroupCount(axis) => size(shape.groups[axis]),
            Input::IdsPerItem => size(shape.turns),
            Input::LocalBlock => Argument::Local(arguments.local_block().bytes.max(MEMORY_ALIGN)),
            Input::Exchange => Argument::Local(8 * shape.local.iter().product::<usize>()),
            Input::Report if signature.has(Input::ReportPage) => Argument::ReportStart,
            Input::Report => Argument::Report,
            Input::ReportPage => Argument::ReportPage,
            Input::EndedGroups => Argument::Scratch,
        }
    }
}
