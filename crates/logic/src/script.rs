//! Following a script down every path. Mirrors `Script.v`.
//!
//! Where an ending needs proofs, its function here gives the goals instead of checking them, so
//! that a prover can use it too.

use std::collections::BTreeMap;
use std::sync::Arc;

use crashproof_binary::{Register, Service};

use crate::{
    Assertion, Code, Condition, ContractDefinition, Ending, Extension, Fact, FactId, Failure, Name,
    Outcome, Reason, Script, Sketch, Slots, State, Term, Var, branch_condition, instantiate,
    plan_step, require,
};

/// The parameters of the entry begin at `base`.
#[derive(Clone, Debug)]
pub struct Label {
    pub base: Var,
    pub entry: Assertion,
}

/// The parameters of each exit follow those of the entry.
#[derive(Clone, Debug)]
pub struct Contract {
    pub head: Label,
    pub exits: Vec<Assertion>,
}

#[derive(Clone, Default, Debug)]
pub struct Scope {
    pub labels: BTreeMap<Name, Arc<Label>>,
    pub contracts: BTreeMap<Name, Arc<Contract>>,
}

impl State {
    /// The state on one side of a branch whose premises hold.
    pub fn branch(&self, condition: &Condition, taken: bool) -> Outcome<State> {
        let (fact, address) = condition.side(taken);
        let mut side = self.assuming(0, vec![fact])?;
        side.pc = Term::constant(address);
        side.waiting.clear();
        Ok(side)
    }

    fn assuming(&self, count: u32, facts: Vec<Fact>) -> Outcome<State> {
        let mut after = self.clone();
        after.assume(count, facts)?;
        Ok(after)
    }

    /// The states in which a fact holds, and in which it does not.
    pub fn cases(&self, fact: &Fact) -> Outcome<(State, State)> {
        let other = fact.opposite().ok_or(Reason::Misapplied)?;
        Ok((
            self.assuming(0, vec![fact.clone()])?,
            self.assuming(0, vec![other])?,
        ))
    }

    /// The states in which the next variables satisfy the body, and in which nothing does.
    pub fn search(&self, args: &[Term], bound: u32, body: &[Fact]) -> Outcome<(State, State)> {
        let none = self.assuming(0, vec![Fact::Never(args.to_vec(), bound, body.to_vec())])?;
        let all = [args, &self.next_var.fresh_terms(bound)].concat();
        Ok((self.assuming(bound, instantiate(body, &all))?, none))
    }

    /// The goals that show that `found` satisfies the body of a `Never`.
    pub fn contradict(&self, id: FactId, found: &[Term]) -> Outcome<Vec<Fact>> {
        match self.known.recall(id) {
            Some(Fact::Never(args, bound, body)) if found.len() == *bound as usize => {
                Ok(instantiate(body, &[args, found].concat()))
            }
            _ => Err(Reason::Misapplied),
        }
    }

    pub fn exits_cleanly(&self, code: &dyn Code) -> bool {
        let status = self
            .regs
            .get(Register::FIRST_ARGUMENT)
            .and_then(Term::as_constant);
        matches!(self.called_service(code), Some((Service::Exit, false, _)))
            && status.is_some_and(|status| matches!(status.to_i64(), Some(0 | 70 | 71)))
    }

    /// The goals that show that the state satisfies an entry, and the resources left aside.
    pub fn arrive(&self, name: Name, label: &Label, args: &[Term]) -> Outcome<(Vec<Fact>, Slots)> {
        require(!self.waiting.contains(&name)).ok_or(Reason::Unguarded)?;
        require(args.len() == label.entry.count as usize).ok_or(Reason::Misapplied)?;
        self.satisfies(&label.entry.substitute(label.base, args))
            .ok_or(Reason::Mismatch)
    }

    /// The state after each exit of a contract, given what [`State::arrive`] left aside.
    pub fn returns(
        &self,
        contract: &Contract,
        args: &[Term],
        frame: &Slots,
    ) -> Outcome<Vec<State>> {
        let next = self.next_var;
        require(args.iter().all(|arg| arg.scoped(next))).ok_or(Reason::OutOfScope)?;
        let returned = |exit: &Assertion| {
            let all = [args, &next.fresh_terms(exit.count)].concat();
            let exit = exit.substitute(contract.head.base, &all);
            exit.scoped(next)
                .then(|| self.enter(&exit, frame, &[]))
                .ok_or(Reason::OutOfScope)
        };
        contract.exits.iter().map(returned).collect()
    }

    /// The label that a sketch defines here, with parameters from `base` on.
    pub fn label(&self, base: Var, sketch: &Sketch) -> Outcome<Label> {
        let entry = self.expand(sketch);
        entry
            .scoped(base)
            .then_some(Label { base, entry })
            .ok_or(Reason::OutOfScope)
    }

    /// The contract that these sketches define here.
    pub fn contract(&self, head: &Sketch, exits: &[(Name, Sketch)]) -> Contract {
        Contract {
            head: Label {
                base: self.next_var,
                entry: self.expand(head),
            },
            exits: exits.iter().map(|(_, exit)| self.expand(exit)).collect(),
        }
    }

    fn failure(&self, because: Reason, rule: impl Into<String>) -> Failure {
        let at = self.pc.as_constant().cloned();
        Failure {
            at,
            after: self.known.next_fact(),
            because,
            rule: rule.into(),
        }
    }
}

/// Follows a script from the program's start, as the kernel does in `run_program`.
pub fn check(code: &dyn Code, extension: &Extension, script: &Script) -> Result<(), Failure> {
    let state = State::initial(code).ok_or_else(|| Failure {
        at: None,
        after: FactId(1),
        because: Reason::Unloadable,
        rule: "the initial state".into(),
    })?;
    run_script(code, extension, Scope::default(), state, script)
}

pub fn run_script(
    code: &dyn Code,
    extension: &Extension,
    scope: Scope,
    state: State,
    script: &Script,
) -> Result<(), Failure> {
    let checker = Checker { code, extension };
    // Paths wait on a stack of their own, since branches nest as deep as paths are long.
    let mut paths = vec![Ok(Path {
        scope: Arc::new(scope),
        state,
        script,
    })];
    while let Some(path) = paths.pop() {
        paths.extend(checker.run(path?)?.into_iter().rev());
    }
    Ok(())
}

struct Checker<'a> {
    code: &'a dyn Code,
    extension: &'a Extension,
}

struct Path<'a> {
    scope: Arc<Scope>,
    state: State,
    script: &'a Script,
}

/// Paths in the kernel's order, with the failures that it meets only after those before them.
type Paths<'a> = Vec<Result<Path<'a>, Failure>>;

impl Checker<'_> {
    fn run<'a>(&self, path: Path<'a>) -> Result<Paths<'a>, Failure> {
        let Path {
            scope,
            mut state,
            script,
        } = path;
        for (step, proofs) in &script.steps {
            plan_step(self.code, self.extension, &state, step)
                .and_then(|plan| state.commit(plan, proofs))
                .map_err(|reason| state.failure(reason, format!("{step:?}")))?;
        }
        self.end(&scope, &state, &script.ending)
            .map_err(|reason| state.failure(reason, describe(&script.ending)))
    }

    fn end<'a>(&self, scope: &Arc<Scope>, state: &State, ending: &'a Ending) -> Outcome<Paths<'a>> {
        let path = |state, script| {
            Ok(Path {
                scope: scope.clone(),
                state,
                script,
            })
        };
        let both = |(first, second), yes, no| vec![path(first, yes), path(second, no)];
        let closed = |()| Vec::new();
        match ending {
            Ending::Branch(hints, proofs, yes, no) => {
                let micro = state.instruction(self.code).ok_or(Reason::NoInstruction)?;
                let condition =
                    branch_condition(&state.regs, &micro, hints).ok_or(Reason::Misapplied)?;
                state.discharge(&condition.premises, proofs)?;
                let sides = (
                    state.branch(&condition, true)?,
                    state.branch(&condition, false)?,
                );
                Ok(both(sides, yes, no))
            }
            Ending::Cases(fact, yes, no) => Ok(both(state.cases(fact)?, yes, no)),
            Ending::Search(args, bound, body, found, none) => {
                Ok(both(state.search(args, *bound, body)?, found, none))
            }
            Ending::Absurd(refutation) => state
                .known
                .refutes(refutation)
                .then(Vec::new)
                .ok_or(Reason::Unproved(0, None)),
            Ending::Contradict(id, found, proofs) => state
                .discharge(&state.contradict(*id, found)?, proofs)
                .map(closed),
            Ending::Finish => (state.exits_cleanly(self.code)
                || crate::reply::replies_well(self.code, state))
            .then(Vec::new)
            .ok_or(Reason::Misapplied),
            Ending::Encoded(_) => Err(Reason::Misapplied),
            Ending::Labels(group, rest) => open_labels(scope, state, group, rest),
            Ending::Goto(name, args, proofs) => {
                let label = scope.labels.get(name).ok_or(Reason::UnknownName)?;
                state
                    .discharge(&state.arrive(*name, label, args)?.0, proofs)
                    .map(closed)
            }
            Ending::Contracts(group, rest) => Ok(open_contracts(scope, state, group, rest)),
            Ending::Call(name, args, proofs, scripts) => {
                let contract = scope.contracts.get(name).ok_or(Reason::UnknownName)?;
                let (goals, frame) = state.arrive(*name, &contract.head, args)?;
                state.discharge(&goals, proofs)?;
                let states = state.returns(contract, args, &frame)?;
                let mut paths: Paths = states
                    .into_iter()
                    .zip(scripts)
                    .map(|(a, s)| path(a, s))
                    .collect();
                if scripts.len() != contract.exits.len() {
                    paths.push(Err(state.failure(Reason::Misapplied, describe(ending))));
                }
                Ok(paths)
            }
        }
    }
}

fn open_labels<'a>(
    outer: &Scope,
    state: &State,
    group: &'a [(Name, Sketch, Script)],
    rest: &'a Script,
) -> Outcome<Paths<'a>> {
    let names: Vec<_> = group.iter().map(|(name, ..)| *name).collect();
    let mut inner = outer.clone();
    let mut starts = Vec::new();
    // Backwards, so that the first of two labels with one name wins.
    for (name, sketch, body) in group.iter().rev() {
        let label = state.label(state.next_var, sketch)?;
        starts.push((state.enter(&label.entry, &[], &names), body));
        inner.labels.insert(*name, Arc::new(label));
    }
    starts.push((state.clone(), rest));
    let scope = Arc::new(inner);
    let path = |(state, script)| {
        Ok(Path {
            scope: Arc::clone(&scope),
            state,
            script,
        })
    };
    Ok(starts.into_iter().rev().map(path).collect())
}

fn open_contracts<'a>(
    outer: &Scope,
    state: &State,
    group: &'a [ContractDefinition],
    rest: &'a Script,
) -> Paths<'a> {
    let names: Vec<_> = group.iter().map(|(name, ..)| *name).collect();
    let mut inner = outer.clone();
    for (name, head, exits, _) in group.iter().rev() {
        inner
            .contracts
            .insert(*name, Arc::new(state.contract(head, exits)));
    }
    let body = |(_, head, exits, script): &'a ContractDefinition| {
        let entry = state.label(state.next_var, head)?.entry;
        let mut scope = Scope {
            labels: BTreeMap::new(),
            contracts: inner.contracts.clone(),
        };
        for (name, exit) in exits.iter().rev() {
            let label = state.label(state.next_var.advance(entry.count), exit)?;
            scope.labels.insert(*name, Arc::new(label));
        }
        Ok(Path {
            scope: Arc::new(scope),
            state: state.enter(&entry, &[], &names),
            script,
        })
    };
    let failure = |reason| state.failure(reason, "Contracts");
    let mut paths: Paths = group
        .iter()
        .map(|contract| body(contract).map_err(failure))
        .collect();
    paths.push(Ok(Path {
        scope: Arc::new(inner),
        state: state.clone(),
        script: rest,
    }));
    paths
}

/// An ending, without the scripts inside it.
fn describe(ending: &Ending) -> String {
    match ending {
        Ending::Encoded(_) => "bytes of an earlier run".into(),
        Ending::Branch(hints, ..) => format!("Branch({hints:?})"),
        Ending::Cases(fact, ..) => format!("Cases({fact})"),
        Ending::Search(args, ..) => format!("Search({args:?})"),
        Ending::Absurd(_) => "Absurd".into(),
        Ending::Contradict(id, found, _) => format!("Contradict({id}, {found:?})"),
        Ending::Finish => "Finish".into(),
        Ending::Labels(..) => "Labels".into(),
        Ending::Goto(name, args, _) => format!("Goto({}, {args:?})", name.0),
        Ending::Contracts(..) => "Contracts".into(),
        Ending::Call(name, args, ..) => format!("Call({}, {args:?})", name.0),
    }
}
