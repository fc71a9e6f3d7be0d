//! What the templates of the stubs are given: names, and holes for code.

use std::collections::BTreeSet;

use askama::Template;

use super::declarations::parameters;
use super::document::{Document, Overlong};
use super::expressions::{assigned_value, expression};
use super::holes::{Content, Hole, Holes};
use super::views::{Group, groups, source_name};
use crate::cpp::{Definition, Launcher, ModuleDatum, Stub, StubKind, Unit};

#[derive(Template)]
#[template(path = "cuda/stubs.cu", escape = "none")]
struct FileView<'a> {
    source: String,
    /// What the stubs use of other objects.
    accessors: BTreeSet<&'a String>,
    preparations: BTreeSet<&'a String>,
    unread_marks: BTreeSet<&'a String>,
    groups: Vec<Group<'a>>,
}

#[derive(Template)]
#[template(path = "cuda/kernel_stub.cu", escape = "none")]
struct KernelStubView<'a> {
    stub: &'a Stub,
    handle: &'a str,
    description: Hole,
    is_weak: bool,
    replicas: Vec<DatumView<'a>>,
    launcher: LauncherView,
}

#[derive(Template)]
#[template(path = "cuda/loop_stub.cu", escape = "none")]
struct LoopStubView<'a> {
    stub: &'a Stub,
    depth: usize,
    first_guarded_level: Option<usize>,
    final_indices: Hole,
    needs_arrays_apart: bool,
    /// A loop with iterations needs nothing before its launch, or after it.
    only_launches: bool,
    advice: Option<Hole>,
    replicas: Vec<DatumView<'a>>,
    launcher: LauncherView,
}

#[derive(Template)]
#[template(path = "cuda/preparation.cu", escape = "none")]
struct PreparationView<'a> {
    stub: &'a Stub,
    residents: Vec<DatumView<'a>>,
    replicas: Vec<DatumView<'a>>,
}

struct LauncherView {
    parameters: Hole,
    declarations: Hole,
    stack: Option<StackView>,
    arguments: Hole,
    replay: Option<Hole>,
}

struct StackView {
    kernel: Hole,
    given: Hole,
    room: Hole,
}

struct DatumView<'a> {
    name: &'a str,
    accessor: Hole,
}

pub fn file<'a>(holes: &mut Holes<'a>, unit: &'a Unit) -> String {
    let unread_marks = |stub: &'a Stub| match &stub.kind {
        StubKind::Loop { unread_marks, .. } => unread_marks.as_slice(),
        _ => &[],
    };
    let view = FileView {
        source: source_name(unit),
        accessors: unit.stubs().flat_map(|stub| &stub.accessors).collect(),
        preparations: unit.stubs().flat_map(|stub| &stub.preparations.externals).collect(),
        unread_marks: unit.stubs().flat_map(unread_marks).collect(),
        groups: groups(unit, |part| match part {
            Definition::Code(code) => {
                let text = stub(holes, code.stub.as_ref()?);
                Some(format!("{}{text}{}", holes.add(Content::ItemStart), holes.add(Content::ItemEnd)))
            }
            _ => None,
        }),
    };
    view.to_string()
}

fn stub<'a>(holes: &mut Holes<'a>, stub: &'a Stub) -> String {
    let replicas = module_data(holes, &stub.preparations.replicas);
    match &stub.kind {
        StubKind::Kernel { launcher, handle, description, is_weak } => {
            let (description, launcher) = (holes.code(assigned_value(description)), launcher_view(holes, launcher));
            KernelStubView { stub, handle, description, is_weak: *is_weak, replicas, launcher }.to_string()
        }
        StubKind::Loop { launcher, depth, first_guarded_level, final_indices, needs_arrays_apart, advice, .. } => {
            let view = LoopStubView {
                stub,
                depth: *depth,
                first_guarded_level: *first_guarded_level,
                final_indices: holes.body(final_indices),
                needs_arrays_apart: *needs_arrays_apart,
                only_launches: stub.preparations.is_empty()
                    && advice.is_none()
                    && launcher.declarations.is_empty()
                    && launcher.stack.is_none()
                    && launcher.replay.is_none(),
                advice: advice.as_ref().map(|call| holes.code(assigned_value(call))),
                replicas,
                launcher: launcher_view(holes, launcher),
            };
            view.to_string()
        }
        StubKind::Preparation { residents } => {
            PreparationView { stub, residents: module_data(holes, residents), replicas }.to_string()
        }
    }
}

fn launcher_view<'a>(holes: &mut Holes<'a>, launcher: &'a Launcher) -> LauncherView {
    LauncherView {
        parameters: holes.code(parameters(&launcher.parameters)),
        declarations: holes.body(&launcher.declarations),
        stack: launcher.stack.as_ref().map(|stack| StackView {
            kernel: holes.code(assigned_value(&stack.kernel)),
            given: holes.code(assigned_value(&stack.given)),
            room: holes.code(assigned_value(&stack.room)),
        }),
        arguments: holes.code(Document::hanging_list(launcher.arguments.iter().map(expression))),
        replay: launcher.replay.as_ref().map(|call| holes.code(expression(call))),
    }
}

fn module_data<'a>(holes: &mut Holes<'a>, data: &'a [ModuleDatum]) -> Vec<DatumView<'a>> {
    let view = |datum: &'a ModuleDatum| DatumView {
        name: &datum.name,
        accessor: holes.code(Document::text(&datum.accessor).may_start_line(Overlong::StartsLine)),
    };
    data.iter().map(view).collect()
}
