"""Finds the parts of a rendered chart."""

KUBERAY = "topology: kuberay\n"


def pod_of(objects):
    return objects["Deployment", "onset"]["spec"]["template"]


def groups_of(objects):
    return {group["groupName"]: group for group in cluster_of(objects)["workerGroupSpecs"]}


def limits_of(pod):
    return pod["spec"]["containers"][0]["resources"]["limits"]


def cluster_of(objects):
    return objects["RayService", "onset"]["spec"]["rayClusterConfig"]


def ray_pods_of(objects):
    groups = {"head": cluster_of(objects)["headGroupSpec"], **groups_of(objects)}
    return {name: group["template"] for name, group in groups.items()}


def variables_of(pod):
    env = pod["spec"]["containers"][0]["env"]
    variables = {one["name"]: one.get("value") for one in env}
    assert len(variables) == len(env)
    return variables


def mounted_secrets(pod):
    """Secrets by mount path, if they are mounted whole, so that the kubelet adds new entries."""
    secrets = {one["name"]: one["secret"] for one in pod["spec"]["volumes"] if "secret" in one}
    return {
        mount["mountPath"]: secret["secretName"]
        for mount in pod["spec"]["containers"][0]["volumeMounts"]
        if (secret := secrets.get(mount["name"]))
        and "subPath" not in mount
        and "items" not in secret
    }
