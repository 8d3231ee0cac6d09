"""The typed model of all settings, and the functions that load it."""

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
