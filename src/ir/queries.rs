//! Questions that the form of an expression or of a type settles, whatever the program does.

use super::intrinsics::Class;
use super::{
    Expr, ExprKind, IntrinsicCall, Program, Role, Shape, Space, Stmt, StmtKind, Subscript, SymbolId, Type, Variable,
};

impl Subscript {
    pub fn is_vector(&self) -> bool {
        matches!(self, Subscript::Index(index) if index.rank > 0)
    }

    /// Whether it is a range or a vector, and so gives the section a dimension.
    pub fn is_array(&self) -> bool {
        !matches!(self, Subscript::Index(index) if index.rank == 0)
    }
}

impl IntrinsicCall {
    pub fn argument(&self, place: usize) -> Option<&Expr> {
        self.args.get(place)?.as_ref()
    }
}

impl Expr {
    /// The variable or component that a designator names last, without its subscripts.
    pub fn last_name(&self) -> Option<SymbolId> {
        match &self.kind {
            ExprKind::Variable(symbol) | ExprKind::Component { component: symbol, .. } => Some(*symbol),
            ExprKind::Index { base, .. } => base.last_name(),
            _ => None,
        }
    }

    /// The subscripts, or the ends of the substring, that a designator's last part has.
    pub fn own_subscripts_mut(&mut self) -> Vec<&mut Expr> {
        let mut found = Vec::new();
        match &mut self.kind {
            ExprKind::Index { subscripts, .. } => {
                for subscript in subscripts {
                    match subscript {
                        Subscript::Index(index) => found.push(index),
                        Subscript::Range { start, end, step } => {
                            found.extend([start, end, step].into_iter().flatten().map(Box::as_mut))
                        }
                    }
                }
            }
            ExprKind::Substring { start, end, .. } => found.extend([start, end].into_iter().flatten().map(Box::as_mut)),
            _ => {}
        }
        found
    }

    /// Whether it is a designator that an address and strides can describe.
    pub fn is_viewable(&self) -> bool {
        self.root().is_some()
            && !self.parts().any(|part| match &part.kind {
                ExprKind::Index { subscripts, .. } => subscripts.iter().any(Subscript::is_vector),
                ExprKind::Substring { .. } => true,
                _ => false,
            })
    }
}

impl Shape {
    /// The declared lower bound of a dimension, from 0: `Some(None)` where it is 1 by default, and `None` where it
    /// comes with the data.
    pub fn lower_bound(&self, dimension: usize) -> Option<Option<&Expr>> {
        match self {
            Shape::Explicit(bounds) => Some(bounds.get(dimension)?.lower.as_ref()),
            Shape::AssumedSize { leading, last_lower } => {
                Some(leading.get(dimension).map_or(last_lower.as_deref(), |bounds| bounds.lower.as_ref()))
            }
            Shape::AssumedShape(lower) => Some(lower.get(dimension)?.as_ref()),
            _ => None,
        }
    }

    pub fn upper_bound(&self, dimension: usize) -> Option<&Expr> {
        match self {
            Shape::Explicit(bounds) | Shape::AssumedSize { leading: bounds, .. } => Some(&bounds.get(dimension)?.upper),
            _ => None,
        }
    }

    /// Every bound that is written.
    pub fn bounds_mut(&mut self) -> Vec<&mut Expr> {
        let (explicit, lower): (&mut [_], Vec<_>) = match self {
            Shape::Explicit(bounds) => (bounds, Vec::new()),
            Shape::AssumedSize { leading, last_lower } => (leading, last_lower.as_deref_mut().into_iter().collect()),
            Shape::AssumedShape(lower) => (&mut [], lower.iter_mut().flatten().collect()),
            _ => (&mut [], Vec::new()),
        };
        explicit.iter_mut().flat_map(|bounds| bounds.lower.iter_mut().chain([&mut bounds.upper])).chain(lower).collect()
    }
}

impl Program {
    /// The part of an array designator that gives it its rank: a whole array, or one with a range or vector subscript.
    pub fn ranked_part<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        match &expr.kind {
            ExprKind::Index { base, subscripts } => {
                let is_section = subscripts.iter().any(|one| one.is_vector() || matches!(one, Subscript::Range { .. }));
                if is_section { Some(expr) } else { self.ranked_part(base.base()?) }
            }
            ExprKind::Variable(symbol) | ExprKind::Component { component: symbol, .. }
                if self.variable(*symbol).is_some_and(|variable| variable.shape.rank() > 0) =>
            {
                Some(expr)
            }
            _ => self.ranked_part(expr.base()?),
        }
    }

    /// `x%a` for `x(i)%a(j)`.
    pub fn path_name(&self, designator: &Expr) -> String {
        let named = designator.parts().filter(|part| !matches!(part.kind, ExprKind::Index { .. }));
        let mut names: Vec<_> = named.filter_map(|part| Some(self[part.last_name()?].name.as_str())).collect();
        names.reverse();
        names.join("%")
    }

    /// Whether an argument is an optional dummy, which is then absent in this call when it is in ours.
    pub fn may_be_absent(&self, expr: &Expr) -> bool {
        matches!(expr.unconverted().kind, ExprKind::Variable(symbol) if self.variable(symbol).is_some_and(|dummy| dummy.optional))
    }

    /// Whether an expression is arithmetic on constants and on the scalar variables that pass a test.
    pub fn is_arithmetic_on(&self, expr: &Expr, test: &dyn Fn(SymbolId, &Variable) -> bool) -> bool {
        match &expr.kind {
            _ if expr.rank > 0 => false,
            ExprKind::Literal(_) | ExprKind::Builtin(_) => true,
            ExprKind::Intrinsic(call) => call.row.class == Class::Model,
            ExprKind::Variable(symbol) => self.variable(*symbol).is_some_and(|variable| {
                variable.is_parameter()
                    || variable.space == Space::Constant
                    || !variable.volatile && test(*symbol, variable)
            }),
            ExprKind::Component { base, .. } => matches!(base.kind, ExprKind::Builtin(_)),
            ExprKind::Unary(_, inner) | ExprKind::Paren(inner) | ExprKind::Convert(inner) => {
                self.is_arithmetic_on(inner, test)
            }
            ExprKind::Binary(_, left, right) => self.is_arithmetic_on(right, test) && self.is_arithmetic_on(left, test),
            _ => false,
        }
    }

    /// The data components of a type, in storage order.
    pub fn components(&self, ty: Type) -> impl Iterator<Item = (SymbolId, &Variable)> {
        let derived = match ty {
            Type::Derived(symbol) => self.derived_type(symbol),
            _ => None,
        };
        let symbols = derived.into_iter().flat_map(|derived| &derived.components);
        symbols.filter_map(|&symbol| Some((symbol, self.variable(symbol)?)))
    }

    /// The variable or component, when a designator is all of one.
    pub fn whole_variable(&self, designator: &Expr) -> Option<&Variable> {
        self.variable(designator.whole()?)
    }

    /// Whether it is the pointer assignment that `passes::allocation` makes of `move_alloc`.
    pub fn moves_allocation(&self, stmt: &Stmt) -> bool {
        matches!(&stmt.kind, StmtKind::PointerAssign { target, .. } if self.whole_variable(target).is_some_and(|it| it.allocatable))
    }

    /// Whether the target of an assignment is an allocatable array that `-Mallocatable=95` keeps as it is allocated.
    /// A string's length and a dynamic type are not Fortran 95's, and still follow the value.
    pub fn keeps_its_shape(&self, target: &Expr) -> bool {
        let is_plain = |array: &Variable| array.allocatable && !array.polymorphic && array.ty != Type::Character(None);
        self.files.get(&target.span.source).is_some_and(|file| file.dialect.keeps_shapes)
            && target.rank > 0
            && self.whole_variable(target).is_some_and(is_plain)
    }

    /// Whether device code has only a copy of where an allocatable or a pointer points, or shares that with the host.
    pub fn is_allocated_elsewhere(&self, holder: &Expr) -> bool {
        match &holder.kind {
            ExprKind::Variable(symbol) => self.variable(*symbol).is_some_and(|variable| match variable.role {
                Role::Dummy => self[self[*symbol].scope].target.is_kernel(),
                _ => matches!(variable.role, Role::Module),
            }),
            // The host expects to read it, which it could not if it were on the device heap.
            _ if self.whole_variable(holder).is_some_and(|component| component.space == Space::Managed)
                && holder.parts().last().is_some_and(|root| self.is_allocated_elsewhere(root)) =>
            {
                true
            }
            _ => holder.base().is_some_and(|object| self.are_parts_allocated_elsewhere(object)),
        }
    }

    /// The same for the components of an object. Those in shared memory start as neither allocated nor unallocated.
    pub fn are_parts_allocated_elsewhere(&self, object: &Expr) -> bool {
        let Some(root) = object.root().and_then(|root| self.variable(root)) else { return false };
        let mut named = object.parts().filter_map(|part| self.variable(part.last_name()?));
        match &root.role {
            _ if root.space == Space::Managed => true,
            _ if named.any(|part| part.pointer || part.allocatable) => false,
            Role::Associate(selector) => self.are_parts_allocated_elsewhere(selector),
            _ => root.by_value || root.space == Space::Shared,
        }
    }

    /// Whether assignment would have to copy more than the bytes.
    pub fn has_allocatable_parts(&self, ty: Type) -> bool {
        self.components(ty).any(|(_, part)| part.allocatable || !part.pointer && self.has_allocatable_parts(part.ty))
    }

    /// Whether intrinsic assignment would have to call a component's own defined assignment.
    pub fn has_self_assigning_parts(&self, ty: Type) -> bool {
        let assigns_itself = |ty: Type| {
            matches!(ty, Type::Derived(symbol) if self.derived_type(symbol)
                .is_some_and(|derived| derived.bindings.iter().any(|binding| binding.name.starts_with("assignment("))))
        };
        self.components(ty).any(|(_, part)| {
            !part.pointer && (assigns_itself(part.ty) || !part.allocatable && self.has_self_assigning_parts(part.ty))
        })
    }
}
