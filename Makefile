.PHONY: test test-servers test-replicas test-oldest-store test-releases test-faults test-many-faults test-replica-faults test-parity test-race test-live test-frameworks test-short test-deploy deploy-tools sample sample-frameworks release-fixture lint build dist

export HADOOP_VERSION ?= 3.5.0

GOLANGCI_VERSION = 2.12.2
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)

STORE_SUITE = -p 3 -parallel 4 ./internal/query/... ./internal/store/... ./internal/collector/folder

# The tests fetch what they need into the user's cache: ClickHouse with npm, Kafka and Hadoop with Maven.
# The live suite runs alone, because YARN's shortened timeouts fire on a crowded machine.
test:
	@export SKIP_REPORT=$$(mktemp); trap 'rm "$$SKIP_REPORT"' EXIT; \
	$(MAKE) --no-print-directory -j 1 -k test-servers test-replicas test-oldest-store test-live; status=$$?; \
	echo "Skipped tests: $$(wc -l < "$$SKIP_REPORT")"; sort "$$SKIP_REPORT" | uniq -c; exit $$status

# Each package starts servers of its own, and mostly waits for them. The longest start first.
test-servers:
	PATH="$(DEPLOY_TOOLS)/bin:$$PATH" go test -p 3 -parallel 4 -timeout 20m ./test/e2e ./test/faults ./test/release ./test/security $$(go list ./... | grep -v -e /test/live$$ -e /test/replicas$$)

# The replicas run by themselves, because on a crowded machine they rightly say that they are behind.
test-replicas:
	go test -parallel 2 -timeout 15m ./test/replicas

test-oldest-store:
	CLICKHOUSE_VERSION=24.8 go test $(STORE_SUITE)

# The real binaries under a seeded schedule of faults. Another: make test-faults FAULTS=200 SEED=7
test-faults test-many-faults test-replica-faults:
	go test -count 1 -v -timeout 3h ./test/faults -run Faults $(if $(FAULTS),-faults $(FAULTS)) $(if $(SEED),-seed $(SEED)) $(FAULT_FLAGS)

test-many-faults: FAULTS = 1000
test-replica-faults: FAULTS = 200
test-replica-faults: FAULT_FLAGS = -replicas

# The store's suite and `up` on each long-term release of ClickHouse, and the API's on a shard of each. Only one: make test-releases RELEASES=25.8
RELEASES = 24.8 25.8
test-releases:
	for release in $(RELEASES); do export CLICKHOUSE_VERSION=$$release && \
		go test $(STORE_SUITE) && \
		go test ./test/e2e -run LongTermRelease && CLICKHOUSE_SHARDED=1 go test ./internal/query/... && go test ./test/replicas || exit; done

# The first release's answers, wherever they were right, on the sample and on random histories. More logs: make test-parity LOGS='/path/*/'
# Further flags go in PARITY, such as PARITY=-views-only.
test-parity:
	go test -count 1 -v -timeout 1h ./test/release -run TestAnswersAreThoseOfTheFirstRelease -seeds $(or $(SEEDS),50) -apps 0 $(if $(LOGS),-logs '$(LOGS)') $(PARITY)

# The race detector needs cgo, and so a C compiler.
test-race:
	CGO_ENABLED=1 go test -race -short -timeout 20m ./internal/collector/... ./internal/store/... ./internal/publisher/... ./internal/query/...

# Real YARN clusters. Go's test cache cannot see the commands that these tests build.
test-live:
	go test -count 1 -v -timeout 20m ./test/live

# Real Spark, MapReduce, Tez and Flink jobs, broken on purpose. Only some: make test-frameworks JOBS='^tez-'
test-frameworks:
	go test -count 1 -v -timeout 1h ./test/frameworks -frameworks $(if $(JOBS),-run TestJobs -jobs '$(JOBS)')

DEPLOY_TOOLS = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/yarntrail/deploy-tools

# Manifests, units, alerts and archives. ARCHES="amd64 arm64" also checks the archive for the other machine.
test-deploy:
	PATH="$(DEPLOY_TOOLS)/bin:$$PATH" go test -count 1 -timeout 15m ./test/deploy

# promtool is unpacked from Debian's package, whose installation would start a server.
deploy-tools:
	test -x "$(DEPLOY_TOOLS)/bin/kube-apiserver" || micromamba create -y -q -p "$(DEPLOY_TOOLS)" -c conda-forge \
		kubernetes-server=1.34 kubernetes-client=1.34 etcd docker-compose
	command -v promtool || test -x "$(DEPLOY_TOOLS)/bin/promtool" || (cd "$(DEPLOY_TOOLS)" && \
		apt-get download $$(apt-cache show promtool 2>/dev/null | grep -q ^Version && echo promtool || echo prometheus) && \
		dpkg-deb --fsys-tarfile prom*.deb | tar -x --strip-components=2 ./usr/bin/promtool && rm prom*.deb)

# Real ClickHouse and the embedded broker. No Java.
test-short:
	go test -short ./...

# A benchmark's flags go in BENCH, such as make bench-collector BENCH="-events 300000".
BENCHMARKS = bench-large bench-latency bench-parse bench-publisher bench-query bench-sizing bench-why
RUN_BENCHMARK = go test ./test/bench/$(@:bench-%=%) -run '^$$' -bench $(or $(BENCH_NAME),.) -benchtime 1x -timeout 1h $(BENCH)

.PHONY: bench-collector bench-timeline profile bench-incidents bench-readers bench-scale $(BENCHMARKS)
$(BENCHMARKS):
	$(RUN_BENCHMARK)

bench-query: BENCH_NAME = Queries

# Its history takes long to build. To keep it: make bench-incidents BENCH="-keep FOLDER"
bench-incidents:
	go test ./test/bench/query -run '^$$' -bench Incidents -benchtime 1x -timeout 2h $(BENCH)

bench-readers:
	go test ./test/bench/query -run '^$$' -bench Readers -benchtime 1x -timeout 2h $(BENCH)

# 300 million events, which take 8 GB of disk and about half an hour to build. It takes -keep too.
bench-scale:
	go test ./test/bench/query -run '^$$' -bench Scale -benchtime 1x -timeout 3h $(BENCH)

# The summary comes after go test's own output, so that the ratio is the last line.
bench-timeline: BENCH_NAME = Timeline
bench-collector bench-timeline:
	@report=$$(mktemp) && trap 'rm "$$report"' EXIT && $(RUN_BENCHMARK) -report "$$report" && cat "$$report"

# Where the whole path spends its CPU time and its disk. It leaves the profiles for go tool pprof.
profile:
	go test ./test/bench/timeline -run '^$$' -bench Profile -benchtime 1x -profiles "$(CURDIR)/bin/profiles" $(BENCH)

# Records examples/logs anew.
sample:
	go test -count 1 -v -timeout 20m ./test/live -run TestCapacityScheduler -record "$(CURDIR)/examples/logs"

# Records examples/frameworks anew.
sample-frameworks:
	go test -count 1 -v -timeout 1h ./test/frameworks -frameworks -record "$(CURDIR)/examples/frameworks"

# Saves what this version stores, for later ones to open: make release-fixture VERSION=v0.3.0
release-fixture:
	unshare --map-root-user --mount sh -c 'mount -t tmpfs site /srv && go test -count 1 ./test/e2e -run TestRecordRelease -release "$(or $(VERSION),$(error name the VERSION))"'

lint:
	$(GOLANGCI_LINT) run

# The OTLP exporter links gRPC, and grpcnotrace leaves 0.7 MB of that out.
build:
	CGO_ENABLED=0 go build -trimpath -tags grpcnotrace -o bin/ ./cmd/...

# Archives for Linux, with checksums, in dist/.
dist:
	deploy/dist.sh
