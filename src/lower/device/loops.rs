//! `do` in all its forms.
//!
//! Invariant: the number of trips is fixed at entry, and the index ends one step past its last trip. A plain `for` is
//! used only where it does the same.

use super::constructs::ConstructKind;
use super::lowerer::Lowerer;
use super::names::escape;
use super::representation::{Representation, representation};
use crate::cpp::{
    BinaryOp, Cpp, Declaration, ForStart, LoopHead, Parameter, Statement, StatementKind, UnaryOp, boolean, call,
    declare, identifier, template,
};
use crate::ir::intrinsics::{Sync, gang};
use crate::ir::{Counter, Expr, ExprKind, LoopControl, Role, Stmt, SymbolId, Temporary, Tuning, Type, Variable};
use crate::sema::fold;

impl Lowerer<'_, '_> {
    pub fn do_construct(&mut self, stmt: &Stmt, control: &LoopControl, body: &[Stmt]) {
        let is_open = matches!(control, LoopControl::Forever | LoopControl::While(_));
        let yields = is_open && self.may_spin();
        self.constructs.set_innermost_kind(if yields { ConstructKind::YieldingLoop } else { ConstructKind::Loop });
        let mut trip = |this: &mut Self| this.trip(stmt, body, yields);
        match control {
            LoopControl::Forever => self.while_loop(None, &mut trip),
            LoopControl::While(condition) => self.while_loop(Some(condition), &mut trip),
            LoopControl::Counted(counter) => match stmt.tuning.as_deref() {
                Some(Tuning::LoadsAhead { length, loads, of_components }) if self.may_load_ahead(*of_components) => {
                    self.loop_in_strips(stmt, counter, *length, loads)
                }
                _ => self.counted_loop(counter, stmt, &mut trip),
            },
            LoopControl::Concurrent(header) => {
                self.index_loops(&header.counters, stmt, &mut |this| match &header.mask {
                    Some(mask) => {
                        let condition = this.condition(mask);
                        this.when(condition, trip);
                    }
                    None => trip(this),
                })
            }
        }
    }

    fn trip(&mut self, stmt: &Stmt, body: &[Stmt], yields: bool) {
        let (statements, ()) = self.capture(|this| this.body_until(body, stmt.end));
        match self.constructs.take_cycle_label() {
            Some(label) => {
                self.emit(StatementKind::Block(statements));
                self.emit(StatementKind::Label(label));
            }
            None => self.body.append(statements),
        }
        if yields {
            self.origin = stmt.end.unwrap_or(stmt.span);
            self.emit(call("cuf::yield", []));
        }
    }

    fn while_loop(&mut self, condition: Option<&Expr>, trip: &mut dyn FnMut(&mut Self)) {
        let mut head = boolean(true);
        let body = self.block(|this| {
            if let Some(condition) = condition {
                let start = this.body.position();
                let condition = this.condition(condition);
                // The statements that the condition needs must run before each trip.
                if this.body.has_grown_since(start) {
                    this.when(condition.logical_not(), |this| this.emit(StatementKind::Break));
                } else {
                    head = condition;
                }
            }
            trip(this);
        });
        self.emit(LoopHead::While(head).around(body));
    }

    /// Loops whose indices are their own. The first is innermost, as it is usually the first subscript.
    fn index_loops(&mut self, counters: &[Counter], stmt: &Stmt, body: &mut dyn FnMut(&mut Self)) {
        let Some((outer, inner)) = counters.split_last() else { return body(self) };
        let mark = self.names.enter();
        let name = match self.is_generated_index(outer.index) {
            true => self.names.counter(),
            false => self.names.temporary(&escape(&self.program[outer.index].name)),
        };
        let shadowed = self.names.rename(outer.index, Some(name));
        let head = self.loop_head(outer, true, stmt);
        let statements = self.block(|this| this.index_loops(inner, stmt, body));
        self.emit_counted(head, statements, stmt);
        self.names.rename(outer.index, shadowed);
        // Unless the head declared something before the loop, which is still in scope.
        if self.names.enter() == mark + 1 {
            self.names.leave(mark);
        }
    }

    fn is_generated_index(&self, index: SymbolId) -> bool {
        self.program.variable(index).is_some_and(|index| index.temporary == Some(Temporary::LoopIndex))
    }

    fn counted_loop(&mut self, counter: &Counter, stmt: &Stmt, trip: &mut dyn FnMut(&mut Self)) {
        if self.program.variable(counter.index).is_some_and(|index| index.declared_in_body) {
            return self.index_loops(std::slice::from_ref(counter), stmt, trip);
        }
        let head = self.loop_head(counter, self.sites.declares(stmt), stmt);
        let body = self.block(trip);
        self.emit_counted(head, body, stmt);
    }

    fn emit_counted(&mut self, head: LoopHead, body: Vec<Statement>, stmt: &Stmt) {
        let head = match stmt.tuning.as_deref() {
            Some(Tuning::Unrolled) if matches!(head, LoopHead::For { step: Some(_), .. }) => {
                LoopHead::Unrolled(Box::new(head))
            }
            _ => head,
        };
        self.emit(head.around(body));
    }

    /// Whether a bound has the same value at each trip.
    fn is_invariant(&self, bound: &Expr, stmt: &Stmt) -> bool {
        fold::integer(self.program, bound).is_some()
            || self.program.is_arithmetic_on(bound, &|symbol, variable| {
                let is_alone = self.reach.behaviour.sync == Sync::None
                    && !self.usage.writes_outer_integers
                    && self.reach.written.is_empty();
                (self.is_private(symbol, variable) || is_alone && matches!(variable.role, Role::Dummy | Role::Module))
                    && !self.usage.writes_within(symbol, stmt)
            })
    }

    /// What stands in the parentheses of the `for`.
    fn loop_head(&mut self, counter: &Counter, declares: bool, stmt: &Stmt) -> LoopHead {
        let name = self.name(counter.index);
        let is_pointer = !declares && representation(self.program, counter.index) == Representation::Pointer;
        let index = if is_pointer { identifier(&name).dereference() } else { identifier(&name) };
        let Some(&Variable { ty: ty @ Type::Integer(kind), .. }) = self.program.variable(counter.index) else {
            return LoopHead::While(self.refuse(
                self.origin,
                "a `do` whose index is not an integer",
                "count the trips with an integer",
            ));
        };
        let type_name = self.type_name(ty);
        let step = counter.step.as_ref().map_or(Some(1), |step| fold::integer(self.program, step));
        let largest = i64::MAX >> (64 - 8 * u32::from(kind.clamp(1, 8)));
        let is_by_lanes = counter.step.as_ref().is_some_and(|step| {
            matches!(&step.unconverted().kind, ExprKind::Intrinsic(call) if std::ptr::eq(call.row, &gang::LANES))
        });
        let may_overflow = match (step, fold::integer(self.program, &counter.end)) {
            (None, end) if is_by_lanes => end.is_some_and(|end| end > largest - 1024),
            (Some(step), Some(end)) => end.checked_add(step).is_none_or(|past| !(-largest..=largest).contains(&past)),
            (Some(step), None) => kind < 4 || step.unsigned_abs() > 1024 && kind == 4,
            (None, _) => !(kind == 8 && counter.step.as_ref().is_some_and(|step| self.is_launch_extent(step))),
        };
        let (start, end) = (self.assigned(&counter.start), self.assigned(&counter.end));
        let increment = counter.step.as_ref().map(|step| self.assigned(step));
        if may_overflow || step == Some(0) || is_by_lanes && declares {
            let bounds = [start, end].into_iter().chain(increment);
            let steps = template(if may_overflow || !is_by_lanes { "cuf::steps" } else { "cuf::lane_steps" })
                .with(type_name.clone())
                .into_type();
            if declares {
                return LoopHead::RangeFor {
                    variable: Parameter::new(type_name, name),
                    range: steps.construct(bounds),
                };
            }
            let trips = self.names.temporary("trips");
            let start = ForStart::Declaration(Declaration::constructed(steps, &trips, bounds), None);
            return LoopHead::For { start, condition: identifier(trips).method("next", [index]), step: None };
        }
        let (mut last, mut saved_last) = (end, None);
        if !self.is_generated_index(counter.index) && !self.is_invariant(&counter.end, stmt) {
            let last_name = self.names.temporary(&format!("{name}_last"));
            let value = std::mem::replace(&mut last, identifier(&last_name));
            if declares {
                saved_last = Some((last_name, value));
            } else {
                self.emit(declare(type_name.clone().constant(), &last_name, value));
            }
        }
        let start = if declares {
            ForStart::Declaration(declare(type_name, &name, start), saved_last)
        } else {
            ForStart::Expression(index.clone().assign(start))
        };
        let comparison =
            if step.is_some_and(|step| step < 0) { BinaryOp::GreaterOrEqual } else { BinaryOp::LessOrEqual };
        let condition = index.clone().binary(comparison, last);
        let advance = match (step, increment) {
            (Some(1), _) | (_, None) => index.increment(),
            (Some(-1), _) => index.unary(UnaryOp::Decrement),
            (_, Some(Cpp::Integer(step))) if step < 0 => index.update(BinaryOp::Subtract, Cpp::Integer(-step)),
            (_, Some(increment)) => index.update(BinaryOp::Add, increment),
        };
        LoopHead::For { start, condition, step: Some(advance) }
    }
}
