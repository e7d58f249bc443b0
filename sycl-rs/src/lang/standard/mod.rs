//! The twins of std's other methods. Each `extension` becomes a trait of twins, in which an empty body stands for
//! calling the method of that name. [`all`] brings every twin into scope.
//!
//! rustc may coerce an argument whose type is a type parameter, as through `Deref`. Lowering sees that only in the
//! parameter of a body, so a method that returns such an argument has one. In a body, `if` with `else` is a select, and
//! `match` is a branch.

mod iterator;
mod number;
mod option;
mod pieces;
mod slice;
mod sort;
pub(crate) mod totals;
pub(crate) mod traits;
mod wide;

pub mod all {
    pub use super::super::concrete::{IsConcrete as _, IsSized as _, MayBeParameter as _, MayBeUnsized as _};
    pub use super::super::index::{Part as _, Private as _};
    pub use super::super::marked::{
        HasInstance as _, HasNoInstance as _, IsAssociated as _, IsConstant as _, IsEncoded as _, MayBeMarked as _,
        MayBeNumber as _,
    };
    pub use super::super::number::{Float as _, Integer as _, Scalar as _, Signed as _, Unsigned as _, Upsample as _};
    pub use super::super::overload::{NotOverloaded as _, Overloaded as _};
    pub use super::iterator::{
        ChunkTwins as _, ExactSizeTwins as _, InclusiveTwins as _, IterableTwins as _, IteratorTwins as _,
        RangeTwins as _,
    };
    pub use super::number::{
        AsciiByteTwins as _, AsciiCharTwins as _, BytesTwins as _, CharTwins as _, DoubleTwins as _, NumberTwins as _,
        SingleTwins as _,
    };
    #[cfg(feature = "f16")]
    pub use super::number::{BrainBitTwins as _, BrainTwins as _, HalfBitTwins as _, HalfTwins as _};
    pub use super::option::{
        BoolTwins as _, NestedOptionTwins as _, OptionReferenceTwins as _, OptionTwins as _, OptionalResultTwins as _,
        ResultTwins as _,
    };
    pub use super::pieces::{PeekTwins as _, PieceTwins as _};
    pub use super::slice::{ArrayTwins as _, ByteTwins as _, SliceTwins as _};
    pub use super::sort::SortTwins as _;
    pub use super::totals::TotalTwins as _;
    pub use super::traits::{
        CloneTwins as _, CompositeTwins as _, DefaultTwins as _, FromTwin as _, IntoTwins as _, OrdTwins as _,
        OrderingTwins as _, PartialOrdTwins as _, TryFromTwin as _,
    };
    pub use super::wide::WideTwins as _;
}
