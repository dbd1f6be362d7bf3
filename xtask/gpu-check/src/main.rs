//! Runs every case and device test on a GPU, and times STREAM beside its peers. Each runs in a
//! process of its own, so one that aborts or hangs is reported and the rest go on.

mod child;
mod peers;
mod stream;

use offload_runtime::Device;
use std::error::Error;
use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CASES: &[(&str, unsafe extern "C" fn() -> c_int)] =
    include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// With two devices, the second is a host-offload one unless there is another GPU.
const EXAMPLES: &[(&str, &[&str])] = &[
    ("stream", &[]),
    ("heat", &["--picture=/dev/null"]),
    ("heat", &["--picture=/dev/null", "--size=48", "--devices=2"]),
];

mod kernels {
    offload_runtime::include_kernels!("stream");
}

/// The machine under test, and what has been found.
struct Check {
    device: Device,
    own_path: PathBuf,
    verdicts: Vec<(String, bool)>,
}

fn main() -> Result<ExitCode> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let code = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => return Check::run(Device::gpu()?),
        ["--cpu"] => return Check::run(Device::cpu()?),
        ["case", wanted] => {
            let (_, case) = CASES
                .iter()
                .find(|(name, _)| *name == wanted)
                .ok_or("there is no such case")?;
            // SAFETY: a case takes nothing, and touches only its own memory.
            Device::best()?.run(|| unsafe { case() })?
        }
        ["new-thread"] => launch_from_new_thread(&Device::best()?)?,
        ["stream", count, repeats] => {
            let (count, repeats) = (count.parse()?, repeats.parse()?);
            // SAFETY: it allocates its own arrays.
            Device::best()?.run(|| unsafe { kernels::sys::stream_measure(count, repeats) })?
        }
        _ => {
            return Err(
                "give no argument to check a GPU, or --cpu for the host-offload device".into(),
            );
        }
    };
    if code == 0 {
        Ok(ExitCode::SUCCESS)
    } else {
        Err(format!("it returned {code}").into())
    }
}

/// With its data resident, a launch is the first that such a thread asks of the driver.
fn launch_from_new_thread(device: &Device) -> Result<c_int> {
    use kernels::sys::{stream_begin, stream_dot, stream_mul};
    // SAFETY: the arrays are made first, and one thread uses them at a time.
    unsafe {
        let status = device.run(|| stream_begin(1024))?;
        let launch = || device.run(|| stream_mul());
        std::thread::scope(|scope| scope.spawn(launch).join())
            .map_err(|_| "the thread panicked")??;
        // `c` starts as zero, so now `b` is.
        Ok(if device.run(|| stream_dot())? == 0.0 {
            status
        } else {
            1
        })
    }
}

impl Check {
    fn run(device: Device) -> Result<ExitCode> {
        println!("Checking {device}");
        let mut check = Self {
            device,
            own_path: std::env::current_exe()?,
            verdicts: Vec::new(),
        };
        let cases = CASES.iter().map(|(name, _)| {
            let mut case = check.command(&check.own_path);
            case.args(["case", name]);
            ((*name).to_owned(), case)
        });
        check.run_all("cases", cases.collect());
        let mut new_thread = check.command(&check.own_path);
        new_thread.arg("new-thread");
        let tests = check
            .programs("test-")?
            .into_iter()
            .map(|(name, path)| (name, check.command(&path)));
        check.run_all(
            "test programs",
            tests
                .chain([("new-thread".to_owned(), new_thread)])
                .collect(),
        );
        let examples = EXAMPLES.iter().map(|(name, args)| {
            let mut example = check.command(&check.beside(&format!("example-{name}")));
            example.args(*args);
            (format!("{name} {}", args.join(" ")), example)
        });
        check.run_all("examples", examples.collect());
        let table = stream::compare(&mut check)?;

        println!("\n{}\n{table}", check.device);
        for (what, passed) in &check.verdicts {
            println!("{:6} {what}", if *passed { "ok" } else { "FAILED" });
        }
        Ok(if check.verdicts.iter().all(|(_, passed)| *passed) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }

    fn run_all(&mut self, kind: &str, commands: Vec<(String, Command)>) {
        let (total, mut failed) = (commands.len(), Vec::new());
        for (name, mut command) in commands {
            match child::run(&mut command) {
                Ok(output) => println!(
                    "ok     {name} {}",
                    output
                        .lines()
                        .rfind(|line| line.starts_with("test result"))
                        .unwrap_or_default()
                ),
                Err(error) => {
                    println!("FAILED {name}: {error}");
                    failed.push(name);
                }
            }
        }
        let names = if failed.is_empty() {
            String::new()
        } else {
            format!(", but not {}", failed.join(", "))
        };
        self.verdicts.push((
            format!("{} of {total} {kind} pass{names}", total - failed.len()),
            total > 0 && failed.is_empty(),
        ));
    }

    /// A command that must use the kind of device under test.
    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env("OMP_TARGET_OFFLOAD", "mandatory")
            .env("OFFLOAD_DEVICE", self.device_kind());
        command
    }

    fn device_kind(&self) -> &'static str {
        if self.device.is_gpu() { "gpu" } else { "cpu" }
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.own_path.with_file_name(name)
    }

    /// The bundle's programs whose names have this prefix, by the rest of their names.
    fn programs(&self, prefix: &str) -> Result<Vec<(String, PathBuf)>> {
        let mut programs = Vec::new();
        for entry in self.beside(".").read_dir()? {
            let entry = entry?;
            programs.extend(
                entry
                    .file_name()
                    .to_string_lossy()
                    .strip_prefix(prefix)
                    .map(|name| (name.to_owned(), entry.path())),
            );
        }
        programs.sort();
        Ok(programs)
    }
}
