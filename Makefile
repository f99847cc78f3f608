MODULE := github.com/caddywaitingroom/caddy-waitingroom
CADDY_VERSION := v2.11.9
XCADDY_VERSION := v0.4.5
LINT_VERSION := v2.15.0

XCADDY := bin/tools/xcaddy-$(XCADDY_VERSION)
LINT := bin/tools/golangci-lint-$(LINT_VERSION)
# Folders too, so that a deleted file also rebuilds.
SOURCES := go.mod go.sum $(filter-out %_test.go,$(wildcard *.go) $(shell find admin admission internal page table ticket))

.PHONY: demo test lint bench fuzz

demo: bin/caddy bin/crowd
	@scripts/demo

test: bin/caddy-race bin/crowd
	@scripts/install-test-tools chromium=chromium,chromium-browser,google-chrome redis-server=valkey-server,redis-server
	go test -race ./...
	go test -run Launch -v ./admission
	cd e2e && go test -race -count=1 -parallel 8 -timeout 20m ./...

lint: $(LINT) node_modules/.package-lock.json
	go vet ./...
	cd e2e && go vet ./...
	$(LINT) run
	cd e2e && ../$(LINT) run
	npm run --silent lint

bench:
	go test -run '^$$' -bench . -benchmem . ./admission

fuzz:
	go test -run '^$$' -fuzz . -fuzztime 30s ./ticket
	go test -run '^$$' -fuzz . -fuzztime 30s ./internal/room
	go test -run '^$$' -fuzz . -fuzztime 30s ./page

bin/caddy: $(XCADDY) $(SOURCES)
	$(XCADDY) build $(CADDY_VERSION) --with $(MODULE)@v0.0.0=. --output $@

bin/crowd: examples/crowd/main.go
	go build -o $@ ./examples/crowd

# The end-to-end tests fail on any race that this build reports.
bin/caddy-race: $(XCADDY) $(SOURCES)
	XCADDY_RACE_DETECTOR=1 $(XCADDY) build $(CADDY_VERSION) --with $(MODULE)@v0.0.0=. --output $@

$(XCADDY):
	GOBIN="$(CURDIR)/bin/tools" go install github.com/caddyserver/xcaddy/cmd/xcaddy@$(XCADDY_VERSION)
	mv bin/tools/xcaddy $@

$(LINT):
	GOBIN="$(CURDIR)/bin/tools" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/tools/golangci-lint $@

node_modules/.package-lock.json: package-lock.json
	npm ci
