//! What another build made of one source: its host code, and its code for each device.

use super::{Code, Device, Fit};
use crate::resolve::targets::{Target, Tools};
use offload_toolchain::{Diagnostic, Llvm, Result};

#[derive(Debug)]
pub(crate) struct ImportedSource {
    /// Its file, as errors name it.
    pub(crate) origin: String,
    /// An object or IR.
    pub(crate) host: Option<Code>,
    pub(in crate::resolve) devices: Vec<(Device, Code)>,
}

impl ImportedSource {
    pub(crate) fn has_device_code(&self) -> bool {
        !self.devices.is_empty()
    }

    pub(super) fn require_same_llvm(&self, llvm: &Llvm) -> Result<()> {
        let devices = self.devices.iter().map(|(_, code)| code);
        self.host
            .iter()
            .chain(devices)
            .try_for_each(|code| code.require_same_llvm(llvm))
    }

    /// Its IR or its objects for a target. A source that
    /// `ld -r` merged has several.
    pub(crate) fn code_for(&self, target: &Target, llvm: &Llvm) -> Result<Vec<&Code>> {
        let arch = target.arch;
        // Unlike a device library, a region was compiled with its GPU's own features and macros.
        let fit = |device: &Device| {
            device
                .fit(arch, llvm)
                .filter(|fit| !matches!(fit, Fit::Older(_)))
        };
        let best = self
            .devices
            .iter()
            .filter_map(|(device, _)| fit(device))
            .max();
        if best.is_none() && self.has_device_code() {
            let mut held =
                Vec::from_iter(self.devices.iter().map(|(device, _)| device.describe(llvm)));
            held.sort();
            held.dedup();
            let flag = if arch.is_gpu() {
                format!("--offload-arch={arch} -foffload-lto")
            } else {
                format!("-fopenmp-targets={}", llvm.host.triple)
            };
            return Err(
                Diagnostic::new(format!("{} has no code for {arch}", self.origin))
                    .note(format!("it has code for: {}", held.join(", ")))
                    .help(format!(
                        "make it again with `{flag}`, or name only what it has with `arch`"
                    )),
            );
        }
        let chosen = Vec::from_iter(
            self.devices
                .iter()
                .filter(|(device, _)| fit(device) == best)
                .map(|(_, code)| code),
        );
        let is_usable = |code: &Code| match &target.tools {
            _ if code.is_ir() => true,
            Tools::Cpu => code.is_native_object(llvm),
            Tools::Nvidia(tools) => code.is_relocatable_cubin() && tools.nvlink.is_some(),
            Tools::Amd(_) => false,
        };
        match chosen.iter().find(|code| !is_usable(code)) {
            Some(code) if code.is_relocatable_cubin() => Err(Diagnostic::new(format!(
                "{} is a cubin, and there is no nvlink to link it",
                code.origin
            ))
            .help("run `cargo offload setup --nvlink`, or make it again with `-foffload-lto`, which keeps the IR")),
            Some(code) if arch.is_gpu() => Err(code
                .is_not("LLVM IR")
                .help("GPU code is linked as IR: make it again with `-foffload-lto`")),
            Some(code) => Err(code
                .is_not("an object file or LLVM IR")
                .help("import what `clang -c` writes, before any link")),
            None => Ok(chosen),
        }
    }
}
