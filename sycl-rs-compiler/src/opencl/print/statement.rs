//! Blocks as C statements.
//!
//! A value with no name and one use waits in `pending` to be written inside that use. Whatever still waits when a
//! statement with an effect comes is given a line of its own first, so nothing moves across an effect.

use super::expression::Code;
use super::library::BARRIER;
use super::names::comment;
use super::staging::await_copies;
use super::types::{primitive, stored, vector};
use super::{Entry, Input, Unit};
use crate::ir::{
    Block, ByValue, ByVariable, Class, Label, Primitive, Program, Query, Sink, SiteId, Statement, Team, Unroll,
    ValueId, VariableId, walk,
};
use crate::passes::jumps::jumps_out;
use crate::passes::recurrence::has_float_recurrence;
use crate::set::Set;
use crate::target::SubGroups;
use std::collections::HashMap;

/// Longer expressions get a line of their own.
const LONGEST_INLINE: usize = 90;

/// Prints one entry's body.
pub(super) struct Printer<'u, 'p> {
    pub unit: &'u mut Unit<'p>,
    pub program: &'p Program,
    pub output: String,
    /// The ids and sizes that the body reads.
    pub queries: Set<Query>,
    /// The variables in local memory, which C wants declared at the top.
    pub locals: Set<VariableId>,
    indent: usize,
    uses: ByValue<u32>,
    /// The values that an instruction of PTX stands for, together with their one use.
    absorbed: ByValue<bool>,
    pending: Vec<(ValueId, Code)>,
    temporaries: HashMap<ValueId, usize>,
    /// How many names of our own have been made, besides temporaries.
    held: usize,
    /// The private variables to declare before each statement.
    homes: HashMap<*const Statement, Vec<VariableId>>,
    /// The innermost is last.
    loops: Vec<OpenLoop>,
    /// The labels that need a name in C, numbered in the order of their first use.
    gotos: HashMap<Label, usize>,
    /// How their names start. Two entries may end up in one function.
    goto_prefix: &'static str,
}

/// The labels that C's own jumps would leave in a loop.
struct OpenLoop {
    by_break: Label,
    by_continue: Option<Label>,
}

/// For each private variable, the first statement that uses it in the innermost block that holds all its uses.
fn homes(program: &Program, entry: &Block) -> HashMap<*const Statement, Vec<VariableId>> {
    type Path = Vec<(*const Block, *const Statement)>;
    fn visit(program: &Program, block: &Block, path: &mut Path, paths: &mut ByVariable<Option<Path>>) {
        for statement in block {
            path.push((block, statement));
            if let Some(variable) = statement.variable(program) {
                let first = paths[variable].get_or_insert_with(|| path.clone());
                first.truncate(first.iter().zip(&*path).take_while(|(a, b)| a.0 == b.0).count());
            }
            for inner in statement.blocks() {
                visit(program, inner, path, paths);
            }
            path.pop();
        }
    }
    let mut paths = program.variables.table(None);
    visit(program, entry, &mut Path::new(), &mut paths);
    let mut homes = HashMap::<_, Vec<_>>::new();
    for (variable, path) in paths.enumerate() {
        if let Some(&(_, statement)) = path.as_ref().and_then(|path| path.last()) {
            homes.entry(statement).or_default().push(variable);
        }
    }
    homes
}

impl<'u, 'p> Printer<'u, 'p> {
    pub fn print(unit: &'u mut Unit<'p>, entry: Entry, block: &'p Block) -> Self {
        let program = unit.program;
        let mut uses = program.values.table(0);
        walk(block, &mut |statement| statement.for_each_operand(program, |operand| uses[operand] += 1));
        let mut printer = Self {
            absorbed: unit.absorbed_values(block, &uses),
            unit,
            program,
            output: String::new(),
            queries: Set::new(),
            locals: Set::new(),
            indent: 0,
            uses,
            pending: Vec::new(),
            temporaries: HashMap::new(),
            held: 0,
            homes: homes(program, block),
            loops: Vec::new(),
            gotos: HashMap::new(),
            goto_prefix: if entry == Entry::Finish { "finish_after" } else { "after" },
        };
        printer.block(block);
        printer
    }

    pub fn input(&mut self, input: Input) -> String {
        self.unit.input(input)
    }

    pub fn query(&mut self, query: Query) -> String {
        self.queries.insert(query);
        self.unit.query_name(query)
    }

    pub fn temporary(&mut self, value: ValueId) -> String {
        let next = self.temporaries.len() + 1;
        format!("t{}", self.temporaries.entry(value).or_insert(next))
    }

    /// Evaluates C text now, and returns a name for its result.
    pub fn hold(&mut self, ty: &str, text: String) -> String {
        self.held += 1;
        self.line(format!("const {ty} held{} = {text};", self.held));
        format!("held{}", self.held)
    }

    pub fn take_pending(&mut self, value: ValueId) -> Option<Code> {
        let at = self.pending.iter().rposition(|(waiting, _)| *waiting == value)?;
        Some(self.pending.remove(at).1)
    }

    #[inline(never)]
    fn line(&mut self, text: impl AsRef<str>) {
        self.output.extend(std::iter::repeat_n("    ", self.indent).chain([text.as_ref(), "\n"]));
    }

    fn define(&mut self, value: ValueId, code: &Code) {
        let name = self.value_name(value);
        let definition = &self.program[value];
        self.line(format!("const {} {name} = {};", vector(definition.ty, definition.lanes), code.text));
    }

    fn flush(&mut self) {
        for (value, code) in std::mem::take(&mut self.pending) {
            self.define(value, &code);
        }
    }

    /// A line with an effect.
    #[inline(never)]
    fn effect(&mut self, text: impl AsRef<str>) {
        self.flush();
        self.line(text);
    }

    fn block(&mut self, block: &'p [Statement]) {
        self.indent += 1;
        for statement in block {
            self.statement(statement);
        }
        self.flush();
        self.indent -= 1;
    }

    /// Declares the variables that start here. Returns the C type if the statement itself initialises one.
    fn declare_variables(&mut self, statement: &Statement) -> Option<String> {
        let mut initialised = None;
        for at in self.homes.remove(&std::ptr::from_ref(statement)).unwrap_or_default() {
            let variable = &self.program[at];
            let ty = vector(variable.ty, variable.class.lanes());
            match (&variable.class, variable.length) {
                (Class::Local, _) => {
                    self.locals.insert(at);
                }
                (Class::Constant(_) | Class::Parameter(_), _) => {}
                (_, None) if matches!(statement, Statement::Store(address, _) if address.guard == ValueId::TRUE) => {
                    initialised = Some(ty)
                }
                // After a fault, a variable may be read that Rust would have assigned.
                (_, length) => {
                    let name = self.variable_name(at);
                    let ty = self.alignment(at) + &ty;
                    self.line(match length {
                        Some(length) if self.unit.qualifiers.zeroes_arrays => {
                            format!("{ty} {name}[{}] = {{0}};", length.max(1))
                        }
                        Some(length) => format!("{ty} {name}[{}];", length.max(1)),
                        None => format!("{ty} {name} = 0;"),
                    });
                }
            }
        }
        initialised
    }

    fn statement(&mut self, statement: &'p Statement) {
        let initialised = self.declare_variables(statement);
        match statement {
            Statement::Let(value) if self.absorbed[*value] => {}
            Statement::Let(value) => self.evaluate(*value),
            Statement::Store(address, value) if self.absorbed[*value] => {
                let text = self.staged_store(address, *value);
                self.effect(text);
            }
            Statement::AwaitCopies(pending) if self.unit.dialect.has_inline_ptx() => {
                self.effect(await_copies(*pending))
            }
            Statement::AwaitCopies(_) => {}
            Statement::Store(address, value) if self.is_run(address, *value) => {
                let text = self.store_run(address, *value);
                self.effect(text);
            }
            Statement::Store(address, value) => {
                let stored = self.text(*value);
                let store = if self.is_tested(address) {
                    self.tested_store(address, *value, &stored)
                } else {
                    format!("{} = {stored}", self.place_of(address, *value))
                };
                let prefix = match initialised {
                    Some(ty) => format!("{ty} "),
                    None if address.guard == ValueId::TRUE => String::new(),
                    None => format!("if ({}) ", self.text(address.guard)),
                };
                self.effect(format!("{prefix}{store};"));
            }
            Statement::If(condition, then, otherwise) => {
                let (condition, then, otherwise) = match then.is_empty() {
                    true => (format!("!{}", self.operand(*condition)), otherwise, then),
                    false => (self.text(*condition), then, otherwise),
                };
                self.effect(format!("if ({condition}) {{"));
                self.block(then);
                if !otherwise.is_empty() {
                    self.line("} else {");
                    self.block(otherwise);
                }
                self.line("}");
            }
            Statement::Loop { label, counted, unroll, body } => {
                let start = counted.map(|counted| self.text(counted.start));
                // The end is read in every round, so it must not wait to be inlined.
                self.flush();
                match unroll {
                    Unroll::Fully => self.line("#pragma unroll"),
                    Unroll::By(factor) => self.line(format!("#pragma unroll {factor}")),
                    Unroll::Auto => {}
                }
                if self.driver_would_break(body) {
                    self.line("#pragma clang loop vectorize(disable)");
                }
                let head = counted.zip(start).map_or(";;".into(), |(counted, start)| {
                    let counter = self.value_name(counted.counter);
                    let end = self.text(counted.end);
                    format!(
                        "{} {counter} = {start}; {counter} < {end}; {counter}++",
                        primitive(self.program[counted.counter].ty)
                    )
                });
                self.line(format!("for ({head}) {{"));
                let round = if let Some(Statement::Labelled(round, _)) = body.last() { Some(*round) } else { None };
                self.loops.push(OpenLoop { by_break: *label, by_continue: round });
                self.block(body);
                self.loops.pop();
                self.close(*label);
            }
            Statement::Labelled(label, body) => {
                self.effect("{");
                self.block(body);
                self.close(*label);
            }
            Statement::Break(label) => match self.loops.last() {
                _ if *label == Label::ENTRY => self.effect("return;"),
                Some(innermost) if innermost.by_break == *label => self.effect("break;"),
                Some(innermost) if innermost.by_continue == Some(*label) => self.effect("continue;"),
                _ => {
                    let next = self.gotos.len() + 1;
                    let number = *self.gotos.entry(*label).or_insert(next);
                    self.effect(format!("goto {}{number};", self.goto_prefix));
                }
            },
            Statement::Report(site, details) => self.report(*site, details),
            Statement::Barrier(team, _) => self.barrier(*team),
            Statement::Fence(fence) => {
                let text = self.unit.fence(*fence);
                self.effect(format!("{}{text}", self.unit.proxy_fence()));
            }
            Statement::Comment(name) => self.line(format!("/* {} */", comment(name))),
            Statement::At(_) => unreachable!("source lines are stripped before printing"),
        }
    }

    fn driver_would_break(&self, loop_body: &Block) -> bool {
        let bugs = self.unit.dialect.bugs;
        let may_reorder = bugs.intel_reorders_floats && !self.program.options.fast_math;
        (bugs.intel_breaks_early_exits && jumps_out(loop_body))
            || (may_reorder && has_float_recurrence(self.program, loop_body))
    }

    fn barrier(&mut self, team: Team) {
        match (team, self.unit.dialect.sub_groups) {
            (Team::Group, _) | (Team::SubGroup, SubGroups::Emulated) => self.effect(self.unit.group_barrier()),
            (Team::SubGroup, SubGroups::Ptx) => {
                let lanes = self.query(Query::SubGroupSize);
                let members = self.unit.warp_members(&lanes);
                self.effect(format!("__asm__ volatile(\"bar.warp.sync %0;\" :: \"r\"({members}) : \"memory\");"));
            }
            (Team::SubGroup, SubGroups::Intel) => self.effect(format!("sub_group_{BARRIER}")),
        }
    }

    fn close(&mut self, label: Label) {
        let target = self.gotos.get(&label).map_or(String::new(), |number| format!(" {}{number}:;", self.goto_prefix));
        self.line(format!("}}{target}"));
    }

    fn evaluate(&mut self, value: ValueId) {
        let code = self.definition(value);
        let definition = &self.program[value];
        let uses = self.uses[value];
        if definition.op.has_effect() {
            self.flush();
            if uses == 0 { self.line(format!("(void)({});", code.text)) } else { self.define(value, &code) }
        } else if uses == 1 && definition.name.is_none() && code.text.len() <= LONGEST_INLINE {
            self.pending.push((value, code));
        } else {
            self.define(value, &code);
        }
    }

    /// A leaf is a value's bits, zero-extended.
    fn leaf(&mut self, value: ValueId) -> String {
        let ty = self.program[value].ty;
        let bits = stored(ty.unsigned());
        match ty {
            Primitive::F32 | Primitive::F64 => format!("as_{bits}({})", self.text(value)),
            _ if ty.is_signed() => format!("({bits}){}", self.operand(value)),
            _ => self.text(value),
        }
    }

    fn report(&mut self, site: SiteId, details: &[ValueId]) {
        let mut leaves: Vec<_> = details.iter().map(|&detail| self.leaf(detail)).collect();
        let report = self.input(Input::Report);
        let location = self.program[site].location;
        let place = format!(
            "/* {}:{} */",
            comment(location.file.rsplit(['/', '\\']).next().unwrap_or_default()),
            location.line
        );
        let (target, first) = if self.program[site].is_fault() {
            let claim = self.unit.fault_function();
            self.effect(format!("if ({claim}({report}, {})) {{ {place}", site.index()));
            if self.unit.dialect.has_dear_launches() && !self.unit.usage.prints {
                let page = self.input(Input::ReportPage);
                self.line(format!("    {page}[0] = 1;"));
            }
            (report, 1)
        } else {
            self.flush();
            let room = match self.program[site].sink() {
                Sink::Part => {
                    format!("{}({report}, {}, {})", self.unit.part_fault_function(), site.index(), leaves.remove(0))
                }
                _ => format!("{}({report}, {}, {})", self.unit.message_function(), site.index(), leaves.len()),
            };
            self.held += 1;
            let message = format!("message{}", self.held);
            self.line(format!("global ulong* {message} = {room};"));
            self.line(format!("if ({message}) {{ {place}"));
            (message, 0)
        };
        for (at, leaf) in (first..).zip(leaves) {
            self.line(format!("    {target}[{at}] = {leaf};"));
        }
        self.line("}");
    }
}
