// Fills in a Nest on the host, with the mapping that the runtime chooses for it.
#pragma once

#include <cuf/loop/geometry.h>

#include <cuf/arguments.cuh>
#include <cuf/loop/walk.cuh>

namespace cuf {
namespace detail {

// The counters are outermost first, and none is empty.
template <class Index, int Depth, unsigned Hints, int First>
void set_axes(Nest<Index, Depth, Hints, First>& nest, const Counter* counters) {
  for (int loop = 0; loop < Depth; ++loop) {
    const int axis = nest.axis_of(loop);
    nest.start[axis] = static_cast<Index>(counters[loop].start);
    nest.step[axis] = static_cast<Index>(counters[loop].step);
    nest.trips[axis].set(counters[loop].trips);
  }
}

template <class Index, unsigned Hints, int First>
void set_axes(Nest<Index, 0, Hints, First>&, const Counter*) {}

template <class Index, int Depth, unsigned Hints, int First>
CUF_ONCE_A_FILE Geometry plan(Nest<Index, Depth, Hints, First>& nest, const Counter* counters, Stores stores,
                              const std::uint64_t* strides, const Launch& launch, const void* function) {
  set_axes(nest, counters);
  Counter axes[Depth];
  std::uint64_t by_axis[Depth];
  NestFacts facts = {
      axes,    Depth, nest.threads, nest.batch, Hints, nest.batches_along_rows, nest.axis_of(First) == 0, stores,
      by_axis, {}};
  for (int loop = 0; loop < Depth; ++loop) {
    axes[nest.axis_of(loop)] = counters[loop];
    by_axis[nest.axis_of(loop)] = strides[loop];
    if (Hints & in_order(loop)) facts.is_ordered[Depth - 1 - loop < 2 ? Depth - 1 - loop : 2] = true;
  }
#ifdef CUF_PLAIN_LOOPS
  const Mapping mapping =
      WalksGrid<Hints>::value ? map_to_grid(facts, launch, function) : map_to_stretches(facts, launch);
#else
  const auto map = WalksGrid<Hints>::value ? map_to_grid : Hints & given_block ? map_to_given_tiles : map_to_tiles;
  const Mapping mapping = map(facts, launch, function);
#endif
  nest.rows = static_cast<Index>(mapping.rows);
  nest.tiles = static_cast<Index>(mapping.tiles);
  if (Depth > 1) nest.across.set(mapping.across);
  if (Depth > 2 && Hints & (given_block | turns)) nest.up.set(mapping.up);
  nest.waits = !(Hints & starts_late) && can_start_early(function, launch);
  nest.is_flat = mapping.is_flat;
  nest.lead = mapping.lead;
  nest.lead_mask = mapping.alignment > 0 ? mapping.alignment - 1 : ~0u;  // with no skew, the lead is kept whole
  for (int axis = 1; axis < Depth && mapping.alignment > 0; ++axis)
    nest.skew[axis] = unsigned(by_axis[axis] / stores.element);
  nest.is_batched = mapping.is_batched;
  nest.is_shuffled = mapping.is_shuffled;
  return {mapping.geometry.grid, mapping.geometry.block, nest.waits != 0};
}

template <class Index, unsigned Hints, int First>
Geometry plan(Nest<Index, 0, Hints, First>&, const Counter*, Stores, const std::uint64_t*, const Launch&, const void*) {
  return {extents(1), extents(1)};
}

}  // namespace detail
}  // namespace cuf
