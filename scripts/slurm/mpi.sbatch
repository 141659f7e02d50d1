#!/usr/bin/env bash
# Several nodes on one output, with a rank for each GPU. It queues itself again until it is finished.
#   sbatch --nodes=4 mpi.sbatch map STUDY.toml -o MAP.h5
#SBATCH --job-name=weightscape
#SBATCH --time=04:00:00
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --gpus-per-node=4
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=USR1@120

# `srun --mpi=list` shows what the site offers. Keep srun: Slurm warns job steps, and mpirun is not one, so under
# it the job would run out of time and not be queued again. --wait ends the job if a rank dies.
srun --mpi="${WEIGHTSCAPE_PMI:-pmix}" --wait=120 --cpus-per-task="$SLURM_CPUS_PER_TASK" "${WEIGHTSCAPE:-weightscape}" "$@"
status=$?
if ((status == 75)); then
  exec scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
