//! Planning, on a made-up toolchain. Nothing here needs a compiler.

use super::plan;
use crate::config::{Pass, Settings};
use crate::engine::{File, Plan};
use crate::resolve::{Library, made_up};
use std::collections::HashSet;

fn settings() -> Settings {
    Settings {
        files: vec!["a.c".into(), "b.cpp".into()],
        passes: vec![
            Pass::device("dce").only("gpu"),
            Pass::transform(|_| Ok(())).after_optimization(),
        ],
        share: Some("include".into()),
        export: Some("dist".into()),
        ..Settings::default()
    }
}

fn planned(checkout: &str, settings: &Settings) -> Plan {
    plan(&made_up::library(&made_up::context(checkout), settings))
}

/// The tasks whose keys would differ, if all their inputs were the same.
fn differences(a: &Plan, b: &Plan) -> Vec<String> {
    assert_eq!(a.steps.len(), b.steps.len());
    let pairs = a.steps.iter().zip(&b.steps);
    let differing = pairs.filter(|(a, b)| a.description.bytes != b.description.bytes);
    differing.map(|(step, _)| step.task.clone()).collect()
}

#[test]
fn each_file_is_written_once_and_before_it_is_read() {
    let (plan, mut written) = (planned("/one", &settings()), HashSet::<&File>::new());
    for step in &plan.steps {
        for input in &step.description.inputs {
            assert!(
                input.as_str().starts_with('/') || written.contains(input),
                "{}: {input}",
                step.task
            );
        }
        for output in &step.description.outputs {
            assert!(written.insert(output), "{}: {output}", step.task);
        }
    }
    for name in [
        "libk.a",
        "bindings.rs",
        "export.o",
        "sm_90/image",
        "gfx90a/shared.ll",
        "cpu/linked.o",
    ] {
        assert!(written.contains(&File::built(name)), "{name}");
    }
}

#[test]
fn keys_ignore_the_checkout_and_follow_each_setting() {
    let one = planned("/one", &settings());
    assert_eq!(
        differences(&one, &planned("/some/other", &settings())),
        [""; 0]
    );

    let mut with_option = settings();
    with_option.passes[0].options.push("-odd".into());
    assert_eq!(
        differences(&one, &planned("/one", &with_option)),
        ["run `dce` on `k` for sm_90", "run `dce` on `k` for gfx90a"]
    );

    // A path in a macro's value is the user's text.
    let [here, there] = ["/one", "/two"].map(|checkout| {
        let mut settings = settings();
        settings
            .device_flags
            .push(format!("-DDATA={checkout}/data").into());
        planned(checkout, &settings)
    });
    let changed = differences(&here, &there);
    assert!(
        changed.len() == 6
            && changed
                .iter()
                .all(|task| task.starts_with("ask clang how to compile")),
        "{changed:?}"
    );
}

/// From now on, the process dies if this thread asks about a file or starts a process.
fn forbid_files_and_processes() {
    use libc::*;
    let forbidden = [
        SYS_open,
        SYS_openat,
        SYS_stat,
        SYS_lstat,
        SYS_newfstatat,
        SYS_statx,
        SYS_access,
        SYS_faccessat,
        SYS_faccessat2,
        SYS_readlink,
        SYS_readlinkat,
        SYS_mkdir,
        SYS_mkdirat,
        SYS_clone,
        SYS_clone3,
        SYS_fork,
        SYS_vfork,
        SYS_execve,
    ];
    let instruction = |code: u32, jf, k| sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut filter = vec![instruction(BPF_LD | BPF_W | BPF_ABS, 0, 0)];
    for call in forbidden {
        filter.push(instruction(BPF_JMP | BPF_JEQ | BPF_K, 1, call as u32));
        filter.push(instruction(BPF_RET | BPF_K, 0, SECCOMP_RET_KILL_PROCESS));
    }
    filter.push(instruction(BPF_RET | BPF_K, 0, SECCOMP_RET_ALLOW));
    let program = sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    // SAFETY: the kernel copies the program, which outlives the call.
    unsafe {
        // Before it gives memory back, malloc reads a setting from a file.
        mallopt(M_TRIM_THRESHOLD, c_int::MAX);
        assert_eq!(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
    }
}

#[test]
fn planning_opens_no_file_and_starts_no_process() {
    let (context, settings) = (made_up::context("/one"), settings());
    let library: Library<'_> = made_up::with_every_input(made_up::library(&context, &settings));
    let count_steps = || {
        forbid_files_and_processes();
        Vec::from_iter(plan(&library).steps.into_iter().map(|step| step.task))
    };
    let tasks = std::thread::scope(|scope| scope.spawn(count_steps).join().unwrap());
    for task in [
        "compile Rust for gfx90a",
        "build the pass plugin pass.cpp",
        "import fat.ll for cpu",
    ] {
        assert!(tasks.iter().any(|known| known == task), "{task}: {tasks:?}");
    }
}
