// What generated Fortran calls before a statement, so that it is ordered with the GPU's work.
#include "fortran.h"
#include "launches.h"
#include "overlap.h"
#include "registry.h"

namespace cuf {
namespace fortran {

extern "C" {

void cuf2cu_wait_(const char* site, std::size_t site_length) {
  if (!host_sees_results()) return;
  const Text place(site, site_length);
  wait_beside_captures(default_stream(), place);
  for (const cudaStream_t stream : registry::streams_of_managed()) wait_beside_captures(stream, place);
}

void cuf2cu_poll_() {
#ifdef CUF_CPU
  cpu::poll();
#endif
}

void cuf2cu_expose_(Accessor accessor) {
  Descriptor variable;
  accessor(&variable);
  expose(variable.base);
}

void cuf2cu_note_move_() { note_moved_allocation(); }

void cuf2cu_drop_last_error_(const char* site, std::size_t site_length) {
  warn_of_dropped_failures(Text(site, site_length));
}

}  // extern "C"

}  // namespace fortran
}  // namespace cuf
