#!/usr/bin/env bash
# Run a command beside a one-node Slurm, and stop the Slurm afterwards. Needs root and Debian's packages.
# Private namespaces give it only a loopback network, its own /etc/slurm, and no process that outlives this script.
set -euo pipefail

if [ -z "${FITBOOK_SLURM_DIR:-}" ]; then
  if ! command -v slurmctld >/dev/null || ! command -v ip >/dev/null; then
    echo "Install Slurm first: apt-get install slurmctld slurmd slurm-client munge iproute2" >&2
    exit 2
  fi
  FITBOOK_SLURM_DIR=$(mktemp -d)
  export FITBOOK_SLURM_DIR
  trap 'rm -rf "$FITBOOK_SLURM_DIR"' EXIT
  unshare --net --mount --uts --pid --fork --mount-proc --kill-child "$0" "$@"
  exit
fi

dir=$FITBOOK_SLURM_DIR
chmod 755 "$dir"
mkdir "$dir/state" "$dir/spool"
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo
# The plugin drops SLURM_CONF before srun, so the file must be in its usual place.
mount -t tmpfs none /etc/slurm
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=fitbook
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF

trap 'cat "$dir"/*.pid | xargs kill' EXIT
mungekey --create --keyfile "$dir/munge.key"
munged --key-file "$dir/munge.key" --socket "$dir/munge.sock" --pid-file "$dir/munged.pid" \
  --log-file "$dir/munged.log" --seed-file "$dir/munge.seed"
slurmctld
slurmd
for _ in $(seq 60); do
  if [ "$(sinfo --noheader --format %T)" = idle ]; then
    "$@"
    exit
  fi
  sleep 1
done
cat "$dir"/*.log >&2
exit 1
