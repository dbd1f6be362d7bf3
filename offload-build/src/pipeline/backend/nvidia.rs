//! NVIDIA GPUs, whose image is a cubin.

use super::gpu::{self, Dialect};
use super::origins::Origins;
use super::support::Support;
use super::{Backend, Checks, Device, cubins, faults};
use crate::engine::Plan;
use crate::resolve::Flags;
use crate::resolve::targets::NvidiaTools;
use offload_toolchain::{Arch, Llvm};

/// Where an ELF file says which version of its ABI it follows.
const ABI_VERSION_BYTE: usize = 8;

/// LLVM 21's device runtime has none. It is linked only if the name is still undefined.
const ASSERT: &str = "declare void @__assertfail(ptr, ptr, i32, ptr, i64)
declare void @llvm.trap()
define linkonce hidden void @__assert_fail(ptr %test, ptr %file, i32 %line, ptr %function) noreturn nounwind {
  call void @__assertfail(ptr %test, ptr %file, i32 %line, ptr %function, i64 1)
  call void @llvm.trap()
  unreachable
}";

pub(super) struct Nvidia<'a>(pub(super) &'a NvidiaTools);

// ptxas refuses full debug information for optimised code, so it gets line numbers at most.
impl Backend for Nvidia<'_> {
    fn driver_flags(&self, arch: Arch, flags: &Flags, _: &Llvm) -> Vec<String> {
        let mut own = gpu::driver_flags(arch);
        own.push(format!(
            "--cuda-feature=+ptx{}",
            self.0.cuda.ptx_version(arch)
        ));
        own.extend(flags.debug.then(|| "-gline-directives-only".to_owned()));
        own
    }

    fn import_options(&self) -> &'static [&'static str] {
        &["-strip-debug"]
    }

    fn plan_image(&self, plan: &mut Plan, device: &Device<'_>) {
        let NvidiaTools {
            libraries,
            cuda,
            ptxas,
            nvlink,
        } = self.0;
        let (arch, llvm) = (device.arch, &device.library.context.llvm);
        let dialect = Dialect {
            math_prefix: "__nv_",
            // libdevice asks for its other settings through calls that only this pass answers.
            first_pass: llvm.nvvm_reflect_pass(),
            supplied: vec!["vprintf", "malloc", "free", "__assertfail"],
            stale_metadata: None,
            fallbacks: Some(ASSERT),
            printing: None,
            locks: Some(include_str!("nvidia_locks.ll")),
            open_option: None,
            inlines_by_value_first: llvm.version.major >= 21,
        };
        let support = Support::new(device, self.driver_flags(arch, device.flags(), llvm), &[]);
        let (ir, ptx) = (
            gpu::plan(plan, device, libraries, &dialect, support),
            device.file("device.ptx"),
        );
        // Comments would hold paths, and ptxas rejects any that is not ASCII.
        let options = [
            &format!("-mattr=+ptx{}", cuda.ptx_version(arch)),
            "-asm-verbose=false",
            // For 128 bits it would call functions that no GPU has.
            "-expand-div-rem-bits=64",
            "-expand-fp-convert-bits=64",
        ];
        gpu::plan_code(plan, device, &options, &ir, &ptx);

        let nvlink = nvlink.as_ref().filter(|_| !device.objects.is_empty());
        let image = nvlink.map_or(device.image(), |_| device.file("device.cubin"));
        let ptxas = (ptxas
            .clone()
            .args(["-m64", "-O3", "--gpu-name", arch.name()]))
        .arg(ptx.input())
        .writing(&image)
        .args(nvlink.map(|_| "--compile-only"))
        .args(device.flags().debug.then_some("-lineinfo"));
        let too_new = (!llvm.runtime_loads_cubin_abi_8()).then(|| cuda.too_new_for(llvm));
        let culprits = (ir.input(), Origins::new(device));
        let checks = nvlink.is_none().then(|| Checks::new(device));
        let data = (ptxas, image.output(), too_new, checks, culprits);
        device.step(plan, "assemble").call(
            data,
            |(ptxas, image, too_new, checks, (ir, origins)), job| {
                faults::run(job, ptxas, ir, origins)?;
                match too_new {
                    Some(error) if job.read(image)?.get(ABI_VERSION_BYTE) >= Some(&8) => {
                        Err(error.clone())
                    }
                    _ => checks.iter().try_for_each(|it| it.image(job, image)),
                }
            },
        );
        if let Some(nvlink) = nvlink {
            cubins::plan_link(plan, device, nvlink, &image);
        }
    }
}
