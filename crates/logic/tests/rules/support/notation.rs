//! Terms, facts and objects, written as text.

use super::*;

/// The variables from 1 on. `s` is a sixteenth of the stack's end, and `a` is the first fresh one.
const NAMES: &str = "sxyzpnqabc";

/// A sum such as `16*s - 2^64*x + 3`, with spaces around `+` and `-`. `v5` is variable 5.
pub fn term(text: &str) -> Term {
    let factor = |text: &str| match (text.split_once('^'), text.strip_prefix('v')) {
        (Some(("2", exponent)), _) => Int::pow2(exponent.parse().unwrap()).into(),
        (_, Some(number)) => Var(number.parse().unwrap()).into(),
        _ => match NAMES.find(text) {
            Some(index) => Var(index as u32 + 1).into(),
            None => Term::constant(text.parse::<i128>().expect(text)),
        },
    };
    let product = |text: &str| -> Term {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (scale, last) = text.split_once('*').unwrap_or(("1", text));
        let (scale, last): (Term, Term) = (factor(scale), factor(last));
        last * scale.offset() * sign
    };
    text.trim()
        .replace(" - ", " + -")
        .split(" + ")
        .map(product)
        .sum()
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(", ").filter(|item| !item.is_empty())
}

pub fn terms(text: &str) -> Vec<Term> {
    list(text).map(term).collect()
}

/// A comparison with `<=`, `==` or `!=`, or a result such as `x And y is z`.
pub fn fact(text: &str) -> Fact {
    let sides = |sign: &str| text.split_once(sign).map(|(a, b)| (term(a), term(b)));
    if let Some((operation, z)) = text.split_once(" is ") {
        let mut splits = OPERATORS
            .iter()
            .map(|op| (op, operation.split_once(&format!(" {op:?} "))));
        let (op, (x, y)) = splits
            .find_map(|(op, split)| Some((op, split?)))
            .expect(text);
        return operates(*op, &term(x), &term(y), &term(z));
    }
    let at_most = sides("<=").map(|(a, b)| le(&a, &b));
    let equation = sides("==").map(|(a, b)| equal(&a, &b));
    at_most
        .or(equation)
        .or(sides("!=").map(|(a, b)| Fact::Ne(a - b)))
        .expect(text)
}

pub const OPERATORS: [Operator; 10] = {
    use Operator::*;
    [
        Mul, And, Or, Xor, MulHigh, Quot, Rem, ShiftLeft, ShiftRight, Less,
    ]
};

pub fn facts(text: &str) -> Vec<Fact> {
    list(text).map(fact).collect()
}

pub fn range(text: &str) -> (Term, Term) {
    let (from, until) = text.split_once("..").expect(text);
    (term(from), term(until))
}

/// Each is a range and `open`, `nonzero`, `image ORIGIN`, `filled BYTE`, `holds X` or
/// `holds X at ORIGIN`.
pub fn notes(text: &str) -> Vec<Note> {
    let note = |text: &str| {
        let (place, saying) = text.split_once(": ").expect(text);
        let (from, until) = range(place);
        let says = match saying.split_once(' ').unwrap_or((saying, "")) {
            ("open", "") => Saying::Addressable,
            ("nonzero", "") => Saying::Nonzero,
            ("image", origin) => Saying::Image(term(origin)),
            ("filled", byte) => Saying::Filled(term(byte)),
            ("holds", number) => match number.split_once(" at ") {
                Some((number, origin)) => Saying::Contents(term(number), term(origin)),
                None => Saying::Contents(term(number), from.clone()),
            },
            _ => panic!("no such note: {text}"),
        };
        Note { from, until, says }
    };
    list(text).map(note).collect()
}

pub fn object(place: &str, noted: &str) -> Resource {
    let (start, stop) = range(place);
    Resource::Bytes(Object::new(&start, &stop, true, notes(noted)))
}

pub fn read_only(place: &str, noted: &str) -> Resource {
    let (start, stop) = range(place);
    Resource::Bytes(Object::new(&start, &stop, false, notes(noted)))
}

pub fn block(first: &str, size: &str) -> Resource {
    Resource::Block(term(first), term(size))
}

/// The notes of the object in the first slot of the case.
pub fn noted(state: &State) -> Vec<Note> {
    state.object(FIRST).unwrap().notes.to_vec()
}
