//! Says which host data in the parts of a compute construct stands for the device's copy, by giving it that space.
//!
//! The launch looks up as little as it can: `grid%u(i)` needs only `grid%u` to be present. `grids(i)%u` needs `grids`,
//! whose components must have been attached.

use std::collections::HashSet;

use super::parts::{each_part, each_statement, indices};
use crate::analysis::{Analysis, Place, Summaries};
use crate::diag::{Code, Diagnostic};
use crate::ir::openacc::{Compute, DataClause, Modifiers, Order, Unnamed};
use crate::ir::{
    Bounds, Capture, CaptureRole, DataAction, DirectedLoop, Expr, ExprKind, Program, Role, ScopeId, Shape, Space, Stmt,
    StmtKind, SymbolId, Type, Variable, walk_statements,
};
use crate::passes::build;
use crate::passes::outline::HostNames;

/// Gives the clauses that must come before the launches, for objects whose components are used too.
pub fn place(
    program: &mut Program,
    summaries: &Summaries,
    compute: &Compute,
    body: &mut [Stmt],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<DataClause> {
    let indices = indices(body);
    let written: HashSet<_> =
        Analysis::new(program, summaries).body_effects(body).changes().map(|change| change.place.root).collect();
    each_part(body, &mut |part| copy_first_privates(program, compute, &written, part));
    let mut marker = Marker {
        program,
        compute,
        indices,
        scope: None,
        changed: Vec::new(),
        objects: Vec::new(),
        components: Vec::new(),
        unnamed: Vec::new(),
    };
    // The second time it knows which objects are needed whole.
    for _ in 0..2 {
        each_part(body, &mut |part| marker.part(summaries, part));
    }
    let Marker { program, mut objects, mut components, unnamed, .. } = marker;
    if compute.unnamed == Unnamed::Refused {
        for (root, span) in unnamed {
            let name = &program[root].name;
            let error = Diagnostic::error(
                Code::BadDirective,
                span,
                format!("`{name}` is in no data clause, as `default(none)` requires"),
            );
            diagnostics.push(error.help(format!("add `copy({name})` or `present({name})` to the directive")));
        }
    }
    components.retain(|component| component.parts().skip(1).any(|holder| objects.contains(holder)));
    objects
        .retain(|object| components.iter().any(|component| component.parts().skip(1).any(|holder| holder == object)));
    let mut needed = [objects, components].concat();
    needed.sort_by_key(|data| data.parts().count());
    let clause = |mut data: Expr| {
        let is_written = data.root().is_some_and(|root| written.contains(&root));
        let is_named = data.root().is_some_and(|root| compute.mapped.contains(&root));
        set_space(program, &mut data, 0, Space::Host);
        let action =
            if compute.unnamed == Unnamed::Present && !is_named { DataAction::Present } else { DataAction::Copy };
        DataClause { action, data, modifiers: Modifiers { is_implicit: true, is_written, ..Modifiers::default() } }
    };
    needed.into_iter().map(clause).collect()
}

/// Gives a designator's parts a space, from the one that lies `depth` parts from its root.
fn set_space(program: &Program, part: &mut Expr, depth: usize, space: Space) {
    if part.parts().count() <= depth {
        return;
    }
    if let Some(base) = part.base_mut() {
        set_space(program, base, depth, space);
    }
    let is_cudas =
        |own: &Expr| own.last_name().and_then(|name| program.variable(name)).is_some_and(|it| it.space > Space::Pinned);
    if !part.parts().take(part.parts().count() - 1).any(is_cudas) {
        part.space = space;
    }
}

struct Marker<'a> {
    program: &'a mut Program,
    compute: &'a Compute,
    indices: HashSet<SymbolId>,
    /// Of the part at hand, and what that changes.
    scope: Option<ScopeId>,
    changed: Vec<Place>,
    /// The objects and arrays of objects that are looked up.
    objects: Vec<Expr>,
    /// The allocatable and pointer components that are.
    components: Vec<Expr>,
    /// The first use of each variable that is looked up, and that no clause names.
    unnamed: Vec<(SymbolId, crate::diag::Span)>,
}

impl Marker<'_> {
    fn part(&mut self, summaries: &Summaries, part: &mut DirectedLoop) {
        let effects = Analysis::new(self.program, summaries).body_effects(&part.nest);
        self.changed = effects.changes().map(|change| change.place.clone()).collect();
        self.scope = Some(part.scope);
        each_statement(&mut part.nest, &mut |stmt| {
            stmt.operands_mut(&mut |operand| self.expr(operand));
            if let StmtKind::Block { scope, .. } = stmt.kind {
                Program::change_scope_exprs(self, |this| this.program, scope, Self::expr);
                self.inherit_spaces(scope);
            }
        });
        for copy in part.region.iter_mut().flat_map(|region| &mut region.copies) {
            self.expr(&mut copy.host);
        }
    }

    fn inherit_spaces(&mut self, scope: ScopeId) {
        for symbol in self.program[scope].symbols.clone() {
            if let Some(variable) = self.program.variable_mut(symbol)
                && let Role::Associate(selector) = &variable.role
            {
                variable.space = selector.space;
            }
        }
    }

    fn names(&self) -> Option<HostNames<'_>> {
        Some(HostNames { program: self.program, scope: self.scope?, changed: &self.changed })
    }

    fn expr(&mut self, expr: &mut Expr) {
        if self.names().is_some_and(|names| names.is_answered_by_host(expr)) {
            return;
        }
        self.subscripts_or_operands(expr);
        if let Some((depth, space)) = self.first_on_device(expr) {
            set_space(self.program, expr, depth, space);
            if space == Space::Mapped
                && let Some(looked_up) = expr.parts().find(|part| part.parts().count() == depth + 1)
            {
                self.note(looked_up);
            }
        }
    }

    fn subscripts_or_operands(&mut self, expr: &mut Expr) {
        let mut is_base = expr.base().is_some();
        expr.operands_mut(&mut |operand| {
            if std::mem::take(&mut is_base) { self.subscripts_or_operands(operand) } else { self.expr(operand) }
        });
    }

    fn note(&mut self, part: &Expr) {
        let Some(root) = part.root().filter(|&root| self.names().is_some_and(|names| names.is_hosts(root))) else {
            return;
        };
        if matches!(part.ty, Type::Derived(_)) && !self.objects.contains(part) {
            self.objects.push(part.clone());
        }
        let is_indirect = self.program.whole_variable(part).is_some_and(|whole| whole.pointer || whole.allocatable);
        if is_indirect && part.base().is_some() && !self.components.contains(part) {
            self.components.push(part.clone());
        }
        let is_named = self.compute.mapped.contains(&root)
            || self.compute.reductions.iter().any(|clause| clause.variable == root)
            || self.program.variable(root).is_some_and(|root| root.declared.is_some());
        if !is_named && self.unnamed.iter().all(|&(known, _)| known != root) {
            self.unnamed.push((root, part.span));
        }
    }

    /// How far from its root a designator starts to be on the device, if it is host data that does.
    fn first_on_device(&self, designator: &Expr) -> Option<(usize, Space)> {
        let (program, names, root) = (&*self.program, self.names()?, designator.root()?);
        let variable = program.variable(root)?;
        if variable.space == Space::Mapped {
            return Some((0, Space::Mapped));
        }
        let is_private = self.compute.privates.contains(&root) || self.indices.contains(&root);
        if !names.is_hosts(root) || variable.space.is_visible_on_device() || is_private {
            return None;
        }
        if self.compute.device_pointers.contains(&root) || variable.declared == Some(DataAction::DevicePointer) {
            return Some((0, Space::Device));
        }
        if is_plain_scalar(variable) {
            let original = Place::of_variable(program, root).map_or(root, |place| place.root);
            let is_named =
                [root, original].iter().any(|name| self.compute.mapped.contains(name)) || variable.declared.is_some();
            return is_named.then_some((0, Space::Mapped));
        }
        let mut parts: Vec<_> = designator.parts().collect();
        parts.reverse();
        let mut first = 0;
        for (depth, part) in parts.iter().enumerate().skip(1) {
            let Some(component) = program.whole_variable(part) else { continue };
            if !names.is_fixed(part) {
                break;
            }
            if component.space.is_visible_on_device() {
                return None;
            }
            let is_in_bytes_of_first = first + 1 == depth && !self.objects.contains(parts[first]);
            if component.pointer || component.allocatable || is_in_bytes_of_first {
                first = depth;
            }
        }
        Some((first, Space::Mapped))
    }
}

/// The others are copied like arrays when no clause names them.
pub fn is_plain_scalar(variable: &Variable) -> bool {
    let is_number = variable.ty.is_numeric() || matches!(variable.ty, Type::Logical(_));
    is_number && variable.shape.rank() == 0 && !variable.pointer && !variable.allocatable
}

/// Each `firstprivate` array is read from a copy of the host's. If the construct changes it, each gang starts a private
/// array from that, and each iteration of the outer loops is a gang.
fn copy_first_privates(program: &mut Program, compute: &Compute, written: &HashSet<SymbolId>, part: &mut DirectedLoop) {
    for &array in &compute.privates {
        let Some(original) = program.variable(array).filter(|original| original.shape.rank() > 0).cloned() else {
            continue;
        };
        let (mut span, name, rank) = (None, program[array].name.clone(), original.shape.rank());
        walk_statements(&part.nest, &mut |stmt| {
            stmt.operands(&mut |expr| {
                expr.walk(&mut |used| span = span.or((used.whole() == Some(array)).then_some(used.span)))
            })
        });
        let Some(span) = span else { continue };
        let whole = Expr::variable(array, &original, span);
        let dummy =
            Variable { shape: Shape::Deferred(rank), space: Space::Device, ..Variable::new(original.ty, Role::Dummy) };
        let is_written = written.contains(&array);
        let copy = program.add_variable(
            part.scope,
            if is_written { format!("{name}_on_entry") } else { name.clone() },
            span,
            dummy.clone(),
        );
        let mut own = Expr::variable(copy, &dummy, span);
        let mut start = None;
        if is_written {
            let bound = |name, dimension: u8| {
                build::intrinsic(name, [whole.clone(), build::integer(dimension.into(), span)], build::INTEGER, span)
            };
            let shape = match crate::sema::fold::bounds(program, array) {
                Some(_) => original.shape.clone(),
                None => Shape::Explicit(
                    (1..=rank)
                        .map(|it| Bounds { lower: Some(bound("lbound", it)), upper: bound("ubound", it) })
                        .collect(),
                ),
            };
            let local = Variable { shape, ..Variable::new(original.ty, Role::Local) };
            let private = Expr::variable(program.add_variable(part.scope, name, span, local.clone()), &local, span);
            start = Some(build::assign(&private, std::mem::replace(&mut own, private.clone()), span));
        }
        let Some(body) = gang_body(&mut part.nest) else { continue };
        each_statement(body, &mut |stmt| {
            stmt.operands_mut(&mut |operand| rename(operand, array, &own));
            if let StmtKind::Block { scope, .. } = stmt.kind {
                Program::change_scope_exprs(program, |program| program, scope, |_, expr| rename(expr, array, &own));
            }
        });
        body.splice(..0, start);
        if let Some(region) = &mut part.region {
            region.copies.push(Capture {
                symbol: copy,
                host: build::parenthesised(whole),
                role: CaptureRole::Array,
                may_be_unused: true,
            });
        }
    }
}

/// The statements that each gang runs.
fn gang_body(nest: &mut Vec<Stmt>) -> Option<&mut Vec<Stmt>> {
    let is_independent = |only: &Stmt| only.clauses.as_ref().is_some_and(|clauses| clauses.order == Order::Independent);
    if matches!(nest.as_slice(), [only] if is_independent(only)) { nest[0].bodies_mut().pop() } else { Some(nest) }
}

fn rename(expr: &mut Expr, old: SymbolId, new: &Expr) {
    if expr.root() == Some(old) {
        expr.space = new.space;
    }
    match expr.kind {
        ExprKind::Variable(symbol) if symbol == old => expr.kind = new.kind.clone(),
        _ => expr.operands_mut(&mut |operand| rename(operand, old, new)),
    }
}
