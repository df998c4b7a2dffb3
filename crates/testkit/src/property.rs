//! Runs a property under proptest, with a fixed seed.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

use crate::Choices;

/// What a property says of one input: whether it could judge it, or else what is wrong.
pub type Verdict = Result<bool, String>;

/// How long a property runs.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The number of inputs in an ordinary test run.
    pub cases: u32,
    /// The most decisions in one input.
    pub choices: usize,
    /// How many inputs in 100 it must be able to judge, so that it can't pass by judging none.
    pub judged: u32,
}

impl Run {
    /// Panics with the message for the smallest input that was found to break `property`.
    pub fn check(self, property: impl Fn(&mut Choices) -> Verdict) {
        let from_environment = Config::default();
        let is_set = |name| std::env::var_os(name).is_some();
        let config = Config {
            cases: if is_set("PROPTEST_CASES") { from_environment.cases } else { self.cases },
            rng_seed: if is_set("PROPTEST_RNG_SEED") { from_environment.rng_seed } else { RngSeed::Fixed(0) },
            max_shrink_iters: if is_set("PROPTEST_MAX_SHRINK_ITERS") {
                from_environment.max_shrink_iters
            } else {
                1000
            },
            failure_persistence: None,
            ..from_environment
        };
        let (cases, judged) = (u64::from(config.cases), Cell::new(0));
        let outcome = TestRunner::new(config).run(&vec(any::<u32>(), 0..=self.choices), |numbers| {
            let verdict = property(&mut Choices::new(numbers)).map_err(TestCaseError::fail)?;
            judged.set(judged.get() + u64::from(verdict));
            Ok(())
        });
        if let Err(TestError::Fail(reason, _) | TestError::Abort(reason)) = outcome {
            panic!("{reason}");
        }
        let summary = format!("judged {} of {cases} inputs", judged.get());
        assert!(judged.get() * 100 >= cases * u64::from(self.judged), "{summary}");
        println!("{summary}");
    }
}
