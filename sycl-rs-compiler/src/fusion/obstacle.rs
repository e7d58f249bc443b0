//! Why a launch is not fused with those before it, in the user's words.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Prints,
    HasGroups,
    FastMath,
    FoldableMaths,
    LoopsOnData,
    ChecksInLoop,
    CombinerCanFault,
    OtherRange,
    /// With the variable's name in the later kernel.
    OtherElements(&'static str),
    OtherType(&'static str),
    FollowsReduction,
    OtherMaths,
    MayRace,
    NotSmall,
    TooMany,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Prints => "it prints",
            Self::HasGroups => "it has work-groups",
            Self::FastMath => "its `#[fast_math]` would let the driver change other kernels' results",
            Self::FoldableMaths => "it may give constants to an inexact function, whose last bits could then differ",
            Self::LoopsOnData => "it has a loop whose length depends on data",
            Self::ChecksInLoop => "it keeps a check inside a loop, which is cheaper in a launch of its own",
            Self::CombinerCanFault => "its reduction's operation can fault",
            Self::OtherRange => "its range is another",
            Self::OtherElements(name) => {
                return write!(f, "the kernels meet in `{name}`, and not only at an item's own element");
            }
            Self::OtherType(name) => return write!(f, "an earlier kernel sees `{name}` as another type"),
            Self::FollowsReduction => "a reduction ends a fused kernel",
            Self::OtherMaths => "on the host its inexact functions round in another way than an earlier kernel's",
            Self::MayRace => "its items could race, which the checking device must see in a launch of its own",
            Self::NotSmall => "it is too much work to be a step of one work-group",
            Self::TooMany => "the fused kernel has no room for it",
        })
    }
}
