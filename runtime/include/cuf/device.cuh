// What every generated file includes.
#pragma once

#include <cuf/abi.h>

#include <cuf/array.cuh>
#include <cuf/control.cuh>
#include <cuf/intrinsics.cuh>
#include <cuf/launch.cuh>
#include <cuf/section.cuh>

// Generated code keeps what Fortran allows without remark: unused names, a statement after `return`, a variable that
// is set on some paths only, a division by a constant zero in a branch that never runs.
#if defined(__NVCC_DIAG_PRAGMA_SUPPORT__)
#pragma nv_diag_suppress 39, 61, 68, 69, 111, 128, 177, 179, 185, 221, 222, 549, 550, 1675
#elif defined(__CUDACC__)
#pragma diag_suppress 39, 61, 68, 69, 111, 128, 177, 179, 185, 221, 222, 549, 550, 1675
#endif
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wdiv-by-zero"
#pragma GCC diagnostic ignored "-Woverflow"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Warray-bounds"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wunused-but-set-parameter"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Waggressive-loop-optimizations"
#endif

// A stub only hands its arguments to templates, which are optimised where they are defined, and the host functions that
// nvcc adds for each kernel are never called. To optimise both would take a quarter of the build of many small kernels.
#if defined(__CUDACC__) && !defined(__clang__)
#define CUF_STUBS_FOLLOW _Pragma("GCC optimize(\"O0\")")
#else
#define CUF_STUBS_FOLLOW
#endif
