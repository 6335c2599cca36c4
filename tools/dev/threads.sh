#!/usr/bin/env bash
# Runs every threaded path of a build under ThreadSanitizer: threads.sh BIN FUZZER
set -euo pipefail
root=$PWD
bin=$(readlink -f "$1")
QVERIFY_FUZZER=$(readlink -f "$2")
export QVERIFY_FUZZER TSAN_OPTIONS="halt_on_error=1 exitcode=66"
# Without it, each mktime() of miniz frees a string, under a lock of glibc that the sanitizer cannot see.
export TZ=UTC
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Usage: run STATUS ARGUMENT...
run() {
  local status=0
  echo "qverify ${*:2}"
  "$bin/qverify" "${@:2}" >/dev/null || status=$?
  [[ $status == "$1" ]]
}

faulty=(--impl highway@xnnpack --profile tflite --op requantize --jobs 4)
sixteen_bits=(--set x=int16 --set dtype=int8 --set input_scale=0.003 --set output_scale=1)
model=$root/testdata/models/unet_int8

"$bin/kernels_test" --gtest_brief=1 --gtest_filter='*Thread*:*Large*'
run 0 check --cases 100 --jobs 4
run 1 check "${faulty[@]}" --cases 200
run 0 check --impl "cmd:'$bin/qverify' serve" --profile tflite --cases 30 --jobs 4
run 0 replay "$root/testdata/vectors/tflite.jsonl" --impl highway --jobs 4
run 1 prove "${faulty[@]}" "${sixteen_bits[@]}" --resume progress
run 0 identify --impl highway@onnx --op quantize --jobs 4
run 1 compare highway@tflite highway@xnnpack --op requantize --cases 100 --jobs 4
run 0 model "$model.tflite" --jobs 4
run 0 run "$model.tflite" --impl highway --out dump.npz
run 1 model "$model.tflite" --run litert --run xnnpack --jobs 4
run 0 bench "$model.tflite" --threads 4 --time 20ms
run 0 bench --threads 4 --time 20ms
run 1 fuzz "${faulty[@]}" --op quantize --time 8s
echo "ThreadSanitizer found nothing."
