#!/usr/bin/env bash
# Checks that loop nests of every shape run each iteration once. `cargo test` runs it on the CPU back end.
include=(-I "$ROOT/runtime/include" -c "$ROOT/tests/loops/mapping.cu")
if [[ $CUF2CU_TARGET == gpu ]]; then
  nvcc -arch=native "${include[@]}" -o tiles.o
else
  cpu=(g++ -x c++ -std=c++14 -Og -Wall -Wextra -Werror -Wno-unknown-pragmas -DCUF_CPU -I "$ROOT/runtime/cpu/include")
  "${cpu[@]}" "${include[@]}" -o plain.o
  "${cpu[@]}" "${include[@]}" -DCUF_GPU_MAPPING -o tiles.o
fi
for object in *.o; do
  cuffc -cuda "$object" -o mapping
  [[ $(./mapping) == '313 nests' ]]
done
