#!/usr/bin/env bash
# Start or stop a standalone Spark cluster on loopback, from the pip install: a master and two workers.
#   scripts/local_cluster.sh start|stop [FOLDER]
# FOLDER (default .cluster) gets the logs, the workers' files and the process ids.
set -euo pipefail
folder=$(realpath "${2:-.cluster}")
port=${PATMINE_CLUSTER_PORT:-7077}

launch() {
    local name=$1 class=$2 host=$3
    shift 3
    (cd "$folder" && exec spark-class "org.apache.spark.deploy.$class" --host "$host" --webui-port 0 "$@") \
        </dev/null >"$folder/$name.log" 2>&1 &
    echo $! >"$folder/$name.pid"
}

stop() {
    for file in "$folder"/*.pid; do
        # The id may have passed to another program since it was written.
        if [[ -f $file ]] && ps -o args= -p "$(<"$file")" | grep -q org.apache.spark.deploy; then
            kill "$(<"$file")"
        fi
        rm -f "$file"
    done
}

start() {
    if [[ -f $folder/master.pid ]]; then
        echo "A cluster was started in $folder. Stop it first." >&2
        exit 2
    fi
    mkdir -p "$folder"
    export SPARK_LOCAL_IP=127.0.0.1 SPARK_DAEMON_MEMORY=512m SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false
    launch master master.Master 127.0.0.1 --port "$port"
    # Spark speculates only on another host, so the workers call loopback by different names.
    for worker in worker1:127.0.0.1 worker2:localhost; do
        launch "${worker%:*}" worker.Worker "${worker#*:}" --cores 1 --memory 2g \
            --work-dir "$folder/${worker%:*}" "spark://127.0.0.1:$port"
    done
    for _ in $(seq 90); do
        if [[ $(grep -c "Registering worker" "$folder/master.log") -ge 2 ]]; then
            echo "spark://127.0.0.1:$port"
            return
        fi
        sleep 1
    done
    stop
    echo "The cluster did not start. See the logs in $folder." >&2
    exit 1
}

case ${1:-} in
    start | stop) "$1" ;;
    *) echo "Usage: $0 start|stop [FOLDER]" >&2; exit 2 ;;
esac
