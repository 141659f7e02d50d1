#!/usr/bin/env bash
# One node. Shortly before its time is up the job saves its work and queues itself again, until it is finished.
#   sbatch requeue.sbatch map STUDY.toml -o MAP.h5
#SBATCH --job-name=weightscape
#SBATCH --time=04:00:00
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@120

# Do not add --restart here, or each run would discard the last.
srun --ntasks=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" "${WEIGHTSCAPE:-weightscape}" "$@"
status=$?
if ((status == 75)); then
  exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
