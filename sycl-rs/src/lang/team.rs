//! How the items of a native work-group meet.
//!
//! Each item is a future, and one thread polls a group's items in turn. An item that must wait leaves its value and
//! its wish in the group's [`Meeting`] and suspends. When its whole team has, the launch loop computes the results.

use crate::compiler::IndexSpace;
use crate::compiler::ir::Team;
use std::cell::Cell;
use std::ops::Range;
use std::task::Poll;

/// Computes a team's results from its values.
pub(crate) type Outcome = fn(&[Cell<u64>], &[Cell<u64>]);

/// What the items of one group share.
#[derive(Debug)]
pub(crate) struct Meeting {
    pub space: IndexSpace,
    pub group_id: Cell<[usize; 3]>,
    /// What the item that last suspended waits for.
    pub team: Cell<Team>,
    outcome: Cell<Option<Outcome>>,
    values: Vec<Cell<u64>>,
    /// By team: one sub-group may go on while another has yet to read the group's results.
    results: [Vec<Cell<u64>>; 2],
}

impl Meeting {
    pub fn new(space: IndexSpace) -> Self {
        let cells = || vec![Cell::new(0); space.group_size()];
        Self {
            space,
            group_id: Cell::default(),
            team: Cell::new(Team::Group),
            outcome: Cell::new(None),
            values: cells(),
            results: [cells(), cells()],
        }
    }

    /// Ends the wait of the items with these linear ids.
    pub fn conclude(&self, team: Team, items: Range<usize>) {
        if let Some(outcome) = self.outcome.take() {
            outcome(&self.values[items.clone()], &self.results[team as usize][items]);
        }
    }

    #[inline(always)]
    pub(super) fn barrier(&self, team: Team) -> impl Future<Output = ()> + use<> {
        self.team.set(team);
        let mut has_waited = false;
        std::future::poll_fn(
            move |_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending },
        )
    }

    /// Gives item `own`'s value to the team, and returns the result for item `source`.
    pub(super) async fn exchange(&self, team: Team, own: usize, value: u64, outcome: Outcome, source: usize) -> u64 {
        self.values[own].set(value);
        self.outcome.set(Some(outcome));
        self.barrier(team).await;
        self.results[team as usize][source].get()
    }
}
