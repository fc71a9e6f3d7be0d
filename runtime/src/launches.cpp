#include "launches.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "captures.h"
#include "context.h"
#include "errors.h"

namespace cuf {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// The latest launches of all threads. Only messages depend on them, so a race may garble one but takes no lock.
struct Recent {
  std::atomic<const char*> kernel;  // null once it has been waited for
  std::atomic<const char*> site;
  std::atomic<cudaStream_t> stream;
};
constexpr std::uint64_t recent_count = 256;
Recent recent[recent_count];
std::atomic<std::uint64_t> launched{0}, waited{0};

struct Failure {
  const char* site;
  std::string text;
  bool has_empty_grid;  // programs launch such grids on purpose, so it gets only a warning
  std::thread::id thread;
};

struct Failures {
  std::mutex lock;
  std::list<Failure> unasked;
};

Failures& failures() {
  static Failures& all = *new Failures;
  return all;
}

// Like CUDA's last error, a failure belongs to its host thread: another's transfer must not stop it from asking.
thread_local bool has_own_failures = false;
thread_local bool has_launched_last = false;
thread_local bool has_waited_since_failure = false;
thread_local std::uint64_t own_loops = 0;

std::atomic<bool> fault_returned{false}, fault_asked{false};
std::atomic<std::uint64_t> watched_devices{0};
std::atomic<DeviceFault*> fault_record{nullptr};

bool only_warns() {
  static const bool warns = [] {
    const char* value = std::getenv("CUF2CU_LAUNCH_ERRORS");
    if (!value || !*value || std::strcmp(value, "stop") == 0) return false;
    if (std::strcmp(value, "warn") != 0)
      stop(nullptr, "CUF2CU_LAUNCH_ERRORS is `%s`: set it to `stop` or `warn`", value);
    return true;
  }();
  return warns;
}

void raise_failure(const Failure& failure, const std::string& noticed) {
  if (failure.has_empty_grid) return warn_once(failure.site, failure.text);
  if (!only_warns()) {
    stop(failure.site,
         "%s\n  note: the program %s without calling cudaGetLastError; CUF2CU_LAUNCH_ERRORS=warn lets it go on",
         failure.text.c_str(), noticed.c_str());
  }
  warn_once(failure.site, failure.text);
}

std::list<Failure> own_failures(bool takes) {
  std::list<Failure> own;
  if (!has_own_failures) return own;
  const auto is_own = [](const Failure& failure) { return failure.thread == std::this_thread::get_id(); };
  std::lock_guard<std::mutex> hold(failures().lock);
  std::copy_if(failures().unasked.begin(), failures().unasked.end(), std::back_inserter(own), is_own);
  if (takes) failures().unasked.remove_if(is_own);
  has_own_failures = !takes;
  return own;
}

// The oldest launch that nobody has waited for, or null.
const char* first_suspect_site() {
  const std::uint64_t end = launched;
  for (std::uint64_t at = std::max<std::uint64_t>(waited, end - std::min(end, recent_count)); at < end; ++at) {
    if (recent[at % recent_count].kernel) return recent[at % recent_count].site;
  }
  return nullptr;
}

void check_at_exit() {
  if (is_ending()) return;
  std::list<Failure> unasked;
  {
    std::lock_guard<std::mutex> hold(failures().lock);
    unasked = failures().unasked;
  }
  for (const Failure& failure : unasked) raise_failure(failure, "ended");
  const auto check = [] {
    const cudaError_t status = cudaDeviceSynchronize();
    stop_for_device_code();
    if (is_fault(status) && !fault_asked)
      require(status, first_suspect_site(), "the program ended after a failure on the GPU");
  };
  check();
  for (int device = 0; device < max_devices; ++device) {
    if (watched_devices >> device & 1) {
      const OnDevice there(device);
      check();
    }
  }
}

bool register_exit_check() {
  static const pid_t owner = getpid();  // a forked child has no CUDA
  return std::atexit([] {
           if (getpid() == owner) check_at_exit();
         }) == 0;
}

void watch_exit() {
  static const bool is_registered = register_exit_check();
  static_cast<void>(is_registered);
}

bool is_empty_extent(std::int64_t extent) { return extent < 1 && extent != any_extent; }

std::string explain_empty_grid(const Launch& launch) {
  const std::int64_t* const extent = std::find_if(launch.grid, launch.grid + 3, is_empty_extent);
  return format(
      "its grid has %lld blocks in %c\n"
      "  help: round the number of blocks up, as in (n + 255) / 256, or skip the launch when there is no work",
      static_cast<long long>(*extent), "xyz"[extent - launch.grid]);
}

void record_failure(const Kernel& kernel, const Launch& launch, dim3 grid, dim3 block, cudaError_t status) {
  stop_for_device_code();
  const bool has_empty_grid = std::any_of(launch.grid, launch.grid + 3, is_empty_extent);
  bool is_known = false;
  for (const Failure& failure : own_failures(false)) {
    is_known |= failure.site == launch.site && failure.has_empty_grid == has_empty_grid;
    // A time loop on managed data has no transfer to stop at, and its end may be hours away.
    if (has_waited_since_failure && !failure.has_empty_grid) warn_once(failure.site, failure.text);
  }
  // A fault is an earlier kernel's, and every later wait finds it again.
  if (is_known || is_fault(status)) return;
  const std::string why =
      has_empty_grid ? explain_empty_grid(launch) : explain_launch(kernel, launch, grid, block, status);
  std::lock_guard<std::mutex> hold(failures().lock);
  failures().unasked.push_back({launch.site, format("kernel `%s` was not launched: %s", kernel.name, why.c_str()),
                                has_empty_grid, std::this_thread::get_id()});
  has_own_failures = true;
  has_waited_since_failure = false;
}

bool waits_after_launch() {
  static const bool waits = setting("CUF2CU_SYNC", 0) != 0;
  return waits;
}

// A null `stream` stands for all of them.
cudaError_t finish_wait(cudaError_t status, const cudaStream_t* stream) {
  stop_for_device_code();
  has_waited_since_failure = true;
  if (status != cudaSuccess) {
    if (is_fault(status)) fault_returned = true;
    return status;
  }
  const std::uint64_t end = launched.load(relaxed);
  std::uint64_t oldest_left = end;
  for (std::uint64_t at = std::max(waited.load(relaxed), end - std::min(end, recent_count)); at < end; ++at) {
    Recent& entry = recent[at % recent_count];
    if (!stream || entry.stream.load(relaxed) == *stream) entry.kernel.store(nullptr, relaxed);
    if (entry.kernel.load(relaxed)) oldest_left = std::min(oldest_left, at);
  }
  waited.store(oldest_left, relaxed);
  return status;
}

}  // namespace

void after_launch(const Kernel& kernel, const Launch& launch, dim3 grid, dim3 block, cudaError_t status) {
  watch_exit();
  has_launched_last = status == cudaSuccess;
  if (status != cudaSuccess) return record_failure(kernel, launch, grid, block, status);
  if (has_open_capture()) check_packed_in_graph(launch);
  Recent& entry = recent[launched.fetch_add(1, relaxed) % recent_count];
  entry.kernel.store(kernel.name, relaxed);
  entry.site.store(launch.site, relaxed);
  entry.stream.store(launch.stream, relaxed);
  if (waits_after_launch() && !has_open_capture() && !is_capturing(launch.stream)) {
    require(after_wait(cudaStreamSynchronize(launch.stream), launch.stream), launch.site,
            format("kernel `%s` failed", kernel.name).c_str());
  }
}

void check_launches(const char* site) {
  if (!has_own_failures) return;
  for (const Failure& failure : own_failures(true))
    raise_failure(failure, site && *site ? format("reached %s", site) : "reached a transfer");
}

void warn_of_dropped_failures(const char* site) {
  for (const Failure& failure : own_failures(true))
    warn_once(failure.site,
              failure.text + format("\n  note: the program fetches the status at %s, and never looks at it", site));
}

bool was_last_launch_queued() noexcept { return has_launched_last; }

void count_loop() noexcept { ++own_loops; }
std::uint64_t loops_so_far() noexcept { return own_loops; }

void wait(cudaStream_t stream, const char* site) {
  if (!captured_stream()) return wait_beside_captures(stream, site);
  // The caller may want what it has just captured, which CUDA refuses.
  check_launches(site);
  require(after_wait(cudaStreamSynchronize(stream), stream), site, "cannot wait for the GPU");
}

void wait_beside_captures(cudaStream_t stream, const char* site) {
  check_launches(site);
  require(after_wait(synchronize_beside_captures(stream), stream), site, "cannot wait for the GPU");
}

void note_asked(cudaError_t status, bool for_last_error) {
  if (is_fault(status)) {
    stop_for_device_code();
    fault_asked = true;
  }
  if (for_last_error) own_failures(true);
}

cudaError_t after_wait(cudaError_t status, cudaStream_t stream) { return finish_wait(status, &stream); }
cudaError_t after_device_wait(cudaError_t status) { return finish_wait(status, nullptr); }
bool has_returned_fault() noexcept { return fault_returned; }

DeviceFault* device_fault(const char* site) {
  if (!fault_record.load(std::memory_order_acquire)) {
    DeviceFault* fresh = static_cast<DeviceFault*>(mapped_memory(sizeof(DeviceFault), site));
    DeviceFault* none = nullptr;
    fault_record.compare_exchange_strong(none, fresh);
  }
  return fault_record;
}

void stop_for_device_code() {
  const DeviceFault* fault = fault_record.load(std::memory_order_acquire);
  if (!fault || !*static_cast<const volatile int*>(&fault->taken) || is_ending()) return;
  cudaDeviceSynchronize();  // the text may still be on its way, and so may what the kernel printed
  std::string text(fault->text, strnlen(fault->text, sizeof fault->text));
  if (!text.empty() && text.back() != '\n') text += '\n';
  end_program(fault->exit_code, text);
}

std::string suspect_launches() {
  struct Suspect {
    const char *kernel, *site;
    int count;
  };
  std::vector<Suspect> suspects;
  const std::uint64_t end = launched, first_kept = end - std::min(end, recent_count);
  for (std::uint64_t at = std::max<std::uint64_t>(waited, first_kept); at < end; ++at) {
    const Suspect launch{recent[at % recent_count].kernel, recent[at % recent_count].site, 1};
    if (!launch.kernel) continue;
    const auto same = std::find_if(suspects.begin(), suspects.end(), [&](const Suspect& other) {
      return other.kernel == launch.kernel && other.site == launch.site;
    });
    if (same == suspects.end()) {
      suspects.push_back(launch);
    } else {
      ++same->count;
    }
  }
  if (suspects.empty())
    return "\n  note: no kernel was launched since the last wait: look at calls of libraries and graphs";
  std::string text = "\n  note: launched since the last wait:";
  if (waited < first_kept)
    text += format("\n    %llu earlier launches", static_cast<unsigned long long>(first_kept - waited));
  for (const Suspect& suspect : suspects) {
    text += format("\n    %s: kernel `%s`", suspect.site ? suspect.site : "?", suspect.kernel);
    if (suspect.count > 1) text += format(", %d times", suspect.count);
  }
  if (suspects.size() > 1 || waited < first_kept)
    text += "\n  help: run with CUF2CU_SYNC=1 to stop at the launch that fails";
  return text;
}

void watch_at_exit(int device) {
  watch_exit();
  const std::uint64_t bit = std::uint64_t{1} << device;
  if (!(watched_devices.load(relaxed) & bit)) watched_devices |= bit;
}

}  // namespace cuf
