//! Work-groups and sub-groups.
