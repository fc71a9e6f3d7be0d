//! Variables and their parts: as lvalues, as addresses, and as views of sections.
//!
//! Invariant: a use of a variable follows its [`Representation`], as its declaration does.

use super::layout::takes_room;
use super::lowerer::Lowerer;
use super::representation::{Representation, is_module_data, is_pure_value, representation};
use super::types::component_name;
use crate::cpp::{self, Cpp, CppType, braces, call, identifier, template};
use crate::ir::{Expr, ExprKind, Role, Space, Subscript, SymbolId, Type, Variable};
use crate::sema::fold;

impl<'p> Lowerer<'_, 'p> {
    pub fn variable_of(&self, symbol: Option<SymbolId>) -> Option<&'p Variable> {
        self.program.variable(symbol?)
    }

    /// The variable at the root of a designator, looking through associate names.
    pub fn true_root(&self, expr: &Expr) -> Option<&'p Variable> {
        let variable = self.variable_of(expr.root())?;
        match &variable.role {
            Role::Associate(selector) => self.true_root(selector),
            _ => Some(variable),
        }
    }

    /// Whether an expression names memory, which then needs no copy to have an address.
    pub fn is_place(&self, expr: &Expr) -> bool {
        self.variable_of(expr.root()).is_some_and(|root| !is_pure_value(root))
    }

    /// Whether it is a place that a view can describe.
    pub fn is_viewable(&self, expr: &Expr) -> bool {
        self.is_place(expr) && expr.is_viewable()
    }

    /// Whether the C++ object at the root of a designator may be `const`.
    pub fn is_read_only(&self, expr: &Expr) -> bool {
        let Some((symbol, root)) = expr.root().and_then(|root| Some((root, self.program.variable(root)?))) else {
            return true;
        };
        match &root.role {
            Role::Associate(selector) => self.is_read_only(selector),
            _ => root.is_parameter() || root.space == Space::Constant || self.variables.is_read_only(symbol),
        }
    }

    pub fn load(&mut self, expr: &Expr, place: Cpp) -> Cpp {
        if self.is_volatile(expr) { call("cuf::load_volatile", [place]) } else { self.load_element(expr, place) }
    }

    pub fn store(&mut self, target: &Expr, place: Cpp, value: Cpp) {
        let is_volatile = self.is_volatile(target);
        self.emit(if is_volatile { call("cuf::store_volatile", [place, value]) } else { place.assign(value) });
    }

    fn is_volatile(&self, expr: &Expr) -> bool {
        !matches!(expr.ty, Type::Character(_)) && self.true_root(expr).is_some_and(|root| root.volatile)
    }

    /// The C++ name of a variable or named constant.
    pub fn name(&mut self, symbol: SymbolId) -> String {
        match self.program.variable(symbol) {
            Some(variable) if variable.is_parameter() => self.named_constant(symbol),
            Some(variable) if is_module_data(variable) && variable.space == Space::Constant => {
                self.imported_name(symbol)
            }
            _ => self.names.local(self.program, symbol),
        }
    }

    /// A variable or component as C++ holds it: a pointer is not followed.
    pub fn holder(&mut self, expr: &Expr) -> Cpp {
        match &expr.kind {
            ExprKind::Variable(symbol) => identifier(self.name(*symbol)),
            ExprKind::Component { base, .. } => {
                let object = self.place(base);
                self.part_of(object, expr)
            }
            _ => self.place(expr),
        }
    }

    /// The last part of a designator, given the object that it is a part of. A pointer is not followed.
    fn part_of(&mut self, object: Cpp, part: &Expr) -> Cpp {
        match &part.kind {
            ExprKind::Component { component, .. }
                if self.program.variable(*component).is_some_and(|own| !takes_room(self.program, own)) =>
            {
                self.address_as(object.address_of(), part.ty).dereference()
            }
            ExprKind::Component { component, .. } => object.member(component_name(self.program, *component)),
            ExprKind::Index { base, subscripts } => self.element(object, base, subscripts),
            ExprKind::ComplexPart { imaginary, .. } => object.member(if *imaginary { "im" } else { "re" }),
            ExprKind::Substring { start, end, .. } => {
                let first = start.as_ref().map_or(Cpp::Integer(1), |start| self.value(start));
                let last = end.as_ref().map_or_else(|| call("cuf::len", [object.clone()]), |end| self.value(end));
                self.include("cuf/character.cuh");
                call("cuf::substring", [object, first, last])
            }
            _ => object,
        }
    }

    /// The lvalue of a scalar designator, or the object of a whole array.
    pub fn place(&mut self, expr: &Expr) -> Cpp {
        match &expr.kind {
            ExprKind::Variable(symbol) | ExprKind::Component { component: symbol, .. } => {
                if let Some(variable @ Variable { role: Role::CrayPointee(pointer), .. }) =
                    self.program.variable(*symbol)
                {
                    return self.pointee(*symbol, variable, *pointer);
                }
                let holder = self.holder(expr);
                match representation(self.program, *symbol) {
                    Representation::Pointer if self.context.program.checks_bounds => {
                        call("cuf::checked_target", [holder, self.reference(expr)])
                    }
                    Representation::Pointer => holder.dereference(),
                    _ => holder,
                }
            }
            ExprKind::Index { base, .. } | ExprKind::ComplexPart { base, .. } | ExprKind::Substring { base, .. } => {
                let object = self.place(base);
                self.part_of(object, expr)
            }
            _ => self.value(expr),
        }
    }

    fn pointee(&mut self, symbol: SymbolId, variable: &Variable, pointer: SymbolId) -> Cpp {
        let address =
            template("cuf::address_as").with(self.type_name(variable.ty)).call([identifier(self.name(pointer))]);
        match variable.shape.rank() {
            0 => address.dereference(),
            _ => identifier(self.name(symbol)).method("at", [address]),
        }
    }

    /// Any integer will do as a subscript, and old programs use reals.
    pub fn subscript(&mut self, index: &Expr) -> Cpp {
        let value = self.assigned(index);
        if matches!(index.ty, Type::Integer(_)) { value } else { self.cast(value, Type::Integer(8)) }
    }

    fn element(&mut self, object: Cpp, array: &Expr, subscripts: &[Subscript]) -> Cpp {
        let mut arguments = Vec::new();
        for subscript in subscripts {
            arguments.push(match subscript {
                Subscript::Index(index) => self.subscript(index),
                Subscript::Range { .. } => self.left_by_passes(array.span, "an array section"),
            });
        }
        if !self.is_checked(array) {
            return object.apply(arguments);
        }
        call("cuf::checked", [object, self.reference(array)].into_iter().chain(arguments))
    }

    /// Whether `-Mbounds` checks the subscripts of an array: those of the user's own.
    fn is_checked(&self, array: &Expr) -> bool {
        self.context.program.checks_bounds && self.variable_of(array.root()).is_none_or(|root| root.temporary.is_none())
    }

    /// `{"file:line", "name"}` for checked mode.
    pub fn reference(&mut self, expr: &Expr) -> Cpp {
        self.may_fault();
        self.include("cuf/checked.cuh");
        braces([self.site(expr.span), cpp::string(self.program.path_name(expr).as_bytes())])
    }

    /// The address of a scalar place. It is null for a pointer or optional that has none.
    pub fn address(&mut self, expr: &Expr, must_be_writable: bool) -> Cpp {
        let address = match expr.whole() {
            Some(symbol) if representation(self.program, symbol) == Representation::Pointer => self.holder(expr),
            _ => self.place(expr).address_of(),
        };
        self.unlocked(address, expr, must_be_writable)
    }

    /// The address of a designator, without `const` if it must be writable.
    pub fn unlocked(&mut self, address: Cpp, expr: &Expr, must_be_writable: bool) -> Cpp {
        if must_be_writable && self.is_read_only(expr) { self.address_as(address, expr.ty) } else { address }
    }

    pub fn address_as(&mut self, address: Cpp, ty: Type) -> Cpp {
        template("cuf::address_as").with(self.type_name(ty)).call([address])
    }

    /// Something that converts to a `cuf::array` of a viewable designator. A whole array keeps its bounds.
    pub fn view(&mut self, expr: &Expr) -> Cpp {
        let (Some(part), true) = (self.program.ranked_part(expr), self.is_viewable(expr)) else {
            return self.left_by_passes(expr.span, "an array expression");
        };
        let view = match &part.kind {
            ExprKind::Index { base, subscripts } => self.section(part, base, subscripts),
            _ => self.place(part),
        };
        if part.id == expr.id {
            return view;
        }
        let view = self.bind(CppType::ForwardingReference, "whole", view);
        let later_parts: Vec<_> = expr.parts().take_while(|later| later.id != part.id).collect();
        let mut first = view.clone().method("data", []).dereference();
        for later in later_parts.into_iter().rev() {
            first = self.part_of(first, later);
        }
        call("cuf::slice", [view, first])
    }

    fn section(&mut self, section: &Expr, base: &Expr, subscripts: &[Subscript]) -> Cpp {
        let array = self.array_object(base);
        let mut arguments = vec![array.clone()];
        if self.is_checked(base) {
            arguments.push(self.reference(base));
        }
        for (dimension, subscript) in subscripts.iter().enumerate() {
            arguments.push(match subscript {
                Subscript::Index(index) => self.subscript(index),
                Subscript::Range { start, end, step } => {
                    let first = match start {
                        Some(start) => self.subscript(start),
                        None => self.lower_bound(base, &array, dimension),
                    };
                    let last = match end {
                        Some(end) => self.subscript(end),
                        None => self.upper_bound(base, &array, dimension),
                    };
                    let step = step.as_ref().map(|step| self.subscript(step));
                    call("cuf::range", [first, last].into_iter().chain(step))
                }
            });
        }
        let function = if self.is_checked(base) { "cuf::checked_section" } else { "cuf::section" };
        template(function).with(section.rank).call(arguments)
    }

    /// The object of a whole array, in a form that may be evaluated many times.
    pub fn array_object(&mut self, array: &Expr) -> Cpp {
        let object = self.place(array);
        match array.parts().any(|part| matches!(part.kind, ExprKind::Index { .. })) {
            true => {
                let stem = array.last_name().map_or("array", |symbol| &self.program[symbol].name);
                self.bind(CppType::Auto.reference(), &super::names::escape(stem), object)
            }
            false => object,
        }
    }

    /// Of a whole array and its C++ object. `dimension` counts from 0.
    fn lower_bound(&mut self, array: &Expr, object: &Cpp, dimension: usize) -> Cpp {
        let known = match self.variable_of(array.last_name()).and_then(|variable| variable.shape.lower_bound(dimension))
        {
            Some(None) => Some(Cpp::Integer(1)),
            Some(Some(bound)) => self.declared_bound(array, bound),
            None => None,
        };
        known.unwrap_or_else(|| object.clone().method("lower", [Cpp::Integer(dimension as i64 + 1)]))
    }

    fn upper_bound(&mut self, array: &Expr, object: &Cpp, dimension: usize) -> Cpp {
        let declared = self.variable_of(array.last_name()).and_then(|variable| variable.shape.upper_bound(dimension));
        let known = declared.and_then(|bound| self.declared_bound(array, bound));
        known.unwrap_or_else(|| object.clone().method("upper", [Cpp::Integer(dimension as i64 + 1)]))
    }

    /// A bound of a declaration, while its variables still have the values that they had on entry.
    fn declared_bound(&mut self, array: &Expr, bound: &Expr) -> Option<Cpp> {
        let is_unchanged = array.last_name().is_some_and(|array| self.program[array].scope == self.scope)
            && self.program.is_arithmetic_on(bound, &|symbol, variable| {
                matches!(variable.role, Role::Dummy) && !self.usage.writes(symbol)
            });
        if is_unchanged { Some(self.subscript(bound)) } else { fold::integer(self.program, bound).map(Cpp::Integer) }
    }
}
