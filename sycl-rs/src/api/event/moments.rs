//! The types that name a command's times, as SYCL's descriptors do.

/// A time that [`Event::get_profiling_info`](super::Event::get_profiling_info) can give. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::ProfilingInfo;
///
/// fn since_submit<Moment: ProfilingInfo>(event: &Event) -> sycl_rs::Result<u64> {
///     Ok(event.get_profiling_info::<Moment>()? - event.get_profiling_info::<CommandSubmit>()?)
/// }
///
/// let event = Queue::builder().enable_profiling().build()?.fill(&Buffer::new(100)?, 1u8)?;
/// assert!(since_submit::<CommandStart>(&event)? <= since_submit::<CommandEnd>(&event)?);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait ProfilingInfo: Timed {}

/// Seals [`ProfilingInfo`].
#[doc(hidden)]
pub trait Timed {
    const MOMENT: Moment;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Moment {
    Submit,
    Start,
    End,
}

macro_rules! moments {
    ($($(#[$attribute:meta])* $name:ident = $moment:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl ProfilingInfo for $name {}

        impl Timed for $name {
            const MOMENT: Moment = Moment::$moment;
        }
    )*};
}

moments! {
    /// When the command was submitted: after its command group returned, and before `submit` did.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let (queue, before) = (Queue::builder().enable_profiling().build()?, sycl_rs::clock::now());
    /// let submitted = queue.fill(&Buffer::new(100)?, 1u8)?.get_profiling_info::<CommandSubmit>()?;
    /// assert!((before..=sycl_rs::clock::now()).contains(&submitted));
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "command_submit")]
    CommandSubmit = Submit;
    /// When the command began to run.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let (queue, cells) = (Queue::builder().enable_profiling().build()?, Buffer::new(100)?);
    /// let (first, second) = (queue.fill(&cells, 1u8)?, queue.fill(&cells, 2)?);
    /// assert!(first.get_profiling_info::<CommandEnd>()? <= second.get_profiling_info::<CommandStart>()?);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "command_start")]
    CommandStart = Start;
    /// When the command ended.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let event = Queue::builder().enable_profiling().build()?.fill(&Buffer::new(100)?, 1u8)?;
    /// let nanoseconds = event.get_profiling_info::<CommandEnd>()? - event.get_profiling_info::<CommandStart>()?;
    /// assert_eq!(event.profile()?.duration().as_nanos(), nanoseconds.into());
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "command_end")]
    CommandEnd = End;
}
