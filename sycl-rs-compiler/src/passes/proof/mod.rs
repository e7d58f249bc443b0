//! Finds the checks that one launch cannot fail, and the integers that stay small in it.
//!
//! It runs the program on symbols, starting from the launch's real range, shapes and captured integers. Each integer is
//! a linear [form](form) over unknowns, of which the path taken gives [knowledge]. Whatever comes from memory, from
//! another item or from a float may be anything of its type, so no data and no race can make a proof wrong.
//!
//! A device's code drops its bounds checks on this pass's word. Every shortcut in it must therefore forget, never
//! assume.
//! `docs/internals/proof.md` has a worked example.

mod flow;
mod form;
mod interval;
mod knowledge;
mod launch;
mod loops;
mod merge;
mod slice;
#[cfg(test)]
mod tests;
mod values;

pub use interval::Interval;
pub use slice::{Given, Slice};

use crate::ir::{
    Address, ByResource, BySite, ByValue, ByVariable, Definition, Op, Program, Query, SiteId, ValueId, VariableId,
};
use form::Form;
use knowledge::Knowledge;

/// Whether a C `int` can do the work of an operation, a loop's counter or a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The launch never gets there.
    Unreached,
    /// The operands and the exact result lie in [`Interval::SMALL`], and a shift's count is below 32.
    Small,
    Unknown,
}

impl Fit {
    fn of(is_small: bool) -> Self {
        if is_small { Self::Small } else { Self::Unknown }
    }
}

/// A fact about each place that may hold an integer.
#[derive(Clone, Debug, PartialEq)]
pub struct ByInteger<F> {
    pub values: ByValue<F>,
    pub variables: ByVariable<F>,
}

impl<F: Copy> ByInteger<F> {
    /// Every fact, in an order that is the same for all tables of one program.
    pub fn iter(&self) -> impl Iterator<Item = F> {
        self.values.iter().chain(&self.variables).copied()
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = &mut F> {
        self.values.iter_mut().chain(self.variables.iter_mut())
    }

    pub fn map<G>(&self, convert: fn(F) -> G) -> ByInteger<G> {
        let convert = |&fact: &F| convert(fact);
        ByInteger { values: self.values.map(convert), variables: self.variables.map(convert) }
    }
}

/// What holds in a launch.
#[derive(Clone, Debug, PartialEq)]
pub struct Proof {
    /// Whether the launch might reach each site: whether its check might fail.
    pub sites: BySite<bool>,
    /// Among values, it speaks only of binary operations on 32 or 64 bits, selections and counters.
    pub fits: ByInteger<Fit>,
    /// Whether a [vector of its elements](crate::ir::Step::Vector) might be misaligned in its row.
    pub misaligned: ByResource<bool>,
}

/// An entry of a proof as it was before, to restore.
enum Note {
    Site(SiteId),
    Value(ValueId, Fit),
    Variable(VariableId, Fit),
}

struct Prover<'p> {
    program: &'p Program,
    slice: &'p Slice,
    /// Whether an item goes on after a fault.
    survival: Survival,
    /// The sites that induction alone could not rule out.
    doubtful: &'p BySite<bool>,
    known: Knowledge,
    /// The form of each value in the slice that the path has defined.
    forms: ByValue<Form>,
    /// What each followed variable holds, if anything is known of that.
    variables: ByVariable<Option<Form>>,
    /// What they held before, to restore.
    overwritten: Vec<(VariableId, Option<Form>)>,
    computed: Vec<values::Computed>,
    /// The regions that the walk is in, the innermost last.
    exits: Vec<flow::Exit>,
    proof: Proof,
    /// The changes to `proof`, so that a walk under a wrong invariant can be taken back.
    noted: Vec<Note>,
}

/// The proof for all launches whose [`Slice::givens`] lie in these intervals. `waits` says whether items wait for each
/// other, and so go on after a fault.
pub fn prove(program: &Program, slice: &Slice, waits: bool, givens: &[Interval]) -> Proof {
    let run = |survival, doubtful: &BySite<bool>| Prover::run(program, slice, survival, doubtful, givens);
    // Until the first fault no item has survived one, so if none can be the first there is none.
    let mut proof = run(Survival::None, &program.sites.table(false));
    let doubtful = proof.sites.clone();
    if slice.loops.values().any(|summary| summary.is_worth_stepping(&doubtful)) {
        proof.improve(&run(Survival::None, &doubtful));
    }
    let is_deferred = |(value, definition): (ValueId, &Definition)| {
        slice.deferred[value] && matches!(definition.op, Op::Check { site, .. } if proof.sites[site])
    };
    if waits && program.can_fault(&proof.sites) {
        run(Survival::All, &doubtful)
    } else if program.values.enumerate().any(is_deferred) {
        run(Survival::Deferred, &doubtful)
    } else {
        proof
    }
}

/// The faults after which an item goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Survival {
    None,
    /// Those that a loop puts off.
    Deferred,
    All,
}

impl Proof {
    /// It holds for every launch.
    pub fn of_nothing(program: &Program) -> Self {
        let fits =
            ByInteger { values: program.values.table(Fit::Unknown), variables: program.variables.table(Fit::Unknown) };
        Self { sites: program.sites.table(true), fits, misaligned: program.resources.table(true) }
    }

    /// Adds what another proof of the same launches shows.
    fn improve(&mut self, other: &Self) {
        for (own, other) in self.sites.iter_mut().zip(&other.sites) {
            *own &= other;
        }
        for (own, other) in self.misaligned.iter_mut().zip(&other.misaligned) {
            *own &= other;
        }
        for (own, other) in self.fits.iter_mut().zip(other.fits.iter()) {
            *own = other.min(*own);
        }
    }
}

impl<'p> Prover<'p> {
    fn run(
        program: &'p Program,
        slice: &'p Slice,
        survival: Survival,
        doubtful: &'p BySite<bool>,
        givens: &[Interval],
    ) -> Proof {
        let mut known = Knowledge::default();
        let givens: Vec<_> = givens.iter().map(|&range| known.unknown(range)).collect();
        let form_of = |given| Some(&givens[slice.givens.iter().position(|&other| other == given)?]);
        let of_query = |query| form_of(Given::Query(query));
        for axis in 0..program.kind.dimensions() {
            // global_id = group_id * local_range + local_id
            if let Some(global_id) = of_query(Query::GlobalId(axis))
                && let Some(group_id) = of_query(Query::GroupId(axis))
                && let Some(local_id) = of_query(Query::LocalId(axis))
                && let Some(local_range) = of_query(Query::LocalRange(axis)).and_then(Form::as_constant)
                && let Some(start) = group_id.times(local_range)
                && let Some(difference) = global_id.minus(&start).and_then(|rest| rest.minus(local_id))
            {
                known.state_within(&difference, Interval::exactly(0));
            }
        }
        // Any other value in the slice gets its form before it is used.
        let initial = |value| match slice::given(program, value).and_then(form_of) {
            Some(form) => form.clone(),
            None => program.as_integer(value).unwrap_or(0).into(),
        };
        let at_first = |&is_followed: &bool| if is_followed { Fit::Unreached } else { Fit::Unknown };
        let fits = ByInteger { values: slice.values.map(at_first), variables: slice.variables.map(at_first) };
        let mut prover = Self {
            program,
            slice,
            survival,
            doubtful,
            known,
            forms: program.values.handles().map(initial).collect(),
            variables: program.variables.table(None),
            overwritten: Vec::new(),
            computed: Vec::new(),
            exits: Vec::new(),
            proof: Proof { sites: program.sites.table(false), fits, misaligned: program.resources.table(false) },
            noted: Vec::new(),
        };
        let start = prover.mark();
        for entry in program.entries() {
            prover.block(entry);
            prover.undo(start);
        }
        prover.proof
    }

    fn note_site(&mut self, site: SiteId) {
        if !std::mem::replace(&mut self.proof.sites[site], true) {
            self.noted.push(Note::Site(site));
        }
    }

    /// It is never taken back, which only errs towards misaligned.
    fn note_alignment(&mut self, address: &Address) {
        let Some((resource, lanes)) = address.vector_of_elements() else { return };
        let element = &self.program[resource].element;
        let elements = element.wide_alignment(lanes) / element.bytes();
        let start = address.index.last().map(|&start| self.of(start));
        let is_aligned = start.is_some_and(|start| self.known.is_multiple(&start, elements as i64));
        self.proof.misaligned[resource] |= !is_aligned;
    }

    fn note_value(&mut self, value: ValueId, fit: Fit) {
        let noted = &mut self.proof.fits.values[value];
        if *noted < fit {
            self.noted.push(Note::Value(value, std::mem::replace(noted, fit)));
        }
    }

    fn note_variable(&mut self, variable: VariableId, fit: Fit) {
        let noted = &mut self.proof.fits.variables[variable];
        if *noted < fit {
            self.noted.push(Note::Variable(variable, std::mem::replace(noted, fit)));
        }
    }

    /// Takes back all but the first `kept` notes.
    fn forget_notes(&mut self, kept: usize) {
        for note in self.noted.drain(kept..).rev() {
            match note {
                Note::Site(site) => self.proof.sites[site] = false,
                Note::Value(value, fit) => self.proof.fits.values[value] = fit,
                Note::Variable(variable, fit) => self.proof.fits.variables[variable] = fit,
            }
        }
    }
}
