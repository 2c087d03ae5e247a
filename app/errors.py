"""The errors that users see. Each message names the cause and, where there is one, the fix."""


class SvgardenError(Exception):
    """Base class of the errors that a user can correct. Any other exception is a bug."""


class InputError(SvgardenError):
    """A value or file is invalid."""


class LimitError(InputError):
    """An input exceeds one of the documented limits."""


class RenderError(InputError):
    """A derived text cannot be converted to SVG, or an SVG cannot be rendered."""


class NotFoundError(SvgardenError):
    """No resource has the given name or id."""


class ConflictError(SvgardenError):
    """A request is invalid in the resource's current state."""


class AuthenticationError(SvgardenError):
    """A password, token or invitation is missing or wrong."""


class StorageQuotaError(LimitError):
    """A user's storage quota is exhausted."""


class QueueFullError(LimitError):
    """Too many requests or fits are queued. The same request may succeed later."""


class UnavailableError(SvgardenError):
    """The database, its disk or the cluster is temporarily unavailable."""


def unwrap_results[T](results: list[T | SvgardenError]) -> list[T]:
    """Return `results` if none of them is an error. Otherwise raise the first error."""
    for result in results:
        if isinstance(result, SvgardenError):
            raise result
    return [result for result in results if not isinstance(result, SvgardenError)]
