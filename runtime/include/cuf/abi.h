// What Fortran hands to a launch stub, and the services of the host runtime that stubs use.
// The Fortran twins of these structs are in the module cuf2cu_runtime.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace cuf {

constexpr int max_rank = 15;

// An array or section. A scalar has rank 0; an unallocated array has a null base and zero extents.
struct Descriptor {
  struct Dim {
    std::int64_t lower, extent;  // extent is never negative
    std::int64_t stride;         // in bytes; for a component slice no multiple of element_size
  };
  char* base;  // the first element in array element order
  std::int64_t element_size;
  std::int64_t rank;
  Dim dim[max_rank];
};

// The Fortran procedure that describes a module variable as it is now, on the current GPU.
using Accessor = void (*)(Descriptor*);

// A `*` between the chevrons.
constexpr std::int64_t any_extent = INT64_MIN;

// What stood between the chevrons. Entries that were not written are 1, except after a lone `*` of a !$cuf loop.
struct Launch {
  std::int64_t grid[3], block[3];
  std::int64_t shared_bytes;
  cudaStream_t stream;
  const char* site;  // "file:line", static and NUL-terminated
};

// A kernel, for messages and for the API calls that take a kernel's name.
struct Kernel {
  const char* name;         // Fortran's
  const char* built_for;    // such as "sm_80, sm_90"
  const void* variants[2];  // the general one, then the fast one or null
};

enum class Space : std::int32_t { host, device, managed, pinned };

// Memory that the runtime handed out.
struct Allocation {
  char* base;
  std::size_t bytes;
  Space space;
};

// Finds the allocation around an address, quickly and without calling CUDA. For other memory `base` is null.
Allocation find_allocation(const void* address) noexcept;

// Whether allocatables of different names do. They may not once `c_f_pointer` has aimed one at memory that it does not own,
// or once `move_alloc` may have renamed a component that an object on the device shares with the host's. Nor is it
// known of the time when a graph is replayed.
bool allocatables_lie_apart(const Launch& launch) noexcept;
void note_moved_allocation() noexcept;

// Records a launch for later fault reports, and its status as the error policy asks. Never consumes CUDA's last error.
// The tag keeps the kernels of the first release, which claim no release, from linking: see src/release.cpp.
__attribute__((abi_tag("claimed"))) void after_launch(const Kernel& kernel, const Launch& launch, dim3 grid, dim3 block,
                                                      cudaError_t status);

// The stub of a loop has been called, whether or not it will launch a kernel.
void count_loop() noexcept;

// Stops the program with "site: error: <what>" and the cause and remedy of `status`, unless that is cudaSuccess.
void require(cudaError_t status, const char* site, const char* what);

// Stops the program with "site: error: <message>".
[[noreturn]] void stop(const char* site, const char* format, ...) __attribute__((format(printf, 2, 3)));

// Waits for a stream, as an implicit transfer does: stops for a fault, or for a failed launch that nobody asked about.
void wait(cudaStream_t stream, const char* site);

// The stream that cudaforSetDefaultStream chose for this host thread.
cudaStream_t default_stream() noexcept;

// Device memory for work queued on `stream`, kept between calls and valid until the next call with the same slot.
// Each GPU, stream, host thread and slot has its own. It is zeroed when first handed out and when it grows.
// While the stream is being captured it is the graph's.
enum class Scratch { reduction, loop, automatic_arrays, transfer, gang_arrays };
void* scratch(Scratch slot, std::size_t bytes, cudaStream_t stream, const char* site);

// Page-locked, mapped host memory of this host thread, where kernels and small copies leave results for the host.
constexpr std::size_t mailbox_bytes = 4096;
void* mailbox(const char* site);

// A number that changes whenever the host writes to the allocation around an address, or may have.
std::uint64_t write_count(const void* address) noexcept;

// Sets a `__device__` variable at once, in no stream's order, and during a capture too.
cudaError_t set_symbol_now(const void* symbol, const void* value, std::size_t bytes) noexcept;

struct DeviceInfo {
  int ordinal, multiprocessors, max_threads_per_multiprocessor, major, minor;
};
// The current GPU, cached.
const DeviceInfo& current_device(const char* site);

// A fault that device code found: `stop`, or a subscript out of bounds. Mapped memory; `wait` and the exit report it.
struct DeviceFault {
  int taken;      // set atomically by the first thread to fail
  int exit_code;  // of the program
  char text[1016];
};
DeviceFault* device_fault(const char* site);

}  // namespace cuf
