//! Starts each step when its inputs are ready and a core is free.

use super::{Plan, Run, jobserver};
use ::jobserver::Acquired;
use offload_toolchain::{Diagnostic, Result};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;
use std::thread;

/// A step's messages or error, or `None` if an error kept it from starting.
type StepResult = Option<Result<Vec<String>>>;

enum Event {
    Finished(usize, Result<Vec<String>>),
    Token(Acquired),
}

/// Which steps wait for which.
struct Graph {
    followers: Vec<Vec<usize>>,
    waiting_for: Vec<usize>,
    /// The longest chain of steps that follows each.
    chain: Vec<usize>,
    ready: Vec<usize>,
    results: Vec<StepResult>,
    has_failed: bool,
}

impl Graph {
    fn new(plan: &Plan) -> Self {
        let count = plan.steps.len();
        let (mut followers, mut waiting_for, mut chain) =
            (vec![Vec::new(); count], vec![0; count], vec![0; count]);
        let mut writers = HashMap::<_, usize>::new();
        for (index, step) in plan.steps.iter().enumerate() {
            for input in step
                .description
                .inputs
                .iter()
                .filter(|input| !input.is_outside())
            {
                let writer = writers
                    .get(input)
                    .unwrap_or_else(|| panic!("no earlier step writes {input}"));
                followers[*writer].push(index);
                waiting_for[index] += 1;
            }
            writers.extend(
                step.description
                    .outputs
                    .iter()
                    .map(|output| (output, index)),
            );
        }
        for index in (0..count).rev() {
            chain[index] = followers[index]
                .iter()
                .map(|follower: &usize| chain[*follower] + 1)
                .max()
                .unwrap_or(0);
        }
        let ready = (0..count)
            .filter(|index| waiting_for[*index] == 0)
            .collect();
        Self {
            followers,
            waiting_for,
            chain,
            ready,
            results: vec![None; count],
            has_failed: false,
        }
    }

    fn finish(&mut self, index: usize, result: Result<Vec<String>>) {
        self.has_failed |= result.is_err();
        self.results[index] = Some(result);
        for &follower in &self.followers[index] {
            self.waiting_for[follower] -= 1;
            if self.waiting_for[follower] == 0 {
                self.ready.push(follower);
            }
        }
    }
}

pub(super) fn run_all(run: &Run<'_>, plan: &Plan) -> Result<Vec<StepResult>> {
    let client = jobserver::client()?;
    let (sender, events) = mpsc::channel();
    let token_sender = sender.clone();
    let deliver = move |token: std::io::Result<Acquired>| {
        _ = token.map(|token| token_sender.send(Event::Token(token)))
    };
    let requester = client
        .clone()
        .into_helper_thread(deliver)
        .map_err(|error| jobserver::failure(&error))?;

    let mut graph = Graph::new(plan);
    // Steps that the cache does not have, with their keys. The last is the most urgent.
    let mut queue: Vec<(usize, String)> = Vec::new();
    let (mut held, mut requested) = (Vec::new(), 0);
    let mut cores_in_use = HashMap::new();
    thread::scope(|scope| {
        loop {
            while let Some(index) = graph.ready.pop().filter(|_| !graph.has_failed) {
                let step = &plan.steps[index];
                match run.key(step).map(|key| (run.restore(step, &key), key)) {
                    Ok((Some(messages), _)) => graph.finish(index, Ok(messages)),
                    Ok((None, key)) => {
                        let urgency = |index: usize| {
                            (
                                !plan.steps[index].is_wide,
                                graph.chain[index],
                                Reverse(index),
                            )
                        };
                        queue.insert(
                            queue.partition_point(|(other, _)| urgency(*other) < urgency(index)),
                            (index, key),
                        );
                    }
                    Err(error) => graph.finish(index, Err(error)),
                }
            }
            if graph.has_failed {
                queue.clear();
            }
            let mut busy: usize = cores_in_use.values().sum();
            while let Some((index, key)) = queue.pop_if(|_| busy <= held.len()) {
                let step = &plan.steps[index];
                let mut width = 1;
                if step.is_wide {
                    held.extend(
                        std::iter::from_fn(|| client.try_acquire().ok().flatten())
                            .take(jobserver::job_limit()),
                    );
                    let is_wide = |index: &usize| plan.steps[*index].is_wide;
                    let free = held.len() + 1 - busy;
                    let sharers = 1 + queue.iter().filter(|(it, _)| is_wide(it)).count();
                    if free == 1 && sharers == 1 && busy > 0 && !cores_in_use.keys().any(is_wide) {
                        queue.push((index, key));
                        break;
                    }
                    width = free.div_ceil(sharers);
                }
                cores_in_use.insert(index, width);
                busy += width;
                let sender = sender.clone();
                scope.spawn(move || {
                    let result =
                        panic::catch_unwind(AssertUnwindSafe(|| run.perform(step, &key, width)));
                    let panicked = |_| Err(Diagnostic::new("the step panicked, as shown above"));
                    let _ = sender.send(Event::Finished(index, result.unwrap_or_else(panicked)));
                });
            }
            if busy == 0 {
                break;
            }
            // Other crates' builds get the cores that are not in use.
            held.truncate(busy - 1);
            let narrow = queue
                .iter()
                .rev()
                .take(jobserver::job_limit())
                .filter(|(index, _)| !plan.steps[*index].is_wide)
                .count();
            while requested < narrow.min(jobserver::job_limit().saturating_sub(busy)) {
                requester.request_token();
                requested += 1;
            }
            match events.recv().expect("this thread holds a sender") {
                Event::Finished(index, result) => {
                    cores_in_use.remove(&index);
                    graph.finish(index, result);
                }
                Event::Token(token) => {
                    held.push(token);
                    requested -= 1;
                }
            }
        }
    });
    Ok(graph.results)
}
