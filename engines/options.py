"""Validates a shard's `options` setting, whose keys each engine defines for itself."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from engines.contract import EngineError, EngineOptions


class OwnOptions(BaseModel):
    """The base class for an engine's options. Subclass it with a pydantic field for each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def of(cls, options: EngineOptions) -> Self:
        try:
            return cls.model_validate(options.own)
        except ValidationError as error:
            first = error.errors()[0]
            known = f"This engine has {', '.join(cls.model_fields) or 'no options'}"
            why = known if first["type"] == "extra_forbidden" else first["msg"]
            raise EngineError(f"options.{first['loc'][0]}: {why}.") from None
