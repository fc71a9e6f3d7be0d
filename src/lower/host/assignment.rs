//! Intrinsic assignment: which statements are transfers, and how each is made.
//!
//! ```fortran
//! a_d(2:n) = 0
//! h(:) = a_d
//! ```
//! becomes
//! ```fortran
//! call cuf2cu_assign('a_d', 'a.cuf:1', to=cuf2cu_view(a_d(2:n), cuf2cu_device), value=0)
//! call cuf2cu_assign('a_d', 'a.cuf:2', to=cuf2cu_view(h(:)), from=cuf2cu_view(a_d, cuf2cu_device))
//! ```

use super::expressions::{integer_literal, misuse};
use super::names::integers;
use super::operands::Operand;
use super::plan::statement;
use super::{Lowering, Step, data, ownership};
use crate::diag::{Code, Diagnostic, Span};
use crate::ir::{Expr, ExprKind, Space, Subscript, Type};
use crate::sema::fold;

/// The right side of a transfer.
pub enum Origin<'a, 'p> {
    Data(&'a Operand<'p>),
    /// An expression that the host evaluates. A whole array, such as a named constant, has `lower` bounds of its own.
    Value {
        text: String,
        rank: u8,
        lower: Option<String>,
    },
}

/// Whether the runtime converts to and from the type.
fn is_convertible(ty: Type) -> bool {
    ty.kind().is_none_or(|kind| kind <= 8)
}

impl<'p> Lowering<'p> {
    /// The steps that replace the statement, if any do.
    pub(super) fn assignment(&mut self, span: Span, target: &'p Expr, value: &'p Expr) -> Option<Vec<Step>> {
        let written = value.unconverted();
        if data::is_gathered(self.program, target) {
            return self.host_assignment(span, target, value);
        }
        if let Some(steps) = self.derived_assignment(target, written) {
            return Some(steps);
        }
        if self.is_made_by_runtime(target, written) {
            return Some(self.transfer_statement(target, value, self.is_copied(target, written)));
        }
        self.host_assignment(span, target, value)
    }

    /// Whether the runtime takes the value from where it lies.
    fn is_copied(&self, target: &Expr, written: &Expr) -> bool {
        self.is_data(written) && (target.ty == written.ty || is_convertible(target.ty) && is_convertible(written.ty))
    }

    /// Whether the runtime makes the assignment, and so orders it, unless it is a deep copy.
    pub(super) fn is_made_by_runtime(&self, target: &Expr, written: &Expr) -> bool {
        let program = self.program;
        let (to, from) = (data::space(program, target), data::space(program, written));
        let is_data = self.is_copied(target, written);
        let is_reachable = data::is_designator(target)
            && !data::has_vector_subscript(target)
            && !data::whole_variable(program, target)
                .is_some_and(|whole| whole.polymorphic || whole.ty == Type::Character(None));
        let fits_runtime = is_reachable && target.rank > 0;
        let is_download = from.is_device_only() && written.rank > 0 && is_data && fits_runtime;
        // nvfortran hands these to CUDA, so programs count on their waiting for kernels.
        let is_managed = (self.is_ordered_with_kernels(target)
            && (is_data || written.rank == 0 && written.ty.is_numeric())
            || self.is_ordered_with_kernels(written) && is_data)
            && fits_runtime
            && target.ty.kind().is_some()
            && is_convertible(target.ty)
            && !self.unit.is_pure;
        // The function may have launched the kernel that sets its result.
        let is_managed_result = from == Space::Managed && !data::is_designator(written) && is_data && is_reachable;
        to.is_device_only() || is_download || is_managed || is_managed_result
    }

    /// Whether the runtime can be told where the value is.
    fn is_data(&self, expr: &Expr) -> bool {
        let space = data::space(self.program, expr);
        match expr.root().and_then(|root| self.program.variable(root)) {
            Some(root) => !root.is_parameter() && !data::has_vector_subscript(expr),
            None if space == Space::Managed => {
                let is_plain =
                    !data::needs_spacing(self.program, expr.ty) && !data::is_kept_by_gfortran(self.program, expr.ty);
                matches!(expr.kind, ExprKind::Call(_)) && is_plain && !self.dialect.managed
            }
            None => space.is_device_only(),
        }
    }

    /// Whether it is a managed array that the host uses only after the kernels before have ended.
    /// Where every allocatable is managed, that would slow down all host code, so it holds for whole arrays alone.
    pub(super) fn is_ordered_with_kernels(&self, expr: &Expr) -> bool {
        let is_full =
            |subscript: &Subscript| matches!(subscript, Subscript::Range { start: None, end: None, step: None });
        let is_whole = match &expr.kind {
            ExprKind::Index { subscripts, .. } => subscripts.iter().all(is_full),
            _ => expr.whole().is_some(),
        };
        let is_managed = data::is_designator(expr) && data::space(self.program, expr) == Space::Managed;
        is_managed && expr.rank > 0 && (is_whole || !self.dialect.managed)
    }

    fn transfer_statement(&mut self, target: &'p Expr, value: &'p Expr, is_data: bool) -> Vec<Step> {
        let to = self.operand(target);
        let written = value.unconverted();
        let reallocates = !self.program.keeps_its_shape(target);
        if is_data && data::is_designator(written) {
            let from = self.operand(written);
            return self.transfer(&to, Origin::Data(&from), reallocates);
        }
        if is_data || data::needs_spacing(self.program, written.ty) {
            return self.with_value(written, |this, from| this.transfer(&to, Origin::Data(from), reallocates));
        }
        let lower = if reallocates && to.is_allocatable() { self.own_lower_bounds(written) } else { None };
        let reads = self.needs.reads.len();
        let text = self.text_after(value.span, |this| {
            if is_convertible(written.ty) && is_convertible(target.ty) {
                this.value(written)
            } else {
                this.converted(value)
            }
        });
        // nvfortran takes an intrinsic of device data there, by way of the host.
        let is_intrinsic = matches!(written.kind, ExprKind::Intrinsic(_));
        if to.space.is_device_only()
            && !data::is_designator(written)
            && !is_intrinsic
            && let Some(&read) = self.needs.reads.get(reads)
        {
            let message = format!(
                "`{}` is assigned a value computed from the device data `{}`, but host code cannot compute on the GPU",
                to.name,
                self.text(read.span)
            );
            self.refuse(
                misuse(read.span, message).help("do it in a `!$cuf kernel do` loop or a kernel, or on host copies"),
            );
        }
        self.transfer(&to, Origin::Value { text, rank: written.rank, lower }, reallocates)
    }

    /// Those of a whole array. gfortran's `lbound` forgets the bounds of a named constant's component.
    fn own_lower_bounds(&mut self, value: &'p Expr) -> Option<String> {
        let array = value.whole().filter(|_| value.rank > 0)?;
        if let Some(bounds) = fold::bounds(self.program, array) {
            return Some(integers(&bounds.into_iter().map(|(lower, _)| integer_literal(lower, 8)).collect::<Vec<_>>()));
        }
        let operand = self.operand(value);
        Some(self.lower_bounds(&operand))
    }

    /// Names a value for the steps that `make` builds, so that it is evaluated once and has an address.
    pub(super) fn with_value(
        &mut self,
        value: &'p Expr,
        make: impl FnOnce(&mut Self, &Operand<'p>) -> Vec<Step>,
    ) -> Vec<Step> {
        let mut operand = self.operand(value);
        if data::is_designator(value) {
            return make(self, &operand);
        }
        let text = std::mem::take(&mut operand.text);
        let named = Operand { is_indirect: true, ..operand.renamed("cuf2cu_value".to_owned(), value.rank) };
        if operand.space.is_device_only() || !data::is_kept_by_gfortran(self.program, value.ty) {
            return vec![Step::associate(&named.text, &text, make(self, &named))];
        }
        let start = self.hold_value(&named.text, value, &text);
        let start = self.steps_or_refusal(&operand, start);
        vec![Step::block([start, make(self, &named)].concat())]
    }

    /// With `reallocates`, an allocatable target follows the Fortran 2003 rule.
    pub(super) fn transfer(&mut self, to: &Operand<'p>, from: Origin<'_, 'p>, reallocates: bool) -> Vec<Step> {
        let (name, rank) = match &from {
            Origin::Data(from) if to.space == Space::Host => (&from.name, from.rank),
            Origin::Data(from) => (&to.name, from.rank),
            Origin::Value { rank, .. } => (&to.name, *rank),
        };
        let reallocates = reallocates && to.is_allocatable();
        let takes_shape = reallocates && to.rank > 0 && rank > 0;
        let mut args = self.name_and_site(name, to.span);
        args.push(format!("to={}", self.view(to)));
        args.push(match from {
            Origin::Data(from) if takes_shape => format!("from={}", self.bounded_view(from)),
            Origin::Data(from) => format!("from={}", self.view(from)),
            Origin::Value { text, lower: None, .. } => format!("value={text}"),
            Origin::Value { text, lower: Some(lower), .. } => format!("value={text}, lower={lower}"),
        });
        let mut steps = Vec::new();
        if takes_shape {
            steps.push(self.unless_allocated(to, vec![self.placeholder(to, &[])]));
            steps.push(self.with_slot(to, |this, slot| {
                args.push(format!("slot={slot}({})", to.text));
                this.runtime_call("assign", &args)
            }));
            return steps;
        }
        if reallocates && to.rank == 0 {
            let allocation = self.allocate_like_declared(to, &[], &Default::default());
            steps.push(self.unless_allocated(to, allocation));
        }
        steps.push(self.runtime_call("assign", &args));
        steps
    }

    pub(super) fn unless_allocated(&mut self, operand: &Operand<'p>, steps: Vec<Step>) -> Step {
        Step::when(format!(".not. {}", self.intrinsic("allocated", &operand.text)), steps)
    }

    pub(super) fn deallocate_if_allocated(&mut self, operand: &Operand<'p>) -> Step {
        Step::when(self.intrinsic("allocated", &operand.text), vec![statement!("deallocate({})", operand.text)])
    }

    /// gfortran does the work, on fetched copies of any device operands.
    fn host_assignment(&mut self, span: Span, target: &'p Expr, value: &'p Expr) -> Option<Vec<Step>> {
        let program = self.program;
        let (mark, reads) = (self.edits.len(), self.needs.reads.len());
        let space = data::space(program, target);
        let may_move = data::whole_variable(program, target).is_some_and(|whole| self.is_adopted(whole, space))
            && (value.rank > 0 || target.rank == 0);
        let is_adopted = (may_move || self.has_parts_to_move(target.ty, space))
            && data::is_designator(target)
            && !data::has_vector_subscript(target);
        if is_adopted && data::derived(program, target.ty).is_some() {
            self.fix_subscripts(target);
        } else if is_adopted {
            self.call_subscripts_once(target);
        }
        if data::is_gathered(program, target) {
            self.through_host_copy(target, true);
        } else {
            self.designator(target);
        }
        if value.rank > 0 {
            self.pin_shape(target);
        }
        let written = value.unconverted();
        match (target.ty, written.ty) {
            (Type::Real(2), _) => {
                let text = self.narrowed(value);
                self.replace(value.span, text);
            }
            // Its components are moved, not copied.
            (Type::Derived(_), _) if matches!(ownership::bare(written).kind, ExprKind::Call(_)) => {
                self.designator(ownership::bare(written))
            }
            _ => self.value(value),
        }
        self.check_one_device_operand(reads);
        if !is_adopted {
            return None;
        }
        let assignment = statement!("{}", self.take_text(span, mark));
        let operand = self.operand(target);
        Some([vec![assignment], self.adopt_all(&operand, 0)].concat())
    }

    fn check_one_device_operand(&mut self, since: usize) {
        let arrays: Vec<_> = self.needs.reads[since..].iter().filter(|read| read.rank > 0).collect();
        let [first, rest @ ..] = &arrays[..] else { return };
        let variable = data::symbols_of(first);
        let Some(second) = rest.iter().find(|other| data::symbols_of(other) != variable) else { return };
        let message = format!(
            "this host expression reads two device arrays, `{}` and `{}`, and may read only one",
            self.text(first.span),
            self.text(second.span)
        );
        let error = misuse(second.span, message)
            .help("copy them to host variables first, or compute in a `!$cuf kernel do` loop");
        self.refuse(error);
    }

    pub(super) fn pointer_assignment(&mut self, target: &'p Expr, bounds: &'p [Subscript], value: &'p Expr) {
        let (pointer, pointee) = (data::space(self.program, target), data::space(self.program, value));
        let differs = pointee.is_device_only() && !pointer.is_visible_on_device()
            || pointer.is_device_only() && !pointee.is_visible_on_device() && !self.dialect.managed;
        if differs && data::is_designator(value) && data::is_designator(target) {
            let (pointer_name, name) = (self.name_of(target), self.name_of(value));
            let message = format!(
                "the {} pointer `{pointer_name}` is aimed at the {} data `{name}`, which it cannot reach",
                pointer.word(),
                pointee.word()
            );
            // No harm is done until the GPU follows such a pointer, and that stops the program.
            let report = if pointer.is_device_only() { Diagnostic::warning } else { Diagnostic::error };
            self.refuse(report(Code::PointerMemory, value.span, message).help("give both the same memory attribute"));
        }
        if data::is_polymorphic(self.program, target) {
            self.note_type_of(value);
        }
        self.designator(target);
        for bound in bounds {
            match bound {
                Subscript::Index(index) => self.value(index),
                Subscript::Range { start, end, .. } => {
                    for part in [start, end].into_iter().flatten() {
                        self.value(part);
                    }
                }
            }
        }
        self.note_direct_use(value);
        self.designator(value);
    }
}
