//! The reply of a program that is proved against a specification. Mirrors `Reply.v`.

use crashproof_binary::{Register, Service};

use crate::state::{CONTENTS, SIZE};
use crate::{Code, DefinitionId, Fact, FactId, Note, Relation, Saying, State, Term, require};

/// The functions that say whether a reply is right. They take the input first.
pub const ACCEPTS: DefinitionId = DefinitionId(12);
pub const REFUSES: DefinitionId = DefinitionId(13);

fn byte_array(contents: &Term) -> Term {
    contents * 32 + 1
}

/// The call that must give 1, for the data in a note or else for a refusal.
pub fn judging(data: Option<&Note>) -> Option<(DefinitionId, Vec<Term>)> {
    let mut operands = vec![byte_array(&CONTENTS.into()), Term::ZERO, SIZE.into()];
    let Some(Note { from, until, says }) = data else {
        return Some((REFUSES, operands));
    };
    let Saying::Contents(contents, origin) = says else {
        return None;
    };
    operands.extend([byte_array(contents), from - origin, until - from]);
    Some((ACCEPTS, operands))
}

/// In a dialogue, ordinary code neither reads, nor writes to standard output, nor exits with 0.
pub(crate) fn may_call(code: &dyn Code, state: &State, service: Service) -> bool {
    let first = state.regs.get(Register::FIRST_ARGUMENT);
    let first = first.and_then(Term::as_constant).map(|it| it.low_u64());
    match service {
        _ if code.dialogue().is_none() => true,
        Service::Read => false,
        Service::Write => first.is_some_and(|descriptor| descriptor != 1),
        Service::Exit => first.is_some_and(|status| status != 0),
        _ => true,
    }
}

fn rightness(code: &dyn Code, state: &State) -> Option<Fact> {
    let (dialogue, address) = (code.dialogue()?, state.address()?);
    let mut data = None;
    if address != dialogue.refuse_at() {
        require(address == dialogue.accept_at())?;
        let start = state.regs.get(Register::FIRST_ARGUMENT)?;
        let count = state.regs.get(Register::SECOND_ARGUMENT)?;
        let note = state.memory.first()?.1.as_object()?.notes.first()?;
        require(note.from == *start && note.until == start + count)?;
        data = Some(note);
    }
    let (function, operands) = judging(data)?;
    let all = [vec![Term::constant(1)], operands].concat();
    Some(Fact::Rel(Relation::Defined(function), all))
}

/// Whether the state is at a reply, and its newest fact says that the reply is right.
pub fn replies_well(code: &dyn Code, state: &State) -> bool {
    let newest = state.known.recall(FactId(state.known.next_fact().0 - 1));
    rightness(code, state).is_some_and(|wanted| Some(&wanted) == newest)
}
