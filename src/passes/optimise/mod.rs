//! Finds the loops and loads of device code that nvcc would leave slower than they need be, and says how to run them.
//!
//! Invariant: it adds a [`Tuning`] to a statement and changes nothing else, so the arithmetic and its order stay as written.

mod load_ahead;
mod load_first;
mod unroll;

pub use load_ahead::run as load_ahead;
pub use load_first::run as load_first;
pub use unroll::run as unroll;

use std::collections::HashMap;

use crate::ir::intrinsics::Class;
use crate::ir::{
    Counter, Expr, ExprKind, LoopControl, Operator, Program, Role, Space, Stmt, StmtId, StmtKind, Tuning, Type,
    walk_statements,
};
use crate::passes::rewriter::DeviceRoutine;
use crate::sema::fold;

/// Only the fast variant of a kernel knows that its arrays lie apart. Checked code has none, and a gang's lanes share memory.
fn may_move_loads(routine: &DeviceRoutine) -> bool {
    let has_gangs = routine.nest.as_ref().is_some_and(|nest| nest.gang().is_some());
    routine.program[routine.scope].target.is_kernel() && !routine.program.checks_bounds && !has_gangs
}

fn counter_of(stmt: &Stmt) -> Option<&Counter> {
    match &stmt.kind {
        StmtKind::Do { control: LoopControl::Counted(counter), .. } => Some(counter),
        _ => None,
    }
}

fn constant_step(program: &Program, counter: &Counter) -> Option<i64> {
    counter.step.as_ref().map_or(Some(1), |step| fold::integer(program, step))
}

fn constant_trips(program: &Program, counter: &Counter) -> Option<i64> {
    let (start, end) = (fold::integer(program, &counter.start)?, fold::integer(program, &counter.end)?);
    let step = constant_step(program, counter)?;
    Some(end.checked_sub(start)?.checked_add(step)?.checked_div(step)?.max(0))
}

/// The 32-bit registers that a number takes.
fn registers(ty: Type) -> Option<i64> {
    match ty {
        Type::Integer(kind) | Type::Real(kind) | Type::Logical(kind) => Some(i64::from(kind.div_ceil(4))),
        Type::Complex(kind) => Some(2 * i64::from(kind.div_ceil(4))),
        _ => None,
    }
}

/// Visits every part of every expression of some statements, with those nested in them.
fn each_node<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Expr)) {
    walk_statements(body, &mut |stmt| stmt.operands(&mut |operand| operand.walk(visit)));
}

fn any_node(body: &[Stmt], test: impl Fn(&Expr) -> bool) -> bool {
    let mut is_found = false;
    each_node(body, &mut |expr| is_found |= test(expr));
    is_found
}

/// In nodes of expressions.
fn size(body: &[Stmt]) -> usize {
    let mut nodes = 0;
    each_node(body, &mut |_| nodes += 1);
    nodes
}

/// Whether it is a number in an array of device memory that the launch is given, and so tests for overlap.
fn is_given_element(program: &Program, element: &Expr) -> bool {
    let ExprKind::Index { base, .. } = &element.kind else { return false };
    let ExprKind::Variable(array) = base.kind else { return false };
    element.rank == 0
        && element.ty.is_numeric()
        && program.variable(array).is_some_and(|array| {
            matches!(array.role, Role::Dummy | Role::Module)
                && matches!(array.space, Space::Device | Space::Managed | Space::Unified)
                && !(array.pointer || array.by_value || array.shares_storage)
        })
}

/// Adds the elements that a statement reads whenever it runs.
fn sure_reads<'a>(stmt: &'a Stmt, elements: &mut Vec<&'a Expr>) {
    fn within<'a>(expr: &'a Expr, elements: &mut Vec<&'a Expr>) {
        match &expr.kind {
            ExprKind::Index { .. } => elements.push(expr),
            ExprKind::Binary(Operator::And | Operator::Or, ..) => {}
            ExprKind::Intrinsic(call) if call.row.class != Class::Elemental || call.row.name == "merge" => {}
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Paren(_) | ExprKind::Convert(_) => {
                expr.operands(&mut |operand| within(operand, elements));
            }
            ExprKind::Intrinsic(_) => expr.operands(&mut |operand| within(operand, elements)),
            _ => {}
        }
    }
    if let StmtKind::Assign { value, .. } = &stmt.kind {
        within(value, elements);
    }
}

fn apply(body: &mut [Stmt], tunings: &mut HashMap<StmtId, Tuning>) {
    for stmt in body {
        if tunings.is_empty() {
            return;
        }
        if let Some(tuning) = tunings.remove(&stmt.id) {
            stmt.tuning = Some(Box::new(tuning));
        }
        for nested in stmt.bodies_mut() {
            apply(nested, tunings);
        }
    }
}

/// `` `a`, `b` ``, each once.
fn quoted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut distinct = Vec::new();
    for name in names.into_iter().map(|name| format!("`{name}`")) {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    distinct.join(", ")
}
