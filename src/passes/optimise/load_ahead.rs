//! Issues the loads of several trips of a serial loop together.
//!
//! ```text
//! do k = 2, n                              The loads of `b` and of `x(i, k)` for four trips come first.
//!   x(i, k) = x(i, k) - b(i, k) * x(i, k - 1)    `x(i, k - 1)` must wait for the trip before.
//! ```
//!
//! nvcc cannot do this, as it does not know that a store to one level leaves the next alone. Each trip would wait for memory.
//!
//! Invariant: an element is loaded early only if its trip surely reads it, and no store comes between. That two arrays
//! lie apart is known to the fast variant of a kernel alone, so device procedures are left as they are. In a kernel that
//! follows pointers, the launch knows it only of allocatable components.

use std::collections::{HashMap, HashSet};

use super::{
    any_node, apply, constant_step, constant_trips, counter_of, is_given_element, may_move_loads, quoted, registers,
    size, sure_reads,
};
use crate::analysis::{
    Access, Analysis, Distance, ENTRY, Effects, Place, SerialLoop, component_of_element, holds_jump, is_costly,
    jump_targets,
};
use crate::diag::{Code, Diagnostic};
use crate::ir::intrinsics::Sync;
use crate::ir::{
    Counter, Expr, ExprId, ExprKind, Label, Program, Role, Shape, Space, Stmt, StmtKind, Subscript, SymbolId, Tuning,
    Type, walk_statements,
};
use crate::passes::rewriter::DeviceRoutine;
use crate::sema::fold;

const STRIP_LENGTH: i64 = 4;
/// nvcc unrolls a loop with fewer trips.
const FEWEST_TRIPS: i64 = 8;
/// For the early loads. A loop that needs more has enough loads in each trip to keep the memory busy.
const MOST_REGISTERS: i64 = 56;
/// In nodes of expressions. A longer body needs most of the registers for itself.
const LARGEST_SHORT_BODY: usize = 200;
const MOST_REGISTERS_OF_LONG_BODY: i64 = 16;
/// A longer body has enough arithmetic to hide the wait.
const LARGEST_BODY: usize = 400;
const LONGEST_IN_REGISTERS: i64 = 32;
const LARGEST_STEP: i64 = 1024;

pub fn run(routine: &mut DeviceRoutine, mut body: Vec<Stmt>) -> Vec<Stmt> {
    let program = &*routine.program;
    if !may_move_loads(routine) {
        return body;
    }
    let mut loops = Vec::new();
    walk_statements(&body, &mut |stmt| loops.extend(counter_of(stmt).map(|counter| (stmt, counter))));
    loops.retain(|(stmt, _)| is_short_arithmetic(program, stmt.loop_body()));
    if loops.is_empty() {
        return body;
    }
    let analysis = Analysis::new(program, routine.facts.summaries);
    let effects = analysis.body_effects(&body);
    let behaviour = &effects.behaviour;
    if behaviour.sync != Sync::None || behaviour.calls_unknown || behaviour.follows_pointers && routine.nest.is_some() {
        return body;
    }

    let kernel = Kernel {
        labels: jump_targets(&body),
        written: effects.changes().map(|change| change.place.root).collect(),
        follows_pointers: behaviour.follows_pointers,
    };
    let mut tunings = HashMap::new();
    for (stmt, counter) in loops {
        let Some((length, loads)) = plan(analysis, stmt, counter, &kernel) else { continue };
        let arrays = loads.iter().filter_map(|load| array_name(program, load.element));
        let message = format!("The loads of {} are issued for {length} trips at a time.", quoted(arrays));
        routine.diagnostics.retain(|note| note.code != Code::Mapping || note.span != stmt.span);
        routine.diagnostics.push(Diagnostic::note(Code::Mapping, stmt.span, message));
        let loads = loads.into_iter().map(|load| load.uses).collect();
        tunings.insert(stmt.id, Tuning::LoadsAhead { length, loads, of_components: kernel.follows_pointers });
    }
    apply(&mut body, &mut tunings);
    body
}

/// What a loop must know of the whole kernel.
struct Kernel {
    labels: HashSet<Label>,
    written: HashSet<SymbolId>,
    follows_pointers: bool,
}

impl Kernel {
    /// Whether it is a number in an array that lies apart from the others of its sort.
    fn lies_apart(&self, program: &Program, element: &Expr) -> bool {
        let is_outer = if self.follows_pointers { is_component_element } else { is_given_element };
        is_outer(program, element) || is_local_element(program, element)
    }
}

/// An element that each trip reads, and the references that can take its early value.
struct Load<'a> {
    element: &'a Expr,
    uses: Vec<ExprId>,
}

/// A store to device memory, with the place in the loop's body of the statement that holds it.
struct Store<'a> {
    element: &'a Expr,
    statement: usize,
}

/// How many trips make a strip, and what to load for them.
fn plan<'a>(
    analysis: Analysis<'a>,
    stmt: &'a Stmt,
    counter: &'a Counter,
    kernel: &Kernel,
) -> Option<(i64, Vec<Load<'a>>)> {
    let (program, body) = (analysis.program, stmt.loop_body());
    let step = constant_step(program, counter).filter(|step| (1..=LARGEST_STEP).contains(&step.saturating_abs()))?;
    let is_marked = matches!(stmt.tuning.as_deref(), Some(Tuning::Unrolled));
    let unrolled_trips = constant_trips(program, counter).filter(|&trips| is_marked || trips < FEWEST_TRIPS);
    let length = unrolled_trips.unwrap_or(STRIP_LENGTH);
    if length < 2 {
        return None;
    }
    let mut is_entered = false;
    walk_statements(body, &mut |nested| is_entered |= nested.label.is_some_and(|label| kernel.labels.contains(&label)));
    let effects = analysis.body_effects(body);
    let serial = SerialLoop::new(analysis, counter.index, step, &effects);
    if is_entered || !is_plain_index(program, counter.index, &effects) || !serial.keeps(counter.bounds()) {
        return None;
    }

    let stores = stores(analysis, body, kernel)?;
    let is_stored = |element: &Expr| stores.iter().any(|store| may_share_array(program, store.element, element));
    let mut elements = Vec::new();
    for action in body {
        sure_reads(action, &mut elements);
    }
    elements.retain(|element| kernel.lies_apart(program, element) && serial.moves(element));
    // nvcc moves a load past a store only if no part of the kernel writes to its array.
    let is_held_back = |element: &&Expr| element.root().is_some_and(|array| kernel.written.contains(&array));
    let must_wait = elements.iter().any(is_held_back) || carries_scalar(analysis, body, &effects);
    if stores.is_empty() || !must_wait {
        return None;
    }

    let mut loads: Vec<Load> = Vec::new();
    for element in elements {
        if !loads.iter().any(|load| load.element == element) {
            let uses = early_uses(program, &serial, body, element, &stores, length);
            if !uses.is_empty() {
                loads.push(Load { element, uses });
            }
        }
    }
    if unrolled_trips.is_some() {
        // nvcc moves the others by itself, and those that it knows to be a constant distance from the stores.
        let is_strided = |element: &Expr| {
            let is_index = |part: &Expr| part.whole() == Some(counter.index);
            let mut later = element.subscript_list().into_iter().skip(1);
            !is_local_element(program, element) && later.any(|subscript| subscript.any(&is_index))
        };
        loads.retain(|load| is_stored(load.element) && (is_marked || is_strided(load.element)));
    }
    let most_registers = if size(body) <= LARGEST_SHORT_BODY { MOST_REGISTERS } else { MOST_REGISTERS_OF_LONG_BODY };
    if needed_registers(&loads, length)? > most_registers {
        keep_leading(&serial, &mut loads, length);
    }
    if needed_registers(&loads, length)? > most_registers {
        loads.retain(|load| !is_table_entry(program, load.element, counter.index));
    }
    (1..=most_registers).contains(&needed_registers(&loads, length)?).then_some((length, loads))
}

fn needed_registers(loads: &[Load], length: i64) -> Option<i64> {
    loads.iter().map(|load| Some(registers(load.element.ty)? * length)).sum()
}

/// Of a stencil such as `u(k - 1)`, `u(k)`, `u(k + 1)`, only the last waits for memory: the others were read a trip ago.
fn keep_leading<'a>(serial: &SerialLoop<'_, 'a>, loads: &mut Vec<Load<'a>>, length: i64) {
    let elements: Vec<&Expr> = loads.iter().map(|load| load.element).collect();
    loads.retain(|load| {
        let mut same_array = elements.iter().filter(|other| other.base() == load.element.base());
        !same_array.any(|other| {
            matches!(serial.distance(other, load.element), Distance::Trips(trips) if (1..=length).contains(&trips))
        })
    });
}

/// Whether it is like `weight(k)`. All threads read the same few of those, so they are in the cache.
fn is_table_entry(program: &Program, element: &Expr, index: SymbolId) -> bool {
    let is_another_variable = |part: &Expr| part.whole().is_some_and(|name| name != index);
    !is_local_element(program, element) && !element.subscript_list().iter().any(|it| it.any(&is_another_variable))
}

/// Whether a loop's body is a few assignments, perhaps under conditions, with no costly function.
fn is_short_arithmetic(program: &Program, body: &[Stmt]) -> bool {
    let mut is_plain = true;
    walk_statements(body, &mut |stmt| {
        is_plain &=
            matches!(stmt.kind, StmtKind::Assign { .. } | StmtKind::If(_) | StmtKind::Continue | StmtKind::EndLabel);
    });
    let is_root = |expr: &Expr| matches!(&expr.kind, ExprKind::Intrinsic(call) if call.row.name.ends_with("sqrt"));
    is_plain
        && !holds_jump(body)
        && size(body) <= LARGEST_BODY
        && !any_node(body, |expr| is_costly(program, expr) && !is_root(expr))
}

/// Whether the index is an ordinary local, so that a copy can stand for it within the loop.
fn is_plain_index(program: &Program, index: SymbolId, effects: &Effects) -> bool {
    let is_plain = program.variable(index).is_some_and(|it| {
        matches!((&it.role, it.ty), (Role::Local, Type::Integer(4 | 8)))
            && it.space == Space::Host
            && !(it.pointer || it.allocatable || it.target || it.shares_storage || it.declared_in_body)
    });
    let has_other_name = |access: &Access| access.designator().is_some_and(|named| named.root() != Some(index));
    let mut uses = effects.accesses.iter().filter(|access| access.place.root == index);
    is_plain && !uses.any(|access| access.mode.may_change() || has_other_name(access))
}

/// Whether it is a number in a thread's own array that is too long for registers, and so lies in device memory.
fn is_local_element(program: &Program, element: &Expr) -> bool {
    let ExprKind::Index { base, .. } = &element.kind else { return false };
    let ExprKind::Variable(array) = base.kind else { return false };
    element.rank == 0 && element.ty.is_numeric() && is_long_local(program, array)
}

fn is_long_local(program: &Program, array: SymbolId) -> bool {
    let is_plain = program.variable(array).is_some_and(|it| {
        matches!((&it.role, &it.shape), (Role::Local, Shape::Explicit(_)))
            && it.space == Space::Host
            && it.temporary.is_none()
            && !(it.target || it.shares_storage)
    });
    is_plain && fold::fixed_count(program, array).is_none_or(|count| count > LONGEST_IN_REGISTERS)
}

/// Whether it is like `grid%cells%u(i, k - 1)`: the same array at each trip, and no subscript from another array.
fn is_component_element(program: &Program, element: &Expr) -> bool {
    let ExprKind::Index { base, subscripts } = &element.kind else { return false };
    let is_fixed_part = |part: &Expr| {
        program.whole_variable(part).is_some_and(|it| !(it.pointer || it.by_value) && part.space.is_visible_on_device())
    };
    let reads_memory = |part: &Expr| part.root().is_some() && part.space.is_visible_on_device();
    let is_own = |subscript: &Subscript| matches!(subscript, Subscript::Index(index) if !index.any(&reads_memory));
    component_of_element(program, element).is_some() && base.parts().all(is_fixed_part) && subscripts.iter().all(is_own)
}

/// That of the variable, or of the component.
fn array_name<'p>(program: &'p Program, element: &Expr) -> Option<&'p str> {
    Some(program[element.base()?.whole()?].name.as_str())
}

/// Two objects may be one, so their components of one name may be too.
fn may_share_array(program: &Program, one: &Expr, other: &Expr) -> bool {
    match (component_of_element(program, one), component_of_element(program, other)) {
        (Some(one), Some(other)) => program[one].name.eq_ignore_ascii_case(&program[other].name),
        _ => one.root() == other.root(),
    }
}

/// Whether it is the thread's own, and none of the arrays that are loaded ahead.
fn is_in_registers(program: &Program, place: &Place) -> bool {
    let is_own = program.variable(place.root).is_some_and(|root| {
        root.space == Space::Host && (root.by_value || matches!(root.role, Role::Local | Role::Dummy))
    });
    let stays_inside = |name: SymbolId| {
        program.variable(name).is_some_and(|named| !named.pointer && (!named.allocatable || name == place.root))
    };
    is_own && place.names().all(stays_inside) && !is_long_local(program, place.root)
}

/// None if the body changes other memory too.
fn stores<'a>(analysis: Analysis<'a>, body: &'a [Stmt], kernel: &Kernel) -> Option<Vec<Store<'a>>> {
    let mut stores = Vec::new();
    for (statement, stmt) in body.iter().enumerate() {
        let effects = analysis.body_effects(std::slice::from_ref(stmt));
        for change in effects.changes().filter(|change| !is_in_registers(analysis.program, &change.place)) {
            let element = change.designator().filter(|element| kernel.lies_apart(analysis.program, element))?;
            stores.push(Store { element, statement });
        }
    }
    Some(stores)
}

/// Whether a trip reads a scalar that the trip before has set.
fn carries_scalar(analysis: Analysis, body: &[Stmt], effects: &Effects) -> bool {
    let flow = analysis.flow(None, body);
    effects.changes().any(|change| change.place.steps.is_empty() && flow.use_from(ENTRY, &change.place).is_read)
}

/// The references to an element that have the value which it had at the start of their strip.
fn early_uses<'a>(
    program: &Program,
    serial: &SerialLoop<'_, 'a>,
    body: &'a [Stmt],
    element: &'a Expr,
    stores: &[Store<'a>],
    length: i64,
) -> Vec<ExprId> {
    let mut unchanged = body.len();
    for store in stores.iter().filter(|store| may_share_array(program, store.element, element)) {
        if store.element.base() != element.base() {
            return Vec::new();
        }
        match serial.distance(store.element, element) {
            Distance::Unknown => return Vec::new(),
            Distance::Trips(trips) if (1..length).contains(&trips) => return Vec::new(),
            // An assignment reads before it stores.
            Distance::Trips(0) => {
                let is_assignment = matches!(body[store.statement].kind, StmtKind::Assign { .. });
                unchanged = unchanged.min(store.statement + usize::from(is_assignment));
            }
            Distance::Trips(_) | Distance::Never => {}
        }
    }
    let mut uses = Vec::new();
    walk_statements(&body[..unchanged], &mut |stmt| {
        let mut add = |operand: &Expr| {
            operand.walk(&mut |part| {
                if part == element {
                    uses.push(part.id);
                }
            })
        };
        match &stmt.kind {
            StmtKind::Assign { value, .. } => add(value),
            _ => stmt.operands(&mut add),
        }
    });
    uses
}
