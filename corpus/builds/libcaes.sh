#!/bin/sh
# Builds libcaes and its own fuzzers with autotools, as a script of OSS-Fuzz would.
./configure --disable-shared --disable-nls --disable-dependency-tracking --without-openssl
for folder in libcerror libcaes ossfuzz; do make -C $folder; done
cp ossfuzz/*_fuzzer "$OUT"
