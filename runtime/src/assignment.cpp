// Assignment to and from device data in host code.
#include "assignment.h"

#include <cuf/host.h>

#include "constant_values.h"
#include "context.h"
#include "errors.h"
#include "launches.h"

namespace cuf {
namespace {

void require_assigned(cudaError_t status, const char* name, const char* site) {
  if (status != cudaSuccess) require(status, site, format("the transfer of `%s` failed", name).c_str());
}

// The first part of `to` along its last dimension that `from` would fill, where the other extents agree.
bool take_leading_part(Descriptor& to, const Descriptor& from) {
  if (to.rank < 2 || to.rank != from.rank || to.dim[to.rank - 1].extent < from.dim[to.rank - 1].extent) return false;
  to.dim[to.rank - 1].extent = from.dim[to.rank - 1].extent;
  return same_shape(to, from);
}

// The first elements of a contiguous array, in the shape of `model`.
Descriptor leading_elements(const Descriptor& array, const Descriptor& model) {
  Descriptor part = model;
  part.base = array.base;
  std::int64_t stride = part.element_size = array.element_size;
  for (int d = 0; d < part.rank; ++d) {
    part.dim[d].stride = stride;
    stride *= part.dim[d].extent;
  }
  return part;
}

// Whether elements that are copied in order stay in their rows and columns.
bool keeps_subscripts(const Descriptor& to, Descriptor from) {
  return to.rank == 1 ? from.rank == 1 : take_leading_part(from, to);
}

// nvfortran checks no shapes. Published programs send a padded array to one of the true size, and fetch a share of a
// matrix into the first columns of the whole.
void copy_other_shape(const Descriptor& to, Space to_space, const Descriptor& from, Space from_space, const char* name,
                      const char* site) {
  const std::string shapes = format("the left side's shape is %s, and the right side's is %s", shape_text(to).c_str(),
                                    shape_text(from).c_str());
  const char* remedy = "help: give both sides the same extents, with a section if need be";
  const std::int64_t count = element_count(to);
  const bool is_one_run = to.rank == 1 || layout_of(to).is_contiguous();
  if (element_count(from) > count && layout_of(from).is_contiguous() && is_one_run) {
    const char* shift = keeps_subscripts(to, from) ? "" : ", which land at other subscripts";
    warn_once(site, format("the transfer of `%s` copies only the first %lld elements of the right side%s: %s\n  %s",
                           name, static_cast<long long>(count), shift, shapes.c_str(), remedy));
    if (count > 0) copy(to, to_space, leading_elements(from, to), from_space, name, site);
    return;
  }
  const bool is_fetch = from_space == Space::device && (to_space == Space::host || to_space == Space::pinned);
  Descriptor part = to;
  // nvfortran reads past the end of a shorter vector, so the rest of the left side means nothing there either.
  const bool is_short_upload =
      to_space == Space::device && to.rank == 1 && from.rank == 1 && element_count(from) < count;
  if (is_short_upload) part.dim[0].extent = from.dim[0].extent;
  if (!is_short_upload && (!is_fetch || !take_leading_part(part, from)))
    stop(site, "cannot transfer `%s`: %s\n  %s", name, shapes.c_str(), remedy);
  warn_once(site, format("the transfer of `%s` sets only the first part of the left side: %s\n  %s", name,
                         shapes.c_str(), remedy));
  if (element_count(part) > 0) copy(part, to_space, from, from_space, name, site);
}

void fill_side(const Side& to, const void* value, std::int64_t element_size, std::int64_t count, const char* name,
               const char* site) {
  const Side element{contiguous(value, element_size), {}, Space::host};
  const Ordering order(to, count == 1 ? element : to, site);
  // One element is an ordinary transfer, which other streams may count on having ended.
  const cudaError_t status = count == 1 && !is_capturing(order.stream())
                                 ? transfer(to, element, element_size, order.stream())
                                 : queue_fill(to, value, element_size, count, order.stream());
  require_assigned(order.finish(status, to.space == Space::managed || to.space == Space::pinned), name, site);
}

}  // namespace

void refuse_unallocated(const char* which, const char* name, const char* site) {
  // A kernel has faulted, most likely on this very array, and the program holds the code: let it get to its own report.
  if (has_returned_fault()) {
    return warn_once(site, format("skipped the transfer of `%s`: %s is not allocated or associated", name, which));
  }
  require_assigned(after_device_wait(cudaDeviceSynchronize()), name, site);
  stop(site, "cannot transfer `%s`: %s is not allocated or associated\n  help: allocate it first", name, which);
}

std::string shape_text(const Descriptor& array) {
  std::string text;
  for (int d = 0; d < array.rank; ++d)
    text += format("%s%lld", d ? ", " : "", static_cast<long long>(array.dim[d].extent));
  return "(" + text + ")";
}

bool same_shape(const Descriptor& one, const Descriptor& other) {
  if (one.rank != other.rank) return false;
  for (int d = 0; d < one.rank; ++d) {
    if (one.dim[d].extent != other.dim[d].extent) return false;
  }
  return true;
}

void require_inside(const Side& side, const char* name, const char* site) {
  if (side.is_inside_block()) return;
  stop(site,
       "an array in this statement on `%s` reaches outside the %s that were allocated for it\n"
       "  help: check the section's subscripts, and the declared size of a dummy argument",
       name, size_text(side.block.bytes).c_str());
}

void copy(const Descriptor& to, Space to_space, const Descriptor& from, Space from_space, const char* name,
          const char* site) {
  check_launches(site);
  const std::int64_t count = element_count(to), size = to.element_size;
  if (count == 0 && from.rank > 0 && element_count(from) == 0) return;
  if (!from.base) return refuse_unallocated("the right side", name, site);
  if (!to.base) return refuse_unallocated("the left side", name, site);
  if (from.rank > 0 && !same_shape(to, from)) return copy_other_shape(to, to_space, from, from_space, name, site);
  if (size != from.element_size) {
    stop(site, "cannot transfer `%s`: the left side's elements have %lld bytes, and the right side's have %lld", name,
         static_cast<long long>(size), static_cast<long long>(from.element_size));
  }
  if (count == 0 || size == 0) return;
  const Layout left = layout_of(to), right = from.rank > 0 ? layout_of(from) : repeated(from.base, size, count);
  const bool is_one_run = (from.rank > 0 || count == 1) && from_space == Space::host && to_space == Space::device &&
                          left.is_contiguous() && right.is_contiguous();
  if (is_one_run && assign_constant(to.base, from.base, count * size, site)) return;

  const Side target = target_side(left, to_space);
  const Side source = source_side(right, from_space);
  require_inside(target, name, site);
  require_inside(source, name, site);
  if (from.rank == 0 && count > 1 && !source.is_on_gpu()) return fill_side(target, from.base, size, count, name, site);
  const Ordering order(target, source, site);
  const cudaError_t status = transfer(target, source, count * size, order.stream());
  require_assigned(order.finish(status, false), name, site);
}

void copy_where(const Descriptor& to, Space space, const char* elements, const char* mask, const char* name,
                const char* site) {
  check_launches(site);
  const std::int64_t count = element_count(to);
  if (count == 0 || to.element_size == 0) return;
  const Side target = target_side(layout_of(to), space);
  require_inside(target, name, site);
  const Ordering order(target, {contiguous(elements, count * to.element_size), {}, Space::host}, site);
  const cudaError_t status = transfer_where(target, elements, mask, to.element_size, count, order.stream());
  require_assigned(order.finish(status, false), name, site);
}

void fill(const Descriptor& to, Space space, const void* value, const char* name, const char* site) {
  check_launches(site);
  if (!to.base) return refuse_unallocated("the left side", name, site);
  const std::int64_t count = element_count(to);
  if (count == 0 || to.element_size == 0) return;
  if (count == 1 && assign_constant(to.base, value, to.element_size, site)) return;
  const Side target = target_side(layout_of(to), space);
  require_inside(target, name, site);
  fill_side(target, value, to.element_size, count, name, site);
}

}  // namespace cuf
