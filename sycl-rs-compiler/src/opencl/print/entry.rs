//! The `kernel` functions: their ids, and the source file around them.
//!
//! Ids and sizes are read once, at the top. PoCL 3.1 miscompiles some loops with barriers that read them again.

use super::names::{Owner, comment};
use super::parameters::{Input, Signature, list};
use super::range::Question;
use super::statement::Printer;
use super::tables::Tables;
use super::types::stored;
use super::{Directions, Unit};
use crate::ir::{Block, LaunchKind, Program, Query, Statement, Team, VariableId, contains};
use crate::set::Set;
use crate::target::{CVersion, SUB_GROUP_WIDTH, SubGroups};
use std::fmt::Write;

pub(super) const SIZE: &str = if usize::BITS == 64 { "ulong" } else { "uint" };
/// What the items of one group share, on every NVIDIA card since 2012.
const NVIDIA_GROUP_REGISTERS: usize = 64 << 10;

/// One `kernel` function of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Body,
    /// A reduction's finishing step.
    Finish,
}

impl Entry {
    /// Where its name is in [`Printed::entries`].
    pub fn position(self) -> usize {
        match self {
            Self::Body => 0,
            Self::Finish => 1,
        }
    }
}

pub struct Printed {
    pub text: String,
    pub options: String,
    pub entries: Vec<String>,
    pub signature: Signature,
}

/// An entry's body, with what must come before it.
pub(super) struct Body {
    entry: Entry,
    pub text: String,
    pub queries: Set<Query>,
    pub locals: Set<VariableId>,
    pub uses_sub_groups: bool,
}

pub fn print(program: &Program, directions: Directions<'_>) -> Printed {
    let Directions { dialect, layout, geometry, qualifiers, usage } = directions;
    let mut unit = Unit {
        program,
        dialect,
        layout,
        geometry,
        qualifiers,
        names: <_>::default(),
        usage,
        tables: Tables::of(program),
        declarations: Vec::new(),
        declared: <_>::default(),
        inputs: Set::new(),
    };
    let mut entries = vec![unit.entry_name(Entry::Body)];
    if program.reduction.is_some() && !layout.last_group_finishes {
        entries.push(unit.entry_name(Entry::Finish));
    }
    // All entries take the same parameters, which are known only once every body is printed.
    let body = unit.body(Entry::Body, &program.body);
    let bodies = match program.reduction.as_ref().map(|reduction| unit.body(Entry::Finish, &reduction.finish)) {
        Some(finish) if layout.last_group_finishes => vec![unit.finish_in_last_group(body, finish)],
        Some(finish) => vec![body, finish],
        None => vec![body],
    };
    let functions: Vec<_> = bodies.iter().map(|body| unit.entry(body)).collect();

    let mut text = format!("/* {} */\n", comment(&program.name));
    _ = writeln!(text, "#pragma OPENCL FP_CONTRACT {}", if program.options.fast_math { "ON" } else { "OFF" });
    let extensions =
        [("fp64", usage.fp64), ("int64_base_atomics", usage.atomic64), ("int64_extended_atomics", usage.atomic64)];
    for (extension, is_used) in extensions {
        if is_used {
            _ = writeln!(text, "#pragma OPENCL EXTENSION cl_khr_{extension} : enable");
        }
    }
    for part in unit.declarations.iter().chain(&functions) {
        _ = writeln!(text, "\n{part}");
    }

    let version = match dialect.device_fence.filter(|_| usage.device_fence) {
        Some(CVersion::V3_0) => "3.0",
        Some(CVersion::V2_0) => "2.0",
        Some(CVersion::V1_2) | None => "1.2",
    };
    // Some drivers print a count of warnings to standard error, and none of them is the user's concern.
    let mut options = format!("-cl-std=CL{version} -w");
    if program.options.fast_math {
        // Not the whole of fast-relaxed-math: assuming finite values would make a NaN undefined behaviour.
        options += " -cl-unsafe-math-optimizations";
    } else if dialect.exact_divide_sqrt {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    if let Some(registers) = unit.register_limit() {
        _ = write!(options, " -cl-nv-maxrregcount={registers}");
    }
    Printed { text, options, entries, signature: unit.signature() }
}

impl<'p> Unit<'p> {
    /// The registers that NVIDIA's driver may give each item, if a large group must fit.
    pub(super) fn register_limit(&self) -> Option<usize> {
        let group = self.layout.large_group.filter(|_| self.dialect.bugs.nvidia_understates_groups)?;
        Some(NVIDIA_GROUP_REGISTERS / group)
    }

    pub(super) fn query_name(&mut self, query: Query) -> String {
        match query {
            Query::Range(axis) => self.input(Input::Range(axis)),
            Query::Extent { resource, dimension } => self.input(Input::Extent(resource, dimension)),
            Query::IdsPerItem => self.input(Input::IdsPerItem),
            Query::GlobalId(axis) => format!("id{axis}"),
            Query::LocalId(axis) => format!("local_id{axis}"),
            Query::LocalRange(axis) => format!("local_range{axis}"),
            Query::GroupId(axis) => format!("group_id{axis}"),
            Query::GroupRange(axis) => format!("group_range{axis}"),
            Query::LocalLinearId => "local_linear_id".into(),
            Query::GroupSize => "group_size".into(),
            Query::GroupLinearId => "group_linear_id".into(),
            Query::SubGroupMaxSize => "most_lanes".into(),
            Query::SubGroupCount => "sub_group_count".into(),
            Query::SubGroupId => "sub_group_number".into(),
            Query::SubGroupLocalId => "lane".into(),
            Query::SubGroupSize => "lanes".into(),
            Query::HasWarpgroups => "has_warpgroups".into(),
        }
    }

    /// The C for a query that is not a parameter. It may name the group's size and the item's linear id.
    fn query_text(&self, query: Query) -> Option<String> {
        // SYCL's last dimension is OpenCL's first.
        let ask = |question: Question, axis: usize| self.ask(question, self.program.kind.dimensions() - 1 - axis);
        let linear = |id: Question, size: Question| {
            let [x, y, z] = [0, 1, 2].map(|axis| self.ask(id, axis));
            let [width, height] = [0, 1].map(|axis| self.ask(size, axis));
            match self.program.kind {
                LaunchKind::NdRange(2) => format!("{y} * {width} + {x}"),
                LaunchKind::NdRange(3) => format!("({z} * {height} + {y}) * {width} + {x}"),
                _ => x,
            }
        };
        let width = self.program.options.sub_group_size;
        let is_native = self.dialect.sub_groups == SubGroups::Intel;
        Some(match query {
            Query::Range(_) | Query::Extent { .. } | Query::IdsPerItem => return None,
            Query::GlobalId(axis) => ask(Question::GlobalId, axis),
            Query::LocalId(axis) => ask(Question::LocalId, axis),
            Query::LocalRange(axis) => ask(Question::LocalSize, axis),
            Query::GroupId(axis) => ask(Question::GroupId, axis),
            Query::GroupRange(axis) => ask(Question::GroupCount, axis),
            Query::LocalLinearId => linear(Question::LocalId, Question::LocalSize),
            Query::GroupLinearId => linear(Question::GroupId, Question::GroupCount),
            Query::GroupSize => "get_local_size(0) * get_local_size(1) * get_local_size(2)".into(),
            Query::HasWarpgroups => u8::from(self.has_warpgroups()).to_string(),
            Query::SubGroupMaxSize => width.to_string(),
            Query::SubGroupCount => format!("(group_size + {}) / {width}", width - 1),
            Query::SubGroupId if is_native => "get_sub_group_id()".into(),
            Query::SubGroupId => format!("local_linear_id / {width}"),
            Query::SubGroupLocalId if is_native => "get_sub_group_local_id()".into(),
            Query::SubGroupLocalId => format!("local_linear_id % {width}"),
            // Rusticl's `get_sub_group_size` gives the full width for a last sub-group that has fewer items.
            Query::SubGroupSize => {
                let number = self.query_text(Query::SubGroupId)?;
                format!("min(group_size - {number} * {width}, ({SIZE}){width})")
            }
        })
    }

    fn entry_name(&mut self, entry: Entry) -> String {
        let suffix = if entry == Entry::Finish { "_finish" } else { "" };
        self.names.of(Owner::Entry(entry), &format!("{}{suffix}", self.program.name))
    }

    fn body(&mut self, entry: Entry, block: &'p Block) -> Body {
        let Printer { output: text, mut queries, locals, .. } = Printer::print(self, entry, block);
        let asks_of_sub_groups = queries.iter().any(|query| query.is_of_sub_groups());
        if asks_of_sub_groups {
            queries.extend([Query::LocalLinearId, Query::GroupSize]);
        }
        let uses_sub_groups = asks_of_sub_groups
            || contains(block, &|statement| matches!(statement, Statement::Barrier(Team::SubGroup, _)));
        self.add_range_tests(&mut queries);
        Body { entry, text, queries, locals, uses_sub_groups }
    }

    fn entry(&mut self, body: &Body) -> String {
        let name = self.entry_name(body.entry);
        let (parameters, unpacking) = self.entry_parameters();
        let mut top = unpacking + &self.fixed_inputs();
        for &at in body.locals.iter() {
            let variable = &self.program[at];
            let name = self.names.of(Owner::Variable(at), &variable.name);
            _ = writeln!(top, "    local {} {name}[{}];", stored(variable.ty), variable.length.unwrap_or(1).max(1));
        }
        for input in self.inputs.clone() {
            if let Input::Offset(at) = input {
                let pointer = self.input(Input::Pointer(at));
                let element = self.element_type(&self.program[at].element);
                let offset = self.input(input);
                _ = if self.qualifiers.resources[at].is_viewed {
                    let block = self.input(Input::LocalBlock);
                    writeln!(
                        top,
                        "    local {element}* {pointer} = (local {element}*)((local char*){block} + {offset});"
                    )
                } else {
                    writeln!(top, "    {pointer} = (global {element}*)((global char*){pointer} + {offset});")
                };
            }
        }
        // A processor with narrower vectors ignores the hint. A size of sub-groups would contradict it.
        let hint = match self.layout.driver_lanes {
            Some(lanes) if body.entry == Entry::Body && !body.uses_sub_groups => {
                format!("#ifdef cl_intel_vec_len_hint\n__attribute__((intel_vec_len_hint({lanes})))\n#endif\n")
            }
            _ => String::new(),
        };
        let group = self.group_attribute(body.entry);
        // Otherwise the driver chooses a width for each kernel.
        let width = if body.uses_sub_groups && self.dialect.sub_groups == SubGroups::Intel {
            format!("__attribute__((intel_reqd_sub_group_size({SUB_GROUP_WIDTH})))\n")
        } else {
            String::new()
        };
        let signature = format!("{hint}{group}{width}kernel void {name}({})", list(&parameters));
        if let Some((function, calls)) = self.as_calls(&body.text) {
            return format!("{function}\n\n{signature} {{\n{top}{calls}}}");
        }
        // Those of sub-groups come last, because their C may name the others.
        let others = body.queries.iter().filter(|query| !query.is_of_sub_groups());
        for &query in others.chain(body.queries.iter().filter(|query| query.is_of_sub_groups())) {
            if let Some(text) =
                self.fixed_query(query, body.entry).map(|size| size.to_string()).or_else(|| self.query_text(query))
            {
                _ = writeln!(top, "    const {SIZE} {} = {text};", self.query_name(query));
            }
        }
        format!("{signature} {{\n{top}{}{}}}", self.range_test(body.entry), body.text)
    }
}
