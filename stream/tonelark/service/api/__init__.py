"""The HTTP API and the dashboard's files."""

from tonelark.service.api.app import create_app
from tonelark.service.api.dependencies import whole_service_viewer

__all__ = ["create_app", "whole_service_viewer"]
