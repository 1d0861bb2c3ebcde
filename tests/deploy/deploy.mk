# Tests of the Dockerfile and deploy/, with no container engine. They need root, to make network namespaces.

.PHONY: deploy-check deploy-check-compose deploy-tests deploy-compose-tests
FIRST_GOALS += deploy-check deploy-check-compose

DEPLOY := $(abspath build/deploy)
BUILDAH := buildah --root $(DEPLOY)/images --runroot $(DEPLOY)/run --storage-driver vfs
AS_ROOT = $(if $(filter-out 0,$(shell id -u)),$(shell command -v sudo))
DEPLOY_PYTEST = $(AS_ROOT) env BUILDAH='$(BUILDAH)' PATH="$(DEPLOY)/compose/bin:$(DEPLOY)/kubernetes/bin:$$PATH:/usr/sbin" \
	$(PYTEST) -rsfE
FROM_CONDA_FORGE = micromamba create --quiet --yes --prefix $(@:%/bin/$(@F)=%) --channel conda-forge

deploy-check:
	@deploy/install-packages build test browser compose image
	+@$(BUILDER) deploy-tests

# The part that is quick on a new machine.
deploy-check-compose:
	@deploy/install-packages build test compose
	+@$(BUILDER) deploy-compose-tests

deploy-tests: $(BUILD)/muster $(DEPLOY)/compose/bin/docker-compose $(DEPLOY)/kubernetes/bin/kubectl $(DEPLOY)/image.id
	$(DEPLOY_PYTEST) tests/deploy

deploy-compose-tests: $(BUILD)/muster $(DEPLOY)/compose/bin/docker-compose
	$(DEPLOY_PYTEST) tests/deploy --ignore tests/deploy/test_browser.py -m 'not (image or kubernetes or slow)'

$(DEPLOY)/compose/bin/docker-compose:
	$(FROM_CONDA_FORGE) docker-compose

$(DEPLOY)/kubernetes/bin/kubectl:
	$(FROM_CONDA_FORGE) 'kubernetes-server=1.34' 'kubernetes-client=1.34' etcd

$(DEPLOY)/base.done:
	rm -rf $(DEPLOY)/base
	mkdir -p $(DEPLOY)
	debootstrap --variant=minbase bookworm $(DEPLOY)/base >$(DEPLOY)/base.log
	touch $@

# A stand-in for the base image, trimmed as that is, and under its name, so that no registry is needed.
$(DEPLOY)/base.id: $(DEPLOY)/base.done
	cd $(DEPLOY)/base && rm -rf var/cache/apt/archives/*.deb var/cache/apt/*.bin var/lib/apt/lists/*_* \
		usr/share/doc/* usr/share/info/* usr/share/locale/*
	container=$$($(BUILDAH) from scratch) && $(BUILDAH) add --quiet $$container $(DEPLOY)/base / && \
		$(BUILDAH) config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin $$container && \
		$(BUILDAH) commit --quiet --rm --format docker --iidfile $@ $$container docker.io/library/debian:bookworm-slim

# The OCI format has no health check.
$(DEPLOY)/image.id: $(DEPLOY)/base.id Dockerfile .dockerignore deploy/packages.txt $(BUILD)/muster $(wildcard examples/*.json)
	$(BUILDAH) bud --pull-never --isolation chroot --format docker --tag muster --iidfile $@ . >$(DEPLOY)/image.log
	$(BUILDAH) rmi --prune >/dev/null
