//! The command line that the heat example shares with its MPI twin.

/// Defines a struct of options with those of the plate before its own. `argh` has no way to include one in another.
macro_rules! with_plate_options {
    ($(#[$about:meta])* struct $name:ident { $($own:tt)* }) => {
        $(#[$about])*
        #[derive(argh::FromArgs)]
        #[argh(help_triggers("-h", "--help"))]
        struct $name {
            /// cells along each side (default 512)
            #[argh(option, default = "512")]
            size: usize,
            /// the number of time steps (default 1000)
            #[argh(option, default = "1000")]
            steps: u64,
            /// the PNG to write (default heat.png)
            #[argh(option, default = "\"heat.png\".into()")]
            output: std::path::PathBuf,
            $($own)*
        }
    };
}

pub(crate) use with_plate_options;
