// A serial loop that is taken a few trips at a time, so that the loads of those trips are on their way together.
//
//   for (const auto strip : cuf::strips<V, int>(2, n)) {
//     const auto b_ahead = cuf::load_ahead(strip, [&](int k) { return &b(i, k); });
//     cuf::for_each(strip, [&](int k) { x(i, k) = b_ahead(k) - x(i, k - 1); });
//   }
//
// Only the fast variant knows that a store to `x` leaves `b` alone. The general one takes one trip at a time, and loads
// each element where it is used. It has asked the cache for it two trips before, which is right whatever overlaps.
#pragma once

#include <cuf/array.cuh>
#include <cuf/loads.cuh>
#include <cuf/types.cuh>

namespace cuf {

// The trips that remain. It is a range and its own iterator, and stands for the first `length` of them.
template <class V, class Index, int Step = 1, int Length = 4>
class strips {
 public:
  using index = Index;
  static constexpr int length = V::is_fast ? Length : 1;

  CUF_ON_DEVICE strips(Index first, Index last) : first_(first) {
    const Count distance = Step > 0 ? Count(last) - Count(first) : Count(first) - Count(last);
    trips_ = (Step > 0 ? last < first : last > first) ? 0 : distance / Count(Step > 0 ? Step : -Step) + 1;
  }

  // Trips are counted from 0.
  CUF_ON_DEVICE bool has_trip(int trip) const { return trip == 0 || Count(trip) < trips_; }
  CUF_ON_DEVICE Index index_of(int trip) const { return Index(Count(first_) + Count(trip * Step)); }
  CUF_ON_DEVICE int trip_of(Index value) const { return int(Count(value) - Count(first_)) / Step; }

  // What Fortran leaves in the loop's index.
  CUF_ON_DEVICE Index final_index() const { return Index(Count(first_) + trips_ * Count(Step)); }

  CUF_ON_DEVICE strips begin() const { return *this; }
  CUF_ON_DEVICE strips end() const { return *this; }
  CUF_ON_DEVICE strips operator*() const { return *this; }
  CUF_ON_DEVICE bool operator!=(const strips&) const { return trips_ > 0; }
  CUF_ON_DEVICE void operator++() {
    first_ = index_of(length);
    trips_ = trips_ > Count(length) ? trips_ - Count(length) : 0;
  }

 private:
  using Count = typename std::make_unsigned<Index>::type;

  Index first_;
  Count trips_;
};

// It must not hold the lambda that loads. `values` is in memory until nvcc has unrolled the strip, and so would be all
// that the lambda refers to: nvcc then keeps those views on the stack, and forgets that their arrays lie apart.
template <class Strip, class Value>
struct Loaded {
  CUF_ON_DEVICE Value operator()(typename Strip::index index) const { return values[strip.trip_of(index)]; }

  Strip strip;
  Value values[Strip::length];
};

namespace detail {

template <class Strip, class Load>
CUF_ON_DEVICE auto load_strip(const Strip& strip, Load load) {
  Loaded<Strip, decltype(load(strip.index_of(0)))> loaded = {strip, {}};
  CUF_UNROLL
  for (int trip = 0; trip < Strip::length; ++trip) {
    if (strip.has_trip(trip)) loaded.values[trip] = load(strip.index_of(trip));
  }
  return loaded;
}

CUF_ON_DEVICE void prefetch(const volatile void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.L2 [%0];" ::"l"(address));
#else
  static_cast<void>(address);
#endif
}

}  // namespace detail

// The element at `address` for each trip of a strip, as a function of the loop's index.
template <class Index, int Step, int Length, class Address>
CUF_ON_DEVICE auto load_ahead(const strips<fast, Index, Step, Length>& strip, Address address) {
  return detail::load_strip(strip, [&](Index index) { return *address(index); });
}

template <class Index, int Step, int Length, class Address>
CUF_ON_DEVICE auto load_ahead(const strips<general, Index, Step, Length>& strip, Address address) {
  constexpr int ahead = 2;  // many more would push each other out of the cache
  if (strip.has_trip(ahead)) detail::prefetch(address(strip.index_of(ahead)));
  return [=](Index index) { return *address(index); };
}

// The same for a component that the kernel never stores to.
template <class Index, int Step, int Length, class Address>
CUF_ON_DEVICE auto load_unwritten_ahead(const strips<fast, Index, Step, Length>& strip, Address address) {
  return detail::load_strip(strip, [&](Index index) { return unwritten<fast>(*address(index)); });
}

template <class Index, int Step, int Length, class Address>
CUF_ON_DEVICE auto load_unwritten_ahead(const strips<general, Index, Step, Length>& strip, Address address) {
  return load_ahead(strip, address);
}

template <class V, class Index, int Step, int Length, class Body>
CUF_ON_DEVICE void for_each(const strips<V, Index, Step, Length>& strip, Body body) {
  CUF_UNROLL
  for (int trip = 0; trip < strip.length; ++trip) {
    if (!strip.has_trip(trip)) return;
    body(strip.index_of(trip));
  }
}

}  // namespace cuf
