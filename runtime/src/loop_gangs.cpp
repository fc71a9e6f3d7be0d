// Chooses the width of the gangs of a loop nest, and how many share a block.
#include "loop_geometry.h"

namespace cuf {
namespace detail {
namespace {

// Of a block of several gangs, and of a gang when nothing speaks for another width.
constexpr int64_t usual_lanes = 128;
constexpr int64_t most_shared_bytes = 24 << 10;
constexpr int64_t most_scratch_bytes = int64_t{1} << 30;

// The narrowest gang that has at least so many lanes, or else the widest.
int64_t gang_width(int64_t lanes) {
  if (lanes > 32) return rounded_up(at_most(lanes, 1024), 32);
  int64_t width = 1;
  while (width < lanes) width *= 2;
  return width;
}

// A warp needs no barrier and no shared memory, so it suits short loops, as long as the gangs fill the GPU.
// `launch.block` has the `vector_length`.
int64_t choose_lanes(int64_t gangs, int64_t trips, const Launch& launch) {
#ifdef CUF_CPU
  if (!cpu::is_shuffling()) return 1;  // a barrier costs a switch of fibers for each lane
#endif
  const int64_t resident = resident_threads(launch.site);
  if (trips <= 8 && gangs >= resident) return 1;
  int64_t lanes = usual_lanes;
  if (launch.block[0] > 0) {
    lanes = launch.block[0];
  } else if (gangs >= resident / 32 && (trips <= 4 * usual_lanes || trips == unknown_trips)) {
    lanes = 32;
  } else if (trips != unknown_trips) {
    while (lanes < 1024 && gangs <= resident / (2 * lanes) && trips >= 4 * lanes) lanes *= 2;
  }
  return gang_width(at_most(lanes, trips));
}

}  // namespace

GangMapping map_gangs(int64_t gangs, GangWork work, bool reduces, Launch& launch, const void* function) {
  int64_t lanes = choose_lanes(gangs, work.trips, launch);
  if (lanes > usual_lanes) lanes = at_most(lanes, kernel_resources(function, launch.site).most_threads / 32 * 32);
  int64_t side_by_side = lanes > 32 ? 1 : at_most(usual_lanes / lanes, gangs);
  int64_t most_blocks = reduces ? reducing_blocks(launch.site) : INT32_MAX;
#ifdef CUF_CPU
  most_blocks = 256;
  if (!cpu::is_shuffling()) {
    // Waking another core costs about as much as some thousand trips.
    side_by_side = 1;
    most_blocks = at_most(most_blocks, pieces(at_most(gangs, 1 << 20) * (at_most(work.trips, 1 << 20) + 32), 4096));
  }
#endif
  const int64_t bytes = static_cast<int64_t>(work.bytes);
  if (bytes * side_by_side <= most_shared_bytes) {
    launch.shared_bytes = bytes * side_by_side;
    return {{extents(at_most(pieces(gangs, side_by_side), most_blocks)), extents(lanes, side_by_side)}, nullptr};
  }
  const int64_t room = pieces(most_scratch_bytes, bytes);
  side_by_side = at_most(side_by_side, room);
  most_blocks = at_most(at_most(most_blocks, reducing_blocks(launch.site)), room / side_by_side);
  const int64_t blocks = at_most(pieces(gangs, side_by_side), most_blocks);
  const auto total = static_cast<std::size_t>(blocks * side_by_side * bytes);
  void* const memory = scratch(Scratch::gang_arrays, total, launch.stream, launch.site);
  return {{extents(blocks), extents(lanes, side_by_side)}, static_cast<char*>(memory)};
}

}  // namespace detail
}  // namespace cuf
