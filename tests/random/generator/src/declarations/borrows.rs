//! References as values: in layers, coerced, chosen at run time, reassigned, and made by patterns.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        // Layers and coercions.
        "let mut a = @value; let r: &u32 = @layers a; blend(*r, 1) ^ look(@layers a)",
        "let mut a = @value; let r: &mut u32 = @unique a; *r ^= @value; bump(@unique a, @value); a",
        "let mut a = @value; let mut r = &mut a; let rr = &mut r; **rr ^= @value; bump(«rr¦*rr¦&mut **rr», 3);
        let mut copy = **rr; copy ^= 1; blend(copy, *r)",
        "let mut p = @pair; let mut r = &mut p; let rr = &mut r; rr.high ^= @value;
        let mut copy = «**rr¦*flatten(&&**rr)»;
        copy.high ^= 5; blend(copy.high, p.high)",
        "let mut p = @pair; let r = @layers p; r.high.wrapping_add(r.low as u32) ^ flatten(&&p).high",
        "let (mut a, mut b) = (@value, @value); let r: &u32 = if @coin { @layers a } else { @layers b }; *r",
        "let (mut a, b) = (@value, @value); let r = match @value % 3 { 0 => &b, 1 => &mut a, _ => &&b }; *r",
        "let mut ns = [@value, 2, 3]; let s: &mut [u32] = &mut ns; s[@index] ^= @value;
        last(&ns) ^ last(&[@leaf; «1¦18»])",
        "let (a, b) = (@value % 3, @value % 3); (&&a «==¦<¦>=» &&b) as u32 ^ (&&a).pow(2)",
        // Chosen at run time.
        "let (mut a, mut b) = (@value, @value); let mut r = @chosen; @change @change @change blend(a, b)",
        "let (mut a, mut b) = (@value, @value); let mut r = &mut a; let mut s = &mut b;
        for _ in 0..@value % 4 { *r = blend(*r, *s); «std::mem::swap(&mut r, &mut s);¦(r, s) = (s, r);» } blend(a, b)",
        "let mut ns = [@value, 2, 3]; let mut other = @value; let mut k = @index;
        let r = if @coin { &mut ns[k] } else { &mut other }; k = 0; *r ^= @value; blend(ns[k], ns[1] ^ other) ^ ns[2]",
        "let (mut a, mut b) = ([@leaf; 18], [@leaf; 18]); let r = if @coin { &mut a } else { &mut b };
        r[@index] ^= @salt; blend(a[1], b[2]) ^ (if @coin { &a } else { &b })[0]",
        "let (mut a, mut b, mut c) = (@value, 2u32, 3u32); let rs = [&mut a, &mut b, &mut c]; *rs[@index] ^= @value;
        blend(a, b) ^ (c >> 1)",
        "let mut a = @value; let maybe = @coin.then_some(&mut a);
        if let Some(r) = maybe { *r ^= @value; } a",
        "let (mut a, mut b) = (@value, @value); let mut r = &mut a; if @coin { aim(&mut r, &mut b); } *r ^= @salt;
        blend(a, b)",
        "let mut p = @pair; *high_of(&mut p) ^= @value; let r = high_of(&mut &mut p).count_zeros(); p.high ^ r",
        // Patterns.
        "let mut t = (@value, @pair); let (ref «¦mut »a, Pair { ref mut high, low }) = t; *high ^= *a ^ low as u32;
        t.1.high",
        "let mut a = @value; { let ref mut r = a; *r ^= @value; } let ref r = a; let &copy = r; copy",
        "let mut o = @coin.then_some(@value);
        match o { Some(ref mut n) if *n % 2 == 0 => *n ^= @value, Some(ref n) => trace ^= *n,
        ref mut none => *none = Some(4) } o.unwrap_or(1)",
        "let mut t = (@value, [@leaf, 2, 3]); let (a, [first, .., end]) = @unique t; *end ^= *a; *a = *first;
        blend(t.0, t.1[2])",
        "let mut t = (@value, Some(@pair));
        if let (a, Some(Pair { high, .. })) = @layers t { blend(*a, *high) } else { 0 }",
        "let (a, mut b) = (@value, @value); let (&x, &mut mut y) = (&a, &mut b); y ^= x; blend(y, b)",
        "let mut t = (@value, @value); let ((ref mut r, 0..=99) | (_, ref mut r)) = t; *r ^= @salt; blend(t.0, t.1)",
        "let mut ts = [(@value, 1u32), (2, @leaf)];
        for (a, b) in «&mut ts¦ts.iter_mut()» { *a ^= *b; *b = 7; } blend(ts[0].0, ts[1].0)",
        // A guard changes what later arms bind, but not which place they look at.
        "let mut a = @value; match a { _ if { a ^= @value; @coin } => 1, later => later }",
        "let mut t = (@value % 2, @value);
        match t { (0, _) if { t.1 ^= @value; @coin } => t.1, (_, «later¦ref later») => later ^ 1 }",
        "let ns = [@value, 2, 3]; let mut k = @index;
        match ns[k] { _ if { k = (k + 1) % 3; @coin } => ns[k], later => later }",
    ],
    rules: &[
        ("layers", &["&", "&&", "&&&", "&mut ", "&&mut ", "&mut &", "&mut &mut ", "&*&"]),
        ("unique", &["&mut ", "&mut &mut ", "&mut *&mut ", "&mut &mut &mut "]),
        ("pair", &["(Pair { low: -3, high: @value })"]),
        (
            "chosen",
            &[
                "&mut a",
                "if @coin { &mut a } else { &mut b }",
                "match @value % 3 { 0 => &mut a, _ => &mut b }",
                "smaller(&mut a, &mut b)",
                "loop { if @coin { break &mut b } break &mut a }",
            ],
        ),
        ("change", &["*r ^= @value;", "bump(r, @value);", "r = @chosen; *r ^= @salt;", "let s = &mut *r; *s ^= 9;"]),
    ],
    items: &[
        ("look", "#[device] fn look(r: &u32) -> u32 { *r ^ @salt }"),
        ("bump", "#[device] fn bump(r: &mut u32, by: u32) { *r = blend(*r, by) }"),
        ("flatten", "#[device] fn flatten<'a>(r: &'a &'a Pair) -> &'a Pair { «r¦*r¦return r¦&**r» }"),
        ("last", "#[device] fn last(all: &[u32]) -> u32 { all[all.len() - 1] ^ all[0] >> 1 }"),
        ("aim", "#[device] fn aim<'a>(r: &mut &'a mut u32, at: &'a mut u32) { **r ^= 1; *r = at }"),
        ("high_of", "#[device] fn high_of(p: &mut Pair) -> &mut u32 { «&mut p.high¦let Pair { high, .. } = p; high» }"),
        (
            "smaller",
            "#[device] fn smaller<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
    «if *a < *b { a } else { b }¦if a < b { return a; } b»
}",
        ),
    ],
    locals: &[],
};
