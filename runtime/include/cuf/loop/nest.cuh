// How the threads of a kernel share the iterations of a loop nest.
//
// The loops are held as axes, the one that neighbouring threads step along first. Unless the user chose the grid, a block
// is a tile: its width runs along axis 0, and its height along the "rows", which are the other axes flattened. A flat
// tile has no height, and runs on from the end of one row into the next. So a short axis or a thin face wastes no threads.
#pragma once

#include <cuf/loop/geometry.h>

#include <cuf/array.cuh>
#include <cuf/loop/hints.cuh>
#include <cuf/types.cuh>
#include <cuf/warp.cuh>

#include <utility>

// CUF_GPU_MAPPING lets a test run the GPU's tiles on the CPU back end.
#if defined(CUF_CPU) && !defined(CUF_GPU_MAPPING)
#define CUF_PLAIN_LOOPS
#endif

// `CUF_INLINE` for a body that takes stack memory, which nvcc 12.0 may never finish inlining.
#if CUDART_VERSION >= 13000
#define CUF_INLINE_IF_SAFE CUF_INLINE
#else
#define CUF_INLINE_IF_SAFE
#endif

namespace cuf {

namespace detail {

// Enough for any number below `limit`.
inline unsigned bits_below(int64_t limit) { return limit > 1 ? 64 - __builtin_clzll(limit - 1) : 0; }

// Divides by a multiplication, exactly for every number that is not negative.
template <class Index>
struct Divisor {
  Index value;
  uint64_t multiplier;
  unsigned shift;

  void set(int64_t divisor) {
    value = divisor;
    shift = bits_below(divisor);
    multiplier = wide_reciprocal(divisor, shift);
  }
  CUF_ON_DEVICE Index quotient(Index n) const {
#if defined(CUF_CPU)
    return Index(uint64_t(__uint128_t{2 * uint64_t(n)} * multiplier >> 64) >> shift);
#else
    return Index(__umul64hi(2 * uint64_t(n), multiplier) >> shift);
#endif
  }
};

template <>
struct Divisor<int> {
  int value;
  unsigned multiplier, shift;

  void set(int64_t divisor) {
    value = static_cast<int>(divisor);
    shift = bits_below(divisor);
    multiplier = static_cast<unsigned>(((INT64_C(1) << (31 + shift)) + divisor - 1) / divisor);
  }
  CUF_ANYWHERE int quotient(int n) const {
    return static_cast<int>(static_cast<unsigned>(uint64_t{2 * unsigned(n)} * multiplier >> 32) >> shift);
  }
};

}  // namespace detail

// `First` is the loop, counted from the outermost, whose index is the first subscript of the arrays.
template <class Index, int Depth, unsigned Hints, int First = Depth - 1>
struct Nest {
  static constexpr bool is_tiled = (Hints & (as_written | threaded | any_in_order)) == 0;
  static constexpr int threads = Hints & light ? 256 : 128;  // in a full tile of a single loop
  // nvcc loads a second iteration before it stores the first only if it sees that their elements differ, as it does
  // when they are a constant distance apart in one row.
  static constexpr bool updates_rows = Depth > 1 && (Hints & in_place) != 0;
  // Two iterations a thread keep the memory busy; four pay where neighbours share loads, or nothing is stored.
  // The general variant is for rare cases, and is kept small.
  static constexpr int batch = !(Hints & light) || sizeof(Index) > 4 ? 1
                               : updates_rows                        ? (Hints& given_block ? 1 : 2)
                               : Depth > 1 || Hints& reduces         ? 4
                                                                     : 2;
  static constexpr bool batches_along_rows = updates_rows && batch > 1;
  static constexpr int batch_axis = batches_along_rows ? 0 : Hints & turns ? 1 : Depth - 1;

  // By axis.
  Index start[Depth], step[Depth];
  detail::Divisor<Index> trips[Depth];

  Index rows;
  Index tiles;
  detail::Divisor<Index> across;  // the tiles in a row, or its threads if they are flat
  detail::Divisor<Index> up;      // along axis 1: the tiles of a given block, or the threads of a nest that turns
  // Idle threads come before the first iteration of a row, and keep the others aligned: see `lead_of`.
  unsigned lead, lead_mask, skew[Depth];
  int waits;  // for `wait_for_earlier_kernel`: 1 if the kernel is started early, else 0
  bool is_flat;
  bool is_batched;     // each thread takes `batch` iterations
  bool is_shuffled;    // on the CPU, under CUF2CU_CPU_SHUFFLE
  unsigned* arrivals;  // of blocks at the end of a reduction

  // The loop of a transposed array is axis 1. The others follow from `First` outwards, and then inwards, which also suits a
  // nest that is written the wrong way round.
  static CUF_ANYWHERE constexpr int axis_of(int loop) {
    if (!is_tiled || Hints & given_block) return Depth - 1 - loop;
    const int second = transposed_loop(Hints);
    if (loop == First || loop == second) return loop == First ? 0 : 1;
    int axis = second < 0 ? 1 : 2;
    for (int other = 0; other < Depth; ++other) {
      if (other != First && other != second && place_of(other) < place_of(loop)) ++axis;
    }
    return axis;
  }
  static CUF_ANYWHERE constexpr int place_of(int loop) { return loop < First ? First - loop : loop; }
};

// No loop is mapped: one thread runs the body once.
template <class Index, unsigned Hints, int First>
struct Nest<Index, 0, Hints, First> {
  unsigned* arrivals;
};

namespace detail {

// The iteration's number along each axis, from 0.
template <class Index, int Depth>
struct Point {
  Index at[Depth];
};

// A nest counts in 32 bits only within this.
constexpr int largest_narrow_index = INT32_MAX - (1 << 20);

template <int Loop, class Index, int Depth, unsigned Hints, int First>
CUF_ON_DEVICE Index index_of(const Nest<Index, Depth, Hints, First>& nest, const Point<Index, Depth>& point) {
  constexpr int axis = Nest<Index, Depth, Hints, First>::axis_of(Loop);
  return nest.start[axis] + (Hints & stepped ? point.at[axis] * nest.step[axis] : point.at[axis]);
}

template <class AnyNest, class AnyPoint, class Body, size_t... Loops>
CUF_ON_DEVICE void visit(const AnyNest& nest, const AnyPoint& point, Body& body, std::index_sequence<Loops...>) {
  body(index_of<Loops>(nest, point)...);
}

template <class AnyNest, class Index, int Depth, class Body>
CUF_ON_DEVICE void visit(const AnyNest& nest, const Point<Index, Depth>& point, Body& body) {
  visit(nest, point, body, std::make_index_sequence<Depth>());
}

// Spreads a number over the axes from `first` on. The last one takes whatever is left.
template <class AnyNest, class Index, int Depth>
CUF_ON_DEVICE void unflatten(const AnyNest& nest, Index number, int first, Point<Index, Depth>& point) {
  CUF_UNROLL
  for (int axis = first; axis < Depth - 1; ++axis) {
    const Index rest = nest.trips[axis].quotient(number);
    point.at[axis] = number - rest * nest.trips[axis].value;
    number = rest;
  }
  if (first < Depth) point.at[Depth - 1] = number;
}

// What the threads of a warp know of each other as they walk the grid: nothing, or which of them have the same trip.
struct NoLaneMask {
  CUF_ON_DEVICE bool stays(bool has_trip) const { return has_trip; }
  template <class Body>
  CUF_ON_DEVICE Body& given_to(Body& body) const {
    return body;
  }
};

struct WithLaneMask {
  int lanes = -1;

  CUF_ON_DEVICE bool stays(bool has_trip) { return branch(lanes, has_trip); }
  template <class Body>
  CUF_ON_DEVICE auto given_to(Body& body) const {
    return [&body, mask = lanes](auto... indices) CUF_INLINE { body(indices..., mask); };
  }
};

// The user's grid: x is the innermost loop, y the next, and z all the others. One thread alone keeps Fortran's order.
template <class LaneTracker, class Index, int Depth, unsigned Hints, int First, class Body>
CUF_ON_DEVICE void walk_grid(const Nest<Index, Depth, Hints, First>& nest, Body& body) {
  using Count = typename std::make_unsigned<Index>::type;
  constexpr int y_axis = Depth > 1 ? 1 : 0;
  Point<Index, Depth> point;
  LaneTracker along_z;
  for (Count z = Depth > 2 ? Count(blockIdx.z) * blockDim.z + threadIdx.z : 0;
       Depth < 3 || along_z.stays(z < Count(nest.rows)); z += Count(gridDim.z) * blockDim.z) {
    unflatten(nest, Index(z), 2, point);
    LaneTracker along_y = along_z;
    for (Count y = Depth > 1 ? Count(blockIdx.y) * blockDim.y + threadIdx.y : 0;
         Depth < 2 || along_y.stays(y < Count(nest.trips[y_axis].value)); y += Count(gridDim.y) * blockDim.y) {
      point.at[y_axis] = Index(y);
      LaneTracker along_x = along_y;
      for (Count x = Count(blockIdx.x) * blockDim.x + threadIdx.x; along_x.stays(x < Count(nest.trips[0].value));
           x += Count(gridDim.x) * blockDim.x) {
        point.at[0] = Index(x);
        auto&& iteration = along_x.given_to(body);
        visit(nest, point, iteration);
      }
      if (Depth < 2) break;
    }
    if (Depth < 3) break;
  }
}

#ifdef CUF_PLAIN_LOOPS

// Integers wrap here, so g++ steps addresses along a row only if it is told that the index stays clear of the ends.
template <class Index, int Depth, unsigned Hints, int First, class Body>
CUF_ON_DEVICE void walk_row(Nest<Index, Depth, Hints, First> nest, Point<Index, Depth> point, Index first, Index last,
                            Body& body) {
  if (!(Hints & stepped) && sizeof(Index) == 4) {
    first += nest.start[0];
    last += nest.start[0];
    nest.start[0] = 0;
    if (first < -largest_narrow_index || last > largest_narrow_index || first >= last) __builtin_unreachable();
  }
  for (point.at[0] = first; point.at[0] < last; ++point.at[0]) visit(nest, point, body);
}

// Visits the iterations numbered from `next` up to `end`, in order, as plain loops along axis 0.
template <class Index, int Depth, unsigned Hints, int First, class Body>
CUF_ON_DEVICE void walk_stretch(const Nest<Index, Depth, Hints, First>& nest, int64_t next, int64_t end, Body& body) {
  const int64_t length = nest.trips[0].value;
  for (int64_t row = next / length; next < end; next = ++row * length) {
    Point<Index, Depth> point;
    unflatten(nest, Index(row), 1, point);
    const Index first = Index(next - row * length),
                last = Index(end - row * length < length ? end - row * length : length);
    walk_row(nest, point, first, last, body);
  }
}

// A block is one thread, whose share is one stretch. When shuffled, each iteration is a stretch of its own: with a single
// call the body is compiled only once.
template <class Index, int Depth, unsigned Hints, int First, class Body>
CUF_ON_DEVICE void walk(const Nest<Index, Depth, Hints, First> nest, Body& body, std::make_index_sequence<Depth>) {
  const int64_t total = int64_t{nest.trips[0].value} * nest.rows, share = (total + gridDim.x - 1) / gridDim.x;
  const int64_t start = share * blockIdx.x, end = total - start < share ? total : start + share;
  const int64_t stretch = nest.is_shuffled ? 1 : end - start;
  for (int64_t place = start; place < end; place += stretch) {
    const int64_t first = nest.is_shuffled ? cpu::shuffled(place, total) : place;
    walk_stretch(nest, first, first + stretch, body);
  }
}

#else

// A thread's iterations in one tile: from `first`, `spacing` apart along the nest's `batch_axis`, and short of `end`.
template <class Index, int Depth>
struct Share {
  Point<Index, Depth> first;
  Index end;  // 0 if the thread is idle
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

#endif

template <unsigned Hints>
#ifdef CUF_PLAIN_LOOPS
using WalksGrid = std::integral_constant<bool, (Hints & (threaded | any_in_order)) != 0>;
#else
using WalksGrid = std::integral_constant<bool, (Hints & (as_written | threaded | any_in_order)) != 0>;
#endif

// The last argument of `walk`, which picks among its forms.
struct OnGrid {};
template <int Depth, unsigned Hints>
using Walk = typename std::conditional<WalksGrid<Hints>::value, OnGrid, std::make_index_sequence<Depth>>::type;

// From compute capability 9.0 on, a kernel may be started while the one before it on its stream is still ending, which
// saves a microsecond or two. It then waits here, before it touches memory.
//
// ptxas moves the load of a `const __restrict__` array above a wait in the same basic block. So the wait is in a loop, and
// each load of the body is behind a test of the bounds as well.
CUF_ON_DEVICE void wait_for_earlier_kernel(int times) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#pragma unroll 1
  for (int time = 0; time < times; ++time) asm volatile("griddepcontrol.wait;" ::: "memory");
#else
  static_cast<void>(times);
#endif
}

template <class AnyNest, class Body>
CUF_ON_DEVICE void walk(const AnyNest& nest, Body& body, OnGrid) {
  walk_grid<NoLaneMask>(nest, body);
}

}  // namespace detail

// Calls body(indices...), outermost first, for each of this thread's iterations.
template <class Index, int Depth, unsigned Hints, int First, class Body>
CUF_ON_DEVICE void for_each(const Nest<Index, Depth, Hints, First>& nest, Body body) {
  if (!(Hints & starts_late)) detail::wait_for_earlier_kernel(nest.waits);
  detail::walk(nest, body, detail::Walk<Depth, Hints>());
}

// The same for a body that shuffles or votes. After the indices it gets the mask of the lanes that are in it together.
template <class Index, int Depth, unsigned Hints, int First, class Body>
CUF_ON_DEVICE void for_each_with_lanes(const Nest<Index, Depth, Hints, First>& nest, Body body) {
  static_assert((Hints & threaded) != 0, "only a loop that is planned for threads walks the grid");
  if (!(Hints & starts_late)) detail::wait_for_earlier_kernel(nest.waits);
  detail::walk_grid<detail::WithLaneMask>(nest, body);
}

template <class Index, unsigned Hints, int First, class Body>
CUF_ON_DEVICE void for_each(const Nest<Index, 0, Hints, First>&, Body body) {
  body();
}
template <class Index, unsigned Hints, int First, class Body>
CUF_ON_DEVICE void for_each_with_lanes(const Nest<Index, 0, Hints, First>&, Body body) {
  body(1);
}

// How many iterations come before this one, in Fortran's order.
template <class Index, int Depth, unsigned Hints, int First, class... Indices>
CUF_ON_DEVICE int64_t position(const Nest<Index, Depth, Hints, First>& nest, Indices... indices) {
  const Index values[] = {Index(indices)...};
  int64_t count = 0;
  CUF_UNROLL
  for (int loop = 0; loop < Depth; ++loop) {
    const int axis = nest.axis_of(loop);
    const Index distance = values[loop] - nest.start[axis];
    count = count * nest.trips[axis].value + (Hints & stepped ? distance / nest.step[axis] : distance);
  }
  return count;
}

template <class Index, int Depth, unsigned Hints, int First, class... Indices>
CUF_ON_DEVICE bool is_last(const Nest<Index, Depth, Hints, First>& nest, Indices... indices) {
  const Index values[] = {Index(indices)...};
  bool is_last = true;
  CUF_UNROLL
  for (int loop = 0; loop < Depth; ++loop) {
    const int axis = nest.axis_of(loop);
    const Index trips_before = nest.trips[axis].value - 1;
    is_last &= values[loop] == nest.start[axis] + (Hints & stepped ? trips_before * nest.step[axis] : trips_before);
  }
  return is_last;
}

template <class Index, unsigned Hints, int First>
CUF_ON_DEVICE bool is_last(const Nest<Index, 0, Hints, First>&) {
  return true;
}

}  // namespace cuf
