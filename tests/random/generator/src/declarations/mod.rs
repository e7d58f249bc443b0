//! Kernels that come with their own declarations: types, traits, operators, modules and macros.
//!
//! Each [`Topic`] is a small grammar of Rust text:
//! - `«a¦b»` is one of `a` and `b`.
//! - `@name` is one of the alternatives of that rule. `@Name`, with a capital, is chosen once for the whole kernel.
//! - `@value` is a `u32` expression of any of the kernel's topics, which is how topics meet.
//!
//! A `@value` may change `trace` and the two variables, and sees nothing else of the text around it. So text that
//! holds no borrow of those three compiles with any `@value` in it.

mod aliases;
mod borrows;
mod derefs;
mod enums;
mod generics;
mod grammar;
mod iterators;
mod macros;
mod operators;
mod shadowing;
mod slices;
mod traits;
mod variants;

use crate::Random;
use crate::source::{Kernel, Launch, Outputs, mentions};
use grammar::{Grammar, Rule};

/// Text that is written if the kernel, or another declaration, mentions this word.
type Declaration = (&'static str, &'static str);

struct Topic {
    /// Blocks whose value is a `u32`, without their braces.
    values: &'static [&'static str],
    rules: &'static [Rule],
    /// For the module.
    items: &'static [Declaration],
    /// For the function that launches the kernel.
    locals: &'static [Declaration],
}

const TOPICS: [&Topic; 12] = [
    &generics::TOPIC,
    &operators::TOPIC,
    &traits::TOPIC,
    &shadowing::TOPIC,
    &enums::TOPIC,
    &macros::TOPIC,
    &borrows::TOPIC,
    &aliases::TOPIC,
    &derefs::TOPIC,
    &slices::TOPIC,
    &iterators::TOPIC,
    &variants::TOPIC,
];

/// What every topic may use.
const COMMON: Topic = Topic {
    values: &[],
    rules: &[
        (
            "leaf",
            &["rows[i].u32[«0¦1¦2¦3»]", "rows[i].u32[«0¦1¦2¦3»]", "@variable", "@Captured", "trace", "(i as u32)"],
        ),
        (
            "effect",
            &[
                "tick(&mut trace, «@salt¦@variable»)",
                "({ @variable ^= blend(trace, @salt); trace ^= @salt; @variable })",
            ],
        ),
        ("variable", &["@First", "@Second"]),
        ("coin", &["(blend(@leaf, i as u32) % 3 == 0)"]),
        ("index", &["(@value as usize % 3)"]),
        ("borrow", &["", "&", "&mut "]),
        ("Integer", &["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "isize"]),
        (
            "statement",
            &[
                "trace = blend(trace, @value);",
                "@variable ^= @value;",
                "let mut @variable = @value; trace ^= blend(@First, @Second);",
                "rows[i].u32[@variable as usize % 4] ^= @value;",
                "if @coin { trace = blend(@value, trace); } else { @variable ^= @salt; }",
                "for _ in 0..2 { trace = blend(@value, trace); }",
            ],
        ),
    ],
    items: &[
        ("blend", "#[device] fn blend(a: u32, b: u32) -> u32 { a.wrapping_mul(31) ^ (a >> 7) ^ b }"),
        ("tick", "#[device] fn tick(trace: &mut u32, by: u32) -> u32 { *trace = blend(*trace, by); *trace }"),
        ("halves", "#[device] fn halves(wide: u64) -> u32 { blend((wide >> 32) as u32, wide as u32) }"),
    ],
    locals: &[],
};

/// Names that a macro might give its own variables.
const TEMPORARIES: [&str; 16] = [
    "__operand",
    "__value",
    "__a",
    "__b",
    "__left",
    "__right",
    "__index",
    "__base",
    "__target",
    "__element",
    "__result",
    "__returned",
    "__id",
    "__captures",
    "__held",
    "__slot",
];

const STATEMENTS: usize = 3;
/// One kernel in this many of those about `Deref` goes through one. Few do, since a refusal compares nothing.
const THROUGH_DEREF: usize = 3;

/// A kernel whose main topic is one of the last three, which are about std's types and traits.
pub fn library_kernel(seed: u64) -> Kernel {
    kernel(seed, TOPICS.len() - 1 - seed as usize % 3)
}

/// The kernel of a seed. Consecutive values of `turn` take each topic in turn as the main one.
pub fn kernel(seed: u64, turn: usize) -> Kernel {
    let mut random = Random::new(seed);
    let main = TOPICS[turn % TOPICS.len()];
    let topics = [main, main, random.pick(&TOPICS)];
    let goes_through_deref = main.values == derefs::TOPIC.values && random.one_in(THROUGH_DEREF);
    let mut grammar = Grammar::new(random, topics.iter().flat_map(|topic| topic.values).copied().collect());
    for topic in TOPICS.into_iter().chain([&COMMON]) {
        grammar.add(topic.rules);
    }
    let mut names = TEMPORARIES.to_vec();
    for hole in ["First", "Second", "Captured"] {
        let name = names.swap_remove(grammar.random.below(names.len()));
        grammar.decide(hole, name);
    }
    operators::decide(&mut grammar);
    aliases::decide(&mut grammar);

    let mut outputs = Outputs::default();
    let body = body(&mut grammar, &mut outputs, goes_through_deref);
    let around = body.contains('$').then(|| macros::AROUND.map(|text| grammar.expand(text)));
    let mut mentioned = body.clone() + &around.clone().unwrap_or_default().concat();
    let mut captures = declare(&mut grammar, &mut mentioned, |topic| topic.locals);
    captures.push(grammar.expand("let @Captured = given.u32[0];"));
    Kernel {
        name: format!("seed_{seed}"),
        items: declare(&mut grammar, &mut mentioned, |topic| topic.items),
        captures,
        around,
        body,
        launch: Launch::Short,
        inputs: format!("Inputs::Random {{ seed: {seed}, rounds: 1, is_long: false }}"),
        outputs,
        goes_through_deref,
    }
}

fn body(grammar: &mut Grammar, outputs: &mut Outputs, goes_through_deref: bool) -> String {
    let mut statements: Vec<_> = (0..STATEMENTS).map(|_| grammar.expand("{ @statement }")).collect();
    if goes_through_deref {
        statements.push(grammar.expand("trace ^= { @through_deref };"));
    }
    let mut statements = statements.join("\n");
    if mentions(&statements, "left") {
        let [before, after] = aliases::AROUND.map(|text| grammar.expand(text));
        statements = format!("{before}\n{statements}\n{after}");
    }
    let start = grammar.expand("let mut trace = 1u32; let mut @First = rows[i].u32[0]; let mut @Second = i as u32;");
    let results =
        ["trace", "@First", "@Second"].map(|name| outputs.report(&grammar.expand(name), &crate::types::USIZE));
    format!("{start}\n{statements}\n{}", results.join(" "))
}

/// Writes the declarations that `mentioned` needs, and adds them to it.
fn declare(grammar: &mut Grammar, mentioned: &mut String, of: fn(&Topic) -> &'static [Declaration]) -> Vec<String> {
    let mut unused: Vec<_> = TOPICS.into_iter().chain([&COMMON]).flat_map(of).collect();
    let mut written = Vec::new();
    while let Some(at) = unused.iter().position(|(word, _)| mentions(mentioned, word)) {
        let text = grammar.expand(unused.remove(at).1);
        *mentioned += &format!("\n{text}");
        written.push(text);
    }
    written
}
