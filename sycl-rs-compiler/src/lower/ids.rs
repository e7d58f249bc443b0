//! The ids that a kernel sees. A launch's offset is an ordinary parameter that is added to them here, so that passes and
//! back ends know only ranges that start at zero.

use super::value::Value;
use crate::ir::{Builder, Op, Operands, Parameter, Primitive, ValueId};
use crate::types::Type;

/// See [`Captured::Ids`](crate::Captured::Ids). The default is for a launch that has none.
#[derive(Default)]
pub(super) struct Ids {
    item: Option<Type>,
    /// Empty without an item.
    range: Operands,
    /// Empty if the launch has none.
    offset: Operands,
}

impl Ids {
    pub fn new(ir: &Builder, item: Option<Type>, has_offset: bool, first_leaf: usize) -> Self {
        let range = if item.is_some() { parameters(ir, "item_range", first_leaf) } else { Operands::new() };
        let offset = if has_offset { parameters(ir, "id_offset", first_leaf + range.len()) } else { Operands::new() };
        Self { item, range, offset }
    }

    pub fn offset(&self, ir: &Builder, dimension: usize) -> ValueId {
        self.offset.get(dimension).copied().unwrap_or_else(|| ir.usize(0))
    }

    /// The id at a position. A launch is refused before the sum can overflow.
    pub fn id(&self, ir: &Builder, dimension: usize, position: ValueId) -> ValueId {
        self.offset.get(dimension).map_or(position, |&offset| ir.add(position, offset))
    }

    /// The argument of a kernel over a range, at these positions.
    pub fn argument(&self, ir: &Builder, positions: &[ValueId]) -> Value {
        let array = |part: &dyn Fn(usize) -> ValueId| Value::array((0..positions.len()).map(|at| part(at).into()));
        let id = array(&|at| self.id(ir, at, positions[at]));
        match &self.item {
            Some(item) => {
                Value::typed(item.clone(), [id, array(&|at| self.range[at]), array(&|at| self.offset(ir, at))])
            }
            None => id,
        }
    }
}

/// One number for each dimension.
fn parameters(ir: &Builder, name: &str, first_leaf: usize) -> Operands {
    let dimensions = ir.program().kind.dimensions();
    let ty = Primitive::USIZE;
    let parameter = |at| {
        let parameter = Parameter { name: format!("{name}{at}"), ty, is_array: false, leaves: vec![first_leaf + at] };
        let parameter = ir.program_mut().parameters.push(parameter);
        ir.pure(ty, Op::Parameter(parameter))
    };
    (0..dimensions).map(parameter).collect()
}
