//! Unrolls the short loops whose elements can then stay in registers.
//!
//! ```text
//! do q = 1, 19; rho = rho + f(i, q); end do      Unrolled, the two loops share 19 loads.
//! do q = 1, 19; g(i, q) = f(i, q) / rho; end do
//! ```
//!
//! A local array is the other reason: it lives in memory unless all its subscripts are constants.

use std::collections::{BTreeMap, HashMap};

use super::{apply, constant_trips, counter_of, quoted, registers};
use crate::diag::{Code, Diagnostic};
use crate::ir::intrinsics::Sync;
use crate::ir::{Expr, ExprKind, Program, Role, Space, Stmt, StmtId, StmtKind, Subscript, SymbolId, Tuning};
use crate::passes::rewriter::DeviceRoutine;
use crate::sema::fold;

/// Lattices have up to 27 directions.
const MOST_TRIPS: i64 = 32;
/// Sizes count the nodes of expressions, after unrolling. nvcc unrolls a small loop unasked.
const SMALL_SIZE: i64 = 400;
const LARGEST_SIZE: i64 = 4000;
/// A thread has 255.
const MOST_REGISTERS: i64 = 96;

/// A loop that may be unrolled.
#[derive(Clone, Copy)]
struct ShortLoop<'a> {
    stmt: &'a Stmt,
    index: SymbolId,
    trips: i64,
    size: i64,
}

/// An array element, with the short loops whose indices choose it.
struct Element<'a> {
    expr: &'a Expr,
    subscripts: &'a [Subscript],
    is_stored: bool,
    loops: Vec<ShortLoop<'a>>,
}

pub fn run(routine: &mut DeviceRoutine, mut body: Vec<Stmt>) -> Vec<Stmt> {
    if routine.program.checks_bounds {
        return body;
    }
    let program = &*routine.program;
    let mut elements = BTreeMap::new();
    collect(program, &body, &mut Vec::new(), &mut elements);

    let mut room = MOST_REGISTERS;
    let mut chosen: Vec<(ShortLoop, Vec<&str>)> = Vec::new();
    for (&array, elements) in &elements {
        let found = local_array(program, array, elements).or_else(|| repeated_loads(program, array, elements));
        let Some((loops, needed)) = found.filter(|&(_, needed)| needed <= room) else { continue };
        room -= needed;
        for short in loops {
            match chosen.iter_mut().find(|(known, _)| known.stmt.id == short.stmt.id) {
                Some((_, arrays)) => arrays.push(&program[array].name),
                None => chosen.push((short, vec![&program[array].name])),
            }
        }
    }

    let mut tunings: HashMap<StmtId, Tuning> = HashMap::new();
    for (short, arrays) in chosen {
        let message = format!("Unrolled, so that the elements of {} stay in registers.", quoted(arrays));
        routine.diagnostics.push(Diagnostic::note(Code::Mapping, short.stmt.span, message));
        tunings.insert(short.stmt.id, Tuning::Unrolled);
    }
    apply(&mut body, &mut tunings);
    body
}

/// Lists the elements of each array. `around` are the short loops that hold the statements.
fn collect<'a>(
    program: &Program,
    body: &'a [Stmt],
    around: &mut Vec<ShortLoop<'a>>,
    elements: &mut BTreeMap<SymbolId, Vec<Element<'a>>>,
) {
    for stmt in body {
        stmt.operands(&mut |operand| {
            operand.walk(&mut |expr| {
                let ExprKind::Index { base, subscripts } = &expr.kind else { return };
                let ExprKind::Variable(array) = base.kind else { return };
                let is_stored = matches!(&stmt.kind, StmtKind::Assign { target, .. } if target.id == expr.id);
                let loops = around.iter().filter(|short| expr.any(&|part| part.whole() == Some(short.index)));
                let element = Element { expr, subscripts, is_stored, loops: loops.copied().collect() };
                elements.entry(array).or_default().push(element);
            });
        });
        let depth = around.len();
        around.extend(short_loop(program, stmt));
        for nested in stmt.bodies() {
            collect(program, nested, around, elements);
        }
        around.truncate(depth);
    }
}

fn short_loop<'a>(program: &Program, stmt: &'a Stmt) -> Option<ShortLoop<'a>> {
    let counter = counter_of(stmt)?;
    let trips = constant_trips(program, counter).filter(|trips| (2..=MOST_TRIPS).contains(trips))?;
    let size = unrolled_size(program, stmt).filter(|&size| size <= LARGEST_SIZE)?;
    Some(ShortLoop { stmt, index: counter.index, trips, size })
}

/// None unless it is plain arithmetic, in loops of constant length.
fn unrolled_size(program: &Program, stmt: &Stmt) -> Option<i64> {
    let copies = match &stmt.kind {
        StmtKind::Do { .. } => constant_trips(program, counter_of(stmt)?)?,
        StmtKind::Declare { symbol, .. } if program.variable(*symbol)?.shape.rank() == 0 => 1,
        StmtKind::Assign { .. } | StmtKind::If(_) | StmtKind::Cycle(_) | StmtKind::Continue | StmtKind::EndLabel => 1,
        _ => return None,
    };
    let (mut size, mut is_plain) = (0i64, true);
    stmt.operands(&mut |operand| {
        operand.walk(&mut |expr| {
            size += 1;
            is_plain &= match &expr.kind {
                ExprKind::Call(_) => false,
                ExprKind::Intrinsic(call) => call.row.sync == Sync::None,
                _ => true,
            };
        });
    });
    for nested in stmt.bodies().into_iter().flatten() {
        size = size.checked_add(unrolled_size(program, nested)?.checked_mul(copies)?)?;
    }
    is_plain.then_some(size)
}

/// The loops to unroll for all the subscripts of a thread's own array to be constants, and the registers that it takes.
fn local_array<'a>(program: &Program, array: SymbolId, elements: &[Element<'a>]) -> Option<(Vec<ShortLoop<'a>>, i64)> {
    let variable = program.variable(array)?;
    if !matches!(variable.role, Role::Local | Role::Result) || variable.space != Space::Host || variable.is_gangs {
        return None;
    }
    let needed = fold::fixed_count(program, array)?.checked_mul(registers(variable.ty)?)?;
    let is_fixed = |element: &Element| {
        let is_index = |symbol: SymbolId, _: &_| element.loops.iter().any(|short| short.index == symbol);
        element.subscripts.iter().all(|subscript| match subscript {
            Subscript::Index(index) => {
                program.is_arithmetic_on(index, &is_index)
                    && !index.any(&|part| matches!(part.kind, ExprKind::Builtin(_)) || part.space == Space::Constant)
            }
            Subscript::Range { .. } => false,
        })
    };
    let loops = elements.iter().flat_map(|element| &element.loops).filter(|short| short.size > SMALL_SIZE);
    let loops: Vec<_> = loops.copied().collect();
    (!loops.is_empty() && elements.iter().all(is_fixed)).then_some((loops, needed))
}

/// The loops that read the same elements of an array in device memory, and the registers that those take.
fn repeated_loads<'a>(
    program: &Program,
    array: SymbolId,
    elements: &[Element<'a>],
) -> Option<(Vec<ShortLoop<'a>>, i64)> {
    let variable = program.variable(array)?;
    if !matches!(variable.space, Space::Device | Space::Managed | Space::Unified) || variable.volatile {
        return None;
    }
    let mut loads: Vec<(&Element, ShortLoop)> = Vec::new();
    for element in elements.iter().filter(|element| !element.is_stored) {
        let [short] = element.loops[..] else { continue };
        let is_known =
            |(known, its): &(&Element, ShortLoop)| its.stmt.id == short.stmt.id && known.expr == element.expr;
        if !loads.iter().any(is_known) {
            loads.push((element, short));
        }
        // So many would not fit, and comparing them all would be slow.
        if loads.len() as i64 > MOST_REGISTERS {
            return None;
        }
    }
    let (mut loops, mut needed) = (Vec::new(), 0);
    for (place, &(load, short)) in loads.iter().enumerate() {
        let mut earlier = loads[..place].iter().filter(|(_, other)| other.stmt.id != short.stmt.id);
        if let Some(&(_, other)) = earlier.find(|(first, other)| are_alike(first, other.index, load, short.index)) {
            needed += short.trips * registers(variable.ty)?;
            loops.extend([other, short]);
        }
    }
    (!loops.is_empty()).then_some((loops, needed))
}

/// Whether two elements are written alike, but for the names of their loops' indices.
fn are_alike(one: &Element, its_index: SymbolId, other: &Element, other_index: SymbolId) -> bool {
    one.subscripts.iter().zip(other.subscripts).all(|pair| match pair {
        (Subscript::Index(left), Subscript::Index(right)) => {
            left == right || left.whole() == Some(its_index) && right.whole() == Some(other_index)
        }
        _ => false,
    })
}
