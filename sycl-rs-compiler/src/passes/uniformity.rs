//! Finds which items take the same path, and refuses a barrier or collective that only some of its team might reach.
//!
//! Captures, sizes, group ids, the results of collectives and loads from a uniform index are uniform. An item's own
//! variable is as varied as anything stored in it, and as the path to any such store. What only a launch's sizes make
//! uniform is found by [`agreement`](super::agreement).

use super::watch::{self, Watch};
use crate::ir::{
    Base, BySite, ByValue, ByVariable, Class, Collective, Counted, Label, LaunchKind, Location, Op, Program, Statement,
    Team, ValueId, contains,
};
use crate::{Error, ErrorKind, Result};
use std::collections::HashMap;

/// How often the analysis is repeated to find the loops that an item may leave alone.
const MOST_ATTEMPTS: usize = 32;
/// The largest constant bound of a loop that an item may as well finish after a fault.
const MODEST_BOUND: i128 = 4096;

/// The largest set of items that is sure to agree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Group,
    SubGroup,
    Item,
}

impl From<Team> for Level {
    fn from(team: Team) -> Self {
        if team == Team::Group { Self::Group } else { Self::SubGroup }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Uniformity {
    /// Who agrees on whether a site reports.
    pub sites: BySite<Level>,
    /// Who agrees on how many rounds a loop makes.
    pub loops: HashMap<Label, Level>,
    /// The loops that must look out for a fault.
    pub watched: HashMap<Label, Watch>,
    /// Whether one sub-group can be at a collective that another skips. That of a watched loop counts too.
    pub sub_groups_diverge: bool,
}

/// What some items of a group do and others do not, in statements that all of them start.
pub struct Parting {
    /// They jump to a label outside.
    pub some_jump_out: bool,
    /// They reach a barrier or a collective.
    pub some_meet: bool,
}

pub struct Analysis<'p> {
    program: &'p Program,
    values: ByValue<Level>,
    variables: ByVariable<Level>,
    result: Uniformity,
    /// Whether some level has risen, so that the program must be walked again.
    changed: bool,
    /// The worst agreement on reaching a barrier or a collective.
    meetings: Level,
    refusal: Option<String>,
    /// Why items disagree on the rounds of each loop in which they do.
    loop_causes: HashMap<Label, Cause>,
}

/// Where items part. A program without its lines has no locations.
#[derive(Clone, Copy, Default)]
enum Cause {
    #[default]
    Unknown,
    Branch(Location),
    /// They have different bounds.
    Loop(Location),
    Jump(Location),
}

/// Who agrees on reaching a statement, and why no larger team does.
#[derive(Clone, Copy, Default)]
struct Path {
    level: Level,
    cause: Cause,
}

impl Path {
    fn then(self, level: Level, cause: Cause) -> Self {
        if level > self.level { Self { level, cause } } else { self }
    }

    /// Why something that a team must do together is refused on this path.
    fn refusal(self, what: &str, location: Location) -> String {
        let (cause, cure) = match self.cause {
            Cause::Unknown => ("the path to it".into(), "Let all items take the same path"),
            Cause::Branch(at) => (format!("the branch at {at}"), "Move it out of the branch"),
            Cause::Loop(at) => (format!("the length of the loop at {at}"), "Give all items the same rounds"),
            Cause::Jump(at) => (
                format!("whether an item leaves at {at}"),
                "Put the work behind a branch, and do not `return`, `break` or `continue` past it",
            ),
        };
        format!(
            "{location}: only some work-items may reach this {what}, because {cause} depends on the item's own id. {cure}"
        )
    }
}

/// A jump that leaves a statement.
#[derive(Clone, Copy)]
struct Jump {
    to: Label,
    /// Who agrees on taking it.
    level: Level,
    cause: Cause,
}

type Jumps = Vec<Jump>;

/// Whether a loop is too short to need ending after a fault, and makes as many rounds then as without one.
pub fn is_bounded(program: &Program, counted: Option<Counted>) -> bool {
    let is_modest = |end: ValueId| {
        matches!(program[end].op, Op::Query(_)) || program.as_integer(end).is_some_and(|end| end.abs() <= MODEST_BOUND)
    };
    counted.is_some_and(|counted| is_modest(counted.start) && is_modest(counted.end))
}

impl Uniformity {
    /// Whether items go on after a fault, as they must if others may wait for them.
    pub fn survives_faults(&self, program: &Program) -> bool {
        program.synchronises() || self.watched.values().any(|watch| !watch.unheard.is_empty())
    }

    /// Whether some watched loop is one that each sub-group runs by itself.
    pub fn watches_sub_groups(&self) -> bool {
        self.watched.keys().any(|label| self.loops[label] == Level::SubGroup)
    }
}

pub fn analyse(program: &Program) -> Result<Uniformity> {
    let mut watched = watch::candidates(program);
    let is_demand =
        |statement: &Statement| matches!(*statement, Statement::Let(at) if matches!(program[at].op, Op::Agreed(..)));
    if watched.is_empty() && !program.synchronises() && !program.contains(is_demand) {
        return Ok(Uniformity { sites: program.sites.table(Level::Item), ..Uniformity::default() });
    }
    let first = Analysis::of(program).accept()?;
    // A team must stay together in a loop where it may have to meet.
    let has_teams = matches!(program.kind, LaunchKind::NdRange(_));
    let together: Vec<_> = watched.keys().copied().filter(|at| has_teams && first.loops[at] < Level::Item).collect();
    let mut result = leave_loops_alone(program, first, &together);
    for (label, watch) in &mut watched {
        // An item knows of its own fault, and of one that the whole group has.
        watch.unheard.retain(|&site| together.contains(label) && result.sites[site] > Level::Group);
    }
    watched.retain(|_, watch| watch.waits_for.is_some() || !watch.unheard.is_empty());
    result.watched = watched;
    result.sub_groups_diverge |= result.watches_sub_groups();
    Ok(result)
}

/// An item that has faulted should leave a loop alone, wherever neither a barrier nor one of the loops `together`
/// depends on what the loop computes.
fn leave_loops_alone(program: &Program, mut best: Uniformity, together: &[Label]) -> Uniformity {
    let keeps_team = |statement: &Statement| {
        statement.team(program).is_some()
            || matches!(statement, Statement::Loop { label, .. } if together.contains(label))
    };
    let mut open = Vec::new();
    program.walk(|statement| {
        if let Statement::Loop { label, counted, .. } = *statement
            && best.loops.get(&label) < Some(&Level::Item)
            && !is_bounded(program, counted)
            && !contains(std::slice::from_ref(statement), &keeps_team)
        {
            open.push(label);
        }
    });
    let mut left_alone = Vec::new();
    for more in open.chunks(open.len().div_ceil(MOST_ATTEMPTS).max(1)) {
        let wider = [&left_alone[..], more].concat();
        if let Ok(result) = Analysis::assuming(program, &wider).accept()
            && result.sub_groups_diverge == best.sub_groups_diverge
            && together.iter().all(|label| result.loops[label] == best.loops[label])
        {
            best = result;
            left_alone = wider;
        }
    }
    best
}

impl<'p> Analysis<'p> {
    pub fn of(program: &'p Program) -> Self {
        Self::assuming(program, &[])
    }

    /// Any item may leave the loops `left_alone` at any time.
    fn assuming(program: &'p Program, left_alone: &[Label]) -> Self {
        let initial = program.values.iter().map(|definition| match definition.op {
            Op::Query(query) => query.agreed_by().map_or(Level::Item, Level::from),
            _ => Level::Group,
        });
        let mut analysis = Self {
            program,
            values: initial.collect(),
            variables: program.variables.table(Level::Group),
            result: Uniformity {
                sites: program.sites.table(Level::Group),
                loops: left_alone.iter().map(|&label| (label, Level::Item)).collect(),
                ..Uniformity::default()
            },
            changed: true,
            meetings: Level::Group,
            refusal: None,
            loop_causes: HashMap::new(),
        };
        while std::mem::take(&mut analysis.changed) {
            for entry in program.entries() {
                analysis.block(entry, Path::default());
            }
        }
        analysis
    }

    fn accept(self) -> Result<Uniformity> {
        let Some(refusal) = self.refusal else {
            return Ok(Uniformity { sub_groups_diverge: self.meetings > Level::Group, ..self.result });
        };
        let message =
            format!("{refusal}. If all items do agree, wrap what they agree on in `unsafe {{ assume_uniform(..) }}`");
        Err(Error::new(ErrorKind::KernelNotSupported, message))
    }

    /// For statements of the program that the whole group is sure to start together.
    pub fn follow(&mut self, statements: &[Statement]) -> Parting {
        self.meetings = Level::Group;
        let jumps = self.block(statements, Path::default());
        Parting {
            some_jump_out: jumps.iter().any(|jump| jump.level > Level::Group),
            some_meet: self.meetings > Level::Group,
        }
    }

    /// Whether the whole group takes the same arm of a branch, or makes the same rounds of a loop.
    pub fn is_taken_alike(&self, statement: &Statement) -> bool {
        match *statement {
            Statement::If(condition, ..) => self.values[condition] == Level::Group,
            Statement::Loop { label, .. } => self.result.loops[&label] == Level::Group,
            _ => true,
        }
    }
}

/// Returns whether the level rose.
fn raise(level: &mut Level, to: Level) -> bool {
    let rises = *level < to;
    *level = to.max(*level);
    rises
}

impl Analysis<'_> {
    fn block(&mut self, block: &[Statement], mut path: Path) -> Jumps {
        let mut all = Jumps::new();
        let mut line = None;
        for statement in block {
            for jump in self.statement(statement, path, line) {
                path = path.then(jump.level, jump.cause);
                if !all.iter().any(|known| (known.to, known.level) == (jump.to, jump.level)) {
                    all.push(jump);
                }
            }
            line = if let Statement::At(location) = *statement { Some(location) } else { None };
        }
        all
    }

    fn statement(&mut self, statement: &Statement, path: Path, line: Option<Location>) -> Jumps {
        let cause = |kind: fn(Location) -> Cause| line.map_or(Cause::Unknown, kind);
        let mut operands = Level::Group;
        statement.for_each_operand(self.program, |operand| operands = operands.max(self.values[operand]));
        if let Some((team, location)) = statement.team(self.program) {
            raise(&mut self.meetings, path.level);
            if path.level > team.into() {
                self.refusal.get_or_insert_with(|| path.refusal("barrier or collective", location));
            }
        }
        // No item waits here, but each moves only its own share.
        if let Statement::Let(value) = *statement
            && let Op::Agreed(team, _, location) = self.program[value].op
            && path.level > team.into()
        {
            let what = match team {
                Team::SubGroup => "load or store of a tile",
                Team::Group => "call of the whole group",
            };
            self.refusal.get_or_insert_with(|| path.refusal(what, location));
        }
        let mut jumps = Jumps::new();
        match *statement {
            Statement::Let(value) => self.values[value] = self.level(value, operands, path.level),
            Statement::Store(ref address, _) => {
                if let Base::Variable(variable) = address.base {
                    self.changed |= raise(&mut self.variables[variable], operands.max(path.level));
                }
            }
            Statement::If(..) => {
                for arm in statement.blocks() {
                    jumps.extend(self.block(arm, path.then(operands, cause(Cause::Branch))));
                }
            }
            Statement::Loop { label, counted, ref body, .. } => {
                let earlier_level = self.result.loops.get(&label).copied().unwrap_or_default();
                let earlier_cause = self.loop_causes.get(&label).copied().unwrap_or_default();
                let rounds = path.then(operands, cause(Cause::Loop)).then(earlier_level, earlier_cause);
                if let Some(counted) = counted {
                    self.values[counted.counter] = rounds.level;
                }
                jumps = self.block(body, rounds);
                let leaving = jumps.iter().fold(rounds, |leaving, jump| leaving.then(jump.level, jump.cause));
                self.result.loops.insert(label, leaving.level);
                self.loop_causes.insert(label, leaving.cause);
                self.changed |= leaving.level > rounds.level;
                jumps.retain(|jump| jump.to != label);
            }
            Statement::Labelled(label, ref body) => {
                jumps = self.block(body, path);
                jumps.retain(|jump| jump.to != label);
            }
            Statement::Break(label) => jumps.push(Jump { to: label, level: path.level, cause: cause(Cause::Jump) }),
            Statement::Report(site, _) => self.result.sites[site] = path.level,
            Statement::Barrier(..)
            | Statement::Fence(_)
            | Statement::AwaitCopies(_)
            | Statement::Comment(_)
            | Statement::At(_) => {}
        }
        jumps
    }

    fn level(&mut self, value: ValueId, operands: Level, path: Level) -> Level {
        match self.program[value].op {
            Op::Uniform(team, _) => operands.min(team.into()),
            Op::Agreed(team, _, location) if operands > team.into() => {
                let cause = match team {
                    Team::SubGroup => "the items of a sub-group may name different corners for this tile",
                    Team::Group => "the items of a group may pass different arguments to this call",
                };
                self.refusal.get_or_insert_with(|| format!("{location}: {cause}, because that depends on their ids"));
                operands
            }
            Op::Atomic(..) | Op::LaunchFailed => Level::Item,
            Op::Load(ref address)
                if let Some(variable) = address.variable()
                    && self.program[variable].class != Class::Local =>
            {
                operands.max(self.variables[variable])
            }
            Op::Check { holds, site, .. } => {
                self.result.sites[site] = path.max(self.values[holds]);
                self.values[holds]
            }
            Op::Collective(team, Collective::Broadcast, ref operands, location) => {
                if self.values[operands[1]] > team.into() {
                    let cause = "work-items may name different sources for this broadcast, because that depends on the item's own id";
                    self.refusal
                        .get_or_insert_with(|| format!("{location}: {cause}. A sub-group's `select` allows that"));
                }
                team.into()
            }
            Op::Collective(team, Collective::Reduce(_) | Collective::Ballot, ..) => team.into(),
            Op::Collective(..) => Level::Item,
            _ => operands,
        }
    }
}
