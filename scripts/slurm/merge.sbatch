#!/usr/bin/env bash
# Joins an array's shards. submit-array submits it, as: merge.sbatch FOLDER WHOLE.h5
#SBATCH --job-name=weightscape-merge
#SBATCH --time=01:00:00
#SBATCH --cpus-per-task=1

exec "${WEIGHTSCAPE:-weightscape}" merge "$1"/*.h5 -o "$2"
