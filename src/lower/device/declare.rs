//! The declarations at the top of a function or block.
//!
//! Invariant: a variable is declared after those that its bounds use, and before any statement runs, so its bounds
//! are the ones that held on entry. One that nothing uses is left out.

use std::collections::HashSet;

use super::layout::{byte_size, has_defaults, is_indirect};
use super::lowerer::Lowerer;
use super::representation::{Incoming, Representation, representation, takes_address};
use super::variant::Variant;
use crate::analysis::own_symbols;
use crate::cpp::{self, Cpp, CppType, Declaration, Specifier, braces, call, declare, identifier, template};
use crate::ir::{Expr, ExprKind, Intent, Role, ScopeId, ScopeKind, Shape, Space, SymbolId, Type, Variable};
use crate::sema::fold;

impl Lowerer<'_, '_> {
    /// Gives symbols their names before anything else can take those.
    pub fn name_first(&mut self, symbols: impl IntoIterator<Item = SymbolId>) {
        for symbol in symbols {
            self.names.local(self.program, symbol);
        }
    }

    /// Names a scope's variables, so that nothing else takes their names.
    pub fn name_scope(&mut self, scope: ScopeId) {
        for symbol in own_symbols(self.program, scope) {
            if self.usage.referenced.contains(&symbol)
                && self.program.variable(symbol).is_some_and(|one| !one.is_parameter())
            {
                self.names.local(self.program, symbol);
            }
        }
    }

    pub fn declare_scope(&mut self, scope: ScopeId) {
        self.name_scope(scope);
        let mut symbols = own_symbols(self.program, scope);
        symbols.retain(|&symbol| self.program.variable(symbol).is_some_and(|variable| !variable.declared_in_body));
        // Automatic shared arrays lie in the order of their declarations.
        symbols.sort_by_key(|&symbol| self.program[symbol].span.start);
        self.declare_all(&symbols);
    }

    pub fn declare_all(&mut self, symbols: &[SymbolId]) {
        let mut pending: HashSet<_> = symbols.iter().copied().collect();
        for &symbol in symbols {
            self.declare_once(symbol, &mut pending);
        }
    }

    fn declare_once(&mut self, symbol: SymbolId, pending: &mut HashSet<SymbolId>) {
        let Some(variable) = self.program.variable(symbol) else { return };
        if !pending.remove(&symbol) || !self.usage.referenced.contains(&symbol) && !self.variables.is_expected(symbol) {
            return;
        }
        if variable.is_parameter() || self.sites.covers(symbol) {
            return;
        }
        for bound in variable.exprs() {
            bound.walk(&mut |part| {
                if let ExprKind::Variable(used) = part.kind {
                    self.declare_once(used, pending);
                }
            });
        }
        let span = self.program[symbol].span;
        let own = &self.program[self.scope];
        let is_here =
            own.kind != ScopeKind::ParallelLoop && own.span.contains(span) && !matches!(variable.role, Role::Module);
        let comment = if is_here && !variable.implicitly_typed { self.comments_up_to(span) } else { None };
        let (outer, first) = (self.origin, self.body.position());
        self.origin = if is_here { span } else { outer };
        self.declare_variable(symbol, variable);
        if let Some(comment) = comment {
            let is_declared = self.body.has_grown_since(first);
            self.body.comment_on(first, if is_declared { comment } else { self.comments.remark_on(span, &comment) });
        }
        self.origin = outer;
    }

    pub fn declare_variable(&mut self, symbol: SymbolId, variable: &Variable) {
        let name = self.name(symbol);
        match &variable.role {
            Role::Associate(selector) => self.associate(&name, selector),
            Role::CrayPointee(_) if variable.shape.rank() == 0 => {}
            Role::CrayPointee(_) => self.declare_view(symbol, variable, Cpp::NULL, Variant::General, true),
            _ if self.variables.is_expected(symbol) || matches!(variable.role, Role::Dummy | Role::Module) => {
                self.receive(symbol, variable, &name)
            }
            _ if variable.space == Space::Shared => self.declare_shared(symbol, variable, &name),
            _ => {
                self.declare_local(symbol, variable, &name);
                self.declare_owner(symbol, variable);
            }
        }
    }

    fn receive(&mut self, symbol: SymbolId, variable: &Variable, name: &str) {
        let (is_const, variant) = (self.variables.is_read_only(symbol), self.variant);
        let lower_bounds = |this: &mut Self| match &variable.shape {
            Shape::AssumedShape(lower) if lower.iter().any(Option::is_some) => lower
                .iter()
                .map(|bound| bound.as_ref().map_or(Cpp::Integer(1), |bound| this.subscript(bound)))
                .collect(),
            _ => Vec::new(),
        };
        match self.variables.take_incoming(symbol) {
            Some(Incoming::Scalar(address)) => {
                let ty = self.types().element_type(variable.ty, is_const);
                self.emit(declare(ty.reference(), name, address.dereference()));
            }
            Some(Incoming::Sequence(address)) => self.declare_view(symbol, variable, address, variant, true),
            Some(Incoming::Described(address, steps)) => {
                let (ty, lower) =
                    (self.types().view_type(variable.ty, variable.shape.rank(), is_const, variant), lower_bounds(self));
                self.emit(match lower.is_empty() {
                    true => Declaration::constructed(ty.constant(), name, [address, steps]),
                    false => declare(
                        CppType::Auto.constant(),
                        name,
                        ty.construct([address, steps]).method("counted_from", lower),
                    ),
                });
            }
            Some(Incoming::View) => {
                let lower = lower_bounds(self);
                self.emit(identifier(name).assign(identifier(name).method("counted_from", lower)));
            }
            None => {}
        }
        if let Some(length) = &variable.length {
            let length = call("cuf::not_negative", [self.subscript(length)]);
            self.emit(identifier(name).member("size").assign(length));
        }
        let is_reset = variable.intent == Intent::Out || matches!(variable.role, Role::Result);
        if is_indirect(variable) {
            self.deallocate_on_entry(symbol, variable);
        } else if is_reset
            && has_defaults(self.program, variable.ty)
            && !matches!(variable.shape, Shape::AssumedSize { .. })
        {
            let reset = |this: &mut Self| {
                this.deallocate_on_entry(symbol, variable);
                this.initialise(symbol);
            };
            match (variable.optional, variable.shape.rank()) {
                (true, 0) => self.when(identifier(name), reset),
                (true, _) => self.when(identifier(name).method("exists", []), reset),
                (false, _) => reset(self),
            }
        }
    }

    /// `n` or `{lower, upper}`. A missing upper bound is `*`.
    pub fn declared_dimension(&mut self, lower: Option<&Expr>, upper: Option<&Expr>) -> Cpp {
        let lower = lower.map(|lower| self.subscript(lower));
        let upper = upper.map_or(identifier("cuf::star"), |upper| self.subscript(upper));
        lower.map_or(upper.clone(), |lower| braces([lower, upper]))
    }

    pub fn declared_dimensions(&mut self, variable: &Variable) -> Cpp {
        let (bounds, open) = match &variable.shape {
            Shape::Explicit(bounds) => (bounds.as_slice(), None),
            Shape::AssumedSize { leading, last_lower } => (leading.as_slice(), Some(last_lower.as_deref())),
            _ => (&[][..], None),
        };
        // Programs give a dummy's last extent as a local variable that they never set.
        let is_unset = |part: &Expr| {
            self.variable_of(part.whole())
                .is_some_and(|used| matches!(used.role, Role::Local) && used.temporary.is_none())
        };
        let skips_last = open.is_none()
            && matches!(variable.role, Role::Dummy)
            && bounds.last().is_some_and(|last| last.upper.any(&is_unset));
        let mut dimensions = Vec::new();
        for (place, bound) in bounds.iter().enumerate() {
            let upper = if skips_last && place + 1 == bounds.len() { None } else { Some(&bound.upper) };
            dimensions.push(self.declared_dimension(bound.lower.as_ref(), upper));
        }
        dimensions.extend(open.map(|lower| self.declared_dimension(lower, None)));
        braces(dimensions)
    }

    fn declare_view(&mut self, symbol: SymbolId, variable: &Variable, address: Cpp, variant: Variant, is_final: bool) {
        let dimensions = self.declared_dimensions(variable);
        let is_const = self.variables.is_read_only(symbol);
        let ty = self.types().view_type(variable.ty, variable.shape.rank(), is_const, variant);
        let name = self.name(symbol);
        self.emit(Declaration::constructed(ty.constant_if(is_final), name, [address, dimensions]));
    }

    /// The type of a scalar, or of an array with constant bounds, in which named constants keep their names.
    fn type_with_named_bounds(&mut self, symbol: SymbolId, variable: &Variable) -> CppType {
        let (Shape::Explicit(bounds), Some(values)) = (&variable.shape, fold::bounds(self.program, symbol)) else {
            return self.types().stored_type(symbol);
        };
        let mut dimensions = Vec::new();
        for (bounds, (lower, upper)) in bounds.iter().zip(values) {
            dimensions.push(match &bounds.lower {
                Some(first) if lower != 1 => {
                    call("cuf::bounds", [self.constant_expression(first), self.constant_expression(&bounds.upper)])
                }
                _ if upper < 0 => Cpp::Integer(0),
                _ => self.constant_expression(&bounds.upper),
            });
        }
        self.types().fixed_type(variable.ty, dimensions)
    }

    fn declare_shared(&mut self, symbol: SymbolId, variable: &Variable, name: &str) {
        let bytes = if fold::fixed_count(self.program, symbol).is_some() {
            let ty = self.type_with_named_bounds(symbol, variable);
            let is_aligned = self.reach.behaviour.copies_in_bulk && variable.shape.rank() > 0;
            let specifiers: &[_] =
                if is_aligned { &[Specifier::Shared, Specifier::Aligned] } else { &[Specifier::Shared] };
            self.emit(Declaration::new(ty, name).specified(specifiers));
            call("sizeof", [identifier(name)])
        } else if matches!(variable.shape, Shape::AssumedSize { .. }) {
            let start = template("cuf::dynamic_shared::start").with(self.type_name(variable.ty)).call([]);
            self.declare_view(symbol, variable, start, Variant::Fast, true);
            identifier("SIZE_MAX")
        } else {
            if !self.program[self.scope].target.is_kernel() {
                let help = "declare it in the kernel and pass it on, or make it assumed-size";
                self.refuse(self.origin, "an automatic shared array outside a kernel", help);
            }
            let area = self.variables.shared_area(&mut self.names, &mut self.body);
            self.declare_view(symbol, variable, Cpp::NULL, Variant::Fast, false);

            self.emit(identifier(name).assign(area.method("place", [identifier(name)])));
            call("cuf::size", [identifier(name)]).times(Cpp::Integer(byte_size(self.program, variable.ty) as i64))
        };
        if self.context.program.checks_bounds {
            let address = if variable.shape.rank() == 0 {
                identifier(name).address_of()
            } else {
                identifier(name).method("data", [])
            };
            self.emit(call("cuf::watch_shared", [address, bytes, cpp::string(self.program[symbol].name.as_bytes())]));
        }
    }

    fn declare_local(&mut self, symbol: SymbolId, variable: &Variable, name: &str) {
        if variable.value.is_some() && !variable.pointer && !self.usage.writes(symbol) {
            self.variables.make_read_only(symbol);
            let declaration = self.types().constant_declaration(symbol, name);
            return self.emit(declaration);
        }
        if variable.saved && !(variable.pointer && variable.init.is_some())
            || variable.shares_storage
            || variable.polymorphic
        {
            let what = format!(
                "the local '{}', which is saved, polymorphic, or in `common` or `equivalence`",
                self.program[symbol].name
            );
            self.refuse(self.origin, what, "make it a plain local, or device data of a module");
        }
        match representation(self.program, symbol) {
            Representation::Pointer => {
                let ty = self.type_name(variable.ty);
                return self.emit(declare(ty.pointer(), name, Cpp::NULL));
            }
            Representation::View if is_indirect(variable) => {
                let variant = if variable.pointer { Variant::General } else { Variant::Fast };
                let ty = self.types().view_type(variable.ty, variable.shape.rank(), false, variant);
                return self.emit(Declaration::new(ty, name));
            }
            Representation::View if takes_address(variable) => {
                let dimensions = self.declared_dimensions(variable);
                self.declare_automatic(symbol, variable, dimensions);
            }
            Representation::Object if has_defaults(self.program, variable.ty) => {
                let (ty, value) = (self.type_name(variable.ty), self.types().initial_value(variable.ty));
                return self.emit(declare(ty, name, value));
            }
            _ => {
                let ty = self.type_with_named_bounds(symbol, variable);
                self.emit(Declaration::new(ty, name));
                if variable.shape.rank() > 0
                    && let Some(count) = fold::fixed_count(self.program, symbol)
                {
                    let bytes = count.unsigned_abs() * byte_size(self.program, variable.ty);
                    self.variables.add_local_array(&self.program[symbol].name, bytes);
                }
            }
        }
        self.initialise(symbol);
    }

    /// Gives a variable the default values of its type's components, if there are any.
    pub fn initialise(&mut self, symbol: SymbolId) {
        let Some(variable) = self.program.variable(symbol).filter(|one| has_defaults(self.program, one.ty)) else {
            return;
        };
        let (ty, rank) = (variable.ty, variable.shape.rank());
        let whole = Expr::variable(symbol, variable, self.origin);
        let value = self.types().initial_value(ty);
        let place = self.place(&whole);
        self.emit(if rank == 0 { place.assign(value) } else { call("cuf::fill", [place, value]) });
    }

    pub fn associate(&mut self, name: &str, selector: &Expr) {
        let declaration = match (selector.rank, self.is_place(selector)) {
            (0, true) => declare(CppType::ForwardingReference, name, self.place(selector)),
            (0, false) if matches!(selector.ty, Type::Character(None)) => {
                declare(CppType::Auto.constant(), name, self.value(selector))
            }
            (0, false) => declare(self.types().element_type(selector.ty, true), name, self.exact(selector)),
            _ => declare(CppType::ForwardingReference, name, self.view(selector)),
        };
        self.emit(declaration);
    }
}
