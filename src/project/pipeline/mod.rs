//! Takes each file through the stages, after the modules that it uses.
//!
//! Invariant: a file is checked once, and emitted at once, while the table of modules is still its own.

mod echoes;
mod listings;
mod lowering;
mod modules;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use echoes::EarlierErrors;
pub use listings::stages;
use lowering::LoweredFile;
pub use lowering::header_text;
use modules::{Found, ModuleOrigin};

use super::files::{self, Input};
use super::parsed::Parsed;
use super::{Header, Options, Output, Translation, Unit, naming};
use crate::diag::{Diagnostic, SourceId, Span};
use crate::emit::link::LinkText;
use crate::interface::{self, Interface};
use crate::ir::{self, Dialect, Origin, ScopeId};
use crate::lower::link::{Linkage, Versions};
use crate::passes::{DevicePasses, Monitor};
use crate::runtime;
use crate::syntax::{self, ast};
use crate::{emit, lower, passes, sema, source};

enum Progress {
    Waiting(Box<Parsed>),
    Started,
    Done { modules: Vec<(String, ScopeId)>, broken: bool },
}

/// A file after `sema`.
struct Checked {
    modules: Vec<(String, ScopeId)>,
    used: Vec<(String, Found)>,
    broken: bool,
}

struct Pipeline<'a> {
    inputs: &'a [Input],
    /// For each input, as in [`Unit::name`].
    names: Vec<String>,
    options: &'a Options,
    show: &'a mut dyn FnMut(&Path),
    result: Translation,
    progress: Vec<Progress>,
    /// The inputs that define each module.
    providers: HashMap<String, Vec<usize>>,
    /// The inputs whose uses are being followed, outermost first.
    chain: Vec<usize>,
    /// Modules from outside the inputs, by name and by the file that they came from.
    loaded: HashMap<(String, Option<PathBuf>), Found>,
    runtime: HashMap<String, Found>,
    carried: HashMap<String, Interface>,
    reported_missing: HashSet<String>,
    /// The modules whose headers have been lowered.
    known_headers: HashSet<ScopeId>,
    earlier_errors: EarlierErrors,
    device_passes: DevicePasses,
    versions: Versions,
    next_id: u32,
}

/// Call it through [`super::on_large_stack`].
pub fn translate(inputs: &[Input], options: &Options) -> Translation {
    translate_showing(inputs, options, &mut |_| {})
}

/// `show` is told of each file as its turn comes.
pub fn translate_showing(inputs: &[Input], options: &Options, show: &mut dyn FnMut(&Path)) -> Translation {
    let parsed: Vec<_> = (0..)
        .zip(inputs)
        .map(|(id, input)| Parsed::input(SourceId(id), input, options.of_input(id as usize)))
        .collect();
    // In a tree, a file that another includes is only a part of that one.
    let included = parsed.iter().flat_map(|file| file.source.files.iter().skip(1)).filter(|file| !file.from_marker);
    let included: HashSet<_> = included.filter_map(|file| files::identity(&file.path)).collect();
    let is_part =
        |input: &Input| options.is_survey && files::identity(&input.path).is_some_and(|it| included.contains(&it));
    let whole = parsed.iter().enumerate().zip(inputs).filter(|(_, input)| !is_part(input)).map(|(file, _)| file);
    let mut providers: HashMap<_, Vec<_>> = HashMap::new();
    for (index, file) in whole.clone() {
        for name in &file.outline.provides {
            providers.entry(name.clone()).or_default().push(index);
        }
    }
    // Main programs come last, so that the external kernels which they launch are known by then.
    let mut order: Vec<_> = whole.map(|(index, file)| (file.outline.has_main_program, index)).collect();
    order.sort_unstable();
    let mut pipeline = Pipeline {
        inputs,
        names: naming::output_names(inputs),
        options,
        show,
        result: Translation::default(),
        next_id: parsed.len() as u32,
        progress: parsed.into_iter().map(|file| Progress::Waiting(Box::new(file))).collect(),
        providers,
        chain: Vec::new(),
        loaded: HashMap::new(),
        runtime: HashMap::new(),
        carried: HashMap::new(),
        reported_missing: HashSet::new(),
        known_headers: HashSet::new(),
        earlier_errors: EarlierErrors::default(),
        versions: Versions::default(),
        device_passes: DevicePasses::new(Monitor::new(options.keeps_listings)),
    };
    pipeline.result.program.checks_bounds = options.emit.checked;
    for (_, index) in order {
        pipeline.input(index);
    }
    let mut result = Translation { listings: pipeline.device_passes.monitor.listings, ..pipeline.result };
    result.listings.sort_by_key(|listing| listing.span);
    finish_linkage(&mut result, options);
    result.diagnostics.sort_by(|one, other| (one.span, &one.message).cmp(&(other.span, &other.message)));
    result.diagnostics.dedup();
    result
}

/// What a file says to the linker depends on the definitions in the others.
fn finish_linkage(result: &mut Translation, options: &Options) {
    let mut linkages: Vec<_> = result.units.iter_mut().map(|unit| &mut unit.linkage).collect();
    result.diagnostics.extend(lower::link::reconcile(&mut linkages));
    for unit in &mut result.units {
        let name = unit.path.file_name().unwrap_or_default().to_string_lossy();
        let link = emit::link::print(&unit.linkage, &name, unit.needs_runtime(), options.emit.link);
        if let Some(output) = &mut unit.output {
            output.link = link;
        }
    }
}

/// Only reads the files: each unit has its source, and no output.
pub fn preprocess(inputs: &[Input], options: &Options) -> Translation {
    let mut result = Translation::default();
    for ((id, input), name) in (0..).map(SourceId).zip(inputs).zip(naming::output_names(inputs)) {
        let parsed = Parsed::input(id, input, options);
        result.units.push(new_unit(id, input, name, &parsed));
        let Parsed { source, file, diagnostics, readable, .. } = parsed;
        if !readable {
            result.diagnostics.extend(diagnostics);
        }
        let file = ir::File {
            source,
            origin: Origin::Input,
            dialect: options.dialect,
            units: Vec::new(),
            annotations: file.annotations,
        };
        result.program.files.insert(id, file);
    }
    result
}

fn new_unit(id: SourceId, input: &Input, name: String, parsed: &Parsed) -> Unit {
    Unit {
        id,
        name,
        path: input.path.clone(),
        modules: Vec::new(),
        has_main_program: parsed.outline.has_main_program,
        is_cuda: parsed.is_cuda,
        depends_on: BTreeSet::new(),
        modules_of_other_inputs: BTreeSet::new(),
        own_modules_used: parsed.outline.own_modules_used.clone(),
        module_files: BTreeSet::new(),
        runtime_modules: BTreeSet::new(),
        kernels: 0,
        has_device_code: false,
        notes: Vec::new(),
        linkage: Linkage::default(),
        output: None,
        checked_host: None,
    }
}

impl Pipeline<'_> {
    fn input(&mut self, index: usize) {
        let (Some(progress), Some(input)) = (self.progress.get_mut(index), self.inputs.get(index)) else { return };
        let Some(name) = self.names.get(index) else { return };
        let parsed = match std::mem::replace(progress, Progress::Started) {
            Progress::Waiting(parsed) => *parsed,
            other => return *progress = other,
        };
        let (id, verbatim, readable) = (parsed.source.id, parsed.verbatim, parsed.readable);
        let mut unit = new_unit(id, input, name.clone(), &parsed);
        let monitor = &mut self.device_passes.monitor;
        monitor.record(listings::SOURCE, id, || listings::statements(&parsed.source));
        monitor.record(listings::SYNTAX, id, || syntax::listing(&parsed.source, &parsed.file));
        let externals = unit.has_main_program.then(|| self.result.program.externals.clone());
        self.chain.push(index);
        let Checked { modules, used, mut broken } =
            self.check(parsed, Origin::Input, self.options.of_input(index).dialect);
        self.chain.pop();
        (self.show)(&input.path);

        if !broken {
            let (lowered, diagnostics) = lowering::lower(
                &mut self.result.program,
                &mut self.device_passes,
                id,
                &self.known_headers,
                &self.options.emit,
            );
            unit.checked_host = self.options.only_checks.then(|| self.host_text(id, &lowered.host));
            let touches_cuda = lowered.host.edited || !lowered.cuda.parts.is_empty();
            let (linkage, mismatches) = lower::link::plan(&self.result.program, id, &self.versions, touches_cuda);
            unit.linkage = linkage;
            broken = diagnostics.iter().chain(&mismatches).any(Diagnostic::is_error);
            self.result.diagnostics.extend(diagnostics.into_iter().chain(mismatches));
            if !broken {
                self.known_headers.extend(lowered.headers.iter().map(|(module, _)| module));
                (unit.kernels, unit.notes) = (lowered.kernels(), lowered.notes());
                unit.has_device_code = !lowered.cuda.parts.is_empty();
                if !self.options.only_checks {
                    unit.output = Some(self.emit(id, &unit.name, &lowered, verbatim));
                }
            }
        } else if readable {
            for (_, found) in &used {
                if let ModuleOrigin::Input(other) = found.origin {
                    self.earlier_errors.inherit(id, other);
                }
            }
            if self.options.only_checks && self.earlier_errors.is_read(id) {
                let (plan, _) = lower::host::plan(&self.result.program, id, lowering::host_options(&self.options.emit));
                unit.checked_host = Some(self.host_text(id, &plan));
            }
            self.result.diagnostics.extend(self.earlier_errors.more_errors(
                &mut self.result.program,
                &mut self.device_passes,
                id,
                &self.options.emit,
            ));
        }
        let generated = unit.output.iter().map(|output| &output.host).chain(&unit.checked_host);
        let generated = generated.flat_map(|host| host.added_modules.iter().cloned());
        let is_generated = |name: &String| {
            !used.iter().any(|(used, _)| used == name)
                && !modules.iter().any(|(own, _)| own == name)
                && runtime::has_module(name)
        };
        unit.runtime_modules.extend(generated.filter(is_generated));
        for (name, found) in used {
            match found.origin {
                ModuleOrigin::Input(other) => {
                    unit.depends_on.insert(other);
                    unit.modules_of_other_inputs.insert(name);
                }
                ModuleOrigin::File(path, _) => drop(unit.module_files.insert(path)),
                ModuleOrigin::Runtime => drop(unit.runtime_modules.insert(name)),
                ModuleOrigin::Nowhere | ModuleOrigin::Carried => {}
            }
        }
        // A tree may hold many programs, whose external procedures have nothing to do with each other.
        if let Some(externals) = externals {
            self.result.program.externals = externals;
        }
        unit.modules = modules.clone();
        self.result.units.push(unit);
        if let Some(progress) = self.progress.get_mut(index) {
            *progress = Progress::Done { modules, broken };
        }
    }

    fn host_text(&self, id: SourceId, plan: &lower::host::Plan) -> emit::host::HostText {
        emit::host::file(&self.result.program[id].source, plan, &self.options.emit)
    }

    fn emit(&mut self, id: SourceId, name: &str, lowered: &LoweredFile, verbatim: Option<source::Form>) -> Output {
        let Translation { program, headers, .. } = &mut self.result;
        let print = |unit, stubs| emit::cuda::print(program, unit, stubs, self.options.emit.line_markers);
        for (module, header) in &lowered.headers {
            let name = lower::device::header_name(program, *module);
            headers.insert(*module, Header { name, cuda: print(header, None) });
        }
        let stubs = emit::cuda::print_stubs(&lowered.cuda).map(|cuda| Header { name: naming::stubs_file(name), cuda });
        let stubs_name = stubs.as_ref().map(|stubs| stubs.name.as_str());
        let cuda = if lowered.cuda.parts.is_empty() { None } else { Some(print(&lowered.cuda, stubs_name)) };
        let host = emit::host::file(&program[id].source, &lowered.host, &self.options.emit);
        let monitor = &mut self.device_passes.monitor;
        monitor.record(listings::HOST_PLAN, id, || listings::host_plan(&program[id].source, &lowered.host));
        monitor.record(listings::CUDA, id, || {
            let modules = program[id].units.iter().filter(|&&unit| program[unit].kind == ir::ScopeKind::Module);
            let own_headers = modules.map(|&module| header_text(program, module, &self.options.emit).text);
            let own = cuda.iter().chain(stubs.iter().map(|stubs| &stubs.cuda));
            own_headers.chain(own.map(|cuda| cuda.text.clone())).collect::<Vec<_>>().join("\n")
        });
        Output { verbatim: if host.edited { None } else { verbatim }, host, cuda, stubs, link: LinkText::default() }
    }

    /// Adds a file of any origin to the program, after the modules that it needs.
    fn check(&mut self, parsed: Parsed, origin: Origin, dialect: Dialect) -> Checked {
        let Parsed { source, file, mut diagnostics, readable, outline, .. } = parsed;
        let mut used = Vec::new();
        for (name, span) in &outline.needs {
            let found = match origin {
                Origin::Runtime => self.runtime_module(name).unwrap_or_default(),
                _ => self.resolve(name, *span, &mut diagnostics),
            };
            if origin == Origin::Input {
                diagnostics.extend(self.judge_use(name, *span, &found));
            }
            used.push((name.clone(), found));
        }
        let interfaces = if origin == Origin::Input { digests(&source, &file, dialect) } else { Vec::new() };

        // Several modules may share a name, so the table is set afresh for each file.
        let table = &mut self.result.program.modules;
        for (name, found) in &used {
            match found.scope {
                Some(scope) => table.insert(name.clone(), scope),
                None if sema::is_intrinsic_module(name) => None,
                None => table.remove(name),
            };
        }
        table.retain(|name, _| !outline.provides.contains(name));
        let id = source.id;
        let mut semantic = sema::check(&mut self.result.program, source, file, origin, dialect);
        let has_errors =
            diagnostics.iter().chain(&semantic).any(Diagnostic::is_error) || used.iter().any(|(_, found)| found.broken);
        semantic.extend(passes::run(&mut self.result.program, id, has_errors, &mut self.device_passes.monitor));
        let program = &self.result.program;
        self.versions.add_file(program, id);
        let statement = |span: Span| program.files.get(&id).map(|file| file.source.statement_index(span));
        let refused: HashSet<_> =
            diagnostics.iter().filter(|each| each.is_error()).map(|each| statement(each.span)).collect();
        let is_news =
            |each: &Diagnostic| readable && (each.span.source != id || !refused.contains(&statement(each.span)));
        diagnostics.extend(semantic.into_iter().filter(is_news));
        diagnostics.retain(|each| origin == Origin::Input || origin != Origin::Foreign && each.is_error());

        let broken = diagnostics.iter().any(Diagnostic::is_error) || used.iter().any(|(_, found)| found.broken);
        self.earlier_errors.add(program, &diagnostics);
        self.result.diagnostics.extend(diagnostics);
        let own = outline.provides.iter().filter_map(|name| Some((name.clone(), *program.modules.get(name)?)));
        let checked = Checked { modules: own.collect(), used, broken };
        for interface in interfaces {
            self.remember(interface, &checked, true);
        }
        checked
    }

    /// A fresh interface takes in the foreign modules that it uses, as their constants are part of its device code.
    fn remember(&mut self, mut interface: Interface, checked: &Checked, is_fresh: bool) {
        let Some(&(_, scope)) = checked.modules.iter().find(|(name, _)| *name == interface.name) else { return };
        let found = checked.used.iter().filter(|(name, _)| interface.uses.contains(name)).map(|(_, found)| found);
        let siblings = checked.modules.iter().filter(|(name, _)| interface.uses.contains(name));
        let uses = found.clone().filter_map(|found| found.scope).chain(siblings.map(|&(_, scope)| scope)).collect();
        let foreign = found.filter_map(|found| match &found.origin {
            ModuleOrigin::File(_, digest) => digest.clone(),
            _ => None,
        });
        let foreign: Vec<_> = foreign.collect();
        if is_fresh && !foreign.is_empty() {
            interface.device_hash = files::digest(foreign.iter().chain([&interface.device_hash]));
        }
        self.result.interfaces.insert(scope, (interface, uses));
    }
}

fn digests(source: &source::Source, file: &ast::File, dialect: Dialect) -> Vec<Interface> {
    file.units.iter().filter_map(|unit| interface::digest(source, unit, dialect)).collect()
}
