# A thin front to CMake. Everything that is generated goes under build/.

PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory

BUILD_PACKAGES := gcc libc6-dev cmake libxxhash-dev libpg-query-dev libprotobuf-c-dev libedit-dev \
	libisal-dev libzstd-dev libutf8proc-dev
PARQUET_PACKAGES := g++ libsnappy-dev patchelf
TEST_PACKAGES := libcmocka-dev python3 postgresql zstd zsh groff-base \
	dpkg-dev file git pkg-config time
C_FILES = $(shell find cli examples include modules python src tests -name '*.[ch]' -o -name '*.cc')

FUZZ ?= csv index sql
FUZZ_SECONDS ?= 60

CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
ENV := build/env/dev
# Where that environment exists it serves for Parquet too; otherwise a smaller one is made.
PARQUET_ENV := $(if $(wildcard $(ENV)),$(ENV),build/env/parquet)
CONFIGURE := cmake -S . -B build -G 'Unix Makefiles'
WITH_ENV := -DTENON_PYTHON='$(CURDIR)/$(ENV)/bin/python' -DTENON_PARQUET='$(CURDIR)/$(ENV)'

.PHONY: all parquet with-env with-tests demo test fuzz bench install lint format clean
.PHONY: $(ENV) build/env/parquet
.NOTPARALLEL:

all:
	@scripts/install-packages $(BUILD_PACKAGES)
	@test -f build/Makefile || $(CONFIGURE)
	@cmake --build build -j $(JOBS) --target tenon

parquet: $(PARQUET_ENV)
	@scripts/install-packages $(BUILD_PACKAGES) $(PARQUET_PACKAGES)
	@$(CONFIGURE) -DTENON_PARQUET='$(CURDIR)/$<'
	@cmake --build build -j $(JOBS) --target tenon

with-env: $(ENV)
	@scripts/install-packages $(BUILD_PACKAGES) $(PARQUET_PACKAGES)
	@$(CONFIGURE) $(WITH_ENV)
	@cmake --build build -j $(JOBS) --target tenon tenon_python

with-tests: $(if $(CONDA),with-env)
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@$(CONFIGURE) -DTENON_TESTS=ON
	@cmake --build build -j $(JOBS)

demo: all
	@examples/demo

test: with-tests
	ctest --test-dir build -j $(JOBS) --output-on-failure
ifeq ($(CONDA),)
	@printf '\n*** SKIPPED: the tests of Python, Arrow and Parquet. ***\n%s\n' \
		'They take packages from conda-forge. Put micromamba, mamba or conda on PATH to run them.' >&2
endif

# The sanitizers can fail to start where addresses are randomised, so setarch turns that off.
fuzz:
	@scripts/install-packages $(BUILD_PACKAGES) clang libclang-rt-dev llvm libcmocka-dev python3
	@cmake -S . -B build/fuzz --log-level=WARNING -DCMAKE_C_COMPILER=clang -DTENON_TESTS=ON \
		-DTENON_SANITIZE=fuzzer-no-link,address,undefined -DTENON_LIBRARIES=OFF -DTENON_MODULES=OFF
	@cmake --build build/fuzz -j $(JOBS) --target $(FUZZ:%=fuzz_%)
	$(shell setarch -R true 2>/dev/null && echo setarch -R) python3 tests/fuzz/run.py \
		$(FUZZ:%=build/fuzz/tests/fuzz/fuzz_%) -max_total_time=$(FUZZ_SECONDS) $(FUZZ_FLAGS)

bench: with-env
	@scripts/install-packages time postgresql zstd
	@cmake --build build -j $(JOBS) --target tenon_shared
	PYTHONPATH=build/python $(ENV)/bin/python -m bench $(BENCH)

# CMake takes DESTDIR from the environment, where make puts it.
install: all
	@cmake --build build -j $(JOBS)
	cmake --install build --prefix '$(PREFIX)'

lint: with-env with-tests
	@scripts/install-packages clang-format clang-tidy libclang-rt-dev
	@echo clang-format; clang-format --dry-run -Werror $(C_FILES)
	@echo clang-tidy; echo $(filter %.c %.cc,$(C_FILES)) | xargs -n 1 -P $(JOBS) clang-tidy --quiet -p build --extra-arg=-UNDEBUG
	$(ENV)/bin/ruff format --check
	$(ENV)/bin/ruff check
	$(ENV)/bin/mypy

format: $(ENV)
	@scripts/install-packages clang-format
	@echo clang-format; clang-format -i $(C_FILES)
	$(ENV)/bin/ruff check --select I --fix
	$(ENV)/bin/ruff format

clean:
	rm -rf build

$(ENV):
	@scripts/make-conda-env $@ environment.yml

build/env/parquet:
	@scripts/make-conda-env $@ modules/parquet/environment.yml
