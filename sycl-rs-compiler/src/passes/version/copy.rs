//! Copies a statement.

use crate::ir::{Base, Destination, Label, Op, Program, Statement, ValueId, VariableId};
use std::collections::HashMap;

/// The statement with new values and labels, and new variables for those that are its `own`. Gives each label's copy too.
pub fn copy(program: &mut Program, mut statement: Statement, own: &[VariableId]) -> (Statement, HashMap<Label, Label>) {
    let variables = own.iter().map(|&old| (old, program.variables.push(program[old].clone()))).collect();
    let mut copier = Copier { program, variables, values: HashMap::new(), labels: HashMap::new() };
    copier.renew(&mut statement);
    (statement, copier.labels)
}

struct Copier<'p> {
    program: &'p mut Program,
    variables: HashMap<VariableId, VariableId>,
    values: HashMap<ValueId, ValueId>,
    labels: HashMap<Label, Label>,
}

impl Copier<'_> {
    fn renew_value(&mut self, value: &mut ValueId) {
        let mut definition = self.program[*value].clone();
        if let Op::Load(address) | Op::Atomic(_, address, _) = &mut definition.op {
            self.renew_base(&mut address.base);
        }
        let new = self.program.values.push(definition);
        self.values.insert(std::mem::replace(value, new), new);
    }

    fn renew_base(&self, base: &mut Base) {
        if let Base::Variable(variable) = base {
            *variable = self.variables.get(variable).copied().unwrap_or(*variable);
        }
    }

    fn renew(&mut self, statement: &mut Statement) {
        match statement {
            Statement::Let(value) => self.renew_value(value),
            Statement::Store(address, _) => self.renew_base(&mut address.base),
            Statement::Break(label) => *label = self.labels.get(label).copied().unwrap_or(*label),
            Statement::Loop { label, .. } | Statement::Labelled(label, _) => {
                let new = self.program.labels.push(Destination);
                self.labels.insert(std::mem::replace(label, new), new);
            }
            _ => {}
        }
        if let Statement::Loop { counted: Some(counted), .. } = statement {
            self.renew_value(&mut counted.counter);
        }
        statement.rewrite(self.program, &|old| self.values.get(&old).copied().unwrap_or(old));
        for inner in statement.blocks_mut().flatten() {
            self.renew(inner);
        }
    }
}
