format: 1
method: average-cuts
description: A hierarchy read from the eigenvectors, with colour and texture
threshold: 0.5

# What is measured
colour: true  # Lab for a colour picture, and every band of any other
chroma: 2  # Weight of a* and b* against L*
working_pixels: 600000  # Edges, graphs and histograms are measured at no more than this size

# Step 1: edges
reductions: [2, 4]  # The filters see the picture this many times smaller; lengths below scale too
scales: [1]  # ρs; a filter's deviation across the edge is √ρs
elongations: [2]  # ρe; its deviation along the edge is √(2·ρs·ρe)
orientations: 8  # The number of ρo
winning_edges: false  # true gives every graph the single edge map E* of eq. 2
least_peak: 0.1  # Floor on √max E in eq. 3, so that noise on a blank tile is no edge

# Step 2: graphs
sensitivity: 0.005  # σ of eq. 3
grids: [1, 2]  # g; neighbours are g·d apart, with d = ρs·ρe
radius: 2  # r, at most 3
neighbours: 9  # B
own_neighbour: false  # Whether a pixel is one of its own B neighbours

# Step 3: the cut
criterion: average  # normalized weighs nodes by degree instead of area
tolerance: 0.003  # Largest residual of an eigenvector
seed: 0
leaves:
  blur: 0.8  # Deviation of the smoothing before the gradient's basins
  evenness: 0.04  # Added to the contrast of two basins; more makes nodes of more equal size
  nodes: 600  # The size of the eigenproblem
classes: null
hierarchy:
  scale:  # A large picture is cut in tiles at every octave; null cuts it whole, at full size only
    pixels: 160000  # The coarsest octave has about this many,
    object_size: 24  # but is not so small that scattered objects get narrower than this
  eigenvectors: 12  # K − 1, as the constant one is left out; 0 does without them
  least_eigenvalue: 0.001  # Floor on λ, by whose root each eigenvector is divided
  contact: 0.002  # Affinity per pixel of common border, which holds unsampled nodes in place
  # A border's strength is the weighted sum of three means along it.
  eigenvector_weight: 0.13  # The distance between the eigenvectors on its two sides
  gradient_weight: 0.6  # The gradient over its local mean
  edge_weight: 0.25  # √E of the finest edge map over its local mean
  surround: 6  # Deviation of those local means, in each map's pixels
  quiet: 0.01  # Added to those local means
  # Two regions' unlikeness is the weighted sum of these distances.
  mean_weight: 0.6  # Between mean colours
  tone_weight: 0.1  # Between histograms of lightness, or of each band
  hue_weight: 0.35  # Between histograms of a* and b*
  texture:  # null does without
    roughness_weight: 0.7  # Between histograms of the differences of neighbouring pixels
    grain_weight: 2.5  # Between the mean directions of those differences
    leaf_weight: 0.7  # Mean roughness against mean colour, when basins merge into nodes
  # cost = (strength + unlikeness · size^appearance_exponent) · size^size_exponent
  #        / enclosure^enclosure_exponent
  merging:
    full_share: 0.12  # size = min(ab/(a + b) / full_share, 1) for shares a and b of the picture
    least_area: 20000  # A smaller picture counts as this many pixels, as its parts differ by chance
    least_width: 64  # In a narrower picture, border strength falls as the root of the width
    rim: 0.7  # Pixels along a region's border that add nothing to its size, so slivers go first
    speck_share: 0.0015  # Below this share, the cost also falls as the root of the size
    size_exponent: 0.04
    appearance_exponent: 0.08
    enclosure_exponent: 0.06  # enclosure = the border's share of the shorter perimeter
    half_cost: 2.0  # height = 1 / (1 + (half_cost / cost)^steepness)
    steepness: 4
