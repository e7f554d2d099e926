# The build copies cloudpickle in under this name. This is the part of it that the driver uses.

import pickle
from typing import Any

class Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any: ...
