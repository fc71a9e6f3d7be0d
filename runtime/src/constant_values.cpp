#include "constant_values.h"

#include <cuf/host.h>

#include <mutex>
#include <unordered_map>

#include "captures.h"
#include "errors.h"
#include "launches.h"
#include "overlap.h"

namespace cuf {
namespace {

constexpr std::size_t largest_recorded = 4096;

struct ConstantValue {
  std::uint64_t writes = 0;  // the record holds while the variable's count is the same
  std::string bytes;
};

struct ConstantValues {
  std::mutex mutex;
  std::unordered_map<const void*, ConstantValue> by_address;
};

ConstantValues& constant_values() {
  static ConstantValues* const all = new ConstantValues;
  return *all;
}

}  // namespace

std::string watch_constant(const Block& variable) {
  const std::lock_guard<std::mutex> lock(constant_values().mutex);
  const ConstantValue& value = constant_values().by_address[variable.base];
  return value.writes == variable.writes ? value.bytes : std::string();
}

bool assign_constant(void* to, const void* from, std::size_t bytes, const char* site) {
  if (bytes > largest_recorded || default_stream() || has_open_capture()) return false;
  const Block variable = registry::starting_at(to);
  if (!variable.is_permanent || variable.is_exposed || variable.tie != Tie::none || variable.bytes != bytes)
    return false;
  if (find_allocation(from).base) return false;  // queued work may still write it
  {
    const std::lock_guard<std::mutex> lock(constant_values().mutex);
    const auto found = constant_values().by_address.find(to);
    if (found == constant_values().by_address.end() || variable.device != current_device(site).ordinal) return false;
    ConstantValue& value = found->second;
    const std::string given(static_cast<const char*>(from), bytes);
    // Even a copy that changes nothing orders the other streams. One from ordinary memory has its bytes when it returns.
    if (cudaMemcpyAsync(to, given.data(), bytes, cudaMemcpyHostToDevice, nullptr) != cudaSuccess) return false;
    if (value.writes != variable.writes || value.bytes != given) value = {registry::around_for_write(to).writes, given};
  }
  if (host_sees_results() || has_non_blocking_streams()) wait(nullptr, site);
  return true;
}

}  // namespace cuf
