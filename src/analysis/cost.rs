//! Tells the operations that take many instructions from those that take a few.

use crate::ir::{Expr, ExprKind, Operator, Program};
use crate::sema::fold;

/// Whether the outermost operation of an expression calls a procedure, or a function such as `exp` or `pow`.
pub fn is_costly(program: &Program, expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(_) => true,
        ExprKind::Intrinsic(call) => !call.row.is_cheap(),
        ExprKind::Binary(Operator::Power, _, exponent) => fold::integer(program, exponent).is_none(),
        _ => false,
    }
}
