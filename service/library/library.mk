# libmuster, and `make install`. The libraries export only what the public headers mark MU_API.

.PHONY: libraries install

PREFIX ?= /usr/local
SONAME := libmuster.so.1
RUN_PATH := -Wl,-rpath,$${libdir}
LIBRARY_LIBRARIES := -lgrpc -lgpr -ljansson $(ENGINE_LIBRARIES)
LIBRARY_OBJECTS := $(call objects,$(call sources,service/library)) $(ENGINE)
PUBLIC_HEADERS := $(wildcard proto/include/muster/*.h sim/include/muster/*.h)

libraries: $(BUILD)/libmuster.a $(BUILD)/$(SONAME)

# One object, with just those parts of the service and the transports that the library calls.
$(BUILD)/libmuster.o: $(LIBRARY_OBJECTS) $(filter-out $(LIBRARY_OBJECTS),$(PRODUCT))
	@echo "link $@"
	@rm -f $(BUILD)/parts.a
	@$(AR) rcT $(BUILD)/parts.a $(filter-out $(LIBRARY_OBJECTS),$^)
	@$(LD) -r -o $@ $(LIBRARY_OBJECTS) $(BUILD)/parts.a
	@objcopy --localize-hidden $@

$(BUILD)/libmuster.a: $(BUILD)/libmuster.o
	@rm -f $@
	@$(AR) rc $@ $<

$(BUILD)/$(SONAME): $(BUILD)/libmuster.o
	@echo "link $@"
	@$(CC) $(LINK) -shared -Wl,-soname,$(SONAME),--no-undefined -o $@ $< $(LIBRARY_LIBRARIES)

# Outside /usr, muster.pc tells programs where the library is, so that they run with no further set-up.
install: all libraries
	install -D -m 755 -t $(DESTDIR)$(PREFIX)/bin $(BUILD)/muster
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib $(BUILD)/libmuster.a $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(PREFIX)/lib/libmuster.so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/muster $(PUBLIC_HEADERS)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/muster/proto/muster/v1 $(PROTOS)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/muster/examples examples/*.json
	install -d $(DESTDIR)$(PREFIX)/lib/pkgconfig
	sed -e 's|@PREFIX@|$(abspath $(PREFIX))|; s|@VERSION@|$(VERSION)|; s|@LIBRARIES@|$(LIBRARY_LIBRARIES)|' \
		-e 's|@RPATH@|$(if $(filter /usr,$(PREFIX)),,$(RUN_PATH))|' \
		service/library/muster.pc.in >$(DESTDIR)$(PREFIX)/lib/pkgconfig/muster.pc
