//! The kernel of a `!$cuf kernel do` nest, with its stub.
//!
//! Invariant: the kernel says what one iteration does, and what kind of work that is. How iterations are spread over
//! threads is left to `cuf/loop.cuh`, which decides at each launch.

use super::constructs::ConstructKind;
use super::context::Context;
use super::errors::Errors;
use super::gang_work::GangWork;
use super::hints::{aligns_rows, hints, must_start_late};
use super::loop_notes::notes;
use super::lowerer::Lowerer;
use super::names::{self, Names};
use super::receive::Received;
use super::requirements::Lowered;
use super::stub::{self, Launch, LaunchedKernel};
use super::traffic::Traffic;
use super::variant::Variant;
use super::{choice, comments, parameters};
use crate::analysis::Routine;
use crate::cpp::{
    BinaryOp, Cpp, CppType, FunctionHead, Lambda, Parameter, Specifier, StatementKind, Stub, call, declare, identifier,
    template,
};
use crate::diag::Span;
use crate::ir::{CaptureRole, ParallelLoop, Program, ScopeId, Stmt, SymbolId};
use crate::lower::abi::LoopNames;
use crate::source;

pub fn lower(
    context: &Context,
    host: ScopeId,
    stmt: &Stmt,
    nest: &ParallelLoop,
    names: &LoopNames,
) -> (Lowered, Stub, Vec<String>) {
    let program = context.program;
    let (routine, end) = (Routine::of_loop(nest), stmt.end.unwrap_or(stmt.span));
    let mut errors = Errors::default();
    let parameters = parameters::of_loop(context, nest, &mut errors);
    let variant = choice::variant(context, routine, &parameters);

    let namespace = names::outer_namespace(program, host);
    let mut this = Lowerer::new(context, routine, Names::within(namespace.clone()), stmt.span, variant);
    this.errors = errors;
    this.name_first(nest.loops.iter().map(|counter| counter.index));
    this.name_first(nest.captures.iter().map(|capture| capture.symbol));
    this.name_scope(nest.scope);
    let Received { mut declared, totals, spills } = this.receive_parameters(&parameters);
    let outside: Vec<_> = parameters.iter().map(|parameter| parameter.symbol).collect();
    this.declare_all(&outside);
    for total in &totals {
        let (ty, name) = (this.type_name(total.ty), this.name(total.variable));
        this.emit(declare(ty, &name, total.parameter.clone().method("identity", [])));
    }

    let nest_name = this.names.unique("nest");
    let mut shares: Vec<_> = totals
        .iter()
        .map(|total| {
            let mut value = identifier(this.name(total.variable));
            if nest.gang().is_some_and(|gang| !gang.partial.contains(&total.variable)) {
                value = call("cuf::once_a_gang", [total.parameter.clone(), value]);
            }
            total.parameter.clone().method("of", [value])
        })
        .collect();
    let endings = this.last_values(nest, &nest_name, &mut shares);
    let lambda = this.iteration(nest, &outside, end, endings);
    this.origin = nest.innermost;
    this.emit(StatementKind::CallWithLambda {
        function: match (nest.gang(), nest.lanes) {
            (Some(_), _) => "cuf::for_each_gang",
            (None, Some(_)) => "cuf::for_each_with_lanes",
            (None, None) => "cuf::for_each",
        },
        arguments: vec![identifier(&nest_name)],
        lambda,
    });
    if !shares.is_empty() {
        this.origin = end;
        this.emit(call("cuf::reduce", [identifier(&nest_name)].into_iter().chain(shares)));
    }

    let traffic = Traffic::of(context.analysis(), nest);
    let mut hints = hints(&this.reach, nest, &traffic, variant);
    if must_start_late(&this.reach, nest, spills) {
        hints.push(identifier("cuf::starts_late"));
    }
    declared.insert(0, Parameter::new(nest_type(nest, variant, hints, traffic.along_memory), nest_name));
    this.include("cuf/loop.cuh");

    let name = names::escape(&names.kernel);
    let gang_work = GangWork::counted(context, routine, &parameters);
    let has_lanes = gang_work.is_some();
    let kernel = LaunchedKernel {
        routine,
        heading: stmt.span,
        namespace: &namespace,
        name: &name,
        fortran_name: &names.kernel,
        stub_name: names.stub.clone(),
        parameters: &parameters,
        has_variants: variant == Variant::Inherited,
        stack: this.receive_stack(routine, &parameters, has_lanes, &mut declared),
        gang_work: gang_work.or_else(|| nest.gang().map(|_| GangWork::of_one_lane())),
        stored_row: traffic.stored_row.as_ref().filter(|_| aligns_rows(&this.reach, nest, &traffic)),
        may_fault: this.reaches_fault(),
    };
    let stub = stub::launcher(context, kernel, Launch::Loop(nest), &mut this.required, &mut this.errors);
    let head = FunctionHead::new(&[Specifier::Static, Specifier::Global], CppType::Void, name, declared);
    let mut notes = notes(program, &this.reach, nest, &traffic);
    notes.extend(parameters::object_notes(context, routine));
    if nest.gang().is_some() && !has_lanes {
        notes.push(
            "A gang has one lane, as the launch cannot tell the size of an array that its lanes share.".to_owned(),
        );
    }
    for array in parameters.iter().filter(|it| it.contiguous_dimensions > 0 && variant == Variant::Inherited) {
        let name = &program[array.symbol].name;
        notes.push(format!("The launch decides whether the sections of {name} that are passed on need a copy."));
    }
    (this.finish(heading_comments(program, stmt.span), head, stmt.span, end), stub, notes)
}

impl Lowerer<'_, '_> {
    /// For each scalar whose last value is wanted, what an iteration does at its end, and when. Adds to `shares` what
    /// the threads must then combine.
    fn last_values(&mut self, nest: &ParallelLoop, nest_name: &str, shares: &mut Vec<Cpp>) -> Vec<(Cpp, Cpp)> {
        let mut iteration = vec![identifier(nest_name)];
        iteration.extend(nest.loops.iter().map(|counter| identifier(self.name(counter.index))));
        let mut endings = Vec::new();
        for capture in &nest.captures {
            let CaptureRole::LastValue { variable, is_set, .. } = capture.role else { continue };
            let (collector, value) = (identifier(self.name(capture.symbol)), self.name(variable));
            let Some(is_set) = is_set else {
                endings.push((call("cuf::is_last", iteration.clone()), collector.method("store", [identifier(value)])));
                continue;
            };
            let latest = self.names.unique(&format!("{value}_latest"));
            let ty = template("cuf::Latest").with(self.types().stored_type(variable)).into_type();
            self.emit(declare(ty, &latest, collector.clone().method("identity", [])));
            let offer =
                identifier(&latest).method("offer", [identifier(value), call("cuf::position", iteration.clone())]);
            endings.push((identifier(self.name(is_set)), offer));
            shares.push(collector.method("of", [identifier(latest)]));
        }
        endings
    }

    /// The body as a function of the indices. The variables that are not `outside` it are private to each iteration.
    fn iteration(&mut self, nest: &ParallelLoop, outside: &[SymbolId], end: Span, endings: Vec<(Cpp, Cpp)>) -> Lambda {
        let indices: Vec<_> = nest.loops.iter().map(|counter| counter.index).chain(nest.lanes).collect();
        let mut privates = self.program[nest.scope].symbols.clone();
        privates.retain(|symbol| !outside.contains(symbol) && !indices.contains(symbol));
        privates.retain(|&symbol| self.program.variable(symbol).is_some_and(|private| !private.declared_in_body));
        let gang = nest.gang().map(|gang| self.gang_parameter(gang));
        let mut body = self.block(|this| {
            this.constructs.open(nest.iteration, None, ConstructKind::Iteration);
            this.declare_all(&privates);
            this.body_until(&nest.body, Some(end));
            for (condition, ending) in endings {
                this.when(condition, |this| this.emit(ending));
            }
        });
        body.splice(..0, self.storage.hand_to_iteration(&mut self.names));
        let mut parameters = Vec::new();
        for index in indices {
            parameters.push(Parameter::new(self.types().stored_type(index), self.name(index)));
        }
        parameters.extend(gang);
        let inlining = if self.frame.uses_stack() { Specifier::InlineIfSafe } else { Specifier::Inline };
        Lambda { parameters, inlining, body }
    }
}

/// The user's comments on the loop, and its directive.
fn heading_comments(program: &Program, heading: Span) -> Vec<String> {
    let mut lines = comments::of_heading(program, heading);
    let first = program[heading.source].source.statement(heading);
    if first.is_some_and(|first| first.kind == source::StatementKind::Cuf) {
        lines.push(format!(" !$cuf {}", program.text(heading).trim()));
        return lines;
    }
    let source = &program[heading.source].source;
    let earlier = &source.statements[..source.statement_index(heading)];
    let text = |directive: &source::Statement| source.text(directive.span).trim();
    let is_about_it = |directive: &&source::Statement| {
        let words = text(directive).to_ascii_lowercase();
        directive.kind == source::StatementKind::Acc
            && ["loop", "parallel", "kernels", "serial"].iter().any(|word| words.starts_with(word))
    };
    for directive in earlier.iter().rev().take_while(is_about_it) {
        let own = [comments::of_heading(program, directive.span), vec![format!(" !$acc {}", text(directive))]];
        lines.splice(..0, own.concat());
    }
    lines
}

/// `cuf::Nest<index type, depth, hints>`, with the loop that runs along memory if that is not the innermost.
fn nest_type(nest: &ParallelLoop, variant: Variant, hints: Vec<Cpp>, along_memory: usize) -> CppType {
    let index = match variant {
        Variant::Inherited => CppType::Dependent(Box::new(variant.cpp_type()), "index"),
        _ => CppType::Int64,
    };
    let all_hints = hints.into_iter().reduce(|all, hint| all.binary(BinaryOp::BitOr, hint));
    let name = if nest.gang().is_some() { "cuf::Gangs" } else { "cuf::Nest" };
    let ty = template(name).with(index).with(nest.loops.len()).with_all(all_hints);
    if along_memory + 1 >= nest.loops.len() { ty.into_type() } else { ty.with(along_memory).into_type() }
}
