#include "transfer.h"

#include <cuf/host.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "context.h"
#include "errors.h"
#include "launches.h"
#include "overlap.h"
#include "pool.h"
#include "sections.h"
#include "staging.h"

namespace cuf {
namespace {

Side side_in(const Block& block, const Layout& layout, Space declared) {
  return {layout, block, block.base ? block.space : declared == Space::pinned ? Space::host : declared};
}

bool overlap(const Layout& one, const Layout& other) {
  const Range a = range_of(one), b = range_of(other);
  return a.first < b.end && b.first < a.end;
}

// The GPU that holds device memory, or -1 where any GPU will do or we cannot tell.
int owner(const Side& side) { return side.block.space == Space::device ? side.block.device : -1; }

cudaError_t then_wait(cudaError_t status, cudaStream_t stream) {
  return status != cudaSuccess || is_capturing(stream) ? status : after_wait(cudaStreamSynchronize(stream), stream);
}

// Runs `work(stream)` where kernels can reach the memory of `device`. Streams belong to one GPU, so another GPU
// uses its default stream, between two waits.
template <class Work>
cudaError_t on_owner(int device, cudaStream_t stream, Work work) {
  int current = 0;
  if (device < 0 || cudaGetDevice(&current) != cudaSuccess || current == device) return work(stream);
  const cudaError_t status = cudaStreamSynchronize(stream);
  if (status != cudaSuccess) return status;
  const OnDevice there(device);
  return then_wait(work(nullptr), nullptr);
}

cudaError_t queue_move(const Layout& to, const Layout& from, std::int64_t bytes, cudaStream_t stream) {
  if (to.is_contiguous() && from.is_contiguous())
    return cudaMemcpyAsync(to.base, from.base, bytes, cudaMemcpyDefault, stream);
  return move_on_device(to, 0, from, 0, bytes, stream);
}

// Fortran reads the whole right side before it writes the left.
cudaError_t queue_overlapping_move(const Layout& to, const Layout& from, std::int64_t bytes, cudaStream_t stream) {
  constexpr std::int64_t largest_kept = 16 << 20;
  const bool is_kept = bytes <= largest_kept || is_capturing(stream);
  cudaError_t status = cudaSuccess;
  void* memory = is_kept ? scratch(Scratch::transfer, bytes, stream, nullptr)
                         : allocate(Space::device, bytes, "a temporary", nullptr, &status);
  const Layout temporary = contiguous(memory, bytes);
  if (status == cudaSuccess) status = queue_move(temporary, from, bytes, stream);
  if (status == cudaSuccess) status = queue_move(to, temporary, bytes, stream);
  if (!is_kept) release(memory);
  return status;
}

// CUDA takes a microsecond or two longer to reach ordinary memory than pinned.
cudaError_t download_small(void* to, const void* from, std::size_t bytes) {
  void* const pinned = mailbox_if_possible();
  const cudaError_t status = after_wait(cudaMemcpy(pinned ? pinned : to, from, bytes, cudaMemcpyDefault), nullptr);
  if (pinned && status == cudaSuccess) std::memcpy(to, pinned, bytes);
  return status;
}

cudaError_t cross_bus(Direction direction, const Side& device, const Side& host, std::int64_t bytes,
                      cudaStream_t stream) {
  const bool is_upload = direction == Direction::to_device;
  const Layout& to = is_upload ? device.layout : host.layout;
  const Layout& from = is_upload ? host.layout : device.layout;
  if (host.space == Space::pinned && host.layout.is_contiguous())
    return then_wait(queue_move(to, from, bytes, stream), stream);
  // A graph would come back to memory that may be a temporary.
  if (is_capturing(stream)) return cudaErrorStreamCaptureUnsupported;
  if (!to.is_contiguous() || !from.is_contiguous() || is_worth_staging(host.layout.base, bytes, direction)) {
    return after_wait(copy_staged(direction, device.layout, host.layout, bytes, stream), stream);
  }
  if (stream) return then_wait(queue_move(to, from, bytes, stream), stream);
  if (!is_upload && bytes <= static_cast<std::int64_t>(mailbox_bytes)) return download_small(to.base, from.base, bytes);
  // A small upload may return before earlier kernels have ended.
  cudaError_t status = is_upload && host_sees_results() ? then_wait(cudaSuccess, stream) : cudaSuccess;
  if (status == cudaSuccess) status = cudaMemcpy(to.base, from.base, bytes, cudaMemcpyDefault);
  if (is_upload) return device.space == Space::managed ? then_wait(status, stream) : status;
  return after_wait(status, stream);
}

cudaError_t through_host(const Side& to, const Side& from, std::int64_t bytes, cudaStream_t stream) {
  const std::unique_ptr<void, void (*)(void*)> memory(std::calloc(bytes, 1), system_free);
  if (!memory) return cudaErrorMemoryAllocation;
  const Side temporary{contiguous(memory.get(), bytes), {}, Space::host};
  const cudaError_t status = transfer(temporary, from, bytes, stream);
  return status == cudaSuccess ? transfer(to, temporary, bytes, stream) : status;
}

cudaError_t between_gpus(const Side& to, const Side& from, std::int64_t bytes, cudaStream_t stream) {
  if (!to.layout.is_contiguous() || !from.layout.is_contiguous()) return through_host(to, from, bytes, stream);
  cudaError_t status = stream ? cudaStreamSynchronize(stream) : cudaSuccess;
  if (status == cudaSuccess) status = cudaMemcpyPeer(to.layout.base, owner(to), from.layout.base, owner(from), bytes);
  return stream ? then_wait(status, nullptr) : status;
}

// Needs no kernel, so that a program built for another GPU gets as far as its own first launch.
cudaError_t fill_by_doubling(char* to, const void* element, std::int64_t element_size, std::int64_t bytes,
                             cudaStream_t stream) {
  if (is_capturing(stream)) return cudaErrorStreamCaptureUnsupported;
  cudaError_t status = cudaMemcpyAsync(to, element, element_size, cudaMemcpyDefault, stream);
  for (std::int64_t done = element_size; done < bytes && status == cudaSuccess; done *= 2) {
    status = cudaMemcpyAsync(to + done, to, std::min(done, bytes - done), cudaMemcpyDefault, stream);
  }
  return then_wait(status, stream);
}

cudaError_t fill_here(const Layout& to, const void* element, std::int64_t element_size, std::int64_t count,
                      cudaStream_t stream) {
  const std::int64_t bytes = count * element_size;
  const unsigned char* value = static_cast<const unsigned char*>(element);
  if (to.is_contiguous() && std::count(value, value + element_size, value[0]) == element_size) {
    return cudaMemsetAsync(to.base, value[0], bytes, stream);
  }
  if (can_fill_on_device(to, element_size, bytes)) {
    const KeepLastError keep;
    const cudaError_t status = fill_on_device(to, element, element_size, bytes, stream);
    if (status == cudaSuccess || !to.is_contiguous()) return status;
  }
  if (to.is_contiguous()) return fill_by_doubling(to.base, element, element_size, bytes, stream);
  char* uploaded = static_cast<char*>(scratch(Scratch::transfer, element_size, stream, nullptr));
  const cudaError_t status = fill_by_doubling(uploaded, element, element_size, element_size, stream);
  return status == cudaSuccess ? move_on_device(to, 0, repeated(uploaded, element_size, count), 0, bytes, stream)
                               : status;
}

}  // namespace

bool Side::is_inside_block() const {
  const Range range = range_of(layout);
  return !block.base || (range.first >= block.base && range.end <= block.base + block.bytes);
}

Side source_side(const Layout& layout, Space declared) {
  return side_in(registry::around(layout.base), layout, declared);
}

Side target_side(const Layout& layout, Space declared) {
  return side_in(registry::around_for_write(layout.base), layout, declared);
}

cudaError_t transfer(const Side& to, const Side& from, std::int64_t bytes, cudaStream_t stream) {
  if (!to.is_on_gpu() && !from.is_on_gpu()) {
    if (overlap(to.layout, from.layout)) return through_host(to, from, bytes, stream);
    move_on_host(to.layout, 0, from.layout, 0, bytes);
    return cudaSuccess;
  }
  if (owner(to) >= 0 && owner(from) >= 0 && owner(to) != owner(from)) return between_gpus(to, from, bytes, stream);
  return on_owner(std::max(owner(to), owner(from)), stream, [&](cudaStream_t there) {
    if (!from.is_on_gpu()) return cross_bus(Direction::to_device, to, from, bytes, there);
    if (!to.is_on_gpu()) return cross_bus(Direction::to_host, from, to, bytes, there);
    const cudaError_t status = overlap(to.layout, from.layout)
                                   ? queue_overlapping_move(to.layout, from.layout, bytes, there)
                                   : queue_move(to.layout, from.layout, bytes, there);
    return to.space == Space::managed || from.space == Space::managed ? then_wait(status, there) : status;
  });
}

cudaError_t transfer_where(const Side& to, const char* elements, const char* mask, std::int64_t element_size,
                           std::int64_t count, cudaStream_t stream) {
  if (is_capturing(stream)) return cudaErrorStreamCaptureUnsupported;
  const std::int64_t bytes = count * element_size;
  return on_owner(owner(to), stream, [&](cudaStream_t there) {
    cudaError_t status = cudaSuccess;
    char* const room = static_cast<char*>(allocate(Space::device, bytes + count, "a temporary", nullptr, &status));
    if (status != cudaSuccess) return status;
    status = cudaMemcpyAsync(room, elements, bytes, cudaMemcpyDefault, there);
    if (status == cudaSuccess) status = cudaMemcpyAsync(room + bytes, mask, count, cudaMemcpyDefault, there);
    if (status == cudaSuccess) status = move_where_on_device(to.layout, room, room + bytes, element_size, count, there);
    status = then_wait(status, there);
    release(room);
    return status;
  });
}

cudaError_t queue_fill(const Side& to, const void* element, std::int64_t element_size, std::int64_t count,
                       cudaStream_t stream) {
  if (to.space == Space::host) {
    move_on_host(to.layout, 0, repeated(element, element_size, count), 0, count * element_size);
    return cudaSuccess;
  }
  return on_owner(owner(to), stream,
                  [&](cudaStream_t there) { return fill_here(to.layout, element, element_size, count, there); });
}

// A stream that was named for a variable stands alone. One that it only inherited may be stale, so the thread's own
// default stream counts too.
Ordering::Ordering(const Side& first, const Side& second, const char* site)
    : writes_gpu_(first.is_on_gpu()),
      is_upload_(!second.is_on_gpu()),
      module_variable_(first.block.is_permanent ? first.block.base : nullptr) {
  cudaStream_t streams[4];
  int count = 0;
  for (const Side* side : {&first, &second}) {
    if (!side->is_on_gpu()) continue;
    if (side->block.tie != Tie::chosen) streams[count++] = default_stream();
    if (side->block.tie != Tie::none) streams[count++] = side->block.stream;
  }
  stream_ = count > 0 ? streams[0] : default_stream();
  if (std::count(streams, streams + count, stream_) == count || is_capturing(stream_)) return;
  spans_streams_ = true;
  for (int index = 1; index < count; ++index) {
    if (streams[index] != stream_) wait(streams[index], site);
  }
}

cudaError_t Ordering::finish(cudaError_t status, bool host_reads_next) const {
  const bool waits = spans_streams_ || host_reads_next || (writes_gpu_ && !stream_ && has_non_blocking_streams());
  if (waits) status = then_wait(status, stream_);
  if (!module_variable_) return status;
  // An upload on any stream but the default one has waited.
  if (!stream_ || ((waits || is_upload_) && !is_capturing(stream_))) {
    note_write(module_variable_);
  } else {
    expose(module_variable_);
  }
  return status;
}

}  // namespace cuf
