//! Objects made by `cuffc` link in every way that users link them.

use crate::support::{CUFFC, Sandbox, repository};

const MOMENTUM: &str = "momentum -10100.0";

#[test]
fn objects_compiled_apart_link_by_any_linker() {
    let sandbox = Sandbox::new().env("LD_LIBRARY_PATH", "");
    sandbox.copy("examples/spring");
    std::os::unix::fs::symlink(CUFFC, sandbox.path("pgf90")).unwrap();
    // The kinds, parameters and types come from a module that plain gfortran compiled, whose source is gone.
    sandbox.sh("gfortran -fPIC -c constants.f90 && rm constants.f90").succeeds();
    sandbox.sh("for f in forces.cuf motion.cuf spring.F90; do ./pgf90 -Mcuda -fPIC -flto -O2 -c $f; done").succeeds();
    for link in [
        "CUF2CU_TARGET= ./pgf90 *.o",
        "gfortran -flto *.o $(cuffc --libs)",
        "g++ *.o $(cuffc --libs)",
        "ar rc libarchive.a constants.o forces.o motion.o && cuffc spring.o -L. -larchive",
        "cuffc -shared constants.o forces.o motion.o -o libshared.so && cuffc spring.o -L. -lshared -R$PWD",
        "cuffc -static *.o",
    ] {
        sandbox.sh(&format!("rm -f a.out; {link}; ./a.out")).prints(MOMENTUM);
    }
    sandbox.sh("CUF2CU_TARGET=gpu cuffc *.o").fails().says("was compiled for the CPU");
    sandbox.sh("cuffc spring.o constants.o").fails().says("the object of the module `motion`");
}

#[test]
fn a_gpu_program_finds_its_libraries_by_itself() {
    let sandbox = Sandbox::for_gpu().env("LD_LIBRARY_PATH", "").env("CUDA_VISIBLE_DEVICES", "");
    sandbox.copy("tests/projects/device_link");
    sandbox.sh("cuffc -gpu=cc80 -c twice.cuf main.cuf plus_one.cu").succeeds();
    for link in ["cuffc *.o -lnvToolsExt -lcudart", "gfortran *.o $(cuffc --libs *.o)"] {
        // It gets as far as asking for a GPU.
        sandbox.sh(&format!("{link}; ./a.out")).fails().says("main.cuf:");
    }
    // Nothing calls the kernel of this archive.
    sandbox.write(
        "spare.cu",
        "extern \"C\" __device__ int spare(int n) { return n; }\n__global__ void k(int* n) { *n = spare(*n); }\n",
    );
    sandbox.sh("cuffc -gpu=cc80 -c spare.cu -o spare.obj; ar rc libspare.a spare.obj; cuffc *.o libspare.a").succeeds();
    sandbox.sh("cuffc main.o twice.o").fails().says("plus_one").says("-rdc=true");
}

#[test]
fn a_plain_suffix_needs_no_flag() {
    let sandbox = Sandbox::new();
    sandbox.copy("examples/saxpy.cuf");
    sandbox.sh("mv saxpy.cuf saxpy.f90; cuffc saxpy.f90; ./a.out").prints("y(n) = 80001.0, largest error = 0.0");
}

#[test]
#[ignore = "needs nvcc 12, which `make test` gets if micromamba is installed"]
fn nvcc_12_builds_for_a_jetson_nano() {
    let sandbox = Sandbox::for_gpu().env("CUF2CU_NVCC", repository(".tools/cuda-12/bin/nvcc").to_str().unwrap());
    sandbox.copy("examples/saxpy.cuf").sh("cp saxpy.cuf saxpy.f90; cuffc -gpu=cc53 saxpy.f90").succeeds();
    let cuobjdump = repository(".tools/cuobjdump/bin/cuobjdump");
    sandbox
        .run(cuobjdump.to_str().unwrap(), ["--list-elf", "--list-ptx", "a.out"])
        .shows("sm_53.cubin")
        .shows("sm_53.ptx");
}

#[test]
fn a_users_module_hides_ours_of_the_same_name() {
    Sandbox::new()
        .write("nvtx.f90", "module nvtx\n  integer, parameter :: own = 7\nend module\n")
        .write("main.cuf", "use cudafor\nuse nvtx\nprint '(i0)', own\nend\n")
        .sh("cuffc -c nvtx.f90; cuffc main.cuf nvtx.o -lnvToolsExt; ./a.out")
        .prints("7");
}

#[test]
fn an_interrupted_first_run_and_parallel_ones_share_a_cache() {
    let sandbox = Sandbox::new().env("CUF2CU_CACHE", "cache");
    // This compiler ends the run half-way through its work, as a power cut would.
    let dying =
        "#!/bin/sh\ncase $* in *' -c '*) echo junk >junk.mod; kill -KILL $PPID; exit 1;; esac\nexec gfortran \"$@\"\n";
    sandbox.write("dying", dying).write("main.cuf", "use cudafor\nprint *, cudaSuccess\nend\n");
    sandbox.sh("chmod +x dying; CUF2CU_FC=./dying cuffc -c main.cuf || exit $?").exits(137);
    sandbox.sh("seq 4 | xargs -P 4 -I{} cuffc -c main.cuf -o {}.o; cmp 1.o 4.o").succeeds();
    sandbox.sh("ls cache/*/*.mod | grep -c -e /cudafor.mod -e junk").prints("1");
}

#[test]
fn a_plain_file_that_uses_fixed_size_managed_data_does_not_link() {
    let sandbox = Sandbox::new();
    sandbox
        .write("tables.cuf", "module tables\ninteger, managed :: weights(3) = 2\ninteger :: count = 3\nend module\n");
    sandbox.write("weights.f90", "use tables\nprint '(i0)', weights(2)\nend\n");
    sandbox.write("count.f90", "use tables, only: count, weights\nprint '(i0)', count\nend\n");
    sandbox.sh("cuffc -c tables.cuf && gfortran -g -c weights.f90 count.f90").succeeds();
    sandbox.sh("cuffc weights.o tables.o").fails().says("weights.o uses `weights`");
    sandbox.sh("cuffc count.o tables.o && ./a.out").prints("3");
    sandbox.sh("cuffc weights.f90 tables.o && ./a.out").prints("2");
}

#[test]
fn a_launch_with_no_interface_links_only_with_a_kernel_that_agrees() {
    let sandbox = Sandbox::new();
    sandbox
        .write("set.cuf", "attributes(global) subroutine set(a, x)\nreal(8) :: a\nreal(8), value :: x\na = x\nend\n");
    let main = |call: &str| {
        sandbox.write("main.cuf", format!("real(8), device :: a_d\n{call}\nx = a_d\nprint '(f3.1)', x\nend\n"));
        sandbox.sh("cuffc -c main.cuf").succeeds();
    };
    sandbox.sh("cuffc -c set.cuf").succeeds();
    main("call set<<<1, 1>>>(a_d, 2d0)");
    sandbox.sh("cuffc main.o set.o && ./a.out").prints("2.0");
    main("call set<<<1, 1>>>(a_d, 2.0)");
    sandbox.sh("cuffc main.o set.o").fails().says("(device data, real(4) value)").says("(device data, real(8) value)");
    sandbox.sh("gfortran main.o set.o $(cuffc --libs)").fails().says("disagree on the arguments of the kernel set");
    main("call set(a_d, 2d0)");
    sandbox.sh("cuffc main.o set.o").fails().says("chevrons");
}

#[test]
fn c_cannot_define_a_second_variable_under_the_name_of_device_data() {
    let sandbox = Sandbox::new();
    sandbox.write("main.cuf", "module m\ninteger, device :: n\nbind(C, name='tally') :: n\nend module\nend\n");
    sandbox.write("tally.c", "int tally = 1;\n");
    sandbox.sh("cuffc -c main.cuf && gcc -c tally.c && cuffc main.o").succeeds();
    sandbox.sh("cuffc main.o tally.o").fails().says("multiple definition of `tally'");
}

/// Our runtime is shared between libraries, but under `-static-nvidia` each library's kernels are known only to its own CUDA.
#[test]
fn an_object_calls_cuda_itself_to_launch_its_kernels() {
    let sandbox = Sandbox::for_gpu();
    let script = "cuffc -O2 -gpu=cc90 -c maker.cuf user.cuf; nm --undefined-only user.o";
    sandbox
        .copy("tests/projects/plugins")
        .sh(script)
        .succeeds()
        .shows("U cudaLaunchKernel\n")
        .shows("U cudaLaunchKernelExC");
}
