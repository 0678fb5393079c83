#!/usr/bin/env bash
# run.sh FOLDER SECONDS TARGET...: runs FOLDER/fuzzer on each target in turn, and stops at the first fault.
# The corpus in FOLDER/TARGET/corpus carries over from run to run.
set -euo pipefail
folder=$1 seconds=$2
shift 2

# An allocation past the cap fails, which only a model may bring about.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=32:quarantine_size_mb=32
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1

# Keys and words, from the reference pages and the .ofd reader.
{
    grep -oh "\`[a-z_0-9+-]*\`" docs/keys-*.md | tr '`' '"'
    grep -oh '"[a-z][a-z0-9]*"' parser/import/ofd/statements.c common/formula.h
    printf '"%s"\n' nan inf '\xff\xff\xff\x7f' '\xf0\x7f' '\xf8\x7f' '\x70\x7e' # the largest int, and the ends of doubles
} | grep -v '""' | sort -u >"$folder/words"

for target; do
    mkdir -p "$folder/$target/corpus" "$folder/$target/findings"
    FUZZ_TARGET=$target FUZZ_SEEDS=$folder/$target/corpus "$folder/fuzzer" -max_total_time="$seconds" -timeout=25 \
        -dict="$folder/words" -print_final_stats=1 -artifact_prefix="$folder/$target/findings/" "$folder/$target/corpus"
done
