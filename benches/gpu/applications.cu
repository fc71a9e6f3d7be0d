// The twins of patterns.cuf, as a CUDA programmer would port them: the same algorithm, with `const __restrict__`, 32-bit
// indices, and neighbouring threads on neighbouring elements.
#include <initializer_list>

#include "twins.cuh"

namespace {

constexpr int nq = 19, nv = 5;
__constant__ int ex[nq], ey[nq], ez[nq];
__constant__ float weight[nq];
__constant__ double step;

__global__ void viscosity(const double* __restrict__ state, double* __restrict__ mu, int cells) {
  const int at = thread_x();
  if (at >= cells) return;
  const double t = 1 + state[at + cells] / (1 + state[at]);
  mu[at] = t * sqrt(t) / (t + 0.4);
}

__global__ void cell_update(double* __restrict__ u, const double* __restrict__ residual, double dt, int count) {
  const int at = thread_x();
  if (at < count) u[at] = 0.5 * u[at] + dt * residual[at];
}

__global__ void decay(double* a, int n) {
  const int i = thread_x();
  if (i < n) a[i] = step * a[i] + 1;
}

__global__ void collide(const float* __restrict__ f, float* __restrict__ streamed, float omega, int n) {
  const int i = thread_x(), j = thread_y(), k = blockIdx.z, m = n + 2;
  if (i >= n || j >= n) return;
  float own[nq], rho = 0, ux = 0, uy = 0, uz = 0;
#pragma unroll
  for (int q = 0; q < nq; ++q) {
    own[q] = f[i + n * (j + n * (k + n * q))];
    rho += own[q];
    ux += ex[q] * own[q];
    uy += ey[q] * own[q];
    uz += ez[q] * own[q];
  }
  ux /= rho;
  uy /= rho;
  uz /= rho;
#pragma unroll
  for (int q = 0; q < nq; ++q) {
    const float cu = 3 * (ex[q] * ux + ey[q] * uy + ez[q] * uz);
    const float equilibrium = weight[q] * rho * (1 + cu + 0.5f * cu * cu - 1.5f * (ux * ux + uy * uy + uz * uz));
    const int to = i + 1 + ex[q] + m * (j + 1 + ey[q] + m * (k + 1 + ez[q] + m * q));
    streamed[to] = own[q] + omega * (equilibrium - own[q]);
  }
}

__global__ void small_loop(double* __restrict__ a, const double* __restrict__ b, const double* __restrict__ c,
                           const double* __restrict__ d, const double* __restrict__ e, const double* __restrict__ f,
                           int count) {
  const int at = thread_x();
  if (at < count) a[at] = 0.5 * a[at] + b[at] * c[at] + d[at] * (e[at] - f[at]);
}

__global__ void advance(double* __restrict__ u, double* __restrict__ v, const double* __restrict__ p,
                        const double* __restrict__ rho, double dt, int n, int nz) {
  const int i = thread_x(), j = thread_y();
  if (i >= n - 1 || j >= n - 1) return;
  for (int k = 0, at = i + n * j; k < nz; ++k, at += n * n) {
    u[at] = 0.5 * u[at] - dt * (p[at + 1] - p[at]) * rho[at];
    v[at] = 0.5 * v[at] - dt * (p[at + n] - p[at]) * rho[at];
  }
}

__device__ void euler_flux(const double* q, double* flux) {
  const double speed = q[1] / (1 + q[0]), pressure = 0.4 * (q[4] - 0.5 * speed * q[1]);
  for (int v = 0; v < nv; ++v) flux[v] = speed * q[v];
  flux[1] += pressure;
  flux[4] += speed * pressure;
}

__global__ void rusanov(const double* __restrict__ q, double* __restrict__ flux, int n) {
  const int i = thread_x();
  if (i >= n) return;
  double left[nv], right[nv], from_left[nv], from_right[nv], fastest = 0;
  for (int v = 0; v < nv; ++v) {
    left[v] = q[i + (n + 1) * v];
    right[v] = q[i + 1 + (n + 1) * v];
    fastest = fmax(fastest, fabs(left[v]));
  }
  euler_flux(left, from_left);
  euler_flux(right, from_right);
  for (int v = 0; v < nv; ++v) flux[i + n * v] = 0.5 * (from_left[v] + from_right[v]) - fastest * (right[v] - left[v]);
}

__global__ void smooth(const float* __restrict__ from, float* __restrict__ to, int n) {
  const int i = thread_x(), j = thread_y(), at = i + n * j;
  if (i > 0 && i < n - 1 && j > 0 && j < n - 1)
    to[at] = 0.25f * (from[at - 1] + from[at + 1] + from[at - n] + from[at + n]);
}

// `rhs` and `x` are `__restrict__` unless they may be one array.
template <class Input, class Output>
__global__ void thomas(const double* __restrict__ a, const double* __restrict__ b, const double* __restrict__ c,
                       Input rhs, double* __restrict__ factor, Output x, int plane, int nz) {
  int at = thread_x();
  if (at >= plane) return;
  double last_factor = factor[at] = c[at] / (3 + b[at]), last_x = x[at] = rhs[at] / (3 + b[at]);
  for (int k = 1; k < nz; ++k) {
    at += plane;
    const double pivot = 1 / (3 + b[at] - a[at] * last_factor);
    last_factor = factor[at] = c[at] * pivot;
    last_x = x[at] = (rhs[at] - a[at] * last_x) * pivot;
  }
  for (int k = nz - 2; k >= 0; --k) {
    at -= plane;
    last_x = x[at] = x[at] - factor[at] * last_x;
  }
}

}  // namespace

extern "C" void pattern_twin(const char* name, void* const* arrays, int n, int m) {
  const Request r{name, arrays};
  const dim3 tile(32, 8), plane(blocks(n, 32), blocks(n, 8)), cube(plane.x, plane.y, n);
  if (r.is("viscosity")) {
    viscosity<<<blocks(n * n * n), 256>>>(r.doubles(0), r.doubles(1), n * n * n);
  } else if (r.is("cell_update")) {
    cell_update<<<blocks(nv * n * n * n), 256>>>(r.doubles(0), r.doubles(1), 0.25, nv * n * n * n);
  } else if (r.is("decay")) {
    for (const double value : {0.5, 0.25}) {
      cudaMemcpyToSymbol(step, &value, sizeof value);
      decay<<<blocks(n), 256>>>(r.doubles(0), n);
    }
  } else if (r.is("lattice")) {
    cudaMemcpyToSymbol(ex, arrays[0], sizeof ex);
    cudaMemcpyToSymbol(ey, arrays[1], sizeof ey);
    cudaMemcpyToSymbol(ez, arrays[2], sizeof ez);
    cudaMemcpyToSymbol(weight, arrays[3], sizeof weight);
  } else if (r.is("collide")) {
    collide<<<cube, tile>>>(r.floats(0), r.floats(1), 1.5f, n);
  } else if (r.is("small_loops")) {
    for (int sweep = 0; sweep < 8; ++sweep) {
      small_loop<<<blocks(n * n), 256>>>(r.doubles(0), r.doubles(1), r.doubles(2), r.doubles(3), r.doubles(4),
                                         r.doubles(5), n * n);
    }
  } else if (r.is("advance")) {
    advance<<<plane, tile>>>(r.doubles(0), r.doubles(1), r.doubles(2), r.doubles(3), 0.25, n, m);
  } else if (r.is("rusanov")) {
    rusanov<<<blocks(n), 256>>>(r.doubles(0), r.doubles(1), n);
  } else if (r.is("smooth")) {
    smooth<<<plane, tile>>>(r.floats(0), r.floats(1), n);
  } else if (r.is("thomas")) {
    thomas<const double* __restrict__, double* __restrict__><<<blocks(n * n), 256>>>(
        r.doubles(0), r.doubles(1), r.doubles(2), r.doubles(3), r.doubles(4), r.doubles(5), n * n, m);
  } else if (r.is("thomas_in_place")) {
    thomas<const double*, double*><<<blocks(n * n), 256>>>(r.doubles(0), r.doubles(1), r.doubles(2), r.doubles(5),
                                                           r.doubles(4), r.doubles(5), n * n, m);
  } else {
    r.refuse();
  }
}
