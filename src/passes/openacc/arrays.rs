//! Turns array syntax that stands where a loop could be mapped into such loops.
//!
//! ```text
//! a(:, 1:m) = 2*b          ->   do j = 1, m; do i = lbound(a, 1), ubound(a, 1); a(i, j) = 2*b(...)
//! most = maxval(a)         ->   most = -huge(most), and then a part with a loop of most = max(most, a(i))
//! ```
//!
//! Invariant: an operand that may overlap the target in other elements is read from a copy. What cannot be taken element
//! by element is left as it is, for one thread.

use super::parts::{generated, independent_loop, only_statement};
use crate::analysis::{Access, Analysis, Place, Summaries, may_alias};
use crate::diag::Span;
use crate::ir::intrinsics::{Class, Reduction};
use crate::ir::{
    Arm, Capture, CaptureRole, Constant, Counter, DirectedLoop, Expr, ExprKind, Operator, Program, Role, ScopeId,
    ScopeKind, Shape, Space, Stmt, StmtKind, Subscript, Type, Variable, walk_statements,
};
use crate::passes::build::{self, WIDE_INTEGER, assign, binary, convert, integer};
use crate::sema::fold;

/// The parts that take the place of one.
pub fn to_loops(program: &mut Program, summaries: &Summaries, mut stmt: Stmt) -> Vec<Stmt> {
    let StmtKind::DirectedLoop(part) = &mut stmt.kind else { return vec![stmt] };
    let (scope, mut copies) = (part.scope, Vec::new());
    let mut body = &mut part.nest;
    let mut is_outermost = true;
    while only_statement(body).is_some_and(|only| !only.counters().is_empty()) {
        let Some(inner) = body[0].bodies_mut().pop() else { return vec![stmt] };
        (body, is_outermost) = (inner, false);
    }
    let Some(only) = only_statement(body).filter(|only| only.label.is_none()) else { return vec![stmt] };
    let declared = program[scope].symbols.len();
    let mut writer =
        Writer { program, summaries, scope, span: only.span, axes: Vec::new(), targets: Vec::new(), copies: None };
    let mut start = None;
    let written = if is_outermost && let Some((first, nest)) = writer.reduction(only) {
        start = Some(first);
        Some(nest)
    } else {
        // A copy is made once, before the launch.
        writer.copies = (is_outermost && matches!(only.kind, StmtKind::Assign { .. })).then_some(&mut copies);
        writer.nest(only)
    };
    let Some(nest) = written else {
        program[scope].symbols.truncate(declared);
        return vec![stmt];
    };
    body[0] = nest;
    if let Some(region) = &mut part.region {
        region.copies = copies;
    }
    let Some(start) = start else { return vec![stmt] };
    let own = program.add_block_scope(program[scope].parent.unwrap_or(scope));
    (program[own].kind, program[own].target, program[own].span) =
        (ScopeKind::ParallelLoop, program[scope].target, program[scope].span);
    let (config, region) = (part.config.clone(), Some(Box::default()));
    let first = DirectedLoop { scope: own, config, depth: 0, reductions: Vec::new(), nest: vec![start], region };
    vec![Stmt { end: stmt.end, ..Stmt::new(StmtKind::DirectedLoop(Box::new(first)), stmt.span) }, stmt]
}

/// The statements that take the place of an array statement within device code. New variables are declared in `scope`.
pub fn as_loops(program: &mut Program, summaries: &Summaries, scope: ScopeId, stmt: &Stmt) -> Option<Vec<Stmt>> {
    let mut writer =
        Writer { program, summaries, scope, span: stmt.span, axes: Vec::new(), targets: Vec::new(), copies: None };
    writer.reduction(stmt).map(|(start, nest)| vec![start, nest]).or_else(|| Some(vec![writer.nest(stmt)?]))
}

/// One dimension of the statement's shape.
struct Axis {
    counter: Counter,
    index: Expr,
}

struct Writer<'a> {
    program: &'a mut Program,
    summaries: &'a Summaries,
    scope: ScopeId,
    span: Span,
    axes: Vec<Axis>,
    /// The arrays and sections that the statement stores to.
    targets: Vec<Expr>,
    copies: Option<&'a mut Vec<Capture>>,
}

/// The whole array of a part that has a rank, and its subscripts.
fn array_and_subscripts(ranked: &Expr) -> (&Expr, Vec<Subscript>) {
    match &ranked.kind {
        ExprKind::Index { base, subscripts } => (base, subscripts.clone()),
        _ => (ranked, vec![Subscript::Range { start: None, end: None, step: None }; ranked.rank.into()]),
    }
}

impl Writer<'_> {
    fn nest(&mut self, stmt: &Stmt) -> Option<Stmt> {
        let mut targets = Vec::new();
        walk_statements(std::slice::from_ref(stmt), &mut |inner| {
            if let StmtKind::Assign { target, .. } = &inner.kind {
                targets.push(target.clone());
            }
        });
        self.take_axes(targets.first().filter(|target| target.rank > 0)?)?;
        // Only a `where` is sure to have one shape throughout.
        if targets.len() > 1 && !matches!(stmt.kind, StmtKind::Where(_)) {
            return None;
        }
        self.targets = targets;
        let body = self.statement(stmt)?;
        Some(self.loops(body))
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<Stmt> {
        let arms = match &stmt.kind {
            StmtKind::Assign { target, value } => {
                let copies = self.copies.take();
                let target = self.element(target);
                self.copies = copies;
                return Some(assign(&target?, self.element(value)?, stmt.span));
            }
            StmtKind::Where(arms) | StmtKind::If(arms) => arms,
            _ => return None,
        };
        let mut written = Vec::new();
        for Arm { guard, body, span } in arms {
            let guard = match guard {
                Some(guard) => Some(self.element(guard)?),
                None => None,
            };
            written.push(Arm {
                guard,
                body: body.iter().map(|inner| self.statement(inner)).collect::<Option<_>>()?,
                span: *span,
            });
        }
        Some(Stmt { end: stmt.end, ..Stmt::new(StmtKind::If(written), stmt.span) })
    }

    /// The assignment that starts a reduction, and the loops that finish it.
    fn reduction(&mut self, stmt: &Stmt) -> Option<(Stmt, Stmt)> {
        let StmtKind::Assign { target, value } = &stmt.kind else { return None };
        let ExprKind::Intrinsic(call) = &value.kind else { return None };
        let Class::Reduction(reduction) = call.row.class else { return None };
        let (array, span, ty) = (call.argument(0)?, stmt.span, target.ty);
        if target.rank > 0 || target.base().is_some() || call.argument(1).is_some() || self.may_read(value, target) {
            return None;
        }
        let number = |value| convert(integer(value, span), ty);
        let huge = |sign: i8| match ty {
            Type::Integer(kind) => {
                Some(Constant::Integer(if sign > 0 { i64::MAX } else { i64::MIN } >> (64 - 8 * u32::from(kind))))
            }
            Type::Real(4) => Some(Constant::Real(f64::from(sign) * f64::from(f32::MAX))),
            Type::Real(8) => Some(Constant::Real(f64::from(sign) * f64::MAX)),
            _ => None,
        };
        let start = match reduction {
            Reduction::Sum | Reduction::Count => number(0),
            Reduction::Product => number(1),
            Reduction::Maxval => build::literal(huge(-1)?, ty, span),
            Reduction::Minval => build::literal(huge(1)?, ty, span),
            Reduction::All | Reduction::Any => build::logical(reduction == Reduction::All, span),
            _ => return None,
        };
        let mut model = None;
        array.walk(&mut |part| model = model.or((part.rank == array.rank && part.root().is_some()).then_some(part)));
        self.take_axes(model?)?;
        let element = self.element(array)?;
        let mut mask = match call.argument(2) {
            Some(mask) => Some(self.element(mask)?),
            None => None,
        };
        let total = target.clone();
        let update = match reduction {
            Reduction::Sum => binary(total, Operator::Add, element),
            Reduction::Product => binary(total, Operator::Multiply, element),
            Reduction::Maxval => build::intrinsic("max", [total, element], ty, span),
            Reduction::Minval => build::intrinsic("min", [total, element], ty, span),
            Reduction::All => binary(total, Operator::And, element),
            Reduction::Any => binary(total, Operator::Or, element),
            _ => {
                mask = Some(element);
                binary(total, Operator::Add, number(1))
            }
        };
        let update = assign(target, update, span);
        let update = match mask {
            Some(mask) => build::when(mask, vec![update], span),
            None => update,
        };
        Some((assign(target, start, span), self.loops(update)))
    }

    fn may_read(&self, value: &Expr, target: &Expr) -> bool {
        let Some(stored) = Place::of(self.program, target) else { return true };
        let effects = Analysis::new(self.program, self.summaries).expr_effects(value);
        effects.behaviour.calls_unknown
            || effects.accesses.iter().any(|read| may_alias(self.program, &stored, &read.place))
    }

    fn loops(&mut self, body: Stmt) -> Stmt {
        let span = self.span;
        self.axes.drain(..).fold(body, |inner, axis| independent_loop(axis.counter, vec![inner], span))
    }

    /// Takes the shape from a designator, whose own subscripts the indices are wherever its step is 1.
    fn take_axes(&mut self, model: &Expr) -> Option<()> {
        let (array, subscripts) = array_and_subscripts(self.program.ranked_part(model)?);
        self.axes.clear();
        for (dimension, subscript) in subscripts.into_iter().enumerate().filter(|(_, subscript)| subscript.is_array()) {
            let (start, end) = match subscript {
                Subscript::Range { start, end, step: None } => (
                    start.map_or_else(|| self.lower_bound(array, dimension), |start| *start),
                    end.map_or_else(|| self.inquiry("ubound", array, dimension), |end| *end),
                ),
                Subscript::Index(vector) if vector.root().is_some() && !model.is_viewable() && vector.is_viewable() => {
                    (generated(integer(1, self.span)), self.inquiry("size", &vector, 0))
                }
                _ if model.is_viewable() => {
                    (generated(integer(1, self.span)), self.inquiry("size", model, self.axes.len()))
                }
                _ => return None,
            };
            let variable = Variable::new(WIDE_INTEGER, Role::Local);
            let name = ["i", "j", "k", "l", "m", "n"].get(self.axes.len()).unwrap_or(&"index");
            let index = self.program.add_variable(self.scope, *name, self.span, variable.clone());
            let counter =
                Counter { index, start: convert(start, WIDE_INTEGER), end: convert(end, WIDE_INTEGER), step: None };
            self.axes.push(Axis { counter, index: Expr::variable(index, &variable, self.span) });
        }
        Some(())
    }

    fn inquiry(&self, name: &str, array: &Expr, dimension: usize) -> Expr {
        let [dimension, kind] = [dimension as i64 + 1, 8].map(|number| generated(integer(number, self.span)));
        generated(build::intrinsic(name, [array.clone(), dimension, kind], WIDE_INTEGER, self.span))
    }

    /// That of an array with no elements is 1 to `lbound`, which suits its `ubound` of 0.
    fn lower_bound(&self, array: &Expr, dimension: usize) -> Expr {
        let declared = array.last_name().and_then(|name| self.program.variable(name));
        match declared.and_then(|declared| declared.shape.lower_bound(dimension)) {
            Some(None) => generated(integer(1, self.span)),
            _ => self.inquiry("lbound", array, dimension),
        }
    }

    /// The element of an operand at the indices.
    fn element(&mut self, expr: &Expr) -> Option<Expr> {
        if expr.root().is_some() {
            return self.element_of_designator(expr);
        }
        let is_elementwise = match &expr.kind {
            ExprKind::Intrinsic(call)
                if matches!(call.row.class, Class::Inquiry(_) | Class::Model) && expr.rank == 0 =>
            {
                return Some(expr.clone());
            }
            ExprKind::Intrinsic(call) => call.row.class == Class::Elemental,
            ExprKind::Call(call) => {
                let is_elemental =
                    call.procedure.and_then(|symbol| self.program.procedure(symbol)).is_some_and(|it| it.elemental);
                let effects = Analysis::new(self.program, self.summaries).call_effects(call);
                let takes_scalars = call.args.iter().all(|arg| arg.value.rank == 0) && expr.rank == 0;
                // It may read a target that is no argument: by its name, or through a component of an argument.
                let is_indirect = |read: &Access| read.designator().is_none() || effects.behaviour.follows_pointers;
                let reads_more = effects.accesses.iter().any(|read| is_indirect(read) && self.is_stored(&read.place));
                (is_elemental || takes_scalars) && effects.is_pure() && !reads_more
            }
            ExprKind::Literal(_) | ExprKind::Structure(_) => expr.rank == 0,
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Paren(_) | ExprKind::Convert(_) => true,
            _ => false,
        };
        if !is_elementwise {
            return None;
        }
        let mut element = Expr { rank: 0, ..expr.clone() };
        self.replace_operands(&mut element, None)?;
        Some(element)
    }

    fn replace_operands(&mut self, expr: &mut Expr, but: Option<crate::ir::ExprId>) -> Option<()> {
        let mut is_done = true;
        expr.operands_mut(&mut |operand| {
            if Some(operand.id) != but {
                match self.element(operand) {
                    Some(element) => *operand = element,
                    None => is_done = false,
                }
            }
        });
        is_done.then_some(())
    }

    fn is_stored(&self, place: &Place) -> bool {
        let mut stored = self.targets.iter().filter_map(|target| Place::of(self.program, target));
        stored.any(|target| may_alias(self.program, &target, place))
    }

    fn element_of_designator(&mut self, designator: &Expr) -> Option<Expr> {
        let is_disturbed = Place::of(self.program, designator).is_some_and(|place| self.is_stored(&place))
            && !self.targets.iter().all(|target| self.is_in_step(target, designator));
        let ranked = if designator.rank > 0 { self.program.ranked_part(designator) } else { None };
        let depth = ranked.and_then(|ranked| designator.parts().position(|part| part.id == ranked.id));
        let mut element = designator.clone();
        self.index_part(&mut element, depth)?;
        if is_disturbed {
            self.read_from_copy(&mut element)?;
        }
        Some(element)
    }

    /// Puts the indices into the part that lies `depth` parts further in.
    fn index_part(&mut self, part: &mut Expr, depth: Option<usize>) -> Option<()> {
        if depth != Some(0) {
            let base = part.base().map(|base| base.id);
            self.replace_operands(part, base)?;
            if depth.is_some() {
                part.rank = match part.last_name() {
                    Some(name) if !matches!(part.kind, ExprKind::Index { .. }) => self.rank_of(name),
                    _ => 0,
                };
            }
            return part.base_mut().map_or(Some(()), |base| self.index_part(base, depth.map(|depth| depth - 1)));
        }
        let (array, subscripts) = array_and_subscripts(part);
        let (mut array, mut chosen, mut axis) = (array.clone(), Vec::new(), 0);
        for (dimension, subscript) in subscripts.into_iter().enumerate() {
            let takes_axis = subscript.is_array();
            chosen.push(match subscript {
                Subscript::Index(index) if index.rank == 0 => self.element(&index)?,
                Subscript::Index(vector) => {
                    // The vector's one dimension is this axis.
                    self.axes.rotate_left(axis);
                    let element = self.element(&vector);
                    self.axes.rotate_right(axis);
                    element?
                }
                Subscript::Range { start, step, .. } => {
                    let start = match start {
                        Some(start) => self.element(&start)?,
                        None => self.lower_bound(&array, dimension),
                    };
                    let step = step.map_or(Some(None), |step| self.element(&step).map(Some))?;
                    self.subscript(axis, convert(start, WIDE_INTEGER), step)?
                }
            });
            axis += usize::from(takes_axis);
        }
        if let Some(holder) = array.base_mut() {
            self.index_part(holder, None)?;
        }
        *part = build::element(&array, chosen);
        Some(())
    }

    fn rank_of(&self, name: crate::ir::SymbolId) -> u8 {
        self.program.variable(name).map_or(0, |named| named.shape.rank())
    }

    fn subscript(&self, axis: usize, start: Expr, step: Option<Expr>) -> Option<Expr> {
        let Axis { counter, index } = self.axes.get(axis)?;
        let constants = fold::integer(self.program, &start).zip(fold::integer(self.program, &counter.start));
        if step.is_none() && (start == counter.start || constants.is_some_and(|(own, first)| own == first)) {
            return Some(index.clone());
        }
        let mut offset = build::parenthesised(binary(index.clone(), Operator::Subtract, counter.start.clone()));
        if let Some(step) = step {
            offset = binary(offset, Operator::Multiply, step);
        }
        Some(binary(start, Operator::Add, offset))
    }

    /// Whether an operand has, at each index, either the target's own element or one that no index stores to.
    fn is_in_step(&self, target: &Expr, operand: &Expr) -> bool {
        let (Some(stored), Some(read)) = (Place::of(self.program, target), Place::of(self.program, operand)) else {
            return false;
        };
        if target == operand || !may_alias(self.program, &stored, &read) {
            return true;
        }
        let is_ranked_last = |expr: &Expr| self.program.ranked_part(expr).is_some_and(|ranked| ranked.id == expr.id);
        let ((array, own), (other_array, others)) = (array_and_subscripts(target), array_and_subscripts(operand));
        let are_alike = |(own, other): (&Subscript, &Subscript)| {
            !own.is_array() && !other.is_array() || own == other && !own.is_vector()
        };
        is_ranked_last(target)
            && is_ranked_last(operand)
            && array == other_array
            && own.iter().zip(&others).all(are_alike)
    }

    fn read_from_copy(&mut self, element: &mut Expr) -> Option<()> {
        let ExprKind::Index { base: array, .. } = &mut element.kind else { return None };
        let is_plain = array.parts().all(|part| !matches!(part.kind, ExprKind::Index { .. }))
            && !self.program.has_allocatable_parts(array.ty)
            && !matches!(self.program.whole_variable(array)?.shape, Shape::AssumedSize { .. })
            && !self.program[self.program[array.root()?].scope].target.runs_on_device();
        if !is_plain {
            return None;
        }
        let copies = self.copies.as_mut()?;
        let host = build::parenthesised((**array).clone());
        let variable = Variable {
            shape: Shape::Deferred(array.rank),
            space: Space::Device,
            ..Variable::new(array.ty, Role::Dummy)
        };
        let symbol = copies.iter().find(|copy| copy.host == host).map(|copy| copy.symbol).unwrap_or_else(|| {
            let name = format!("{}_before", self.program.path_name(array).replace('%', "_"));
            let symbol = self.program.add_variable(self.scope, name, array.span, variable.clone());
            copies.push(Capture { symbol, host, role: CaptureRole::Array, may_be_unused: false });
            symbol
        });
        **array = Expr::variable(symbol, &variable, array.span);
        element.space = Space::Device;
        Some(())
    }
}
