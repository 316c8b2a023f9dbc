//! Each mistake gets a message that names it, and changes no file.

use std::fs;

use crate::harness::{Sandbox, TINY};

#[test]
fn bad_requests_are_refused_before_the_run_folder_changes() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --updates 1 --average-updates 1"));
    let good = fs::read(sandbox.path("runs/last.safetensors")).unwrap();
    let with = |from: &[u8], to: &[u8]| {
        let at = good.windows(from.len()).position(|window| window == from).unwrap();
        [&good[..at], to, &good[at + from.len()..]].concat()
    };
    let mut flipped = good.clone();
    flipped[good.len() / 4] ^= 1;
    sandbox.write("flipped", flipped);
    sandbox.write("truncated", &good[..good.len() / 2]);
    sandbox.write("headless", &good[..100]);
    sandbox.write("empty", "");
    sandbox.write("text", "This is not a checkpoint.");
    sandbox.write("foreign", b"\x02\0\0\0\0\0\0\0{}");
    sandbox.write("broken.pt", b"PK\x03\x04 and no more");
    sandbox.write("newer", with(br#"{\"format\":2"#, br#"{\"format\":3"#));
    sandbox.write("shapeless", with(br#"\"rows\":10"#, br#"\"rows\":0 "#));
    sandbox
        .write("renju", with(br#"\"game\":\"xiangqi\",\"rows"#, br#"\"game\":\"renju\"  ,\"rows"#));
    sandbox.write("typo.toml", "n_envs = 4");
    sandbox.write("sl.toml", "epochs = 4");
    sandbox.write("long", format!("\n{}", "x".repeat(2 << 20)));
    sandbox.write("nan.toml", "lr = nan");
    sandbox.write("newer.toml", "format = 2");

    let before = sandbox.files("");
    for (flags, cause) in [
        ("--checkpoint truncated", "truncated"),
        ("--resume headless", "truncated"),
        ("--checkpoint empty", "truncated"),
        ("--checkpoint flipped", "do not match their SHA-256"),
        ("--checkpoint text", "not an xqrl checkpoint"),
        ("--checkpoint foreign", "has no xqrl metadata"),
        ("--checkpoint broken.pt", "truncated"),
        ("--checkpoint newer", "format 3"),
        ("--checkpoint shapeless", "impossible net"),
        ("--checkpoint renju", "impossible net"),
        ("--checkpoint bundled:renju --game xiangqi", "renju"),
        ("--checkpoint runs", "it is a folder"),
        ("--checkpoint missing", "cannot load missing"),
        ("--resume runs/last.pt", "no such file; did you mean runs/last.safetensors?"),
        ("--eval-opponent runs/last.pt", "did you mean runs/last.safetensors?"),
        ("--epochs 2", "belongs to `train sl`; `train ppo` uses --updates and --ppo-epochs"),
        ("--cbf-root=games", "belongs to `train sl`; `train ppo` lists its own"),
        ("--config sl.toml", "`train ppo` uses `updates` and `ppo_epochs`"),
        ("--config long", "long: line 2 is longer than the limit of 1 MB"),
        ("--device 1", "use --device cuda:1"),
        ("--device gpu", "use --device cuda:0"),
        ("--device 0,1", "use --device cuda:0, and mpirun"),
        ("--resume --save-dir nowhere", "no such file"),
        ("--resume --filters 9", "has filters = 8"),
        ("--n-env 0", "--n-env: expected a whole number from 1"),
        ("--steps -3", "--steps"),
        ("--lr nan", "--lr: expected a number"),
        ("--ppo-batch most", "or `all`"),
        ("--time-limit soon", "--time-limit"),
        ("--arch big", "classic"),
        ("--n-env 1e12", "not enough memory"),
        ("--steps 1e12 --n-env 1e12", "not enough memory"),
        ("--filters 1e9 --blocks 1e9", "not enough memory"),
        ("--config typo.toml", "unknown setting `n_envs`; did you mean `n_env`?"),
        ("--config nan.toml", "nan.toml: lr: expected a number"),
        ("--config newer.toml", "format 2"),
        ("--config text", "text: TOML parse error"),
        ("--openings text", "line 1"),
        ("--device cuda:99", "scripts/build-torch cuda"),
        ("--gpu 99", "scripts/build-torch cuda"),
        ("--device cpu --precision bf16", "bf16 needs"),
    ] {
        sandbox.refuses(&format!("train ppo {flags}"), 2, cause);
    }
    let long = "long: line 2 is longer than the limit of 1 MB";
    for (command, cause) in [
        ("train sl --updates 2", "belongs to `train ppo`; `train sl` uses --epochs"),
        ("predict --device 0", "use --device cuda:0"),
        ("inspect runs/last", "did you mean runs/last.safetensors?"),
        ("inspect bundled:humane", "and bundled:human"),
        ("match greedy runs/lost.safetensors", "cannot load runs/lost.safetensors"),
        ("export runs/best.safetensors runs/last.safetensors", "is not an earlier export"),
        ("train sl --labels long", long),
        ("records check --manifest long", long),
        ("match ab greedy --book long", long),
        ("match random greedy --openings long", long),
    ] {
        sandbox.refuses(command, 2, cause);
    }
    sandbox.refuses("train ppo --log-file text/log", 1, "cannot open the log");
    assert!(sandbox.files("") == before);
}

#[test]
fn a_diverging_run_stops_with_its_last_good_checkpoint() {
    let sandbox = Sandbox::new();
    let train = format!("{TINY} --blocks 4 --lr 1e6 --target-kl 0 --updates 50");
    sandbox.refuses(&train, 1, "training diverged");
    // Loading checks that every number is finite.
    let updates = sandbox.inspect("runs/last")["update"].as_i64().unwrap() + 1;
    assert_eq!(sandbox.metrics("runs", "update").len() as i64, updates);
}

#[test]
#[cfg(unix)]
fn a_file_size_limit_is_a_write_error() {
    let sandbox = Sandbox::new();
    sandbox.with_file_limit(1, "export bundled:human out").assert_ended(1, "out: File too large");
    assert!(sandbox.files("").is_empty());
}
