//! What is known of each routine before any is lowered, and so decides its signature.
//!
//! Invariant: it depends only on the routine and on the bodies in headers that it calls, never on its callers. So every
//! file that includes a module's header agrees with it on each signature.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::frame::Frame;
use super::operators;
use super::options::Options;
use super::representation::is_module_data;
use super::usage::Usage;
use crate::analysis::{
    Analysis, Behaviour, Mode, Routine, Stores, Summaries, VisibleBodies, calls, component_of_element, each_expr,
    own_symbols,
};
use crate::cpp::Overload;
use crate::ir::intrinsics::Sync;
use crate::ir::{Intent, Program, Role, ScopeId, Shape, Space, SymbolId, any_statement, inline_body};

/// What a routine does together with all that it calls.
#[derive(Debug, Default)]
pub struct Reach {
    /// The procedures whose bodies it reaches.
    pub procedures: Vec<ScopeId>,
    /// Module variables in device or managed memory, which reach it as extra parameters; by module and name.
    pub data: Vec<SymbolId>,
    pub constants: Vec<SymbolId>,
    /// Those of `data` that it may write.
    pub written: HashSet<SymbolId>,
    pub behaviour: Behaviour,
    /// The external procedures that it calls.
    pub externals: Vec<SymbolId>,
    /// Some procedure among them has an array whose offsets the fast variant computes in 32 bits.
    pub gains_from_variants: bool,
    /// As a procedure, it has the rest of the thread's stack as its last parameter.
    pub takes_stack: bool,
    /// It may stop the program.
    pub may_fault: bool,
}

impl Reach {
    /// Whether a launch takes the kernel's fast variant only if all that it writes lies apart from all else.
    pub fn fast_means_apart(&self) -> bool {
        self.behaviour.sync == Sync::None && !self.behaviour.follows_pointers
    }
}

type Memo<T> = RefCell<HashMap<ScopeId, Rc<T>>>;

/// Lasts while one `.cu` or header is lowered.
pub struct Context<'p> {
    pub program: &'p Program,
    /// Messages name Fortran's lines. Without, an edit above a kernel leaves its text as it was.
    pub names_lines: bool,
    summaries: Summaries,
    recursive: Memo<bool>,
    usages: Memo<Usage>,
    frames: Memo<Frame>,
    externals: Memo<Vec<SymbolId>>,
    reaches: Memo<Reach>,
    operators: Memo<HashMap<SymbolId, Overload>>,
    unchanged_objects: Memo<Vec<SymbolId>>,
    unwritten_components: Memo<Vec<SymbolId>>,
}

fn remembered<T>(memo: &Memo<T>, scope: ScopeId, compute: impl FnOnce() -> T) -> Rc<T> {
    if let Some(known) = memo.borrow().get(&scope) {
        return known.clone();
    }
    let value = Rc::new(compute());
    memo.borrow_mut().insert(scope, value.clone());
    value
}

impl<'p> Context<'p> {
    pub fn new(program: &'p Program, options: Options) -> Self {
        Context {
            program,
            names_lines: program.checks_bounds || options.line_markers,
            summaries: Summaries::new(VisibleBodies::Headers),
            recursive: Memo::default(),
            usages: Memo::default(),
            frames: Memo::default(),
            externals: Memo::default(),
            reaches: Memo::default(),
            operators: Memo::default(),
            unwritten_components: Memo::default(),
            unchanged_objects: Memo::default(),
        }
    }

    pub fn analysis(&self) -> Analysis<'_> {
        Analysis::new(self.program, &self.summaries)
    }

    pub fn usage(&self, routine: Routine) -> Rc<Usage> {
        remembered(&self.usages, routine.scope, || Usage::of(self.analysis(), routine))
    }

    pub fn frame(&self, routine: Routine) -> Rc<Frame> {
        remembered(&self.frames, routine.scope, || Frame::of(self.program, routine, &self.usage(routine)))
    }

    pub fn is_recursive(&self, scope: ScopeId) -> bool {
        *remembered(&self.recursive, scope, || self.analysis().is_recursive(scope))
    }

    /// Whether a call may define the dummy. Only then is its parameter not `const`.
    pub fn defines(&self, procedure: SymbolId, dummy: SymbolId) -> bool {
        let Some(variable) = self.program.variable(dummy) else { return false };
        match inline_body(self.program, procedure) {
            _ if variable.by_value => false,
            // Declarations of an external procedure must agree, whatever intents each of them states.
            None => true,
            Some(_) if variable.intent == Intent::In && !variable.pointer => false,
            Some(body) => {
                let summary = self.analysis().summary(body);
                summary.accesses.iter().any(|(place, mode)| place.root == dummy && mode.may_change())
            }
        }
    }

    /// Whether a call may allocate a dummy, or associate it anew.
    pub fn redirects(&self, procedure: SymbolId, dummy: SymbolId) -> bool {
        let variable = self.program.variable(dummy);
        variable.is_some_and(|dummy| (dummy.pointer || dummy.allocatable) && dummy.intent != Intent::In)
            && inline_body(self.program, procedure).is_none_or(|body| {
                let summary = self.analysis().summary(body);
                summary.accesses.iter().any(|(place, mode)| *mode == Mode::Redirect && place.names().eq([dummy]))
            })
    }

    /// The C++ operator that calls this function. There is none if a call needs more than its operands.
    pub fn overload(&self, function: SymbolId) -> Option<Overload> {
        let (procedure, body) = (self.program.procedure(function)?, inline_body(self.program, function)?);
        let module = self.program[body].parent?;
        let operators = remembered(&self.operators, module, || operators::of_module(self.program, module));
        let (overload, reach) = (*operators.get(&function)?, self.procedure_reach(body));
        let needs_more = !reach.data.is_empty()
            || reach.takes_stack
            || reach.gains_from_variants
            || procedure.lanes.is_some()
            || procedure.gang().is_some()
            || procedure.dummies.iter().any(|&dummy| self.defines(function, dummy));
        if needs_more || self.is_recursive(body) { None } else { Some(overload) }
    }

    /// The objects in device memory whose components a kernel follows, and whose own bytes it cannot change.
    pub fn unchanged_objects(&self, kernel: Routine) -> Rc<Vec<SymbolId>> {
        remembered(&self.unchanged_objects, kernel.scope, || {
            let (program, reach) = (self.program, self.reach(kernel));
            if !reach.behaviour.follows_pointers {
                return Vec::new();
            }
            let Some(stores) = Stores::of(self.analysis(), kernel) else { return Vec::new() };
            let is_given = |&symbol: &SymbolId| {
                program.variable(symbol).is_some_and(|it| matches!(it.role, Role::Dummy) && !it.by_value)
                    && self.usage(kernel).referenced.contains(&symbol)
            };
            let dummies = own_symbols(program, kernel.scope).into_iter().filter(is_given);
            dummies.chain(reach.data.iter().copied()).filter(|&object| stores.spare(object)).collect()
        })
    }

    /// The allocatable components that a kernel reads and never stores to, if their loads would else wait for its stores.
    /// Only its fast variant may rely on that, since two allocatables can come to share their memory.
    pub fn unwritten_components(&self, kernel: Routine) -> Rc<Vec<SymbolId>> {
        remembered(&self.unwritten_components, kernel.scope, || {
            let (program, scope) = (self.program, &self.program[kernel.scope]);
            let procedure = scope.procedure.and_then(|symbol| program.procedure(symbol));
            let may_have_variants = kernel.nest.is_none()
                && scope.target.is_kernel()
                && procedure.is_some_and(|procedure| procedure.binding_label.is_none());
            if self.program.checks_bounds || !may_have_variants || !self.reach(kernel).behaviour.follows_pointers {
                return Vec::new();
            }
            let Some(stores) = Stores::of(self.analysis(), kernel) else { return Vec::new() };
            if stores.count() < 2 && !any_statement(kernel.body, &|stmt| !stmt.counters().is_empty()) {
                return Vec::new();
            }
            let mut components = Vec::new();
            each_expr(program, kernel.scope, kernel.body, &mut |expr| {
                components.extend(component_of_element(program, expr));
            });
            components.sort();
            components.dedup();
            components.retain(|&component| stores.spare_elements(component));
            components
        })
    }

    pub fn procedure_reach(&self, scope: ScopeId) -> Rc<Reach> {
        self.reach(Routine::procedure(self.program, scope))
    }

    pub fn reach(&self, routine: Routine) -> Rc<Reach> {
        remembered(&self.reaches, routine.scope, || {
            let (program, usage) = (self.program, self.usage(routine));
            let procedures = self.analysis().reached_by(routine);
            let mut reach =
                Reach { behaviour: usage.behaviour, may_fault: self.program.checks_bounds, ..Reach::default() };
            let mut data = Vec::new();
            for each in procedures.iter().map(|&scope| Routine::procedure(program, scope)).chain([routine]) {
                let (usage, frame) = (self.usage(each), self.frame(each));
                let is_data = |&&symbol: &&SymbolId| program.variable(symbol).is_some_and(is_module_data);
                data.extend(usage.referenced.iter().filter(is_data));
                reach.externals.extend(self.externals(each).iter());
                reach.gains_from_variants |= self.has_wide_dummy(each.scope);
                reach.takes_stack |= frame.uses_stack();
                reach.may_fault |= frame.may_fault;
            }
            reach.takes_stack |= procedures.iter().any(|&scope| self.is_recursive(scope));
            reach.may_fault |= reach.takes_stack;
            reach.procedures = procedures;

            let key = |&symbol: &SymbolId| [&program[program[symbol].scope].name, &program[symbol].name];
            data.sort_by_cached_key(|symbol| key(symbol).map(|name| name.to_ascii_lowercase()));
            data.dedup();
            reach.written = data.iter().copied().filter(|&symbol| usage.writes(symbol)).collect();
            let is_constant = |&symbol: &SymbolId| program.variable(symbol).is_some_and(|v| v.space == Space::Constant);
            (reach.constants, reach.data) = data.into_iter().partition(is_constant);
            reach.gains_from_variants |=
                reach.data.iter().filter_map(|&symbol| program.variable(symbol)).any(|data| data.shape.rank() > 0);
            reach
        })
    }

    /// The external procedures that a routine calls itself.
    fn externals(&self, routine: Routine) -> Rc<Vec<SymbolId>> {
        remembered(&self.externals, routine.scope, || {
            let called = calls(self.program, routine.scope, routine.body).into_iter().filter_map(|call| call.procedure);
            called.filter(|&procedure| inline_body(self.program, procedure).is_none()).collect()
        })
    }

    fn has_wide_dummy(&self, scope: ScopeId) -> bool {
        let mut variables = own_symbols(self.program, scope).into_iter().filter_map(|it| self.program.variable(it));
        variables.any(|variable| {
            matches!(variable.role, Role::Dummy)
                && (variable.shape.rank() > 1 || matches!(variable.shape, Shape::AssumedShape(_)))
        })
    }
}
