use crate::tools::Tools;
use offload_image::archive::{self, Member};
use std::path::Path;

#[test]
fn reads_what_archivers_write() {
    for tools in Tools::each() {
        let long = "a_name_of_more_than_sixteen_letters.o";
        tools.write("a/same.o", "odd");
        tools.write("b/same.o", "even");
        let object = tools.make(long, "clang -c plain.c");
        let files = format!("a/same.o b/same.o {long}");
        tools.run(&format!("llvm-ar qcs gnu.a {files}"));
        tools.run(&format!("llvm-ar --format=bsd qcs bsd.a {files}"));
        tools.run(&format!("llvm-ar --thin qcs thin.a {files}"));
        tools.run_program(Path::new("ar"), &format!("qcs binutils.a {files}"));
        tools.run_program(Path::new("ar"), &format!("qcsT binutils-thin.a {files}"));

        let whole = [
            ("same.o", &b"odd"[..]),
            ("same.o", b"even"),
            (long, &object),
        ]
        .map(|(name, contents)| Member {
            name,
            contents: Some(contents),
        });
        let thin = ["a/same.o", "b/same.o", long].map(|name| Member {
            name,
            contents: None,
        });
        for (file, expected) in [
            ("gnu.a", whole),
            ("bsd.a", whole),
            ("binutils.a", whole),
            ("thin.a", thin),
            ("binutils-thin.a", thin),
        ] {
            assert_eq!(
                archive::read(&tools.read(file)).unwrap(),
                expected,
                "{file}"
            );
        }
    }
}

#[test]
fn linkers_find_members_through_our_index() {
    for tools in Tools::each() {
        tools.write(
            "outer.c",
            "int plain(void); int outer(void) { return plain() + 1; }",
        );
        tools.write(
            "main.c",
            "int outer(void); int main(void) { return outer() != 8; }",
        );
        tools.run("clang -c plain.c outer.c main.c");
        let (plain, outer) = (tools.read("plain.o"), tools.read("outer.o"));
        let members = [("é.o", &plain[..]), ("a long name, with spaces.o", &outer)];
        tools.write("lib.a", archive::write(&members).unwrap());
        assert_eq!(
            tools.run("llvm-ar t lib.a"),
            "é.o\na long name, with spaces.o\n"
        );
        let index = tools.run("llvm-nm --print-armap lib.a");
        assert!(
            index.starts_with("Archive map\nplain in é.o\nouter in a long name, with spaces.o\n\n"),
            "{index}"
        );
        for linker in ["bfd", "lld"] {
            tools.run(&format!("clang -fuse-ld={linker} main.o lib.a -o main"));
            tools.run_program(&tools.path("main"), "");
        }
    }
}

#[test]
fn an_archive_cut_between_members_is_refused() {
    let object = Tools::baseline().make("plain.o", "clang -c plain.c");
    let whole = archive::write(&[("a.o", &object), ("b.o", &object)]).unwrap();
    let error = archive::read(&whole[..whole.len() - object.len() - 60]).unwrap_err();
    assert!(error.to_string().starts_with("it is truncated"), "{error}");
}
