//! Finds the memory that a range kernel sweeps behind a guard: all items but those at a border touch it at or beside
//! their own id. Only speed rests on this.

use crate::compiler::ir::{Base, Binary, Op, Program, Space, Statement, ValueId, contains};
use crate::compiler::set::Set;
use std::collections::HashSet;

struct Search<'p> {
    program: &'p Program,
    /// The values and variables that depend on data.
    values: HashSet<ValueId>,
    variables: HashSet<usize>,
    swept: Set<usize>,
    has_guarded_load: bool,
}

/// The swept bindings in order, or none if no load of them is guarded.
pub(crate) fn swept_bindings(program: &Program) -> Vec<usize> {
    let mut search = Search {
        program,
        values: HashSet::new(),
        variables: HashSet::new(),
        swept: Set::new(),
        has_guarded_load: false,
    };
    if program.finish.is_none() {
        search.block(&program.body, false);
    }
    search.swept.into_iter().filter(|_| search.has_guarded_load).collect()
}

fn leaves(statement: &Statement) -> bool {
    statement.blocks().any(|inner| contains(inner, &|inner| matches!(inner, Statement::Break(_))))
}

impl Search<'_> {
    fn is_beside(&self, index: ValueId, id: ValueId) -> bool {
        let is_offset = |by: ValueId| !self.values.contains(&by);
        match self.program[index].op {
            Op::Binary(Binary::Add | Binary::Sub, a, by) if a == id => is_offset(by),
            _ => index == id,
        }
    }

    /// Looks at what runs whatever the data is.
    fn block(&mut self, block: &[Statement], mut is_guarded: bool) {
        let program = self.program;
        for statement in block {
            let (mut is_data, base) = (false, statement.access(program).map(|(address, _)| address.base));
            statement.for_each_operand(program, |operand| is_data |= self.values.contains(&operand));
            if let (Some(Base::Resource(at)), Some((address, writes))) = (base, statement.access(program))
                && let Space::Global(binding) = program.resources[at].space
                && address.index.len() == program.ids.len()
                && address.index.iter().zip(&program.ids).all(|(&index, &id)| self.is_beside(index, id))
            {
                self.swept.insert(binding);
                self.has_guarded_load |= is_guarded && !writes;
            }
            match (statement, base) {
                (&Statement::Let(value), Some(Base::Variable(at))) if self.variables.contains(&at) => {
                    _ = self.values.insert(value)
                }
                (&Statement::Let(value), _) if is_data || matches!(base, Some(Base::Resource(_))) => {
                    _ = self.values.insert(value)
                }
                (Statement::Store(..), Some(Base::Variable(at))) if is_data => _ = self.variables.insert(at),
                _ if !is_data => {
                    let is_branch = matches!(statement, Statement::If(..));
                    statement.blocks().for_each(|inner| self.block(inner, is_guarded || is_branch));
                    is_guarded |= leaves(statement);
                }
                _ if leaves(statement) => return,
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::api::kernel::compiled;
    use crate::{Buffer, Result, kernel};

    #[test]
    fn only_what_most_items_touch_near_their_ids_is_swept() -> Result<()> {
        let [a, b, c, d] = [(); 4].map(|()| Buffer::from(vec![0usize; 8]));
        let guarded = kernel!(|i| if i > 0 {
            a[i] = b[i - 1] + c[0] + d[b[i]]
        });
        // The bindings are b, c, d and a.
        assert_eq!(compiled(8, guarded)?.swept, [0, 3]);
        let rare = kernel!(|i| {
            if i == 0 {
                return;
            }
            if a[i] == 0 {
                return;
            }
            b[i] = 1;
        });
        assert_eq!(compiled(8, rare)?.swept, [0]);
        assert!(compiled(8, kernel!(|i| a[i] = b[i]))?.swept.is_empty());
        Ok(())
    }
}
