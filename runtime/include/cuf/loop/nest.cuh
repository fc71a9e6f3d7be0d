// A loop nest, as its kernel gets it. The loops are held as axes, the one that neighbouring threads step along first.
#pragma once

#include <cuf/loop/geometry.h>

#include <cuf/array.cuh>
#include <cuf/loop/hints.cuh>
#include <cuf/types.cuh>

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
  detail::Divisor<Index> up;      // along axis 1 of one plane: tiles for a given block, or threads if it turns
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

}  // namespace detail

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
