//! Checks that a program keeps the IR's rules. It visits each statement once, and a release build does not have it.
//!
//! This file has the rules of structure: scopes, labels, classes of variables and phases. Those of types are in
//! [`types`].

#[cfg(test)]
mod tests;
mod types;

use super::text::Text;
use super::{
    Base, Block, ByValue, ByVariable, Class, Counted, Destination, Label, Op, Phase, Primitive, Program, SideTable,
    Statement, ValueId,
};

/// The rule that is broken, in words.
type Rule = &'static str;
type Checked<T = ()> = Result<T, Rule>;

/// Why a program is not valid.
#[derive(Debug, PartialEq)]
pub struct Invalid {
    pub rule: Rule,
    /// The statement at fault in the text form, or "the declarations".
    pub place: String,
}

fn ensure(holds: bool, rule: Rule) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

/// Where the walk is, relative to the scope of a value or a label.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Before,
    Inside,
    After,
}

struct Validator<'p> {
    program: &'p Program,
    values: ByValue<Scope>,
    labels: SideTable<Destination, Scope>,
    is_loaded: ByVariable<bool>,
}

/// Finds the first rule that a program breaks.
pub fn validate(program: &Program) -> Result<(), Invalid> {
    declarations(program).map_err(|rule| Invalid { rule, place: "the declarations".into() })?;
    let mut validator = Validator {
        program,
        values: program.values.table(Scope::Before),
        labels: program.labels.table(Scope::Before),
        is_loaded: program.variables.table(false),
    };
    validator.labels[Label::ENTRY] = Scope::Inside;
    for entry in program.entries() {
        validator.block(entry)?;
    }
    Ok(())
}

fn declarations(program: &Program) -> Checked {
    ensure(program.ids.len() == program.kind.dimensions(), "there is an id for each dimension")?;
    for variable in &program.variables {
        match variable.class {
            Class::Constant(ref leaves) => {
                ensure(leaves.len() >= variable.length.unwrap_or(1), "a table has a leaf for each element")?
            }
            Class::Parameter(parameter) => {
                let parameter = &program[parameter];
                ensure(parameter.is_array && parameter.ty == variable.ty, "a captured array has its parameter's type")?
            }
            Class::Lanes(_) => ensure(program.phase == Phase::Vectorised, "only vectorising makes variables of lanes")?,
            Class::Private | Class::Merge | Class::Local => {}
        }
    }
    Ok(())
}

impl Validator<'_> {
    fn block(&mut self, block: &Block) -> Result<(), Invalid> {
        for statement in block {
            let invalid = |rule| Invalid { rule, place: Text::of(self.program).statement(statement) };
            self.enter(statement).map_err(invalid)?;
            for inner in statement.blocks() {
                self.block(inner)?;
            }
            if let Statement::Loop { label, .. } | Statement::Labelled(label, _) = *statement {
                self.labels[label] = Scope::After;
            }
            if let Statement::Loop { counted: Some(counted), .. } = *statement {
                self.values[counted.counter] = Scope::After;
            }
        }
        for statement in block {
            if let Statement::Let(value) = *statement {
                self.values[value] = Scope::After;
            }
        }
        Ok(())
    }

    /// Checks a statement apart from its blocks, and opens the scopes of what it defines.
    fn enter(&mut self, statement: &Statement) -> Checked {
        let program = self.program;
        let mut operands = Ok(());
        statement.for_each_operand(program, |operand| operands = operands.and(self.operand(operand)));
        operands?;
        self.access(statement)?;
        match *statement {
            Statement::Let(value) => {
                self.phase(&program[value].op)?;
                types::definition(program, &program[value])?;
                self.define(value)
            }
            Statement::Store(ref address, value) => types::access(program, address, &program[value]),
            Statement::If(condition, ..) => types::scalar(program, condition, Primitive::Bool, "a condition is a bool"),
            Statement::Loop { label, counted, .. } => {
                if let Some(counted) = counted {
                    self.counter(counted)?;
                }
                self.open(label)
            }
            Statement::Labelled(label, _) => self.open(label),
            Statement::Break(label) => ensure(self.labels[label] == Scope::Inside, "a break is inside its label"),
            Statement::Report(site, ref details) => types::details(program, site, details),
            Statement::At(_) => ensure(program.phase == Phase::Lowered, "only a lowered program has source lines"),
            Statement::Barrier(..) | Statement::Fence(_) | Statement::AwaitCopies(_) | Statement::Comment(_) => Ok(()),
        }
    }

    fn operand(&self, value: ValueId) -> Checked {
        let definition = &self.program[value];
        if definition.op.is_global() {
            types::global(self.program, definition)
        } else {
            ensure(self.values[value] == Scope::Inside, "a value is used after its definition, and within its block")
        }
    }

    fn define(&mut self, value: ValueId) -> Checked {
        let before = std::mem::replace(&mut self.values[value], Scope::Inside);
        ensure(before == Scope::Before, "a value is defined once")
    }

    fn open(&mut self, label: Label) -> Checked {
        let before = std::mem::replace(&mut self.labels[label], Scope::Inside);
        ensure(before == Scope::Before, "a label names one statement")
    }

    fn counter(&mut self, Counted { counter, start, end }: Counted) -> Checked {
        let definition = &self.program[counter];
        ensure(definition.op == Op::Counter && definition.ty.is_integer(), "a loop counts with an integer counter")?;
        for value in [counter, start, end] {
            types::scalar(self.program, value, definition.ty, "a loop's bounds have its counter's type")?;
        }
        self.define(counter)
    }

    fn access(&mut self, statement: &Statement) -> Checked {
        let Some((address, writes)) = statement.access(self.program) else { return Ok(()) };
        let Base::Variable(variable) = address.base else { return Ok(()) };
        self.is_loaded[variable] |= !writes;
        match self.program[variable].class {
            Class::Constant(_) | Class::Parameter(_) => {
                ensure(!writes, "a table or a captured array is never stored to")
            }
            Class::Merge => ensure(!writes || !self.is_loaded[variable], "a merge's stores come before its loads"),
            Class::Private | Class::Lanes(_) | Class::Local => Ok(()),
        }
    }

    fn phase(&self, op: &Op) -> Checked {
        let is_lowered = self.program.phase == Phase::Lowered;
        match op {
            Op::Check { .. } | Op::Promised(_) | Op::Uniform(..) | Op::Agreed(..) => {
                ensure(is_lowered, "checks and promises end with the faults pass")
            }
            Op::NoOverflow(..) => ensure(!is_lowered, "nothing is proved of a lowered program"),
            _ => Ok(()),
        }
    }
}
