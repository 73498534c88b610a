//! The lemmas that a proof adds in Rocq, as far as the checker looks at them.
//! Mirrors `Extension.v`.

use crate::{Effect, Fact, Resource, Term, Var, instantiate, require, resources_entail};

/// Its variables 1, 2, ... are its arguments and then its witnesses.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Lemma {
    pub arity: u32,
    pub hypotheses: Vec<Fact>,
    pub consumes: Vec<Resource>,
    pub witnesses: u32,
    pub conclusions: Vec<Fact>,
    pub produces: Vec<Resource>,
}

#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Extension {
    pub lemmas: Vec<Lemma>,
}

pub fn lemma_effect(next: Var, lemma: &Lemma, args: &[Term], taken: &[Resource]) -> Option<Effect> {
    require(args.len() == lemma.arity as usize && args.iter().all(|arg| arg.scoped(next)))?;
    let resources = |closed: &[Resource], args: &[Term]| -> Vec<_> {
        closed
            .iter()
            .map(|resource| resource.substitute(Var(1), args))
            .collect()
    };
    let mut needs = resources_entail(taken, &resources(&lemma.consumes, args))?;
    needs.extend(instantiate(&lemma.hypotheses, args));
    let all = [args, &next.fresh_terms(lemma.witnesses)].concat();
    Some(Effect {
        needs,
        fresh: lemma.witnesses,
        gives: instantiate(&lemma.conclusions, &all),
        leaves: Some(resources(&lemma.produces, &all)),
    })
}
