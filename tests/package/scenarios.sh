#!/bin/bash
# What scripts/check-package runs inside its scratch root: scenarios.sh install|upgrade SQL_PORT CLUSTER_PORT HTTP_PORT
set -euo pipefail
[ -f /check/new.deb ] || { echo "run scripts/check-package instead" >&2 && exit 2; }
sql_port=$2 cluster_port=$3 http_port=$4
export DEBIAN_FRONTEND=noninteractive PGPASSWORD=secret
trap '[ $? -eq 0 ] || tail -n 20 /var/log/check.log /var/log/skein-*.log' EXIT

# With no terminal, so that a question from dpkg is a failure, as in an unattended upgrade.
apt() {
    apt-get -y --no-install-recommends "$@" </dev/null >>/var/log/check.log 2>&1
}

sql() {
    psql --no-psqlrc -qAt -v ON_ERROR_STOP=1 "host=127.0.0.1 port=$sql_port user=ada dbname=skein" "${@/#/-c}"
}

# expect WHAT WANTED FOUND
expect() {
    [ "$2" = "$3" ] || { echo "FAILED: $1: expected '$2', found '$3'" >&2 && exit 1; }
    echo "ok: $1"
}

running_services() {
    local role
    for role in coordinator worker; do
        ! systemctl is-active "skein-$role" || printf '%s ' "$role"
    done
}

wait_for_worker() {
    local deadline=$((SECONDS + 60))
    until [ "$(sql "select count(*) from skein.workers where state = 'up'" 2>/dev/null)" = 1 ]; do
        [ $SECONDS -lt $deadline ] || { echo "FAILED: no worker came up" >&2 && exit 1; }
        sleep 0.2
    done
}

# As docs/install.md says, with an edited config file, a user, a file, a written table and a view.
set_up_cluster() {
    apt install postgresql-client
    sed -i "s/^\[coordinator\]/&\nlisten = 127.0.0.1:$sql_port\ncluster = 127.0.0.1:$cluster_port\nhttp = 127.0.0.1:$http_port/
        s/^\[worker\]/&\ncoordinator = 127.0.0.1:$cluster_port/" /etc/skein/skein.conf
    systemctl enable --now skein-coordinator skein-worker
    printf '%s\n' a,b 1,2 3,4 >/var/lib/skein/data/t.csv
    echo secret | runuser -u skein -- skein user add ada --config /etc/skein/skein.conf
    wait_for_worker
    until sql 'from t' >/dev/null 2>&1; do sleep 0.2; done
    sql 'create table kept as select a * 10 as a from t' 'create view total as select sum(a) from kept'
}

check_removal() {
    apt purge skein
    expect 'removal stops the services' '' "$(running_services)"
    expect 'removal leaves no program, option or cache' '' "$(ls -d /usr/{bin,lib}/skein* /etc/skein /var/cache/skein 2>/dev/null)"
    expect 'removal keeps the tables and the state' 2 \
        "$(find /var/lib/skein -name t.csv -o -name catalog.db | wc -l)"
}

scenario_install() {
    apt install /check/new.deb
    printf '%s\n' a 1 2 >/srv/t.csv
    expect 'the dependencies alone run a query' $'n\n3' \
        "$(runuser -u skein -- skein local /srv --format csv -c 'select sum(a) as n from t')"
    expect 'installing starts no service' '' "$(running_services)"
    set_up_cluster
    expect 'the services answer' 40 "$(sql 'from total')"
    expect 'transactions are on' on "$(sql 'show skein.transactions')"
    check_removal
}

scenario_upgrade() {
    local config old_version
    apt install /check/old.deb
    set_up_cluster
    config=$(cat /etc/skein/skein.conf) old_version=$(dpkg-query -W -f '${Version}' skein)
    apt install /check/new.deb
    expect "the version is later than $old_version" yes \
        "$(dpkg --compare-versions "$(dpkg-query -W -f '${Version}' skein)" gt "$old_version" && echo yes)"
    expect 'the edited options stay' "$config" "$(cat /etc/skein/skein.conf)"
    expect 'both services run the new program' $'/usr/bin/skein\n/usr/bin/skein' \
        "$(for file in /run/skein-*.pid; do runuser -u skein -- readlink "/proc/$(cat "$file")/exe"; done)"
    wait_for_worker
    expect 'the user, the file, the table and the view carry over' $'2\n40' "$(sql 'select count(*) from t' 'from total')"
    expect 'a wrong password is still refused' refused "$(PGPASSWORD=wrong sql 'select 1' 2>/dev/null || echo refused)"
    expect 'writes take effect at once, as before' off "$(sql 'show skein.transactions')"
    sql 'update kept set a = a + 1' 'create schema added'
    systemctl try-restart skein-coordinator skein-worker
    wait_for_worker
    expect 'a new write outlasts a restart' 42 "$(sql 'from total')"
    check_removal
}

install /check/systemctl /usr/bin
mkdir -p /run/systemd/system
apt update
"scenario_$1"
