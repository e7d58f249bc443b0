//! Accesses whose type is not the one that their memory was declared with: vectors of elements, and views of local memory.
//!
//! C lets a compiler assume that accesses of different types never meet. Each of these therefore has a type that is marked
//! `may_alias`.

use super::Unit;
use super::statement::Printer;
use super::types::{primitive, vector};
use crate::ir::{Address, Base, Definition, ElementType, Primitive, ValueId};

impl Printer<'_, '_> {
    /// The lvalue of `value`, which starts at the lvalue `place`. It is `None` if `place` will do, or if the address must
    /// be [tested](Self::is_tested).
    pub(super) fn punned(&mut self, address: &Address, value: ValueId, place: &str) -> Option<String> {
        let Base::Resource(resource) = address.base else { return None };
        let Definition { ty, lanes, .. } = self.program[value];
        let qualifiers = self.unit.qualifiers.resources[resource];
        let space = self.space(address);
        if address.vector_of_elements().is_none() {
            let alias = qualifiers.is_viewed.then(|| self.unit.alias_type(ty, lanes))?;
            return Some(format!("(*({space} {alias}*)&{place})"));
        }
        if self.unit.dialect.is_cpu {
            let volatile = if qualifiers.is_volatile { "volatile " } else { "" };
            return Some(format!("(({volatile}{space} {}*)&{place})->lanes", self.unit.run_type(ty, lanes)));
        }
        (!self.is_tested(address)).then(|| format!("(*({space} {}*)&{place})", self.unit.alias_type(ty, lanes)))
    }

    /// Whether it is a vector of elements that moves by a function, because its alignment matters and is not known.
    pub(super) fn is_tested(&self, address: &Address) -> bool {
        let is_known = |resource| self.unit.dialect.is_cpu || self.unit.layout.aligned.contains(resource);
        address.vector_of_elements().is_some_and(|(resource, _)| !is_known(resource))
    }

    pub(super) fn tested_load(&mut self, address: &Address, value: ValueId) -> String {
        let Definition { ty, lanes, .. } = self.program[value];
        let space = self.space(address);
        let c = vector(ty, lanes);
        let parameters = format!("const {space} {}* from", primitive(ty));
        let function = self.unit.function(format!("load_{space}_{c}"), &c, &parameters, |unit| {
            format!(
                "if ((size_t)from % {} == 0) return *(const {space} {}*)from;\nreturn ({c})({});",
                alignment(ty, lanes),
                unit.alias_type(ty, lanes),
                Vec::from_iter((0..lanes).map(|lane| unit.lane_at(space, ty, "from", lane))).join(", "),
            )
        });
        format!("{function}(&{})", self.place(address))
    }

    pub(super) fn tested_store(&mut self, address: &Address, value: ValueId, stored: &str) -> String {
        let Definition { ty, lanes, .. } = self.program[value];
        let space = self.space(address);
        let c = vector(ty, lanes);
        let parameters = format!("{c} x, {space} {}* to", primitive(ty));
        let function = self.unit.function(format!("store_{space}_{c}"), "void", &parameters, |unit| {
            let whole = format!("*({space} {}*)to = x;", unit.alias_type(ty, lanes));
            let store_lane = |lane| format!("    {} = x.s{lane:x};\n", unit.lane_at(space, ty, "to", lane));
            let each: String = (0..lanes).map(store_lane).collect();
            format!("if ((size_t)to % {} == 0) {{\n    {whole}\n}} else {{\n{each}}}", alignment(ty, lanes))
        });
        format!("{function}({stored}, &{})", self.place(address))
    }
}

fn alignment(ty: Primitive, lanes: usize) -> usize {
    ElementType::Scalar(ty).wide_alignment(lanes.next_power_of_two())
}

impl Unit<'_> {
    /// A number or a vector that may be the same memory as any other. It is aligned no more than a GPU needs.
    fn alias_type(&mut self, ty: Primitive, lanes: usize) -> String {
        let c = vector(ty, lanes);
        self.declare(format!("{c}_alias"), |_, name| {
            format!("typedef {c} __attribute__((may_alias, aligned({}))) {name};", alignment(ty, lanes))
        })
    }

    /// The lvalue of one lane behind a pointer. `vload` and `vstore` would lose the `may_alias`.
    fn lane_at(&mut self, space: &str, ty: Primitive, pointer: &str, lane: usize) -> String {
        format!("(({space} {}*){pointer})[{lane}]", self.alias_type(ty, 1))
    }
}
