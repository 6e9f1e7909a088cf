from ..io.benchmarks import LAYOUTS as LAYOUTS
