//! Runs the solver under Open MPI's `mpirun`, on this machine and the default device.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use tempfile::TempDir;

fn mpirun(folder: &Path, ranks: usize, arguments: &[&str]) -> Command {
    let mut command = Command::new("mpirun");
    // Ranks talk through shared memory, and reach mpirun over the loopback interface.
    command.args(["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "127.0.0.0/8"]);
    // Nothing is started remotely, so ssh need not be installed.
    command.args(["--mca", "plm_rsh_agent", "false"]);
    // A deadlock fails the test, and the ranks' own threads may use every core.
    command.args(["--timeout", "200", "--bind-to", "none"]);
    if Command::new("id").arg("-u").output().unwrap().stdout == b"0\n" {
        command.arg("--allow-run-as-root");
    }
    command.arg("--use-hwthread-cpus");
    if ranks > std::thread::available_parallelism().unwrap().get() {
        command.arg("--oversubscribe");
    }
    command.args(["-n", &ranks.to_string(), env!("CARGO_BIN_EXE_heat-mpi")]).args(arguments).current_dir(folder);
    command
}

fn printed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().expect("the program is installed");
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The line with the hash of every cell's bits, and the picture.
fn result(command: &mut Command, folder: &Path) -> (String, Vec<u8>) {
    let line = printed(command).lines().find(|line| line.contains("hash of all cells")).unwrap().to_owned();
    (line, fs::read(folder.join("heat.png")).unwrap())
}

#[test]
fn any_number_of_ranks_gives_the_bits_of_one_process() {
    // The second plate gives three ranks strips of 1, 2 and 2 rows, which have no interior.
    for (size, steps, all_ranks) in [("47", "61", 1..=3), ("5", "4", 3..=3)] {
        let (arguments, folder) = (["--size", size, "--steps", steps], TempDir::new().unwrap());
        let alone =
            result(Command::new(env!("CARGO_BIN_EXE_heat")).args(arguments).current_dir(&folder), folder.path());
        for ranks in all_ranks {
            let folder = TempDir::new().unwrap();
            assert_eq!(result(&mut mpirun(folder.path(), ranks, &arguments), folder.path()), alone, "{ranks} ranks");
            for rank in 0..ranks {
                let page = fs::read_to_string(folder.path().join(format!("heat.{rank}.html"))).unwrap();
                assert!(page.contains("exchange"), "the trace of rank {rank} of {ranks}");
            }
        }
    }
}

#[test]
fn an_exchange_follows_the_last_and_is_independent_of_its_interior() {
    let folder = TempDir::new().unwrap();
    printed(&mut mpirun(folder.path(), 2, &["--size", "16", "--steps", "3", "--trace", "run.dot"]));
    for rank in 0..2 {
        let graph = fs::read_to_string(folder.path().join(format!("run.{rank}.dot"))).unwrap();
        // Commands are numbered in the order of their submission, and so are the edges' ends.
        let (mut named, mut ancestors) = (HashMap::<&str, Vec<u32>>::new(), HashMap::<u32, HashSet<u32>>::new());
        let mut edges = Vec::new();
        for (head, label) in graph.lines().filter_map(|line| line.trim().split_once(" [label=\"")) {
            match head.split_once(" -> ") {
                Some((from, to)) => edges.push((to.parse::<u32>().unwrap(), from.parse::<u32>().unwrap())),
                None => named.entry(label.split('\\').next().unwrap()).or_default().push(head.parse().unwrap()),
            }
        }
        edges.sort();
        for (to, from) in edges {
            let inherited = ancestors.get(&from).cloned().unwrap_or_default();
            ancestors.entry(to).or_default().extend(inherited.into_iter().chain([from]));
        }

        let (exchanges, interiors) = (&named["exchange"], &named["interior"]);
        assert_eq!((exchanges.len(), interiors.len()), (3, 3));
        assert!(exchanges.windows(2).all(|pair| ancestors[&pair[1]].contains(&pair[0])), "{graph}");
        for (exchange, interior) in exchanges.iter().zip(interiors) {
            assert!(!ancestors[interior].contains(exchange) && !ancestors[exchange].contains(interior), "{graph}");
        }
    }
}

#[test]
fn each_rank_counts_a_row_for_each_neighbour_and_step() {
    let folder = TempDir::new().unwrap();
    let output = printed(&mut mpirun(folder.path(), 3, &["--size", "16", "--steps", "5", "--trace", "run.txt"]));
    // A row has a cell of the frame at each end.
    let row_bytes = (16 + 2) * size_of::<f32>();
    for (rank, neighbours) in [1, 2, 1].into_iter().enumerate() {
        let bytes = 5 * neighbours * row_bytes;
        let readings = format!("bytes sent {bytes}, bytes received {bytes}");
        assert!(output.contains(&format!("rank {rank}: all steps: {readings}")), "{output}");
        let summary = fs::read_to_string(folder.path().join(format!("run.{rank}.txt"))).unwrap();
        assert!(summary.contains(&readings), "{summary}");
    }
}

#[test]
fn an_error_on_any_rank_ends_the_job() {
    for (arguments, words) in [
        (["--size", "1"], "each of the 2 ranks needs a row"),
        (["--trace", "run.xyz"], ".xyz"),
        // Only rank 0 fails here, while the other waits for its first row.
        (["--output", "absent/heat.png"], "rank 0: cannot write absent/heat.png"),
    ] {
        let folder = TempDir::new().unwrap();
        let Output { status, stderr, .. } = mpirun(folder.path(), 2, &arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(1) && errors.contains(words), "{status}: {errors}");
    }
}
