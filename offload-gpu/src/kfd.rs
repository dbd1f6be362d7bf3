//! Reads the topology that AMD's kernel driver publishes, which HSA numbers its agents by.

use crate::{Absence, Gpu, Obstacle, Vendor};
use std::ffi::CString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

const NODES: &str = "/sys/class/kfd/kfd/topology/nodes";
const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// What the listing asks of the machine besides the topology.
struct Machine<'a> {
    variable: &'a dyn Fn(&str) -> Option<String>,
    /// Whether this user may read and write a device file.
    access: &'a dyn Fn(&str) -> io::Result<()>,
}

#[derive(Clone)]
struct Card {
    unique_id: u64,
    /// ROCr leaves out a card that this user has no right to.
    is_locked: bool,
    gpu: Gpu,
}

pub(crate) fn gpus() -> Result<Vec<Gpu>, Absence> {
    let machine = Machine {
        variable: &|name| Some(std::env::var_os(name)?.to_string_lossy().into_owned()),
        access: &access,
    };
    machine.read(Path::new(NODES))
}

/// The variables that change a card's architecture: one for all, and one for each node.
pub(crate) fn overrides() -> Vec<String> {
    let each = (0..node_count(Path::new(NODES))).map(|number| format!("{OVERRIDE}_{number}"));
    each.chain([OVERRIDE.to_owned()]).collect()
}

/// Opening a render node would wake a card that sleeps.
fn access(path: &str) -> io::Result<()> {
    let path = CString::new(path)?;
    // SAFETY: it only reads the C string.
    match unsafe { libc::access(path.as_ptr(), libc::R_OK | libc::W_OK) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn node_count(nodes: &Path) -> usize {
    (0..)
        .take_while(|number: &usize| nodes.join(number.to_string()).is_dir())
        .count()
}

impl Machine<'_> {
    fn read(&self, nodes: &Path) -> Result<Vec<Gpu>, Absence> {
        if !nodes.is_dir() {
            return Err(Absence::NoDriver(
                "there is no AMD driver (amdgpu with KFD)".into(),
            ));
        }
        let (mut open, mut locked, mut withheld) = (Vec::new(), Vec::new(), None);
        for card in (0..node_count(nodes)).filter_map(|number| self.read_node(nodes, number)) {
            match card {
                Ok(card) if card.is_locked => locked.push(card),
                Ok(card) => open.push(card),
                Err(absence) => withheld = withheld.or(Some(absence)),
            }
        }
        if let (true, Some(absence)) = (open.is_empty() && locked.is_empty(), withheld) {
            return Err(absence);
        }
        let cards = match (self.variable)(Vendor::Amd.visibility_variable()) {
            Some(visible) => pick(if open.is_empty() { &locked } else { &open }, &visible),
            None => [open, locked].concat(),
        };
        let numbered = cards.into_iter().zip(0..);
        let gpus = Vec::from_iter(numbered.map(|(card, ordinal)| Gpu {
            ordinal,
            ..card.gpu
        }));
        if gpus.is_empty() {
            Err(Vendor::Amd.none_visible())
        } else {
            Ok(gpus)
        }
    }

    /// A node's card, if it is one. A container or a batch job sees every card in the topology, and
    /// one that is not its own is an error here.
    fn read_node(&self, nodes: &Path, number: usize) -> Option<Result<Card, Absence>> {
        let node = nodes.join(number.to_string());
        let property = |file: &str, key: &str| -> Option<u64> {
            let text = fs::read_to_string(node.join(file)).ok()?;
            text.lines()
                .find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok())
        };
        let version =
            property("properties", "gfx_target_version").filter(|version| *version != 0)?;
        let render_node = format!(
            "/dev/dri/renderD{}",
            property("properties", "drm_render_minor")?
        );
        let mut lock = None;
        for path in [&render_node, "/dev/kfd"] {
            match (self.access)(path) {
                Ok(()) => {}
                Err(error) if error.raw_os_error() == Some(libc::EACCES) => {
                    lock.get_or_insert_with(|| no_right_to(path));
                }
                Err(error) => return Some(Err(not_passed_in(path, &error))),
            }
        }
        let overridden = self.overridden_arch(number).transpose();
        let chip = fs::read_to_string(node.join("name")).unwrap_or_default();
        let chip = Some(chip.trim()).filter(|chip| !matches!(*chip, "" | "ip discovery"));
        let own_arch = || arch([version / 10000, version / 100 % 100, version % 100]);
        Some(Ok(Card {
            unique_id: property("properties", "unique_id").unwrap_or(0),
            is_locked: lock.is_some(),
            gpu: Gpu {
                vendor: Vendor::Amd,
                ordinal: 0,
                name: format!("AMD {}", chip.unwrap_or("GPU")),
                arch: overridden.clone().ok().flatten().unwrap_or_else(own_arch),
                memory: property("mem_banks/0/properties", "size_in_bytes").unwrap_or(0),
                known_obstacle: lock.or(overridden.err()),
            },
        }))
    }

    /// The architecture that ROCr is told to report for a node. KFD's files keep the true one.
    fn overridden_arch(&self, node: usize) -> Option<Result<String, Obstacle>> {
        let (name, value) = [format!("{OVERRIDE}_{node}"), OVERRIDE.to_owned()]
            .into_iter()
            .find_map(|name| (self.variable)(&name).map(|value| (name, value)))?;
        let numbers: Option<Vec<u64>> = value.split('.').map(|part| part.parse().ok()).collect();
        let version = numbers.and_then(|numbers| numbers.try_into().ok());
        Some(version.map(arch).ok_or_else(|| Obstacle {
            message: format!("{name}={value:?} is not a version, so ROCr does not start"),
            help: "give three numbers, such as 10.3.0 for gfx1030, or unset it".into(),
        }))
    }
}

fn arch([major, minor, stepping]: [u64; 3]) -> String {
    format!("gfx{major}{minor}{stepping:x}")
}

/// The cards that `ROCR_VISIBLE_DEVICES` lists, up to its first mistake.
fn pick(cards: &[Card], visible: &str) -> Vec<Card> {
    let find = |choice: &str| match choice.trim().strip_prefix("GPU-") {
        Some(uuid) => cards
            .iter()
            .find(|card| format!("{:016x}", card.unique_id).starts_with(uuid)),
        None => cards.get(choice.trim().parse::<usize>().ok()?),
    };
    visible.split(',').map_while(find).cloned().collect()
}

fn no_right_to(path: &str) -> Obstacle {
    Obstacle {
        message: format!("this user has no right to open {path}"),
        help: "join the group that owns it, usually with `sudo usermod -aG render,video $USER`, and log in again".into(),
    }
}

fn not_passed_in(path: &str, error: &io::Error) -> Absence {
    Absence::NoGpu(match error.kind() {
        ErrorKind::NotFound => format!(
            "the machine has an AMD GPU, but there is no {path}, as in a container that was not given it"
        ),
        _ => format!(
            "the machine has an AMD GPU, but {path} is withheld, as in a job that did not ask for it"
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists a processor and three cards, whose render nodes 1 to 3 fail with these error numbers.
    fn list(errors: [i32; 3], variables: &[(&str, &str)]) -> Result<Vec<String>, Absence> {
        let nodes = tempfile::tempdir().unwrap();
        for (number, version) in [0, 90010, 110000, 90402].into_iter().enumerate() {
            let node = nodes.path().join(number.to_string());
            fs::create_dir_all(node.join("mem_banks/0")).unwrap();
            let properties = format!(
                "gfx_target_version {version}\ndrm_render_minor {number}\nunique_id {number}\n"
            );
            fs::write(node.join("properties"), properties).unwrap();
            fs::write(node.join("mem_banks/0/properties"), "size_in_bytes 4096\n").unwrap();
        }
        let machine = Machine {
            variable: &|name| Some(variables.iter().find(|pair| pair.0 == name)?.1.to_owned()),
            access: &|path| match path.strip_prefix("/dev/dri/renderD") {
                Some(minor) => match errors[minor.parse::<usize>().unwrap() - 1] {
                    0 => Ok(()),
                    error => Err(io::Error::from_raw_os_error(error)),
                },
                None => Ok(()),
            },
        };
        let describe = |gpu: Gpu| match &gpu.known_obstacle {
            Some(obstacle) => format!("{} {gpu}: {}", gpu.ordinal, obstacle.message),
            None => format!("{} {gpu} {}", gpu.ordinal, gpu.memory),
        };
        Ok(Vec::from_iter(
            machine.read(nodes.path())?.into_iter().map(describe),
        ))
    }

    #[test]
    fn lists_the_gpus_that_are_open_and_visible() {
        let list = |visible: Option<_>| {
            let variable = visible.map(|visible| ("ROCR_VISIBLE_DEVICES", visible));
            list([0, 0, libc::ENOENT], variable.as_slice()).unwrap()
        };
        assert_eq!(
            list(None),
            ["0 AMD GPU (gfx90a) 4096", "1 AMD GPU (gfx1100) 4096"]
        );
        assert_eq!(list(Some("1")), ["0 AMD GPU (gfx1100) 4096"]);
        assert_eq!(
            list(Some("GPU-0000000000000001")),
            ["0 AMD GPU (gfx90a) 4096"]
        );
    }

    #[test]
    fn a_locked_card_comes_after_those_that_rocr_numbers() {
        assert_eq!(
            list([libc::EACCES, libc::EPERM, 0], &[]).unwrap(),
            [
                "0 AMD GPU (gfx942) 4096",
                "1 AMD GPU (gfx90a): this user has no right to open /dev/dri/renderD1"
            ]
        );
        let withheld = list([libc::EPERM; 3], &[]).unwrap_err().to_string();
        assert!(withheld.contains("renderD1 is withheld"), "{withheld}");
    }

    #[test]
    fn an_override_renames_every_card_or_one() {
        let variables = [
            (OVERRIDE, "10.3.0"),
            ("HSA_OVERRIDE_GFX_VERSION_2", "9.0.10"),
            ("HSA_OVERRIDE_GFX_VERSION_3", "gfx1100"),
        ];
        assert_eq!(
            list([0; 3], &variables).unwrap(),
            [
                "0 AMD GPU (gfx1030) 4096",
                "1 AMD GPU (gfx90a) 4096",
                "2 AMD GPU (gfx942): HSA_OVERRIDE_GFX_VERSION_3=\"gfx1100\" is not a version, so ROCr does not start"
            ]
        );
    }
}
