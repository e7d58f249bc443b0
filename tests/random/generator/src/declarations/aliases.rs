//! Two handles, `left` and `right`, of one buffer. An item uses only its own four elements.
//!
//! Plain Rust cannot hold such references, so there they are raw pointers; `source.rs` spells out each `~`.

use super::Topic;

/// The text before and after the kernel's statements.
pub const AROUND: [&str; 2] = [
    "~unsafe { let own = i * 4; ~left[own + 1]@Part = @leaf; ~right[own + 2]@Part = @leaf;",
    "for at in own..own + 4 { trace = blend(trace, ~left[at]@Part); } }",
];

pub const TOPIC: Topic = Topic {
    values: &[
        "let n = @value; transfer(~&mut @left, ~&mut @right, n); @left",
        "copy_twice(~&mut @left, ~& @right)",
        "let n = @value; store_then_load(~&mut @left, right, @cell, n)",
        "store_through_both(~&mut @left, ~& @right, right, @cell)",
        "watch(~& @left, right, @cell)",
        "let n = @value; (~autoref @left).absorb(right, @cell, n)",
        "store_then_load(~&mut @left, right, @cell, { @right ^= @salt; @right })",
        "forward(~&mut ~left[@cell], right, @cell)",
        "let n = @value; @left ^= { @right = n; @salt }; @right",
        "let old = @left; @right ^= @value; blend(old, @left)",
        "match @left { _ if { @right ^= @salt; @coin } => 1, later => later }",
        "let seen = ~& @left; @right ^= @salt; *seen",
    ],
    rules: &[
        ("left", &["~left[@cell]@Part"]),
        ("right", &["~right[@cell]@Part"]),
        ("cell", &["own + 1", "own + «0¦1¦2»", "own + @leaf as usize % 3"]),
    ],
    items: &[
        (
            "transfer",
            "#[device] ~unsafe fn transfer(from: ~*mut u32, to: ~*mut u32, n: u32) {
    *from ^= n;
    *to = blend(*to, *from);
}",
        ),
        (
            "copy_twice",
            "#[device] ~unsafe fn copy_twice(to: ~*mut u32, from: ~*const u32) -> u32 {
    *to = *from ^ @salt;
    *to = blend(*to, *from);
    *from
}",
        ),
        (
            "store_then_load",
            "#[device] ~unsafe fn store_then_load(to: ~*mut u32, other: ~Accessor<@Element>, at: usize, n: u32) -> u32 {
    *to ^= n;
    ~other[at]@Part
}",
        ),
        (
            "store_through_both",
            "#[device] ~unsafe fn store_through_both(
    to: ~*mut u32, from: ~*const u32, other: ~Accessor<@Element>, at: usize,
) -> u32 {
    for _ in 0..«1¦2» { ~other[at]@Part ^= @salt; *to = blend(*to, *from); }
    blend(*from, ~other[at]@Part)
}",
        ),
        (
            "watch",
            "#[device] ~unsafe fn watch(seen: ~*const u32, other: ~Accessor<@Element>, at: usize) -> u32 {
    let before = *seen;
    ~other[at]@Part ^= @salt;
    blend(before, *seen)
}",
        ),
        (
            "absorb",
            "#[device] trait Absorb { ~unsafe fn absorb(~self, other: ~Accessor<@Element>, at: usize, n: u32) -> u32; }
#[device] impl Absorb for ~pointer u32 {
    ~unsafe fn absorb(~self, other: ~Accessor<@Element>, at: usize, n: u32) -> u32 {
        ~other[at]@Part ^= n;
        *self ^= @salt;
        *self
    }
}",
        ),
        (
            "forward",
            "#[device] ~unsafe fn forward(whole: ~*mut @Element, other: ~Accessor<@Element>, at: usize) -> u32 {
    let seen = store_then_load(~&mut (*whole)@Part, other, at, @salt);
    blend(seen, (*whole)@Part)
}",
        ),
    ],
    locals: &[("left", "let mut cells = Cells::<@Element>::default(); let [left, right] = cells.~handles(«0¦0¦1»);")],
};

/// Chooses the buffer's element, and the part of it that the kernel uses.
pub fn decide(grammar: &mut super::Grammar) {
    let [element, part] = grammar.random.pick(&[["u32", ""], ["u32", ""], ["[u32; 2]", "[1]"]]);
    grammar.decide("Element", element);
    grammar.decide("Part", part);
}
