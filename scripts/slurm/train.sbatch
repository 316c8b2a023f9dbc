#!/usr/bin/env bash
# Trains with one rank for each GPU. Two minutes before its time is up the job saves, and queues
# itself again to resume.
#
#   sbatch scripts/slurm/train.sbatch RUN ppo
#   sbatch --nodes=4 scripts/slurm/train.sbatch RUN sl --records DIR
#
# RUN must be on a file system that all nodes share. XQRL names a binary that has MPI and CUDA.
#
#SBATCH --job-name=xqrl
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=12
#SBATCH --time=24:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

run=${1:?name a run folder} kind=${2:?name ppo, zero or sl}
flags=("${@:3}")
# The run has its own settings, and `--updates` or `--epochs` again would mean that many more.
if ((${SLURM_RESTART_COUNT:-0} > 0)) && [[ -e $run/last.safetensors ]]; then
    flags=(--resume)
fi

status=0
srun --mpi="${XQRL_SLURM_MPI:-pmix}" --wait=20 --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "${XQRL:-xqrl}" train "$kind" --save-dir "$run" --threads "$SLURM_CPUS_PER_TASK" "${flags[@]}" ||
    status=$?

# 130 is an interruption, after saving. A job that was cancelled does not get this far.
if ((status == 130)); then
    exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
