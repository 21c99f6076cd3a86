.PHONY: test test-servers test-faults test-live test-short sample lint build

export HADOOP_VERSION ?= 3.5.0

GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The tests fetch what they need into the user's cache: ClickHouse with npm, Kafka and Hadoop with Maven.
test: test-servers
	$(MAKE) test-faults
	$(MAKE) test-live

# One package runs at a time, because each starts servers of its own.
test-servers:
	go test -p 1 -timeout 20m $$(go list ./... | grep -v -e /test/live$$ -e /test/faults$$)

# The real binaries under a seeded schedule of faults. A long run: make test-faults FAULTS=200 SEED=7
test-faults:
	go test -count 1 -v -timeout 1h ./test/faults $(if $(FAULTS),-faults $(FAULTS)) $(if $(SEED),-seed $(SEED))

# Real YARN clusters. Go's test cache cannot see the commands that these tests build.
test-live:
	go test -count 1 -v -timeout 20m ./test/live

# Real ClickHouse and the embedded broker. No Java.
test-short:
	go test -short ./...

# Records examples/logs anew.
sample:
	go test -count 1 -v -timeout 20m ./test/live -run TestCapacityScheduler -record "$(CURDIR)/examples/logs"

lint:
	go run $(GOLANGCI_LINT) run

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...
