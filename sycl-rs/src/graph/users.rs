//! The last writer of one thing, and its readers since.
//!
//! A reader follows the writer. A writer follows the writer and those readers. Finished commands are forgotten at an
//! amortised constant cost, so memory follows the work in flight.

/// The commands that use one thing. A queue is such a thing too: its barriers write it and its commands read it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Users<N> {
    pub(super) writer: Option<N>,
    pub(super) readers: Vec<N>,
}

impl<N> Default for Users<N> {
    fn default() -> Self {
        Self { writer: None, readers: Vec::new() }
    }
}

impl<N: Copy + PartialEq> Users<N> {
    /// What a new use must follow, oldest first. Some may have finished.
    pub fn conflicts(&self, writes: bool) -> impl Iterator<Item = N> {
        self.writer.iter().chain(if writes { &self.readers[..] } else { &[] }).copied()
    }

    pub fn record(&mut self, user: N, writes: bool, unfinished: impl Fn(N) -> bool) {
        if writes {
            self.writer = Some(user);
            self.readers.clear();
        } else if self.writer != Some(user) && self.readers.last() != Some(&user) {
            if self.readers.len() == self.readers.capacity() {
                self.forget(unfinished);
                // Room for as many again, so that the next sweep is paid for.
                self.readers.reserve(self.readers.len());
            }
            self.readers.push(user);
        }
    }

    /// Drops the users that have finished, and the room that a burst of them left.
    pub fn forget(&mut self, unfinished: impl Fn(N) -> bool) {
        self.writer = self.writer.filter(|&writer| unfinished(writer));
        self.readers.retain(|&reader| unfinished(reader));
        // Only far beyond the steady size: shrinking and growing by turns fragments the heap without end.
        if self.readers.capacity() > 4096.max(8 * self.readers.len()) {
            self.readers.shrink_to(2 * self.readers.len());
        }
    }
}
