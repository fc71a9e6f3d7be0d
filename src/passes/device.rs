//! The passes that rewrite one device routine at a time, for the C++ printer.
//!
//! Invariant: they run after the host side of a file has been lowered, which must see an `attributes(host, device)`
//! procedure as it was written. A routine of a stored interface goes through them only once its code is needed.

use std::collections::HashSet;

use super::facts::Facts;
use super::monitor::Monitor;
use super::rewriter::DeviceRoutine;
use super::verify::{Postcondition, postconditions};
use super::{allocation, copy_arguments, initial_values, lanes, optimise, scalarise, vector};
use crate::analysis::{Analysis, Summaries, calls};
use crate::diag::{Diagnostic, SourceId};
use crate::ir::{ParallelLoop, Program, ScopeId, ScopeKind, Stmt, StmtKind};

struct Pass {
    /// What `cuf2cu dump` calls it.
    name: &'static str,
    /// Gives a routine's new body.
    run: fn(&mut DeviceRoutine, Vec<Stmt>) -> Vec<Stmt>,
    ensures: Option<Postcondition>,
}

/// In the order in which they run.
const PASSES: &[Pass] = &[
    Pass { name: "vector-loops", run: vector::run, ensures: Some(postconditions::no_lane_left_out) },
    Pass { name: "initial-values", run: initial_values::run, ensures: None },
    Pass { name: "lanes-operands", run: lanes::hoist_operands, ensures: None },
    Pass { name: "allocation", run: allocation::run, ensures: Some(postconditions::no_allocating_call) },
    Pass { name: "scalarise", run: scalarise::run, ensures: Some(postconditions::no_array_syntax) },
    Pass { name: "copy-arguments", run: copy_arguments::run, ensures: Some(postconditions::no_strided_sequence) },
    Pass { name: "lanes-masks", run: lanes::add_masks, ensures: Some(postconditions::no_missing_mask) },
    Pass { name: "unroll", run: optimise::unroll, ensures: None },
    Pass { name: "load-ahead", run: optimise::load_ahead, ensures: None },
    Pass { name: "load-first", run: optimise::load_first, ensures: None },
];

/// The names of the states that a device routine's IR goes through.
pub fn routine_stages() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|pass| pass.name)
}

/// Remembers which routines have been rewritten.
pub struct DevicePasses {
    pub monitor: Monitor,
    summaries: Summaries,
    done: HashSet<ScopeId>,
}

impl DevicePasses {
    pub fn new(monitor: Monitor) -> Self {
        DevicePasses { monitor, summaries: Summaries::default(), done: HashSet::new() }
    }

    /// Rewrites the kernels, device procedures and parallel loops of a file, and all that they call.
    pub fn file(&mut self, program: &mut Program, file: SourceId) -> Vec<Diagnostic> {
        let scopes = program.scopes_of(file);
        self.rewrite_reached(program, scopes)
    }

    /// Rewrites the procedures that a module's header holds, and all that they call.
    pub fn module(&mut self, program: &mut Program, module: ScopeId) -> Vec<Diagnostic> {
        let mut procedures = program[module].children.clone();
        procedures.retain(|&scope| program[scope].target.is_device_procedure());
        let contained: Vec<_> = procedures.iter().flat_map(|&scope| &program[scope].children).copied().collect();
        procedures.extend(contained.into_iter().filter(|&scope| program[scope].target.is_device_procedure()));
        self.rewrite_reached(program, procedures)
    }

    fn rewrite_reached(&mut self, program: &mut Program, mut pending: Vec<ScopeId>) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        while let Some(scope) = pending.pop() {
            if !self.done.insert(scope) {
                continue;
            }
            if !program[scope].target.runs_on_device() {
                let mut body = std::mem::take(&mut program[scope].body);
                each_parallel_loop(&mut body, &mut |nest| {
                    pending.extend(callees(program, nest.scope, &nest.body));
                    diagnostics.extend(self.rewrite(program, nest.scope, Some(nest)));
                });
                program[scope].body = body;
            } else if program[scope].kind == ScopeKind::Procedure {
                pending.extend(callees(program, scope, &program[scope].body));
                diagnostics.extend(self.rewrite(program, scope, None));
            }
        }
        diagnostics
    }

    fn rewrite(
        &mut self,
        program: &mut Program,
        scope: ScopeId,
        mut nest: Option<&mut ParallelLoop>,
    ) -> Vec<Diagnostic> {
        // A caller must know whether its lanes can share a call, and what the callee does as it was written.
        let mut shared = callees(program, scope, nest.as_ref().map_or(&program[scope].body, |nest| &nest.body));
        shared.retain(|&callee| vector::is_vector_routine(program, callee));
        let diagnostics = self.rewrite_reached(program, shared);
        if nest.is_none() && vector::is_vector_routine(program, scope) {
            Analysis::new(program, &self.summaries).summary(scope);
        }
        // This also sums up a recursive procedure, which may be asked about while its body is away.
        let facts = match &nest {
            Some(nest) => Facts::of(program, &self.summaries, &nest.body, &nest.captures),
            None => Facts::of(program, &self.summaries, &program[scope].body, &[]),
        };
        let mut body = std::mem::take(body_of(program, scope, nest.as_deref_mut()));
        let mut routine = DeviceRoutine { program, scope, nest, facts, diagnostics };
        for (done, pass) in (1..).zip(PASSES) {
            body = (pass.run)(&mut routine, body);
            let ensured = PASSES[..done].iter().filter_map(|pass| pass.ensures);
            self.monitor.after_routine(pass.name, &mut routine, &body, ensured);
        }
        *body_of(routine.program, scope, routine.nest) = body;
        routine.diagnostics
    }
}

fn body_of<'a>(program: &'a mut Program, scope: ScopeId, nest: Option<&'a mut ParallelLoop>) -> &'a mut Vec<Stmt> {
    match nest {
        Some(nest) => &mut nest.body,
        None => &mut program[scope].body,
    }
}

fn each_parallel_loop(body: &mut [Stmt], visit: &mut dyn FnMut(&mut ParallelLoop)) {
    for stmt in body {
        if let StmtKind::ParallelLoop(nest) = &mut stmt.kind {
            visit(nest);
        }
        for nested in stmt.bodies_mut() {
            each_parallel_loop(nested, visit);
        }
    }
}

/// The definitions of the device procedures that a routine calls, in its statements and in its declarations.
fn callees(program: &Program, scope: ScopeId, body: &[Stmt]) -> Vec<ScopeId> {
    let definitions =
        calls(program, scope, body).into_iter().filter_map(|call| program.procedure(call.procedure?)?.scope);
    definitions.filter(|&scope| program[scope].target.is_device_procedure()).collect()
}
