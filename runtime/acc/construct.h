// A directive from its `begin` to its `end`, and what its clauses leave to be undone. A routine of the API is one too.
// The numbers here are those of the module cuf2cu_openacc.
#pragma once

#include "gpu.h"

namespace cuf {
namespace acc {

enum class Directive { compute, data, enter_data, exit_data, update, host_data, wait };
constexpr std::int64_t checked_directive = 4096;

enum class Action {
  copy,
  copyin,
  copyout,
  create,
  present,
  no_create,
  remove,
  attach,
  detach,
  self,
  device,
  scalar,
  firstprivate,
  snapshot
};

enum class Flag {
  zero = 32,
  finalize = 64,
  if_present = 128,
  implicit = 256,
  any_size = 512,
  reads = 1024,
  writes = 2048
};

constexpr std::int64_t code_of(Action action) { return static_cast<std::int64_t>(action); }
constexpr std::int64_t code_of(Flag flag) { return static_cast<std::int64_t>(flag); }

struct Clause {
  const char* name;
  std::int64_t code;  // an action and flags
  const Descriptor& data;
  Range slot;  // the descriptor of a component, or null

  Action action() const { return static_cast<Action>(code % code_of(Flag::zero)); }
  bool has(Flag flag) const { return (code & code_of(flag)) != 0; }
  bool is_empty() const;
  // For an array of any size, the first alone.
  Layout elements() const;
};

// What all the clauses of a directive want of one entry.
struct Hold {
  SharedEntry entry;
  bool is_new = false, is_uploaded = false;
  bool copies_what_is_written = false;
  bool is_component = false;       // a descriptor on the device may point at it
  std::uint64_t loops_before = 0;  // when it was last looked up, for the launch of the next loop
  std::vector<std::string> names;  // in explicit clauses
  std::vector<Range> counted;      // by `enter data` or `exit data`
  std::vector<Layout> copied_out;  // if the entry goes
};

// A host variable that has the device's value for the time being.
struct HeldScalar {
  SharedEntry entry;
  Range range;
  Bytes own_value;
  bool is_written;
};

// Memory for a `firstprivate` or a snapshot.
struct Temporary {
  char* base;
  std::size_t bytes;
  std::string name;
  const char* snapshot_of;
};

// A component whose object a later clause may map.
struct Unattached {
  Range slot;
  SharedEntry target;
};

class Construct {
 public:
  // It is the thread's innermost one during its life. One that is not on does nothing, and has no GPU.
  Construct(std::string site, Directive directive, std::int64_t queue, bool is_on = true);
  ~Construct();
  Construct(const Construct&) = delete;
  Construct& operator=(const Construct&) = delete;

  static Construct* innermost();

  bool is_on() const { return context.gpu != nullptr; }
  bool is_structured() const { return directive != Directive::enter_data && directive != Directive::exit_data; }

  // The first for an entry raises its structured count, if this directive has an extent.
  Hold& hold(const SharedEntry& entry);

  // Copies back and drops what this construct has mapped unasked of a range, if only launches that are over have used it.
  // One launch may need an element or a component, and a later one all of its variable.
  void give_up_parts(Range range);

  // Undoes the clauses, last first.
  void end();

  const std::string site;
  const Directive directive;
  Construct* const outer;
  Context context;
  std::vector<Hold> holds;
  std::vector<HeldScalar> scalars;
  std::vector<Temporary> temporaries;
  std::vector<Range> attached;
  std::vector<Unattached> unattached;
  bool copies_out_managed = false;

 private:
  void return_scalars();
  void release(const Hold& hold);
  void release_holds();
};

}  // namespace acc
}  // namespace cuf
