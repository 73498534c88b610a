//! The end of a path at a reply, which the specification must allow.

use crashproof_binary::{Register, View};
use crashproof_logic::reply::{judging, replies_well};
use crashproof_logic::{Fact, Law, Note, Reshape, Saying, Step, Term};
use crashproof_spec::yields;

use super::progress::Progress;
use crate::quantifiers::elements::position_of;
use crate::state::{Alarm, AlarmKind, Path};
use crate::theories::array_at;
use crate::{bits, memory, quantifiers};

/// Gives nothing unless the path is at one of the two replies.
pub fn reply(path: &mut Path) -> Option<Progress> {
    let (dialogue, pc) = (path.context.program.dialogue()?, path.state.address()?);
    let shown = if pc == dialogue.accept_at() {
        data(path).and_then(|data| show_right(path, Some(&data)))
    } else if pc == dialogue.refuse_at() {
        show_right(path, None)
    } else {
        return None;
    };
    Some(shown.map_or(Progress::Stuck, |()| Progress::Finish))
}

fn alarm(data: Option<&Note>) -> Alarm {
    let (what, missing) = match data {
        Some(_) => (
            "the specification may not allow these data",
            "a hint that shows `\\accepts(INPUT, SIZE, DATA, COUNT) == 1`",
        ),
        None => (
            "the specification may not allow a refusal here",
            "a hint that shows `\\refuses(INPUT, SIZE) == 1`",
        ),
    };
    Alarm::new(AlarmKind::Reply, what, missing)
}

/// Gives the data a note, which comes first in the first resource.
fn data(path: &mut Path) -> Option<Note> {
    path.name_registers(path.abi().first_arguments(2), false);
    bits::restate(path, Register::SECOND_ARGUMENT, false);
    let [first, count] =
        [Register::FIRST_ARGUMENT, Register::SECOND_ARGUMENT].map(|it| memory::unsigned(path, it));
    let last = &first + &count;
    let slot = memory::locate_or_alarm(path, &first, &last)?;
    let whole = array_at(path, slot, &first, View::unsigned(8)).and_then(|(contents, _)| {
        let is_whole =
            |note: &&Note| matches!(&note.says, Saying::Contents(own, _) if *own == contents);
        position_of(path, slot, path.object(slot).notes.iter().find(is_whole)?)
    });
    let Some(whole) = whole else {
        path.alarms.push(Alarm::new(
            AlarmKind::Reply,
            "hints cannot speak of these data",
            "a variable or a block for them that is longer than 16 bytes, or of varying size",
        ));
        return None;
    };
    let narrow = Reshape::Narrow(whole, first.clone(), last.clone());
    let step = Step::UseReshape(narrow, vec![slot], vec![slot]);
    let outside =
        |path: &Path, _: Option<&Fact>| memory::outside_object(path, slot, &first, &last, false);
    quantifiers::insist(path, step, outside).then(|| path.object(slot).notes[0].clone())
}

fn show_right(path: &mut Path, data: Option<&Note>) -> Option<()> {
    let (function, operands) = judging(data)?;
    let yes = Term::constant(1);
    let is_shown = quantifiers::call(path, function, &operands).is_some_and(|result| {
        let have = Step::UseLaw(Law::Have(yields(function, &operands, &yes)));
        quantifiers::demand(path, &Fact::Eq(result - &yes), || alarm(data)).is_ok()
            && path.attempt(have).is_ok()
            && replies_well(path.context.program, &path.state)
    });
    if !is_shown {
        path.alarms.push(alarm(data));
    }
    is_shown.then_some(())
}
