//! A linked list, as a predicate of `List.v`. The guide only folds each node once it is filled in,
//! and unfolds it before it is read. Both loops get their invariants from inference.

use crashproof_binary::{Expr, Micro, Register};
use crashproof_logic::{
    DefinitionId, Extension, Fact, Lemma, Note, Object, Resource, Saying, Slot, Step, Term, Var,
    between, value_note,
};

use super::{Case, Guide, instructions, place};
use crate::explore::{Explorer, Leaf};
use crate::path::{Path, Subject, anchor};

const HARNESS: &str = "LLVMFuzzerTestOneInput";
const LIST: Slot = Slot(100);

/// The positions of the lemmas.
const EMPTY: usize = 0;
const FOLD: usize = 1;
const UNFOLD: usize = 2;

fn lemmas() -> Extension {
    let [head, next] = [Var(1), Var(2)].map(Term::var);
    let list = |first: &Term| Resource::Predicate(DefinitionId(1), vec![first.clone()]);
    let end = &head + 16;
    let notes = [
        value_note(&head, 8, &next),
        Note::new(&head, &end, Saying::Addressable),
    ];
    let unfolded = vec![
        Resource::Bytes(Object::new(&head, &end, true, notes)),
        Resource::Block(head.clone(), Term::constant(16)),
        list(&next),
    ];
    let empty = Lemma {
        produces: vec![list(&Term::ZERO)],
        ..Lemma::default()
    };
    let fold = Lemma {
        arity: 2,
        consumes: unfolded.clone(),
        produces: vec![list(&head)],
        ..Lemma::default()
    };
    let unfold = Lemma {
        arity: 1,
        hypotheses: vec![Fact::Ne(head.clone())],
        consumes: vec![list(&head)],
        witnesses: 1,
        conclusions: between(0, &next, i128::from(u64::MAX)),
        produces: unfolded,
    };
    Extension {
        lemmas: vec![empty, fold, unfold],
    }
}

struct Folder {
    entry: u64,
    /// The store of a node's value.
    filled: u64,
    /// The check before the load of a node's link.
    read: u64,
}

fn folder<'a>(subject: Subject<'a>) -> Option<Box<dyn Guide<'a>>> {
    let check = Expr::Const(subject.debug.address_of("__asan_load8")?.into());
    let is_check = |m: &Micro| matches!(m, Micro::Jump { target, .. } if *target == check);
    Some(Box::new(Folder {
        entry: instructions(subject, HARNESS)[0].0,
        filled: place(subject, HARNESS, |m| {
            matches!(m, Micro::Store { size: 1, .. })
        }),
        read: place(subject, HARNESS, is_check),
    }))
}

fn fold(path: &mut Path, store: u64) -> Option<Step> {
    let Micro::Store { address, .. } = path.subject.program.fetch(store)? else {
        return None;
    };
    let (node, _) = anchor(&path.state.memory, &path.state.simple_value(&address)?)?;
    let head = path.object(node).start.clone();
    let is_block = |r: &Resource| matches!(r, Resource::Block(first, _) if *first == head);
    let block = path.state.memory.iter().find(|(_, r)| is_block(r))?.0;
    let Resource::Predicate(_, next) = path.state.resource(LIST)? else {
        return None;
    };
    let (arguments, takes) = (vec![head, next[0].clone()], vec![node, block, LIST]);
    Some(Step::UseLemma(FOLD, arguments, takes, vec![LIST]))
}

fn unfold(path: &Path) -> Option<Step> {
    let head = path.register(Register::FIRST_ARGUMENT)?.clone();
    let puts = [path.free_slots(2), vec![LIST]].concat();
    Some(Step::UseLemma(UNFOLD, vec![head], vec![LIST], puts))
}

impl<'a> Guide<'a> for Folder {
    fn after(&mut self, _: &mut Explorer<'a, '_>, pc: u64, mut leaf: Leaf<'a>) -> Vec<Leaf<'a>> {
        let step = match pc {
            _ if pc == self.entry => Some(Step::UseLemma(EMPTY, vec![], vec![], vec![LIST])),
            _ if pc == self.filled => fold(&mut leaf.path, pc),
            _ if pc == self.read => unfold(&leaf.path),
            _ => None,
        };
        // A lemma that does not apply leaves a check open further on.
        let _ = step.map(|step| leaf.path.attempt(step));
        vec![leaf]
    }
}

#[test]
fn a_predicate_describes_a_list() {
    let case = Case {
        file: "twins/list.c",
        guide: folder,
        lemmas: Some((lemmas(), include_str!("List.v"))),
    };
    case.is_proved_but_for("freed");
}
