//! `cargo offload`.

use offload_tests::{root, run};
use std::process::Command;

const CARGO_FLAGS: &str = "--package=x -px --manifest-path=x --release -r --profile=x \
    --features=x -Fx --all-features --no-default-features --target-dir=x --locked --offline \
    --quiet -q";

/// Commands, with arguments that each must take.
const ARGUMENTS: &[(&str, &str)] = &[
    // 0.1.0
    ("bundle", "x --output=x -ox --archive --bin=x --example=x"),
    ("bundle", CARGO_FLAGS),
    ("doctor", "x --no-probe --json"),
    ("extract", "x --output=x -ox --arch=x --force"),
    ("inspect", "x --json"),
    ("ir", "x --diff --remarks --json --arch=x --library=x"),
    ("ir", "--stage=front-end --stage=passes --stage=assembly"),
    ("ir", "--stage=optimized --stage=optimised"),
    ("ir", CARGO_FLAGS),
    ("new", "x --name=x --offload-path=x"),
    ("profile", "--trace=x --json"),
    ("setup", "--cuda --amd --rust --llvm=19 --dry-run --yes -y"),
];

#[test]
fn takes_every_released_argument() {
    // Cargo names a program only to its own package's tests.
    let built = run(Command::new(env!("CARGO"))
        .args(["build", "-p", "offload-cli", "--message-format=json"])
        .current_dir(root()))
    .ok();
    let program = cargo_metadata::Message::parse_stream(built.stdout.as_bytes())
        .find_map(|message| match message.unwrap() {
            cargo_metadata::Message::CompilerArtifact(artifact) => artifact.executable,
            _ => None,
        })
        .unwrap();
    for (command, arguments) in ARGUMENTS {
        for argument in arguments.split_whitespace() {
            // An unknown argument is an error before `--help` is reached, and nothing runs.
            run(Command::new(&program).args(["offload", command, argument, "--help"])).ok();
        }
    }
}
