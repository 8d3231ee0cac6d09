"""The same as `engines.subdivision`, for programs that import it from here."""

from engines.subdivision import subdivide

__all__ = ["subdivide"]
