// What the runtime keeps for each GPU and each host thread. Nothing here starts CUDA before it is asked to.
#pragma once

#include <cuf/abi.h>

namespace cuf {

constexpr int max_devices = 64;

// A whole number from the environment; anything else there stops the program.
long setting(const char* variable, long otherwise);

// cudaGetDevice, within `max_devices`.
cudaError_t get_device(int& device) noexcept;

bool is_capturing(cudaStream_t stream) noexcept;

// Makes a GPU the current one during its life.
class OnDevice {
 public:
  explicit OnDevice(int device) noexcept;
  ~OnDevice();
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  bool has_switched() const { return previous_ >= 0; }

 private:
  int previous_ = -1;
};

// Lets this thread allocate while a stream is being captured, which our own first-use buffers must.
class OutsideCapture {
 public:
  OutsideCapture() noexcept { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// Runs `work(stream)` on a stream of its own, and waits for that alone. It may be called during a capture.
template <class Work>
cudaError_t run_now(Work work) {
  const OutsideCapture outside;
  cudaStream_t own = nullptr;
  cudaError_t status = cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  if (status != cudaSuccess) return status;
  status = work(own);
  if (status == cudaSuccess) status = cudaStreamSynchronize(own);
  cudaStreamDestroy(own);
  return status;
}

// For memory that no queued work uses yet.
cudaError_t zero_now(void* memory, std::size_t bytes) noexcept;
cudaError_t upload_now(void* to, const void* from, std::size_t bytes) noexcept;

// Zeroed host memory that every GPU can address, for the rest of the run.
void* mapped_memory(std::size_t bytes, const char* site);

// The mailbox, or null if CUDA cannot allocate it, as after a fault.
void* mailbox_if_possible();

// Drops what this thread keeps for a stream that is being destroyed.
void forget_stream(cudaStream_t stream) noexcept;

}  // namespace cuf
