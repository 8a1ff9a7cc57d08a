GO      ?= go
PREFIX  ?= /usr/local
# Between tags the count of commits keeps packages in order.
VERSION ?= $(or $(shell git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null | sed 's/^v//'),1.0.0$(shell git rev-list --count HEAD 2>/dev/null | sed 's/^/+/'))
LDFLAGS := -s -w -X main.release=$(VERSION)
FUZZTIME ?= 30s

# Static binaries run on any Linux, and one set of flags lets builds and tests share Go's cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell $(GO) env GOFLAGS) -trimpath

# Tools are built on first use, unless they are on the PATH.
export PATH := $(PATH):$(CURDIR)/bin/tools
tool = @command -v $(1) >/dev/null || GOBIN='$(CURDIR)/bin/tools' $(GO) install $(2)

.PHONY: build demo test race lint generate fuzz bench install dist tools clean

build:
	$(GO) build -ldflags '$(LDFLAGS)' -o bin/benchline ./cmd/benchline

demo: build
	bin/benchline demo

test: build
	@mkdir -p bin && { BENCHLINE_TEST_BINARY=$(CURDIR)/bin/benchline $(GO) test -count=1 -v ./... >bin/test.log 2>&1; status=$$?; \
	if [ $$status -ne 0 ]; then grep -Ev '^ *(=== |--- (PASS|SKIP)|PASS$$|\? )|this machine lacks' bin/test.log; else grep '^ok' bin/test.log; fi; \
	sed -n 's/.*: this machine lacks /Skipped the tests that need /p' bin/test.log | sort -u; exit $$status; }

race: build
	CGO_ENABLED=1 BENCHLINE_TEST_BINARY=$(CURDIR)/bin/benchline $(GO) test -race -short -timeout 30m ./...

lint:
	$(call tool,golangci-lint,github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0)
	golangci-lint run --allow-serial-runners ./...
	cd ui && npm ci --no-audit --no-fund && npm run check

generate:
	$(GO) generate ./plugins/...
	cd ui && npm ci --no-audit --no-fund && npm run build

fuzz:
	@set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' . | sed 's|/[^/]*:func | |' | while read -r package target; do \
		$(GO) test "$$package" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); done

bench: build
	$(call tool,benchstat,golang.org/x/perf/cmd/benchstat@v0.0.0-20260908200009-22c9c6c9d4da)
	$(GO) test ./plugins ./analysis -run '^$$' -bench .
	BENCHLINE_TEST_BINARY=$(CURDIR)/bin/benchline $(GO) test ./internal/test/bench -run '^$$' -bench . -benchtime 1x -timeout 2h $(BENCHFLAGS)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/benchline '$(DESTDIR)$(PREFIX)/bin/benchline'

dist: build
	$(call tool,nfpm,github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0)
	GO='$(GO)' LDFLAGS='$(LDFLAGS)' packaging/dist.sh '$(VERSION)'

# actionlint checks the workflows in docs/ci.md.
tools:
	$(call tool,actionlint,github.com/rhysd/actionlint/cmd/actionlint@v1.7.12)

clean:
	rm -rf bin dist
