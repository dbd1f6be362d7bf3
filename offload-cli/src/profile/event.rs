//! One line that `recorder.c` wrote.

use crate::kernel::KernelName;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Direction {
    ToDevice,
    FromDevice,
    BetweenDevices,
}

impl Direction {
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::ToDevice => "to device",
            Self::FromDevice => "from device",
            Self::BetweenDevices => "between devices",
        }
    }
}

pub(super) enum Work<'a> {
    /// A kernel's symbol, or the place that launched it if offload's loader did not.
    Kernel(&'a str),
    /// The address is the host's, or the source's between two devices.
    Copy {
        direction: Direction,
        bytes: u64,
        address: u64,
    },
}

pub(super) struct Event<'a> {
    pub(super) work: Work<'a>,
    pub(super) process: u64,
    pub(super) thread: u64,
    pub(super) device: u64,
    pub(super) start: u64,
    pub(super) nanoseconds: u64,
}

impl<'a> Event<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.splitn(9, ' ');
        let kind = fields.next()?;
        let [process, thread, device, start, nanoseconds, bytes, address] =
            std::array::from_fn(|_| fields.next()?.parse().ok());
        let copy = |direction| {
            Some(Work::Copy {
                direction,
                bytes: bytes?,
                address: address?,
            })
        };
        let work = match kind {
            "kernel" => Work::Kernel(fields.next()?),
            "to-device" => copy(Direction::ToDevice)?,
            "from-device" => copy(Direction::FromDevice)?,
            "between-devices" => copy(Direction::BetweenDevices)?,
            _ => return None,
        };
        Some(Self {
            work,
            process: process?,
            thread: thread?,
            device: device?,
            start: start?,
            nanoseconds: nanoseconds?,
        })
    }
}

/// `function:line`.
pub(super) fn kernel_label(symbol: &str) -> String {
    KernelName::parse(symbol).map_or_else(|| symbol.to_owned(), |name| name.to_string())
}
