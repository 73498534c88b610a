//! Says of a hint that fails when it does, on which path, and with which values.

use std::collections::BTreeSet;

use crashproof_hints::File;
use crashproof_logic::{Fact, FactId, Int, Term};
use crashproof_symex::state::{Alarm, Context, Moment, Raised, Rule, anchor};

const MOST_VALUES: usize = 8;
/// A value with more bits is most likely an address.
const VALUE_BITS: u32 = 32;

fn has_word(text: &str, word: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(index, _)| {
        !text[..index].ends_with(is_in_name) && !text[index + word.len()..].starts_with(is_in_name)
    })
}

/// What the failing part of a hint has read, each as it is written.
pub fn readings<'a>(file: &File, alarm: &'a Alarm) -> impl Iterator<Item = (String, &'a Term)> {
    let parts = alarm.hint.iter().flat_map(|it| [it.part, it.clause]);
    let text = Vec::from_iter(parts.map(|span| file.quote(span))).join(" ");
    let own = alarm.readings.iter().filter(|it| !file.is_macro(it.0));
    let all = own.map(|(span, value)| (file.quote(*span), value));
    let mut seen = BTreeSet::new();
    all.filter(move |(name, _)| has_word(&text, name) && seen.insert(name.clone()))
}

/// The lines that a path has run since the head of its loop or the entry of its function. Those of
/// paths that were joined on the way are left out.
fn lines(context: Context, raised: &Raised) -> Option<String> {
    let pc = *raised.stack.first()?;
    let function = context.debug.function_at(pc)?;
    let start = match raised.alarm.moment? {
        Moment::Entry => return None,
        Moment::Round => pc,
        _ => function.start,
    };
    let route = &raised.state.route;
    let since = route.iter().rposition(|(first, _)| *first == start);
    let size = context.program.abi().instruction_alignment as usize;
    let mut blocks = route[since.unwrap_or(0)..].to_vec();
    if let Some((first, last)) = blocks.last_mut()
        && raised.alarm.moment == Some(Moment::Statement)
        && (*first..=*last).contains(&pc)
    {
        *last = pc;
    }
    let addresses = blocks.iter();
    let addresses = addresses.flat_map(|(first, last)| (*first..=*last).step_by(size));
    let own = addresses.filter(|pc| (function.start..function.stop).contains(pc));
    let numbers = own.filter_map(|pc| context.debug.frames(pc).pop()?.line);
    let mut runs: Vec<(u32, u32)> = Vec::new();
    for number in BTreeSet::from_iter(numbers.filter(|number| *number > 0)) {
        match runs.last_mut() {
            Some((_, last)) if *last + 1 == number => *last = number,
            _ => runs.push((number, number)),
        }
    }
    let told = runs.iter().map(|(first, last)| match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    });
    match runs[..] {
        [] => None,
        [(first, last)] if first == last => Some(format!("line {first}")),
        _ => Some(format!("lines {}", Vec::from_iter(told).join(", "))),
    }
}

/// Values that fit what is known, and under which the hint is false.
fn values(file: &File, raised: &Raised) -> Option<String> {
    let example = raised.state.example.as_ref()?;
    let state = &raised.state.premises.state;
    let value = |term: &Term| -> Option<Int> {
        Some(example.ceiling(term)).filter(|value| *value == -example.ceiling(&-term))
    };
    let mut told = Vec::new();
    for (name, term) in readings(file, &raised.alarm).take(MOST_VALUES) {
        // What is read for an array or a `struct` is only an address on the way to it.
        if anchor(&state.memory, term).is_none() {
            let number = Some(value(term)?).filter(|it| it.bit_length() <= VALUE_BITS);
            told.extend(number.map(|number| format!("{name} == {number}")));
        }
    }
    // The variables of a counterexample follow those of the path.
    if let Some(goal @ Fact::Never(..)) = &raised.state.goal {
        let count = Rule::of(FactId(0), goal).free.len() as u32;
        let bound = state.next_var.fresh_terms(count);
        let bound: Option<Vec<_>> = (bound.iter().map(|it| Some(value(it)?.to_string()))).collect();
        let bound = bound.filter(|all| !all.is_empty());
        told.extend(bound.map(|all| format!("the `\\forall` is at {}", all.join(" and "))));
    }
    (!told.is_empty()).then(|| told.join(", "))
}

/// What may go wrong at an open check, and what is missing.
pub fn wording(context: Context, file: &File, raised: &Raised) -> (String, String) {
    let Alarm { what, missing, .. } = &raised.alarm;
    let Some(moment) = raised.alarm.hint.and(raised.alarm.moment) else {
        return (what.clone(), missing.clone());
    };
    let when = match moment {
        Moment::Call => " at this call",
        Moment::Entry | Moment::Statement => "",
        Moment::Join => " where these paths meet",
        Moment::LoopEntry => " when the loop is entered",
        Moment::Round => " after a round of the loop",
        Moment::Return => " at this return",
    };
    let path = lines(context, raised).map(|lines| format!("\nthe path runs through {lines}"));
    let values = values(file, raised).map(|all| format!("\nit may fail where {all}"));
    let (path, values) = (path.unwrap_or_default(), values.unwrap_or_default());
    (format!("{what}{when}"), format!("{missing}{path}{values}"))
}
