//! Device code that leaves the library: for dependent crates, and for clang's link step.

use super::super::export;
use super::Device;
use crate::foreign::shared;
use crate::plan::{File, Plan};
use offload_toolchain::Tool;

impl<'a> Device<'a> {
    pub(super) fn has_outlet(&self) -> bool {
        self.library.settings.share.is_some() || self.library.settings.export.is_some()
    }

    /// `ir` is the whole library's text IR, before optimisation.
    pub(super) fn plan_share(&self, plan: &mut Plan<'a>, ir: &File) {
        if self.library.settings.share.is_some() {
            let (input, output) = (ir.clone(), self.file(shared::MODULE));
            let step = self.step(plan, "share").reads([ir]).writes([&output]);
            step.call(move |job| job.write(&output, job.read(&input)?));
        }
    }

    pub(super) fn plan_export_objects(&self, plan: &mut Plan<'a>, objects: &[File]) {
        if self.library.settings.export.is_some() {
            let output = export::device_file(self.target.arch);
            let lld = self
                .library
                .tool(Tool::Lld)
                .args(["-r", "--threads=1", "-o", &output.0])
                .args(objects);
            self.step(plan, "export")
                .reads(objects)
                .writes([&output])
                .run(lld);
        }
    }

    /// Clang links a GPU's math library when it compiles, so its link step expects none to be missing.
    pub(super) fn plan_export_ir(&self, plan: &mut Plan<'a>, ir: &File, math: &[File]) {
        if self.library.settings.export.is_some() {
            let output = export::device_file(self.target.arch);
            let options = [
                "--suppress-warnings",
                "--only-needed",
                "--internalize",
                "-o",
                &output.0,
                &ir.0,
            ];
            let link = self.library.tool(Tool::Link).args(options).args(math);
            self.step(plan, "export")
                .reads([ir])
                .reads(math)
                .writes([&output])
                .run(link);
        }
    }
}
