//! Compiles and runs every Rust block of the course as a doctest.

#[cfg(doctest)]
mod pages {
    #[doc = include_str!("../docs/course/01-first-kernel.md")]
    struct Lesson01;
    #[doc = include_str!("../docs/course/02-devices.md")]
    struct Lesson02;
    #[doc = include_str!("../docs/course/03-buffers.md")]
    struct Lesson03;
    #[doc = include_str!("../docs/course/04-errors.md")]
    struct Lesson04;
    #[doc = include_str!("../docs/course/05-usm.md")]
    struct Lesson05;
    #[doc = include_str!("../docs/course/06-dependencies.md")]
    struct Lesson06;
    #[doc = include_str!("../docs/course/07-profiling.md")]
    struct Lesson07;
    #[doc = include_str!("../docs/course/08-work-groups.md")]
    struct Lesson08;
    #[doc = include_str!("../docs/course/09-races.md")]
    struct Lesson09;
    #[doc = include_str!("../docs/course/10-coalescing.md")]
    struct Lesson10;
    #[doc = include_str!("../docs/course/11-tiling.md")]
    struct Lesson11;
    #[doc = include_str!("../docs/course/12-reductions.md")]
    struct Lesson12;
    #[doc = include_str!("../docs/course/13-several-devices.md")]
    struct Lesson13;
    #[doc = include_str!("../docs/course/14-matrix-product.md")]
    struct Lesson14;
    #[doc = include_str!("../docs/course/15-scans.md")]
    struct Lesson15;
    #[doc = include_str!("../docs/course/16-atomics.md")]
    struct Lesson16;
    #[doc = include_str!("../docs/course/17-roofline.md")]
    struct Lesson17;
    #[doc = include_str!("../docs/course/18-graphs.md")]
    struct Lesson18;
}
