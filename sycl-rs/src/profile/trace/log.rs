//! What one trace has recorded, within its memory limit.
//!
//! Every allocation is charged before it is kept, the spare room of the lists included. Once anything is refused, all
//! later commands, transfers and regions are too, so a log is a true beginning of the run and its graph has no holes.
//! A command is charged for its times and counters in advance, and so gets them even if the log has filled up since.

use super::record::{Record, Submitted};
use super::text::cut;
use crate::profile::metrics::Readings;
use crate::profile::{Counted, Counters, Profile, Transfer};
use std::borrow::Cow;

/// Names and messages are cut to this many characters.
const LONGEST_TEXT: usize = 1000;

/// What an allocator adds to a small block, roughly.
const BLOCK_OVERHEAD: usize = 16;

pub(super) struct Log {
    pub began: u64,
    pub limit: usize,
    room: Room,
    /// In the order of their serials.
    pub commands: Vec<Command>,
    pub moves: Vec<Move>,
    pub regions: Vec<Region>,
    pub dropped: Dropped,
}

pub(super) struct Command {
    pub submitted: Submitted,
    pub state: State,
}

pub(super) enum State {
    Unfinished,
    /// It may lack times if it was being submitted as the trace began.
    Done(Option<Profile>),
    Failed(Cow<'static, str>),
}

/// A transfer, and what it was for.
pub(super) struct Move {
    pub serial: u64,
    pub buffer: u64,
    pub transfer: Transfer,
}

pub(super) struct Region {
    pub name: String,
    pub thread: String,
    pub start: u64,
    pub end: u64,
    pub readings: Vec<Reading>,
}

pub(super) struct Reading {
    pub name: String,
    pub unit: String,
    /// Or why it is unavailable.
    pub value: Result<u64, String>,
}

/// What did not fit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Dropped {
    pub commands: usize,
    pub transfers: usize,
    pub regions: usize,
    /// Of failed commands that were themselves kept.
    pub messages: usize,
}

impl Dropped {
    pub fn total(&self) -> usize {
        self.commands + self.transfers + self.regions + self.messages
    }
}

impl Command {
    pub fn name(&self) -> &str {
        self.submitted.name.as_deref().unwrap_or(self.submitted.kind.word())
    }

    pub fn profile(&self) -> Option<&Profile> {
        if let State::Done(profile) = &self.state { profile.as_ref() } else { None }
    }

    pub fn counters(&self) -> Option<&Counters> {
        self.profile()?.counters()
    }

    /// The bytes of global memory that it read and wrote, if those are known.
    pub fn bytes(&self) -> Option<u64> {
        self.submitted.bytes.or(self.counters().map(Counters::global_bytes))
    }

    /// The nanoseconds that it ran, as far as is known.
    pub fn duration(&self) -> u64 {
        self.profile().map_or(0, |profile| profile.end - profile.start)
    }

    /// Why it has no times, if it has none.
    pub fn trouble(&self) -> Option<&'static str> {
        match self.state {
            State::Done(Some(_)) => None,
            State::Done(None) => Some("not timed"),
            State::Unfinished => Some("unfinished"),
            State::Failed(_) => Some("failed"),
        }
    }
}

/// The bytes that are left.
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize) -> bool {
        let left = self.0.checked_sub(bytes);
        self.0 = left.unwrap_or(0);
        left.is_some()
    }

    /// Adds an item and the bytes that it owns to a list, if they fit. A full log does not even make the item.
    fn push<T>(&mut self, list: &mut Vec<T>, make: impl FnOnce() -> (T, usize)) -> bool {
        if self.0 == 0 {
            return false;
        }
        let (item, owned) = make();
        // A list grows by an eighth, and by less near the limit, so that little of that goes to slots that stay empty.
        let slots = (list.len() / 8 + 4).min(self.0 / 8 / size_of::<T>() + 1);
        let slots = if list.len() == list.capacity() { slots } else { 0 };
        let fits = self.take(owned + slots * size_of::<T>());
        if fits {
            list.reserve_exact(slots);
            list.push(item);
        }
        fits
    }
}

fn block<T>(items: &[T]) -> usize {
    if items.is_empty() { 0 } else { size_of_val(items) + BLOCK_OVERHEAD }
}

/// A copy that is not too long, and has no spare capacity.
fn keep(text: &str) -> String {
    String::from(&*cut(text, LONGEST_TEXT))
}

impl Log {
    pub fn new(limit: usize, began: u64) -> Self {
        let (commands, moves, regions) = (Vec::new(), Vec::new(), Vec::new());
        Self { began, limit, room: Room(limit), commands, moves, regions, dropped: Dropped::default() }
    }

    pub fn add(&mut self, record: &Record) {
        match record {
            Record::Submitted(submitted) => {
                self.dropped.commands += usize::from(!self.room.push(&mut self.commands, || command(submitted)));
            }
            Record::Final { serial, outcome } => {
                let Some(index) = self.index_of(*serial) else { return };
                self.commands[index].state = match outcome {
                    // Transfers and readings have records of their own.
                    Ok(Some(all)) => {
                        let counted = all.counters().map(|&counters| Box::new(Ok(counters)));
                        State::Done(Some(Profile { transfers: Vec::new(), readings: None, counted, ..*all }))
                    }
                    Ok(None) => State::Done(None),
                    Err(message) => State::Failed(self.message(message)),
                };
            }
            Record::Transfer { serial, buffer, transfer } => {
                let make = || (Move { serial: *serial, buffer: *buffer, transfer: transfer.clone() }, 0);
                self.dropped.transfers += usize::from(!self.room.push(&mut self.moves, make));
            }
            Record::Region { thread, readings } => {
                self.dropped.regions += usize::from(!self.room.push(&mut self.regions, || region(thread, readings)));
            }
        }
    }

    /// Where the command with this serial is, if it was recorded.
    pub fn index_of(&self, serial: u64) -> Option<usize> {
        // Serials seldom have gaps, and a search through large items misses the cache at each step.
        let guess = serial.checked_sub(self.commands.first()?.submitted.serial)? as usize;
        match self.commands.get(guess) {
            Some(command) if command.submitted.serial == serial => Some(guess),
            _ => self.commands.binary_search_by_key(&serial, |command| command.submitted.serial).ok(),
        }
    }

    fn message(&mut self, message: &str) -> Cow<'static, str> {
        let message = keep(message);
        if self.room.take(block(message.as_bytes())) {
            return message.into();
        }
        self.dropped.messages += 1;
        "its message was dropped, because the trace was full".into()
    }
}

fn command(submitted: &Submitted) -> (Command, usize) {
    let mut submitted = submitted.clone();
    let mut owned = block(&submitted.uses) + block(&submitted.depends_on);
    if submitted.is_counted {
        owned += size_of::<Counted>() + BLOCK_OVERHEAD;
    }
    match &mut submitted.name {
        Some(Cow::Borrowed(name)) if name.len() <= LONGEST_TEXT => {}
        Some(name) => {
            *name = keep(name).into();
            owned += block(name.as_bytes());
        }
        None => {}
    }
    (Command { submitted, state: State::Unfinished }, owned)
}

fn region(thread: &str, readings: &Readings) -> (Region, usize) {
    let mut owned = 0;
    let mut text = |text: &str| {
        let text = keep(text);
        owned += block(text.as_bytes());
        text
    };
    let (name, thread) = (text(readings.name()), text(thread));
    let mut all = Vec::from_iter(readings.iter().map(|reading| Reading {
        name: text(reading.name()),
        unit: text(reading.unit()),
        value: reading.value().map_err(|error| text(&error.to_string())),
    }));
    all.shrink_to_fit();
    owned += block(&all);
    (Region { name, thread, start: readings.start(), end: readings.end(), readings: all }, owned)
}
