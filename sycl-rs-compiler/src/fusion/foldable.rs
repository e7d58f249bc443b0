//! Finds the inexact functions whose operands a driver could turn into constants by unrolling a loop.
//!
//! It then computes such a function itself, with other last bits than the device's. Whether it unrolls depends on the size
//! of the whole program, so the kernel could give other results as a part than alone. An operand that is a constant
//! without unrolling is one in both.

use crate::ir::{Base, Block, ByValue, ByVariable, Class, Op, Program, Statement, ValueId};

/// When a value may be a constant to a driver. The order is that in which they prevail among a variable's stores.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Constant {
    Never,
    AsWritten,
    OnceUnrolled,
}

struct Analysis<'p> {
    program: &'p Program,
    values: ByValue<Constant>,
    variables: ByVariable<Constant>,
}

pub(super) fn has_foldable_maths(program: &Program, is_inexact: &dyn Fn(ValueId) -> bool) -> bool {
    let as_written_if = |is_so: bool| if is_so { Constant::AsWritten } else { Constant::Never };
    let values = program.values.map(|value| as_written_if(matches!(value.op, Op::Constant(_))));
    let variables = program.variables.map(|variable| as_written_if(matches!(variable.class, Class::Constant(_))));
    let mut analysis = Analysis { program, values, variables };
    // A reduction's outermost loop is the compiler's, over the ids.
    let own_loops = usize::from(program.id_loop().is_some());
    loop {
        let known = analysis.variables.clone();
        analysis.block(&program.body, 0, own_loops);
        if analysis.variables == known {
            break;
        }
    }
    analysis.values.enumerate().any(|(value, &constant)| constant == Constant::OnceUnrolled && is_inexact(value))
}

/// What is computed from two values.
fn both(a: Constant, b: Constant) -> Constant {
    if a.min(b) == Constant::Never { Constant::Never } else { a.max(b) }
}

impl Analysis<'_> {
    fn block(&mut self, block: &Block, loops: usize, own_loops: usize) {
        // In a loop, a variable may hold a constant in some rounds only.
        let place = if loops > own_loops { Constant::OnceUnrolled } else { Constant::AsWritten };
        for statement in block {
            match *statement {
                Statement::Let(value) => self.values[value] = self.value(value, place),
                Statement::Store(ref address, value) if let Base::Variable(variable) = address.base => {
                    self.variables[variable] = self.variables[variable].max(both(self.values[value], place));
                }
                Statement::Loop { counted: Some(counted), .. } => {
                    self.values[counted.counter] = both(self.values[counted.start], Constant::OnceUnrolled);
                }
                _ => {}
            }
            let inner_loops = loops + usize::from(matches!(statement, Statement::Loop { .. }));
            for inner in statement.blocks() {
                self.block(inner, inner_loops, own_loops);
            }
        }
    }

    fn value(&self, value: ValueId, place: Constant) -> Constant {
        match self.program[value].op {
            Op::Select(condition, a, b) => both(self.values[condition], self.values[a].max(self.values[b])),
            Op::Load(ref address) if let Base::Variable(variable) = address.base => {
                let content = both(self.variables[variable], place);
                address.index.iter().fold(content, |constant, &index| both(constant, self.values[index]))
            }
            Op::Load(_) | Op::Atomic(..) | Op::Collective(..) => Constant::Never,
            ref op => {
                let mut constant = Constant::AsWritten;
                op.for_each_operand(|operand| constant = both(constant, self.values[operand]));
                constant
            }
        }
    }
}
