//! Calls that a test has asked to fail, through `FAKE_CUDA_FAIL`.

use super::{api, settings};
use crate::status::Status;
use std::ops::RangeInclusive;

const VARIABLE: &str = "FAKE_CUDA_FAIL";

#[derive(Default)]
pub(super) struct Failures {
    text: String,
    rules: Vec<Rule>,
}

/// `FUNCTION=CODE[@N|@N+][/DEVICE]`
struct Rule {
    function: String,
    status: Status,
    /// Which of the calls that it matches fail, counted from 1.
    failing: RangeInclusive<u64>,
    gpu: Option<usize>,
    calls: u64,
}

impl Failures {
    /// Counts a call, and returns the error that it must give.
    pub(super) fn of_call(&mut self, function: &str, gpu: Option<usize>) -> Option<Status> {
        let text = settings::text(VARIABLE).unwrap_or_default();
        if text != self.text {
            *self = Self::parse(text).unwrap_or_else(|problem| settings::reject(VARIABLE, problem));
        }
        self.count(function, gpu)
    }

    fn parse(text: String) -> Result<Self, String> {
        let rules = text.split_terminator(',').map(|text| {
            let rule = Rule::parse(text.trim());
            let rule = rule.ok_or(format!("`{text}` is not FUNCTION=CODE[@N|@N+][/DEVICE]"))?;
            if !api::has_function(&rule.function) {
                return Err(format!(
                    "`{}` is not a function's name without _v2",
                    rule.function
                ));
            }
            Ok(rule)
        });
        let rules = rules.collect::<Result<_, _>>()?;
        Ok(Self { text, rules })
    }

    fn count(&mut self, function: &str, gpu: Option<usize>) -> Option<Status> {
        let mut status = None;
        for rule in &mut self.rules {
            if rule.function == function && rule.gpu.is_none_or(|only| gpu == Some(only)) {
                rule.calls += 1;
                status = status.or(rule.failing.contains(&rule.calls).then_some(rule.status));
            }
        }
        status
    }
}

impl Rule {
    fn parse(text: &str) -> Option<Self> {
        let (function, rest) = text.split_once('=')?;
        let (rest, gpu) = match rest.split_once('/') {
            Some((rest, gpu)) => (rest, Some(gpu.parse().ok()?)),
            None => (rest, None),
        };
        let (code, calls) = rest.split_once('@').unwrap_or((rest, "1+"));
        let first = calls.strip_suffix('+').unwrap_or(calls);
        let first = first.parse().ok().filter(|first| *first > 0)?;
        Some(Self {
            function: function.to_owned(),
            status: Status(code.parse().ok().filter(|code| *code > 0)?),
            failing: first..=if calls.ends_with('+') {
                u64::MAX
            } else {
                first
            },
            gpu,
            calls: 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_pick_calls_by_count_and_gpu() {
        let text = "cuInit=803,cuStreamSynchronize=700@2,cuStreamCreate=2@2+/1";
        let mut failures = Failures::parse(text.into()).unwrap();
        let mut codes = |function, gpus: [Option<usize>; 4]| {
            gpus.map(|gpu| failures.count(function, gpu).map_or(0, |status| status.0))
        };
        let gpus = [1, 0, 1, 1].map(Some);
        assert_eq!(codes("cuInit", [None; 4]), [803; 4]);
        assert_eq!(codes("cuStreamSynchronize", gpus), [0, 700, 0, 0]);
        assert_eq!(codes("cuStreamCreate", gpus), [0, 0, 2, 2]);
        assert_eq!(codes("cuMemAlloc", gpus), [0; 4]);
    }

    #[test]
    fn mistakes_are_refused() {
        for text in [
            "cuInit",
            "cuInit=0",
            "cuInit=1@0",
            "cuInit=1/x",
            "cuInt=1",
            "cuMemAlloc_v2=2",
        ] {
            assert!(Failures::parse(text.into()).is_err(), "{text}");
        }
    }
}
