#!/usr/bin/env bash
# usage: mpi_hosts_test.sh PROGRAM_FOLDER
#
# Runs gprelm-mpi over TCP on three hosts. Each is a network namespace with a name and files of its
# own, inside namespaces that end with this test. It is skipped where those cannot be made.
set -euo pipefail

fail() {
  echo "$*" >&2
  exit 1
}

if [[ $1 == on ]]; then
  # Open MPI calls this in place of ssh: on HOST COMMAND...
  exec ip netns exec "$2" unshare --uts --ipc sh -c \
    "hostname $2 && mount --bind /run/$2 /run/work && cd /run/work && ${*:3}"
elif [[ $1 != inside ]]; then
  sandbox=(unshare --map-root-user --net --uts --pid --fork --mount-proc --kill-child)
  PATH=$1:$PATH:/usr/sbin
  "${sandbox[@]}" ip link add probe type veth peer name probe-end || exit 77
  exec "${sandbox[@]}" "$0" inside
fi

hosts=(host1 host2 host3)
mount -t tmpfs tmpfs /run
mkdir /run/work /run/temporary
echo "127.0.0.1 localhost" >/run/names
mount --bind /run/names /etc/hosts
ip link add switch type bridge
ip link set switch up
for host in "${hosts[@]}"; do
  mkdir "/run/$host"
  echo "10.0.0.${host#host} $host" >>/run/names
  ip netns add "$host"
  ip link add "to-$host" master switch up type veth peer name eth0 netns "$host"
  ip -n "$host" address add "10.0.0.${host#host}/24" dev eth0
  ip -n "$host" link set eth0 up
  ip -n "$host" link set lo up
done
first=/run/${hosts[0]}

# The first names are Open MPI 4's, the second 5's.
export OMPI_MCA_plm_rsh_agent="$0 on" PRTE_MCA_plm_ssh_agent="$0 on" TMPDIR=/run/temporary
options="--layer random --hidden 30 --sigma 0.01 -o model.gprelm"
fit_on_hosts() {
  "$0" on "${hosts[0]}" timeout 100 mpirun --allow-run-as-root --bind-to none \
    --mca pml ob1 --mca btl self,tcp --host "$(IFS=, && echo "${hosts[*]}")" \
    gprelm-mpi fit 0.csv 1.csv 2.csv "$options"
}

# Each shard exists only on its rank's host.
for rank in 0 1 2; do
  gprelm generate friedman --rows $((500 + 4000 * rank)) --seed $rank -o "/run/${hosts[rank]}/$rank.csv"
done
fit_on_hosts
cd /run/temporary
# shellcheck disable=SC2086  # The options are several words.
gprelm fit /run/host?/?.csv $options
paste -d, <(gprelm predict model.gprelm "$first/0.csv") <(gprelm predict "$first"/{model.gprelm,0.csv}) |
  awk -F, 'NR > 1 && ($1 - $6) ^ 2 + ($4 - $9) ^ 2 < 1e-10 { alike++ } END { exit alike != 500 }' ||
  fail "Three hosts and one give different models"
cp "$first/model.gprelm" earlier.gprelm

# processes_on HOST PATTERN: those that live, and whose name matches.
processes_on() {
  local process
  for process in $(ip netns pids "$1"); do
    ! grep -qsE "$2" "/proc/$process/comm" || echo "$process"
  done
}

# dies RANK PATTERN. The rank's file becomes a pipe, so that it is killed while it reads.
dies() {
  local host=${hosts[$1]} status=0 victims
  mv "/run/$host/$1.csv" shard
  mkfifo "/run/$host/$1.csv"
  fit_on_hosts &
  local job=$!
  exec 3>"/run/$host/$1.csv"
  mapfile -t victims < <(processes_on "$host" "$2")
  kill -KILL "${victims[@]}"
  wait $job || status=$?
  exec 3>&-
  mv shard "/run/$host/$1.csv"

  ((status != 124)) || fail "With rank $1 dead, the run hangs"
  # Open MPI 5 ends with status 0 when it has lost a daemon.
  [[ $status != 0 || $2 != gprelm-mpi ]] || fail "With rank $1 dead, mpirun reports success"
  cmp earlier.gprelm "$first/model.gprelm"
  [[ $(ls -A "$first") == $'0.csv\nmodel.gprelm' ]] || fail "Files were left: $(ls -A "$first")"
  for host in "${hosts[@]}"; do
    for _ in {1..100}; do
      [[ -n $(processes_on "$host" gprelm-mpi) ]] || break
      sleep 0.2
    done
    [[ -z $(processes_on "$host" gprelm-mpi) ]] || fail "A rank lives on, on $host"
  done
}
dies 2 gprelm-mpi
dies 0 gprelm-mpi
dies 1 . # MPI's own daemon too.
