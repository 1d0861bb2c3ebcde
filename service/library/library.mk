# libmuster, libmuster-engine and `make install`. The libraries export only what the public headers mark MU_API.

.PHONY: engine libraries install

PREFIX ?= /usr/local
RUN_PATH := -Wl,-rpath,$${libdir}
PUBLIC_HEADERS := $(wildcard proto/include/muster/*.h sim/include/muster/*.h)
LIBRARY_NAMES := muster muster-engine

# The engine's library has everything but following and watching, and so needs no gRPC or TLS.
muster_OBJECTS := $(call objects,$(call sources,service/library)) $(ENGINE)
muster_NEEDS := -lgrpc -lgpr -lgnutls -ljansson -lz $(ENGINE_LIBRARIES)
muster_ABOUT := Deterministic battle worlds, in your own program or following a server
muster-engine_OBJECTS := $(filter-out %/library/following.o %/library/watching.o,$(muster_OBJECTS))
muster-engine_NEEDS := -ljansson -lz $(ENGINE_LIBRARIES)
muster-engine_ABOUT := Deterministic battle worlds, in your own program
muster_PARTS := $(filter-out $(muster_OBJECTS),$(PRODUCT))
muster-engine_PARTS := $(call objects,$(wildcard api/json/*.c service/compact/*.c service/runtime/*.c) \
	$(addprefix api/,buffer.c clock.c freeing.c text.c))

STATIC_LIBRARIES := $(LIBRARY_NAMES:%=$(BUILD)/lib%.a)
SHARED_LIBRARIES := $(LIBRARY_NAMES:%=$(BUILD)/lib%.so.1)

libraries: $(STATIC_LIBRARIES) $(SHARED_LIBRARIES)

# For the Python package. It needs none of the server's libraries.
engine: $(BUILD)/libmuster-engine.so.1

# One object, with just those parts of the service and the transports that the library calls.
$(BUILD)/libmuster.o: $(PRODUCT)
$(BUILD)/libmuster-engine.o: $(muster-engine_OBJECTS) $(muster-engine_PARTS)
$(LIBRARY_NAMES:%=$(BUILD)/lib%.o): $(BUILD)/lib%.o:
	@echo "link $@"
	@rm -f $(BUILD)/$*-parts.a
	@$(AR) rcT $(BUILD)/$*-parts.a $($*_PARTS)
	@$(LD) -r -o $@ $($*_OBJECTS) $(BUILD)/$*-parts.a
	@objcopy --localize-hidden $@

$(STATIC_LIBRARIES): %.a: %.o
	@rm -f $@
	@$(AR) rc $@ $<

$(SHARED_LIBRARIES): $(BUILD)/lib%.so.1: $(BUILD)/lib%.o
	@echo "link $@"
	@$(CC) $(LINK) -shared -Wl,-soname,$(@F),--no-undefined -o $@ $< $($*_NEEDS)

# Outside /usr, a .pc file tells programs where its library is, so that they run with no further set-up.
define install_library
	ln -sf lib$(1).so.1 $(DESTDIR)$(PREFIX)/lib/lib$(1).so
	sed -e 's|@PREFIX@|$(abspath $(PREFIX))|; s|@VERSION@|$(VERSION)|; s|@NAME@|$(1)|; s|@ABOUT@|$($(1)_ABOUT)|' \
		-e 's|@LIBRARIES@|$($(1)_NEEDS)|; s|@RPATH@|$(if $(filter /usr,$(PREFIX)),,$(RUN_PATH))|' \
		service/library/muster.pc.in >$(DESTDIR)$(PREFIX)/lib/pkgconfig/$(1).pc
endef

install: all libraries
	install -D -m 755 -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/muster
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib $(STATIC_LIBRARIES) $(SHARED_LIBRARIES)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/muster $(PUBLIC_HEADERS)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/muster/proto/muster/v1 $(PROTOS)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/muster/examples examples/*.json
	install -d $(DESTDIR)$(PREFIX)/lib/pkgconfig
	$(call install_library,muster)
	$(call install_library,muster-engine)
