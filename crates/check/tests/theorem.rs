//! The path from bytes to the kernel, without the prover.

use crashproof_check::{
    Claim, Error, Kernel, LemmaFile, Lemmas, Library, Limits, Rocq, THEOREMS, Verdict,
};

fn library(claim: &Claim) -> Library {
    Library::prepare(&Rocq::find().unwrap(), &claim.modules(THEOREMS), &|_, _| {}).unwrap()
}

#[test]
fn a_file_that_is_no_program_is_rejected() {
    let claim = Claim::new(b"Qed. Axiom oops : False.", b"");
    let Verdict::Rejected(failure) = library(&claim).check(&claim, None).unwrap() else {
        panic!("not rejected");
    };
    assert_eq!((failure.at, failure.reason.as_str()), (None, "Unloadable"));
}

#[test]
fn the_checker_is_sound_without_any_assumption() {
    let text = "From Crashproof Require Import Theorems. Print Assumptions check_sound.";
    let folder = crashproof_cache::scratch().unwrap();
    let run = library(&Claim::new(b"", b""))
        .run(folder.path(), "Test", text, None)
        .unwrap();
    assert_eq!(run.output.trim(), "Closed under the global context");
}

#[test]
fn a_lemma_file_has_limits_of_time_and_memory() {
    for (tactic, seconds, phrase) in [
        (
            "do 1000000000 (do 1000000000 idtac)",
            2,
            "takes more than 2s",
        ),
        (
            "let x := eval vm_compute in (match tree 40 with Leaf => true | _ => false end) in idtac",
            300,
            "4 GiB",
        ),
    ] {
        let text = format!(
            "Inductive big := Leaf | Node (left right : big) (a b c d e f g h i j k l : nat).
             Fixpoint tree n := match n with O => Leaf | S m => Node (tree m) (tree m) m m m m m m m m m m m m end.
             Goal True. {tactic}. Abort."
        );
        let mut lemmas = Lemmas::new(vec![(LemmaFile::Lemmas, text.into_bytes())]);
        lemmas.time = std::time::Duration::from_secs(seconds);
        let claim = Claim {
            lemmas: Some(&lemmas),
            ..Claim::new(b"", b"")
        };
        let verdict = library(&claim).check(&claim, None).unwrap();
        assert!(
            matches!(&verdict, Verdict::Refused(refusal) if refusal.why.contains(phrase)),
            "{verdict:?}"
        );
    }
}

const ELF: &[u8] = include_bytes!("fixtures/records.elf");
const CERTIFICATE: &[u8] = include_bytes!("fixtures/records.certificate");

/// A certificate of 15 MB that begins with `beginning`.
fn noise(beginning: &[u8]) -> Vec<u8> {
    let next = |x: &u32| Some(x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let noise = std::iter::successors(Some(1), next).map(|x| (x >> 24) as u8);
    Vec::from_iter(beginning.iter().copied().chain(noise).take(15_000_000))
}

#[test]
fn a_large_random_certificate_is_rejected_by_its_beginning() {
    // Rocq could not read all of it in this much memory.
    let limits = Limits {
        memory: 1 << 30,
        ..Limits::default()
    };
    for beginning in [&[], &CERTIFICATE[..1000]] {
        let certificate = noise(beginning);
        let claim = Claim::new(ELF, &certificate);
        let judged = Kernel::default().check(&library(&claim), &claim, limits);
        assert!(
            matches!(&judged, Ok(Err(Verdict::Rejected(failure))) if failure.reason == "Unreadable"),
            "{judged:?}"
        );
    }
}

#[test]
fn a_large_certificate_with_a_good_beginning_is_read_on_within_the_limits() {
    // The header, and then steps that each skip an instruction.
    let certificate = [&CERTIFICATE[..5], &vec![11; 15_000_000]].concat();
    let claim = Claim::new(ELF, &certificate);
    let limits = Limits {
        memory: 500 << 20,
        ..Limits::default()
    };
    let judged = Kernel::default().check(&library(&claim), &claim, limits);
    assert!(matches!(judged, Err(Error::OutOfMemory)), "{judged:?}");
}

#[test]
fn a_lemma_file_cannot_bring_an_assumption_in_through_our_tactics() {
    // Its definitions are honest, and the certificate is no proof.
    let text = r#"From Crashproof Require Import Checker.Extension Theorems.
        Definition lemmas := no_extension.
        Definition lemmas_hold := no_extension_holds.
        Set Warnings "-all". Variable planted : False.
        Ltac vm_cast_no_check proof ::= destruct planted."#;
    let lemmas = Lemmas::new(vec![(LemmaFile::Extension, text.into())]);
    let claim = Claim {
        lemmas: Some(&lemmas),
        ..Claim::new(ELF, b"")
    };
    let verdict = library(&claim).check(&claim, None).unwrap();
    assert!(
        matches!(&verdict, Verdict::Assumes(what) if what.contains("planted")),
        "{verdict:?}"
    );
}

const X86_ELF: &[u8] = include_bytes!("fixtures/records-x86.elf");
const X86_CERTIFICATE: &[u8] = include_bytes!("fixtures/records-x86.certificate");

#[test]
fn a_program_for_x86_64_is_proved_on_the_same_assumptions() {
    let claim = Claim::new(X86_ELF, X86_CERTIFICATE);
    let library = library(&claim);
    let mut kernel = Kernel::warm(&Rocq::find().unwrap());
    kernel.load(X86_ELF);
    assert!(kernel.is_ready_for(&library, &claim, Limits::default()));
    let proved = kernel.check(&library, &claim, Limits::default()).unwrap();
    assert_eq!(proved.unwrap().assumptions(), ["eqb", "int", "land", "lsr"]);
}

fn objection(elf: &[u8], certificate: &[u8]) -> String {
    let claim = Claim::new(elf, certificate);
    let failure = library(&claim).diagnose(&claim, None).unwrap();
    failure.expect("accepted").reason
}

#[test]
fn a_core_counts_only_on_its_own_processor() {
    const E_MACHINE: usize = 18;
    for (elf, other) in [(ELF, X86_ELF), (X86_ELF, ELF)] {
        let mut elf = elf.to_owned();
        elf[E_MACHINE] = other[E_MACHINE];
        assert_eq!(objection(&elf, CERTIFICATE), "Unloadable");
    }
}

#[test]
fn a_changed_core_of_x86_64_is_refused() {
    // The segment of the third program header starts with the core. Its last jump is at offset 64.
    const P_OFFSET: usize = 64 + 56 * 2 + 8;
    let core = u64::from_le_bytes(X86_ELF[P_OFFSET..][..8].try_into().unwrap());
    let mut elf = X86_ELF.to_owned();
    elf[usize::try_from(core).unwrap() + 65] ^= 1;
    assert_eq!(objection(&elf, X86_CERTIFICATE), "Unloadable");
}
