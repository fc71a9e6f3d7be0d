// What the mappings of a loop nest share: those to a grid, to tiles and to gangs.
#pragma once

#include <cuf/loop/geometry.h>

namespace cuf {
namespace detail {

using std::int64_t;

inline int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }
inline int64_t rounded_up(int64_t count, int64_t size) { return pieces(count, size) * size; }
inline int64_t at_most(int64_t value, int64_t limit) { return value < limit ? value : limit; }

// More than are resident at once, so that the multiprocessors finish together.
int64_t reducing_blocks(const char* site);
int64_t resident_threads(const char* site);

// What a kernel needs of the current GPU.
struct KernelResources {
  const void* function;
  int device, registers, most_threads;
  int architecture;  // the value of __CUDA_ARCH__ / 10 in its code
};
KernelResources kernel_resources(const void* function, const char* site);

// Folds the dimensions that no loop takes into the last one that does. What is `*`, or is not positive, becomes 0.
void fold_extents(const int64_t (&written)[3], int depth, int64_t (&folded)[3]);

// The user's block, with each `*` filled in, and cut down to what the GPU can launch.
void complete_block(const int64_t (&trips)[3], int64_t (&block)[3], const void* function, const char* site);

// The product of the trips along the axes from `first` up to, but without, `end`.
int64_t trips_of(const NestFacts& nest, int first, int end);

}  // namespace detail
}  // namespace cuf
