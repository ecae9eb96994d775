#!/usr/bin/env bash
# Fuzzes one reader of untrusted bytes under ASan and UBSan, through pulsing and a few blocks of audio. Needs Clang.
# usage: Tests/Fuzz/run.sh nam|json|onnx|sidecar|checkpoint [SECONDS [LIBFUZZER OPTION]...]
# The corpus and any finding are kept in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."

target=${1:-}
case $target in
    nam) seeds=(Tests/formats/Fixtures/*.nam Tests/Fuzz/Seeds/*.nam) ;;
    json) seeds=(Tests/formats/Fixtures/*.{json,aidax}) ;;
    onnx) seeds=(Tests/Fuzz/Seeds/*.onnx Tests/onnx/exports/*.onnx Resources/Models/*.onnx) ;;
    sidecar) seeds=(Tests/Fuzz/Seeds/*.tactus.json Tests/onnx/saved/*.json) ;;
    checkpoint) seeds=() ;;
    *) sed -n 's/^# usage/usage/p' Tests/Fuzz/run.sh >&2; exit 2 ;;
esac

cmake --preset asan -B build/fuzz --log-level=WARNING -DTACTUS_SANITIZE=address,undefined,fuzzer-no-link
cmake --build build/fuzz --target tactus_fuzz
corpus=build/fuzz/corpus/$target
mkdir -p "$corpus"
for seed in "${seeds[@]}"; do
    cp "$seed" "$corpus"
done
TACTUS_FUZZ_TARGET=$target build/fuzz/Tests/Fuzz/tactus_fuzz "$corpus" -max_total_time="${2:-600}" -timeout=30 \
    -artifact_prefix="build/fuzz/$target-" "${@:3}"
