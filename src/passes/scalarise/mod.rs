//! Turns the array syntax of a device routine into loops over scalars.
//!
//! ```text
//! a(1:n) = a(1:n) / sum(b)      declare sum = 0
//!                          ->   do i = 1, m;  sum = sum + b(i);   end do
//!                               do i = 1, n;  a(i) = a(i) / sum;  end do
//! ```
//!
//! Invariant: afterwards an array is a whole one or a section with no vector subscript, and stands only as an actual
//! argument, a selector, a pointer or its target, the object of an allocation, or the subject of an inquiry. The one
//! other place is the value of a [`StmtKind::Declare`]: a list of scalars, a constant, or a function's result.

mod absent;
mod assign;
mod calls;
mod construct;
mod dim;
mod elements;
mod forall;
mod inquiry;
mod linear;
mod loops;
mod masked;
mod overlap;
mod reduce;
mod result_shape;
mod scalars;
mod transform;

use super::build;
use super::rewriter::{DeviceRoutine, Rewrite, Rewriter};
use crate::ir::intrinsics::{Class, Function, Transform};
use crate::ir::{Concurrent, Constant, Expr, ExprKind, IntrinsicCall, Stmt, StmtKind, walk_statements};
use crate::sema::fold;

struct Scalarise {
    /// `-Mbounds`.
    checks_bounds: bool,
    /// What the statement being rewritten may store into, element by element.
    targets: Vec<Expr>,
}

type Scalariser<'p> = Rewriter<'p, Scalarise>;

pub fn run(routine: &mut DeviceRoutine, body: Vec<Stmt>) -> Vec<Stmt> {
    let pass = Scalarise { checks_bounds: routine.program.checks_bounds, targets: Vec::new() };
    Rewriter::run(routine, pass, body)
}

impl Rewrite for Scalarise {
    fn expression(this: &mut Scalariser, expr: &mut Expr) {
        match &mut expr.kind {
            _ if expr.rank > 0 => this.array_operand(expr),
            ExprKind::Structure(_) => this.structure(expr),
            ExprKind::Call(call) => this.actual_arguments(call),
            ExprKind::Intrinsic(call) if call.row.function == Some(Function::Merge) => this.merge(expr),
            ExprKind::Intrinsic(_) => this.scalar_intrinsic(expr),
            _ => this.designator(expr),
        }
    }

    fn action(this: &mut Scalariser, stmt: Stmt) {
        let is_elementwise = match &stmt.kind {
            StmtKind::Assign { target, .. } => target.rank > 0,
            kind => matches!(
                kind,
                StmtKind::Where(_) | StmtKind::Forall { .. } | StmtKind::Call(_) | StmtKind::IntrinsicCall(_)
            ),
        };
        if is_elementwise {
            this.pass.targets = stored_designators(std::slice::from_ref(&stmt)).into_iter().cloned().collect();
        }
        this.replace(stmt);
        this.pass.targets.clear();
    }

    /// The bounds of an inner loop are evaluated at each trip of the outer ones, and the body may have changed them.
    fn concurrent_header(this: &mut Scalariser, header: &mut Concurrent) {
        if header.counters.len() < 2 {
            return;
        }
        for counter in &mut header.counters {
            for bound in [&mut counter.start, &mut counter.end].into_iter().chain(&mut counter.step) {
                if fold::integer(this.program, bound).is_none() {
                    *bound = this.bind("bound", bound.take());
                }
            }
        }
    }
}

/// What some statements assign, and the arrays that they pass on.
fn stored_designators(body: &[Stmt]) -> Vec<&Expr> {
    let mut targets = Vec::new();
    walk_statements(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign { target, .. } | StmtKind::PointerAssign { target, .. } => targets.push(target),
        StmtKind::Call(call) if call.is_operator => targets.extend(call.args.first().map(|left| &left.value)),
        StmtKind::Call(_) | StmtKind::IntrinsicCall(_) => {
            targets.extend(stmt.operand_list().into_iter().filter(|actual| actual.rank > 0 && actual.root().is_some()));
        }
        _ => {}
    });
    targets
}

impl Scalariser<'_> {
    fn may_alias(&self, one: &Expr, other: &Expr) -> bool {
        self.facts.may_alias(self.program, one, other)
    }

    fn may_read(&self, expr: &Expr, target: &Expr) -> bool {
        self.facts.may_read(self.program, expr, target)
    }

    fn has_effects(&self, expr: &Expr) -> bool {
        self.facts.has_effects(self.program, expr)
    }

    /// Emits what takes the place of a statement.
    fn replace(&mut self, mut stmt: Stmt) {
        match &mut stmt.kind {
            StmtKind::Assign { target, value } => {
                if target.rank > 0 {
                    return self.array_assignment(target, value);
                }
                self.expression(value);
                self.expression(target);
                self.keep(stmt);
            }
            StmtKind::PointerAssign { value, .. } => {
                self.pointer_target(value);
                self.keep_with_operands(stmt);
            }
            StmtKind::Declare { value: Some(Expr { kind: ExprKind::Call(call), .. }), .. } => {
                self.actual_arguments(call);
                self.keep(stmt);
            }
            StmtKind::Where(arms) => self.where_construct(arms, None),
            StmtKind::Forall { header, body } => self.forall(header.clone(), body),
            StmtKind::Call(_) => self.call_statement(stmt),
            StmtKind::IntrinsicCall(_) => self.intrinsic_statement(stmt),
            StmtKind::Allocate { .. } => self.allocation(stmt),
            StmtKind::Print { format, items, .. } if items.iter().any(|item| item.rank > 0) => {
                self.print_in_parts(format.take(), items);
            }
            _ => self.keep_with_operands(stmt),
        }
    }

    fn keep_with_operands(&mut self, mut stmt: Stmt) {
        stmt.operands_mut(&mut |operand| self.expression(operand));
        self.keep(stmt);
    }

    /// A scalar, after the statements that it needs.
    fn scalar(&mut self, expr: &Expr) -> Expr {
        let mut value = expr.clone();
        self.expression(&mut value);
        value
    }

    /// Rewrites the subscripts of a designator, or the operands of an operation.
    fn designator(&mut self, expr: &mut Expr) {
        if expr.root().is_none() {
            return self.operands(expr);
        }
        if let Some(base) = expr.base_mut() {
            self.designator(base);
        }
        for subscript in expr.own_subscripts_mut() {
            self.expression(subscript);
        }
    }

    /// An array that is used whole: where it lies, or else in a temporary.
    fn array_operand(&mut self, expr: &mut Expr) {
        if expr.is_viewable() {
            self.designator(expr);
        } else if !expr.is_null() {
            *expr = self.materialised(expr);
        }
    }

    /// What a pointer is aimed at, or compared with, is never a copy.
    fn pointer_target(&mut self, target: &mut Expr) {
        if target.is_viewable() {
            self.designator(target);
        } else if !target.is_null() {
            self.refuse(target.span, "this pointer target", "point at a variable, an element or a section");
        }
    }

    fn scalar_intrinsic(&mut self, expr: &mut Expr) {
        let ExprKind::Intrinsic(call) = &mut expr.kind else { return };
        match call.row.class {
            Class::Elemental | Class::Scalar => self.intrinsic_arguments(call),
            // Its value is a constant, and its argument is not evaluated.
            Class::Model | Class::Transform(Transform::Null) => {}
            Class::Inquiry(inquiry) => self.scalar_inquiry(expr, inquiry),
            Class::Reduction(_) | Class::Transform(_) => {
                let call = call.clone();
                let value = self.scalar_transformational(expr, &call);
                *expr = value.unwrap_or_else(|| self.refuse_form(expr, &call).at(&[], expr.span));
            }
        }
    }

    fn scalar_transformational(&mut self, expr: &Expr, call: &IntrinsicCall) -> Option<Expr> {
        if let Some(value) = fold::integer(self.program, expr) {
            return Some(build::literal(Constant::Integer(value), expr.ty, expr.span));
        }
        match call.row.class {
            Class::Reduction(reduction) => self.scalar_reduction(expr, call, reduction),
            Class::Transform(Transform::DotProduct) => self.dot_product(expr, call),
            Class::Transform(Transform::Transfer) => self.transfer_to_scalar(expr, call),
            _ => None,
        }
    }
}
