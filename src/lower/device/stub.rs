//! The C function through which Fortran launches a kernel. Its arguments are those of [`crate::lower::abi`].
//!
//! Invariant: the fast variant is launched only after every array that the kernel can reach by name has been found
//! compact, and, where a parameter is `__restrict__`, apart from all that is written.

use std::collections::{BTreeSet, HashMap};

use super::choice;
use super::context::{Context, Reach};
use super::errors::Errors;
use super::gang_work::GangWork;
use super::given::{self, Restricted};
use super::linkage::preparation_name;
use super::names::{self, Names};
use super::parameters::{Form, KernelParameter, reduction_tag};
use super::requirements::Requirements;
use super::sizes::{Arithmetic, Size};
use super::stack_budget::{StackBudget, Uncounted};
use super::stored_row::StoredRow;
use super::types::TypeLowerer;
use crate::analysis::{Routine, own_symbols};
use crate::cpp::{
    self, BinaryOp, Cpp, CppType, Launcher, ModuleDatum, Parameter, Preparations, StackReservation, Statement, Stub,
    StubKind, braces, call, declare, identifier, template,
};
use crate::diag::Span;
use crate::ir::{CaptureRole, ParallelLoop, Program, Stmt, SymbolId, any_statement};
use crate::lower::abi;

/// All that a stub must know of its kernel.
pub struct LaunchedKernel<'a> {
    pub routine: Routine<'a>,
    /// Where errors point.
    pub heading: Span,
    pub namespace: &'a [String],
    pub name: &'a str,
    pub fortran_name: &'a str,
    pub stub_name: String,
    pub parameters: &'a [KernelParameter],
    pub has_variants: bool,
    pub stack: Option<StackBudget>,
    pub gang_work: Option<GangWork>,
    pub stored_row: Option<&'a StoredRow>,
    pub may_fault: bool,
}

pub enum Launch<'a> {
    Kernel { handle: String, prefixes: Option<Cpp>, is_weak: bool },
    Loop(&'a ParallelLoop),
}

/// The stub that launches a kernel.
pub fn launcher(
    context: &Context,
    kernel: LaunchedKernel,
    launch: Launch,
    required: &mut Requirements,
    errors: &mut Errors,
) -> Stub {
    let (program, reach) = (context.program, context.reach(kernel.routine));
    // Types are written in full, as the stub's names are not the kernel's.
    let mut names = Names::default();
    for name in Stub::OWN_NAMES.into_iter().chain([kernel.name]) {
        names.claim(name);
    }
    let mut types = TypeLowerer::new(program, kernel.heading, &mut names, required, errors);
    let mut passed = PassedArguments::default();
    passed.parameters.push(Parameter::new(CppType::named("cuf::Launch").constant().pointer(), "launch"));
    if let Launch::Loop(nest) = launch {
        passed.parameters.push(Parameter::new(CppType::Int64.constant().pointer(), "bounds"));
        passed.kept.push(call("cuf::copy_of", [identifier("bounds"), Cpp::Integer(3 * nest.loops.len() as i64)]));
        let marks = nest.captures.iter().map(|capture| Some((capture.symbol, abi::unread_mark(program, capture)?)));
        passed.unread_marks = marks.flatten().collect();
    }
    for parameter in kernel.parameters {
        passed.add(&mut types, parameter, context.program.checks_bounds);
    }

    if may_move_allocation(program, kernel.routine, &reach) {
        passed.declarations.push(Statement::plain(call("cuf::note_moved_allocation", [])));
    }

    let mut final_indices = Vec::new();
    if let Launch::Loop(nest) = launch {
        final_indices = passed.final_indices(nest);
        passed.check_apart(program, nest);
    }

    let has_choice = kernel.has_variants && choice::needs_general(context, kernel.routine, kernel.parameters);
    let description = kernel.description(has_choice);
    let (mut given, restricted) = passed.given(context, &mut types, &kernel, has_choice);
    let mut launched = description.clone();
    if let Launch::Kernel { prefixes: Some(prefixes), .. } = &launch {
        launched = launched.method("with_prefixes", [prefixes.clone()]);
    }
    if restricted != Restricted::All {
        launched = launched.method("restricting", [restricted.value()]);
    }
    if has_choice && choice::needs_allocatables_apart(context, kernel.routine) {
        launched = launched.method("fast_only_if", [call("cuf::allocatables_lie_apart", [the_launch()])]);
    }

    let mut stack = None;
    if let Some(budget) = &kernel.stack {
        let counted = size(&mut types, &passed.variables, &budget.counted_bytes);
        let uncounted = uncounted(budget.uncounted, has_choice, &launch);
        let room = call("cuf::reserve_stack", [identifier("kernel"), the_launch(), counted, uncounted]);
        stack = Some(StackReservation { kernel: launched, given, room });
        (launched, given) = (identifier("kernel"), identifier("given"));
        // The fast variant then has no way to the heap.
        if has_choice && budget.uncounted == Uncounted::Nothing {
            launched = launched.method("fast_only_if", [identifier("stack").member("is_enough")]);
        }
        passed.arguments.push(identifier("stack").member("bytes"));
    }

    let advice = match (&kernel.gang_work, kernel.stored_row) {
        (Some(work), _) => Some(gang_advice(&mut types, &passed.variables, work)),
        (None, Some(row)) => passed.variables.get(&row.array).map(|array| row.advice(array.clone())),
        (None, None) => None,
    };

    let mut arguments = match &launch {
        Launch::Kernel { .. } => vec![launched, the_launch(), given],
        Launch::Loop(_) => vec![launched, given],
    };
    arguments.extend(passed.arguments);
    let launcher = Launcher {
        parameters: passed.parameters,
        declarations: passed.declarations,
        stack,
        arguments,
        replay: replay(program, &kernel, passed.kept),
    };
    let kind = match launch {
        Launch::Kernel { handle, is_weak, .. } => StubKind::Kernel { launcher, handle, description, is_weak },
        Launch::Loop(nest) => StubKind::Loop {
            launcher,
            depth: nest.loops.len(),
            first_guarded_level: nest.first_guarded_level,
            final_indices,
            needs_arrays_apart: nest.needs_arrays_apart,
            advice,
            unread_marks: passed.unread_marks.into_iter().map(|(_, mark)| mark).collect(),
        },
    };
    let preparations = preparations(program, &reach, kernel.may_fault, required);
    let mut accessors: Vec<_> = kernel.parameters.iter().filter_map(|parameter| parameter.accessor.clone()).collect();
    accessors.extend(preparations.replicas.iter().map(|replica| replica.accessor.clone()));
    Stub { name: kernel.stub_name, accessors, preparations, kind }
}

fn gang_advice(types: &mut TypeLowerer, variables: &HashMap<SymbolId, Cpp>, work: &GangWork) -> Cpp {
    let mut each = |sizes: &[Size]| sizes.iter().map(|it| size(types, variables, it)).collect::<Vec<_>>();
    let trips = match work.trips.as_deref().map(&mut each) {
        None => identifier("cuf::unknown_trips"),
        Some(mut loops) if loops.len() == 1 => loops.remove(0),
        Some(loops) => call("cuf::longest", [braces(loops)]),
    };
    identifier("loop").method("give_each_gang", [trips].into_iter().chain(each(work.bytes.as_slice())))
}

/// Whether the kernel may give the memory of a component another name.
fn may_move_allocation(program: &Program, kernel: Routine, reach: &Reach) -> bool {
    let is_move = |stmt: &Stmt| program.moves_allocation(stmt);
    let mut bodies = reach.procedures.iter().map(|&scope| program[scope].body.as_slice()).chain([kernel.body]);
    let is_given_objects = || {
        let mut given = own_symbols(program, kernel.scope).into_iter().chain(reach.data.iter().copied());
        given.any(|symbol| program.variable(symbol).is_some_and(|it| program.has_allocatable_parts(it.ty)))
    };
    (!reach.externals.is_empty() || bodies.any(|body| any_statement(body, &is_move))) && is_given_objects()
}

/// A graph holds a kernel's parameters by value, so it has to call the stub again when module data has moved.
fn replay(program: &Program, kernel: &LaunchedKernel, kept: Vec<Cpp>) -> Option<Cpp> {
    let can_move = |parameter: &&KernelParameter| {
        program.variable(parameter.symbol).is_some_and(|variable| variable.allocatable || variable.pointer)
    };
    let accessors: Vec<_> =
        kernel.parameters.iter().filter(can_move).filter_map(|parameter| parameter.accessor.as_ref()).collect();
    if accessors.is_empty() {
        return None;
    }
    let accessors = braces(accessors.into_iter().map(identifier));
    Some(call("cuf::follow_in_graph", [the_launch(), accessors, identifier(&kernel.stub_name), braces(kept)]))
}

/// The host function that readies an external procedure.
pub fn preparation(
    program: &Program,
    reach: &Reach,
    name: String,
    residents: Vec<ModuleDatum>,
    may_fault: bool,
    required: &mut Requirements,
) -> Stub {
    let preparations = preparations(program, reach, may_fault, required);
    let accessors = residents.iter().chain(&preparations.replicas).map(|datum| datum.accessor.clone()).collect();
    Stub { name, accessors, preparations, kind: StubKind::Preparation { residents } }
}

fn preparations(program: &Program, reach: &Reach, may_fault: bool, required: &mut Requirements) -> Preparations {
    let mut replicas = Vec::new();
    for &constant in &reach.constants {
        required.include_home(program, constant);
        replicas.push(ModuleDatum {
            name: names::qualified(program, constant),
            accessor: abi::data_accessor(program, constant),
        });
    }
    if may_fault {
        required.headers.insert("cuf/fault.cuh");
    }
    let externals: BTreeSet<_> =
        reach.externals.iter().filter_map(|&callee| preparation_name(program, callee)).collect();
    Preparations { replicas, externals: externals.into_iter().collect(), may_fault }
}

fn the_launch() -> Cpp {
    identifier("launch").dereference()
}

impl LaunchedKernel<'_> {
    /// Its `cuf::Variants`.
    fn description(&self, has_choice: bool) -> Cpp {
        let mut name = self.name.to_owned();
        if Stub::OWN_NAMES.contains(&self.name) {
            name = [&["fortran".to_owned()], self.namespace, &[name]].concat().join("::");
        }
        let expander = match (self.has_variants, has_choice) {
            (true, true) => "CUF_VARIANTS",
            (true, false) => "CUF_FAST_VARIANT",
            (false, _) => "CUF_KERNEL",
        };
        let variants = call(expander, [identifier(&name)]);
        if name == self.fortran_name {
            variants
        } else {
            variants.method("named", [cpp::string(self.fortran_name.as_bytes())])
        }
    }
}

/// How a stub takes a kernel's parameters from Fortran, and hands them on.
#[derive(Default)]
struct PassedArguments {
    /// The stub's own.
    parameters: Vec<Parameter>,
    declarations: Vec<Statement>,
    /// What the kernel is given.
    arguments: Vec<Cpp>,
    /// What a graph keeps of each of the stub's own, after the first.
    kept: Vec<Cpp>,
    /// The stub's pointer for each, to its data or to its descriptor.
    variables: HashMap<SymbolId, Cpp>,
    /// For the results that only another file might read.
    unread_marks: Vec<(SymbolId, String)>,
}

impl PassedArguments {
    fn add(&mut self, types: &mut TypeLowerer, parameter: &KernelParameter, is_checked: bool) {
        let own = self.declare_variable(types, parameter);
        self.variables.insert(parameter.symbol, own.clone());
        let own = match self.unread_marks.iter().find(|(result, _)| *result == parameter.symbol) {
            Some((_, mark)) => call("cuf::unless_unread", [own, identifier(mark)]),
            None => own,
        };
        match parameter.form {
            Form::Value if parameter.is_optional => self.arguments.push(call("cuf::if_present", [own])),
            Form::Value if parameter.may_be_missing => self.arguments.push(call("cuf::value_if_any", [own])),
            Form::Value => self.arguments.push(own.dereference()),
            Form::Scalar | Form::Sequence => self.arguments.push(own),
            Form::Reduction { operator, is_on_device } => {
                let place = if is_on_device { "cuf::on_device" } else { "cuf::on_host" };
                self.arguments.push(template(place).with(reduction_tag(operator)).call([own]));
            }
            Form::LastValue { is_conditional: true, is_on_device } => {
                let place = if is_on_device { "cuf::on_device" } else { "cuf::on_host" };
                self.arguments.push(template(place).with(CppType::named("cuf::Last")).call([own]));
            }
            Form::LastValue { is_on_device, .. } => {
                self.arguments
                    .push(call(if is_on_device { "cuf::last_on_device" } else { "cuf::last_on_host" }, [own]));
            }
            Form::StubOnly => {}
            Form::Described { has_bounds, is_open_ended } => {
                self.arguments.push(call(if has_bounds { "cuf::origin" } else { "cuf::first" }, [own.clone()]));
                self.arguments.push(if is_open_ended && is_checked { call("cuf::unbounded", [own]) } else { own });
            }
        }
    }

    /// The kernel's `cuf::Given`, and which overlaps in it rule out the fast variant.
    fn given(
        &self,
        context: &Context,
        types: &mut TypeLowerer,
        kernel: &LaunchedKernel,
        has_choice: bool,
    ) -> (Cpp, Restricted) {
        let given = given::parameters(context, kernel.routine, kernel.parameters);
        let memory = || given.iter().filter(|parameter| parameter.is_memory());
        let has_pairs = has_choice && memory().count() > 1 && memory().any(|parameter| parameter.is_written);
        let restricted = if has_pairs { Restricted::of(context, kernel.routine, &given) } else { Restricted::All };
        let mut items = Vec::new();
        for parameter in &given {
            let Some(own) = self.variables.get(&parameter.symbol) else { continue };
            let mut extents = None;
            if has_pairs && restricted != Restricted::None {
                extents = given::declared_extents(context, kernel.routine, kernel.parameters, parameter)
                    .map(|extents| braces(extents.iter().map(|extent| size(types, &self.variables, extent))));
            }
            items.push(given::memory(context.program, parameter, own.clone(), extents));
        }
        (braces(items), restricted)
    }

    /// The statements that give the host's indices the values that they have after the nest.
    fn final_indices(&self, nest: &ParallelLoop) -> Vec<Statement> {
        let mut statements = Vec::new();
        for capture in &nest.captures {
            if let (CaptureRole::FinalIndex(level), Some(index)) = (capture.role, self.variables.get(&capture.symbol)) {
                let arguments = [Cpp::Integer(level as i64), index.clone()];
                statements.push(Statement::plain(identifier("loop").method("set_final_index", arguments)));
            }
        }
        statements
    }

    fn check_apart(&mut self, program: &Program, nest: &ParallelLoop) {
        for pair in &nest.must_be_apart {
            let mut arguments = vec![the_launch()];
            for capture in pair.iter().filter_map(|&position| nest.captures.get(position)) {
                arguments.extend(self.variables.get(&capture.symbol).cloned());
                arguments.push(cpp::string(program.fortran_in(nest.scope, &capture.host).as_bytes()));
            }
            self.declarations.push(Statement::plain(call("cuf::require_apart", arguments)));
        }
    }

    /// A pointer to the data, or for an array with a descriptor to its `cuf::Argument`.
    fn declare_variable(&mut self, types: &mut TypeLowerer, parameter: &KernelParameter) -> Cpp {
        let name = types.names.local(types.program, parameter.symbol);
        let is_const = !parameter.is_written && parameter.is_memory() || parameter.form == Form::Value;
        let element = types.element_type(parameter.ty, is_const);
        match (&parameter.form, &parameter.accessor) {
            (Form::Described { .. }, Some(accessor)) => {
                let descriptor =
                    template("cuf::module_array").with(element).with(parameter.rank).call([identifier(accessor)]);
                self.declarations.push(Statement::plain(declare(CppType::Auto, &name, descriptor)));
                return identifier(name).address_of();
            }
            (Form::Described { .. }, None) => {
                let ty = template("cuf::Argument").with(element).with(parameter.rank).into_type();
                self.parameters.push(Parameter::new(ty.pointer(), &name));
                self.kept.push(call("cuf::copy_of", [identifier(&name)]));
            }
            (_, Some(accessor)) => {
                let address = module_data(element.clone(), accessor);
                self.declarations.push(Statement::plain(declare(element.pointer(), &name, address)));
            }
            (form, None) => {
                self.parameters.push(Parameter::new(element.pointer(), &name));
                self.kept.push(match form {
                    Form::Value => call("cuf::copy_of", [identifier(&name)]),
                    // A replay sets nothing on the host.
                    Form::StubOnly
                    | Form::Reduction { is_on_device: false, .. }
                    | Form::LastValue { is_on_device: false, .. } => Cpp::NULL,
                    _ => identifier(&name),
                });
            }
        }
        identifier(name)
    }
}

/// The device address of a module variable.
fn module_data(element: CppType, accessor: &str) -> Cpp {
    template("cuf::module_data").with(element).call([identifier(accessor)])
}

fn size(types: &mut TypeLowerer, variables: &HashMap<SymbolId, Cpp>, whole: &Size) -> Cpp {
    let program = types.program;
    // What is not a parameter is `constant` data.
    let mut variable = |symbol: &SymbolId| match variables.get(symbol) {
        Some(own) => own.clone(),
        None => module_data(types.stored_type(*symbol), &abi::data_accessor(program, *symbol)),
    };
    match whole {
        Size::Constant(value) => Cpp::Integer(*value),
        Size::Value(symbol) => variable(symbol).dereference().cast_to(CppType::Int64),
        Size::LastSeen(symbol) => call("cuf::last_seen", [variable(symbol), the_launch()]),
        Size::Extent(symbol, dimension) => call("cuf::extent", [variable(symbol), Cpp::Integer((*dimension).into())]),
        Size::Negated(inner) => size(types, variables, inner).negate(),
        Size::NotNegative(inner) => call("cuf::not_negative", [size(types, variables, inner)]),
        Size::Arithmetic(operator, left, right) => {
            let operator = match operator {
                Arithmetic::Add => BinaryOp::Add,
                Arithmetic::Subtract => BinaryOp::Subtract,
                Arithmetic::Multiply => BinaryOp::Multiply,
                Arithmetic::Divide => BinaryOp::Divide,
            };
            size(types, variables, left).binary(operator, size(types, variables, right))
        }
        Size::Array { element_bytes, extents } => {
            let extents = braces(extents.iter().map(|extent| size(types, variables, extent)));
            call("cuf::stack_bytes", [Cpp::Integer(*element_bytes as i64), extents])
        }
        Size::Largest(sizes) => call("cuf::deepest", [braces(sizes.iter().map(|one| size(types, variables, one)))]),
    }
}

/// A `cuf::Uncounted`.
fn uncounted(what: Uncounted, has_choice: bool, launch: &Launch) -> Cpp {
    let is_fast = match launch {
        Launch::Kernel { .. } => identifier("kernel").method("suits_fast", [identifier("given")]),
        Launch::Loop(_) => identifier("loop").method("suits_fast", [identifier("kernel"), identifier("given")]),
    };
    let (nothing, arrays) = (identifier("cuf::Uncounted::nothing"), identifier("cuf::Uncounted::arrays"));
    match what {
        Uncounted::Nothing => nothing,
        Uncounted::CopiesOfStridedArrays if has_choice => is_fast.choose(nothing, arrays),
        Uncounted::CopiesOfStridedArrays | Uncounted::Arrays => arrays,
        Uncounted::Recursion => identifier("cuf::Uncounted::recursion"),
    }
}
