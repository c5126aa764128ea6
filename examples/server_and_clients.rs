//! A server sends two clients, over loopback, what their teams can see. Pique makes the bytes, and TCP carries them.

use std::io::{ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use pique::{AgentSpec, DependentSpec, EventKind, Level, Pack, Replica, Settings, Subject, Update, Viewpoint, World};

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TEAMS: [&str; 2] = ["Guard", "Thief"];

fn serve(listener: &TcpListener) -> Outcome<()> {
    let pack = Pack::from_ron(r#"[Archetype(name: "Guard"), Archetype(name: "Thief", player: true)]"#)?;
    let mut settings = Settings::default();
    settings.level = Some(Level::grid(&["..........", "..........", ".....#....", ".....#....", ".....#...."], 1.0)?);
    let mut world = World::new(&pack, settings)?;
    world.spawn_agent(AgentSpec::new("Guard", [0.5, 0.0, 2.0]).name("Abe"))?;
    let thief = world.spawn_agent(AgentSpec::new("Thief", [7.5, 0.0, 0.5]).name("Nell").facing(180.0))?;
    world.add_dependent(DependentSpec::new("Lantern", Subject::Agent(thief)).orbit(1.0, 0.0).phase(180.0))?;
    world.move_to(thief, [7.5, 0.0, 4.5])?;

    let mut clients = Vec::new();
    for _ in TEAMS {
        let (mut socket, mut team) = (listener.accept()?.0, [0]);
        socket.read_exact(&mut team)?;
        let faction = TEAMS.get(usize::from(team[0])).ok_or("no such team")?;
        clients.push((world.add_observer(Viewpoint::Faction((*faction).into()))?, socket));
    }
    for _ in 0..120 {
        world.step();
        for (observer, socket) in &mut clients {
            if let Some(bytes) = world.update_for(*observer)?.map(Update::to_bytes) {
                socket.write_all(&u32::try_from(bytes.len())?.to_le_bytes())?;
                socket.write_all(&bytes)?;
            }
        }
    }
    Ok(())
}

/// Follows one team's stream to its end. A client needs no pack and no world.
fn watch(server: SocketAddr, team: u8) -> Outcome<Replica> {
    let (mut socket, mut replica, mut length) = (TcpStream::connect(server)?, Replica::default(), [0; 4]);
    socket.write_all(&[team])?;
    loop {
        match socket.read_exact(&mut length) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(replica),
            other => other?,
        }
        let mut bytes = Vec::new();
        (&socket).take(u32::from_le_bytes(length).into()).read_to_end(&mut bytes)?;
        replica.apply(&Update::from_bytes(&bytes)?)?;
        for event in replica.events().iter().filter(|event| !matches!(event.kind, EventKind::Moved { .. })) {
            println!("{:>5} {:5.2} s  {event}", TEAMS[usize::from(team)], event.time);
        }
    }
}

fn main() -> Outcome<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let [guards, thieves] = [0, 1].map(|team| std::thread::spawn(move || watch(address, team)));
    serve(&listener)?;
    let [guards, thieves] = [guards, thieves].map(|client| client.join().map_err(|_| "a client panicked"));
    let (guards, thieves) = (guards??, thieves??);
    let sees_nell = |replica: &Replica| replica.entities().iter().any(|entity| entity.name() == "Nell");
    assert!(sees_nell(&thieves) && !sees_nell(&guards), "she ends behind the wall");
    for (entity, tick) in guards.last_known() {
        println!("The guards last knew {} to be at {:?}, in tick {tick}.", entity.name(), entity.position());
    }
    Ok(())
}
