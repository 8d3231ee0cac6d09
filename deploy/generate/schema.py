"""Generates the chart's values schema. `settings` and `shards` come from the server's model."""

import json
from pathlib import Path
from typing import Any

from deploy.generate.paths import CHART
from serve_app.settings import Settings

Schema = dict[str, Any]

_SET_BY_THE_CHART = {
    "Settings": (
        *("host", "port", "cache_dir", "model_dir", "shards", "languages", "replicas"),
        *("api_keys", "keys_dir", "redis_url", "redis_password", "lexicon", "voices_dir"),
    ),
    "DrainSettings": ("limit_s", "file"),
    "CacheSettings": ("prompts",),
    "NamedKey": ("key",),
}
_UPSTREAM_POD = (
    *("env", "resources", "nodeSelector", "tolerations"),
    *("runtimeClassName", "securityContext"),
)
_NAME = "[A-Za-z0-9][A-Za-z0-9_-]{0,39}"
_USER, _ADDRESS = "([^:@/]+@)?", r"[^@/,]+:\d+"
_REDIS = f"rediss?://{_USER}{_ADDRESS}"
_SENTINELS = rf"rediss?\+sentinel://{_USER}{_ADDRESS}(,{_ADDRESS})*/[^/?\s]+"
_TEXT: Schema = {"type": "string"}
_FLAG: Schema = {"type": "boolean"}
_MAPPING: Schema = {"type": "object"}
_QUANTITY: Schema = {"type": ["string", "number"], "pattern": r"^\d+(\.\d+)?(m|[kMGT]|[KMGT]i)?$"}


def files() -> dict[Path, str]:
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **_values(),
        "$defs": _settings_models(),
    }
    return {CHART / "values.schema.json": json.dumps(schema, indent=1) + "\n"}


def _values() -> Schema:
    resources = _object(requests=_map(_QUANTITY), limits=_map(_QUANTITY), claims=_list(_MAPPING))
    pod = {
        "resources": resources,
        "spread": _list(_TEXT),
        **dict.fromkeys(("gpuResource", "cacheClaim"), _TEXT),
        **dict.fromkeys(("priorityClassName", "runtimeClassName"), _TEXT),
        **dict.fromkeys(("nodeSelector", "labels", "annotations"), _map(_TEXT)),
        **dict.fromkeys(("affinity", "securityContext"), _MAPPING),
        **dict.fromkeys(("tolerations", "env", "volumes", "volumeMounts"), _list(_MAPPING)),
    }
    overrides, pool = _object(**pod), _object(slots=_integer(1), **pod)
    values = _required(
        topology=_one_of("pods", "kuberay"),
        fullnameOverride=_matching("([a-z]([a-z0-9-]*[a-z0-9])?)?"),
        image=_required(
            repository=_matching(r"\S+"),
            tag=_matching(r"[\w.@:-]*"),
            pullPolicy=_one_of("Always", "IfNotPresent", "Never"),
            pullSecrets=_list(_TEXT),
        ),
        shards=_map({"$ref": "#/$defs/ShardSettings"}, _NAME),
        settings={"$ref": "#/$defs/Settings"},
        prompts=_list({"type": ["string", "object"]}),
        replicas=_required(min=_integer(1, 1000), max=_integer(1, 1000)),
        autoscaling=_required(
            mode=_one_of("cpu", "load", "keda"),
            targetCpu=_integer(1),
            targetLoad={"type": "number", "exclusiveMinimum": 0, "maximum": 1},
            downDelaySeconds=_integer(0, 3600),
            prometheusUrl=_matching(r"(https?://\S+)?"),
        ),
        drainSeconds=_integer(1, 86_400),
        startupSeconds=_integer(10, 86_400),
        auth=_required(enabled=_FLAG, apiKeys=_list(_matching(r"[^,\s]+")), existingSecret=_TEXT),
        redis=_required(
            mode=_one_of("bundled", "external", "none"),
            url=_matching(rf"(({_REDIS}|{_SENTINELS})(/\d+)?(\?\S*)?)?"),
            password=_TEXT,
            image=_matching(r"\S+"),
            maxmemory=_matching(r"\d+[kmg]b"),
            resources=resources,
            persistence=_required(enabled=_FLAG, size=_QUANTITY, storageClass=_TEXT),
        ),
        pod=_required(**pod),
        kuberay=_required(head=overrides, ingress=overrides, worker=pool, pools=_map(pool)),
        service=_required(
            type=_one_of("ClusterIP", "NodePort", "LoadBalancer"),
            port=_integer(1, 65_535),
            nodePort=_integer(0, 65_535),
            annotations=_map(_TEXT),
        ),
        ingress=_required(
            enabled=_FLAG,
            className=_TEXT,
            host=_matching("[a-z0-9.*-]*"),
            tlsSecret=_TEXT,
            paths=_list(_matching(r"/\S*")) | {"minItems": 1},
            timeoutSeconds=_integer(1),
            annotations=_map(_TEXT),
        ),
        disruptionBudget=_required(enabled=_FLAG),
        networkPolicy=_required(
            **dict.fromkeys(("enabled", "restrictEgress"), _FLAG),
            **dict.fromkeys(("clients", "operator", "egress"), _list(_MAPPING)),
        ),
        monitoring=_required(
            enabled=_FLAG,
            labels=_map(_TEXT),
            interval=_matching(r"\d+[sm]"),
            runbookUrl=_matching(r"\S+"),
            dashboards=_FLAG,
        ),
    )
    # Not required, since `helm upgrade --reuse-values` keeps an older chart's values.
    values["properties"]["lexicon"] = _map({"type": ["string", "object"]})
    # Each pod would have its own copy of these, so an upload would reach only one.
    per_pod = _one_of("emptyDir", "ephemeral", "hostPath")
    volume = {"maxProperties": 1, "propertyNames": {"not": per_pod}}
    values["properties"]["voices"] = _map(_MAPPING) | volume
    upstream = _object(
        image=_matching(r"\S+"),
        scheme=_one_of("http", "grpc"),
        port=_integer(1, 65_535),
        replicas=_integer(1, 256),
        storage=_QUANTITY,
        **dict.fromkeys(("command", "args"), _list(_TEXT)),
        **{key: pod[key] for key in _UPSTREAM_POD},
    )
    upstream["required"] = ["image", "port"]
    values["properties"]["upstreams"] = _map(upstream, "[a-z]([a-z0-9-]*[a-z0-9])?")
    # Helm adds this when the chart is another's dependency.
    values["properties"]["global"] = _MAPPING
    return values


def _settings_models() -> Schema:
    settings = _constraints_only(Settings.model_json_schema())
    models: Schema = settings.pop("$defs") | {"Settings": settings}
    for model, keys in _SET_BY_THE_CHART.items():
        for key in keys:
            del models[model]["properties"][key]
        models[model].pop("required", None)
    # An API key here would end up in a ConfigMap. `pod.env` can supply it from a Secret.
    del models["ShardSettings"]["properties"]["api_key"]
    # `replicas` is a count or a range. Each schema keyword applies to only one of the two types.
    models["Replicas"] |= _integer(1, 1000) | {"type": ["object", "integer"]}
    # A key's name goes into the name of an entry of the Secret.
    named_key = {"$ref": "#/$defs/NamedKey"}
    settings["properties"]["named_keys"] = _map(named_key, _NAME)
    return models


def _constraints_only(node: Any) -> Any:
    if isinstance(node, dict):
        notes = ("default", "description", "title")
        return {key: _constraints_only(value) for key, value in node.items() if key not in notes}
    return list(map(_constraints_only, node)) if isinstance(node, list) else node


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "additionalProperties": False, "properties": properties}


def _required(**properties: Schema) -> Schema:
    return _object(**properties) | {"required": list(properties)}


def _map(value: Schema, name: str | None = None) -> Schema:
    names = {"propertyNames": _matching(name)} if name else {}
    return {"type": "object", "additionalProperties": value, **names}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _one_of(*choices: str) -> Schema:
    return {"enum": list(choices)}


def _matching(pattern: str) -> Schema:
    return {"type": "string", "pattern": f"^{pattern}$"}


def _integer(least: int, most: int | None = None) -> Schema:
    return {"type": "integer", "minimum": least} | ({"maximum": most} if most else {})
