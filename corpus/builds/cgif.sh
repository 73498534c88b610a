#!/bin/sh
# Builds cgif with Meson, and then its own fuzzer, as a script of OSS-Fuzz would.
meson setup --default-library=static -Dtests=false -Dexamples=false "$WORK/build"
meson compile -C "$WORK/build"
# shellcheck disable=SC2086 # each holds several words
$CC $CFLAGS -Iinc fuzz/cgif_fuzzer.c "$WORK/build/libcgif.a" $LIB_FUZZING_ENGINE -o "$OUT/cgif_fuzzer"
