format: 1
method: average-cuts
description: The 2004 paper's K-way cut, with its parameters
k: 10  # K

# What is measured
colour: false  # The paper works in grey
chroma: 2  # Weight of a* and b* against L*, where colour is on
working_pixels: 2000000  # A larger picture is shrunk to this, or --megapixels; a pixel takes 1 kB

# Step 1: edges
reductions: [1]  # The filters see the picture at its working size
scales: [1, 3, 5]  # ρs; a filter's deviation across the edge is √ρs
elongations: [1, 2, 3]  # ρe; its deviation along the edge is √(2·ρs·ρe)
orientations: 8  # The number of ρo
winning_edges: false  # true gives every graph the single edge map E* of eq. 2
least_peak: 0.05  # Floor on √max E in eq. 3, so that noise on a blank tile is no edge

# Step 2: graphs
sensitivity: 0.02  # σ of eq. 3
grids: [1, 2, 3]  # g; neighbours are g·d apart, with d = ρs·ρe
radius: 3  # r, at most 3
neighbours: 10  # B
own_neighbour: true  # A pixel is one of its own B neighbours

# Step 3: the cut
criterion: average  # normalized gives normalized cuts of the same matrix, as in figure 7
tolerance: 0.003  # Largest residual of an eigenvector on the nodes
seed: 0
leaves:
  blur: 1.3  # Deviation of the smoothing before the gradient's basins
  evenness: 0.015  # Added to the contrast of two basins; more makes nodes of more equal size
  nodes: 2500  # The size of the eigenproblem
classes:
  eigenvectors: 32  # Every K up to this shares one solution
  refinement_steps: 2  # Lanczos steps from the nodes' eigenvectors toward the pixels'
  refined_up_to: 12  # A larger K is cut on the nodes: its exact eigenvectors show the grids' lattice
  starts: 6  # Of the discretisation; the best is kept
hierarchy: null
