use crate::tools::Tools;
use offload_image::{elf, identify};
use offload_toolchain::Cuda;

#[test]
fn names_what_llvm_writes() {
    for tools in Tools::each() {
        let version = tools.llvm.version;
        let nvidia = "clang --target=nvptx64-nvidia-cuda -march=sm_80 --cuda-feature=+ptx80 -nogpulib plain.c";
        let amd = "clang --target=amdgcn-amd-amdhsa -nogpulib -c plain.c";
        let ir = format!("for nvptx64-nvidia-cuda (sm_80) from LLVM {version}");
        tools.write("main.c", "int main(void) {}");
        for (command, expected) in [
            (
                "clang -c plain.c".to_owned(),
                "an object file for x86_64".to_owned(),
            ),
            (
                "clang -shared plain.c".into(),
                "a shared library for x86_64".into(),
            ),
            ("clang main.c".into(), "a program for x86_64".into()),
            (
                "clang --target=aarch64-linux-gnu -c plain.c".into(),
                "an object file for aarch64".into(),
            ),
            (
                "clang --target=arm64-apple-macos -c plain.c".into(),
                "a Mach-O file, for macOS".into(),
            ),
            (
                "clang --target=i686-linux-gnu -c plain.c".into(),
                "a file that cannot be read, since it is a 32-bit ELF file".into(),
            ),
            (format!("{nvidia} -S"), "PTX for sm_80".into()),
            (
                format!("{nvidia} -emit-llvm -c"),
                format!("LLVM bitcode {ir}"),
            ),
            (
                format!("{nvidia} -emit-llvm -S"),
                format!("LLVM IR text {ir}"),
            ),
            (
                format!("{amd} -mcpu=gfx90a"),
                "a relocatable code object for gfx90a".into(),
            ),
            (
                format!("{amd} -mcpu=gfx942"),
                "a relocatable code object for gfx942".into(),
            ),
            (
                format!("{amd} -mcpu=gfx1152"),
                "a relocatable code object for gfx1152".into(),
            ),
        ] {
            assert_eq!(
                identify(&tools.make("output", &command)).to_string(),
                expected
            );
        }
    }
}

#[test]
fn names_cubins_and_lists_their_kernels() {
    let tools = Tools::baseline();
    let ptxas = Cuda::find(tools.llvm).unwrap().ptxas;
    tools.write(
        "k.ptx",
        ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry kernel() { ret; }\n",
    );
    for (flags, expected) in [
        ("-arch=sm_90", "a cubin for sm_90"),
        ("-arch=sm_90a", "a cubin for sm_90a"),
        ("-arch=sm_120", "a cubin for sm_120"),
        ("-arch=sm_80 -c", "a relocatable cubin for sm_80"),
    ] {
        tools.run_program(&ptxas, &format!("{flags} k.ptx -o k.cubin"));
        let cubin = tools.read("k.cubin");
        assert_eq!(identify(&cubin).to_string(), expected);
        assert!(
            elf::symbols(&cubin)
                .unwrap()
                .iter()
                .any(|symbol| symbol.name == "kernel" && symbol.is_function)
        );
    }
}

#[test]
fn names_what_is_not_code() {
    for (bytes, expected) in [
        (&b""[..], "an empty file"),
        (b"int main() {}", "plain text"),
        (b"\0\x01\x02", "binary data of an unknown format"),
        (b"!<thin>\n", "a thin archive"),
        (
            "\u{feff}; hi\r\ntarget triple = \"nvptx64\"\r\n".as_bytes(),
            "LLVM IR text for nvptx64",
        ),
        (
            b"BC\xc0\xde",
            "a file that cannot be read, since it is bitcode that ends before its module",
        ),
    ] {
        assert_eq!(identify(bytes).to_string(), expected);
    }
}
