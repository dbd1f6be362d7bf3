//! What every GPU's code goes through: the user's passes, the device libraries, and optimisation
//! of the whole.

use super::origins::Origins;
use super::support::Support;
use super::{Checks, Device, faults, late_passes, rust};
use crate::engine::{Arg, File, Input, Invocation, Job, Output, Plan, inputs, value};
use crate::ir::{self, by_value, calls, reflect, symbols, thread_state};
use crate::pipeline::passes::When;
use crate::pipeline::{self, export, plugins};
use crate::resolve::targets::GpuLibraries;
use offload_toolchain::{Arch, Diagnostic, Result, Tool};

value! {
    /// What differs between vendors on the way to the optimised module.
    #[derive(Clone)]
    pub(super) struct Dialect {
        /// How the names in the vendor's math library start.
        pub(super) math_prefix: &'static str,
        /// Runs on the whole module before it is optimised.
        pub(super) first_pass: &'static str,
        /// The functions that the driver supplies when it loads an image.
        pub(super) supplied: Vec<&'static str>,
        /// Metadata that an LLVM newer than the toolchain's would misread.
        pub(super) stale_metadata: Option<&'static str>,
        /// IR for what some device runtimes lack.
        pub(super) fallbacks: Option<&'static str>,
        /// A module that replaces the device runtime's `printf` and `assert`.
        pub(super) printing: Option<Input>,
        /// IR that replaces the device runtime's locks.
        pub(super) locks: Option<&'static str>,
        /// Leaves a step to `llc` that goes wrong in `opt` if parallel regions nest, or if calls are added later.
        pub(super) open_option: Option<&'static str>,
        /// Functions that take a struct by value need [`by_value`]'s care.
        pub(super) inlines_by_value_first: bool,
    }
}

pub(super) fn driver_flags(arch: Arch) -> Vec<String> {
    vec![format!("--offload-arch={arch}"), "-nogpulib".into()]
}

/// Returns text IR that is ready for code generation.
pub(super) fn plan(
    plan: &mut Plan,
    device: &Device<'_>,
    libraries: &GpuLibraries,
    dialect: &Dialect,
    support: Support,
) -> File {
    let (library, linked) = (device.library, device.plan_link(plan));
    let after_passes = device.passes().plan(plan, &linked, When::Early);
    export::plan_share(plan, device, &after_passes);

    // Kernels are simplified before they meet the runtime, as under clang's driver. A plugin may
    // add its passes to this pipeline.
    let simplified = device.file("simplified.bc");
    let simplify = Simplify {
        opt: optimiser(device, &simplified).args(plugins::options(library, "-load-pass-plugin=")),
        pipeline: format!("lto-pre-link<O{}>", level(device)),
        code: after_passes.input(),
        support,
        inlines_by_value_first: dialect.inlines_by_value_first,
    };
    device.step(plan, "optimise").call(simplify, Simplify::run);

    let (optimised, math) = (
        device.file("linked.optimized.ll"),
        libraries.math.as_deref().unwrap_or_default(),
    );
    let pass_runtimes = late_passes::runtimes(device);
    let open_option = dialect.open_option.filter(|_| !pass_runtimes.is_empty());
    // Imported machine code, a plugin or a late pass could do anything.
    let is_all_code =
        device.objects.is_empty() && library.plugins.is_empty() && !device.passes().any(When::Late);
    let link = LinkWhole {
        linker: library.tool(Tool::Link).arg("--suppress-warnings"),
        code: simplified.input(),
        all_code: is_all_code.then(|| after_passes.input()),
        device_runtime: libraries.device_runtime.input(),
        compute_capability: device.arch.compute_capability(),
        math: inputs(math),
        why_no_math: libraries.math.clone().err(),
        optimiser: optimiser(device, &optimised).arg("-S").args(open_option),
        finisher: for_gpu(library.tool(Tool::Opt), device).args(dialect.open_option),
        pipeline: format!("lto<O{}>", level(device)),
        optimised: optimised.output(),
        late_rust: device
            .late_rust()
            .map(|_| pipeline::rust::needs(device.arch).input()),
        pass_runtimes,
        dialect: dialect.clone(),
        checks: Checks::new(device),
    };
    device.step(plan, "link").call(link, LinkWhole::run);

    let finished = late_passes::plan(plan, device, dialect, &optimised);
    // Clang's link step adds the device runtime itself, and optimises the program as a whole.
    export::plan_ir(
        plan,
        device,
        if finished == optimised {
            &simplified
        } else {
            &finished
        },
        math,
    );
    rust::plan(plan, device, dialect, finished)
}

value! {
    struct Simplify {
        opt: Invocation,
        pipeline: String,
        code: Input,
        support: Support,
        inlines_by_value_first: bool,
    }
}

impl Simplify {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let (given, mut opt, mut first) = (job.read_text(&self.code)?, self.opt.clone(), "");
        let mut edited = self.support.add_to(job, &given)?;
        if self.inlines_by_value_first {
            let (marked, names) = by_value::mark(edited.as_deref().unwrap_or(&given));
            if !names.is_empty() {
                opt = opt.args(names.iter().flat_map(|name| out_of_line(name)));
                (edited, first) = (Some(marked), "always-inline,forceattrs,");
            }
        }
        let opt = opt.arg(format!("-passes={first}{}", self.pipeline));
        let Some(text) = edited else {
            return job.run(&opt.arg(&self.code));
        };
        let file = job.scratch("edited.ll");
        job.write(&file, text)?;
        job.run(&opt.arg(file))
    }
}

/// The options that make `forceattrs` keep a function from being inlined.
fn out_of_line(name: &str) -> [String; 2] {
    [
        format!("-force-remove-attribute={name}:alwaysinline"),
        format!("-force-attribute={name}:noinline"),
    ]
}

/// Below 2, AMD's code does not link and ptxas rejects some kernels, so debug builds get 2 as well.
pub(super) fn level(device: &Device<'_>) -> u32 {
    if device.flags().level == "3" { 3 } else { 2 }
}

/// `opt` or `llc`, for this GPU.
pub(super) fn for_gpu(tool: Invocation, device: &Device<'_>) -> Invocation {
    tool.arg(format!("-mcpu={}", device.arch))
        .args(device.flags().llvm_options())
}

/// `opt`, writing `output` and, if they are wanted, its remarks.
fn optimiser(device: &Device<'_>, output: &File) -> Invocation {
    let opt = for_gpu(device.library.tool(Tool::Opt), device).writing(output);
    if !device.flags().explains {
        return opt;
    }
    let remarks = Arg::option(
        "-pass-remarks-output=",
        output.with_ending("remarks").output(),
    );
    opt.arg(remarks).arg("-pass-remarks-filter=openmp-opt")
}

/// Runs `llc` with a back end's own options.
pub(super) fn plan_code(
    plan: &mut Plan,
    device: &Device<'_>,
    options: &[&str],
    ir: &File,
    output: &File,
) {
    let llc = for_gpu(device.last_tool(Tool::Llc), device).arg(format!("-O{}", level(device)));
    let llc = llc
        .args(options.iter().copied())
        .arg(ir.input())
        .writing(output);
    let data = (llc, ir.input(), Origins::new(device));
    (device.step(plan, "generate code for")).call(data, |(llc, ir, origins), job| {
        faults::run(job, llc, ir, origins)
    });
}

value! {
    /// Adds the device runtime and as much of the vendor's math library as the code calls, and optimises.
    struct LinkWhole {
        linker: Invocation,
        code: Input,
        /// The text that `code` was made from, if that shows all that can call the runtime.
        all_code: Option<Input>,
        device_runtime: Input,
        compute_capability: Option<u32>,
        math: Vec<Input>,
        why_no_math: Option<Diagnostic>,
        optimiser: Invocation,
        /// `opt`, with no output yet.
        finisher: Invocation,
        pipeline: String,
        optimised: Output,
        /// If Rust is still to come, the module that declares what it calls.
        late_rust: Option<Input>,
        /// The modules whose functions late passes may call.
        pass_runtimes: Vec<Input>,
        dialect: Dialect,
        checks: Checks,
    }
}

impl LinkWhole {
    fn run(&self, job: &mut Job<'_>) -> Result<()> {
        let whole = self.link_libraries(job)?;
        // The host finds the entries by name, and the runtime's plugin finds what is protected.
        let (kept, text) = (job.scratch("kept-symbols"), job.read_text(&whole)?);
        self.inform_runtime(job, &whole, &text)?;
        let protected = symbols::all(&text)
            .into_iter()
            .filter(|symbol| symbol.has("protected"));
        let for_rust = self.late_rust.as_ref().map(|file| job.read_text(file));
        let for_rust = for_rust.transpose()?.unwrap_or_default();
        let names = protected
            .map(|symbol| symbol.name.into_owned())
            .chain(symbols::declared(&for_rust).map(String::from))
            .chain(self.checks.entries(job)?)
            .chain(self.checks.needed_by_imports(job)?)
            .chain(late_passes::runtime_symbols(job, &self.pass_runtimes)?);
        job.write(&kept, Vec::from_iter(names).join("\n"))?;
        let kept = Arg::option("-internalize-public-api-file=", kept);
        let opt = self.optimiser.clone().arg(kept).arg(whole);
        // A `globaldce` before the pipeline would remove runtime functions that it adds calls to.
        let first = format!("-passes=internalize,{}", self.dialect.first_pass);
        match &calls::nesting_functions(&text)[..] {
            [] => job.run(&opt.arg(format!("{first},{}", self.pipeline)))?,
            nesting => self.optimise_nested(job, opt, &first, nesting)?,
        }
        if self.late_rust.is_none() {
            self.checks
                .module(job, &self.optimised, &self.dialect.supplied)?;
        }
        Ok(())
    }

    /// Tells the libraries in `whole`, whose text is `text`, their GPU and what the code never does.
    fn inform_runtime(&self, job: &mut Job<'_>, whole: &Output, text: &str) -> Result<()> {
        let proved = match &self.all_code {
            Some(code) => thread_state::prove(&job.read_text(code)?),
            None => Vec::new(),
        };
        let answered = (self.compute_capability).and_then(|number| reflect::answer(text, number));
        let told = thread_state::tell_runtime(answered.as_deref().unwrap_or(text), &proved);
        (told.or(answered)).map_or(Ok(()), |text| job.write(whole, text))
    }

    /// Nested regions make the runtime recursive. The inliner then grows it until the second run of
    /// `openmp-opt` takes for ever, so that pass runs once, with `nesting` kept out of line.
    fn optimise_nested(
        &self,
        job: &mut Job<'_>,
        opt: Invocation,
        first: &str,
        nesting: &[String],
    ) -> Result<()> {
        let attributes = nesting.iter().flat_map(|name| {
            let may_recurse = format!("-force-remove-attribute={name}:norecurse");
            out_of_line(name).into_iter().chain([may_recurse])
        });
        job.run(
            &opt.args(attributes)
                .arg(format!("{first},forceattrs,openmp-opt-postlink")),
        )?;
        let half = job.scratch("half-optimised.ll");
        job.write(&half, job.read(&self.optimised)?)?;
        let passes = format!("-passes={}", self.pipeline);
        let opt = self
            .finisher
            .clone()
            .args([&passes, "-openmp-opt-disable", "-S"]);
        job.run(&opt.arg(half).writing(&self.optimised))
    }

    fn link_libraries(&self, job: &mut Job<'_>) -> Result<Output> {
        let [with_runtime, with_math, fallbacks] =
            ["with-runtime.ll", "with-math.ll", "fallbacks.ll"].map(|name| job.scratch(name));
        let code = job.read(&self.code)?;
        let mentions = |names: &[&str]| names.iter().any(|name| ir::find(&code, name).is_some());
        let uses_math = mentions(&[self.dialect.math_prefix]);
        let mut first = self
            .linker
            .clone()
            .args([&self.code, &self.device_runtime])
            .writing(&with_runtime);
        if let Some(text) = self.dialect.fallbacks {
            job.write(&fallbacks, text)?;
            first = first.arg(fallbacks);
        }
        if let Some(printing) = &self.dialect.printing
            && mentions(&["printf", "__assert_fail"])
        {
            first = first.arg(Arg::option("--override=", printing));
        }
        if let Some(locks) = self.dialect.locks
            && mentions(&["omp_set_lock", "omp_test_lock"])
        {
            let file = job.scratch("locks.ll");
            job.write(&file, locks)?;
            first = first.arg(Arg::option("--override=", file));
        }
        job.run(&first.args((!uses_math).then_some("-S")))?;
        if !uses_math {
            return Ok(with_runtime);
        }
        if let Some(error) = &self.why_no_math {
            return Err(error.clone().context("it calls math functions"));
        }
        let second = self.linker.clone().arg(with_runtime).writing(&with_math);
        job.run(
            &second
                .args(["-S", "--only-needed", "--internalize"])
                .args(&self.math),
        )?;
        Ok(with_math)
    }
}
