GO      ?= go
PREFIX  ?= /usr/local
VERSION ?= $(or $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null | sed 's/^v//'),0.0.0-$(or $(shell git rev-parse --short HEAD 2>/dev/null | sed 's/^/g/'),source))
LDFLAGS := -s -w -X main.release=$(VERSION)
FUZZTIME ?= 30s

# Static binaries run on any Linux, and one set of flags lets builds and tests share Go's cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell $(GO) env GOFLAGS) -trimpath

.PHONY: build demo test race lint generate fuzz bench install dist clean

build:
	$(GO) build -ldflags '$(LDFLAGS)' -o bin/benchline ./cmd/benchline

demo: build
	bin/benchline demo

test: build
	@mkdir -p bin && { BENCHLINE_TEST_BINARY=$(CURDIR)/bin/benchline $(GO) test -count=1 -v ./... >bin/test.log 2>&1; status=$$?; \
	if [ $$status -ne 0 ]; then grep -Ev '^ *(=== |--- PASS|PASS$$|\? )' bin/test.log; else grep '^ok' bin/test.log; fi; \
	sed -n 's/.*: this machine lacks /Skipped the tests that need /p' bin/test.log | sort -u; exit $$status; }

race: build
	CGO_ENABLED=1 BENCHLINE_TEST_BINARY=$(CURDIR)/bin/benchline $(GO) test -race -short -timeout 30m ./...

lint:
	golangci-lint run
	cd ui && npm ci --no-audit --no-fund && npm run check

generate:
	$(GO) generate ./plugins/...
	cd ui && npm ci --no-audit --no-fund && npm run build

fuzz:
	@set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' . | sed 's|/[^/]*:func | |' | while read -r package target; do \
		$(GO) test "$$package" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); done

bench: build
	BENCHLINE_TEST_BINARY=$(CURDIR)/bin/benchline $(GO) test ./internal/bench -run '^$$' -bench . -benchtime 1x -timeout 2h $(BENCHFLAGS)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/benchline '$(DESTDIR)$(PREFIX)/bin/benchline'

dist:
	GO='$(GO)' LDFLAGS='$(LDFLAGS)' packaging/dist.sh '$(VERSION)'

clean:
	rm -rf bin dist
