//! Kernels, each with its stub.
//!
//! Invariant: a kernel is written once. It is a template exactly when the fast variant would differ from the general.

use super::context::Context;
use super::errors::Errors;
use super::function::{DeviceProcedure, heading};
use super::lowerer::Lowerer;
use super::names::{self, Names};
use super::requirements::Lowered;
use super::stub::{self, Launch, LaunchedKernel};
use super::variant::Variant;
use super::{choice, parameters};
use crate::analysis::Routine;
use crate::cpp::{Cpp, CppType, FunctionHead, KernelAttribute, Specifier, Stub, boolean, braces};
use crate::ir::{Procedure, ScopeKind, Target};
use crate::lower::abi;

/// A kernel's definition, or for an interface body the declaration of a `bind(C)` kernel.
pub fn lower(context: &Context, DeviceProcedure { scope, symbol, procedure }: DeviceProcedure) -> (Lowered, Stub) {
    let program = context.program;
    let (routine, heading) = (Routine::procedure(program, scope), heading(program, scope));
    let is_defined = program[scope].kind == ScopeKind::Procedure;
    // Its parameters are then its dummies and no more.
    let is_c = procedure.binding_label.is_some();

    let mut errors = Errors::default();
    let mut parameters = parameters::of_dummies(context, routine, symbol, &procedure.dummies, &mut errors);
    let mut variant = Variant::General;
    if is_c {
        // Every declaration of it must agree, and C's has no `const`.
        for parameter in &mut parameters {
            parameter.is_written = true;
        }
        if let Some(&data) = context.reach(routine).data.first() {
            let what = format!("using the module variable '{}' in a `bind(C)` kernel", program[data].name);
            errors.refuse(heading, what, "pass it as an argument, or leave out `bind(C)`");
        }
    } else {
        parameters.extend(parameters::of_module_data(context, routine));
        variant = choice::variant(context, routine, &parameters);
    }

    let namespace = if is_defined { names::outer_namespace(program, scope) } else { Vec::new() };
    let mut this = Lowerer::new(context, routine, Names::within(namespace.clone()), heading, variant);
    this.errors = errors;
    this.name_first(procedure.dummies.iter().copied());
    this.name_scope(scope);
    let mut declared = this.receive_parameters(&parameters).declared;
    if is_defined {
        this.declare_all(&context.reach(routine).data);
        this.declare_scope(scope);
        this.body_until(routine.body, Some(program[scope].end));
    }
    let stack = if is_c {
        this.start_with_empty_stack();
        None
    } else {
        this.receive_stack(routine, &parameters, false, &mut declared)
    };

    let name = procedure.binding_label.clone().unwrap_or_else(|| names::escape(&program[symbol].name));
    let kernel = LaunchedKernel {
        routine,
        heading,
        namespace: &namespace,
        name: &name,
        fortran_name: &program[symbol].name,
        stub_name: abi::kernel_stub(program, symbol),
        parameters: &parameters,
        has_variants: variant == Variant::Inherited,
        stack,
        gang_work: None,
        stored_row: None,
        may_fault: this.reaches_fault(),
    };
    let launch = Launch::Kernel {
        handle: abi::kernel_handle(program, symbol),
        prefixes: prefixes(procedure),
        is_weak: !is_defined,
    };
    let stub = stub::launcher(context, kernel, launch, &mut this.required, &mut this.errors);

    let specifiers: &[_] = if is_c { &[Specifier::ExternC, Specifier::Global] } else { &[Specifier::Global] };
    let head = FunctionHead {
        attributes: attributes(procedure),
        ..FunctionHead::new(specifiers, CppType::Void, name, declared)
    };
    (this.finish_procedure(head), stub)
}

fn attributes(procedure: &Procedure) -> Vec<KernelAttribute> {
    let mut attributes = Vec::new();
    if !procedure.launch_bounds.is_empty() {
        // The third bound, on the blocks of a cluster, is a hint that only the newest compilers know.
        attributes.push(KernelAttribute::LaunchBounds(procedure.launch_bounds.iter().take(2).copied().collect()));
    }
    if !procedure.cluster_dims.is_empty() {
        attributes.push(KernelAttribute::ClusterDims(procedure.cluster_dims.iter().take(3).copied().collect()));
    }
    attributes
}

/// The kernel's `cuf::Prefixes`, if it has any.
fn prefixes(procedure: &Procedure) -> Option<Cpp> {
    let is_cooperative = procedure.target == Target::GridGlobal;
    if !is_cooperative && procedure.launch_bounds.is_empty() && procedure.cluster_dims.is_empty() {
        return None;
    }
    let threads = procedure.launch_bounds.first().copied().unwrap_or(1024).clamp(1, 1024);
    let cluster = (0..3).map(|axis| Cpp::Integer(procedure.cluster_dims.get(axis).copied().unwrap_or(1).max(1)));
    Some(braces([boolean(is_cooperative), Cpp::Integer(threads), braces(cluster)]))
}
