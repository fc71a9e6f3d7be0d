//! The scalars within array syntax: subscripts, bounds, and operands that are the same at every position.
//!
//! Invariant: each is evaluated once, unless it is cheap and nothing that the statement stores can change it. A
//! declared bound is written out only while its variables still have the values that they had on entry.

use super::Scalariser;
use super::linear::Linear;
use crate::ir::intrinsics::generated;
use crate::ir::{Constant, Expr, ExprKind, Operator, Role, Shape, Space, SymbolId, Type, Variable};
use crate::passes::build;
use crate::sema::fold;

impl Scalariser<'_> {
    /// A scalar that keeps its value while the statement stores its elements.
    pub fn once(&mut self, mut expr: Expr) -> Expr {
        // An absent dummy has no value to keep, and is passed on as it is.
        if self.program.may_be_absent(&expr) {
            return expr;
        }
        self.expression(&mut expr);
        if self.is_steady(&expr) { expr } else { self.bind("scalar", expr) }
    }

    fn is_steady(&self, expr: &Expr) -> bool {
        self.program.is_arithmetic_on(expr, &|symbol, variable| {
            let is_own = (matches!(variable.role, Role::Local | Role::Result) || variable.by_value)
                && variable.space != Space::Shared
                && !variable.pointer
                && !self.facts.has_escaped(symbol);
            let is_stored = || {
                let whole = Expr::variable(symbol, variable, expr.span);
                self.pass.targets.iter().any(|target| self.may_alias(&whole, target))
            };
            // `t%a = f(t, t%a)` stores into the scalar `t`, and a loop's dummy may stand for a pointer of its host.
            is_own && !(matches!(variable.ty, Type::Derived(_)) && is_stored())
                || self.is_unchanged_dummy(symbol, variable) && !is_stored()
        })
    }

    /// One that is a pointer or a target may be changed under another name.
    fn is_unchanged_dummy(&self, symbol: SymbolId, variable: &Variable) -> bool {
        matches!(variable.role, Role::Dummy)
            && !variable.pointer
            && !variable.target
            && !self.facts.routine_may_change(symbol)
    }

    /// An integer that keeps its value while the statement stores its elements. Old programs use reals too.
    pub fn linear(&mut self, expr: &Expr) -> Linear {
        match &expr.kind {
            _ if !matches!(expr.ty, Type::Integer(_)) => {
                self.linear(&build::convert(expr.clone(), build::WIDE_INTEGER))
            }
            ExprKind::Literal(Constant::Integer(value)) => Linear::from(*value),
            ExprKind::Paren(inner) | ExprKind::Unary(Operator::Add, inner) => self.linear(inner),
            ExprKind::Unary(Operator::Subtract, inner) => self.linear(inner).scaled(-1),
            ExprKind::Binary(Operator::Add, left, right) if expr.ty.kind() <= Some(4) => {
                self.linear(left) + self.linear(right)
            }
            ExprKind::Binary(Operator::Subtract, left, right) if expr.ty.kind() <= Some(4) => {
                self.linear(left) - self.linear(right)
            }
            _ => {
                let known = fold::integer(self.program, expr);
                if let (Some(value), false) = (known, self.is_steady(expr)) {
                    return Linear::from(value);
                }
                let mut value = expr.clone();
                self.expression(&mut value);
                Linear::term(if self.is_steady(&value) { value } else { self.bind("bound", value) }, known)
            }
        }
    }

    /// Makes a designator name the same data however often it is evaluated. It has no vector subscript.
    pub fn fix_subscripts(&mut self, designator: &mut Expr) {
        if let Some(base) = designator.base_mut() {
            self.fix_subscripts(base);
        }
        self.fix_own_subscripts(designator);
    }

    /// Those of the designator's last part.
    pub fn fix_own_subscripts(&mut self, part: &mut Expr) {
        for subscript in part.own_subscripts_mut() {
            *subscript = self.once(subscript.take());
        }
    }

    /// Of a whole array. `dimension` counts from 0.
    pub fn lower_bound(&mut self, array: &Expr, dimension: usize) -> Linear {
        let known = match self
            .declared_shape(array)
            .and_then(|(symbol, shape)| Some((symbol, shape.lower_bound(dimension)?)))
        {
            Some((_, None)) => Some(Linear::from(1)),
            Some((symbol, Some(bound))) => self.declared_bound(symbol, &bound.clone()),
            None => None,
        };
        known.unwrap_or_else(|| Linear::term(build::stored_bound(&generated::STORED_LOWER, array, dimension), None))
    }

    pub fn upper_bound(&mut self, array: &Expr, dimension: usize) -> Linear {
        let declared = self
            .declared_shape(array)
            .and_then(|(symbol, shape)| Some((symbol, shape.upper_bound(dimension)?.clone())));
        let known = declared.and_then(|(symbol, bound)| self.declared_bound(symbol, &bound));
        known.unwrap_or_else(|| Linear::term(build::stored_bound(&generated::STORED_UPPER, array, dimension), None))
    }

    fn declared_shape(&self, array: &Expr) -> Option<(SymbolId, &Shape)> {
        let symbol = array.last_name()?;
        Some((symbol, &self.program.variable(symbol)?.shape))
    }

    /// A bound of a declaration, where it may be written out.
    fn declared_bound(&mut self, array: SymbolId, bound: &Expr) -> Option<Linear> {
        let is_unchanged = self.program[array].scope == self.scope
            && self.program.is_arithmetic_on(bound, &|symbol, variable| self.is_unchanged_dummy(symbol, variable));
        if is_unchanged { Some(self.linear(bound)) } else { fold::integer(self.program, bound).map(Linear::from) }
    }

    /// The constant extent of a dimension of an array that owns its elements. Old code declares a dummy `a(1)`
    /// whatever its size.
    pub fn extent_limit(&self, array: &Expr, dimension: usize) -> Option<i64> {
        let symbol = array.last_name()?;
        match &self.program.variable(symbol)?.role {
            Role::Dummy | Role::CrayPointee(_) => return None,
            Role::Associate(selector) if selector.whole().is_some() => return self.extent_limit(selector, dimension),
            _ => {}
        }
        let (lower, upper) = *fold::bounds(self.program, symbol)?.get(dimension)?;
        Some(upper.checked_sub(lower)?.checked_add(1)?.max(0))
    }
}
