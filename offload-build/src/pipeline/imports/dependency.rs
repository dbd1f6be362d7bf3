//! Takes from a dependency's shared device code just what this library calls.

use super::{edits, plan_failure};
use crate::engine::{Arg, File, Input, Job, Plan, inputs};
use crate::ir::names;
use crate::ir::symbols::{self, Symbol};
use crate::pipeline::{Module, Parts};
use crate::resolve::Library;
use offload_image::elf;
use offload_toolchain::{Arch, Diagnostic, Result, Tool};
use std::collections::BTreeSet;

pub(super) fn plan(plan: &mut Plan, library: &Library<'_>, arch: Arch, parts: &mut Parts) {
    for (index, dependency) in library.imports.dependencies.iter().enumerate() {
        let shared = match dependency.module(arch, &library.context.llvm) {
            Ok(path) => library.context.places.file(path),
            Err(error) => return plan_failure(plan, library, arch, error, parts),
        };
        let (links, origin) = (
            &dependency.links,
            format!("the device code of `{}`", dependency.links),
        );
        let task = format!("use {origin} for {arch}");
        let [wanted, taken] = ["wanted", "ll"]
            .map(|ending| File::built(format!("{arch}/dependency-{index}.{ending}")));

        // A step of its own, so that most edits leave the next one cached.
        let objects = parts.device_objects.get(&arch).into_iter().flatten();
        let own = parts
            .device_modules
            .get(&arch)
            .into_iter()
            .flatten()
            .chain(objects);
        let data = (
            links.clone(),
            inputs(own.map(|module| &module.file)),
            shared.input(),
            wanted.output(),
        );
        plan.step(&task)
            .arch(arch)
            .call(data, |(links, own, shared, wanted), job| {
                let names = wanted_names(job, own, links, &job.read_text(shared)?)?;
                job.write(wanted, Vec::from_iter(names).join("\n"))
            });

        let opt = (library
            .tool(Tool::Opt)
            .args(["-passes=internalize,globaldce", "-S"]))
        .arg(Arg::option("-internalize-public-api-file=", wanted.input()));
        let data = (links.clone(), opt, shared.input(), taken.output());
        plan.step(task)
            .arch(arch)
            .call(data, |(links, opt, shared, taken), job| {
                let (whole, part) = (job.scratch("whole.ll"), job.scratch("part.ll"));
                job.write(&whole, edits::without_roots(&job.read_text(shared)?))?;
                job.run(&opt.clone().arg(whole).writing(&part))?;
                let text = job.read_text(&part)?;
                match symbols::all(&text).iter().find(|symbol| is_state(symbol)) {
                    Some(global) => Err(duplicated(links, global, &text)),
                    None => job.write(taken, edits::adopt(&text)),
                }
            });
        parts.add_device_only(arch, Module::new(taken, origin.into()));
    }
}

/// What the library's own files need, and `shared` has.
fn wanted_names(
    job: &Job<'_>,
    files: &[Input],
    links: &str,
    shared: &str,
) -> Result<BTreeSet<String>> {
    let (mut needed, mut defined) = (BTreeSet::new(), BTreeSet::new());
    let mut note = |name: &str, is_defined| {
        if is_defined {
            &mut defined
        } else {
            &mut needed
        }
        .insert(name.to_owned())
    };
    for file in files {
        let bytes = job.read(file)?;
        match elf::symbols(&bytes) {
            Ok(all) => all
                .iter()
                .for_each(|symbol| _ = note(symbol.name, symbol.is_defined)),
            Err(_) => {
                let text = String::from_utf8_lossy(&bytes);
                let all = symbols::all(&text);
                for symbol in all.iter().filter(|symbol| !symbol.is_local()) {
                    note(
                        &symbol.name,
                        symbol.is_defined && !symbol.has("available_externally"),
                    );
                }
            }
        }
    }
    // A C++ header can define a variable for everyone who includes it.
    let is_in_both = |symbol: &&Symbol<'_>| {
        is_state(symbol)
            && !symbol.is_local()
            && !symbol.is_strong()
            && defined.contains(&*symbol.name)
    };
    if let Some(global) = symbols::all(shared).iter().find(is_in_both) {
        return Err(duplicated(links, global, shared));
    }
    Ok(symbols::exported(shared)
        .into_iter()
        .filter(|name| needed.contains(name) && !defined.contains(name))
        .collect())
}

/// Whether it is a variable of the user's that keeps its value from one region to the next.
fn is_state(symbol: &Symbol<'_>) -> bool {
    let is_compilers = symbol.name.starts_with('.') || symbol.name.starts_with("__omp_");
    let is_per_team = symbol.has("addrspace(3)");
    symbol.is_defined
        && !symbol.is_function
        && symbol.has("global")
        && !is_compilers
        && !is_per_team
}

fn duplicated(links: &str, global: &Symbol<'_>, text: &str) -> Diagnostic {
    let name = &global.name;
    let mut error = Diagnostic::new(format!("the device global `{name}` would be duplicated"))
        .note(format!(
            "`{links}` has a copy in its own image, and changes to one would not show in the other"
        ));
    error.notes.extend(
        symbols::users(text, name)
            .iter()
            .take(3)
            .map(|user| format!("it is used by {}", names::describe(user))),
    );
    error.help("make it `const`, or pass it to the function as an argument")
}
