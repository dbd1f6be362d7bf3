//! A machine with AMD GPUs: the kernel driver's files, and the ROCr in `tests/fake-hsa`.

use crate::{root, run, scratch};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

/// Puts the fake files in place of the machine's, then gives up the right to ignore their modes.
const ENTER: &str = r#"set -e
machine=$1; shift
for name in null zero urandom; do mount --bind "/dev/$name" "$machine/dev/$name"; done
mount --rbind "$machine/dev" /dev
mount --bind "$machine/class" /sys/class
exec setpriv --bounding-set=-all --inh-caps=-all "$@""#;

/// The files of such a machine. Commands see them in a mount namespace of their own.
pub struct FakeAmd(PathBuf);

impl FakeAmd {
    /// A machine with a card of each `gfx_target_version`, whose render nodes count from 128.
    pub fn new(name: &str, versions: &[u32]) -> Self {
        let machine = Self(scratch().join("fake-amd").join(name));
        let _ = fs::remove_dir_all(&machine.0);
        for (number, version) in [0].iter().chain(versions).enumerate() {
            let minor = 127 + number;
            machine.write(
                &format!("class/kfd/kfd/topology/nodes/{number}/properties"),
                &format!("gfx_target_version {version}\ndrm_render_minor {minor}\n"),
            );
            machine.write(&format!("dev/dri/renderD{minor}"), "");
        }
        for name in ["kfd", "null", "zero", "urandom"] {
            machine.write(&format!("dev/{name}"), "");
        }
        machine
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Installs ROCr as a distribution's runtime package does, without the unversioned link.
    pub fn install_rocr(&self) {
        let name = "libhsa-runtime64.so.1";
        run(Command::new("cc")
            .args(["-shared", "-fPIC", &format!("-Wl,-soname,{name}"), "-o"])
            .arg(self.0.join(name))
            .arg(root().join("tests/fake-hsa/libhsa.c")))
        .ok();
    }

    /// Sets the mode of a file such as `dev/kfd`.
    pub fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.0.join(path), Permissions::from_mode(mode)).unwrap();
    }

    /// The same command on this machine. `FAKE_HSA_GPUS` says what its ROCr lists.
    pub fn enter(&self, inner: &Command) -> Command {
        let mut command = Command::new("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-c", ENTER, "sh"])
            .arg(&self.0)
            .arg(inner.get_program())
            .args(inner.get_args());
        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(dir) = inner.get_current_dir() {
            command.current_dir(dir);
        }
        command
            .env("LD_LIBRARY_PATH", &self.0)
            .env_remove("ROCR_VISIBLE_DEVICES");
        command
    }
}
