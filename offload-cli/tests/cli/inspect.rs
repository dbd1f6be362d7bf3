//! `inspect` and `extract` on files that other tools made, and on damaged ones.

use crate::support::{Home, cuda, json};
use offload_image::binary::{ImageKind, OPENMP, OffloadBinary};
use offload_image::bundle::{self, Entry};
use offload_tests::run;

const SOURCE: &str = "template <class T> void norm_l2(T *x) {
#pragma omp target map(x[0 : 1])
  *x *= *x;
}
int main() { float x = 2; norm_l2(&x); }
";

/// A kernel with 64 bytes of stack and 256 of shared memory.
const PTX: &str = ".version 8.0
.target sm_80
.address_size 64
.visible .entry __omp_offloading_1_2_gather_l7(.param .u32 offset) {
  .local .align 4 .b8 stack[64];
  .shared .align 4 .b8 tile[256];
  .reg .u32 at, base, value;
  ld.param.u32 at, [offset];
  mov.u32 base, stack;
  add.u32 base, base, at;
  st.local.u32 [stack], at;
  st.local.u32 [stack+60], at;
  ld.local.u32 value, [base];
  st.volatile.shared.u32 [tile], value;
  ret;
}
";

/// Writes `gather.cubin`, and returns what ptxas says of it.
fn assemble(home: &Home, flags: &str) -> String {
    home.write("gather.ptx", PTX);
    run(&mut home.command(
        cuda().ptxas,
        &format!("-v {flags} gather.ptx -o gather.cubin"),
    ))
    .ok()
    .stderr
}

fn packaged(library: &str, arch: &str, image: &[u8]) -> Vec<u8> {
    let strings = vec![
        ("triple", "nvptx64-nvidia-cuda"),
        ("arch", arch),
        ("offload.library", library),
    ];
    OffloadBinary {
        kind: ImageKind::Cubin,
        producer: OPENMP,
        strings,
        image,
    }
    .to_bytes()
}

#[test]
fn reads_what_clang_makes() {
    let home = Home::new();
    home.write("norm.cpp", SOURCE);
    let gpus = "-fopenmp --offload-arch=sm_80,gfx90a -nogpulib -nogpuinc -foffload-lto norm.cpp";
    home.llvm("clang++", &format!("{gpus} -c -o gpus.o"));
    home.llvm(
        "clang++",
        "-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu norm.cpp -c -o cpu.o",
    );
    home.llvm(
        "clang++",
        "-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu cpu.o -o program",
    );
    home.llvm("llvm-ar", "rc libboth.a gpus.o norm.cpp cpu.o");
    home.llvm("llvm-ar", "rc --thin libthin.a cpu.o");
    let device = Entry {
        id: "openmp-nvptx64-nvidia-cuda--sm_80",
        contents: PTX.as_bytes(),
    };
    home.write("bundle", bundle::write_binary(&[device]));
    let inspect = |file: &str| {
        format!(
            "$ {file}\n{}\n",
            run(home.offload("inspect").arg(file)).ok().stdout
        )
    };
    home.pin(
        "inspect_clang",
        &["gpus.o", "program", "libboth.a", "libthin.a", "bundle"]
            .map(inspect)
            .concat(),
    );
}

#[test]
fn resources_are_those_that_ptxas_reports() {
    let home = Home::new();
    for flags in [
        "-arch sm_80",
        "-arch sm_90",
        "-arch sm_90 -c",
        "-arch sm_120",
    ] {
        let report = assemble(&home, flags);
        let listing = json(&run(&mut home.offload("inspect gather.cubin --json")).ok());
        let kernel = &listing["images"][0]["kernels"][0];
        assert_eq!(kernel["local_bytes"], 64);
        for (field, words) in [
            ("registers", "registers"),
            ("local_bytes", "bytes stack frame"),
            ("shared_bytes", "bytes smem"),
        ] {
            assert!(
                report.contains(&format!(" {} {words}", kernel[field])),
                "{kernel}\n{report}"
            );
        }
    }
}

#[test]
fn a_damaged_or_unrelated_file_gets_one_line() {
    let home = Home::new();
    assemble(&home, "-arch sm_90");
    let whole = packaged("library", "sm_90", &home.read("gather.cubin"));
    home.write("empty", "");
    home.write("text", "hello\n");
    home.write("cut", &whole[..whole.len() / 2]);
    home.write("archive", "!<arch>\nrubbish");
    home.link("plain", "/bin/sh");
    home.path("folder/nothing");
    let complaint = |file: &str| run(home.offload("inspect").arg(file)).failed().stderr;
    home.pin(
        "inspect_errors",
        &[
            "empty", "text", "cut", "archive", "plain", "folder", "absent",
        ]
        .map(complaint)
        .concat(),
    );

    for position in (0..whole.len()).step_by(17) {
        let mut damaged = whole.clone();
        damaged[position] ^= 0xff;
        home.write("damaged", damaged);
        let outcome = run(&mut home.offload("inspect damaged"));
        let expected_lines = usize::from(!outcome.status.success());
        assert!(
            matches!(outcome.status.code(), Some(0 | 1))
                && outcome.stderr.lines().count() == expected_lines,
            "byte {position}: {outcome}"
        );
    }
}

#[test]
fn extract_stays_in_its_folder_and_loses_nothing() {
    let home = Home::new();
    let absolute = home.path("absolute");
    let names = [
        ("../up", "sm_90"),
        (absolute.to_str().unwrap(), "../../sm_90"),
        ("twin", "sm_90"),
        ("twin", "sm_90"),
        ("..", ""),
    ];
    home.write(
        "packed",
        Vec::from_iter(
            names
                .iter()
                .zip(1u8..)
                .flat_map(|((library, arch), byte)| packaged(library, arch, &[0, byte])),
        ),
    );
    let written = run(&mut home.offload("extract packed -o out")).ok().stdout;
    assert_eq!(
        Vec::from_iter(written.lines().map(|path| home.read(path)[1])),
        [1, 2, 3, 4, 5]
    );
    assert_eq!(home.path("out").read_dir().unwrap().count(), names.len());
    assert_eq!(home.dir().read_dir().unwrap().count(), 2);

    home.write("precious", "mine");
    home.link("again/twin.sm_90.bin", "../precious");
    run(&mut home.offload("extract packed -o again"))
        .failed()
        .says(&["twin.sm_90.bin exists", "--force"]);
    run(&mut home.offload("extract packed -o again --force")).ok();
    assert_eq!(home.read("precious"), b"mine");
    run(&mut home.offload("extract packed --arch gfx90a"))
        .failed()
        .says(&["has no image for gfx90a"]);
}
