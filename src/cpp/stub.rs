//! The host functions through which Fortran reaches device code. Their fixed parts are in `templates/cuda`.

use super::declaration::Parameter;
use super::expr::Cpp;
use super::statement::Statement;

/// A C function that Fortran, or another stub, calls.
#[derive(Debug)]
pub struct Stub {
    pub name: String,
    /// The C functions through which it finds module data.
    pub accessors: Vec<String>,
    pub preparations: Preparations,
    pub kind: StubKind,
}

impl Stub {
    /// The variables that the templates declare.
    pub const OWN_NAMES: [&str; 6] = ["launch", "loop", "bounds", "kernel", "given", "stack"];
}

#[derive(Debug)]
pub enum StubKind {
    Kernel {
        launcher: Launcher,
        /// The name of the function that describes the kernel.
        handle: String,
        /// The value of its `cuf::Kernel`.
        description: Cpp,
        /// Other files may define the stub too.
        is_weak: bool,
    },
    Loop {
        launcher: Launcher,
        depth: usize,
        /// From this loop on, one with no trips still runs the body once.
        first_guarded_level: Option<usize>,
        /// They set the host's indices, even when there are no iterations.
        final_indices: Vec<Statement>,
        /// If its arrays overlap, one thread runs the iterations in order.
        needs_arrays_apart: bool,
        /// The call that tells the loop where it stores, or else how long its vector loops are and how much memory their lanes share.
        advice: Option<Cpp>,
        /// The weak symbols that it tests, to learn whether the program reads a module's variable.
        unread_marks: Vec<String>,
    },
    /// Readies an external device procedure for a launch, by telling it where its module data is.
    Preparation { residents: Vec<ModuleDatum> },
}

/// What must be done before a launch.
#[derive(Debug)]
pub struct Preparations {
    /// The file's copies of `constant` data, which are refreshed.
    pub replicas: Vec<ModuleDatum>,
    /// The preparations of the external procedures that are called.
    pub externals: Vec<String>,
    /// The kernel may stop the program, so it needs somewhere to say why.
    pub may_fault: bool,
}

impl Preparations {
    pub fn is_empty(&self) -> bool {
        self.replicas.is_empty() && self.externals.is_empty() && !self.may_fault
    }
}

/// A variable on the device that is set from a module variable.
#[derive(Debug)]
pub struct ModuleDatum {
    pub name: String,
    pub accessor: String,
}

/// What the stubs of kernels and of loops share.
#[derive(Debug)]
pub struct Launcher {
    pub parameters: Vec<Parameter>,
    /// They read descriptors, and find module data.
    pub declarations: Vec<Statement>,
    pub stack: Option<StackReservation>,
    /// Of the call that launches.
    pub arguments: Vec<Cpp>,
    /// The call that lets a graph launch again, if the kernel reaches module data that can move.
    pub replay: Option<Cpp>,
}

/// How the stub of a kernel that uses the stack makes room, before it launches.
#[derive(Debug)]
pub struct StackReservation {
    /// The values of the variables `kernel` and `given`, which both steps need.
    pub kernel: Cpp,
    pub given: Cpp,
    /// The call that reserves it.
    pub room: Cpp,
}
