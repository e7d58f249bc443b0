//! Reads the text form, for tests. It neither simplifies nor validates, so a test gets exactly what it wrote.

mod code;

use super::tokens::Tokens;
use crate::ir::{
    Accumulator, BindingRole, Class, ElementType, Handle, IdLoop, Indexed, LaunchKind, Location, Message, Op, Options,
    Parameter, Phase, Primitive, Program, Query, Reduction, Resource, Sink, Site, Space, StructField, StructType,
    ValueId, Variable,
};
use std::collections::HashMap;
use std::sync::Arc;

const PRIMITIVES: [Primitive; 11] = {
    use Primitive::*;
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64]
};

/// The program that `text` shows. It panics at a mistake.
pub fn parse(text: &str) -> Program {
    let program = Program::new("", Location { file: "", line: 0 }, LaunchKind::Single, Options::default());
    let mut parser = Parser { tokens: Tokens::new(text), program, names: HashMap::new() };
    parser.heading();
    while !parser.tokens.eat("body") {
        parser.declaration();
    }
    parser.entries();
    parser.tokens.expect("");
    parser.program
}

struct Parser<'t> {
    tokens: Tokens<'t>,
    program: Program,
    /// The index of the handle for each name. Its sigil tells the arena.
    names: HashMap<&'t str, usize>,
}

/// The name that the user gave: `x` for `%x.1`, and none for `%1`.
fn users_name(name: &str) -> Option<String> {
    let stem = name[1..].split('.').next()?;
    (!stem.starts_with(char::is_numeric)).then(|| stem.into())
}

fn constant(token: &str) -> Option<(Primitive, u64)> {
    if let Ok(truth) = token.parse::<bool>() {
        return Some((Primitive::Bool, truth.into()));
    }
    let (ty, digits) = PRIMITIVES.into_iter().find_map(|ty| Some((ty, token.strip_suffix(&ty.to_string())?)))?;
    let leaf = match (ty, digits.strip_prefix("0x")) {
        (_, Some(bits)) => u64::from_str_radix(bits.trim_end_matches('_'), 16).ok()?,
        (Primitive::F32, _) => digits.parse::<f32>().ok()?.to_bits().into(),
        (Primitive::F64, _) => digits.parse::<f64>().ok()?.to_bits(),
        _ => ty.leaf_of(digits.parse().ok()?),
    };
    Some((ty, leaf))
}

impl Parser<'_> {
    /// Items between brackets, with commas between them.
    fn list<T>(&mut self, [open, close]: [&str; 2], item: impl Fn(&mut Self) -> T) -> Vec<T> {
        self.tokens.expect(open);
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() {
                self.tokens.expect(",");
            }
            items.push(item(self));
        }
        items
    }

    /// The entity that the next token names.
    fn named<T>(&mut self, sigil: char) -> Handle<T> {
        let name = self.tokens.peek();
        let index = self.names.get(name).filter(|_| name.starts_with(sigil));
        let index = index.unwrap_or_else(|| self.tokens.fail(&format!("a known name with `{sigil}`")));
        self.tokens.next();
        Handle::new(*index)
    }

    /// Gives the next token, which must be a new name, to the entity with this index.
    fn declare(&mut self, index: usize) -> Option<String> {
        if self.names.insert(self.tokens.peek(), index).is_some() {
            self.tokens.fail("a new name");
        }
        users_name(self.tokens.next())
    }

    /// A primitive and its lanes.
    fn ty(&mut self) -> (Primitive, usize) {
        let token = self.tokens.peek();
        let (name, lanes) = token.split_once('x').unwrap_or((token, "1"));
        let ty = PRIMITIVES.into_iter().find(|ty| ty.to_string() == name).zip(lanes.parse().ok());
        let ty = ty.unwrap_or_else(|| self.tokens.fail("a type"));
        self.tokens.next();
        ty
    }

    /// The end of `[T; length]`.
    fn length(&mut self) -> usize {
        self.tokens.expect(";");
        let length = self.tokens.number();
        self.tokens.expect("]");
        length
    }

    fn element(&mut self) -> ElementType {
        if self.tokens.eat("[") {
            ElementType::Array(Arc::new(self.element()), self.length())
        } else if self.tokens.eat("struct") {
            let name = self.tokens.string();
            self.tokens.expect("size");
            let size = self.tokens.number();
            self.tokens.expect("align");
            let align = self.tokens.number();
            let fields = self.list(["(", ")"], Self::field);
            ElementType::Struct(Arc::new(StructType { name, fields, size, align }))
        } else {
            match self.ty() {
                (ty, 1) => ElementType::Scalar(ty),
                (ty, lanes) => ElementType::Vector(ty, lanes),
            }
        }
    }

    fn field(&mut self) -> StructField {
        let name = self.tokens.string();
        self.tokens.expect("at");
        let offset = self.tokens.number();
        self.tokens.expect(":");
        StructField { name, offset, ty: self.element() }
    }

    fn location(&mut self) -> Location {
        let file = self.tokens.string();
        self.tokens.expect(":");
        Location { file, line: self.tokens.number() }
    }

    fn optional_location(&mut self) -> Location {
        if self.tokens.eat("at") { self.location() } else { self.program.location }
    }

    fn heading(&mut self) {
        use LaunchKind::{Line, NdRange, Range, Single};
        self.tokens.expect("kernel");
        self.program.name = self.tokens.string().into();
        self.program.kind = match self.tokens.variant(&[Single, Line, Range(0), NdRange(0)]) {
            Range(_) => Range(self.tokens.number_in_brackets()),
            NdRange(_) => NdRange(self.tokens.number_in_brackets()),
            kind => kind,
        };
        self.tokens.expect(",");
        self.program.phase = self.tokens.variant(&[Phase::Lowered, Phase::Resolved, Phase::Vectorised]);
        while self.tokens.eat(",") {
            self.program.options.contract |= self.tokens.eat("contract");
            self.program.options.fast_math |= self.tokens.eat("fast_math");
            if self.tokens.eat("sub_group_size") {
                self.program.options.sub_group_size = self.tokens.number_in_brackets();
            }
        }
        self.program.location = self.optional_location();
    }

    fn declaration(&mut self) {
        let bindings = &mut self.program.bindings;
        let space = match self.tokens.next() {
            "global" => Space::Global(bindings.push(BindingRole::Accessor)),
            "target" => Space::Global(bindings.push(BindingRole::ReductionTarget)),
            "local" if self.tokens.peek().starts_with('@') => Space::Local(bindings.push(BindingRole::Accessor)),
            "scratch" => Space::Scratch { columns: self.tokens.number_in_brackets() },
            "repeated_binding" => {
                bindings.push(BindingRole::Accessor);
                return;
            }
            "hazard" => return self.hazard(),
            "capture" => return self.capture(),
            "site" => return self.site(),
            class => return self.variable(class),
        };
        let name = self.declare(self.program.resources.len()).unwrap_or_default();
        let dimensions = self.list(["[", "]"], |parser| parser.tokens.expect("_")).len();
        self.tokens.expect(":");
        let element = self.element();
        self.program.resources.push(Resource { name, element, dimensions, space });
    }

    fn hazard(&mut self) {
        let borrowed = self.named('@');
        self.tokens.expect(",");
        let other = self.named('@');
        self.program.hazards.insert((borrowed, other));
    }

    /// The name stands for a value. That of an array serves only to declare a variable.
    fn capture(&mut self) {
        let name = self.declare(self.program.values.len()).unwrap_or_default();
        self.tokens.expect(":");
        let is_array = self.tokens.eat("[");
        let (ty, _) = self.ty();
        if is_array {
            self.tokens.expect("]");
        }
        self.tokens.expect("=");
        self.tokens.expect("leaves");
        let leaves = self.list(["(", ")"], |parser| parser.tokens.number());
        let parameter = self.program.parameters.push(Parameter { name, ty, is_array, leaves });
        self.global(ty, Op::Parameter(parameter));
    }

    fn site(&mut self) {
        self.declare(self.program.sites.len());
        self.tokens.expect(":");
        let message = if self.tokens.eat("out_of_bounds") {
            let dimensions = self.tokens.number_in_brackets();
            let indexed = if self.tokens.eat("phrase") { Indexed::Phrase } else { Indexed::Variable };
            Message::OutOfBounds { indexed: indexed(self.tokens.string()), dimensions }
        } else if self.tokens.eat("formatted") {
            Message::Formatted(self.tokens.variant(&[Sink::Panic, Sink::Stdout, Sink::Stderr]), |_| String::new())
        } else {
            Message::Fixed(self.tokens.string())
        };
        let location = self.optional_location();
        self.program.sites.push(Site { location, message });
    }

    fn variable(&mut self, class: &str) {
        let name = self.declare(self.program.variables.len()).unwrap_or_default();
        self.tokens.expect(":");
        let is_array = self.tokens.eat("[");
        let (ty, lanes) = self.ty();
        let length = is_array.then(|| self.length());
        let class = match class {
            "private" => Class::Private,
            "merge" => Class::Merge,
            "lanes" => Class::Lanes(lanes),
            "local" => Class::Local,
            "constant" if self.tokens.eat("=") => Class::Constant(self.list(["(", ")"], |parser| {
                constant(parser.tokens.next()).unwrap_or_else(|| parser.tokens.fail("a constant")).1
            })),
            "parameter" if self.tokens.eat("=") => {
                let capture: ValueId = self.named('%');
                let Op::Parameter(parameter) = self.program[capture].op else { self.tokens.fail("a capture") };
                Class::Parameter(parameter)
            }
            _ => self.tokens.fail(&format!("a declaration, not `{class}`,")),
        };
        self.program.variables.push(Variable { name, ty, length, class });
    }

    fn entries(&mut self) {
        self.program.body = self.block();
        if self.tokens.eat("finish") {
            self.program.reduction = Some(Reduction { finish: self.block(), id_loop: None });
        }
        self.program.ids = if self.tokens.eat("ids") {
            self.values()
        } else {
            let dimensions = 0..self.program.kind.dimensions();
            dimensions.map(|dimension| self.global(Primitive::USIZE, Op::Query(Query::GlobalId(dimension)))).collect()
        };
        if self.tokens.eat("id_loop") {
            let linear_id = self.value();
            self.tokens.expect("variables");
            let id_variables = self.list(["(", ")"], |parser| parser.named('$'));
            self.tokens.expect("accumulators");
            let accumulators =
                self.list(["(", ")"], |parser| Accumulator { op: parser.binary(), variable: parser.named('$') });
            let Some(reduction) = &mut self.program.reduction else { self.tokens.fail("`finish` before `id_loop`") };
            reduction.id_loop = Some(IdLoop { linear_id, id_variables, accumulators });
        }
    }
}
