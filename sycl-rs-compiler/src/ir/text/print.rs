//! Writes the text form. It also serves for a program that is not valid, to show what is wrong with it.

use super::word;
use crate::ir::{
    Address, Atomic, Base, BindingRole, Block, Class, Collective, Counted, ElementType, Fence, Indexed, Label,
    LaunchKind, Location, Message, Op, ParameterId, Primitive, Program, Query, ResourceId, SiteId, Space, Statement,
    Step, Unroll, ValueId, VariableId,
};
use std::collections::{BTreeSet, HashMap};
use std::fmt;

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = Text::of(self);
        write!(f, "{}{}", text.interface, text.code)
    }
}

/// A program's text, in two parts.
pub struct Text<'p> {
    /// The heading, resources, captures and sites. Apart from the phase, no pass changes them.
    pub interface: String,
    /// The variables and the entries.
    pub code: String,
    program: &'p Program,
    names: HashMap<Entity, String>,
    /// How many entities have asked for each name.
    requests: HashMap<String, usize>,
    variables: BTreeSet<VariableId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Entity {
    Value(ValueId),
    Parameter(ParameterId),
    Variable(VariableId),
    Resource(ResourceId),
    Label(Label),
}

fn typed(ty: Primitive, lanes: usize) -> String {
    if lanes == 1 { ty.to_string() } else { format!("{ty}x{lanes}") }
}

fn constant(ty: Primitive, leaf: u64) -> String {
    let single = f32::from_bits(leaf as u32);
    let double = f64::from_bits(leaf);
    match ty {
        Primitive::Bool => (leaf != 0).to_string(),
        Primitive::F32 if single.is_finite() => format!("{single:?}{ty}"),
        Primitive::F64 if double.is_finite() => format!("{double:?}{ty}"),
        Primitive::F32 | Primitive::F64 => format!("{leaf:#x}_{ty}"),
        _ => format!("{}{ty}", ty.integer_in(leaf)),
    }
}

fn element(ty: &ElementType) -> String {
    match ty {
        ElementType::Scalar(ty) => ty.to_string(),
        ElementType::Array(inner, length) => format!("[{}; {length}]", element(inner)),
        ElementType::Vector(ty, lanes) => typed(*ty, *lanes),
        ElementType::Struct(layout) => {
            let fields = layout
                .fields
                .iter()
                .map(|field| format!("{:?} at {}: {}", field.name, field.offset, element(&field.ty)));
            format!("struct {:?} size {} align {} ({})", layout.name, layout.size, layout.align, list(fields))
        }
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

impl<'p> Text<'p> {
    pub fn of(program: &'p Program) -> Self {
        let mut text = Self {
            interface: String::new(),
            code: String::new(),
            program,
            names: HashMap::new(),
            requests: HashMap::new(),
            variables: BTreeSet::new(),
        };
        text.heading();
        text.resources();
        text.captures();
        text.sites();
        text.interface = std::mem::take(&mut text.code);
        text.entries();
        let entries = std::mem::take(&mut text.code);
        text.declare_variables();
        text.code += &entries;
        text
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.code += &format!("{}{line}\n", "    ".repeat(depth));
    }

    /// A second `x` is `x.1`. What has no name gets a number.
    fn name(&mut self, entity: Entity, sigil: char, wish: &str) -> String {
        if let Some(name) = self.names.get(&entity) {
            return name.clone();
        }
        let mut stem = wish.replace(|letter: char| !letter.is_alphanumeric(), "_");
        if stem.starts_with(char::is_numeric) {
            stem.insert(0, '_');
        }
        let earlier = self.requests.entry(format!("{sigil}{stem}")).or_default();
        let name = match *earlier {
            number if stem.is_empty() => format!("{sigil}{number}"),
            0 => format!("{sigil}{stem}"),
            number => format!("{sigil}{stem}.{number}"),
        };
        *earlier += 1;
        self.names.insert(entity, name.clone());
        name
    }

    pub fn resource(&mut self, resource: ResourceId) -> String {
        self.name(Entity::Resource(resource), '@', &self.program[resource].name)
    }

    fn parameter(&mut self, parameter: ParameterId) -> String {
        self.name(Entity::Parameter(parameter), '%', &self.program[parameter].name)
    }

    pub fn variable(&mut self, variable: VariableId) -> String {
        self.variables.insert(variable);
        self.name(Entity::Variable(variable), '$', &self.program[variable].name)
    }

    pub fn label(&mut self, label: Label) -> String {
        self.name(Entity::Label(label), '\'', "")
    }

    pub fn value(&mut self, value: ValueId) -> String {
        let definition = &self.program[value];
        match definition.op {
            Op::Constant(leaf) => constant(definition.ty, leaf),
            Op::Parameter(parameter) => self.parameter(parameter),
            Op::Query(query) => self.query(query),
            _ => self.name(Entity::Value(value), '%', definition.name.as_deref().unwrap_or_default()),
        }
    }

    fn values(&mut self, values: &[ValueId]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn query(&mut self, query: Query) -> String {
        match query {
            Query::Extent { resource, dimension } => format!("extent({}, {dimension})", self.resource(resource)),
            _ => word(&query) + &query.dimension().map_or(String::new(), |dimension| format!("({dimension})")),
        }
    }

    fn location(&self, location: Location) -> String {
        if location == self.program.location {
            String::new()
        } else {
            format!(" at {:?}:{}", location.file, location.line)
        }
    }

    fn heading(&mut self) {
        let Program { name, location, kind, options, phase, .. } = self.program;
        let mut heading = format!("kernel {name:?} {}", word(kind));
        if let LaunchKind::Range(dimensions) | LaunchKind::NdRange(dimensions) = kind {
            heading += &format!("({dimensions})");
        }
        heading += &format!(", {}", word(phase));
        for (is_set, option) in [(options.contract, ", contract"), (options.fast_math, ", fast_math")] {
            if is_set {
                heading += option;
            }
        }
        if options.sub_group_size != crate::SUB_GROUP_WIDTH {
            heading += &format!(", sub_group_size({})", options.sub_group_size);
        }
        if !location.file.is_empty() {
            heading += &format!(" at {:?}:{}", location.file, location.line);
        }
        self.line(0, &heading);
    }

    /// Each line but a `scratch` stands for the next binding. One that repeats an earlier capture has no resource.
    fn resources(&mut self) {
        let program = self.program;
        let mut next_binding = 0;
        for (id, resource) in program.resources.enumerate() {
            if let Space::Global(binding) | Space::Local(binding) = resource.space {
                self.code += &"repeated_binding\n".repeat(binding.index().saturating_sub(next_binding));
                next_binding = binding.index() + 1;
            }
            let space = match resource.space {
                Space::Global(binding) if program[binding] == BindingRole::ReductionTarget => "target".into(),
                Space::Scratch { columns } => format!("scratch({columns})"),
                space => word(&space),
            };
            let name = self.resource(id);
            let shape = vec!["_"; resource.dimensions].join(", ");
            self.line(0, &format!("{space} {name}[{shape}]: {}", element(&resource.element)));
        }
        self.code += &"repeated_binding\n".repeat(program.bindings.len().saturating_sub(next_binding));
        for &(borrowed, other) in program.hazards.iter() {
            let line = format!("hazard {}, {}", self.resource(borrowed), self.resource(other));
            self.line(0, &line);
        }
    }

    fn captures(&mut self) {
        for (id, parameter) in self.program.parameters.enumerate() {
            let name = self.parameter(id);
            let ty = if parameter.is_array { format!("[{}]", parameter.ty) } else { parameter.ty.to_string() };
            let leaves = list(parameter.leaves.iter().map(usize::to_string));
            self.line(0, &format!("capture {name}: {ty} = leaves({leaves})"));
        }
    }

    fn sites(&mut self) {
        for (id, site) in self.program.sites.enumerate() {
            let message = match site.message {
                Message::Fixed(text) => format!("{text:?}"),
                Message::OutOfBounds { indexed: Indexed::Variable(name), dimensions } => {
                    format!("out_of_bounds({dimensions}) {name:?}")
                }
                Message::OutOfBounds { indexed: Indexed::Phrase(words), dimensions } => {
                    format!("out_of_bounds({dimensions}) phrase {words:?}")
                }
                Message::Formatted(sink, _) => format!("formatted {}", word(&sink)),
                Message::OfPart { kernel, .. } => format!("part {kernel:?}"),
            };
            self.line(0, &format!("site !{}: {message}{}", id.index(), self.location(site.location)));
        }
    }

    fn declare_variables(&mut self) {
        for id in self.variables.clone() {
            let variable = &self.program[id];
            let mut ty = typed(variable.ty, variable.class.lanes());
            if let Some(length) = variable.length {
                ty = format!("[{ty}; {length}]");
            }
            let contents = match &variable.class {
                Class::Constant(leaves) => {
                    format!(" = ({})", list(leaves.iter().map(|&leaf| constant(variable.ty, leaf))))
                }
                Class::Parameter(parameter) => format!(" = {}", self.parameter(*parameter)),
                Class::Private | Class::Merge | Class::Lanes(_) | Class::Local => String::new(),
            };
            let name = self.variable(id);
            self.line(0, &format!("{} {name}: {ty}{contents}", word(&variable.class)));
        }
    }

    fn entries(&mut self) {
        let program = self.program;
        self.block(0, "body", &program.body);
        if let Some(reduction) = &program.reduction {
            self.block(0, "finish", &reduction.finish);
        }
        let is_global_id =
            |(dimension, &id): (usize, &ValueId)| program[id].op == Op::Query(Query::GlobalId(dimension));
        if !program.ids.iter().enumerate().all(is_global_id) {
            let ids = list(program.ids.iter().map(|&id| self.unless_dead(id)));
            self.line(0, &format!("ids({ids})"));
        }
        if let Some(id_loop) = program.id_loop() {
            let linear_id = self.unless_dead(id_loop.linear_id);
            let variables = list(id_loop.id_variables.iter().map(|&variable| self.variable(variable)));
            let accumulators = list(
                id_loop.accumulators.iter().map(|each| format!("{} {}", word(&each.op), self.variable(each.variable))),
            );
            self.line(0, &format!("id_loop {linear_id} variables({variables}) accumulators({accumulators})"));
        }
    }

    /// An id that nothing reads may have lost its statement.
    fn unless_dead(&mut self, value: ValueId) -> String {
        let is_live = self.program[value].op.is_global() || self.names.contains_key(&Entity::Value(value));
        if is_live { self.value(value) } else { "dead".into() }
    }

    fn block(&mut self, depth: usize, head: &str, block: &Block) {
        self.line(depth, &format!("{head} {{"));
        self.statements(depth + 1, block);
        self.line(depth, "}");
    }

    fn statements(&mut self, depth: usize, block: &Block) {
        for statement in block {
            let head = self.statement(statement);
            match statement {
                Statement::If(_, then, otherwise) if !otherwise.is_empty() => {
                    self.line(depth, &format!("{head} {{"));
                    self.statements(depth + 1, then);
                    self.block(depth, "} else", otherwise);
                }
                Statement::If(_, body, _) | Statement::Loop { body, .. } | Statement::Labelled(_, body) => {
                    self.block(depth, &head, body)
                }
                _ => self.line(depth, &head),
            }
        }
    }

    /// A statement without its blocks.
    pub fn statement(&mut self, statement: &Statement) -> String {
        let program = self.program;
        match *statement {
            Statement::Let(value) => format!("{} = {}", self.typed_value(value), self.op(&program[value].op)),
            Statement::Store(ref address, value) => format!("store {}, {}", self.address(address), self.value(value)),
            Statement::If(condition, ..) => format!("if {}", self.value(condition)),
            Statement::Loop { label, counted, unroll, .. } => {
                let head = counted.map_or("loop".into(), |Counted { counter, start, end }| {
                    format!("for {} in {} .. {}", self.typed_value(counter), self.value(start), self.value(end))
                });
                let unroll = match unroll {
                    Unroll::Auto => String::new(),
                    Unroll::Fully => " unroll".into(),
                    Unroll::By(rounds) => format!(" unroll({rounds})"),
                };
                format!("{}: {head}{unroll}", self.label(label))
            }
            Statement::Labelled(label, _) => format!("{}: block", self.label(label)),
            Statement::Break(Label::ENTRY) => "return".into(),
            Statement::Break(label) => format!("break {}", self.label(label)),
            Statement::Report(site, ref details) => format!("report {}", self.site(site, details)),
            Statement::Barrier(team, location) => format!("barrier {}{}", word(&team), self.location(location)),
            Statement::AwaitCopies(pending) => format!("await_copies {pending}"),
            Statement::Fence(Fence { device_wide, acquires, releases }) => {
                let flags = [(device_wide, "device_wide"), (acquires, "acquires"), (releases, "releases")];
                format!("fence({})", list(flags.iter().filter(|flag| flag.0).map(|flag| flag.1.into())))
            }
            Statement::Comment(text) => format!("comment {text:?}"),
            Statement::At(location) => format!("source {:?}:{}", location.file, location.line),
        }
    }

    fn typed_value(&mut self, value: ValueId) -> String {
        format!("{}: {}", self.value(value), typed(self.program[value].ty, self.program[value].lanes))
    }

    fn site(&mut self, site: SiteId, details: &[ValueId]) -> String {
        format!("!{}({})", site.index(), self.values(details))
    }

    fn op(&mut self, op: &Op) -> String {
        let operands = match *op {
            Op::Constant(_) | Op::Parameter(_) | Op::Query(_) | Op::Counter | Op::LaunchFailed => return word(op),
            Op::Binary(op, a, b) => return format!("{} {}", word(&op), self.values(&[a, b])),
            Op::Not(a) | Op::Negate(a) | Op::Cast(a) | Op::Bits(a) => self.value(a),
            Op::AnyLane(a) | Op::Promised(a) => self.value(a),
            Op::Agreed(team, a, location) => format!("{} {}{}", word(&team), self.value(a), self.location(location)),
            Op::Uniform(team, a) => format!("{} {}", word(&team), self.value(a)),
            Op::NoOverflow(op, a, b) | Op::Fits(op, a, b) => format!("{} {}", word(&op), self.values(&[a, b])),
            Op::Select(condition, a, b) => self.values(&[condition, a, b]),
            Op::Call(intrinsic, ref operands) => format!("{}({})", intrinsic.name(), self.values(operands)),
            Op::Pack(ref parts) => format!("({})", self.values(parts)),
            Op::Lane(vector, lane) => format!("{}, {lane}", self.value(vector)),
            Op::Load(ref address) => self.address(address),
            Op::Check { holds, site, ref details } => {
                format!("{} else {}", self.value(holds), self.site(site, details))
            }
            Op::Atomic(atomic, ref address, ref operands) => {
                let name = if let Atomic::Update(op) = atomic { word(&op) } else { word(&atomic) };
                format!("{name}({}) {}", self.values(operands), self.address(address))
            }
            Op::Collective(team, collective, ref operands, location) => {
                let name = match collective {
                    Collective::Multiply(factors) => format!("{} {}", word(&collective), word(&factors)),
                    Collective::MultiplyRow(factors, orientation) => {
                        format!("{} {} {}", word(&collective), word(&factors), word(&orientation))
                    }
                    Collective::Reduce(by) | Collective::InclusiveScan(by) | Collective::ExclusiveScan(by) => {
                        format!("{} {}", word(&collective), word(&by))
                    }
                    _ => word(&collective),
                };
                format!("{} {name}({}){}", word(&team), self.values(operands), self.location(location))
            }
        };
        format!("{} {operands}", word(op))
    }

    fn address(&mut self, address: &Address) -> String {
        let mut text = match address.base {
            Base::Variable(variable) => self.variable(variable),
            Base::Resource(resource) => self.resource(resource),
        };
        if !address.index.is_empty() {
            text += &format!("[{}]", self.values(&address.index));
        }
        for step in &address.path {
            let operand = match *step {
                Step::Field(number) | Step::Vector(number) => number.to_string(),
                Step::Element(index) | Step::Lane(index) => self.value(index),
            };
            text += &format!(".{}({operand})", word(step));
        }
        if address.guard != ValueId::TRUE {
            text += &format!(" when {}", self.value(address.guard));
        }
        text
    }
}
