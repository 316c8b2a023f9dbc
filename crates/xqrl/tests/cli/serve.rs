//! `serve`'s routes. The page has tests of its own, in a browser.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::thread;

use serde_json::{Value, json};
use xqrl_games::{Game, GameName, PositionLine, with_game};

use crate::harness::{Sandbox, TINY};
use crate::records::fields;

struct Server {
    child: Child,
    address: String,
    agent: ureq::Agent,
}

impl Server {
    fn start(sandbox: &Sandbox, flags: &str) -> Server {
        let mut command = sandbox.command(&format!("serve --port 0 {flags}"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Server { child, address: line.replace("listening on http://", ""), agent }
    }

    fn call(&self, route: &str, body: Option<String>) -> (u16, Value) {
        let url = format!("http://{}/api/{route}", self.address);
        let mut response = match body {
            Some(body) => self.agent.post(url).content_type("application/json").send(body),
            None => self.agent.get(url).call(),
        }
        .unwrap();
        let answer = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
        (response.status().as_u16(), answer)
    }

    #[track_caller]
    fn get(&self, route: &str) -> Value {
        let (status, answer) = self.call(route, None);
        assert_eq!(status, 200, "{answer}");
        answer
    }

    #[track_caller]
    fn post(&self, route: &str, body: Value) -> Value {
        let (status, answer) = self.call(route, Some(body.to_string()));
        assert_eq!(status, 200, "{answer}");
        answer
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// Plays a game of its own to the end, and checks each answer against the rules.
fn play_out<G: Game>(server: &Server, number: u64) {
    let mut game = G::new(G::Rules::default());
    let random = &mut xqrl_games::Seed::new(number).random();
    let kind = ["net", "mcts", "ab"][number as usize % 3];
    let player = json!({"kind": kind, "simulations": 4, "think_ms": 5, "knowledge": number.is_multiple_of(4)});
    while game.outcome().is_none() {
        game.play_randomly(1, random);
        let mut body = json!({"game": G::SPEC.name, "moves": PositionLine::of(&game).moves, "player": player, "seed": number});
        let answer = server.post("move", body.clone());
        let mv =
            answer["move"].as_str().unwrap().parse().ok().filter(|&mv| game.slot_of(mv).is_some());
        game.play(mv.unwrap());
        body["moves"] = json!(PositionLine::of(&game).moves);
        let position = server.post("position", body);
        assert_eq!(position["fen"], game.fen());
        assert_eq!(position["result"] == "ongoing", game.outcome().is_none());
    }
}

#[test]
fn fifty_games_at_once_finish_and_stay_apart() {
    let sandbox = Sandbox::new();
    let server = &Server::start(&sandbox, "--workers 3");
    thread::scope(|scope| {
        for number in 0..50 {
            scope.spawn(move || with_game!(GameName::ALL[number % 2], G => play_out::<G>(server, number as u64)));
        }
    });
}

#[test]
fn a_full_queue_refuses_and_a_visitor_who_leaves_frees_the_worker() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--workers 1 --queue 0");
    let status = || server.call("move", Some(json!({"player": {"kind": "net"}}).to_string())).0;
    let body = json!({"player": {"kind": "ab", "think_ms": 30_000}}).to_string();
    let request = format!(
        "POST /api/move HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    // Our own probe may be the one that has the place, so the visitor may need several tries.
    let visitors = std::iter::repeat_with(|| {
        let mut visitor = TcpStream::connect(&server.address).unwrap();
        visitor.write_all(request.as_bytes()).unwrap();
        visitor
    });
    let visitor = visitors.take(100).find(|_| (0..20).any(|_| status() == 503)).unwrap();
    server.post("position", json!({}));
    drop(visitor);
    // Far fewer tries than the search's own half minute would take.
    let is_free = (0..150).any(|_| {
        thread::sleep(std::time::Duration::from_millis(100));
        status() == 200
    });
    assert!(is_free);
}

#[test]
fn bad_requests_are_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 1 --save-dir outside"));
    let server = Server::start(&sandbox, "--save-dir runs");
    let outside = sandbox.path("outside/last.safetensors");
    let stalemate = "3k5/R8/9/9/9/9/9/9/9/4K4 b";
    for (route, body, status, reason) in [
        ("position", json!({"moves": ["h2e3"]}), 400, "not legal"),
        ("position", json!({"fen": "9/9 w"}), 400, "bad FEN"),
        ("position", json!({"game": "go"}), 422, "unknown variant"),
        ("position", json!({"moves": vec!["h2e2"; 2001]}), 400, "from 0 to 2000"),
        ("move", json!({"fen": stalemate, "player": {"kind": "ab"}}), 400, "stalemate"),
        ("move", json!({"player": {"kind": "ucci:sh"}}), 422, "unknown variant"),
        ("move", json!({"player": {"kind": "ab", "think_ms": 30_001}}), 400, "think_ms"),
        ("analyse", json!({"simulations": 20_001}), 400, "simulations"),
        ("analyse", json!({"checkpoint": "../outside/last"}), 404, "no xiangqi checkpoint"),
        ("analyse", json!({"checkpoint": outside}), 404, "no xiangqi checkpoint"),
        ("export", json!({"format": "xqf"}), 400, "pgn, cbf or jsonl"),
        ("import", json!("nothing"), 400, "no game record"),
        ("import", json!(" ".repeat(1 << 20)), 413, "limit"),
        ("nowhere", json!({}), 404, "no such page"),
    ] {
        let (actual, answer) = server.call(route, Some(body.to_string()));
        assert_eq!(actual, status, "{route}: {answer}");
        assert!(answer["error"].as_str().unwrap().contains(reason), "{route}: {answer}");
    }
    assert_eq!(server.call("log?run=../outside", None).0, 404);
}

#[test]
fn a_run_is_followed_and_played_and_never_written_to() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 3 --save-dir runs/one"));
    let server = Server::start(&sandbox, "--save-dir runs");
    let before = sandbox.files("runs");
    let run = json!(["one", "xiangqi", "ppo", "update", false]);
    let listed = server.get("runs")["runs"][0].clone();
    assert_eq!(fields(&listed, "id game kind counter freestyle"), run);
    let metrics = |after: &Value| {
        server.get(&format!("metrics?run=one&cursor={}", after["cursor"].as_str().unwrap_or("")))
    };
    let first = metrics(&Value::Null);
    let view = server.post("analyse", json!({"checkpoint": "one/last", "simulations": 20}));
    let rows = view["moves"].as_array().unwrap();
    assert_eq!(rows.iter().map(|row| row["visits"].as_u64().unwrap()).sum::<u64>(), 19);
    assert!(server.get("log?run=one")["text"].as_str().unwrap().contains("done; saved"));
    let game = server.get("games?run=one")["games"][0].clone();
    assert_eq!(game["reason"], "truncated");
    assert_eq!(server.post("position", game)["notation"].as_array().unwrap().len(), 20);
    assert_eq!(sandbox.files("runs"), before);

    sandbox.run("train ppo --resume --save-dir runs/one --updates 2");
    let more = metrics(&first);
    assert_eq!([&more["rows"][0]["update"], &more["reset"]], [&json!(3), &json!(false)]);
    let newer = server.post("analyse", json!({"checkpoint": "one/last", "simulations": 0}));
    assert_ne!(newer["value"], view["value"]);
    sandbox.run(&format!("{TINY} --updates 6 --save-dir runs/one"));
    assert_eq!(metrics(&more)["reset"], true);
    assert_ne!(server.get("runs")["runs"][0]["identity"], listed["identity"]);
}

#[test]
fn a_long_run_is_thinned_to_real_rows_and_their_ranges() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 1 --game renju --freestyle"));
    let row = |update: usize| {
        let elo = if update % 100 == 50 { json!(update) } else { Value::Null };
        let entropy = if update == 701 { 9 } else { update % 2 };
        format!(
            "{}\n",
            json!({"update": update, "plies": 10 * update, "entropy": entropy, "elo": elo})
        )
    };
    let write = |rows| {
        sandbox.write("runs/metrics.jsonl", (0..rows).map(row).collect::<String>() + "{\"upd")
    };
    let server = Server::start(&sandbox, "--save-dir runs");
    assert_eq!(server.get("runs")["runs"][0]["freestyle"], true);
    write(300);
    let first = server.get("series?run=.");
    assert_eq!(fields(&first, "rows stride"), json!([300, 2]));
    let again = format!("series?run=.&revision={}", first["revision"].as_str().unwrap());
    assert_eq!(server.get(&again), json!({"revision": first["revision"]}));

    write(1000);
    let series = &server.get(&again)["series"];
    assert_eq!(series["entropy"][175], json!([703.0, 7030.0, null, 1.0, 0.0, 9.0, 10.0]));
    assert_eq!(series["elo"].as_array().unwrap().len(), 10);
    let figures = &server.get("reading?run=.&axis=samples&x=7015")["figures"];
    assert_eq!(
        fields(figures, "entropy elo"),
        json!([[701.0, 7010.0, null, 9.0], [650.0, 6500.0, null, 650.0]])
    );
    write(5);
    assert_eq!(fields(&server.get(&again), "rows stride"), json!([5, 1]));
}

#[test]
fn what_is_imported_finds_its_game_and_comes_out_again() {
    let server = Server::start(&Sandbox::new(), "");
    let import =
        |query: &str, text: &str| server.call(&format!("import?{query}"), Some(text.to_owned())).1;
    let foul =
        "# Format: 1\n# Black: 甲\n# Foul: H8\n# Result: white\nG8\nA1\nI8\nA3\nH7\nA5\nH9\nA7\n";
    let mut record = import("", foul);
    record["format"] = "renju".into();
    assert_eq!(server.post("export", record)["text"], foul);

    let library = "[Event \"heading\"]\n*\n[Event \"a\"]\n1. h2e2 1/2-1/2\n1. h2e2 h9h5";
    let first = import("likely=renju", library);
    assert_eq!(
        fields(&first, "game index result tags games"),
        json!(["xiangqi", 1, "draw", [["Event", "a"]], 3])
    );
    assert_eq!(import("game=renju", "h3e3")["moves"], json!(["H3", "E3"]));
    assert_eq!(first["entries"][2]["code"], "illegal");
    assert_eq!(fields(&import("index=2", library), "code ply move"), json!(["illegal", 2, "h9h5"]));
    assert_eq!(import("", "3k5/9/9/9/9/9/9/9/9/R3K4 w moves a0a5")["moves"], json!(["a0a5"]));
}

#[test]
fn a_move_is_reviewed_and_a_rung_plays() {
    let server = Server::start(&Sandbox::new(), "");
    let line = json!({"fen": "3k4c/R8/9/9/9/9/9/9/8R/4K4 w", "moves": ["i1i9"], "ply": 1});
    assert_eq!(fields(&server.post("review", line), "move loss after"), json!(["i1i9", 0.0, 1.0]));
    let rungs = server.get("info")["ladder"]["renju"].as_array().unwrap().len();
    let ask = |rung: usize| json!({"game": "renju", "player": {"kind": "rung", "rung": rung}});
    assert!(server.post("move", ask(1))["move"].is_string());
    assert_eq!(server.call("move", Some(ask(rungs).to_string())).0, 400);
}

#[test]
fn strangers_are_refused_and_the_idle_dropped() {
    let server = Server::start(&Sandbox::new(), "--allow-host xq.example --idle-timeout 1");
    // It returns only once the server has closed the connection.
    let converse = |request: &str| {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        stream.write_all(request.replace('\n', "\r\n").as_bytes()).unwrap();
        std::io::read_to_string(stream).unwrap()
    };
    let post =
        "POST /api/import HTTP/1.1\nHost: localhost\nContent-Type: text/plain\nContent-Length: 4";
    thread::scope(|scope| {
        for (request, status) in [
            ("GET /api/runs HTTP/1.1\nHost: xq.example:1\n\n".to_owned(), "200"),
            ("GET /api/runs HTTP/1.1\nHost: other.example\n\n".to_owned(), "403"),
            (format!("{post}\n\nh2e2"), "200"),
            (format!("{post}\nOrigin: http://other.example\n\nh2e2"), "403"),
            (format!("{post}\n\nh2"), "408"),
            (String::new(), ""),
        ] {
            scope.spawn(move || {
                assert_eq!(converse(&request).get(9..12).unwrap_or(""), status, "{request}")
            });
        }
    });
}

#[test]
fn a_game_is_learned_at_its_end_and_forgotten_on_undo() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let opening = json!({"moves": ["h2e2"], "player": {"kind": "ab", "knowledge": true}});
    assert_eq!(server.post("move", opening)["from_book"], true);
    for (resigned, games) in [(Some("black"), 1), (None, 0)] {
        let game = json!({"id": "a", "moves": ["h2e2"], "resigned": resigned});
        assert_eq!(server.post("learn", game)["learned"], games == 1);
        assert_eq!(sandbox.json("experience list")["library"]["games"], games);
    }
}

#[test]
#[cfg(feature = "stand-in")]
fn a_card_answers_as_the_cpu_does() {
    let sandbox = crate::card::with_cards(Sandbox::new(), 2);
    let [on_card, on_cpu] = ["cuda:1", "cpu"].map(|device| {
        let server = Server::start(&sandbox, &format!("--device {device}"));
        server.post("analyse", json!({"simulations": 2}))["value"].as_f64().unwrap()
    });
    assert!((on_card - on_cpu).abs() < 1e-4, "{on_card} {on_cpu}");
}
