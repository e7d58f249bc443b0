//! How the items of a range kernel get their ids, and skip those past the range, which is padded to whole groups.

use super::Unit;
use super::entry::{Entry, Input, SIZE, list};
use crate::ir::Query;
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
}

impl Ids {
    pub fn per_item(self) -> usize {
        if let Self::Strided(count) | Self::Consecutive(count) = self { count } else { 1 }
    }
}

impl Unit<'_> {
    /// The dimensions in which the entry must test its ids.
    fn padded_axes(&self) -> std::ops::Range<usize> {
        let is_padded = self.program.kind.is_range()
            && self.program.reduction.is_none()
            && !matches!(self.layout.ids, Ids::Exact | Ids::Consecutive(_));
        0..if is_padded { self.program.kind.dimensions() } else { 0 }
    }

    /// Asks for what the tests read.
    pub(super) fn add_range_tests(&mut self, queries: &mut Set<Query>) {
        self.inputs.extend(self.padded_axes().map(Input::Range));
        queries.extend(self.padded_axes().map(Query::GlobalId));
    }

    /// The line that comes before a body that is printed in the entry itself.
    pub(super) fn range_test(&self, entry: Entry) -> String {
        // A lone item passes this test. Without it all its loops are ones that a whole group runs alike.
        if entry == Entry::Body && self.layout.has_lone_items && self.dialect.bugs.pocl_breaks_uniform_loops {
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
            self.parameters(false).into_iter().chain(ids.clone().map(|id| format!("{SIZE} {id}"))).collect();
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
            let id = match is_strided {
                false => format!("const {SIZE} id{axis} = get_global_id({at})"),
                true => format!("{SIZE} id{axis} = get_group_id(0) * get_local_size(0){times} + get_local_id(0)"),
            };
            _ = writeln!(text, "    {id};");
            whole.push(format!("(get_group_id({at}) + 1) * get_local_size({at}){times} <= range{axis}"));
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
