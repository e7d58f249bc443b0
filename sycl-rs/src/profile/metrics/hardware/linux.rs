//! Opens and reads the counters of the calling thread.
//!
//! A processor with several kinds of core has a unit of counters for each kind, and a counter sees the thread only while
//! it is on a core of that unit. So one is opened on every unit, and their counts are added.

use super::HardwareCounter;
use perf_event::events::{Hardware, Software};
use perf_event::{Builder, CountAndTime, Counter};
use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;
use std::{fs, io};

/// Linux has a folder here for each unit.
const UNITS: &str = "/sys/bus/event_source/devices";
/// Where a hardware event's `config` names its unit. Zero there leaves the choice to Linux.
const UNIT_SHIFT: u32 = 32;

pub(super) fn read(which: HardwareCounter) -> io::Result<u64> {
    thread_local! {
        /// Each counts for the thread that opened it.
        static OPEN: RefCell<HashMap<HardwareCounter, Vec<Counter>>> = RefCell::default();
    }
    let read = |opened: &RefCell<HashMap<_, Vec<Counter>>>| match opened.borrow_mut().entry(which) {
        Entry::Occupied(known) => read_all(known.into_mut()),
        Entry::Vacant(new) => read_all(new.insert(open(which)?)),
    };
    OPEN.try_with(read).map_err(io::Error::other)?
}

fn open(which: HardwareCounter) -> io::Result<Vec<Counter>> {
    let mut counters = match which {
        HardwareCounter::CoreCycles => on_every_unit(Hardware::CPU_CYCLES)?,
        HardwareCounter::Instructions => on_every_unit(Hardware::INSTRUCTIONS)?,
        HardwareCounter::CacheReferences => on_every_unit(Hardware::CACHE_REFERENCES)?,
        HardwareCounter::CacheMisses => on_every_unit(Hardware::CACHE_MISSES)?,
        HardwareCounter::Branches => on_every_unit(Hardware::BRANCH_INSTRUCTIONS)?,
        HardwareCounter::BranchMisses => on_every_unit(Hardware::BRANCH_MISSES)?,
        HardwareCounter::PageFaults => vec![Builder::new().kind(Software::PAGE_FAULTS).build()?],
    };
    // `read_all` goes the other way, so all the others are counting from the first one's start to its reading.
    for counter in counters.iter_mut().rev() {
        counter.enable()?;
    }
    Ok(counters)
}

/// At least one counter. A unit that refuses is left out, and `total` notices if the thread then runs on its cores.
fn on_every_unit(event: Hardware) -> io::Result<Vec<Counter>> {
    let on = |unit: u32| {
        let mut builder = Builder::new().kind(event);
        builder.attrs_mut().config |= u64::from(unit) << UNIT_SHIFT;
        builder.build()
    };
    let counters = Vec::from_iter(units_of_cores(Path::new(UNITS)).into_iter().filter_map(|unit| on(unit).ok()));
    // Most processors list no kinds, and an older Linux lets no unit be named.
    if counters.is_empty() { Ok(vec![on(0)?]) } else { Ok(counters) }
}

/// The numbers of the units that each serve one kind of core. Only those have a list of `cpus`.
fn units_of_cores(folder: &Path) -> Vec<u32> {
    let number = |unit: &Path| fs::read_to_string(unit.join("type")).ok()?.trim().parse().ok();
    let units = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    units.filter(|unit| unit.join("cpus").exists()).filter_map(|unit| number(&unit)).collect()
}

fn read_all(counters: &mut [Counter]) -> io::Result<u64> {
    let mut total = Total::default();
    for counter in counters {
        total.add(counter.read_count_and_time()?);
    }
    total.count()
}

/// The sum of one event's counters.
#[derive(Default)]
struct Total {
    count: u64,
    /// For how long some counter saw the thread.
    watched: u64,
    /// For how long the thread ran while all were enabled.
    ran: Option<u64>,
}

impl Total {
    fn add(&mut self, reading: CountAndTime) {
        self.count += reading.count;
        self.watched += reading.time_running;
        self.ran.get_or_insert(reading.time_enabled);
    }

    fn count(&self) -> io::Result<u64> {
        // Any region that is still open may span the gap, so no later count can be trusted either.
        if Some(self.watched) < self.ran {
            return Err(io::Error::other(
                "it took turns with other counters, or the thread was on a core that lacks it",
            ));
        }
        Ok(self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_of_core_add_up_unless_the_thread_ran_unwatched() {
        let total = |readings: &[[u64; 3]]| {
            let mut total = Total::default();
            for &[count, time_enabled, time_running] in readings {
                total.add(CountAndTime { count, time_enabled, time_running });
            }
            total.count().ok()
        };
        assert_eq!(total(&[[7, 100, 100]]), Some(7));
        assert_eq!(total(&[[7, 100, 60]]), None);
        assert_eq!(total(&[[7, 100, 60], [5, 104, 40]]), Some(12));
        assert_eq!(total(&[[0, 100, 0], [5, 104, 104]]), Some(5));
        assert_eq!(total(&[[7, 100, 60], [5, 104, 30]]), None);
    }

    #[test]
    fn only_the_units_of_cores_are_listed() {
        let folder = std::env::temp_dir().join(format!("sycl-rs-units-{}", std::process::id()));
        for (unit, number, list) in [("cpu_core", 4, "cpus"), ("cpu_atom", 10, "cpus"), ("uncore_imc", 21, "cpumask")] {
            fs::create_dir_all(folder.join(unit)).unwrap();
            fs::write(folder.join(unit).join("type"), format!("{number}\n")).unwrap();
            fs::write(folder.join(unit).join(list), "0\n").unwrap();
        }
        let mut units = units_of_cores(&folder);
        fs::remove_dir_all(&folder).unwrap();
        units.sort();
        assert_eq!(units, [4, 10]);
        assert_eq!(units_of_cores(&folder), []);
    }
}
