// The layout of gfortran's native array descriptor and polymorphic objects, which is the same from gfortran 8 on.
// Nothing else in the runtime knows it. Device code reads descriptors too, in the allocatable components of derived types.
#pragma once

#include <cuf/abi.h>

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__)
#define CUF_GFORTRAN_INLINE __host__ __device__ inline
#else
#define CUF_GFORTRAN_INLINE inline
#endif

namespace cuf {
namespace gfortran {

enum class Type : signed char { unknown, integer, logical, real, complex, derived, character, polymorphic };

struct Dim {
  std::ptrdiff_t stride;  // in units of `span`
  std::ptrdiff_t lower, upper;

  CUF_GFORTRAN_INLINE std::ptrdiff_t extent() const { return upper < lower ? 0 : upper - lower + 1; }
};

// An allocatable or pointer array of this rank, or an assumed-shape or assumed-rank dummy of a procedure that is not
// bind(C). A scalar allocatable or pointer is a bare address instead.
// Element (i, j) lies at base + (offset + i * dim[0].stride + j * dim[1].stride) * step().
template <int Rank>
struct Array {
  char* base;  // the first element in array element order; null when unallocated, and then the rest means nothing
  std::ptrdiff_t offset;
  std::size_t element_size;
  int version;
  signed char rank;
  Type type;
  short attribute;
  std::ptrdiff_t span;  // exceeds element_size in a pointer to a component slice
  Dim dim[Rank];

  // Older compilers leave `span` unset in some descriptors, so trust it only in pointers.
  CUF_GFORTRAN_INLINE std::ptrdiff_t step(bool is_pointer) const {
    return is_pointer && span > 0 ? span : static_cast<std::ptrdiff_t>(element_size);
  }
};

// What an assumed-rank dummy receives. Only the first `rank` dimensions exist.
using AnyArray = Array<max_rank>;

// The start of a derived type's dispatch table.
struct TypeTable {
  using Copy = void (*)(const void* from, void* to);

  std::int32_t hash;
  std::size_t size;
  const TypeTable* parent;
  const void* default_value;  // may be null
  Copy copy;                  // into raw memory
};

// What a polymorphic scalar dummy receives.
struct Polymorphic {
  void* object;
  TypeTable* type;
};

// A `class(*)` scalar.
struct Unlimited : Polymorphic {
  std::size_t length;  // of a string, and else 0
};

// Fills in what `allocate` would about the elements and the rank.
inline void set_type(AnyArray& array, const AnyArray& model) {
  array.element_size = model.element_size;
  array.version = 0;
  array.rank = model.rank;
  array.type = model.type;
  array.attribute = 0;
}

// The same array in our own terms. An absent optional is described as an unallocated scalar.
inline void describe(const AnyArray* array, Descriptor& out, bool is_pointer = false) {
  const int rank = array ? array->rank : 0;
  char* const base = array ? array->base : nullptr;
  const std::ptrdiff_t step = base ? array->step(is_pointer) : 0;
  out.base = base;
  out.element_size = array ? static_cast<std::int64_t>(array->element_size) : 0;
  out.rank = rank;
  for (int d = 0; d < rank; ++d) {
    const Dim dim = base ? array->dim[d] : Dim{0, 1, 0};
    out.dim[d] = {dim.lower, dim.extent(), dim.stride * step};
  }
}

}  // namespace gfortran
}  // namespace cuf
