//! What the line after a `---` can ask for.

use super::launch;
use crate::ir::{Program, Space, Statement, Text};
use crate::passes::faults::{Attendance, Barriers};
use crate::passes::proof::{Fit, Proof, Slice, prove};
use crate::passes::uniformity::Uniformity;
use crate::passes::variance::Variance;
use crate::passes::watch::Watch;
use crate::passes::{
    contract, count, dce, faults, irregular, lockstep, masked, narrow, optimise, rebase, rejoin, replaced, rotation,
    strip, uniformity, unroll, usage, vectorise, veil, version,
};
use crate::set::Set;
use std::fmt::Write;

/// Runs the passes of a line. An analysis ends it.
pub fn run(original: &Program, line: &str) -> String {
    let mut program = original.clone();
    for command in line.split(" | ") {
        let (name, words) = command.split_once(' ').unwrap_or((command, ""));
        let has = |wanted: &str| words.split_whitespace().any(|word| word == wanted);
        match name {
            "dce" => dce::eliminate_dead_code(&mut program),
            "contract" => contract::contract(&mut program),
            "count" => program = count::count(program),
            "strip_lines" => strip::strip_lines(&mut program),
            "strip_barriers" => strip::strip_barriers(&mut program),
            "rejoin" => rejoin::rejoin(&mut program, has("knows_size")),
            "lockstep" => program = lockstep::lockstep(&program),
            "meet_after_choices" => rejoin::meet_after_choices(&mut program),
            "rotation" => rotation::hide_rotations(&mut program),
            "cut_comparisons" => veil::hide_cut_comparisons(&mut program),
            "chained_remainders" => veil::hide_chained_remainders(&mut program),
            "optimise" => program = optimise::optimise(&program),
            "unroll_for_driver" => program = optimise::unroll_for_driver(&program).unwrap_or(program),
            "version" => {
                let kept = program.sites.handles().map(|site| has(&format!("!{}", site.index()))).collect();
                let (versioned, uniformity) = version::version_loops(&program, &kept, &uniformity_of(&program));
                program = faults::resolve(&versioned, &kept, &uniformity, Barriers::default());
            }
            "irregular" => return format!("{}\n", irregular::has_irregular_rows(&program)),
            "replaced" => {
                let replaced = replaced::replaced_at_ids(&program);
                let names = program.resources.enumerate().filter(|(at, _)| replaced[*at]).map(|(_, it)| &*it.name);
                return format!("{:?}\n", Vec::from_iter(names));
            }
            "unroll" => unroll::unroll(&mut program),
            "faults" => {
                let kept = program.sites.handles().map(|site| has(&format!("!{}", site.index()))).collect();
                let attendance = if has("emulated") { Attendance::Group } else { Attendance::SubGroup };
                let barriers = Barriers { attendance, ..Barriers::default() };
                program = faults::resolve(&program, &kept, &uniformity_of(&program), barriers);
            }
            "resolve" => {
                program = faults::resolve(
                    &program,
                    &proof_of(&program, words).sites,
                    &uniformity_of(&program),
                    Barriers::default(),
                )
            }
            "narrow" | "no_overflow" => {
                let narrows = name == "narrow";
                let useful = narrow::useful(&program, &proof_of(&program, words).fits, narrows);
                let small = useful.map(|fit| fit != Fit::Unknown);
                if narrows {
                    program = narrow::narrow(program, &small);
                }
                narrow::mark_no_overflow(&mut program, &small);
            }
            "vectorise" | "costs" => match vectorise::vectorise(&program, words.parse().unwrap()) {
                None => return "refused\n".into(),
                Some((_, costs)) if name == "costs" => return show_costs(&program, &costs),
                Some((vectorised, _)) => program = vectorised,
            },
            "mask" => match masked::mask(&program, words.parse().unwrap()) {
                None => return "refused\n".into(),
                Some((masked, _)) => program = masked,
            },
            "rebase" => rebase::rebase(&mut program),
            "prove" => return show_proof(&program, &proof_of(&program, words)),
            "uniformity" => return show_uniformity(&program),
            "watched" => return show_watched(&program),
            "variance" => return show_variance(&program),
            "usage" => return show_usage(&program),
            _ => panic!("no pass is called `{name}`"),
        }
    }
    let code = Text::of(&program).code;
    if code == Text::of(original).code { "unchanged\n".into() } else { code }
}

fn uniformity_of(program: &Program) -> Uniformity {
    uniformity::analyse(program).unwrap()
}

fn proof_of(program: &Program, words: &str) -> Proof {
    let slice = Slice::new(program);
    let givens = slice.intervals(program, &launch(program, words));
    prove(program, &slice, program.synchronises(), &givens)
}

fn show_proof(program: &Program, proof: &Proof) -> String {
    let kept = program.sites.handles().filter(|&site| proof.sites[site]);
    let kept: Vec<_> = kept.map(|site| format!("!{}", site.index())).collect();
    format!("keeps {}\n", if kept.is_empty() { "nothing".into() } else { kept.join(", ") })
}

/// One line for each fact that holds.
fn show_facts(facts: &[(&str, bool)], numbers: &[(&str, usize)]) -> String {
    let facts = facts.iter().filter(|(_, holds)| *holds).map(|(name, _)| format!("{name}\n"));
    let numbers = numbers.iter().filter(|(_, number)| *number > 0).map(|(name, number)| format!("{name} {number}\n"));
    facts.chain(numbers).collect()
}

fn show_costs(program: &Program, costs: &vectorise::Costs) -> String {
    let mut text = Text::of(program);
    let mut shown = show_facts(
        &[
            ("has_shifted_store", costs.has_shifted_store),
            ("has_loops", costs.has_loops),
            ("has_16_bit_lanes", costs.has_16_bit_lanes),
        ],
        &[
            ("contiguous", costs.contiguous),
            ("scattered", costs.scattered),
            ("widest_element", costs.widest_element),
            ("divisors", costs.divisors.len()),
        ],
    );
    for (verb, resources) in [("loads", &costs.loads), ("stores", &costs.stores)] {
        for &resource in resources.iter() {
            _ = writeln!(shown, "{verb} {}", text.resource(resource));
        }
    }
    shown
}

fn show_uniformity(program: &Program) -> String {
    let uniformity = match uniformity::analyse(program) {
        Ok(uniformity) => uniformity,
        Err(error) => return format!("refused: {}\n", error.message.split(',').next().unwrap()),
    };
    let mut text = Text::of(program);
    let mut shown = String::from("accepted\n");
    for (site, level) in uniformity.sites.enumerate() {
        _ = writeln!(shown, "!{}: {level:?}", site.index());
    }
    program.walk(|statement| {
        if let Statement::Loop { label, .. } = statement {
            _ = writeln!(shown, "{}: {:?}", text.label(*label), uniformity.loops[label]);
        }
    });
    shown + &show_facts(&[("sub_groups_diverge", uniformity.sub_groups_diverge)], &[])
}

fn show_variance(program: &Program) -> String {
    let variance = Variance::of(program);
    let mut text = Text::of(program);
    let mut shown = String::new();
    program.walk(|statement| match *statement {
        Statement::Let(value) => {
            let trends = &variance.values[value][3 - program.kind.dimensions()..];
            _ = writeln!(shown, "{}: {trends:?}", text.value(value));
        }
        Statement::Store(ref address, value) if address.variable().is_some_and(|at| variance.needs_mask(at, value)) => {
            _ = writeln!(shown, "masked: {}", text.statement(statement));
        }
        Statement::Loop { label, .. } if variance.divergent.contains_key(&label) => {
            _ = writeln!(shown, "divergent: {}", text.label(label));
        }
        _ => {}
    });
    shown
}

fn show_watched(program: &Program) -> String {
    let uniformity = uniformity_of(program);
    let mut text = Text::of(program);
    let mut shown = String::new();
    program.walk(|statement| {
        let Statement::Loop { label, .. } = *statement else { return };
        let name = text.label(label);
        let Some(Watch { waits_for, meets, unheard }) = uniformity.watched.get(&label) else {
            _ = writeln!(shown, "{name}: not watched");
            return;
        };
        let sites: Set<_> = unheard.iter().map(|site| site.index()).collect();
        _ = writeln!(shown, "{name}: waits for {waits_for:?}, meets {meets:?}, unheard {:?}", &sites[..]);
    });
    shown
}

fn show_usage(program: &Program) -> String {
    let usage = usage::analyse(program);
    let mut text = Text::of(program);
    let mut shown = String::new();
    for (id, resource) in program.resources.enumerate() {
        if let Space::Global(binding) = resource.space {
            let access = &usage.bindings[binding];
            let facts =
                show_facts(&[("read", access.reads), ("written", access.writes), ("shared", access.is_shared)], &[]);
            let facts = if facts.is_empty() { "unused".into() } else { facts.trim_end().replace('\n', ", ") };
            _ = writeln!(shown, "{}: {facts}", text.resource(id));
        }
    }
    let facts = [
        ("fp64", usage.fp64),
        ("atomic64", usage.atomic64),
        ("has_collectives", usage.has_collectives),
        ("prints", usage.prints),
        ("can_be_brief", usage::brief_items(program, &usage) > 0),
    ];
    let sizes = [
        ("largest_element", usage.largest_element),
        ("largest_array", usage.largest_array),
        ("private_bytes", usage.private_bytes),
        ("local_bytes", usage.local_bytes),
        ("constant_bytes", usage.constant_bytes),
    ];
    shown + &show_facts(&facts, &sizes)
}
