//! The state of writing one random kernel: what is in scope, and what the borrow checker would allow here.

use crate::methods::Method;
use crate::source::{Kernel, Launch, Outputs};
use crate::types::Type;
use crate::{COLUMNS, Number, Overflow, Random};

/// Names that C, OpenCL C or the generated program has a use for.
const AWKWARD_NAMES: [&str; 12] =
    ["local", "global", "int", "half", "min", "float", "goto", "uint", "report", "t1", "barrier", "constant"];

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub is_mutable: bool,
}

#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub is_loop: bool,
    pub value: Option<Type>,
}

/// What `return` leaves.
#[derive(Clone, PartialEq)]
pub enum Function {
    Kernel,
    Returning(Type),
}

#[derive(Clone)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub labels: Vec<Label>,
    pub function: Function,
    /// Whether `i`, the captures and the buffers can be named.
    pub sees_memory: bool,
    pub writes_memory: bool,
    /// Whether `trace`, which records the order of evaluation, can be changed.
    pub traces: bool,
}

#[derive(Clone)]
pub struct Helper {
    pub name: String,
    /// The first is passed as `&mut` if `borrows`.
    pub parameters: Vec<Type>,
    pub borrows: bool,
    pub result: Type,
}

pub struct Writer {
    pub random: Random,
    pub overflow: Overflow,
    pub scope: Scope,
    pub helpers: Vec<Helper>,
    pub outputs: Outputs,
    pub launch: Launch,
    /// A few types for the whole kernel, so that values meet.
    pub numbers: Vec<Number>,
    /// How many more expressions may be more than a leaf. It bounds the time that rustc takes.
    pub fuel: usize,
    /// How many more operations may panic on some inputs.
    risks: usize,
    /// Of ten leaves, how many are literals, which the compiler folds, and how many captures, which its proofs see.
    leaves: [usize; 2],
    captures: Vec<String>,
    names: usize,
}

impl Writer {
    pub fn new(seed: u64, overflow: Overflow) -> Self {
        let mut random = Random::new(seed);
        let numbers = vec![random.pick(Number::INTEGERS), random.pick(&Number::ALL), random.pick(&Number::ALL[5..])];
        let scope = Scope {
            variables: Vec::new(),
            labels: Vec::new(),
            function: Function::Kernel,
            sees_memory: true,
            writes_memory: true,
            traces: true,
        };
        let (risks, leaves) = (random.below(3), random.pick(&[[1, 1], [1, 1], [2, 0], [6, 1], [2, 5]]));
        let (helpers, outputs, captures) = Default::default();
        Self {
            random,
            overflow,
            scope,
            helpers,
            outputs,
            launch: Launch::Short,
            numbers,
            fuel: 0,
            risks,
            leaves,
            captures,
            names: 0,
        }
    }

    pub fn kernel(mut self, seed: u64) -> Kernel {
        self.launch = match seed % 20 {
            7 | 17 => Launch::Groups,
            8 | 9 | 18 => Launch::Long,
            _ => Launch::Short,
        };
        let ((helpers, body), rounds) = match seed % 10 {
            1 | 4 | 7 | 9 => ((Vec::new(), self.bounds_body()), 6),
            8 => ((Vec::new(), self.lanewise_body()), 2),
            5 => (self.references_kernel(), 1),
            _ => (((0..self.random.pick(&[0, 0, 1])).map(|_| self.helper()).collect(), self.body()), 1),
        };
        let is_long = self.launch == Launch::Long;
        let (name, inputs) = (
            format!("seed_{seed}"),
            format!("Inputs::Random {{ seed: {seed}, rounds: {rounds}, is_long: {is_long} }}"),
        );
        Kernel {
            name,
            items: helpers.iter().map(|helper| format!("#[device]\n{helper}")).collect(),
            captures: self.captures,
            around: None,
            body,
            launch: self.launch,
            inputs,
            outputs: self.outputs,
            goes_through_deref: false,
        }
    }

    fn body(&mut self) -> String {
        let mut lines = vec!["let mut trace = 1u32;".to_string()];
        for number in self.numbers.clone() {
            let value = self.element(number);
            lines.push(format!("let mut {} = {value};", self.declare(Type::Number(number), true)));
        }
        self.fuel = if self.helpers.is_empty() { 20 } else { 15 };
        while self.fuel > 0 {
            lines.push(self.statement(3));
        }
        let inexact = self.numbers.iter().flat_map(|&number| Method::all_of(number)).filter(|method| !method.is_exact);
        if let Some(method) = self.random.any(inexact) {
            let operands = method.operands.iter().map(|&number| self.leaf(&Type::Number(number))).collect::<Vec<_>>();
            lines.push(self.outputs.inexact(&method, &operands, None));
        }
        for Variable { name, ty, .. } in self.scope.variables.clone() {
            lines.push(self.outputs.report(&name, &ty));
        }
        lines.push(self.outputs.report("trace", &Type::Number(Number::U32)));
        lines.join("\n")
    }

    /// A loop of assignments with few jumps, which the compiler can mostly run in vectors.
    fn lanewise_body(&mut self) -> String {
        let mut lines = vec!["let mut trace = 1u32;".to_string()];
        for number in self.numbers.clone() {
            let value = self.element(number);
            lines.push(format!("let mut {} = {value};", self.declare(Type::Number(number), true)));
        }
        let number = self.integer();
        for value in [format!("i as {number}"), self.capture(number)] {
            lines.push(format!("let {} = {value};", self.declare(Type::Number(number), false)));
        }
        // Vectors do not load behind a branch.
        (self.scope.sees_memory, self.scope.writes_memory, self.fuel) = (false, false, 6);
        let statements = [(); 3].map(|()| self.scoped(|this| this.assignment(2)));
        lines.push(format!("for _ in 0..2 {{\n{}\n}}", statements.join("\n")));
        for Variable { name, ty, .. } in self.scope.variables.clone() {
            lines.push(self.outputs.report(&name, &ty));
        }
        lines.push(self.outputs.report("trace", &Type::Number(Number::U32)));
        lines.join("\n")
    }

    fn helper(&mut self) -> String {
        let (name, parameters, borrows) = (self.name("helper"), vec![self.ty(1), self.ty(0)], self.random.one_in(2));
        let result = if self.random.one_in(2) { self.ty(0).option() } else { self.ty(0) };
        self.fuel = 6;
        let text = self.scoped(|this| {
            this.enter_function(&result);
            (this.scope.sees_memory, this.scope.writes_memory, this.scope.traces) = (false, false, false);
            let first = match borrows {
                true => {
                    let ty = parameters[0].clone();
                    this.scope.variables.push(Variable { name: "(*lent)".into(), ty, is_mutable: true });
                    "lent: &mut".into()
                }
                false => format!("mut {}:", this.declare(parameters[0].clone(), true)),
            };
            let second = this.declare(parameters[1].clone(), false);
            let (statement, value) = (this.statement(2), this.expression(&result, 3));
            format!(
                "fn {name}({first} {}, {second}: {}) -> {result} {{\n{statement}\n{value}\n}}",
                parameters[0], parameters[1]
            )
        });
        self.helpers.push(Helper { name, parameters, borrows, result });
        text
    }

    pub fn ty(&mut self, depth: usize) -> Type {
        Type::draw(&mut self.random, &self.numbers, depth)
    }

    pub fn integer(&mut self) -> Number {
        self.random.any(self.numbers.iter().copied().filter(|number| !number.is_float())).unwrap_or(Number::I32)
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn declare(&mut self, ty: Type, is_mutable: bool) -> String {
        let awkward = self.random.pick(&AWKWARD_NAMES);
        let is_free = self.scope.variables.iter().all(|variable| variable.name != awkward);
        // Only outermost variables get one: those are declared in the order of the text, so none hides another.
        let name = if is_free && self.names < 3 && self.random.one_in(2) { awkward.into() } else { self.name("v") };
        self.scope.variables.push(Variable { name: name.clone(), ty, is_mutable });
        name
    }

    /// Runs `write`, and then forgets what it did to the scope.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let text = write(self);
        self.scope = outer;
        text
    }

    /// For text that runs while something is borrowed: it changes nothing outside itself but `trace`.
    pub fn frozen<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.scope.variables.iter_mut().for_each(|variable| variable.is_mutable = false);
            this.scope.writes_memory = false;
            write(this)
        })
    }

    pub fn enter_function(&mut self, result: &Type) {
        self.scope.labels.clear();
        self.scope.function = Function::Returning(result.clone());
    }

    /// Whether to leave an operation free to panic. Few are, so that most items run to the end.
    pub fn dares(&mut self) -> bool {
        let dares = self.risks > 0 && self.random.one_in(3);
        self.risks -= usize::from(dares);
        dares
    }

    pub fn element(&mut self, number: Number) -> String {
        format!("rows[i].{number}[{}]", self.random.below(COLUMNS))
    }

    pub fn capture(&mut self, number: Number) -> String {
        let column = self.random.below(2);
        self.captured(format!("given_{number}_{column}"), format!("given.{number}[{column}]"))
    }

    pub fn captured(&mut self, name: String, value: String) -> String {
        let definition = format!("let {name} = {value};");
        if !self.captures.contains(&definition) {
            self.captures.push(definition);
        }
        name
    }

    pub fn literal(&mut self, number: Number) -> String {
        number.literal(number.draw(&mut self.random))
    }

    /// The variables, and all their fields and elements.
    pub fn places(&self) -> Vec<Variable> {
        let (mut places, mut at) = (self.scope.variables.clone(), 0);
        while let Some(Variable { name, ty, is_mutable }) = places.get(at).cloned() {
            let parts = ty.parts().into_iter();
            places.extend(parts.map(|(step, ty)| Variable { name: format!("{name}{step}"), ty, is_mutable }));
            at += 1;
        }
        places
    }

    /// An expression without effects that cannot panic.
    pub fn leaf(&mut self, ty: &Type) -> String {
        let ([literals, captures], roll) = (self.leaves, self.random.below(10));
        let places = self.places();
        let place = self.random.any(places.iter().filter(|place| place.ty == *ty));
        match (ty, place) {
            (&Type::Number(number), _) if roll < literals => self.literal(number),
            (&Type::Number(number), _) if roll < literals + captures && self.scope.sees_memory => self.capture(number),
            (_, Some(place)) if !self.random.one_in(6) => place.name.clone(),
            (&Type::Number(number), _) => {
                match self.random.any(places.iter().filter(|place| matches!(place.ty, Type::Number(_)))) {
                    _ if self.scope.sees_memory && self.random.one_in(8) => format!("(i as {number})"),
                    _ if self.scope.sees_memory && self.random.one_in(3) => self.element(number),
                    Some(other) => format!("({} as {number})", other.name),
                    None => self.literal(number),
                }
            }
            (Type::Bool, _) if roll < literals.min(2) => self.random.one_in(2).to_string(),
            (Type::Bool, _) => {
                let number = Type::Number(self.random.pick(&self.numbers));
                let (left, right) = (self.leaf(&number), self.leaf(&number));
                format!("({left} {} {right})", self.random.pick(&["<", "<=", ">", ">=", "!="]))
            }
            (Type::Turn, _) => self.random.pick(&crate::types::TURNS).into(),
            (Type::Option(inner), _) => match self.random.below(6) {
                0 => format!("None::<{inner}>"),
                1 | 2 => format!("Some({})", self.leaf(inner)),
                _ => format!("{}.then_some({})", self.leaf(&Type::Bool), self.leaf(inner)),
            },
            _ => ty.construct(&ty.parts().iter().map(|(_, part)| self.leaf(part)).collect::<Vec<_>>()),
        }
    }
}
