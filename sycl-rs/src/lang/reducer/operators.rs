//! `sum += x` and its kind. They are ordinary overloads that call `combine`.

use super::Reducer;
use crate::lang::{BitAnd, BitOr, BitXor, DeviceCopy, Multiplies, Operation, Plus};
use std::ops::{AddAssign, BitAndAssign, BitOrAssign, BitXorAssign, MulAssign};
use sycl_rs_macros::device;

macro_rules! operators {
    ($($operation:ident $name:ident $method:ident;)*) => {$(
        #[device]
        impl<T: DeviceCopy> $name<T> for Reducer<'_, T, $operation>
        where
            $operation: Operation<T>,
        {
            #[inline(always)]
            fn $method(&mut self, value: T) {
                self.combine(value);
            }
        }
    )*};
}

operators! {
    Plus AddAssign add_assign;
    Multiplies MulAssign mul_assign;
    BitAnd BitAndAssign bitand_assign;
    BitOr BitOrAssign bitor_assign;
    BitXor BitXorAssign bitxor_assign;
}

#[diagnostic::on_unimplemented(
    message = "every work-item has its own copy of this variable, so a kernel cannot change it; write to a buffer or \
               use a reduction",
    label = "not a reducer from `h.reduction`"
)]
pub trait IsReducer {}

#[diagnostic::do_not_recommend]
impl<T, O> IsReducer for Reducer<'_, T, O> {}

/// What `kernel!` puts around a capture on the left of `+=`, since it cannot see the type.
#[inline(always)]
pub fn reducer<R: IsReducer>(capture: R) -> R {
    capture
}
