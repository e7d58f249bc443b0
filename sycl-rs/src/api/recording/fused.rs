//! The command that stands for a run of kernels.

use super::entry::{Entry, Order, Template};
use super::fresh::{self, Fresh};
use super::plan::{Cut, Launch, Planner};
use crate::api::Region;
use crate::backend::{HostMemory, KernelCall, Work, host};
use crate::compiler::fusion::{self, Fusion, Kind, Recipe, TABLE};
use crate::compiler::{Binding, Kernel, View};
use crate::graph::Area;
use crate::runtime::{Label, Mode, Need, Part, Placement, Requirement, Requirements};
use crate::{Error, Result};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// The most new fused kernels for one recording. Each takes a driver tenths of a second to build.
const MOST_BUILDS: usize = 64;
/// The most in one process, which keeps them all.
const MOST_KEPT: usize = 4096;
/// The most kernels that a fused one is named after.
const MOST_NAMES: usize = 8;

/// How many fused kernels a recording has compiled.
#[derive(Default)]
pub(super) struct Builds(usize);

impl Builds {
    fn kernel(&mut self, recipe: &Recipe) -> Result<&'static Kernel, Cut> {
        static KEPT: LazyLock<Mutex<HashMap<Recipe, Result<&'static Kernel>>>> = LazyLock::new(Mutex::default);
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if !kept.contains_key(recipe) {
            if self.0 == MOST_BUILDS || kept.len() == MOST_KEPT {
                return Err(Cut::TooManyBuilds);
            }
            self.0 += 1;
            let compiled = recipe.compile().map(|kernel| &*Box::leak(Box::new(kernel)));
            kept.insert(recipe.clone(), compiled.map_err(Error::from_compiler));
        }
        kept[recipe].clone().map_err(Cut::Refused)
    }
}

/// `parts` are the launches of the entries at `commands`, which are a run of this kind.
pub(super) fn launch(
    planner: &mut Planner<'_>,
    kind: Kind,
    commands: Range<usize>,
    parts: &[fusion::Launch<'_>],
) -> Result<Launch, Cut> {
    let entries = &planner.entries[commands.clone()];
    let mut temporaries = Vec::new();
    for (at, entry) in commands.clone().zip(entries).filter(|_| kind == Kind::Elements) {
        for Fresh { allocation, may_be_zeros, .. } in &entry.fresh {
            let ends_here = commands.contains(&planner.last_uses[&(at, allocation.id)]);
            if *may_be_zeros && ends_here && allocation.is_private_to_recording() {
                temporaries.push(allocation.id);
            }
        }
    }
    let Fusion { recipe, mut arguments, table, private } =
        planner.fuser.fuse(kind, parts, &|allocation| temporaries.contains(&allocation));
    let kernel = planner.builds.kernel(&recipe)?;
    let is_private = |allocation: u64| private.iter().any(|&(own, _)| own == allocation);

    let mut requirements = united_requirements(planner, entries, &is_private, recipe.can_fault());
    let table = Region::holding(table);
    for binding in &mut arguments.bindings {
        let Binding::Global { slot, view } = binding else { continue };
        if view.allocation == TABLE {
            (*slot, *view) = (requirements.len(), table.view());
            requirements.push(table.clone().require(Mode::Read));
            table.allocation.keep_for_replays();
        } else {
            *slot = slot_of(&requirements, view);
        }
    }
    let call = Arc::new(KernelCall { kernel, arguments, native: None, counting: None });
    let label =
        Label { name: Some(name(entries)), meter: None, parts: Some(parts_of(entries, commands.start, &is_private)) };
    let is_barrier = entries.iter().any(|entry| entry.template.order == Order::Barrier);
    let template = Template {
        label: Some(Box::new(label)),
        order: if is_barrier { Order::Barrier } else { Order::OfQueue },
        ..Template::of_work(Work::Kernel(call), requirements)
    };
    if let Some(part) = first_to_round_otherwise(planner, &template, entries).map_err(Cut::Refused)? {
        return Err(Cut::RoundsOtherwise { part });
    }

    let fresh = entries.iter().flat_map(|entry| &entry.fresh).filter(|fresh| !is_private(fresh.allocation.id));
    let fresh = fresh.cloned().collect();
    let entry = Entry { template: Arc::new(template), after: entries[0].after.clone(), fresh, is_end_of_graph: false };
    let temporaries = private.iter().map(|&(_, name)| name).collect();
    Ok(Launch { entry, commands, kind: Some(kind), temporaries, cut: None })
}

impl Region {
    fn holding(table: Vec<u64>) -> Self {
        Self::allocate::<u64, 1>([table.len()], Some(HostMemory::adopt(table)), Placement::Roaming)
    }
}

fn slot_of(requirements: &Requirements, view: &View) -> usize {
    let area = Area::new(view.offset, view.element_bytes, view.shape, view.strides);
    let slot = requirements.iter().position(|need| need.allocation.id == view.allocation && need.area == area);
    slot.expect("a part requires what it binds")
}

/// One for each area that the entries use. They decide order and transfers, and the parts' own decide failure.
fn united_requirements(
    planner: &mut Planner<'_>,
    entries: &[Entry],
    is_private: &dyn Fn(u64) -> bool,
    can_fault: bool,
) -> Requirements {
    let mut united = Requirements::new();
    let mut slots_of = HashMap::<u64, Vec<usize>>::new();
    for template in entries.iter().map(|entry| &entry.template) {
        for (slot, need) in template.requirements.iter().enumerate().filter(|(_, need)| !is_private(need.allocation.id))
        {
            let known = slots_of.entry(need.allocation.id).or_default();
            match known.iter().copied().find(|&at| united[at].area == need.area) {
                Some(at) if need.writes() && united[at].mode == Mode::Read => united[at].mode = Mode::Update,
                Some(_) => {}
                None => {
                    let uses = template.requirements.iter().filter(|other| other.allocation.id == need.allocation.id);
                    let mode = match need.writes() {
                        // After a fault, a later part would read what was never fetched.
                        true if !can_fault
                            && uses.count() == 1
                            && fresh::replaces(template, slot, &mut planner.fuser) =>
                        {
                            Mode::Replace
                        }
                        true => Mode::Update,
                        false => Mode::Read,
                    };
                    known.push(united.len());
                    united.push(Requirement { mode, ..need.clone() });
                }
            }
        }
    }
    // Areas of one allocation may overlap, so that one holds what another needs.
    for need in united.iter_mut().filter(|need| need.mode == Mode::Replace) {
        if slots_of[&need.allocation.id].len() > 1 {
            need.mode = Mode::Update;
        }
    }
    united
}

/// `first` is the position of the first entry in the recording.
fn parts_of(entries: &[Entry], first: usize, is_private: &dyn Fn(u64) -> bool) -> Arc<[Part]> {
    let mut last_writers = HashMap::new();
    let mut parts = Vec::with_capacity(entries.len());
    for (number, Entry { template, after, .. }) in entries.iter().enumerate() {
        let events = after.iter().filter_map(|earlier| earlier.checked_sub(first)).map(Need::Event);
        let data = template.requirements.iter().filter_map(|need| match need.mode {
            _ if !is_private(need.allocation.id) => Some(Need::Data(need.clone())),
            Mode::Overwrite => None,
            _ => last_writers.get(&need.allocation.id).copied().map(Need::Temporary),
        });
        parts.push(Part { name: template.name().unwrap_or_default().into(), needs: events.chain(data).collect() });
        for need in template.requirements.iter().filter(|need| need.writes() && is_private(need.allocation.id)) {
            last_writers.insert(need.allocation.id, number);
        }
    }
    parts.into()
}

/// For traces: "a + b", or "100 × a + b".
fn name(entries: &[Entry]) -> String {
    let counted = super::explain::tally(entries.iter().map(|entry| entry.template.name().unwrap_or_default()));
    let mut names = Vec::new();
    for (name, count) in counted.iter().take(MOST_NAMES) {
        names.push(if *count == 1 { name.to_string() } else { format!("{count} × {name}") });
    }
    if counted.len() > MOST_NAMES {
        names.push(format!("{} more", counted.len() - MOST_NAMES));
    }
    names.join(" + ")
}

/// Builds the fused kernel, and finds a part whose bits depend on how it is run, if that is no longer the same.
///
/// A reduction's depend on the order in which it joins its values. On a CPU's driver, an inexact function gives other bits in a
/// vector than alone.
fn first_to_round_otherwise(planner: &mut Planner<'_>, fused: &Template, entries: &[Entry]) -> Result<Option<usize>> {
    let queue = planner.queue;
    let command = fused.command(&queue.state)?;
    for (part, Entry { template, .. }) in entries.iter().enumerate() {
        let Some((call, fused)) = template.call().zip(fused.call()) else { continue };
        let has_order = call.kernel.depends_on_order_of_joining();
        let is_alike = match command.launch() {
            _ if queue.device().is_host() => !has_order || host::joins_alike(call, fused)?,
            Some(fused) if has_order || queue.device().target().is_cpu && planner.fuser.is_inexact(call.kernel) => {
                template.command(&queue.state)?.launch().is_some_and(|alone| fused.rounds_like(alone))
            }
            _ => true,
        };
        if !is_alike {
            return Ok(Some(part));
        }
    }
    Ok(None)
}
