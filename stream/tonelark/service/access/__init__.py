"""Who is calling, and what they may do."""

from tonelark.service.access.callers import COOKIE, Access, AccessError, Action, Caller

__all__ = ["COOKIE", "Access", "AccessError", "Action", "Caller"]
