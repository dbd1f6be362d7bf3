//! Streams. Their work is done as late as it may be: when something waits for it.

use super::{Context, Driver, Handle};
use crate::machine::{Hardware, Launch};
use crate::status::{Checked, Result, Status};
use std::collections::{BTreeSet, VecDeque};
use std::io::Write;
use std::{ptr, slice};

pub(super) struct Stream {
    pub(super) gpu: usize,
    /// Whether it and the default stream wait for each other.
    is_blocking: bool,
    queue: VecDeque<Work>,
    /// How many pieces of work have left the queue.
    finished: usize,
    was_queried: bool,
    /// The kinds of launches and copies that it was given since its queue was last empty.
    pub(super) kinds: BTreeSet<&'static str>,
}

/// A point in a stream. An event that was never recorded is at the start of no stream.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub(super) gpu: usize,
    pub(super) stream: Handle,
    position: usize,
}

/// One side of a copy.
pub(super) enum Place {
    /// An address that this GPU can reach.
    Device(usize, u64),
    /// Host memory that the caller keeps alive until the stream finishes.
    Host(usize),
}

pub(super) enum Work {
    Write(Place, Vec<u8>),
    Copy { to: Place, from: Place, size: usize },
    Kernel(Launch),
    Wait(Event),
    Callback(Box<dyn FnOnce() + Send>),
}

/// Whether a handle is null, `CU_STREAM_LEGACY` or `CU_STREAM_PER_THREAD`.
pub(super) fn is_default(stream: Handle) -> bool {
    stream <= 2
}

impl Stream {
    pub(super) fn is_busy(&self) -> bool {
        !self.queue.is_empty()
    }
}

impl Event {
    pub(super) fn new(gpu: usize) -> Self {
        Self {
            gpu,
            stream: 0,
            position: 0,
        }
    }
}

impl Driver {
    pub(super) fn new_stream(&mut self, gpu: usize, is_blocking: bool) -> Handle {
        let handle = self.new_handle();
        let stream = Stream {
            gpu,
            is_blocking,
            queue: VecDeque::new(),
            finished: 0,
            was_queried: false,
            kinds: BTreeSet::new(),
        };
        self.streams.insert(handle, stream);
        handle
    }

    pub(super) fn stream_handle(&self, gpu: usize, stream: Handle) -> Handle {
        if is_default(stream) {
            self.gpus[gpu].context.default_stream
        } else {
            stream
        }
    }

    /// The point after all work that a stream has now.
    pub(super) fn end_of(&self, gpu: usize, stream: Handle) -> Event {
        let stream = self.stream_handle(gpu, stream);
        let Stream {
            finished, queue, ..
        } = &self.streams[&stream];
        Event {
            gpu,
            stream,
            position: finished + queue.len(),
        }
    }

    pub(super) fn busy_streams(&self, gpu: usize) -> impl Iterator<Item = (Handle, &Stream)> {
        let streams = self
            .streams
            .iter()
            .map(|(handle, stream)| (*handle, stream));
        streams.filter(move |(_, stream)| stream.gpu == gpu && stream.is_busy())
    }

    pub(super) fn enqueue(&mut self, gpu: usize, stream: Handle, work: Work) {
        let (handle, default) = (self.stream_handle(gpu, stream), self.stream_handle(gpu, 0));
        let mut waits = Vec::new();
        if self.streams[&handle].is_blocking {
            for (other, stream) in self.busy_streams(gpu) {
                if stream.is_blocking && (other == default) != (handle == default) {
                    waits.push(Work::Wait(self.end_of(gpu, other)));
                }
            }
        }
        let stream = self
            .streams
            .get_mut(&handle)
            .expect("the call was admitted");
        if !stream.is_busy() {
            stream.was_queried = false;
            stream.kinds.clear();
        }
        stream.queue.extend(waits.into_iter().chain([work]));
    }

    /// Says "not ready" once about unfinished work, and does that work when asked again.
    pub(super) fn query(&mut self, event: Event) -> Result {
        if let Some(stream) = self.streams.get_mut(&event.stream)
            && stream.finished < event.position
            && !std::mem::replace(&mut stream.was_queried, true)
        {
            return Err(Status::NOT_READY);
        }
        self.finish(event)
    }

    /// Does the work before an event.
    pub(super) fn finish(&mut self, event: Event) -> Result {
        while let Some(stream) = self.streams.get_mut(&event.stream)
            && stream.finished < event.position
            && let Some(work) = stream.queue.pop_front()
        {
            stream.finished += 1;
            if let Err(fault) = self.perform(event.gpu, work) {
                eprintln!("emulator: error on GPU {}: {}", event.gpu, fault.message);
                self.log(format_args!(
                    "error device={} code={}",
                    event.gpu, fault.status.0
                ));
                self.spoil(event.gpu, fault.status);
            }
        }
        self.gpus[event.gpu].context.error.map_or(Ok(()), Err)
    }

    pub(super) fn finish_all(&mut self, gpu: usize) -> Result {
        let ends = self
            .busy_streams(gpu)
            .map(|(stream, _)| self.end_of(gpu, stream));
        let mut ends = Vec::from_iter(ends);
        self.rng.shuffle(&mut ends);
        ends.into_iter().try_for_each(|end| self.finish(end))
    }

    pub(super) fn drop_work_of(&mut self, stream: Handle) {
        if let Some(stream) = self.streams.get_mut(&stream) {
            stream.finished += stream.queue.drain(..).count();
        }
    }

    pub(super) fn drop_all_work(&mut self, gpu: usize) {
        for stream in Vec::from_iter(self.busy_streams(gpu).map(|(stream, _)| stream)) {
            self.drop_work_of(stream);
        }
    }

    fn perform(&mut self, gpu: usize, work: Work) -> Checked {
        match work {
            Work::Write(to, bytes) => self.bytes_at(&to, bytes.len())?.copy_from_slice(&bytes),
            Work::Copy { to, from, size } => {
                let from = self.bytes_at(&from, size)?.to_vec();
                self.bytes_at(&to, size)?.copy_from_slice(&from);
            }
            Work::Kernel(launch) => self.run_kernel(gpu, &launch)?,
            // A failure there sticks to the event's own context.
            Work::Wait(event) => _ = self.finish(event),
            Work::Callback(callback) => callback(),
        }
        Ok(())
    }

    fn bytes_at(&mut self, place: &Place, size: usize) -> Checked<&mut [u8]> {
        match *place {
            Place::Device(gpu, address) => self.memory.bytes(gpu, address, size),
            Place::Host(address) => {
                let start = ptr::with_exposed_provenance_mut(address);
                // SAFETY: whoever asked for the copy has promised these bytes until it is done.
                Ok(unsafe { slice::from_raw_parts_mut(start, size) })
            }
        }
    }

    fn run_kernel(&mut self, gpu: usize, launch: &Launch) -> Checked {
        let (context, mut output) = (&mut self.gpus[gpu].context, Vec::new());
        let result = launch.run(Hardware {
            gpu,
            memory: &mut self.memory,
            rng: &mut self.rng,
            checks_races: self.checks_races,
            heap_limit: context.limit(Context::HEAP_SIZE),
            heap_used: &mut context.heap_used,
            output: &mut output,
        });
        if !output.is_empty() {
            // SAFETY: a null stream means all streams. What C has printed so far must come first.
            unsafe { libc::fflush(ptr::null_mut()) };
            let mut stdout = std::io::stdout().lock();
            let _ = stdout.write_all(&output).and_then(|()| stdout.flush());
        }
        let (instructions, kernel) = (result?, launch.name());
        self.log(format_args!(
            "ran device={gpu} kernel={kernel} instructions={instructions}"
        ));
        Ok(())
    }
}
