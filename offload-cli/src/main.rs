//! `cargo offload`.

fn main() -> std::process::ExitCode {
    offload_cli::main()
}
