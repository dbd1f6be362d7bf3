use crate::tools::Tools;
use offload_image::binary::{ImageKind, OPENMP, OffloadBinary};
use offload_image::{Kind, Role, fat, identify};

pub(crate) fn binary<'a>(triple: &'a str, arch: &'a str, image: &'a [u8]) -> OffloadBinary<'a> {
    OffloadBinary {
        kind: ImageKind::Bitcode,
        producer: OPENMP,
        strings: vec![("triple", triple), ("arch", arch)],
        image,
    }
}

fn two_binaries() -> [OffloadBinary<'static>; 2] {
    [
        binary("nvptx64-nvidia-cuda", "sm_90", b"first"),
        binary("amdgcn-amd-amdhsa", "gfx90a:xnack+", b"the second"),
    ]
}

#[test]
fn reads_what_the_packager_writes() {
    for tools in Tools::each() {
        tools.write("a.bc", "first");
        tools.write("b.cubin", "the second");
        let packed = tools.make(
            "packed",
            "clang-offload-packager --image=file=a.bc,triple=nvptx64-nvidia-cuda,arch=sm_90,kind=openmp \
             --image=file=b.cubin,triple=amdgcn-amd-amdhsa,arch=gfx90a,kind=hip",
        );
        let kinds: Vec<_> = OffloadBinary::parse_all(&packed)
            .unwrap()
            .iter()
            .map(|binary| binary.kind)
            .collect();
        assert_eq!(kinds, [ImageKind::Bitcode, ImageKind::Cubin]);
        let contents = fat::read(&packed).unwrap();
        let images: Vec<_> = (contents.images.iter())
            .map(|image| {
                (
                    &*image.language,
                    &*image.triple,
                    &*image.arch,
                    &*image.bytes,
                )
            })
            .collect();
        assert_eq!(
            images,
            [
                ("openmp", "nvptx64-nvidia-cuda", "sm_90", &b"first"[..]),
                ("hip", "amdgcn-amd-amdhsa", "gfx90a", b"the second")
            ]
        );
        assert_eq!(contents.host, None);
    }
}

#[test]
fn the_packager_and_objdump_read_what_we_write() {
    for tools in Tools::each() {
        let binaries = two_binaries();
        let object = tools.make("plain.o", "clang -c plain.c");
        tools.write("fat.o", fat::embed(&object, &binaries).unwrap());
        tools.write(
            "packed",
            binaries.each_ref().map(OffloadBinary::to_bytes).concat(),
        );
        for input in ["fat.o", "packed"] {
            tools.run(&format!(
                "clang-offload-packager {input} --image=file={input}.0,arch=sm_90 \
                 --image=file={input}.1,triple=amdgcn-amd-amdhsa"
            ));
            assert_eq!(tools.read(&format!("{input}.0")), binaries[0].image);
            assert_eq!(tools.read(&format!("{input}.1")), binaries[1].image);
        }
        let listing = tools.run("llvm-objdump --offloading fat.o");
        let listing = listing.split_whitespace().collect::<Vec<_>>().join(" ");
        let expected = "IMAGE [0]: kind llvm ir arch sm_90 triple nvptx64-nvidia-cuda producer openmp \
             OFFLOADING IMAGE [1]: kind llvm ir arch gfx90a:xnack+ triple amdgcn-amd-amdhsa producer openmp";
        assert!(listing.ends_with(expected), "{listing}");
    }
}

#[test]
fn finds_the_image_that_the_packager_finds_in_everything_clang_writes() {
    for tools in Tools::each() {
        for (file, flags) in [
            ("fat.o", "-c"),
            ("lto.o", "-c -foffload-lto"),
            ("fat.bc", "-c -flto"),
        ] {
            let bytes = tools.fat(file, flags);
            let triple = tools.llvm.host.triple;
            tools.run(&format!(
                "clang-offload-packager {file} --image=file=image,triple={triple}"
            ));
            let images = fat::read(&bytes).unwrap().images;
            assert_eq!(images.len(), 1, "{file}");
            assert_eq!(images[0].triple, triple);
            assert!(*images[0].bytes == tools.read("image"), "{file}");
        }
        let text = tools.make("fat.ll", "llvm-dis fat.bc");
        assert!(
            fat::read(&text).unwrap().images == fat::read(&tools.read("fat.bc")).unwrap().images
        );

        // Only one version's package can install this link.
        std::os::unix::fs::symlink(&tools.llvm.libomp, tools.path("libomp.so")).unwrap();
        let linked = tools.fat("fat.so", "-shared -fPIC -L.");
        let images = fat::read(&linked).unwrap().images;
        assert!(matches!(
            identify(&images[0].bytes),
            Kind::Elf {
                role: Role::SharedLibrary,
                ..
            }
        ));
    }
}

#[test]
fn a_relocatable_link_keeps_every_image_and_stripping_hides_them() {
    for tools in Tools::each() {
        let object = tools.make("plain.o", "clang -c plain.c");
        tools.write("ours.o", fat::embed(&object, &two_binaries()).unwrap());
        tools.fat("theirs.o", "-c");
        let both = tools.make("both.o", "ld.lld -r ours.o theirs.o");
        assert_eq!(fat::read(&both).unwrap().images.len(), 3);

        let stripped = fat::strip(&both).unwrap();
        assert_eq!(fat::read(&stripped).unwrap().images, []);
        tools.write("stripped.o", stripped);
        tools.run("ld.lld -r stripped.o -o again.o");
        let listing = tools.run("llvm-objdump --offloading --syms again.o");
        assert!(
            listing.contains(" twice\n") && !listing.contains("IMAGE"),
            "{listing}"
        );
    }
}
