//! Branches and labelled blocks that have a value.
//!
//! A *join* is the point where their paths meet. Each path stores its value in the join's variables, which are loaded
//! after it. A block that no path leaves early needs none.

use super::place::Place;
use super::value::Value;
use super::{Emitter, Lowered, Memory, Stop, reached};
use crate::ir::{Builder, Class, Label, Statement, ValueId};
use std::cell::RefCell;
use std::collections::HashMap;

/// A join that some path has reached.
#[derive(Clone)]
struct Join {
    result: Place,
    /// The fewest layers of reference that a path has brought. rustc coerced the other paths to as few.
    layers: usize,
}

pub(super) struct Joins<'a> {
    ir: &'a Builder,
    emitter: &'a Emitter<'a>,
    memory: &'a Memory<'a>,
    reached: RefCell<HashMap<Label, Join>>,
}

impl<'a> Joins<'a> {
    pub fn new(emitter: &'a Emitter<'a>, memory: &'a Memory<'a>) -> Self {
        Self { ir: emitter.ir, emitter, memory, reached: RefCell::default() }
    }

    fn join(&self, label: Label) -> Option<Join> {
        self.reached.borrow().get(&label).cloned()
    }

    fn arrive(&self, label: Label, value: &Value) -> Lowered<()> {
        let ty = self.memory.type_of(value)?;
        let layers = ty.reference_layers();
        let mut join = match self.join(label) {
            Some(join) => join,
            None => Join { result: self.memory.allocate("result", &ty, Class::Merge)?, layers },
        };
        join.layers = join.layers.min(layers);
        // The first path gave the variables their type. What is added to fit that comes off again after the join.
        let mut value = value.clone();
        for _ in layers..self.memory.type_at(&join.result)?.reference_layers() {
            value = Value::Reference(value.into());
        }
        self.memory.store(&join.result, &value)?;
        self.reached.borrow_mut().insert(label, join);
        Ok(())
    }

    /// The value just after the statement that has this label.
    pub fn result(&self, label: Label) -> Lowered<Value> {
        let join = self.join(label).ok_or(Stop::Diverged)?;
        self.memory.strip_references(self.memory.load(&join.result)?, join.layers)
    }

    pub fn emit_break<T>(&self, label: Label, value: &Value) -> Lowered<T> {
        self.arrive(label, value)?;
        self.emitter.emit_break(label)
    }

    /// Lowers `arm(true)` where the condition holds and `arm(false)` where it does not.
    pub fn branch(&self, condition: ValueId, mut arm: impl FnMut(bool) -> Lowered<Value>) -> Lowered<Value> {
        match self.ir.as_integer(condition) {
            Some(known) => arm(known != 0),
            None => self.unfolded_branch(condition, &mut arm),
        }
    }

    /// Lowers both arms, even if the condition is a constant.
    pub fn unfolded_branch(&self, condition: ValueId, arm: &mut dyn FnMut(bool) -> Lowered<Value>) -> Lowered<Value> {
        let label = self.ir.label();
        let mut lower = |taken| self.emitter.block(|| self.arrive(label, &arm(taken)?));
        let statement = Statement::If(condition, lower(true)?, lower(false)?);
        self.emitter.mark_line();
        self.ir.push(statement);
        self.result(label)
    }

    /// A block that `body` may leave early through the label that it is given.
    pub fn labelled(&self, body: impl FnOnce(Label) -> Lowered<Value>) -> Lowered<Value> {
        let label = self.ir.label();
        self.ir.open();
        let value = reached(body(label))?;
        self.close_labelled(label, value)
    }

    fn close_labelled(&self, label: Label, value: Option<Value>) -> Lowered<Value> {
        if self.join(label).is_none() {
            self.ir.splice();
            return value.ok_or(Stop::Diverged);
        }
        if let Some(value) = value {
            self.arrive(label, &value)?;
        }
        let block = self.ir.close();
        self.ir.push(Statement::Labelled(label, block));
        self.result(label)
    }
}
