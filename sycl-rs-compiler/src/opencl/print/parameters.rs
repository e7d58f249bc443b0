//! The parameters of a program's entries: their names, their types and their order.
//!
//! Where each argument makes a launch dearer, all single numbers are passed as one struct, the *pack*. Its widest fields
//! come first, so it has padding only at its end.

use super::Unit;
use super::entry::SIZE;
use super::names::Owner;
use super::types::stored;
use crate::ir::{ParameterId, ResourceId, Space};
use std::cmp::Reverse;
use std::fmt::Write;

/// The type of which the block of local memory is an array. Its size and alignment are [`MEMORY_ALIGN`](crate::MEMORY_ALIGN).
pub(super) const BLOCK_UNIT: &str = "ulong16";

/// What a launch tells every entry. The numbers are dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Pointer(ResourceId),
    /// In bytes.
    Offset(ResourceId),
    Extent(ResourceId, usize),
    Stride(ResourceId, usize),
    Parameter(ParameterId),
    Range(usize),
    /// Of a split launch, in OpenCL's order: where this enqueue starts, and how many groups the whole has.
    FirstGroup(usize),
    GroupCount(usize),
    IdsPerItem,
    /// Eight bytes of local memory for each item of the group.
    Exchange,
    /// The memory of all local accessors, if some are views. Their pointers are then made from it and their offsets.
    LocalBlock,
    Report,
    /// The [page](crate::opencl::Argument::ReportPage) that holds the report, which is then passed as a position in it.
    ReportPage,
    /// The number of groups that have ended. It is zero between launches.
    EndedGroups,
}

/// The arguments that every entry takes.
#[derive(Debug)]
pub struct Signature {
    pub inputs: Vec<Input>,
    /// The fields of the pack. If there are any, it is one more argument, after the others.
    pub packed: Vec<Input>,
}

impl Signature {
    pub fn has(&self, input: Input) -> bool {
        self.inputs.contains(&input) || self.packed.contains(&input)
    }
}

impl Unit<'_> {
    /// The name of an input, which becomes a parameter by being asked for.
    pub(super) fn input(&mut self, input: Input) -> String {
        self.inputs.insert(input);
        let resource = |at: ResourceId| &self.program[at];
        match input {
            Input::Pointer(at) => {
                if matches!(resource(at).space, Space::Scratch { .. })
                    || self.layout.has_offsets && matches!(resource(at).space, Space::Global(_))
                {
                    self.inputs.insert(Input::Offset(at));
                }
                if self.qualifiers.resources[at].is_viewed {
                    self.inputs.extend([Input::Offset(at), Input::LocalBlock]);
                }
                self.names.of(Owner::Resource(at), &resource(at).name)
            }
            Input::Offset(at) => self.names.of(Owner::Offset(at), &format!("{}_offset", resource(at).name)),
            Input::Extent(at, _) if resource(at).dimensions == 1 => {
                self.names.of(Owner::Extent(at, 0), &format!("{}_len", resource(at).name))
            }
            Input::Extent(at, axis) => {
                self.names.of(Owner::Extent(at, axis), &format!("{}_shape{axis}", resource(at).name))
            }
            Input::Stride(at, axis) => {
                self.names.of(Owner::Stride(at, axis), &format!("{}_stride{axis}", resource(at).name))
            }
            Input::Parameter(at) => self.names.of(Owner::Parameter(at), &self.program[at].name),
            Input::Range(axis) => format!("range{axis}"),
            Input::FirstGroup(axis) => format!("first_group{axis}"),
            Input::GroupCount(axis) => format!("group_count{axis}"),
            Input::IdsPerItem => "ids_per_item".into(),
            Input::Exchange => "exchange".into(),
            Input::LocalBlock => "local_block".into(),
            Input::Report => "report".into(),
            Input::ReportPage => "report_page".into(),
            Input::EndedGroups => "ended_groups".into(),
        }
    }

    fn parameter(&mut self, input: Input, is_of_entry: bool) -> String {
        let name = self.input(input);
        let program = self.program;
        match input {
            Input::Pointer(at) => {
                let resource = &program[at];
                let qualifiers = self.qualifiers.resources[at];
                let space = if matches!(resource.space, Space::Local(_)) { "local" } else { "global" };
                let constant = if qualifiers.is_const { "const " } else { "" };
                let restrict = if is_of_entry && qualifiers.is_restrict { " restrict" } else { "" };
                format!("{space} {constant}{}*{restrict} {name}", self.element_type(&resource.element))
            }
            Input::Parameter(at) => {
                let parameter = &program[at];
                let ty = stored(parameter.ty);
                let length = parameter.leaves.len().max(1);
                if !parameter.is_array {
                    return format!("{ty} {name}");
                }
                let wrapper = self.declare(format!("{ty}_array{length}"), |_, name| {
                    format!("typedef struct {{ {ty} at[{length}]; }} {name};")
                });
                format!("{wrapper} {name}")
            }
            Input::Exchange => format!("local ulong* {name}"),
            Input::LocalBlock => format!("local {BLOCK_UNIT}* {name}"),
            Input::Report if is_of_entry && self.inputs.contains(&Input::ReportPage) => format!("uint {name}_start"),
            Input::Report | Input::ReportPage => format!("global ulong* {name}"),
            Input::EndedGroups => format!("volatile global uint* {name}"),
            Input::Offset(_)
            | Input::Extent(..)
            | Input::Stride(..)
            | Input::Range(_)
            | Input::FirstGroup(_)
            | Input::GroupCount(_)
            | Input::IdsPerItem => format!("{SIZE} {name}"),
        }
    }

    /// The inputs that are neither compiled in nor made from others.
    pub(super) fn passed_inputs(&self) -> Vec<Input> {
        let is_made = |input| matches!(input, Input::Pointer(at) if self.qualifiers.resources[at].is_viewed);
        self.inputs.iter().copied().filter(|&input| self.fixed_size(input).is_none() && !is_made(input)).collect()
    }

    /// The parameters of a function that an entry calls.
    pub(super) fn inner_parameters(&mut self) -> Vec<String> {
        self.passed_inputs().into_iter().map(|input| self.parameter(input, false)).collect()
    }

    /// An input's width in bytes, if it is a single number that is known when the launch is planned.
    fn packed_width(&self, input: Input) -> Option<usize> {
        match input {
            Input::Parameter(at) => (!self.program[at].is_array).then(|| self.program[at].ty.bytes()),
            Input::Offset(_)
            | Input::Extent(..)
            | Input::Stride(..)
            | Input::Range(_)
            | Input::FirstGroup(_)
            | Input::GroupCount(_)
            | Input::IdsPerItem => Some(size_of::<usize>()),
            Input::Pointer(_)
            | Input::Exchange
            | Input::LocalBlock
            | Input::Report
            | Input::ReportPage
            | Input::EndedGroups => None,
        }
    }

    /// It is known once every body is printed.
    pub(super) fn signature(&self) -> Signature {
        let all = self.passed_inputs();
        let (mut packed, inputs): (Vec<_>, Vec<_>) = all.iter().partition(|&&input| self.packed_width(input).is_some());
        if packed.len() < 2 || !self.dialect.has_dear_launches() {
            return Signature { inputs: all, packed: Vec::new() };
        }
        packed.sort_by_key(|&input| Reverse(self.packed_width(input)));
        Signature { inputs, packed }
    }

    /// An entry's parameters, and the lines that give every input its name.
    pub(super) fn entry_parameters(&mut self) -> (Vec<String>, String) {
        let Signature { inputs, packed } = self.signature();
        let mut parameters: Vec<_> = inputs.into_iter().map(|input| self.parameter(input, true)).collect();
        let mut fields = String::new();
        let mut lines = String::new();
        for input in packed {
            let field = self.parameter(input, true);
            _ = writeln!(fields, "    {field};");
            _ = writeln!(lines, "    const {field} = pack.{};", self.input(input));
        }
        if !fields.is_empty() {
            let pack = self.declare("Pack".into(), |_, name| format!("typedef struct {{\n{fields}}} {name};"));
            parameters.push(format!("{pack} pack"));
        }
        if self.inputs.contains(&Input::ReportPage) {
            let report = self.input(Input::Report);
            _ = writeln!(lines, "    global ulong* {report} = {} + {report}_start;", self.input(Input::ReportPage));
        }
        (parameters, lines)
    }
}

pub(super) fn list(parameters: &[String]) -> String {
    if parameters.iter().map(String::len).sum::<usize>() < 60 {
        parameters.join(", ")
    } else {
        format!("\n    {}\n", parameters.join(",\n    "))
    }
}
