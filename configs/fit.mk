# How the shipped weights are made. It takes about five hours on one core.
FITTING := .venv/.fitting
TRAIN := $(DATA)/images/train $(DATA)/groundTruth/train
DRAWN := $(DATA)/drawn
PHOTOS ?= $(DATA)/photos
LESSONS := $(RESULTS)/fit/lessons
SUBJECTS := $(RESULTS)/fit/subjects
FITTED := swa-max swa swa-best swa-objects
photos_and = $(TRAIN) --hold-out 0.1 --mix $(DRAWN)/$1/images $(DRAWN)/$1/truth $2
BACKBONE = $(shell $(BIN)/python -c "from huggingface_hub import hf_hub_download as get; \
  print(get('timm/resnet18.tv_in1k', 'model.safetensors'))")

SCENES_mixed := --count 1200 --objects 0.25
SCENES_micrographs := --count 3000 --micrographs
SCENES_textured := --count 2000 --objects 0.14 --mosaics 0.4 --seed 2
FIT_swa-max = $(call photos_and,mixed,0.12) --from swa-max --scratch --steps 4000 --views 300
FIT_swa = $(call photos_and,textured,0.25) --mix $(PHOTOS) $(LESSONS) 0.5 \
  --scratch --steps 50000 --views 1000
FIT_swa-best = $(call photos_and,mixed,0.12) --mix $(PHOTOS) $(LESSONS) 0.68 \
  --from swa-best --backbone $(BACKBONE) --steps 18000 --views 1000
# The photos of train that the picking benchmark uses too.
ALSO_PICKED := 124084,153077,153093,181079,209070,271008,326038,388016,65019
# Each real set's share of the views. The drawn scenes get the rest.
OBJECT_SETS := dsb2018:0.27 emps:0.22 tnbc:0.11 bbbc039:0.05 bsst265:0.04 axons-sem:0.04 \
  usiigaci:0.04 powder-sem:0.03 pebbles:0.03
mix_set = --mix $(OBJECTS)/images/train/$(word 1,$1) $(OBJECTS)/truth/train/$(word 1,$1) $(word 2,$1)
FIT_swa-objects = $(DRAWN)/micrographs/images $(DRAWN)/micrographs/truth --hold-out 0 \
  $(foreach set,$(OBJECT_SETS),$(call mix_set,$(subst :, ,$(set)))) \
  --from swa-objects --scratch --steps 72000 --views 2500

fit: $(FITTED:%=$(RESULTS)/fit/%.npz) | $(SUBJECTS)/.complete ## Fit the shipped weights again, on train, PHOTOS=path, OBJECTS=path and drawn scenes
	cp $^ configs/
	$(BIN)/python -m multiseg_cli.fit.picker $(TRAIN) --leave-out $(ALSO_PICKED) \
	  --subjects $(DATA)/images/train $(SUBJECTS)/train --subjects $(PHOTOS) $(SUBJECTS)/photos \
	  -o multiseg_cli/regions/picking/weights.npz

$(RESULTS)/fit/swa.npz $(RESULTS)/fit/swa-best.npz: $(LESSONS)/.complete
$(RESULTS)/fit/swa-objects.npz: | $(DRAWN)/micrographs/.complete
$(patsubst %,$(RESULTS)/fit/%.npz,swa-max swa swa-best): | $(DRAWN)/mixed/.complete $(DRAWN)/textured/.complete
$(RESULTS)/fit/%.npz: | $(FITTING)
	$(MULTISEG) fit $(FIT_$*) -j 1 --overwrite -o $(@:.npz=.yaml)

# The teacher's labels, which are model-labelled.
$(LESSONS)/.complete: $(RESULTS)/fit/swa-max.npz
	mkdir -p $(@D) && find $(@D) -name '*.lesson' ! -newer $< -delete
	$(BIN)/python -m multiseg_cli.fit.teach $(PHOTOS) $(@D) --teacher $(<:.npz=.yaml)
	touch $@

$(SUBJECTS)/.complete: | $(FITTING) $(HAS_DATA)
	$(BIN)/python -m multiseg_cli.fit.teach --subjects $(DATA)/images/train $(@D)/train
	$(BIN)/python -m multiseg_cli.fit.teach --subjects $(PHOTOS) $(@D)/photos
	touch $@

$(DRAWN)/micrographs/.complete: | $(INSTALLED)
	$(BIN)/python -m multiseg_cli.fit.scenes $(@D) $(SCENES_micrographs)
	touch $@

.PRECIOUS: $(DRAWN)/%/.complete
$(DRAWN)/%/.complete: | $(HAS_DATA)
	$(BIN)/python -m multiseg_cli.fit.scenes $(@D) $(SCENES_$*) --textures $(TRAIN)
	touch $@

$(FITTING): | $(INSTALLED)
	$(BIN)/pip install --quiet -e '.[fit,max]'
	touch $@
