//! The prover's open checks, in the terms of the source.

use crashproof_bundle::names::NATIVE_CRASH;
use crashproof_bundle::report::{
    Cause, Explanation, Frame, Lost, OpenCheck, Undecided, Unsupported,
};
use crashproof_bundle::{Places, panics};
use crashproof_prove::{AlarmKind, Explanation as Found, Loss};
use crashproof_search::describe;
use crashproof_search::diagnosis::{is_unsupported, unsupported};
use crashproof_search::replay::Executable;

use crate::hints::Placed;

pub fn located(
    (kind, check): (AlarmKind, crashproof_prove::OpenCheck),
    places: &Places,
    hints: &Placed,
) -> OpenCheck {
    let mut open = OpenCheck {
        kind: Some(kind.to_string()),
        stack: places.stack(&check.stack),
        what: check.what,
        missing: check.missing,
        hint: (check.hint).map_or(Vec::new(), |origin| hints.places_of(origin)),
        explanation: explained(check.explanation, places),
    };
    if let (AlarmKind::Trap, Some(cause)) = (kind, panics::cause(&open.stack)) {
        open.kind = Some(panics::KIND.into());
        open.what = format!("this may panic: {cause}");
        return open;
    }
    if let [trap, callers @ ..] = &check.stack[..]
        && is_unsupported(places, *trap)
    {
        open.kind = Some("unsupported".into());
        open.what = unsupported(places, callers, None).to_string();
    } else if kind != AlarmKind::SystemCall {
        return open;
    } else if let Some(function) = unsupported(places, &check.stack, None).function {
        open.what += &format!(", and `{function}` makes it");
    }
    open.missing = format!("that no input reaches this call: {}", Unsupported::HELP);
    open
}

pub fn harness_not_reached(program: &Executable) -> OpenCheck {
    OpenCheck {
        kind: Some("unreached-harness".into()),
        what: "the harness is never reached, so a proof would say nothing of it".to_owned(),
        missing:
            "a start-up that returns: a constructor or `LLVMFuzzerInitialize` exits or never ends"
                .to_owned(),
        stack: program.places().stack_near(program.harness),
        ..OpenCheck::default()
    }
}

/// Leaves out the open checks that are not below a call of a function. If none is left, one says so.
pub fn keep_only(undecided: &mut Undecided, function: &str) {
    let all = undecided.open.len();
    let is_inside = |check: &OpenCheck| {
        check
            .stack
            .iter()
            .any(|frame| frame.function.as_deref() == Some(function))
    };
    // A lemma file's fault has no stack.
    undecided
        .open
        .retain(|check| check.stack.is_empty() || is_inside(check));
    if undecided.open.is_empty() && matches!(undecided.cause, Cause::OpenChecks) {
        let others = if all > 0 {
            format!("; the rest of the program has {all}")
        } else {
            String::new()
        };
        undecided.open.push(OpenCheck {
            kind: Some("elsewhere".into()),
            what: format!("no check is open in `{function}`{others}"),
            missing: "a run of the whole program".to_owned(),
            ..OpenCheck::default()
        });
    }
}

pub fn native_crash(program: &Executable, input: &[u8], kind: &str) -> OpenCheck {
    OpenCheck {
        kind: Some("native-crash".into()),
        what: format!(
            "a build for this machine crashes ({kind}) on an input that our binary survives: {}",
            describe(input)
        ),
        missing: format!(
            "a mend of code that the two builds do not share; the bundle's {NATIVE_CRASH} has the input, and `crashproof fuzz` shows the stack"
        ),
        stack: program.places().stack_near(program.harness),
        ..OpenCheck::default()
    }
}

/// Of the innermost frame that is the user's.
fn explained(found: Found, places: &Places) -> Explanation {
    let own = |address| {
        places
            .stack(&[address])
            .into_iter()
            .next()
            .filter(|frame: &Frame| frame.own)
    };
    let mut frames = found.frames.into_iter();
    let (function, known, needed) = frames
        .find_map(|knowledge| {
            Some((
                own(knowledge.address)?.function,
                knowledge.known,
                knowledge.needed,
            ))
        })
        .unwrap_or_default();
    let lost = found.losses.into_iter().map(|(loss, address)| Lost {
        at: match loss {
            Loss::Loop => "loop",
            Loss::Join => "join",
            Loss::Call => "call",
            Loss::Load => "load",
        }
        .to_owned(),
        stack: places.stack_near(address),
    });
    Explanation {
        function,
        known,
        needed,
        lost: lost
            .filter(|lost| lost.stack.iter().any(|frame| frame.own))
            .collect(),
    }
}
