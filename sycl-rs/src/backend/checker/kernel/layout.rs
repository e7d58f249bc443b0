//! Where the numbers lie in an element. Padding is no number, so it is never missed.

use crate::compiler::ir::ElementType;
use std::ops::Range;

pub(super) struct Layout {
    pub bytes: usize,
    /// In ascending order.
    pub numbers: Vec<Range<usize>>,
}

fn add_numbers(ty: &ElementType, offset: usize, all: &mut Vec<Range<usize>>) {
    match (ty, ty.sequence()) {
        (ElementType::Struct(layout), _) => {
            layout.fields.iter().for_each(|field| add_numbers(&field.ty, offset + field.offset, all))
        }
        (_, Some((inner, length))) => (0..length).for_each(|at| add_numbers(&inner, offset + at * inner.bytes(), all)),
        _ => all.push(offset..offset + ty.bytes()),
    }
}

impl Layout {
    pub fn of(element: &ElementType) -> Self {
        let mut numbers = Vec::new();
        add_numbers(element, 0, &mut numbers);
        Self { bytes: element.bytes(), numbers }
    }

    /// The bytes of the number at this offset from the start of any element, with the padding that follows it.
    pub fn padded_bytes(&self, offset: usize) -> usize {
        let offset = offset % self.bytes;
        let next = self.numbers.get(self.numbers.partition_point(|number| number.start <= offset));
        next.map_or(self.bytes, |next| next.start) - offset
    }
}

/// The way to the number at an offset in an element, as in `.position[2]`. It ends at a vector unless `names_lane`.
pub(super) fn path(ty: &ElementType, offset: usize, names_lane: bool) -> String {
    match (ty, ty.sequence()) {
        (ElementType::Struct(layout), _) => {
            let field = layout.fields.iter().find(|field| offset < field.offset + field.ty.bytes());
            let field = field.expect("a number lies in a field");
            format!(".{}{}", field.name, path(&field.ty, offset - field.offset, names_lane))
        }
        (ElementType::Vector(..), _) if !names_lane => String::new(),
        (_, Some((inner, _))) => {
            let bytes = inner.bytes();
            format!("[{}]{}", offset / bytes, path(&inner, offset % bytes, names_lane))
        }
        _ => String::new(),
    }
}
