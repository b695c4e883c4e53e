#!/bin/bash
# Usage: sbatch examples/cluster/slurm.sbatch python train.py
# Not tested under Slurm. cudaaudit and the working directory must be on a shared file system.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
set -u

traces=traces-$SLURM_JOB_ID
mkdir -p "$traces"

# A file for each process: appends from several hosts to one NFS file can overwrite each other.
srun cudaaudit run --trace "$traces/%h-%p.jsonl" -- "$@"
status=$?

cudaaudit report "$traces"/*.jsonl
exit "$status"
