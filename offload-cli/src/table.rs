//! Columns of text.

use crate::ui::{self, BOLD};
use std::fmt;

pub(crate) struct Table {
    /// The first row is the heading.
    rows: Vec<Vec<String>>,
    is_number: Vec<bool>,
}

impl Table {
    /// A heading that starts with `>` has its column aligned to the right.
    pub(crate) fn new(headings: &[&str]) -> Self {
        Self {
            rows: vec![
                headings
                    .iter()
                    .map(|heading| heading.trim_start_matches('>').to_owned())
                    .collect(),
            ],
            is_number: headings
                .iter()
                .map(|heading| heading.starts_with('>'))
                .collect(),
        }
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows
            .push(cells.into_iter().map(|cell| ui::printable(&cell)).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            self.rows
                .iter()
                .filter_map(|row| Some(row.get(column)?.chars().count()))
                .max()
        };
        let widths: Vec<_> = (0..self.is_number.len()).filter_map(width).collect();
        for (index, row) in self.rows.iter().enumerate() {
            let mut line = String::new();
            for ((cell, &width), &is_number) in row.iter().zip(&widths).zip(&self.is_number) {
                line += &if is_number {
                    format!("  {cell:>width$}")
                } else {
                    format!("  {cell:width$}")
                };
            }
            let style = if index == 0 {
                BOLD
            } else {
                anstyle::Style::new()
            };
            writeln!(f, "{style}{}{style:#}", line.trim_end())?;
        }
        Ok(())
    }
}
