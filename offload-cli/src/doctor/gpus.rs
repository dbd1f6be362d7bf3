//! Checks of drivers and GPUs, and of whether code fits them.

use super::check::{Check, Status};
use crate::inspect::images_in;
use offload_gpu::{Absence, Gpu, Vendor, fit};
use offload_toolchain::{Arch, Diagnostic, Llvm, Result, env};
use std::collections::BTreeMap;
use std::path::Path;

pub(super) struct Gpus([(Vendor, std::result::Result<Vec<Gpu>, Absence>); 2]);

impl Gpus {
    pub(super) fn survey() -> Self {
        Self([Vendor::Nvidia, Vendor::Amd].map(|vendor| (vendor, vendor.gpus())))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Gpu> {
        self.0.iter().flat_map(|(_, gpus)| gpus.iter().flatten())
    }

    /// The names in `OFFLOAD_ARCH`, or the default, with `native` spelt out.
    pub(super) fn arch_names(&self) -> Vec<String> {
        let setting = env::text("OFFLOAD_ARCH").unwrap_or_else(|| "native,cpu".to_owned());
        let mut names = Vec::new();
        for name in setting
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
        {
            match name {
                "native" => names.extend(self.all().map(|gpu| gpu.arch.clone())),
                _ => names.push(name.to_owned()),
            }
        }
        names
    }

    /// What a build here would make code for.
    pub(super) fn archs_to_build(&self) -> Result<Vec<Arch>> {
        self.arch_names().iter().map(|name| name.parse()).collect()
    }

    pub(super) fn checks(&self, llvm: Option<&Llvm>) -> Vec<Check> {
        let mut checks = Vec::new();
        for (vendor, gpus) in &self.0 {
            match gpus {
                Ok(gpus) => checks.extend(gpus.iter().map(|gpu| self.check_gpu(gpu, llvm))),
                Err(absence) => checks.push(check_absence(*vendor, absence)),
            }
        }
        checks
    }

    fn check_gpu(&self, gpu: &Gpu, llvm: Option<&Llvm>) -> Check {
        let obstacle = || {
            let obstacle = gpu.obstacle(llvm.is_some_and(Llvm::runtime_reads_last_isa))?;
            Some(Diagnostic::new(obstacle.message).help(obstacle.help))
        };
        match no_image("OFFLOAD_ARCH asks for", &self.arch_names(), gpu).or_else(obstacle) {
            Some(error) => Check::error("GPU", error),
            None => Check::ok(
                "GPU",
                format!(
                    "{gpu}, {}, number {} of its driver",
                    crate::ui::size(gpu.memory),
                    gpu.ordinal
                ),
            ),
        }
    }

    pub(super) fn check_program(&self, program: &Path) -> Result<Vec<Check>> {
        let mut libraries = BTreeMap::<_, Vec<_>>::new();
        for image in images_in(program)? {
            let name = image
                .library
                .map_or_else(|| program.display().to_string(), |name| format!("`{name}`"));
            // AMD's architectures may be followed by features.
            libraries
                .entry(name)
                .or_default()
                .extend(image.arch.split(':').next().map(str::to_owned));
        }
        let mut checks = Vec::new();
        for (name, archs) in libraries {
            let has = format!("{name} has code for");
            let mut errors: Vec<_> = self
                .all()
                .filter_map(|gpu| no_image(&has, &archs, gpu))
                .collect();
            if self.all().next().is_none() && !archs.iter().any(|arch| arch == "cpu") {
                let message = format!("{has} {}, and this machine shows no GPU", archs.join(", "));
                errors.push(
                    Diagnostic::new(message)
                        .help(format!("build with OFFLOAD_ARCH={},cpu", archs.join(","))),
                );
            }
            if errors.is_empty() {
                checks.push(Check::ok("program", format!("{has} {}", archs.join(", "))));
            }
            checks.extend(
                errors
                    .into_iter()
                    .map(|error| Check::error("program", error)),
            );
        }
        Ok(checks)
    }
}

fn no_image(subject: &str, archs: &[String], gpu: &Gpu) -> Option<Diagnostic> {
    archs
        .iter()
        .all(|arch| fit(arch, &gpu.arch).is_none())
        .then(|| {
            Diagnostic::new(format!(
                "{subject} {}, and none of that runs on {gpu}",
                archs.join(", ")
            ))
            .help(format!(
                "build with OFFLOAD_ARCH={},{}",
                gpu.arch,
                archs.join(",")
            ))
        })
}

fn check_absence(vendor: Vendor, absence: &Absence) -> Check {
    let finding = Diagnostic::new(absence.to_string());
    match absence {
        Absence::Broken(_) => Check::error(
            "driver",
            finding.help(format!("repair or reinstall the {vendor} driver")),
        ),
        Absence::Hidden(_) => Check::new(
            "GPU",
            Status::Absent,
            finding.help(format!("unset {}", vendor.visibility_variable())),
        ),
        Absence::NoGpu(_) => Check::new("GPU", Status::Absent, finding),
        Absence::NoDriver(_) => Check::new("driver", Status::Absent, finding),
    }
}
