// Runs nests of many shapes through cuf/loop.cuh, and checks that each iteration runs once and is reduced once.
// Prints the shapes that fail, and then how many it tried.
#include <cuf/device.cuh>
#include <cuf/loop.cuh>

#include <cstdio>
#include <initializer_list>

namespace {

constexpr int64_t star = cuf::any_extent;
constexpr int most_iterations = 1 << 19;

template <int Depth>
struct Bounds {
  int64_t of[3 * Depth];

  __host__ __device__ int64_t trips(int loop) const { return (of[3 * loop + 1] - of[3 * loop]) / of[3 * loop + 2] + 1; }
};

template <class Index, int Depth, unsigned Hints, int First>
__global__ void count(cuf::Nest<Index, Depth, Hints, First> nest, Bounds<Depth> bounds, int* visits,
                      cuf::Reduction<cuf::Sum, int64_t> total, cuf::Reduction<cuf::Max, float> last) {
  int64_t sum = total.identity();
  float most = last.identity();
  cuf::for_each(nest, [&](auto... indices) {
    const int64_t index[] = {indices...};
    int64_t number = 0;
    for (int loop = 0; loop < Depth; ++loop) {
      const int64_t trip = (index[loop] - bounds.of[3 * loop]) / bounds.of[3 * loop + 2];
      number = trip < 0 || trip >= bounds.trips(loop) ? most_iterations : number * bounds.trips(loop) + trip;
    }
    atomicAdd(&visits[cuf::min<int64_t>(number, most_iterations)], 1);
    sum += number;
    most = cuf::max(most, float(number));
  });
  if (Hints & cuf::reduces) cuf::reduce(nest, total.of(sum), last.of(most));
}

const cuf::Launch chosen = {{star, star, star}, {star, star, star}, 0, nullptr, "mapping.cu:1"};
int tried = 0;
int* visits;
float* last;

// To an array whose rows have `pitch` elements, and whose first subscript follows the loop `First`.
template <int Depth, int First>
void align_stores(cuf::Loop<Depth>& loop, int64_t pitch) {
  const cuf::Descriptor stored = {
      reinterpret_cast<char*>(visits), 4, 3, {{-1, pitch, 4}, {1, 99, 4 * pitch}, {1, 9, 4 * 99 * pitch}}};
  loop.align_stores(
      &stored, {{First, 0}, {(First + Depth - 1) % Depth, 1}, {Depth > 2 ? (First + 1) % Depth : cuf::no_loop, 0}});
}

template <class Index, unsigned Hints, int Depth, int First = Depth - 1>
void check(Bounds<Depth> bounds, cuf::Launch launch = chosen, int64_t pitch = 0) {
  const auto kernel = cuf::one_variant("count", CUF_BUILT_FOR, count<Index, Depth, Hints, First>);
  int64_t iterations = 1, total = 7;
  for (int loop = 0; loop < Depth; ++loop) iterations *= bounds.trips(loop);
  for (int64_t i = 0; i < iterations; ++i) visits[i] = 0;
  *last = -1;

  cuf::Loop<Depth> loop(launch, bounds.of);
  if (pitch > 0) align_stores<Depth, First>(loop, pitch);
  loop.run(kernel, {}, bounds, visits, cuf::on_host<cuf::Sum>(&total), cuf::on_device<cuf::Max>(last));

  bool is_right = visits[most_iterations] == 0;
  for (int64_t i = 0; i < iterations; ++i) is_right = is_right && visits[i] == 1;
  if (Hints & cuf::reduces)
    is_right = is_right && total == 7 + iterations * (iterations - 1) / 2 && *last == iterations - 1;
  if (!is_right) std::printf("wrong: check %d, depth %d, hints %u, %ld iterations\n", tried, Depth, Hints, iterations);
  visits[most_iterations] = 0;
  ++tried;
}

template <class Index, unsigned Hints>
void check_shapes() {
  for (int n : {1, 33, 1024, 2049, 300001}) check<Index, Hints, 1>({{1, n, 1}});
  for (int n : {1, 5, 66, 131, 700}) {
    for (int m : {1, 3, 300000 / n + 1}) check<Index, Hints, 2>({{0, m - 1, 1, 2, n + 1, 1}});
  }
  check<Index, Hints, 3>({{2, 70, 1, 2, 33, 1, 2, 140, 1}});
  check<Index, Hints, 3>({{1, 601, 1, -3, 500, 1, 4, 4, 1}});
  check<Index, Hints, 3>({{7, 7, 1, 1, 50, 1, 1, 300, 1}});
  check<Index, Hints, 3>({{1, 35001, 1, 1, 3, 1, 1, 3, 1}});
}

template <class Index, unsigned Hints>
void check_given_blocks() {
  const int64_t blocks[][3] = {{8, 8, 8}, {48, 1, 1}, {star, 3, 2}, {2048, 2, 1}};
  constexpr unsigned hints = Hints | cuf::given_block;
  for (const auto& block : blocks) {
    const cuf::Launch launch = {{star, star, star}, {block[0], block[1], block[2]}, 0, nullptr, "mapping.cu:6"};
    check<Index, hints, 1>({{-4, 300001, 1}}, launch);
    check<Index, hints, 2>({{1, 4003, 1, 2, 70, 1}}, launch);
    check<Index, hints, 3>({{0, 70, 1, 1, 61, 1, 1, 67, 1}}, launch);
    check<Index, hints, 4>({{1, 6, 1, 1, 5, 1, 1, 9, 1, 1, 33, 1}}, launch);
  }
}

// The array that is stored decides the tile: its rows are whole sectors of memory, or are not.
template <class Index, unsigned Hints>
void check_turns() {
  constexpr unsigned hints = Hints | cuf::turns;
  for (const int64_t pitch : {0, 400, 403}) {
    for (int n : {3, 24, 301}) {
      for (int m : {1, 37, 300000 / n + 1})
        check<Index, hints | cuf::transposed(0), 2>({{0, m - 1, 1, 2, n + 1, 1}}, chosen, pitch);
    }
    check<Index, hints | cuf::transposed(0), 3>({{1, 70, 1, 1, 66, 1, 2, 75, 1}}, chosen, pitch);
    check<Index, hints | cuf::transposed(1), 3>({{1, 12001, 1, 1, 5, 1, 1, 5, 1}}, chosen, pitch);
    check<Index, hints | cuf::transposed(1) | cuf::stepped, 4, 2>({{1, 11, 1, 129, 1, -2, 1, 81, 1, 1, 5, 1}}, chosen,
                                                                  pitch);
  }
}

template <class Index, unsigned Hints>
void check_leads(cuf::Launch launch = chosen) {
  for (const int64_t pitch : {400, 403}) {
    for (int n : {57, 125, 403}) {
      check<Index, Hints, 2>({{0, 300000 / n, 1, 2, n + 1, 1}}, launch, pitch);
      check<Index, Hints, 3>({{1, 3000 / n + 3, 1, 1, 99, 1, -1, n - 2, 1}}, launch, pitch);
    }
  }
}

void check_configurations() {
  const cuf::Launch launches[] = {{{1, 1, 1}, {1, 1, 1}, 0, nullptr, "mapping.cu:2"},
                                  {{star, star, star}, {32, 8, 1}, 0, nullptr, "mapping.cu:3"},
                                  {{3, star, 2}, {star, 3, 2}, 0, nullptr, "mapping.cu:4"},
                                  {{0, 100000, 1}, {2048, 2, 1}, 0, nullptr, "mapping.cu:5"}};
  constexpr unsigned hints = cuf::as_written | cuf::reduces | cuf::stepped;
  for (const cuf::Launch& launch : launches) {
    check<int, hints, 1>({{5000, -7, -3}}, launch);
    check<int, hints, 2>({{1, 20, 2, 1, 100, 1}}, launch);
    check<int64_t, hints, 4>({{1, 3, 1, 9, 1, -2, 1, 7, 1, 1, 40, 1}}, launch);
  }
}

}  // namespace

int main() {
  if (cudaMallocManaged(&visits, (most_iterations + 1) * sizeof *visits) || cudaMallocManaged(&last, sizeof *last))
    return 1;
  visits[most_iterations] = 0;
  check_shapes<int, cuf::light>();
  check_shapes<int, cuf::light | cuf::reduces>();
  check_shapes<int, cuf::light | cuf::stencil>();
  check_shapes<int, cuf::light | cuf::in_place>();
  check_shapes<int, cuf::light | cuf::in_place | cuf::stencil>();
  check_shapes<int64_t, cuf::heavy>();
  check_given_blocks<int, cuf::light>();
  check_given_blocks<int64_t, cuf::reduces>();
  check<int, cuf::light | cuf::transposed(0), 3>({{1, 70, 1, 1, 66, 1, 2, 75, 1}});
  check<int, cuf::heavy | cuf::transposed(3), 4, 1>({{1, 3, 1, 1, 50, 1, 1, 5, 1, 1, 37, 1}});
  check<int, cuf::light | cuf::stepped, 3, 0>({{90, 1, -1, 1, 120, 2, 0, 200, 3}});
  check<int, cuf::light | cuf::reduces, 5, 2>({{1, 9, 1, 1, 4, 1, 1, 37, 1, 1, 3, 1, 1, 5, 1}});
  check<int64_t, cuf::reduces | cuf::stepped, 1>({{5000000000, 9000000000, 1000003}});
  check_turns<int, cuf::light>();
  check_turns<int64_t, cuf::heavy>();
  check_leads<int, cuf::light>();
  check_leads<int, cuf::light | cuf::stencil>();
  check_leads<int64_t, cuf::heavy>();
  check_leads<int, cuf::light | cuf::given_block>({{star, star, star}, {32, 2, 2}, 0, nullptr, "mapping.cu:7"});
  check_configurations();
  std::printf("%d nests\n", tried);
}
