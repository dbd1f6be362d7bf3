//! The headers of `header` and `marks`, which are read by themselves.

use super::Reader;
use crate::engine::{File, Input, Invocation, Job, Output, Plan, inputs, value};
use crate::ir::summary::Summary;
use crate::resolve::{Language, Library, Source};
use offload_bindings::Compiled;
use offload_toolchain::{Result, Tool};

value! {
    struct Read {
        reader: Reader,
        clang: Invocation,
        /// Its name does not say that it is C.
        is_taken_for_c: bool,
        header_names: String,
        /// The header, and those that the build makes.
        files: Vec<Input>,
        /// Those of the imports.
        summaries: Vec<Input>,
        interface: Output,
    }
}

/// Returns the interface of each header of marks, and of each other header.
pub(in crate::pipeline) fn plan(
    plan: &mut Plan,
    library: &Library<'_>,
    generated: &[File],
    of_imports: &[File],
) -> [Vec<File>; 2] {
    let mut plan_one = |header: &Source, ending, run, summaries| {
        let interface = File::built(format!("{}/{ending}", library.folder_of(&header.name)));
        let own = library.context.places.file(&*header.path);
        let read = Read {
            reader: Reader::new(library, header, &[]),
            clang: library.tool(Tool::Clang).in_package(),
            is_taken_for_c: header.flags.language == Language::C,
            header_names: library.header_names.clone(),
            files: inputs(generated.iter().chain([&own])),
            summaries: inputs(summaries),
            interface: interface.output(),
        };
        plan.step(format!("read {}", header.path)).call(read, run);
        interface
    };
    type Run = fn(&Read, &mut Job<'_>) -> Result<()>;
    let mut plan_all = |headers: &[Source], ending, run: Run, summaries| {
        Vec::from_iter(
            headers
                .iter()
                .map(|it| plan_one(it, ending, run, summaries)),
        )
    };
    [
        plan_all(&library.marks, "marks", Read::marks, of_imports),
        plan_all(&library.headers, "header", Read::declarations, &[]),
    ]
}

impl Read {
    /// Has clang check the header, and list what it includes in the way that `option` says.
    fn list(&self, job: &mut Job<'_>, options: &[&str]) -> Result<Output> {
        let (rule, reader) = (job.scratch("d"), &self.reader);
        let clang = self.clang.clone().args(&reader.flags).arg(&reader.source);
        let clang = clang
            .args(options.to_vec())
            .args(["-w", "-MT", "header", "-MF"]);
        let result = job.run(&clang.arg(job.absolute(&rule)));
        result.map_err(|error| match self.is_taken_for_c {
            true => error.help("it must compile by itself, as C. Give a header of its own, `.hpp` for C++, that includes what it needs and then this one"),
            false => error.help("it must compile by itself. Give a header of your own that includes what it needs and then this one"),
        })?;
        Ok(rule)
    }

    fn check(&self, job: &mut Job<'_>) -> Result<()> {
        let rule = self.list(job, &["-fsyntax-only", "-MD"])?;
        job.depend_on_rule(&rule).map(drop)
    }

    fn marks(&self, job: &mut Job<'_>) -> Result<()> {
        self.check(job)?;
        let mut summary = Summary {
            compiled: Compiled {
                has_marks: true,
                is_header_of_marks: true,
                ..Compiled::default()
            },
            ..Summary::default()
        };
        for file in &self.summaries {
            summary
                .functions
                .extend(job.load::<Summary>(file)?.functions);
        }
        let scan = |header: offload_bindings::Source| offload_bindings::scan(header, None);
        job.write(&self.interface, self.reader.read(job, &summary, scan)?)
    }

    fn declarations(&self, job: &mut Job<'_>) -> Result<()> {
        self.check(job)?;
        let rule = self.list(job, &["-MM"])?;
        let (files, folder) = (job.read_rule(&rule)?, job.path(&job.scratch("header")));
        let scan =
            |it: offload_bindings::Source| offload_bindings::scan_header(it, &files, &folder);
        job.write(
            &self.interface,
            self.reader.read(job, &Summary::default(), scan)?,
        )
    }
}
