//! Outlines each loop that a directive sends to the device into a [`ParallelLoop`].
//!
//! Invariant: the loop gives what running its iterations in order gives, up to the order of a reduction, or it is
//! refused. Only where a dependence is unknown is the directive taken as the user's promise that there is none.
//!
//! 1. `scalars` finds the host scalars that the nest changes, and whether the host reads them afterwards.
//! 2. Each becomes a local of the loop. `clauses` makes one exception to the invariant, for a `reduce` clause.
//! 3. `schedule` maps as many loops to threads as `nest` and the dependences allow, and `roles` says what each scalar is.
//!    `inner_loop` may add one that the directive leaves out, or that `sections` has made of array syntax.
//! 4. `results` adds the code that takes their values in and out.
//! 5. `capture` makes a parameter of all else that the body names of its host.

mod capture;
mod clauses;
mod host_names;
mod inner_loop;
mod nest;
mod promises;
mod results;
mod roles;
mod scalars;
mod schedule;
mod sections;
mod warnings;

use std::collections::HashMap;

pub use host_names::HostNames;
pub use roles::{FinalValue, Iteration, ScalarRole};
use scalars::HostScalars;
pub use scalars::{Local, Scalar, localise};

use crate::analysis::{Analysis, Liveness, Summaries};
use crate::diag::{Diagnostic, SourceId, Span};
use crate::ir::openacc::VectorLoops;
use crate::ir::{DirectedLoop, Extents, ParallelLoop, Program, Stmt, StmtId, StmtKind, any_statement, walk_statements};

pub fn run(program: &mut Program, file: SourceId) -> Vec<Diagnostic> {
    // Only array syntax is checked for shapes that conform.
    if !program.checks_bounds {
        write_sections_as_loops(program, file);
    }
    let summaries = Summaries::default();
    let (mut procedures, mut scalars) = (Vec::new(), HashMap::new());
    // What the host reads afterwards is asked for all loops first, as it needs the other loops as they were written.
    let analysis = Analysis::new(program, &summaries);
    let mut liveness = Liveness::new(analysis, file);
    for procedure in program.scopes_of(file) {
        let known = scalars.len();
        walk_statements(&program[procedure].body, &mut |stmt| {
            if let StmtKind::DirectedLoop(directed) = &stmt.kind {
                scalars.insert(stmt.id, HostScalars::of(analysis, &mut liveness, procedure, stmt.id, directed));
            }
        });
        if scalars.len() > known {
            procedures.push(procedure);
        }
    }
    let mut outliner = Outliner { program, summaries, scalars, diagnostics: Vec::new() };
    for procedure in procedures {
        let mut body = std::mem::take(&mut outliner.program[procedure].body);
        outliner.body(&mut body);
        outliner.program[procedure].body = body;
    }
    outliner.diagnostics
}

fn write_sections_as_loops(program: &mut Program, file: SourceId) {
    let summaries = Summaries::default();
    for procedure in program.scopes_of(file) {
        if any_statement(&program[procedure].body, &|stmt| matches!(stmt.kind, StmtKind::DirectedLoop(_))) {
            let mut body = std::mem::take(&mut program[procedure].body);
            sections::write_as_loops(program, &summaries, &mut body);
            program[procedure].body = body;
        }
    }
}

struct Outliner<'a> {
    program: &'a mut Program,
    summaries: Summaries,
    scalars: HashMap<StmtId, Result<HostScalars, Vec<Diagnostic>>>,
    diagnostics: Vec<Diagnostic>,
}

impl Outliner<'_> {
    fn body(&mut self, body: &mut [Stmt]) {
        for stmt in body {
            if !matches!(stmt.kind, StmtKind::DirectedLoop(_)) {
                for nested in stmt.bodies_mut() {
                    self.body(nested);
                }
            } else if let StmtKind::DirectedLoop(directed) = std::mem::replace(&mut stmt.kind, StmtKind::Continue) {
                match self.outline(*directed, stmt.id, stmt.span) {
                    Ok(outlined) => stmt.kind = StmtKind::ParallelLoop(Box::new(outlined)),
                    Err(errors) => self.diagnostics.extend(errors),
                }
            }
        }
    }

    fn outline(&mut self, mut directed: DirectedLoop, id: StmtId, span: Span) -> Result<ParallelLoop, Vec<Diagnostic>> {
        let found =
            self.scalars.remove(&id).ok_or_else(|| vec![Diagnostic::internal(span, "a loop was not surveyed")])?;
        let HostScalars { changed, must_be_apart } = found?;
        let mut locals =
            scalars::localise(self.program, directed.scope, &mut directed.nest, directed.depth > 0, changed);
        self.diagnostics.extend(clauses::make_reductions(self.program, &self.summaries, &mut directed, &locals));
        let schedule = schedule::choose(self.program, &self.summaries, &mut directed, &mut locals, span)?;
        self.diagnostics.extend(schedule.warning);

        let DirectedLoop { scope, mut config, depth, nest, region, .. } = directed;
        let terminator = nest.last().and_then(|last| match last.kind {
            StmtKind::Do { terminator, .. } => terminator,
            _ if last.span != span => last.label,
            _ => None,
        });
        let outermost = nest.iter().find(|stmt| matches!(stmt.kind, StmtKind::Do { .. }));
        let name = outermost.and_then(|stmt| stmt.construct.clone());
        let nest = nest::peel(nest, schedule.mapping, span);
        // The user's grid was meant for all the loops.
        if nest.loops.len() < depth {
            (config.grid, config.block) = (Extents::Any, Extents::Any);
        }
        let vector = region.as_ref().map(|region| {
            let are_lanes_taken = region.levels.iter().take(nest.loops.len()).any(|level| level.lanes);
            if schedule.ordered_levels.is_empty()
                && let Some(length) = region.vector_length.clone()
            {
                config.block = Extents::One(Box::new(length));
            }
            Box::new(VectorLoops { are_lanes_taken, ..VectorLoops::default() })
        });
        let mut outlined = ParallelLoop {
            scope,
            name,
            config,
            loops: nest.loops,
            ordered_levels: schedule.ordered_levels,
            first_guarded_level: nest.first_guarded_level,
            body: nest.body,
            iteration: nest.iteration,
            innermost: nest.innermost,
            captures: region.map_or_else(Vec::new, |region| region.copies),
            needs_arrays_apart: schedule.needs_arrays_apart,
            has_added_loop: schedule.has_added_loop,
            must_be_apart: Vec::new(),
            lanes: None,
            vector,
            terminator,
        };
        capture::capture(self.program, &mut outlined)?;
        results::connect(self.program, &self.summaries, &mut outlined, &locals, &schedule.roles);
        results::watch(self.program, &mut outlined, must_be_apart);
        Ok(outlined)
    }
}
