from . import depth, edges, loading, masks, packing, trim
