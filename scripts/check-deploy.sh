#!/usr/bin/env bash
# Checks docker-compose.yml and deploy/ with their own tools. No container or unit is started.
# It needs the built programs, helm, prometheus, promtool, systemd-analyze and Compose, which needs no Docker engine for this.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

${COMPOSE:-docker compose} --profile monitoring config --quiet

# What .dockerignore lets through must hold every package and embedded file of the programs.
mkdir "$work/context"
# shellcheck disable=SC2046 # the lines are patterns
cp -R --parents $(sed -n 's/^!//p' .dockerignore) "$work/context"
go list -C "$work/context" -deps ./cmd/... >/dev/null

promtool check config --syntax-only deploy/prometheus/prometheus.yml
promtool check rules deploy/prometheus/alerts.yml
promtool test rules deploy/prometheus/alerts_test.yml

helm=${HELM:-helm}
"$helm" lint --quiet --strict deploy/helm/bellwether \
	--set monitoring.enabled=true,tokenSecret=token,repair.command=resume --set-file monitoring.rules=deploy/prometheus/alerts.yml
go test -count=1 ./deploy -run 'TestPrometheusAnswers|TestTheProgramsRun|TestTheChart' -prometheus prometheus -helm "$helm" -programs "$PWD/bin"

# systemd-analyze wants the programs to be installed, and only warns of a misspelt key.
for unit in deploy/systemd/*.service; do
	sed 's/^ExecStart=/&true /' "$unit" >"$work/${unit##*/}"
done
complaints=$(systemd-analyze verify "$work"/*.service 2>&1 || echo "bellwether: systemd-analyze failed")
if grep -q bellwether <<<"$complaints"; then
	echo "$complaints" >&2
	exit 1
fi
