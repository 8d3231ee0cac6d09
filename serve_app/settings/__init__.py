"""One typed model of the settings, and where it is read from."""

from serve_app.settings.model import Limits, Replicas, Settings, SettingsError, ShardSettings
from serve_app.settings.sources import load_settings

__all__ = ["Limits", "Replicas", "Settings", "SettingsError", "ShardSettings", "load_settings"]
