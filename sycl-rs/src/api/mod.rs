//! The typed, public surface. It validates once, for all back ends.
