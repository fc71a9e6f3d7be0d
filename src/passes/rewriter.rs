//! Rewrites a device routine for a pass whose expressions need statements to run before them.
//!
//! Invariant: `sequence` places those statements, which take over the label of the statement that needs them. No jump
//! passes a [`StmtKind::Declare`] whose variable is still alive where it lands. A statement that the pass refuses is
//! dropped, so no later stage meets it half done, or complains of it again.

use std::collections::HashSet;

use super::facts::Facts;
use super::{build, sequence};
use crate::analysis::{jump_targets, own_symbols};
use crate::diag::{Code, Diagnostic, Span};
use crate::ir::{
    Arm, Concurrent, Counter, Expr, ExprKind, Label, LoopControl, Operator, ParallelLoop, PrintPart, Program, Role,
    Scope, ScopeId, Space, Stmt, StmtId, StmtKind, Symbol, SymbolId, SymbolKind, Temporary, Type, Variable,
};
use crate::sema::fold;

/// A kernel, a device procedure or the iteration of a parallel loop, while its body goes through the passes.
pub struct DeviceRoutine<'a> {
    pub program: &'a mut Program,
    pub scope: ScopeId,
    pub nest: Option<&'a mut ParallelLoop>,
    pub facts: Facts<'a>,
    pub diagnostics: Vec<Diagnostic>,
}

/// What a pass does at the leaves of the walk.
pub trait Rewrite: Sized {
    /// Rewrites one expression. It hands its operands to [`Rewriter::expression`].
    fn expression(rewriter: &mut Rewriter<Self>, expr: &mut Expr);

    /// Emits what takes the place of a statement that holds no others, or of a `where` or `forall`.
    fn action(rewriter: &mut Rewriter<Self>, stmt: Stmt);

    /// False within an expression that must stay where it is, such as an implied do.
    fn can_compute_ahead(&self) -> bool {
        true
    }

    /// Called before a `do concurrent` whose bounds have been rewritten.
    fn concurrent_header(_rewriter: &mut Rewriter<Self>, _header: &mut Concurrent) {}
}

pub struct Rewriter<'p, Pass> {
    pub program: &'p mut Program,
    pub facts: &'p Facts<'p>,
    pub pass: Pass,
    /// The routine's.
    pub scope: ScopeId,
    /// The written statement that new ones stand for.
    pub origin: Span,
    out: Vec<Stmt>,
    has_jumps: bool,
    /// Declares nothing, and so serves every block that only ends the lives of temporaries.
    empty_scope: Option<ScopeId>,
    diagnostics: Vec<Diagnostic>,
    /// Of the innermost statement at hand.
    is_refused: bool,
}

impl<'p, Pass: Rewrite> Rewriter<'p, Pass> {
    /// Gives the new body of a routine.
    pub fn run(routine: &'p mut DeviceRoutine, pass: Pass, body: Vec<Stmt>) -> Vec<Stmt> {
        let &mut DeviceRoutine { ref mut program, scope, ref facts, ref mut diagnostics, .. } = routine;
        let has_jumps = !jump_targets(&body).is_empty();
        let origin = program[scope].span;
        let mut rewriter = Rewriter {
            program,
            facts,
            pass,
            scope,
            origin,
            out: Vec::new(),
            has_jumps,
            empty_scope: None,
            diagnostics: Vec::new(),
            is_refused: false,
        };
        let body = rewriter.scoped_body(scope, body);
        diagnostics.append(&mut rewriter.diagnostics);
        body
    }

    pub fn refuse(&mut self, span: Span, what: impl AsRef<str>, help: &str) {
        let message = format!("device code does not support {}", what.as_ref());
        let diagnostic = Diagnostic::error(Code::Unsupported, span, message).help(help);
        self.is_refused = true;
        if !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn has_refused(&self) -> bool {
        !self.diagnostics.is_empty()
    }

    pub fn keep(&mut self, stmt: Stmt) {
        self.out.push(stmt);
    }

    pub fn keep_all(&mut self, statements: Vec<Stmt>) {
        self.out.extend(statements);
    }

    pub fn emit(&mut self, kind: StmtKind) {
        self.out.push(Stmt::new(kind, self.origin));
    }

    pub fn assign(&mut self, target: Expr, value: Expr) {
        let value = if target.ty.is_numeric() { build::convert(value, target.ty) } else { value };
        self.emit(StmtKind::Assign { target, value });
    }

    /// The statements that `fill` emits, with what it returns.
    pub fn capture<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let (outer, origin) = (std::mem::take(&mut self.out), self.origin);
        let value = fill(self);
        self.origin = origin;
        (std::mem::replace(&mut self.out, outer), value)
    }

    pub fn when(&mut self, condition: Expr, fill: impl FnOnce(&mut Self)) {
        let (body, ()) = self.capture(fill);
        self.emit(StmtKind::If(vec![Arm { guard: Some(condition), body, span: self.origin }]));
    }

    pub fn if_else(&mut self, condition: Expr, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let then = Arm { guard: Some(condition), body: self.capture(then).0, span: self.origin };
        let otherwise = Arm { guard: None, body: self.capture(otherwise).0, span: self.origin };
        self.emit(StmtKind::If(vec![then, otherwise]));
    }

    pub fn counted_loop(&mut self, counter: Counter, fill: impl FnOnce(&mut Self)) {
        let (body, ()) = self.capture(fill);
        self.emit(StmtKind::Do { control: LoopControl::Counted(Box::new(counter)), terminator: None, body });
    }

    /// A loop by steps of one, with an index of its own. Its body must not change its bounds.
    pub fn index_loop(&mut self, first: Expr, last: Expr, backwards: bool, fill: impl FnOnce(&mut Self, Expr)) {
        let ty = build::common_type(build::INTEGER, build::common_type(first.ty, last.ty));
        let (first, last) = (build::convert(first, ty), build::convert(last, ty));
        let (index, reference) = self.new_variable("index", temporary(ty, Temporary::LoopIndex));
        let counter = if backwards {
            Counter { index, start: last, end: first, step: Some(build::convert(build::integer(-1, self.origin), ty)) }
        } else {
            Counter { index, start: first, end: last, step: None }
        };
        self.counted_loop(counter, |this| fill(this, reference));
    }

    pub fn new_variable(&mut self, name: &str, variable: Variable) -> (SymbolId, Expr) {
        let symbol = SymbolId(self.program.symbols.len() as u32);
        let reference = Expr::variable(symbol, &variable, self.origin);
        let kind = SymbolKind::Variable(Box::new(variable));
        self.program.symbols.push(Symbol { name: name.to_owned(), scope: self.scope, span: self.origin, kind });
        (symbol, reference)
    }

    /// Brings a temporary to life, and gives a reference to the whole of it.
    pub fn declare(&mut self, name: &str, variable: Variable, value: Option<Expr>) -> Expr {
        let (symbol, reference) = self.new_variable(name, variable);
        self.emit(StmtKind::Declare { symbol, value });
        reference
    }

    /// A scalar temporary that starts with a value.
    pub fn bind(&mut self, name: &str, value: Expr) -> Expr {
        self.declare(name, temporary(value.ty, Temporary::Fixed), Some(value))
    }

    pub fn expression(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), left, right)
                if expr.rank == 0 && self.pass.can_compute_ahead() =>
            {
                self.expression(left);
                // Programs count on the left operand to guard the right one, and so the statements that it needs.
                let (setup, ()) = self.capture(|this| this.expression(right));
                if setup.is_empty() {
                    return;
                }
                let test = self.bind("test", build::convert(left.take(), expr.ty));
                let is_undecided = if *operator == Operator::And { test.clone() } else { build::not(test.clone()) };
                self.when(is_undecided, |this| {
                    this.keep_all(setup);
                    this.assign(test.clone(), right.take());
                });
                *expr = test;
            }
            _ => Pass::expression(self, expr),
        }
    }

    /// Rewrites a `merge` of scalars, so that what an operand needs runs only if that operand is chosen.
    pub fn merge(&mut self, expr: &mut Expr) {
        let ExprKind::Intrinsic(call) = &mut expr.kind else { return };
        let [Some(if_true), Some(if_false), Some(mask)] = &mut call.args[..] else { return };
        self.expression(mask);
        let (true_setup, ()) = self.capture(|this| this.expression(if_true));
        let (false_setup, ()) = self.capture(|this| this.expression(if_false));
        if true_setup.is_empty() && false_setup.is_empty() {
            return;
        }
        let chosen = self.declare("chosen", temporary(expr.ty, Temporary::Fixed), None);
        let choose = |this: &mut Self, setup, operand: &mut Expr| {
            this.keep_all(setup);
            this.assign(chosen.clone(), operand.take());
        };
        self.if_else(mask.take(), |this| choose(this, true_setup, if_true), |this| choose(this, false_setup, if_false));
        *expr = chosen;
    }

    /// Rewrites an actual argument or a selector. One that was no variable does not become one.
    pub fn argument(&mut self, expr: &mut Expr) {
        let was_variable = expr.root().is_some();
        self.expression(expr);
        if expr.rank == 0 && !was_variable && expr.root().is_some() {
            *expr = build::parenthesised(expr.take());
        }
    }

    pub fn operands(&mut self, expr: &mut Expr) {
        expr.operands_mut(&mut |operand| self.expression(operand));
    }

    pub fn counter(&mut self, counter: &mut Counter) {
        for bound in [&mut counter.start, &mut counter.end].into_iter().chain(&mut counter.step) {
            self.expression(bound);
        }
    }

    fn scoped_body(&mut self, scope: ScopeId, body: Vec<Stmt>) -> Vec<Stmt> {
        let (body, ()) = self.capture(|this| {
            this.specification(scope);
            this.statements(body);
        });
        body
    }

    fn body(&mut self, body: &mut Vec<Stmt>) {
        *body = self.capture(|this| this.statements(std::mem::take(body))).0;
    }

    fn statements(&mut self, body: Vec<Stmt>) {
        for mut stmt in body {
            let (label, first) = (stmt.label.take(), self.out.len());
            let span = stmt.span;
            self.origin = span;
            let is_outer_refused = std::mem::take(&mut self.is_refused);
            if matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Print { part: PrintPart::Begin, .. }) {
                // An earlier pass made it, and its variable must outlive it.
                Pass::action(self, stmt);
            } else {
                self.statement(stmt);
                self.origin = span;
                self.end_temporaries(first);
            }
            if std::mem::replace(&mut self.is_refused, is_outer_refused) {
                self.out.truncate(first);
            }
            self.put_label(label, first);
        }
    }

    /// Where a jump might pass their declarations, ends the lives of the temporaries of the statements since `first`.
    fn end_temporaries(&mut self, first: usize) {
        let declares = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Print { part: PrintPart::Begin, .. })
        };
        if !self.has_jumps || !self.out.iter().skip(first).any(declares) {
            return;
        }
        let scope = *self.empty_scope.get_or_insert_with(|| {
            let block = Scope::block_within(self.scope, &self.program[self.scope]);
            self.program.scopes.push(block);
            ScopeId(self.program.scopes.len() as u32 - 1)
        });
        let body = self.out.split_off(first);
        self.emit(StmtKind::Block { scope, body });
    }

    fn put_label(&mut self, label: Option<Label>, first: usize) {
        match self.out.get_mut(first) {
            Some(stmt) => stmt.label = label,
            None if label.is_some() => self.out.push(Stmt { label, ..Stmt::new(StmtKind::Continue, self.origin) }),
            None => {}
        }
    }

    fn statement(&mut self, mut stmt: Stmt) {
        match &mut stmt.kind {
            StmtKind::If(arms) => {
                for arm in arms.iter_mut() {
                    self.body(&mut arm.body);
                }
                let setup = sequence::prepare_guards(arms, stmt.end, &mut |guard, span| self.prepare(guard, span));
                self.keep_all(setup);
            }
            StmtKind::SelectCase { selector, arms } => {
                self.expression(selector);
                for arm in arms {
                    self.body(&mut arm.body);
                }
            }
            StmtKind::Do { control, body, .. } => {
                self.body(body);
                self.loop_control(control, body, stmt.id);
            }
            StmtKind::Block { scope, body } => {
                self.selectors(*scope);
                *body = self.scoped_body(*scope, std::mem::take(body));
            }
            StmtKind::Launch { .. } | StmtKind::ParallelLoop(_) => {}
            _ => return Pass::action(self, stmt),
        }
        self.keep(stmt);
    }

    /// Rewrites an expression of the statement at `span`, and gives the statements that it needs.
    fn prepare(&mut self, expr: &mut Expr, span: Span) -> Vec<Stmt> {
        let (setup, ()) = self.capture(|this| {
            this.origin = span;
            this.expression(expr);
        });
        setup
    }

    /// `body` has been rewritten.
    fn loop_control(&mut self, control: &mut LoopControl, body: &mut Vec<Stmt>, do_loop: StmtId) {
        match control {
            LoopControl::Forever => {}
            LoopControl::Counted(counter) => self.counter(counter),
            LoopControl::While(_) => {
                let test =
                    sequence::prepare_test(control, do_loop, self.origin, &mut |it, span| self.prepare(it, span));
                let (test, ()) = self.capture(|this| {
                    this.keep_all(test);
                    this.end_temporaries(0);
                });
                body.splice(..0, test);
            }
            LoopControl::Concurrent(header) => {
                for counter in &mut header.counters {
                    self.counter(counter);
                }
                Pass::concurrent_header(self, header);
                sequence::prepare_mask(header, body, self.origin, &mut |mask, span| self.prepare(mask, span));
            }
        }
    }

    fn selectors(&mut self, scope: ScopeId) {
        for symbol in self.program[scope].symbols.clone() {
            let Some(Variable { role: Role::Associate(selector), .. }) = self.program.variable(symbol) else {
                continue;
            };
            let mut selector = selector.clone();
            self.argument(&mut selector);
            if let Some(variable) = self.program.variable_mut(symbol) {
                variable.role = Role::Associate(selector);
            }
        }
    }

    /// When a bound such as `w(sum(counts))` needs statements, the scope's arrays of run-time size come to life in the
    /// body, each after the statements that it needs and after the arrays that it asks about.
    fn specification(&mut self, scope: ScopeId) {
        let mut arrays = own_symbols(self.program, scope);
        arrays.retain(|&symbol| {
            self.program.variable(symbol).is_some_and(|variable| {
                let is_constant = variable.exprs().iter().all(|bound| fold::integer(self.program, bound).is_some());
                let is_placed_in_order =
                    variable.space == Space::Shared && fold::bounds(self.program, symbol).is_none();
                let is_associate_name = matches!(variable.role, Role::Associate(_));
                !variable.declared_in_body && !is_associate_name && (!is_constant || is_placed_in_order)
            })
        });
        arrays.sort_by_key(|&symbol| self.program[symbol].span.start);
        let mut pending: HashSet<_> = arrays.iter().copied().collect();
        let (declarations, ()) = self.capture(|this| {
            for &array in &arrays {
                this.declare_in_body(array, &mut pending);
            }
        });
        if declarations.len() == arrays.len() {
            return;
        }
        self.keep_all(declarations);
        for array in arrays {
            if let Some(variable) = self.program.variable_mut(array) {
                variable.declared_in_body = true;
            }
        }
    }

    fn declare_in_body(&mut self, array: SymbolId, pending: &mut HashSet<SymbolId>) {
        let (true, Some(variable)) = (pending.remove(&array), self.program.variable(array)) else { return };
        let mut named = Vec::new();
        for bound in variable.exprs() {
            bound.walk(&mut |part| named.extend(part.whole()));
        }
        for other in named {
            self.declare_in_body(other, pending);
        }
        self.origin = self.program[array].span;
        self.bounds(array);
        self.emit(StmtKind::Declare { symbol: array, value: None });
    }

    /// Rewrites the bounds of a variable that is about to come to life.
    pub fn bounds(&mut self, array: SymbolId) {
        let Some(variable) = self.program.variable(array) else { return };
        let (mut shape, mut length) = (variable.shape.clone(), variable.length.clone());
        for bound in shape.bounds_mut().into_iter().chain(&mut length) {
            let written = bound.clone();
            let (setup, ()) = self.capture(|this| this.expression(bound));
            if !setup.is_empty() {
                self.keep_all(setup);
                // Callers work out the shape of a function's result from what was written.
                let variable = Variable { init: Some(written), ..temporary(bound.ty, Temporary::Fixed) };
                *bound = self.declare("bound", variable, Some(bound.take()));
            }
        }
        if let Some(variable) = self.program.variable_mut(array) {
            (variable.shape, variable.length) = (shape, length);
        }
    }
}

/// A scalar that a pass made up; the caller gives an array its shape.
pub fn temporary(ty: Type, kind: Temporary) -> Variable {
    Variable { temporary: Some(kind), declared_in_body: true, ..Variable::new(ty, Role::Local) }
}
