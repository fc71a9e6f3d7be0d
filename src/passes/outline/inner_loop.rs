//! Decides whether to map one loop more than a `!$cuf` directive asks for.
//!
//! ```text
//! !$cuf kernel do(1) <<<*,*>>>
//! do i = 1, n                  With `v` left to each thread, neighbouring threads would be five elements apart.
//!   do v = 1, 5
//!     u(v, i) = 2 * u(v, i)
//! ```
//!
//! Invariant: the directive promises nothing of that loop, so it is mapped only if its trips are proved independent. The
//! proof takes different arrays to lie apart, and a launch that finds otherwise keeps the loop in order.

use super::nest::{self, Mapping, Nest};
use super::scalars::Local;
use crate::analysis::{Access, Analysis, Effects, Independence, Inliner, Mode, is_costly};
use crate::ir::intrinsics::{Class, Inquiry, Sync};
use crate::ir::{
    Counter, DirectedLoop, Expr, ExprKind, LoopControl, Operator, Program, Space, Stmt, StmtKind, Subscript, SymbolId,
    Variable,
};
use crate::sema::fold;

/// The mapping with the loop just inside the directive's own, if that runs along memory or repeats a transpose.
pub fn wider_mapping(analysis: Analysis, directed: &DirectedLoop, locals: &[Local]) -> Option<Mapping> {
    if directed.region.is_some() || directed.config.has_extents() {
        return None;
    }
    let (mut outer, mut indices) = (directed.nest.first()?, Vec::new());
    loop {
        indices.extend(outer.counters().iter().map(|counter| counter.index));
        if indices.len() >= directed.depth {
            break;
        }
        outer = outer.loop_body().iter().find(|stmt| !stmt.counters().is_empty())?;
    }
    let position = outer.loop_body().iter().position(|stmt| !is_cheap_to_repeat(analysis.program, stmt))?;
    let inner = &outer.loop_body()[position];
    let StmtKind::Do { control: LoopControl::Counted(counter), body, .. } = &inner.kind else { return None };
    let inside = analysis.body_effects(body);
    // A step of zero would stop the launch, even if the outer loops have no trips.
    let has_constant_step = counter.step.as_ref().is_none_or(|step| fold::integer(analysis.program, step).is_some());
    if !has_constant_step
        || !counter.bounds().all(|bound| is_plain_bound(analysis.program, bound))
        || !(runs_along_memory(&inside, counter, &indices) || repeats_transpose(&inside, counter, &indices))
        || may_overwrite_earlier_reads(analysis, outer, position, &inside)
    {
        return None;
    }
    let widest = |depth| nest::widest_mapping(analysis, directed.scope, &directed.nest, depth, locals);
    let (asked, wider) = (widest(indices.len()), widest(indices.len() + 1));
    (wider.guards.len() > asked.guards.len() && wider.guards.iter().all(Option::is_none)).then_some(wider)
}

/// Whether the trips of a nest's innermost loop may run in any order.
pub fn is_independent(analysis: Analysis, nest: &Nest) -> bool {
    let body = &Inliner::exact_copy(analysis, &nest.body);
    let effects = &analysis.body_effects(body);
    let behaviour = effects.behaviour;
    if behaviour.sync != Sync::None
        || behaviour.reads_thread_indices
        || behaviour.is_observable
        || behaviour.calls_unknown
        || behaviour.follows_pointers
    {
        return false;
    }
    Independence::of(analysis, &nest.loops, body, effects)
        .possible_dependences(nest.loops.len().saturating_sub(1))
        .is_empty()
}

/// Each trip of the inner loop will do the statements before it again.
pub fn is_cheap_to_repeat(program: &Program, stmt: &Stmt) -> bool {
    let StmtKind::Assign { target, value } = &stmt.kind else { return false };
    let is_section = |part: &Expr| part.rank > 0 && part.whole().is_none();
    target.rank == 0 && !value.any(&|part| is_costly(program, part) || is_section(part))
}

/// Whether the loop at `position` may store to what the mask of `outer` or a statement before the loop has read, because
/// a caller gave one array two names. To keep the trips in order would not help, as each of them does those reads again.
fn may_overwrite_earlier_reads(analysis: Analysis, outer: &Stmt, position: usize, inside: &Effects) -> bool {
    let program = analysis.program;
    let mut reads = analysis.body_effects(&outer.loop_body()[..position]).accesses;
    if let StmtKind::Do { control: LoopControl::Concurrent(header), .. } = &outer.kind {
        reads.extend(header.mask.iter().flat_map(|mask| analysis.expr_effects(mask).accesses));
    }
    let may_be_anothers = |access: &Access| {
        let mut names = access.place.names().filter_map(|name| program.variable(name));
        names.any(Variable::may_be_anothers)
    };
    reads.iter().filter(|read| read.mode != Mode::Inquire).filter(is_in_device_memory).any(|read| {
        inside.changes().filter(is_in_device_memory).any(|store| may_be_anothers(read) || may_be_anothers(store))
    })
}

/// Whether the host can work a bound out at no cost, and safely even if the outer loops have no trips.
pub fn is_plain_bound(program: &Program, bound: &Expr) -> bool {
    let is_there = |name: &Variable| !(name.optional || name.pointer);
    match &bound.kind {
        ExprKind::Literal(_) => true,
        ExprKind::Variable(symbol) => program.variable(*symbol).is_some_and(|scalar| {
            scalar.shape.rank() == 0 && scalar.space == Space::Host && is_there(scalar) && !scalar.allocatable
        }),
        ExprKind::Component { base, component } => {
            is_plain_bound(program, base)
                && bound.space == Space::Host
                && bound.rank == 0
                && program.variable(*component).is_some_and(|scalar| is_there(scalar) && !scalar.allocatable)
        }
        ExprKind::Intrinsic(call)
            if matches!(call.row.class, Class::Inquiry(Inquiry::Size | Inquiry::Lbound | Inquiry::Ubound)) =>
        {
            let mut arguments = call.args.iter().flatten();
            let array = arguments.next().filter(|array| matches!(array.kind, ExprKind::Variable(_)));
            array.and_then(|array| program.whole_variable(array)).is_some_and(is_there)
                && arguments.all(|argument| matches!(argument.kind, ExprKind::Literal(_)))
        }
        ExprKind::Binary(Operator::Add | Operator::Subtract | Operator::Multiply, ..)
        | ExprKind::Unary(..)
        | ExprKind::Paren(_)
        | ExprKind::Convert(_) => bound.operand_list().into_iter().all(|operand| is_plain_bound(program, operand)),
        _ => false,
    }
}

/// Whether the index is the first subscript of the arrays that are stored, or of one that is read if none is stored.
fn runs_along_memory(effects: &Effects, counter: &Counter, mapped: &[SymbolId]) -> bool {
    let is_along = |access: &Access| lies_along(access, &[counter.index], mapped);
    elements(effects).all(|access| !access.mode.may_change() || is_along(access)) && elements(effects).any(is_along)
}

/// Whether each trip stores along one mapped loop what it reads along another, as in `t(j, i, v) = w(i, j, v)`. The
/// memory is faster with one such pair of arrays at a time.
fn repeats_transpose(effects: &Effects, counter: &Counter, mapped: &[SymbolId]) -> bool {
    let all_lie_along = |is_store: bool, index: SymbolId| {
        let mut accesses = elements(effects).filter(|access| access.mode.may_change() == is_store).peekable();
        accesses.peek().is_some() && accesses.all(|access| lies_along(access, &[index], &[counter.index]))
    };
    let stored = mapped.iter().find(|&&index| all_lie_along(true, index));
    stored.is_some_and(|stored| mapped.iter().any(|read| read != stored && all_lie_along(false, *read)))
}

fn elements<'e, 'a>(effects: &'e Effects<'a>) -> impl Iterator<Item = &'e Access<'a>> {
    effects.accesses.iter().filter(is_in_device_memory).filter(|access| !access.place.steps.is_empty())
}

/// Whether its first subscript names one of the indices `first`, and some other subscript one of `later`.
fn lies_along(access: &Access, first: &[SymbolId], later: &[SymbolId]) -> bool {
    let names = |subscript: &Subscript, indices: &[SymbolId]| match subscript {
        Subscript::Index(index) => index.any(&|part| part.whole().is_some_and(|name| indices.contains(&name))),
        Subscript::Range { .. } => false,
    };
    let Some(ExprKind::Index { subscripts, .. }) = access.designator().map(|element| &element.kind) else {
        return false;
    };
    subscripts.split_first().is_some_and(|(one, others)| names(one, first) && others.iter().any(|it| names(it, later)))
}

fn is_in_device_memory(access: &&Access) -> bool {
    access.designator().is_none_or(|named| named.space.is_visible_on_device())
}
