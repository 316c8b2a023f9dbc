//! Choosing what a net is told, and looking at it.

use serde_json::json;

use crate::harness::{Sandbox, TINY, TINY_SL};

#[test]
fn a_new_net_is_tactical_unless_a_flag_or_its_arch_says_otherwise() {
    let sandbox = Sandbox::with_games();
    for train in [format!("{TINY} --updates 1"), format!("{TINY_SL} --epochs 1")] {
        for (flags, encoding) in
            [("", "tactical"), ("--arch classic", "planes"), ("--encoding planes", "planes")]
        {
            sandbox.run(&format!("{train} {flags}"));
            assert_eq!(sandbox.inspect("runs/last")["encoding"], encoding, "{train} {flags}");
        }
        let onward = format!("{train} --checkpoint runs/last.safetensors --save-dir onward");
        sandbox.run(&onward);
        assert_eq!(sandbox.inspect("onward/last")["encoding"], "planes");
        sandbox.refuses(&format!("{onward} --encoding tactical"), 2, "planes");
        let classic = format!("{train} --arch classic --encoding tactical");
        sandbox.refuses(&classic, 2, "cannot read `tactical`");
        sandbox.refuses(&format!("{train} --encoding tactics"), 2, "tactical");
    }
}

#[test]
fn only_tactical_tells_a_repeated_position_from_a_new_one() {
    let sandbox = Sandbox::new();
    let lines = b"{}\n{\"moves\": [\"b0c2\", \"b9c7\", \"c2b0\", \"c7b9\"]}\n";
    let [planes, tactical] = ["planes", "tactical"]
        .map(|encoding| sandbox.answers(&format!("encode --encoding {encoding}"), lines));
    assert_eq!(planes[0], planes[1]);
    assert_eq!(planes[0]["planes"], tactical[1]["planes"]);
    assert_eq!(planes[0]["planes"][3][9], json!([0, 0, 0, 0, 1, 0, 0, 0, 0]));
    let [new, repeated] = [0, 1].map(|line| &tactical[line]["slot_features"]);
    let differing = (0..44).filter(|&slot| new[slot] != repeated[slot]);
    let differing: Vec<_> = differing.map(|slot| &tactical[0]["moves"][slot]).collect();
    assert_eq!(differing, ["b0c2"]);
}

#[test]
fn the_environments_benchmark_gives_the_cost_of_the_features() {
    let sandbox = Sandbox::new();
    let [planes, tactical] = ["planes", "tactical"].map(|encoding| {
        sandbox.json(&format!("bench env --n-env 8 --seconds 0 --threads 1 --encoding {encoding}"))
    });
    assert_eq!(planes["features_us"], 0.0);
    let [with, without, cost] = ["plies_per_s", "planes_plies_per_s", "features_us"]
        .map(|key| tactical[key].as_f64().unwrap());
    assert!((1e6 / with - 1e6 / without - cost).abs() < 0.01, "{tactical}");
}
