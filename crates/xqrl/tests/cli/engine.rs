//! `engine`, as a GUI drives it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use crate::harness::Sandbox;

pub const MATE_IN_ONE: &str = "position fen 3k5/R8/9/9/9/9/9/9/8R/4K4 w";

struct Gui {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    _sandbox: Sandbox,
}

impl Gui {
    fn start(player: &str) -> Gui {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&format!("engine {player}"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Gui { child, lines, _sandbox: sandbox }
    }

    /// Sends lines, and returns all up to the first answer that starts with `awaited`.
    #[track_caller]
    fn ask(&mut self, commands: &str, awaited: &str) -> String {
        writeln!(self.child.stdin.as_mut().unwrap(), "{commands}").unwrap();
        let mut heard = String::new();
        loop {
            let line =
                self.lines.next().unwrap_or_else(|| panic!("no {awaited} after {heard}")).unwrap();
            heard += &format!("{line}\n");
            if line.starts_with(awaited) {
                return heard;
            }
        }
    }
}

impl Drop for Gui {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

/// The move that `engine` ends with, when it is given a whole script.
pub fn best_move(sandbox: &Sandbox, flags: &str, script: &str) -> String {
    let done = sandbox.feed(&format!("engine {flags}"), script.as_bytes());
    done.stdout.lines().last().unwrap().strip_prefix("bestmove ").unwrap().to_owned()
}

#[test]
fn uci_reports_its_search_and_takes_options() {
    let mut gui = Gui::start("");
    assert!(gui.ask("uci", "uciok").contains("option name Hash type spin default 16"));
    let heard = gui.ask(&format!("setoption name Hash value 1\nsetoption name Threads value 2\nucinewgame\n{MATE_IN_ONE}\ngo depth 3"), "bestmove");
    assert!(heard.contains("info depth 3 score mate 1 nodes "), "{heard}");
    assert!(!heard.contains("error"), "{heard}");
    let heard = gui.ask("position startpos moves h2e2\ngo nodes 999 searchmoves a9a8", "bestmove");
    assert!(heard.ends_with("bestmove a9a8\n"), "{heard}");
    let heard = gui.ask("setoption name Ponder value true\ngo depth 4", "bestmove");
    assert!(heard.contains(" ponder "), "{heard}");
    let mcts = "setoption name Player value mcts\nsetoption name CPuct value 2";
    let heard = gui.ask(&format!("{mcts}\ngo nodes 7"), "bestmove");
    assert!(heard.contains(" nodes 7 ") && !heard.contains("error"), "{heard}");
    assert!(gui.ask(&format!("{MATE_IN_ONE} moves i1i9\ngo"), "bestmove").ends_with("(none)\n"));
}

#[test]
fn ucci_bans_moves_until_the_next_position_and_says_goodbye() {
    let mut gui = Gui::start("ab");
    let position = "position fen 3k5/9/9/9/9/9/9/9/9/r3K4 w";
    assert!(gui.ask("ucci", "ucciok").contains("option usemillisec type check"));
    let banned = format!("setoption usemillisec true\n{position}\nbanmoves a0a9 e0e1\ngo depth 2");
    let heard = gui.ask(&banned, "nobestmove");
    assert_eq!(heard, "info string error: `a0a9` is ignored: it is not a legal move\nnobestmove\n");
    let heard = gui.ask(&format!("{position}\ngo time 1000 increment 0"), "bestmove");
    assert!(heard.ends_with("bestmove e0e1\n"), "{heard}");
    gui.ask("quit", "bye");
    assert!(gui.child.wait().unwrap().success());
}

#[test]
fn every_player_takes_every_limit_and_is_ready_during_a_search() {
    for player in ["random", "greedy", "net", "mcts:sims=20", "ab"] {
        let mut gui = Gui::start(player);
        let clock = "wtime 100 btime 100 winc 1 binc 1 movestogo 5";
        for limit in ["depth 2", "nodes 50", "movetime 5", clock, "mate 1", "wtime -1"] {
            let heard = gui.ask(&format!("go {limit}"), "bestmove");
            assert!(!heard.contains("error"), "{player} {limit}");
        }
        for (go, release) in [("infinite", "stop"), ("ponder movetime 5", "ponderhit")] {
            let heard = gui.ask(&format!("go {go}\nisready"), "readyok");
            assert!(!heard.contains("bestmove"), "{player}");
            gui.ask(release, "bestmove");
        }
    }
}

#[test]
fn a_rejected_position_is_never_played_from_and_a_bare_one_is_taken() {
    let mut gui = Gui::start("ab");
    let heard = gui.ask("startpos moves h2e2\ngo depth 1 searchmoves a9a8", "bestmove");
    assert!(heard.ends_with("bestmove a9a8\n"), "{heard}");
    for commands in ["position startpos moves h2e3\ngo", "ucinewgame\ngo searchmoves a0a1"] {
        assert!(gui.ask(commands, "bestmove").ends_with("bestmove (none)\n"));
    }
    let bare = MATE_IN_ONE.trim_start_matches("position ");
    assert!(gui.ask(&format!("{bare}\ngo depth 2"), "bestmove").contains("score mate 1"));
}

#[test]
fn multipv_gives_that_many_different_lines() {
    for (player, limit) in [("ab", "depth 3"), ("mcts", "nodes 60")] {
        let mut gui = Gui::start(player);
        assert!(gui.ask("uci", "uciok").contains("option name MultiPV type spin default 1"));
        let heard = gui.ask(&format!("setoption name MultiPV value 3\ngo {limit}"), "bestmove");
        let lines: Vec<_> = heard.lines().rev().take(4).collect();
        let [best, third, second, first] = [0, 1, 2, 3].map(|index| {
            assert!(index == 0 || lines[index].contains(&format!("multipv {} score", 4 - index)));
            &lines[index].split_once(if index == 0 { "bestmove " } else { " pv " }).unwrap().1[..4]
        });
        assert!(best == first && first != second && second != third && first != third, "{heard}");
    }
}

#[test]
fn mistakes_are_reported_and_survived() {
    let mistakes = [
        "hello",
        "position startpos moves h2e3",
        "position fen 9/9 w",
        "position",
        "banmoves zz",
        "setoption name Hash value -1",
        "setoption name Player value net:gone",
        "setoption",
    ];
    let script = [mistakes.join("\r\n").as_bytes(), b"\n\xFF\xFE\n\ngo depth 1 quickly\n"].concat();
    let done = Sandbox::new().feed("engine", &script);
    let errors = done.stdout.matches("info string error").count();
    assert_eq!((done.status, errors), (0, mistakes.len() + 2), "{}", done.stdout);
    assert!(done.stdout.contains("move 1 (h2e3): not legal"));
    assert!(done.stdout.lines().last().unwrap().starts_with("bestmove"));
    Sandbox::new().refuses("engine ab:deep=3", 2, "no option `deep`");
}
