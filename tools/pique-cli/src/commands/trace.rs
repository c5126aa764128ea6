//! `--trace` writes each agent's position and state as a table.

use std::io::{self, Write};

use pique::{Stance, World};
use pique_experiments::table::as_text;

const COLUMNS: [&str; 16] = [
    "tick",
    "time",
    "id",
    "agent",
    "archetype",
    "x",
    "y",
    "z",
    "facing",
    "speed",
    "stance",
    "knocked_out",
    "alert",
    "state",
    "interest",
    "role",
];

pub fn write_header(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", COLUMNS.join(","))
}

/// Writes a row for each agent, as it is after the tick that has just run.
pub fn write_rows(out: &mut dyn Write, world: &World) -> io::Result<()> {
    let (view, tick, mut table) = (world.view(), world.tick() - 1, csv::Writer::from_writer(Vec::new()));
    let time = format!("{:?}", tick as f64 / world.settings().rate);
    for agent in view.agents() {
        let ([x, y, z], speed) = (agent.position(), agent.velocity().iter().map(|it| it * it).sum::<f32>().sqrt());
        let [x, y, z, facing, speed] = [x, y, z, agent.facing(), speed].map(|number| format!("{number:?}"));
        let stance = match agent.stance() {
            Stance::Crouching => "crouching",
            Stance::Prone => "prone",
            _ => "standing",
        };
        let (instance, role) = agent.roles().next().map_or((None, ""), |(id, role, _)| (view.interest(id), role));
        let state = pique::inspect::active_states(world, agent.id()).join("/");
        let row: [&str; COLUMNS.len()] = [
            &tick.to_string(),
            &time,
            &agent.id().to_bits().to_string(),
            &as_text(agent.name()),
            &as_text(agent.archetype()),
            &x,
            &y,
            &z,
            &facing,
            &speed,
            stance,
            &agent.is_knocked_out().to_string(),
            &as_text(agent.alert()),
            &as_text(&state),
            &as_text(instance.map_or("", pique::InterestView::name)),
            &as_text(role),
        ];
        table.write_record(row)?;
    }
    out.write_all(&table.into_inner().map_err(|error| error.into_error())?)
}
