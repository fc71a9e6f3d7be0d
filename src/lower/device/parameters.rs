//! What a kernel is given. Its own parameters and its stub's are both made from this.
//!
//! Invariant: a parameter is `__restrict__` only in the fast variant, and only where no other thread's write to it has
//! to be seen: never beside atomics, fences or `volatile`, and beside barriers only if nothing writes it. An
//! object that no store can reach is `__restrict__` in both variants.

use super::context::{Context, Reach};
use super::errors::Errors;
use super::layout::byte_size;
use super::representation::takes_address;
use crate::analysis::Routine;
use crate::cpp::CppType;
use crate::diag::Span;
use crate::ir::intrinsics::Sync;
use crate::ir::{Capture, CaptureRole, ParallelLoop, Program, ReduceOp, Role, Shape, SymbolId, Type, Variable};
use crate::lower::abi::{self, Passing};
use crate::sema::fold;

/// Room for a loop's own parameters.
const RESERVED_BYTES: u64 = 320;
/// What fits a kernel's parameters with every toolkit and GPU.
const PARAMETER_BYTES: u64 = 4096 - RESERVED_BYTES;
/// What fits from CUDA 12.1 and compute capability 7.0 on. `cuf/launch.cuh` knows the toolkit, and checks that.
const MOST_PARAMETER_BYTES: u64 = 32764 - RESERVED_BYTES;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Value,
    /// The device address of a scalar.
    Scalar,
    /// The device address of an array whose bounds are declared.
    Sequence,
    /// An array with a descriptor, which gives its lower bounds too or not.
    Described {
        has_bounds: bool,
        is_open_ended: bool,
    },
    Reduction {
        operator: ReduceOp,
        is_on_device: bool,
    },
    /// Where a loop leaves the last value of a private scalar.
    LastValue {
        is_conditional: bool,
        is_on_device: bool,
    },
    /// The stub has the address of a host scalar, and the kernel is given nothing.
    StubOnly,
}

#[derive(Clone, Debug)]
pub struct KernelParameter {
    pub symbol: SymbolId,
    pub form: Form,
    /// The accessor of module data. The others are arguments of the stub.
    pub accessor: Option<String>,
    pub ty: Type,
    pub rank: u8,
    pub is_written: bool,
    /// Its own bytes stay as they are, whatever the kernel stores through its components.
    pub is_unchanged_object: bool,
    pub is_optional: bool,
    /// A value whose address may be null, if the loop does not use it.
    pub may_be_missing: bool,
    /// The fast variant takes so many of its leading dimensions to be contiguous, to pass sections without a copy.
    pub contiguous_dimensions: u8,
    /// Another parameter is the same variable, and one of the two is written.
    pub has_twin: bool,
}

impl KernelParameter {
    fn new(context: &Context, routine: Routine, symbol: SymbolId, variable: &Variable, form: Form) -> Self {
        KernelParameter {
            symbol,
            form,
            accessor: None,
            ty: variable.ty,
            rank: variable.shape.rank(),
            is_written: context.usage(routine).writes(symbol),
            is_unchanged_object: context.unchanged_objects(routine).contains(&symbol),
            is_optional: variable.optional,
            may_be_missing: false,
            has_twin: false,
            contiguous_dimensions: context.frame(routine).contiguous_dimensions(symbol),
        }
    }

    /// Whether it is `__restrict__` in the fast variant of a kernel that reaches this.
    pub fn is_unaliased(&self, reach: &Reach) -> bool {
        self.is_memory()
            && !self.has_twin
            && !reach.behaviour.follows_pointers
            && (reach.behaviour.sync == Sync::None || reach.behaviour.sync == Sync::Barrier && !self.is_written)
    }

    pub fn is_memory(&self) -> bool {
        matches!(self.form, Form::Scalar | Form::Sequence | Form::Described { .. })
    }
}

/// The type by which `cuf/loop/reduce.cuh` knows an operator.
pub fn reduction_tag(operator: ReduceOp) -> CppType {
    CppType::named(match operator {
        ReduceOp::Sum => "cuf::Sum",
        ReduceOp::Product => "cuf::Product",
        ReduceOp::Max => "cuf::Max",
        ReduceOp::Min => "cuf::Min",
        ReduceOp::Iand => "cuf::Iand",
        ReduceOp::Ior => "cuf::Ior",
        ReduceOp::Ieor => "cuf::Ieor",
        ReduceOp::And => "cuf::And",
        ReduceOp::Or => "cuf::Or",
        ReduceOp::Eqv => "cuf::Eqv",
        ReduceOp::Neqv => "cuf::Neqv",
    })
}

fn form(passing: Passing, variable: &Variable) -> Form {
    match passing {
        Passing::HostValue => Form::Value,
        _ if variable.shape.rank() == 0 => Form::Scalar,
        Passing::DeviceAddress => Form::Sequence,
        Passing::Descriptor => {
            Form::Described { has_bounds: matches!(variable.shape, Shape::Deferred(_)), is_open_ended: false }
        }
    }
}

pub fn of_dummies(
    context: &Context,
    routine: Routine,
    kernel: SymbolId,
    dummies: &[SymbolId],
    errors: &mut Errors,
) -> Vec<KernelParameter> {
    let (program, usage) = (context.program, context.usage(routine));
    let mut parameters = Vec::new();
    for &dummy in dummies {
        let span = program[dummy].span;
        let Some(variable) = program.variable(dummy) else {
            errors.refuse(span, "a dummy procedure", "choose between the procedures with `select case`");
            continue;
        };
        let form = form(abi::dummy_passing(program, kernel, dummy), variable);
        let is_array_value = variable.by_value && variable.shape.rank() > 0;
        if is_array_value || variable.polymorphic || matches!(variable.shape, Shape::AssumedRank) {
            let what = "a kernel's dummy that is polymorphic, assumed-rank, or an array with `value`";
            errors.refuse(span, what, "declare it as a plain scalar or array");
        }
        if form == Form::Sequence && !takes_address(variable) && usage.referenced.contains(&dummy) {
            errors.refuse(span, "an assumed-shape dummy of a `bind(C)` kernel", "make it assumed-size");
        }
        parameters.push(KernelParameter::new(context, routine, dummy, variable, form));
    }
    parameters
}

/// The captures of a loop, and then the module data that it reaches through calls. One variable may be among both.
pub fn of_loop(context: &Context, nest: &ParallelLoop, errors: &mut Errors) -> Vec<KernelParameter> {
    let mut captures = of_captures(context, nest, errors);
    let mut module_data = of_module_data(context, Routine::of_loop(nest));
    for captured in captures.iter_mut().filter(|captured| captured.is_memory()) {
        let host = nest.captures.iter().find(|it| it.symbol == captured.symbol).and_then(|it| it.host.root());
        for data in module_data.iter_mut().filter(|data| Some(data.symbol) == host) {
            if captured.is_written || data.is_written {
                (captured.has_twin, data.has_twin) = (true, true);
            }
        }
    }
    captures.extend(module_data);
    captures
}

fn of_captures(context: &Context, nest: &ParallelLoop, errors: &mut Errors) -> Vec<KernelParameter> {
    let program = context.program;
    let mut parameters = Vec::new();
    for capture in &nest.captures {
        let Some(variable) = program.variable(capture.symbol) else {
            errors.internal(capture.host.span, "a loop captures something that is not a variable");
            continue;
        };
        let passing = abi::capture_passing(capture);
        let form = match capture.role {
            CaptureRole::Reduction(operator) => {
                Form::Reduction { operator, is_on_device: passing == Passing::DeviceAddress }
            }
            CaptureRole::Array => Form::Described { has_bounds: true, is_open_ended: is_of_any_size(program, capture) },
            CaptureRole::LastValue { is_set, .. } => {
                Form::LastValue { is_conditional: is_set.is_some(), is_on_device: passing == Passing::DeviceAddress }
            }
            CaptureRole::FinalIndex(_) | CaptureRole::Address => Form::StubOnly,
            CaptureRole::Value | CaptureRole::Reference => form(passing, variable),
        };
        let parameter = KernelParameter::new(context, Routine::of_loop(nest), capture.symbol, variable, form);
        let may_be_missing = capture.may_be_unused && abi::may_be_null(program, &capture.host);
        parameters.push(KernelParameter { may_be_missing, ..parameter });
    }
    parameters
}

/// Old code declares a dummy of any size as `a(*)` or `a(1)`.
fn is_of_any_size(program: &Program, capture: &Capture) -> bool {
    let Some(host) = capture.host.whole().and_then(|symbol| program.variable(symbol)) else { return false };
    match &host.shape {
        Shape::AssumedSize { .. } => true,
        Shape::Explicit(bounds) if matches!(host.role, Role::Dummy) => {
            bounds.last().is_some_and(|last| fold::integer(program, &last.upper) == Some(1))
        }
        _ => false,
    }
}

/// The module variables in device memory that a routine reaches.
pub fn of_module_data(context: &Context, routine: Routine) -> Vec<KernelParameter> {
    let program = context.program;
    let mut parameters = Vec::new();
    for &symbol in &context.reach(routine).data {
        let Some(variable) = program.variable(symbol) else { continue };
        let passing =
            if matches!(variable.shape, Shape::Deferred(_)) { Passing::Descriptor } else { Passing::DeviceAddress };
        let parameter = KernelParameter::new(context, routine, symbol, variable, form(passing, variable));
        parameters.push(KernelParameter { accessor: Some(abi::data_accessor(program, symbol)), ..parameter });
    }
    parameters
}

/// What `-Minfo` says of a kernel's objects.
pub fn object_notes(context: &Context, kernel: Routine) -> Vec<String> {
    let note = |&object: &SymbolId| {
        format!(
            "The bounds and scalars of {} are loaded once, as no store can reach them.",
            context.program[object].name
        )
    };
    let mut notes: Vec<_> = context.unchanged_objects(kernel).iter().map(note).collect();
    let components = context.unwritten_components(kernel);
    let names: Vec<_> = components.iter().map(|&component| context.program[component].name.as_str()).collect();
    if !names.is_empty() {
        notes.push(format!(
            "Loads of the components {} need not wait for stores, as none reaches them.",
            names.join(", ")
        ));
    }
    notes
}

/// In which variants the bounds of the arrays must travel through device memory, as they do not fit the parameters.
#[derive(Clone, Copy, PartialEq)]
pub enum Spill {
    Never,
    /// The fast variant's bounds take half the room.
    UnlessFast,
    Always,
}

/// `heading` is where an error points.
pub fn spill(program: &Program, parameters: &[KernelParameter], heading: Span, errors: &mut Errors) -> Spill {
    // An array has its address, its bounds and strides, and a flag. Spilled, it has two addresses, or 16 bytes.
    let bytes = |index_bytes: u64| {
        let each = parameters.iter().map(|parameter| match parameter.form {
            Form::Value => byte_size(program, parameter.ty).next_multiple_of(8),
            Form::Described { has_bounds, .. } => {
                let indices = u64::from(parameter.rank) * if has_bounds { 3 } else { 2 };
                8 + (indices * index_bytes + 1).next_multiple_of(8)
            }
            Form::LastValue { is_conditional: false, .. } => 16,
            Form::Reduction { .. } | Form::LastValue { .. } => 32,
            Form::StubOnly => 0,
            Form::Scalar | Form::Sequence => 8,
        });
        each.sum::<u64>()
    };
    let (general, fast, spilled) = (bytes(8), bytes(4), bytes(0));
    if spilled > MOST_PARAMETER_BYTES {
        let what = format!("a kernel with {spilled} bytes of arguments, where {MOST_PARAMETER_BYTES} fit");
        errors.refuse(heading, what, "keep large objects in device memory, and pass them without `value`");
    }
    if general <= PARAMETER_BYTES {
        Spill::Never
    } else if fast <= PARAMETER_BYTES {
        Spill::UnlessFast
    } else {
        Spill::Always
    }
}
