//! Copies the parts' programs into the fused one, and turns their checks into branches.

use super::recipe::{PartRecipe, Recipe, SHAPE_LEAVES};
use super::survey::position_in_element;
use super::{Maths, Runner};
use crate::ir::{
    Address, Base, Binary, BindingRole, Block, Builder, ByValue, Class, Counted, ElementType, Label, LaunchKind,
    Message, Op, Operands, Options, Parameter, ParameterId, Primitive, Program, Query, Resource, ResourceId, Site,
    SiteId, Space, Statement, ValueId, Variable, VariableId, simplify,
};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

/// The fused program, while it is built.
pub(super) struct Linker<'r> {
    pub ir: Builder,
    pub recipe: &'r Recipe,
    homes: Vec<Home>,
    private: RefCell<Vec<PrivateNumber>>,
    /// The memories that the parts so far store to.
    written: RefCell<HashSet<usize>>,
}

/// The variable that stands for one number of an item's element in a private memory.
struct PrivateNumber {
    memory: usize,
    position: Vec<usize>,
    variable: VariableId,
}

/// Where one memory lives.
#[derive(Clone, Copy)]
enum Home {
    Resource(ResourceId),
    /// In variables. Its shape starts at this leaf.
    Private {
        first_leaf: usize,
    },
}

/// What a part is told in place of its own launch.
pub(super) struct Setting {
    /// Its number, for its faults.
    pub number: ValueId,
    pub ids: Operands,
    pub range: Operands,
    /// Its captured numbers, unless they are parameters of the fused kernel.
    pub captures: HashMap<ParameterId, ValueId>,
}

impl<'r> Linker<'r> {
    pub fn new(recipe: &'r Recipe, kind: LaunchKind) -> Self {
        let mut names = Vec::new();
        for part in &recipe.parts {
            let name = &*part.kernel.0.program.name;
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let location = recipe.parts[0].kernel.0.program.location;
        let mut program = Program::new(&format!("fused {}", names.join(" + ")), location, kind, Options::default());
        program.is_only_interpreted = true;
        program.parts = recipe.reporting_parts();
        program.keeps_std_maths = recipe.maths == Maths::Std;

        let mut homes = Vec::new();
        let mut first_leaf = recipe.first_leaf_of_shapes();
        for part in &recipe.parts {
            let old = &part.kernel.0.program;
            for resource in &old.resources {
                let Space::Global(binding) = resource.space else { continue };
                // Memories are numbered in the order in which they first come.
                let memory = part.memories[binding.index()];
                if memory < homes.len() {
                    continue;
                }
                if recipe.is_private[memory] {
                    homes.push(Home::Private { first_leaf });
                    first_leaf += SHAPE_LEAVES;
                } else {
                    let space = Space::Global(program.bindings.push(old[binding]));
                    homes.push(Home::Resource(program.resources.push(Resource { space, ..resource.clone() })));
                }
            }
        }
        Self { ir: Builder::new(program), recipe, homes, private: RefCell::default(), written: RefCell::default() }
    }

    /// One more binding, after those of the parts.
    pub fn add_resource(&self, name: &str, element: ElementType) -> ResourceId {
        let mut program = self.ir.program_mut();
        let space = Space::Global(program.bindings.push(BindingRole::Accessor));
        program.resources.push(Resource { name: name.into(), element, dimensions: 1, space })
    }

    fn leaf(&self, name: &str, ty: Primitive, leaf: usize) -> ValueId {
        let parameter = Parameter { name: name.into(), ty, is_array: false, leaves: vec![leaf] };
        let known = self.ir.program().parameters.enumerate().find(|(_, known)| **known == parameter).map(|(at, _)| at);
        let parameter = known.unwrap_or_else(|| self.ir.program_mut().parameters.push(parameter));
        self.ir.pure(ty, Op::Parameter(parameter))
    }

    pub fn step_count(&self) -> ValueId {
        self.leaf("steps", Primitive::USIZE, self.recipe.leaf_of_step_count())
    }

    /// The same value, of which a driver knows nothing. It would compute `exp` of a constant in its own way. On a CPU it also
    /// seems to depend on the id, or a vector would compute it once, as a scalar.
    fn hidden(&self, value: ValueId, ids: &[ValueId]) -> ValueId {
        let ir = &self.ir;
        let ty = ir.ty(value);
        let lanes = ir.program()[value].lanes;
        if lanes > 1 {
            let hidden = (0..lanes).map(|lane| self.hidden(ir.pure(ty, Op::Lane(value, lane)), ids)).collect();
            return ir.evaluate(ty, lanes, Op::Pack(hidden));
        }
        let mut zero = ir.cast(self.leaf("zero", Primitive::U32, self.recipe.leaf_of_zero()), ty.unsigned());
        if let Some(&id) = ids.last().filter(|_| self.recipe.is_cpu) {
            zero = ir.and(zero, ir.cast(id, ty.unsigned()));
        }
        ir.bits(ir.xor(ir.bits(value, ty.unsigned()), zero), ty)
    }

    /// Statements that start an item's private elements as zeros. They are known once all parts are copied.
    pub fn zeroing(&self) -> Block {
        self.ir.open();
        for &PrivateNumber { variable, .. } in &*self.private.borrow() {
            let ty = self.ir.program()[variable].ty;
            self.ir.set(variable, self.ir.constant(ty, 0));
        }
        self.ir.close()
    }

    /// The program from which a part is copied.
    pub fn source(&self, part: &PartRecipe) -> Program {
        if self.recipe.runner == Runner::Driver {
            part.kernel.0.contracted()
        } else {
            part.kernel.0.program_with_lines.clone()
        }
    }

    /// Appends the work of a part for one id.
    pub fn inline(&self, part: &PartRecipe, setting: Setting) {
        let old = self.source(part);
        let mut copier = Copier::new(self, part, &old, setting);
        copier.labels.insert(Label::ENTRY, copier.leave);
        copier.work_for_id(&old.body);
    }
}

/// Copies one part.
pub(super) struct Copier<'l> {
    linker: &'l Linker<'l>,
    ir: &'l Builder,
    part: &'l PartRecipe,
    old: &'l Program,
    pub setting: Setting,
    /// A break to this ends the part's work for an id.
    leave: Label,
    /// The memories that earlier parts store to.
    inherited: HashSet<usize>,
    values: ByValue<Option<ValueId>>,
    variables: HashMap<VariableId, VariableId>,
    parameters: HashMap<ParameterId, ParameterId>,
    scratch: HashMap<ResourceId, ResourceId>,
    labels: HashMap<Label, Label>,
}

/// Is asked after each statement of a block, with those that follow. It returns true if it has dealt with them.
pub(super) type Hook<'h, 'l> = &'h dyn Fn(&mut Copier<'l>, &Statement, &[Statement]) -> bool;

impl<'l> Copier<'l> {
    pub fn new(linker: &'l Linker<'l>, part: &'l PartRecipe, old: &'l Program, setting: Setting) -> Self {
        let ir = &linker.ir;
        let mut scratch = HashMap::new();
        for (at, resource) in old.resources.enumerate() {
            if let Space::Scratch { .. } = resource.space {
                scratch.insert(at, ir.program_mut().resources.push(resource.clone()));
            }
        }
        Self {
            linker,
            ir,
            part,
            old,
            setting,
            leave: ir.label(),
            inherited: HashSet::new(),
            values: old.values.table(None),
            variables: HashMap::new(),
            parameters: HashMap::new(),
            scratch,
            labels: HashMap::from([(Label::ENTRY, Label::ENTRY)]),
        }
    }

    /// Appends the user's code, which a fault leaves.
    pub fn work_for_id(&mut self, statements: &[Statement]) {
        self.inherited = self.linker.written.borrow().clone();
        self.ir.push(Statement::Comment(&self.part.kernel.0.program.name));
        let body = self.block(statements, &|_, _, _| false);
        self.ir.push(Statement::Labelled(self.leave, body));
    }

    pub fn block(&mut self, statements: &[Statement], hook: Hook<'_, 'l>) -> Block {
        self.ir.open();
        for (at, statement) in statements.iter().enumerate() {
            self.statement(statement, hook);
            if hook(self, statement, &statements[at + 1..]) {
                break;
            }
        }
        self.ir.close()
    }

    fn statement(&mut self, statement: &Statement, hook: Hook<'_, 'l>) {
        let ir = self.ir;
        match *statement {
            Statement::Let(value) => self.values[value] = Some(self.define(value)),
            Statement::Store(ref address, value) => {
                let stored = self.value(value);
                self.linker.written.borrow_mut().extend(self.memory_at(address));
                ir.push(Statement::Store(self.address(address, ir.ty(stored)), stored));
            }
            Statement::If(condition, ref then, ref otherwise) => {
                let condition = self.value(condition);
                let then = self.block(then, hook);
                let otherwise = self.block(otherwise, hook);
                ir.push(Statement::If(condition, then, otherwise));
            }
            Statement::Loop { label, counted, unroll, ref body } => {
                let counted = counted.map(|Counted { counter, start, end }| {
                    let new = ir.program_mut().values.push(self.old[counter].clone());
                    self.values[counter] = Some(new);
                    Counted { counter: new, start: self.value(start), end: self.value(end) }
                });
                let label = self.new_label(label);
                ir.push(Statement::Loop { label, counted, unroll, body: self.block(body, hook) });
            }
            Statement::Labelled(label, ref body) => {
                let label = self.new_label(label);
                ir.push(Statement::Labelled(label, self.block(body, hook)));
            }
            Statement::Break(label) => ir.push(Statement::Break(self.labels[&label])),
            Statement::Report(site, ref details) if self.part.sites[site.index()] => self.fault(site, details),
            Statement::Report(..) => {}
            Statement::Barrier(..)
            | Statement::Fence(_)
            | Statement::AwaitCopies(_)
            | Statement::Comment(_)
            | Statement::At(_) => {
                ir.push(statement.clone());
            }
        }
    }

    fn new_label(&mut self, old: Label) -> Label {
        let new = self.ir.label();
        self.labels.insert(old, new);
        new
    }

    fn fault(&mut self, site: SiteId, details: &[ValueId]) {
        let fault = Box::new(self.old[site].clone());
        let kernel = &*self.part.kernel.0.program.name;
        let location = fault.location;
        let message = Message::OfPart { kernel, dimensions: self.setting.ids.len(), fault };
        let mut all = Operands::from_elem(self.setting.number, 1);
        all.extend_from_slice(&self.setting.ids);
        all.extend(details.iter().map(|&detail| self.value(detail)));
        self.ir.push(Statement::Report(self.ir.site(Site { location, message }), all));
        self.ir.push(Statement::Break(self.leave));
    }

    /// What stands for a value that is in scope.
    pub fn value(&mut self, old: ValueId) -> ValueId {
        let ty = self.old[old].ty;
        match self.old[old].op {
            Op::Constant(leaf) => self.ir.constant(ty, leaf),
            Op::Parameter(at) if let Some(&value) = self.setting.captures.get(&at) => value,
            Op::Parameter(at) => self.ir.pure(ty, Op::Parameter(self.parameter(at))),
            Op::Query(Query::GlobalId(axis)) => self.setting.ids[axis],
            Op::Query(Query::Range(axis)) => self.setting.range[axis],
            Op::Query(Query::Extent { resource, dimension }) => match self.home(resource) {
                Home::Resource(resource) => self.ir.query(Query::Extent { resource, dimension }),
                Home::Private { first_leaf } => self.linker.leaf(
                    "length",
                    ty,
                    first_leaf + SHAPE_LEAVES - self.old[resource].dimensions + dimension,
                ),
            },
            Op::Query(query) => self.ir.query(query),
            _ => self.values[old].expect("a value is used after its definition"),
        }
    }

    fn define(&mut self, old: ValueId) -> ValueId {
        let ir = self.ir;
        let definition = &self.old[old];
        let op = match definition.op {
            Op::Check { holds, site, ref details } => {
                if self.part.sites[site.index()] {
                    ir.when(ir.not(self.value(holds)), || self.fault(site, details));
                }
                return ValueId::TRUE;
            }
            // The promise may rest on an earlier part, which may have failed.
            Op::Promised(holds) => return self.value(holds),
            Op::Load(ref address) => Op::Load(self.address(address, definition.ty)),
            Op::Atomic(atomic, ref address, ref operands) => {
                let operands = operands.iter().map(|&operand| self.value(operand)).collect();
                Op::Atomic(atomic, self.address(address, definition.ty), operands)
            }
            ref op => {
                let mut operands = HashMap::new();
                op.for_each_operand(|operand| _ = operands.insert(operand, self.value(operand)));
                let mut op = op.clone();
                op.rewrite(&|operand| operands[&operand]);
                op
            }
        };
        if let Op::Binary(Binary::And, ..) = op
            && let Some(guard) = simplify(&ir.program(), definition.ty, &op)
        {
            return guard;
        }
        let new = ir.evaluate(definition.ty, definition.lanes, op);
        ir.program_mut()[new].name.clone_from(&definition.name);
        let memory = definition.op.address().and_then(|address| self.memory_at(address));
        let may_be_constant = memory.is_some_and(|memory| self.inherited.contains(&memory));
        let must_hide = may_be_constant && self.part.is_inexact && self.linker.recipe.runner == Runner::Driver;
        if must_hide && definition.ty != Primitive::Bool { self.linker.hidden(new, &self.setting.ids) } else { new }
    }

    fn memory_of(&self, resource: ResourceId) -> Option<usize> {
        let Space::Global(binding) = self.old[resource].space else { return None };
        Some(self.part.memories[binding.index()])
    }

    fn memory_at(&self, address: &Address) -> Option<usize> {
        if let Base::Resource(resource) = address.base { self.memory_of(resource) } else { None }
    }

    fn home(&self, resource: ResourceId) -> Home {
        self.memory_of(resource).map_or_else(|| Home::Resource(self.scratch[&resource]), |at| self.linker.homes[at])
    }

    /// `ty` is that of what lies there.
    fn address(&mut self, old: &Address, ty: Primitive) -> Box<Address> {
        let base = match old.base {
            Base::Variable(variable) => Base::Variable(self.variable(variable)),
            Base::Resource(resource) => match self.home(resource) {
                Home::Resource(new) => Base::Resource(new),
                Home::Private { .. } => return Address::whole(self.private_number(resource, old, ty)),
            },
        };
        let mut operands = HashMap::new();
        old.for_each_operand(|operand| _ = operands.insert(operand, self.value(operand)));
        let mut new = Box::new(Address { base, ..old.clone() });
        new.rewrite(&|operand| operands[&operand]);
        new
    }

    fn private_number(&self, resource: ResourceId, address: &Address, ty: Primitive) -> VariableId {
        let memory = self.memory_of(resource).expect("scratch memory is not private");
        let position = position_in_element(self.old, resource, &address.path).expect("its element fits variables");
        let mut private = self.linker.private.borrow_mut();
        if let Some(known) = private.iter().find(|known| known.memory == memory && known.position == position) {
            return known.variable;
        }
        let variable = self.ir.variable(self.old[resource].name.clone(), ty, None, Class::Private);
        private.push(PrivateNumber { memory, position, variable });
        variable
    }

    pub fn variable(&mut self, old: VariableId) -> VariableId {
        if let Some(&new) = self.variables.get(&old) {
            return new;
        }
        let class = match self.old[old].class {
            Class::Parameter(parameter) => Class::Parameter(self.parameter(parameter)),
            ref class => class.clone(),
        };
        let new = self.ir.program_mut().variables.push(Variable { class, ..self.old[old].clone() });
        self.variables.insert(old, new);
        new
    }

    fn parameter(&mut self, old: ParameterId) -> ParameterId {
        *self.parameters.entry(old).or_insert_with(|| {
            let leaves = self.old[old].leaves.iter().map(|leaf| self.part.first_leaf + leaf).collect();
            self.ir.program_mut().parameters.push(Parameter { leaves, ..self.old[old].clone() })
        })
    }
}
