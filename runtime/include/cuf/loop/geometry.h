// The runtime's choice of a grid and a block for a loop nest. It is no template, so no stub has to compile it.
//
// For a reduction the choice depends on the kernel, the trip counts and the GPU alone, so it adds in the same order on every run.
#pragma once

#include <cuf/abi.h>

#include <cuf/loop/hints.cuh>
#include <initializer_list>

namespace cuf {

// The trips of a vector loop whose bounds only the device knows.
constexpr std::int64_t unknown_trips = INT64_MAX;

// A subscript of the element that an iteration stores: the index of a loop, counted from the outermost, plus a constant.
struct Subscript {
  int loop;
  std::int64_t offset;
};
constexpr int no_loop = -1;

namespace detail {

struct Counter {
  std::int64_t start, step, trips;
};

Counter counter(std::int64_t start, std::int64_t end, std::int64_t step, const char* site);

// From the start, end and step of each loop. From `first_guarded` on, a loop with no trips gets one. Returns the product
// of the trips.
double count_trips(const std::int64_t* bounds, int depth, int first_guarded, Counter* counters, const char* site);

// Whether the iterations, and each loop's start, end and span, are at most this large.
bool stays_within(const Counter* counters, int depth, double iterations, double most);

// Where the first iteration of a nest stores.
struct Stores {
  std::int64_t element = 0;  // its size, or 0 if nothing is known
  std::uint64_t first = 0;
};

// Adds to `strides` the bytes by which a trip of each loop moves that. Sums may wrap, as only their low bits matter.
Stores locate_stores(const Descriptor* array, std::initializer_list<Subscript> subscripts, const Counter* counters,
                     std::uint64_t* strides);

// 2 ** (63 + shift) over the divisor, rounded up.
std::uint64_t wide_reciprocal(std::int64_t divisor, unsigned shift);

struct Geometry {
  ::dim3 grid, block;
  bool starts_early = false;

  std::size_t blocks() const { return std::size_t{grid.x} * grid.y * grid.z; }
};

inline ::dim3 extents(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1) {
  return ::dim3(static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z));
}

// What the type of a Nest says, and its loops.
struct NestFacts {
  const Counter* axes;  // none is empty
  int depth, threads, batch;
  unsigned hints;
  bool batches_along_rows;
  bool runs_along_memory;  // axis 0 does
  Stores stores;
  const std::uint64_t* strides;  // of the stores, by axis
  bool is_ordered[3];            // for x, y and z: one thread must make the trips

  bool is(Hint hint) const { return (hints & hint) != 0; }
};

// The members that a Nest has too go there.
struct Mapping {
  Geometry geometry;
  std::int64_t rows = 0, tiles = 0, across = 1, up = 1;
  int lead = 0;
  int alignment = 0;  // in elements, if each row has a lead of its own
  bool is_flat = false, is_batched = false, is_shuffled = false;
};

// The user's configuration, with each `*` filled in, and cut down to what the loops need and the GPU can launch.
Mapping map_to_grid(const NestFacts& nest, const Launch& launch, const void* function);

Mapping map_to_tiles(const NestFacts& nest, const Launch& launch, const void* function);

// The user's block, made whole in the same way and widened if it is narrow, as the tile.
Mapping map_to_given_tiles(const NestFacts& nest, const Launch& launch, const void* function);

// Whether the kernel was built to wait for the one before it, and may be launched so now.
bool can_start_early(const void* function, const Launch& launch);

// For the CPU back end.
Mapping map_to_stretches(const NestFacts& nest, const Launch& launch);

struct GangWork {
  std::int64_t trips;  // of the longest vector loop
  std::size_t bytes;
};

struct GangMapping {
  Geometry geometry;
  char* memory;  // for the arrays of all gangs, or null if `launch` has been given shared memory for them
};

GangMapping map_gangs(std::int64_t gangs, GangWork work, bool reduces, Launch& launch, const void* function);

}  // namespace detail
}  // namespace cuf
