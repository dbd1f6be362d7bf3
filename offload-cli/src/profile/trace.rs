//! Chrome's trace format, which Perfetto opens.

use super::event::{Event, Work, kernel_label};
use crate::ui;
use offload_toolchain::{Diagnostic, Result};
use serde_json::json;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

pub(super) struct Trace<'a> {
    path: &'a Path,
    file: BufWriter<File>,
    separator: &'static str,
}

impl<'a> Trace<'a> {
    pub(super) fn create(path: &'a Path) -> Result<Self> {
        let file = File::create(path).map_err(|error| Diagnostic::io("write", path, &error))?;
        let mut trace = Self {
            path,
            file: BufWriter::new(file),
            separator: "",
        };
        trace.write(r#"{"displayTimeUnit":"ns","traceEvents":["#)?;
        Ok(trace)
    }

    pub(super) fn add(&mut self, event: &Event) -> Result<()> {
        let device = event.device;
        let (category, name, args) = match event.work {
            Work::Kernel(symbol) => (
                "kernel",
                kernel_label(symbol),
                json!({ "device": device, "symbol": symbol }),
            ),
            Work::Copy {
                direction, bytes, ..
            } => (
                "copy",
                format!("copy {}", direction.words()),
                json!({ "device": device, "bytes": bytes }),
            ),
        };
        // A kernel's time may overlap its region's last copies in part, which slices of one track
        // must not. So each thread has a track for each category.
        let track = event.thread * 2 + u64::from(category == "copy");
        let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
        let slice = json!({
            "ph": "X", "cat": category, "name": name, "pid": event.process, "tid": track,
            "ts": microseconds(event.start), "dur": microseconds(event.nanoseconds), "args": args,
        });
        let separator = std::mem::replace(&mut self.separator, ",");
        self.write(&format!("{separator}\n{slice}"))
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.write("\n]}\n")?;
        self.file
            .flush()
            .map_err(|error| Diagnostic::io("write", self.path, &error))?;
        ui::status(
            "Wrote",
            format_args!("{}, which Perfetto opens", self.path.display()),
        );
        Ok(())
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.file
            .write_all(text.as_bytes())
            .map_err(|error| Diagnostic::io("write", self.path, &error))
    }
}
