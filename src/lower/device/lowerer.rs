//! The state of lowering one routine's body, and the few operations that every construct uses.
//!
//! Invariant: lowering an expression may first add statements to the block being built, and those run just before the
//! statement that holds the expression. What cannot be translated exactly is reported, and lowering goes on.

use std::collections::HashMap;
use std::rc::Rc;

use super::body::Body;
use super::comments::CommentCursor;
use super::constructs::OpenConstructs;
use super::context::{Context, Reach};
use super::errors::Errors;
use super::frame::Frame;
use super::names::{self, Names};
use super::requirements::{Lowered, Requirements};
use super::sites::{Sites, declaration_sites};
use super::storage::StackStorage;
use super::types::TypeLowerer;
use super::usage::Usage;
use super::variables::Variables;
use super::variant::Variant;
use crate::analysis::Routine;
use crate::cpp::{self, Branch, Cpp, CppType, Function, FunctionHead, Statement, StatementKind, identifier};
use crate::diag::Span;
use crate::ir::{Constant, ExprId, Program, ScopeId, SymbolId, Type};
use crate::source;

pub struct Lowerer<'a, 'p> {
    // What is known before lowering starts.
    pub program: &'p Program,
    pub context: &'a Context<'p>,
    pub scope: ScopeId,
    pub usage: Rc<Usage>,
    pub reach: Rc<Reach>,
    pub frame: Rc<Frame>,
    pub sites: Sites,
    /// See [`Context::unwritten_components`].
    pub unwritten_components: Rc<Vec<SymbolId>>,
    /// Of the views that the function is given: `Inherited` if it is a template, and else `General`.
    pub variant: Variant,

    // Where it has got to.
    /// The statement being lowered.
    pub origin: Span,
    pub comments: CommentCursor<'p>,
    pub constructs: OpenConstructs,
    /// The `cuf::Record` of the `print` whose items are being lowered.
    pub record: Option<String>,
    /// The variable for the threads that run the routine together, once it has a name.
    pub gang: Option<SymbolId>,
    /// How many references of `activemask`, and calls that reach one, have been lowered so far.
    pub active_mask_queries: usize,
    /// Within a loop in strips, what stands for each element that has been loaded ahead.
    pub loaded_ahead: HashMap<ExprId, Cpp>,

    // What it has made.
    pub body: Body,
    pub names: Names,
    pub variables: Variables,
    pub storage: StackStorage,
    pub required: Requirements,
    pub errors: Errors,
}

impl<'a, 'p> Lowerer<'a, 'p> {
    /// `heading` is the routine's first statement.
    pub fn new(context: &'a Context<'p>, routine: Routine, names: Names, heading: Span, variant: Variant) -> Self {
        let (program, usage) = (context.program, context.usage(routine));
        Lowerer {
            program,
            context,
            scope: routine.scope,
            sites: declaration_sites(program, routine, &usage),
            unwritten_components: context.unwritten_components(routine),
            usage,
            reach: context.reach(routine),
            frame: context.frame(routine),
            variant,
            origin: heading,
            comments: CommentCursor::after(program, heading),
            constructs: OpenConstructs::default(),
            record: None,
            gang: None,
            active_mask_queries: 0,
            loaded_ahead: HashMap::new(),
            body: Body::default(),
            names,
            variables: Variables::default(),
            storage: StackStorage::default(),
            required: Requirements::default(),
            errors: Errors::default(),
        }
    }

    /// The function. `start` and `end` are the routine's first and last statements.
    pub fn finish(self, comments: Vec<String>, head: FunctionHead, start: Span, end: Span) -> Lowered {
        let own = &self.program[self.scope];
        let function = Function {
            comments,
            has_variants: self.variant == Variant::Inherited,
            head,
            body: self.body.finish(self.storage.into_declarations()),
            start,
            end,
            fortran: if own.procedure.is_some() { own.span } else { start.to(end) },
            local_arrays: self.variables.into_local_arrays(),
        };
        Lowered { function, required: self.required, errors: self.errors }
    }

    /// Reports what is not supported in device code, and gives something to go on with.
    pub fn refuse(&mut self, span: Span, what: impl AsRef<str>, help: &str) -> Cpp {
        Cpp::Refused(self.errors.refuse(span, what, help))
    }

    /// Reports a broken invariant of ours, and gives something to go on with.
    pub fn internal_error(&mut self, span: Span, what: &str) -> Cpp {
        Cpp::Refused(self.errors.internal(span, what))
    }

    /// Reports something that the passes should have left no trace of.
    pub fn left_by_passes(&mut self, span: Span, what: &str) -> Cpp {
        self.internal_error(span, &format!("{what} is still here after the passes"))
    }

    pub fn types(&mut self) -> TypeLowerer<'_, 'p> {
        TypeLowerer::new(self.program, self.origin, &mut self.names, &mut self.required, &mut self.errors)
    }

    pub fn type_name(&mut self, ty: Type) -> CppType {
        self.types().type_name(ty)
    }

    pub fn literal(&mut self, value: &Constant, ty: Type) -> Cpp {
        self.types().literal(value, ty)
    }

    pub fn emit(&mut self, kind: impl Into<StatementKind>) {
        self.body.add(kind, Some(self.origin));
    }

    /// The statements that `fill` adds, with what it returns. The temporaries that it declares keep their names.
    pub fn capture<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (Vec<Statement>, T) {
        let outer = self.body.open_block();
        let value = fill(self);
        (self.body.close_block(outer), value)
    }

    /// The statements that `fill` adds, as the body of a C++ block.
    pub fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let (mark, origin) = (self.names.enter(), self.origin);
        let (body, ()) = self.capture(fill);
        self.names.leave(mark);
        self.origin = origin;
        body
    }

    pub fn when(&mut self, condition: Cpp, fill: impl FnOnce(&mut Self)) {
        let body = self.block(fill);
        let branch = Branch { condition: Some(condition), body, origin: Some(self.origin), comment: None };
        self.emit(StatementKind::If(vec![branch]));
    }

    /// Declares a temporary with a value.
    pub fn bind(&mut self, ty: CppType, stem: &str, value: Cpp) -> Cpp {
        let name = self.names.temporary(stem);
        self.emit(cpp::declare(ty, &name, value));
        identifier(name)
    }

    /// Evaluates something once, here.
    pub fn hoist(&mut self, ty: Type, stem: &str, value: Cpp) -> Cpp {
        let ty = match ty {
            Type::Character(None) => CppType::Auto,
            _ => self.type_name(ty),
        };
        self.bind(ty.constant(), stem, value)
    }

    /// "file:line" of a place, or else "file, in procedure", as a string literal.
    pub fn site(&self, span: Span) -> Cpp {
        let location = self.program[span.source].source.locate(span);
        let path = &location.file.path;
        let file = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        let mut names = self.program.enclosing(self.scope).map(|scope| &self.program[scope].name);
        let site = match names.find(|name| !name.is_empty()) {
            _ if self.context.names_lines => format!("{file}:{}", location.line),
            Some(procedure) => format!("{file}, in {procedure}"),
            None => file.into_owned(),
        };
        cpp::string(&source::encode(&site))
    }

    /// Has the file include a header of the runtime.
    pub fn include(&mut self, header: &'static str) {
        self.required.headers.insert(header);
    }

    pub fn may_fault(&mut self) {
        self.required.faults = true;
        self.include("cuf/fault.cuh");
    }

    /// Adds the comments up to a statement, and returns the one beside it.
    pub fn comments_up_to(&mut self, span: Span) -> Option<String> {
        self.comments.advance_to(span, &mut self.body)
    }

    pub fn comments_through(&mut self, span: Span) {
        self.comments.advance_through(span, &mut self.body);
    }

    /// The name of a module's constant, which is brought in by `using` if it is another module's.
    pub fn imported_name(&mut self, symbol: SymbolId) -> String {
        self.required.include_home(self.program, symbol);
        if self.names.import(self.program, symbol) {
            self.body.add_to_preamble(StatementKind::Using(names::qualified(self.program, symbol)));
        }
        self.names.outer(self.program, symbol)
    }
}
