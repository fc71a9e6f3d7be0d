//! Issues the loads of a short kernel before its first division.
//!
//! ```text
//! volume = 1 / w(i, 1)         nvcc would load `w(i, 2)` only when the division is done, and wait for memory twice.
//! u(i) = w(i, 2) * volume
//! ```
//!
//! A division, a square root or a costly function has a branch for its rare cases, and nvcc moves each load down to just
//! before its use, past that branch. It does so even where the source has copied the element to a local first.
//!
//! Invariant: the elements are only named early, and are read again where they stand. nvcc then shares the two loads if it
//! knows that no store comes between. An element is named only if the statements that follow surely read it.

use std::collections::{HashMap, HashSet};

use super::{any_node, apply, is_given_element, may_move_loads, quoted, registers, size, sure_reads};
use crate::analysis::{Analysis, is_costly, jump_targets};
use crate::diag::{Code, Diagnostic};
use crate::ir::intrinsics::Sync;
use crate::ir::{
    Expr, ExprKind, Operator, Program, Role, ScopeId, Space, Stmt, StmtKind, SymbolId, Tuning, Type, Variable,
    walk_statements,
};
use crate::passes::rewriter::DeviceRoutine;
use crate::sema::fold;

/// In nodes of expressions. A longer body has no registers to spare.
const LARGEST_BODY: usize = 400;
const MOST_REGISTERS: i64 = 24;

pub fn run(routine: &mut DeviceRoutine, mut body: Vec<Stmt>) -> Vec<Stmt> {
    let program = &*routine.program;
    if !may_move_loads(routine) || size(&body) > LARGEST_BODY {
        return body;
    }
    let analysis = Analysis::new(program, routine.facts.summaries);
    let behaviour = analysis.body_effects(&body).behaviour;
    let is_plain = behaviour.sync == Sync::None && !behaviour.is_observable && !behaviour.calls_unknown;
    if !is_plain || behaviour.follows_pointers || !jump_targets(&body).is_empty() {
        return body;
    }

    let Some((first_slow, values)) = plan(analysis, routine.scope, within_bounds_test(&body)) else { return body };
    let names = values.iter().filter_map(|value| Some(program[value.root()?].name.as_str()));
    let message = format!("The loads of {} are issued together, before this statement.", quoted(names));
    routine.diagnostics.push(Diagnostic::note(Code::Mapping, first_slow.span, message));
    let mut tunings = HashMap::from([(first_slow.id, Tuning::LoadsFirst(values))]);
    apply(&mut body, &mut tunings);
    body
}

/// The first slow statement of a sequence, and what to load before it.
fn plan<'a>(analysis: Analysis, scope: ScopeId, statements: &'a [Stmt]) -> Option<(&'a Stmt, Vec<Expr>)> {
    let program = analysis.program;
    let (before, rest) = statements.split_at(statements.iter().position(|stmt| is_slow(program, stmt))?);
    let mut values = copies(program, before);
    values.retain(|local| {
        any_node(rest, |part| part == local) && local.root().is_some_and(|it| program[it].scope == scope)
    });
    values.extend(later_elements(analysis, rest));
    let needed: i64 = values.iter().map(|value| registers_of(program, value)).sum::<Option<_>>()?;
    let is_held_back = |value: &Expr| value.rank > 0 || !any_node(&rest[..1], |part| part == value);
    (needed <= MOST_REGISTERS && values.iter().any(is_held_back)).then_some((&rest[0], values))
}

/// The statements of a kernel that ends with `if (i <= n) then`, or else all of them.
fn within_bounds_test(body: &[Stmt]) -> &[Stmt] {
    let has_loaded = |before: &[Stmt]| any_node(before, |expr| matches!(expr.kind, ExprKind::Index { .. }));
    match body.split_last() {
        Some((Stmt { kind: StmtKind::If(arms), .. }, before)) if arms.len() == 1 && !has_loaded(before) => {
            within_bounds_test(&arms[0].body)
        }
        _ => body,
    }
}

fn is_slow(program: &Program, stmt: &Stmt) -> bool {
    let has_branch = |expr: &Expr| {
        is_costly(program, expr)
            || matches!(expr.kind, ExprKind::Binary(Operator::Divide, ..)) && !matches!(expr.ty, Type::Integer(_))
    };
    let mut is_slow = matches!(stmt.kind, StmtKind::Call(_));
    stmt.operands(&mut |operand| is_slow |= operand.any(&has_branch));
    is_slow && stmt.bodies().is_empty()
}

/// The locals to which some statements copy device memory: a scalar, or an array in a loop.
fn copies(program: &Program, statements: &[Stmt]) -> Vec<Expr> {
    let mut copies: Vec<Expr> = Vec::new();
    for outer in statements.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Assign { .. } | StmtKind::Do { .. })) {
        walk_statements(std::slice::from_ref(outer), &mut |stmt| {
            let StmtKind::Assign { target, value } = &stmt.kind else { return };
            let local = match &target.kind {
                ExprKind::Variable(_) if stmt.id == outer.id => target,
                ExprKind::Index { base, .. } => base,
                _ => return,
            };
            if is_plain_local(program, local) && is_given_element(program, value) && !copies.contains(local) {
                copies.push(local.clone());
            }
        });
    }
    copies
}

fn is_plain_local(program: &Program, expr: &Expr) -> bool {
    let ExprKind::Variable(symbol) = expr.kind else { return false };
    program.variable(symbol).is_some_and(|local| {
        matches!(local.role, Role::Local)
            && local.space == Space::Host
            && !(local.pointer || local.allocatable || local.declared_in_body)
    })
}

/// The elements that the leading assignments read, and that are the same ones before the first of them.
fn later_elements(analysis: Analysis, statements: &[Stmt]) -> Vec<Expr> {
    let program = analysis.program;
    let (mut elements, mut changed): (Vec<Expr>, HashSet<SymbolId>) = Default::default();
    for stmt in statements {
        if !matches!(stmt.kind, StmtKind::Assign { .. }) {
            break;
        }
        let mut read = Vec::new();
        sure_reads(stmt, &mut read);
        for element in read.into_iter().filter(|element| is_given_element(program, element)) {
            if has_steady_address(program, element, &changed) && !elements.contains(element) {
                elements.push(element.clone());
            }
        }
        changed.extend(analysis.statement_effects(stmt).changes().map(|change| change.place.root));
    }
    elements
}

/// Its subscripts must be made of the thread's own integers, since an array that they read might have another name.
fn has_steady_address(program: &Program, element: &Expr, changed: &HashSet<SymbolId>) -> bool {
    let is_steady = |symbol: SymbolId| {
        let is_own = |it: &Variable| {
            it.is_parameter()
                || it.space == Space::Constant
                || it.space == Space::Host
                    && (it.by_value || matches!(it.role, Role::Local | Role::Dummy))
                    && !(it.pointer || it.target || it.shares_storage)
        };
        !changed.contains(&symbol) && program.variable(symbol).is_some_and(is_own)
    };
    let ExprKind::Index { base, .. } = &element.kind else { return false };
    let is_unsteady = |part: &Expr| match part.kind {
        ExprKind::Variable(symbol) => part.id != base.id && !is_steady(symbol),
        ExprKind::Call(_) => true,
        _ => false,
    };
    element.root().is_some_and(|array| !changed.contains(&array)) && !element.any(&is_unsteady)
}

fn registers_of(program: &Program, value: &Expr) -> Option<i64> {
    if !matches!(value.ty, Type::Integer(4 | 8) | Type::Real(4 | 8)) {
        return None;
    }
    let count = if value.rank == 0 { 1 } else { fold::fixed_count(program, value.root()?)? };
    registers(value.ty)?.checked_mul(count)
}
