# How the shipped weights are made. It takes about four hours on one core.
FITTING := .venv/.fitting
TRAIN := $(DATA)/images/train $(DATA)/groundTruth/train
DRAWN := $(DATA)/drawn
FITTED := swa swa-best swa-objects
photos_and = $(TRAIN) --hold-out 0.1 --mix $(DRAWN)/$1/images $(DRAWN)/$1/truth $2
BACKBONE = $(shell $(BIN)/python -c "from huggingface_hub import hf_hub_download as get; \
  print(get('timm/resnet18.tv_in1k', 'model.safetensors'))")

SCENES_mixed := --count 1200 --objects 0.25
SCENES_micrographs := --count 3000 --micrographs
SCENES_textured := --count 2000 --objects 0.14 --mosaics 0.4 --seed 2
FIT_first = $(call photos_and,mixed,0.2) --scratch --steps 48000 --views 20
FIT_swa = $(call photos_and,textured,0.3) --from $(RESULTS)/fit/first.yaml --steps 24000 --views 1200
FIT_swa-best = $(call photos_and,mixed,0.2) --from swa-best --backbone $(BACKBONE) \
  --steps 10000 --views 600
# Each real set's share of the views. The drawn scenes get the rest.
OBJECT_SETS := dsb2018:0.27 emps:0.22 tnbc:0.11 bbbc039:0.05 bsst265:0.04 axons-sem:0.04 \
  usiigaci:0.04 powder-sem:0.03 pebbles:0.03
mix_set = --mix $(OBJECTS)/images/train/$(word 1,$1) $(OBJECTS)/truth/train/$(word 1,$1) $(word 2,$1)
FIT_swa-objects = $(DRAWN)/micrographs/images $(DRAWN)/micrographs/truth --hold-out 0 \
  $(foreach set,$(OBJECT_SETS),$(call mix_set,$(subst :, ,$(set)))) \
  --from swa-objects --scratch --steps 72000 --views 2500

fit: $(FITTED:%=$(RESULTS)/fit/%.npz) ## Fit the shipped weights again, on train, OBJECTS=path and drawn scenes
	cp $^ configs/

$(RESULTS)/fit/swa.npz: $(RESULTS)/fit/first.npz
$(RESULTS)/fit/swa-objects.npz: | $(DRAWN)/micrographs/.complete
$(patsubst %,$(RESULTS)/fit/%.npz,first swa swa-best): | $(DRAWN)/mixed/.complete $(DRAWN)/textured/.complete
$(RESULTS)/fit/%.npz: | $(FITTING)
	$(MULTISEG) fit $(FIT_$*) -j 1 --overwrite -o $(@:.npz=.yaml)

$(DRAWN)/micrographs/.complete: | $(INSTALLED)
	$(BIN)/python -m multiseg_cli.fit.scenes $(@D) $(SCENES_micrographs)
	touch $@

.PRECIOUS: $(DRAWN)/%/.complete
$(DRAWN)/%/.complete: | $(HAS_DATA)
	$(BIN)/python -m multiseg_cli.fit.scenes $(@D) $(SCENES_$*) --textures $(TRAIN)
	touch $@

$(FITTING): | $(INSTALLED)
	$(BIN)/pip install --quiet -e '.[fit]' huggingface_hub
	touch $@
