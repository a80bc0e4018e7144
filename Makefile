# `make demo`, `make check` and `make test` require Rust and Node.js. Every target installs whatever else it needs.

TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
NPM_BIN := node_modules/.bin
NPM_PACKAGES := node_modules/.package-lock.json

# Browser tests spend part of their time waiting, so two cores need more than two threads.
RUST_TEST_THREADS ?= 4
export RUST_TEST_THREADS

.PHONY: demo check test test-interop test-build test-tools interop-tools lint lint-rust lint-lua lint-lua-types lint-js
.PHONY: fmt docs bench stress fuzz install apps browser python-docs

# --examples turns on the features that the tests' dependencies ask for, so `make test` reuses this build.
demo: browser
	cargo build --locked --bins --examples
	"$(TARGET_DIR)/debug/moonhand" run scripts/demo.lua --base-url "file://$(CURDIR)/scripts/shop/"

check: lint
	cargo test --locked --lib --bins

# -j2 overlaps the downloads with the compilation.
test:
	@$(MAKE) --no-print-directory -j2 test-tools test-build
	@$(MAKE) --no-print-directory lint
	tools/check-ignored-tests.sh
	@cargo test --locked --no-fail-fast; status=$$?; \
	echo 'The interop tests and the Lua type check were not run. Run them with `make test-interop`.'; \
	exit $$status

test-interop:
	@$(MAKE) --no-print-directory -j2 interop-tools test-build
	@$(MAKE) --no-print-directory lint-lua-types
	cargo test --locked --no-fail-fast -- --ignored interop::

test-build:
	MAKEFLAGS= cargo test --locked --no-run

# The installers run sequentially, because apt takes a lock.
test-tools:
	@MAKEFLAGS= $(MAKE) --no-print-directory apps browser python-docs
	@tools/ensure-command.sh ps procps
	@tools/ensure-command.sh openssl openssl
	@tools/ensure-command.sh curl curl
	@tools/ensure-command.sh git git

interop-tools: test-tools
	@tools/ensure-command.sh python3 python3
	@tools/ensure-command.sh go golang-go
	@tools/ensure-command.sh strace strace
	@tools/ensure-command.sh ffmpeg ffmpeg
	@tools/ensure-promtool.sh
	@tools/ensure-selenium.sh
	@tools/setup-models.sh

lint: lint-lua lint-js lint-rust
	@echo 'Lua types were not checked: that needs lua-language-server. Run `make lint-lua-types` or `make test-interop`.'

lint-rust:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --no-default-features -- -D warnings

lint-lua: $(NPM_PACKAGES)
	$(NPM_BIN)/stylua --check .

lint-lua-types:
	tools/check-lua-types.sh

lint-js: $(NPM_PACKAGES)
	$(NPM_BIN)/biome check --error-on-warnings
	$(NPM_BIN)/tsc

fmt: $(NPM_PACKAGES)
	cargo fmt
	$(NPM_BIN)/stylua .
	$(NPM_BIN)/biome check --write --linter-enabled=false

docs:
	UPDATE_DOCS=1 cargo test --locked --test it reference

bench: browser python-docs
	cargo build --locked --release
	benches/run.sh $(ARGS)

stress: browser
	cargo test --locked -- --ignored stress:: --nocapture --test-threads 1

# The property tests, with many more cases and a new seed.
fuzz:
	FUZZ_CASES=$(or $(CASES),10000) cargo test --locked --lib

install: browser
	cargo install --locked --path .

apps: $(NPM_PACKAGES)
	node tests/apps/build.mjs

browser:
	@tools/ensure-browser.sh

python-docs:
	@tools/ensure-python-docs.sh

$(NPM_PACKAGES): package.json package-lock.json
	@tools/check-node-version.sh
	npm ci
