// The twins of solver_patterns.cuf, written as those of applications.cu. A block that the Fortran gives is kept, and the
// transpose that leaves it open goes through shared memory.
#include "twins.cuh"

namespace {

constexpr int nv = 5, pencil = 32, species = 5, width = 128;

__global__ void turn_fields(const double* __restrict__ w, double* __restrict__ turned, int n) {
  __shared__ double tile[32][33];
  const int plane = blockIdx.z * n * n, i = blockIdx.x * 32, j = blockIdx.y * 32, x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) {
    if (i + x < n && j + y < n) tile[y][x] = w[plane + i + x + n * (j + y)];
  }
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) {
    if (j + x < n && i + y < n) turned[plane + j + x + n * (i + y)] = tile[x][y];
  }
}

__global__ void primitives(const double* __restrict__ w, double* __restrict__ prim, double* __restrict__ temperature,
                           int cells) {
  const int at = thread_x();
  if (at >= cells) return;
  const double volume = 1 / (1 + w[at]);
  const double u = w[at + cells] * volume, v = w[at + 2 * cells] * volume, s = w[at + 3 * cells] * volume;
  const double pressure = 0.4 * (w[at + 4 * cells] - 0.5 * (u * u + v * v + s * s) / volume);
  temperature[at] = pressure * volume;
  prim[at] = volume;
  prim[at + cells] = u;
  prim[at + 2 * cells] = v;
  prim[at + 3 * cells] = s;
  prim[at + 4 * cells] = pressure;
}

__global__ void stage(double* __restrict__ w, const double* __restrict__ rate, const double* __restrict__ old_rate,
                      int count) {
  const int at = thread_x();
  if (at < count) w[at] = 0.5 * w[at] + 0.75 * rate[at] - 0.25 * old_rate[at];
}

// Of the inner point (i, j, k), counted from 0, in an array with a halo of one point.
__device__ int within_halo(int i, int j, int k, int n) { return i + 1 + (n + 2) * (j + 1 + (n + 2) * (k + 1)); }

__global__ void turn_pressure(const double* __restrict__ p, double* __restrict__ turned, int n) {
  const int i = thread_x(), j = thread_y(), k = thread_z();
  if (i < n && j < n && k < n) turned[i + n * (j + n * k)] = p[within_halo(j, i, k, n)];
}

__device__ double squared(double x) { return x * x; }

__global__ void momentum(const double* __restrict__ u, const double* __restrict__ v, const double* __restrict__ w,
                         const double* __restrict__ dzi, double* __restrict__ rate, int n) {
  const int i = thread_x(), j = thread_y(), k = thread_z();
  if (i >= n || j >= n || k >= n) return;
  const int at = within_halo(i, j, k, n), y = n + 2, z = y * y;
  const double along_x = squared(u[at + 1] + u[at]) - squared(u[at - 1] + u[at]);
  const double along_y = (u[at + y] + u[at]) * (v[at + 1] + v[at]) - (u[at - y] + u[at]) * (v[at + 1 - y] + v[at - y]);
  const double along_z = (u[at + z] + u[at]) * (w[at + 1] + w[at]) - (u[at - z] + u[at]) * (w[at + 1 - z] + w[at - z]);
  const double laplacian = u[at + 1] + u[at - 1] + u[at + y] + u[at - y] + u[at + z] + u[at - z] - 6 * u[at];
  rate[i + n * (j + n * k)] = 0.01 * laplacian - 0.25 * (along_x + along_y + along_z * dzi[k + 1]);
}

__global__ void correct_pressure(double* __restrict__ p, const double* __restrict__ correction, int n) {
  const int i = thread_x(), at = within_halo(i, blockIdx.y, blockIdx.z, n);
  if (i < n) p[at] = 0.5 * p[at] + correction[at];
}

__global__ void interface_normal(const double* __restrict__ phase, const int* __restrict__ wall,
                                 double* __restrict__ normal, int n) {
  const int i = thread_x(), j = thread_y(), k = blockIdx.z;
  if (i >= n || j >= n) return;
  const int at = within_halo(i, j, k, n), dy = n + 2, dz = dy * dy, cell = i + n * (j + n * k), cells = n * n * n;
  const double x = 2 * (phase[at + 1] - phase[at - 1]) + phase[at + 1 + dy] - phase[at - 1 - dy];
  const double y = 2 * (phase[at + dy] - phase[at - dy]) + phase[at + dy + dz] - phase[at - dy - dz];
  const double z = 2 * (phase[at + dz] - phase[at - dz]) + phase[at + 1 + dz] - phase[at - 1 - dz];
  double length = 1 / sqrt(x * x + y * y + z * z + 0.01);
  if (wall[cell] < 32) length = 0;
  normal[cell] = x * length;
  normal[cell + cells] = y * length;
  normal[cell + 2 * cells] = z * length;
}

__global__ void compact_derivative(const double* __restrict__ all_u, double* __restrict__ all_du,
                                   const double* __restrict__ forward, const double* __restrict__ backward, int n) {
  const double* const u = all_u + blockIdx.x * pencil * n + threadIdx.x;
  double* const du = all_du + blockIdx.x * pencil * n + threadIdx.x;
  du[0] = u[pencil] - u[0];
  double last = du[pencil] = u[2 * pencil] - u[0];
  for (int j = 2; j < n - 2; ++j) {
    const int at = j * pencil;
    const double near = u[at + pencil] - u[at - pencil], far = u[at + 2 * pencil] - u[at - 2 * pencil];
    last = du[at] = forward[j] * (0.75 * near + 0.03 * far - 0.3 * last);
  }
  for (int j = n - 4; j >= 0; --j) last = du[j * pencil] = du[j * pencil] - backward[j] * last;
}

__global__ void transport_terms(double* __restrict__ rate, const double* __restrict__ speed,
                                const double* __restrict__ flux, const double* __restrict__ diffusion,
                                const double* __restrict__ lower, const double* __restrict__ upper,
                                const double* __restrict__ metric, int n) {
  int at = blockIdx.x * pencil * n + threadIdx.x;
  const double first = speed[at], last = speed[at + (n - 1) * pencil];
  for (int j = 0; j < n; ++j, at += pencil) {
    const auto joined = [=](double value, int term) {
      return metric[j + n * term] * (value - first * lower[j + n * term] - last * upper[j + n * term]);
    };
    rate[at] = 0.01 * joined(diffusion[at], 2) - 0.5 * (speed[at] * joined(rate[at], 0) + joined(flux[at], 1));
  }
}

__global__ void microphysics(const double* __restrict__ water, const double* __restrict__ heat,
                             double* __restrict__ tendency, int levels) {
  const int column = width * levels;
  double falling[species] = {};
  for (int k = 0; k < levels; ++k) {
    const int at = threadIdx.x + width * k + blockIdx.x * species * column;
    const double rate = 0.01 * exp(-heat[threadIdx.x + width * k + blockIdx.x * column]);
    double system[species][species], amount[species];
#pragma unroll
    for (int to = 0; to < species; ++to) {
      amount[to] = water[at + to * column] + falling[to];
#pragma unroll
      for (int from = 0; from < species; ++from) {
        system[to][from] = to == from ? 1 + 4 * rate * (from + 1) : -rate * (from + 1);
      }
    }
#pragma unroll
    for (int m = 0; m < species - 1; ++m) {
#pragma unroll
      for (int to = m + 1; to < species; ++to) {
        system[to][m] /= system[m][m];
#pragma unroll
        for (int from = m + 1; from < species; ++from) system[to][from] -= system[to][m] * system[m][from];
        amount[to] -= system[to][m] * amount[m];
      }
    }
#pragma unroll
    for (int to = species - 1; to >= 0; --to) {
#pragma unroll
      for (int from = to + 1; from < species; ++from) amount[to] -= system[to][from] * amount[from];
      amount[to] /= system[to][to];
      falling[to] = 0.1 * amount[to];
      tendency[at + to * column] = amount[to] - water[at + to * column];
    }
  }
}

}  // namespace

extern "C" void pattern_twin(const char* name, void* const* arrays, int n, int m) {
  const Request r{name, arrays};
  const int cells = n * n * n;
  const dim3 cube(8, 8, 8), cubes(blocks(n, 8), blocks(n, 8), blocks(n, 8)), tile(32, 8);
  if (r.is("turn_fields")) {
    turn_fields<<<dim3(blocks(n, 32), blocks(n, 32), n * nv), tile>>>(r.doubles(0), r.doubles(1), n);
  } else if (r.is("primitives")) {
    primitives<<<blocks(cells), 256>>>(r.doubles(0), r.doubles(1), r.doubles(2), cells);
  } else if (r.is("stage")) {
    stage<<<blocks(nv * cells), 256>>>(r.doubles(0), r.doubles(1), r.doubles(2), nv * cells);
  } else if (r.is("turn_pressure")) {
    turn_pressure<<<cubes, cube>>>(r.doubles(0), r.doubles(1), n);
  } else if (r.is("momentum")) {
    momentum<<<cubes, cube>>>(r.doubles(0), r.doubles(1), r.doubles(2), r.doubles(3), r.doubles(4), n);
  } else if (r.is("correct_pressure")) {
    correct_pressure<<<dim3(blocks(n), n, n), 256>>>(r.doubles(0), r.doubles(1), n);
  } else if (r.is("interface_normal")) {
    interface_normal<<<dim3(blocks(n, 32), blocks(n, 8), n), tile>>>(r.doubles(0), r.integers(1), r.doubles(2), n);
  } else if (r.is("compact_derivative")) {
    compact_derivative<<<m, pencil>>>(r.doubles(0), r.doubles(1), r.doubles(2), r.doubles(3), n);
  } else if (r.is("transport_terms")) {
    transport_terms<<<m, pencil>>>(r.doubles(0), r.doubles(1), r.doubles(2), r.doubles(3), r.doubles(4), r.doubles(5),
                                   r.doubles(6), n);
  } else if (r.is("microphysics")) {
    microphysics<<<m, width>>>(r.doubles(0), r.doubles(1), r.doubles(2), n);
  } else {
    r.refuse();
  }
}
