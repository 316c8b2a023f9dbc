# %% [markdown]
# Reads a run's metrics and queries its net: `python explore_run.py [RUN]`, or cell by cell in an
# editor that knows `# %%`. If the run does not exist, a small one is trained first.

# %%
import json
import sys
from pathlib import Path

import xqrl

# A notebook's own arguments start with a hyphen.
run = Path(sys.argv[1] if sys.argv[1:] and not sys.argv[1].startswith("-") else "runs/example")
if not run.exists():
    xqrl.train("ppo", save_dir=run, preset="cpu", n_env=16, updates=5, eval_games=4)

# %% One row for each update. `pandas.read_json(path, lines=True)` reads them too.
rows = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
for row in rows[-10:]:
    print(
        {key: row[key] for key in ("update", "epoch", "plies", "entropy", "val_top1") if key in row}
    )

# %% The net's five favourite first moves.
net = xqrl.Net.load(run / "last.safetensors")
prediction = net.predict()
for slot in prediction.policy.argsort()[::-1][:5]:
    print(f"{prediction.moves[slot]}  {prediction.policy[slot]:.1%}")

# %% A game against `greedy`, and the net's value of each position for the side to move.
(record,) = xqrl.match(net, "greedy", net.game, games=1).records
positions = [
    xqrl.Game(net.game, record.fen, record.moves[:ply]) for ply in range(len(record.moves))
]
print(record, [round(answer.value, 2) for answer in net.predict_batch(positions)])
print(positions[-1])
