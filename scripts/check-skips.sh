#!/usr/bin/env bash
# Reads logs of `go test -v`, and fails if a test was skipped in one and passed in none.
# A test may be left to another target, as those that need Apache Kafka are, but some target must run it.
set -euo pipefail
awk '
	$1 == "---" && ($2 == "PASS:" || $2 == "SKIP:") { outcome[$3] = $2 }
	$1 == "ok" {
		for (test in outcome) {
			if (outcome[test] == "PASS:") passed[$2 " " test] = 1
			else skipped[$2 " " test] = 1
		}
		split("", outcome)
	}
	END {
		for (test in skipped) if (!(test in passed)) { print "never run: " test; failed = 1 }
		exit failed
	}
' "$@"
