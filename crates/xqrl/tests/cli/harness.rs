use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use xqrl_games::Game;
use xqrl_games::xiangqi::{RED, Xiangqi};
use xqrl_records::{GameResult, Record};

/// A run that takes a few milliseconds an update, and has every moving part.
pub const TINY: &str = "train ppo --device cpu --threads 2 --blocks 1 --filters 8 --n-env 8 --steps 8 \
    --max-game-plies 20 --ppo-batch 8 --pool-every 1 --pool-size 2 --pool-share 0.5 --eval-every 2 \
    --eval-games 2 --save-every 2 --random-action-prob 0.1";

/// The same with search. Every second game that is behind resigns.
pub const TINY_ZERO: &str = "train zero --device cpu --threads 2 --blocks 1 --filters 8 --n-env 7 --steps 4 \
    --max-game-plies 10 --sims 4 --window 20 --batch-size 8 --resign-value 0 --resign-check-share 0.5 \
    --eval-every 2 --eval-games 2 --save-every 2";

/// The same for supervised learning, on the games of [`Sandbox::with_games`].
pub const TINY_SL: &str = "train sl --cbf-root games --device cpu --threads 2 --blocks 1 --filters 8 \
    --batch-size 64 --train-ratio 0.8 --warmup-steps 5";

/// An empty working directory.
pub struct Sandbox {
    folder: TempDir,
    /// For the commands that run in it.
    pub environment: Vec<(&'static str, OsString)>,
}

/// What a command did.
pub struct Done {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Done {
    /// Checks that the command ended with `status`, and named `cause`.
    #[track_caller]
    pub fn assert_ended(&self, status: i32, cause: &str) {
        let Done { status: actual, stderr, .. } = self;
        assert!(*actual == status && stderr.contains(cause), "{cause}: status {actual}, {stderr}");
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox { folder: tempfile::tempdir().unwrap(), environment: Vec::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        xqrl_run::write_atomically(&self.path(name), bytes.as_ref()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Compiles C into a shared library here, and returns its path.
    #[cfg(target_os = "linux")]
    pub fn library(&self, name: &str, source: &str) -> OsString {
        let mut compile = Command::new("cc");
        compile.args(["-shared", "-fPIC", "-xc", "-", "-o"]).arg(self.path(name));
        finish(&mut compile, source.as_bytes()).assert_ended(0, "");
        self.path(name).into()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xqrl"));
        command.args(arguments.split_whitespace()).current_dir(self.path(""));
        command.env("XQRL_HOME", self.path("home")).envs(self.environment.clone());
        command
    }

    pub fn feed(&self, arguments: &str, stdin: &[u8]) -> Done {
        finish(&mut self.command(arguments), stdin)
    }

    /// The lines of JSON that a command answers `input` with.
    pub fn answers(&self, arguments: &str, input: impl AsRef<[u8]>) -> Vec<Value> {
        json_lines(&self.feed(arguments, input.as_ref()).stdout)
    }

    /// Runs a command that can write no file of more than so many blocks.
    #[cfg(unix)]
    pub fn with_file_limit(&self, blocks: u32, arguments: &str) -> Done {
        let script = format!(r#"ulimit -f {blocks}; exec "$0" {arguments}"#);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_xqrl")]).current_dir(self.path(""));
        finish(&mut shell, b"")
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Done {
        let done = self.feed(arguments, b"");
        assert_eq!(done.status, 0, "{arguments}: {}", done.stderr);
        done
    }

    /// Runs a command that must end with `status`, and name `cause`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, status: i32, cause: &str) {
        self.feed(arguments, b"").assert_ended(status, cause);
    }

    /// Runs a command that must succeed, and log `part`.
    #[track_caller]
    pub fn logs(&self, arguments: &str, part: &str) {
        self.feed(arguments, b"").assert_ended(0, part);
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).stdout).unwrap()
    }

    #[track_caller]
    pub fn inspect(&self, checkpoint: &str) -> Value {
        self.json(&format!("inspect {checkpoint}.safetensors"))
    }

    /// The hash of a run's last weights.
    #[track_caller]
    pub fn weights(&self, run: &str) -> Value {
        self.inspect(&format!("{run}/last"))["weights_sha256"].clone()
    }

    /// One key of each row of a run's metrics.
    pub fn metrics(&self, run: &str, key: &str) -> Vec<Value> {
        let rows = json_lines(&self.read(&format!("{run}/metrics.jsonl")));
        rows.iter().map(|row| row[key].clone()).collect()
    }

    /// The same for a key that is a number in every row.
    pub fn numbers(&self, run: &str, key: &str) -> Vec<f64> {
        self.metrics(run, key).iter().map(|number| number.as_f64().unwrap()).collect()
    }

    /// Every file under a folder, with its contents.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        fn collect(root: &Path, folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    collect(root, &path, files);
                } else {
                    let name = path.strip_prefix(root).unwrap().to_owned();
                    files.insert(name, fs::read(&path).unwrap());
                }
            }
        }
        let mut files = BTreeMap::new();
        collect(&self.path(folder), &self.path(folder), &mut files);
        files
    }

    /// One with forty random games of 30 plies in `games/`: each third has no result.
    pub fn with_games() -> Sandbox {
        let sandbox = Sandbox::new();
        for number in 0..40 {
            let mut game = Xiangqi::new(Default::default());
            for ply in 0..30 {
                let legal = game.legal_moves();
                game.play(legal[(number * (ply + 1) + ply * ply) % legal.len()]);
            }
            let mut record = Record::of(&game);
            record.result =
                [GameResult::Win(RED), GameResult::Draw, GameResult::Unknown][number % 3];
            sandbox.write(&format!("games/{number}.cbf"), xqrl_records::to_cbf(&record));
        }
        sandbox
    }

    /// Copies a folder or a file of `tests/golden` here.
    pub fn copy_golden(&self, name: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden").join(name);
        if source.is_file() {
            return self.write(name, fs::read(source).unwrap());
        }
        for (path, bytes) in self.files(source.to_str().unwrap()) {
            self.write(&format!("{name}/{}", path.display()), bytes);
        }
    }
}

pub fn finish(command: &mut Command, stdin: &[u8]) -> Done {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    let stdin = stdin.to_vec();
    let feeder = std::thread::spawn(move || drop(pipe.write_all(&stdin)));
    let output = child.wait_with_output().unwrap();
    feeder.join().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!stderr.contains("panicked"), "{stderr}");
    Done { status: output.status.code().unwrap(), stdout, stderr }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The devices that this build can test on any machine.
pub fn devices() -> &'static [&'static str] {
    if cfg!(feature = "tch") { &["cpu", "tch-cpu"] } else { &["cpu"] }
}

/// Each of [`devices`] with each arch.
pub fn devices_and_arches() -> impl Iterator<Item = (&'static str, &'static str)> {
    devices().iter().flat_map(|&device| [(device, "default"), (device, "classic")])
}

/// A path in the outside test data.
pub fn test_data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("XQRL_DATA").expect("XQRL_DATA names the test data")).join(name)
}

/// Checks `predict` against lines that hold a position and the expected answer.
pub fn assert_predicts(sandbox: &Sandbox, checkpoint: &str, expected: &str) {
    let expected = json_lines(expected);
    let position = |line: &Value| json!({"fen": line["fen"], "moves": line.get("played").unwrap_or(&json!([]))});
    let input: String = expected.iter().map(|line| format!("{}\n", position(line))).collect();
    for device in devices() {
        let predict = format!("predict --checkpoint {checkpoint} --device {device}");
        let done = sandbox.feed(&predict, input.as_bytes());
        let answers = json_lines(&done.stdout);
        assert_eq!(answers.len(), expected.len(), "{}", done.stderr);
        for (answer, expected) in answers.iter().zip(&expected) {
            let numbers = |line: &Value| {
                let numbers = line["policy"].as_array().unwrap().iter().chain([&line["value"]]);
                numbers.map(|number| number.as_f64().unwrap()).collect::<Vec<_>>()
            };
            let actual = numbers(answer);
            let wanted = numbers(expected);
            assert_eq!((&answer["moves"], actual.len()), (&expected["moves"], wanted.len()));
            let is_close = actual.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-4);
            assert!(is_close, "{device}: {answer} {expected}");
        }
    }
}
