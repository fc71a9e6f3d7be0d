// What the twins of the application patterns share. twins.f90 calls `pattern_twin`.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

// A twin is chosen by its name, and takes a list of addresses and two sizes.
struct Request {
  const char* name;
  void* const* arrays;

  bool is(const char* pattern) const { return std::strcmp(name, pattern) == 0; }
  double* doubles(int place) const { return static_cast<double*>(arrays[place]); }
  float* floats(int place) const { return static_cast<float*>(arrays[place]); }
  int* integers(int place) const { return static_cast<int*>(arrays[place]); }

  [[noreturn]] void refuse() const {
    std::fprintf(stderr, "benchmark: no twin is called %s\n", name);
    std::exit(1);
  }
};

inline __device__ int thread_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
inline __device__ int thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
inline __device__ int thread_z() { return blockIdx.z * blockDim.z + threadIdx.z; }

inline int blocks(int threads, int block = 256) { return (threads + block - 1) / block; }
