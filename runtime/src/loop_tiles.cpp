// Shapes the blocks of a loop nest as tiles, to suit the way that it goes through memory.
#include "loop_geometry.h"

namespace cuf {
namespace detail {
namespace {

// A batch is worth the threads that it saves only once they fill the GPU, or have to meet in a reduction.
// A deep nest batches along its last axis, which scatters the accesses of a face or of tiny sections.
bool is_worth_batching(const NestFacts& nest, const char* site) {
  const int64_t length = nest.axes[0].trips, last = nest.axes[nest.depth - 1].trips;
  const int64_t section = trips_of(nest, 0, nest.depth - 1);
  bool fits = last >= nest.batch && (nest.depth <= 2 || (section >= 32 && length > 4));
  if (nest.batches_along_rows) fits = length >= 3 * row_group / 2;
  if (nest.is(turns)) fits = nest.axes[1].trips >= turning_group * nest.batch;
  if (nest.batch == 1 || !fits) return false;
  return nest.is(reduces) || (section * last > 16 * nest.threads && section * last > resident_threads(site));
}

// The rows that threads start at, from an axis on.
int64_t rows_from(int first, const NestFacts& nest, bool is_batched) {
  const int64_t last = nest.axes[nest.depth - 1].trips;
  const bool is_along_last = is_batched && !nest.batches_along_rows;
  return trips_of(nest, first, nest.depth - 1) * (is_along_last ? pieces(last, nest.batch) : last);
}

// The threads that an axis needs if they take its elements in groups: see `grouped`.
int64_t grouped_threads(int64_t trips, int64_t group, int64_t batch) {
  return trips / (group * batch) * group + at_most(trips % (group * batch), group);
}

// The idle threads before the iterations of a row, with which the others store whole sectors of memory.
struct Lead {
  int64_t first = 0, most = 0;  // of the first row, and of any
  int alignment = 0;            // in elements, if the rows differ
  bool is_exact = false;        // it follows from the addresses
};

// For want of addresses: a loop that starts just past 1 skips the rim of an array.
Lead lead_past_rim(const NestFacts& nest) {
  const Counter& first = nest.axes[0];
  const bool skips_rim = first.step == 1 && first.start > 1 && first.start <= 8 && !nest.batches_along_rows;
  return skips_rim ? Lead{first.start - 1, first.start - 1} : Lead{};
}

Lead choose_lead(const NestFacts& nest, const char* site) {
  const int64_t element = nest.stores.element, length = nest.axes[0].trips;
  const bool is_usual_size = element == 4 || element == 8 || element == 16;
  if (!is_usual_size || nest.strides[0] != std::uint64_t(element) || nest.batches_along_rows)
    return lead_past_rim(nest);
  // Memory moves in pairs of sectors, but a short row cannot afford to align to those.
  const int64_t bytes = length * element >= 512 ? 64 : 32, alignment = bytes / element;
  const int64_t first = nest.stores.first % bytes / element;
  Lead lead = {first, first, 0, true};
  for (int axis = 1; axis < nest.depth; ++axis) {
    if (nest.axes[axis].trips > 1 && nest.strides[axis] % bytes != 0)
      lead = {first, alignment - 1, int(alignment), true};
  }
  // If all threads run at once, a few more can leave some multiprocessors a whole block behind the others.
  const bool is_affordable = 8 * lead.most <= length && trips_of(nest, 0, nest.depth) > resident_threads(site);
  return lead.most == 0 || is_affordable ? lead : Lead{};
}

// Whether the stores of all rows lie end to end.
bool stores_one_run(const NestFacts& nest) {
  for (int axis = 1; axis < nest.depth; ++axis) {
    if (nest.strides[axis] != nest.strides[axis - 1] * nest.axes[axis - 1].trips) return false;
  }
  return nest.stores.element != 0;
}

// The rows of a batch share the lead of its first.
bool spoils_lead(const NestFacts& nest, const Lead& lead) {
  return lead.alignment > 0 && !nest.is(turns) &&
         nest.strides[nest.depth - 1] % (lead.alignment * nest.stores.element) != 0;
}

void take(const Lead& lead, Mapping& mapping) {
  mapping.lead = static_cast<int>(lead.first);
  mapping.alignment = lead.alignment;
}

// The rows of a tall tile share the cache. A heavy body gains from that for as long as its registers allow.
::dim3 usual_tile(const NestFacts& nest, int64_t length, const void* function, const char* site) {
  if (nest.is(light)) return extents(64, 4);
  const int registers = kernel_resources(function, site).registers;
  const bool wastes_little = rounded_up(length, 64) - length <= length / 8;
  if (registers > 80) return wastes_little ? extents(64, 2) : extents(32, 4);
  return registers > 32 || !wastes_little ? extents(32, 8) : extents(64, 8);
}

// Gives each block a stretch of the rows laid end to end, which touches the fewest partial lines of the cache. Rows start
// at a new warp if that leaves few threads idle.
bool lay_flat(const NestFacts& nest, const Lead& lead, int64_t columns, int64_t rows, Mapping& mapping) {
  const int64_t padded = rounded_up(lead.most + columns, 32);
  const bool is_padded = padded - columns <= columns / 16;
  const bool takes_lead = is_padded || (lead.is_exact && lead.most > 0);
  const int64_t across = is_padded    ? padded
                         : takes_lead ? rounded_up(lead.most + columns, 64 / nest.stores.element)
                                      : columns;
  const int64_t threads = mapping.is_batched ? nest.threads : 128;
  if (across > (INT32_MAX - threads) / rows) return false;
  mapping.is_flat = true;
  if (takes_lead) take(lead, mapping);
  mapping.across = across;
  mapping.tiles = pieces(across * rows, threads);
  mapping.geometry.block = extents(at_most(threads, rounded_up(across * rows, 32)));
  return true;
}

void lay_tiles(::dim3 tile, const Lead& lead, int64_t columns, int64_t rows, Mapping& mapping) {
  const int64_t threads = tile.x * tile.y;
  int64_t width = tile.x;
  while (width < threads && width * rows < threads) width *= 2;
  const bool is_one_tile = columns <= width || columns <= 2 * tile.x;
  if (is_one_tile) {
    width = columns;
  } else {
    take(lead, mapping);
  }
  const int64_t height = at_most(threads / width, rows);
  mapping.across = is_one_tile ? 1 : pieces(lead.most + columns, width);
  mapping.tiles = mapping.across * pieces(rows, height);
  mapping.geometry.block = extents(width, height);
}

// A warp that lies along one row of the stores loads from 32 lines of the cache, which takes as many cycles. One of 8 by 4
// threads loads from 8 and stores to 4, and is as fast as a transpose through shared memory. But it is slow if its stores
// split sectors.
void lay_turning_tiles(const NestFacts& nest, const Lead& lead, const void* function, const char* site,
                       Mapping& mapping) {
  mapping.up = grouped_threads(nest.axes[1].trips, turning_group, mapping.is_batched ? nest.batch : 1);
  const int64_t columns = nest.axes[0].trips, rows = mapping.up * trips_of(nest, 2, nest.depth);
  const ::dim3 tile =
      lead.is_exact ? extents(16, mapping.is_batched ? 8 : 16) : usual_tile(nest, lead.most + columns, function, site);
  lay_tiles(tile, lead, columns, rows, mapping);
  ::dim3& block = mapping.geometry.block;
  if (lead.is_exact && block.x % 8 == 0 && block.y % 4 == 0) block = extents(8, block.y, block.x / 8);
}

// A block that is narrower than a warp splits each load over several rows. It keeps its threads, and gives up depth and
// height for width.
void widen(int64_t (&block)[3], int64_t length) {
  if (block[0] >= 32) return;
  while (block[0] < 64 && 2 * block[0] <= length) {
    int64_t& taken = block[2] % 2 == 0 && (2 * block[2] >= block[1] || block[1] % 2 != 0) ? block[2] : block[1];
    if (taken % 2 != 0) return;
    taken /= 2;
    block[0] *= 2;
  }
}

::dim3 grid_for(const NestFacts& nest, int64_t tiles, const char* site) {
  return extents(at_most(tiles, nest.is(reduces) ? reducing_blocks(site) : INT32_MAX));
}

}  // namespace

Stores locate_stores(const Descriptor* array, std::initializer_list<Subscript> subscripts, const Counter* counters,
                     std::uint64_t* strides) {
  using std::uint64_t;
  if (array == nullptr || array->base == nullptr || array->rank != int64_t(subscripts.size())) return {};
  Stores stores = {array->element_size, reinterpret_cast<std::uintptr_t>(array->base)};
  const Descriptor::Dim* dim = array->dim;
  for (const Subscript& subscript : subscripts) {
    const Counter index = subscript.loop == no_loop ? Counter{0, 0, 1} : counters[subscript.loop];
    stores.first += (uint64_t(index.start) + subscript.offset - dim->lower) * dim->stride;
    if (subscript.loop != no_loop) strides[subscript.loop] += uint64_t(index.step) * dim->stride;
    ++dim;
  }
  return stores;
}

Mapping map_to_tiles(const NestFacts& nest, const Launch& launch, const void* function) {
  const int64_t length = nest.axes[0].trips;
  const bool may_be_flat = !nest.is(stencil) && transposed_loop(nest.hints) < 0;
  const Lead lead = may_be_flat && stores_one_run(nest) ? Lead{} : choose_lead(nest, launch.site);
  Mapping mapping;
  mapping.is_batched = is_worth_batching(nest, launch.site) && !spoils_lead(nest, lead);
  if (nest.depth == 1) {
    mapping.tiles = pieces(length, nest.threads * (mapping.is_batched ? nest.batch : 1));
    mapping.geometry.block = extents(at_most(nest.threads, rounded_up(length, 32)));
  } else if (nest.is(turns)) {
    lay_turning_tiles(nest, lead, function, launch.site, mapping);
  } else {
    const int64_t rows = rows_from(1, nest, mapping.is_batched);
    const bool is_grouped = mapping.is_batched && nest.batches_along_rows;
    const int64_t columns = is_grouped ? grouped_threads(length, row_group, nest.batch) : length;
    // In a flat tile a batch is of neighbouring rows, so short ones would leave gaps in what a warp loads at once.
    const bool has_gaps = nest.depth == 2 && mapping.is_batched && length < 32;
    if (!may_be_flat || has_gaps || !lay_flat(nest, lead, columns, rows, mapping))
      lay_tiles(usual_tile(nest, lead.most + columns, function, launch.site), lead, columns, rows, mapping);
  }
  mapping.geometry.grid = grid_for(nest, mapping.tiles, launch.site);
  return mapping;
}

Mapping map_to_given_tiles(const NestFacts& nest, const Launch& launch, const void* function) {
  Lead lead = choose_lead(nest, launch.site);
  Mapping mapping;
  mapping.is_batched = is_worth_batching(nest, launch.site) && !spoils_lead(nest, lead);
  int64_t trips[3] = {trips_of(nest, 0, 1), trips_of(nest, 1, 2), trips_of(nest, 2, nest.depth)}, block[3];
  const int last = nest.depth < 3 ? nest.depth - 1 : 2;
  trips[last] = rows_from(last, nest, mapping.is_batched);
  fold_extents(launch.block, nest.depth, block);
  complete_block(trips, block, function, launch.site);
  if (nest.runs_along_memory) widen(block, trips[0]);
  if (!lead.is_exact || block[0] < 32) lead = {};
  take(lead, mapping);
  mapping.across = pieces(lead.most + trips[0], block[0]);
  mapping.up = pieces(trips[1], block[1]);
  mapping.tiles = mapping.across * mapping.up * pieces(trips[2], block[2]);
  mapping.geometry = {grid_for(nest, mapping.tiles, launch.site), extents(block[0], block[1], block[2])};
  return mapping;
}

}  // namespace detail
}  // namespace cuf
