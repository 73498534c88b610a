//! One step of a script. Each kind of step only plans a change; [`State::commit`] checks the proofs
//! and the scopes of all of them in the same way. Mirrors `Step.v`.

use crashproof_binary::{Expr, MODULUS, Micro, Register, Returns, Service, View};

use crate::{
    Code, Effect, Extension, Outcome, Proof, Reason, Resource, Slot, State, Step, Term,
    access_view, branch_condition, equal, evaluate, in_view, law_effect, lemma_effect, load_effect,
    require, reshape_effect, service_effect, store_effect, take, take_all,
};

/// What a step will do to the state for which it was planned.
#[derive(Clone, Default, Debug)]
pub struct Plan {
    pub effect: Effect,
    /// The slots of the resources that the effect takes, and for those that it leaves.
    pub takes: Vec<Slot>,
    pub targets: Vec<Slot>,
    /// Whether only the callee-saved registers survive.
    pub clobbers: bool,
    pub assigns: Option<(Register, Option<Term>)>,
    /// `None` when no instruction is executed.
    pub goes_to: Option<Term>,
}

impl Plan {
    fn new(effect: Effect) -> Plan {
        Plan {
            effect,
            ..Plan::default()
        }
    }

    fn moving(self, takes: &[Slot], targets: &[Slot]) -> Plan {
        Plan {
            takes: takes.to_vec(),
            targets: targets.to_vec(),
            ..self
        }
    }

    fn assigning(self, register: Register, value: Option<Term>) -> Plan {
        Plan {
            assigns: Some((register, value)),
            ..self
        }
    }

    fn going_to(self, address: u64) -> Plan {
        Plan {
            goes_to: Some(Term::constant(address)),
            ..self
        }
    }
}

impl State {
    /// Checks the proofs of what a plan needs, and applies it.
    pub fn commit(&mut self, plan: Plan, proofs: &[Proof]) -> Outcome<()> {
        self.discharge(&plan.effect.needs, proofs)?;
        self.apply(plan)
    }

    /// Applies a plan, taking what it needs for granted. A failure changes nothing.
    pub fn apply(&mut self, plan: Plan) -> Outcome<()> {
        let Effect {
            fresh,
            gives,
            leaves,
            ..
        } = plan.effect;
        let next = self.next_var.advance(fresh);
        let assigned = plan.assigns.iter().filter_map(|(_, value)| value.as_ref());
        let scoped = assigned.chain(&plan.goes_to).all(|term| term.scoped(next))
            && leaves
                .iter()
                .flatten()
                .all(|resource| resource.scoped(next));
        require(scoped).ok_or(Reason::OutOfScope)?;
        self.assume(fresh, gives)?;
        if plan.clobbers {
            self.regs.keep_only_saved();
        }
        if let Some((register, value)) = plan.assigns {
            self.regs.set(register, value);
        }
        if let Some(leaves) = leaves {
            for slot in plan.takes {
                take(slot, &mut self.memory);
            }
            self.memory
                .splice(0..0, plan.targets.into_iter().zip(leaves));
        }
        if let Some(pc) = plan.goes_to {
            self.pc = pc;
            self.waiting.clear();
        }
        Ok(())
    }

    pub fn address(&self) -> Option<u64> {
        self.pc.as_constant()?.to_u64()
    }

    pub fn instruction(&self, code: &dyn Code) -> Option<Micro> {
        code.fetch(self.address()?)
    }

    /// The value of an address or of a stored operand, which takes no hints.
    pub fn simple_value(&self, expr: &Expr) -> Option<Term> {
        evaluate(&self.regs, expr, &[]).map(|(value, _)| value)
    }

    /// The service that the state is about to call, whether it is the core's, and where it returns.
    pub fn called_service(&self, code: &dyn Code) -> Option<(Service, bool, Term)> {
        let (address, abi) = (self.address()?, code.architecture().abi());
        if let Some(service) = code.core_service(address) {
            let back = self.regs.get(abi.core_link)?;
            require(matches!(abi.returns, Returns::Below(_)) || back.divisible(2))?;
            return Some((service, true, back.clone()));
        }
        let (number, back) = self.system_call(code)?;
        let service =
            (abi.calls.service(number)).filter(|it| crate::reply::may_call(code, self, *it))?;
        Some((service, false, back))
    }

    /// Whether it is about to call `Protect`, which [`Service`] does not list.
    #[doc(hidden)]
    pub fn calls_protect(&self, code: &dyn Code) -> bool {
        let protect = code.architecture().abi().calls.protect;
        (self.system_call(code)).is_some_and(|(number, _)| number == protect)
    }

    /// The number of the system call that comes next, and where it returns.
    fn system_call(&self, code: &dyn Code) -> Option<(u64, Term)> {
        let Micro::System { next } = code.fetch(self.address()?)? else {
            return None;
        };
        let number = self.regs.get(Register::NUMBER)?.as_constant()?.to_u64()?;
        Some((number, Term::constant(next)))
    }
}

fn plan_instruction(code: &dyn Code, state: &State, micro: &Micro, step: &Step) -> Option<Plan> {
    Some(match (step, micro) {
        (
            Step::Execute(hints),
            Micro::Assign {
                register,
                value,
                next,
            },
        ) => {
            let (value, goals) = evaluate(&state.regs, value, hints)?;
            Plan::new(Effect::demands(goals))
                .assigning(*register, Some(value))
                .going_to(*next)
        }
        (Step::Execute(hints), Micro::Jump { link, back, target }) => {
            let (target, goals) = evaluate(&state.regs, target, hints)?;
            let plan = Plan {
                goes_to: Some(target),
                ..Plan::new(Effect::demands(goals))
            };
            plan.assigning(*link, Some(Term::constant(*back)))
        }
        (Step::Skip, Micro::Assign { register, next, .. }) => {
            Plan::default().assigning(*register, None).going_to(*next)
        }
        (Step::Follow(taken, hints), _) => {
            let mut condition = branch_condition(&state.regs, micro, hints)?;
            let (goal, next) = condition.side(*taken);
            condition.premises.push(goal);
            Plan::new(Effect::demands(condition.premises)).going_to(next)
        }
        (
            Step::LoadFrom(slot, how, hints),
            Micro::Load {
                register,
                signed,
                size,
                address,
                next,
            },
        ) => {
            let (object, address) = (state.object(*slot)?, state.simple_value(address)?);
            let view = access_view(*signed, *size)?;
            let (effect, value) =
                load_effect(code, state.next_var, object, view, &address, *how, hints)?;
            Plan::new(effect)
                .moving(&[*slot], &[*slot])
                .assigning(*register, value)
                .going_to(*next)
        }
        (
            Step::StoreTo(slot, remember, window),
            Micro::Store {
                size,
                address,
                value,
                next,
            },
        ) => {
            let (object, address) = (state.object(*slot)?, state.simple_value(address)?);
            let stored = state.simple_value(value).filter(|_| *remember);
            let effect = store_effect(object, *size, &address, stored.as_ref(), window)?;
            Plan::new(effect).moving(&[*slot], &[*slot]).going_to(*next)
        }
        _ => return None,
    })
}

fn plan_view(
    state: &State,
    takes: &[Slot],
    puts: &[Slot],
    rule: impl FnOnce(&[Resource]) -> Option<Plan>,
) -> Option<Plan> {
    Some(rule(&take_all(takes, &state.memory)?.0)?.moving(takes, puts))
}

pub fn plan_step(
    code: &dyn Code,
    extension: &Extension,
    state: &State,
    step: &Step,
) -> Outcome<Plan> {
    let next = state.next_var;
    let plan = match step {
        Step::Serve(takes, puts, usage) => plan_view(state, takes, puts, |taken| {
            let args = [
                Register::FIRST_ARGUMENT,
                Register::SECOND_ARGUMENT,
                Register::THIRD_ARGUMENT,
            ];
            let args = args.map(|register| state.regs.get(register));
            let abi = code.architecture().abi();
            let ((mut effect, result), is_core, back) = match state.called_service(code) {
                Some((service, is_core, back)) => (
                    service_effect(next, service, args, taken, usage)?,
                    is_core,
                    back,
                ),
                None => {
                    let (_, back) =
                        (state.system_call(code)).filter(|call| call.0 == abi.calls.protect)?;
                    (
                        (crate::serve::serve_protect(args, taken, usage)?, None),
                        false,
                        back,
                    )
                }
            };
            if let (true, Returns::Below(limit)) = (is_core, abi.returns) {
                effect.needs.extend(crate::between(0, &back, limit - 1));
            }
            let plan = Plan {
                clobbers: is_core || !abi.calls.keeps_registers,
                goes_to: Some(back),
                ..Plan::new(effect)
            };
            Some(plan.assigning(abi.result, result))
        }),
        Step::NameRegister(register, signed) => {
            let range = in_view(
                View {
                    signed: *signed,
                    bits: 64,
                },
                &next.into(),
            );
            Some(Plan::new(Effect::default().naming(range)).assigning(*register, Some(next.into())))
        }
        Step::Restate(register, term, multiple) => state.regs.get(*register).map(|old| {
            let goal = equal(old, &(term + multiple * MODULUS));
            Plan::new(Effect::demands(vec![goal])).assigning(*register, Some(term.clone()))
        }),
        Step::UseLaw(law) => law_effect(next, law).map(Plan::new),
        Step::UseReshape(rule, takes, puts) => plan_view(state, takes, puts, |taken| {
            reshape_effect(code, next, rule, taken).map(Plan::new)
        }),
        Step::UseLemma(index, args, takes, puts) => {
            let lemma = extension.lemmas.get(*index).ok_or(Reason::UnknownName)?;
            plan_view(state, takes, puts, |taken| {
                lemma_effect(next, lemma, args, taken).map(Plan::new)
            })
        }
        _ => {
            let micro = state.instruction(code).ok_or(Reason::NoInstruction)?;
            plan_instruction(code, state, &micro, step)
        }
    };
    plan.ok_or(Reason::Misapplied)
}
