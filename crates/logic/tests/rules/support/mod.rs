//! Runs cases in both checkers. A case starts from a state that it describes, and ends well by
//! going to a label that asks for nothing.

mod fill;
mod notation;
mod program;
mod rocq;

use std::panic::Location;
use std::sync::Arc;

pub use crashproof_binary::{Architecture, Expr, Micro, Operator, Register, Service, View};
pub use crashproof_logic::*;
pub use notation::*;
pub use program::*;
pub use rocq::run_in_rocq;

const DONE: Name = Name(99);

/// The variables that every case may mention: `x` to `q` of [`term`].
const GIVEN_VARIABLES: u32 = 6;

/// The facts of [`State::initial`] come first, so those of a case are numbered from here.
pub const FIRST_FACT: u32 = 3;

/// Slots 1 to 3 hold the stack and the segments, so those of a case are numbered from here.
pub const FIRST: Slot = Slot(4);
pub const SECOND: Slot = Slot(5);
pub const THIRD: Slot = Slot(6);

#[derive(Clone)]
pub struct Case {
    program: Toy,
    start: Sketch,
}

/// The initial state, with these facts. `a0`, `a1` and `a2` hold `x`, `y` and `z`.
pub fn given(known: &str) -> Case {
    let start = Sketch {
        parameters: GIVEN_VARIABLES,
        pc: Term::constant(START),
        kept_registers: vec![Register::STACK],
        changed_registers: vec![(A0, term("x")), (A1, term("y")), (A2, term("z"))],
        edits: (1..FIRST.0).map(|slot| Edit::Keep(Slot(slot))).collect(),
        facts: facts(known),
    };
    Case {
        program: Toy::default(),
        start,
    }
}

impl Case {
    pub fn knowing(mut self, fact: Fact) -> Case {
        self.start.facts.push(fact);
        self
    }

    pub fn holding(mut self, register: Register, value: &str) -> Case {
        self.start
            .changed_registers
            .insert(0, (register, term(value)));
        self
    }

    /// Puts a resource in the next slot.
    pub fn owning(mut self, resource: Resource) -> Case {
        let slot = Slot(self.start.edits.len() as u32 + 1);
        self.start.edits.push(Edit::Put(slot, resource));
        self
    }

    pub fn on(mut self, architecture: Architecture) -> Case {
        self.program.architecture = architecture;
        self
    }

    pub fn at(mut self, pc: Term) -> Case {
        self.start.pc = pc;
        self
    }

    /// Adds an instruction, four bytes after the last.
    pub fn running(mut self, micro: Micro) -> Case {
        self.program.code.push(micro);
        self
    }

    pub fn state(&self) -> State {
        let initial = State::initial(&self.program).unwrap();
        initial.enter(&initial.expand(&self.start), &[], &[])
    }

    /// The state after a step, if it fits and what it needs can be proved.
    pub fn after(&self, state: &State, step: &Step) -> Option<State> {
        let mut after = state.clone();
        fill::step(&self.program, &mut after, step, &mut Vec::new()).ok()?;
        Some(after)
    }
}

/// Steps whose proofs are to be filled in, and an ending.
pub fn then(steps: impl IntoIterator<Item = Step>, ending: Ending) -> Script {
    Script::new(
        steps.into_iter().map(|step| (step, Vec::new())).collect(),
        ending,
    )
}

/// Steps that end well wherever they end.
pub fn steps(steps: impl IntoIterator<Item = Step>) -> Script {
    then(steps, Ending::Goto(DONE, Vec::new(), Vec::new()))
}

pub fn have(goal: &str) -> Step {
    Step::UseLaw(Law::Have(fact(goal)))
}

/// Ends well if these facts hold.
pub fn showing(goals: &str) -> Script {
    steps(
        facts(goals)
            .into_iter()
            .map(|goal| Step::UseLaw(Law::Have(goal))),
    )
}

pub trait IntoScript {
    fn into_script(self) -> Script;
}

impl IntoScript for Script {
    fn into_script(self) -> Script {
        self
    }
}

impl IntoScript for Ending {
    fn into_script(self) -> Script {
        self.into()
    }
}

impl IntoScript for Step {
    fn into_script(self) -> Script {
        steps([self])
    }
}

/// Judges cases in the mirror at once, and gathers them for one run of Rocq.
pub struct Suite(Vec<String>);

pub fn suite(cases: impl FnOnce(&mut Suite)) {
    let mut suite = Suite(Vec::new());
    cases(&mut suite);
    run_in_rocq(&suite.0);
}

impl Suite {
    /// Gives the state after the script's first steps.
    #[track_caller]
    pub fn accepts(&mut self, case: &Case, script: impl IntoScript) -> State {
        let (verdict, state) = self.judge(case, script.into_script());
        if let Err(failure) = verdict {
            panic!("rejected {failure}");
        }
        state
    }

    /// `reason` is spelled as in Rocq.
    #[track_caller]
    pub fn rejects(&mut self, case: &Case, script: impl IntoScript, reason: &str) -> Failure {
        let failure = self
            .judge(case, script.into_script())
            .0
            .expect_err("accepted");
        assert_eq!(rocq::reason(&failure.because), reason, "{failure}");
        failure
    }

    #[track_caller]
    fn judge(&mut self, case: &Case, mut script: Script) -> (Result<(), Failure>, State) {
        let anywhere = Sketch {
            parameters: 1,
            pc: term("v1"),
            ..Sketch::default()
        };
        let mut scope = Scope::default();
        let start = case.state();
        scope
            .labels
            .insert(DONE, Arc::new(start.label(Var(1), &anywhere).unwrap()));
        let reached = fill::script(&case.program, &scope, start.clone(), &mut script);
        let verdict = run_script(&case.program, &extension(), scope, start, &script);
        self.0.push(rocq::claim(
            Location::caller(),
            case,
            script,
            &verdict,
            &reached,
        ));
        (verdict, reached)
    }
}
