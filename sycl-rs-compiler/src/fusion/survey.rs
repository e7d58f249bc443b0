//! What fusion needs to know of one kernel, whatever its launch.

use super::Obstacle;
use super::foldable::{Constant, foldable_maths};
use crate::ir::{
    Base, Binary, Block, ByResource, BySite, ByValue, ByVariable, Class, Counted, ElementType, Intrinsic, LaunchKind,
    Op, Program, ResourceId, SiteId, Statement, Step, ValueId, contains, walk,
};
use crate::passes::jumps::jumps_out;
use crate::passes::proof::{Interval, Slice, prove};
use crate::passes::replaced::replaced_at_ids;
use crate::{Arguments, Kernel, Target};

/// A call of a function such as `exp`, or a division, counts as this many operations.
const DEAR_OPERATION: usize = 16;
/// A loop that may end early is bearable at its full length if that is a constant up to this.
const MOST_SEARCH_ROUNDS: usize = 4096;

pub(super) struct Survey {
    kernel: &'static Kernel,
    /// What keeps it from being any part.
    pub obstacle: Option<Obstacle>,
    /// It has an operation whose last bit a driver or the host may choose.
    pub is_inexact: bool,
    /// When a compiler might compute such an operation itself.
    pub foldable_maths: Constant,
    /// `None` if the launch decides the length of a loop.
    pub work: Option<Work>,
    /// Whether each item's element could live in variables: all its accesses are plain ones, to a number at a fixed place.
    pub fits_variables: ByResource<bool>,
    pub replaced: ByResource<bool>,
    sites_in_loops: Vec<SiteId>,
    slice: Slice,
    /// The latest proof, with the givens for which it holds.
    proved: Option<(Vec<Interval>, BySite<bool>)>,
}

/// What one id costs.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    pub operations: usize,
    pub accesses: usize,
}

impl Survey {
    pub fn of(kernel: &'static Kernel, target: &Target) -> Self {
        let program = &kernel.program;
        let is_inexact = |value| is_inexact(program, value, target);
        let mut sites_in_loops = Vec::new();
        for_each_users_loop(program, &mut |_, body| {
            walk(body, &mut |inner| sites_in_loops.extend(inner.site(program)));
        });
        Self {
            kernel,
            obstacle: obstacle(kernel),
            is_inexact: program.contains(|statement| matches!(*statement, Statement::Let(value) if is_inexact(value))),
            foldable_maths: foldable_maths(program, &is_inexact),
            work: work(program, &program.body),
            fits_variables: fits_variables(&kernel.program_with_lines),
            replaced: replaced_at_ids(program),
            sites_in_loops,
            slice: Slice::new(program),
            proved: None,
        }
    }

    /// The sites that any of these launches might reach.
    pub fn reachable<'a>(&mut self, launches: impl Iterator<Item = &'a Arguments>) -> &BySite<bool> {
        let program = &self.kernel.program;
        let mut givens = Vec::new();
        for arguments in launches {
            let own = self.slice.intervals(program, arguments);
            if givens.is_empty() {
                givens.extend_from_slice(&own);
            }
            for (given, own) in givens.iter_mut().zip(own) {
                *given = given.hull(own);
            }
        }
        self.proved.take_if(|(earlier, _)| *earlier != givens);
        let (_, sites) = self.proved.get_or_insert_with(|| {
            let waits = self.kernel.uniformity.survives_faults(program);
            let sites = prove(program, &self.slice, waits, &givens).sites;
            (givens, sites)
        });
        sites
    }

    pub fn keeps_check_in_loop(&mut self, arguments: &Arguments) -> bool {
        if self.sites_in_loops.is_empty() {
            return false;
        }
        let reachable = self.reachable([arguments].into_iter()).clone();
        self.sites_in_loops.iter().any(|&site| reachable[site])
    }
}

fn obstacle(kernel: &Kernel) -> Option<Obstacle> {
    let program = &kernel.program;
    let has_sites = |block: &Block| contains(block, &|statement| statement.site(program).is_some());
    Some(match &program.reduction {
        _ if kernel.usage.prints => Obstacle::Prints,
        _ if matches!(program.kind, LaunchKind::NdRange(_)) => Obstacle::HasGroups,
        _ if program.options.fast_math => Obstacle::FastMath,
        _ if loops_on_data(program) || has_long_search(program) => Obstacle::LoopsOnData,
        Some(reduction) if has_sites(&reduction.finish) => Obstacle::CombinerCanFault,
        Some(reduction) if reduction.id_loop.is_none() => Obstacle::OtherRange,
        _ => return None,
    })
}

fn is_inexact(program: &Program, value: ValueId, target: &Target) -> bool {
    let divides_inexactly = !target.is_cpu && !target.exact_divide_sqrt;
    match program[value].op {
        Op::Call(Intrinsic::Sqrt, _) => divides_inexactly,
        Op::Binary(Binary::Div, ..) => divides_inexactly && program[value].ty.is_float(),
        Op::Call(intrinsic, _) => !intrinsic.is_exact(),
        _ => false,
    }
}

/// Whether some loop might be endless, or nearly so, if memory held other values than it should.
fn loops_on_data(program: &Program) -> bool {
    let mut values = program.values.table(false);
    let mut variables = program.variables.table(false);
    loop {
        let known = variables.clone();
        for entry in program.entries() {
            follow_data(program, entry, &mut values, &mut variables);
        }
        if variables == known {
            break;
        }
    }
    program.contains(|statement| match *statement {
        Statement::Loop { counted, .. } => counted.is_none_or(|counted| values[counted.start] || values[counted.end]),
        _ => false,
    })
}

/// Marks what is computed from memory. A choice among values that are not is still one of them.
fn follow_data(program: &Program, block: &Block, values: &mut ByValue<bool>, variables: &mut ByVariable<bool>) {
    walk(block, &mut |statement| {
        let mut is_data = false;
        statement.for_each_operand(program, |operand| is_data |= values[operand]);
        match (statement, statement.access(program).map(|(address, _)| address.base)) {
            (&Statement::Let(value), Some(Base::Resource(_))) => values[value] = true,
            (&Statement::Let(value), Some(Base::Variable(variable))) => {
                values[value] = variables[variable] || program[variable].class == Class::Local;
            }
            (&Statement::Let(value), None) => values[value] = is_data,
            (&Statement::Store(_, value), Some(Base::Variable(variable))) => variables[variable] |= values[value],
            _ => {}
        }
    });
}

/// Whether a loop may rely on leaving early, as `for k in 0..u64::MAX` does.
fn has_long_search(program: &Program) -> bool {
    let mut found = false;
    for_each_users_loop(program, &mut |counted, body| {
        let rounds = counted.and_then(|counted| program.constant_rounds(counted));
        found |= jumps_out(body) && rounds.is_none_or(|rounds| rounds > MOST_SEARCH_ROUNDS);
    });
    found
}

/// Visits each loop but a reduction's outermost, which the compiler has added.
fn for_each_users_loop(program: &Program, visit: &mut dyn FnMut(Option<Counted>, &Block)) {
    fn search(block: &Block, is_users: bool, visit: &mut dyn FnMut(Option<Counted>, &Block)) {
        for statement in block {
            let is_loop = matches!(statement, Statement::Loop { .. });
            if is_users && let Statement::Loop { counted, body, .. } = statement {
                visit(*counted, body);
            }
            for inner in statement.blocks() {
                search(inner, is_users || is_loop, visit);
            }
        }
    }
    search(&program.body, program.id_loop().is_none(), visit);
}

fn work(program: &Program, block: &Block) -> Option<Work> {
    let mut total = Work::default();
    for statement in block {
        let rounds = match *statement {
            Statement::Loop { counted, .. } => program.constant_rounds(counted?)?,
            _ => 1,
        };
        for inner in statement.blocks() {
            let inner = work(program, inner)?;
            total.operations = total.operations.checked_add(inner.operations.checked_mul(rounds)?)?;
            total.accesses = total.accesses.checked_add(inner.accesses.checked_mul(rounds)?)?;
        }
        let is_dear = matches!(*statement, Statement::Let(value)
            if matches!(program[value].op, Op::Call(..) | Op::Atomic(..) | Op::Binary(Binary::Div | Binary::Rem, ..)));
        let is_access = statement.access(program).is_some_and(|(address, _)| address.variable().is_none());
        total.operations = total.operations.checked_add(if is_dear { DEAR_OPERATION } else { 1 })?;
        total.accesses = total.accesses.checked_add(is_access.into())?;
    }
    Some(total)
}

fn fits_variables(program: &Program) -> ByResource<bool> {
    let mut fits = program.resources.table(true);
    program.walk(|statement| {
        if let Some((address, _)) = statement.access(program)
            && let Base::Resource(resource) = address.base
        {
            fits[resource] &=
                !statement.is_atomic(program) && position_in_element(program, resource, &address.path).is_some();
        }
    });
    fits
}

/// The field or index of each step, if the path leads to a number and does not depend on a value.
pub(super) fn position_in_element(program: &Program, resource: ResourceId, path: &[Step]) -> Option<Vec<usize>> {
    let mut ty = &program[resource].element;
    let mut position = Vec::new();
    for &step in path {
        let (at, inner) = match (step, ty) {
            (Step::Field(at), ElementType::Struct(layout)) => (at, &layout.fields[at].ty),
            (Step::Element(index), ElementType::Array(element, _)) => {
                (usize::try_from(program.as_integer(index)?).ok()?, &**element)
            }
            _ => return None,
        };
        position.push(at);
        ty = inner;
    }
    matches!(ty, ElementType::Scalar(_)).then_some(position)
}
