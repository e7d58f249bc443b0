//! Makes the buffers that a recording made, and writes, start each replay as they were before it.

use super::entry::{Entry, Template};
use super::plan::launch_of;
use crate::Result;
use crate::backend::{Operand, Work};
use crate::compiler::Binding;
use crate::compiler::fusion::Fuser;
use crate::graph::Area;
use crate::runtime::{Allocation, ElementRules, Mode, Placement, QueueState, Requirement, Requirements, scheduler};
use std::collections::HashSet;
use std::sync::Arc;

/// One start of such a buffer.
#[derive(Clone)]
pub(super) struct Fresh {
    pub allocation: Arc<Allocation>,
    /// The fill or the copy that restores it, unless its first command replaces all of it.
    pub reset: Option<Arc<Template>>,
    /// Zeros would do for what it starts with.
    pub may_be_zeros: bool,
}

/// Gives each its [`Fresh`], at the first entry that uses it.
pub(super) fn mark_starts(
    entries: &mut [Entry],
    first_allocation: u64,
    queue: &Arc<QueueState>,
    fuser: &mut Fuser<'_>,
) -> Result<()> {
    let needs = entries.iter().flat_map(|entry| &entry.template.requirements);
    let is_changed =
        |need: &&Requirement| need.allocation.id >= first_allocation && need.writes() && need.area.bytes() > 0;
    let mut unstarted = HashSet::<u64>::from_iter(needs.filter(is_changed).map(|need| need.allocation.id));
    for entry in entries {
        // A graph within this one starts its own.
        for fresh in &entry.fresh {
            unstarted.remove(&fresh.allocation.id);
        }
        for slot in 0..entry.template.requirements.len() {
            let allocation = entry.template.requirements[slot].allocation.clone();
            if !unstarted.remove(&allocation.id) {
                continue;
            }
            let fresh = if replaces_allocation(&entry.template, slot, fuser) {
                // Like a reset, that mends what an earlier replay has spoiled.
                Arc::make_mut(&mut entry.template).requirements[slot].mode = Mode::Overwrite;
                Fresh { allocation, reset: None, may_be_zeros: true }
            } else if allocation.is_blank() {
                Fresh { reset: Some(Arc::new(zeroing(&allocation))), allocation, may_be_zeros: true }
            } else {
                Fresh { reset: Some(Arc::new(restoring(&allocation, queue)?)), allocation, may_be_zeros: false }
            };
            entry.fresh.push(fresh);
        }
    }
    Ok(())
}

/// Whether a command needs nothing of what a slot shows, and leaves nothing of it unless it fails.
pub(super) fn replaces(template: &Template, slot: usize, fuser: &mut Fuser<'_>) -> bool {
    if template.requirements[slot].mode == Mode::Overwrite {
        return true;
    }
    let Some(launch) = template.call().map(launch_of) else { return false };
    let is_bound = |binding: &_| matches!(launch.arguments[*binding], Binding::Global { slot: own, .. } if own == slot);
    launch.arguments.binding_ids().find(is_bound).is_some_and(|binding| fuser.replaces(launch, binding))
}

fn replaces_allocation(template: &Template, slot: usize, fuser: &mut Fuser<'_>) -> bool {
    let Requirement { allocation, area, .. } = &template.requirements[slot];
    let uses = template.requirements.iter().filter(|need| need.allocation.id == allocation.id).count();
    uses == 1 && area.bytes() == allocation.bytes && replaces(template, slot, fuser)
}

fn all_of(allocation: &Arc<Allocation>, mode: Mode) -> Requirement {
    Requirement { allocation: allocation.clone(), area: Area::contiguous(0, allocation.bytes), mode }
}

fn zeroing(allocation: &Arc<Allocation>) -> Template {
    let need = all_of(allocation, Mode::Overwrite);
    let pattern = vec![0; if allocation.bytes.is_multiple_of(4) { 4 } else { 1 }];
    let fill = Work::Fill { to: Operand { slot: 0, area: need.area }, pattern };
    Template::of_work(fill, Requirements::from_iter([need]))
}

fn copying(from: &Arc<Allocation>, to: &Arc<Allocation>) -> Template {
    let needs = [all_of(from, Mode::Read), all_of(to, Mode::Overwrite)];
    let [from, to] = [0, 1].map(|slot| Operand { slot, area: needs[slot].area });
    Template::of_work(Work::Copy { from, to }, Requirements::from_iter(needs))
}

/// Keeps a copy of what the allocation holds now, and returns the command that brings it back.
fn restoring(allocation: &Arc<Allocation>, queue: &Arc<QueueState>) -> Result<Template> {
    let kept = Allocation::new(allocation.bytes, ElementRules::of_bytes(), None, Placement::Roaming);
    scheduler().submit(copying(allocation, &kept).command(queue)?, &[])?;
    Ok(copying(&kept, allocation))
}
