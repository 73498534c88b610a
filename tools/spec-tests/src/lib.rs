//! Compares a file of `specs/` with another implementation of its format.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use crashproof_check::{Exchange, Rocq, Specification};
use fastrand::Rng;

const PATIENCE: Duration = Duration::from_secs(600);

/// Each valid input also gives two damaged ones.
fn valid_inputs() -> usize {
    std::env::var("CRASHPROOF_INPUTS").map_or(10, |text| text.parse().expect("a number"))
}

/// Up to `most` bytes, of an alphabet that is often small, so that they repeat.
pub fn bytes(random: &mut Rng, most: usize) -> Vec<u8> {
    let (last, count) = (u8::MAX >> random.u32(..8), random.usize(..=most));
    let first = random.u8(..=u8::MAX - last);
    Vec::from_iter((0..count).map(|_| first + random.u8(..=last)))
}

/// Up to `most` characters, of every length in UTF-8.
pub fn text(random: &mut Rng, most: usize) -> String {
    let ends = ['\x7f', '\u{7ff}', '\u{ffff}', char::MAX];
    let count = random.usize(..=most);
    String::from_iter((0..count).map(|_| {
        let last = ends[random.usize(..ends.len())];
        random.char(..=last)
    }))
}

fn damaged(random: &mut Rng, input: &[u8]) -> Vec<u8> {
    let (mut input, place) = (input.to_vec(), random.usize(..=input.len()));
    match (random.u8(..5), input.get_mut(place)) {
        (0 | 1, Some(byte)) => *byte ^= 1 << random.u32(..8),
        (2, Some(_)) => _ = input.remove(place),
        (3, Some(_)) => input.truncate(place),
        _ => input.insert(place, random.u8(..)),
    }
    input
}

/// Panics unless the specification allows each reply of `other`, and no wrong reply to a valid input.
pub fn compare(
    name: &str,
    valid: impl Fn(&mut Rng) -> Vec<u8>,
    other: impl Fn(&[u8]) -> Option<Vec<u8>>,
) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../specs/{name}.v"));
    let compiled =
        Specification::compile(&Rocq::find().unwrap(), &fs::read(file).unwrap(), &|_, _| ());
    let specification = compiled.unwrap().unwrap();
    let first_wrong = |trials: &[Exchange]| {
        specification
            .first_wrong(trials, Instant::now() + PATIENCE)
            .unwrap()
    };

    let random = &mut Rng::with_seed(0);
    let mut inputs = Vec::from_iter((0..valid_inputs()).map(|_| valid(random)));
    for index in 0..2 * valid_inputs() {
        inputs.push(damaged(random, &inputs[index / 2]));
    }
    let reply = |input: &[u8]| other(input).map_or(vec![1], |data| [vec![0], data].concat());
    let mut trials = Vec::from_iter(inputs.iter().map(|input| (input.clone(), reply(input))));
    assert!(
        trials[..valid_inputs()]
            .iter()
            .all(|(_, reply)| reply[0] == 0)
    );

    // The last trial is wrong, so the answer also shows that Rocq has come to it.
    let (input, right) = trials
        .iter()
        .find(|(_, reply)| reply.len() > 1)
        .unwrap()
        .clone();
    let mut changed = right.clone();
    changed[1] ^= 1;
    trials.push((input.clone(), changed));
    let (position, expected) = first_wrong(&trials).expect("a changed byte is not allowed");
    assert_eq!(
        position,
        trials.len() - 1,
        "{:x?} should give {expected:x?}",
        trials[position]
    );
    assert_eq!(first_wrong(&[(input, vec![1])]), Some((0, right)));
}
