// How a stub launches a kernel, on the GPU or on the CPU back end.
#pragma once

#include <cuf/abi.h>

#include <cuf/arguments.cuh>
#include <cuf/given.cuh>
#include <initializer_list>

// The architectures in this file, for the message when none suits the GPU. cuffc defines it.
#if !defined(CUF_BUILT_FOR)
#if defined(CUF_CPU)
#define CUF_BUILT_FOR "the CPU"
#elif defined(__CUDA_ARCH_LIST__)
#define CUF_QUOTE(...) #__VA_ARGS__
#define CUF_EXPAND_AND_QUOTE(...) CUF_QUOTE(__VA_ARGS__)
#define CUF_BUILT_FOR "__CUDA_ARCH__ " CUF_EXPAND_AND_QUOTE(__CUDA_ARCH_LIST__)
#else
#define CUF_BUILT_FOR "the architectures given to nvcc"
#endif
#endif

// A kernel, as a stub names it: both variants of a template, only the fast one, or a kernel that is no template.
#define CUF_VARIANTS(kernel) cuf::variants(#kernel, CUF_BUILT_FOR, kernel<cuf::fast>, kernel<cuf::general>)
#define CUF_FAST_VARIANT(kernel) cuf::one_variant(#kernel, CUF_BUILT_FOR, kernel<cuf::fast>)
#define CUF_KERNEL(kernel) cuf::one_variant(#kernel, CUF_BUILT_FOR, kernel)

namespace cuf {

template <class... Parameters>
const void* address_of(void (*function)(Parameters...)) {
  return reinterpret_cast<const void*>(function);
}

// What a kernel's prefixes say about its launch, and what a loop's runtime adds.
struct Prefixes {
  bool grid_global = false;
  unsigned max_threads = 1024;
  unsigned cluster[3] = {1, 1, 1};
  bool starts_early = false;  // the kernel itself waits for the one before it
};

#if !defined(CUF_CPU)
// Each file has its own, since a shared library with a static CUDA runtime must launch its kernels through that one.
static CUF_ONCE_A_FILE cudaError_t launch_on_gpu(const void* function, const Launch& launch, const Prefixes& prefixes,
                                                 ::dim3 grid, ::dim3 block, void** parameters) {
  const auto shared_bytes = static_cast<std::size_t>(launch.shared_bytes);
#if CUDART_VERSION >= 11080
  if (prefixes.starts_early) {
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t configuration = {grid, block, shared_bytes, launch.stream, &early, 1};
    return cudaLaunchKernelExC(&configuration, function, parameters);
  }
#endif
  return prefixes.grid_global
             ? cudaLaunchCooperativeKernel(function, grid, block, parameters, shared_bytes, launch.stream)
             : cudaLaunchKernel(function, grid, block, parameters, shared_bytes, launch.stream);
}
#endif

// Turns an argument into its parameter. Spilled parameters are gathered, and copied to the device together.
class Spill {
 public:
  template <class Parameter>
  struct As {};

  template <class Parameter, class Value>
  Parameter pass(As<Parameter>, const Value& value) {
    return value;
  }

  template <class Steps, class Value>
  spilled<Steps> pass(As<spilled<Steps>>, const Value& value) {
    const Steps steps = value;
    return {static_cast<const Steps*>(add(&steps, sizeof steps))};
  }

  Spill(const Launch& launch, std::size_t bytes) : launch_(launch) {
    if (bytes != 0) reserve(bytes);
  }

  void send() {
    if (used_ != 0) copy();
  }

 private:
  void reserve(std::size_t bytes);
  const void* add(const void* value, std::size_t bytes);
  void copy();

  const Launch& launch_;
  char* device_ = nullptr;
  std::size_t used_ = 0;
};

template <class Parameter>
constexpr std::size_t spilled_bytes(Spill::As<Parameter>) {
  return 0;
}
template <class Steps>
constexpr std::size_t spilled_bytes(Spill::As<spilled<Steps>>) {
  return (sizeof(Steps) + 7) / 8 * 8;
}

constexpr std::size_t total_bytes(std::initializer_list<std::size_t> sizes) {
  std::size_t total = 0;
  for (const std::size_t size : sizes) total += size;
  return total;
}

template <class Parameter>
struct Exactly {
  using type = Parameter;
};

template <class... Parameters>
cudaError_t enqueue(const Kernel& kernel, const Launch& launch, const Prefixes& prefixes, ::dim3 grid, ::dim3 block,
                    Spill& spill, void (*function)(Parameters...), typename Exactly<Parameters>::type... parameters) {
  spill.send();
#if defined(CUF_CPU)
  const auto shared_bytes = static_cast<std::size_t>(launch.shared_bytes);
  const ::dim3 cluster(prefixes.cluster[0], prefixes.cluster[1], prefixes.cluster[2]);
  return cpu::launch(
      function,
      {grid, block, shared_bytes, launch.stream, prefixes.grid_global, cluster, prefixes.max_threads, kernel.name},
      parameters...);
#else
  static_assert(CUDART_VERSION >= 12010 || total_bytes({sizeof(Parameters)...}) <= 4096,
                "a kernel with over 4096 bytes of arguments needs CUDA 12.1; pass large objects without `value`");
  static_cast<void>(kernel);
  void* addresses[] = {const_cast<void*>(static_cast<const void*>(&parameters))..., nullptr};
  return launch_on_gpu(address_of(function), launch, prefixes, grid, block, addresses);
#endif
}

// Launches a kernel on a grid that has been chosen already.
template <class... Parameters, class... Values>
void start(const Kernel& kernel, const Launch& launch, const Prefixes& prefixes, ::dim3 grid, ::dim3 block,
           void (*function)(Parameters...), const Values&... values) {
  Spill spill(launch, total_bytes({cuf::spilled_bytes(Spill::As<Parameters>())...}));
  const cudaError_t status = cuf::enqueue(kernel, launch, prefixes, grid, block, spill, function,
                                          spill.pass(Spill::As<Parameters>(), cuf::as_value(values))...);
  after_launch(kernel, launch, grid, block, status);
}

// An extent that does not fit becomes one that CUDA refuses, never a smaller one that runs.
::dim3 to_dim3(const std::int64_t (&extents)[3]);

// The grid of `<<<*, block>>>`: as many blocks as can be resident at once.
::dim3 resident_grid(const void* function, const Launch& launch);

// Stops the program where the GPU has no thread block clusters.
void require_clusters(const Kernel& kernel, const Launch& launch);

// A kernel's functions, and what a launch must know to choose between them. With one variant, both are that one.
template <class Fast, class General>
struct Variants : Kernel {
  Variants(const Kernel& kernel, Fast fast, General general) : Kernel(kernel), fast(fast), general(general) {}

  // Where Fortran's name is not that in C++.
  Variants named(const char* fortran) const { return changed(&Kernel::name, fortran); }
  Variants with_prefixes(Prefixes written) const { return changed(&Variants::prefixes, written); }
  Variants restricting(Restricted parameters) const { return changed(&Variants::restricted, parameters); }
  Variants fast_only_if(bool condition) const { return changed(&Variants::may_be_fast, may_be_fast && condition); }

  bool suits_fast(Given given) const { return variants[1] && may_be_fast && cuf::suits_fast(given, restricted); }

  Fast fast;
  General general;
  Prefixes prefixes;
  Restricted restricted = Restricted::all;
  bool may_be_fast = true;

 private:
  template <class Member, class Value>
  Variants changed(Member member, Value value) const {
    Variants copy = *this;
    copy.*member = value;
    return copy;
  }
};

template <class Fast, class General>
Variants<Fast, General> variants(const char* name, const char* built_for, Fast fast, General general) {
  return {{name, built_for, {address_of(general), address_of(fast)}}, fast, general};
}

template <class Function>
Variants<Function, Function> one_variant(const char* name, const char* built_for, Function function) {
  return {{name, built_for, {address_of(function), nullptr}}, function, function};
}

template <class... Parameters, class... Values>
void launch_variant(const Kernel& kernel, const Launch& chevrons, const Prefixes& prefixes,
                    void (*function)(Parameters...), const Values&... values) {
  if (prefixes.cluster[0] * prefixes.cluster[1] * prefixes.cluster[2] > 1) require_clusters(kernel, chevrons);
  const ::dim3 grid =
      chevrons.grid[0] == any_extent ? resident_grid(address_of(function), chevrons) : to_dim3(chevrons.grid);
  cuf::start(kernel, chevrons, prefixes, grid, to_dim3(chevrons.block), function, values...);
}

// call kernel<<<...>>>(values)
template <class Fast, class General, class... Values>
void launch(const Variants<Fast, General>& kernel, const Launch& chevrons, Given given, const Values&... values) {
  announce(kernel, chevrons, given);
  if (kernel.suits_fast(given)) return cuf::launch_variant(kernel, chevrons, kernel.prefixes, kernel.fast, values...);
  cuf::launch_variant(kernel, chevrons, kernel.prefixes, kernel.general, values...);
}

}  // namespace cuf
