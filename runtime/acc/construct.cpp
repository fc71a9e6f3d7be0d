#include "construct.h"

#include <algorithm>
#include <cstring>

#include "../src/context.h"
#include "../src/launches.h"
#include "attach.h"
#include "copies.h"
#include "gaps.h"
#include "queues.h"
#include "spares.h"
#include "stale.h"
#include "table.h"

namespace cuf {
namespace acc {
namespace {

thread_local Construct* open_construct = nullptr;

}  // namespace

bool Clause::is_empty() const {
  if (!data.base || data.element_size == 0) return true;
  for (int d = 0; d < data.rank - (has(Flag::any_size) ? 1 : 0); ++d) {
    if (data.dim[d].extent == 0) return true;
  }
  return false;
}

Layout Clause::elements() const {
  return has(Flag::any_size) ? contiguous(data.base, data.element_size) : cuf::layout_of(data);
}

Construct::Construct(std::string where, Directive kind, std::int64_t queue, bool is_on)
    : site(std::move(where)), directive(kind), outer(open_construct), context{nullptr, nullptr, false, site.c_str()} {
  if (is_on) context = context_on(current_gpu(site.c_str()), queue, site.c_str());
  open_construct = this;
}

Construct::~Construct() { open_construct = outer; }

Construct* Construct::innermost() { return open_construct; }

Hold& Construct::hold(const SharedEntry& entry) {
  for (Hold& known : holds) {
    if (known.entry == entry) return known;
  }
  if (is_structured()) ++entry->structured;
  holds.emplace_back();
  holds.back().entry = entry;
  return holds.back();
}

void Construct::return_scalars() {
  const Lock lock(context.gpu->mutex);
  for (const HeldScalar& scalar : scalars) {
    if (!scalar.entry->device) continue;
    if (scalar.is_written) upload(context, *scalar.entry, layout_of(scalar.range));
    const Bytes& own = scalar.own_value;
    if (std::memcmp(scalar.range.first, own.data(), own.size()) != 0)
      std::memcpy(const_cast<char*>(scalar.range.first), own.data(), own.size());
    if (scalar.is_written) note_device_write(*scalar.entry, scalar.range);
  }
}

void Construct::release(const Hold& hold) {
  Entry& entry = *hold.entry;
  if (is_structured()) --entry.structured;
  // The host's data may have been deallocated inside the construct.
  if (!entry.device) return;
  check_gaps(context, entry);
  if (entry.is_wanted()) return;
  for (const Layout& elements : hold.copied_out) download(context, entry, elements);
  remove_entry(*context.gpu, hold.entry);
}

void Construct::give_up_parts(Range range) {
  if (entry_around(*context.gpu, range)) return;
  const std::vector<SharedEntry> parts = entries_overlapping(*context.gpu, range);
  const auto hold_of = [&](const SharedEntry& part) {
    return std::find_if(holds.begin(), holds.end(), [&](const Hold& hold) { return hold.entry == part; });
  };
  const auto is_spare = [&](const SharedEntry& part) {
    const auto hold = hold_of(part);
    return hold != holds.end() && hold->is_new && hold->loops_before < loops_so_far() && !hold->is_component &&
           part->origin == Entry::Origin::implicit && part->structured == 1 && part->dynamic == 0 &&
           part->attachments.empty();
  };
  if (!std::all_of(parts.begin(), parts.end(), is_spare)) return;
  for (const SharedEntry& part : parts) {
    release(*hold_of(part));
    holds.erase(hold_of(part));
  }
}

void Construct::release_holds() {
  Gpu& gpu = *context.gpu;
  const Lock lock(gpu.mutex);
  for (auto slot = attached.rbegin(); slot != attached.rend(); ++slot) detach(context, *slot, false);
  for (auto held = holds.rbegin(); held != holds.rend(); ++held) release(*held);
  Users users;
  users.add(context.stream);
  for (const Temporary& temporary : temporaries)
    give_back_memory(gpu, temporary.base, temporary.bytes, temporary.name, users);
}

void Construct::end() {
  if (!is_on()) return;
  const OnDevice there(context.gpu->ordinal);
  if (!scalars.empty()) return_scalars();
  if (copies_out_managed || (directive == Directive::compute && !context.is_async)) finish_work(context);
  if (directive == Directive::compute || directive == Directive::host_data) note_device_work();
  release_holds();
}

}  // namespace acc
}  // namespace cuf
