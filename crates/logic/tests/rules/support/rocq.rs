//! States in Rocq what the mirror found, and has the kernel confirm it.

use std::sync::LazyLock;

use crashproof_check::{Library, Rocq, packed};

use super::*;

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let modules = [
        "Spec.Bytes",
        "Checker.Script",
        "Checker.Parse",
        "Machine.RiscV.Prepare",
        "Machine.X86.Prepare",
    ];
    Library::prepare(&Rocq::find().unwrap(), &modules, &|_, _| {}).unwrap()
});

/// Runs commands after `Prelude.v`.
pub fn run_in_rocq(commands: &[String]) {
    let text = format!("{}\n{}", include_str!("Prelude.v"), commands.join("\n"));
    let folder = crashproof_cache::scratch().unwrap();
    let run = LIBRARY.run(folder.path(), "Cases", &text, None).unwrap();
    assert!(run.accepted, "{}", run.output);
}

pub fn reason(reason: &Reason) -> String {
    match reason {
        Reason::Unproved(position, _) => format!("Unproved {position}"),
        other => format!("{other:?}"),
    }
}

pub fn claim(
    place: &Location,
    case: &Case,
    script: Script,
    verdict: &Result<(), Failure>,
    reached: &State,
) -> String {
    let whole = Sketch {
        parameters: reached.next_var.0,
        pc: reached.pc.clone(),
        kept_registers: Vec::new(),
        changed_registers: reached
            .regs
            .iter()
            .map(|(r, term)| (r, term.clone()))
            .collect(),
        edits: reached
            .memory
            .iter()
            .map(|(slot, r)| Edit::Put(*slot, r.clone()))
            .collect(),
        facts: reached.known.iter().map(|(_, fact)| fact.clone()).collect(),
    };
    let parcel = vec![
        (DONE, case.start.clone(), script),
        (DONE, whole, Ending::Finish.into()),
    ];
    let parcel = packed(&encode(
        &Ending::Labels(parcel, Ending::Finish.into()).into(),
    ));
    let verdict = match verdict {
        Ok(()) => "None".to_owned(),
        Err(Failure {
            at, after, because, ..
        }) => {
            let at = at
                .as_ref()
                .map_or("None".to_owned(), |at| format!("(Some ({at}))"));
            format!(
                "Some (Failure {at} {}%positive ({}))",
                after.0,
                reason(because)
            )
        }
    };
    let code: Vec<_> = case.program.code.iter().map(micro).collect();
    let code = code.join("; ");
    let abi = case.program.architecture.name();
    format!(
        "Goal judge {abi} [{code}] {parcel} = Some ({verdict}, true). confirm \"{place}\". Qed."
    )
}

fn micro(micro: &Micro) -> String {
    match micro {
        Micro::Assign {
            register,
            value: Expr::Reg(Register::ANY),
            next,
        } => format!("Choose {}%positive {next}", register.0),
        Micro::Assign {
            register,
            value,
            next,
        } => {
            format!("Assign {}%positive {} {next}", register.0, expr(value))
        }
        Micro::Load {
            register,
            signed,
            size,
            address,
            next,
        } => {
            format!(
                "Load {}%positive {signed} {size} {} {next}",
                register.0,
                expr(address)
            )
        }
        Micro::Store {
            size,
            address,
            value,
            next,
        } => {
            format!("Store {size} {} {} {next}", expr(address), expr(value))
        }
        Micro::IfEqual { a, b, yes, no } => format!("IfEqual {} {} {yes} {no}", expr(a), expr(b)),
        Micro::IfLess {
            signed,
            a,
            b,
            yes,
            no,
        } => {
            format!("IfLess {signed} {} {} {yes} {no}", expr(a), expr(b))
        }
        Micro::Jump { link, back, target } => {
            format!("Jump {}%positive {back} {}", link.0, expr(target))
        }
        Micro::System { next } => format!("System {next}"),
    }
}

fn expr(value: &Expr) -> String {
    let view = |view: &View| format!("(View {} {})", view.signed, view.bits);
    match value {
        Expr::Const(c) => format!("(Const ({c}))"),
        Expr::Reg(register) => format!("(Reg {}%positive)", register.0),
        Expr::Add(a, b) => format!("(Add {} {})", expr(a), expr(b)),
        Expr::Scale(k, a) => format!("(Scale ({k}) {})", expr(a)),
        Expr::Wrap(v, a) => format!("(Wrap {} {})", view(v), expr(a)),
        Expr::Modular(op, a, b) => format!("(Modular {op:?} {} {})", expr(a), expr(b)),
        Expr::Exact(op, va, a, vb, b) => {
            format!(
                "(Exact {op:?} {} {} {} {})",
                view(va),
                expr(a),
                view(vb),
                expr(b)
            )
        }
    }
}
