//! The command line of `cargo lesson`, which the launcher reads too.

/// The exit code that says that nothing could be checked.
pub const NOT_CHECKED: u8 = 2;

/// Checks the exercises of the course in docs/course. With no lesson, lists the tasks that are left.
#[derive(argh::FromArgs)]
#[argh(help_triggers("-h", "--help"))]
pub struct Options {
    /// the lesson's number
    #[argh(positional)]
    pub lesson: Option<usize>,
    /// check the solutions, and not the exercises
    #[argh(switch)]
    pub solution: bool,
    /// print each task's verdict as JSON, for grading
    #[argh(switch)]
    pub json: bool,
    /// time the exercises beside the solutions on the default device, in a release build
    #[argh(switch)]
    pub time: bool,
    /// with --time, use this many elements squared: a multiple of 64, by default 2048
    #[argh(option, default = "2048")]
    pub side: usize,
    /// check the lesson for the process that started this one
    #[argh(switch, hidden_help)]
    pub worker: bool,
}
