// Chooses the grid and the block for a loop nest, and the width of its gangs.
#include <cuf/loop/geometry.h>

#include <cmath>

#include "context.h"
#include "errors.h"

namespace cuf {
namespace detail {
namespace {

using std::int64_t;

int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }
int64_t rounded_up(int64_t count, int64_t size) { return pieces(count, size) * size; }
int64_t at_most(int64_t value, int64_t limit) { return value < limit ? value : limit; }

// More than are resident at once, so that the multiprocessors finish together.
int64_t reducing_blocks(const char* site) { return 16 * int64_t{current_device(site).multiprocessors}; }

int64_t resident_threads(const char* site) {
  const DeviceInfo& device = current_device(site);
  return int64_t{device.multiprocessors} * device.max_threads_per_multiprocessor;
}

struct KernelResources {
  const void* function;
  int device, registers, most_threads;
  int architecture;  // the value of __CUDA_ARCH__ / 10 in its code
};

// What a kernel needs of the current GPU. If CUDA cannot say, either the launch will fail and give the reason, or the
// kernel is in a shared library with another CUDA runtime than ours.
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

// Folds the dimensions that no loop takes into the last one that does. What is `*`, or is not positive, becomes 0.
void fold_extents(const int64_t (&written)[3], int depth, int64_t (&folded)[3]) {
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t extent = written[axis] > 0 ? at_most(written[axis], 1 << 20) : 0;
    folded[axis] = axis < depth ? (written[axis] > 0 ? written[axis] : 0) : 1;
    if (axis >= depth && extent > 0) folded[depth - 1] = at_most(folded[depth - 1], INT32_MAX) * extent;
  }
}

// Gives one thread to each axis that has a loop to run in order. If the user's block was spread along such an axis, the
// rest of it is ours to choose.
void keep_in_order(const NestFacts& nest, int64_t (&grid)[3], int64_t (&block)[3]) {
  bool was_spread = false;
  for (int axis = 0; axis < 3; ++axis) was_spread |= nest.is_ordered[axis] && block[axis] != 1;
  for (int axis = 0; axis < 3 && axis < nest.depth; ++axis) {
    if (nest.is_ordered[axis] || was_spread) grid[axis] = block[axis] = nest.is_ordered[axis] ? 1 : 0;
  }
}

// The user's block, with each `*` filled in, and cut down to what the GPU can launch.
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

// The product of the trips along the axes from `first` up to, but without, `end`.
int64_t trips_of(const NestFacts& nest, int first, int end) {
  int64_t trips = 1;
  for (int axis = first; axis < end && axis < nest.depth; ++axis) trips *= nest.axes[axis].trips;
  return trips;
}

// A batch is worth the threads that it saves only once they fill the GPU, or have to meet in a reduction.
// A deep nest batches along its last axis, which scatters the accesses of a face or of tiny sections.
bool is_worth_batching(const NestFacts& nest, const char* site) {
  const int64_t length = nest.axes[0].trips, last = nest.axes[nest.depth - 1].trips;
  const int64_t section = trips_of(nest, 0, nest.depth - 1);
  bool fits = last >= nest.batch && (nest.depth <= 2 || (section >= 32 && length > 4));
  if (nest.batches_along_rows) fits = length >= 3 * row_group / 2;
  if (nest.is(turns)) fits = nest.axes[1].trips >= turning_group * nest.batch;
  if (nest.batch == 1 || !fits) return false;
  return nest.is(reduces) || (section * last > 16 * nest.threads && section * last > resident_threads(site));
}

// The rows that threads start at, from an axis on.
int64_t rows_from(int first, const NestFacts& nest, bool is_batched) {
  const int64_t last = nest.axes[nest.depth - 1].trips;
  const bool is_along_last = is_batched && !nest.batches_along_rows;
  return trips_of(nest, first, nest.depth - 1) * (is_along_last ? pieces(last, nest.batch) : last);
}

// The threads that an axis needs if they take its elements in groups: see `grouped`.
int64_t grouped_threads(int64_t trips, int64_t group, int64_t batch) {
  return trips / (group * batch) * group + at_most(trips % (group * batch), group);
}

// A loop that starts just past 1 skips the rim of an array. Stores of whole sectors are worth a few idle threads.
int64_t lead_of(const NestFacts& nest) {
  const Counter& first = nest.axes[0];
  const bool skips_rim = first.step == 1 && first.start > 1 && first.start <= 8;
  return skips_rim && !nest.batches_along_rows ? first.start - 1 : 0;
}

// The rows of a tall tile share the cache. A heavy body gains from that for as long as its registers allow.
::dim3 usual_tile(const NestFacts& nest, int64_t length, const void* function, const char* site) {
  if (nest.is(light)) return extents(64, 4);
  const int registers = kernel_resources(function, site).registers;
  const bool wastes_little = rounded_up(length, 64) - length <= length / 8;
  if (registers > 80) return wastes_little ? extents(64, 2) : extents(32, 4);
  return registers > 32 || !wastes_little ? extents(32, 8) : extents(64, 8);
}

// Gives each block a stretch of the rows laid end to end, which touches the fewest partial lines of the cache. Rows start
// at a new warp if that leaves few threads idle.
bool lay_flat(const NestFacts& nest, int64_t columns, int64_t rows, Mapping& mapping) {
  const int64_t lead = lead_of(nest), padded = rounded_up(lead + columns, 32);
  const bool is_padded = padded - columns <= columns / 16;
  const int64_t across = is_padded ? padded : columns;
  const int64_t threads = mapping.is_batched ? nest.threads : 128;
  if (across > (INT32_MAX - threads) / rows) return false;
  mapping.is_flat = true;
  mapping.lead = is_padded ? static_cast<int>(lead) : 0;
  mapping.across = across;
  mapping.tiles = pieces(across * rows, threads);
  mapping.geometry.block = extents(at_most(threads, rounded_up(across * rows, 32)));
  return true;
}

void lay_tiles(::dim3 tile, int64_t lead, int64_t columns, int64_t rows, Mapping& mapping) {
  const int64_t threads = tile.x * tile.y;
  int64_t width = tile.x;
  while (width < threads && width * rows < threads) width *= 2;
  if (columns <= width || columns <= 2 * tile.x) {
    width = columns;
  } else {
    mapping.lead = static_cast<int>(lead);
  }
  const int64_t height = at_most(threads / width, rows);
  mapping.across = pieces(mapping.lead + columns, width);
  mapping.tiles = mapping.across * pieces(rows, height);
  mapping.geometry.block = extents(width, height);
}

constexpr int64_t sector_bytes = 32;

// The idle threads with which each row's stores start at a sector of memory, or -1 if no number does that. It takes the
// index to be the first subscript.
int64_t lead_to_sector(const NestFacts& nest) {
  int64_t lead = -1;
  for (const Memory& array : nest.given) {
    if (!array.is_written || array.descriptor == nullptr) continue;
    const Descriptor& stored = *array.descriptor;
    if (nest.axes[0].step != 1 || array.element * turning_group % sector_bytes != 0) return -1;
    for (int d = 1; d < stored.rank; ++d) {
      if (stored.dim[d].extent > 1 && stored.dim[d].stride % sector_bytes != 0) return -1;
    }
    const std::uint64_t skipped = std::uint64_t(nest.axes[0].start) - std::uint64_t(stored.dim[0].lower);
    lead = (reinterpret_cast<std::uintptr_t>(stored.base) + skipped * array.element) % sector_bytes / array.element;
  }
  return lead;
}

// A warp that lies along one row of the stores loads from 32 lines of the cache, which takes as many cycles. One of 8 by 4
// threads loads from 8 and stores to 4, and is as fast as a transpose through shared memory. But it is slow if its stores
// split sectors.
void lay_turning_tiles(const NestFacts& nest, const char* site, const void* function, Mapping& mapping) {
  const int64_t columns = nest.axes[0].trips, lead = lead_to_sector(nest);
  mapping.up = grouped_threads(nest.axes[1].trips, turning_group, mapping.is_batched ? nest.batch : 1);
  const int64_t rows = mapping.up * trips_of(nest, 2, nest.depth);
  if (lead < 0) {
    const int64_t rim = lead_of(nest);
    lay_tiles(usual_tile(nest, rim + columns, function, site), rim, columns, rows, mapping);
    return;
  }
  lay_tiles(extents(16, mapping.is_batched ? 8 : 16), lead, columns, rows, mapping);
  ::dim3& block = mapping.geometry.block;
  if (block.x % 8 == 0 && block.y % 4 == 0) block = extents(8, block.y, block.x / 8);
}

// A block that is narrower than a warp splits each load over several rows. It keeps its threads, and gives up depth and
// height for width.
void widen(int64_t (&block)[3], int64_t length) {
  if (block[0] >= 32) return;
  while (block[0] < 64 && 2 * block[0] <= length) {
    int64_t& taken = block[2] % 2 == 0 && (2 * block[2] >= block[1] || block[1] % 2 != 0) ? block[2] : block[1];
    if (taken % 2 != 0) return;
    taken /= 2;
    block[0] *= 2;
  }
}

::dim3 grid_for(const NestFacts& nest, int64_t tiles, const char* site) {
  return extents(at_most(tiles, nest.is(reduces) ? reducing_blocks(site) : INT32_MAX));
}

// Of a block of several gangs, and of a gang when nothing speaks for another width.
constexpr int64_t usual_lanes = 128;
constexpr int64_t most_shared_bytes = 24 << 10;
constexpr int64_t most_scratch_bytes = int64_t{1} << 30;

// The narrowest gang that has at least so many lanes, or else the widest.
int64_t gang_width(int64_t lanes) {
  if (lanes > 32) return rounded_up(at_most(lanes, 1024), 32);
  int64_t width = 1;
  while (width < lanes) width *= 2;
  return width;
}

// A warp needs no barrier and no shared memory, so it suits short loops, as long as the gangs fill the GPU.
// `launch.block` has the `vector_length`.
int64_t choose_lanes(int64_t gangs, int64_t trips, const Launch& launch) {
#ifdef CUF_CPU
  if (!cpu::is_shuffling()) return 1;  // a barrier costs a switch of fibers for each lane
#endif
  const int64_t resident = resident_threads(launch.site);
  if (trips <= 8 && gangs >= resident) return 1;
  int64_t lanes = usual_lanes;
  if (launch.block[0] > 0) {
    lanes = launch.block[0];
  } else if (gangs >= resident / 32 && (trips <= 4 * usual_lanes || trips == unknown_trips)) {
    lanes = 32;
  } else if (trips != unknown_trips) {
    while (lanes < 1024 && gangs <= resident / (2 * lanes) && trips >= 4 * lanes) lanes *= 2;
  }
  return gang_width(at_most(lanes, trips));
}

}  // namespace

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

Mapping map_to_tiles(const NestFacts& nest, const Launch& launch, const void* function) {
  const int64_t length = nest.axes[0].trips;
  Mapping mapping;
  mapping.is_batched = is_worth_batching(nest, launch.site);
  if (nest.depth == 1) {
    mapping.tiles = pieces(length, nest.threads * (mapping.is_batched ? nest.batch : 1));
    mapping.geometry.block = extents(at_most(nest.threads, rounded_up(length, 32)));
  } else if (nest.is(turns)) {
    lay_turning_tiles(nest, launch.site, function, mapping);
  } else {
    const int64_t rows = rows_from(1, nest, mapping.is_batched);
    const bool is_grouped = mapping.is_batched && nest.batches_along_rows;
    const int64_t columns = is_grouped ? grouped_threads(length, row_group, nest.batch) : length;
    // In a flat tile a batch is of neighbouring rows, so short ones would leave gaps in what a warp loads at once.
    const bool has_gaps = nest.depth == 2 && mapping.is_batched && length < 32;
    const bool wants_height = nest.is(stencil) || transposed_loop(nest.hints) >= 0 || has_gaps;
    if (wants_height || !lay_flat(nest, columns, rows, mapping)) {
      const int64_t lead = lead_of(nest);
      lay_tiles(usual_tile(nest, lead + columns, function, launch.site), lead, columns, rows, mapping);
    }
  }
  mapping.geometry.grid = grid_for(nest, mapping.tiles, launch.site);
  return mapping;
}

Mapping map_to_given_tiles(const NestFacts& nest, const Launch& launch, const void* function) {
  Mapping mapping;
  mapping.is_batched = is_worth_batching(nest, launch.site);
  int64_t trips[3] = {trips_of(nest, 0, 1), trips_of(nest, 1, 2), trips_of(nest, 2, nest.depth)}, block[3];
  const int last = nest.depth < 3 ? nest.depth - 1 : 2;
  trips[last] = rows_from(last, nest, mapping.is_batched);
  fold_extents(launch.block, nest.depth, block);
  complete_block(trips, block, function, launch.site);
  if (nest.runs_along_memory) widen(block, trips[0]);
  mapping.across = pieces(trips[0], block[0]);
  mapping.up = pieces(trips[1], block[1]);
  mapping.tiles = mapping.across * mapping.up * pieces(trips[2], block[2]);
  mapping.geometry = {grid_for(nest, mapping.tiles, launch.site), extents(block[0], block[1], block[2])};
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

GangMapping map_gangs(int64_t gangs, GangWork work, bool reduces, Launch& launch, const void* function) {
  int64_t lanes = choose_lanes(gangs, work.trips, launch);
  if (lanes > usual_lanes) lanes = at_most(lanes, kernel_resources(function, launch.site).most_threads / 32 * 32);
  int64_t side_by_side = lanes > 32 ? 1 : at_most(usual_lanes / lanes, gangs);
  int64_t most_blocks = reduces ? reducing_blocks(launch.site) : INT32_MAX;
#ifdef CUF_CPU
  most_blocks = 256;
  if (!cpu::is_shuffling()) {
    // Waking another core costs about as much as some thousand trips.
    side_by_side = 1;
    most_blocks = at_most(most_blocks, pieces(at_most(gangs, 1 << 20) * (at_most(work.trips, 1 << 20) + 32), 4096));
  }
#endif
  const int64_t bytes = static_cast<int64_t>(work.bytes);
  if (bytes * side_by_side <= most_shared_bytes) {
    launch.shared_bytes = bytes * side_by_side;
    return {{extents(at_most(pieces(gangs, side_by_side), most_blocks)), extents(lanes, side_by_side)}, nullptr};
  }
  const int64_t room = pieces(most_scratch_bytes, bytes);
  side_by_side = at_most(side_by_side, room);
  most_blocks = at_most(at_most(most_blocks, reducing_blocks(launch.site)), room / side_by_side);
  const int64_t blocks = at_most(pieces(gangs, side_by_side), most_blocks);
  const auto total = static_cast<std::size_t>(blocks * side_by_side * bytes);
  void* const memory = scratch(Scratch::gang_arrays, total, launch.stream, launch.site);
  return {{extents(blocks), extents(lanes, side_by_side)}, static_cast<char*>(memory)};
}

}  // namespace detail
}  // namespace cuf
