//! What a [tree](super::tree)'s form alone tells of a pattern or an expression.

use super::tree::{Block, Expr, ExprKind, Mutability, Pattern, PatternKind, VariableId};

impl Pattern {
    /// Visits the pattern and all that are inside it.
    pub fn walk(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        let parts: Vec<&Self> = match &self.kind {
            PatternKind::Any | PatternKind::Constant(_) | PatternKind::Range { .. } => Vec::new(),
            PatternKind::Binding { inner, .. } | PatternKind::Variant(_, inner) => Vec::from_iter(inner.as_deref()),
            PatternKind::Reference(_, inner) | PatternKind::Typed(inner, _) => vec![inner],
            PatternKind::Sequence { head, rest, tail, .. } => {
                head.iter().chain(rest.as_deref()).chain(tail.iter().flatten()).collect()
            }
            PatternKind::Struct { fields, .. } => fields.iter().map(|(_, part)| part).collect(),
            PatternKind::Or(alternatives) => alternatives.iter().collect(),
        };
        for part in parts {
            part.walk(visit);
        }
    }

    pub fn variables(&self) -> Vec<VariableId> {
        let mut variables = Vec::new();
        self.walk(&mut |part| {
            if let PatternKind::Binding { variable, .. } = part.kind
                && !variables.contains(&variable)
            {
                variables.push(variable);
            }
        });
        variables
    }

    /// How its `ref` bindings borrow what it matches, if it has any.
    pub fn borrows(&self) -> Option<Mutability> {
        let mut strongest = None;
        self.walk(&mut |part| {
            if let PatternKind::Binding { by_reference, .. } = part.kind {
                strongest = strongest.max(by_reference);
            }
        });
        strongest
    }
}

impl Expr {
    pub fn has_index(&self) -> bool {
        match &self.kind {
            ExprKind::Field { base, .. } | ExprKind::Slice { base, .. } | ExprKind::Deref(base) => base.has_index(),
            other => matches!(other, ExprKind::Index { .. }),
        }
    }

    /// The variable that a place is a part of.
    pub fn root(&self) -> Option<VariableId> {
        match &self.kind {
            ExprKind::Field { base, .. } | ExprKind::Index { base, .. } | ExprKind::Slice { base, .. } => base.root(),
            ExprKind::Variable(variable) => Some(*variable),
            _ => None,
        }
    }

    /// Whether it is a variable, or a field or the target of such a place.
    pub fn is_path(&self) -> bool {
        match &self.kind {
            ExprKind::Field { base, .. } | ExprKind::Deref(base) => base.is_path(),
            other => matches!(other, ExprKind::Variable(_)),
        }
    }

    /// Whether evaluating it can neither fault nor do anything else.
    pub fn is_trivial(&self) -> bool {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Constant(_) => true,
            ExprKind::Array(elements) => elements.iter().all(Self::is_trivial),
            _ => self.is_path(),
        }
    }

    /// Whether evaluating it can do no more than fault, as far as its own variables go.
    pub fn is_pure(&self) -> bool {
        match &self.kind {
            ExprKind::Field { base, .. } | ExprKind::Deref(base) => base.is_pure(),
            ExprKind::Cast(operand, _) | ExprKind::Unary(_, operand) => operand.is_pure(),
            ExprKind::Binary(_, left, right) => left.is_pure() && right.is_pure(),
            ExprKind::Index { base, index, .. } => base.is_pure() && index.is_pure(),
            ExprKind::Array(elements) => elements.iter().all(Self::is_pure),
            _ => self.is_trivial(),
        }
    }

    /// Whether its value may be a reference, which is all that rustc converts unasked. Lowering refuses an overloaded
    /// operator that returns one.
    pub fn may_be_reference(&self) -> bool {
        let in_block =
            |block: &Block| block.label.is_some() || block.tail.as_deref().is_some_and(Self::may_be_reference);
        match &self.kind {
            ExprKind::Constant(_)
            | ExprKind::Variable(_)
            | ExprKind::Field { .. }
            | ExprKind::Index { .. }
            | ExprKind::Deref(_)
            | ExprKind::Borrow(..)
            | ExprKind::Try(..)
            | ExprKind::Call { .. }
            | ExprKind::MethodCall(_)
            | ExprKind::CallClosure { .. } => true,
            ExprKind::Block(block) => in_block(block),
            ExprKind::If { then, otherwise: Some(otherwise), .. } => in_block(then) || otherwise.may_be_reference(),
            ExprKind::Match(_, arms) => arms.iter().any(|arm| arm.body.may_be_reference()),
            ExprKind::Loop(repeat) => repeat.has_value,
            ExprKind::Macro(_, expansion) => expansion.may_be_reference(),
            _ => false,
        }
    }
}
