// Runs a loop's body for each iteration of a thread: on the user's grid, on tiles, or as plain loops on the CPU back end.
#pragma once

#include <cuf/loop/nest.cuh>
#include <cuf/loop/tiles.cuh>
#include <cuf/warp.cuh>

namespace cuf {
namespace detail {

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

}  // namespace cuf
