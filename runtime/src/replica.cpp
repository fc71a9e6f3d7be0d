// Refreshes the per-file copies of `constant` data, and of where module data is for external procedures.
//
// A launch copies the variable first, on its own stream, which is right whoever has written it. The copy is left out
// only while it is certain to change nothing: every write so far was an assignment that all streams are ordered after,
// and this stream has made its copy since the last one. See `expose`.
#include "replica.h"

#include <cuf/replica.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "captures.h"
#include "constant_values.h"
#include "context.h"
#include "errors.h"
#include "overlap.h"
#include "replay.h"

namespace cuf {
namespace {

// One handle, cudaStreamPerThread, stands for a stream on each thread.
struct StreamName {
  cudaStream_t handle;
  std::uint64_t thread;

  bool operator==(const StreamName& other) const { return handle == other.handle && thread == other.thread; }
};

StreamName name_of_stream(cudaStream_t stream) {
  if (stream != cudaStreamPerThread) return {stream, 0};
  static std::atomic<std::uint64_t> threads{0};
  thread_local const std::uint64_t own = ++threads;
  return {stream, own};
}

// One file's copy on one GPU.
struct Replica {
  std::uint64_t writes = 0;  // of `constant` data
  std::string value;         // of what comes from the host
  std::vector<StreamName> fresh_on;
  bool is_in_graph = false;  // a replay may set it at any time

  bool is_fresh_on(StreamName stream) const { return std::count(fresh_on.begin(), fresh_on.end(), stream) > 0; }
};

struct Replicas {
  std::mutex mutex;
  std::unordered_map<const void*, std::vector<Replica>> by_symbol;  // then by GPU

  Replica& find(const void* symbol, int device) {
    std::vector<Replica>& by_device = by_symbol[symbol];
    if (by_device.size() <= static_cast<std::size_t>(device)) by_device.resize(static_cast<std::size_t>(device) + 1);
    return by_device[static_cast<std::size_t>(device)];
  }
};

Replicas& replicas() {
  static Replicas* const all = new Replicas;
  return *all;
}

// What stops this copy, such as a file built for another GPU, stops the launch too, and is reported there.
bool queue_copy(const void* symbol, const void* value, std::size_t bytes, const Launch& launch,
                cudaMemcpyKind kind = cudaMemcpyDefault) {
  const cudaError_t status = cudaMemcpyToSymbolAsync(symbol, value, bytes, 0, kind, launch.stream);
  if (status == cudaErrorInvalidSymbol) {
    stop(launch.site,
         "cannot copy module data for the kernel: the CUDA runtime does not know this file (cudaErrorInvalidSymbol)\n"
         "  help: a process with several shared libraries needs one CUDA runtime: link them without -static-nvidia");
  }
  // After any other failure the launch fails too, with a better message.
  if (status == cudaErrorInvalidValue) require(status, launch.site, "cannot copy module data for the kernel");
  return status == cudaSuccess;
}

// C code or a library may have made the stream.
void check_if_non_blocking(cudaStream_t stream) {
  unsigned flags = 0;
  if (stream && !has_non_blocking_streams() && cudaStreamGetFlags(stream, &flags) == cudaSuccess &&
      flags == cudaStreamNonBlocking) {
    note_non_blocking_stream();
  }
}

// A failure here is a fault, which the next wait reports.
void finish_streams(const std::vector<StreamName>& streams) {
  if (!has_open_capture()) {
    cudaDeviceSynchronize();
    return;
  }
  for (const StreamName stream : streams) synchronize_beside_captures(stream.handle);
}

std::string describe_resident(Describe describe, Accessor accessor, std::size_t bytes) {
  std::string value(bytes, '\0');
  describe(accessor, &value[0]);
  return value;
}

// The graph copies from memory of its own, which is brought up to date before each replay.
void publish_in_graph(const void* symbol, const std::string& value, Describe describe, Accessor accessor,
                      const Launch& launch) {
  const char* const site = launch.site;
  const char* const what = "cannot copy module data for the kernel";
  char* const source = graph_memory(value.size(), launch.stream, site).base;
  require(upload_now(source, value.data(), value.size()), site, what);
  queue_copy(symbol, source, value.size(), launch);
  update_before_replay(launch.stream, accessor, [=, last = value](cudaStream_t stream) mutable {
    const std::string now = describe_resident(describe, accessor, last.size());
    if (now != last) require(cudaMemcpyAsync(source, now.data(), now.size(), cudaMemcpyDefault, stream), site, what);
    last = now;
  });
}

}  // namespace

void refresh_replica(const void* symbol, std::size_t bytes, Accessor accessor, const Launch& launch) {
  Descriptor variable;
  accessor(&variable);
  const Block block = registry::around(variable.base);
  if (block.is_exposed || block.space != Space::device || is_capturing(launch.stream)) {
    queue_copy(symbol, variable.base, bytes, launch);
    return;
  }
  const StreamName stream = name_of_stream(launch.stream);
  const std::lock_guard<std::mutex> lock(replicas().mutex);
  Replica& replica = replicas().find(symbol, block.device);
  if (replica.writes != block.writes) replica.fresh_on.clear();
  replica.writes = block.writes;
  if (replica.is_fresh_on(stream)) return;
  check_if_non_blocking(launch.stream);
  const std::string value = watch_constant(block);
  const bool is_copied = value.size() == bytes ? queue_copy(symbol, value.data(), bytes, launch, cudaMemcpyHostToDevice)
                                               : queue_copy(symbol, variable.base, bytes, launch);
  if (is_copied) replica.fresh_on.push_back(stream);
}

void publish_resident(const void* symbol, std::size_t bytes, Describe describe, Accessor accessor,
                      const Launch& launch) {
  const std::string value = describe_resident(describe, accessor, bytes);
  const int device = current_device(launch.site).ordinal;
  const StreamName stream = name_of_stream(launch.stream);
  const std::lock_guard<std::mutex> lock(replicas().mutex);
  Replica& replica = replicas().find(symbol, device);
  if (is_capturing(launch.stream)) {
    replica.is_in_graph = true;
    return publish_in_graph(symbol, value, describe, accessor, launch);
  }
  if (replica.value != value) {
    // Another stream may still have to copy, or use, the old value.
    if (replica.fresh_on.size() > (replica.is_fresh_on(stream) ? 1u : 0u)) finish_streams(replica.fresh_on);
    replica.fresh_on.clear();
    replica.value = value;
  }
  const bool is_fresh = replica.is_fresh_on(stream);
  if (is_fresh && !replica.is_in_graph) return;
  if (queue_copy(symbol, value.data(), bytes, launch) && !is_fresh) replica.fresh_on.push_back(stream);
}

void forget_replicas(cudaStream_t stream) {
  const std::lock_guard<std::mutex> lock(replicas().mutex);
  for (auto& entry : replicas().by_symbol) {
    for (Replica& replica : entry.second) {
      // It keeps a place, under a name that no stream has, since its work may still be queued.
      const StreamName destroyed{nullptr, 1};
      auto& fresh_on = replica.fresh_on;
      const auto found = std::find(fresh_on.begin(), fresh_on.end(), name_of_stream(stream));
      if (found == fresh_on.end()) continue;
      fresh_on.erase(found);
      if (!replica.is_fresh_on(destroyed)) fresh_on.push_back(destroyed);
    }
  }
}

}  // namespace cuf
