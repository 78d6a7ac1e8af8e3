# The libraries, installing, and the Debian package. docs/install.md describes them.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
OBJCOPY ?= objcopy
VERSION := $(shell sed -n 's/.*RADARCHAIN_VERSION "\(.*\)"/\1/p' pipeline/base/version.h)
# The API only ever grows, so this number stays.
SONAME = libradarchain.so.0

.PHONY: libraries install uninstall deb

libraries: $(BUILD)/libradarchain.a $(BUILD)/libradarchain.so

# Both libraries are this one object: the API and all that it reaches, with every name but the API's made local.
$(BUILD)/libradarchain.o: $(call objects,$(API_SOURCES)) $(LIBRARY)
	@$(LD) -r -d --force-group-allocation -o $@ $^
	@$(OBJCOPY) --wildcard --keep-global-symbol='rc_*' $@

$(BUILD)/libradarchain.a: $(BUILD)/libradarchain.o
	@rm -f $@
	@$(AR) qcs $@ $^

# It is never unloaded, since OpenMP's threads outlive the chains that started them.
$(BUILD)/$(SONAME): $(BUILD)/libradarchain.o
	$(LINK) -shared -Wl,-soname,$(SONAME),-z,defs,-z,nodelete

$(BUILD)/libradarchain.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# Each line is a folder and what goes into it. Both `install` and `uninstall` expand this, with their own verb.
define INSTALLED
$(call $1,$(PREFIX)/bin,$(BUILD)/radarchain,755)
$(call $1,$(PREFIX)/include,api/radarchain.h)
$(call $1,$(LIBDIR),$(BUILD)/$(SONAME) $(BUILD)/libradarchain.a)
$(call $1,$(LIBDIR)/pkgconfig,$(BUILD)/radarchain.pc)
$(call $1,$(PREFIX)/share/man/man1,$(BUILD)/radarchain.1)
$(call $1,$(PREFIX)/share/bash-completion/completions,$(BUILD)/completion/radarchain)
$(call $1,$(PREFIX)/share/radarchain,$(wildcard config/*.schema.json))
$(call $1,$(PREFIX)/share/radarchain/examples,$(wildcard config/examples/*.* api/example*.c))
$(call $1,$(PREFIX)/share/doc/radarchain,README.md CHANGELOG.md)
$(call $1,$(PREFIX)/share/doc/radarchain/docs,$(wildcard docs/*.*))
endef
copy = $(if $2,install -D -m $(or $3,644) -t "$(DESTDIR)$1" $2)
remove = rm -f $(foreach file,$(notdir $2),"$(DESTDIR)$1/$(file)")
OWN_FOLDERS = radarchain/examples radarchain doc/radarchain/docs doc/radarchain
# The loader finds a library in /usr/local/lib only through its cache.
REFRESH_LOADER = $(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || ldconfig)

$(BUILD)/radarchain.1: $(BUILD)/radarchain
	$< --man >$@

$(BUILD)/completion/radarchain: $(BUILD)/radarchain
	@mkdir -p $(@D)
	$< --completion >$@

# Pictures are no part of the library.
PRIVATE_LIBS = $(filter-out -lcairo,$(LIBS)) -fopenmp
$(BUILD)/radarchain.pc: packaging/radarchain.pc.in always | $(DEPS)
	@mkdir -p $(@D) && rm -f $@
	@sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))|' \
	    -e 's|@VERSION@|$(VERSION)|' -e 's|@LIBS@|$(PRIVATE_LIBS)|' $< >$@

install: all $(BUILD)/radarchain.pc $(BUILD)/radarchain.1 $(BUILD)/completion/radarchain
	$(call INSTALLED,copy)
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libradarchain.so"
	$(REFRESH_LOADER)

uninstall:
	$(call INSTALLED,remove)
	rm -f "$(DESTDIR)$(LIBDIR)/libradarchain.so"
	for folder in $(OWN_FOLDERS:%="$(DESTDIR)$(PREFIX)/share/%"); do \
	    [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done
	$(REFRESH_LOADER)

STAGING = $(BUILD)/deb/debian/radarchain
deb: all
	@tools/install-packages package
	@rm -rf $(BUILD)/deb
	@$(MAKE) --silent install DESTDIR=$(STAGING) PREFIX=/usr LIBDIR=/usr/lib/$$($(CC) -print-multiarch)
	@packaging/make-deb $(STAGING) $(VERSION) $(BUILD)

# Python. setup.py asks for the binaries that its packages carry. Their program has no MPI, which must be the machine's.
.PHONY: python-binaries wheel

$(BUILD)/cli/run/network-no-mpi.o: cli/run/network.c $(BUILD)/cli/run/network.o
	@$(COMPILE) -c -o $@ $<

$(BUILD)/radarchain-no-mpi: $(patsubst %/network.o,%/network-no-mpi.o,$(call objects,$(CLI_SOURCES))) $(LIBRARY)
	$(LINK)

python-binaries: $(BUILD)/$(SONAME) $(BUILD)/radarchain-no-mpi
	install -s $(BUILD)/$(SONAME) $(PYTHON_PACKAGES)/radarchain/
	install -s $(BUILD)/radarchain-no-mpi $(PYTHON_PACKAGES)/radarchain_command/radarchain

WHEEL_TOOLS = $(BUILD)/wheel-tools
$(WHEEL_TOOLS)/bin/auditwheel: packaging/rules.mk | $(DEPS)
	@tools/install-packages wheel
	$(PYTHON) -m venv --clear $(WHEEL_TOOLS)
	$(WHEEL_TOOLS)/bin/pip install --quiet --no-compile auditwheel==6.8.2 patchelf==0.19.3.0 wheel

wheel: $(BUILD)/$(SONAME) $(BUILD)/radarchain-no-mpi $(WHEEL_TOOLS)/bin/auditwheel
	@rm -rf $(BUILD)/wheel $(BUILD)/setuptools $(BUILD)/radarchain-*.whl
	@BUILD=$(BUILD) MAKEFLAGS= PATH="$(abspath $(WHEEL_TOOLS))/bin:$$PATH" packaging/make-wheel $(BUILD)/wheel $(BUILD)

# tests/bench/library.py times Python beside this.
bench-library: $(BUILD)/push-times
$(BUILD)/push-times: $(BUILD)/tests/bench/push_times.o $(BUILD)/$(SONAME)
	$(LINK) -Wl,-rpath,'$$ORIGIN'
