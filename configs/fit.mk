# How the shipped weights are made. It takes about two hours on one core.
FITTING := .venv/.fitting
TRAIN := $(DATA)/images/train $(DATA)/groundTruth/train
DRAWN := $(DATA)/drawn
FITTED := swa swa-best swa-objects
photos_and = $(TRAIN) --hold-out 0.1 --mix $(DRAWN)/$1/images $(DRAWN)/$1/truth $2
BACKBONE = $(shell $(BIN)/python -c "from huggingface_hub import hf_hub_download as get; \
  print(get('timm/resnet18.tv_in1k', 'model.safetensors'))")

SCENES_mixed := --count 1200 --objects 0.25
SCENES_objects := --count 1400 --objects 0.9 --seed 1
SCENES_textured := --count 2000 --objects 0.14 --mosaics 0.4 --seed 2
FIT_first = $(call photos_and,mixed,0.2) --scratch --steps 48000 --views 20
FIT_swa = $(call photos_and,textured,0.3) --from $(RESULTS)/fit/first.yaml --steps 24000 --views 1200
FIT_swa-best = $(call photos_and,mixed,0.2) --from swa-best --backbone $(BACKBONE) \
  --steps 10000 --views 600
FIT_swa-objects = $(DRAWN)/objects/images $(DRAWN)/objects/truth --hold-out 0.02 \
  --from swa-objects --scratch --steps 14000 --views 800

fit: $(FITTED:%=$(RESULTS)/fit/%.npz) ## Fit the shipped weights again, on train and drawn scenes
	cp $^ configs/

$(RESULTS)/fit/swa.npz: $(RESULTS)/fit/first.npz
$(RESULTS)/fit/%.npz: | $(FITTING) $(patsubst %,$(DRAWN)/%/.complete,mixed objects textured)
	$(MULTISEG) fit $(FIT_$*) -j 1 --overwrite -o $(@:.npz=.yaml)

.PRECIOUS: $(DRAWN)/%/.complete
$(DRAWN)/%/.complete: | $(HAS_DATA)
	$(BIN)/python -m multiseg_cli.fit.scenes $(@D) $(SCENES_$*) --textures $(TRAIN)
	touch $@

$(FITTING): | $(INSTALLED)
	$(BIN)/pip install --quiet -e '.[fit]' huggingface_hub
	touch $@
