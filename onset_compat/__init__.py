"""Keeps the Python names of earlier releases working, each with a DeprecationWarning.

`aliases.toml` lists them. Importing this package installs an import hook that applies the list, so
no other source file needs to know an old name.
"""

import functools
import inspect
import sys
import tomllib
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

ALIASES: dict[str, dict[str, str]] = tomllib.loads(
    Path(__file__).with_name("aliases.toml").read_text("utf-8")
)
_MOVED = {old: names["moved_to"] for old, names in ALIASES.items() if "moved_to" in names}
_RENAMED: dict[str, dict[str, str]] = {}
"""The old names, under the module that now answers for them."""
for _old, _names in ALIASES.items():
    _RENAMED.setdefault(_MOVED.get(_old, _old), {}).update(_names)


def _warn(old: str, new: str) -> None:
    advice = "" if new.startswith(__name__) else f" Use {new.replace(':', '.')}."
    warnings.warn(f"{old} is deprecated.{advice}", DeprecationWarning, stacklevel=3)


@dataclass(eq=False)
class _OldMember:
    """A class's old attribute that has an adapter. An instance may override it."""

    old: str
    new: str

    def __get__(self, instance: object, owner: type) -> Any:
        # Ray and the standard library read all of a class's attributes, which is no cause to warn.
        if instance is not None:
            _warn(self.old, self.new)
        if ":" in self.new:
            return resolve_name(self.new).__get__(instance, owner)
        return getattr(owner, self.new, self) if instance is None else getattr(instance, self.new)


class _RenamedMember(_OldMember):
    def __set__(self, instance: object, value: object) -> None:
        _warn(self.old, self.new)
        setattr(instance, self.new, value)

    def __delete__(self, instance: object) -> None:
        delattr(instance, self.new)


def _rename_arguments(owner: object, name: str, pairs: list[tuple[str, str]]) -> None:
    found = vars(owner)[name]
    if not inspect.isfunction(function := getattr(found, "__func__", found)):
        return
    code = inspect.unwrap(function).__code__
    own = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    if not (renamed := {old: new for old, new in pairs if new in own and old not in own}):
        return

    def call(*arguments: Any, **keywords: Any) -> Any:
        for old in keywords.keys() & renamed:
            _warn(f"The argument {old}", renamed[old])
            keywords[renamed[old]] = keywords.pop(old)
        return function(*arguments, **keywords)

    async def call_async(*arguments: Any, **keywords: Any) -> Any:
        return await call(*arguments, **keywords)

    is_async = inspect.iscoroutinefunction(function)
    wrapper = functools.update_wrapper(call_async if is_async else call, function)
    wrapper.__dict__["renamed_arguments"] = renamed
    setattr(owner, name, wrapper if found is function else type(found)(wrapper))


def _add_old_names(module: ModuleType) -> None:
    names, arguments = {}, []
    for old, new in _RENAMED[module.__name__].items():
        owner, _, member = old.rpartition(".")
        if old.startswith("("):
            arguments.append((old.strip("()"), new))
        elif member == "__init__":
            kind = getattr(module, owner)
            kind.__init__ = resolve_name(new)(kind.__init__)
        elif owner:
            forwarding = (_OldMember if ":" in new else _RenamedMember)(old, new)
            setattr(getattr(module, owner), member, forwarding)
            arguments.append((member, new))
        elif old != "moved_to":
            names[old] = new if ":" in new else f"{module.__name__}:{new}"
    for name, value in list(vars(module).items()) if arguments else ():
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__:
            _rename_arguments(module, name, arguments)
            for member in list(vars(value)) if inspect.isclass(value) else ():
                if member in ("__init__", "__call__") or not member.startswith("_"):
                    _rename_arguments(value, member, arguments)

    def old_name(name: str) -> Any:
        if name == "__path__" and any(old.startswith(f"{module.__name__}.") for old in _MOVED):
            return []  # It was a package, and its old submodules must still import.
        if name == "__all__":
            return [one for one in (*vars(module), *names) if not one.startswith("_")]
        if name not in names:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        _warn(name, names[name])
        return resolve_name(names[name])

    vars(module)["__getattr__"] = old_name


class _Hook(Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, *_: object) -> ModuleSpec | None:
        if name in _MOVED:
            return ModuleSpec(name, self)
        if name not in _RENAMED:
            return None
        if not (spec := PathFinder.find_spec(name, path)):
            return ModuleSpec(name, self)
        assert spec.loader
        execute: Callable[[ModuleType], None] = spec.loader.exec_module

        def execute_and_alias(module: ModuleType) -> None:
            execute(module)
            _add_old_names(module)

        vars(spec.loader)["exec_module"] = execute_and_alias
        return spec

    def exec_module(self, module: ModuleType) -> None:
        """A moved module is the new one itself. A dissolved one holds only its old names."""
        if new := _MOVED.get(module.__name__):
            _warn(f"The module {module.__name__}", new)
            sys.modules[module.__name__] = import_module(new)
        else:
            _add_old_names(module)


sys.meta_path.insert(0, _Hook())
