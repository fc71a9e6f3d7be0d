// Loads that nvcc would issue later than it need.
#pragma once

#include <cuf/array.cuh>
#include <cuf/types.cuh>

namespace cuf {
namespace detail {

// An empty instruction that takes the value, so nvcc cannot move its load down past this place.
#if defined(__CUDA_ARCH__)
CUF_ON_DEVICE void hold(int value) { asm volatile("" ::"r"(value)); }
CUF_ON_DEVICE void hold(int64_t value) { asm volatile("" ::"l"(value)); }
CUF_ON_DEVICE void hold(float value) { asm volatile("" ::"f"(value)); }
CUF_ON_DEVICE void hold(double value) { asm volatile("" ::"d"(value)); }

template <class T, std::int64_t... Dimensions>
CUF_ON_DEVICE void hold(const fixed<T, Dimensions...>& values) {
  CUF_UNROLL
  for (const T value : values.elements) hold(value);
}
#else
template <class T>
CUF_ON_DEVICE void hold(const T&) {}
#endif

}  // namespace detail

// Has the loads of these elements and locals issued by now. It changes no value.
template <class... Values>
CUF_ON_DEVICE void load_first(const Values&... values) {
  const int in_order[] = {(detail::hold(values), 0)...};
  static_cast<void>(in_order);
}

// The value of an element that the kernel never stores to. In the fast variant its load may pass any store.
template <class V, class T>
CUF_ON_DEVICE T unwritten(const T& element) {
#if defined(__CUDA_ARCH__)
  if (V::is_fast) return __ldg(&element);
#endif
  return element;
}

}  // namespace cuf
