//! What a name can stand for.

use super::openacc::{Gang, VectorLoops};
use super::{Constant, Expr, ScopeId, Space, Type};
use crate::diag::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub u32);

#[derive(Clone, Debug)]
pub struct Symbol {
    /// As first written where it is declared. A user of a module may know it by another name.
    pub name: String,
    pub scope: ScopeId,
    pub span: Span,
    pub kind: SymbolKind,
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    /// Also a named constant, a component, a function's result and an associate name.
    Variable(Box<Variable>),
    Procedure(Box<Procedure>),
    Generic(Generic),
    Type(Box<DerivedType>),
    /// With its type. It is inlined where device code uses it.
    StatementFunction(Type),
    /// A name from a module that we cannot read. In a scope of the runtime, an intrinsic procedure.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Bounds {
    /// 1 when not written.
    pub lower: Option<Expr>,
    pub upper: Expr,
}

#[derive(Clone, Debug, Default)]
#[expect(clippy::enum_variant_names, reason = "assumed shape is Fortran's own term")]
pub enum Shape {
    #[default]
    Scalar,
    /// `a(n, 0:m)`
    Explicit(Vec<Bounds>),
    /// `a(n, *)`
    AssumedSize {
        leading: Vec<Bounds>,
        last_lower: Option<Box<Expr>>,
    },
    /// A dummy `a(:, 0:)`, by its lower bounds.
    AssumedShape(Vec<Option<Expr>>),
    /// Bounds come with the data: an allocatable, a pointer, an associate name, an array captured by a `!$cuf` loop.
    Deferred(u8),
    AssumedRank,
}

impl Shape {
    pub fn rank(&self) -> u8 {
        match self {
            Shape::Scalar | Shape::AssumedRank => 0,
            Shape::Explicit(bounds) => bounds.len() as u8,
            Shape::AssumedSize { leading, .. } => leading.len() as u8 + 1,
            Shape::AssumedShape(lower) => lower.len() as u8,
            Shape::Deferred(rank) => *rank,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Role {
    /// Of a procedure, main program or block; also the index of an implied do, `forall` or `do concurrent`.
    #[default]
    Local,
    Module,
    Dummy,
    Result,
    Component,
    /// A named constant, whose value is [`Variable::value`].
    Parameter,
    Associate(Box<Expr>),
    /// Has no storage: it lies at the address in this integer variable.
    CrayPointee(SymbolId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Intent {
    #[default]
    Unspecified,
    In,
    Out,
    InOut,
}

/// What a data clause of OpenACC does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataAction {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Present,
    NoCreate,
    DevicePointer,
    Delete,
    Attach,
    Detach,
    UpdateHost,
    UpdateDevice,
    UseDevice,
    /// A compute construct copies a scalar that no clause names. The host holds its value meanwhile, even if it is present.
    Scalar,
}

/// The checks that `!dir$ ignore_tkr` turns off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ignore {
    pub ty: bool,
    pub kind: bool,
    pub rank: bool,
    pub device: bool,
    pub managed: bool,
    pub contiguity: bool,
}

/// A local variable that a pass made up. It is in no scope's list, and its name is only a suggestion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temporary {
    /// A scalar, an array of constant bounds or an associate name. It takes nothing from the stack.
    Fixed,
    /// An array on the thread's stack, even if its bounds are constants.
    Automatic,
    /// Declared and ended as a variable of the user's would be. Its value, if any, is a function's pointer or allocatable result.
    Plain,
    /// Owns the allocatable parts of the values that are given to it, until it ends. Its type means nothing.
    HeapList,
    /// The index of a loop whose body changes neither it nor the loop's bounds.
    LoopIndex,
    /// A contiguous array with the value of an associate name. It is that section itself, unless it is allocated,
    /// which happens only when the section turns out to be strided.
    Packed { section: SymbolId },
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: Type,
    pub shape: Shape,
    /// Of a string of device code, when it is written and is no constant.
    pub length: Option<Expr>,
    /// It is a string whose length is an expression, and neither `:` nor `*`.
    pub has_stated_length: bool,
    pub space: Space,
    pub role: Role,
    pub intent: Intent,
    pub ignore: Ignore,
    pub by_value: bool,
    pub optional: bool,
    pub allocatable: bool,
    pub pointer: bool,
    pub target: bool,
    pub contiguous: bool,
    pub volatile: bool,
    /// Also by a bare `save` or an initial value.
    pub saved: bool,
    /// Declared with `class`.
    pub polymorphic: bool,
    /// Declared with `type(*)`.
    pub is_assumed_type: bool,
    /// It is allocatable only because it is declared as `a(:)`, and is no dummy.
    pub implicitly_allocatable: bool,
    /// In a `common` block or an `equivalence`.
    pub shares_storage: bool,
    /// A namelist or a statement function names it, so a statement may use it without naming it.
    pub is_used_unnamed: bool,
    /// The clause of `!$acc declare` that names it.
    pub declared: Option<DataAction>,
    /// Set by `passes::vector`: it is a local array of which the lanes of a gang share one.
    pub is_gangs: bool,
    /// Declared with `bind(C)`.
    pub has_c_name: bool,
    /// It has no type declaration.
    pub implicitly_typed: bool,
    pub temporary: Option<Temporary>,
    /// It comes to life at a `Declare` statement, or with the loop whose index it is, and not on entry to its scope.
    pub declared_in_body: bool,
    /// The initialiser as written in the declaration or `parameter` statement. Of a temporary that stands for a bound in
    /// a declaration, that bound as written.
    pub init: Option<Expr>,
    /// What the initialiser or `data` statements come to, in the variable's type and shape. Elements left out are zero.
    pub value: Option<Constant>,
}

impl Variable {
    /// Whether its storage may be that of another variable, to which a caller or a pointer has given this name too.
    pub fn may_be_anothers(&self) -> bool {
        self.pointer || matches!(self.role, Role::Dummy | Role::Result | Role::Associate(_) | Role::CrayPointee(_))
    }

    pub fn new(ty: Type, role: Role) -> Self {
        Variable {
            ty,
            shape: Shape::Scalar,
            length: None,
            has_stated_length: false,
            space: Space::Host,
            role,
            intent: Intent::Unspecified,
            ignore: Ignore::default(),
            by_value: false,
            optional: false,
            allocatable: false,
            pointer: false,
            target: false,
            contiguous: false,
            volatile: false,
            saved: false,
            polymorphic: false,
            is_assumed_type: false,
            implicitly_allocatable: false,
            shares_storage: false,
            is_used_unnamed: false,
            declared: None,
            is_gangs: false,
            has_c_name: false,
            implicitly_typed: false,
            temporary: None,
            declared_in_body: false,
            init: None,
            value: None,
        }
    }

    /// What is worked out when the variable comes to life: its bounds and length, or the selector that it stands for.
    pub fn exprs(&self) -> Vec<&Expr> {
        let (bounds, lowers): (&[Bounds], Vec<&Expr>) = match &self.shape {
            _ if self.is_parameter() => return Vec::new(),
            Shape::Explicit(bounds) => (bounds, Vec::new()),
            Shape::AssumedSize { leading, last_lower } => (leading, last_lower.as_deref().into_iter().collect()),
            Shape::AssumedShape(lowers) => (&[], lowers.iter().flatten().collect()),
            _ => (&[], Vec::new()),
        };
        let selector = if let Role::Associate(selector) = &self.role { Some(&**selector) } else { None };
        bounds
            .iter()
            .flat_map(|bounds| bounds.lower.iter().chain([&bounds.upper]))
            .chain(lowers)
            .chain(&self.length)
            .chain(selector)
            .collect()
    }

    /// The same as [`Variable::exprs`], to change.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let (bounds, mut exprs): (&mut [Bounds], Vec<&mut Expr>) = match &mut self.shape {
            Shape::Explicit(bounds) => (bounds, Vec::new()),
            Shape::AssumedSize { leading, last_lower } => (leading, last_lower.as_deref_mut().into_iter().collect()),
            Shape::AssumedShape(lowers) => (&mut [], lowers.iter_mut().flatten().collect()),
            _ => (&mut [], Vec::new()),
        };
        exprs.extend(bounds.iter_mut().flat_map(|bounds| bounds.lower.iter_mut().chain([&mut bounds.upper])));
        exprs.extend(&mut self.length);
        if let Role::Associate(selector) = &mut self.role {
            exprs.push(selector);
        }
        exprs
    }

    /// Whether it is a function's result that gfortran reads as the function returns, so that the caller gets a value.
    pub fn is_scalar_result(&self) -> bool {
        matches!((&self.role, &self.shape), (Role::Result, Shape::Scalar)) && !self.allocatable && !self.pointer
    }

    pub fn is_parameter(&self) -> bool {
        matches!(self.role, Role::Parameter)
    }
}

/// Where a procedure runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Host,
    Device,
    HostDevice,
    Global,
    GridGlobal,
}

impl Target {
    pub fn is_kernel(self) -> bool {
        matches!(self, Target::Global | Target::GridGlobal)
    }

    pub fn is_device_procedure(self) -> bool {
        matches!(self, Target::Device | Target::HostDevice)
    }

    pub fn runs_on_device(self) -> bool {
        self != Target::Host
    }
}

#[derive(Clone, Debug, Default)]
pub struct Procedure {
    pub target: Target,
    /// The definition or interface body. Missing when the interface is implicit.
    pub scope: Option<ScopeId>,
    pub dummies: Vec<SymbolId>,
    pub result: Option<SymbolId>,
    /// The type of a function whose interface is implicit.
    pub implicit_result: Option<Type>,
    pub elemental: bool,
    pub pure: bool,
    pub recursive: bool,
    /// A dummy procedure or a procedure pointer.
    pub indirect: bool,
    /// The C name, with `bind(C)`.
    pub binding_label: Option<String>,
    pub launch_bounds: Vec<i64>,
    pub cluster_dims: Vec<i64>,
    /// Set by `passes::lanes`, for a device procedure that reaches a shuffle or vote with no mask.
    pub lanes: Option<Lanes>,
    /// Set by `passes::vector`, for a routine of OpenACC that has loops for a gang's lanes.
    pub vector: Option<Box<VectorLoops>>,
}

impl Procedure {
    /// Set if several threads can share a call.
    pub fn gang(&self) -> Option<&Gang> {
        self.vector.as_ref()?.gang.as_ref()
    }
}

/// How a procedure learns which lanes of the warp have called it.
#[derive(Clone, Copy, Debug)]
pub struct Lanes {
    /// Takes their mask. It is not among [`Procedure::dummies`], as no call that the user writes supplies it.
    pub dummy: SymbolId,
    /// It reaches a shuffle, and not only votes.
    pub shuffles: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Generic {
    /// Those of this scope first, then those of the generics of the same name that it extends.
    pub specifics: Vec<SymbolId>,
    /// The generics of modules and hosts that this one extends or merges.
    pub extends: Vec<SymbolId>,
    /// The derived type of the same name.
    pub derived_type: Option<SymbolId>,
}

#[derive(Clone, Debug, Default)]
pub struct DerivedType {
    pub parent: Option<SymbolId>,
    /// In storage order. An extended type's first component is its parent, under the parent's name.
    pub components: Vec<SymbolId>,
    /// This type's own; the parent has the inherited ones.
    pub bindings: Vec<TypeBinding>,
    pub has_final: bool,
    /// It extends, or has a statement of, something that we cannot read.
    pub incomplete: bool,
}

#[derive(Clone, Debug)]
pub struct TypeBinding {
    /// In lower case.
    pub name: String,
    pub kind: TypeBindingKind,
}

#[derive(Clone, Debug)]
pub enum TypeBindingKind {
    /// `passed` is the place of the passed-object dummy.
    Specific { procedure: SymbolId, passed: Option<usize> },
    /// The lower-case names of specific bindings.
    Generic(Vec<String>),
}
