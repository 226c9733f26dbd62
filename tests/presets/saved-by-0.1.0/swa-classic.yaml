format: 1
method: swa
description: 'The pyramid with hand-set cues, any number of channels'
threshold: 0.5

channels: all  # Lab for colour, every band otherwise; or grey
chroma: 1.8  # the weight of a* and b* against L*
scale:  # null works on every pixel
  pixels: 160000  # a larger picture is shrunk to this,
  object_size: 24.0  #   but not so far that scattered objects get narrower than this
block: 2  # a node of level 0 is a block this many pixels wide

alpha: 1.5  # α: pixel couplings are exp(−α|ΔI|), with I in [0, 1]
coarsening:
  strength: 0.28  # a node with at most this share of its weight on seeds becomes one
  max_parents: 4  # entries per row of P
  least_share: 0.2  # P drops the seeds under this share of the strongest
  least_coupling: 0.01  # W drops the couplings under this share of the smaller degree,
#   unless the two aggregates touch
saliency:
  exponent: 1.4  # β of eq. 4: Γ = E / N^β
  segments: 10  # how many `--save salient` lists

# Section 3. Each weight is one number, or a list from level 1 whose last entry holds on.
alpha_tilde: [10.0, 7.0, 5.0, 4.0]  # α̃: couplings are multiplied by exp(−α̃|Δμ|)
variance:  # null switches it off
  beta: 1.1  # β: couplings are multiplied by exp(−βD), D the Mahalanobis distance
  from_level: 1  # T
  least_deviation: 0.04  # D compares the logs of the deviations, and smaller ones count as this
  spread_floor: 1.2  # the least spread of those logs over the aggregates of a level
  scale_preference: 0.35  # each scale of D weighs this much, relative to the one below it
orientation: null  # oriented texture, as in {weight: 10, from_level: 3}

# Section 4.1
sharpening:
  delta_1: 0.2  # δ₁
  delta_2: 0.2  # δ₂
  from_level: null  # the first level to sharpen inside the loop; null for none
  depth: 2  # s − t
  gain: 2.0  # couplings inside one aggregate are multiplied by this

# Section 4.2
continuation: null  # null switches it off
#   lengths, and the greatest Γ of an occluder toward what it hides

# From the pyramid to a hierarchy
leaves:  # the coarsest level that has
  least: 2000  #   at least this many aggregates,
  area: 150.0  #   of at most this many pixels on average

strength:  # what a merge costs
  saliency: 1.2  # along the border: −log Γ of the most salient aggregate on one side of it
  fine_edge: 240.0  # along the border: the gradient after fine_blur
  coarse_edge: 70.0  # along the border: the gradient after coarse_blur as well
  fine_blur: 0.55  # pixels
  coarse_blur: 2.0  # pixels
  clutter: 20.0  # edges are divided by 1 + clutter · the mean gradient around them
  mean: 4.0  # between the regions: the difference in mean colour
  palette: 2.5  # between the regions: the difference in their histograms of tones,
  palette_period: 0.5  #   which resolve tones a quarter of this apart
  texture: 10.0  # between the regions: the difference in mean log gradient
  texture_blur: 2.6  # pixels
linkage:
  full_size: 1200.0  # smaller regions are cheaper to merge, by (size / full_size)
  size_exponent: 0.19  #   to this power
  rim: 0.6  # pixels along a region's border that do not count toward its size
  half_cost: 34.0  # the cost at height 0.5
  steepness: 4.0  # height = 1 / (1 + (half_cost / cost)^steepness)

given_edges:  # with --edges, the leaves are the basins of that map
  alpha: 8.0  # α: couplings between leaves are exp(−α · mean strength)
  blur: 0.8  # pixels
  linkage:
    full_size: 400.0
    size_exponent: 0.25
    rim: 0.5
    half_cost: 0.3
    steepness: 2.0

fitted: null
