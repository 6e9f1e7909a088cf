from . import edges, masks, transforms
