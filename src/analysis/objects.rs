//! Whether a kernel leaves the bytes of an object alone, so that its bounds and scalars need be loaded only once, and
//! which of its arrays it only reads.
//!
//! `grid%u(i) = 0` changes memory that `grid` points to, and not `grid`. Left to itself, nvcc loads the bounds of
//! `grid%u` again after each store.
//!
//! Invariant: the answer follows from types alone, so it holds whichever arguments are one and the same.

use super::access::Mode;
use super::context::Analysis;
use super::place::Place;
use super::routine::Routine;
use crate::ir::intrinsics::Sync;
use crate::ir::{Expr, ExprKind, Program, Role, Space, SymbolId, Type, Variable};

/// The allocatable component of a dummy or of module data, if this is one of its numbers.
pub fn component_of_element(program: &Program, element: &Expr) -> Option<SymbolId> {
    let ExprKind::Index { base, .. } = &element.kind else { return None };
    let ExprKind::Component { component, .. } = base.kind else { return None };
    let is_given = |root: &Variable| matches!(root.role, Role::Dummy | Role::Module);
    let is_wanted = element.rank == 0
        && matches!(element.ty, Type::Integer(4 | 8) | Type::Real(4 | 8))
        && program.variable(component)?.allocatable
        && is_given(program.variable(element.root()?)?);
    is_wanted.then_some(component)
}

/// All that a kernel and its procedures may store outside a thread's own variables.
pub struct Stores<'a> {
    program: &'a Program,
    places: Vec<Place>,
}

/// A component that lies within the bytes of an object.
struct Part<'a> {
    name: &'a str,
    variable: &'a Variable,
    /// It is an array, or a component of one.
    is_repeated: bool,
}

impl<'a> Stores<'a> {
    /// None if we cannot list them, or if the kernel may wait for a store of someone else's.
    pub fn of(analysis: Analysis<'a>, kernel: Routine<'a>) -> Option<Self> {
        let program = analysis.program;
        let callees = analysis.reached_by(kernel).into_iter().map(|scope| Routine::procedure(program, scope));
        let mut places = Vec::new();
        for routine in callees.chain([kernel]) {
            let effects = analysis.body_effects(routine.body);
            if effects.behaviour.calls_unknown || !matches!(effects.behaviour.sync, Sync::None | Sync::Barrier) {
                return None;
            }
            for change in effects.changes() {
                let (place, root) = (&change.place, program.variable(change.place.root)?);
                let is_local = matches!(root.role, Role::Local | Role::Result | Role::Associate(_))
                    && matches!(root.space, Space::Host | Space::Shared);
                let is_callers = routine.scope != kernel.scope && matches!(root.role, Role::Dummy);
                // To aim a pointer changes the pointer, and to store through it changes its target.
                let followed = place.names().count() - usize::from(change.mode == Mode::Redirect);
                let mut on_the_way = place.names().take(followed).filter_map(|name| program.variable(name));
                let leaves_root = on_the_way.any(|name| name.pointer || name.allocatable && root.by_value);
                // What a procedure does to its dummies is among the changes of its caller.
                if (is_local || root.by_value || is_callers) && !leaves_root {
                    continue;
                }
                if change.mode == Mode::Redirect || matches!(root.role, Role::CrayPointee(_)) {
                    return None;
                }
                if !places.contains(place) {
                    places.push(place.clone());
                }
            }
        }
        Some(Stores { program, places })
    }

    /// Whether no store can reach the bytes of an object, or of an array of objects.
    pub fn spare(&self, object: SymbolId) -> bool {
        let Some(object) = self.program.variable(object).filter(|it| matches!(it.ty, Type::Derived(_))) else {
            return false;
        };
        let parts = self.parts(object.ty, object.shape.rank() > 0);
        self.places.iter().all(|place| !self.may_reach(place.last_name(), object.ty, &parts))
    }

    /// How many places are stored to.
    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// Whether no store can reach the elements of an allocatable component, given that no two allocatables overlap.
    pub fn spare_elements(&self, component: SymbolId) -> bool {
        let program = self.program;
        let Some(array) = program.variable(component) else { return false };
        let may_reach = |place: &Place| {
            let Some(stored) = program.variable(place.last_name()) else { return true };
            let is_indirect = |name: &SymbolId| program.variable(*name).is_none_or(|it| it.pointer || it.allocatable);
            // That whose memory is stored to.
            let owner = place.names().rfind(is_indirect).unwrap_or(place.root);
            match program.variable(owner) {
                // Such an assignment copies the components too.
                _ if program.has_allocatable_parts(stored.ty) => true,
                // Two objects may be one, and a `sequence` type may be declared twice.
                Some(Variable { role: Role::Component, pointer: false, .. }) => {
                    program[owner].name.eq_ignore_ascii_case(&program[component].name)
                }
                Some(Variable { role: Role::Module, pointer: false, .. }) => false,
                // A dummy or a pointer may be the component itself.
                _ => matches!(stored.ty, Type::Derived(_)) || self.may_overlay(stored.ty, array.ty),
            }
        };
        !self.places.iter().any(may_reach)
    }

    /// `stored` is the last name of a store's designator.
    fn may_reach(&self, stored: SymbolId, object: Type, parts: &[Part]) -> bool {
        let program = self.program;
        let Some(variable) = program.variable(stored) else { return true };
        let holds = |parts: &[Part], ty| parts.iter().any(|part| self.may_overlay(part.variable.ty, ty));
        match (variable.ty, &variable.role) {
            (Type::Derived(_) | Type::Unknown, _) => {
                self.may_overlay(variable.ty, object)
                    || holds(parts, variable.ty)
                    || holds(&self.parts(variable.ty, false), object)
                    || program.has_allocatable_parts(variable.ty)
            }
            _ if variable.allocatable => false,
            (_, Role::Module) if !variable.pointer => variable.shares_storage,
            (_, Role::Component) if !variable.pointer => {
                parts.iter().any(|part| part.name.eq_ignore_ascii_case(&program[stored].name))
            }
            _ => parts.iter().any(|part| {
                self.may_overlay(part.variable.ty, variable.ty) && (part.is_repeated || variable.shape.rank() == 0)
            }),
        }
    }

    fn parts(&self, ty: Type, is_repeated: bool) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        for (symbol, variable) in self.program.components(ty).filter(|(_, it)| !it.pointer && !it.allocatable) {
            let is_repeated = is_repeated || variable.shape.rank() > 0;
            parts.push(Part { name: &self.program[symbol].name, variable, is_repeated });
            parts.extend(self.parts(variable.ty, is_repeated));
        }
        parts
    }

    /// A `sequence` type may be declared more than once, so types are told apart by name.
    fn may_overlay(&self, one: Type, other: Type) -> bool {
        match (one, other) {
            (Type::Unknown, _) | (_, Type::Unknown) | (Type::Character(_), Type::Character(_)) => true,
            (Type::Derived(one), Type::Derived(other)) => {
                self.program[one].name.eq_ignore_ascii_case(&self.program[other].name)
            }
            (Type::Real(one) | Type::Complex(one), Type::Real(other) | Type::Complex(other)) => one == other,
            _ => one == other,
        }
    }
}
