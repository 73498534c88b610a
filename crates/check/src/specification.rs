//! Trusted: a specification, which is compiled by itself before any lemma file, and can be run.
//!
//! In a bundle it is a stranger's text, so all that is refused in a lemma file is refused here. It
//! holds no proof either: whoever believes a theorem about it must read all of it.

use std::path::Path;
use std::time::{Duration, Instant};

use crashproof_cache::{Scratch, scratch, write};

use crate::lemmas::{complaint, offence, words};
use crate::rocq::{Confinement, Job, redirected};
use crate::statement::{self, BYTES};
use crate::{Error, Library, Progress, Rocq, Run};

const LARGEST_FILE: usize = 1 << 20;
const MEMORY: u64 = 4 << 30;
const TIME: Duration = Duration::from_secs(120);

const PROVING: &[&str] = &[
    "Proof",
    "Qed",
    "Defined",
    "Lemma",
    "Theorem",
    "Corollary",
    "Goal",
    "Program",
    "Ltac",
    "ltac",
];

/// What a specification may require of the theories.
const DEFINITIONS: &str = "Spec.Specification";

const QUESTION: &str = "From Coq Require Import ZArith List Uint63.
From Crashproof Require Import Spec.Bytes Spec.Specification.
From Trusted Require Specification.
Import ListNotations.
Local Open Scope Z_scope.
Set Printing Depth 100000000.
Definition spec : specification := Trusted.Specification.specification.
";

/// For each example, whether its reply is allowed, that reply, and its input.
const EXAMPLES: &str = r#"Redirect "answer" Eval vm_compute in
  flat_map (fun '(input, r) => [[Z.b2z (allowed spec input r)]; spelled r; input]) (examples spec).
"#;

/// The position of the first trial whose reply is not allowed, and the reply that is expected.
const FIRST_WRONG: &str = r#"
Fixpoint first_wrong (position : Z) (all : list (packed * packed)) : list (list Z) :=
  match all with
  | [] => []
  | (input, output) :: rest =>
      let input := unpack input in
      let r := match unpack output with 0 :: data => Accept data | _ => Refuse end in
      if allowed spec input r then first_wrong (position + 1) rest
      else [[position]; spelled (expected spec input)]
  end.
Redirect "answer" Eval vm_compute in first_wrong 0 trials.
"#;

/// An input, and a reply to it as the program writes that.
pub type Exchange = (Vec<u8>, Vec<u8>);

pub struct Specification {
    library: Library,
    folder: Scratch,
    examples: Vec<Exchange>,
}

/// Why a text is no specification.
#[derive(Debug, PartialEq, Eq)]
pub struct Flaw {
    pub line: Option<u32>,
    pub why: String,
}

impl Flaw {
    fn new(line: Option<u32>, why: impl Into<String>) -> Self {
        let why = why.into();
        Self { line, why }
    }
}

fn unread_flaw(text: &str) -> Option<Flaw> {
    if text.len() > LARGEST_FILE {
        return Some(Flaw::new(
            None,
            format!("it has more than {LARGEST_FILE} bytes"),
        ));
    }
    text.lines().zip(1..).find_map(|(line, number)| {
        let proving = words(line).find(|word| PROVING.contains(word)).map(|word| {
            format!("`{word}` belongs to a proof; a specification may not have this word, even in a comment")
        });
        let why = offence(line, "a specification").or(proving)?;
        Some(Flaw::new(Some(number), why))
    })
}

/// Reads a list of lists of integers, as Rocq prints its value.
fn lists(printed: &str) -> Vec<Vec<i64>> {
    let numbers = |list: &str| {
        let words = list.split(|c: char| !c.is_ascii_digit() && c != '-');
        Vec::from_iter(
            words
                .filter(|it| !it.is_empty())
                .map(|it| it.parse().unwrap_or(-1)),
        )
    };
    let inner = printed.split('[').skip(2);
    Vec::from_iter(inner.filter_map(|rest| Some(numbers(rest.split_once(']')?.0))))
}

fn bytes(list: &[i64]) -> Option<Vec<u8>> {
    list.iter().map(|it| u8::try_from(*it).ok()).collect()
}

impl Specification {
    pub fn compile(
        rocq: &Rocq,
        text: &[u8],
        progress: Progress,
    ) -> Result<Result<Self, Flaw>, Error> {
        let text = String::from_utf8_lossy(text);
        let text = text.trim_start_matches('\u{feff}');
        if let Some(flaw) = unread_flaw(text) {
            return Ok(Err(flaw));
        }
        let mut compiled = Self {
            library: Library::prepare(rocq, &[BYTES, DEFINITIONS], progress)?,
            folder: scratch()?,
            examples: Vec::new(),
        };
        let judged = compiled.read(text);
        Ok(match judged {
            Err(Error::TimedOut) => Err(Flaw::new(
                None,
                format!("it takes more than {TIME:?} to run"),
            )),
            Err(Error::OutOfMemory) => Err(Flaw::new(
                None,
                format!("it takes more than {} GiB to run", MEMORY >> 30),
            )),
            other => other?.map_or(Ok(compiled), Err),
        })
    }

    fn read(&mut self, text: &str) -> Result<Option<Flaw>, Error> {
        let deadline = Instant::now() + TIME;
        let run = self.run(self.folder(), "Specification.v", text, deadline)?;
        if !run.accepted {
            let (line, why) = complaint(&run.output);
            return Ok(Some(Flaw::new(line, why)));
        }
        let answer = match self.ask(EXAMPLES, deadline) {
            Err(Error::Rocq { .. }) => {
                let why = "it does not define `specification`, of the type in `Spec.Specification`";
                return Ok(Some(Flaw::new(None, why)));
            }
            answer => answer?,
        };
        for (number, example) in (1..).zip(answer.chunks_exact(3)) {
            let why = match bytes(&example[2]).zip(bytes(&example[1])) {
                None => "holds a number that is no byte",
                Some(_) if example[0] != [1] => "has a reply that the specification does not allow",
                Some(exchange) => {
                    self.examples.push(exchange);
                    continue;
                }
            };
            return Ok(Some(Flaw::new(None, format!("its example {number} {why}"))));
        }
        let accepts = self
            .examples
            .iter()
            .any(|(_, reply)| reply.first() == Some(&0));
        Ok((!accepts).then(|| Flaw::new(None, "it has no example of an input that is accepted")))
    }

    /// The folder of the module `Trusted.Specification`.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn examples(&self) -> &[Exchange] {
        &self.examples
    }

    fn run(&self, folder: &Path, file: &str, text: &str, deadline: Instant) -> Result<Run, Error> {
        write(&folder.join(file), text)?;
        let confinement = Confinement {
            lemmas: None,
            specification: Some(self.folder()),
            memory: MEMORY,
        };
        self.library.rocq.compile(Job {
            deadline: Some(deadline),
            confinement: Some(confinement),
            ..Job::new(self.library.folder(), folder, Path::new(file))
        })
    }

    fn ask(&self, question: &str, deadline: Instant) -> Result<Vec<Vec<i64>>, Error> {
        let folder = scratch()?;
        let run = self.run(
            folder.path(),
            "Question.v",
            &[QUESTION, question].concat(),
            deadline,
        )?;
        run.expect_accepted("Question")?;
        Ok(lists(&redirected(folder.path(), statement::ANSWER)?))
    }

    /// The position of the first trial whose reply is not allowed, and the reply that is expected.
    /// No answer here makes anything proved.
    pub fn first_wrong(
        &self,
        trials: &[Exchange],
        deadline: Instant,
    ) -> Result<Option<(usize, Vec<u8>)>, Error> {
        let pair = |(input, output): &Exchange| {
            format!("({}, {})", crate::packed(input), crate::packed(output))
        };
        let trials = Vec::from_iter(trials.iter().map(pair)).join(";\n");
        let question =
            format!("Definition trials : list (packed * packed) := [{trials}].{FIRST_WRONG}");
        Ok(match &self.ask(&question, deadline)?[..] {
            [position, expected] => {
                let expected = expected.iter().map(|number| *number as u8);
                Some((position[0] as usize, expected.collect()))
            }
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn printed_lists_may_be_empty_and_span_lines() {
        let printed = "     = [[1]; []; [0; -3;\n   255]]\n     : list (list Z)\n";
        assert_eq!(super::lists(printed), [vec![1], vec![], vec![0, -3, 255]]);
        assert!(super::lists("     = []\n     : list (list Z)\n").is_empty());
    }
}
