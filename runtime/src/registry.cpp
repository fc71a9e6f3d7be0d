#include "registry.h"

#include <cuf/host.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "context.h"

namespace cuf {
namespace {

// Frees the table's nodes past our own `free`, which would want the table's lock.
template <class T>
struct NodeAllocator {
  using value_type = T;
  NodeAllocator() = default;
  template <class Other>
  NodeAllocator(const NodeAllocator<Other>&) {}
  T* allocate(std::size_t count) {
    void* nodes = std::malloc(count * sizeof(T));
    if (!nodes) stop(nullptr, "the host is out of memory");
    return static_cast<T*>(nodes);
  }
  void deallocate(T* nodes, std::size_t) { system_free(nodes); }
  bool operator==(const NodeAllocator&) const { return true; }
  bool operator!=(const NodeAllocator&) const { return false; }
};

// Blocks are copied at every allocation and transfer, so the name stays in the table.
struct NamedBlock : Block {
  explicit NamedBlock(const Block& block) : Block(block) {}
  char name[48];
};

// Descending, so that lower_bound finds the last block that starts at or before an address.
using Table = std::map<std::uintptr_t, NamedBlock, std::greater<std::uintptr_t>,
                       NodeAllocator<std::pair<const std::uintptr_t, NamedBlock>>>;

std::mutex table_lock;
std::atomic<std::uint64_t> write_clock{0};
std::atomic<std::int64_t> live{0};
bool has_ties = false;
std::atomic<bool> has_shared_block{false}, may_allocatables_overlap{false};

// Two filters spare the program's own pointers the lock: the bits that no base has had, and counts by hash.
// The address of an overlay counts as a base.
std::atomic<std::uintptr_t> unused_bits{~std::uintptr_t{0}};
constexpr int hash_bits = 13;
std::atomic<std::uint32_t> bases_by_hash[1 << hash_bits];

std::uintptr_t key(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

std::atomic<std::uint32_t>& bases_like(const void* base) {
  return bases_by_hash[(key(base) * 0x9e3779b97f4a7c15u) >> (64 - hash_bits)];
}

bool may_be_base(const void* address) {
  return (key(address) & unused_bits.load(std::memory_order_relaxed)) == 0 &&
         bases_like(address).load(std::memory_order_relaxed) != 0;
}

// Never destroyed: programs free arrays while they exit.
Table& table() {
  static Table& blocks = *new Table;
  return blocks;
}

using Addresses = std::multiset<std::uintptr_t, std::less<std::uintptr_t>, NodeAllocator<std::uintptr_t>>;

Addresses& overlays() {
  static Addresses& addresses = *new Addresses;
  return addresses;
}

NamedBlock* block_around(const void* address) {
  const auto entry = table().lower_bound(key(address));
  const bool is_inside = entry != table().end() && key(address) - entry->first < entry->second.capacity;
  return is_inside ? &entry->second : nullptr;
}

}  // namespace

std::atomic<void (*)(void*)> before_free{nullptr};

void registry::add(const Block& block, const char* name) {
  std::lock_guard<std::mutex> hold(table_lock);
  // Foreign code may have given an earlier block at this address to cudaFree.
  const auto place = table().emplace(key(block.base), block);
  if (place.second) {
    ++bases_like(block.base);
    if (!block.is_permanent) ++live;
  }
  NamedBlock& entry = place.first->second;
  static_cast<Block&>(entry) = block;
  entry.writes = ++write_clock;
  std::size_t length = 0;
  for (; name && name[length] && length + 1 < sizeof entry.name; ++length) entry.name[length] = name[length];
  entry.name[length] = '\0';
  unused_bits &= ~key(block.base);
  has_ties |= block.tie != Tie::none;
}

Block registry::remove(const void* base) noexcept {
  if (!may_be_base(base)) return {};
  std::lock_guard<std::mutex> hold(table_lock);
  const auto entry = table().find(key(base));
  if (entry == table().end()) return {};
  const Block block = entry->second;
  if (block.extra_owners > 0) --entry->second.extra_owners;
  if (!block.outlives_release()) {
    table().erase(entry);
    --bases_like(base);
    --live;
  }
  return block;
}

Block registry::starting_at(const void* base) noexcept {
  const Block block = may_be_base(base) ? around(base) : Block{};
  return block.base == base ? block : Block{};
}

Block registry::around(const void* address) noexcept {
  std::lock_guard<std::mutex> hold(table_lock);
  const Block* block = block_around(address);
  return block ? *block : Block{};
}

std::string registry::name_around(const void* address) {
  // Nothing is freed under the lock, so the string is made after it.
  char name[sizeof NamedBlock::name] = "";
  {
    std::lock_guard<std::mutex> hold(table_lock);
    if (const NamedBlock* block = block_around(address)) std::strcpy(name, block->name);
  }
  return name;
}

Block registry::around_for_write(const void* address) noexcept {
  std::lock_guard<std::mutex> hold(table_lock);
  Block* block = block_around(address);
  if (!block) return {};
  block->writes = ++write_clock;
  return *block;
}

void registry::add_overlay(const void* address) {
  std::lock_guard<std::mutex> hold(table_lock);
  overlays().insert(key(address));
  may_allocatables_overlap = true;
  ++bases_like(address);
  unused_bits &= ~key(address);
}

bool registry::remove_overlay(const void* address) noexcept {
  if (!may_be_base(address)) return false;
  std::lock_guard<std::mutex> hold(table_lock);
  const auto entry = overlays().find(key(address));
  if (entry == overlays().end()) return false;
  overlays().erase(entry);
  --bases_like(address);
  return true;
}

void registry::make_permanent(const void* base) noexcept {
  std::lock_guard<std::mutex> hold(table_lock);
  const auto entry = table().find(key(base));
  if (entry == table().end()) return;
  entry->second.is_permanent = true;
  --live;
}

std::vector<cudaStream_t> registry::streams_of_managed() {
  // Nothing is freed under the lock, so the vector is made after it.
  std::set<cudaStream_t, std::less<cudaStream_t>, NodeAllocator<cudaStream_t>> streams;
  {
    std::lock_guard<std::mutex> hold(table_lock);
    if (!has_ties) return {};
    for (const auto& entry : table()) {
      if (entry.second.space == Space::managed && entry.second.tie != Tie::none) streams.insert(entry.second.stream);
    }
  }
  return {streams.begin(), streams.end()};
}

void registry::forget_stream(cudaStream_t stream) noexcept {
  std::lock_guard<std::mutex> hold(table_lock);
  if (!has_ties) return;
  for (auto& entry : table()) {
    if (entry.second.stream == stream) entry.second.tie = Tie::none;
  }
}

Allocation find_allocation(const void* address) noexcept {
  const Block block = registry::around(address);
  return {block.base, block.bytes, block.space};
}

bool allocatables_lie_apart(const Launch& launch) noexcept {
  return !may_allocatables_overlap.load(std::memory_order_relaxed) && !is_capturing(launch.stream);
}

void note_moved_allocation() noexcept {
  if (has_shared_block) may_allocatables_overlap = true;
}

void retain(void* base) noexcept {
  std::lock_guard<std::mutex> hold(table_lock);
  const auto entry = table().find(key(base));
  if (entry != table().end()) ++entry->second.extra_owners;
  has_shared_block = true;
}

std::int64_t live_allocations() noexcept { return live; }

void note_write(const void* address) noexcept { registry::around_for_write(address); }

void expose(const void* address) noexcept {
  std::lock_guard<std::mutex> hold(table_lock);
  Block* block = block_around(address);
  if (!block) return;
  block->writes = ++write_clock;
  block->is_exposed = true;
}

std::uint64_t write_count(const void* address) noexcept {
  const Block block = registry::around(address);
  return block.space == Space::device ? block.writes : ++write_clock;
}

bool set_stream_of(const void* address, cudaStream_t stream) noexcept {
  std::lock_guard<std::mutex> hold(table_lock);
  Block* block = block_around(address);
  if (!block) return false;
  block->tie = Tie::chosen;
  block->stream = stream;
  return has_ties = true;
}

cudaStream_t stream_of(const void* address) noexcept {
  const Block block = registry::around(address);
  return block.tie == Tie::none ? default_stream() : block.stream;
}

}  // namespace cuf
