//! A new user's first hour, outside the checkout.

use crate::support::{Home, json};
use offload_tests::{root, run, scratch};
use std::fs;

#[test]
fn new_run_inspect_extract_ir_profile_bundle() {
    let home = Home::with_cuda();
    let created = run(&mut home.command(env!("CARGO"), "offload new journey")).ok();
    home.pin(
        "new",
        &(created.stderr + &String::from_utf8(home.read("journey/Cargo.toml")).unwrap()),
    );
    // With the workspace's versions, Cargo needs no network.
    fs::copy(root().join("Cargo.lock"), home.path("journey/Cargo.lock")).unwrap();
    home.link("journey/program", scratch().join("llvm-19/debug/journey"));
    let cargo = |args: &str| {
        let mut cargo = home.command(env!("CARGO"), args);
        run(cargo
            .current_dir(home.path("journey"))
            .env("OFFLOAD_ARCH", "sm_90,gfx90a,cpu"))
        .ok()
    };

    home.pin("run", &cargo("run").stdout);
    home.pin("inspect", &cargo("offload inspect program").stdout);
    let listing = cargo("offload inspect program --json");
    home.pin("inspect_json", &listing.stdout);

    let extracted = cargo("offload extract program -o images").stdout;
    home.pin("extract", &extracted);
    for (path, image) in extracted
        .lines()
        .zip(json(&listing)["images"].as_array().unwrap())
    {
        let alone = json(&cargo(&format!("offload inspect --json {path}")));
        for field in ["arch", "size", "kernels"] {
            assert_eq!(alone["images"][0][field], image[field], "{path}");
        }
    }

    home.pin(
        "ir",
        &cargo("offload ir vector_add --profile dev --arch cpu --stage front-end")
            .stdout
            .lines()
            .filter(|line| line.starts_with("define"))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    // Whether a wrapper copies on this device is its own affair.
    let profile = cargo("offload profile -- cargo run").stdout;
    home.pin("profile", profile.split("\n  copy").next().unwrap());

    let bundled = cargo("offload bundle --profile dev -o journey.tar").stderr;
    home.pin("bundle", bundled.rsplit_once(" (").unwrap().0);
    run(&mut home.command("tar", "-xf journey/journey.tar -C data")).ok();
    run(&mut home.command(home.path("data/journey/journey"), ""))
        .ok()
        .says(&["Added 1024 pairs"]);
    run(&mut home.offload("inspect data/journey"))
        .ok()
        .says(&["vector for sm_90"]);
}

#[test]
fn new_refuses_a_bad_name_and_a_folder_that_exists() {
    let home = Home::new();
    home.write("taken/src/main.rs", "mine");
    run(&mut home.offload("new taken"))
        .failed()
        .says(&["already exists"]);
    assert_eq!(home.read("taken/src/main.rs"), b"mine");
    run(&mut home.offload("new 3d")).failed().says(&["3d"]);
    assert!(!home.path("3d").exists());
    run(&mut home.offload("new fine --offload-path taken"))
        .failed()
        .says(&["is not a checkout of offload"]);
}

#[test]
fn a_machine_with_only_a_c_compiler_runs_a_new_project_on_the_portable_toolchain() {
    const HIDE: &str = r#"set -e
        for dir in /usr/lib/llvm-* /usr/include/c++; do mount -t tmpfs none "$dir"; done
        cp -a /usr/lib/gcc gcc; find gcc -name 'libstdc++*' -delete -o -name 'libatomic*' -delete
        mount --bind gcc /usr/lib/gcc
        cargo offload new bare; cd bare; cp "$LOCK" .; cargo run"#;
    let home = Home::with_portable();
    let mut shell = home.command("unshare", "--map-root-user --mount sh -c");
    shell
        .arg(HIDE)
        // With other versions, the dependencies would be compiled again.
        .env("LOCK", root().join("Cargo.lock"))
        .env_remove("OFFLOAD_LLVM")
        .env("OFFLOAD_ARCH", "sm_120,cpu");
    shell.env("CARGO_TARGET_DIR", offload_tests::scratch().join("no-llvm"));
    let gpu = offload_tests::FakeGpus::blackwell();
    run(&mut shell).ok().says(&["host-offload device"]);
    gpu.compute(&mut home.command(offload_tests::scratch().join("no-llvm/debug/bare"), ""));
}
