//! What `-Minfo` says about a nest: how it is mapped, and what becomes of its scalars.

use super::context::Reach;
use super::hints::{is_as_written, turns};
use super::traffic::Traffic;
use crate::ir::{CaptureRole, ParallelLoop, Program, ReduceOp, Role};

pub fn notes(program: &Program, reach: &Reach, nest: &ParallelLoop, traffic: &Traffic) -> Vec<String> {
    let turns = turns(reach, nest, traffic);
    let mut notes = vec![mapping_note(program, nest, traffic, is_as_written(nest) && !turns)];
    if turns {
        let instead = if is_as_written(nest) { ", in place of the block given" } else { "" };
        notes.push(format!("It transposes an array, and gets a tile for that{instead}."));
    }
    if nest.has_added_loop
        && let Some(added) = nest.loops.last()
    {
        let index = &program[added.index].name;
        notes.push(format!("Of these, {index} is mapped unasked: memory is faster so, and its trips are independent."));
    }
    notes.extend(nest.vector.iter().flat_map(|vector| vector.notes.clone()));
    // What follows the gang was made up with it.
    let written =
        program[nest.scope].symbols.iter().take_while(|&&it| nest.gang().is_none_or(|gang| gang.symbol != it));
    let privates = written.filter(|&&symbol| {
        program.variable(symbol).is_some_and(|variable| matches!(variable.role, Role::Local))
            && !nest.loops.iter().any(|counter| counter.index == symbol)
            && !nest
                .captures
                .iter()
                .any(|capture| matches!(capture.role, CaptureRole::LastValue { is_set, .. } if is_set == Some(symbol)))
    });
    let privates: Vec<_> = privates.map(|&symbol| program[symbol].name.as_str()).collect();
    if !privates.is_empty() && !nest.loops.is_empty() {
        notes.push(format!("Private to each iteration: {}.", privates.join(", ")));
    }
    for capture in &nest.captures {
        let result = match capture.role {
            CaptureRole::Reduction(operator) => {
                format!("Reduction ({}) into {}", operator_name(operator), program[capture.symbol].name)
            }
            CaptureRole::LastValue { variable, is_for_other_files: true, .. } => {
                let name = &program[variable].name;
                notes.push(format!("The link has {name} handed back only if another file uses that module variable."));
                continue;
            }
            CaptureRole::LastValue { variable, .. } => format!("Last value of {}", program[variable].name),
            _ => continue,
        };
        let place = if capture.host.space.is_visible_on_device() {
            "which stays on the device"
        } else {
            "for which the host waits"
        };
        notes.push(format!("{result}, {place}."));
    }
    notes
}

fn mapping_note(program: &Program, nest: &ParallelLoop, traffic: &Traffic, follows_chevrons: bool) -> String {
    let indices = |is_ordered: bool| -> Vec<&str> {
        let levels =
            nest.loops.iter().enumerate().filter(|(level, _)| nest.ordered_levels.contains(level) == is_ordered);
        levels.map(|(_, counter)| program[counter.index].name.as_str()).collect()
    };
    let (mapped, ordered) = (indices(false), indices(true));
    let (how, along) = match mapped.last() {
        None if nest.gang().is_some() => return "Runs in order, on one gang.".to_owned(),
        Some(_) if nest.gang().is_some() => return format!("Mapped {} to gangs.", mapped.join(", ")),
        None => return "Runs in order, on one thread.".to_owned(),
        Some(innermost) if !ordered.is_empty() => {
            (format!("each of which runs {} in order", ordered.join(", ")), innermost)
        }
        Some(innermost) if follows_chevrons => ("on the grid and block given".to_owned(), innermost),
        Some(innermost) => {
            let count = if traffic.is_light { "several iterations" } else { "one iteration" };
            (format!("{count} a thread"), mapped.get(traffic.along_memory).unwrap_or(innermost))
        }
    };
    format!("Mapped {} to threads, {how}, with neighbouring threads along {along}.", mapped.join(", "))
}

fn operator_name(operator: ReduceOp) -> String {
    format!("{operator:?}").to_ascii_lowercase()
}
