from . import depth, edge_windows, edges, loading, masks, object_crop, packing, trim
