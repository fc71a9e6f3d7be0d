// A stub's view of Fortran's arguments, and what the kernel is given for each.
#pragma once

#include <cuf/abi.h>
#include <cuf/replay.h>
#include <cuf/replica.h>

#include <cstring>
#include <cuf/array.cuh>

// For what every stub calls. Inlining it in each would slow the build, and gain nothing beside the cost of a launch.
#define CUF_ONCE_A_FILE inline __attribute__((noinline))

namespace cuf {

// The bytes from the first that a kernel may touch through one argument to the last.
struct Footprint {
  std::uintptr_t begin, end;
  bool suits_fast;
};

Footprint footprint_of(std::uintptr_t first, const Descriptor::Dim* dims, int rank, std::int64_t element,
                       bool is_aligned);

// Complex numbers are the only elements that the fast variant wants better aligned than Fortran does.
template <class T>
constexpr auto fast_alignment(int) -> decltype(sizeof(T::im)) {
  return sizeof(T) == 2 * sizeof(T::im) ? sizeof(T) : 1;
}
template <class T>
constexpr std::size_t fast_alignment(...) {
  return 1;
}

template <class T>
bool is_aligned(const T* address) {
  return reinterpret_cast<std::uintptr_t>(address) % fast_alignment<T>(0) == 0;
}

// The descriptor of an array. `T` is const when the kernel only reads it. An absent optional has a null one.
template <class T, int Rank>
struct Argument : Descriptor {};

// Where the elements of such an array lie. It converts to the kernel's `shape` or `layout`.
template <class T, int Rank>
class Placement {
 public:
  explicit Placement(const Argument<T, Rank>* descriptor) {
    base_ = descriptor ? reinterpret_cast<std::uintptr_t>(descriptor->base) : 0;
    for (int d = 0; d < Rank; ++d) {
      dim_[d] = base_ && d < descriptor->rank ? descriptor->dim[d] : Descriptor::Dim{1, base_ ? 1 : 0, element};
    }
    if (dim_[0].extent <= 1) dim_[0].stride = element;
  }

  T* first() const { return reinterpret_cast<T*>(base_); }
  std::int64_t extent(int d) const { return dim_[d - 1].extent; }

  // Where element (0, 0, ...) would be, which saves the kernel a subtraction in each subscript.
  T* origin() const {
    std::uintptr_t address = base_;
    for (const auto& dim : dim_) address -= std::uintptr_t(dim.lower) * std::uintptr_t(dim.stride);
    return reinterpret_cast<T*>(address);
  }

  // For checked mode: with no upper bound in the last dimension.
  Placement unbounded() const {
    Placement open = *this;
    open.dim_[Rank - 1].extent = star - dim_[Rank - 1].lower + 1;
    return open;
  }

  template <class V>
  operator shape<Rank, V>() const {
    shape<Rank, V> steps;
    for (int d = 0; d < Rank; ++d) {
      steps.extent[d] = static_cast<typename V::index>(dim_[d].extent);
      steps.stride[d] = static_cast<typename V::index>(V::is_fast ? dim_[d].stride / element : dim_[d].stride);
    }
    steps.exists = base_ != 0;
    return steps;
  }

  template <class V>
  operator layout<Rank, V>() const {
    layout<Rank, V> bounds;
    for (int d = 0; d < Rank; ++d) bounds.lower[d] = static_cast<typename V::index>(dim_[d].lower);
    bounds.steps = *this;
    return bounds;
  }

  Footprint footprint() const { return footprint_of(base_, dim_, Rank, element, is_aligned(first())); }

 private:
  static constexpr std::int64_t element = sizeof(T);

  std::uintptr_t base_;
  Descriptor::Dim dim_[Rank];
};

template <class T, int Rank>
CUF_ONCE_A_FILE T* first(const Argument<T, Rank>* array) {
  return Placement<T, Rank>(array).first();
}
template <class T, int Rank>
CUF_ONCE_A_FILE T* origin(const Argument<T, Rank>* array) {
  return Placement<T, Rank>(array).origin();
}
template <class T, int Rank>
std::int64_t extent(const Argument<T, Rank>* array, int d) {
  return Placement<T, Rank>(array).extent(d);
}
template <class T, int Rank>
Placement<T, Rank> unbounded(const Argument<T, Rank>* array) {
  return Placement<T, Rank>(array).unbounded();
}

// Converts as its Placement does, in code that all arrays of one type and rank share. A launch finds little of its own
// code in the processor's cache, since the driver has run in between.
template <class T, int Rank>
struct Described {
  const Argument<T, Rank>* array;

  template <class V>
  CUF_ONCE_A_FILE operator shape<Rank, V>() const {
    return Placement<T, Rank>(array);
  }
  template <class V>
  CUF_ONCE_A_FILE operator layout<Rank, V>() const {
    return Placement<T, Rank>(array);
  }
};

// What is converted to a kernel's parameter.
template <class Value>
const Value& as_value(const Value& value) {
  return value;
}
template <class T, int Rank>
Described<T, Rank> as_value(Argument<T, Rank>* array) {
  return {array};
}

template <class T>
optional<T> if_present(const T* address) {
  return {address ? *address : T{}, address != nullptr};
}

// The address of module data whose shape the kernel knows.
template <class T>
T* module_data(void (*accessor)(Descriptor*)) {
  Descriptor descriptor;
  accessor(&descriptor);
  return reinterpret_cast<T*>(descriptor.base);
}

template <class T, int Rank>
Argument<T, Rank> module_array(Accessor accessor) {
  Argument<T, Rank> descriptor;
  accessor(&descriptor);
  return descriptor;
}

template <class T, int Rank>
void describe(resident<T, Rank>& value, Accessor accessor) {
  const Argument<T, Rank> descriptor = module_array<T, Rank>(accessor);
  const Placement<T, Rank> array(&descriptor);
  const layout<Rank, general> bounds = array;
  value.address = array.origin();
  std::memcpy(value.bounds.lower, bounds.lower, sizeof bounds.lower);
  std::memcpy(value.bounds.steps.extent, bounds.steps.extent, sizeof bounds.lower);
  std::memcpy(value.bounds.steps.stride, bounds.steps.stride, sizeof bounds.lower);
  value.bounds.steps.exists = bounds.steps.exists;
}

template <class T>
void describe(resident<T, 0>& value, Accessor accessor) {
  value.address = module_data<T>(accessor);
}

// Tells an external device procedure where a module variable is now.
template <class T, int Rank>
void publish(const resident<T, Rank>& symbol, Accessor accessor, const Launch& launch) {
  const Describe write = [](Accessor variable, void* bytes) {
    resident<T, Rank> value;
    std::memset(&value, 0, sizeof value);  // its padding too, as its bytes are compared
    cuf::describe(value, variable);
    std::memcpy(bytes, &value, sizeof value);
  };
  publish_resident(&symbol, sizeof symbol, write, accessor, launch);
}

}  // namespace cuf
