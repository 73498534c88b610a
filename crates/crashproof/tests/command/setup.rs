//! `init`, `build`, `doctor` and `completions`.

use super::*;

/// A library with a bug that only `CHECKED` mends, and a harness for it.
fn library() -> Project {
    let project = Project::new("int main(void) { return 0; }\n");
    project.write(
        "lib/include/lib/api.h",
        "int first(const unsigned char *data, unsigned long size);\nint fallback(void);\n",
    );
    let first = "#include <lib/api.h>\nint first(const unsigned char *data, unsigned long size) {\n\
        #if CHECKED\n  if (!size) return fallback();\n#endif\n  return data[0] + fallback();\n}\n";
    project.write("lib/src/first.c", first);
    project.write("lib/src/fallback.c", "int fallback(void) { return 7; }\n");
    project.write("lib/src/idle.c", "int idle(void) { return 0; }\n");
    let harness = "#include \"lib/api.h\"\nvolatile int sink;\n\
        int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) { sink = first(data, size); return 0; }\n";
    project.write("lib/fuzz/first.c", harness);
    project
}

#[test]
fn init_finds_what_each_harness_needs() {
    let project = library();
    project.write("lib/fuzz/first.dict", "\"word\"\n");
    project.write("lib/src/windows.c", "#include <windows.h>\n");
    project
        .run("init")
        .expect(0, &["1 target: first", "windows.c"]);
    let text = String::from_utf8(project.read("crashproof.toml")).unwrap();
    let words = Vec::from_iter(text.split('"').skip(1).step_by(2));
    let expected = [
        "lib/fuzz/first.c",
        "lib/src/fallback.c",
        "lib/src/first.c",
        "lib/include",
        "lib/fuzz/first.dict",
    ];
    assert_eq!(words, expected);
    project
        .run("prove --quick")
        .expect(UNDECIDED, &["1 open at lib/src/first.c:6"]);
    project.run("init").expect(ERROR, &["exists already"]);
    project
        .run("init lib/src")
        .expect(ERROR, &["LLVMFuzzerTestOneInput"]);
}

#[test]
fn a_build_script_gives_targets() {
    let project = library();
    let script = "echo 'int main(void) { return sizeof(long) != 8; }' > probe.c\n\
        $CC $CFLAGS probe.c -o probe && ./probe && defined=-DCHECKED\n\
        $CC $CFLAGS $defined -O3 -march=native -Iinclude -c src/*.c\n\
        echo '#warning new' > new.c; $CC -Werror -pedantic-errors -c new.c -o $WORK/new.o\n\
        echo | $CC -E -dM - | grep -q __riscv; $CC -Wl,--version | grep -q LLD\n\
        $AR rcsT $WORK/libfirst.a *.o\n\
        $CC $CFLAGS -I$SRC/lib/include fuzz/first.c -L$WORK -lfirst -lm $LIB_FUZZING_ENGINE -o fuzzer\n\
        cp fuzzer $OUT/first\nrm -r src include\n";
    project.write("build.sh", script);
    let before = project.snapshot();
    project
        .run("build build.sh lib --out built")
        .expect(0, &["1 target: first"]);
    assert!(
        before
            .iter()
            .all(|(name, contents)| fs::read(project.path(name)).unwrap() == *contents)
    );
    let text = String::from_utf8(project.read("built/crashproof.toml")).unwrap();
    assert!(
        text.contains("fallback.c") && !text.contains("idle.c"),
        "{text}"
    );
    project
        .run("prove --manifest built/crashproof.toml")
        .expect(PROVED, &[]);

    project.write("notes/mine", "");
    project
        .run("build build.sh lib --out notes")
        .expect(ERROR, &["holds other files"]);
    project
        .run("build build.sh lib --out lib/built")
        .expect(ERROR, &["outside the sources"]);
    project.write("build.sh", "false\n");
    project
        .run("build build.sh lib --out other")
        .expect(ERROR, &["build.sh failed"]);
    project.write("build.sh", "exit 7\n");
    let again = project.run("build build.sh lib --out other");
    again.expect(ERROR, &["build.sh failed", "7"]);
}

#[test]
fn a_patch_and_hints_need_no_edit_and_outlast_a_rebuild() {
    let project = library();
    let script = "$CC $CFLAGS -Iinclude fuzz/first.c src/first.c src/fallback.c $LIB_FUZZING_ENGINE -o $OUT/first\n";
    project.write("build.sh", format!("{script}cp $OUT/first $OUT/old\n"));
    let build = || project.run("build build.sh lib --out built");
    let prove = |options: &str| {
        project.run(&format!(
            "prove --manifest built/crashproof.toml --target first {options}"
        ))
    };
    build().expect(0, &["first, old"]);
    prove("").expect(CRASH, &["first.c:6"]);
    project.write(
        "fix.diff",
        "--- a/src/first.c\n+++ b/src/first.c\n@@ -5,2 +5,3 @@\n #endif\n+  if (size == 0) return 0;\n   return data[0] + fallback();\n",
    );
    project.write("built/out/mine.hints", "// None are needed.\n");
    project.write("crash.bin", project.read("crashproof-out/first/crash.bin"));
    prove(
        "--patch fix.diff --crash crash.bin --hints built/out/mine.hints --audit-time 0.2 --save",
    )
    .expect(PROVED, &["patched"]);

    project.write("build.sh", script);
    build().expect(0, &["1 target: first"]);
    let manifest = String::from_utf8(project.read("built/crashproof.toml")).unwrap();
    for kept in ["../fix.diff", "out/mine.hints", "no longer builds `old`"] {
        assert!(manifest.contains(kept), "{manifest}");
    }
    prove("--audit-time 0.2").expect(PROVED, &["patched"]);
}

#[test]
fn a_script_s_program_gets_null_for_an_impossible_size() {
    let project = Project::new("");
    let body = "char *block = malloc((size_t)1 << (size ? 41 : 4));\nif (block) sink = *block = 1;\nfree(block);";
    project.write("lib/t.c", harness(body).read("harness.c"));
    project.write(
        "build.sh",
        "$CC $CFLAGS t.c $LIB_FUZZING_ENGINE -o $OUT/t\n",
    );
    project.run("build build.sh lib --out built").expect(0, &[]);
    project
        .run("prove --manifest built/crashproof.toml")
        .expect(PROVED, &[]);
    project
        .run("check crashproof-out/t --rebuild")
        .expect(ACCEPTED, &[]);
    project
        .run("prove lib/t.c --out out")
        .expect(CRASH, &["allocation-size-too-big"]);
}

#[test]
fn init_asks_for_a_tree_to_be_configured() {
    let project = library();
    project.write(
        "lib/src/fallback.c",
        "#include <config.h>\nint fallback(void) { return 7; }\n",
    );
    project.write("lib/configure", "");
    project
        .run("init lib")
        .expect(ERROR, &["configure it first", "crashproof build"]);
    assert!(!project.path("lib/crashproof.toml").exists());
    project.write("lib/config.h", "");
    project.run("init lib").expect(0, &["1 target: first"]);
}

#[test]
fn a_script_s_flags_are_carried_through_or_refused_by_name() {
    // Only an unsigned `char` is above 127. `bool` is a keyword of C++ alone, and `restrict` is none in C89.
    let project = Project::new("");
    project.write(
        "lib/fuzz.c",
        "int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {\n\
           int restrict = size && data[0] > 127;\n if (restrict) __builtin_trap();\n return later();\n}\n",
    );
    project.write(
        "lib/later.c",
        "extern \"C\" int later() { bool none = false; return none; }\n",
    );
    let build = |flags: &str, linker: &str| {
        let script = format!(
            "cd lib; $CXX $CXXFLAGS -std=c++20 -c later.c; $CC $CFLAGS $SANITIZER_FLAGS -std=gnu89 {flags} -c fuzz.c\n\
             $CXX {linker} fuzz.o later.o $LIB_FUZZING_ENGINE -o $OUT/t\n\
             echo '\"word\"' >$OUT/w; printf '[libfuzzer]\\ndict = w\\n' >$OUT/t.options\n\
             printf '\\200' >seed; python3 -m zipfile -c $OUT/t_seed_corpus.zip seed\n"
        );
        project.write("build.sh", script);
        project.run("build build.sh lib --workdir . --out built")
    };
    build("-fshort-wchar", "").expect(ERROR, &["-fshort-wchar", "cannot carry"]);
    build("", "-Wl,--wrap=later").expect(ERROR, &["--wrap=later", "cannot carry"]);
    build("-funsigned-char", "").expect(0, &[]);
    let manifest = String::from_utf8(project.read("built/crashproof.toml")).unwrap();
    assert!(manifest.contains("out/w"), "{manifest}");
    project
        .run("prove --manifest built/crashproof.toml")
        .expect(CRASH, &["fuzz.c:3"]);
    let report: Value =
        serde_json::from_slice(&project.read("crashproof-out/t/report.json")).unwrap();
    assert_eq!(report["found_by"], "seed");

    project
        .run("report crashproof-out --sarif log.sarif")
        .expect(0, &[]);
    let log: Value = serde_json::from_slice(&project.read("log.sarif")).unwrap();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "lib/fuzz.c");
}

#[test]
fn a_script_writes_only_to_its_own_folders() {
    let project = library();
    project.write("tmp/keep", "");
    project.write(
        "build.sh",
        "touch $TMPDIR/a $OUT/b; touch $OUT/../../installed\n",
    );
    let mut command = project.command("build build.sh lib --out built");
    Answer::of(command.env("TMPDIR", project.path("tmp"))).expect(ERROR, &[]);
    assert!(project.path("tmp/a").exists() && project.path("built/out/b").exists());
    // Without Landlock, nothing can be kept from writing.
    let mut probe = project.shell("touch probe 2>&-");
    let probe = crashproof_process::spawn_writing_to(&mut probe, Vec::new());
    let is_free = probe.unwrap().wait().unwrap().success();
    assert_eq!(project.path("installed").exists(), is_free);
}

#[test]
fn doctor_names_what_is_missing() {
    let project = harness("");
    project.run("doctor").expect(0, &["ready to prove"]);
    let answer = Answer::of(project.command("doctor").env("CRASHPROOF_COQC", "absent"));
    answer.expect(1, &["MISSING  Rocq", "apt install coq"]);
}

#[test]
fn bash_completes_an_option() {
    let project = harness("");
    project.write(
        "script",
        &project.run("completions bash").expect(0, &[]).out,
    );
    let line = "source ./script; COMP_WORDS=(crashproof prove --sha); COMP_CWORD=2; _crashproof crashproof --sha prove; echo $COMPREPLY";
    Answer::of(
        Command::new("bash")
            .current_dir(project.0.path())
            .args(["-c", line]),
    )
    .expect(0, &["--shard"]);
}
