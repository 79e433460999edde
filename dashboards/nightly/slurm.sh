#!/usr/bin/env bash
# A nightly job on Slurm: an array job runs the shards, and a second job then merges them, checks
# the history and writes the page. The arguments go to gemmbench:
#
#   slurm.sh --backend rocm --catalog gemma
#
# sbatch takes its own options from SBATCH_PARTITION, SBATCH_GRES, SBATCH_TIMELIMIT and so on.
set -euo pipefail
shopt -s nullglob

gemmbench=${GEMMBENCH:-gemmbench}
shards=${SHARDS:-4}
folder=${FOLDER:-$PWD/nightly} # every node must see it

case ${NIGHTLY_STEP-} in
  '')
    mkdir -p "$folder"
    NIGHT=$(mktemp --directory "$folder/$(date +%F).XXXX")
    export NIGHT
    # A whole node for each shard, since nothing may run beside a timed kernel.
    array=$(NIGHTLY_STEP=shard sbatch --parsable --array="1-$shards" --exclusive --export=ALL \
      --job-name=gemmbench --output="$NIGHT/shard-%a.log" "$0" "$@")
    NIGHTLY_STEP=report sbatch --dependency="afterany:${array%%;*}" --export=ALL \
      --job-name=gemmbench-report --output="$NIGHT/report.log" "$0"
    ;;
  shard)
    # With --resume, a job that Slurm requeues repeats nothing. The label keeps it from resuming
    # what was killed on another night.
    "$gemmbench" "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --resume \
      --label "night=${NIGHT##*/}" --output "$NIGHT/shard-$SLURM_ARRAY_TASK_ID.json"
    ;;
  report)
    status=0
    "$gemmbench" report "$NIGHT"/shard-*.json --history "$folder/history.db" \
      --output "$NIGHT/run.json" --output "$NIGHT/tracker.md" || status=$?
    "$gemmbench" history check "$folder/history.db" --output "$NIGHT/summary.md" || status=$?
    "$gemmbench" dashboard "$folder/history.db" --output "$folder/index.html" || status=$?
    exit "$status"
    ;;
esac
