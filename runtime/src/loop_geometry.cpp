// Counts the trips of a loop nest, and fits the user's grid and block to them.
#include "loop_geometry.h"

#include <cmath>

#include "context.h"
#include "errors.h"

namespace cuf {
namespace detail {
namespace {

// Gives one thread to each axis that has a loop to run in order. If the user's block was spread along such an axis, the
// rest of it is ours to choose.
void keep_in_order(const NestFacts& nest, int64_t (&grid)[3], int64_t (&block)[3]) {
  bool was_spread = false;
  for (int axis = 0; axis < 3; ++axis) was_spread |= nest.is_ordered[axis] && block[axis] != 1;
  for (int axis = 0; axis < 3 && axis < nest.depth; ++axis) {
    if (nest.is_ordered[axis] || was_spread) grid[axis] = block[axis] = nest.is_ordered[axis] ? 1 : 0;
  }
}

}  // namespace

int64_t reducing_blocks(const char* site) { return 16 * int64_t{current_device(site).multiprocessors}; }

int64_t resident_threads(const char* site) {
  const DeviceInfo& device = current_device(site);
  return int64_t{device.multiprocessors} * device.max_threads_per_multiprocessor;
}

// If CUDA cannot say, either the launch will fail and give the reason, or the kernel is in a shared library with another
// CUDA runtime than ours.
KernelResources kernel_resources(const void* function, const char* site) {
  static thread_local KernelResources known[251];
  const int device = current_device(site).ordinal;
  KernelResources& entry = known[reinterpret_cast<std::uintptr_t>(function) % 251];
  if (entry.function == function && entry.device == device) return entry;
  const KeepLastError keep;
  cudaFuncAttributes attributes;
  if (cudaFuncGetAttributes(&attributes, function) != cudaSuccess) return {function, device, 255, 128, 0};
  return entry = {function, device, attributes.numRegs, attributes.maxThreadsPerBlock, attributes.ptxVersion};
}

void fold_extents(const int64_t (&written)[3], int depth, int64_t (&folded)[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t extent = written[axis] > 0 ? at_most(written[axis], 1 << 20) : 0;
    folded[axis] = axis < depth ? (written[axis] > 0 ? written[axis] : 0) : 1;
    if (axis >= depth && extent > 0) folded[depth - 1] = at_most(folded[depth - 1], INT32_MAX) * extent;
  }
}

void complete_block(const int64_t (&trips)[3], int64_t (&block)[3], const void* function, const char* site) {
  const int64_t block_limit[3] = {1024, 1024, 64};
  int64_t threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    block[axis] = at_most(block[axis], block_limit[axis]);
    if (block[axis] > 0) threads *= block[axis];
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (block[axis] > 0) continue;
    const int64_t wanted = axis == 0 ? rounded_up(trips[0], 32) : trips[axis];
    block[axis] = at_most(at_most(pieces(128, threads), wanted), block_limit[axis]);
    threads *= block[axis];
  }
  // Only a large block can need more registers than a multiprocessor has.
  if (threads > 128) {
    const int most_threads = kernel_resources(function, site).most_threads;
    for (int axis = 2; axis >= 0; --axis) {
      while (block[axis] > 1 && block[0] * block[1] * block[2] > most_threads) block[axis] /= 2;
    }
  }
}

int64_t trips_of(const NestFacts& nest, int first, int end) {
  int64_t trips = 1;
  for (int axis = first; axis < end && axis < nest.depth; ++axis) trips *= nest.axes[axis].trips;
  return trips;
}

std::uint64_t wide_reciprocal(int64_t divisor, unsigned shift) {
  return static_cast<std::uint64_t>(((__uint128_t{1} << (63 + shift)) + divisor - 1) / divisor);
}

Counter counter(int64_t start, int64_t end, int64_t step, const char* site) {
  using std::uint64_t;
  if (step == 0) stop(site, "a loop on the GPU has a step of zero");
  if (step > 0 ? end < start : end > start) return {start, step, 0};
  if (step == 1) return {start, step, end - start + 1};
  const uint64_t distance = step > 0 ? uint64_t(end) - uint64_t(start) : uint64_t(start) - uint64_t(end);
  return {start, step, static_cast<int64_t>(distance / (step > 0 ? uint64_t(step) : 0 - uint64_t(step))) + 1};
}

double count_trips(const int64_t* bounds, int depth, int first_guarded, Counter* counters, const char* site) {
  double iterations = 1;
  for (int loop = 0; loop < depth; ++loop) {
    counters[loop] = counter(bounds[3 * loop], bounds[3 * loop + 1], bounds[3 * loop + 2], site);
    if (loop >= first_guarded && counters[loop].trips == 0) counters[loop].trips = 1;
    iterations *= static_cast<double>(counters[loop].trips);
  }
  return iterations;
}

bool stays_within(const Counter* counters, int depth, double iterations, double most) {
  for (int loop = 0; loop < depth; ++loop) {
    const double start = static_cast<double>(counters[loop].start);
    const double span = static_cast<double>(counters[loop].trips) * static_cast<double>(counters[loop].step);
    if (std::fabs(start) > most || std::fabs(span) > most || std::fabs(start + span) > most) return false;
  }
  return iterations <= most;
}

Mapping map_to_grid(const NestFacts& nest, const Launch& launch, const void* function) {
  const int64_t trips[3] = {trips_of(nest, 0, 1), trips_of(nest, 1, 2), trips_of(nest, 2, nest.depth)};
  int64_t grid[3], block[3];
  fold_extents(launch.grid, nest.depth, grid);
  fold_extents(launch.block, nest.depth, block);
  keep_in_order(nest, grid, block);
  complete_block(trips, block, function, launch.site);

  const int64_t grid_limit[3] = {1 << 21, 65535, 65535};
  int64_t room = nest.is(reduces) && !nest.is(threaded) ? reducing_blocks(launch.site) : INT64_MAX;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid[axis] == 0 || !nest.is(threaded)) {
      grid[axis] = at_most(pieces(trips[axis], block[axis]), grid[axis] > 0 ? grid[axis] : INT64_MAX);
    }
    // A stride of the whole grid must fit in 31 bits.
    grid[axis] = at_most(at_most(grid[axis], axis == 0 ? grid_limit[0] * 1023 / block[0] : grid_limit[axis]), room);
    room /= grid[axis];
  }
  Mapping mapping;
  mapping.geometry = {extents(grid[0], grid[1], grid[2]), extents(block[0], block[1], block[2])};
  mapping.rows = trips[2];
  return mapping;
}

// A graph has no gaps between its kernels to close, and older toolkits cannot capture an early start.
bool can_start_early(const void* function, const Launch& launch) {
#if !defined(CUF_CPU) && CUDART_VERSION >= 11080
  return kernel_resources(function, launch.site).architecture >= 90 && !is_capturing(launch.stream);
#else
  static_cast<void>(function);
  static_cast<void>(launch);
  return false;
#endif
}

#ifdef CUF_CPU
// The number of stretches does not depend on the cores, so neither does a sum. One block, as written, stays in order.
Mapping map_to_stretches(const NestFacts& nest, const Launch& launch) {
  Mapping mapping;
  mapping.rows = trips_of(nest, 1, nest.depth);
  const bool is_one_block = launch.grid[0] == 1 && launch.grid[1] == 1 && launch.grid[2] == 1;
  const bool is_one_thread = is_one_block && launch.block[0] == 1 && launch.block[1] == 1 && launch.block[2] == 1;
  mapping.is_shuffled = !is_one_thread && cpu::is_shuffling();
  // Short stretches give even a small loop several threads.
  const int64_t shortest = mapping.is_shuffled ? 3 : nest.is(light) ? 16384 : 128;
  const int64_t most_blocks = is_one_block && !mapping.is_shuffled ? 1 : 256;
  mapping.geometry = {extents(at_most(pieces(mapping.rows * nest.axes[0].trips, shortest), most_blocks)), extents(1)};
  return mapping;
}
#endif

}  // namespace detail
}  // namespace cuf
