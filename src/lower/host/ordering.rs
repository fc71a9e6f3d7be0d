//! The steps that go before a statement so that it is ordered with the GPU's work.
//!
//! ```fortran
//! seen = total                             ! `total` is managed
//! call fill(table)                         ! `table` is a module's `constant` array
//! istat = cudaGetLastError()               ! and nothing reads `istat`
//! ```
//! becomes
//! ```fortran
//! call cuf2cu_wait('a.cuf:1')
//! seen = total
//! call cuf2cu_expose(cuf2cu_c_funloc(cuf2cu_table_accessor))
//! call fill(table)
//! call cuf2cu_drop_last_error('a.cuf:3')
//! istat = cudaGetLastError()
//! ```

use std::collections::HashSet;

use super::names::accessor_name;
use super::{Lowering, Step, data};
use crate::analysis::{Analysis, Liveness, Place, Summaries};
use crate::diag::SourceId;
use crate::ir::{
    Call, Expr, ExprKind, Intent, KnownProcedure, Program, Role, Space, Stmt, StmtId, StmtKind, SymbolId,
    walk_statements,
};
use crate::sema::known;

/// The lower-case name of the function of `cudafor` that is called.
fn api_name(program: &Program, call: &Call) -> Option<String> {
    if call.known != Some(KnownProcedure::CudaApi) {
        return None;
    }
    let symbol = call.procedure.or(call.generic)?;
    Some(program[symbol].name.to_ascii_lowercase())
}

fn asks_last_error(program: &Program, call: &Call) -> bool {
    matches!(api_name(program, call).as_deref(), Some("cudagetlasterror" | "cudapeekatlasterror"))
}

/// The statements of a file that fetch the last error, where nothing looks at what they get.
pub fn dropped_statuses(program: &Program, file: SourceId) -> HashSet<StmtId> {
    let summaries = Summaries::default();
    let mut liveness = None;
    let mut dropped = HashSet::new();
    for procedure in program.scopes_of(file) {
        walk_statements(program[procedure].body_on_host(), &mut |stmt| {
            let is_dropped = match &stmt.kind {
                StmtKind::Call(call) => asks_last_error(program, call),
                StmtKind::Assign { target, value } => {
                    matches!(&value.unconverted().kind, ExprKind::Call(call) if asks_last_error(program, call))
                        && Place::of(program, target).is_some_and(|place| {
                            let new = || Liveness::new(Analysis::new(program, &summaries), file);
                            !liveness.get_or_insert_with(new).is_live_after(procedure, stmt.id, &place)
                        })
                }
                _ => false,
            };
            if is_dropped {
                dropped.insert(stmt.id);
            }
        });
    }
    dropped
}

fn is_volatile(program: &Program, designator: &Expr) -> bool {
    designator.root().and_then(|root| program.variable(root)).is_some_and(|variable| variable.volatile)
}

/// Whether it is a `device` object that lies in managed memory, where host statements reach it directly.
fn is_device_object(program: &Program, expr: &Expr) -> bool {
    let space = data::space(program, expr);
    space.is_device_only() && data::is_designator(expr) && data::storage(program, expr.ty, space) == Space::Managed
}

/// Whether it is a component whose descriptor lies in such an object.
fn is_in_device_object(program: &Program, expr: &Expr) -> bool {
    expr.parts().skip(1).any(|part| is_device_object(program, part))
}

/// A volatile variable is how the host talks to a kernel that is running, so it never waits for one.
fn is_whole_managed(program: &Program, expr: &Expr) -> bool {
    let is_whole = matches!(expr.kind, ExprKind::Variable(_))
        || data::whole_variable(program, expr).is_some_and(|component| component.allocatable);
    is_whole && data::space(program, expr) == Space::Managed && !is_volatile(program, expr)
}

/// Whether a loop's body cannot queue work, so that one wait before it serves all its statements.
pub fn queues_nothing(body: &[Stmt]) -> bool {
    let mut may_queue = false;
    walk_statements(body, &mut |stmt| {
        may_queue |= matches!(
            stmt.kind,
            StmtKind::Call(_) | StmtKind::Launch { .. } | StmtKind::ParallelLoop(_) | StmtKind::Opaque(_)
        );
        stmt.operands(&mut |expr| may_queue |= expr.any(&|part| matches!(part.kind, ExprKind::Call(_))));
    });
    !may_queue
}

/// The arguments through which a call may keep an address, or write later.
fn escaping_arguments<'p>(program: &Program, call: &'p Call, escaping: &mut Vec<&'p Expr>) {
    // The runtime sees what its own copies and fills write.
    if api_name(program, call).is_some_and(|name| name.starts_with("cudamemcpy") || name.starts_with("cudamemset")) {
        return;
    }
    for actual in &call.args {
        let is_only_read = call.known.is_none()
            && actual
                .dummy
                .and_then(|dummy| program.variable(dummy))
                .is_some_and(|dummy| dummy.by_value || dummy.intent == Intent::In && !dummy.target && !dummy.pointer);
        if !is_only_read {
            escaping.push(&actual.value);
        }
    }
}

/// The module variables in `constant` memory whose address a statement hands on.
fn exposed_constants(program: &Program, stmt: &Stmt) -> Vec<SymbolId> {
    let mut escaping = Vec::new();
    match &stmt.kind {
        StmtKind::Call(call) | StmtKind::Launch { call, .. } => escaping_arguments(program, call, &mut escaping),
        StmtKind::PointerAssign { value, .. } => escaping.push(value),
        StmtKind::Block { scope, .. } => {
            for variable in program[*scope].symbols.iter().filter_map(|&symbol| program.variable(symbol)) {
                if let Role::Associate(selector) = &variable.role {
                    escaping.push(selector);
                }
            }
        }
        _ => {}
    }
    stmt.operands(&mut |operand| {
        operand.walk(&mut |expr| match &expr.kind {
            ExprKind::Call(call) => escaping_arguments(program, call, &mut escaping),
            ExprKind::Intrinsic(call) if matches!(call.row.name, "loc" | "c_loc" | "c_devloc") => {
                escaping.extend(call.args.iter().flatten())
            }
            _ => {}
        })
    });
    let is_constant = |&root: &SymbolId| {
        program
            .variable(root)
            .is_some_and(|variable| variable.space == Space::Constant && matches!(variable.role, Role::Module))
    };
    let mut constants: Vec<_> = escaping.into_iter().filter_map(Expr::root).filter(is_constant).collect();
    constants.sort();
    constants.dedup();
    constants
}

/// Whether it may give the memory of a component another name, which kernels must hear of: see `allocatables_lie_apart`.
fn moves_gpu_numbers(program: &Program, stmt: &Stmt) -> bool {
    let is_gpu_numbers = |value: &Expr| value.ty.is_numeric() && data::space(program, value).is_visible_on_device();
    matches!(&stmt.kind, StmtKind::Call(call)
        if call.known == Some(KnownProcedure::MoveAlloc) && call.args.iter().any(|arg| is_gpu_numbers(&arg.value)))
}

impl<'p> Lowering<'p> {
    /// The steps for a statement, or for the head of a construct.
    pub(super) fn ordering_steps(&mut self, stmt: &'p Stmt) -> Vec<Step> {
        let mut steps = Vec::new();
        if self.unit.is_host_copy {
            return steps;
        }
        if !self.unit.has_waited && (self.must_wait(stmt) || self.waits_before_loop(stmt)) {
            steps.push(self.runtime_call("wait", &[self.site(stmt.span)]));
        }
        if let Some(result) = self.managed_scalar_result() {
            let mut is_read = matches!(stmt.kind, StmtKind::Return);
            stmt.operands(&mut |expr| is_read |= expr.any(&|part| part.whole() == Some(result)));
            if is_read && !matches!(stmt.kind, StmtKind::Launch { .. } | StmtKind::ParallelLoop(_)) {
                steps.push(self.runtime_call("wait", &[self.site(stmt.span)]));
            }
        }
        steps.extend(self.check_reads(stmt));
        if self.may_poll(stmt) {
            steps.push(self.runtime_call("poll", &[]));
        }
        for constant in exposed_constants(self.program, stmt) {
            let accessor = accessor_name(self.program, constant);
            self.import_from(self.program[constant].scope, &accessor);
            steps.push(self.runtime_call("expose", &[format!("cuf2cu_c_funloc({accessor})")]));
        }
        if moves_gpu_numbers(self.program, stmt) {
            steps.push(self.runtime_call("note_move", &[]));
        }
        if self.dropped_statuses.contains(&stmt.id) {
            steps.push(self.runtime_call("drop_last_error", &[self.site(stmt.span)]));
        }
        steps
    }

    /// The scalar result of the function at hand, if a kernel may set it. It stands for a `device` one too, so the host
    /// waits before it reads it.
    pub(super) fn managed_scalar_result(&self) -> Option<SymbolId> {
        let program = self.program;
        let result =
            program.enclosing(self.scope).find_map(|scope| program.procedure(program[scope].procedure?)?.result)?;
        program.variable(result).is_some_and(|it| it.is_scalar_result() && it.space == Space::Managed).then_some(result)
    }

    /// Whether it is a loop whose statements need no wait of their own, as it has one before it.
    pub(super) fn waits_before_loop(&self, stmt: &Stmt) -> bool {
        let StmtKind::Do { body, .. } = &stmt.kind else { return false };
        let mut must_wait = false;
        walk_statements(body, &mut |inner| must_wait |= self.must_wait(inner));
        must_wait && queues_nothing(body)
    }

    /// Whether it is a transfer that the host carries out itself, on managed memory.
    fn must_wait(&self, stmt: &Stmt) -> bool {
        let program = self.program;
        match &stmt.kind {
            StmtKind::Assign { target, value } => {
                let value = value.unconverted();
                let computes_on_managed = !data::is_designator(value)
                    && value.any(&|part| data::is_designator(part) && data::space(program, part) == Space::Managed);
                let is_managed_transfer =
                    is_whole_managed(program, target) && !computes_on_managed || is_whole_managed(program, value);
                is_device_object(program, target)
                    || is_device_object(program, value)
                    || is_managed_transfer && !self.is_made_by_runtime(target, value)
            }
            StmtKind::PointerAssign { target, value, .. } => {
                is_in_device_object(program, target) || is_in_device_object(program, value)
            }
            StmtKind::Nullify(objects) | StmtKind::Deallocate { objects, .. } => {
                objects.iter().any(|object| is_in_device_object(program, object))
            }
            StmtKind::Allocate { objects, .. } => objects.iter().any(|each| is_in_device_object(program, &each.object)),
            _ => false,
        }
    }

    /// Whether it reads a volatile variable that a kernel or a copy can write.
    fn may_poll(&self, stmt: &Stmt) -> bool {
        let program = self.program;
        let is_polled = |expr: &Expr| {
            let ExprKind::Variable(symbol) = expr.kind else { return false };
            program.variable(symbol).is_some_and(|variable| {
                let may_be_mapped = variable.pointer && known::sees_cudafor(program, self.scope);
                variable.volatile && (matches!(variable.space, Space::Managed | Space::Pinned) || may_be_mapped)
            })
        };
        let mut polls = false;
        match &stmt.kind {
            StmtKind::Assign { value, .. } => polls = value.any(&is_polled),
            StmtKind::If(_) | StmtKind::Do { .. } | StmtKind::SelectCase { .. } | StmtKind::ArithmeticIf { .. } => {
                stmt.operands(&mut |expr| polls |= expr.any(&is_polled))
            }
            _ => {}
        }
        polls
    }
}
