from . import edges, masks, mattes, transforms
