// How the threads of a GPU share the iterations of a nest, unless the user chose the grid.
//
// A block is a tile: its width runs along axis 0, and its height along the "rows", which are the other axes flattened. A flat
// tile has no height, and runs on from the end of one row into the next. So a short axis or a thin face wastes no threads.
#pragma once

#include <cuf/loop/nest.cuh>

#ifndef CUF_PLAIN_LOOPS

namespace cuf {
namespace detail {

// A thread's iterations in one tile: from `first`, `spacing` apart along the nest's `batch_axis`, and short of `end`.
template <class Index, int Depth>
struct Share {
  Point<Index, Depth> first;
  Index end;  // 0 if the thread is idle, as no position is below that
  int spacing;
};

// Where a thread starts, if each `Group` of threads takes as many neighbouring elements, and then the next so many.
template <int Group, class Index>
CUF_ON_DEVICE Index grouped(Index thread, int batch) {
  return thread + (batch - 1) * (thread & ~Index(Group - 1));
}

// As many threads as the row's first store lies elements past a boundary. With no skew, all rows have the same lead.
template <class AnyNest, class Index, int Depth>
CUF_ON_DEVICE int lead_of(const AnyNest& nest, const Point<Index, Depth>& row) {
  unsigned lead = nest.lead;
#pragma unroll
  for (int axis = 1; axis < Depth; ++axis) lead += unsigned(row.at[axis]) * nest.skew[axis];
  return int(lead & nest.lead_mask);
}

// It knows nothing of the body, so the kernels of a file share its instances, which shortens their build.
template <class Index, int Depth, unsigned Hints, int First>
CUF_ON_DEVICE Share<Index, Depth> share_of(const Nest<Index, Depth, Hints, First>& nest, Index tile) {
  using Tiled = Nest<Index, Depth, Hints, First>;
  constexpr int last = Depth - 1, second = Depth > 1 ? 1 : 0;
  const int batch = Tiled::batch > 1 && nest.is_batched ? Tiled::batch : 1;
  const int x = Hints & turns ? threadIdx.x + blockDim.x * threadIdx.z : threadIdx.x, y = threadIdx.y;
  const int width = Hints & turns ? blockDim.x * blockDim.z : blockDim.x, height = blockDim.y;
  const Index end = nest.trips[Tiled::batch_axis].value;
  Point<Index, Depth> point;
  if (Depth == 1) {
    const int threads = Hints & given_block ? width : Tiled::threads;
    point.at[0] = tile * (threads * batch) + x;
    return {point, end, threads};
  }

  const bool is_flat = !(Hints & (given_block | stencil | turns)) && nest.is_flat;
  const Index number = is_flat ? tile * width + x : tile;
  const Index down = nest.across.quotient(number), along = number - down * nest.across.value;
  const Index column = is_flat ? along : along * width + x, row = down * height + y;
  if (Tiled::batches_along_rows) {
    point.at[0] = grouped<row_group>(column, batch);
    unflatten(nest, row, 1, point);
    return {point, point.at[last] < nest.trips[last].value ? end : 0, row_group};
  }

  bool has_row = true;
  int spacing = 1;
  if (Hints & turns) {
    const Index plane = Depth > 2 ? nest.up.quotient(row) : 0;
    point.at[second] = grouped<turning_group>(row - plane * nest.up.value, batch);
    unflatten(nest, plane, 2, point);
    has_row = point.at[last] < nest.trips[last].value;
    spacing = turning_group;
  } else if (Depth == 2) {  // rows may be short, so a warp's stay side by side
    point.at[last] = down * (height * batch) + y;
    spacing = height;
  } else if (Hints & given_block) {
    const Index deep = nest.up.quotient(down);
    point.at[second] = (down - deep * nest.up.value) * height + y;
    has_row = point.at[second] < nest.trips[second].value;
    unflatten(nest, deep * int(blockDim.z) + int(threadIdx.z), 2, point);
    point.at[last] *= batch;
  } else {
    unflatten(nest, row, 1, point);
    point.at[last] *= batch;
  }
  point.at[0] = column - lead_of(nest, point);
  return {point, has_row && point.at[0] >= 0 && point.at[0] < nest.trips[0].value ? end : 0, spacing};
}

template <class Index, int Depth, unsigned Hints, int First, class Body, size_t... Loops>
CUF_ON_DEVICE void walk(const Nest<Index, Depth, Hints, First>& nest, Body& body, std::index_sequence<Loops...>) {
  using Tiled = Nest<Index, Depth, Hints, First>;
  // A loop over tiles costs registers, so it is there only if the grid can be smaller than their number.
  constexpr bool takes_several = Hints & reduces || sizeof(Index) > 4;
  Index tile = blockIdx.x;
  do {
    Share<Index, Depth> share = share_of(nest, tile);
    Index& position = share.first.at[Tiled::batch_axis];
    if (position >= share.end) continue;
    if (Tiled::batch == 1) {
      body(index_of<Loops>(nest, share.first)...);
    } else if (nest.is_batched && position + (Tiled::batch - 1) * share.spacing < share.end) {
      // With no test between the iterations, nvcc issues all their loads at once, and keeps what they share in registers.
#pragma unroll
      for (int i = 0; i < Tiled::batch; ++i, position += share.spacing) body(index_of<Loops>(nest, share.first)...);
    } else {
      const Index end = nest.is_batched ? share.end : position + 1;
#pragma unroll 1
      do {
        body(index_of<Loops>(nest, share.first)...);
      } while ((position += share.spacing) < end);
    }
  } while (takes_several && (tile += gridDim.x) < nest.tiles);
}

}  // namespace detail
}  // namespace cuf

#endif
