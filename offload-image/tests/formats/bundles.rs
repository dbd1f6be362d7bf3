use crate::tools::Tools;
use offload_image::bundle::{self, Entry};
use offload_image::{elf, fat};

const HOST: &str = "host-x86_64-unknown-linux-gnu-";
const DEVICES: [Entry; 2] = [
    Entry {
        id: "openmp-nvptx64-nvidia-cuda--sm_90",
        contents: b"no line break",
    },
    Entry {
        id: "openmp-amdgcn-amd-amdhsa--gfx90a:xnack-",
        contents: b"; two\n\nlines\n",
    },
];
const TYPES: [&str; 5] = ["ll", "s", "i", "bc", "o"];

fn targets() -> String {
    // LLVM 19 writes the final dash, but misreads it on its command line.
    let host = HOST.trim_end_matches('-');
    format!("-targets={host},{},{}", DEVICES[0].id, DEVICES[1].id)
}

fn host_code(tools: &Tools, kind: &str) -> Vec<u8> {
    match kind {
        "o" => tools.make("plain.o", "clang -c plain.c"),
        _ => b"the host\n".to_vec(),
    }
}

fn assert_is_host(found: &[u8], host: &[u8]) {
    match elf::symbols(host) {
        Ok(_) => assert_eq!(elf::symbols(found).unwrap()[0].name, "plain"),
        Err(_) => assert_eq!(found, host),
    }
}

#[test]
fn reads_what_the_bundler_writes() {
    for tools in Tools::each() {
        tools.write("0", DEVICES[0].contents);
        tools.write("1", DEVICES[1].contents);
        let bundler = format!(
            "clang-offload-bundler {} -input=host -input=0 -input=1 -output=bundle",
            targets()
        );
        for kind in TYPES {
            let host = host_code(&tools, kind);
            tools.write("host", &host);
            tools.run(&format!("{bundler} -type={kind}"));
            let bytes = tools.read("bundle");
            let contents = fat::read(&bytes).unwrap();
            assert_is_host(contents.host.unwrap(), &host);
            let images: Vec<_> = (contents.images.iter())
                .map(|image| {
                    (
                        image.triple.trim_end_matches("-unknown"),
                        &*image.arch,
                        &*image.bytes,
                    )
                })
                .collect();
            let expected = [
                ("nvptx64-nvidia-cuda", "sm_90", DEVICES[0].contents),
                ("amdgcn-amd-amdhsa", "gfx90a:xnack-", DEVICES[1].contents),
            ];
            assert_eq!(images, expected, "{kind}");
        }
        tools.run(&format!("{bundler} -type=bc -compress"));
        let error = fat::read(&tools.read("bundle")).unwrap_err().to_string();
        assert!(error.starts_with("it is a compressed bundle"), "{error}");
    }
}

#[test]
fn the_bundler_reads_what_we_write() {
    for tools in Tools::each() {
        for kind in TYPES {
            let host = host_code(&tools, kind);
            let entries = [
                Entry {
                    id: HOST,
                    contents: &host,
                },
                DEVICES[0],
                DEVICES[1],
            ];
            let bytes = match kind {
                "ll" => bundle::write_text(&entries, ";"),
                "s" => bundle::write_text(&entries, "#"),
                "i" => bundle::write_text(&entries, "//"),
                "bc" => bundle::write_binary(&entries),
                _ => bundle::write_object(&entries).unwrap(),
            };
            tools.write("bundle", bytes);
            tools.run(&format!(
                "clang-offload-bundler -unbundle -type={kind} {} -input=bundle \
                 -output=host.{kind} -output=0.{kind} -output=1.{kind}",
                targets()
            ));
            assert_is_host(&tools.read(&format!("host.{kind}")), &host);
            assert_eq!(tools.read(&format!("0.{kind}")), DEVICES[0].contents);
            assert_eq!(tools.read(&format!("1.{kind}")), DEVICES[1].contents);
        }
    }
}

#[test]
fn splits_every_spelling_of_a_target() {
    for (id, triple, arch) in [
        ("openmp-nvptx64", "nvptx64", ""),
        ("openmp-nvptx64-sm_70", "nvptx64", "sm_70"),
        (
            "openmp-nvptx64-nvidia-cuda-sm_80",
            "nvptx64-nvidia-cuda",
            "sm_80",
        ),
        (
            "openmp-nvptx64-nvidia-cuda-unknown-sm_90a",
            "nvptx64-nvidia-cuda-unknown",
            "sm_90a",
        ),
        (
            "hipv4-amdgcn-amd-amdhsa--gfx10-3-generic",
            "amdgcn-amd-amdhsa",
            "gfx10-3-generic",
        ),
        ("openmp-x86_64-pc-linux-gnu", "x86_64-pc-linux-gnu", ""),
        ("openmp-x86_64-pc-linux-gnu-", "x86_64-pc-linux-gnu", ""),
        (
            "openmp-x86_64-pc-linux-gnu-x86-64-v3",
            "x86_64-pc-linux-gnu",
            "x86-64-v3",
        ),
    ] {
        assert_eq!(Entry { id, contents: b"" }.target(), (triple, arch));
    }
}

#[test]
fn a_text_bundle_survives_an_editor() {
    let text = String::from_utf8(bundle::write_text(&DEVICES, ";")).unwrap();
    let edited = format!("\u{feff}{}", text.trim().replace('\n', "\r\n"));
    let entries = bundle::read(edited.as_bytes()).unwrap();
    assert_eq!(entries[0], DEVICES[0]);
    assert_eq!(entries[1].id, DEVICES[1].id);
}
