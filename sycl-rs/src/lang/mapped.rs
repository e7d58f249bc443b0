//! What `map` returns in a kernel.
//!
//! On the host, only code that is inlined into a launch's loop gets its wide instructions and loses its checks. std's
//! adapter stays out of line once a large closure is in it.

#[derive(Clone, Debug)]
pub struct Mapped<I, F>(pub(super) I, pub(super) F);

impl<U, I: Iterator, F: FnMut(I::Item) -> U> Iterator for Mapped<I, F> {
    type Item = U;

    #[inline(always)]
    fn next(&mut self) -> Option<U> {
        Some((self.1)(self.0.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<U, I: DoubleEndedIterator, F: FnMut(I::Item) -> U> DoubleEndedIterator for Mapped<I, F> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<U> {
        Some((self.1)(self.0.next_back()?))
    }
}

impl<U, I: ExactSizeIterator, F: FnMut(I::Item) -> U> ExactSizeIterator for Mapped<I, F> {}
