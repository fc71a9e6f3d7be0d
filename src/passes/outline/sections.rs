//! Writes an assignment to a section as a loop, if it is all that the innermost loop of a `!$cuf` directive does.
//!
//! ```text
//! do i = 1, n; u(:, i) = 2 * r(:, i); end do     ->     do i = 1, n; do element = 1, ubound(u, 1); ...
//! ```
//!
//! `inner_loop` can then map that loop too. Invariant: the loop stores the same values, whether it is mapped or not.

use super::inner_loop::{is_cheap_to_repeat, is_plain_bound};
use crate::analysis::{Summaries, is_costly};
use crate::ir::{DirectedLoop, Expr, ExprKind, Program, Stmt, StmtKind, Subscript, Variable};
use crate::passes::openacc::as_loops;

pub fn write_as_loops(program: &mut Program, summaries: &Summaries, body: &mut [Stmt]) {
    for stmt in body {
        if let StmtKind::DirectedLoop(directed) = &mut stmt.kind {
            write_as_loop(program, summaries, directed);
            continue;
        }
        for nested in stmt.bodies_mut() {
            write_as_loops(program, summaries, nested);
        }
    }
}

fn write_as_loop(program: &mut Program, summaries: &Summaries, directed: &mut DirectedLoop) {
    if directed.region.is_some() || directed.config.has_extents() || directed.depth == 0 {
        return;
    }
    let scope = directed.scope;
    let Some(stmt) = last_assignment(program, &mut directed.nest, directed.depth) else { return };
    let StmtKind::Assign { target, value } = &stmt.kind else { return };
    if !runs_along_memory(target) || !can_repeat_scalars(program, target, value) || stmt.label.is_some() {
        return;
    }
    // If the loop is not wanted, nor is its index.
    let declared = program[scope].symbols.len();
    let written = as_loops(program, summaries, scope, stmt).and_then(|loops| <[Stmt; 1]>::try_from(loops).ok());
    let has_plain_bounds = |written: &Stmt| {
        written.counters().iter().flat_map(|counter| counter.bounds()).all(|bound| is_plain_bound(program, bound))
    };
    match written.map(|[only]| only).filter(has_plain_bounds) {
        Some(written) => {
            for counter in written.counters() {
                program[counter.index].name = "element".to_owned();
            }
            *stmt = Stmt { clauses: None, ..written };
        }
        None => program[scope].symbols.truncate(declared),
    }
}

/// The statement that ends the body of `depth` nested loops, if those before it only set scalars.
fn last_assignment<'a>(program: &Program, body: &'a mut [Stmt], depth: usize) -> Option<&'a mut Stmt> {
    let (last, before) = body.split_last_mut()?;
    if !before.iter().all(|stmt| is_cheap_to_repeat(program, stmt)) {
        return None;
    }
    if depth == 0 {
        return Some(last);
    }
    let loops = Some(last.counters().len()).filter(|loops| (1..=depth).contains(loops))?;
    last_assignment(program, last.bodies_mut().pop()?, depth - loops)
}

/// The loop works out its scalar operands again for each element. So they must be cheap, and out of reach of its stores,
/// even if a caller has given one array two names. Another section of the target is left to the dependence test, whose
/// messages quote the statement.
fn can_repeat_scalars(program: &Program, target: &Expr, value: &Expr) -> bool {
    let may_be_anothers = |designator: &Expr| {
        let mut names = designator.parts().filter_map(|part| program.variable(part.last_name()?));
        names.any(Variable::may_be_anothers)
    };
    let may_be_stored = |read: &Expr| {
        read.space.is_visible_on_device() && read.ty == target.ty && (may_be_anothers(read) || may_be_anothers(target))
    };
    let is_in_the_way = |part: &Expr| match &part.kind {
        ExprKind::Index { base, .. } if Some(&**base) == target.base() => part != target,
        _ if part.rank > 0 => false,
        _ => is_costly(program, part) || part.root().is_some() && may_be_stored(part),
    };
    !target.any(&is_in_the_way) && !value.any(&is_in_the_way)
}

/// Whether it is like `u(:, i, j)`, in device memory.
fn runs_along_memory(target: &Expr) -> bool {
    let ExprKind::Index { subscripts, .. } = &target.kind else { return false };
    target.rank == 1
        && target.space.is_visible_on_device()
        && target.ty.is_numeric()
        && matches!(subscripts[..], [Subscript::Range { step: None, .. }, _, ..])
}
