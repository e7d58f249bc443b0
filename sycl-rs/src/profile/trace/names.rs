//! What a report calls buffers, queues and devices. Numbers are counted within the trace, from one, in order of first
//! use, so they do not depend on what the process did before.

use super::Site;
use super::log::Log;
use super::text::label;
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(super) struct Names {
    buffer_indices: HashMap<u64, usize>,
    /// No two are alike.
    pub buffers: Vec<String>,
    queues: HashMap<u64, usize>,
    /// By their index. No two are alike.
    pub devices: BTreeMap<u8, String>,
}

fn index_in(indices: &mut HashMap<u64, usize>, id: u64) -> usize {
    let next = indices.len();
    *indices.entry(id).or_insert(next)
}

impl Names {
    pub fn new(log: &Log) -> Self {
        let submitted = || log.commands.iter().map(|command| &command.submitted);
        let mut queues = HashMap::new();
        for queue in submitted().filter_map(|command| command.queue) {
            index_in(&mut queues, queue.id);
        }

        let mut buffer_indices = HashMap::new();
        let uses = submitted().flat_map(|command| &command.uses).map(|used| (used.buffer, used.variable));
        let uses = uses.chain(log.moves.iter().map(|moved| (moved.buffer, None)));
        let uses = Vec::from_iter(uses.map(|(id, variable)| (index_in(&mut buffer_indices, id), variable)));

        let sites = submitted().map(|command| &command.device).chain(log.moves.iter().map(|one| &one.transfer.device));
        Self { buffers: buffers(buffer_indices.len(), &uses), buffer_indices, queues, devices: devices(sites) }
    }

    /// Its place in `buffers`.
    pub fn buffer_index(&self, id: u64) -> usize {
        self.buffer_indices[&id]
    }

    pub fn buffer(&self, id: u64) -> &str {
        &self.buffers[self.buffer_index(id)]
    }

    pub fn queue(&self, id: u64) -> usize {
        self.queues[&id] + 1
    }

    pub fn device(&self, site: &Site) -> &str {
        &self.devices[&site.index]
    }
}

/// The first variable that stands for a buffer alone; or else its first variable and its number; or else its number.
fn buffers(count: usize, uses: &[(usize, Option<&str>)]) -> Vec<String> {
    let known = || uses.iter().filter_map(|&(buffer, variable)| Some((buffer, variable?)));
    let mut owners = HashMap::new();
    for (buffer, variable) in known() {
        let owner = owners.entry(variable).or_insert(Some(buffer));
        *owner = owner.filter(|&owner| owner == buffer);
    }
    let (mut own, mut first) = (vec![None; count], vec![None; count]);
    for (buffer, variable) in known() {
        first[buffer].get_or_insert(variable);
        own[buffer] = own[buffer].or(owners[variable].map(|_| variable));
    }
    let name = |buffer: usize| match (own[buffer], first[buffer]) {
        (Some(variable), _) => variable.to_owned(),
        (None, Some(shared)) => format!("{shared} ({})", buffer + 1),
        (None, None) => format!("buffer {}", buffer + 1),
    };
    (0..count).map(name).collect()
}

fn devices<'a>(sites: impl Iterator<Item = &'a Site>) -> BTreeMap<u8, String> {
    let mut distinct = BTreeSet::new();
    distinct.extend(sites);
    let mut seen = HashMap::new();
    let name = |site: &Site| {
        let name = label(&site.name);
        let count = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        (site.index, if count == 1 { name } else { format!("{name} ({count})") })
    };
    distinct.into_iter().map(name).collect()
}
