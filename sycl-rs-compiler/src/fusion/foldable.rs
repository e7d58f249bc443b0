//! Finds the inexact functions whose operands a driver might turn into constants, by unrolling a loop or by forwarding a store.
//!
//! It then computes such a function itself, with other last bits than the device's. Whether it does depends on the whole
//! program, so the kernel could give other results as a part than alone. An operand that is written as a constant is one in both.
//! On the host that is not so: rustc compiles a kernel alone, and the engine runs it as a part.

use crate::ir::{
    Base, Binary, Block, ByValue, ByVariable, Class, Definition, Intrinsic, Op, Primitive, Program, ResourceId,
    Statement, ValueId,
};

/// When a value may be a constant to a driver. The order is that in which they prevail among the stores to one variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Constant {
    Never,
    AsWritten,
    OnceOptimised,
}

struct Analysis<'p> {
    program: &'p Program,
    values: ByValue<Constant>,
    variables: ByVariable<Constant>,
    /// The resources to which the path so far has stored a constant.
    given_constants: Vec<ResourceId>,
}

/// When a compiler might compute one of the inexact functions itself.
pub(super) fn foldable_maths(program: &Program, is_inexact: &dyn Fn(ValueId) -> bool) -> Constant {
    let as_written_if = |is_so: bool| if is_so { Constant::AsWritten } else { Constant::Never };
    let values = program.values.map(|value| as_written_if(matches!(value.op, Op::Constant(_))));
    let variables = program.variables.map(|variable| as_written_if(matches!(variable.class, Class::Constant(_))));
    let mut analysis = Analysis { program, values, variables, given_constants: Vec::new() };
    loop {
        let known = analysis.variables.clone();
        analysis.given_constants.clear();
        analysis.block(&program.body, 0);
        if analysis.variables == known {
            break;
        }
    }
    let mut foldable = Constant::Never;
    for value in program.values.handles().filter(|&value| is_inexact(value)) {
        foldable = foldable.max(analysis.values[value]);
        if let Op::Call(Intrinsic::Pow, ref operands) = program[value].op
            && may_be_rewritten(&program[operands[1]])
        {
            foldable = foldable.max(analysis.values[operands[1]]);
        }
        // One operand is enough, as in `x.powf(k)`.
        program[value].op.for_each_operand(|operand| {
            if analysis.values[operand] == Constant::OnceOptimised {
                foldable = Constant::OnceOptimised;
            }
        });
    }
    foldable
}

/// Whether it may be an exponent for which rustc computes a product, a root or a quotient in place of the power.
fn may_be_rewritten(exponent: &Definition) -> bool {
    const REWRITTEN: [f64; 3] = [2.0, 0.5, -1.0];
    match (&exponent.op, exponent.ty) {
        (&Op::Constant(bits), Primitive::F32) => REWRITTEN.contains(&f32::from_bits(bits as u32).into()),
        (&Op::Constant(bits), Primitive::F64) => REWRITTEN.contains(&f64::from_bits(bits)),
        _ => true,
    }
}

/// What is computed from two values.
fn both(a: Constant, b: Constant) -> Constant {
    if a.min(b) == Constant::Never { Constant::Never } else { a.max(b) }
}

impl Analysis<'_> {
    /// A reduction's outermost loop is the compiler's, over the ids.
    fn is_in_users_loop(&self, loops: usize) -> bool {
        loops > usize::from(self.program.id_loop().is_some())
    }

    /// `loops` are those around the block.
    fn block(&mut self, block: &Block, loops: usize) {
        for statement in block {
            let inner_loops = loops + usize::from(matches!(statement, Statement::Loop { .. }));
            match *statement {
                Statement::Let(value) => self.values[value] = self.value(value, loops),
                Statement::Store(_, value) if self.values[value] == Constant::Never => {}
                Statement::Store(ref address, value) => match address.base {
                    Base::Variable(at) => {
                        self.variables[at] = self.variables[at].max(self.values[value]).max(self.in_variable(loops));
                    }
                    Base::Resource(at) if self.given_constants.contains(&at) => {}
                    Base::Resource(at) => self.given_constants.push(at),
                },
                Statement::Loop { counted: Some(counted), .. } if self.is_in_users_loop(inner_loops) => {
                    self.values[counted.counter] = Constant::OnceOptimised;
                }
                _ => {}
            }
            for inner in statement.blocks() {
                let before = self.given_constants.len();
                self.block(inner, inner_loops);
                if let Statement::If(..) = statement {
                    self.given_constants.truncate(before);
                }
            }
        }
    }

    /// What becomes of a constant that passes through a variable. In a loop, that may hold it in some rounds only.
    fn in_variable(&self, loops: usize) -> Constant {
        if self.is_in_users_loop(loops) { Constant::OnceOptimised } else { Constant::AsWritten }
    }

    fn value(&self, value: ValueId, loops: usize) -> Constant {
        let definition = &self.program[value];
        match definition.op {
            Op::Select(condition, a, b) => both(self.values[condition], self.values[a].max(self.values[b])),
            // In `for j in i..i + 5`, each `j - i` is a constant.
            Op::Binary(Binary::Sub, a, b)
                if definition.ty.is_integer() && self.values[a].max(self.values[b]) == Constant::OnceOptimised =>
            {
                Constant::OnceOptimised
            }
            Op::Load(ref address) => match address.base {
                Base::Variable(at) => {
                    let content = both(self.variables[at], self.in_variable(loops));
                    address.index.iter().fold(content, |constant, &index| both(constant, self.values[index]))
                }
                Base::Resource(at) if self.given_constants.contains(&at) => Constant::OnceOptimised,
                Base::Resource(_) => Constant::Never,
            },
            Op::Atomic(..) | Op::Collective(..) => Constant::Never,
            ref op => {
                let mut constant = Constant::AsWritten;
                op.for_each_operand(|operand| constant = both(constant, self.values[operand]));
                constant
            }
        }
    }
}
