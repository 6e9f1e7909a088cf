from .folders import score_matte_folder
from .scores import score_matte, summarise_mattes
