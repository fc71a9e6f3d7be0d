//! Which variants of a kernel are compiled.
//!
//! Invariant: the general variant is left out only if the declarations show that every launch suits the fast one. The
//! fast one may be left out at any time, as the general one is right for all arguments.

use std::collections::HashSet;

use super::context::Context;
use super::layout::is_indirect;
use super::parameters::{Form, KernelParameter};
use super::variant::Variant;
use crate::analysis::Routine;
use crate::ir::{
    Counter, ExprKind, ParallelLoop, Program, Role, Shape, Space, Stmt, StmtKind, Subscript, SymbolId, Tuning, Type,
    Variable, any_statement,
};
use crate::sema::fold;

/// An offset, a bound or a number of iterations up to this leaves room in 32 bits for any sum that a kernel makes of it.
const SMALL: i128 = 1 << 29;

/// `Inherited` if the kernel is a template, because its fast variant would be faster.
pub fn variant(context: &Context, routine: Routine, parameters: &[KernelParameter]) -> Variant {
    let program = context.program;
    let is_automatic = |&symbol: &SymbolId| {
        program
            .variable(symbol)
            .is_some_and(|variable| matches!((&variable.role, &variable.shape), (Role::Local, Shape::Explicit(_))))
            && fold::fixed_count(program, symbol).is_none()
    };
    let gains = program[routine.scope].symbols.iter().any(is_automatic)
        || arrays_gain_from_fast(context, routine, parameters)
        || loads_ahead(routine)
        || !context.unwritten_components(routine).is_empty();
    // Checked code is slow anyway, and compiles in half the time with one variant.
    if gains && !context.program.checks_bounds { Variant::Inherited } else { Variant::General }
}

/// Whether the fast variant takes the allocatable components of objects to lie apart.
pub fn needs_allocatables_apart(context: &Context, routine: Routine) -> bool {
    let loads_components =
        |stmt: &Stmt| matches!(stmt.tuning.as_deref(), Some(Tuning::LoadsAhead { of_components: true, .. }));
    !context.unwritten_components(routine).is_empty() || any_statement(routine.body, &loads_components)
}

/// Only the fast variant does so.
fn loads_ahead(routine: Routine) -> bool {
    any_statement(routine.body, &|stmt| matches!(stmt.tuning.as_deref(), Some(Tuning::LoadsAhead { .. })))
}

/// A plain vector, such as `x(n)`, is indexed alike in both variants. It gains only from `__restrict__`.
fn arrays_gain_from_fast(context: &Context, routine: Routine, parameters: &[KernelParameter]) -> bool {
    let reach = context.reach(routine);
    let is_plain = |array: &KernelParameter| {
        array.form == Form::Sequence && array.rank == 1 && !matches!(array.ty, Type::Complex(_))
    };
    let memory: Vec<_> = parameters.iter().filter(|parameter| parameter.is_memory()).collect();
    let has_restricted_pair = memory.len() > 1 && memory.iter().any(|parameter| parameter.is_unaliased(&reach));
    let has_arrays = parameters.iter().any(|parameter| parameter.rank > 0);
    has_arrays
        && (routine.nest.is_some()
            || has_restricted_pair
            || reach.takes_stack
            || reach.gains_from_variants
            || memory.iter().any(|parameter| parameter.rank > 0 && !is_plain(parameter)))
}

/// Whether some launch may have arrays that are strided, overlapping or very large, or a great many iterations.
pub fn needs_general(context: &Context, routine: Routine, parameters: &[KernelParameter]) -> bool {
    let program = context.program;
    let mut owners = HashSet::new();
    for parameter in parameters.iter().filter(|parameter| parameter.is_memory()) {
        let capture = routine.nest.iter().flat_map(|nest| &nest.captures).find(|it| it.symbol == parameter.symbol);
        let owner = match capture {
            Some(capture) if capture.host.space == Space::Mapped => None,
            Some(capture) => capture.host.whole(),
            None => Some(parameter.symbol),
        };
        if !owner.is_some_and(|owner| has_small_storage_of_its_own(program, owner) && owners.insert(owner)) {
            return true;
        }
    }
    // Only the general variant can go on when the stack is too small, or when allocatables overlap.
    context.reach(routine).takes_stack
        || needs_allocatables_apart(context, routine)
        || routine.nest.is_some_and(|nest| !has_small_bounds(program, nest) && !subscripts_an_array(nest))
}

fn has_small_storage_of_its_own(program: &Program, symbol: SymbolId) -> bool {
    let is_its_own = |variable: &Variable| {
        matches!(variable.role, Role::Local | Role::Module)
            && matches!(variable.space, Space::Device | Space::Managed)
            && !(is_indirect(variable) || variable.shares_storage || variable.has_c_name || variable.declared.is_some())
            // The fast variant wants these better aligned than Fortran promises.
            && !matches!(variable.ty, Type::Complex(_))
    };
    if !program.variable(symbol).is_some_and(is_its_own) || fold::fixed_count(program, symbol).is_none() {
        return false;
    }
    // Offsets may be counted from where the element (0, 0, ...) would be.
    let (mut stride, mut reach) = (1, 0);
    for (lower, upper) in fold::bounds(program, symbol).unwrap_or_default() {
        let extent = (i128::from(upper) - i128::from(lower) + 1).max(1);
        reach += (i128::from(lower).abs() + extent) * stride;
        stride *= extent;
        if reach > SMALL {
            return false;
        }
    }
    true
}

fn constant_step(program: &Program, counter: &Counter) -> Option<i64> {
    counter.step.as_ref().map_or(Some(1), |step| fold::integer(program, step))
}

fn has_small_bounds(program: &Program, nest: &ParallelLoop) -> bool {
    let mut iterations = 1;
    for counter in &nest.loops {
        let bounds = [&counter.start, &counter.end].map(|bound| fold::integer(program, bound));
        let ([Some(start), Some(end)], Some(step)) = (bounds, constant_step(program, counter)) else { return false };
        let [start, end, step] = [start, end, step].map(i128::from);
        iterations *= (end - start).abs() + 1;
        if [start, end, step, iterations].iter().any(|value| value.abs() > SMALL) {
            return false;
        }
    }
    true
}

/// Whether each iteration stores to a captured array with all the indices as subscripts. There can then be no more
/// iterations than that array has elements, and `cuf/loop.cuh` stops a program that asks for far more.
fn subscripts_an_array(nest: &ParallelLoop) -> bool {
    let has_every_index = |subscripts: &[Subscript]| {
        nest.loops.iter().all(|counter| {
            subscripts.iter().any(|it| matches!(it, Subscript::Index(index) if index.whole() == Some(counter.index)))
        })
    };
    if nest.first_guarded_level.is_some() || nest.loops.iter().any(|counter| counter.step.is_some()) {
        return false;
    }
    for stmt in &nest.body {
        let StmtKind::Assign { target, .. } = &stmt.kind else { return false };
        if let ExprKind::Index { base, subscripts } = &target.kind
            && nest.captures.iter().any(|capture| base.whole() == Some(capture.symbol))
            && has_every_index(subscripts)
        {
            return true;
        }
    }
    false
}
