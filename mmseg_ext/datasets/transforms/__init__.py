from . import depth, edge_windows, edges, loading, masks, packing, trim
