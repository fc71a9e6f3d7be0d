//! Finds what statements and expressions read and write.
//!
//! Invariant: it says the worst when it does not know. A statement that we could not parse reads and writes every name
//! in it, and a procedure whose body we cannot see does all that the intents of its dummies allow.

use std::rc::Rc;

use super::access::{Access, Behaviour, Effects, Mode, Route, Summary};
use super::calls::{VisibleBodies, dummies_of_body, scope_exprs};
use super::control_flow::Action;
use super::place::{Place, Step};
use crate::diag::Span;
use crate::ir::intrinsics::{self, Class, Inquiry, Returns, Sync};
use crate::ir::{
    Actual, Bounds, Builtin, Call, Expr, ExprKind, Intent, IntrinsicCall, IoControl, KnownProcedure, LoopControl,
    Program, Role, ScopeId, ScopeKind, Shape, Stmt, StmtKind, SymbolId, Type, Variable,
};
use crate::sema::fold;

pub(super) struct Collector<'a, 's> {
    program: &'a Program,
    visible_bodies: VisibleBodies,
    summary_of: &'s dyn Fn(ScopeId) -> Rc<Summary>,
    pub effects: Effects<'a>,
}

impl<'a, 's> Collector<'a, 's> {
    pub fn new(
        program: &'a Program,
        visible_bodies: VisibleBodies,
        summary_of: &'s dyn Fn(ScopeId) -> Rc<Summary>,
    ) -> Self {
        Collector { program, visible_bodies, summary_of, effects: Effects::default() }
    }

    pub fn action(&mut self, action: Action<'a>) {
        match action {
            Action::Nothing => {}
            Action::Statement(stmt) if matches!(stmt.kind, StmtKind::Where(_) | StmtKind::Forall { .. }) => {
                self.conditionally(|this| this.construct(stmt));
            }
            Action::Statement(stmt) | Action::Header(stmt) | Action::StartLoop(stmt, _) => self.statement(stmt),
            Action::Test(test) => self.value(test),
            Action::EnterScope(scope) => self.enter_scope(scope),
            Action::Advance(stmt, counter) => self.set_index(counter.index, stmt.span),
        }
    }

    /// A statement with all that it holds.
    pub fn construct(&mut self, stmt: &'a Stmt) {
        self.statement(stmt);
        for nested in stmt.bodies().into_iter().flatten() {
            self.construct(nested);
        }
    }

    /// Collects what may or may not happen.
    fn conditionally(&mut self, collect: impl FnOnce(&mut Self)) {
        let first = self.effects.accesses.len();
        collect(self);
        for access in &mut self.effects.accesses[first..] {
            if access.mode == Mode::Set {
                access.mode = Mode::Write;
            }
        }
    }

    /// A statement, less those nested in it.
    pub fn statement(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Assign { target, value } => {
                self.value(value);
                self.touch(target, Mode::Set, Route::Direct(target));
                self.effects.behaviour.follows_pointers |= self.program.has_allocatable_parts(target.ty);
            }
            StmtKind::PointerAssign { target, value, .. } if self.program.moves_allocation(stmt) => {
                self.pass(value, Mode::Read);
                self.note(value, Mode::Redirect, Route::Argument(value));
                self.pass(target, Mode::Redirect);
            }
            StmtKind::PointerAssign { target, value, .. } => {
                self.other_operands(stmt, &[target, value]);
                self.pass(value, Mode::Escape);
                self.pass(target, Mode::Redirect);
            }
            StmtKind::Nullify(pointers) => {
                for pointer in pointers {
                    self.pass(pointer, Mode::Redirect);
                }
            }
            StmtKind::Allocate { objects, options, .. } => {
                let objects: Vec<_> = objects.iter().map(|allocation| &allocation.object).collect();
                self.allocation(stmt, &objects, options);
            }
            StmtKind::Deallocate { objects, options } => {
                self.allocation(stmt, &objects.iter().collect::<Vec<_>>(), options);
            }
            StmtKind::Call(call) => self.call(call),
            StmtKind::Launch { call, .. } => {
                self.other_operands(stmt, &call.args.iter().map(|arg| &arg.value).collect::<Vec<_>>());
                self.call_by_intents(call);
            }
            StmtKind::IntrinsicCall(call) => self.intrinsic(call),
            StmtKind::Block { scope, .. } => self.enter_scope(*scope),
            StmtKind::Do { control: LoopControl::Counted(counter), .. } => {
                self.other_operands(stmt, &[]);
                self.set_index(counter.index, stmt.span);
            }
            StmtKind::Do { control: LoopControl::Concurrent(header), .. } | StmtKind::Forall { header, .. } => {
                for counter in &header.counters {
                    self.set_index(counter.index, stmt.span);
                }
                self.other_operands(stmt, &[]);
            }
            StmtKind::Print { items, .. } => {
                self.effects.behaviour.is_observable = true;
                for item in items {
                    self.value(item);
                }
            }
            StmtKind::Declare { symbol, value } => {
                self.bring_to_life(*symbol);
                if let Some(value) = value {
                    self.value(value);
                    self.set_index(*symbol, stmt.span);
                }
            }
            StmtKind::Stop { .. } | StmtKind::Fail(_) => {
                self.effects.behaviour.is_observable = true;
                self.other_operands(stmt, &[]);
            }
            StmtKind::Io { keyword, controls, items, .. } => self.input_output(keyword, controls, items),
            StmtKind::Opaque(parts) => self.not_understood(parts),
            StmtKind::Acc { directive, .. } => {
                self.other_operands(stmt, &directive.data.iter().map(|clause| &clause.data).collect::<Vec<_>>());
                for clause in directive.data.iter().filter(|clause| !clause.modifiers.is_implicit) {
                    self.read_and_write(&clause.data);
                }
            }
            StmtKind::ParallelLoop(_) => stmt.operands(&mut |operand| self.read_and_write(operand)),
            _ => self.other_operands(stmt, &[]),
        }
    }

    /// Reads the operands of a statement, apart from some.
    fn other_operands(&mut self, stmt: &'a Stmt, left_out: &[&Expr]) {
        stmt.operands(&mut |operand| {
            if left_out.iter().all(|other| other.id != operand.id) {
                self.value(operand);
            }
        });
    }

    fn allocation(&mut self, stmt: &'a Stmt, objects: &[&'a Expr], options: &'a [(String, Expr)]) {
        let is_output = |keyword: &str| matches!(keyword, "stat" | "errmsg" | "pinned");
        let outputs: Vec<_> =
            options.iter().filter(|(keyword, _)| is_output(keyword)).map(|(_, value)| value).collect();
        self.other_operands(stmt, &[objects, &outputs].concat());
        for object in objects {
            self.pass(object, Mode::Redirect);
        }
        for (keyword, output) in options.iter().filter(|(keyword, _)| is_output(keyword)) {
            self.pass(output, if keyword == "stat" { Mode::Set } else { Mode::Write });
        }
    }

    fn input_output(&mut self, keyword: &str, controls: &'a [IoControl], items: &'a [Expr]) {
        self.effects.behaviour.is_observable = true;
        self.effects.behaviour.uses_unnamed = true;
        // A derived type may have its own procedures for input and output.
        self.effects.behaviour.calls_unknown |= items.iter().any(|item| matches!(item.ty, Type::Derived(_)));
        for control in controls {
            // The other specifiers of `inquire` are results, and a unit may be a string to write to.
            let is_input = matches!(control.specifier.as_str(), "fmt" | "rec" | "file" | "advance")
                || control.specifier == "unit" && matches!(control.value.ty, Type::Integer(_));
            if is_input { self.value(&control.value) } else { self.read_and_write(&control.value) }
        }
        for item in items {
            self.value(item);
            // List-directed input may leave an item as it was.
            if keyword == "read" {
                item.walk(&mut |part| self.note(part, Mode::Write, Route::Argument(part)));
            }
        }
    }

    fn not_understood(&mut self, parts: &'a [Expr]) {
        self.effects.behaviour.is_observable = true;
        self.effects.behaviour.uses_unnamed = true;
        self.effects.behaviour.calls_unknown = true;
        for part in parts {
            self.read_and_write(part);
        }
    }

    pub fn enter_scope(&mut self, scope: ScopeId) {
        let program = self.program;
        let is_selector = |expr: &Expr| {
            let mut variables = program[scope].symbols.iter().filter_map(|&symbol| program.variable(symbol));
            variables.any(|variable| matches!(&variable.role, Role::Associate(selector) if selector.id == expr.id))
        };
        for expr in scope_exprs(program, scope) {
            if expr.root().is_some() && is_selector(expr) {
                self.pass(expr, Mode::Inquire);
            } else {
                self.value(expr);
            }
        }
        for &symbol in &program[scope].symbols {
            let Some(Role::Associate(selector)) = program.variable(symbol).map(|variable| &variable.role) else {
                continue;
            };
            if Place::of(program, selector).is_none() {
                self.set_index(symbol, selector.span);
            }
        }
    }

    /// Works out the bounds or the selector of a variable that a pass declares.
    fn bring_to_life(&mut self, symbol: SymbolId) {
        let Some(variable) = self.program.variable(symbol) else { return };
        for expr in variable.exprs() {
            match variable.role {
                Role::Associate(_) => self.pass(expr, Mode::Inquire),
                _ => self.value(expr),
            }
        }
    }

    fn set_index(&mut self, index: SymbolId, span: Span) {
        if let Some(place) = Place::of_variable(self.program, index) {
            self.effects.accesses.push(Access { place, mode: Mode::Set, span, route: Route::Index });
        }
    }

    pub fn value(&mut self, expr: &'a Expr) {
        match &expr.kind {
            _ if expr.root().is_some() => self.touch(expr, Mode::Read, Route::Direct(expr)),
            ExprKind::Builtin(builtin) => self.effects.behaviour.reads_thread_indices |= *builtin != Builtin::WarpSize,
            ExprKind::Call(call) => self.call(call),
            ExprKind::Intrinsic(call) => self.intrinsic(call),
            ExprKind::ImpliedDo { items, counter } => {
                for bound in [&counter.start, &counter.end].into_iter().chain(&counter.step) {
                    self.value(bound);
                }
                self.set_index(counter.index, expr.span);
                self.conditionally(|this| {
                    for item in items {
                        this.value(item);
                    }
                });
            }
            // Whoever is given a procedure may call it.
            ExprKind::Procedure(symbol) => {
                self.effects.behaviour.calls_unknown = true;
                let scope = self.program.procedure(*symbol).and_then(|procedure| procedure.scope);
                if let Some(scope) = scope.filter(|&scope| self.program[scope].kind == ScopeKind::Procedure) {
                    self.conditionally(|this| this.apply_summary(scope, &[], expr.span));
                }
            }
            ExprKind::Opaque(parts) if parts.is_empty() => self.effects.behaviour.uses_unnamed = true,
            ExprKind::Opaque(parts) => self.not_understood(parts),
            _ => expr.operands(&mut |operand| self.value(operand)),
        }
    }

    fn read_and_write(&mut self, expr: &'a Expr) {
        self.pass(expr, Mode::Read);
        self.note(expr, Mode::Write, Route::Argument(expr));
    }

    fn pass(&mut self, expr: &'a Expr, mode: Mode) {
        self.touch(expr, mode, Route::Argument(expr));
    }

    /// Works out which part of a variable a designator names, and then touches that. Any other expression is evaluated.
    fn touch(&mut self, expr: &'a Expr, mode: Mode, route: Route<'a>) {
        self.locate(expr);
        self.note(expr, mode, route);
    }

    fn locate(&mut self, expr: &'a Expr) {
        let Some(root) = expr.root() else { return self.value(expr) };
        for part in expr.parts() {
            if let Some(base) = part.base() {
                part.operands(&mut |subscript| {
                    if subscript.id != base.id {
                        self.value(subscript);
                    }
                });
            }
            if let ExprKind::Component { component, .. } = part.kind {
                let is_indirect = self.program.variable(component).is_some_and(|it| it.pointer || it.allocatable);
                self.effects.behaviour.follows_pointers |= is_indirect;
            }
        }
        let Some(variable) = self.program.variable(root) else { return };
        if variable.volatile {
            self.effects.behaviour.sync = Sync::Fence;
        }
        if let Role::CrayPointee(address) = variable.role
            && let Some(place) = Place::of_variable(self.program, address)
        {
            self.effects.behaviour.follows_pointers = true;
            self.effects.accesses.push(Access { place, mode: Mode::Read, span: expr.span, route: Route::Callee });
        }
    }

    fn note(&mut self, designator: &'a Expr, mode: Mode, route: Route<'a>) {
        if let Some(place) = Place::of(self.program, designator) {
            self.push(place, mode, designator.span, route);
        }
    }

    fn push(&mut self, place: Place, mode: Mode, span: Span, route: Route<'a>) {
        let mode = if mode == Mode::Set && !place.is_exact() { Mode::Write } else { mode };
        self.effects.accesses.push(Access { place, mode, span, route });
    }

    fn intrinsic(&mut self, call: &'a IntrinsicCall) {
        let row = call.row;
        self.effects.behaviour.sync = self.effects.behaviour.sync.max(row.sync);
        self.effects.behaviour.is_observable |= row.class == Class::Scalar && row.device_only;
        self.effects.behaviour.asks_active_lanes |= row.asks_active_lanes();
        self.effects.behaviour.copies_in_bulk |= row.function == Some(intrinsics::Function::BulkCopy);
        let mut written = Vec::new();
        for (position, argument) in call.args.iter().enumerate() {
            let Some(argument) = argument else { continue };
            let mode = row.params.get(position).map(|param| param.mode);
            let is_written = mode == Some(intrinsics::Mode::Written);
            match row.class {
                Class::Model if position == 0 && argument.root().is_some() => self.pass(argument, Mode::Inquire),
                Class::Inquiry(Inquiry::Address) => self.pass(argument, Mode::Escape),
                Class::Inquiry(inquiry) if position == 0 || inquiry == Inquiry::Associated => {
                    self.pass(argument, Mode::Inquire);
                }
                // It reaches the elements after this one too.
                _ if mode == Some(intrinsics::Mode::WrittenFrom) => {
                    self.pass(argument, if row.sync == Sync::Atomic { Mode::Atomic } else { Mode::Write });
                    self.pass(argument, Mode::Escape);
                }
                _ if is_written && row.sync == Sync::Atomic => self.pass(argument, Mode::Atomic),
                _ if is_written => {
                    // A function, such as a random generator, updates its variable, and so does `mvbits`.
                    let updates = row.result != Returns::Nothing || !row.device_only;
                    self.pass(argument, if updates { Mode::Read } else { Mode::Inquire });
                    written.push(argument);
                }
                _ => self.value(argument),
            }
        }
        for argument in written {
            self.note(argument, Mode::Set, Route::Argument(argument));
        }
    }

    pub fn call(&mut self, call: &'a Call) {
        if let Some(object) = &call.object
            && call.passed_object.is_none()
        {
            self.pass(object, Mode::Inquire);
        }
        if matches!(
            call.known,
            Some(KnownProcedure::CFPointer | KnownProcedure::MoveAlloc | KnownProcedure::CAssociated)
        ) {
            return self.association(call);
        }
        let Some(scope) = self.visible_bodies.body(self.program, call) else { return self.call_by_intents(call) };
        let mut actuals = Vec::new();
        for (arg, dummy) in call.args.iter().zip(dummies_of_body(self.program, call, scope)) {
            let is_by_value = dummy.and_then(|dummy| self.program.variable(dummy)).is_none_or(|dummy| dummy.by_value);
            if is_by_value {
                self.value(&arg.value);
            } else {
                self.pass(&arg.value, Mode::Inquire);
            }
            actuals.extend(dummy.map(|dummy| (dummy, &arg.value)));
        }
        self.apply_summary(scope, &actuals, call.name);
    }

    /// `c_f_pointer`, `move_alloc` and `c_associated`, which have no interface to give their intents.
    fn association(&mut self, call: &'a Call) {
        for (position, Actual { value, keyword, .. }) in call.args.iter().enumerate() {
            let is_named = |name: &str, at: usize| keyword.as_deref().map_or(position == at, |keyword| keyword == name);
            match call.known {
                Some(KnownProcedure::CFPointer) if is_named("fptr", 1) => self.pass(value, Mode::Redirect),
                Some(KnownProcedure::MoveAlloc) => {
                    self.read_and_write(value);
                    if is_named("from", 0) || is_named("to", 1) {
                        self.note(value, Mode::Redirect, Route::Argument(value));
                    }
                }
                _ => self.value(value),
            }
        }
    }

    fn apply_summary(&mut self, scope: ScopeId, actuals: &[(SymbolId, &'a Expr)], span: Span) {
        let program = self.program;
        let summary = (self.summary_of)(scope);
        self.effects.behaviour.include(summary.behaviour);
        self.effects.callees.push(scope);
        for (place, mode) in &summary.accesses {
            let Some(root) = program.variable(place.root) else { continue };
            if !matches!(root.role, Role::Dummy) || !program.is_dummy_of(place.root, scope) {
                self.push(place.clone(), *mode, span, Route::Callee);
            } else if let Some(&(_, actual)) = actuals.iter().find(|(dummy, _)| *dummy == place.root)
                && let Some(place) = place_in_caller(program, place, root, actual)
            {
                self.push(place, *mode, actual.span, Route::Argument(actual));
            }
        }
    }

    fn call_by_intents(&mut self, call: &'a Call) {
        let program = self.program;
        let procedure = call.procedure.and_then(|symbol| program.procedure(symbol));
        let is_kernel = procedure.is_some_and(|procedure| procedure.target.is_kernel());
        let is_pure = procedure.is_some_and(|procedure| procedure.pure);
        self.effects.behaviour.is_observable |= !is_pure;
        self.effects.behaviour.calls_unknown |= call.known.is_none() && !is_kernel;
        // A device procedure that we cannot see may wait for other threads, and ask which thread it is.
        let is_linked = self.visible_bodies == VisibleBodies::Headers;
        if is_linked {
            self.effects.behaviour.include(Behaviour {
                sync: Sync::Fence,
                reads_thread_indices: true,
                ..Behaviour::default()
            });
        }
        let mut changes = Vec::new();
        for arg in &call.args {
            let actual = &arg.value;
            let Some(dummy) = arg.dummy.and_then(|dummy| program.variable(dummy)) else {
                self.pass(actual, Mode::Read);
                changes.push((actual, Mode::Write));
                continue;
            };
            let is_input = dummy.by_value || dummy.intent == Intent::In;
            if dummy.by_value {
                self.value(actual);
            } else {
                self.pass(actual, if dummy.intent == Intent::Out { Mode::Inquire } else { Mode::Read });
            }
            if dummy.pointer || dummy.target && !dummy.by_value {
                changes.push((actual, Mode::Escape));
            }
            if (dummy.pointer || dummy.allocatable) && !is_input {
                changes.push((actual, Mode::Redirect));
            } else if dummy.intent == Intent::Out && fills(program, dummy, actual) {
                changes.push((actual, Mode::Set));
            } else if !is_input || is_linked && !dummy.by_value {
                changes.push((actual, Mode::Write));
            }
        }
        for (actual, mode) in changes {
            self.note(actual, mode, Route::Argument(actual));
        }
    }
}

/// Whether a dummy is all of its actual argument, and no more.
fn fills(program: &Program, dummy: &Variable, actual: &Expr) -> bool {
    let count =
        |extents: Vec<Option<i64>>| extents.into_iter().try_fold(1, |count: i64, each| count.checked_mul(each?));
    match &dummy.shape {
        Shape::Explicit(bounds) if actual.rank > 0 => count(declared_extents(program, bounds))
            .is_some_and(|own| Some(own) == count(fold::extents(program, actual))),
        _ => has_shape_of(program, dummy, actual),
    }
}

pub(super) fn has_shape_of(program: &Program, dummy: &Variable, actual: &Expr) -> bool {
    match &dummy.shape {
        Shape::Scalar | Shape::AssumedShape(_) | Shape::Deferred(_) => true,
        Shape::Explicit(bounds) => {
            let extents = declared_extents(program, bounds);
            !extents.contains(&None) && extents == fold::extents(program, actual)
        }
        Shape::AssumedSize { .. } | Shape::AssumedRank => false,
    }
}

fn declared_extents(program: &Program, bounds: &[Bounds]) -> Vec<Option<i64>> {
    let extent = |bounds: &Bounds| {
        let lower = bounds.lower.as_ref().map_or(Some(1), |lower| fold::integer(program, lower))?;
        Some(fold::integer(program, &bounds.upper)?.checked_sub(lower)?.checked_add(1)?.max(0))
    };
    bounds.iter().map(extent).collect()
}

/// The part of an actual argument that is this part of its dummy.
fn place_in_caller(program: &Program, place: &Place, dummy: &Variable, actual: &Expr) -> Option<Place> {
    let mut outer = Place::of(program, actual)?;
    let mut inner_steps = place.steps.as_slice();
    if let Some((elements @ Step::Elements(_), rest)) = inner_steps.split_first() {
        inner_steps = rest;
        // An element may start a sequence, and a section has other subscripts than its array.
        if !elements.is_all_elements() || !fills(program, dummy, actual) {
            outer.forget_subscripts();
        }
    }
    if dummy.ty == actual.ty {
        outer.steps.extend_from_slice(inner_steps);
    } else {
        outer.steps.push(Step::Unknown);
    }
    Some(outer)
}
