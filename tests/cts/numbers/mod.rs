//! Numbers and their built-in functions.
