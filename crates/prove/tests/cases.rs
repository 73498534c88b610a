//! Each file below `tests/cases` is safe, and has a bug when built with `-DBUG`. The first must get
//! a certificate, which the checker's mirror accepts. The second must leave open a check at each line
//! that ends in `// open: KIND`, and of that kind.

mod support;

use crashproof_build::{Level, ON_X86_64};
use crashproof_check::{Claim, Library, Rocq, THEOREMS, Verdict};
use crashproof_prove::Tuning;
use support::Case;

/// The attempts at a bug may take twice the steps of its twin's proof, and so many more.
const SPARE_STEPS: u64 = 20_000;

fn file(name: &str) -> String {
    let extension = if name.starts_with("cxx/") { "cc" } else { "c" };
    format!("cases/{name}.{extension}")
}

fn is_accepted(name: &str) {
    let case = Case::build(&file(name), Level::default(), &[]);
    let certificate = case.analyse(Tuning::default()).outcome.certificate.unwrap();
    let claim = Claim::new(&case.built.elf, &certificate);
    let library = Library::prepare(&Rocq::find().unwrap(), &claim.modules(THEOREMS), &|_, _| {});
    let verdict = library.unwrap().check(&claim, None).unwrap();
    assert!(
        matches!(verdict, Verdict::Accepted { .. }),
        "{name}: {verdict:?}"
    );
}

fn is_proved_but_for_its_bug(name: &str, definitions: &[&str]) {
    let file = file(name);
    let safe = Case::build(&file, Level::default(), definitions).analyse(Tuning::default());
    assert!(
        safe.outcome.certificate.is_some(),
        "{:x?}",
        safe.outcome.open
    );

    let case = Case::build(&file, Level::default(), &[definitions, &["BUG"]].concat());
    let steps: u64 = safe.statistics.steps.values().sum();
    let buggy = case.analyse(Tuning {
        most_steps: Some(2 * steps + SPARE_STEPS),
        ..Tuning::default()
    });
    assert!(buggy.outcome.certificate.is_none(), "a bug is certified");
    let checks = buggy.outcome.open.iter().zip(&buggy.kinds);
    let open =
        Vec::from_iter(checks.map(|(check, kind)| (case.line(&check.stack), kind.to_string())));
    let lines = (1..).zip(case.text.lines());
    let expected = lines.filter_map(|(number, line)| {
        Some((Some(number), line.split_once("// open: ")?.1.to_owned()))
    });
    let expected = Vec::from_iter(expected);
    assert!(
        !expected.is_empty(),
        "{name} marks no line; open are {open:?}"
    );
    for check in expected {
        assert!(open.contains(&check), "{name}: no {check:?} among {open:?}");
    }
}

/// These need a stub to leave no note, conditions to stay apart, a contract to know where it returns,
/// and the opaque instructions.
#[test]
fn some_are_on_x86_64_too() {
    for name in [
        "elements/bounds",
        "elements/spans",
        "strings/append",
        "recursion/scratch_blocks",
        "bits/floats",
    ] {
        is_proved_but_for_its_bug(name, &[ON_X86_64]);
    }
}

macro_rules! cases {
    ($($folder:ident { $($name:ident,)* })*) => {$(
        mod $folder {
            use super::*;
            $(
                #[test]
                fn $name() {
                    is_proved_but_for_its_bug(concat!(stringify!($folder), "/", stringify!($name)), &[]);
                }
            )*

            #[test]
            #[ignore = "slow"]
            fn the_kernel_agrees() {
                $(is_accepted(concat!(stringify!($folder), "/", stringify!($name)));)*
            }
        }
    )*};
}

cases! {
    bits {
        at_end,
        compression,
        first_byte,
        floats,
        halved_step,
        leading_zeros,
        pair,
        palette,
        top_bits,
    }
    calls {
        new_buffer,
        wide_tree,
    }
    cxx {
        cleanups,
        handlers,
        least_of_two,
        library_throws,
        linked_objects,
        local_static,
        long_number,
        messages,
        numbered_message,
        provider,
        recursive_throw,
        shapes,
        shared,
        spare_capacity,
        stored_table,
        thread_buffer,
        two_strings,
        unique,
        views,
    }
    elements {
        arguments,
        bounds,
        divisors,
        parents,
        shuffled,
        spans,
        tagged,
    }
    formats {
        copied_tag,
        doubled_period,
        packed_table,
        parsed_twice,
        slack,
    }
    heap {
        adjacent_blocks,
        doubling,
        leaks,
        no_overlap,
        small_buffer,
        writes_input,
    }
    libc {
        allocated_text,
        error_buffer,
        hex_dump,
        many_calls,
        messages,
        named_by_process,
        scanned_fields,
        sorted_records,
        today,
        whole_file,
        widths,
    }
    loops {
        area,
        automaton,
        border,
        counted,
        deep_nest,
        digits,
        escapes,
        first_round,
        groups,
        machine,
        powers,
        rectangles,
        rows,
    }
    recursion {
        count_down,
        fixed_levels,
        grammar,
        halving,
        large_frames,
        lent_block,
        mutual,
        out_parameter,
        padded,
        records,
        result,
        scratch_blocks,
        short_input,
        two_heads,
    }
    shapes {
        counted_tree,
        many_members,
        matrix,
        named_nodes,
        pool,
        queue,
        words,
    }
    states {
        error_code,
        header_size,
        input_buffer,
        quoted_field,
        status_code,
    }
    strings {
        append,
        cleared_block,
        cleared_buffer,
        copy_to_stack,
        delimiters,
        dotted,
        fields,
        last_character,
        literal,
        numbers,
        overwritten,
        prefix,
        split_pair,
        static_buffer,
        unescape,
    }
    tables {
        callback,
        computed_goto,
        sentinel,
        two_stages,
    }
}
