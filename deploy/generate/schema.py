"""The chart's values schema. Its `settings` and `shards` are the product's own model."""

import json
from pathlib import Path
from typing import Any

from deploy.generate.paths import CHART
from serve_app.settings import Settings

Schema = dict[str, Any]

_SET_BY_THE_CHART = {
    "Settings": (
        *("host", "port", "cache_dir", "model_dir", "shards", "languages", "replicas"),
        *("api_keys", "redis_url", "redis_password", "lexicon"),
    ),
    "DrainSettings": ("limit_s", "file"),
    "CacheSettings": ("prompts",),
    "NamedKey": ("key",),
}
_UPSTREAM_POD = (
    *("env", "resources", "nodeSelector", "tolerations"),
    *("runtimeClassName", "securityContext"),
)
_TEXT: Schema = {"type": "string"}
_FLAG: Schema = {"type": "boolean"}
_MAPPING: Schema = {"type": "object"}
_QUANTITY: Schema = {"type": ["string", "number"], "pattern": r"^\d+(\.\d+)?(m|[kMGT]|[KMGT]i)?$"}


def files() -> dict[Path, str]:
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **_values(),
        "$defs": _product(),
    }
    return {CHART / "values.schema.json": json.dumps(schema, indent=1) + "\n"}


def _values() -> Schema:
    resources = _some(requests=_each(_QUANTITY), limits=_each(_QUANTITY), claims=_list(_MAPPING))
    pod = {
        "resources": resources,
        "spread": _list(_TEXT),
        **dict.fromkeys(("gpuResource", "cacheClaim"), _TEXT),
        **dict.fromkeys(("priorityClassName", "runtimeClassName"), _TEXT),
        **dict.fromkeys(("nodeSelector", "labels", "annotations"), _each(_TEXT)),
        **dict.fromkeys(("affinity", "securityContext"), _MAPPING),
        **dict.fromkeys(("tolerations", "env", "volumes", "volumeMounts"), _list(_MAPPING)),
    }
    pool = _some(slots=_whole(1), **pod)
    values = _all(
        topology=_one_of("pods", "kuberay"),
        fullnameOverride=_like("([a-z]([a-z0-9-]*[a-z0-9])?)?"),
        image=_all(
            repository=_like(r"\S+"),
            tag=_like(r"[\w.@:-]*"),
            pullPolicy=_one_of("Always", "IfNotPresent", "Never"),
            pullSecrets=_list(_TEXT),
        ),
        shards=_each({"$ref": "#/$defs/ShardSettings"}, "[A-Za-z0-9][A-Za-z0-9_-]{0,39}"),
        settings={"$ref": "#/$defs/Settings"},
        prompts=_list({"type": ["string", "object"]}),
        replicas=_all(min=_whole(1, 1000), max=_whole(1, 1000)),
        autoscaling=_all(
            mode=_one_of("cpu", "load", "keda"),
            targetCpu=_whole(1),
            targetLoad={"type": "number", "exclusiveMinimum": 0, "maximum": 1},
            downDelaySeconds=_whole(0, 3600),
            prometheusUrl=_like(r"(https?://\S+)?"),
        ),
        drainSeconds=_whole(1, 86_400),
        startupSeconds=_whole(10, 86_400),
        auth=_all(enabled=_FLAG, apiKeys=_list(_like(r"[^,\s]+")), existingSecret=_TEXT),
        redis=_all(
            mode=_one_of("bundled", "external", "none"),
            url=_like(r"(rediss?://([^:@/]+@)?[^@/]+:\d+(/\d+)?(\?\S*)?)?"),
            password=_TEXT,
            image=_like(r"\S+"),
            maxmemory=_like(r"\d+[kmg]b"),
            resources=resources,
            persistence=_all(enabled=_FLAG, size=_QUANTITY, storageClass=_TEXT),
        ),
        pod=_all(**pod),
        kuberay=_all(head=_some(**pod), ingress=_some(**pod), worker=pool, pools=_each(pool)),
        service=_all(
            type=_one_of("ClusterIP", "NodePort", "LoadBalancer"),
            port=_whole(1, 65_535),
            nodePort=_whole(0, 65_535),
            annotations=_each(_TEXT),
        ),
        ingress=_all(
            enabled=_FLAG,
            className=_TEXT,
            host=_like("[a-z0-9.*-]*"),
            tlsSecret=_TEXT,
            paths=_list(_like(r"/\S*")) | {"minItems": 1},
            timeoutSeconds=_whole(1),
            annotations=_each(_TEXT),
        ),
        disruptionBudget=_all(enabled=_FLAG),
        networkPolicy=_all(
            **dict.fromkeys(("enabled", "restrictEgress"), _FLAG),
            **dict.fromkeys(("clients", "operator", "egress"), _list(_MAPPING)),
        ),
        monitoring=_all(
            enabled=_FLAG,
            labels=_each(_TEXT),
            interval=_like(r"\d+[sm]"),
            runbookUrl=_like(r"\S+"),
            dashboards=_FLAG,
        ),
    )
    # Not required, since `helm upgrade --reuse-values` keeps an older chart's values.
    values["properties"]["lexicon"] = _each({"type": ["string", "object"]})
    upstream = _some(
        image=_like(r"\S+"),
        scheme=_one_of("http", "grpc"),
        port=_whole(1, 65_535),
        replicas=_whole(1, 256),
        storage=_QUANTITY,
        **dict.fromkeys(("command", "args"), _list(_TEXT)),
        **{key: pod[key] for key in _UPSTREAM_POD},
    )
    upstream["required"] = ["image", "port"]
    values["properties"]["upstreams"] = _each(upstream, "[a-z]([a-z0-9-]*[a-z0-9])?")
    # Helm adds this when the chart is another's dependency.
    values["properties"]["global"] = _MAPPING
    return values


def _product() -> Schema:
    settings = _constraints_only(Settings.model_json_schema())
    models: Schema = settings.pop("$defs") | {"Settings": settings}
    for model, keys in _SET_BY_THE_CHART.items():
        for key in keys:
            del models[model]["properties"][key]
        models[model].pop("required", None)
    # It would be written into a ConfigMap. `pod.env` can give it from a Secret.
    del models["ShardSettings"]["properties"]["api_key"]
    # A count stands for a range. These keywords each apply to one of the two types.
    models["Replicas"] |= _whole(1, 1000) | {"type": ["object", "integer"]}
    # A key's name becomes part of a variable's, where case is lost and __ means nesting.
    named_key = {"$ref": "#/$defs/NamedKey"}
    settings["properties"]["named_keys"] = _each(named_key, "[a-z0-9]+([_-][a-z0-9]+)*")
    return models


def _constraints_only(node: Any) -> Any:
    if isinstance(node, dict):
        notes = ("default", "description", "title")
        return {key: _constraints_only(value) for key, value in node.items() if key not in notes}
    return list(map(_constraints_only, node)) if isinstance(node, list) else node


def _some(**properties: Schema) -> Schema:
    return {"type": "object", "additionalProperties": False, "properties": properties}


def _all(**properties: Schema) -> Schema:
    return _some(**properties) | {"required": list(properties)}


def _each(value: Schema, name: str | None = None) -> Schema:
    names = {"propertyNames": _like(name)} if name else {}
    return {"type": "object", "additionalProperties": value, **names}


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _one_of(*choices: str) -> Schema:
    return {"enum": list(choices)}


def _like(pattern: str) -> Schema:
    return {"type": "string", "pattern": f"^{pattern}$"}


def _whole(least: int, most: int | None = None) -> Schema:
    return {"type": "integer", "minimum": least} | ({"maximum": most} if most else {})
