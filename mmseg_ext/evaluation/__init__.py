from . import edges, masks
