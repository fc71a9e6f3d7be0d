// Parallel loops, of `!$cuf kernel do` and of OpenACC: a kernel walks its Nest with for_each and ends with reduce; its stub runs it through a Loop.
//
// Every iteration runs exactly once, whatever stood between the chevrons.
#pragma once

#include <cuf/launch.cuh>
#include <cuf/loop/gangs.cuh>
#include <cuf/loop/walk.cuh>
#include <cuf/loop/plan.h>
#include <cuf/loop/reduce.cuh>
#include <cuf/loop/results.cuh>

namespace cuf {

template <int Depth>
class Loop {
 public:
  // `bounds` has the start, end and step of each loop, outermost first. From `first_guarded` on, a loop with no trips
  // makes one, in which the body does only the work of the loops around it.
  Loop(const Launch& launch, const int64_t* bounds, int first_guarded = Depth) : launch_(launch), bounds_(bounds) {
    count_loop();
    iterations_ = detail::count_trips(bounds, Depth, first_guarded, counters_, launch.site);
  }

  // An index ends one step past its last trip. It keeps its value if a loop around its own has no trips.
  template <class T>
  void set_final_index(int loop, T* index) const {
    for (int outer = 0; outer < loop; ++outer) {
      if (as_written(outer).trips == 0) return;
    }
    const detail::Counter counter = as_written(loop);
    if (index) *index = static_cast<T>(uint64_t(counter.start) + uint64_t(counter.trips) * uint64_t(counter.step));
  }

  // One thread is to run all the iterations, if an array that is written overlaps another.
  void keep_order_unless_apart() { needs_arrays_apart_ = true; }

  // Says which element of an array each iteration stores, so that the threads of a warp can store whole sectors.
  void align_stores(const Descriptor* array, std::initializer_list<Subscript> subscripts) {
    stores_ = detail::locate_stores(array, subscripts, counters_, strides_);
  }

  // For a nest of gangs: the trips of its longest vector loop, and the bytes of the arrays that a gang's lanes share.
  void give_each_gang(int64_t trips, size_t bytes = 0) { gang_work_ = {trips, bytes}; }

  bool empty() const { return iterations_ == 0; }

  // Whether an int holds every index and count, with room for the threads that overhang.
  bool fits_32_bits() const {
    return detail::stays_within(counters_, Depth, iterations_, detail::largest_narrow_index);
  }

  template <class Fast, class General>
  bool suits_fast(const Variants<Fast, General>& kernel, Given given) const {
    return fits_32_bits() && kernel.suits_fast(given) && (!needs_arrays_apart_ || are_apart(given));
  }

  // Launches the variant that suits. If a result belongs on the host, waits and stores it.
  template <class Fast, class General, class... Arguments>
  void run(const Variants<Fast, General>& kernel, Given given, const Arguments&... arguments) {
    announce(kernel, launch_, given);
    if (suits_fast(kernel, given)) return run_variant(kernel, kernel.fast, arguments...);
    keeps_order_ = needs_arrays_apart_ && !are_apart(given);
    run_variant(kernel, kernel.general, arguments...);
  }

 private:
  template <class Index, unsigned Hints, int First, class... Parameters, class... Arguments>
  void run_variant(const Kernel& kernel, void (*function)(Nest<Index, Depth, Hints, First>, Parameters...),
                   Arguments... arguments) const {
    if (sizeof(Index) == 4) require_32_bits();
    Nest<Index, Depth, Hints, First> nest{};
    Launch asked = launch_;
    for (int axis = 0; axis < 3 && keeps_order_; ++axis) asked.grid[axis] = asked.block[axis] = 1;
    const detail::Geometry geometry = detail::plan(nest, counters_, stores_, strides_, asked, address_of(function));
    run_planned(kernel, launch_, geometry, function, nest, arguments...);
  }

  template <class Index, unsigned Hints, int First, class... Parameters, class... Arguments>
  void run_variant(const Kernel& kernel, void (*function)(Gangs<Index, Depth, Hints, First>, Parameters...),
                   Arguments... arguments) const {
    if (sizeof(Index) == 4) require_32_bits();
    Gangs<Index, Depth, Hints, First> nest{};
    Launch launch = launch_;
    const detail::Geometry geometry = detail::plan(nest, counters_, gang_work_, launch, address_of(function));
    run_planned(kernel, launch, geometry, function, nest, arguments...);
  }

  // A loop has no general variant if the bounds of an array keep its indices small.
  void require_32_bits() const {
    if (!fits_32_bits()) stop(launch_.site, "the indices of this loop run far outside the bounds of its arrays");
  }

  template <class Function, class AnyNest, class... Arguments>
  void run_planned(const Kernel& kernel, const Launch& launch, detail::Geometry geometry, Function function,
                   AnyNest& nest, Arguments&... arguments) const {
    if (keeps_order_) geometry.grid = geometry.block = detail::extents(1);
    detail::ResultMemory memory(geometry.blocks(), launch);
    using InOrder = int[];
    (void)InOrder{0, (memory.count(arguments), 0)...};
    nest.arrivals = memory.acquire();
    (void)InOrder{0, (memory.give(arguments), 0)...};
    Prefixes prefixes;
    prefixes.starts_early = geometry.starts_early;
    start(kernel, launch, prefixes, geometry.grid, geometry.block, function, nest, arguments...);
    memory.wait_for_results();
    (void)InOrder{0, (memory.store(arguments), 0)...};
  }

  detail::Counter as_written(int loop) const {
    return detail::counter(bounds_[3 * loop], bounds_[3 * loop + 1], bounds_[3 * loop + 2], launch_.site);
  }

  const Launch& launch_;
  const int64_t* bounds_;
  detail::Counter counters_[Depth > 0 ? Depth : 1];
  double iterations_;
  detail::Stores stores_;
  std::uint64_t strides_[Depth > 0 ? Depth : 1] = {};
  bool needs_arrays_apart_ = false, keeps_order_ = false;
  detail::GangWork gang_work_{};
};

// A host scalar that the loop names only under a condition may not be there.
template <class T>
T value_if_any(const T* address) {
  return address ? *address : T{};
}

// The kernel has a copy of each host scalar, so it would miss a change made through a pointer or an `equivalence`.
template <class T, class U>
void require_apart(const Launch& launch, const T* changed, const char* name, const U* other, const char* other_name) {
  const uintptr_t first = reinterpret_cast<uintptr_t>(changed), second = reinterpret_cast<uintptr_t>(other);
  if (changed && other && first < second + sizeof(U) && second < first + sizeof(T)) {
    stop(launch.site, "this loop sets '%s', which is the same storage as '%s'; use one name for it in the loop", name,
         other_name);
  }
}

}  // namespace cuf
