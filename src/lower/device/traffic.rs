//! How the iterations of a nest go through memory, from which the runtime chooses the shape of its blocks.
//!
//! Invariant: each answer is about speed alone. A nest is right under any of them.

use std::collections::HashSet;

use super::layout::byte_size;
use super::stored_row::StoredRow;
use crate::analysis::{Access, Analysis, Effects, Inliner, Route, each_expr, is_costly};
use crate::ir::{
    Expr, ExprKind, LoopControl, ParallelLoop, Program, Stmt, StmtKind, Subscript, SymbolId, Temporary, Type,
    walk_statements,
};

/// A body with more array references than this keeps a thread busy by itself.
const LIGHT_REFERENCES: usize = 12;
/// One that loads more bytes than this keeps the memory busy by itself.
const LIGHT_BYTES: u64 = 32;

pub struct Traffic {
    /// The place, from the outermost, of the loop whose index is the first subscript of the arrays that are written, or
    /// else of most.
    pub along_memory: usize,
    /// Another loop, whose index is the first subscript of some other array.
    pub transposed: Option<usize>,
    /// At least half of the elements that it reads are along that other loop.
    pub is_mostly_transposed: bool,
    /// Iterations that differ in another index than that along memory may read the same elements.
    pub shares_rows: bool,
    pub updates_in_place: bool,
    /// The first of the elements that it stores.
    pub stored_row: Option<StoredRow>,
    /// Each iteration stores to several arrays, or to several variables of one.
    pub stores_several: bool,
    /// A thread needs several iterations to keep the memory busy.
    pub is_light: bool,
}

/// Some elements of an array that the kernel is given.
struct Reference<'a> {
    array: &'a Expr,
    subscripts: &'a [Subscript],
    element: &'a Expr,
    is_written: bool,
}

/// The variables whose values follow an index: itself, and scalars such as `jm` after `jm = j - 1`.
type Followers = HashSet<SymbolId>;

impl Traffic {
    pub fn of(analysis: Analysis, nest: &ParallelLoop) -> Self {
        let mut body = nest.body.clone();
        Inliner::new(analysis).expand(&mut body);
        let effects = analysis.body_effects(&body);
        let references = references(nest, &effects);
        let loops: Vec<_> = nest.loops.iter().map(|counter| followers(&body, [counter.index])).collect();

        let along_memory = most_often_first(&references, &loops);
        let columns = loops.get(along_memory).cloned().unwrap_or_default();
        let others = loops.iter().enumerate().filter(|(level, _)| *level != along_memory);
        let rows: Followers = others.flat_map(|(_, followers)| followers).copied().collect();
        let mapped = &rows | &columns;
        let mut along_threads = references.iter().filter(|reference| reference.names(&columns));
        let reads: Vec<_> = along_threads.clone().filter(|reference| !reference.is_written).collect();
        let is_unseen = |access: &Access| {
            matches!(access.route, Route::Argument(array) if array.rank > 1 && is_given(nest, array))
                || matches!(access.route, Route::Callee) && !access.place.steps.is_empty()
        };
        let transposed = along_threads.find_map(|it| it.first_loop(&loops).filter(|&level| level != along_memory));
        let streams = distinct_variables(&reads, &mapped);
        let turned =
            streams.iter().filter(|read| transposed.is_some() && read.first_loop(&loops) == transposed).count();
        let stores: Vec<_> = references.iter().filter(|it| it.is_written && it.names(&columns)).collect();
        let serial = serial_indices(&body);
        let varies = |subscript: &Expr| mentions(subscript, &mapped);
        Traffic {
            stored_row: stores
                .first()
                .and_then(|it| StoredRow::of(analysis.program, nest, it.element, along_memory, &varies)),
            stores_several: distinct_variables(&stores, &mapped).len() > 1 || stores.iter().any(|it| it.names(&serial)),
            along_memory,
            transposed,
            is_mostly_transposed: turned > 0
                && 2 * turned >= streams.iter().filter(|it| it.subscripts.len() > 1).count(),
            shares_rows: loops.len() > 1
                && (effects.accesses.iter().filter(|it| it.mode.reads_value()).any(is_unseen)
                    || share_rows(&reads, &streams, &rows, &mapped, &serial)),
            updates_in_place: updates_in_place(analysis, &nest.body),
            is_light: is_short(analysis.program, nest)
                && streams.iter().map(|read| byte_size(analysis.program, read.element.ty)).sum::<u64>() <= LIGHT_BYTES,
        }
    }
}

impl Reference<'_> {
    fn names(&self, variables: &Followers) -> bool {
        self.subscripts.iter().any(|subscript| names(subscript, variables))
    }

    /// The loop that runs along its memory. A constant first subscript, as in `u(1, i, j)`, leaves that to the second.
    /// An array of one subscript is read alike whichever loop runs along the threads.
    fn first_loop(&self, loops: &[Followers]) -> Option<usize> {
        if self.subscripts.len() < 2 {
            return None;
        }
        self.subscripts.iter().find_map(|subscript| loops.iter().rposition(|followers| names(subscript, followers)))
    }
}

fn index_of(subscript: &Subscript) -> Option<&Expr> {
    match subscript {
        Subscript::Index(index) => Some(index),
        Subscript::Range { .. } => None,
    }
}

fn mentions(expr: &Expr, variables: &Followers) -> bool {
    expr.any(&|part| part.whole().is_some_and(|name| variables.contains(&name)))
}

fn names(subscript: &Subscript, variables: &Followers) -> bool {
    index_of(subscript).is_some_and(|index| mentions(index, variables))
}

fn is_given(nest: &ParallelLoop, designator: &Expr) -> bool {
    nest.captures.iter().any(|capture| designator.root() == Some(capture.symbol))
        || designator.space.is_visible_on_device()
}

fn references<'a>(nest: &ParallelLoop, effects: &Effects<'a>) -> Vec<Reference<'a>> {
    let (mut references, mut counted) = (Vec::new(), HashSet::new());
    for access in &effects.accesses {
        let Some(element) = access.designator().filter(|designator| is_given(nest, designator)) else { continue };
        let is_written = access.mode.may_change();
        for part in element.parts() {
            if let ExprKind::Index { base, subscripts } = &part.kind
                && counted.insert((part.id, is_written))
            {
                references.push(Reference { array: base, subscripts, element, is_written });
            }
        }
    }
    references
}

fn followers(body: &[Stmt], indices: impl IntoIterator<Item = SymbolId>) -> Followers {
    let mut followers: Followers = indices.into_iter().collect();
    walk_statements(body, &mut |stmt| {
        if let StmtKind::Assign { target, value } = &stmt.kind
            && matches!(target.ty, Type::Integer(_))
            && mentions(value, &followers)
        {
            followers.extend(target.whole());
        }
    });
    followers
}

fn serial_indices(body: &[Stmt]) -> Followers {
    let mut indices = Vec::new();
    walk_statements(body, &mut |stmt| indices.extend(stmt.counters().iter().map(|counter| counter.index)));
    followers(body, indices)
}

fn most_often_first(references: &[Reference], loops: &[Followers]) -> usize {
    let mut votes = vec![(0usize, 0usize); loops.len()];
    for reference in references {
        if let Some(level) = reference.first_loop(loops) {
            let (written, read) = &mut votes[level];
            *(if reference.is_written { written } else { read }) += 1;
        }
    }
    votes.iter().enumerate().max_by_key(|(_, votes)| **votes).map_or(0, |(place, _)| place)
}

/// They do in `u(i, j - 1) + u(i, j)`, in `u(i, j + m)` for several `m`, and in a product's `a(i, m)`.
fn share_rows(
    reads: &[&Reference],
    first_reads: &[&Reference],
    rows: &Followers,
    mapped: &Followers,
    serial: &Followers,
) -> bool {
    for &read in reads {
        let moves_row = read.subscripts.iter().any(|subscript| names(subscript, rows) && names(subscript, serial));
        // The directions of a lattice, as in `f(i, j - ey(q), q)`, have their own elements.
        let picks_variable = read.subscripts.iter().any(|it| names(it, serial) && !names(it, rows));
        if moves_row && !picks_variable || read.subscripts.len() > 1 && !read.names(rows) {
            return true;
        }
        let Some(first) = first_reads.iter().find(|first| is_same_variable(first, read, mapped)) else { continue };
        let mut pairs = first.subscripts.iter().zip(read.subscripts);
        if pairs.any(|(one, other)| (names(one, rows) || names(other, rows)) && index_of(one) != index_of(other)) {
            return true;
        }
    }
    false
}

/// Whether they are of one array, and do not pick two of its variables, as `w(i, j, 1)` and `w(i, j, 2)` do.
fn is_same_variable(one: &Reference, other: &Reference, mapped: &Followers) -> bool {
    let mut pairs = one.subscripts.iter().zip(other.subscripts);
    one.array == other.array
        && pairs.all(|(one, other)| names(one, mapped) || names(other, mapped) || index_of(one) == index_of(other))
}

/// The first reference to each variable. The other elements of a stencil come from the cache.
fn distinct_variables<'r, 'a>(reads: &[&'r Reference<'a>], mapped: &Followers) -> Vec<&'r Reference<'a>> {
    let mut distinct: Vec<&Reference> = Vec::new();
    for read in reads {
        if !distinct.iter().any(|known| is_same_variable(known, read, mapped)) {
            distinct.push(read);
        }
    }
    distinct
}

/// Whether the body's assignments read an array that they also write.
fn updates_in_place(analysis: Analysis, body: &[Stmt]) -> bool {
    let (mut written, mut read) = (HashSet::new(), HashSet::new());
    walk_statements(body, &mut |stmt| {
        if !matches!(stmt.kind, StmtKind::Assign { .. }) {
            return;
        }
        for Access { place, mode, .. } in analysis.statement_effects(stmt).accesses {
            if mode.may_change() && !place.steps.is_empty() {
                written.insert(place.root);
            }
            if mode.reads_value() {
                read.insert(place.root);
            }
        }
    });
    written.intersection(&read).any(|&it| analysis.program.variable(it).is_some_and(|array| array.temporary.is_none()))
}

/// A loop that a pass made over a whole array, as for `p(i)%position = 0`, is short and counts for nothing. One over a
/// section or for a reduction is work enough for a thread.
fn is_short(program: &Program, nest: &ParallelLoop) -> bool {
    let temporary = |symbol: Option<SymbolId>| program.variable(symbol?)?.temporary;
    let (mut references, mut is_heavy) = (0, false);
    walk_statements(&nest.body, &mut |stmt| {
        is_heavy |= match &stmt.kind {
            StmtKind::Assign { target, .. } => temporary(target.whole()).is_some(),
            StmtKind::Do { control: LoopControl::Counted(counter), .. } => temporary(Some(counter.index)).is_none(),
            StmtKind::If(_)
            | StmtKind::Cycle(_)
            | StmtKind::Continue
            | StmtKind::Declare { .. }
            | StmtKind::Block { .. } => false,
            _ => true,
        };
    });
    let runs = |subscript: &&Subscript| {
        index_of(subscript)
            .is_some_and(|index| index.any(&|part| temporary(part.whole()) == Some(Temporary::LoopIndex)))
    };
    each_expr(program, nest.scope, &nest.body, &mut |expr| match &expr.kind {
        ExprKind::Index { subscripts, .. } => match subscripts.iter().filter(runs).count() {
            0 if expr.rank == 0 => references += 1,
            running => is_heavy |= running < subscripts.len(),
        },
        _ => is_heavy |= is_costly(program, expr),
    });
    !is_heavy && references <= LIGHT_REFERENCES
}
