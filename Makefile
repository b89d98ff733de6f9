VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
BIN = bin
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
PREFIX ?= /usr/local
# Not every shell expands the tilde in PREFIX=~/.local.
ROOT = $(DESTDIR)$(PREFIX:~/%=$(HOME)/%)
SHARE = $(ROOT)/share/bellwether

# Builds, tests and lint share these, so that each package is compiled once. Vetting is left to lint.
export CGO_ENABLED ?= 0
export GOFLAGS := $(strip -trimpath -vet=off $(shell go env GOFLAGS))

.PHONY: build demo test test-kafka lint lint-page
.PHONY: test-race install dist check-deploy check-install help

build: ## Put ingest, seeder and bellwether in bin/
	go build -ldflags '-s -w -X bellwether/internal/process/cli.Version=$(VERSION)' -o $(BIN)/ ./cmd/...

demo: build ## Watch the pipeline run: on synthetic data, FILE=steps.csv or SOURCE=bluesky
	@bin/bellwether demo $(if $(SOURCE),--source "$$SOURCE") $(ARGS) $(if $(FILE),-- "$$FILE")

test: ## Run every test that needs only Go
	go test ./...

# The tag keeps Pebble on the compressor that the programs ship with, in spite of cgo.
test-race: ## Run the race detector on the packages that use goroutines or locks (needs a C compiler)
	CGO_ENABLED=1 go test -race -short -tags pebblegozstd \
		$$(grep -rlE --include='*.go' --exclude='*_test.go' '^[[:space:]]*go |\.Go\(|sync\.|parallel\.' ./internal ./pkg | sed 's|/[^/]*$$||' | sort -u)

test-kafka: ## Run the tests that use a broker on Apache Kafka (needs Java and Maven), or on BELLWETHER_TEST_BROKERS
	go run ./scripts/kafka go test -count=1 -p=1 ./internal/seeder/api \
		$$(grep -rlw --include='*_test.go' 'kafkatest\.New' ./cmd ./internal ./pkg | sed 's|/[^/]*$$||' | sort -u)
	go test -count=1 -run '^TestApache' ./internal/e2e -apache

KILLS ?= 100
.PHONY: chaos
chaos: ## Kill the services KILLS times, and restart Apache Kafka, under load (needs Java and Maven)
	go test -count=1 -timeout=2h -v -run '^TestChaos$$' ./internal/e2e -apache -kills=$(KILLS)

STEPS ?= 2020000
BENCH = go test -run '^$$' -timeout 2h
WORKLOAD = $(if $(FILE),-file "$$(realpath -- "$$FILE")",-steps $(STEPS))
.PHONY: bench
bench: ## Measure the figures of docs/performance.md, on STEPS generated steps or on FILE=steps.csv.gz
	$(BENCH) ./internal/ingest -bench Ingest -benchtime 1x $(WORKLOAD)
	$(BENCH) ./pkg/engine -bench 'Refresh|Questions' -benchtime 3x $(WORKLOAD)
	$(BENCH) ./internal/e2e $(if $(FILE),-bench Rank -benchtime 7x,-bench Services -benchtime 1x) $(WORKLOAD)

lint: ## Type-check and lint all code, tests too
	go vet ./...
	$(GOLANGCI_LINT) run

lint-page: ## Type-check the page's JavaScript (needs Node.js)
	npx --yes --package typescript@7.1.2 tsc --project internal/seeder/page

install: build ## Copy the programs, the example settings and the units to PREFIX (/usr/local), under DESTDIR
	install -d "$(ROOT)/bin" "$(SHARE)/config" "$(SHARE)/deploy/systemd"
	install -m 755 $(BIN)/ingest $(BIN)/seeder $(BIN)/bellwether "$(ROOT)/bin"
	install -m 644 config/bellwether.yaml "$(SHARE)/config"
	install -m 644 deploy/systemd/*.service "$(SHARE)/deploy/systemd"

dist: ## Put an archive for each of PLATFORMS, and their checksums, in dist/
	scripts/dist.sh $(VERSION) $(PLATFORMS)

check-deploy: build ## Check the chart, Compose file, alerts, dashboard and units (needs Helm, Compose, Prometheus and systemd)
	scripts/check-deploy.sh

check-install: ## Install the last commit from a clone and from the archive, and run both
	scripts/check-install.sh

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)
