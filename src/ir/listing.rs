//! Prints scopes and statements as Fortran, for people who want to see what a pass has done.
//!
//! Invariant: the text shows the IR and not the user's file. What Fortran has no statement for, such as a parallel loop
//! or a variable that comes to life among the statements, is written in its manner, so the text is not for a compiler.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::fortran::FortranPrinter;
use super::openacc::DataClause;
use super::{
    Arm, Bounds, CaptureRole, Concurrent, Config, DirectedLoop, Expr, Extents, Intent, LoopControl, ParallelLoop,
    PrintPart, Program, Role, ScopeId, ScopeKind, Shape, Space, Stmt, StmtId, StmtKind, SymbolId, Target, Tuning, Type,
    Variable,
};

impl Program {
    /// A program unit or a procedure with this body, and with all that it contains.
    pub fn listing(&self, scope: ScopeId, body: &[Stmt]) -> String {
        self.list(|listing| listing.unit(scope, body))
    }

    /// A parallel loop with this body.
    pub fn loop_listing(&self, nest: &ParallelLoop, body: &[Stmt]) -> String {
        self.list(|listing| listing.parallel_loop(nest, body))
    }

    fn list(&self, fill: impl FnOnce(&mut Listing)) -> String {
        // Passes give many variables one name. Within a routine, the second `index` is shown as `index_2`.
        let namesakes = RefCell::new(HashMap::<_, Vec<SymbolId>>::new());
        let name = |symbol: SymbolId| {
            let routine = self.enclosing(self[symbol].scope).find(|&scope| self[scope].kind != ScopeKind::Block);
            let mut namesakes = namesakes.borrow_mut();
            let earlier = namesakes.entry((routine, self[symbol].name.as_str())).or_default();
            if self.variable(symbol).is_some() && !earlier.contains(&symbol) {
                earlier.push(symbol);
            }
            match earlier.iter().position(|&other| other == symbol) {
                Some(place @ 1..) => format!("{}_{}", self[symbol].name, place + 1),
                _ => self[symbol].name.clone(),
            }
        };
        let fortran = FortranPrinter { program: self, name: &name };
        let mut listing = Listing { program: self, fortran, text: String::new(), depth: 0, constructs: HashMap::new() };
        fill(&mut listing);
        listing.text
    }
}

struct Listing<'a> {
    program: &'a Program,
    fortran: FortranPrinter<'a>,
    text: String,
    depth: usize,
    /// The names that an `exit` or a `cycle` has to give.
    constructs: HashMap<StmtId, String>,
}

/// Adds the constructs that a jump must name, as they are not the innermost loop around it.
fn find_named_constructs(body: &[Stmt], innermost: Option<StmtId>, found: &mut HashSet<StmtId>) {
    for stmt in body {
        if let StmtKind::Exit(construct) | StmtKind::Cycle(construct) = stmt.kind
            && Some(construct) != innermost
        {
            found.insert(construct);
        }
        let innermost = if matches!(stmt.kind, StmtKind::Do { .. }) { Some(stmt.id) } else { innermost };
        for nested in stmt.bodies() {
            find_named_constructs(nested, innermost, found);
        }
    }
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

impl Listing<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        self.text += &format!("{}{}\n", "  ".repeat(self.depth), text.as_ref().trim_end());
    }

    fn indented(&mut self, fill: impl FnOnce(&mut Self)) {
        self.depth += 1;
        fill(self);
        self.depth -= 1;
    }

    fn name(&self, symbol: SymbolId) -> String {
        (self.fortran.name)(symbol)
    }

    fn unit(&mut self, id: ScopeId, body: &[Stmt]) {
        let program = self.program;
        let scope = &program[id];
        let procedure = scope.procedure.and_then(|symbol| program.procedure(symbol));
        let keyword = match scope.kind {
            ScopeKind::Program => "program",
            ScopeKind::Module => "module",
            ScopeKind::Submodule => "submodule",
            ScopeKind::BlockData => "block data",
            _ if procedure.is_some_and(|procedure| procedure.result.is_some()) => "function",
            _ => "subroutine",
        };
        let prefix = match scope.target {
            Target::Host => "",
            Target::Device => "attributes(device) ",
            Target::HostDevice => "attributes(host, device) ",
            Target::Global => "attributes(global) ",
            Target::GridGlobal => "attributes(grid_global) ",
        };
        let mut heading = format!("{prefix}{keyword} {}", scope.name);
        if let Some(procedure) = procedure {
            let dummies = procedure.dummies.iter().copied().chain(procedure.lanes.map(|lanes| lanes.dummy));
            heading += &format!("({})", joined(dummies.map(|dummy| self.name(dummy))));
            heading.extend(procedure.result.map(|result| format!(" result({})", self.name(result))));
        }
        self.line(heading);
        self.indented(|this| this.routine(id, body, None));
        let contained: Vec<_> = scope.children.iter().filter(|&&it| program[it].kind == ScopeKind::Procedure).collect();
        if !contained.is_empty() {
            self.line("contains");
        }
        for &child in contained {
            self.indented(|this| this.unit(child, &program[child].body));
        }
        self.line(format!("end {keyword}"));
    }

    fn routine(&mut self, scope: ScopeId, body: &[Stmt], iteration: Option<StmtId>) {
        let mut named = HashSet::new();
        find_named_constructs(body, iteration, &mut named);
        let mut made_up = 0;
        super::walk_statements(body, &mut |stmt| {
            if named.contains(&stmt.id) {
                made_up += usize::from(stmt.construct.is_none());
                self.constructs.insert(stmt.id, stmt.construct.clone().unwrap_or(format!("construct_{made_up}")));
            }
        });
        if let Some(iteration) = iteration.filter(|iteration| named.contains(iteration)) {
            self.constructs.insert(iteration, "iteration".to_owned());
        }
        self.declarations(scope);
        self.statements(body);
    }

    fn declarations(&mut self, scope: ScopeId) {
        let program = self.program;
        for &symbol in &program[scope].symbols {
            match program.variable(symbol) {
                Some(variable) if variable.declared_in_body || matches!(variable.role, Role::Component) => {}
                Some(variable) => self.line(self.declaration(symbol, variable, None)),
                None if program.derived_type(symbol).is_some() => {
                    self.line(format!("type {}", self.name(symbol)));
                    for (component, variable) in program.components(Type::Derived(symbol)) {
                        self.indented(|this| this.line(this.declaration(component, variable, None)));
                    }
                    self.line("end type");
                }
                None => {}
            }
        }
    }

    fn declaration(&self, symbol: SymbolId, variable: &Variable, value: Option<&Expr>) -> String {
        if let Role::Associate(selector) = &variable.role {
            return format!("associate :: {} => {}", self.name(symbol), self.fortran.expr(selector));
        }
        let ty = match &variable.length {
            Some(length) => format!("character({})", self.fortran.expr(length)),
            None => self.program.type_name(variable.ty),
        };
        let attributes = [
            (variable.is_parameter(), "parameter"),
            (variable.space != Space::Host, variable.space.word()),
            (variable.intent == Intent::In, "intent(in)"),
            (variable.intent == Intent::Out, "intent(out)"),
            (variable.intent == Intent::InOut, "intent(inout)"),
            (variable.by_value, "value"),
            (variable.optional, "optional"),
            (variable.allocatable, "allocatable"),
            (variable.pointer, "pointer"),
            (variable.target, "target"),
            (variable.contiguous, "contiguous"),
            (variable.volatile, "volatile"),
            (variable.saved, "save"),
        ];
        let attributes: String = attributes.iter().filter(|(has, _)| *has).flat_map(|(_, word)| [", ", word]).collect();
        let value = match (value, &variable.value) {
            (Some(value), _) => format!(" = {}", self.fortran.expr(value)),
            (None, Some(constant)) => format!(" = {}", self.fortran.constant(constant, variable.ty)),
            (None, None) => String::new(),
        };
        let name = match variable.role {
            Role::Component => self.program[symbol].name.clone(),
            _ => self.name(symbol),
        };
        format!("{ty}{attributes} :: {name}{}{value}", self.shape(&variable.shape))
    }

    fn shape(&self, shape: &Shape) -> String {
        let dimensions: Vec<_> = match shape {
            Shape::Scalar => return String::new(),
            Shape::Explicit(bounds) => bounds.iter().map(|bounds| self.bounds(bounds)).collect(),
            Shape::AssumedSize { leading, last_lower } => {
                let last = format!("{}*", self.lower_bound(last_lower.as_deref()));
                leading.iter().map(|bounds| self.bounds(bounds)).chain([last]).collect()
            }
            Shape::AssumedShape(lowers) => lowers.iter().map(|lower| self.fortran.list(lower) + ":").collect(),
            Shape::Deferred(0) => return String::new(),
            Shape::Deferred(rank) => vec![":".to_owned(); usize::from(*rank)],
            Shape::AssumedRank => vec!["..".to_owned()],
        };
        format!("({})", joined(dimensions))
    }

    fn lower_bound(&self, lower: Option<&Expr>) -> String {
        lower.map_or(String::new(), |lower| self.fortran.expr(lower) + ":")
    }

    fn bounds(&self, bounds: &Bounds) -> String {
        self.lower_bound(bounds.lower.as_ref()) + &self.fortran.expr(&bounds.upper)
    }

    fn statements(&mut self, body: &[Stmt]) {
        for stmt in body {
            let label = stmt.label.map_or(String::new(), |label| format!("{label} "));
            let name = self.constructs.get(&stmt.id).map_or(String::new(), |name| format!("{name}: "));
            if let Some(Tuning::LoadsFirst(values)) = stmt.tuning.as_deref() {
                self.line(format!("! loads first: {}", self.fortran.list(values)));
            }
            self.statement(stmt, &(label + &name));
        }
    }

    fn part(&mut self, opening: String, body: &[Stmt]) {
        self.line(opening);
        self.indented(|this| this.statements(body));
    }

    /// `start` is its label and its name.
    fn statement(&mut self, stmt: &Stmt, start: &str) {
        let keyword = match &stmt.kind {
            StmtKind::If(arms) => self.guarded_arms(arms, start, "if", " then"),
            StmtKind::Where(arms) => self.guarded_arms(arms, start, "where", ""),
            StmtKind::Do { control, body, .. } => {
                let control = match control {
                    LoopControl::Forever => String::new(),
                    LoopControl::While(condition) => format!("while ({})", self.fortran.expr(condition)),
                    LoopControl::Counted(counter) => self.fortran.counter(counter),
                    LoopControl::Concurrent(header) => format!("concurrent {}", self.concurrent(header)),
                };
                let tuning = match stmt.tuning.as_deref() {
                    None | Some(Tuning::LoadsFirst(_)) => String::new(),
                    Some(Tuning::Unrolled) => "  ! unrolled".to_owned(),
                    Some(Tuning::LoadsAhead { length, loads, .. }) => {
                        format!("  ! in strips of {length}, with {} loaded ahead", loads.len())
                    }
                };
                self.part(format!("{start}do {control}{tuning}"), body);
                "do"
            }
            StmtKind::Forall { header, body } => {
                self.part(format!("{start}forall {}", self.concurrent(header)), body);
                "forall"
            }
            StmtKind::SelectCase { selector, arms } => {
                self.line(format!("{start}select case ({})", self.fortran.expr(selector)));
                for Arm { guard, body, .. } in arms {
                    let values = format!("({})", self.fortran.subscripts(guard));
                    self.part(format!("case {}", if guard.is_empty() { "default" } else { &values }), body);
                }
                "select"
            }
            StmtKind::SelectType { selector, arms } => {
                self.line(format!("{start}select type ({})", self.fortran.expr(selector)));
                for arm in arms {
                    self.part(self.program.text(arm.span).to_owned(), &arm.body);
                }
                "select"
            }
            StmtKind::Block { scope, body } => {
                self.line(format!("{start}block"));
                self.indented(|this| {
                    this.declarations(*scope);
                    this.statements(body);
                });
                "block"
            }
            StmtKind::DirectedLoop(directed) => return self.directed_loop(directed),
            StmtKind::Acc { directive, body } => {
                let clause = |clause: &DataClause| format!(" {:?}({})", clause.action, self.fortran.expr(&clause.data));
                let clauses: String = directive.data.iter().map(clause).collect();
                self.line(format!("!$acc {}{clauses}", directive.kind.name()));
                if !body.is_empty() {
                    self.statements(body);
                    self.line(format!("!$acc end {}", directive.kind.name()));
                }
                return;
            }
            StmtKind::ParallelLoop(nest) => {
                if !start.is_empty() {
                    self.line(format!("{start}continue"));
                }
                return self.parallel_loop(nest, &nest.body);
            }
            _ => return self.line(format!("{start}{}", self.action(stmt))),
        };
        self.line(format!("end {keyword}"));
    }

    fn guarded_arms(
        &mut self,
        arms: &[Arm<Option<Expr>>],
        start: &str,
        keyword: &'static str,
        end: &str,
    ) -> &'static str {
        for (place, arm) in arms.iter().enumerate() {
            let guard = arm.guard.as_ref().map(|guard| format!("{keyword} ({}){end}", self.fortran.expr(guard)));
            let lead = if place == 0 { start } else { "else " };
            self.part(lead.chars().chain(guard.iter().flat_map(|guard| guard.chars())).collect(), &arm.body);
        }
        keyword
    }

    fn concurrent(&self, header: &Concurrent) -> String {
        let ranges = header.counters.iter().map(|counter| {
            let bounds: Vec<_> = counter.bounds().map(|bound| self.fortran.expr(bound)).collect();
            format!("{} = {}", self.name(counter.index), bounds.join(":"))
        });
        format!("({})", joined(ranges.chain(header.mask.iter().map(|mask| self.fortran.expr(mask)))))
    }

    fn config(&self, config: &Config) -> String {
        let or_star = |value: Option<&Expr>| value.map_or("*".to_owned(), |value| self.fortran.expr(value));
        let extents = [&config.grid, &config.block].map(|extents| match extents {
            Extents::Any => or_star(None),
            Extents::One(value) => or_star(Some(value)),
            Extents::List(values) => format!("({})", joined(values.iter().map(|value| or_star(value.as_ref())))),
        });
        let shared = config.shared_bytes.iter().map(|bytes| self.fortran.expr(bytes));
        let stream = config.stream.iter().map(|stream| format!("stream={}", self.fortran.expr(stream)));
        format!("<<<{}>>>", joined(extents.into_iter().chain(shared).chain(stream)))
    }

    fn directed_loop(&mut self, directed: &DirectedLoop) {
        let mut directive = format!("!$cuf kernel do({}) {}", directed.depth, self.config(&directed.config));
        for clause in &directed.reductions {
            directive += &format!(" reduce({}:{})", clause.operator.spelling(), self.name(clause.variable));
        }
        self.line(directive);
        self.declarations(directed.scope);
        self.statements(&directed.nest);
    }

    fn parallel_loop(&mut self, nest: &ParallelLoop, body: &[Stmt]) {
        let loops = nest.loops.iter().enumerate().map(|(level, counter)| {
            let order = if nest.ordered_levels.contains(&level) { " in order" } else { "" };
            format!("({}){order} ", self.fortran.counter(counter))
        });
        self.line(format!("parallel do {}{}", loops.collect::<String>(), self.config(&nest.config)));
        self.indented(|this| {
            for capture in &nest.captures {
                let role = match capture.role {
                    CaptureRole::Value => "value".to_owned(),
                    CaptureRole::Reference => "reference".to_owned(),
                    CaptureRole::Array => "array".to_owned(),
                    CaptureRole::Address => "address".to_owned(),
                    CaptureRole::Reduction(operator) => format!("reduce({})", operator.spelling()),
                    CaptureRole::FinalIndex(level) => format!("final_index({})", level + 1),
                    CaptureRole::LastValue { variable, is_set, .. } => {
                        format!("last_value({})", joined([variable].into_iter().chain(is_set).map(|it| this.name(it))))
                    }
                };
                let (name, host) = (this.name(capture.symbol), this.fortran.expr(&capture.host));
                this.line(format!("capture, {role} :: {name} => {host}"));
            }
            this.routine(nest.scope, body, Some(nest.iteration));
        });
        self.line("end parallel do");
    }

    /// A statement that holds no others.
    fn action(&self, stmt: &Stmt) -> String {
        let fortran = &self.fortran;
        let labels = || joined(stmt.jump_targets().iter().map(|label| label.to_string()));
        let keyed = |(keyword, value): &(String, Expr)| format!("{keyword}={}", fortran.expr(value));
        let jump = |keyword: &str, construct| match self.constructs.get(construct) {
            Some(name) => format!("{keyword} {name}"),
            None => keyword.to_owned(),
        };
        match &stmt.kind {
            StmtKind::Assign { target, value } => format!("{} = {}", fortran.expr(target), fortran.expr(value)),
            StmtKind::PointerAssign { target, bounds, value } => {
                let bounds =
                    if bounds.is_empty() { String::new() } else { format!("({})", fortran.subscripts(bounds)) };
                format!("{}{bounds} => {}", fortran.expr(target), fortran.expr(value))
            }
            StmtKind::Call(call) => format!("call {}", fortran.call(call)),
            StmtKind::IntrinsicCall(call) => format!("call {}", fortran.intrinsic(call)),
            StmtKind::Launch { config, call, .. } => {
                format!("call {}", fortran.call(call).replacen('(', &format!("{}(", self.config(config)), 1))
            }
            StmtKind::ArithmeticIf { value, .. } => format!("if ({}) {}", fortran.expr(value), labels()),
            StmtKind::Exit(construct) => jump("exit", construct),
            StmtKind::Cycle(construct) => jump("cycle", construct),
            StmtKind::Goto(label) => format!("go to {label}"),
            StmtKind::ComputedGoto { selector, .. } => format!("go to ({}) {}", labels(), fortran.expr(selector)),
            StmtKind::Continue | StmtKind::EndLabel => "continue".to_owned(),
            StmtKind::Return => "return".to_owned(),
            StmtKind::Stop { error, code } => {
                format!("{}stop {}", if *error { "error " } else { "" }, fortran.list(code))
            }
            StmtKind::Allocate { objects, options, .. } => {
                let objects =
                    objects.iter().map(|it| match joined(it.bounds.iter().map(|bounds| self.bounds(bounds))) {
                        bounds if bounds.is_empty() => fortran.expr(&it.object),
                        bounds => format!("{}({bounds})", fortran.expr(&it.object)),
                    });
                format!("allocate ({})", joined(objects.chain(options.iter().map(keyed))))
            }
            StmtKind::Deallocate { objects, options } => {
                let objects = objects.iter().map(|object| fortran.expr(object));
                format!("deallocate ({})", joined(objects.chain(options.iter().map(keyed))))
            }
            StmtKind::Nullify(pointers) => format!("nullify ({})", fortran.list(pointers)),
            StmtKind::Print { format, items, part } => {
                let format = format.as_ref().map_or("*".to_owned(), |text| format!("'{}'", text.replace('\'', "''")));
                let items = items.iter().map(|item| fortran.expr(item));
                match part {
                    PrintPart::Whole => format!("print {}", joined([format].into_iter().chain(items))),
                    PrintPart::Begin => format!("begin print {format}"),
                    PrintPart::Items => format!("print items {}", joined(items)),
                    PrintPart::End => "end print".to_owned(),
                }
            }
            StmtKind::Declare { symbol, value } => match self.program.variable(*symbol) {
                Some(variable) => self.declaration(*symbol, variable, value.as_ref()),
                None => self.name(*symbol),
            },
            StmtKind::Fail(message) => format!("error stop '{}'", message.replace('\'', "''")),
            StmtKind::Io { keyword, controls, items, .. } => {
                let controls = controls.iter().map(|it| format!("{}={}", it.specifier, fortran.expr(&it.value)));
                format!("{keyword} ({}) {}", joined(controls), fortran.list(items))
            }
            _ => format!("{}  ! as written", self.program.text(stmt.span)),
        }
    }
}
