// Assignment, fetches, reductions and packed arguments, for host code that names device data.
// Invariant: device memory is reached only through the runtime's copies, never by the host itself.
#include "fortran.h"

#include <cstdlib>
#include <memory>

#include "assignment.h"
#include "captures.h"
#include "context.h"
#include "transfer.h"

namespace cuf {
namespace fortran {
namespace {

// Below this, the host copies managed data sooner than the GPU could be asked to.
constexpr std::size_t small_managed_bytes = 64 * 1024;

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};
using Buffer = std::unique_ptr<void, Free>;

void* allocate_in(Space space, std::size_t bytes, const NameAndSite& blamed) {
  if (space != Space::host) return allocate(space, bytes, blamed.name, blamed.site);
  void* const memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (!memory) stop(blamed.site, "the host has no %zu bytes free for `%s`", bytes, blamed.name.c_str());
  return memory;
}

// Room on the host for the elements of `shape`, in the type of `typed`.
Data host_room(const Descriptor& shape, const Data& typed, Buffer& owner, const NameAndSite& blamed) {
  Data room{packed_like(shape, nullptr, typed.descriptor.element_size), typed.category_code, Space::host};
  owner.reset(allocate_in(Space::host, packed_bytes(room.descriptor), blamed));
  room.descriptor.base = static_cast<char*>(owner.get());
  return room;
}

void move_elements(const Data& to, const Data& from, const NameAndSite& blamed) {
  Space to_space = to.space, from_space = from.space;
  const bool is_managed = to_space == Space::managed || from_space == Space::managed;
  const char* const managed = (to_space == Space::managed ? to : from).descriptor.base;
  const bool stays_on_host = is_managed && to_space != Space::device && from_space != Space::device &&
                             packed_bytes(to.descriptor) < small_managed_bytes;
  if (stays_on_host) {
    wait(stream_of(managed), blamed.site);
    to_space = from_space = Space::host;
  }
  if (from.descriptor.rank == 0 && to.descriptor.rank > 0 && from_space == Space::host)
    fill(to.descriptor, to_space, from.descriptor.base, blamed.name, blamed.site);
  else
    copy(to.descriptor, to_space, from.descriptor, from_space, blamed.name, blamed.site);
  if (stays_on_host) note_write(to.descriptor.base);
  // The next host statement may use the managed side.
  if (is_managed && !stays_on_host) {
    wait(stream_of(to.descriptor.base), blamed.site);
    if (stream_of(from.descriptor.base) != stream_of(to.descriptor.base))
      wait(stream_of(from.descriptor.base), blamed.site);
  }
}

void assign(const Data& to, const Data& from, const NameAndSite& blamed) {
  const bool is_typed = to.category() != Category::unknown && from.category() != Category::unknown;
  if (to.descriptor.element_size == from.descriptor.element_size && (!is_typed || to.category() == from.category()))
    return move_elements(to, from, blamed);
  Buffer source_owner, target_owner;
  Data source = from;
  if (from.space != Space::host || !is_contiguous(from.descriptor)) {
    source = host_room(from.descriptor, from, source_owner, blamed);
    move_elements(source, from, blamed);
  }
  const Data converted = host_room(from.descriptor, to, target_owner, blamed);
  if (!convert(converted, source))
    stop(blamed.site, "the two sides of the transfer of `%s` have types that do not convert; give them one type",
         blamed.name.c_str());
  move_elements(to, converted, blamed);
}

void require_allocated(const Data& data, const char* which, const NameAndSite& blamed) {
  if (!data.descriptor.base)
    stop(blamed.site, "the %s of the transfer of `%s` is not allocated; allocate it first", which, blamed.name.c_str());
}

// Hands memory to Fortran as the allocatable result of a function.
void give_bytes(gfortran::Array<1>* result, void* memory, std::size_t bytes) {
  *result = {
      static_cast<char*>(memory), -1, 1, 0, 1, Category::integer, 0, 1, {{1, 1, static_cast<std::ptrdiff_t>(bytes)}}};
}

cuf::Category numeric_category(const Data& array, const NameAndSite& blamed) {
  switch (array.category()) {
    case Category::integer: return cuf::Category::integer;
    case Category::real: return cuf::Category::real;
    case Category::complex: return cuf::Category::complex;
    default: stop(blamed.site, "`%s` is not numeric, so the GPU cannot reduce it", blamed.name.c_str());
  }
}

Descriptor result_shape(const ReductionCall& call, bool is_location) {
  Descriptor shape{};
  if (call.dim == 0 && is_location) shape.dim[shape.rank++] = {1, call.array->rank, 0};
  for (int d = 0; d < call.array->rank; ++d)
    if (call.dim != 0 && d != call.dim - 1) shape.dim[shape.rank++] = call.array->dim[d];
  return shape;
}

Descriptor packed_copy(const PackedArgument& actual) {
  return packed_like(actual.original.descriptor, actual.address, actual.original.descriptor.element_size);
}

// The procedure that borrows the data may use it on any stream.
void wait_for_all(Space space, const NameAndSite& blamed) {
  if (space == Space::device || space == Space::managed)
    require(cudaDeviceSynchronize(), blamed.site, "packing a section that is not contiguous failed");
}

bool is_in_graph(Space space) { return (space == Space::device || space == Space::managed) && captured_stream(); }

// Copies into or out of a packed argument. In a graph, the streams wait for each other in place of the host.
void move_packed(const Descriptor& to, Space to_space, const Descriptor& from, Space from_space,
                 const NameAndSite& blamed) {
  if (!is_in_graph(to_space)) {
    wait_for_all(to_space, blamed);
    copy(to, to_space, from, from_space, blamed.name, blamed.site);
    return wait_for_all(to_space, blamed);
  }
  if (fortran::element_count(to) == 0) return;
  const Side target = target_side(layout_of(to), to_space), source = source_side(layout_of(from), from_space);
  const auto move = [&](cudaStream_t stream) {
    return transfer(target, source, static_cast<std::int64_t>(packed_bytes(to)), stream);
  };
  const char* const what = "packing an argument into the graph failed";
  // A value on the host is taken as it is now, like a `value` argument.
  if (!source.is_on_gpu()) return require(run_now(move), blamed.site, what);
  require(join_captured_streams(), blamed.site, what);
  require(move(captured_stream()), blamed.site, what);
  require(join_captured_streams(), blamed.site, what);
}

}  // namespace

extern "C" {

void cuf2cu_assign_(const char* name, const char* site, const Data* to, const Data* from, const AnyArray* value,
                    void* const* slot, const std::int64_t* lower, std::size_t name_length, std::size_t site_length) {
  const NameAndSite blamed{{name, name_length}, {site, site_length}};
  Data source = from ? *from : view_of(value, Space::host);
  for (int d = 0; lower && d < source.descriptor.rank; ++d) source.descriptor.dim[d].lower = lower[d];
  if (!from && !source.descriptor.base && value->rank > 0) {
    // gfortran may give an empty temporary no memory.
    source.descriptor = to->descriptor;
    source.descriptor.dim[0].extent = 0;
    source.category_code = to->category_code;
  }
  const bool is_placeholder = slot && to->descriptor.base && fortran::element_count(to->descriptor) == 0;
  if (slot && to->space != Space::host && to->descriptor.base && !source.descriptor.base) {
    // Programs copy all their arrays to the GPU, including those that this run has no use for and has not allocated.
    const char* array = blamed.name;
    warn_once(blamed.site, format("skipped the transfer of `%s`: the right side is not allocated", array));
    if (!is_placeholder) return;
    Descriptor unallocated = to->descriptor;
    unallocated.base = nullptr;
    point_at(*slot, unallocated);
    return std::free(to->descriptor.base);
  }
  if (!to->descriptor.base || !source.descriptor.base)
    return refuse_unallocated(to->descriptor.base ? "the right side" : "the left side", blamed.name, blamed.site);
  if (!slot || source.descriptor.rank != to->descriptor.rank ||
      (same_shape(to->descriptor, source.descriptor) && !is_placeholder))
    return assign(*to, source, blamed);
  // The source may be a part of the target, so the old memory goes last.
  Data fresh{packed_like(source.descriptor, nullptr, to->descriptor.element_size), to->category_code, to->space};
  // An array that shrinks a little keeps its room: programs assign n reals to n + 2, then transform them in place.
  const std::size_t needed = packed_bytes(fresh.descriptor), before = packed_bytes(to->descriptor);
  const std::size_t room = needed < before && before <= 2 * needed ? before : needed;
  fresh.descriptor.base = static_cast<char*>(allocate_in(to->space, room, blamed));
  assign(fresh, source, blamed);
  point_at(*slot, fresh.descriptor);
  std::free(to->descriptor.base);
}
decltype(cuf2cu_assign_) cuf2cu_pure_assign_ __attribute__((alias("cuf2cu_assign_")));

// Gives the allocatable `to` the status, bounds and values of `from`. Host code declares it for their type and rank.
void cuf2cu_copy_array_(const char* name, const char* site, AnyArray* to, const std::int64_t* to_space,
                        const AnyArray* from, const std::int64_t* from_space, std::size_t name_length,
                        std::size_t site_length) {
  std::free(to->base);
  to->base = nullptr;
  if (!from->base) return;
  const NameAndSite blamed{{name, name_length}, {site, site_length}};
  Data source = view_of(from, static_cast<Space>(*from_space));
  if (source.space == Space::device) follow_current_device(source.descriptor.base);
  // The lower bound of an empty dimension is 1.
  for (int d = 0; d < from->rank; ++d)
    if (from->dim[d].extent() > 0) source.descriptor.dim[d].lower = from->dim[d].lower;
  Data fresh{packed_like(source.descriptor, nullptr, source.descriptor.element_size), source.category_code,
             static_cast<Space>(*to_space)};
  fresh.descriptor.base = static_cast<char*>(allocate_in(fresh.space, packed_bytes(fresh.descriptor), blamed));
  assign(fresh, source, blamed);
  gfortran::set_type(*to, *from);
  point_at(to, fresh.descriptor);
}
decltype(cuf2cu_copy_array_) cuf2cu_pure_copy_array_ __attribute__((alias("cuf2cu_copy_array_")));

void cuf2cu_scatter_(const char* name, const char* site, const Data* to, const Data* from, const char* named,
                     std::size_t name_length, std::size_t site_length) {
  const NameAndSite blamed{{name, name_length}, {site, site_length}};
  copy_where(to->descriptor, to->space, from->descriptor.base, named, blamed.name, blamed.site);
}
decltype(cuf2cu_scatter_) cuf2cu_pure_scatter_ __attribute__((alias("cuf2cu_scatter_")));

void cuf2cu_fetch_(gfortran::Array<1>* result, const char* name, const char* site, const Data* data,
                   std::size_t name_length, std::size_t site_length) {
  const NameAndSite blamed{{name, name_length}, {site, site_length}};
  require_allocated(*data, "source", blamed);
  Buffer owner;
  const Data room = host_room(data->descriptor, *data, owner, blamed);
  move_elements(room, *data, blamed);
  give_bytes(result, owner.release(), packed_bytes(room.descriptor));
}

void cuf2cu_reduce_(gfortran::Array<1>* result, const char* name, const char* site, const std::int64_t* operation,
                    const Data* array, const std::int64_t* kind, const AnyArray* dim, const AnyArray* mask,
                    const std::int64_t* mask_space, const AnyArray* back, const AnyArray* stream,
                    std::size_t name_length, std::size_t site_length) {
  const NameAndSite blamed{{name, name_length}, {site, site_length}};
  require_allocated(*array, "source", blamed);
  const std::int64_t dimension = dim ? integer_value(dim, blamed.site) : 0;
  if (dim && (dimension < 1 || dimension > array->descriptor.rank))
    stop(blamed.site, "`%s` has no dimension %lld", blamed.name.c_str(), static_cast<long long>(dimension));
  const Data selection = view_of(mask, mask_space ? static_cast<Space>(*mask_space) : Space::host);
  const auto chosen = reinterpret_cast<cudaStream_t>(stream ? integer_value(stream, blamed.site) : 0);
  const ReductionCall call{static_cast<Reduction>(*operation),
                           numeric_category(*array, blamed),
                           &array->descriptor,
                           selection.descriptor.base ? &selection.descriptor : nullptr,
                           selection.space,
                           static_cast<int>(dimension),
                           back && integer_value(back, blamed.site),
                           stream ? &chosen : nullptr};
  Data typed = *array;
  if (kind) typed.descriptor.element_size = *kind;
  Buffer owner;
  const Data room = host_room(result_shape(call, kind), typed, owner, blamed);
  reduce(call, room.descriptor, Space::host, blamed.name, blamed.site);
  give_bytes(result, owner.release(), packed_bytes(room.descriptor));
}

void cuf2cu_borrow_(const char* name, const char* site, PackedArgument* actual, const Data* data,
                    const std::int32_t* packs, const std::int32_t* uploads, std::size_t name_length,
                    std::size_t site_length) {
  const Descriptor& array = data->descriptor;
  actual->original = *data;
  actual->address = array.base;
  // gfortran may give an empty temporary no memory, and its view then has no shape.
  const bool is_empty = *uploads && !array.base;
  actual->count = is_empty ? 0 : fortran::element_count(array);
  for (int d = 0; d < max_rank; ++d) actual->extents[d] = d < array.rank ? array.dim[d].extent : is_empty ? 0 : 1;
  if (!*uploads && (!*packs || is_contiguous(array))) return;
  const Space space = actual->original.space = *uploads && data->space != Space::managed ? Space::device : data->space;
  const NameAndSite blamed{{name, name_length}, {site, site_length}};
  actual->address = static_cast<char*>(allocate_in(space, packed_bytes(array), blamed));
  if (is_in_graph(space)) count_packed_in_graph(1);
  if (actual->count > 0) move_packed(packed_copy(*actual), space, array, *uploads ? Space::host : space, blamed);
}
decltype(cuf2cu_borrow_) cuf2cu_pure_borrow_ __attribute__((alias("cuf2cu_borrow_")));

// c_f_pointer for pure procedures. The traits are the pointer's category, its bits, its rank and its extents.
void cuf2cu_aim_(void* pointer, const PackedArgument* actual, const std::int64_t* traits) {
  Descriptor shape{};
  shape.rank = traits[2];
  for (int d = 0; d < shape.rank; ++d) shape.dim[d] = {1, traits[3 + d], 0};
  if (shape.rank > 0) {
    AnyArray& array = *static_cast<AnyArray*>(pointer);
    array.element_size = static_cast<std::size_t>(traits[1] / 8);
    array.version = array.attribute = 0;
    array.rank = static_cast<signed char>(shape.rank);
    array.type = static_cast<Category>(traits[0]);
  }
  point_at(pointer, packed_like(shape, actual->address, traits[1] / 8));
}

void cuf2cu_require_unpacked_(const char* name, const char* site, const PackedArgument* actual, std::size_t name_length,
                              std::size_t site_length) {
  if (actual->address == actual->original.descriptor.base) return;
  const NameAndSite blamed{{name, name_length}, {site, site_length}};
  stop(blamed.site,
       "%s is not contiguous, and this MPI call goes on using its buffer after it returns; pass the first element with "
       "a derived datatype, or copy the section to an array of its own",
       static_cast<const char*>(blamed.name));
}
decltype(cuf2cu_require_unpacked_) cuf2cu_pure_require_unpacked_ __attribute__((alias("cuf2cu_require_unpacked_")));

void cuf2cu_give_back_(const char* name, const char* site, const PackedArgument* actual, const std::int32_t* changed,
                       std::size_t name_length, std::size_t site_length) {
  const Data& original = actual->original;
  if (actual->address == original.descriptor.base) return;
  const NameAndSite blamed{{name, name_length}, {site, site_length}};
  if (is_in_graph(original.space)) count_packed_in_graph(-1);
  if (*changed) {
    move_packed(original.descriptor, original.space, packed_copy(*actual), original.space, blamed);
  } else if (!is_in_graph(original.space)) {
    wait_for_all(original.space, blamed);
  }
  std::free(actual->address);
}
decltype(cuf2cu_give_back_) cuf2cu_pure_give_back_ __attribute__((alias("cuf2cu_give_back_")));

}  // extern "C"

}  // namespace fortran
}  // namespace cuf
