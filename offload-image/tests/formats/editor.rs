use crate::tools::Tools;
use offload_image::elf::{self, Editor};
use offload_image::fat;

const LIBRARY: &str = r#"
template <class T> T next() { static T count; return count += STEP; }
extern "C" {
int step() { return next<int>(); }
thread_local int own;
extern int (*const table)() = step;
__attribute__((section(".label"))) char label[1] = {1};
}
"#;

fn library(tools: &Tools, step: u32) -> Vec<u8> {
    tools.write("library.cpp", LIBRARY);
    tools.run(&format!("clang -fPIC -DSTEP={step} -c library.cpp"));
    tools.make("merged.o", "ld.lld -r library.o")
}

#[test]
fn describes_symbols() {
    let object = library(&Tools::baseline(), 1);
    let symbols = elf::symbols(&object).unwrap();
    let facts = |name| {
        let symbol = symbols.iter().find(|symbol| symbol.name == name).unwrap();
        (
            symbol.is_defined,
            symbol.is_weak,
            symbol.is_function,
            symbol.is_writable,
            symbol.section,
        )
    };
    assert_eq!(facts("step"), (true, false, true, false, ".text"));
    assert_eq!(facts("table"), (true, false, false, false, ".data.rel.ro"));
    assert_eq!(facts("own"), (true, false, false, true, ".tbss"));
    assert_eq!(
        facts("_ZZ4nextIiET_vE5count"),
        (true, true, false, true, ".bss._ZZ4nextIiET_vE5count")
    );
    assert_eq!(facts("__tls_get_addr"), (false, false, false, false, ""));
}

#[test]
fn two_edited_libraries_keep_their_own_code() {
    for tools in Tools::each() {
        for (name, step) in [("a", 1), ("b", 10)] {
            let object = library(&tools, step);
            let mut editor = Editor::new(&object).unwrap();
            for symbol in editor.symbols().iter().filter(|symbol| symbol.is_defined) {
                editor.rename(symbol.index, &format!("{}_{name}", symbol.name));
                editor.hide(symbol.index);
                editor.add_weak_alias(symbol.index, symbol.name);
                if symbol.name == "label" {
                    editor.set_value(symbol.index, 4);
                }
            }
            editor.dissolve_comdats();
            editor
                .set_section(".label", format!("the {name} library\0").as_bytes())
                .unwrap();
            let refusal = editor.set_section(".text", b"").unwrap_err();
            assert_eq!(refusal.to_string(), "its section `.text` has relocations");
            let edited = editor.finish();
            let symbols = elf::symbols(&edited).unwrap();
            let alias = symbols.iter().find(|symbol| symbol.name == "step").unwrap();
            assert!(alias.is_weak && alias.is_function && !alias.is_hidden);
            assert!(
                symbols
                    .iter()
                    .any(|symbol| symbol.name == format!("step_{name}") && symbol.is_hidden)
            );
            tools.write(&format!("{name}.o"), edited);
        }
        tools.write(
            "main.c",
            r#"#include <stdio.h>
            int step_a(void), step_b(void), step(void);
            extern char label[], label_b[];
            int main(void) {
              int a = step_a(), b = step_b(), first = step();
              printf("%d %d %d, %s, %s", a, b, first, label, label_b);
            }"#,
        );
        for linker in ["bfd", "lld"] {
            tools.run(&format!("clang -fuse-ld={linker} main.c a.o b.o -o main"));
            assert_eq!(
                tools.run_program(&tools.path("main"), ""),
                "1 10 2, the a library, b library"
            );
        }
    }
}

#[test]
fn edits_an_object_with_more_sections_than_a_header_can_count() {
    let tools = Tools::baseline();
    let source: String = (0..66_000)
        .map(|n| format!(".section .data.{n},\"aw\"\n.globl v{n}\nv{n}: .long {n}\n"))
        .collect();
    tools.write("many.s", source);
    let object = tools.make("many.o", "clang -c many.s");
    let mut editor = Editor::new(&object).unwrap();
    let last = editor
        .symbols()
        .into_iter()
        .find(|symbol| symbol.name == "v65999")
        .unwrap();
    editor.add_weak_alias(last.index, "alias");
    let edited = fat::embed(
        &editor.finish(),
        &[crate::fat::binary("nvptx64", "sm_90", b"code")],
    )
    .unwrap();
    tools.write("edited.o", edited);
    let listing = tools.run("llvm-objdump --syms --offloading edited.o");
    let alias = listing
        .lines()
        .find(|line| line.ends_with(" alias"))
        .unwrap();
    assert!(
        alias.contains(".data.65999") && listing.contains("sm_90"),
        "{alias}"
    );
}
