//! How the items of a range kernel get their ids, and skip those past the range, which is padded to whole groups.

use super::Unit;
use super::entry::{Entry, SIZE};
use super::parameters::{Input, list};
use crate::ir::{LaunchKind, Query};
use crate::set::Set;
use std::fmt::Write;

/// Which ids of a range an item takes, and who tests them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ids {
    /// Its own. There is no padding, or the body has a test.
    Exact,
    /// Its own, which every item tests.
    Tested,
    /// Its own. A second copy of the body serves the groups at the edges, since a test keeps a CPU from full speed.
    TestedAtEdges,
    /// This many, a group's width apart, and tested at the edges.
    Strided(usize),
    /// This many in a row. The body is vectorised, and has the tests.
    Consecutive(usize),
    /// The same under masks, with no scalar body. A work-group has that many times fewer items.
    Masked(usize),
}

impl Ids {
    pub fn per_item(self) -> usize {
        if let Self::Strided(count) | Self::Consecutive(count) | Self::Masked(count) = self { count } else { 1 }
    }
}

/// What an item can ask of its place in the launch, along one axis.
#[derive(Clone, Copy)]
pub(super) enum Question {
    GlobalId,
    LocalId,
    LocalSize,
    GroupId,
    GroupCount,
}

impl Unit<'_> {
    /// C that needs no brackets, for an axis in OpenCL's order. In a split launch the driver knows only of one enqueue,
    /// and its `size_t` may be too small, so each sum and product starts from an input.
    pub(super) fn ask(&self, question: Question, axis: usize) -> String {
        match (question, self.layout.is_split) {
            (Question::LocalId, _) => format!("get_local_id({axis})"),
            (Question::LocalSize, _) => format!("get_local_size({axis})"),
            (Question::GlobalId, false) => format!("get_global_id({axis})"),
            (Question::GroupId, false) => format!("get_group_id({axis})"),
            (Question::GroupCount, false) => format!("get_num_groups({axis})"),
            (Question::GlobalId, true) => {
                format!("(first_group{axis} * get_local_size({axis}) + get_global_id({axis}))")
            }
            (Question::GroupId, true) => format!("(first_group{axis} + get_group_id({axis}))"),
            (Question::GroupCount, true) => format!("group_count{axis}"),
        }
    }

    /// The dimensions in which the entry must test its ids.
    fn padded_axes(&self) -> std::ops::Range<usize> {
        let is_padded = self.program.kind.is_range()
            && self.program.reduction.is_none()
            && !matches!(self.layout.ids, Ids::Exact | Ids::Consecutive(_) | Ids::Masked(_));
        0..if is_padded { self.program.kind.dimensions() } else { 0 }
    }

    /// Asks for what the ids and their tests read.
    pub(super) fn add_range_tests(&mut self, queries: &mut Set<Query>) {
        self.inputs.extend(self.padded_axes().map(Input::Range));
        queries.extend(self.padded_axes().map(Query::GlobalId));
        if self.layout.is_split {
            let axes = 0..self.program.kind.dimensions();
            self.inputs.extend(axes.clone().map(Input::FirstGroup));
            if let LaunchKind::NdRange(_) = self.program.kind {
                self.inputs.extend(axes.map(Input::GroupCount));
            }
        }
    }

    /// The line that comes before a body that is printed in the entry itself.
    pub(super) fn range_test(&self, entry: Entry) -> String {
        let is_alone = self.layout.has_lone_items || matches!(self.program.kind, LaunchKind::Single);
        // A lone item passes this test. Without it all its loops are ones that a whole group runs alike.
        if entry == Entry::Body && is_alone && self.dialect.bugs.pocl_breaks_uniform_loops {
            return "    if (get_local_id(0) > 0) return;\n".into();
        }
        let outside: Vec<_> = self.padded_axes().map(|axis| format!("id{axis} >= range{axis}")).collect();
        if outside.is_empty() { String::new() } else { format!("    if ({}) return;\n", outside.join(" || ")) }
    }

    /// The body as a function of the id, and the entry's calls of it, if only groups at the edges test ids.
    pub(super) fn as_calls(&mut self, body: &str) -> Option<(String, String)> {
        let last = self.padded_axes().next_back().filter(|_| self.layout.ids != Ids::Tested)?;
        let ids = (0..=last).map(|axis| format!("id{axis}"));
        let each = self.layout.ids.per_item();
        let parameters: Vec<_> =
            self.inner_parameters().into_iter().chain(ids.clone().map(|id| format!("{SIZE} {id}"))).collect();
        let function =
            format!("static inline __attribute__((always_inline)) void work_item({}) {{\n{body}}}", list(&parameters));
        let arguments: Vec<_> = self.passed_inputs().into_iter().map(|input| self.input(input)).chain(ids).collect();
        let call = format!("work_item({});", arguments.join(", "));

        let mut text = String::new();
        // The tests that the whole group lies in the range, and that this item does.
        let mut whole = Vec::new();
        let mut inside = Vec::new();
        for axis in 0..=last {
            let at = last - axis;
            let is_strided = axis == last && each > 1;
            let times = if is_strided { format!(" * {each}") } else { String::new() };
            let group = self.ask(Question::GroupId, at);
            let id = match is_strided {
                false => format!("const {SIZE} id{axis} = {}", self.ask(Question::GlobalId, at)),
                true => format!("{SIZE} id{axis} = {group} * get_local_size(0){times} + get_local_id(0)"),
            };
            _ = writeln!(text, "    {id};");
            whole.push(format!("({group} + 1) * get_local_size({at}){times} <= range{axis}"));
            inside.push(format!("id{axis} < range{axis}"));
        }
        let whole = whole.join(" && ");
        let inside = inside.join(" && ");
        let rounds = format!("for (int turn = 0; turn < {each}; turn++, id{last} += get_local_size(0))");
        text += &match each {
            1 => format!("    if ({whole}) {{\n        {call}\n    }} else if ({inside}) {{\n        {call}\n    }}\n"),
            _ => format!(
                "    if ({whole}) {{\n        #pragma unroll\n        {rounds} {call}\n    }} else {{\n        \
                 {rounds} if ({inside}) {call}\n    }}\n"
            ),
        };
        Some((function, text))
    }
}
