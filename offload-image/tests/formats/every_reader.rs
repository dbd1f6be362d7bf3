//! Shared by the property tests and the fuzz target.

use offload_image::binary::OffloadBinary;
use offload_image::{archive, bundle, elf, fat, identify};

/// Gives `bytes` to every reader, and checks that what they accept can be written and read again.
pub(crate) fn check(bytes: &[u8]) {
    assert!(!identify(bytes).to_string().is_empty());
    let _ = (elf::symbols(bytes), elf::dynamic_symbols(bytes));
    let _ = (fat::read(bytes), fat::strip(bytes), fat::embed(bytes, &[]));
    let _ = elf::clang_version(bytes);
    // Many strings or entries may share their bytes, and writing would multiply them.
    let is_modest = |count: usize| count <= 8;
    for binary in OffloadBinary::parse_all(bytes).unwrap_or_default() {
        if is_modest(binary.strings.len()) {
            assert_eq!(
                OffloadBinary::parse_all(&binary.to_bytes()),
                Ok(vec![binary])
            );
        }
    }
    if let Ok(entries) = bundle::read(bytes)
        && is_modest(entries.len())
    {
        entries.iter().for_each(|entry| _ = entry.target());
        assert_eq!(bundle::read(&bundle::write_binary(&entries)), Ok(entries));
    }
    for member in archive::read(bytes).unwrap_or_default() {
        let _ = member.contents.map(fat::read);
    }
    if let Ok(mut editor) = elf::Editor::new(bytes) {
        for symbol in editor.symbols() {
            editor.rename(symbol.index, "renamed");
            editor.hide(symbol.index);
            editor.add_weak_alias(symbol.index, "alias");
        }
        editor.dissolve_comdats();
        let _ = editor.set_section(".data", b"new");
        editor.finish();
    }
}
