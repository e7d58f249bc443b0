//! Enums of every `repr`, with discriminants at the ends of its range.

use super::Topic;

pub const TOPIC: Topic = Topic {
    values: &[
        "halves(@level as @width as u64)",
        "halves(@level as «u64¦i64» as u64) ^ ((@level as @Integer) < (@level as @Integer)) as u32",
        "match @level { Level::Least => @value, Level::Next | Level::Greatest => @salt, other => other as u32 }",
        "(@level «==¦!=» @level) as u32 ^ (Some(@level) == @coin.then_some(Level::Greatest)) as u32 * 2",
        "let mut l = @level; for _ in 0..@value % 3 { l = l.after(); } halves(l as i64 as u64)",
        "const CHOSEN: Level = Level::@variant; const RAW: u64 = CHOSEN as u64;
        match @level { CHOSEN => halves(RAW), other => halves(other as u64) }",
        "use Level::*; let found = @coin.then_some(@level);
        match found { Some(Least | Middle) => 1, Some(other) => halves(other as u64), None => Greatest as u32 }",
        "let mut tagged = Tagged { small: 3, level: @level }; if @coin { tagged.level = far_level; }
        blend(halves(tagged.level as u64), far_tagged.level as u32 ^ far_tagged.small as u32)",
        "halves([Code::Low, Code::Mid, Code::High][@index] as @width as u64)",
        "blend(@value, Only::One as @width as u32)",
        "use std::sync::atomic::Ordering; @value ^ Ordering::«Relaxed¦Release¦Acquire¦AcqRel¦SeqCst» as u32",
    ],
    rules: &[
        // Discriminants must fit in 64 bits, whatever the `repr`.
        ("Repr", &["@Range", "@Range", "@Range", "i128"]),
        ("Range", &["@width"]),
        ("width", &["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize", "isize"]),
        ("variant", &["Least", "Next", "Middle", "After", "Greatest"]),
        (
            "level",
            &["Level::@variant", "far_level", "Level::of(@value)", "[far_level, Level::Least, Level::After][@index]"],
        ),
    ],
    items: &[
        (
            "Level",
            "#[device] #[derive(Clone, Copy, PartialEq)] #[repr(@Repr)]
enum Level {
    Middle = «5¦1 << 4¦100», After, Least = @Range::MIN as @Repr«¦ + 1», Next,
    Greatest = @Range::MAX as @Repr«¦ - 1¦ / 2 + 1»,
}
#[device] impl Level {
    fn of(n: u32) -> Self { [Self::Least, Self::Next, Self::Middle, Self::After, Self::Greatest][n as usize % 5] }
    fn after(self) -> Self {
        match self { Self::Greatest => Self::Least, Self::Least => Self::Next, _ => Self::Greatest }
    }
}",
        ),
        ("Tagged", "#[device] #[derive(Clone, Copy)] struct Tagged { small: u8, level: Level }"),
        (
            "Code",
            "#[device] #[derive(Clone, Copy, PartialEq)] «¦#[repr(C)]¦#[repr(align(8))]»
enum Code { High = «255¦65536¦i32::MAX as isize», Low = «-129¦-1¦0¦i32::MIN as isize», Mid }",
        ),
        ("Only", "#[device] #[derive(Clone, Copy, PartialEq)] «¦#[repr(i16)]» enum Only { One = «-300¦77» }"),
    ],
    locals: &[
        ("far_level", "let far_level = Level::of(given.u32[2]);"),
        ("far_tagged", "let far_tagged = «¦&»Tagged { small: 9, level: Level::of(given.u32[3]) };"),
    ],
};
