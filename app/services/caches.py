"""In-memory caches of users' data. The application creates one `ServiceCaches`, and every context carries it.

The database holds all state, so an entry that is lost, or that is on another server, only costs time.
"""

import threading
from weakref import WeakValueDictionary

from ..grammar.model import Grammar
from ..interactive.preference_model import PreferenceModel
from .prefetch import PrefetchCache

MAX_MODEL_COUNT = 32  # each takes at most 3 MB


class PreferenceModelCache:
    """The latest model of each recent user, so that a new observation needs no retraining from scratch."""

    def __init__(self) -> None:
        self._models: dict[str, PreferenceModel] = {}  # least recently stored first
        self._lock = threading.Lock()

    def get(self, user_id: str) -> PreferenceModel | None:
        """Return the model last stored for `user_id`, if it is still cached."""
        return self._models.get(user_id)

    def put(self, user_id: str, model: PreferenceModel) -> None:
        """Store `model` for `user_id`, and evict the oldest entry beyond MAX_MODEL_COUNT."""
        with self._lock:
            self._models.pop(user_id, None)
            self._models[user_id] = model
            if len(self._models) > MAX_MODEL_COUNT:
                del self._models[next(iter(self._models))]

    def evict(self, user_id: str) -> None:
        """Remove the model of `user_id`, if there is one."""
        with self._lock:
            self._models.pop(user_id, None)


class ServiceCaches:
    """All caches of one application."""

    def __init__(self) -> None:
        self.preference_models = PreferenceModelCache()
        self.prefetch = PrefetchCache()
        # By text, file name and start rule, while in use. The editor's validation and samples parse one text.
        self.parsed_grammars = WeakValueDictionary[tuple[str, str, str], Grammar]()

    def evict_user(self, user_id: str) -> None:
        """Remove everything that was derived from the stored data of `user_id`."""
        self.preference_models.evict(user_id)
        self.prefetch.evict(user_id)
