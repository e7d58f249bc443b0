//! The arguments of a launch, from a few words.

use crate::ir::{Program, Space};
use crate::{Arguments, Binding, IndexSpace, View};
use std::any::TypeId;

/// The words are `range=8x8` and `group=4x4`, `n=3` for a capture, and `a=100` for the shape of a resource, which is
/// otherwise the range. `a.offset=4` moves a view by that many bytes, and `a.allocation=0` puts it in the first one's.
pub fn launch(program: &Program, words: &str) -> Arguments {
    let find = |name: &str| words.split_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
    let sizes = |name: &str| Some(find(name)?.split('x').map(|size| size.parse().unwrap()).collect::<Vec<usize>>());
    let from_left = |name: &str| {
        let sizes = sizes(name).unwrap_or_default();
        std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1))
    };
    let space = IndexSpace { global: from_left("range"), local: from_left("group") };
    let mut arguments = Arguments { space, leaves: <_>::default(), bindings: <_>::default() };
    for parameter in &program.parameters {
        let number = find(&parameter.name).unwrap_or_else(|| panic!("`{}` needs a value", parameter.name));
        arguments.leaves.push(parameter.ty.leaf_of(number.parse().unwrap()));
    }
    for resource in &program.resources {
        let sides = sizes(&resource.name).or_else(|| sizes("range")).unwrap();
        let mut shape = [1; 3];
        shape[3 - sides.len()..].copy_from_slice(&sides);
        let property = |name| sizes(&format!("{}.{name}", resource.name)).map(|sizes| sizes[0]);
        let slot = arguments.bindings.len();
        let element_bytes = resource.element.bytes();
        let view = View {
            allocation: property("allocation").unwrap_or(slot) as u64,
            element: TypeId::of::<()>(),
            element_bytes,
            offset: property("offset").unwrap_or(0),
            shape,
            strides: [shape[1] * shape[2], shape[2], 1],
        };
        match resource.space {
            Space::Global(_) => arguments.bindings.push(Binding::Global { slot, view }),
            Space::Local(_) => {
                arguments.bindings.push(Binding::Local { identity: slot, shape, element_bytes, view: None })
            }
            Space::Scratch { .. } => {}
        }
    }
    arguments
}
