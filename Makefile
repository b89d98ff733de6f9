VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOFLAGS_BUILD = -trimpath -ldflags '-s -w -X bellwether/internal/cli.Version=$(VERSION)'
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

export CGO_ENABLED ?= 0

.PHONY: build demo test test-kafka lint

build: ## Put ingest, seeder and bellwether in bin/
	go build $(GOFLAGS_BUILD) -o bin/ ./cmd/...

demo: build ## Watch the pipeline run: on synthetic data, FILE=steps.csv or SOURCE=bluesky
	@bin/bellwether demo $(if $(SOURCE),--source "$$SOURCE") $(ARGS) $(if $(FILE),-- "$$FILE")

test: ## Run every test that needs only Go
	go test ./...

test-kafka: ## Run the tests that use a broker on Apache Kafka (needs Java and Maven), or on BELLWETHER_TEST_BROKERS
	go run ./scripts/kafka go test -count=1 -p=1 \
		$$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/ .*internal\/kafkatest/ {print $$1}')

lint: ## Type-check and lint all code, tests too
	go vet ./...
	$(GOLANGCI_LINT) run
