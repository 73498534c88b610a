//! Continues each input on which the parser would read on, in each way in which a witness has ended.
//!
//! A token takes several bytes, and only its first use has led there byte by byte.

use std::collections::HashSet;

use super::explorer::Explorer;
use super::text::{BRACKETS, closers};

const LONGEST_ENDING: usize = 12;
/// After so many endings in a row that have made no difference, the parser may have stopped where they begin.
const ALIKE: usize = 3;
/// A stem is taken up again once there are so many more endings, and a quarter more.
const BACKLOG: usize = 16;
const SHORT_TOKEN: usize = 4;
const WORDS: [&[u8; 2]; 2] = [b"a ", b"0 "];
const MOST_CLOSERS: usize = 4;

#[derive(Default)]
pub(super) struct Endings {
    /// In the order in which they were learnt.
    all: Vec<Vec<u8>>,
    known: HashSet<Vec<u8>>,
    /// Each with how many of the endings it has had.
    stems: Vec<(Vec<u8>, usize)>,
    extended: HashSet<Vec<u8>>,
}

/// Whether the program looks at what follows an input.
fn reads_on(explorer: &mut Explorer, input: &[u8]) -> bool {
    let mut path_after = |more: &[u8]| {
        explorer.run(&[input, more].concat());
        explorer.progress.fingerprint()
    };
    let first = path_after(b"a");
    [&b" "[..], b"\xff", b"0", b"<"]
        .into_iter()
        .any(|more| path_after(more) != first)
}

impl Endings {
    /// Tries each byte after a witness's last and in its place, and closes its brackets one by one. Its
    /// endings begin at the `seams`.
    pub fn learn(
        &mut self,
        explorer: &mut Explorer,
        witness: &[u8],
        seams: &[usize],
        alphabet: &[u8],
    ) {
        // A token may be wrong at the start of an input, and right elsewhere.
        if (2..=SHORT_TOKEN).contains(&witness.len())
            && witness.is_ascii()
            && self.known.insert(witness.to_vec())
        {
            self.all.push(witness.to_vec());
        }
        let closers = closers(witness);
        explorer.run_all(
            (1..=closers.len().min(MOST_CLOSERS))
                .map(|count| [witness, &closers[..count]].concat()),
        );
        for stem in [witness, &witness[..witness.len().saturating_sub(1)]] {
            if !self.extended.insert(stem.to_vec()) || !reads_on(explorer, stem) {
                continue;
            }
            for gap in [&b""[..], b" "] {
                explorer.run_all(
                    BRACKETS
                        .iter()
                        .chain(WORDS)
                        .map(|token| [stem, gap, token].concat()),
                );
            }
            explorer.run_all(alphabet.iter().map(|byte| [stem, &[*byte]].concat()));
            self.stems.push((stem.to_vec(), 0));
            let endings = [0].iter().chain(seams).filter_map(|at| stem.get(*at..));
            let endings = endings.filter(|it| (2..=LONGEST_ENDING).contains(&it.len()));
            self.all.extend(
                endings
                    .map(<[u8]>::to_vec)
                    .filter(|it| self.known.insert(it.clone())),
            );
        }
    }

    /// Works on the stem that has had the fewest endings. Gives nothing if none is due.
    pub fn continue_next(&mut self, explorer: &mut Explorer) -> Option<()> {
        let due = self
            .stems
            .iter_mut()
            .rev()
            .filter(|(_, had)| had + BACKLOG + had / 4 <= self.all.len());
        let (stem, had) = due.min_by_key(|(_, had)| *had)?;
        let mut endings = Vec::from_iter(&self.all[std::mem::replace(had, self.all.len())..]);
        endings.sort();
        let (mut alike, mut path, mut useless) = (Vec::<&[u8]>::new(), 0, None);
        let (end, mut tested) = (explorer.stage_end(), HashSet::new());
        for ending in endings {
            if useless.is_some_and(|it| ending.starts_with(it)) || explorer.spent > end {
                continue;
            }
            explorer.run(&[&stem[..], ending].concat());
            if std::mem::replace(&mut path, explorer.progress.fingerprint()) != path {
                alike.clear();
            }
            alike.push(ending);
            let first = alike
                .len()
                .checked_sub(ALIKE)
                .map_or(&[][..], |index| alike[index]);
            let common = first.iter().zip(ending).take_while(|(a, b)| a == b).count();
            if common > 0
                && tested.insert(&ending[..common])
                && !reads_on(explorer, &[stem, &ending[..common]].concat())
            {
                useless = Some(&ending[..common]);
            }
        }
        Some(())
    }
}
