.PHONY: test test-short lint build

GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The tests fetch what they need into the user's cache: ClickHouse with npm, Kafka with Maven.
# One package runs at a time, because each starts servers of its own.
test:
	go test -p 1 -timeout 20m ./...

# Real ClickHouse and the embedded broker. No Java.
test-short:
	go test -short ./...

lint:
	go run $(GOLANGCI_LINT) run

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...
