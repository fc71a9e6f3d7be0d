#include "clauses.h"

#include <cuf/library.h>

#include <algorithm>
#include <cstring>

#include "../src/launches.h"
#include "attach.h"
#include "copies.h"
#include "gaps.h"
#include "report.h"
#include "spares.h"
#include "stale.h"
#include "table.h"

namespace cuf {
namespace acc {
namespace {

bool try_attach(Construct& construct, Range slot, const SharedEntry& target) {
  if (!attach(construct.context, slot, target)) return false;
  if (construct.is_structured()) construct.attached.push_back(slot);
  return true;
}

void attach_component(Construct& construct, Range slot, const SharedEntry& target) {
  if (!try_attach(construct, slot, target)) construct.unattached.push_back({slot, target});
}

// So the order of `copyin(f%v, f)` does not matter.
void attach_earlier_components(Construct& construct, Range object) {
  std::vector<Unattached>& waiting = construct.unattached;
  const auto attaches = [&](const Unattached& component) {
    return is_inside(component.slot, object) && try_attach(construct, component.slot, component.target);
  };
  waiting.erase(std::remove_if(waiting.begin(), waiting.end(), attaches), waiting.end());
}

// Whether the directive has not counted this data before: `copyin(a) create(a)` counts once.
bool counts_first(Hold& hold, Range range) {
  const auto is_it = [=](Range counted) { return is_same(counted, range); };
  if (std::any_of(hold.counted.begin(), hold.counted.end(), is_it)) return false;
  hold.counted.push_back(range);
  return true;
}

void copy_out_later(Hold& hold, const Layout& elements) {
  const Range range = range_of(elements);
  const auto covers = [&](const Layout& known) {
    if (known.is_contiguous()) return is_inside(range, range_of(known));
    return known.base == elements.base && known.rank == elements.rank &&
           std::equal(known.extent, known.extent + known.rank, elements.extent) &&
           std::equal(known.stride, known.stride + known.rank, elements.stride);
  };
  if (is_inside(range, hold.entry->host) && std::none_of(hold.copied_out.begin(), hold.copied_out.end(), covers))
    hold.copied_out.push_back(elements);
}

// The host may read managed data next, as it may read a copy that has come back.
void copy_out_own(Construct& construct, const Clause& clause) {
  construct.copies_out_managed |= locate(clause.data.base).space == Space::managed;
}

SharedEntry create(Construct& construct, const Clause& clause, bool joins_table) {
  const Layout elements = clause.elements();
  const bool is_compute = construct.directive == Directive::compute;
  char* const device = take_memory(construct.context, size_of(range_of(elements)), clause.name, is_compute);
  const Entry::Origin origin =
      clause.has(Flag::implicit) && is_compute ? Entry::Origin::implicit : Entry::Origin::clause;
  const SharedEntry entry = new_entry(construct.context, elements, device, origin, clause.name);
  if (joins_table) add_entry(*construct.context.gpu, entry);
  construct.hold(entry).is_new = true;
  return entry;
}

void plan_copies(Construct& construct, const Clause& clause, Hold& hold) {
  Entry& entry = *hold.entry;
  const Action action = clause.action();
  const bool is_implicit = clause.has(Flag::implicit);
  // A reference adds nothing to what a clause has asked for.
  if (!is_implicit || (hold.is_new && hold.names.empty())) {
    if (hold.is_new && !hold.is_uploaded && (action == Action::copy || action == Action::copyin)) {
      upload(construct.context, entry, layout_of(entry.host));
      hold.is_uploaded = true;
    }
    if (hold.is_new && !hold.is_uploaded && clause.has(Flag::zero)) fill_with_zeros(construct.context, entry);
    if (action == Action::copyout || (action == Action::copy && !is_implicit)) copy_out_later(hold, clause.elements());
    hold.copies_what_is_written |= action == Action::copy && is_implicit;
  }
  if (hold.copies_what_is_written && clause.has(Flag::writes)) copy_out_later(hold, clause.elements());
}

bool reaches_gaps(const Clause& clause, const Entry& entry) {
  return !entry.elements.is_contiguous() &&
         (clause.has(Flag::any_size) || !is_within(clause.elements(), entry.elements));
}

// A store into the gaps of a strided section would be lost, unless the directive that made the entry copies it out.
void guard_gaps(const Construct& construct, const Clause& clause, const Hold& hold) {
  Entry& entry = *hold.entry;
  if (!reaches_gaps(clause, entry)) return;
  entry.gaps.are_named |= hold.is_new && (!clause.has(Flag::implicit) || hold.copies_what_is_written);
  if (construct.directive == Directive::compute && clause.has(Flag::writes)) watch_gaps(construct.context, entry);
}

Found enter(Construct& construct, const Clause& clause) {
  const Action action = clause.action();
  const bool is_unasked_copy = construct.directive == Directive::compute && clause.has(Flag::implicit) &&
                               action == Action::copy && !clause.has(Flag::any_size);
  if (is_unasked_copy) construct.give_up_parts(range_of(clause.elements()));
  Found found = look_up(construct, clause);
  const bool is_made = !found.is_present();
  if (is_made) {
    if (action == Action::no_create || clause.has(Flag::if_present)) return found;
    if (action == Action::present || clause.has(Flag::any_size)) stop_for_absent(construct, clause);
    found.entry = create(construct, clause, !found.is_interleaved);
  }
  if (found.entry) {
    Entry& entry = *found.entry;
    Hold& hold = construct.hold(found.entry);
    if (!construct.is_structured() && counts_first(hold, range_of(clause.elements()))) ++entry.dynamic;
    hold.loops_before = loops_so_far();
    hold.is_component |= clause.slot.first != nullptr;
    plan_copies(construct, clause, hold);
    guard_gaps(construct, clause, hold);
    if (!clause.has(Flag::implicit)) hold.names.emplace_back(clause.name);
    if (clause.has(Flag::reads) && !hold.is_new) check_device_read(construct.context, entry, clause.name, clause.data);
    entry.users.add(construct.context.stream);
    entry.shadow.is_written |= clause.has(Flag::writes);
    if (is_made) attach_earlier_components(construct, entry.host);
  } else if (construct.directive == Directive::data && (action == Action::copy || action == Action::copyout)) {
    copy_out_own(construct, clause);
  }
  if (clause.slot.first) attach_component(construct, clause.slot, found.entry);
  return found;
}

// The entry goes when the directive ends, so that all its clauses have had their say.
void leave(Construct& construct, const Clause& clause) {
  const Found found = look_up(construct, clause);
  const bool finalizes = clause.has(Flag::finalize), copies = clause.action() == Action::copyout;
  if (found.is_own_copy && copies) copy_out_own(construct, clause);
  if (found.entry) {
    Entry& entry = *found.entry;
    Hold& hold = construct.hold(found.entry);
    if (entry.dynamic == 0 && hold.counted.empty()) return;
    if (copies) copy_out_later(hold, clause.elements());
    if (!counts_first(hold, range_of(clause.elements()))) return;
    entry.dynamic = finalizes ? 0 : std::max<std::int64_t>(entry.dynamic - 1, 0);
  }
  if (clause.slot.first) detach(construct.context, clause.slot, finalizes);
}

void update(Construct& construct, const Clause& clause) {
  const Found found = look_up(construct, clause);
  const bool is_download = clause.action() == Action::self;
  if (!found.is_present() && !clause.has(Flag::if_present)) stop_for_absent(construct, clause);
  if (found.is_own_copy && is_download) copy_out_own(construct, clause);
  if (!found.entry) return;
  const Layout elements = clause.elements();
  if (clause.has(Flag::any_size))
    stop(construct.context.site, "the size of `%s` is not known\n  help: give its bounds", clause.name);
  if (!is_inside(range_of(elements), found.entry->host)) stop_for_part(construct, clause, {found.entry});
  found.entry->gaps.are_named |= reaches_gaps(clause, *found.entry);
  (is_download ? download : upload)(construct.context, *found.entry, elements);
}

// Only a part of the target need be present.
void attach_alone(Construct& construct, const Clause& clause) {
  if (!clause.slot.first) return;
  if (clause.is_empty()) return attach_component(construct, clause.slot, nullptr);
  const Found found =
      look_up(construct, {clause.name, clause.code | code_of(Flag::implicit), clause.data, clause.slot});
  if (found.is_present()) attach_component(construct, clause.slot, found.entry);
}

void hold_scalar(Construct& construct, const Clause& clause) {
  const Range range = range_of(clause.elements());
  for (HeldScalar& scalar : construct.scalars) {
    if (!is_same(scalar.range, range)) continue;
    scalar.is_written |= clause.has(Flag::writes);
    return;
  }
  const SharedEntry entry = find_whole(construct.context, range);
  if (!entry) return;
  if (clause.has(Flag::reads)) check_device_read(construct.context, *entry, clause.name, clause.data);
  const Bytes own(range.first, range.end);
  Bytes value(own.size());
  read_copy(construct.context, *entry, layout_of(range), value.data());
  // A named constant that was passed as an argument lies in memory that cannot be written.
  if (value != own) std::memcpy(clause.data.base, value.data(), value.size());
  construct.scalars.push_back({entry, range, own, clause.has(Flag::writes)});
}

}  // namespace

Found apply(Construct& construct, const Clause& clause) {
  const Action action = clause.action();
  const bool detaches = action == Action::detach || (construct.directive == Directive::exit_data && clause.is_empty());
  if (detaches) {
    if (clause.slot.first) detach(construct.context, clause.slot, clause.has(Flag::finalize));
  } else if (action == Action::attach) {
    attach_alone(construct, clause);
  } else if (clause.is_empty()) {
    // The device must still see that a component has no elements.
    if (clause.data.base && construct.directive != Directive::update) attach_alone(construct, clause);
  } else if (action == Action::self || action == Action::device) {
    update(construct, clause);
  } else if (action == Action::scalar) {
    hold_scalar(construct, clause);
  } else if (construct.directive == Directive::exit_data) {
    leave(construct, clause);
  } else {
    return enter(construct, clause);
  }
  return {};
}

}  // namespace acc
}  // namespace cuf
