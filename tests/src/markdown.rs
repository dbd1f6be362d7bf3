//! The fenced code blocks of the manual.

use std::path::Path;

/// A fenced block.
pub struct Block {
    /// The text after the opening fence, such as `rust`.
    pub language: String,
    /// The line that the code starts on, from 1.
    pub line: usize,
    /// The lines between the fences.
    pub code: String,
}

impl Block {
    /// Every block of a Markdown text.
    pub fn all_in(markdown: &str) -> Vec<Self> {
        let mut blocks = Vec::new();
        let mut lines = markdown.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            if let Some(language) = line.trim().strip_prefix("```") {
                let inside = lines.by_ref().take_while(|(line, _)| line.trim() != "```");
                blocks.push(Self {
                    language: language.to_owned(),
                    line: number + 1,
                    code: inside.map(|(line, _)| format!("{line}\n")).collect(),
                });
            }
        }
        blocks
    }

    /// The file that its first line names, as in `// src/main.rs` or `# Cargo.toml`.
    pub fn path(&self) -> Option<&str> {
        let (comment, path) = self.code.lines().next()?.split_once(' ')?;
        let has_extension = Path::new(path)
            .extension()
            .is_some_and(|end| !end.is_empty());
        (matches!(comment, "//" | "#") && has_extension && !path.contains(' ')).then_some(path)
    }
}
