"""One typed model of the settings, and where it is read from."""

from serve_app.settings.model import (
    AdmissionSettings,
    CacheSettings,
    DrainSettings,
    KeyLimits,
    Limits,
    LivenessSettings,
    Replicas,
    ScalingSettings,
    Settings,
    SettingsError,
    ShardSettings,
)
from serve_app.settings.sources import load_settings, read_yaml

__all__ = [
    "AdmissionSettings",
    "CacheSettings",
    "DrainSettings",
    "KeyLimits",
    "Limits",
    "LivenessSettings",
    "Replicas",
    "ScalingSettings",
    "Settings",
    "SettingsError",
    "ShardSettings",
    "load_settings",
    "read_yaml",
]
