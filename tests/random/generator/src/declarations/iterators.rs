//! Chains of adaptors in any order, used whole or a part at a time. One closure in a chain records its calls.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        "@setup let end = @source@stage@stage@stage.@consumer; end",
        "@setup let end = @source@stage.@logged@stage@stage.@consumer; blend(end, log)",
        "@setup let end = @both_ways@reversible@reversible.rev()@stage.@consumer; end",
        "@setup let mut items = @source@resumable.@logged@resumable«¦.peekable()»; let a = items.@step; let b = items.«@step¦by_ref().take(k).fold(0, blend)»;
        let end = items.@consumer; blend(blend(a, b), blend(end, log))",
        "@setup let mut items = @both_ways@reversible; let a = items.@step; let b = items.next_back().unwrap_or(3);
        blend(blend(a, b), items«¦.rev()».@consumer)",
        "@setup for item in @source@stage@stage { if item % 5 == n { continue; } log = blend(log, item ^ @value);
        if log % 7 == 0 { break; } } log",
    ],
    rules: &[
        ("setup", &["let n = @value % 7; let k = @leaf as usize % 4; let all = [@leaf % 9, 4, n, @leaf % 5, 8]; let mut log = 0u32;"]),
        (
            "both_ways",
            &["(0..n)", "(k as u32..=n)", "all.into_iter()", "all[k..].iter().copied()", "all.windows(2).map(|w| w[0] ^ w[1])"],
        ),
        (
            "source",
            &[
                "@both_ways",
                "@both_ways",
                "(n..).take(6)",
                "all.iter().copied().cycle().take(2 * k)",
                "Halving(all[0] + 9 * n)",
                "std::iter::successors(Some(n), |&x| (x < 40).then_some(2 * x + 1))",
            ],
        ),
        (
            "reversible",
            &["", ".map(|x| x ^ n)", ".filter(|x| x % 3 != n % 3)", ".chain(«0..n¦all¦n.checked_sub(3)»)", ".filter_map(|x| x.checked_sub(2))"],
        ),
        (
            "resumable",
            &[
                "@reversible",
                "@reversible",
                ".skip(k)",
                ".take(k + 2)",
                ".step_by(k + 1)",
                ".enumerate().map(|(at, x)| blend(x, at as u32) % 16)",
                ".zip(@source@reversible).map(|(a, b)| blend(a, b) % 16)",
                ".take_while(|&x| x != n)",
                ".skip_while(|&x| x < n)",
                ".scan(n, |sum, x| { *sum = blend(*sum, x) % 16; Some(*sum) })",
            ],
        ),
        ("stage", &["@resumable", "@resumable", "@resumable", "@for_one_use"]),
        // What follows a `None` is unspecified.
        (
            "for_one_use",
            &[
                ".flat_map(|x| «0..x % 3¦[x, n]¦x.checked_sub(n)»)",
                ".map_while(|x| 7u32.checked_sub(x))",
                ".scan(n, |sum, x| { *sum = blend(*sum, x) % 16; (*sum != 3).then_some(*sum) })",
            ],
        ),
        // std's `zip` may or may not take one more from a source that it can index.
        ("logged", &["filter(|&x| { log = blend(log, x); «true¦x != n» })", "inspect(|&x| log = blend(log, x))"]),
        (
            "step",
            &[
                "next().unwrap_or(99)",
                "nth(k).unwrap_or(99)",
                "find(|&x| x > n).unwrap_or(99)",
                "position(|x| x == n).map_or(99, |at| at as u32)",
                "«any¦all»(|x| x < n) as u32",
                "try_fold(n, |sum, x| (x != 4).then_some(sum ^ x)).unwrap_or(99)",
            ],
        ),
        (
            "consumer",
            &[
                "@step",
                "fold(0, blend)",
                "fold(0, blend)",
                "count() as u32",
                "sum::<u32>()",
                "«last¦min¦max»().unwrap_or(99)",
                "«min_by_key¦max_by_key»(|x| x % 3).unwrap_or(99)",
                "reduce(|a, b| blend(a, b)).unwrap_or(99)",
            ],
        ),
    ],
    items: &[(
        "Halving",
        "#[device] struct Halving(u32);
#[device] impl Iterator for Halving {
    type Item = u32;
    fn next(&mut self) -> Option<u32> { self.0 /= 2; (self.0 > «0¦2»).then_some(self.0) }
}",
    )],
    locals: &[],
};
