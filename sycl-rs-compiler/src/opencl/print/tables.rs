//! Constant tables. A driver may count each `constant` variable as an argument, so many tables share one struct.

use super::Unit;
use super::names::Owner;
use super::types::{literal, stored};
use crate::ir::{Class, Program, VariableId};
use crate::set::Set;
use std::cmp::Reverse;
use std::fmt::Write;

/// The least `CL_DEVICE_MAX_CONSTANT_ARGS` of OpenCL's full profile.
const SEPARATE_TABLES: usize = 8;

/// The tables that a program reads.
pub(super) struct Tables {
    /// Those of the widest numbers come first, so that a struct of all has no gaps.
    all: Vec<VariableId>,
    /// Those that hold a float without a literal, such as a NaN, and so hold the bits of all.
    of_bits: Set<VariableId>,
}

fn leaves(program: &Program, table: VariableId) -> Option<&[u64]> {
    if let Class::Constant(leaves) = &program[table].class { Some(leaves) } else { None }
}

impl Tables {
    pub fn of(program: &Program) -> Self {
        let mut variables = Set::new();
        program.walk(|statement| variables.extend(statement.variable(program)));
        let mut tables = Self { all: Vec::new(), of_bits: Set::new() };
        for variable in variables {
            let Some(leaves) = leaves(program, variable) else { continue };
            tables.all.push(variable);
            if leaves.iter().any(|&leaf| literal(program[variable].ty, leaf).starts_with("as_")) {
                tables.of_bits.insert(variable);
            }
        }
        tables.all.sort_by_key(|&table| Reverse(program[table].ty.bytes()));
        tables
    }

    pub fn holds_bits(&self, variable: VariableId) -> bool {
        self.of_bits.contains(&variable)
    }
}

/// The two halves of a table's declaration.
struct Declared {
    declarator: String,
    initialiser: String,
}

impl Unit<'_> {
    /// The C that names a table, which is declared if need be.
    pub(super) fn table_name(&mut self, table: VariableId) -> String {
        let name = self.names.of(Owner::Variable(table), &self.program[table].name);
        if self.tables.all.len() <= SEPARATE_TABLES {
            return self.declare(name, |unit, _| {
                let Declared { declarator, initialiser } = unit.declared_table(table);
                format!("constant {declarator} = {initialiser};")
            });
        }
        let shared = self.declare("tables".into(), |unit, shared| {
            let mut fields = String::new();
            let mut initialisers = Vec::new();
            for table in unit.tables.all.clone() {
                let Declared { declarator, initialiser } = unit.declared_table(table);
                _ = writeln!(fields, "    {declarator};");
                initialisers.push(initialiser);
            }
            format!("constant struct {{\n{fields}}} {shared} = {{{}}};", initialisers.join(", "))
        });
        format!("{shared}.{name}")
    }

    fn declared_table(&mut self, table: VariableId) -> Declared {
        let variable = &self.program[table];
        let name = self.names.of(Owner::Variable(table), &variable.name);
        let ty = if self.tables.holds_bits(table) { variable.ty.unsigned() } else { variable.ty };
        let leaves = leaves(self.program, table).unwrap_or_default();
        let entries: Vec<_> = leaves.iter().map(|&leaf| literal(ty, leaf)).collect();
        let rows: Vec<_> = entries.chunks(8).map(|row| row.join(", ")).collect();
        let rows = rows.join(",\n    ");
        match variable.length {
            Some(length) => Declared {
                declarator: format!("{} {name}[{length}]", stored(ty)),
                initialiser: format!("{{\n    {rows}\n}}"),
            },
            None => Declared { declarator: format!("{} {name}", stored(ty)), initialiser: rows },
        }
    }
}
