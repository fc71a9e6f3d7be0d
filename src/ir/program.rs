//! Scopes, files, and the arena that holds all that one run has checked.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Index, IndexMut};

use super::{
    DefaultKinds, DerivedType, Expr, Generic, Procedure, Stmt, Symbol, SymbolId, SymbolKind, Target, Type, Variable,
};
use crate::diag::{Diagnostic, SourceId, Span};
use crate::source::Source;
use crate::syntax::ast;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Program,
    Module,
    /// Its `parent` is the module or submodule that it extends.
    Submodule,
    BlockData,
    Procedure,
    InterfaceBody,
    /// Also `associate`, and an arm of `select type`.
    Block,
    ParallelLoop,
}

/// A `use` statement whose module is known.
#[derive(Clone, Debug)]
pub struct Import {
    pub module: ScopeId,
    /// All its public names are visible, less these, which were renamed. With `only` there is no such import.
    pub hidden: Vec<String>,
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    /// As written; empty for a block, a loop and an unnamed program.
    pub name: String,
    pub parent: Option<ScopeId>,
    /// The procedure that this scope defines or describes.
    pub procedure: Option<SymbolId>,
    /// Where its code runs. A block has its parent's, and a loop is `Global`.
    pub target: Target,
    /// What it declares, explicitly or not, in order.
    pub symbols: Vec<SymbolId>,
    /// Its own names and those that `use` lists by name, in lower case.
    pub names: HashMap<String, SymbolId>,
    pub imports: Vec<Import>,
    /// The modules that it uses, in order.
    pub uses: Vec<ScopeId>,
    /// The modules and include files that we cannot read, and that may declare any name here.
    pub unread: Vec<String>,
    /// The type for each first letter.
    pub implicit: [Option<Type>; 26],
    pub private_by_default: bool,
    /// Whether a name is public, where that is stated.
    pub access: HashMap<String, bool>,
    /// Interface bodies and contained procedures, in order. Blocks and loops are reached through statements.
    pub children: Vec<ScopeId>,
    /// The syntax, for rewriting the user's text. `specification` includes declarations among the executable statements.
    pub header: Option<ast::Header>,
    pub specification: Vec<ast::Decl>,
    /// Every bound, length and initialiser of the specification, typed.
    pub declared_exprs: Vec<Expr>,
    /// Of host code, each with its value, in order.
    pub statement_functions: Vec<(SymbolId, Expr)>,
    /// Empty for a block or a loop, whose statement holds the body. Statement functions are not in it.
    pub body: Vec<Stmt>,
    /// What the host runs of an `attributes(host, device)` procedure, if `on_device()` keeps the device from a part.
    pub host_body: Option<Vec<Stmt>>,
    /// The variables of each set of its `equivalence` statements.
    pub equivalences: Vec<Vec<SymbolId>>,
    pub contains: Option<Span>,
    /// From its first statement to its last.
    pub span: Span,
    pub end: Span,
}

impl Scope {
    pub fn body_on_host(&self) -> &[Stmt] {
        self.host_body.as_ref().unwrap_or(&self.body)
    }

    pub fn has_entry_statement(&self) -> bool {
        self.specification.iter().any(|decl| matches!(decl.kind, ast::DeclKind::Entry))
    }

    /// For a block that a pass made up. It declares nothing yet.
    pub fn block_within(parent: ScopeId, outer: &Scope) -> Scope {
        Scope {
            kind: ScopeKind::Block,
            name: String::new(),
            parent: Some(parent),
            procedure: None,
            symbols: Vec::new(),
            names: HashMap::new(),
            imports: Vec::new(),
            uses: Vec::new(),
            unread: Vec::new(),
            access: HashMap::new(),
            children: Vec::new(),
            header: None,
            specification: Vec::new(),
            declared_exprs: Vec::new(),
            statement_functions: Vec::new(),
            body: Vec::new(),
            host_body: None,
            equivalences: Vec::new(),
            contains: None,
            ..*outer
        }
    }
}

/// Why a file is in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It is being translated.
    Input,
    /// The stored interface of a module that we compiled.
    Interface,
    /// Declarations recovered from a module that plain gfortran compiled, or an intrinsic module.
    Foreign,
    /// One of our runtime's modules, whose procedures take data from any memory.
    Runtime,
}

/// The flags that change what a file means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    pub kinds: DefaultKinds,
    /// `-gpu=managed`: every allocatable is managed.
    pub managed: bool,
    /// `-gpu=pinned`: every allocatable is pinned.
    pub pinned: bool,
    /// `-Mdclchk`.
    pub implicit_none: bool,
    /// `-Msave`: the locals of a host procedure keep their values between its calls, unless it is recursive.
    pub saves_locals: bool,
    /// A backslash in a string starts an escape: no `-Mbackslash`.
    pub escapes: bool,
    /// `-Mr8intrinsics`: `real` and `cmplx` with no kind give kind 8.
    pub double_intrinsics: bool,
    /// `-Mallocatable=95`: assignment does not allocate an array, nor change its shape.
    pub keeps_shapes: bool,
    /// `-Munixlogical`: the program takes `.true.` for 1.
    pub unix_logicals: bool,
    pub initial: InitialValues,
    /// It is a module that an earlier release compiled, without procedures to copy its types.
    pub lacks_type_procedures: bool,
}

/// `-Minit-real` and `-Minit-integer`: what a local variable starts as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InitialValues {
    /// The bits of an `f64`, as it may be a NaN.
    pub real: Option<u64>,
    pub integer: Option<i64>,
}

#[derive(Debug)]
pub struct File {
    pub source: Source,
    pub origin: Origin,
    pub dialect: Dialect,
    /// Its program units, in order.
    pub units: Vec<ScopeId>,
    pub annotations: ast::Annotations,
}

#[derive(Debug, Default)]
pub struct Program {
    pub files: BTreeMap<SourceId, File>,
    pub scopes: Vec<Scope>,
    pub symbols: Vec<Symbol>,
    /// By lower-case name; a submodule is `ancestor:name`.
    pub modules: HashMap<String, ScopeId>,
    /// External procedures that some checked file defines, by lower-case name.
    pub externals: HashMap<String, SymbolId>,
    /// `-Mbounds`.
    pub checks_bounds: bool,
}

macro_rules! arena {
    ($id:ty, $item:ty, $field:ident) => {
        impl Index<$id> for Program {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }
        impl IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    };
}
arena!(ScopeId, Scope, scopes);
arena!(SymbolId, Symbol, symbols);

impl Index<SourceId> for Program {
    type Output = File;
    fn index(&self, id: SourceId) -> &File {
        &self.files[&id]
    }
}

impl Program {
    pub fn text(&self, span: Span) -> &str {
        self.files.get(&span.source).map_or("", |file| file.source.text(span))
    }

    pub fn variable(&self, id: SymbolId) -> Option<&Variable> {
        match &self[id].kind {
            SymbolKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    pub fn variable_mut(&mut self, id: SymbolId) -> Option<&mut Variable> {
        match &mut self[id].kind {
            SymbolKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Declares a variable that a pass made up. Its name is only a suggestion for the C++: no look-up finds it.
    pub fn add_variable(
        &mut self,
        scope: ScopeId,
        name: impl Into<String>,
        span: Span,
        variable: Variable,
    ) -> SymbolId {
        let symbol = SymbolId(self.symbols.len() as u32);
        self.symbols.push(Symbol { name: name.into(), scope, span, kind: SymbolKind::Variable(Box::new(variable)) });
        self[scope].symbols.push(symbol);
        symbol
    }

    /// The scope of a block that a pass made up.
    pub fn add_block_scope(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope::block_within(parent, &self[parent]));
        ScopeId(self.scopes.len() as u32 - 1)
    }

    /// Has a `rewriter`, which holds the program, change each bound and selector of a scope's variables.
    pub fn change_scope_exprs<R>(
        rewriter: &mut R,
        program: fn(&mut R) -> &mut Program,
        scope: ScopeId,
        mut change: impl FnMut(&mut R, &mut Expr),
    ) {
        for symbol in program(rewriter)[scope].symbols.clone() {
            let Some(mut variable) = program(rewriter).variable(symbol).filter(|it| !it.exprs().is_empty()).cloned()
            else {
                continue;
            };
            for expr in variable.exprs_mut() {
                change(rewriter, expr);
            }
            program(rewriter)[symbol].kind = SymbolKind::Variable(Box::new(variable));
        }
    }

    /// Every scope of a file that is a program unit, a procedure or an interface body, each before those that it holds.
    pub fn scopes_of(&self, file: SourceId) -> Vec<ScopeId> {
        let mut scopes = Vec::new();
        let mut pending: Vec<_> = self[file].units.iter().rev().copied().collect();
        while let Some(scope) = pending.pop() {
            scopes.push(scope);
            pending.extend(self[scope].children.iter().rev());
        }
        scopes
    }

    pub fn procedure(&self, id: SymbolId) -> Option<&Procedure> {
        match &self[id].kind {
            SymbolKind::Procedure(procedure) => Some(procedure),
            _ => None,
        }
    }

    /// Whether a symbol is a dummy of the procedure that `scope` defines.
    pub fn is_dummy_of(&self, symbol: SymbolId, scope: ScopeId) -> bool {
        let procedure = self[scope].procedure.and_then(|procedure| self.procedure(procedure));
        procedure.is_some_and(|procedure| procedure.dummies.contains(&symbol))
    }

    pub fn generic(&self, id: SymbolId) -> Option<&Generic> {
        match &self[id].kind {
            SymbolKind::Generic(generic) => Some(generic),
            _ => None,
        }
    }

    pub fn derived_type(&self, id: SymbolId) -> Option<&DerivedType> {
        match &self[id].kind {
            SymbolKind::Type(derived) => Some(derived),
            _ => None,
        }
    }

    /// Whether a type, or a type that it holds by value or as an allocatable, passes a test.
    pub fn any_held_type(&self, ty: Type, test: &dyn Fn(&DerivedType) -> bool) -> bool {
        let Type::Derived(outermost) = ty else { return false };
        let (mut held, mut next) = (vec![outermost], 0);
        while let Some(derived) = held.get(next).and_then(|&symbol| self.derived_type(symbol)) {
            if test(derived) {
                return true;
            }
            for component in derived.components.iter().filter_map(|&symbol| self.variable(symbol)) {
                match component.ty {
                    Type::Derived(inner) if !component.pointer && !held.contains(&inner) => held.push(inner),
                    _ => {}
                }
            }
            next += 1;
        }
        false
    }

    /// Whether the end of an object of this type calls a final procedure.
    pub fn has_final_procedure(&self, ty: Type) -> bool {
        self.any_held_type(ty, &|derived| derived.has_final)
    }

    /// The scope, then those around it.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> + '_ {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// The module whose text, or whose submodule's, holds the scope.
    pub fn module_of(&self, scope: ScopeId) -> Option<ScopeId> {
        self.enclosing(scope).find(|&scope| self[scope].kind == ScopeKind::Module)
    }

    /// The variables of a scope that OpenACC's `declare` directives name.
    pub fn declared_on_device(&self, scope: ScopeId) -> impl Iterator<Item = SymbolId> {
        self[scope]
            .symbols
            .iter()
            .copied()
            .filter(|&symbol| self.variable(symbol).is_some_and(|it| it.declared.is_some()))
    }

    /// Whether a procedure's scope defines, or as a `module` interface declares, a procedure of a module.
    pub fn is_module_procedure(&self, scope: ScopeId) -> bool {
        let in_module = |parent: ScopeId| matches!(self[parent].kind, ScopeKind::Module | ScopeKind::Submodule);
        let mut prefixes = self[scope].header.iter().flat_map(|header| &header.prefixes);
        self[scope].parent.is_some_and(in_module)
            && (self[scope].kind == ScopeKind::Procedure
                || prefixes.any(|prefix| matches!(prefix.kind, ast::PrefixKind::Module)))
    }

    pub fn origin(&self, symbol: SymbolId) -> Origin {
        self.files.get(&self[self[symbol].scope].span.source).map_or(Origin::Runtime, |file| file.origin)
    }

    /// What a lower-case name means in a scope. Of generics that several modules offer, the first.
    pub fn lookup(&self, scope: ScopeId, key: &str) -> Option<SymbolId> {
        self.enclosing(scope).find_map(|scope| self.visible_in(scope, key).into_iter().next())
    }

    /// A name that means the symbol in a scope: its own, or else one that a `use` has given it.
    pub fn name_in(&self, scope: ScopeId, symbol: SymbolId) -> Option<String> {
        let own = &self[symbol].name;
        if self.lookup(scope, &own.to_ascii_lowercase()) == Some(symbol) {
            return Some(own.clone());
        }
        let mut scopes: Vec<_> = self.enclosing(scope).collect();
        let mut next = 0;
        while let Some(&visible) = scopes.get(next) {
            let renames = self[visible].names.iter().filter(|&(_, &other)| other == symbol).map(|(name, _)| name);
            if let Some(name) = renames.filter(|name| self.lookup(scope, name) == Some(symbol)).min() {
                return Some(name.clone());
            }
            for import in &self[visible].imports {
                if !scopes.contains(&import.module) {
                    scopes.push(import.module);
                }
            }
            next += 1;
        }
        None
    }

    /// Points a diagnostic at a declaration too, if the user can see that.
    pub fn with_declaration(&self, diagnostic: Diagnostic, symbol: SymbolId) -> Diagnostic {
        match self.origin(symbol) {
            Origin::Input => diagnostic.related(self[symbol].span, "declared here"),
            _ => diagnostic,
        }
    }

    /// All that a lower-case name may mean in the scope itself, by declaration or by `use`.
    pub fn visible_in(&self, scope: ScopeId, key: &str) -> Vec<SymbolId> {
        let mut found = Vec::new();
        self.collect_visible(scope, key, &mut Vec::new(), &mut found);
        if let [first, second, ..] = found[..]
            && self.yields_to(first, second)
        {
            found.remove(0);
        }
        found
    }

    /// Whether one is the program's own declaration of an external routine, such as `daxpy`, and the other a library's
    /// generic for it. Where `use` statements bring both, the name means the library's.
    pub fn yields_to(&self, own: SymbolId, other: SymbolId) -> bool {
        let is_external = |procedure: &Procedure| {
            !procedure.indirect && procedure.scope.is_none_or(|scope| !self.is_module_procedure(scope))
        };
        self.procedure(own).is_some_and(is_external)
            && self.origin(own) != Origin::Runtime
            && self.generic(other).is_some()
            && self.origin(other) == Origin::Runtime
            && self[own].name.eq_ignore_ascii_case(&self[other].name)
    }

    /// All that a module offers under a lower-case name.
    pub fn exported(&self, module: ScopeId, key: &str) -> Vec<SymbolId> {
        if self.is_public(module, key) { self.visible_in(module, key) } else { Vec::new() }
    }

    pub fn is_public(&self, module: ScopeId, key: &str) -> bool {
        let module = &self[module];
        module.access.get(key).copied().unwrap_or(!module.private_by_default)
    }

    fn collect_visible(&self, scope: ScopeId, key: &str, seen: &mut Vec<ScopeId>, found: &mut Vec<SymbolId>) {
        if let Some(&symbol) = self[scope].names.get(key) {
            if !found.contains(&symbol) {
                found.push(symbol);
            }
            if self.generic(symbol).is_none() {
                return;
            }
        }
        for import in &self[scope].imports {
            let hidden = import.hidden.iter().any(|name| name == key);
            if !hidden && !seen.contains(&import.module) && self.is_public(import.module, key) {
                seen.push(import.module);
                self.collect_visible(import.module, key, seen, found);
            }
        }
    }

    /// A type as Fortran spells it.
    pub fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Integer(kind) => format!("integer({kind})"),
            Type::Real(kind) => format!("real({kind})"),
            Type::Complex(kind) => format!("complex({kind})"),
            Type::Logical(kind) => format!("logical({kind})"),
            Type::Character(Some(length)) => format!("character({length})"),
            Type::Character(None) => "character(*)".to_owned(),
            Type::Derived(symbol) => format!("type({})", self[symbol].name),
            Type::Unknown => "an unknown type".to_owned(),
        }
    }
}

/// The definition of a procedure that lives in its module's header, or beside its host's kernels. Any other is external,
/// and needs a device link.
pub fn inline_body(program: &Program, procedure: SymbolId) -> Option<ScopeId> {
    let scope = program.procedure(procedure)?.scope?;
    let is_separate = program[scope].header.as_ref().is_some_and(|header| {
        matches!(header.kind, ast::UnitKind::SeparateBody)
            || header.prefixes.iter().any(|prefix| matches!(prefix.kind, ast::PrefixKind::Module))
    });
    let is_internal = program[scope].parent.is_some() && program[scope].target.is_device_procedure();
    let is_inlined =
        program.is_module_procedure(scope) && !is_separate || is_internal && !program.is_module_procedure(scope);
    (program[scope].kind == ScopeKind::Procedure && is_inlined).then_some(scope)
}
