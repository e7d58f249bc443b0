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

pub(super) struct Joins<'a> {
    ir: &'a Builder,
    emitter: &'a Emitter<'a>,
    memory: &'a Memory<'a>,
    /// The variables of each join that some path has reached.
    reached: RefCell<HashMap<Label, Place>>,
}

impl<'a> Joins<'a> {
    pub fn new(emitter: &'a Emitter<'a>, memory: &'a Memory<'a>) -> Self {
        Self { ir: emitter.ir, emitter, memory, reached: RefCell::default() }
    }

    fn join(&self, label: Label) -> Option<Place> {
        self.reached.borrow().get(&label).cloned()
    }

    fn arrive(&self, label: Label, value: &Value) -> Lowered<()> {
        let result = match self.join(label) {
            Some(result) => result,
            None => self.memory.allocate("result", &self.memory.type_of(value)?, Class::Merge)?,
        };
        self.memory.store(&result, value)?;
        self.reached.borrow_mut().insert(label, result);
        Ok(())
    }

    /// The value just after the statement that has this label.
    pub fn result(&self, label: Label) -> Lowered<Value> {
        self.memory.load(&self.join(label).ok_or(Stop::Diverged)?)
    }

    pub fn emit_break<T>(&self, label: Label, value: &Value) -> Lowered<T> {
        self.arrive(label, value)?;
        self.emitter.emit_break(label)
    }

    /// Lowers `arm(true)` where the condition holds and `arm(false)` where it does not.
    pub fn branch(&self, condition: ValueId, mut arm: impl FnMut(bool) -> Lowered<Value>) -> Lowered<Value> {
        match self.ir.as_integer(condition) {
            Some(known) => arm(known != 0),
            None => self.both_arms(condition, &mut arm),
        }
    }

    fn both_arms(&self, condition: ValueId, arm: &mut dyn FnMut(bool) -> Lowered<Value>) -> Lowered<Value> {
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
