//! Lowers a file that has been checked, with the headers that it includes.
//!
//! Invariant: printing reports nothing. Every diagnostic comes from lowering, so `cuf2cu check` prints no CUDA.

use std::collections::HashSet;

use crate::diag::{Code, Diagnostic, Severity, SourceId};
use crate::emit::cuda::CudaText;
use crate::ir::{Program, ScopeId};
use crate::lower::device;
use crate::passes::DevicePasses;
use crate::{cpp, emit, lower};

/// All that has been decided about a file.
pub struct LoweredFile {
    pub cuda: cpp::Unit,
    /// Those that it includes, directly or not, and that no earlier file did.
    pub headers: Vec<(ScopeId, cpp::Unit)>,
    pub host: lower::host::Plan,
    /// What the passes report under `-Minfo`.
    pass_notes: Vec<Diagnostic>,
}

pub fn host_options(options: &emit::Options) -> lower::host::Options {
    lower::host::Options { full_paths: options.line_markers, checked: options.checked }
}

pub fn device_options(options: &emit::Options) -> device::Options {
    device::Options { line_markers: options.line_markers }
}

/// `known_headers` are those of earlier files.
pub fn lower(
    program: &mut Program,
    passes: &mut DevicePasses,
    file: SourceId,
    known_headers: &HashSet<ScopeId>,
    options: &emit::Options,
) -> (LoweredFile, Vec<Diagnostic>) {
    // The host side comes first, while device procedures are still as they were written.
    let (host, mut diagnostics) = lower::host::plan(program, file, host_options(options));
    diagnostics.extend(passes.file(program, file));
    let (cuda, mut unprintable) = device::file(program, file, device_options(options));
    let (mut headers, mut seen) = (Vec::new(), HashSet::new());
    let mut wanted = if cuda.parts.is_empty() { Vec::new() } else { cuda.modules.clone() };
    while let Some((module, _)) = wanted.pop() {
        if !known_headers.contains(&module) && seen.insert(module) {
            diagnostics.extend(passes.module(program, module));
            let (header, more) = device::header(program, module, device_options(options));
            unprintable.extend(more);
            wanted.extend_from_slice(&header.modules);
            headers.push((module, header));
        }
    }
    // The invariants that lowering counts on need not hold of what a pass has refused.
    if diagnostics.iter().any(Diagnostic::is_error) {
        unprintable.retain(|each| each.code != Code::Internal);
    }
    diagnostics.extend(unprintable);
    let (mut pass_notes, diagnostics): (Vec<_>, _) =
        diagnostics.into_iter().partition(|each| each.severity == Severity::Note);
    pass_notes.retain(|note| note.span.source == file);
    (LoweredFile { cuda, headers, host, pass_notes }, diagnostics)
}

impl LoweredFile {
    /// How many kernels it defines, with those of its loops.
    pub fn kernels(&self) -> usize {
        self.cuda
            .routines()
            .filter(|code| matches!(code.kind, cpp::RoutineKind::Kernel | cpp::RoutineKind::Loop))
            .count()
    }

    /// What `-Minfo` says.
    pub fn notes(&self) -> Vec<Diagnostic> {
        let noted = self.cuda.routines().filter(|code| !code.notes.is_empty());
        let mappings = noted.map(|code| Diagnostic::note(Code::Mapping, code.function.fortran, code.notes.join(" ")));
        let mut notes: Vec<_> = mappings.chain(self.pass_notes.iter().cloned()).collect();
        notes.sort_by_key(|note| note.span.start);
        notes
    }
}

/// The header of one of the inputs' modules, for showing even if nothing includes it. Its errors were its file's.
pub fn header_text(program: &Program, module: ScopeId, options: &emit::Options) -> CudaText {
    let (header, _) = device::header(program, module, device_options(options));
    emit::cuda::print(program, &header, None, options.line_markers)
}
