//! Slices of arrays and constants: ranges that may be out of bounds, methods, patterns and pointers.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        "let all = @numbers; let part = @slice; weigh(part) ^ part.len() as u32",
        "let mut all = @numbers; let at = @leaf as usize % 4; let part = &mut all[@range]; @rearrange; weigh(&all)",
        "let mut all = @numbers; let at = @leaf as usize % 4; let (left, right) = all.split_at_mut(@value as usize % 7);
        let part = if @coin { left } else { right }; @rearrange; weigh(&all)",
        "let all = @numbers; let at = @leaf as usize % 6; let part = @slice; @question",
        "let all = @numbers; match @slice { [] => @value, [only] => *only, [0..=3, .., last] => blend(*last, @value),
        [_, 1 | 2, _] => @salt, [first, middle @ .., last] => blend(weigh(middle), first ^ last) }",
        "let all = @numbers; let mut rest = @slice; let mut sum = 0;
        while let «[head, tail @ ..]¦[tail @ .., head]¦[_, head, tail @ ..]» = rest { sum = blend(sum, *head); rest = tail; } sum",
        "let all = @numbers; let part = @slice; let other = @slice;
        (part «==¦!=¦<¦>=» other) as u32 + 2 * part.«starts_with¦ends_with»(other) as u32 + 4 * part.cmp(other).is_gt() as u32",
        "let all = @numbers; let part = @slice; let mut sum = 0;
        for piece in part.«chunks¦chunks_exact¦windows»(«1¦2¦3¦@leaf as usize % 9»)«¦.rev()¦.skip(1)» { sum = blend(sum, weigh(piece)); } sum",
        "let mut all = @numbers; all.«sort¦sort_unstable»(); let at = @leaf % 8;
        blend(all.partition_point(|&n| n < at) as u32, all.binary_search(&at).map_or(99, |found| all[found]))",
    ],
    rules: &[
        ("numbers", &["[@leaf % 8, @value % 8, 2, @leaf % 3, 7, i as u32 % 8]"]),
        ("bound", &["(@leaf as usize % 3)", "(@leaf as usize % 3)", "(@value as usize % 3)", "1"]),
        ("end", &["(2 + @leaf as usize % 4)", "(2 + @value as usize % 4)", "(1 + @leaf as usize % 64 / 11)", "4"]),
        ("range", &["@bound..@end", "@bound..=@end", "@bound..", "..@end", "..=@end", "..", "@leaf as usize % 8.."]),
        (
            "slice",
            &[
                "&all[@range]",
                "&all[@range]",
                "&TABLE[@range]",
                "&SLICE[@range]",
                "all.get(@range).unwrap_or(&[])",
                "all.split_at(@end).«0¦1»",
                "(if @coin { &all[@range] } else { SLICE })",
            ],
        ),
        (
            "rearrange",
            &[
                "part.reverse()",
                "part.fill(@salt)",
                "part.«rotate_left¦rotate_right»(at.min(part.len()))",
                "part.sort_unstable_by(|a, b| b.cmp(a))",
                "part.sort_by_key(|n| n % 3)",
                "part.copy_from_slice(&TABLE[at..at + part.len()])",
                "if let Some(n) = part.«first_mut()¦last_mut()¦get_mut(at)» { *n ^= @salt; }",
                "for (k, n) in part.iter_mut().enumerate()«¦.rev()¦.step_by(2)» { *n = blend(*n, k as u32); }",
                "for pair in part.chunks_exact_mut(2) { pair.swap(0, 1); }",
                "if let [first, .., last] = part { std::mem::swap(first, last); }",
            ],
        ),
        (
            "question",
            &[
                "part.«first()¦last()¦get(at)».copied().unwrap_or(77)",
                "part.contains(&(at as u32)) as u32 + 2 * part.is_sorted() as u32",
                "part.«split_first¦split_last»().map_or(5, |(one, rest)| blend(*one, weigh(rest)))",
                "part.split(|n| n % 2 == 0).fold(0, |sum, piece| blend(sum, weigh(piece)))",
                "part.chunk_by(|a, b| a <= b).fold(0, |sum, piece| blend(sum, weigh(piece)))",
                "<[u32; 2]>::try_from(part).map_or(9, |[a, b]| blend(a, b))",
            ],
        ),
    ],
    items: &[
        ("weigh", "#[device] fn weigh(part: &[u32]) -> u32 { part.iter().fold(1, |sum, &n| blend(sum, n)) }"),
        ("TABLE", "const TABLE: [u32; 18] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3];"),
        ("SLICE", "const SLICE: &[u32] = &[2, 7, 1, 8, 2, 8];"),
    ],
    locals: &[],
};
