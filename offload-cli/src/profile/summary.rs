//! Totals for each kernel and each kind of copy.

use super::event::{Direction, Event, Work, kernel_label};
use crate::table::Table;
use crate::ui::{self, DOUBTFUL};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

/// Fewer copies than this are no habit, and a smaller range is usually a result or a parameter.
const HINT_COPIES: u64 = 3;
const HINT_BYTES: u64 = 4096;
const HINTS_SHOWN: usize = 3;

#[derive(Clone, Copy, Default, Serialize)]
struct Total {
    calls: u64,
    nanoseconds: u64,
}

impl Total {
    fn add(&mut self, event: &Event) {
        self.calls += 1;
        self.nanoseconds += event.nanoseconds;
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Range {
    process: u64,
    device: u64,
    direction: Direction,
    address: u64,
    bytes: u64,
}

#[derive(Default)]
pub(super) struct Summary {
    kernels: BTreeMap<(String, u64), Total>,
    copies: BTreeMap<Direction, (Total, u64)>,
    ranges: BTreeMap<Range, Total>,
}

#[derive(Serialize)]
pub(super) struct Report {
    kernels: Vec<KernelRow>,
    copies: Vec<CopyRow>,
    /// Here `bytes` is the size of one copy.
    repeated_copies: Vec<CopyRow>,
}

#[derive(Serialize)]
struct KernelRow {
    name: String,
    symbol: String,
    device: u64,
    #[serde(flatten)]
    total: Total,
}

#[derive(Serialize)]
struct CopyRow {
    direction: Direction,
    bytes: u64,
    #[serde(flatten)]
    total: Total,
}

impl Summary {
    pub(super) fn add(&mut self, event: &Event) {
        let Event {
            process, device, ..
        } = *event;
        match event.work {
            Work::Kernel(symbol) => self
                .kernels
                .entry((symbol.to_owned(), device))
                .or_default()
                .add(event),
            Work::Copy {
                direction,
                bytes,
                address,
            } => {
                let (total, all_bytes) = self.copies.entry(direction).or_default();
                total.add(event);
                *all_bytes += bytes;
                if bytes >= HINT_BYTES {
                    self.ranges
                        .entry(Range {
                            process,
                            device,
                            direction,
                            address,
                            bytes,
                        })
                        .or_default()
                        .add(event);
                }
            }
        }
    }

    pub(super) fn finish(self) -> Report {
        let kernel = |((symbol, device), total): ((String, u64), Total)| KernelRow {
            name: kernel_label(&symbol),
            symbol,
            device,
            total,
        };
        let repeated = self
            .ranges
            .into_iter()
            .filter(|(_, total)| total.calls >= HINT_COPIES);
        let mut report = Report {
            kernels: self.kernels.into_iter().map(kernel).collect(),
            copies: self
                .copies
                .into_iter()
                .map(|(direction, (total, bytes))| CopyRow {
                    direction,
                    bytes,
                    total,
                })
                .collect(),
            repeated_copies: repeated
                .map(
                    |(
                        Range {
                            direction, bytes, ..
                        },
                        total,
                    )| CopyRow {
                        direction,
                        bytes,
                        total,
                    },
                )
                .collect(),
        };
        report
            .kernels
            .sort_by_key(|row| Reverse(row.total.nanoseconds));
        report
            .repeated_copies
            .sort_by_key(|row| Reverse(row.bytes * row.total.calls));
        report
    }
}

impl Report {
    pub(super) fn is_empty(&self) -> bool {
        self.kernels.is_empty() && self.copies.is_empty()
    }
}

fn time(nanoseconds: u64) -> String {
    format!("{:.3} ms", nanoseconds as f64 / 1e6)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.kernels.is_empty() {
            let mut table = Table::new(&["kernel", ">device", ">calls", ">total", ">mean"]);
            for KernelRow {
                name,
                device,
                total,
                ..
            } in &self.kernels
            {
                table.row([
                    name.clone(),
                    device.to_string(),
                    total.calls.to_string(),
                    time(total.nanoseconds),
                    time(total.nanoseconds / total.calls),
                ]);
            }
            write!(f, "\n{table}")?;
        }
        if !self.copies.is_empty() {
            let mut table = Table::new(&["copy", ">calls", ">bytes", ">total", ">rate"]);
            for CopyRow {
                direction,
                bytes,
                total,
            } in &self.copies
            {
                let rate = format!(
                    "{:.2} GB/s",
                    *bytes as f64 / total.nanoseconds.max(1) as f64
                );
                table.row([
                    direction.words().to_owned(),
                    total.calls.to_string(),
                    ui::size(*bytes),
                    time(total.nanoseconds),
                    rate,
                ]);
            }
            write!(f, "\n{table}")?;
        }
        if self.repeated_copies.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "\n{DOUBTFUL}hint{DOUBTFUL:#}: the same memory is copied again and again"
        )?;
        for CopyRow {
            direction,
            bytes,
            total,
        } in self.repeated_copies.iter().take(HINTS_SHOWN)
        {
            writeln!(
                f,
                "  {} {}, {} times, in {}",
                ui::size(*bytes),
                direction.words(),
                total.calls,
                time(total.nanoseconds)
            )?;
        }
        if let Some(more @ 1..) = self.repeated_copies.len().checked_sub(HINTS_SHOWN) {
            writeln!(f, "  and {more} more")?;
        }
        writeln!(
            f,
            "help: keep it on the device, in a `DeviceBuffer` or a `target data` region"
        )
    }
}
