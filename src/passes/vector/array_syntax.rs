//! Writes a gang's array statements as loops, so that they too can be spread. Else one lane would do their work while
//! the others wait.

use std::slice::from_ref;

use super::routines::asks_for_lanes;
use crate::analysis::Analysis;
use crate::ir::openacc::Order;
use crate::ir::{Stmt, StmtKind};
use crate::passes::openacc::as_loops;
use crate::passes::rewriter::DeviceRoutine;
use crate::sema::fold;

/// An array with fewer elements is better off in the registers of each lane.
const FEWEST_ELEMENTS: i64 = 32;

pub fn to_loops(routine: &mut DeviceRoutine, body: &mut Vec<Stmt>) {
    for mut stmt in std::mem::take(body) {
        let may_be_for_lanes = stmt.clauses.as_ref().is_some_and(|clauses| clauses.order != Order::Sequential)
            && !asks_for_lanes(routine.program, routine.scope, stmt.loop_body());
        match stmt.kind {
            StmtKind::Assign { .. } | StmtKind::Where(_) if is_worth_loops(routine, &stmt) => {
                if let Some(mut loops) = as_loops(routine.program, routine.facts.summaries, routine.scope, &stmt) {
                    body.append(&mut loops);
                    continue;
                }
            }
            StmtKind::Where(_) | StmtKind::Forall { .. } => {}
            _ if may_be_for_lanes => {}
            _ => {
                for nested in stmt.bodies_mut() {
                    to_loops(routine, nested);
                }
            }
        }
        body.push(stmt);
    }
}

fn is_worth_loops(routine: &DeviceRoutine, stmt: &Stmt) -> bool {
    let program = &*routine.program;
    let effects = Analysis::new(program, routine.facts.summaries).body_effects(from_ref(stmt));
    let arrays = effects.accesses.iter().filter_map(|access| access.designator().filter(|array| array.rank > 0));
    let mut sizes = arrays.map(|array| {
        fold::extents(program, array).into_iter().try_fold(1, |size: i64, extent| Some(size.saturating_mul(extent?)))
    });
    // Two captures may be one array of the host's, which `as_loops` cannot know. Nor does it allocate.
    let is_plain = effects.changes().all(|change| {
        let mut others = effects.accesses.iter().filter(|other| other.place.root != change.place.root);
        others.all(|other| !routine.facts.may_share(program, &change.place, &other.place))
            && change.designator().and_then(|it| program.whole_variable(it)).is_none_or(|whole| !whole.allocatable)
    });
    // The loops have no checks that the shapes conform.
    !routine.program.checks_bounds
        && stmt.label.is_none()
        && is_plain
        && sizes.all(|it| it.is_none_or(|size| size >= FEWEST_ELEMENTS))
}
