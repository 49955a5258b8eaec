# A thin front to CMake. Everything that is generated goes under build/.

PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory

BUILD_PACKAGES := gcc libc6-dev cmake libxxhash-dev libpg-query-dev libprotobuf-c-dev libedit-dev \
	libisal-dev libzstd-dev libutf8proc-dev
TEST_PACKAGES := libcmocka-dev python3 postgresql zstd zsh groff-base
LINT_TOOLS := ruff=0.16 mypy=1.20
C_FILES = $(shell find cli include src tests -name '*.[ch]')

.PHONY: all with-tests demo test bench install lint format clean
.NOTPARALLEL:

all:
	@scripts/install-packages $(BUILD_PACKAGES)
	@test -f build/Makefile || cmake -S . -B build -G 'Unix Makefiles'
	@cmake --build build -j $(JOBS) --target tenon

with-tests:
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@cmake -S . -B build -G 'Unix Makefiles' -DTENON_TESTS=ON
	@cmake --build build -j $(JOBS)

demo: all
	@examples/demo

test: with-tests
	ctest --test-dir build -j $(JOBS) --output-on-failure

bench: all build/env/bench/.ready
	@scripts/install-packages time postgresql
	build/env/bench/bin/python -m bench $(BENCH)

# CMake takes DESTDIR from the environment, where make puts it.
install: all
	@cmake --build build -j $(JOBS)
	cmake --install build --prefix '$(PREFIX)'

lint: with-tests build/env/lint/.ready
	@scripts/install-packages clang-format clang-tidy
	@echo clang-format; clang-format --dry-run -Werror $(C_FILES)
	@echo clang-tidy; echo $(filter %.c,$(C_FILES)) | xargs -n 1 -P $(JOBS) clang-tidy --quiet -p build --extra-arg=-UNDEBUG
	build/env/lint/bin/ruff format --check
	build/env/lint/bin/ruff check
	build/env/lint/bin/mypy

format: build/env/lint/.ready
	@scripts/install-packages clang-format
	@echo clang-format; clang-format -i $(C_FILES)
	build/env/lint/bin/ruff check --select I --fix
	build/env/lint/bin/ruff format

clean:
	rm -rf build

build/env/lint/.ready: TOOLS := $(LINT_TOOLS)
build/env/%/.ready: bench/environment.yml
	scripts/make-conda-env $(@D) $< $(TOOLS)
	@touch $@
