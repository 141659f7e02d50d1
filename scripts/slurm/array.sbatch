#!/usr/bin/env bash
# One shard of a job. submit-array submits it, as: array.sbatch N FOLDER COMMAND...
#SBATCH --job-name=weightscape-shard
#SBATCH --time=04:00:00
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@120

count=$1 folder=$2
shift 2
srun --ntasks=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" "${WEIGHTSCAPE:-weightscape}" "$@" \
  --shard "$SLURM_ARRAY_TASK_ID/$count" -o "$folder/$SLURM_ARRAY_TASK_ID.h5"
status=$?
if ((status == 75)); then
  exec scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
