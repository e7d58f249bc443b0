//! How many launches in a row can be fused.

use super::foldable::Constant;
use super::recipe::{Form, Memory};
use super::survey::Work;
use super::{Fuser, Launch, MOST_KERNELS, MOST_STEPS, Maths, Obstacle, Runner};
use crate::ir::BindingId;
use crate::{Binding, Kernel, View, limits};

/// The most statements of all parts, which a driver's vectoriser still takes.
const MOST_STATEMENTS: usize = 2000;
/// The arguments that a fused kernel needs beside those of its parts.
const OWN_ARGUMENT_BYTES: usize = 128;
/// The arrays of all parts, which must leave room for a group of 1,024 items.
const MOST_PRIVATE_BYTES: usize = limits::GROUP_PRIVATE_BYTES / 1024;

/// The most work in a step. It is about what one compute unit does in the time that a launch costs.
const GPU_STEP: Work = Work { operations: 400_000, accesses: 16_384 };
const CPU_STEP: Work = Work { operations: 4096, accesses: 1024 };
/// The most operations for one id of a step. Launches that do not depend on each other would overlap, and the host
/// interprets a step where it would call a closure.
const GPU_STEP_DEPTH: usize = 1000;
const HOST_STEP_DEPTH: usize = 32;

/// The launches at the start of a list that can be one.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub length: usize,
    /// What kept the next one out, unless the list has ended.
    pub obstacle: Option<Obstacle>,
}

/// One binding of a part.
struct Access {
    view: View,
    writes: bool,
    is_own: bool,
    name: &'static str,
}

/// What the parts so far take of a kernel's limits, and what the next must agree with.
#[derive(Default)]
struct Taken {
    memories: Vec<Memory>,
    accesses: Vec<Access>,
    kernels: usize,
    statements: usize,
    argument_bytes: usize,
    private_bytes: usize,
    constant_bytes: usize,
    maths: Option<Maths>,
}

fn accesses(launch: Launch<'_>) -> impl Iterator<Item = Access> {
    let Launch { kernel, arguments, .. } = launch;
    arguments.binding_ids().filter_map(move |at: BindingId| match arguments[at] {
        Binding::Global { view, .. } => Some(Access {
            view,
            writes: kernel.writes(at),
            is_own: kernel.keeps_to_own_element(at),
            name: kernel.variable(at).unwrap_or_default(),
        }),
        Binding::Local { .. } => None,
    })
}

impl Access {
    fn meets(&self, other: &Self) -> bool {
        (self.writes || other.writes) && self.view.may_overlap(&other.view)
    }

    fn meets_elsewhere(&self, other: &Self) -> bool {
        self.meets(other) && !(self.is_own && other.is_own && self.view == other.view)
    }
}

fn may_race(launch: Launch<'_>) -> bool {
    let is_target = |at: &BindingId| launch.kernel.is_result(*at);
    let shared = || accesses(launch).zip(launch.arguments.binding_ids()).filter(|(_, at)| !is_target(at));
    launch.arguments.space.items() > 1 && shared().any(|(a, _)| shared().any(|(b, _)| a.meets_elsewhere(&b)))
}

impl Taken {
    /// Makes room for one more copy of a kernel.
    fn add(&mut self, launch: Launch<'_>) -> Result<(), Obstacle> {
        let Kernel { program, usage, .. } = launch.kernel;
        for memory in Memory::of(launch) {
            if !self.memories.contains(&memory) {
                self.argument_bytes += memory.argument_bytes();
                self.memories.push(memory);
            }
        }
        self.argument_bytes += program.parameters.iter().map(|parameter| parameter.argument_bytes()).sum::<usize>();
        self.kernels += 1;
        self.statements += program.count(|_| true);
        self.private_bytes += usage.private_bytes;
        self.constant_bytes += usage.constant_bytes;
        let fits = self.kernels <= MOST_KERNELS
            && self.statements <= MOST_STATEMENTS
            && self.argument_bytes + OWN_ARGUMENT_BYTES <= limits::ARGUMENT_BYTES
            && self.private_bytes <= MOST_PRIVATE_BYTES
            && self.constant_bytes <= limits::CONSTANT_BYTES;
        if !fits {
            return Err(Obstacle::TooMany);
        }
        for access in accesses(launch) {
            let differs = |earlier: &Access| earlier.meets(&access) && earlier.view.element != access.view.element;
            if self.accesses.iter().any(differs) {
                return Err(Obstacle::OtherType(access.name));
            }
        }
        self.accesses.extend(accesses(launch));
        Ok(())
    }
}

impl Fuser<'_> {
    /// What keeps a launch from being any part.
    pub fn obstacle(&mut self, launch: Launch<'_>) -> Option<Obstacle> {
        let runner = self.runner;
        let survey = self.survey(launch.kernel);
        survey.obstacle.or_else(|| match runner {
            Runner::Driver => (survey.foldable_maths == Constant::OnceOptimised).then_some(Obstacle::FoldableMaths),
            Runner::Checker => may_race(launch).then_some(Obstacle::MayRace),
            Runner::Host => (survey.foldable_maths != Constant::Never).then_some(Obstacle::FoldableMaths),
        })
    }

    /// Whether it matters to a kernel whose [`Maths`] it gets.
    pub fn is_inexact(&mut self, kernel: &'static Kernel) -> bool {
        self.survey(kernel).is_inexact
    }

    fn admit(&mut self, launch: Launch<'_>, taken: &mut Taken) -> Result<(), Obstacle> {
        if let Some(obstacle) = self.obstacle(launch) {
            return Err(obstacle);
        }
        if self.is_inexact(launch.kernel) && *taken.maths.get_or_insert(launch.maths) != launch.maths {
            return Err(Obstacle::OtherMaths);
        }
        Ok(())
    }

    /// The run that can be fused as [`Elements`](super::Kind::Elements).
    pub fn element_run<'a>(&mut self, launches: impl Iterator<Item = Launch<'a>>) -> Run {
        let mut taken = Taken::default();
        let mut previous = None::<Launch<'_>>;
        run(launches, |launch| {
            self.admit(launch, &mut taken)?;
            let range = |launch: Launch<'_>| (launch.kernel.program.kind.dimensions(), launch.arguments.space);
            match previous.replace(launch) {
                Some(previous) if previous.kernel.reduces() => return Err(Obstacle::FollowsReduction),
                Some(previous) if range(previous) != range(launch) => return Err(Obstacle::OtherRange),
                _ if !launch.kernel.program.kind.is_range() => return Err(Obstacle::OtherRange),
                _ => {}
            }
            for access in accesses(launch) {
                if taken.accesses.iter().any(|earlier| earlier.meets_elsewhere(&access)) {
                    return Err(Obstacle::OtherElements(access.name));
                }
            }
            let has_fast_loops = self.runner == Runner::Driver;
            if has_fast_loops && self.survey(launch.kernel).keeps_check_in_loop(launch.arguments) {
                return Err(Obstacle::ChecksInLoop);
            }
            taken.add(launch)
        })
    }

    /// The run that can be fused as [`Steps`](super::Kind::Steps), and gains by it.
    pub fn step_run<'a>(&mut self, launches: impl Iterator<Item = Launch<'a>>) -> Run {
        let mut taken = Taken::default();
        let mut forms = Vec::<Form<'_>>::new();
        let mut steps = 0;
        run(launches, |launch| {
            self.admit(launch, &mut taken)?;
            if !self.is_small(launch) {
                return Err(Obstacle::NotSmall);
            }
            steps += 1;
            if steps > MOST_STEPS {
                return Err(Obstacle::TooMany);
            }
            if !forms.contains(&Form(launch)) {
                taken.add(launch)?;
                forms.push(Form(launch));
            }
            Ok(())
        })
    }

    fn is_small(&mut self, launch: Launch<'_>) -> bool {
        let (most, depth) = match (self.runner, self.target.is_cpu) {
            (Runner::Host, _) => (CPU_STEP, HOST_STEP_DEPTH),
            (_, true) => (CPU_STEP, CPU_STEP.operations),
            (_, false) => (GPU_STEP, GPU_STEP_DEPTH),
        };
        let items = launch.arguments.space.items();
        let fits = |work: Work| {
            work.operations <= depth
                && work.operations.max(1).saturating_mul(items) <= most.operations
                && work.accesses.saturating_mul(items) <= most.accesses
        };
        !launch.kernel.reduces() && self.survey(launch.kernel).work.is_some_and(fits)
    }
}

fn run<'a>(
    launches: impl Iterator<Item = Launch<'a>>,
    mut admit: impl FnMut(Launch<'a>) -> Result<(), Obstacle>,
) -> Run {
    let mut length = 0;
    for launch in launches {
        if let Err(obstacle) = admit(launch) {
            return Run { length, obstacle: Some(obstacle) };
        }
        length += 1;
    }
    Run { length, obstacle: None }
}
