format: 1
method: swa
description: The 2001 paper, all of it, in grey
threshold: 0.5

channels: grey          # or all: Lab for colour, every band otherwise
chroma: 1.5             # the weight of a* and b* against L*
scale: null             # null works on the whole picture, at full size only
block: 1                # a node of level 0 is a block this many pixels wide

# Section 2
alpha: 3.5              # α: pixel couplings are exp(−α|ΔI|), with I in [0, 1]
coarsening:
  strength: 0.25        # a node with at most this share of its weight on seeds becomes one
  max_parents: 4        # entries per row of P
  least_share: 0.06     # P drops the seeds under this share of the strongest
  least_coupling: 0.01  # W drops the couplings under this share of the smaller degree,
                        #   unless the two aggregates touch
saliency:
  exponent: 1           # β of eq. 4: Γ = E / N^β
  segments: 10          # how many `--save salient` lists

# Section 3. Each weight is one number, or a list from level 1 whose last entry holds on.
alpha_tilde: [2.5, 4, 9, 9, 7, 5]  # α̃: couplings are multiplied by exp(−α̃|Δμ|)
variance:               # null switches it off
  beta: [1.5, 1.5, 1.5, 1.6]  # β: couplings are multiplied by exp(−βD), D the Mahalanobis distance
  from_level: 2         # T
  least_deviation: 0.02 # D compares the logs of the deviations, and smaller ones count as this
  spread_floor: 0.7     # the least spread of those logs over the aggregates of a level
  scale_preference: 0.2 # each scale of D weighs this much, relative to the one below it
orientation: null       # oriented texture, as in {weight: 10, from_level: 3}

# Section 4.1
sharpening:
  delta_1: 0.2          # δ₁
  delta_2: 0.2          # δ₂
  from_level: 2         # the first level to sharpen inside the loop; null for none
  depth: 2              # s − t
  gain: 2               # couplings inside one aggregate are multiplied by this

# Section 4.2
continuation:           # null switches it off
  from_level: 7         # T
  depth: 5              # l: boundaries are traced this many levels down
  edge_threshold: 0.2   # how far an edge sample stands above the mean of its neighbours
  turn: 30              # degrees that the boundary may turn along one polygon side
  least_samples: 4      # in a side
  max_energy: 0.25      # condition 1: 4(Φ₁² + Φ₂² − Φ₁Φ₂) + gap / (2 · both lengths)
  max_distance: 1.4     # condition 2: the bound on α̃|Δμ| + βD
  share: 1              # a match is raised to this share of the two nodes' highest coupling
  amodal: null          # as in {reach: 2, occluder_gamma: 0.01}: the widest gap in side
                        #   lengths, and the greatest Γ of an occluder toward what it hides

# From the pyramid to a hierarchy
leaves:                 # the coarsest level that has
  least: 2000           #   at least this many aggregates,
  area: 150             #   of at most this many pixels on average
strength:               # what a merge costs
  saliency: 1           # along the border: −log Γ of the most salient aggregate on one side of it
  calm: null            #   where the mean gradient around is above this, it counts less in proportion
  fine_edge: 0          # along the border: the gradient after fine_blur
  coarse_edge: 0        # along the border: the gradient after coarse_blur as well
  fine_blur: 1          # pixels
  coarse_blur: 2        # pixels
  clutter: 0            # edges are divided by 1 + clutter · the mean gradient around them
  mean: 0               # between the regions: the difference in mean colour
  palette: 0            # between the regions: the difference in their histograms of tones,
  palette_period: 0.5   #   which resolve tones a quarter of this apart
  texture: 0            # between the regions: the difference in mean log gradient
  texture_blur: 1.5     # pixels
linkage:
  full_size: 1300       # smaller regions are cheaper to merge, by (size / full_size)
  size_exponent: 0.22   #   to this power
  rim: 0.5              # pixels along a region's border that do not count toward its size
  half_cost: 13         # the cost at height 0.5
  steepness: 3          # height = 1 / (1 + (half_cost / cost)^steepness)

given_edges:            # with --edges, the leaves are the basins of that map
  alpha: 8              # α: couplings between leaves are exp(−α · mean strength)
  blur: 0.8             # pixels
  linkage: {full_size: 400, size_exponent: 0.25, rim: 0.5, half_cost: 0.3, steepness: 2}

fitted: null

superpixels: null
