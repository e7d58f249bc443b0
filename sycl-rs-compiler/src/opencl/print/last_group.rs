//! A reduction in one enqueue: each group counts itself as it ends, and the last one joins the rows of all.
//!
//! Which group that is changes nothing, since it joins them in the same order as the finishing entry would.

use super::entry::Body;
use super::{Input, Unit};
use crate::ir::Fence;

impl Unit<'_> {
    pub(super) fn finish_in_last_group(&mut self, mut body: Body, finish: Body) -> Body {
        let ended = self.input(Input::EndedGroups);
        let fence = self.fence(Fence { device_wide: true, acquires: true, releases: true });
        let barrier = self.group_barrier();
        let indented = |text: &str| text.lines().flat_map(|line| ["    ", line, "\n"]).collect::<String>();
        // The group's first item is the one that wrote its row.
        body.text = format!(
            "    local bool is_last_group;
    {{
{}    }}
    if (get_local_id(0) == 0) {{
        {fence}
        is_last_group = atomic_inc({ended}) == get_num_groups(0) - 1;
        if (is_last_group) atomic_xchg({ended}, 0u);
    }}
    {barrier}
    if (is_last_group) {{
        {fence}
{}    }}
",
            indented(&body.text),
            indented(&finish.text),
        );
        body.queries.extend(finish.queries);
        body.locals.extend(finish.locals);
        body.uses_sub_groups |= finish.uses_sub_groups;
        body
    }
}
