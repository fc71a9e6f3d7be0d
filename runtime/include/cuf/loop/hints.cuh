// What the translator knows about a loop nest. It stands in the type of the kernel's first parameter.
#pragma once

#include <cuf/types.cuh>

namespace cuf {

enum Hint : unsigned {
  heavy = 0,
  light = 1,         // the body is a few loads and stores, so a thread takes several iterations
  reduces = 2,       // the kernel calls reduce
  stepped = 4,       // some step may differ from 1
  as_written = 8,    // the chevrons hold a grid
  given_block = 16,  // they hold a block, and leave the grid to us
  threaded = 32,     // the body knows about threads: it reads their indices, or synchronises
  in_place = 64,     // it reads an array that it writes, so one iteration's loads may have to wait for another's stores
  stencil = 128,     // neighbouring rows read the same elements
  starts_late = 256,  // the kernel may not start until the one before it has ended: see `wait_for_earlier_kernel`
  turns = 512,        // most of what it reads is transposed, and it is no stencil, reduction or update in place
};

// A warp takes so many neighbouring elements of a row that it updates, and then the next so many.
constexpr int row_group = 32;
// The same for the threads along axis 1 of a nest that turns.
constexpr int turning_group = 8;

// Some array is transposed: its first subscript is the index of this loop. Loops are counted from the outermost.
CUF_ANYWHERE constexpr unsigned transposed(int loop) { return loop < 7 ? (loop + 1u) << 10 : 0; }

// That loop, or -1.
CUF_ANYWHERE constexpr int transposed_loop(unsigned hints) { return int(hints >> 10 & 7) - 1; }

// One thread must make the trips of this loop in order.
CUF_ANYWHERE constexpr unsigned in_order(int loop) { return 8192u << (loop < 18 ? loop : 18); }
constexpr unsigned any_in_order = ~8191u;

// For a loop that is known to be independent only if the arrays lie apart, as they do in the fast variant.
template <class V>
CUF_ANYWHERE constexpr unsigned in_order_unless_apart(int loop) {
  return V::is_fast ? 0u : in_order(loop);
}

// For a loop whose launch may find that it must run in order. Only the general variant is then launched.
template <class V>
CUF_ANYWHERE constexpr unsigned may_keep_order() {
  return V::is_fast ? 0u : unsigned{as_written};
}

}  // namespace cuf
