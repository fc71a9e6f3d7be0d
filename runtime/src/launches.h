// What has been launched, and which failures the program has yet to hear of.
// No failed launch and no fault goes unreported: the program asks, or is stopped at its next transfer or its end.
#pragma once

#include <cuf/abi.h>

#include <string>

namespace cuf {

// Stops, or warns, if a launch of this host thread failed and the program has not asked.
void check_launches(const char* site);

// The program is about to fetch the last error, at `site`, and will never look at it.
void warn_of_dropped_failures(const char* site);

// Of this host thread.
bool was_last_launch_queued() noexcept;
std::uint64_t loops_so_far() noexcept;

// The program has asked for the last error, or for the text of `status`.
void note_asked(cudaError_t status, bool for_last_error);

// A wait for a stream has ended with `status`, which the caller passes on. Stops if device code asked for that.
cudaError_t after_wait(cudaError_t status, cudaStream_t stream);
cudaError_t after_device_wait(cudaError_t status);

// As `wait`, but a thread that is capturing may call it too. It waits for the work that is not captured.
void wait_beside_captures(cudaStream_t stream, const char* site);

// Whether one of those waits has passed a fault on.
bool has_returned_fault() noexcept;

// Ends the program if device code has reached `stop` or failed a check.
void stop_for_device_code();

// Notes that name the launches since the last wait, each after a line break.
std::string suspect_launches();

// Has the program's end wait for this GPU and report. Call it only once CUDA has started, so that it runs first.
void watch_at_exit(int device);

}  // namespace cuf
