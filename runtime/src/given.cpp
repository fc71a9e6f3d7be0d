// Whether the memory that a kernel is given suits its fast variant. This is no template, so no stub has to compile it.
#include <cuf/given.cuh>

namespace cuf {
namespace {

// Most sizes are a power of 2, which spares each launch a division for each dimension.
bool is_multiple(std::int64_t stride, std::int64_t size) {
  return ((size & (size - 1)) == 0 ? stride & (size - 1) : stride % size) == 0;
}

std::uint64_t magnitude(std::int64_t value) { return value < 0 ? 0 - std::uint64_t(value) : value; }
std::uint64_t step_of(const Descriptor::Dim& dim) { return magnitude(dim.stride); }

// Each byte of the array lies less than this far past its lowest address plus a multiple of `period`.
std::uint64_t width_within(std::uint64_t period, const Memory& array) {
  if (array.descriptor == nullptr) return array.bytes.end - array.bytes.begin;
  std::uint64_t width = array.element;
  for (int d = 0; d < array.descriptor->rank; ++d) {
    const Descriptor::Dim& dim = array.descriptor->dim[d];
    if (step_of(dim) % period != 0) width += (dim.extent - 1) * step_of(dim);
  }
  return width;
}

// Whether `other` lies in the gaps that some dimension of `one` leaves, as `w(:, 2, :)` does in those of `w(:, 1, :)`.
bool lies_in_gaps(const Memory& one, const Memory& other) {
  for (int d = 0; one.descriptor != nullptr && d < one.descriptor->rank; ++d) {
    const std::uint64_t period = step_of(one.descriptor->dim[d]);
    if (period == 0) continue;
    const std::uint64_t ahead = (other.bytes.begin % period + period - one.bytes.begin % period) % period;
    if (width_within(period, one) <= ahead && ahead + width_within(period, other) <= period) return true;
  }
  return false;
}

bool may_overlap(const Memory& one, const Memory& other) {
  return one.bytes.begin < other.bytes.end && other.bytes.begin < one.bytes.end && !lies_in_gaps(one, other) &&
         !lies_in_gaps(other, one);
}

// Whether something that is written overlaps another, where that `matters` for the two.
template <class Test>
bool has_overlap(Given given, Test matters) {
  for (const Memory& written : given) {
    if (!written.is_written) continue;
    for (const Memory& other : given) {
      if (&other != &written && may_overlap(written, other) && matters(written, other)) return true;
    }
  }
  return false;
}

}  // namespace

Footprint footprint_of(std::uintptr_t first, const Descriptor::Dim* dims, int rank, std::int64_t element,
                       bool is_aligned) {
  using std::uint64_t;
  Footprint print{first, first + element, is_aligned && dims[0].stride == element};
  bool is_empty = false;
  __uint128_t reach = 0;  // in bytes, from the origin or the first element, whichever the kernel starts at
  for (int d = 0; d < rank; ++d) {
    const Descriptor::Dim dim = dims[d];
    const uint64_t span = uint64_t(dim.extent - 1) * uint64_t(dim.stride), bound = magnitude(dim.lower) + dim.extent;
    if (dim.stride < 0) {
      print.begin += span;
    } else {
      print.end += span;
    }
    is_empty |= dim.extent == 0;
    reach += __uint128_t{bound} * step_of(dim);
    if (bound > INT32_MAX || !is_multiple(dim.stride, element)) print.suits_fast = false;
  }
  if (is_empty) return {0, 0, print.suits_fast};
  if (reach > __uint128_t{INT32_MAX} * uint64_t(element)) print.suits_fast = false;
  return print;
}

bool are_apart(Given given) {
  return !has_overlap(given, [](const Memory&, const Memory&) { return true; });
}

bool suits_fast(Given given, Restricted restricted) {
  const auto is_restricted = [=](const Memory& one) {
    return one.may_be_restricted &&
           (restricted == Restricted::all || (restricted == Restricted::unwritten && !one.is_written));
  };
  for (const Memory& one : given) {
    if (!one.bytes.suits_fast) return false;
  }
  return !has_overlap(
      given, [=](const Memory& one, const Memory& other) { return is_restricted(one) || is_restricted(other); });
}

#if defined(CUF_CPU)
void announce(const Kernel& kernel, const Launch& launch, Given given) {
  if (given.size() == 0) return;
  for (const Memory& memory : given) {
    if (memory.holder) cpu::will_use_targets(memory.holder, memory.element);
    if (cpu::will_use(memory.region)) continue;
    stop(launch.site,
         "kernel `%s` is given ordinary host memory for `%s`\n"
         "  help: on a GPU this crashes; declare the variable that is passed with `device` or `managed`",
         kernel.name, memory.name);
  }
  cpu::will_use_no_more(launch.site);
}
#endif

}  // namespace cuf
