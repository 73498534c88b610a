//! Damaged certificates, and whole runs from the initial state.

use crashproof_check::packed;

use crate::support::*;

fn claim(name: &str, statement: String) -> String {
    format!("Goal {statement}. confirm \"{name}\". Qed.")
}

fn readable(name: &str, bytes: &[u8], expected: bool) -> String {
    claim(
        name,
        format!(
            "(if parse (unpack {}) then true else false) = {expected}",
            packed(bytes)
        ),
    )
}

#[test]
fn damage() {
    let script = Ending::Cases(
        fact("2^70*x <= y"),
        showing("x And 1 is z"),
        Ending::Finish.into(),
    );
    let bytes = encode(&script.into());
    let with_header = |body: &[u8]| [&MAGIC[..], &[VERSION], body].concat();
    let mut claims = vec![
        readable("whole", &bytes, true),
        readable("trailing byte", &[&bytes[..], &[5]].concat(), false),
        readable("shortest", &with_header(&[5]), true),
        readable("other magic", &[b"crpf", &[VERSION, 5][..]].concat(), false),
        readable(
            "other version",
            &[MAGIC, &[VERSION + 2, 5][..]].concat(),
            false,
        ),
        readable("table", &[MAGIC, &[2, 2, 200, 0, 5][..]].concat(), true),
        readable(
            "short table",
            &[MAGIC, &[2, 4, 200, 0, 5][..]].concat(),
            false,
        ),
        readable("unknown tag", &with_header(&[99, 0, 5]), false),
        readable("name 0", &with_header(&[7, 0, 0, 0]), false),
        readable("flag 2", &with_header(&[14, 2, 0, 0, 5]), false),
        readable(
            "huge count",
            &with_header(&[7, 1, 255, 255, 255, 255, 255, 255, 127]),
            false,
        ),
    ];
    claims.extend((0..bytes.len()).map(|length| readable("truncated", &bytes[..length], false)));
    run_in_rocq(&claims);
}

#[test]
fn whole_runs() {
    let set = |register, value, next| Micro::Assign {
        register,
        value: Expr::Const(value),
        next,
    };
    let code = vec![
        set(A0, 0, NEXT),
        set(Register::NUMBER, 93, NEXT + 4),
        Micro::System { next: 0 },
    ];
    let in_rocq =
        "[Assign 10%positive (Const 0) 4100; Assign 17%positive (Const 93) 4104; System 0]";
    let script = then(vec![Step::Execute(vec![]); 2], Ending::Finish);
    let mut commands = vec![format!(
        "Definition certificate := {}.",
        packed(&encode(&script))
    )];
    for (ranges, loads) in [
        ([(0, 16), (16, 1 << 32)], true),
        ([(0, 17), (16, 32)], false),
        ([(16, 15), (16, 32)], false),
        ([(0, 16), (16, (1 << 32) + 1)], false),
    ] {
        let regions = ranges.map(|(start, stop)| crashproof_binary::Region {
            start,
            stop,
            writable: true,
        });
        let verdict = check(
            &Toy {
                code: code.clone(),
                regions: regions.into(),
                ..Toy::default()
            },
            &extension(),
            &script,
        );
        assert_eq!(
            verdict.err().map(|failure| failure.because),
            (!loads).then_some(Reason::Unloadable)
        );
        let regions = ranges
            .map(|(start, stop)| format!("Region {start} {stop} true"))
            .join("; ");
        let run = format!("run_program no_extension (toy_with riscv64 [{regions}] {in_rocq})");
        let verdict = if loads {
            "None"
        } else {
            "Some (Failure None xH Unloadable)"
        };
        let statement =
            format!("option_map ({run}) (parse (unpack certificate)) = Some ({verdict})");
        commands.push(claim(&regions, statement));
    }
    run_in_rocq(&commands);
}
