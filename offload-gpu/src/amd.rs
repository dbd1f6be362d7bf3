//! Reads the topology that AMD's kernel driver publishes, which HSA numbers its agents by.

use crate::{Absence, Gpu, Vendor};
use std::fs;
use std::path::Path;

pub(crate) fn gpus() -> Result<Vec<Gpu>, Absence> {
    let visible = std::env::var(Vendor::Amd.visibility_variable()).ok();
    // A container sees every GPU in the topology, and can open only its own.
    let can_open = |minor| Path::new(&format!("/dev/dri/renderD{minor}")).exists();
    read(
        Path::new("/sys/class/kfd/kfd/topology/nodes"),
        visible.as_deref(),
        can_open,
    )
}

fn read(
    nodes: &Path,
    visible: Option<&str>,
    can_open: impl Fn(u64) -> bool,
) -> Result<Vec<Gpu>, Absence> {
    if !nodes.is_dir() {
        return Err(Absence::NoDriver(
            "there is no AMD driver (amdgpu with KFD)".into(),
        ));
    }
    let all = (0..)
        .map(|number| nodes.join(number.to_string()))
        .take_while(|node| node.is_dir());
    let mut found: Vec<_> = all.filter_map(|node| read_node(&node, &can_open)).collect();
    if let Some(visible) = visible {
        let pick = |choice: &str| match choice.trim().strip_prefix("GPU-") {
            Some(uuid) => found
                .iter()
                .find(|(id, _)| format!("{id:016x}").starts_with(uuid))
                .cloned(),
            None => found.get(choice.trim().parse::<usize>().ok()?).cloned(),
        };
        found = visible.split(',').map_while(pick).collect();
    }
    let gpus: Vec<_> = found
        .into_iter()
        .zip(0..)
        .map(|((_, gpu), ordinal)| Gpu { ordinal, ..gpu })
        .collect();
    if gpus.is_empty() {
        Err(Vendor::Amd.none_visible())
    } else {
        Ok(gpus)
    }
}

/// A node's unique id and its GPU, if it is one.
fn read_node(node: &Path, can_open: impl Fn(u64) -> bool) -> Option<(u64, Gpu)> {
    let property = |file: &str, key: &str| -> Option<u64> {
        let text = fs::read_to_string(node.join(file)).ok()?;
        text.lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok())
    };
    let version = property("properties", "gfx_target_version").filter(|version| *version != 0)?;
    property("properties", "drm_render_minor").filter(|minor| can_open(*minor))?;
    let chip = fs::read_to_string(node.join("name")).unwrap_or_default();
    let gpu = Gpu {
        vendor: Vendor::Amd,
        ordinal: 0,
        name: format!(
            "AMD {}",
            Some(chip.trim())
                .filter(|chip| !matches!(*chip, "" | "ip discovery"))
                .unwrap_or("GPU")
        ),
        arch: format!(
            "gfx{}{}{:x}",
            version / 10000,
            version / 100 % 100,
            version % 100
        ),
        memory: property("mem_banks/0/properties", "size_in_bytes").unwrap_or(0),
    };
    Some((property("properties", "unique_id").unwrap_or(0), gpu))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_the_gpus_that_are_open_and_visible() {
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
        let list = |visible| {
            let gpus = read(nodes.path(), visible, |minor| minor != 3).unwrap();
            gpus.iter()
                .map(|gpu| format!("{} {gpu} {}", gpu.ordinal, gpu.memory))
                .collect::<Vec<_>>()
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
}
