//! Checked statements.

use super::openacc::{Directive, Gang, LoopClauses, RegionPart, VectorLoops};
use super::{
    Call, Capture, Counter, Expr, ExprId, IntrinsicCall, ReductionClause, ScopeId, StmtId, Subscript, SymbolId,
};
use crate::diag::Span;
pub use crate::syntax::ast::Label;

#[derive(Debug)]
pub struct Stmt {
    pub id: StmtId,
    pub kind: StmtKind,
    pub label: Option<Label>,
    /// Of a construct, its first statement; `end` is then its last.
    pub span: Span,
    pub end: Option<Span>,
    pub construct: Option<String>,
    /// Of a `do` in device code that has an `!$acc loop` directive.
    pub clauses: Option<Box<LoopClauses>>,
    /// Set by `passes::optimise`. It may name expressions by their ids, so a copy has none.
    pub tuning: Option<Box<Tuning>>,
}

/// How to run a statement. Its meaning is the same without.
#[derive(Debug)]
pub enum Tuning {
    /// Before a simple statement, the loads of these elements and whole locals are issued.
    LoadsFirst(Vec<Expr>),
    /// Of a counted `do`.
    Unrolled,
    /// A counted `do` in strips of `length` trips, each of which starts by loading some elements for all its trips. For each element,
    /// the references that then need no load.
    LoadsAhead {
        length: i64,
        loads: Vec<Vec<ExprId>>,
        /// Its arrays are allocatable components, and not arrays that the launch tests for overlap.
        of_components: bool,
    },
}

impl Stmt {
    /// A statement that a pass made up, for the code at `span`.
    pub fn new(kind: StmtKind, span: Span) -> Stmt {
        Stmt { id: StmtId::fresh(), kind, label: None, span, end: None, construct: None, clauses: None, tuning: None }
    }

    /// Of a counted `do` or a `do concurrent`. Any other statement has none.
    pub fn counters(&self) -> &[Counter] {
        match &self.kind {
            StmtKind::Do { control: LoopControl::Counted(counter), .. } => std::slice::from_ref(counter),
            StmtKind::Do { control: LoopControl::Concurrent(header), .. } => &header.counters,
            _ => &[],
        }
    }

    /// Empty unless it is a `do`.
    pub fn loop_body(&self) -> &[Stmt] {
        match &self.kind {
            StmtKind::Do { body, .. } => body,
            _ => &[],
        }
    }

    /// The labels that it may jump to.
    pub fn jump_targets(&self) -> &[Label] {
        match &self.kind {
            StmtKind::Goto(label) => std::slice::from_ref(label),
            StmtKind::ArithmeticIf { targets, .. } => targets,
            StmtKind::ComputedGoto { targets, .. } => targets,
            _ => &[],
        }
    }

    /// Makes each `exit` and `cycle` within it that names the construct `old` name `new`.
    pub fn redirect_jumps(&mut self, old: StmtId, new: StmtId) {
        if let StmtKind::Exit(construct) | StmtKind::Cycle(construct) = &mut self.kind
            && *construct == old
        {
            *construct = new;
        }
        for nested in self.bodies_mut().into_iter().flatten() {
            nested.redirect_jumps(old, new);
        }
    }
}

/// A copy is another node, with an id of its own. The jumps within a copied construct stay within the copy.
impl Clone for Stmt {
    fn clone(&self) -> Self {
        let mut copy = Stmt {
            id: StmtId::fresh(),
            kind: self.kind.clone(),
            construct: self.construct.clone(),
            clauses: self.clauses.clone(),
            tuning: None,
            ..*self
        };
        copy.redirect_jumps(self.id, copy.id);
        copy
    }
}

#[derive(Clone, Debug)]
pub struct Arm<T> {
    pub guard: T,
    pub body: Vec<Stmt>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// Intrinsic assignment. The value has been converted to the target's type.
    Assign {
        target: Expr,
        value: Expr,
    },
    PointerAssign {
        target: Expr,
        bounds: Vec<Subscript>,
        value: Expr,
    },
    /// Also a defined assignment.
    Call(Box<Call>),
    IntrinsicCall(IntrinsicCall),
    Launch {
        config: Box<Config>,
        call: Box<Call>,
        arg_list: Option<Span>,
    },
    /// Only until `passes::outline` has made it a `ParallelLoop`.
    DirectedLoop(Box<DirectedLoop>),
    ParallelLoop(Box<ParallelLoop>),
    /// An OpenACC directive other than `loop`, with the statements that it governs. In device code it is an `atomic`,
    /// and only until `passes::openacc`.
    Acc {
        directive: Box<Directive>,
        body: Vec<Stmt>,
    },
    /// A guard that the user wrote as an integer is a `Convert` to logical.
    If(Vec<Arm<Option<Expr>>>),
    ArithmeticIf {
        value: Expr,
        targets: [Label; 3],
    },
    Do {
        control: LoopControl,
        terminator: Option<Label>,
        body: Vec<Stmt>,
    },
    /// `case default` has no values.
    SelectCase {
        selector: Expr,
        arms: Vec<Arm<Vec<Subscript>>>,
    },
    /// Host only. Each arm has the scope of its associate name.
    SelectType {
        selector: Expr,
        arms: Vec<Arm<ScopeId>>,
    },
    Where(Vec<Arm<Option<Expr>>>),
    Forall {
        header: Concurrent,
        body: Vec<Stmt>,
    },
    /// `block` and `associate`. The scope's symbols are the locals, or the associate names.
    Block {
        scope: ScopeId,
        body: Vec<Stmt>,
    },
    /// Each names its construct.
    Exit(StmtId),
    Cycle(StmtId),
    Goto(Label),
    ComputedGoto {
        targets: Vec<Label>,
        selector: Expr,
    },
    Continue,
    EndLabel,
    Return,
    Stop {
        error: bool,
        code: Option<Expr>,
    },
    Allocate {
        ty: Option<Box<AllocatedType>>,
        objects: Vec<Allocation>,
        options: Vec<(String, Expr)>,
    },
    Deallocate {
        objects: Vec<Expr>,
        options: Vec<(String, Expr)>,
    },
    Nullify(Vec<Expr>),
    /// Device code only. `format` is the text of a constant format, with its parentheses; none is list-directed.
    Print {
        format: Option<String>,
        items: Vec<Expr>,
        part: PrintPart,
    },
    /// Made by passes. The variable comes to life here, with its bounds or its selector, and lives until the end of
    /// this list of statements.
    Declare {
        symbol: SymbolId,
        value: Option<Expr>,
    },
    /// Made by passes. Stops the program with a message about this place.
    Fail(String),
    /// Host code only.
    Io {
        keyword: String,
        /// It has a format, a `*` or a namelist.
        is_formatted: bool,
        controls: Vec<IoControl>,
        items: Vec<Expr>,
    },
    /// Any other host statement, with the expressions in it. For one that did not parse, the variables that it names.
    Opaque(Vec<Expr>),
}

/// An item of the control list of an input or output statement. A `*` has none.
#[derive(Clone, Debug)]
pub struct IoControl {
    /// In lower case: the keyword, or else what its place stands for, which is `unit` or `fmt`. A word that stands alone
    /// in `open`, such as `readonly`, is its own specifier, and has an empty `Opaque` for a value.
    pub specifier: String,
    /// Where the keyword is written.
    pub keyword: Option<Span>,
    pub value: Expr,
}

/// A `print` with arrays among its items becomes a `Begin`, which has the format, loops around `Items`, and an `End`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrintPart {
    Whole,
    Begin,
    Items,
    End,
}

#[derive(Clone, Debug)]
pub enum LoopControl {
    Forever,
    While(Expr),
    Counted(Box<Counter>),
    Concurrent(Concurrent),
}

/// Its indices are symbols of their own, which are in no scope's list.
#[derive(Clone, Debug)]
pub struct Concurrent {
    pub counters: Vec<Counter>,
    pub mask: Option<Box<Expr>>,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub object: Expr,
    pub bounds: Vec<super::Bounds>,
}

/// What stands between the chevrons, as host expressions.
#[derive(Clone, Debug)]
pub struct Config {
    pub grid: Extents,
    pub block: Extents,
    pub shared_bytes: Option<Expr>,
    pub stream: Option<Expr>,
    pub span: Span,
}

impl Config {
    /// Whether its grid or block holds more than `*`.
    pub fn has_extents(&self) -> bool {
        self.grid.is_given() || self.block.is_given()
    }

    /// Whether it is `<<<1, 1>>>`, the idiom for running serial code on the device.
    pub fn is_one_thread(&self, is_one: impl Fn(&Expr) -> bool) -> bool {
        [&self.grid, &self.block].into_iter().all(|extents| match extents {
            Extents::Any => false,
            Extents::One(value) => is_one(value),
            Extents::List(values) => values.iter().all(|value| value.as_ref().is_some_and(&is_one)),
        })
    }
}

#[derive(Clone, Debug)]
pub enum Extents {
    /// A lone `*`.
    Any,
    /// An integer, a `dim3`, or an expression of unknown type.
    One(Box<Expr>),
    /// At most three integers, x first; `None` is `*`.
    List(Vec<Option<Expr>>),
}

impl Extents {
    /// Whether it holds more than `*`.
    pub fn is_given(&self) -> bool {
        match self {
            Extents::Any => false,
            Extents::One(_) => true,
            Extents::List(values) => values.iter().any(Option::is_some),
        }
    }
}

/// A loop nest that a directive has sent to the device. It is checked as device code, but still names its host's data.
#[derive(Clone, Debug)]
pub struct DirectedLoop {
    /// Of kind `ParallelLoop`, and as yet with no symbols.
    pub scope: ScopeId,
    pub config: Config,
    /// How many loops the directive asks to have mapped to threads.
    pub depth: usize,
    pub reductions: Vec<ReductionClause>,
    /// One `do` construct, or any statements if `depth` is zero. The bounds of the loops to map may be host code.
    pub nest: Vec<Stmt>,
    /// Set if it is part of a compute construct, whose `depth` is zero until `passes::openacc` has found its loops.
    pub region: Option<Box<RegionPart>>,
}

impl DirectedLoop {
    /// What messages call it.
    pub fn description(&self) -> &'static str {
        if self.region.is_some() { "a compute construct" } else { "a `!$cuf` loop" }
    }
}

/// A loop nest that has been outlined, whatever directive asked for it. The body names only symbols of `scope` and its
/// blocks, named constants, and module data that the kernel finds by itself. The statement's span is the directive, and
/// its `end` is the nest's last statement.
#[derive(Clone, Debug)]
pub struct ParallelLoop {
    /// Of kind `ParallelLoop`. Its symbols are the captures, the mapped indices and the private scalars.
    pub scope: ScopeId,
    /// The construct name of its outermost `do`.
    pub name: Option<String>,
    pub config: Config,
    /// The mapped loops, outermost first. The index is the kernel's own; the bounds are host expressions.
    /// With none, one thread runs the body once.
    pub loops: Vec<Counter>,
    /// The places in `loops` of those whose trips one thread must make in order.
    pub ordered_levels: Vec<usize>,
    /// From this place in `loops` on, a loop with no trips still runs the body once, which then skips that loop's part.
    pub first_guarded_level: Option<usize>,
    /// One iteration. `Cycle` of `iteration` ends it.
    pub body: Vec<Stmt>,
    pub iteration: StmtId,
    /// The `do` statement of the innermost mapped loop.
    pub innermost: Span,
    pub captures: Vec<Capture>,
    /// Places in `captures` of host scalars that the loop takes for separate storage. The launch checks that they are.
    pub must_be_apart: Vec<[usize; 2]>,
    /// Its iterations are independent only if its arrays lie apart. A launch that finds otherwise takes one thread.
    pub needs_arrays_apart: bool,
    /// The directive did not ask for the last of `loops`. Its trips stay in order unless the arrays lie apart.
    pub has_added_loop: bool,
    /// Set by `passes::lanes` if the body needs it: the dummy that takes the mask of the lanes that run an iteration together.
    pub lanes: Option<SymbolId>,
    /// Of a part of a compute construct. The block in `config` is then its `vector_length`.
    pub vector: Option<Box<VectorLoops>>,
    /// The nest's last label, when an enclosing labelled `do` may end on it too.
    pub terminator: Option<Label>,
}

impl ParallelLoop {
    /// Set if each iteration is run by several threads.
    pub fn gang(&self) -> Option<&Gang> {
        self.vector.as_ref()?.gang.as_ref()
    }
}

/// The `character(len=n)` of `allocate (character(len=n) :: s)`.
#[derive(Clone, Debug)]
pub struct AllocatedType {
    pub span: Span,
    pub length: Option<Expr>,
}
