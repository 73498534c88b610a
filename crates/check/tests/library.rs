//! Bytes reach Rocq unchanged, and a run of Rocq ends as it should.

use std::time::{Duration, Instant};

use crashproof_check::{Error, Library, Rocq, Run, packed};

fn run(text: &str, deadline: Option<Instant>) -> Result<Run, Error> {
    let library = Library::prepare(&Rocq::find()?, &["Spec.Bytes"], &|_, _| {})?;
    library.run(crashproof_cache::scratch()?.path(), "Test", text, deadline)
}

#[test]
fn packed_bytes_unpack_to_themselves() {
    let mut text = "From Coq Require Import ZArith List Uint63.
        From Crashproof Require Import Spec.Bytes.
        Import ListNotations.
        Definition byte (i : Z) := ((i * i + i / 256) mod 256)%Z.
        Fixpoint matches (i size : Z) (bytes : list Z) : bool :=
          match bytes with
          | [] => Z.eqb i size
          | b :: rest => if Z.eqb b (byte i) then matches (i + 1) size rest else false
          end.\n"
        .to_owned();
    // Around the ends of a word, a chunk and a list.
    for size in [0_u64, 1, 7, 8, 111, 112, 113, 28_673] {
        let bytes: Vec<u8> = (0..size).map(|i| (i * i + i / 256) as u8).collect();
        text += &format!(
            "Goal matches 0 {size} (unpack {}) = true. Proof. vm_cast_no_check (eq_refl true). Qed.\n",
            packed(&bytes)
        );
    }
    let run = run(&text, None).unwrap();
    assert!(run.accepted, "{}", run.output);
}

#[test]
fn a_false_cast_is_not_accepted() {
    let text = "Goal false = true. Proof. vm_cast_no_check (eq_refl true). Qed.";
    assert!(!run(text, None).unwrap().accepted);
}

#[test]
fn a_run_ends_at_its_deadline() {
    let endless = "Goal True. let rec spin := do 1000000000 (do 1000000000 idtac) in spin.";
    let deadline = Instant::now() + Duration::from_millis(100);
    assert!(matches!(run(endless, Some(deadline)), Err(Error::TimedOut)));
}

#[test]
fn an_unknown_module_is_named() {
    let library = Library::prepare(&Rocq::find().unwrap(), &["Spec.Absent"], &|_, _| {});
    assert!(matches!(library, Err(Error::NoModule(name)) if name == "Spec.Absent"));
}
