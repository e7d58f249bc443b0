//! What each number in a region has had done to it in this launch, as far as a later access could race with that.
//!
//! A cell keeps its last plain write, and two accesses of each other kind since. Two are enough. Barriers order whole
//! sub-groups and groups, so of any accesses that are not ordered among themselves, the two that are farthest apart stand
//! for all: what races with any races with one of those. Where atomics order groups, a race can go unseen, since a third
//! access is forgotten; one is never made up.
//!
//! Pages are made when they are first touched, so a launch pays for what it writes and reads, not for the region's size.

use super::ordering::{Ordering, Record};

/// What the shadows of one launch may take together.
pub(super) const MOST_SHADOW_BYTES: u64 = 4 << 30;
const PAGE_CELLS: usize = 1024;
const BOOK_PAGES: usize = 256;
const BOOK_CELLS: usize = BOOK_PAGES * PAGE_CELLS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Touch {
    Write,
    Read,
    AtomicWrite,
    AtomicRead,
}

impl Touch {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicWrite | Self::AtomicRead)
    }

    fn rivals(self) -> &'static [Self] {
        match self {
            Self::Write => &[Self::Write, Self::AtomicWrite, Self::Read, Self::AtomicRead],
            Self::Read => &[Self::Write, Self::AtomicWrite],
            Self::AtomicWrite => &[Self::Write, Self::Read],
            Self::AtomicRead => &[Self::Write],
        }
    }

    /// The records of this kind that a cell keeps.
    fn kept(self) -> usize {
        if matches!(self, Self::Write) { 1 } else { 2 }
    }
}

/// A [`Record`] as plain numbers, so that a new page comes zeroed from the allocator. All zeros is no record.
type Stored = [u32; 3];

#[inline(always)]
fn opened(stored: Stored) -> Option<Record> {
    let [access, item, time] = stored;
    if access == 0 { None } else { Some(Record { access: access - 1, item, time }) }
}

/// A run of pages, so that the list of a large region stays short.
type Book = [Option<Box<[Stored]>>; BOOK_PAGES];

pub(super) struct Shadow {
    /// The logarithm of a cell's bytes. No number in the region is smaller, and each is known by its first cell,
    /// unless the region has views.
    shift: u32,
    /// By kind of touch.
    books: [Vec<Option<Box<Book>>>; 4],
    /// Of all its pages.
    pub bytes: u64,
}

impl Shadow {
    pub fn new(cell_bytes: usize) -> Self {
        Self { shift: cell_bytes.ilog2(), books: Default::default(), bytes: 0 }
    }

    /// Makes room for numbers of this size. Only before any is touched.
    pub fn refine(&mut self, cell_bytes: usize) {
        self.shift = self.shift.min(cell_bytes.ilog2());
    }

    pub fn cell_bytes(&self) -> usize {
        1 << self.shift
    }

    pub fn clear(&mut self) {
        self.books.iter_mut().for_each(Vec::clear);
        self.bytes = 0;
    }

    #[inline(always)]
    fn records(&mut self, touch: Touch, cell: usize) -> &mut [Stored] {
        let (books, kept): (&mut [_], _) = (&mut self.books[touch as usize], touch.kept());
        let (book, first) = (cell / BOOK_CELLS, cell % PAGE_CELLS * kept);
        if book < books.len()
            && let Some(book) = &mut books[book]
            && let Some(page) = &mut book[cell % BOOK_CELLS / PAGE_CELLS]
        {
            &mut page[first..first + kept]
        } else {
            &mut []
        }
    }

    pub fn is_written(&self, offset: usize) -> bool {
        let cell = offset >> self.shift;
        let has = |touch: Touch| {
            let books: &[_] = &self.books[touch as usize];
            if cell / BOOK_CELLS < books.len()
                && let Some(book) = &books[cell / BOOK_CELLS]
                && let Some(page) = &book[cell % BOOK_CELLS / PAGE_CELLS]
            {
                page[cell % PAGE_CELLS * touch.kept()][0] != 0
            } else {
                false
            }
        };
        has(Touch::Write) || has(Touch::AtomicWrite)
    }

    /// An earlier access that races with this one, which the item at `local` in the running group makes.
    pub fn rival(
        &mut self,
        offset: usize,
        touch: Touch,
        item: u32,
        local: usize,
        ordering: &Ordering,
    ) -> Option<(Touch, Record)> {
        let cell = offset >> self.shift;
        let mut rivals = touch.rivals();
        while let [rival, rest @ ..] = rivals {
            rivals = rest;
            if self.books[*rival as usize].is_empty() {
                continue;
            }
            let mut records = &*self.records(*rival, cell);
            while let [first, rest @ ..] = records {
                records = rest;
                if let Some(earlier) = opened(*first)
                    && !ordering.is_before(earlier, item)
                    && !ordering.was_handed_to(earlier, rival.is_atomic(), local)
                {
                    return Some((*rival, earlier));
                }
            }
        }
        None
    }

    pub fn record(&mut self, offset: usize, touch: Touch, record: Record, ordering: &Ordering) {
        let (cell, stored) = (offset >> self.shift, [record.access + 1, record.item, record.time]);
        let records = match self.records(touch, cell) {
            [] => self.add_page(touch, cell),
            records => records,
        };
        if let [first, second] = records {
            let is_live = |old: Stored| opened(old).is_some_and(|old| !ordering.is_before(old, record.item));
            (*first, *second) = match (is_live(*first), is_live(*second)) {
                (false, false) => (stored, [0; 3]),
                (false, true) => (*second, stored),
                // Of three, the new one and the first are always as far apart as any, or the new one and the second are.
                (true, true)
                    if ordering.distance(second[1], record.item) > ordering.distance(first[1], record.item) =>
                {
                    (*second, stored)
                }
                (true, _) => (*first, stored),
            };
            return;
        }
        records[0] = stored;
        // All that came before is ordered before this write, which therefore stands for it.
        let mut others = &Touch::Write.rivals()[1..];
        while let [other, rest @ ..] = others {
            others = rest;
            if !self.books[*other as usize].is_empty()
                && let [first, second] = self.records(*other, cell)
            {
                (*first, *second) = ([0; 3], [0; 3]);
            }
        }
    }

    fn add_page(&mut self, touch: Touch, cell: usize) -> &mut [Stored] {
        let (books, book) = (&mut self.books[touch as usize], cell / BOOK_CELLS);
        books.resize(books.len().max(book + 1), None);
        let book = books[book].get_or_insert_with(|| Box::new([const { None }; BOOK_PAGES]));
        book[cell % BOOK_CELLS / PAGE_CELLS] = Some(vec![[0; 3]; PAGE_CELLS * touch.kept()].into());
        self.bytes += (size_of::<Stored>() * PAGE_CELLS * touch.kept()) as u64;
        self.records(touch, cell)
    }
}
